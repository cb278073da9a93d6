"""Estimates, and finding one by its id or its number. They post nothing to the ledger."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import Any

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.pricing import LineTax, SalesLine, in_order
from waveapps_mcp.core.errors import Ambiguous, InvalidInput, NotFound
from waveapps_mcp.core.money import Money, decimal_places
from waveapps_mcp.core.records import MAX_CANDIDATES, Ref, derived, unshown
from waveapps_mcp.core.text import camel_case, caseless_part, folded
from waveapps_mcp.core.views import Json, entries
from waveapps_mcp.wave.ids import parts, rest_id
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import Page, all_pages

PAGE_SIZE = 200
TEXT_FIELDS = (
    "title",
    "po_number",
    "subhead",
    "memo",
    "footer",
    "item_title",
    "unit_title",
    "price_title",
    "amount_title",
)

_AMOUNT = "\nfragment Amount on Money { minorUnitValue currency { code exponent } }"
_LIST = Operation(
    """
query ListEstimates(
  $businessId: ID!, $page: Int!, $pageSize: Int!, $sort: EstimateSort!, $status: EstimateListStatusFilter,
  $customerId: ID, $start: Date, $end: Date, $number: String
) {
  business(id: $businessId) {
    estimates(
      page: $page, pageSize: $pageSize, sort: $sort, status: $status, customerId: $customerId,
      estimateDateStart: $start, estimateDateEnd: $end, estimateNumber: $number
    ) {
      edges { node {
        id estimateNumber status customer { name } estimateDate dueDate subtotal { ...Amount } total { ...Amount }
      } }
      pageInfo { totalPages totalCount }
    }
  }
}"""
    + _AMOUNT
)
_ONE = Operation(
    """
query GetEstimate($businessId: ID!, $id: ID!) {
  business(id: $businessId) {
    estimate(id: $id) {
      id estimateNumber status customer { id name } estimateDate dueDate currency { code } exchangeRate
      title poNumber subhead memo footer itemTitle unitTitle priceTitle amountTitle
      items {
        product { id name } account { classicId name } description quantity unitPrice
        taxes { salesTax { id abbreviation } amount { ...Amount } }
      }
      subtotal { ...Amount } discountTotal { ...Amount } taxTotal { ...Amount } total { ...Amount }
      amountPaid { ...Amount }
      depositStatus depositUnit depositValue disableCreditCardPayments disableAmexPayments
      viewUrl lastSentAt lastSentVia lastViewedAt
    }
  }
}"""
    + _AMOUNT
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    id: str  # The GraphQL id. REST has no estimates.
    estimate_number: str | None  # None in a draft leaves it to Wave.
    status: str = derived("DRAFT")  # Wave works out EXPIRED from the due date.
    customer: Ref
    estimate_date: date
    due_date: date
    currency: str
    exchange_rate: Decimal
    items: tuple[SalesLine, ...]
    subtotal: Money = derived()
    discount_total: Money | None = derived(None)
    tax_total: Money = derived()
    total: Money = derived()
    amount_paid: Money | None = derived(None)
    title: str | None = None
    po_number: str | None = None
    subhead: str | None = None
    memo: str | None = None
    footer: str | None = None
    item_title: str | None = None
    unit_title: str | None = None
    price_title: str | None = None
    amount_title: str | None = None
    deposit_status: str = "DISABLED"
    deposit_unit: str | None = None
    deposit_value: Decimal | None = None  # A percentage, or an amount in whole units of the currency.
    disable_credit_card_payments: bool | None = None  # None in a draft leaves it to Wave.
    disable_amex_payments: bool | None = None
    has_discount: bool = unshown(False)  # No request here sets a discount, but none may lose one unnoticed.
    last_sent_at: datetime | None = derived(None)
    last_sent_via: str | None = derived(None)
    last_viewed_at: datetime | None = derived(None)
    view_url: str | None = derived(None)

    @property
    def label(self) -> str:
        return " ".join(filter(None, ("estimate", self.estimate_number, f"for {self.customer.name}")))

    def brief(self) -> Json:
        whole = entries(self)
        return {key: whole[key] for key in ("id", "estimateNumber", "status", "customer", "dueDate", "total")}

    def view(self) -> Json:
        return entries(self) | {"items": [entries(line) | {"amount": line.amount} for line in self.items]}


@dataclass(frozen=True, slots=True)
class EstimateRow:
    id: str
    estimate_number: str
    status: str
    customer: str
    estimate_date: date
    due_date: date
    total: Money
    subtotal: Money = unshown()


async def estimate_page(
    books: Books, number: int, size: int = PAGE_SIZE, *, filters: Json, sort: str = "ESTIMATE_DATE_DESC"
) -> Page[EstimateRow]:
    """`filters` has any of `status`, `customerId` (the GraphQL one), `start`, `end` and `number` (part of one)."""
    given = {name: value for name, value in filters.items() if value is not None}
    data = await books.wave.query(_LIST, businessId=books.gid, page=number, pageSize=size, sort=sort, **given)
    return Page.of_connection(data.child("business").child("estimates"), number, size).map(_row)


async def all_estimates(books: Books, **filters: Any) -> list[EstimateRow]:
    return await all_pages(partial(estimate_page, books, filters=filters))


async def read_estimate(books: Books, estimate_id: str) -> Estimate | None:
    try:
        data = await books.wave.query(_ONE, businessId=books.gid, id=estimate_id)
    except NotFound:
        return None
    node = data.child("business").child_or_none("estimate")
    return await _estimate(books, node) if node and node.text("status") != "DELETED" else None


async def find_estimate(books: Books, wanted: str) -> Estimate:
    """Fresh, by id or by whole number."""
    business = parts(wanted).get("Business")
    if business not in (None, books.id):
        raise InvalidInput("That estimate belongs to another business. Pass that business as businessId.")
    estimate_id = wanted if business else await _id_of_number(books, wanted)
    if estimate_id and (estimate := await read_estimate(books, estimate_id)):
        return estimate
    raise NotFound(f"No estimate has the id or number {wanted!r}. Look for it with wave_list_estimates.")


async def estimates_numbered(books: Books, number: str) -> list[EstimateRow]:
    rows = await all_estimates(books, number=caseless_part(number))  # Wave matches substrings.
    return [row for row in rows if folded(row.estimate_number) == folded(number)]


async def _id_of_number(books: Books, number: str) -> str | None:
    found = await estimates_numbered(books, number)
    if not found and (bare := number.removeprefix("#")) not in (number, ""):
        found = await estimates_numbered(books, bare)
    if len(found) > 1:
        listed = "; ".join(f"{r.customer}, {r.estimate_date}, {r.total} (id {r.id})" for r in found[:MAX_CANDIDATES])
        raise Ambiguous(f"{len(found)} estimates have the number {number!r}: {listed}. Give the id of one.")
    return found[0].id if found else None


def deposit_scale(unit: str | None, currency: str) -> int:
    """The power of ten between a deposit and Wave's `depositValue`, which for an amount is in minor units."""
    return decimal_places(currency) if unit == "AMOUNT" else 0


def _row(node: Node) -> EstimateRow:
    return EstimateRow(
        id=node.id(),
        estimate_number=node.text("estimateNumber"),
        status=node.text("status"),
        customer=node.child("customer").text("name"),
        estimate_date=node.day("estimateDate"),
        due_date=node.day("dueDate"),
        total=node.money("total"),
        subtotal=node.money("subtotal"),
    )


async def _estimate(books: Books, node: Node) -> Estimate:
    customer, currency = node.child("customer"), node.child("currency").text("code")
    has_deposit = node.text("depositStatus") != "DISABLED"
    unit = node.text("depositUnit") if has_deposit else None
    return Estimate(
        id=node.id(),
        estimate_number=node.text("estimateNumber"),
        status=node.text("status"),
        customer=Ref(rest_id(customer.id(), "Customer"), customer.text("name")),
        estimate_date=node.day("estimateDate"),
        due_date=node.day("dueDate"),
        currency=currency,
        exchange_rate=node.decimal("exchangeRate"),
        items=tuple([await _line(books, each, currency) for each in node.nullable("items", Node.children) or []]),
        subtotal=node.money("subtotal"),
        discount_total=node.money("discountTotal") or None,
        tax_total=node.money("taxTotal"),
        total=node.money("total"),
        amount_paid=node.money("amountPaid") or None,
        **{name: node.text_or_none(camel_case(name)) for name in TEXT_FIELDS},
        deposit_status=node.text("depositStatus"),
        deposit_unit=unit,
        deposit_value=node.decimal("depositValue").scaleb(-deposit_scale(unit, currency)) if has_deposit else None,
        disable_credit_card_payments=node.flag("disableCreditCardPayments"),
        disable_amex_payments=node.flag("disableAmexPayments"),
        has_discount=bool(node.money("discountTotal")),
        last_sent_at=node.nullable("lastSentAt", Node.moment),
        last_sent_via=node.text_or_none("lastSentVia"),
        last_viewed_at=node.nullable("lastViewedAt", Node.moment),
        view_url=node.text_or_none("viewUrl"),
    )


async def _line(books: Books, node: Node, currency: str) -> SalesLine:
    product = node.child("product")
    return SalesLine(
        product=Ref(rest_id(product.id(), "Product"), product.text("name")),
        description=node.text_or_none("description"),
        quantity=node.decimal("quantity"),
        price=Money(node.decimal("unitPrice"), currency),
        income_account_id=await _account_id(books, node.child("account")),
        taxes=in_order([_tax(each) for each in node.children("taxes")]),
    )


async def _account_id(books: Books, node: Node) -> str | None:
    if classic_id := node.nullable("classicId", Node.id):
        return classic_id
    # A system account has no classicId, so its name is the only way to its REST id.
    return next((each.id for each in await ACCOUNTS.all(books) if each.name == node.text("name")), None)


def _tax(node: Node) -> LineTax:
    tax = node.child("salesTax")
    return LineTax(rest_id(tax.id(), "SalesTax"), tax.text("abbreviation"), node.nullable("amount", Node.money))
