"""Emailing invoices, reminders and receipts, and chasing all that is overdue."""

from pydantic import Field

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS, Customer, read_customer
from waveapps_mcp.books.invoice_emails import (
    SendInvoice,
    SendReceipt,
    SendReminder,
    invoice_wording,
    receipt_wording,
    reminder_wording,
)
from waveapps_mcp.books.invoice_payments import payment_on
from waveapps_mcp.books.invoice_writes import approving
from waveapps_mcp.books.invoices import Invoice, find_invoice
from waveapps_mcp.books.steps import Undo
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.jobs.chasing import plan_chase
from waveapps_mcp.tools.arguments import Id, described
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.mailing import Mailing, Wording


class AboutInvoice(Mailing):
    invoice_id: Id


class EmailInvoice(AboutInvoice):
    cc_myself: bool = True
    attach_pdf: bool = Field(True, alias="attachPDF")
    include_attachments: bool = False


@tool("invoices", Effect.SEND, undo=Undo.NONE, essential=True)
async def wave_send_invoice(books: Books, args: EmailInvoice) -> Plan:
    """Email an invoice, approving it first if it is a draft. Recipient, sender, subject and message have defaults."""
    invoice, customer = await _addressed(books, args.invoice_id)
    mail = args.mail(books, customer, *invoice_wording(books, invoice.row), needs_sender=True)
    approval, approved = approving(invoice)
    step = SendInvoice(approved, mail, args.attach_pdf, args.include_attachments)
    return Plan(f"{'Approve and email' if approval else 'Email'} {step.what} to {mail.recipients}", [*approval, step])


@tool("invoices", Effect.SEND, undo=Undo.NONE)
async def wave_send_invoice_reminder(books: Books, args: AboutInvoice) -> Plan:
    """Email a reminder for one unpaid invoice, now. For all overdue ones use wave_chase_overdue."""
    invoice, customer = await _addressed(books, args.invoice_id)
    if not invoice.approved:
        raise InvalidInput(f"Invoice {invoice.invoice_number} is a draft. Send it first, with wave_send_invoice.")
    if invoice.amount_due.amount <= 0:
        raise InvalidInput(f"Nothing is owed on invoice {invoice.invoice_number}, so it needs no reminder.")
    step = SendReminder(invoice.row, args.mail(books, customer, *reminder_wording(books, invoice.row)))
    return Plan(step.preview()["action"], [step])


class EmailReceipt(AboutInvoice):
    payment_id: Id | None = described("Needed if it has several", None)
    attach_pdf: bool = False


@tool("invoices", Effect.SEND, undo=Undo.NONE)
async def wave_send_payment_receipt(books: Books, args: EmailReceipt) -> Plan:
    """Email the receipt for a payment on an invoice."""
    invoice, customer = await _addressed(books, args.invoice_id)
    payment = payment_on(books, invoice, args.payment_id)
    step = SendReceipt(payment, args.mail(books, customer, *receipt_wording(books, payment)), args.attach_pdf)
    return Plan(step.preview()["action"], [step])


class ChaseOverdue(Wording):
    customer_id: Id | None = None
    min_days_overdue: int = Field(1, ge=0)


@tool("bookkeeping", Effect.SEND, undo=Undo.NONE, essential=True)
async def wave_chase_overdue(books: Books, args: ChaseOverdue) -> Plan:
    """Email a reminder for every overdue invoice, as one change.

    Skips and lists those with no address, or sent or reminded in the last 7 days.
    """
    customer = await CUSTOMERS.find(books, args.customer_id) if args.customer_id else None
    return await plan_chase(books, args.mail, customer.id if customer else None, args.min_days_overdue)


async def _addressed(books: Books, wanted: str) -> tuple[Invoice, Customer]:
    """The customer is read afresh, since an address that was corrected a moment ago must be the one used."""
    invoice = await find_invoice(books, wanted)
    customer = await read_customer(books, invoice.customer.id)
    return invoice, customer or Customer(invoice.customer.id, invoice.customer.name or "")
