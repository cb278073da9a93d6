"""A panel beside a PDF's table has lines of its own, which would run into the table's."""

import re
from itertools import pairwise

from waveapps_mcp.statements.pdf_cells import Line, is_figure, lines_of
from waveapps_mcp.statements.pdf_headings import join_stacked_headings
from waveapps_mcp.statements.pdf_words import Word
from waveapps_mcp.statements.vocabulary import MONEY_ROLES, Role, is_header, role_of

_MOST_EDGES = 3


def split_panel(words: list[Word], page: int) -> tuple[list[Word], list[Word]]:
    """The page's words without the panel, and the panel's."""
    edges = {
        round(cell.left - line.height * 0.7)
        for line in lines_of(words, page)
        for before, cell in pairwise(line.cells[1:])
        if is_figure(before.text) and re.search(r"[^\W\d]{4}", cell.text)
    }
    for edge in sorted(edges)[:_MOST_EDGES]:
        lines = join_stacked_headings(lines_of((word for word in words if word.left < edge), page))
        if heading := next((line for line in lines if _ends_with_figures(line)), None):
            start = heading.top - 2 * heading.height
            crossing = (word.top for word in words if word.top > start and word.left < edge < word.right)
            end = min(crossing, default=float("inf"))
            beside = [word for word in words if word.left >= edge and start < word.top < end]
            if _keeps_its_own_lines(beside, [word for word in words if word.left < edge], heading):
                return [word for word in words if word.left < edge or not start < word.top < end], beside
    return words, []


def _ends_with_figures(line: Line) -> bool:
    return is_header(line.row.cells) and role_of(line.cells[-1].text) in (*MONEY_ROLES, Role.BALANCE)


def _keeps_its_own_lines(beside: list[Word], table: list[Word], heading: Line) -> bool:
    """A further column of the table would have a heading that we know, or be level with the rows."""
    lines = lines_of(beside, heading.page)
    titles = [cell.text for line in lines if abs(line.below(heading)) < 1.5 for cell in line.cells]
    if any(role_of(title) is not Role.UNKNOWN and len(title.split()) < 3 for title in titles):
        return False
    levels = {round(word.top) for word in table}
    astray = [line for line in lines if levels.isdisjoint(range(round(line.top) - 1, round(line.top) + 2))]
    return len(astray) >= max(2, len(lines) / 4)
