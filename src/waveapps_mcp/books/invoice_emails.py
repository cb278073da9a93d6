"""Emailing an invoice, a reminder or a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import InvoiceFilter, InvoiceRow, search_invoices
from waveapps_mcp.books.invoices import Invoice, Payment, read_invoices
from waveapps_mcp.books.kinds import Kind
from waveapps_mcp.books.mail import Email
from waveapps_mcp.books.steps import Outcome, Seen
from waveapps_mcp.core.errors import Stale
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.ids import gid
from waveapps_mcp.wave.operations import Operation

QUIET_DAYS = 7  # A chase leaves an invoice alone for this long after an email about it.

_SEND = Operation("""
mutation SendInvoice($input: InvoiceSendInput!) {
  invoiceSend(input: $input) { didSucceed inputErrors { path message } }
}""")
_REMIND = Operation("""
mutation SendInvoiceReminder($input: InvoiceReminderCreateInput!) {
  invoiceReminderCreate(input: $input) { didSucceed inputErrors { path message } }
}""")
_RECEIPT = Operation("""
mutation SendPaymentReceipt($input: InvoicePaymentReceiptSendInput!) {
  invoicePaymentReceiptSend(input: $input) { didSucceed inputErrors { path message } }
}""")


class InvoiceRowKind(Kind[InvoiceRow]):
    """Reminders need no lines, so a batch of them is checked from the list and not an invoice at a time."""

    name = "invoiceRow"
    record = InvoiceRow

    def label(self, record: InvoiceRow) -> str:
        return f"invoice {record.invoice_number} for {record.customer.name}"

    async def read(self, books: Books, known: Sequence[InvoiceRow]) -> list[InvoiceRow]:
        wanted = {row.id for row in known}
        rows = []
        if len(wanted) > 1:
            search = await search_invoices(books, InvoiceFilter(status="overdue"))
            listed = await search.all_rows() if search.first.total_pages < len(wanted) else search.first.items
            rows = [row for row in listed if row.id in wanted]
        return rows + [invoice.row for invoice in await read_invoices(books, wanted - {row.id for row in rows})]


@dataclass(frozen=True)
class SendInvoice(Email[Invoice]):
    name = "send_invoice"
    attach_pdf: bool = True
    include_attachments: bool = False

    @property
    def extras(self) -> Json:
        return {"attachPDF": self.attach_pdf, "includeAttachments": self.include_attachments or None}

    async def send(self, books: Books, current: Any) -> None:
        attached = {"attachPDF": self.attach_pdf, "includeAttachments": self.include_attachments}
        await books.wave.mutate(_SEND, _about(books, current.id) | self.mail.wire() | attached)

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        """Wave only queues the email, so a time that hasn't moved proves nothing."""
        after = outcome.after
        moved = after and after.last_sent != outcome.before.last_sent and after.last_sent_via != "marked_sent"
        return Seen.DONE if moved else Seen.NOT_YET

    def report(self, outcome: Outcome) -> Json:
        row = (outcome.after or self.before).row
        return {"sent": True, "invoiceId": self.before.id, "to": self.mail.to, "invoice": row}


@dataclass(frozen=True)
class SendReminder(Email[InvoiceRow]):
    name = "send_invoice_reminder"

    @property
    def what(self) -> str:
        return f"a reminder about {self.label} ({self.before.amount_due} due)"

    async def send(self, books: Books, current: Any) -> None:
        await books.wave.mutate(_REMIND, _about(books, current.id) | self.mail.wire())

    def report(self, outcome: Outcome) -> Json:
        return {"ok": True, "invoiceId": self.before.id, "to": self.mail.to}


@dataclass(frozen=True)
class Chase(SendReminder):
    """A reminder that gives way to any other recent email about its invoice."""

    name = "chase_invoice"

    async def check(self, books: Books, current: Any) -> None:
        if day := recently_emailed(books, current, last_emailed(books)):
            raise Stale(f"The {self.label} was already sent or chased on {day}.")


@dataclass(frozen=True)
class SendReceipt(Email[Payment]):
    name = "send_payment_receipt"
    attach_pdf: bool = False

    @property
    def what(self) -> str:
        return f"a receipt for the {self.label}"

    @property
    def extras(self) -> Json:
        return {"attachPdf": self.attach_pdf}

    async def send(self, books: Books, current: Any) -> None:
        payment = {"invoicePaymentId": gid(books.id, "InvoicePayment", current.id)}
        await books.wave.mutate(_RECEIPT, _about(books, current.invoice_id) | payment | self.mail.wire() | self.extras)

    def report(self, outcome: Outcome) -> Json:
        return {"ok": True, "invoiceId": self.before.invoice_id, "paymentId": self.before.id, "to": self.mail.to}


def last_emailed(books: Books) -> dict[str, float]:
    """By invoice, when we last sent it or a reminder, or may have. Wave isn't known to keep a trace of reminders."""
    latest: dict[str, float] = {}
    for step in (SendInvoice, SendReminder, Chase):
        for invoice_id, moment in books.notebook.last_sent(step.name).items():
            latest[invoice_id] = max(moment, latest.get(invoice_id, 0))
    return latest


def recently_emailed(books: Books, invoice: InvoiceRow, emailed: dict[str, float]) -> date | None:
    """The day of the last email about the invoice, by our journal or by Wave, if it is within the quiet days."""
    moment = max(emailed.get(invoice.id, 0), invoice.last_sent.timestamp() if invoice.last_sent else 0)
    day = datetime.fromtimestamp(moment, books.business.zone).date() if moment else None
    return day if day and (books.today - day).days < QUIET_DAYS else None


def invoice_wording(books: Books, invoice: InvoiceRow) -> tuple[str, str]:
    """The default subject and body."""
    number, due = invoice.invoice_number, invoice.amount_due
    if due.amount <= 0:
        standing = "It has been paid in full."
    elif due == invoice.total:
        standing = f"It is due on {_spelled(invoice.due_date)}."
    else:
        standing = f"The remaining {due} is due on {_spelled(invoice.due_date)}."
    return f"Invoice {number} from {books.business.name}", f"Here is invoice {number} for {invoice.total}. {standing}"


def reminder_wording(books: Books, invoice: InvoiceRow) -> tuple[str, str]:
    number, late = invoice.invoice_number, invoice.days_overdue(books.today)
    return (
        f"Reminder: invoice {number} from {books.business.name}{' is overdue' if late else ''}",
        f"Invoice {number} {'was' if late else 'is'} due on {_spelled(invoice.due_date)}, and {invoice.amount_due} "
        "is still to be paid. If your payment is already on its way, there is nothing more to do.",
    )


def receipt_wording(books: Books, payment: Payment) -> tuple[str, str]:
    return (
        f"Receipt for invoice {payment.invoice_number} from {books.business.name}",
        f"We received your payment of {payment.amount} for invoice {payment.invoice_number} "
        f"on {_spelled(payment.payment_date)}.",
    )


def _spelled(day: date) -> str:
    return f"{day:%B} {day.day}, {day.year}"


def _about(books: Books, invoice_id: str) -> Json:
    return {"invoiceId": gid(books.id, "Invoice", invoice_id)}
