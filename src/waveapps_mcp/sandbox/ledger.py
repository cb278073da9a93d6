"""The one double-entry ledger, kept as daily totals so that a report costs the same on books of any size."""

import datetime as dt
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from .money import ZERO
from .records import Account, Record

ACCRUAL, CASH, BOTH = "accrual", "cash", "both"

# What is measured. Debits are positive and credits negative, in the business's currency unless said otherwise.
DEBITS, CREDITS = "debits", "credits"  # Of an account.
NATIVE = "native"  # Of a foreign-currency account, in its own currency.
TRADE = "trade"  # Income from a customer, or purchases from a vendor.
TAXED_SALES, TAX_ON_SALES = "taxed sales", "tax on sales"  # Of a sales tax, like the next two.
TAXED_PURCHASES, TAX_ON_PURCHASES = "taxed purchases", "tax on purchases"


class Posting(NamedTuple):
    subject: Record
    measure: str
    basis: str
    day: dt.date
    amount: Decimal


class Ledger:
    def __init__(self) -> None:
        self._postings: dict[Record, list[Posting]] = {}
        self._daily: defaultdict[tuple[Record, str, str], dict[dt.date, Decimal]] = defaultdict(dict)

    def post(self, source: Record, postings: list[Posting]) -> None:
        """Replaces whatever this record posted before."""
        for subject, measure, basis, day, amount in self._postings.get(source, ()):
            self._daily[subject, measure, basis][day] -= amount
        for subject, measure, basis, day, amount in postings:
            series = self._daily[subject, measure, basis]
            series[day] = series.get(day, ZERO) + amount
        self._postings[source] = postings

    def total(
        self, subject: Record, measure: str, start: dt.date | None, end: dt.date | None, basis: str = ACCRUAL
    ) -> Decimal:
        first, last = start or dt.date.min, end or dt.date.max
        series = (self._daily.get((subject, measure, which), {}) for which in (BOTH, basis))
        return sum((amount for days in series for day, amount in days.items() if first <= day <= last), ZERO)

    def net(self, account: Account, start: dt.date | None, end: dt.date | None, basis: str = ACCRUAL) -> Decimal:
        """Debits less credits."""
        return self.total(account, DEBITS, start, end, basis) + self.total(account, CREDITS, start, end, basis)
