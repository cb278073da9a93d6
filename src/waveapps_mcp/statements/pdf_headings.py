"""A PDF table's headings: joined where they are stacked, and supplied where they are missing."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

from waveapps_mcp.statements.days import is_date
from waveapps_mcp.statements.model import NoTable, Row
from waveapps_mcp.statements.pdf_cells import Cell, Line, is_figure
from waveapps_mcp.statements.vocabulary import (
    DATE_ROLES,
    MONEY_ROLES,
    Label,
    Role,
    is_header,
    label_of,
    role_of,
    section_direction,
    simplify,
)


def join_stacked_headings(lines: list[Line]) -> list[Line]:
    """Headings such as "Posting" over "Date" become one line."""
    joined: list[Line] = []
    at = 0
    while at < len(lines):
        stack = next((each for size in (3, 2) if _is_stack(each := lines[at : at + size])), None)
        joined.append(replace(stack[0], top=stack[-1].top, cells=_merged(stack)) if stack else lines[at])
        at += len(stack) if stack else 1
    return joined


def _is_stack(lines: list[Line]) -> bool:
    if len(lines) < 2 or any(re.search(r"\d\d", line.row.text) for line in lines):
        return False
    gaps = [lower.below(upper) for upper, lower in pairwise(lines)]
    if max(gaps) >= 1.8 or not is_header([cell.text for cell in _merged(lines)]):
        return False
    if max(gaps) < 0.9:  # Lines that overlap are headings of one and two lines, centred.
        return True
    full = [line for line in lines if len(line.cells) > 1]
    return bool(full) and all(_is_part(line.cells[0], full, max(gaps)) for line in lines if len(line.cells) == 1)


def _is_part(lone: Cell, headings: list[Line], gap: float) -> bool:
    """A word alone may as well be the title of a section."""
    role = role_of(lone.text)
    if len(lone.text.split()) > 2 or section_direction(simplify(lone.text), "bank"):
        return False
    is_over_figures = role in (*MONEY_ROLES, Role.BALANCE) and lone.left > headings[0].cells[1].right
    is_needed = not any(is_header(line.row.cells) for line in headings)
    return role in DATE_ROLES or (gap < 1.45 and (is_over_figures or is_needed))


def _merged(lines: list[Line]) -> list[Cell]:
    cells: list[Cell] = []
    for line in lines:
        above = cells.copy()
        for cell in line.cells:
            if over := next((other for other in above if not other.distance(cell)[0]), None):
                over.text = f"{over.text} {cell.text}"
                over.left, over.right = min(over.left, cell.left), max(over.right, cell.right)
            else:
                cells.append(replace(cell))
    return sorted(cells, key=lambda cell: cell.left)


def title_dates(lines: list[Line]) -> list[Line]:
    """Under headings that name the amounts, a first column of dates is the dates, whatever stands over it."""
    for line, below in pairwise(lines):
        last = line.cells[-1]
        if (
            len(line.cells) > 1
            and below.is_transaction
            and below.below(line) < 3
            and not re.search(r"\d", line.row.text)
            and any(role_of(cell.text) in MONEY_ROLES for cell in line.cells)
            and role_of(last.text) in (*MONEY_ROLES, Role.BALANCE)
            and not last.distance(below.cells[-1])[0]
            and not is_date(below.cells[1].text, expected=True)
        ):
            day = below.cells[0]
            if role_of(min(line.cells, key=day.distance).text) not in DATE_ROLES or day.distance(line.cells[0])[0] > 40:
                others = [cell for cell in line.cells if cell.distance(day)[0] and role_of(cell.text) not in DATE_ROLES]
                words = replace(below.cells[1], text="Description")
                is_untitled = len(below.cells) > 2 and all(cell.distance(words)[0] for cell in others)
                added = [words] if is_untitled and not is_figure(below.cells[1].text) else []
                line.cells = sorted([replace(day, text="Date"), *added, *others], key=lambda cell: cell.left)
    return lines


def balances_in_boxes(lines: list[Line]) -> Iterator[Row]:
    """An opening or closing balance that stands under its label, as one row."""
    for index, (upper, lower) in enumerate(pairwise(lines)):
        if 0 < lower.below(upper) < 3 and lower.has_figure and not upper.has_figure:
            is_stacked = index and upper.below(lines[index - 1]) < 1.45 and not lines[index - 1].has_figure
            names = upper.cells + (_merged(lines[index - 1 : index + 1]) if is_stacked else [])
            labels = [cell for cell in names if label_of(cell.text) in (Label.OPENING, Label.CLOSING)]
            if labels and not any(role_of(cell.text) in DATE_ROLES for cell in names):
                for label, cell in product(labels, lower.cells):
                    if is_figure(cell.text) and not label.distance(cell)[0]:
                        yield Row(lower.number, [label.text, cell.text], lower.page)


def repeated_groups(headings: list[Cell]) -> list[list[Cell]]:
    """The headings of each table, where several stand side by side, as lists of cheques do."""
    names = [cell.text for cell in headings]
    for size in range(2, len(names) // 2 + 1):
        if names == names[:size] * (len(names) // size) and is_header(names[:size]):
            return [headings[at : at + size] for at in range(0, len(names), size)]
    return [headings]


def implied_headings(lines: list[Line]) -> list[Cell]:
    """With no full row of headings that we know, the dated lines' own cells show where the columns are."""
    dated = [line for line in lines if line.is_transaction]
    if not dated:
        raise NoTable
    cells = dated[0].cells
    dates = [cell for cell in cells[:2] if is_date(cell.text) or cell is cells[0]]
    figures: list[Cell] = []
    for cell in (cell for line in dated for cell in line.cells[len(dates) :] if is_figure(cell.text)):
        if all(cell.distance(other)[0] for other in figures):
            figures.append(cell)
    start = lines.index(dated[0])
    names = [cell for line in lines[max(0, start - 3) : start] for cell in line.cells if len(cell.text) < 20]
    words = cells[min(len(dates), len(cells) - 1)]

    def titled(cell: Cell, roles: tuple[Role, ...], otherwise: str) -> Cell:
        above = (name.text for name in reversed(names) if not name.distance(cell)[0])
        return replace(cell, text=next((text for text in above if role_of(text) in roles), otherwise))

    return [
        *(titled(cell, DATE_ROLES, "Date") for cell in dates),
        Cell("Description", words.left, words.left + 1),
        *(titled(cell, (Role.OUT, Role.IN, Role.BALANCE), "") for cell in sorted(figures, key=lambda cell: cell.left)),
    ]
