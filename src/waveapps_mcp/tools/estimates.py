"""Reading estimates, and what can be done with one as it stands."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS, read_customer
from waveapps_mcp.books.estimate_actions import (
    ConvertedInvoice,
    ConvertEstimate,
    DuplicateEstimate,
    MarkEstimateSent,
    SendEstimate,
    estimate_pdf,
)
from waveapps_mcp.books.estimate_writes import as_new_draft, moving
from waveapps_mcp.books.estimates import Estimate, estimate_page, find_estimate
from waveapps_mcp.books.kinds import new_id
from waveapps_mcp.books.steps import Delete, Step, Undo
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput, NotFound
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import (
    Creating,
    Day,
    Id,
    InBusiness,
    Name,
    PageNumber,
    Writing,
    page_size,
    require_in_order,
)
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered, totals
from waveapps_mcp.tools.mailing import Mailing
from waveapps_mcp.wave.paging import Page, all_pages_if_few


def _moment(value: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(str(value).strip())
        if moment.tzinfo:
            return moment.astimezone(UTC).replace(microsecond=0)
    except ValueError, OverflowError:
        pass
    raise ValueError("must be a date and time with its zone, such as 2026-10-03T14:30:00-04:00")


class ListEstimates(InBusiness):
    status: Literal[
        "ALL", "ACTIVE", "DRAFT", "APPROVED", "SENT", "VIEWED", "ACCEPTED", "CONVERTED", "EXPIRED", "PAID", "UNPAID"
    ] = "ALL"
    customer_id: Id | None = None
    estimate_date_start: Day | None = None
    estimate_date_end: Day | None = None
    estimate_number: Name | None = None
    sort: Literal["ESTIMATE_DATE_DESC", "ESTIMATE_DATE_ASC", "ESTIMATE_NUMBER_DESC", "ESTIMATE_NUMBER_ASC"] = (
        "ESTIMATE_DATE_DESC"
    )
    page: PageNumber = 1
    page_size: int = page_size(25, most=200)


@tool("estimates", Effect.READ)
async def wave_list_estimates(books: Books, args: ListEstimates) -> Json:
    """Estimates (quotes), with totals per currency. estimateNumber matches part of a number."""
    require_in_order(args.estimate_date_start, args.estimate_date_end)
    filters = {
        "status": None if args.status == "ALL" else args.status,
        "customerId": args.customer_id and (await CUSTOMERS.find(books, args.customer_id)).gid,
        "start": args.estimate_date_start,
        "end": args.estimate_date_end,
        "number": args.estimate_number,
    }
    fetch = partial(estimate_page, books, filters=filters, sort=args.sort)
    if args.page > 1:
        return numbered("estimates", await fetch(args.page, args.page_size))
    first = await fetch(1)
    rows = await all_pages_if_few(fetch, first)
    if rows is None:
        count = first.total_count or first.total_pages * len(first.items)
        page = Page.counted(first.items[: args.page_size], 1, args.page_size, count)
    else:
        page = Page.cut_from(rows, 1, args.page_size)
    amounts = None if rows is None else [{"total": row.total} for row in rows]
    return numbered("estimates", page) | totals(amounts, "Narrow it by status, customer or dates.")


class OneEstimate(InBusiness):
    estimate_global_id: Id


@tool("estimates", Effect.READ)
async def wave_get_estimate(books: Books, args: OneEstimate) -> Json:
    """One estimate with its lines. In every estimate tool, estimateGlobalId also takes the estimate's number."""
    return {"estimate": await find_estimate(books, args.estimate_global_id)}


@tool("estimates", Effect.READ)
async def wave_get_estimate_pdf(books: Books, args: OneEstimate) -> Json:
    """Save an estimate as a PDF file."""
    estimate = await find_estimate(books, args.estimate_global_id)
    return {"estimateGlobalId": estimate.id, "file": await estimate_pdf(books, estimate)}


class EstimateWrite(OneEstimate, Writing):
    async def unconverted(self, books: Books) -> Estimate:
        estimate = await find_estimate(books, self.estimate_global_id)
        if estimate.status == "CONVERTED":
            raise InvalidInput(
                f"The {estimate.label} has already become an invoice. Work on that invoice, or start again from a "
                "copy made with wave_duplicate_estimate."
            )
        return estimate


@tool("estimates", Effect.EDIT, undo=Undo.EXACT)
async def wave_approve_estimate(books: Books, args: EstimateWrite) -> Plan:
    """Approve a draft estimate. Emails nobody."""
    estimate = await find_estimate(books, args.estimate_global_id)
    if estimate.status != "DRAFT":
        return _nothing_to_do(estimate, "is already approved")
    return Plan(f"Approve {estimate.label}", _approval(estimate))


class MailEstimate(Mailing, EstimateWrite):
    attach_pdf: bool = Field(True, alias="attachPDF")
    include_attachments: bool = False


@tool("estimates", Effect.SEND, undo=Undo.NONE)
async def wave_send_estimate(books: Books, args: MailEstimate) -> Plan:
    """Email an estimate, approving a draft. The recipient and wording default."""
    estimate = await args.unconverted(books)
    customer = await read_customer(books, estimate.customer.id)
    if customer is None:
        raise NotFound(f"{estimate.customer.name} has been deleted. Give the estimate another customer first.")
    title = f"{estimate.title or 'Estimate'} {estimate.estimate_number}"
    body = f"Here is our estimate {estimate.estimate_number} for {estimate.total}, valid until {estimate.due_date}."
    mail = args.mail(books, customer, f"{title} from {books.business.name}", body)
    email = SendEstimate(estimate, mail, args.attach_pdf, args.include_attachments, estimate.due_date < books.today)
    return Plan(f"Email {estimate.label} to {mail.recipients}", [*_approval(estimate), email])


class MarkSent(EstimateWrite):
    send_method: Literal["MARKED_SENT", "EXPORT_PDF", "SHARED_LINK", "GMAIL", "OUTLOOK", "YAHOO"] = "MARKED_SENT"
    sent_at: Annotated[datetime, BeforeValidator(_moment)] | None = None


@tool("estimates", Effect.EDIT, undo=Undo.NONE)
async def wave_mark_estimate_sent(books: Books, args: MarkSent) -> Plan:
    """Record that an estimate was delivered some other way. Approves a draft; emails nobody."""
    estimate = await args.unconverted(books)
    marking = MarkEstimateSent(estimate, args.send_method, args.sent_at)
    if marking.is_true_of(estimate):
        return _nothing_to_do(estimate, "is already recorded as sent")
    return Plan(f"Mark {estimate.label} as sent", [*_approval(estimate), marking])


@tool("estimates", Effect.EDIT, undo=Undo.EXACT)
async def wave_accept_estimate(books: Books, args: EstimateWrite) -> Plan:
    """Record that the customer accepted an estimate."""
    estimate = await args.unconverted(books)
    if estimate.status == "ACCEPTED":
        return _nothing_to_do(estimate, "is already accepted")
    return Plan(f"Mark {estimate.label} as accepted", moving(estimate, "ACCEPTED"))


@tool("estimates", Effect.EDIT, undo=Undo.EXACT)
async def wave_reset_estimate_acceptance(books: Books, args: EstimateWrite) -> Plan:
    """Take an accepted estimate back to approved."""
    estimate = await args.unconverted(books)
    if estimate.status != "ACCEPTED":
        return _nothing_to_do(estimate, "has no acceptance to reset")
    return Plan(f"Reset the acceptance of {estimate.label}", moving(estimate, "APPROVED"))


class FromEstimate(EstimateWrite, Creating):
    pass


@tool("estimates", Effect.CREATE, undo=Undo.EXACT)
async def wave_duplicate_estimate(books: Books, args: FromEstimate) -> Plan:
    """Copy an estimate to a new draft with the next number."""
    source = await find_estimate(books, args.estimate_global_id)
    return Plan(f"Copy {source.label}", [DuplicateEstimate(as_new_draft(source), source)])


@tool("estimates", Effect.CREATE, undo=Undo.NONE)
async def wave_convert_estimate_to_invoice(books: Books, args: FromEstimate) -> Plan:
    """Turn an estimate into an invoice, for good. Emails nobody."""
    estimate = await args.unconverted(books)
    invoice = ConvertedInvoice(new_id(), estimate.customer, estimate.subtotal, estimate.total, invoice_date=books.today)
    return Plan(f"Turn {estimate.label} into an invoice", [*_approval(estimate), ConvertEstimate(estimate, invoice)])


@tool("estimates", Effect.DELETE, undo=Undo.RECREATES)
async def wave_delete_estimate(books: Books, args: EstimateWrite) -> Plan:
    """Delete an estimate."""
    estimate = await find_estimate(books, args.estimate_global_id)
    return Plan(f"Delete {estimate.label}", [Delete(estimate)], result={"estimateGlobalId": estimate.id})


def _approval(estimate: Estimate) -> list[Step]:
    return moving(estimate, "APPROVED") if estimate.status == "DRAFT" else []


def _nothing_to_do(estimate: Estimate, why: str) -> Plan:
    return Plan(f"The {estimate.label} {why}.", result={"estimate": estimate.brief()})
