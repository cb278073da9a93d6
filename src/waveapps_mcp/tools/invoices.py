"""Reading invoices."""

from datetime import date
from typing import Literal

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS, read_customer
from waveapps_mcp.books.invoice_lists import InvoiceFilter, InvoiceRow, Status, search_invoices
from waveapps_mcp.books.invoice_settings import read_invoice_settings
from waveapps_mcp.books.invoices import find_invoice, find_invoice_node, invoice_of, save_invoice_pdf
from waveapps_mcp.books.recurring_invoices import find_recurring_invoice, recurring_invoices
from waveapps_mcp.core.errors import NotFound
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.views import Json, Verbatim
from waveapps_mcp.tools.arguments import Day, Id, InBusiness, PageNumber, described, page_size
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered, totals
from waveapps_mcp.wave.paging import Page


class ListInvoices(InBusiness):
    status: Status | None = described("unpaid includes overdue and partial, never drafts", None)
    customer_id: Id | None = None
    invoice_date_start: Day | None = None
    invoice_date_end: Day | None = None
    invoice_number: Id | None = None
    sort: Literal["invoice_date", "-invoice_date", "due_date", "-due_date", "amount_due", "-amount_due"] = (
        "-invoice_date"
    )
    page: PageNumber = 1
    page_size: int = page_size(25, most=200)
    raw: bool = False


@tool("invoices", Effect.READ, essential=True)
async def wave_list_invoices(books: Books, args: ListInvoices) -> Json:
    """Invoices, with the totals of all that match on page 1. For lines and payments use wave_get_invoice."""
    wanted = InvoiceFilter(
        status=args.status,
        customer_id=await billed_customer_id(books, args.customer_id),
        start=args.invoice_date_start,
        end=args.invoice_date_end,
        number=args.invoice_number,
    )
    search = await search_invoices(books, wanted, args.sort, raw=args.raw)
    page, rows = await search.page(args.page, args.page_size)
    if args.page > 1:
        return numbered("items", page, "meta")
    amounts = None if rows is None else [_amounts(row, search.today) for row in rows]
    advice = "Narrow it by date, customer or status, or use wave_get_report for aged receivables or income."
    return numbered("items", page, "meta") | totals(amounts, advice)


def _amounts(row: InvoiceRow, today: date) -> dict[str, Money]:
    overdue = {"overdue": row.owed} if row.days_overdue(today) else {}
    draft = {} if row.approved else {"totalInDrafts": row.total}
    return {"total": row.total, "amountDue": row.owed, **overdue, **draft}


async def billed_customer_id(books: Books, wanted: str | None) -> str | None:
    """A deleted customer is in no list, but keeps their invoices."""
    if wanted is None:
        return None
    try:
        return (await CUSTOMERS.find(books, wanted)).id
    except NotFound:
        if wanted.isdigit() and await read_customer(books, wanted):
            return wanted
        raise


class OneInvoice(InBusiness):
    invoice_id: Id


class GetInvoice(OneInvoice):
    raw: bool = False


@tool("invoices", Effect.READ, essential=True)
async def wave_get_invoice(books: Books, args: GetInvoice) -> Json:
    """One invoice, with its lines, taxes and payments. raw gives Wave's own record."""
    node = await find_invoice_node(books, args.invoice_id)
    return {"invoice": Verbatim(node.raw) if args.raw else invoice_of(node)}


@tool("invoices", Effect.READ)
async def wave_get_invoice_settings(books: Books, args: InBusiness) -> Json:
    """The defaults for new invoices: days to pay, texts and column titles."""
    return {"settings": await read_invoice_settings(books)}


@tool("invoices", Effect.READ)
async def wave_get_invoice_pdf(books: Books, args: OneInvoice) -> Json:
    """Save an invoice as a PDF, and give its path."""
    invoice = await find_invoice(books, args.invoice_id)
    file = await save_invoice_pdf(books, invoice)
    return {"invoiceId": invoice.id, "invoiceNumber": invoice.invoice_number, "file": file}


class ListRecurringInvoices(InBusiness):
    state: Literal["draft", "active", "paused", "errored", "ended", "completed"] | None = None
    customer_id: Id | None = None
    sort: Literal[
        "date_added",
        "-date_added",
        "next_invoice_date",
        "-next_invoice_date",
        "previous_invoice_date",
        "-previous_invoice_date",
        "state",
        "-state",
    ] = "-date_added"
    page: PageNumber = 1
    page_size: int = page_size(25, most=200)


@tool("invoices", Effect.READ)
async def wave_list_recurring_invoices(books: Books, args: ListRecurringInvoices) -> Json:
    """Recurring invoice schedules, which only Wave itself can change. Totals add one invoice of each."""
    found = await recurring_invoices(books, args.sort, args.state, await billed_customer_id(books, args.customer_id))
    listed = numbered("items", Page.cut_from([each.brief() for each in found], args.page, args.page_size), "meta")
    return listed | (totals(({"total": each.total} for each in found), "") if args.page == 1 else {})


class GetRecurringInvoice(InBusiness):
    recurring_invoice_id: Id


@tool("invoices", Effect.READ)
async def wave_get_recurring_invoice(books: Books, args: GetRecurringInvoice) -> Json:
    """One recurring invoice, with its lines and schedule."""
    return {"recurringInvoice": await find_recurring_invoice(books, args.recurring_invoice_id)}
