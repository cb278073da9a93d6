"""A text PDF as a table: cells are put under the headings above them."""

import re
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from itertools import pairwise
from math import inf

from waveapps_mcp.statements.amounts import read_amount
from waveapps_mcp.statements.days import is_date
from waveapps_mcp.statements.model import AccountKind, ReadOptions, Row
from waveapps_mcp.statements.pdf_cells import Cell, Line, is_figure
from waveapps_mcp.statements.pdf_headings import balances_in_boxes, implied_headings, repeated_groups
from waveapps_mcp.statements.pdf_lines import SECTION_GAP
from waveapps_mcp.statements.pdf_sections import Section
from waveapps_mcp.statements.sheets import keep_one_account
from waveapps_mcp.statements.table import Table
from waveapps_mcp.statements.vocabulary import (
    DATE_ROLES,
    MONEY_ROLES,
    Label,
    Role,
    is_bank_charge,
    is_header,
    is_section_title,
    label_of,
    role_of,
    section_direction,
    simplify,
    speaks_of_total,
)

_FIGURES = (*MONEY_ROLES, Role.BALANCE, Role.FEE, Role.FOREIGN, Role.AVAILABLE)
_YEAR_OR_TIME = re.compile(r"20\d\d\b|\d\d?:")
_WRAPPED = 1.5  # The lines of one description are no further apart than this.
_LEADING = 2.6  # A line further than this many lines below another is set apart from it, unless rows are so spaced.


@dataclass
class _Entry:
    """A row of the table, which may take several lines."""

    line: Line
    cells: dict[int, str]  # By slot.
    direction: int  # As its section's title gives it.
    account: str
    is_dated: bool  # Otherwise it has the date of the row above.
    is_attached: bool  # To the table above it.
    trailing: list[tuple[Line, str]] = field(default_factory=list)  # The text below its amount.


class Liberty(Flag):
    """A way of reading that is right only if the statement's balances bear it out."""

    SIDE_BY_SIDE = auto()  # Repeated headings are tables of transactions, next to each other.
    UNDATED_CHARGES = auto()  # Interest and fees listed apart from the table are lines.
    LATE_SUMMARY = auto()  # An opening balance apart from the table starts a summary, not more rows.
    SECTION_SIGNS = auto()  # A section's title gives its amounts' direction, though others are signed or untitled.


def pdf_table(lines: list[Line], kind: AccountKind, options: ReadOptions, liberties: Liberty) -> Table:
    headings = None if any(is_header(line.row.cells) for line in lines) else implied_headings(lines)
    builder = _Builder(kind, headings, liberties)
    for line in lines:
        builder.add(line)
    table = builder.finish()
    table.notes += balances_in_boxes(lines)
    keep_one_account(table, builder.accounts, options)
    return table


class _Builder:
    """Each section of a statement may have its own headings; columns of the same meaning are merged."""

    def __init__(self, kind: AccountKind, headings: list[Cell] | None, liberties: Liberty) -> None:
        self._liberties = liberties
        self._groups: list[list[Cell]] = []  # The headings of tables that stand side by side.
        self.accounts: list[str] = []
        self._kind = kind
        self._table = Table(["Date", "Description"])
        self._slots: dict[tuple[Role, int], int] = {}
        self._entries: list[_Entry] = []
        self._columns: list[tuple[Cell, Role, int]] = []
        self._previous: Line | None = None  # The last line of the table, while it is unbroken.
        self._open: _Entry | None = None  # The row that wrapped text belongs to.
        self._day = ""
        self._section = Section(kind)
        self._spacing = _LEADING
        self._amounts_come_last = False  # On the last line of a wrapped description.
        if headings:
            self._set_headings(headings)

    def _set_headings(self, headings: list[Cell]) -> None:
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

    def add(self, line: Line) -> None:
        row = line.row
        if line.is_aside:
            self._table.note(row, "beside the table")
        elif is_header(row.cells) and not any(map(is_figure, row.cells)):
            self._section.note_headings(line)
            self._groups = repeated_groups(line.cells) if Liberty.SIDE_BY_SIDE in self._liberties else [line.cells]
            self._set_headings(self._groups[0])
            self._previous, self._open = line, None
            self._table.note(row, "header")
        elif len(self._groups) > 1 and any(is_date(cell.text) for cell in line.cells) and line.has_figure:
            for group in self._groups:
                self._set_headings(group)
                own = [c for c in line.cells if group is min(self._groups, key=lambda each: min(map(c.distance, each)))]
                self._add_row(replace(line, cells=own))
            self._set_headings(self._groups[0])
        else:
            self._add_row(line)

    def _add_row(self, line: Line) -> None:
        row = line.row
        line = self._without_side_panel(line)
        if not line.cells:
            return
        gap = line.below(self._previous) if self._previous else inf
        is_attached, entry = gap < self._spacing, self._open
        if entry and gap < _LEADING:
            line = self._without_rest_of_date(line, entry)
        cells = self._place(line) if self._columns else {}
        is_dated = self._has(cells, *DATE_ROLES)
        if entry and not is_dated and self._is_foreign(cells, entry):
            cells = {1: line.row.text}
        has_figure = self._has(cells, *_FIGURES)
        label = label_of(cells.get(1, ""))
        if not line.cells:
            self._previous = line
        elif is_dated and self._section.skipped_as:
            self._table.skipped.append(row.skipped(self._section.skipped_as))
        elif is_dated and (has_figure or 1 in cells):
            if (
                sum(is_date(cell.text) for cell in line.cells) > 1
                and [role for _, role, _ in self._columns].count(Role.AMOUNT) > 1
                and self._columns[-1][0].text
            ):
                raise row.unreadable("it holds transactions side by side")
            if sum(is_date(cell.text) and not self._date_heading.distance(cell)[0] for cell in line.cells) > 1:
                raise row.unreadable("two dates stand under one heading")
            if entry and gap < SECTION_GAP:
                self._spacing = max(self._spacing, gap * 1.1)
            self._day = cells.get(0, self._day)
            self._start(line, cells)
        elif 0 in cells:  # A date alone heads that day's rows.
            self._table.note(row)
            self._day, self._previous, self._open = cells[0], line, None
        elif (label and (has_figure or not entry or gap >= _LEADING)) or (has_figure and self._is_total(row, cells)):
            self._table.note(line.row, (label or Label.TOTAL).value)
            goes_on = label in (Label.OPENING, Label.BALANCE) and (
                is_attached or Liberty.LATE_SUMMARY not in self._liberties
            )
            self._previous, self._open = (line if goes_on else None), None
        elif is_attached and has_figure and entry and not self._has(entry.cells, *MONEY_ROLES):
            self._amounts_come_last = True
            self._extend(line, entry, cells)
        elif is_attached and self._day and self._has(cells, *MONEY_ROLES):
            self._start(line, cells)
        elif gap > _WRAPPED and not has_figure and is_section_title(simplify(line.row.text)):
            self._heading_or_note(line, has_figure)
            self._previous = line if is_attached and self._is_indented(line) else None
        elif gap < _LEADING and entry and self._is_indented(line):
            self._extend(line, entry, cells)
        elif self._day and ((is_attached and self._is_indented(line)) or self._takes_charge(cells)):
            self._start(line, cells)
        else:
            if self._day and self._is_charge(cells):
                self._table.doubts.append((row, "it has no date, and no balances show whether it is a transaction"))
            self._heading_or_note(line, has_figure)

    def _takes_charge(self, cells: dict[int, str]) -> bool:
        return Liberty.UNDATED_CHARGES in self._liberties and self._is_charge(cells)

    def _is_charge(self, cells: dict[int, str]) -> bool:
        figures = [printed for slot, text in cells.items() if slot > 1 and (printed := read_amount(text))]
        is_one_amount = len(figures) == 1 and bool(figures[0].point) and self._has(cells, *MONEY_ROLES)
        return is_one_amount and is_bank_charge(cells.get(1, ""))

    def _without_side_panel(self, line: Line) -> Line:
        """Words to the right of the last figures, and what follows them, are not the table's."""
        if self._columns and self._columns[-1][1] in _FIGURES and self._previous:
            edge = self._columns[-1][0].right + line.height
            for index, cell in enumerate(line.cells):
                if cell.left > edge and len(cell.text) > 3 and not re.search(r"\d[.,]\d|^\W*\d+\W*$", cell.text):
                    self._table.note(replace(line, cells=line.cells[index:]).row, "beside the table")
                    return replace(line, cells=line.cells[:index])
        return line

    def _without_rest_of_date(self, line: Line, entry: _Entry) -> Line:
        """A narrow column wraps a date's year, or its time, onto the next line."""
        kept = []
        for cell in line.cells:
            _, role, slot = self._column_of(cell)
            whole = f"{entry.cells.get(slot)} {cell.text}"
            if role in DATE_ROLES and slot in entry.cells and _YEAR_OR_TIME.match(cell.text) and is_date(whole):
                entry.cells[slot] = whole
                self._day = entry.cells.get(0, self._day)
            else:
                kept.append(cell)
        return replace(line, cells=kept)

    def _is_foreign(self, cells: dict[int, str], entry: _Entry) -> bool:
        """Whether an undated line gives the amount of the row above in another currency."""
        ours, theirs = (
            {printed.currency for slot, text in each.items() if slot > 1 and (printed := read_amount(text))} - {""}
            for each in (entry.cells, cells)
        )
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    def _is_total(self, row: Row, cells: dict[int, str]) -> bool:
        """Of an undated line with figures. Where there is a running balance, it will check a doubtful one."""
        figures = [(role, read_amount(cells.get(slot, ""))) for _, role, slot in self._columns]
        goes_both_ways = {Role.OUT, Role.IN} <= {role for role, printed in figures if printed and printed.point}
        is_checked = any(role is Role.BALANCE for role, _ in figures)
        return goes_both_ways or speaks_of_total(row.text, surely=is_checked)

    def _heading_or_note(self, line: Line, has_figure: bool) -> None:
        self._table.note(line.row)
        self._section.note_text(line, has_figure=has_figure)
        self._previous = self._open = None

    def _start(self, line: Line, cells: dict[int, str]) -> None:
        is_dated = self._has(cells, *DATE_ROLES)
        is_attached = self._previous is not None and line.below(self._previous) < self._spacing
        # A row may repeat its value date though its posting date is printed once a day.
        takes_day = not is_dated or self._has(cells, Role.VALUE_DATE)
        dated = {0: self._day} | cells if takes_day else cells
        entry = _Entry(line, dated, self._section.direction, self._section.account, is_dated, is_attached)
        self._section.note_row()
        self._entries.append(entry)
        is_summary = label_of(cells.get(1, "")) and self._has(cells, Role.BALANCE) > self._has(cells, *MONEY_ROLES)
        self._previous, self._open = line, None if is_summary else entry

    def _extend(self, line: Line, entry: _Entry, cells: dict[int, str]) -> None:
        if self._has(entry.cells, *MONEY_ROLES) and 1 in cells:
            entry.trailing.append((line, cells.pop(1)))
        for slot, text in cells.items():
            entry.cells[slot] = f"{entry.cells.get(slot, '')} {text}".strip()
        self._previous = line

    @property
    def _date_heading(self) -> Cell:
        return next(cell for cell, _, slot in self._columns if slot == 0)

    def _has(self, cells: dict[int, str], *roles: Role) -> bool:
        return any(slot in cells for _, role, slot in self._columns if role in roles)

    def _column_of(self, cell: Cell) -> tuple[Cell, Role, int]:
        return min(self._columns, key=lambda column: column[0].distance(cell))

    def _is_indented(self, line: Line) -> bool:
        first, role, _ = self._columns[0]
        if role in DATE_ROLES:
            return line.cells[0].left > first.left + line.height
        return not line.cells[0].left < self._date_heading.left < self._date_heading.right < line.cells[0].right

    def _place(self, line: Line) -> dict[int, str]:
        placed: dict[int, str] = {}
        for cell in line.cells:
            _, role, slot = self._column_of(cell)
            fits: object
            if role in DATE_ROLES:
                fits = is_date(cell.text, expected=True) or re.fullmatch(r"\d\d?[/.-]\d\d?[/.-]\d+\S?", cell.text)
            else:
                fits = (
                    role not in _FIGURES
                    or read_amount(cell.text)
                    or re.fullmatch(r"[-$€£(\d][\w,.]*[.,]\w\w\W?", cell.text)
                )
            slot = slot if fits and (slot == 1 or slot not in placed) else 1
            placed[slot] = f"{placed.get(slot, '')} {cell.text}".strip()
        return placed

    def _hides_title(self, entry: _Entry) -> bool:
        """What passed for wrapped text may have begun a section that runs the other way."""
        titles = (simplify(text) for _, text in entry.trailing)
        return any(is_section_title(each) and section_direction(each, self._kind) != entry.direction for each in titles)

    def _settle_wrapped_text(self) -> None:
        """Text between two amounts is the upper row's, unless rows end with their amounts or it hugs the lower."""
        for entry, following in zip(self._entries, [*self._entries[1:], None], strict=False):
            texts = [text for _, text in entry.trailing]
            kept = len(texts)
            if following and not following.is_dated and self._amounts_come_last:
                kept = 0
            elif following and texts:
                rows = [entry.line, *(line for line, _ in entry.trailing), following.line]
                *_, second, widest = sorted(gaps := [lower.below(upper) for upper, lower in pairwise(rows)])
                if second * 1.15 < widest < inf and gaps[-1] < 1.45:
                    kept = gaps.index(widest)
            entry.cells[1] = " ".join([entry.cells.get(1, ""), *texts[:kept]]).strip()
            if following:
                following.cells[1] = " ".join([*texts[kept:], following.cells.get(1, "")]).strip()

    def _sign_by_section(self) -> None:
        """Unsigned amounts under "Deposits" and "Withdrawals" take their direction from those titles."""
        slot = self._slots.get((Role.AMOUNT, 0), -1)
        figures = [(entry, printed) for entry in self._entries if (printed := read_amount(entry.cells.get(slot, "")))]
        unsigned = [entry for entry, printed in figures if not printed.sign]
        titled = [entry for entry in unsigned if entry.direction]
        is_clear = len(titled) == len(figures) and not any(map(self._hides_title, self._entries))
        if is_clear or Liberty.SECTION_SIGNS in self._liberties:
            for entry in titled:
                entry.cells[slot] += " CR" if entry.direction > 0 else " DR"
        elif len(unsigned) == len(figures) and (Role.DIRECTION, 0) not in self._slots:
            problem = "only some sections' titles say which way their amounts went, and no balances settle it"
            self._table.doubts += [(entry.line.row, problem) for entry in titled if entry.direction > 0]

    def _date_charges(self, slots: list[int]) -> None:
        """Where every purchase has its date, a charge with none is not of the day above."""
        entries = self._entries
        undated = [e for e in entries if not e.is_dated and any(read_amount(e.cells.get(slot, "")) for slot in slots)]
        if (Role.BALANCE, 0) not in self._slots and all(is_bank_charge(each.cells.get(1, "")) for each in undated):
            last = entries[-len(undated) :]
            self._table.at_period_end = {e.line.row.place for e in undated if not e.is_attached or e in last}

    def finish(self) -> Table:
        table, entries = self._table, self._entries
        # Dates with a figure and no words, over rows with both, head each day with its total or balance.
        has_day_totals = {(entry.is_dated, 1 in entry.cells) for entry in entries} == {(True, False), (False, True)}
        self._settle_wrapped_text()
        slots = [slot for (role, _), slot in self._slots.items() if role in MONEY_ROLES]
        any_figure = [slot for (role, _), slot in self._slots.items() if role in _FIGURES]
        for entry in entries:
            words = entry.cells.get(1, "")
            ends = words.split()[-2:] + [word for word in entry.line.row.text.split()[-2:] if word in words]
            if entry.cells.keys().isdisjoint(slots) and not label_of(words) and any(map(is_figure, ends)):
                raise entry.line.row.unreadable("its amount is under no heading")
        self._sign_by_section()
        self._date_charges(slots)
        for entry in entries:
            row = entry.line.row
            if (has_day_totals and entry.is_dated) or entry.cells.keys().isdisjoint(any_figure):
                table.note(row)
            else:
                table.rows.append(row._replace(cells=[entry.cells.get(slot, "") for slot in range(len(table.header))]))
                self.accounts.append(entry.account)
        return table
