"""A text PDF as a table: words are gathered into cells, and cells put under the headings above them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.statements.amounts import read_amount
from waveapps_mcp.statements.days import is_date
from waveapps_mcp.statements.model import AccountKind, NoTable, ReadOptions, Row
from waveapps_mcp.statements.payees import fold
from waveapps_mcp.statements.pdf_words import read_pages
from waveapps_mcp.statements.sheets import keep_one_account
from waveapps_mcp.statements.table import Table
from waveapps_mcp.statements.vocabulary import (
    ACCOUNT_TITLE,
    DATE_ROLES,
    MONEY_ROLES,
    PENDING_TITLE,
    Label,
    Role,
    is_header,
    label_of,
    role_of,
    section_direction,
    simplify,
)

_FIGURES = (*MONEY_ROLES, Role.BALANCE, Role.FEE, Role.FOREIGN, Role.AVAILABLE)
_NOT_TRANSACTIONS = re.compile(r"daily (?:\w+ )?balances?(?: summary)?|balance summary")


@dataclass
class _Cell:
    text: str
    left: float
    right: float

    def distance(self, other: _Cell) -> tuple[float, float]:
        """How far apart sideways, and then how far from sharing an edge."""
        gap = max(self.left, other.left) - min(self.right, other.right)
        return max(gap, 0), min(abs(self.right - other.right), abs(self.left - other.left))


@dataclass
class _Line:
    page: int
    number: int
    top: float
    height: float
    cells: list[_Cell]

    @property
    def row(self) -> Row:
        return Row(self.number, [cell.text for cell in self.cells], self.page)

    def follows(self, other: _Line) -> bool:
        return self.page == other.page and self.top - other.top < 2.6 * self.height


def pdf_table(data: bytes, kind: AccountKind, options: ReadOptions) -> Table:
    lines = _join_stacked_headings(list(_lines(data)))
    builder = _Builder(kind, None if any(is_header(line.row.cells) for line in lines) else _implied_headings(lines))
    for line in lines:
        builder.add(line)
    table = builder.finish()
    keep_one_account(table, builder.accounts, options)
    return table


def _lines(data: bytes) -> Iterator[_Line]:
    pages = read_pages(data)
    scanned = [number for number, page in enumerate(pages, 1) if page.is_scan]
    if scanned or not any(page.words for page in pages):
        which = f"Page {scanned[0]} of the PDF" if 0 < len(scanned) < len(pages) else "The PDF"
        raise InvalidInput(
            f"{which} is a scanned picture with no text to read. Download the statement from the bank as CSV, "
            "OFX or a text PDF."
        )
    for number, page in enumerate(pages, 1):
        lines: list[_Line] = []
        for word in sorted(page.words, key=lambda word: word.top):
            if not lines or word.top - lines[-1].top > lines[-1].height / 2:
                lines.append(_Line(number, len(lines) + 1, word.top, word.bottom - word.top, []))
            lines[-1].cells.append(_Cell(word.text, word.left, word.right))
        for line in lines:
            line.cells = _gather(sorted(line.cells, key=lambda cell: cell.left), line.height)
            yield line


def _gather(words: list[_Cell], height: float) -> list[_Cell]:
    """Words a space apart are one cell, except for the dates that start a line and the figure that ends one."""
    cells: list[_Cell] = []
    while len(cells) < 2 and (count := _date_length(words, height)):
        cells.append(_joined(words[:count]))
        words = words[count:]
    groups: list[list[_Cell]] = []
    for word in words:
        previous = groups[-1] if groups else []
        is_mark = (
            word.text in ("CR", "DR", "OD", "-", "+", "€", "S", "H", "C", "D")
            and previous
            and _is_figure(previous[-1].text)
        )
        is_second_figure = previous and _is_figure(previous[-1].text) and _is_figure(word.text)
        is_symbol = len(previous) == 1 and previous[0].text in ("$", "£", "-$") and _is_figure(word.text)
        if previous and (
            is_symbol or (word.left - previous[-1].right < height * (2 if is_mark else 0.7) and not is_second_figure)
        ):
            previous.append(word)
        else:
            groups.append([word])
    return cells + [_joined(group) for group in groups]


def _date_length(words: list[_Cell], height: float) -> int:
    for count in range(min(5, len(words)), 0, -1):
        is_close = all(after.left - before.right < height * 0.7 for before, after in pairwise(words[:count]))
        text = _joined(words[:count]).text
        if is_close and not text.isdigit() and is_date(text, expected=count == 1 and len(words) > 2 and len(text) == 5):
            return count
    return 0


def _joined(words: list[_Cell]) -> _Cell:
    return _Cell(" ".join(word.text for word in words), words[0].left, words[-1].right)


def _is_figure(text: str) -> bool:
    return bool(re.search(r"[.,]\d\d", text) and read_amount(text))


def _join_stacked_headings(lines: list[_Line]) -> list[_Line]:
    """Headings such as "Posting" over "Date" become one line."""
    joined: list[_Line] = []
    for line in lines:
        above = joined[-1] if joined else None
        if (
            above
            and line.page == above.page
            and line.top - above.top < 1.5 * line.height
            and min(len(line.cells), len(above.cells)) > 1
            and not re.search(r"\d\d", line.row.text + above.row.text)
        ):
            cells = [_Cell(cell.text, cell.left, cell.right) for cell in above.cells]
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


def _implied_headings(lines: list[_Line]) -> list[_Cell]:
    """With no headings that we know, the dated lines' own cells show where the columns are."""
    dated = [
        line
        for line in lines
        if is_date(line.cells[0].text, expected=True) and len(line.cells) > 1 and _is_figure(line.cells[-1].text)
    ]
    if not dated:
        raise NoTable
    figures: list[_Cell] = []
    for cell in (cell for line in dated for cell in line.cells[1:] if _is_figure(cell.text)):
        if all(cell.distance(other)[0] for other in figures):
            figures.append(_Cell("", cell.left, cell.right))
    cells = dated[0].cells
    dates = [
        _Cell("Date", cell.left, cell.right)
        for cell in cells[:2]
        if is_date(cell.text, expected=not _is_figure(cell.text))
    ]
    return [
        *dates,
        _Cell("Description", cells[len(dates)].left, cells[len(dates)].left + 1),
        *sorted(figures, key=lambda cell: cell.left),
    ]


class _Builder:
    """Each section of a statement may have its own headings; columns of the same meaning are merged."""

    def __init__(self, kind: AccountKind, headings: list[_Cell] | None) -> None:
        self.accounts: list[str] = []
        self._kind = kind
        self._table = Table(["Date", "Description"])
        self._slots: dict[tuple[Role, int], int] = {}
        self._rows: list[tuple[Row, dict[int, str], int]] = []
        self._columns: list[tuple[_Cell, Role, int]] = []
        self._previous: _Line | None = None  # The last line of the table, while it is unbroken.
        self._open: dict[int, str] | None = None  # The row that wrapped text belongs to.
        self._account = self._title = self._day = ""
        self._direction = 0
        if headings:
            self._set_headings(headings)

    def _set_headings(self, headings: list[_Cell]) -> None:
        roles = [role_of(cell.text) if cell.text else Role.AMOUNT for cell in headings]
        dates = [index for index, role in enumerate(roles) if role in DATE_ROLES]
        posting = min(dates, key=lambda index: roles[index].value)
        self._columns = []
        for index, (cell, role) in enumerate(zip(headings, roles, strict=True)):
            slot = 0 if index == posting else 1
            if slot and role in (*_FIGURES, *DATE_ROLES, Role.DIRECTION):
                key = (role, roles[:index].count(role))
                if key not in self._slots:
                    self._slots[key] = len(self._table.header)
                    self._table.header.append(
                        "Date" if role is roles[posting] else "Value date" if role in DATE_ROLES else cell.text
                    )
                slot = self._slots[key]
            self._columns.append((cell, role, slot))

    def add(self, line: _Line) -> None:
        row = line.row
        if is_header(row.cells) and not any(map(_is_figure, row.cells)):
            self._set_headings(line.cells)
            self._previous, self._open = line, None
            self._table.note(row, "header")
            return
        cells = self._place(line) if self._columns else {}
        has_figure = any(slot in cells for _, role, slot in self._columns if role in _FIGURES)
        is_dated = any(slot in cells for _, role, slot in self._columns if role in DATE_ROLES)
        is_attached = self._previous is not None and line.follows(self._previous)
        label = label_of(cells.get(1, ""))
        if is_dated and PENDING_TITLE.fullmatch(self._title):
            self._table.skipped.append(row.skipped("pending"))
        elif is_dated and _NOT_TRANSACTIONS.fullmatch(self._title):
            self._table.skipped.append(row.skipped("daily balance"))
        elif is_dated and (has_figure or 1 in cells):
            if (
                sum(is_date(cell.text) for cell in line.cells) > 1
                and [role for _, role, _ in self._columns].count(Role.AMOUNT) > 1
                and self._columns[-1][0].text
            ):
                raise row.unreadable("it holds transactions side by side")
            self._day = cells.get(0, self._day)
            self._start(line, cells)
        elif label or (has_figure and row.text.lower().startswith("total")):
            self._table.note(row, (label or Label.TOTAL).value)
            self._previous, self._open = (line if label in (Label.OPENING, Label.BALANCE) else None), None
        elif is_attached and has_figure and self._open is not None and not self._has_amount(self._open):
            self._extend(line, self._open, cells)
        elif is_attached and has_figure and self._day and self._has_amount(cells):
            self._start(line, cells | {0: self._day})
        elif is_attached and self._open is not None and self._is_indented(line):
            self._extend(line, self._open, cells)
        elif is_attached and self._day and self._is_indented(line):
            self._start(line, cells | {0: self._day})
        else:
            self._heading_or_note(line, has_figure)

    def _heading_or_note(self, line: _Line, has_figure: bool) -> None:
        row = line.row
        self._table.note(row)
        self._previous = self._open = None
        if found := ACCOUNT_TITLE.match(fold(row.text[:100])):
            self._account = found[1].upper()
        title = simplify(row.text).removesuffix(" continued")
        if not has_figure and len(title.split()) <= 6 and not re.search(r"\d", title):
            direction = section_direction(title, self._kind)
            if (
                direction
                or PENDING_TITLE.fullmatch(title)
                or _NOT_TRANSACTIONS.fullmatch(title)
                or re.search("transactions|activity|posted", title)
            ):
                self._title, self._direction = title, direction

    def _start(self, line: _Line, cells: dict[int, str]) -> None:
        self._rows.append((line.row, cells, self._direction))
        self.accounts.append(self._account)
        self._previous, self._open = line, None if label_of(cells.get(1, "")) else cells

    def _extend(self, line: _Line, row: dict[int, str], cells: dict[int, str]) -> None:
        for slot, text in cells.items():
            row[slot] = f"{row.get(slot, '')} {text}".strip()
        self._previous = line

    def _has_amount(self, cells: dict[int, str]) -> bool:
        return any(slot in cells for _, role, slot in self._columns if role in MONEY_ROLES)

    def _is_indented(self, line: _Line) -> bool:
        first, role, _ = self._columns[0]
        return role not in DATE_ROLES or line.cells[0].left > first.left + line.height

    def _place(self, line: _Line) -> dict[int, str]:
        placed: dict[int, str] = {}
        for cell in line.cells:
            _, role, slot = min(self._columns, key=lambda column: column[0].distance(cell))
            fits: object
            if role in DATE_ROLES:
                fits = is_date(cell.text, expected=True) or re.fullmatch(r"\d\d?[/.-]\d\d?[/.-]\d+", cell.text)
            else:
                fits = (
                    role not in _FIGURES
                    or read_amount(cell.text)
                    or re.fullmatch(r"[-$€£(\d][\w,.]*[.,]\w\w\W?", cell.text)
                )
            slot = slot if fits and (slot == 1 or slot not in placed) else 1
            placed[slot] = f"{placed.get(slot, '')} {cell.text}".strip()
        return placed

    def finish(self) -> Table:
        table = self._table
        slots = [slot for (role, _), slot in self._slots.items() if role in MONEY_ROLES]
        for row, cells, _ in self._rows:
            words = cells.get(1, "")
            if cells.keys().isdisjoint(slots) and not label_of(words) and any(map(_is_figure, words.split()[-2:])):
                raise row.unreadable("its amount is under no heading")
        amount = self._slots.get((Role.AMOUNT, 0), -1)
        figures = [
            (cells, direction, printed)
            for _, cells, direction in self._rows
            if (printed := read_amount(cells.get(amount, "")))
        ]
        # Unsigned amounts under "Deposits" and "Withdrawals" take their direction from those titles.
        if all(direction and not printed.sign for _, direction, printed in figures):
            for cells, direction, _ in figures:
                cells[amount] += " CR" if direction > 0 else " DR"
        table.rows = [
            Row(row.number, [cells.get(slot, "") for slot in range(len(table.header))], row.page)
            for row, cells, _ in self._rows
        ]
        return table
