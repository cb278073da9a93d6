"""Transactions and their lines. `transaction_reads` finds them, and `transaction_writes` plans changes to them."""

import datetime as dt
from dataclasses import dataclass
from typing import Literal, Self

from waveapps_mcp.books.accounts import MONEY_SUBTYPES, UNCATEGORIZED_SUBTYPES, Account
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.records import Ref, derived
from waveapps_mcp.core.views import Json

Side = Literal["DEBIT", "CREDIT"]
Direction = Literal["DEPOSIT", "WITHDRAWAL"]

FEED_ORIGINS = ("PLAID", "YODLEE", "CASHEDGE")
RECEIPT_ORIGINS = ("RECEIPT_CAPTURE", "RECEIPT")
PAYMENT_SUBTYPES = ("RECEIVABLE_INVOICES", "PAYABLE_BILLS")


@dataclass(frozen=True, slots=True)
class LineAccount:
    """A line's mention of an account. Its id is `Account.id`; type and subtype are None if the chart lacks it."""

    id: str
    name: str = derived()
    currency: str = derived(shown=False)
    account_type: str | None = derived(None, shown=False)
    subtype: str | None = derived(None, shown=False)

    @classmethod
    def of(cls, account: Account) -> Self:
        return cls(account.id, account.name, account.currency, account.account_type, account.subtype)


@dataclass(frozen=True, slots=True)
class LineTax:
    id: str  # The sales tax.
    by_hand: Money | None  # None when Wave works the amount out.
    name: str = derived()
    amount: Money = derived()
    liability_gid: str = derived()  # A patch names a tax by its liability account.
    recoverable: bool = derived(True)

    def view(self) -> Json:
        return {"id": self.id, "name": self.name, "amount": self.amount, "setByHand": self.by_hand is not None or None}


@dataclass(frozen=True, slots=True)
class Line:
    account: LineAccount | None
    amount: Money  # Unsigned, in the transaction's currency, tax included.
    item_type: Side
    description: str | None = None
    taxes: tuple[LineTax, ...] = ()  # By id, like the tags.
    tags: tuple[Ref, ...] = ()
    vendor: Ref | None = None
    customer: Ref | None = None
    # The rest is known only for a line that was read.
    order: int | None = derived(None)
    tax_action: str | None = derived(None)
    reconciled: bool = derived(False)
    converted_for_account: Money | None = derived(None)  # Only where the currency differs, like the next.
    converted_for_business: Money | None = derived(None)

    @property
    def account_id(self) -> str | None:
        return self.account.id if self.account else None

    @property
    def account_name(self) -> str:
        return self.account.name if self.account else "(no account)"

    @property
    def account_type(self) -> str | None:
        return self.account.account_type if self.account else None

    @property
    def subtype(self) -> str | None:
        return self.account.subtype if self.account else None

    @property
    def is_uncategorized(self) -> bool:
        return self.subtype in UNCATEGORIZED_SUBTYPES

    @property
    def sign(self) -> int:
        return 1 if self.item_type == "DEBIT" else -1

    @property
    def signed(self) -> Money:
        """Debits are positive, here and in the next three."""
        return self.amount * self.sign

    @property
    def account_amount(self) -> Money:
        """In the currency of the line's account, tax included."""
        return (self.amount if self.converted_for_account is None else self.converted_for_account) * self.sign

    @property
    def business_amount(self) -> Money:
        """In the business's currency, tax included."""
        return (self.amount if self.converted_for_business is None else self.converted_for_business) * self.sign

    @property
    def net_business_amount(self) -> Money:
        """What the line's account gets in the reports: tax moves out of it, unless it was paid and is unrecoverable."""
        gross = self.business_amount
        moved = (amount for tax, amount in self.business_taxes if self.is_sale or tax.recoverable)
        return gross - total(moved, gross.currency)

    @property
    def business_taxes(self) -> list[tuple[LineTax, Money]]:
        """Each tax with its part of `business_amount`."""
        gross, taxes = self.business_amount, self.taxes if self.amount else ()
        parts = (gross.amount * tax.amount.amount / self.amount.amount for tax in taxes)
        return [(tax, Money(part, gross.currency).rounded()) for tax, part in zip(taxes, parts, strict=True)]

    @property
    def is_sale(self) -> bool:
        """Whether its tax is collected, and not paid."""
        return self.tax_action == "COLLECTION" if self.tax_action else self.account_type == "income"

    def view(self) -> Json:
        return {
            "account": self.account,
            "amount": self.amount,
            "itemType": self.item_type,
            "description": self.description,
            "taxes": self.taxes,
            "tags": self.tags,
            "vendor": self.vendor,
            "customer": self.customer,
        }


@dataclass(frozen=True, slots=True)
class Attachment:
    id: str
    thumbnail_url: str | None = derived(None)


@dataclass(frozen=True, slots=True)
class Transaction:
    """Money in or out of `account`, explained by `lines`; or a journal entry, which has only lines."""

    id: str
    date: dt.date
    description: str | None
    amount: Money  # Unsigned. For a journal entry, its debits.
    direction: Direction | None
    account: LineAccount | None
    lines: tuple[Line, ...]
    notes: str | None = None
    reviewed: bool = False
    # The rest is known only for a transaction that was read.
    anchor: Line | None = derived(None, shown=False)  # The line on `account`, which `lines` leaves out.
    sequence: int | None = derived(None)
    origin: str | None = derived(None)  # None if typed in. MANUAL is an uploaded statement.
    created: str | None = derived(None)  # ISO text: a date, perhaps with a time.
    reconciled: bool = derived(False)
    receipt: Attachment | None = derived(None)
    missing_fields: tuple[str, ...] = derived(())  # With "amount" here, `amount` is only a stand-in zero.
    locked: tuple[str, ...] | None = derived(None)  # The edits that Wave forbids. None unless read for editing.

    @property
    def currency(self) -> str:
        return self.amount.currency

    @property
    def signed(self) -> Money:
        """Money in is positive and money out negative."""
        return -self.amount if self.direction == "WITHDRAWAL" else self.amount

    @property
    def all_lines(self) -> tuple[Line, ...]:
        return (self.anchor, *self.lines) if self.anchor else self.lines

    @property
    def usual_side(self) -> Side:
        """Of the lines beside an anchor. One on the other side runs against the whole, like a fee in a deposit."""
        return "CREDIT" if self.direction == "DEPOSIT" else "DEBIT"

    @property
    def is_journal_entry(self) -> bool:
        return self.direction is None

    @property
    def is_uncategorized(self) -> bool:
        return any(line.is_uncategorized for line in self.lines)

    @property
    def is_payment(self) -> bool:
        """Of an invoice or a bill."""
        return any(line.subtype in PAYMENT_SUBTYPES for line in self.lines)

    @property
    def is_transfer(self) -> bool:
        """One of the two linked halves that Wave keeps for a transfer."""
        return not self.is_journal_entry and any(line.subtype in {"TRANSFERS", *MONEY_SUBTYPES} for line in self.lines)

    @property
    def is_from_feed(self) -> bool:
        return self.origin in FEED_ORIGINS

    @property
    def label(self) -> str:
        return f"{self.date} {self.description or '(no description)'} {self.amount}"

    def amount_on(self, account: Account) -> Money:
        """How far this moves an account, in that account's currency. Debits, such as money in, are positive."""
        return total(
            (line.account_amount for line in self.all_lines if line.account_id == account.id), account.currency
        )

    def allows(self, action: str) -> bool:
        """`action` is one of Wave's `detailActions`, such as `category` or `canDelete`."""
        assert self.locked is not None, "Read it by id, or with for_editing."
        return action not in self.locked

    def brief(self) -> Json:
        """For a list: without what is usual, which is unreviewed, unreconciled, and lines opposite the anchor."""
        usual = None if self.is_journal_entry else self.usual_side
        return {
            "id": self.id,
            "date": self.date,
            "description": self.description,
            "amount": None if "amount" in self.missing_fields and not self.amount else self.amount,
            "direction": self.direction,
            "account": self.account,
            "lines": [line.view() | ({"itemType": None} if line.item_type == usual else {}) for line in self.lines],
            "notes": self.notes,
            "verificationStatus": "VERIFIED" if self.reviewed else None,
            "reconciled": self.reconciled or None,
            "hasReceipt": self.receipt is not None or None,
            "missingFields": self.missing_fields,
        }

    def view(self) -> Json:
        return self.brief() | {
            "lines": self.lines,
            "verificationStatus": "VERIFIED" if self.reviewed else "NOT_VERIFIED",
            "businessAmount": self.anchor.converted_for_business if self.anchor else None,
            "sequence": self.sequence,
            "origin": self.origin,
            "attachment": self.receipt,
            "notEditable": self.locked,
        }
