"""Many invoices at once, without their lines.

Only REST's list is proven, and it has no filter by date or number. The public API has both, so it is tried first
for those. Whichever answers, every row is checked here.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from waveapps_mcp.books.context import Books
from waveapps_mcp.core.errors import InvalidInput, NoAnswer, NotFound, WaveChanged, WaveRefused
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.progress import report
from waveapps_mcp.core.records import Ref, derived
from waveapps_mcp.core.text import caseless_part, folded
from waveapps_mcp.core.views import Json, Verbatim
from waveapps_mcp.wave.ids import gid, rest_id
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import TOTALS_REQUESTS, Page, all_pages

PAGE_SIZE = 200

Status = Literal["draft", "unpaid", "paid", "overdue", "partial"]

SHORTCUT_FAILED = (WaveRefused, WaveChanged, NoAnswer, NotFound)
_OWING = ("unpaid", "overdue", "partial")
_PUBLIC_SORTS = {"invoice_date": "INVOICE_DATE", "due_date": "DUE_AT", "amount_due": "AMOUNT_DUE"}

_FILTERED = Operation(
    """
query FilterInvoices(
  $businessId: ID!, $page: Int, $pageSize: Int, $sort: [InvoiceSort!]!, $status: InvoiceStatus, $customerId: ID,
  $start: Date, $end: Date, $number: String
) {
  business(id: $businessId) {
    invoices(
      page: $page, pageSize: $pageSize, sort: $sort, status: $status, customerId: $customerId,
      invoiceDateStart: $start, invoiceDateEnd: $end, invoiceNumber: $number
    ) {
      edges { node {
        id invoiceNumber status customer { id name } invoiceDate dueDate exchangeRate lastSentAt
        subtotal { ...Amount } taxTotal { ...Amount } total { ...Amount } amountDue { ...Amount }
      } }
      pageInfo { totalPages totalCount }
    }
  }
}
fragment Amount on Money { minorUnitValue currency { code exponent } }""",
    public=True,
)
# The filter matches substrings, so a short number can have thousands of matches. It is usually the oldest of them,
# and any twin of it is its neighbour in the order by number.
_NUMBERED = Operation(
    """
query InvoicesNumbered($businessId: ID!, $page: Int, $pageSize: Int, $number: String) {
  business(id: $businessId) {
    byNumber: invoices(page: $page, pageSize: $pageSize, invoiceNumber: $number, sort: [INVOICE_NUMBER_ASC]) {
      edges { node { id invoiceNumber } }
    }
    byAge: invoices(page: $page, pageSize: $pageSize, invoiceNumber: $number, sort: [CREATED_AT_ASC]) {
      edges { node { id invoiceNumber } }
      pageInfo { totalPages }
    }
  }
}""",
    public=True,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class InvoiceRow:
    """An invoice as lists give it. Two reads are equal while a reminder written from one is true of the other."""

    id: str
    invoice_number: str
    status: str = derived()
    approved: bool
    customer: Ref
    invoice_date: date
    due_date: date
    exchange_rate: Decimal = derived()  # Into the business's currency.
    subtotal: Money = derived()  # Before any discount and tax.
    tax_total: Money = derived()
    total: Money
    amount_due: Money  # Wave gives drafts one too. `owed` doesn't.
    last_sent: datetime | None = derived(None)
    raw: Verbatim | None = derived(None)

    @property
    def owed(self) -> Money:
        return self.amount_due if self.approved else Money.zero(self.total.currency)

    def days_overdue(self, today: date) -> int:
        return max((today - self.due_date).days, 0) if self.owed.amount > 0 else 0

    def view(self) -> Json | Verbatim:
        return self.raw or {
            "id": self.id,
            "invoiceNumber": self.invoice_number,
            "status": self.status,
            "customer": self.customer.name,
            "invoiceDate": self.invoice_date,
            "dueDate": self.due_date,
            "total": self.total,
            "amountDue": self.amount_due if self.approved else None,
        }


@dataclass(frozen=True)
class InvoiceFilter:
    """`unpaid` is every approved invoice with money owing, and `partial` those of them with a payment."""

    status: Status | None = None
    customer_id: str | None = None
    start: date | None = None
    end: date | None = None
    number: str | None = None  # A whole number, never part of one.

    def __post_init__(self) -> None:
        if self.start and self.end and self.end < self.start:
            raise InvalidInput(f"The dates start on {self.start}, after their end on {self.end}. Swap them.")

    def matches(self, row: InvoiceRow, today: date) -> bool:
        owing = row.owed.amount > 0
        in_status = {
            None: True,
            "draft": not row.approved,
            "unpaid": owing,
            "paid": row.approved and not owing,
            "overdue": row.days_overdue(today) > 0,
            "partial": owing and row.amount_due < row.total,
        }
        return (
            in_status[self.status]
            and self.customer_id in (None, row.customer.id)
            and (self.start or date.min) <= row.invoice_date <= (self.end or date.max)
            and (self.number is None or folded(self.number) == folded(row.invoice_number))
        )


Fetch = Callable[[int, int], Awaitable[Page[InvoiceRow]]]


@dataclass(frozen=True)
class InvoiceSearch:
    """A search whose first page has been read, so that its cost is known."""

    wanted: InvoiceFilter
    today: date
    fetch: Fetch
    first: Page[InvoiceRow]
    all_sent_to_wave: bool

    async def all_rows(self) -> list[InvoiceRow]:
        async def fetch(number: int) -> Page[InvoiceRow]:
            page = await self.fetch(number, self.first.size)
            report("Reading invoices", number, self.first.total_pages)
            return page

        # An invoice that is added during the walk pushes a row on to the next page, where it is met again.
        rows = {row.id: row for row in await all_pages(fetch, self.first)}
        return [row for row in rows.values() if self.wanted.matches(row, self.today)]

    async def page(self, number: int, size: int) -> tuple[Page[InvoiceRow], list[InvoiceRow] | None]:
        """The page, and every matching row if they were all read."""
        first, count = self.first, self.first.total_count
        reads_all = first.total_pages <= (TOTALS_REQUESTS if number == 1 else 1)
        if not reads_all and self.all_sent_to_wave and count is not None and self._all_match(first):
            if number * size <= len(first.items) or (number - 1) * size >= count:
                return Page.counted(first.items[(number - 1) * size : number * size], number, size, count), None
            if size <= first.size and self._all_match(page := await self.fetch(number, size)):
                return page, None
        rows = await self.all_rows()
        return Page.cut_from(rows, number, size), rows

    def _all_match(self, page: Page[InvoiceRow]) -> bool:
        return all(self.wanted.matches(row, self.today) for row in page.items)


async def all_invoices(books: Books, wanted: InvoiceFilter) -> list[InvoiceRow]:
    """Every matching invoice, fresh and newest first, at 200 to a request."""
    return await (await search_invoices(books, wanted)).all_rows()


async def search_invoices(
    books: Books, wanted: InvoiceFilter, sort: str = "-invoice_date", *, raw: bool = False
) -> InvoiceSearch:
    dated_or_numbered = bool(wanted.start or wanted.end or wanted.number)
    if dated_or_numbered and not raw:
        fetch = _public_pages(books, wanted, sort)
        try:
            whole = not wanted.number and wanted.status not in _OWING
            return InvoiceSearch(wanted, books.today, fetch, await fetch(1, PAGE_SIZE), whole)
        except SHORTCUT_FAILED:
            pass
    # An invoice can be both late and part paid. Which of the two Wave calls it is unknown, so neither filter is used.
    sent = replace(wanted, status="unpaid") if wanted.status in _OWING else wanted
    fetch = _rest_pages(books, sent, sort, raw)
    first = await fetch(1, PAGE_SIZE)
    if sent.status == "unpaid" and all(row.status == "unpaid" for row in first.items):
        # Nor is `unpaid` known to cover all that is owed, until it has given a row with another status.
        sent = replace(wanted, status=None)
        fetch = _rest_pages(books, sent, sort, raw)
        first = await fetch(1, PAGE_SIZE)
    return InvoiceSearch(wanted, books.today, fetch, first, not dated_or_numbered and sent == wanted)


async def invoices_numbered(books: Books, number: str) -> list[str]:
    """The ids of the invoices with exactly this number."""
    try:
        return await _ids_by_shortcut(books, number)
    except SHORTCUT_FAILED:
        search = await search_invoices(books, InvoiceFilter())
        return [row.id for row in await replace(search, wanted=InvoiceFilter(number=number)).all_rows()]


async def _ids_by_shortcut(books: Books, number: str) -> list[str]:
    page, part = 1, caseless_part(number)
    while True:
        data = await books.wave.query(_NUMBERED, businessId=books.gid, page=page, pageSize=PAGE_SIZE, number=part)
        by_number, by_age = (data.child("business").child(key) for key in ("byNumber", "byAge"))
        exact = [
            node for node in by_number.edges() + by_age.edges() if folded(node.text("invoiceNumber")) == folded(number)
        ]
        if exact or page >= by_age.child("pageInfo").integer("totalPages"):
            return list(dict.fromkeys(rest_id(node.id(), "Invoice") for node in exact))
        page += 1


def _rest_pages(books: Books, wanted: InvoiceFilter, sort: str, raw: bool) -> Fetch:
    params = {"sort": sort, "status": wanted.status, "embed_customer": True, "customer.id": wanted.customer_id}

    async def fetch(number: int, size: int) -> Page[InvoiceRow]:
        try:
            page = await books.wave.get_page(books.path("invoices"), params, number, size)
        except WaveRefused:
            if not params.pop("customer.id", None):  # Only an older client shows that filter.
                raise
            return await fetch(number, size)
        return page.map(lambda node: replace(row_of(node), raw=Verbatim(node.raw)) if raw else row_of(node))

    return fetch


def _public_pages(books: Books, wanted: InvoiceFilter, sort: str) -> Fetch:
    variables = {
        "businessId": books.gid,
        "sort": [f"{_PUBLIC_SORTS[sort.lstrip('-')]}_{'DESC' if sort.startswith('-') else 'ASC'}"],
        "status": wanted.status.upper() if wanted.status and wanted.status not in _OWING else None,
        "customerId": wanted.customer_id and gid(books.id, "Customer", wanted.customer_id),
        "start": wanted.start,
        "end": wanted.end,
        "number": wanted.number and caseless_part(wanted.number),
    }
    given = {name: value for name, value in variables.items() if value}

    async def fetch(number: int, size: int) -> Page[InvoiceRow]:
        data = await books.wave.query(_FILTERED, page=number, pageSize=size, **given)
        return Page.of_connection(data.child("business").child("invoices"), number, size).map(_public_row)

    return fetch


def row_of(node: Node) -> InvoiceRow:
    currency, customer = node.child("invoice_currency").text("code"), node.child("customer")
    total, tax, discount, due = (
        Money(node.decimal(f"invoice_{key}"), currency)
        for key in ("total", "tax_total", "discount_total", "amount_due")
    )
    return InvoiceRow(
        id=node.id(),
        invoice_number=node.text("invoice_number"),
        status=node.text("status"),
        approved=node.text("status") != "draft",
        customer=Ref(customer.id(), customer.text("name")),
        invoice_date=node.day("invoice_date"),
        due_date=node.day("due_date"),
        exchange_rate=node.decimal("exchange_rate"),
        subtotal=total - tax + discount,
        tax_total=tax,
        total=total,
        amount_due=due,
        last_sent=node.nullable("last_sent", Node.moment),
    )


def _public_row(node: Node) -> InvoiceRow:
    customer = node.child("customer")
    return InvoiceRow(
        id=rest_id(node.id(), "Invoice"),
        invoice_number=node.text("invoiceNumber"),
        status=node.text("status").lower(),
        approved=node.text("status") != "DRAFT",
        customer=Ref(rest_id(customer.id(), "Customer"), customer.text("name")),
        invoice_date=node.day("invoiceDate"),
        due_date=node.day("dueDate"),
        exchange_rate=node.decimal("exchangeRate"),
        subtotal=node.money("subtotal"),
        tax_total=node.money("taxTotal"),
        total=node.money("total"),
        amount_due=node.money("amountDue"),
        last_sent=node.nullable("lastSentAt", Node.moment),
    )
