"""A panel beside a PDF's table has lines of its own, which would run into the table's."""

import re
from collections import Counter
from itertools import pairwise
from math import inf

from waveapps_mcp.statements.days import is_date
from waveapps_mcp.statements.pdf_cells import Line, is_figure, lines_of
from waveapps_mcp.statements.pdf_headings import join_stacked_headings
from waveapps_mcp.statements.pdf_words import Word
from waveapps_mcp.statements.vocabulary import MONEY_ROLES, Role, is_header, role_of

_MOST_EDGES = 3


def split_panel(words: list[Word], page: int) -> tuple[list[Word], list[Word]]:
    """The page's words without the panel, and the panel's."""
    for edge, is_on_right in _edges(lines_of(words, page)):
        table = [word for word in words if (word.left < edge) == is_on_right]
        if len(table) == len(words):
            continue
        lines = join_stacked_headings(lines_of(table, page))
        if heading := next((line for line in lines if _is_whole_header(line)), None):
            start = heading.top - 2 * heading.height
            end = min((word.top for word in words if word.top > start and word.left < edge < word.right), default=inf)
            beside = [word for word in words if (word.left < edge) != is_on_right and start < word.top < end]
            if _keeps_its_own_lines(beside, table, heading):
                taken = set(map(id, beside))
                return [word for word in words if id(word) not in taken], beside
    return words, []


def _edges(lines: list[Line]) -> list[tuple[int, bool]]:
    """Where a panel might start: at words that follow a figure, or to the left of the dates."""
    after_figures = {
        round(cell.left - line.height * 0.7)
        for line in lines
        for before, cell in pairwise(line.cells[1:])
        if is_figure(before.text) and re.search(r"[^\W\d]{4}", cell.text)
    }
    dates = (
        next((round(cell.left - line.height * 0.7) for cell in line.cells if is_date(cell.text)), None)
        for line in lines
        if line.has_figure
    )
    before_dates = Counter(edge for edge in dates if edge).most_common(1)
    return [(edge, True) for edge in sorted(after_figures)[:_MOST_EDGES]] + [(edge, False) for edge, _ in before_dates]


def _is_whole_header(line: Line) -> bool:
    roles = [role_of(cell.text) for cell in line.cells]
    is_described = Role.DESCRIPTION in roles or Role.DETAIL in roles
    return is_header(line.row.cells) and is_described and roles[-1] in (*MONEY_ROLES, Role.BALANCE)


def _keeps_its_own_lines(beside: list[Word], table: list[Word], heading: Line) -> bool:
    """A further column of the table would have a heading that we know, or be level with the rows."""
    lines = lines_of(beside, heading.page)
    level = [line for line in lines if abs(line.below(heading)) < 1.5 and not line.has_figure]
    titles = [cell.text for line in level for cell in line.cells]
    if any(role_of(title) is not Role.UNKNOWN and len(title.split()) < 3 for title in titles):
        return False
    levels = {round(word.top) for word in table}
    astray = [line for line in lines if levels.isdisjoint(range(round(line.top) - 1, round(line.top) + 2))]
    return len(astray) >= max(2, len(lines) / 4)
