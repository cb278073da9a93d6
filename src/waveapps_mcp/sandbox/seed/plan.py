"""A business's history as a list of things to book, which can be cut to an exact size before any of it is."""

import calendar
import datetime as dt
import random
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from ..business import Business
from ..clock import add_months, midday
from ..records import Tax, Transaction
from .profiles import Profile

MONTHS = 30  # Whole ones, before the current one.
FEED_ACCOUNT = "Visa"


class Entry(NamedTuple):
    day: dt.date
    rows: int  # How many transactions it makes.
    book: Callable[[], object]


class Plan:
    def __init__(self, books: Business, profile: Profile, seed: int) -> None:
        self.books, self.profile, self.today = books, profile, books.today
        self.random = random.Random(f"{seed} {books.name}")
        self.months = [add_months(self.today, offset) for offset in range(-MONTHS, 1)]
        self.tax = next(iter(books.all(Tax)), None)
        self.account = cache(books.account)
        self.vendor = cache(books.add_vendor)
        self.entries: list[Entry] = []

    def add(self, day: dt.date, book: Callable[[], object], rows: int = 1) -> None:
        if day <= self.today:
            self.entries.append(Entry(day, rows, book))

    @property
    def rows(self) -> int:
        return sum(entry.rows for entry in self.entries)

    def drop_oldest(self, keep: int) -> None:
        """Leaves at most `keep` transactions, the opening balance among them."""
        excess, kept = self.rows - keep, self.entries[:1] if keep else []
        for entry in sorted(self.entries[len(kept) :], key=lambda entry: entry.day):
            if excess > 0 and entry.rows:
                excess -= entry.rows
            else:
                kept.append(entry)
        self.entries = kept

    def book(self) -> None:
        for entry in sorted(self.entries, key=lambda entry: entry.day):
            entry.book()

    def row(
        self, day: dt.date, amount: Decimal, category: str | None, payee: str, account: str, **more: Any
    ) -> Transaction:
        """Books one transaction. On the account with a bank feed, it reads as a bank writes it."""
        if account == FEED_ACCOUNT:
            more = {"origin": "PLAID", **more}
            payee = f"{payee.upper()} {self.random.choice(['PORTWICK', '#0412 PORTWICK', '#2207'])}"
        return self.books.add_transaction(
            amount, category and self.account(category), payee, date=day, account=self.account(account), **more
        )

    def with_tax(self, amount: float, taxed: bool = True) -> tuple[Decimal, Tax | None]:
        tax = self.tax if taxed else None
        return cents(amount * (1 + float(tax.rate_on(self.today))) if tax else amount), tax

    def days_in(self, month: dt.date) -> int:
        return calendar.monthrange(month.year, month.month)[1]

    def weighted_days(self, weight: Callable[[int, dt.date], float]) -> tuple[list[dt.date], list[float]]:
        """Every day so far, sharing out its month's weight. Weekends are quiet."""
        days, weights = [], []
        for age, month in enumerate(self.months):
            level = weight(age, month) / self.days_in(month)
            for day in self._days_of(month):
                days.append(day)
                weights.append(level * (1.28 if day.weekday() < 5 else 0.3))
        return days, weights

    def ago(self, fewest: int, most: int) -> dt.date:
        return self.today - dt.timedelta(self.random.randint(fewest, most))

    def _days_of(self, month: dt.date) -> Iterator[dt.date]:
        last = self.today.day if month == self.months[-1] else self.days_in(month)
        return (month.replace(day=number) for number in range(1, last + 1))


def cents(amount: float) -> Decimal:
    return Decimal(f"{amount:.2f}")


def mark_as_worked_on(books: Business) -> None:
    """Rows were entered on their day. Older ones have been reviewed, and the oldest reconciled."""
    reviewed_before, reconciled_before = add_months(books.today, -1), add_months(books.today, -3)
    for row in books.transactions:
        row.created = row.modified = min(row.created, midday(row.date))
        row.reviewed = row.date < reviewed_before and not row.uncategorized
        if row.anchor:
            row.anchor.reconciled = row.date < reconciled_before
