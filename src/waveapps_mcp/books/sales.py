"""Approved invoices with their lines, many at a time, for the analyses.

REST gives lines only with a single invoice, at a request each. The public API lists them, so it is tried first.
"""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import count

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import PAGE_SIZE, InvoiceFilter, all_invoices, search_invoices
from waveapps_mcp.books.invoices import Invoice, read_invoices
from waveapps_mcp.books.tags import TAGS
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import WaveChanged
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import Ref
from waveapps_mcp.wave.ids import parts, rest_id
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation

MOST_READ_SINGLY = 150
MOST_PAGES_FOR_TAGS = 25

_WITH_LINES = Operation(
    """
query InvoicesWithLines($businessId: ID!, $page: Int, $pageSize: Int, $start: Date, $end: Date) {
  business(id: $businessId) {
    invoices(
      page: $page, pageSize: $pageSize, sort: [INVOICE_DATE_DESC], invoiceDateStart: $start, invoiceDateEnd: $end
    ) {
      edges { node {
        id invoiceNumber status customer { id name } invoiceDate exchangeRate
        discountTotal { ...Amount } total { ...Amount }
        items {
          product { id name } account { id } quantity subtotal { ...Amount }
          taxes { salesTax { id } amount { ...Amount } }
        }
      } }
      pageInfo { totalPages }
    }
  }
}
fragment Amount on Money { minorUnitValue currency { code exponent } }""",
    public=True,
)


@dataclass(frozen=True, slots=True)
class SoldLine:
    product: Ref
    account_id: str | None
    quantity: Decimal
    amount: Money  # Before any discount and tax.
    taxes: tuple[tuple[str, Money], ...]  # By the id of the sales tax.


@dataclass(frozen=True, slots=True)
class Sale:
    """Amounts are in the invoice's currency."""

    id: str
    number: str | None
    date: date
    customer: Ref
    exchange_rate: Decimal
    discount: Money
    total: Money
    lines: tuple[SoldLine, ...]


async def sales_pages(books: Books, period: Period) -> AsyncIterator[tuple[list[Sale], date | None]]:
    """By the shortcut, newest first. With each page comes the oldest day on it, or None if it is the last."""
    account_ids = {account.gid: account.id for account in await ACCOUNTS.all(books)}
    reached = date.max
    for number in count(1):
        data = await books.wave.query(
            _WITH_LINES, businessId=books.gid, page=number, pageSize=PAGE_SIZE, start=period.start, end=period.end
        )
        invoices = data.child("business").child("invoices")
        nodes = invoices.edges()
        days = [reached, *(node.day("invoiceDate") for node in nodes)]
        if days != sorted(days, reverse=True):
            raise WaveChanged("invoices did not come in the order asked for")
        reached = days[-1]
        sales = [_listed(node, account_ids) for node in nodes if node.text("status") != "DRAFT"]
        is_last = not nodes or number >= invoices.child("pageInfo").integer("totalPages")
        yield [sale for sale in sales if sale.date in period], None if is_last else reached
        if is_last:
            return


async def sales_read_singly(books: Books, periods: Sequence[Period]) -> list[Sale] | None:
    """By the proven route. None if there are too many for it."""
    rows = await all_invoices(books, InvoiceFilter())
    ids = [row.id for row in rows if row.approved and any(row.invoice_date in period for period in periods)]
    return None if len(ids) > MOST_READ_SINGLY else [_whole(each) for each in await read_invoices(books, ids)]


async def tags_by_invoice(books: Books, period: Period) -> dict[str, tuple[Ref, ...]] | None:
    """Only REST's list has them, and it can't be narrowed by date. None if it is too long.

    What an entry of `tag_ids` is, is not on record: it counts if it is a tag's id, or the number inside one.
    """
    search = await search_invoices(books, InvoiceFilter(start=period.start, end=period.end), raw=True)
    if search.first.total_pages > MOST_PAGES_FOR_TAGS:
        return None
    tags = {
        key: Ref(tag.id, tag.name)
        for tag in await TAGS.all(books)
        for key in (tag.id, *(value for kind, value in parts(tag.id).items() if kind != "Business"))
    }
    entries = {row.id: Node(row.raw.json, "invoices[]").values("tag_ids") for row in await search.all_rows() if row.raw}
    return {key: tuple(tags[str(each)] for each in ids if str(each) in tags) for key, ids in entries.items()}


def _listed(node: Node, account_ids: dict[str | None, str]) -> Sale:
    customer = node.child("customer")
    lines = (
        SoldLine(
            product=Ref(rest_id(item.child("product").id(), "Product"), item.child("product").text("name")),
            account_id=account_ids.get(item.child("account").id()),
            quantity=item.decimal("quantity"),
            amount=item.money("subtotal"),
            taxes=tuple(
                (rest_id(tax.child("salesTax").id(), "SalesTax"), tax.money("amount"))
                for tax in item.children("taxes")
                if tax.child_or_none("amount")
            ),
        )
        for item in node.children("items")
    )
    return Sale(
        id=rest_id(node.id(), "Invoice"),
        number=node.text("invoiceNumber"),
        date=node.day("invoiceDate"),
        customer=Ref(rest_id(customer.id(), "Customer"), customer.text("name")),
        exchange_rate=node.decimal("exchangeRate"),
        discount=node.money("discountTotal"),
        total=node.money("total"),
        lines=tuple(lines),
    )


def _whole(invoice: Invoice) -> Sale:
    lines = (
        SoldLine(
            item.product,
            item.income_account_id,
            item.quantity,
            item.amount,
            tuple((tax.id, tax.amount) for tax in item.taxes if tax.amount),
        )
        for item in invoice.items
    )
    return Sale(
        invoice.id,
        invoice.invoice_number,
        invoice.invoice_date,
        invoice.customer,
        invoice.exchange_rate,
        invoice.discount_total,
        invoice.total,
        tuple(lines),
    )
