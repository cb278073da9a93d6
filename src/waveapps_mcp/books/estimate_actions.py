"""What else Wave does with an estimate: email it, mark it sent, copy it, print it, and turn it into an invoice."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.estimate_writes import estimate_mutation, is_about
from waveapps_mcp.books.estimates import Estimate
from waveapps_mcp.books.invoice_lists import InvoiceFilter, all_invoices
from waveapps_mcp.books.invoices import read_invoices
from waveapps_mcp.books.kinds import Kind
from waveapps_mcp.books.mail import Email
from waveapps_mcp.books.pdfs import save_pdf
from waveapps_mcp.books.steps import Action, Create, Outcome, Receipt, Seen
from waveapps_mcp.core.files import SavedFile
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import Ref, derived, differing_fields
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.ids import gid, parts, rest_id

_SEND = estimate_mutation("estimateSend")
_MARK_SENT = estimate_mutation("estimateMarkSent")
_CLONE = estimate_mutation("estimateClone", "estimate { id }")
_CONVERT = estimate_mutation("convertEstimateToInvoice", "invoiceId")
_PDF = estimate_mutation("estimateGeneratePdf", "pdfUrl", harmless=True)


async def estimate_pdf(books: Books, estimate: Estimate) -> SavedFile:
    name = f"estimate-{estimate.estimate_number}-{estimate.customer.name}"
    return await save_pdf(books, _PDF, {"estimateId": estimate.id}, name)


@dataclass(frozen=True)
class SendEstimate(Email[Estimate]):
    name = "send_estimate"
    attach_pdf: bool
    include_attachments: bool
    has_expired: bool

    @property
    def what(self) -> str:
        return f"{self.label} ({self.before.total})"

    @property
    def extras(self) -> Json:
        return {"attachPDF": self.attach_pdf, "includeAttachments": self.include_attachments or None}

    def preview(self) -> Json:
        lapsed = [f"It was valid only until {self.before.due_date}."] if self.has_expired else []
        return super().preview() | {"warnings": [*self.mail.warnings, *lapsed]}

    async def send(self, books: Books, current: Any) -> None:
        attached = {"attachPDF": self.attach_pdf, "includeAttachments": self.include_attachments}
        await books.wave.mutate(_SEND, {"estimateId": current.id, **self.mail.wire(), **attached})

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        before, after = outcome.before, outcome.after
        if after and after.last_sent_at != before.last_sent_at and after.last_sent_via == "WAVE":
            return Seen.DONE
        # Sending is known to move an approved estimate on. What it leaves on any other is not.
        unmoved = after and after.status == before.status == "APPROVED" and after.last_sent_at == before.last_sent_at
        return Seen.NOTHING if unmoved else Seen.CANT_TELL

    def report(self, outcome: Outcome) -> Json:
        estimate = outcome.after and outcome.after.brief()
        return {"ok": True, "estimateGlobalId": self.before.id, "to": self.mail.to, "estimate": estimate}


@dataclass(frozen=True)
class MarkEstimateSent(Action[Estimate]):
    name = "mark_estimate_sent"
    repeat_is_harmless = True
    method: str
    sent_at: datetime | None

    def is_true_of(self, estimate: Estimate) -> bool:
        marked = estimate.last_sent_via == self.method and estimate.status not in ("DRAFT", "APPROVED")
        return marked and self.sent_at in (None, estimate.last_sent_at)

    def preview(self) -> Json:
        return {
            "action": f"Mark {self.label} as sent, without emailing it",
            "after": {"lastSentVia": self.method, "lastSentAt": self.sent_at},
        }

    async def send(self, books: Books, current: Any) -> None:
        when = {"sentAt": self.sent_at} if self.sent_at else {}
        await books.wave.mutate(_MARK_SENT, {"estimateId": current.id, "sendMethod": self.method, **when})

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        if outcome.after is None:
            return Seen.CANT_TELL
        moved = differing_fields(outcome.before, outcome.after, ("status", "last_sent_at", "last_sent_via"))
        return Seen.DONE if moved or self.is_true_of(outcome.after) else Seen.NOTHING

    def report(self, outcome: Outcome) -> Json:
        return {"estimate": outcome.after.brief() if outcome.after else {"id": self.before.id}}


@dataclass(frozen=True)
class DuplicateEstimate(Create[Estimate]):
    """Wave is known to copy the customer and the lines. The dates and the rest are its own choice."""

    name = "duplicate_estimate"
    source: Estimate

    @property
    def subject(self) -> Estimate:
        return self.source

    def preview(self) -> Json:
        copy = {"status": "DRAFT", "customer": self.record.customer, "total": self.record.total}
        return {"action": f"Copy {self.source.label} as a new draft", "after": copy}

    async def send(self, books: Books, current: Any) -> Receipt:
        return Receipt((await books.wave.mutate(_CLONE, {"estimateId": current.id})).child("estimate").id())

    def surprises(self, outcome: Outcome) -> list[str]:
        return [name for name in super().surprises(outcome) if name in ("customer", "currency", "has_discount")]

    def report(self, outcome: Outcome) -> Json:
        copy = outcome.made.brief() if outcome.made else {"id": outcome.receipt.made_id}
        return {"estimate": copy, "copiedFrom": self.source.id}


@dataclass(frozen=True, slots=True)
class ConvertedInvoice:
    """The invoice that an estimate becomes. Only this much of it can be known in advance."""

    id: str
    customer: Ref
    subtotal: Money
    total: Money = derived()
    invoice_number: str | None = derived(None)
    status: str | None = derived(None)
    invoice_date: date | None = derived(None)
    due_date: date | None = derived(None)


class ConvertedInvoiceKind(Kind[ConvertedInvoice]):
    name = "converted_invoice"
    record = ConvertedInvoice

    def label(self, record: ConvertedInvoice) -> str:
        return f"invoice for {record.customer.name}"

    async def read(self, books: Books, known: Sequence[ConvertedInvoice]) -> list[ConvertedInvoice]:
        return [
            ConvertedInvoice(
                each.id,
                each.customer,
                each.subtotal,
                each.total,
                each.invoice_number,
                each.status,
                each.invoice_date,
                each.due_date,
            )
            for each in await read_invoices(books, (each.id for each in known))
        ]

    async def lookalikes(self, books: Books, drafts: Sequence[ConvertedInvoice]) -> list[list[str]]:
        async def like(draft: ConvertedInvoice) -> list[str]:
            rows = await all_invoices(books, InvoiceFilter(customer_id=draft.customer.id))
            return [row.id for row in rows if is_about(row.subtotal, draft.subtotal)]

        return await together(map(like, drafts))


@dataclass(frozen=True)
class ConvertEstimate(Action[Estimate]):
    name = "convert_estimate"
    invoice: ConvertedInvoice

    @property
    def draft(self) -> ConvertedInvoice:
        return self.invoice

    def preview(self) -> Json:
        return {
            "action": f"Turn {self.label} into an invoice",
            "after": {"customer": self.invoice.customer, "total": self.invoice.total},
        }

    def posting_days(self) -> list[date]:
        """Whether Wave leaves the invoice a draft is unknown, so it counts as posting."""
        return [self.invoice.invoice_date] if self.invoice.invoice_date else []

    async def send(self, books: Books, current: Any) -> Receipt:
        payload = await books.wave.mutate(_CONVERT, {"estimateId": current.id})
        return Receipt(rest_id(payload.id("invoiceId"), "Invoice"))

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        if outcome.after is None:
            return Seen.DONE if outcome.made else Seen.CANT_TELL
        # An invoice like it may be someone else's, so the estimate's status decides.
        if outcome.after.status == "CONVERTED":
            return Seen.DONE
        return Seen.CANT_TELL if outcome.made else Seen.NOTHING

    def surprises(self, outcome: Outcome) -> list[str]:
        return differing_fields(self.invoice, outcome.made) if outcome.made else []

    def report(self, outcome: Outcome) -> Json:
        invoice_id = outcome.receipt.made_id
        return {
            "invoiceId": invoice_id,
            "invoiceGlobalId": invoice_id and gid(parts(self.before.id)["Business"], "Invoice", invoice_id),
            "estimateGlobalId": self.before.id,
            "invoice": outcome.made,
            "estimate": outcome.after and outcome.after.brief(),
        }
