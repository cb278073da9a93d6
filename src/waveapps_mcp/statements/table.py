"""From rows of cells to a statement: which rows are lines, and why the others are not."""

import html
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from itertools import combinations

from waveapps_mcp.statements.amounts import BLANKS, currency_of, read_amount, settle_decimal_mark
from waveapps_mcp.statements.balances import Stated, stated_balances, time_orders
from waveapps_mcp.statements.columns import Column, Columns, looks_like_line
from waveapps_mcp.statements.days import date_parts, dates_in, is_date, period_end, settle_calendar, without_dates
from waveapps_mcp.statements.model import (
    AccountKind,
    Balance,
    DecimalMark,
    NoTable,
    Question,
    ReadOptions,
    Row,
    SkippedRow,
    Statement,
    StatementLine,
    choose,
    quoted,
)
from waveapps_mcp.statements.movements import Movements, Reading, Recipe, possible_recipes
from waveapps_mcp.statements.payees import fold
from waveapps_mcp.statements.vocabulary import (
    MONEY_ROLES,
    PENDING_PREFIX,
    Label,
    Role,
    label_of,
    may_be_payment,
    unposted_state,
)

_MOST_NOTES = 400
_MOST_FOOTERS = 20
_CENTS = re.compile(r"\d[.,]\d\d\b(?![./-]\d)")
_ONES = str.maketrans("23456789", "1" * 8)
_ENTITY = re.compile(r"&#?\w{2,6};")


@dataclass
class Table:
    header: list[str]  # Empty where the file has none.
    rows: list[Row] = field(default_factory=list)
    notes: list[Row] = field(default_factory=list)  # The text around the table.
    skipped: list[SkippedRow] = field(default_factory=list)
    doubts: list[tuple[Row, str]] = field(default_factory=list)  # Problems, unless the stated balances agree.
    at_period_end: set[str] = field(default_factory=set)  # The places of charges that have no date of their own.

    def note(self, row: Row, reason: str = "not a transaction") -> None:
        self.notes.append(row)
        self.skipped.append(row.skipped(reason))


def clean(text: str) -> str:
    """A description on one line, with `&amp;` and the like spelt out."""
    return " ".join((_ENTITY.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text).split())


class TableReader:
    def __init__(self, table: Table, kind: AccountKind, options: ReadOptions) -> None:
        if not table.rows:
            raise NoTable
        self._table, self._kind, self._options = table, kind, options
        lengths = [len(row.cells) for row in table.rows]
        width = len(table.header) or Counter(lengths).most_common(1)[0][0]
        self._overlong = (
            {row.number for row in table.rows if len(row.cells) > width} if table.rows[0].page is None else set()
        )
        self._width, self._usual_length = width, Counter(lengths).most_common(1)[0][0]
        self._columns = Columns(table.header, table.rows, options)
        self._recipes = possible_recipes(self._columns, options)
        self._money = list(dict.fromkeys(column for recipe in self._recipes for column in recipe.columns))
        self._undated: list[Row] = []

    def read(self) -> Statement:
        table, columns, options = self._table, self._columns, self._options
        rows = self._one_account(self._posted(self._lines_among(table.rows)))
        rows, currency = self._one_currency(rows)
        if not rows:
            return self._statement([], None, None, currency)
        figures = self._money + columns.having(Role.BALANCE, Role.FEE)
        mark = options.decimal_mark or self._decimal_mark(rows, figures, currency)
        notes = (
            table.notes
            if len(table.notes) <= _MOST_NOTES
            else table.notes[: _MOST_NOTES // 2] + table.notes[-_MOST_NOTES // 2 :]
        )
        dates = columns.date.cells(rows)
        calendar = settle_calendar(
            dates,
            (cell for column in columns.other_dates for cell in column.sample),
            [note.text for note in notes],
            options,
            continental=mark == "comma",
        )
        known = {cell: calendar.read(cell) for cell in set(dates)}
        days = [known[cell] or self._refuse_date(row, calendar.order) for row, cell in zip(rows, dates, strict=True)]
        if table.at_period_end:
            end = period_end([note.text for note in notes], calendar.order)
            days = [
                self._closing_day(row, max(days), end) if row.place in table.at_period_end else day
                for row, day in zip(rows, days, strict=True)
            ]
        opening = closing = None
        if options.balance_column != "none":
            with_cents = bool(rows[0].page) and any(_CENTS.search(cell) for each in self._money for cell in each.sample)
            opening, closing = stated_balances(notes, calendar, min(days), max(days), with_cents=with_cents)

        movements = Movements(rows, days, columns, self._kind, mark, options)
        reading = movements.best_reading(self._recipes, opening.printed.value(mark) if opening else None)
        self._check_rows(rows, days, reading)
        descriptions = self._describe(rows)
        ends = [self._stated_value(stated, mark) for stated in (opening, closing)]
        moved = sum(reading.amounts, Decimal(0))
        change = None if ends[0] is None or ends[1] is None else ends[1] - ends[0]
        stated_sense = 0 if not moved else 1 if change == moved else -1 if change == -moved else 0
        orientation = movements.orientation(reading, descriptions, stated_sense)

        chain = reading.chain
        if (
            change is not None
            and abs(change) != abs(moved)
            and closing
            and not (chain and chain.holds and closing.row.page is None)
        ):
            raise Question(
                f"The lines add up to {moved * orientation:f}, but the stated balance goes from {ends[0]:f} to "
                f"{ends[1]:f} "
                f"({closing.row.place}), so a row is missing or misread",
                "balance_column",
                "none to read the lines without that check",
            )
        sense = reading.sense if chain and chain.links else stated_sense
        if chain:
            ends = [
                chain.opening if chain.links else ends[0],
                ends[1] if chain.closing is None else chain.closing,
            ]
        sign = sense * orientation or self._owed_sign(reading, orientation, ends[1], closing)
        is_same = closing is not None and self._stated_value(closing, mark) == ends[1]
        closed_on = max(max(days), closing.day) if closing and closing.day and is_same else max(days)

        ids = next((column.cells(rows) for column in columns.having(Role.BANK_ID)), [""] * len(rows))
        lines = []
        for row, day, amount, description, bank_id in zip(rows, days, reading.amounts, descriptions, ids, strict=True):
            if amount:
                lines.append(
                    StatementLine(day, amount * orientation, description, row.number, row.page, bank_id or None)
                )
            else:
                table.skipped.append(row.skipped("moves no money"))
        statement = self._statement(
            lines,
            None if ends[0] is None else Balance(ends[0] * sign + 0, min(days)),
            None if ends[1] is None else Balance(ends[1] * sign + 0, closed_on),
            currency,
        )
        return replace(statement, signs_assumed=movements.signs_assumed)

    def _statement(
        self, lines: list[StatementLine], opening: Balance | None, closing: Balance | None, currency: str | None
    ) -> Statement:
        return Statement(
            lines, sorted(self._table.skipped, key=lambda row: (row.page or 0, row.row)), opening, closing, currency
        )

    def _decimal_mark(self, rows: list[Row], figures: list[Column], currency: str | None) -> DecimalMark:
        if re.search("[ぁ-ヿ一-鿿가-힣]", "".join(self._table.header)):
            return "point"  # Japanese, Chinese and Korean have no decimal comma.
        cells = (cell for column in figures for cell in column.cells(rows))
        shapes = {cell.translate(_ONES): cell for cell in cells}  # One of each is evidence enough.
        return settle_decimal_mark(shapes.values(), currency or self._options.currency)

    def _refuse_date(self, row: Row, order: str) -> date:
        cell = row.cells[self._columns.date.index]
        raise row.unreadable(f"{quoted(cell)} is not a date" + (f" in the order {order}" if is_date(cell) else ""))

    def _closing_day(self, row: Row, latest: date, end: date | None) -> date:
        if end is None or not 0 <= (end - latest).days <= 31:
            raise row.unreadable("it has an amount but no date, and the statement names no closing date")
        return end

    def _stated_value(self, stated: Stated | None, mark: DecimalMark) -> Decimal | None:
        if stated is None:
            return None
        value = stated.printed.value(mark)
        # A card prints what is owed as a plain figure, so its marked figures are put on that footing.
        return -value if self._kind == "card" and stated.printed.sign in ("credit", "debit") else value

    def _owed_sign(self, reading: Reading, orientation: int, closing: Decimal | None, stated: Stated | None) -> int:
        """With no arithmetic to go by, a card's balance is taken to be signed like its purchases."""
        if self._kind == "bank":
            return 1
        if stated and stated.printed.sign in ("credit", "debit"):
            return -1
        return orientation if not reading.is_directed else -1 if closing and closing > 0 else 1

    def _lines_among(self, rows: list[Row]) -> list[Row]:
        table, at = self._table, self._columns.date.index
        money = [column.index for column in self._money]
        described = [column.index for column in self._columns.descriptions]
        dates = self._columns.date
        # Among dates such as 02/03/2026, 45000.50 is a footer's figure and not a spreadsheet's day number.
        expected = not dates.holds_plain_dates
        dated = {cell for cell in set(dates.cells(rows)) if date_parts(cell, expected=expected)}
        last_dated = next((row for row in reversed(rows) if row.cells[at] in dated), None)
        lines: list[Row] = []
        is_past_end = False
        for row in rows:
            cells = row.cells
            has_figure = any(cells[index] not in BLANKS for index in money)
            if cells[at] in dated:
                name = next((cells[index] for index in described if label_of(cells[index])), "")
                label = label_of(name) if name else None
                if label and not (has_figure and self._is_transaction(row, name, label, lines)):
                    table.note(row, label.value)
                else:
                    lines.append(row)
            elif label := next(filter(None, map(label_of, cells)), None):
                table.note(row, label.value)
            elif not any(read_amount(cells[index]) for index in money):
                has_cents = _CENTS.search(without_dates(fold(row.text)))
                is_below = is_past_end and bool(lines) and row.number > lines[-1].number + 1
                if (looks_like_line(cells) and (has_cents or not is_below)) or (has_cents and dates_in(row.text[:12])):
                    raise row.unreadable("its cells don't line up with the other rows'")
                table.note(row)
                # A balance may stand alone under a heading such as "Ending balance".
                table.notes += [
                    row._replace(cells=[name, cell])
                    for name, cell in zip(table.header, cells, strict=False)
                    if cell and label_of(name) in (Label.OPENING, Label.CLOSING)
                ]
            elif state := next(filter(None, map(unposted_state, cells)), None):
                table.skipped.append(row.skipped(state))
            elif cells[at] in BLANKS and any(is_date(cells[column.index]) for column in self._columns.other_dates):
                table.skipped.append(row.skipped("pending: it has no posting date"))
            elif is_past_end and row in rows[-_MOST_FOOTERS:] and self._is_footer(row, lines):
                table.note(row, Label.TOTAL.value)
            elif cells[at] in BLANKS and lines:
                self._undated.append(row._replace(cells=cells.copy()))
                cells[at] = lines[-1].cells[at]  # Some banks print each day's date once.
                lines.append(row)
            else:
                raise row.unreadable(
                    f"{quoted(cells[at])} is not a date" if cells[at] else "it has an amount but no date"
                )
            is_past_end = is_past_end or row is last_dated
        return lines

    def _is_footer(self, row: Row, above: list[Row]) -> bool:
        """Undated figures below the last line: their total, or something set apart from the table."""
        if self._is_sum(row, above):
            return True
        is_apart = bool(above) and row.number > above[-1].number + 1
        is_described = any(row.cells[column.index] for column in self._columns.descriptions)
        may_be_dated = re.search(r"\d[-/]\d|\d\.\d+\.", row.cells[self._columns.date.index])
        return is_apart and not is_described and not may_be_dated

    def _is_sum(self, row: Row, above: list[Row]) -> bool:
        column = next(column for column in self._money if row.cells[column.index] not in BLANKS)
        cells = column.cells([*above, row])
        *figures, total = [printed.point if (printed := read_amount(cell)) else 0 for cell in cells]
        return len(above) > 1 and sum(figures) == total

    def _is_transaction(self, row: Row, name: str, label: Label, above: list[Row]) -> bool:
        """Of a dated amount that is named like a summary. Total also sells fuel."""
        if label is not Label.TOTAL:
            is_end_of_pdf = row.page and (label is Label.BALANCE or row is self._table.rows[-1])
            return may_be_payment(name) and not is_end_of_pdf
        if re.fullmatch(r"\w+[\W\d]*", name):
            return row is not self._table.rows[-1] or not self._is_sum(row, above)
        # A bank posts a month's charges as one line, which stands among the others.
        is_among = self._last_plain_row > row.number or any(
            row.cells[column.index] for column in self._columns.having(Role.BALANCE)
        )
        return is_among and not row.page and bool(re.fullmatch(r"total (?:charges|fees|interest)", name, re.I))

    @cached_property
    def _last_plain_row(self) -> int:
        rows = (row for row in reversed(self._table.rows) if not any(map(label_of, row.cells)))
        return next((row.number for row in rows if is_date(row.cells[self._columns.date.index], expected=True)), 0)

    def _posted(self, rows: list[Row]) -> list[Row]:
        columns = self._columns
        reasons: dict[int, str] = {}
        if impact := columns.having(Role.IMPACT):
            reasons = {
                index: "memo: it moves no money"
                for index, cell in enumerate(impact[0].cells(rows))
                if cell.lower().startswith("memo")
            }
        else:
            for column in columns.having(Role.STATUS, Role.UNKNOWN, Role.DETAIL, Role.OTHER):
                cells = column.cells(rows)
                if column not in columns.descriptions and len(values := set(cells)) <= 50:
                    is_status = column.role is Role.STATUS
                    states = {cell: state for cell in values if (state := unposted_state(cell, is_status=is_status))}
                    reasons |= {index: states[cell] for index, cell in enumerate(cells) if cell in states}
        for column in columns.descriptions:
            reasons |= {index: "pending" for index, cell in enumerate(column.cells(rows)) if PENDING_PREFIX.match(cell)}
        self._table.skipped += [rows[index].skipped(reason) for index, reason in reasons.items()]
        return [row for index, row in enumerate(rows) if index not in reasons]

    def _keep(self, rows: list[Row], values: list[str], wanted: set[str], reason: str) -> list[Row]:
        self._table.skipped += [
            row.skipped(reason) for row, value in zip(rows, values, strict=True) if value not in wanted
        ]
        return [row for row, value in zip(rows, values, strict=True) if value in wanted]

    def _one_account(self, rows: list[Row]) -> list[Row]:
        answer = self._options.account
        for column in self._columns.having(Role.ACCOUNT) if answer != "all" else ():
            cells = column.cells(rows)
            names = set(cells)
            if len(names) == 1 and "" not in names and not answer:
                break
            # A column of the other party's accounts has gaps, or a new value on most rows.
            is_ours = "" not in names and 1 < len(names) <= max(2, len(rows) // 2)
            # "-01000" and "-01018" are two cardholders on one account.
            if cells and (
                answer
                or (
                    is_ours
                    and not (self._kind == "card" and all(len(name) < 8 and not name.isalpha() for name in names))
                )
            ):
                chosen = choose(cells, answer, "account", 'accounts ("all" reads them as one)')
                return self._keep(rows, cells, {chosen}, "another account")
        return rows

    def _one_currency(self, rows: list[Row]) -> tuple[list[Row], str | None]:
        wanted = self._options.currency
        by_header = {
            column.currency for column in self._money if any(cell not in BLANKS for cell in column.cells(rows))
        } - {""}
        if len(by_header) > 1:
            chosen = choose(sorted(by_header), wanted, "currency", "currencies")
            self._recipes = [recipe for recipe in self._recipes if recipe.columns[0].currency == chosen]
            self._money = [column for column in self._money if column.currency == chosen]
            filled = [
                chosen if any(row.cells[column.index] not in BLANKS for column in self._money) else "" for row in rows
            ]
            return self._keep(rows, filled, {chosen}, "another currency"), chosen
        if by_header:
            return rows, by_header.pop()
        codes = self._row_currencies(rows)
        found = set(codes) - {""}
        if len(found) > 1:
            if len(amounts := self._columns.having(Role.AMOUNT)) > 1:  # One may be in the currency of the purchase.
                raise Question("Several columns could hold the amount", "amount_column", map(str, amounts))
            symbol = (
                "$"
                if wanted and wanted.upper() not in found and wanted.upper().endswith("D") and "$" in found
                else None
            )
            chosen = symbol or choose(sorted(found), wanted, "currency", "currencies")
            rows, found = self._keep(rows, codes, {chosen, ""}, "another currency"), {chosen}
        return rows, next((code for code in found if len(code) == 3), None)

    def _row_currencies(self, rows: list[Row]) -> list[str]:
        def distance(column: Column, others: list[Column]) -> int:
            return min((abs(column.index - other.index) for other in others), default=1000)

        foreign = [column for column in self._columns.having(Role.FOREIGN) if column.holds_numbers]
        named = self._columns.having(Role.CURRENCY) or [
            column
            for column in self._columns.having(Role.UNKNOWN)
            if column.sample and all(len(cell) == 3 and currency_of(cell) for cell in column.sample)
        ]
        # A currency beside a foreign amount is the purchase's, not the account's.
        if ours := [
            column
            for column in named
            if column.sample
            and distance(column, self._money) <= distance(column, foreign) - (len(set(column.sample)) > 1)
        ]:
            cells = min(ours, key=lambda column: distance(column, self._money)).cells(rows)
            codes = {cell: currency_of(cell) for cell in set(cells)}
            return [codes[cell] for cell in cells]
        figures = [
            "".join(cells) for cells in zip(*(column.cells(rows) for column in self._recipes[0].columns), strict=True)
        ]
        return [
            printed.currency if cell.strip("-0123456789., ") and (printed := read_amount(cell)) else ""
            for cell in figures
        ]

    def _check_rows(self, rows: list[Row], days: list[date], reading: Reading) -> None:
        """Refuses rows that may have been misread, unless the running balance vouches for them."""
        chain = reading.chain
        is_proved = chain is not None and chain.holds
        if chain and is_proved:
            # The oldest row has no balance before it to be checked against, and the newest may have none after it.
            order = time_orders(days)[0]
            rows_to_check = [rows[order[0]]] + ([rows[order[-1]]] if chain.closing is None else [])
            oldest = rows_to_check[0]
            if reading.balance and oldest.cells[reading.balance.index] and not re.search(r"[^\W\d]", oldest.text):
                del rows_to_check[0]  # A date and a balance, with no words, are the opening balance.
        else:
            rows_to_check = rows
            if self._undated and self._undated[0].page is None:
                raise self._undated[0].unreadable("it has an amount but no date")
        for row in rows_to_check:
            if all(row.cells[column.index] in BLANKS for column in reading.recipe.columns):
                if row.page is None:
                    raise row.unreadable("it has a date but no amount")
                if not is_proved and any(row.cells[column.index] for column in self._columns.having(*MONEY_ROLES)):
                    raise row.unreadable("its amount is under other headings than the rest")
            if row.number in self._overlong and self._is_shifted(row, reading.recipe):
                raise row.unreadable(
                    "it has more cells than there are columns, as when a separator in a value isn't quoted"
                )
        if chain and chain.breaks:
            row = rows[chain.breaks[0]]
            raise Question(
                f"The running balance on {row.place} ({quoted(row.text)}) doesn't follow from the amounts, so a "
                "row is missing or misread",
                "balance_column",
                "none to read the lines without that check",
            )

    def _is_shifted(self, row: Row, recipe: Recipe) -> bool:
        for column in recipe.columns:
            cell, following = [*row.cells, ""][column.index : column.index + 2]
            if re.fullmatch(r"\D*\d+", cell) and re.fullmatch(r"\d{1,3}(\.\d+)?\)?", following):
                return True
        last_figure = max(column.index for column in recipe.columns)
        text_comes_first = any(column.index < last_figure for column in self._columns.descriptions)
        extra = row.cells[max(self._width, self._usual_length) :]
        return text_comes_first and any(map(read_amount, extra))

    def _describe(self, rows: list[Row]) -> list[str]:
        named = [column.cells(rows) for column in self._columns.descriptions] or [[""] * len(rows)]
        # Of a payer's column and a payee's, the name that is in one or the other on every row is the owner's.
        in_two = {name for one, other in combinations(named, 2) for name in set(one) & set(other)}
        unwanted = BLANKS | {
            name
            for name in in_two.intersection(cells[0] for cells in named)
            if all(cells.count(name) == 1 < sum(map(bool, cells)) for cells in zip(*named, strict=True))
        }
        spare = [column.index for column in self._columns.spare_descriptions]
        return [
            clean(
                " ".join(dict.fromkeys([cell for cell in cells if cell not in unwanted]))
                or next((row.cells[index] for index in spare if row.cells[index]), "")
            )
            for row, cells in zip(rows, zip(*named, strict=True), strict=True)
        ]
