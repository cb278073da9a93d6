"""What reconciling leaves in the notebook, and an account as a bank statement sees it.

Amounts here are in the account's own currency. Money leaving is negative, and so is what a card owes.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from waveapps_mcp.books.accounts import Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_figures import balance_on, debit_sign
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import all_transactions, stream_transactions
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import Ambiguous, WaveChanged, WaveRefused
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.text import folded
from waveapps_mcp.statements.matching import LOOK_AROUND_DAYS, Remembered, amount_of
from waveapps_mcp.statements.model import BookEntry

BALANCES_TOPIC = "statement balances"  # `account id/date` to {accountId, date, balance, currency}.
IMPORTED_TOPIC = "imported"  # A transaction's id to its account's.
GROUPS_TOPIC = "deposit groups"  # A deposit's id to the rows that replaced it, each id with its date.

CLEARING_NAME = "Transfers Clearing"
CLEARING_SUBTYPE = "OTHER_CURRENT_ASSETS"

FEE_WORDS = re.compile(r"\b(?:fees?|(?:bank|service) charges?|frais)\b", re.IGNORECASE)

Dated = dict[str, str]  # Transactions by id, each with the date that it had when it was remembered.


@dataclass(frozen=True, slots=True)
class StatementBalance:
    account_id: str
    date: date
    balance: Money


def statement_balances(books: Books) -> list[StatementBalance]:
    """The closing balances of the statements that were reconciled, oldest first.

    One is a proof only while it equals `account_balance`.
    """
    found = (
        StatementBalance(
            each["accountId"], date.fromisoformat(each["date"]), Money(Decimal(each["balance"]), each["currency"])
        )
        for each in books.notebook.read(BALANCES_TOPIC).values()
    )
    return sorted(found, key=lambda each: each.date)


def note_statement_balance(books: Books, account: Account, day: date, balance: Money) -> None:
    entry = {"accountId": account.id, "date": str(day), "balance": balance.text, "currency": balance.currency}
    books.notebook.write(BALANCES_TOPIC, {f"{account.id}/{day}": entry})


def as_printed(account: Account, balance: Money) -> Money:
    """A statement prints what a card owes as positive, and so do tools. Turns it over, in either direction."""
    return balance * debit_sign(account.account_type)


async def account_balance(books: Books, account: Account, day: date) -> Money:
    """At the end of that day. Reports are in the business's currency, so a foreign account's rows are added up."""
    if account.currency == books.currency:
        with suppress(Ambiguous, WaveChanged, WaveRefused):
            return as_printed(account, await balance_on(books, account, day))
    moves: list[Money] = []
    await stream_transactions(
        books, Filter(end=day, account=account), lambda rows: moves.extend(row.amount_on(account) for row in rows)
    )
    return total(moves, account.currency)


def imported_ids(books: Books) -> set[str]:
    """The transactions that we created from statement lines. Some may have been deleted in Wave since."""
    return set(books.notebook.read(IMPORTED_TOPIC))


def clearing_account(chart: Iterable[Account]) -> Account | None:
    """Where each side of an imported transfer goes. It comes to zero once both sides are in the books."""
    for account in chart:
        is_named = re.fullmatch("transfers? clearing", folded(account.name))
        if is_named and account.active and account.subtype == CLEARING_SUBTYPE:
            return account
    return None


async def rows_around(books: Books, account: Account, period: Period) -> list[Transaction]:
    """All that could be a line of that period."""
    margin = timedelta(days=LOOK_AROUND_DAYS)
    return await all_transactions(books, Filter(period.start - margin, period.end + margin, account=account))


def book_entries(rows: Iterable[Transaction], account: Account) -> list[BookEntry]:
    return [
        BookEntry(row.id, row.date, amount.amount, row.description or "", row.is_payment or is_fee(row))
        for row in rows
        if (amount := row.amount_on(account))
    ]


def is_fee(row: Transaction) -> bool:
    return row.direction == "WITHDRAWAL" and bool(
        FEE_WORDS.search(row.description or "")
        or any(line.subtype == "PAYMENT_PROCESSING_FEES" or FEE_WORDS.search(line.account_name) for line in row.lines)
    )


def dated(entries: Iterable[BookEntry | Transaction]) -> Dated:
    return {entry.id: str(entry.date) for entry in entries}


def matches_topic(account_id: str) -> str:
    """A line's key to the `Dated` transactions that it is."""
    return f"matches/{account_id}"


def on_statements(books: Books, rows: Iterable[Transaction]) -> set[str]:
    """The ids that statement lines are matched to, in the accounts of these rows."""
    accounts = {row.account.id for row in rows if row.account}
    matches = (ids for each in accounts for ids in books.notebook.read(matches_topic(each)).values())
    return {row_id for ids in matches for row_id in ids}


class Memory:
    """One account's matches. Corrections hold at once, and reach the notebook with `save`."""

    def __init__(self, books: Books, account: Account) -> None:
        self._notebook = books.notebook
        self._topics = matches_topic(account.id), f"not matches/{account.id}"
        self._stored = [books.notebook.read(topic) for topic in self._topics]
        self.matches: dict[str, Dated] = dict(self._stored[0])
        self.rejected: dict[str, list[str]] = dict(self._stored[1])
        self.groups: Mapping[str, Dated] = books.notebook.read(GROUPS_TOPIC)

    def rows_of(self, key: str, present: Mapping[str, BookEntry]) -> Dated:
        """What a line was matched to. A deposit that has been replaced stands for the rows that replaced it."""
        rows: Dated = {}
        for row_id, day in self.matches.get(key, {}).items():
            rows |= self.groups[row_id] if row_id in self.groups and row_id not in present else {row_id: day}
        return rows

    def recall(self, keys: Collection[str], present: Mapping[str, BookEntry]) -> Remembered:
        """For the statement with these keys. A match stands while its transactions are all there with their total.

        One of another statement must have kept its dates too, or it may have been made over into a line of this one.
        """
        standing = {}
        for key in self.matches:
            rows = self.rows_of(key, present)
            entries = [present[row_id] for row_id in rows if row_id in present]
            is_whole = len(entries) == len(rows) and sum(entry.amount for entry in entries) == amount_of(key)
            if is_whole and (key in keys or dated(entries) == rows):
                standing[key] = list(rows)
        groups = [list(rows) for deposit_id, rows in self.groups.items() if deposit_id not in present]
        return Remembered(standing, groups, [(key, row_id) for key, ids in self.rejected.items() for row_id in ids])

    def confirm(self, key: str, entries: Sequence[BookEntry], present: Mapping[str, BookEntry]) -> None:
        """Any other line that had one of these transactions loses it."""
        ids = {entry.id for entry in entries}
        for other in [other for other in self.matches if not ids.isdisjoint(self.rows_of(other, present))]:
            del self.matches[other]
        self.matches[key] = dated(entries)
        self.rejected[key] = [row_id for row_id in self.rejected.get(key, ()) if row_id not in ids]

    def reject(self, key: str, ids: Sequence[str], present: Mapping[str, BookEntry]) -> None:
        self.rejected[key] = sorted({*self.rejected.get(key, ()), *ids})
        if not self.rows_of(key, present).keys().isdisjoint(ids):
            del self.matches[key]

    def save(self) -> None:
        """Only what differs, so that an import running meanwhile keeps its own entries."""
        current: list[Mapping[str, object]] = [self.matches, self.rejected]
        for topic, stored, now in zip(self._topics, self._stored, current, strict=True):
            changed = {key: now.get(key) or None for key in {*stored, *now} if stored.get(key) != now.get(key)}
            self._notebook.write(topic, changed)
