"""Whether a file whose signs were read by convention alone runs the other way."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal

from waveapps_mcp.statements.model import AccountKind, BookEntry, StatementLine
from waveapps_mcp.statements.pairing import NEAR_DAYS
from waveapps_mcp.statements.payees import payee_key
from waveapps_mcp.statements.vocabulary import likely_direction

_ENOUGH_LINES = 2_000


class Precedents:
    """Which way an account's amounts and payees have gone."""

    def __init__(self, entries: Iterable[BookEntry]) -> None:
        self._days: dict[Decimal, list[date]] = defaultdict(list)
        self._payees: dict[str, int] = defaultdict(int)
        for entry in entries:
            self._days[entry.amount].append(entry.date)
            if payee := _payee(entry.description):
                self._payees[payee] += _sign(entry.amount)

    def verdict(self, line: StatementLine) -> int:
        """1 if they support the line as read, -1 if they support its reverse, else 0."""
        by_amount = self._has(line.amount, line.date) - self._has(-line.amount, line.date)
        return by_amount or _sign(self._payees.get(_payee(line.description), 0) * line.amount)

    def _has(self, amount: Decimal, day: date) -> bool:
        return any(abs((each - day).days) <= NEAR_DAYS for each in self._days.get(amount, ()))

    def knows_any(self, lines: Sequence[StatementLine]) -> bool:
        return any(map(self.verdict, lines[:_ENOUGH_LINES]))

    def reversed_line(self, lines: Sequence[StatementLine], kind: AccountKind) -> StatementLine | None:
        """A line that seems to run the other way, if more do than don't. Its wording speaks where the books don't."""
        lines = lines[:_ENOUGH_LINES]
        verdicts = [
            self.verdict(line) or _sign(likely_direction(line.description, kind) * line.amount) for line in lines
        ]
        return lines[verdicts.index(-1)] if sum(verdicts) < 0 else None


def _payee(description: str) -> str:
    """Without the town or branch that may follow."""
    return " ".join(payee_key(description).split()[:2])


def _sign(number: Decimal | int) -> int:
    return (number > 0) - (number < 0)
