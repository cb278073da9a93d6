"""What the sandbox stores. Records are mutable, compare by identity and point straight at each other."""

import base64
import datetime as dt
from dataclasses import dataclass, field
from decimal import Decimal
from typing import ClassVar

from . import chart
from .money import ONE, ZERO

UNSAVED = dt.datetime.min.replace(tzinfo=dt.UTC)


def encode_id(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


@dataclass(eq=False, kw_only=True)
class Record:
    """`gid` is the GraphQL id. `id` is the REST id as text, or the GraphQL id for kinds that REST lacks."""

    WORD: ClassVar[str]
    IN_REST: ClassVar[bool] = False
    FIRST_PK: ClassVar[int] = 0

    pk: int = 0
    business_id: str = field(default="", repr=False)
    sequence: int = field(default=0, repr=False)
    created: dt.datetime = field(default=UNSAVED, repr=False)
    modified: dt.datetime = field(default=UNSAVED, repr=False)
    deleted: bool = field(default=False, repr=False)

    @property
    def gid(self) -> str:
        return encode_id(f"Business:{self.business_id};{self.WORD}:{self.pk}")

    @property
    def id(self) -> str:
        return str(self.pk) if self.IN_REST else self.gid


@dataclass(eq=False, kw_only=True)
class Named(Record):
    name: str
    archived: bool = field(default=False, repr=False)


@dataclass(eq=False, kw_only=True, repr=False)
class Account(Named):
    WORD, IN_REST = "Account", True

    subtype: str
    currency: str
    system: str | None = None
    description: str | None = None
    display_id: str | None = None

    @property
    def gid(self) -> str:
        # Observed: the account comes first, and its number is not the REST id.
        return encode_id(f"Account:{1_900_000_000_000_000_000 + self.pk * 7_919_001};Business:{self.business_id}")

    @property
    def type(self) -> str:
        return chart.TYPE_OF[self.subtype]

    @property
    def sign(self) -> int:
        """Turns debits less credits into the balance as a bookkeeper states it."""
        return 1 if self.type in chart.DEBIT_NORMAL else -1

    @property
    def is_payment(self) -> bool:
        return self.subtype in chart.PHYSICAL or self.subtype == "NON_RETAINED_EARNINGS"

    @property
    def anchor_tier(self) -> str | None:
        if self.subtype in chart.PHYSICAL:
            return "PHYSICAL"
        return "CATEGORY_ELIGIBLE" if self.subtype in chart.CATEGORY_ELIGIBLE else None


@dataclass(eq=False, kw_only=True, repr=False)
class Tax(Named):
    WORD, IN_REST = "SalesTax", True

    abbreviation: str
    rates: dict[dt.date, Decimal]
    account: Account
    recoverable: bool = True
    compound: bool = False
    description: str = ""
    tax_number: str = ""

    def rate_on(self, day: dt.date) -> Decimal:
        return self.rates[max(start for start in self.rates if start <= day)]


@dataclass
class Address:
    line1: str = ""
    line2: str = ""
    city: str = ""
    province: str | None = None
    country: str | None = None
    postal_code: str = ""


@dataclass
class Shipping:
    name: str = ""
    phone: str = ""
    instructions: str = ""
    address: Address | None = None


@dataclass
class Contact:
    name: str = ""
    email: str = ""
    phone: str = ""
    pk: int = field(default=0, compare=False)

    @property
    def gid(self) -> str:
        return encode_id(f"Contact:{self.pk}")


@dataclass(eq=False, kw_only=True, repr=False)
class Party(Named):
    email: str = ""
    first_name: str = ""
    last_name: str = ""
    display_id: str = ""
    phone: str = ""
    mobile: str = ""
    fax: str = ""
    toll_free: str = ""
    website: str = ""
    internal_notes: str = ""
    currency: str | None = None
    address: Address | None = None
    shipping: Shipping | None = None


@dataclass(eq=False, kw_only=True, repr=False)
class Customer(Party):
    WORD, IN_REST = "Customer", True

    contacts: list[Contact] = field(default_factory=list)


@dataclass(eq=False, kw_only=True, repr=False)
class Vendor(Party):
    WORD = "Vendor"


@dataclass(eq=False, kw_only=True, repr=False)
class Product(Named):
    WORD, IN_REST = "Product", True

    price: Decimal
    description: str = ""
    is_sold: bool = True
    is_bought: bool = False
    income_account: Account | None = None
    expense_account: Account | None = None
    taxes: list[Tax] = field(default_factory=list)


@dataclass(eq=False, kw_only=True, repr=False)
class Tag(Named):
    WORD = "AccountingTag"

    description: str | None = None
    group: str | None = None


@dataclass(eq=False, kw_only=True, repr=False)
class Upload(Named):
    """A file: a transaction's receipt, or an invoice's or estimate's attachment."""

    WORD = "Receipt"

    content: bytes = b"%PDF-1.4\n"
    content_type: str = "application/pdf"
    polls_until_ready: int = 0
    attaches_until_found: int = 0

    @property
    def uuid(self) -> str:
        return f"5b0c1e52-7d44-4a1b-9c30-{self.pk:012d}"

    @property
    def gid(self) -> str:
        return encode_id(f"Business:{self.business_id};Receipt:{self.uuid}")


@dataclass(slots=True)
class TaxAmount:
    """One tax on one line. Unless `manual`, saving the record works the amount out."""

    tax: Tax
    amount: Decimal = ZERO
    manual: bool = False


@dataclass(slots=True)
class Line:
    """A transaction's line. The amount is unsigned, in the transaction's currency, and includes tax."""

    account: Account
    amount: Decimal
    side: str
    description: str = ""
    tax_action: str | None = None
    taxes: list[TaxAmount] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    vendor: Vendor | None = None
    customer: Customer | None = None
    reconciled: bool = False

    @property
    def tax_total(self) -> Decimal:
        return sum((tax.amount for tax in self.taxes), ZERO)

    @property
    def sign(self) -> int:
        return 1 if self.side == "DEBIT" else -1


@dataclass(eq=False, kw_only=True)
class Transaction(Record):
    WORD, FIRST_PK = "Transaction", 2_100_000_000_000_000_000

    date: dt.date
    description: str
    anchor: Line | None
    lines: list[Line]
    notes: str = ""
    reviewed: bool = False
    origin: str | None = None
    external_id: str | None = None
    receipt: Upload | None = None
    rate: Decimal = ONE  # From the anchor's currency into the business's.
    locked: frozenset[str] = frozenset()  # The `detailActions` that are false.
    other_half: Transaction | None = field(default=None, repr=False)

    @property
    def all_lines(self) -> list[Line]:
        """Every line, each at the position that is its `order`."""
        return [self.anchor, *self.lines] if self.anchor else self.lines

    @property
    def amount(self) -> Decimal:
        """Money in is positive and money out negative. For a journal entry, the debits."""
        if self.anchor:
            return self.anchor.amount * self.anchor.sign
        return sum((line.amount for line in self.lines if line.side == "DEBIT"), ZERO)

    @property
    def categories(self) -> list[str]:
        return [line.account.name for line in self.lines]

    @property
    def uncategorized(self) -> bool:
        return any(line.account.subtype in chart.UNCATEGORIZED for line in self.lines)


@dataclass
class Item:
    """A line of an invoice, estimate or bill. The price is before tax."""

    account: Account
    price: Decimal
    quantity: Decimal = ONE
    product: Product | None = None
    description: str = ""
    taxes: list[TaxAmount] = field(default_factory=list)
    subtotal: Decimal = ZERO
    discount: Decimal = ZERO


@dataclass
class Discount:
    value: Decimal
    is_percentage: bool = False
    name: str = "Discount"


@dataclass(eq=False, kw_only=True)
class Document(Record):
    """An invoice, estimate or bill. Saving it works out the totals."""

    number: str = ""
    date: dt.date
    due: dt.date
    currency: str
    rate: Decimal = ONE
    items: list[Item]
    discount: Discount | None = None
    payments: list[Payment] = field(default_factory=list, repr=False)
    subtotal: Decimal = ZERO
    discount_total: Decimal = ZERO
    tax_total: Decimal = ZERO
    total: Decimal = ZERO

    @property
    def amount_paid(self) -> Decimal:
        return sum((payment.amount for payment in self.payments), ZERO)

    @property
    def amount_due(self) -> Decimal:
        return self.total - self.amount_paid


@dataclass(eq=False, kw_only=True, repr=False)
class Bill(Document):
    WORD = "Bill"

    vendor: Vendor


@dataclass(eq=False, kw_only=True, repr=False)
class SalesDocument(Document):
    customer: Customer
    title: str = ""
    subhead: str = ""
    memo: str = ""
    footer: str = ""
    po_number: str = ""
    item_title: str = "Items"
    quantity_title: str = "Quantity"
    price_title: str = "Price"
    amount_title: str = "Amount"
    hide_item: bool = False
    hide_description: bool = False
    hide_quantity: bool = False
    hide_price: bool = False
    hide_amount: bool = False
    disable_credit_card_payments: bool = False
    disable_amex_payments: bool = False
    disable_bank_payments: bool = False
    require_terms_of_service_agreement: bool = False
    attachments: list[Upload] = field(default_factory=list)
    last_sent: dt.datetime | None = None
    last_sent_via: str | None = None
    last_viewed: dt.datetime | None = None


@dataclass(eq=False, kw_only=True, repr=False)
class Invoice(SalesDocument):
    WORD, IN_REST, FIRST_PK = "Invoice", True, 7_000_000_000_000_000_000

    title: str = "Invoice"
    draft: bool = False
    tags: list[Tag] = field(default_factory=list)
    estimate: Estimate | None = None

    def status_on(self, today: dt.date) -> str:
        if self.draft:
            return "draft"
        owing = self.amount_due
        if owing <= 0:
            return "overpaid" if owing else "paid"
        if self.due < today:
            return "overdue"
        if self.payments:
            return "partial"
        return "viewed" if self.last_viewed else "sent" if self.last_sent else "saved"

    def has_status(self, status: str, today: dt.date) -> bool:
        """As a list's filter. Inferred: "unpaid" is every approved invoice with money owing."""
        if status == "unpaid":
            return not self.draft and self.amount_due > 0
        return self.status_on(today) == status


@dataclass(eq=False, kw_only=True, repr=False)
class Estimate(SalesDocument):
    WORD, FIRST_PK = "Estimate", 6_000_000_000_000_000_000

    title: str = "Estimate"
    status: str = "DRAFT"
    deposit_status: str = "DISABLED"
    deposit_unit: str | None = None
    deposit_value: Decimal | None = None  # A percentage, or an amount in minor units.
    dont_carry_over_notes: bool = False

    def status_on(self, today: dt.date) -> str:
        return "EXPIRED" if self.due < today and self.status in {"APPROVED", "SENT", "VIEWED"} else self.status


@dataclass(eq=False, kw_only=True, repr=False)
class RecurringInvoice(SalesDocument):
    """`date` is the first invoice's date and `due` that invoice's due date."""

    WORD, IN_REST = "RecurringInvoice", True

    title: str = "Invoice"
    state: str = "active"
    unit: str = "month"
    interval: int = 1
    previous_date: dt.date | None = None
    next_date: dt.date | None = None
    generated: int = 0


@dataclass(eq=False, kw_only=True)
class Payment(Record):
    """Money received for an invoice or paid for a bill. Saving it keeps its `transaction` in step."""

    WORD, IN_REST, FIRST_PK = "InvoicePayment", True, 7_100_000_000_000_000_000

    document: Invoice | Bill = field(repr=False)
    amount: Decimal
    date: dt.date
    account: Account
    method: str = "bank_transfer"
    rate: Decimal = ONE  # From the document's currency into the account's.
    memo: str | None = None
    transaction: Transaction = field(init=False, repr=False)


@dataclass(eq=False, kw_only=True)
class Statement(Record):
    """A customer statement: of account activity if it has a `start`, otherwise of unpaid invoices."""

    WORD = "Statement"

    customer: Customer
    start: dt.date | None
    end: dt.date


@dataclass(frozen=True)
class Anomaly:
    """Something unusual that the demo data plants, for an analysis to find."""

    kind: str  # "one-off", "new payee", "price step" or "missing recurring charge"
    account: Account
    month: dt.date  # Its first day.
    payee: str
    transactions: list[Transaction]  # For a missing charge, the one of the month before.

    @property
    def period(self) -> str:
        return f"{self.month:%Y-%m}"

    @property
    def ids(self) -> list[str]:
        return [transaction.id for transaction in self.transactions]
