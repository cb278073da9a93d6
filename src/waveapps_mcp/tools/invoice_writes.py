"""Creating, changing, approving, copying and deleting invoices."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from typing import Any, Literal

from pydantic import Field

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS
from waveapps_mcp.books.invoice_emails import last_emailed
from waveapps_mcp.books.invoice_lists import invoices_numbered
from waveapps_mcp.books.invoice_settings import invoice_settings
from waveapps_mcp.books.invoice_writes import (
    CopyInvoice,
    CreateInvoice,
    EditInvoice,
    MarkInvoiceSent,
    approving,
    material_changes,
    repriced,
    require_no_payments,
    require_sound,
)
from waveapps_mcp.books.invoices import TEXT_FIELDS, Invoice, find_invoice
from waveapps_mcp.books.kinds import kind_of, new_id
from waveapps_mcp.books.pricing import Exchange, LineWanted, exchange_for, in_currency, rebilled, sales_lines, totals_of
from waveapps_mcp.books.products import PRODUCTS
from waveapps_mcp.books.steps import Delete, Undo
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money
from waveapps_mcp.tools.arguments import (
    Arguments,
    Creating,
    Currency,
    Day,
    Id,
    Name,
    NonNegative,
    Positive,
    Writing,
    described,
)
from waveapps_mcp.tools.declaration import Effect, tool

MAX_LINES = 500


class Line(Arguments):
    product_id: Id
    quantity: Positive | None = None
    price: NonNegative | None = None
    description: Name | None = None
    taxes: list[Id] | None = None
    income_account_id: Id | None = None
    name: Name | None = None
    clear: list[Literal["taxes", "description"]] = Field([])

    @property
    def wanted(self) -> LineWanted:
        return LineWanted(
            product=self.product_id,
            name=self.name,
            description=self.description,
            quantity=self.quantity,
            price=self.price,
            account=self.income_account_id,
            taxes=[] if "taxes" in self.clear else self.taxes,
            without_description="description" in self.clear,
        )


class Details(Writing):
    invoice_number: Name | None = None
    invoice_date: Day | None = None
    due_date: Day | None = None
    currency: Currency | None = None
    exchange_rate: Positive | None = described("Business currency per unit of a foreign one", None)
    po_so_number: Name | None = None
    memo: Name | None = None
    footer: Name | None = None
    subhead: Name | None = None
    invoice_number_label: Name | None = None
    item_title: Name | None = None
    quantity_title: Name | None = None
    price_title: Name | None = None
    amount_title: Name | None = None
    clear: list[Literal["poSoNumber", "memo", "footer", "subhead"]] = Field([])


class NewInvoice(Details, Creating):
    customer_id: Id
    items: list[Line] = Field(max_length=MAX_LINES)
    status: Literal["draft", "saved"] = "draft"


@tool("invoices", Effect.CREATE, undo=Undo.EXACT, essential=True)
async def wave_create_invoice(books: Books, args: NewInvoice) -> Plan:
    """Create an invoice; status saved also approves it. Emails nobody: wave_send_invoice does, and approves a draft.

    A line needs only productId: its price (before tax), taxes and account default from the product.
    """
    customer, settings, _, _ = await asyncio.gather(
        CUSTOMERS.find_live(books, args.customer_id),
        invoice_settings(books),
        PRODUCTS.all(books),  # The lines need them next.
        _require_free_number(books, args.invoice_number),
    )
    warnings: list[str] = []
    exchange = exchange_for(books, customer, args.currency, args.exchange_rate, warnings)
    day = args.invoice_date or books.today
    lines = await sales_lines(books, [line.wanted for line in args.items], exchange, warnings)
    totals = await totals_of(books, lines, day, exchange.currency)
    texts: dict[str, Any] = settings.texts | args.edits(*TEXT_FIELDS)
    invoice = Invoice(
        id=new_id(),
        invoice_number=args.invoice_number,
        status=args.status,
        approved=args.status == "saved",
        customer=customer.ref,
        invoice_date=day,
        due_date=args.due_date or day + timedelta(settings.days_to_pay),
        currency=exchange.currency,
        exchange_rate=exchange.rate,
        items=totals.lines,
        discount_total=totals.discount,
        tax_total=totals.tax,
        total=totals.total,
        amount_paid=Money.zero(exchange.currency),
        amount_due=totals.total,
        **texts,
    )
    _require_due_after_date(invoice)
    return Plan(f"Create {_label(invoice)}", [CreateInvoice(invoice, tuple(warnings))])


class InvoiceWrite(Writing):
    invoice_id: Id


class UpdateInvoice(Details, InvoiceWrite):
    customer_id: Id | None = None
    items: list[Line] | None = Field(None, max_length=MAX_LINES)
    status: Literal["draft", "saved"] | None = None


@tool("invoices", Effect.EDIT, undo=Undo.EXACT)
async def wave_update_invoice(books: Books, args: UpdateInvoice) -> Plan:
    """Change an invoice. items is the whole new list; a product already on it keeps what its line leaves out."""
    before = await find_invoice(books, args.invoice_id)
    warnings: list[str] = []
    after = await _as_asked(books, before, args, warnings)
    if after == before:
        return Plan(f"The {_label(before)} is already as asked.", result={"invoice": before})
    require_sound(before, after)
    if (before.invoice_date, before.due_date) != (after.invoice_date, after.due_date):
        _require_due_after_date(after)
    if after.invoice_number != before.invoice_number:
        await _require_free_number(books, after.invoice_number, own_id=before.id)
    after = await repriced(books, before, after, warnings)
    if after.total < after.amount_paid and after.total < before.total:
        raise InvalidInput(
            f"That would make the total {after.total}, but {after.amount_paid} has been paid. "
            "Remove or lower a payment first."
        )
    # Wave isn't known to keep a trace of a reminder, which shows the customer the invoice as a send does.
    reminded = not before.has_gone_out and material_changes(before, after) and before.id in last_emailed(books)
    cautions = ["changes an invoice that the customer has been emailed about"] if reminded else []
    return Plan(f"Change {_label(before)}", [EditInvoice(before, after, tuple(warnings))], cautions=cautions)


async def _as_asked(books: Books, invoice: Invoice, args: UpdateInvoice, warnings: list[str]) -> Invoice:
    held = Exchange(invoice.currency, invoice.exchange_rate)
    customer, exchange = await rebilled(
        books, invoice.customer, held, args.customer_id, args.currency, args.exchange_rate, warnings
    )
    lines = in_currency(invoice.items, exchange.currency)
    if args.items:
        lines = await sales_lines(books, [line.wanted for line in args.items], exchange, warnings, lines)
    return replace(
        invoice,
        customer=customer,
        approved=args.status == "saved" if args.status else invoice.approved,
        currency=exchange.currency,
        exchange_rate=exchange.rate,
        items=lines,
        **args.edits("invoice_number", "invoice_date", "due_date", *TEXT_FIELDS),
    )


@tool("invoices", Effect.EDIT, undo=Undo.EXACT, essential=True)
async def wave_approve_invoice(books: Books, args: InvoiceWrite) -> Plan:
    """Approve a draft invoice, which enters it in the books. Emails nobody."""
    invoice = await find_invoice(books, args.invoice_id)
    if invoice.approved:
        return Plan(f"The {_label(invoice)} is already approved.", result={"invoice": invoice})
    return Plan(f"Approve {_label(invoice)}", approving(invoice)[0])


@tool("invoices", Effect.EDIT, undo=Undo.NONE)
async def wave_mark_invoice_sent(books: Books, args: InvoiceWrite) -> Plan:
    """Record that an invoice was delivered some other way. Approves a draft; emails nobody."""
    invoice = await find_invoice(books, args.invoice_id)
    if invoice.approved and invoice.has_gone_out:
        return Plan(f"The {_label(invoice)} is already recorded as sent.", result={"invoice": invoice})
    approval, approved = approving(invoice)
    return Plan(f"Mark {_label(invoice)} as sent", [*approval, MarkInvoiceSent(approved)])


class DuplicateInvoice(InvoiceWrite, Creating):
    pass


@tool("invoices", Effect.CREATE, undo=Undo.EXACT)
async def wave_duplicate_invoice(books: Books, args: DuplicateInvoice) -> Plan:
    """Copy an invoice to a new draft with the next number."""
    source = await find_invoice(books, args.invoice_id)
    return Plan(f"Copy {_label(source)}", [CopyInvoice.of(source)], result={"copiedFrom": source.id})


@tool("invoices", Effect.DELETE, undo=Undo.RECREATES)
async def wave_delete_invoice(books: Books, args: InvoiceWrite) -> Plan:
    """Delete an invoice that has no payments."""
    invoice = await find_invoice(books, args.invoice_id)
    require_no_payments(invoice, "deleted")
    return Plan(f"Delete {_label(invoice)}", [Delete(invoice)])


def _label(invoice: Invoice) -> str:
    return kind_of(invoice).label(invoice)


def _require_due_after_date(invoice: Invoice) -> None:
    if invoice.due_date < invoice.invoice_date:
        raise InvalidInput(
            f"It would be due on {invoice.due_date}, before its date of {invoice.invoice_date}. Give a later dueDate."
        )


async def _require_free_number(books: Books, number: str | None, own_id: str | None = None) -> None:
    if number and (taken := [each for each in await invoices_numbered(books, number) if each != own_id]):
        raise InvalidInput(f"There is already an invoice {number} (id {taken[0]}). Choose another invoiceNumber.")
