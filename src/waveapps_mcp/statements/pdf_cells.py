"""A PDF's words gathered into lines of cells."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from statistics import median

from waveapps_mcp.statements.amounts import read_amount
from waveapps_mcp.statements.days import is_date
from waveapps_mcp.statements.model import Row
from waveapps_mcp.statements.pdf_words import Word
from waveapps_mcp.statements.vocabulary import Role, role_of

_FOOTNOTE = re.compile(r"(?<=\d\d)[*†‡^♦⧫◆]{1,2}$|^[†‡^♦⧫◆¤]$")


@dataclass
class Cell:
    text: str
    left: float
    right: float

    def distance(self, other: Cell) -> tuple[float, float]:
        """How far apart sideways, and then how far from sharing an edge."""
        gap = max(self.left, other.left) - min(self.right, other.right)
        return max(gap, 0), min(abs(self.right - other.right), abs(self.left - other.left))


@dataclass
class Line:
    page: int
    number: int
    top: float
    height: float
    cells: list[Cell]
    is_aside: bool = False  # In a panel beside the table.

    @property
    def row(self) -> Row:
        return Row(self.number, [cell.text for cell in self.cells], self.page)

    @property
    def is_transaction(self) -> bool:
        """Judged with no headings: it starts with a date and ends with a figure."""
        return self.ends_in_figure and is_date(self.cells[0].text, expected=True)

    @property
    def ends_in_figure(self) -> bool:
        return len(self.cells) > 1 and is_figure(self.cells[-1].text)

    @property
    def has_figure(self) -> bool:
        return any(is_figure(cell.text) for cell in self.cells)

    def below(self, other: Line) -> float:
        """How far, in lines of text."""
        return (self.top - other.top) / max(self.height, 1) if self.page == other.page else inf


def lines_of(words: Iterable[Word], page: int) -> list[Line]:
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.top):
        if not (text := _FOOTNOTE.sub("", word.text)):
            continue
        if not lines or word.top - lines[-1].top > lines[-1].height / 2:
            lines.append(Line(page, len(lines) + 1, word.top, word.bottom - word.top, []))
        lines[-1].cells.append(Cell(text, word.left, word.right))
    for line in lines:
        line.cells.sort(key=lambda cell: cell.left)
    gaps = [(b.left - a.right) / max(line.height, 1) for line in lines for a, b in pairwise(line.cells)]
    space = median([gap for gap in gaps if gap < 0.7] or [0.7])
    for line in lines:
        line.cells = _gather(line.cells, line.height, _heading_gap(line, space))
    return lines


def _heading_gap(line: Line, space: float) -> float:
    """Headings of narrow columns may stand little more than a space apart."""
    is_spread = any(b.left - a.right > line.height for a, b in pairwise(line.cells))
    if (
        is_spread
        and not re.search(r"\d", line.row.text)
        and any(role_of(c.text) is not Role.UNKNOWN for c in line.cells)
    ):
        return min(0.7, max(0.4, space * 1.4))
    return 0.7


def _gather(words: list[Cell], height: float, gap: float) -> list[Cell]:
    """Words a space apart are one cell, except for the dates that start a line and the figure that ends one."""
    cells: list[Cell] = []
    while len(cells) < 2 and (count := _date_length(words, height)):
        cells.append(_joined(words[:count]))
        words = words[count:]
    groups: list[list[Cell]] = []
    for word in words:
        previous = groups[-1] if groups else []
        is_mark = (
            word.text in ("CR", "DR", "OD", "-", "+", "€", "S", "H", "C", "D")
            and previous
            and is_figure(previous[-1].text)
        )
        is_second_figure = previous and is_figure(previous[-1].text) and is_figure(word.text)
        is_symbol = len(previous) == 1 and previous[0].text in ("$", "£", "-$") and is_figure(word.text)
        if previous and (
            is_symbol or (word.left - previous[-1].right < height * (2 if is_mark else gap) and not is_second_figure)
        ):
            previous.append(word)
        else:
            groups.append([word])
    return cells + [_joined(group) for group in groups]


def _date_length(words: list[Cell], height: float) -> int:
    for count in range(min(5, len(words)), 0, -1):
        is_close = all(after.left - before.right < height * 0.7 for before, after in pairwise(words[:count]))
        text = _joined(words[:count]).text
        if is_close and not text.isdigit() and is_date(text, expected=count == 1 and len(words) > 2 and len(text) == 5):
            return count
    return 0


def _joined(words: list[Cell]) -> Cell:
    return Cell(" ".join(word.text for word in words), words[0].left, words[-1].right)


def is_figure(text: str) -> bool:
    return bool(re.search(r"[.,]\d\d", text) and read_amount(text))
