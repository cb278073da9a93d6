"""A PDF's words gathered into lines of cells, and the headings that those cells imply."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.statements.amounts import read_amount
from waveapps_mcp.statements.days import is_date
from waveapps_mcp.statements.model import NoTable, Row
from waveapps_mcp.statements.pdf_words import read_pages
from waveapps_mcp.statements.vocabulary import DATE_ROLES, Role, is_header, role_of

SECTION_GAP = 5  # In lines of text. Rows of one table are never further apart.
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

    @property
    def row(self) -> Row:
        return Row(self.number, [cell.text for cell in self.cells], self.page)

    @property
    def is_transaction(self) -> bool:
        """Judged with no headings: it starts with a date and ends with a figure."""
        return len(self.cells) > 1 and is_date(self.cells[0].text, expected=True) and is_figure(self.cells[-1].text)

    @property
    def has_figure(self) -> bool:
        return any(is_figure(cell.text) for cell in self.cells)

    def below(self, other: Line) -> float:
        """How far, in lines of text."""
        return (self.top - other.top) / max(self.height, 1) if self.page == other.page else inf


def read_lines(data: bytes) -> list[Line]:
    lines = _join_centred_text(_join_stacked_headings(_without_running_heads(list(_lines(data)))))
    return lines if any(is_header(line.row.cells) for line in lines) else _attach_dates(lines)


def _lines(data: bytes) -> Iterator[Line]:
    pages = read_pages(data)
    scanned = [number for number, page in enumerate(pages, 1) if page.is_scan]
    if scanned or not any(page.words for page in pages):
        which = f"Page {scanned[0]} of the PDF" if 0 < len(scanned) < len(pages) else "The PDF"
        raise InvalidInput(
            f"{which} is a scanned picture with no text to read. Download the statement from the bank as CSV, "
            "OFX or a text PDF."
        )
    for number, page in enumerate(pages, 1):
        lines: list[Line] = []
        for word in sorted(page.words, key=lambda word: word.top):
            if not (text := _FOOTNOTE.sub("", word.text)):
                continue
            if not lines or word.top - lines[-1].top > lines[-1].height / 2:
                lines.append(Line(number, len(lines) + 1, word.top, word.bottom - word.top, []))
            lines[-1].cells.append(Cell(text, word.left, word.right))
        for line in lines:
            line.cells = _gather(sorted(line.cells, key=lambda cell: cell.left), line.height)
            yield line


def _gather(words: list[Cell], height: float) -> list[Cell]:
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
            is_symbol or (word.left - previous[-1].right < height * (2 if is_mark else 0.7) and not is_second_figure)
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


def _join_stacked_headings(lines: list[Line]) -> list[Line]:
    """Headings such as "Posting" over "Date" become one line."""
    joined: list[Line] = []
    for line in lines:
        above = joined[-1] if joined else None
        if (
            above
            and line.page == above.page
            and line.top - above.top < 1.8 * line.height
            and min(len(line.cells), len(above.cells)) > 1
            and not re.search(r"\d\d", line.row.text + above.row.text)
        ):
            cells = [Cell(cell.text, cell.left, cell.right) for cell in above.cells]
            for cell in line.cells:
                if over := next((other for other in cells if not other.distance(cell)[0]), None):
                    over.text, over.left, over.right = (
                        f"{over.text} {cell.text}",
                        min(over.left, cell.left),
                        max(over.right, cell.right),
                    )
                else:
                    cells.append(cell)
            if is_header([cell.text for cell in cells]):
                above.cells, above.top = sorted(cells, key=lambda cell: cell.left), line.top
                continue
        joined.append(line)
    return joined


def _without_running_heads(lines: list[Line]) -> list[Line]:
    """A date of printing at the top of each page would be taken for the date of the rows below it."""
    heads = Counter((line.row.text, round(line.top)) for line in lines if line.number <= 2)
    return [
        line
        for line in lines
        if line.page == lines[0].page
        or heads[line.row.text, round(line.top)] < lines[-1].page
        or line.has_figure
        or not any(is_date(cell.text) for cell in line.cells)
    ]


def _join_centred_text(lines: list[Line]) -> list[Line]:
    """A row's date and amount may stand halfway down its description, as in a printed web page."""
    blocks: list[list[Line]] = []
    for line in lines:
        if not blocks or line.below(blocks[-1][-1]) > 1.45:
            blocks.append([])
        blocks[-1].append(line)
    for block in blocks:
        dated = [index for index, line in enumerate(block) if line.is_transaction]
        if len(dated) == 1 and (above := block[: dated[0]]):
            line = block[dated[0]]
            if all(not each.has_figure and each.cells[0].left > line.cells[0].right for each in above):
                line.cells[1:1] = [cell for each in above for cell in each.cells]
                del block[: dated[0]]
    return [line for block in blocks for line in block]


def _attach_dates(lines: list[Line]) -> list[Line]:
    """Where dates have no column, but stand over each day's rows or under each row, they are given one."""
    alone = [index for index, line in enumerate(lines) if is_date(line.cells[0].text) and not line.has_figure]
    over = [index for index in alone if len(lines[index].cells) == 1 and _ends_in_figure(lines, index + 1)]
    under = [
        index
        for index in alone
        if _ends_in_figure(lines, index - 1)
        and lines[index].below(lines[index - 1]) * 1.15
        < (lines[index + 1].below(lines[index]) if index + 1 < len(lines) else inf)
    ]
    if max(len(over), len(under)) <= max(1, sum(line.is_transaction for line in lines)):
        return lines
    if len(under) >= len(over):
        for index in under:
            lines[index - 1].cells.insert(0, replace(lines[index].cells.pop(0), left=-100, right=-50))
    else:
        for index, end in pairwise([*over, len(lines)]):
            day = replace(lines[index].cells.pop(0), left=-100, right=-50)
            for above, line in pairwise(lines[index:end]):
                if SECTION_GAP < line.below(above) < inf:
                    break
                if len(line.cells) > 1 and is_figure(line.cells[-1].text):
                    line.cells.insert(0, day)
    return [line for line in lines if line.cells]


def _ends_in_figure(lines: list[Line], index: int) -> bool:
    return 0 <= index < len(lines) and len(lines[index].cells) > 1 and is_figure(lines[index].cells[-1].text)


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
