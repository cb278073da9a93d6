"""Prove a statement's closing balance against the books, or account for the difference."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from waveapps_mcp.statements.matching import Matching
from waveapps_mcp.statements.model import Balance, BookEntry, StatementLine

Cause = Literal["missing from the books", "in the books only", "doubtful", "booked later", "cleared later"]


@dataclass(frozen=True, slots=True)
class Difference:
    cause: Cause
    amount: Decimal  # Its share of the statement's balance less the books'.
    date: date
    description: str
    reference: str  # A line's key or an entry's id.


@dataclass(frozen=True, slots=True)
class Proof:
    date: date
    statement_balance: Decimal
    book_balance: Decimal
    items: list[Difference]

    @property
    def difference(self) -> Decimal:
        return self.statement_balance - self.book_balance

    @property
    def is_proved(self) -> bool:
        return not self.difference

    @property
    def carried_in(self) -> Decimal:
        """What the items leave over. It arose outside the statement's lines, as a wrong opening balance does."""
        return self.difference - sum(item.amount for item in self.items)


def prove_balance(closing: Balance, book_balance: Decimal, matching: Matching) -> Proof:
    """`book_balance` is the account's balance at the end of `closing.date`; money owed on a card is negative."""
    items: list[Difference] = []

    def on_statement(cause: Cause, key: str, line: StatementLine) -> None:
        if line.date <= closing.date:
            items.append(Difference(cause, line.amount, line.date, line.description, key))

    def in_books(cause: Cause, entry: BookEntry, sign: int = -1) -> None:
        items.append(Difference(cause, sign * entry.amount, entry.date, entry.description, entry.id))

    for missing in matching.missing:
        on_statement("missing from the books", missing.key, missing.line)
    for entry in matching.books_only:
        if entry.date <= closing.date:
            in_books("in the books only", entry)
    candidates: dict[str, BookEntry] = {}
    for doubt in matching.doubtful:
        on_statement("doubtful", doubt.key, doubt.line)
        for rank, unit in enumerate(doubt.candidates):
            candidates |= {
                entry.id: entry for entry in unit if not rank or (matching.period and entry.date in matching.period)
            }
    for entry in candidates.values():
        if entry.date <= closing.date:
            in_books("doubtful", entry)
    cleared = [(match.line.date, entry) for match in matching.matched for entry in match.entries]
    for cleared_on, entry in cleared + [pair for pair in matching.elsewhere if pair[1].id not in candidates]:
        if cleared_on <= closing.date < entry.date:
            in_books("booked later", entry, 1)
        elif entry.date <= closing.date < cleared_on:
            in_books("cleared later", entry)
    return Proof(closing.date, closing.amount, book_balance, sorted(items, key=lambda item: item.date))
