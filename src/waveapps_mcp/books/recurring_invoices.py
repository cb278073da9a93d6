"""Recurring invoices. No request is known to create, change or end one."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS
from waveapps_mcp.core.errors import NotFound
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import Ref
from waveapps_mcp.core.views import Json, Verbatim, entries
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.paging import Page, all_pages

PAGE_SIZE = 200

_BRIEF = ("id", "state", "customer", "total", "repeats", "previousInvoiceDate", "nextInvoiceDate", "autoSend")


@dataclass(frozen=True, slots=True)
class RecurringLine:
    product: Ref
    description: str | None
    quantity: Decimal
    price: Money
    tax_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RecurringInvoice:
    id: str
    state: str
    customer: Ref
    total: Money  # Of each invoice.
    repeats: str | None
    first_invoice_date: date | None
    previous_invoice_date: date | None
    next_invoice_date: date | None
    num_generated_to_date: int | None
    payment_terms: str | None
    auto_send: bool | None
    items: tuple[RecurringLine, ...]
    invoice_number_label: str | None
    po_so_number: str | None
    subhead: str | None
    memo: str | None
    footer: str | None
    schedule_settings: Verbatim | None  # Its keys vary, and may say more than `repeats` does.
    delivery_settings: Verbatim | None

    def brief(self) -> Json:
        return {key: value for key, value in entries(self).items() if key in _BRIEF}


async def recurring_invoices(
    books: Books, sort: str, state: str | None = None, customer_id: str | None = None
) -> list[RecurringInvoice]:
    async def fetch(number: int) -> Page[Node]:
        params = {"sort": sort, "state": state, "customer_id": customer_id}
        return await books.wave.get_page(books.path("recurring-invoices"), params, number, PAGE_SIZE, "page_index")

    found = await _named(books, await all_pages(fetch))
    return [each for each in found if state in (None, each.state) and customer_id in (None, each.customer.id)]


async def find_recurring_invoice(books: Books, recurring_id: str) -> RecurringInvoice:
    is_id = recurring_id.isascii() and recurring_id.replace("-", "").isalnum()
    node = await books.wave.find(books.path("recurring-invoices", recurring_id)) if is_id else None
    if node is None:
        raise NotFound(f"No recurring invoice has the id {recurring_id!r}. Find it with wave_list_recurring_invoices.")
    return (await _named(books, [node]))[0]


async def _named(books: Books, found: list[Node]) -> list[RecurringInvoice]:
    """Wave gives only the customer's id here."""
    names = {customer.id: customer.name for customer in await CUSTOMERS.all(books)} if found else {}
    return [_recurring(node, names) for node in found]


def _recurring(node: Node, customer_names: dict[str, str]) -> RecurringInvoice:
    currency, customer_id = node.text("currency_code"), node.child("customer").id()
    schedule, delivery = node.get("schedule_settings", Node.child), node.get("delivery_settings", Node.child)
    return RecurringInvoice(
        id=node.id(),
        state=node.text("state"),
        customer=Ref(customer_id, customer_names.get(customer_id)),
        total=Money(node.decimal("total"), currency),
        repeats=_repeats(schedule) if schedule else None,
        first_invoice_date=node.nullable("first_invoice_date", Node.day),
        previous_invoice_date=node.nullable("previous_invoice_date", Node.day),
        next_invoice_date=node.nullable("next_invoice_date", Node.day),
        num_generated_to_date=node.get("num_generated_to_date", Node.integer),
        payment_terms=node.text_or_none("payment_terms"),
        auto_send=delivery.get("auto_send_enabled", Node.flag) if delivery else None,
        items=tuple(_line(each, currency) for each in node.get("line_items", Node.children) or []),
        invoice_number_label=node.get("invoice_number_label", Node.text),
        po_so_number=node.get("purchase_order_id", Node.text),
        subhead=node.get("subheading", Node.text),
        memo=node.get("notes", Node.text),
        footer=node.get("footer", Node.text),
        schedule_settings=Verbatim(schedule.raw) if schedule else None,
        delivery_settings=Verbatim(delivery.raw) if delivery else None,
    )


def _repeats(schedule: Node) -> str | None:
    unit, interval = schedule.get("recurrence_unit", Node.text), schedule.get("recurrence_interval", Node.integer)
    if not unit or not interval:
        return None
    return f"every {unit}" if interval == 1 else f"every {interval} {unit}s"


def _line(node: Node, currency: str) -> RecurringLine:
    return RecurringLine(
        product=Ref(node.id("product_id"), node.text_or_none("name")),
        description=node.text_or_none("description"),
        quantity=node.decimal("quantity"),
        price=Money(node.decimal("price"), currency),
        tax_ids=tuple(tax.id("tax_type_id") for tax in node.children("taxes")),
    )
