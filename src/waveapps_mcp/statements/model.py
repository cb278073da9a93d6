"""What is read from a bank file, and the answers that settle an unclear one."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

from waveapps_mcp.core.errors import Ambiguous, InvalidInput

MAX_BYTES = 20 * 1024 * 1024
MAX_LINES = 100_000
MAX_ROWS = MAX_LINES + 1_000  # Leaves room for titles, headers and totals.

AccountKind = Literal["bank", "card"]
DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
Direction = Literal["in", "out"]
FeeTreatment = Literal["included", "separate"]


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """Each field answers one question that the reader may ask. Columns go by header or by number, from 1."""

    date_order: DateOrder | None = None
    year: int | None = None  # Of the latest line, where dates have none.
    decimal_mark: DecimalMark | None = None
    positive_is: Direction | None = None
    fees: FeeTreatment | None = None  # Whether the amount column already includes the fee column.
    date_column: str | None = None
    description_column: str | None = None
    amount_column: str | None = None
    out_column: str | None = None
    in_column: str | None = None
    balance_column: str | None = None  # "none" reads the file without its balances.
    sheet: str | None = None
    account: str | None = None  # "all" reads every account's rows.
    currency: str | None = None


@dataclass(frozen=True, slots=True)
class StatementLine:
    """Money leaving the business is negative, on a card too. The currency is the statement's."""

    date: date
    amount: Decimal
    description: str
    row: int = 0
    page: int | None = None
    bank_id: str | None = None  # Banks repeat and reissue these, so nothing is matched by it.


@dataclass(frozen=True, slots=True)
class SkippedRow:
    row: int
    reason: str
    text: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Balance:
    """Money owed on a card is negative."""

    amount: Decimal
    date: date


@dataclass(frozen=True, slots=True)
class Statement:
    lines: list[StatementLine]  # In file order.
    skipped: list[SkippedRow]
    opening: Balance | None = None  # Before the first line of its date.
    closing: Balance | None = None  # At the end of its date.
    currency: str | None = None
    signs_assumed: bool = False  # No balance, label or answer shows which way a positive amount went.


@dataclass(frozen=True, slots=True)
class BookEntry:
    """A transaction as the account sees it: money leaving is negative, in the account's currency."""

    id: str
    date: date
    amount: Decimal
    description: str
    is_payment_or_fee: bool = False


Entries = tuple[BookEntry, ...]


class Row(NamedTuple):
    """One row of a table, whichever kind of file it came from."""

    number: int
    cells: list[str]
    page: int | None = None

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.cells).split())

    @property
    def place(self) -> str:
        return f"page {self.page}, line {self.number}" if self.page else f"row {self.number}"

    def skipped(self, reason: str) -> SkippedRow:
        return SkippedRow(self.number, reason, self.text[:200], self.page)

    def unreadable(self, problem: str) -> InvalidInput:
        remedy = "Export the statement as CSV or OFX instead" if self.page else "Correct or remove that row"
        return InvalidInput(f"Can't read {self.place} ({quoted(self.text)}): {problem}. {remedy}.")


class Question(Exception):
    """Raised inside the reader, which words it with the caller's spelling of the option."""

    def __init__(self, cause: str, option: str, answers: Iterable[str] | str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.option = option
        self.answers = answers if isinstance(answers, str) else " or ".join(list(answers)[:12])


class Unclear(Ambiguous):
    """A `Question` as the reader's caller gets it."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


class NoTable(InvalidInput):
    def __init__(self) -> None:
        super().__init__(
            "No transactions were found: no row has both a date and an amount. "
            "Export the account's activity from the bank as CSV, XLSX, OFX or a text PDF."
        )


def too_large(what: str) -> InvalidInput:
    return InvalidInput(f"The statement {what}. Export a shorter period, and read each part in turn.")


def too_many_lines() -> InvalidInput:
    return too_large(f"has more than {MAX_LINES:,} lines")


def quoted(text: str) -> str:
    """File text for a message: short, and with control characters spelt out."""
    return repr(text if len(text) <= 80 else text[:79] + "…")


def choose(names: Iterable[str], answer: str | None, option: str, plural: str) -> str:
    """The one sheet or account to read. The end of a name will do, as people quote an account's last digits."""
    names = list(dict.fromkeys(names))
    fitting = names
    if answer is not None:
        wanted = answer.strip().casefold()
        fitting = [name for name in names if name.casefold() == wanted]
        fitting = fitting or [name for name in names if name.casefold().endswith(wanted)]
    if len(fitting) == 1:
        return fitting[0]
    cause = f"The file holds {len(names)} {plural}"
    if answer is not None:
        cause = f"{quoted(answer)} doesn't name one of the file's {plural}"
    raise Question(cause, option, map(quoted, names))
