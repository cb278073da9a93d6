"""What each column of a table holds, judged by its header and its values."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from waveapps_mcp.statements.amounts import BLANKS, Printed, currency_named, read_amount
from waveapps_mcp.statements.days import is_date
from waveapps_mcp.statements.model import NoTable, Question, ReadOptions, Row, quoted
from waveapps_mcp.statements.vocabulary import DATE_ROLES, MONEY_ROLES, Role, is_billed, role_of

_SAMPLE = 300
_WIDEST = 200


def looks_like_line(cells: list[str], *, expected: bool = False) -> bool:
    cells = [cell for cell in cells[:_WIDEST] if cell]
    day = next((index for index, cell in enumerate(cells) if is_date(cell, expected=expected)), None)
    return day is not None and any(read_amount(cell) for index, cell in enumerate(cells) if index != day)


@dataclass(eq=False)
class Column:
    index: int
    header: str
    role: Role
    sample: list[str]  # The filled cells of rows spread through the file.
    has_namesake: bool = False

    def __str__(self) -> str:
        return quoted(self.header) if self.header and not self.has_namesake else str(self.index + 1)

    def cells(self, rows: Iterable[Row]) -> list[str]:
        index = self.index
        return [row.cells[index] for row in rows]

    def _mostly(self, answers: Iterable[object]) -> bool:
        return bool(self.sample) and sum(map(bool, answers)) * 2 >= len(self.sample)

    @cached_property
    def holds_dates(self) -> bool:
        return self._mostly(is_date(cell, expected=self.role in DATE_ROLES) for cell in self.sample)

    @cached_property
    def holds_plain_dates(self) -> bool:
        """Dates that need no header to be seen as such."""
        return self._mostly(map(is_date, self.sample))

    @cached_property
    def holds_numbers(self) -> bool:
        return self._mostly(map(read_amount, self.sample))

    @cached_property
    def looks_like_money(self) -> bool:
        """Cheque and account numbers have no decimals or currency, and often start with a zero."""
        printed = [(cell, amount) for cell in self.sample if (amount := read_amount(cell))]
        return self.holds_numbers and any(_is_money(cell, amount) for cell, amount in printed)

    @cached_property
    def currency(self) -> str:
        return currency_named(self.header)

    @property
    def variety(self) -> int:
        return sum(len(re.findall(r"[^\W\d]", cell[:60])) for cell in set(self.sample))


def _is_money(cell: str, amount: Printed) -> bool:
    return bool(re.search(r"[.,]\d", cell) or amount.currency or (amount.sign and not re.search(r"^\D*0\d", cell)))


class Columns:
    def __init__(self, header: list[str], rows: list[Row], options: ReadOptions) -> None:
        """Pads `rows` to one width."""
        width = min(_WIDEST, max(len(header), *(len(row.cells) for row in rows)))
        for row in rows:
            row.cells.extend([""] * (width - len(row.cells)))
        spread = rows[:: len(rows) // _SAMPLE + 1]
        sample = self.sampled = [row for row in spread if looks_like_line(row.cells, expected=True)] or spread
        self._options = options
        self.all = [
            Column(index, name, role_of(name), [cell for row in sample if (cell := row.cells[index]) not in BLANKS])
            for index, name in enumerate((header + [""] * width)[:width])
        ]
        for column in self.all:
            column.has_namesake = header[:width].count(column.header) > 1
            if (
                column.role in (*MONEY_ROLES, Role.BALANCE, Role.FEE)
                and column.sample
                and not any(map(read_amount, column.sample))
            ):
                column.role = role_of(column.header, holds_text=True)  # Such as a "Credit" column of Y and N.
            elif column.role is Role.DIRECTION and column.looks_like_money:
                column.role = Role.AMOUNT
        amounts = self.having(Role.AMOUNT)
        if any(column.sample and is_billed(column.header) for column in amounts):
            for column in amounts:
                column.role = Role.AMOUNT if is_billed(column.header) else Role.FOREIGN
        self._apply_answers()
        self.date = self._date_column(sample)

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.all if column.role in roles]

    def _apply_answers(self) -> None:
        options = self._options
        if options.amount_column or options.out_column or options.in_column:
            replaced = (Role.NET, Role.AMOUNT, Role.GROSS) + ((Role.OUT, Role.IN) if options.amount_column else ())
            for column in self.having(*replaced):
                column.role = Role.FOREIGN if column.role is Role.AMOUNT else Role.OTHER
        answers = {
            "date_column": Role.POSTING_DATE,
            "description_column": Role.DESCRIPTION,
            "amount_column": Role.AMOUNT,
            "out_column": Role.OUT,
            "in_column": Role.IN,
            "balance_column": Role.BALANCE,
        }
        for option, role in answers.items():
            if answer := getattr(options, option):
                chosen = None if (option, answer) == ("balance_column", "none") else self._named(answer, option)
                swapped = {Role.OUT: Role.IN, Role.IN: Role.OUT}.get(role)
                for column in self.having(role):
                    column.role = swapped if chosen and swapped and chosen.role is swapped else Role.OTHER
                if chosen:
                    chosen.role = role

    def _named(self, answer: str, option: str) -> Column:
        wanted = answer.strip().casefold()
        for column in self.all:
            if wanted in (column.header.casefold(), str(column.index + 1)):
                return column
        raise Question(f"The file has no column {quoted(answer)}", option, map(str, self.all))

    def _date_column(self, sample: list[Row]) -> Column:
        if self._options.date_column:
            return self.having(Role.POSTING_DATE)[0]
        dated = [column for column in self.having(*DATE_ROLES) if column.holds_dates]
        unnamed = [column for column in self.having(Role.UNKNOWN) if column.holds_dates]
        if dated:
            best = min(column.role.value for column in dated)
            dated = [column for column in dated if column.role.value == best]
        if not dated or dated[0].role is Role.VALUE_DATE:
            dated = [column for column in unnamed if len(column.sample) * 2 > len(sample)] or dated
        dated = dated or [
            column
            for column in self.having(Role.UNKNOWN)
            if column.sample and all(re.fullmatch(r"4\d{4}", cell) for cell in column.sample)
        ]
        if not dated:
            if named := [column for column in self.having(*DATE_ROLES) if column.sample]:
                return named[0]  # Its first row is then refused by name.
            raise NoTable
        if any(column.sample != dated[0].sample for column in dated):
            raise Question("Several columns could hold the posting date", "date_column", map(str, dated))
        return dated[0]

    @cached_property
    def other_dates(self) -> list[Column]:
        return [
            column
            for column in self.having(*DATE_ROLES, Role.UNKNOWN)
            if column.holds_dates and column is not self.date
        ]

    @cached_property
    def unnamed_numbers(self) -> list[Column]:
        columns = [column for column in self.having(Role.UNKNOWN) if column is not self.date]
        return [column for column in columns if column.holds_numbers and not column.holds_dates]

    @cached_property
    def words(self) -> list[Column]:
        """Columns of text, the most telling first."""
        columns = [column for column in self.all if column.sample and column is not self.date]
        columns = [column for column in columns if not column.holds_numbers and not column.holds_dates]
        return sorted(columns, key=lambda column: -column.variety)

    @cached_property
    def descriptions(self) -> list[Column]:
        named = self.having(Role.DESCRIPTION)
        if self._options.description_column:
            return named
        if any(column.sample and column.header.casefold() != "memo" for column in named):
            return named
        return self.spare_descriptions[:1] + named

    @cached_property
    def spare_descriptions(self) -> list[Column]:
        return [column for column in self.words if column.role in (Role.DETAIL, Role.UNKNOWN) and column.variety]
