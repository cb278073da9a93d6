"""Which transactions, and which of their lines, are meant. Wave applies what it can, and we apply the rest."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from waveapps_mcp.books.accounts import ANCHOR_SUBTYPES, MONEY_SUBTYPES, UNCATEGORIZED_SUBTYPES, Account
from waveapps_mcp.books.transactions import Direction, Line, Transaction
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.views import Json

_NEVER_A_CATEGORY = ("CASH_AND_BANK", "CREDIT_CARD")


@dataclass(frozen=True)
class Filter:
    """Everything given must hold, and the conditions on lines must hold of one and the same line."""

    start: date | None = None
    end: date | None = None
    description: str | None = None  # Part of the transaction's or of any line's, in any case.
    account: Account | None = None  # Of any type: the anchor or some line is on it.
    origin: str | None = None
    reviewed: bool | None = None
    direction: Direction | None = None
    min_amount: Decimal | None = None
    max_amount: Decimal | None = None
    # On lines:
    categories: tuple[Account, ...] = ()
    uncategorized: bool | None = None
    tag_ids: tuple[str, ...] = ()  # Any of them.
    vendor_id: str | None = None
    customer_id: str | None = None

    @property
    def picks_lines(self) -> bool:
        on_lines = self.categories or self.uncategorized or self.tag_ids or self.vendor_id or self.customer_id
        return bool(on_lines or (self.account and not self._anchor))

    @property
    def account_is_on_either_side(self) -> bool:
        """As an owner's loan may be: the anchor of some transactions and the category of others."""
        return self._anchor is not None and self._anchor.subtype not in _NEVER_A_CATEGORY

    @property
    def _anchor(self) -> Account | None:
        return self.account if self.account and self.account.subtype in ANCHOR_SUBTYPES else None

    def for_wave(self, chart: Iterable[Account]) -> Json:
        """A `TransactionFilter` that lets every match through."""
        categories = self.categories
        if not categories and self.account and not self._anchor:
            categories = (self.account,)  # As anchorId it would silently match nothing.
        if not categories and self.uncategorized:
            categories = tuple(account for account in chart if account.subtype in UNCATEGORIZED_SUBTYPES)
        given = {
            "startDate": self.start,
            "endDate": self.end,
            "description": self.description,
            "anchorId": ledger_id(self._anchor) if self._anchor and not self.account_is_on_either_side else None,
            "categoryIds": [ledger_id(account) for account in categories],
            # Whether Wave takes several tags to mean any or all of them is unknown.
            "tagIds": list(self.tag_ids) if len(self.tag_ids) == 1 else None,
            "originType": self.origin,
        }
        return {key: value for key, value in given.items() if value}

    def lines_of(self, row: Transaction) -> list[Line]:
        return [line for line in row.lines if self.takes_line(line)]

    def takes_line(self, line: Line) -> bool:
        return (
            (not self.categories or any(line.account_id == account.id for account in self.categories))
            and (not self.account or self._anchor is not None or line.account_id == self.account.id)
            and (not self.uncategorized or line.is_uncategorized)
            and (not self.tag_ids or any(tag.id in self.tag_ids for tag in line.tags))
            and (not self.vendor_id or (line.vendor is not None and line.vendor.id == self.vendor_id))
            and (not self.customer_id or (line.customer is not None and line.customer.id == self.customer_id))
        )

    def matches(self, row: Transaction) -> bool:
        """For a row that has passed `for_wave`."""
        if self.reviewed not in (None, row.reviewed) or (self.uncategorized is False and row.is_uncategorized):
            return False
        if self._anchor and all(line.account_id != self._anchor.id for line in row.all_lines):
            return False
        if self.picks_lines and not self.lines_of(row):
            return False
        if self.direction is None and self.min_amount is None and self.max_amount is None:
            return True
        money_in, money_out = self._whole_flow(row)
        size = (money_in + money_out if self._anchor else row.amount).amount
        return (
            bool({"DEPOSIT": money_in, "WITHDRAWAL": money_out, None: True}[self.direction])
            and (self.min_amount is None or size >= self.min_amount)
            and (self.max_amount is None or size <= self.max_amount)
        )

    def flow(self, row: Transaction) -> tuple[Money, Money]:
        """Money in and money out, tax included. Where lines are picked, only those count."""
        if self.picks_lines:
            return _in_and_out([-total((line.signed for line in self.lines_of(row)), row.currency)], row.currency)
        return self._whole_flow(row)

    def _whole_flow(self, row: Transaction) -> tuple[Money, Money]:
        if self._anchor:
            return _in_and_out([row.amount_on(self._anchor)], self._anchor.currency)
        if row.is_journal_entry:
            return _in_and_out([line.signed for line in row.lines if line.subtype in MONEY_SUBTYPES], row.currency)
        return _in_and_out([row.signed], row.currency)


def ledger_id(account: Account) -> str:
    if account.gid is None:
        raise InvalidInput(f"Wave keeps no transactions on the account {account.name!r}. Choose another.")
    return account.gid


def _in_and_out(signed: list[Money], currency: str) -> tuple[Money, Money]:
    return (
        total((money for money in signed if money.amount > 0), currency),
        total((-money for money in signed if money.amount < 0), currency),
    )
