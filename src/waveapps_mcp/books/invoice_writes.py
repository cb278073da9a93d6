"""Creating, changing, approving, copying and deleting invoices."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_emails import last_emailed
from waveapps_mcp.books.invoice_lists import InvoiceFilter, all_invoices, invoices_numbered
from waveapps_mcp.books.invoices import COLUMNS, TEXT_FIELDS, Carried, Invoice, read_invoices
from waveapps_mcp.books.kinds import Kind, kind_of, new_id, reading_before_sending
from waveapps_mcp.books.pricing import ONE, SalesLine, totals_of
from waveapps_mcp.books.steps import Action, Create, Outcome, Receipt, Seen, Step, Undo, Update, updating
from waveapps_mcp.core.errors import InvalidInput, Stale, WaveRefused
from waveapps_mcp.core.money import Money, decimal_places, plain
from waveapps_mcp.core.records import differing_fields
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.ids import gid, rest_id
from waveapps_mcp.wave.node import Node, decode_json, nodes
from waveapps_mcp.wave.operations import Operation

_CLONE = Operation("""
mutation CloneInvoice($input: InvoiceCloneInput!) {
  invoiceClone(input: $input) { didSucceed inputErrors { path message } invoice { id } }
}""")


class InvoiceKind(Kind[Invoice]):
    name = "invoice"
    record = Invoice
    watched = ("tax_total", "total", "amount_paid")
    assigned = ("invoice_number", "disabled_payments")

    def label(self, record: Invoice) -> str:
        number = f"invoice {record.invoice_number}" if record.invoice_number else "an invoice"
        return f"{number} for {record.customer.name} ({record.total})"

    async def read(self, books: Books, known: Sequence[Invoice]) -> list[Invoice]:
        return await read_invoices(books, (invoice.id for invoice in known))

    async def lookalikes(self, books: Books, drafts: Sequence[Invoice]) -> list[list[str]]:
        """By customer and subtotal, which also hold for a copy, whose date and tax are Wave's to choose."""
        customers = list({draft.customer.id for draft in drafts})
        found = await together(all_invoices(books, InvoiceFilter(customer_id=each)) for each in customers)
        rows = dict(zip(customers, found, strict=True))
        return [
            [row.id for row in rows[draft.customer.id] if _within_rounding(draft, draft.subtotal, row.subtotal)]
            for draft in drafts
        ]

    async def create(self, books: Books, draft: Invoice) -> str:
        return (await books.wave.write("POST", books.path("invoices"), _body(books, draft))).id()

    async def update(self, books: Books, current: Invoice, wanted: Invoice) -> None:
        require_sound(current, wanted)
        body = {"status": "saved"} if _only_approves(current, wanted) else _body(books, wanted)
        await books.wave.write("PATCH", books.path("invoices", current.id), body)

    async def delete(self, books: Books, current: Invoice) -> None:
        require_no_payments(current, "deleted")
        await books.wave.write("DELETE", books.path("invoices", current.id))

    def recreate(self, record: Invoice) -> Sequence[Step]:
        """A create is only known to take empty lists, so the discount and tags follow in an edit."""
        status = "saved" if record.approved else "draft"
        whole = replace(
            _unsent_copy(record), invoice_number=record.invoice_number, approved=record.approved, status=status
        )
        bare = replace(whole, discounts=Carried(), tag_ids=Carried())
        return [RestoreInvoice(bare), *updating(bare, whole)]

    def posting(self, record: Invoice) -> tuple[date, Hashable] | None:
        return (record.invoice_date, _posted(record)) if record.approved else None

    def knock_on_days(self, before: Invoice, after: Invoice) -> list[date]:
        """A payment's exchange gain, and its income and tax on the cash basis, are worked out from the invoice."""
        return [] if _posted(before) == _posted(after) else [payment.payment_date for payment in before.payments]

    def cautions(self, before: Invoice, after: Invoice) -> list[str]:
        if not before.payments and not before.has_gone_out:
            return []
        which = "a paid" if before.payments else "a sent"
        return [f"changes {which} invoice's {what}" for what in material_changes(before, after)]

    def losses(self, before: Invoice, after: Invoice | None) -> list[str]:
        taxes = [f"the {tax.name or 'tax'} of {tax.amount} that was set by hand" for tax in before.hand_set_taxes]
        if after:
            return [] if _only_approves(before, after) else taxes
        return [
            "the customer's link to it, or its number if that can't be used again",
            *(["when it was sent and viewed"] if before.has_gone_out else []),
            *(["its attachments"] if before.attachment_ids.count else []),
            *(["which online payments it accepts"] if before.disabled_payments else []),
            *taxes,
        ]

    async def is_in_use(self, books: Books, record: Invoice) -> bool:
        return record.has_gone_out or record.id in last_emailed(books)


@dataclass(frozen=True)
class CreateInvoice(Create[Invoice]):
    name = "create_invoice"
    warnings: tuple[str, ...] = ()

    def preview(self) -> Json:
        return super().preview() | {"warnings": self.warnings}

    def surprises(self, outcome: Outcome) -> list[str]:
        return super().surprises(outcome) or _wrong_total(self.record, outcome.made)


@dataclass(frozen=True)
class RestoreInvoice(Create[Invoice]):
    """A deleted invoice, under its old number unless that has been taken or Wave refuses it."""

    name = "restore_invoice"

    async def send(self, books: Books, current: Any) -> Receipt:
        kind, number = kind_of(self.record), self.record.invoice_number or ""
        with reading_before_sending():
            is_free = not await invoices_numbered(books, number)
        if is_free:
            try:
                return Receipt(await kind.create(books, self.record))
            except WaveRefused as refusal:
                if "number" not in str(refusal).lower():
                    raise
        made_id = await kind.create(books, replace(self.record, invoice_number=None))
        return Receipt(made_id, {"note": f"The number {number} couldn't be used again, so Wave gave it a new one."})

    def surprises(self, outcome: Outcome) -> list[str]:
        return [name for name in super().surprises(outcome) if name != "invoice_number"]


@dataclass(frozen=True)
class CopyInvoice(Create[Invoice]):
    name = "copy_invoice"
    source: Invoice

    @classmethod
    def of(cls, source: Invoice) -> CopyInvoice:
        return cls(_unsent_copy(source), source)

    @property
    def subject(self) -> Invoice:
        return self.source

    def preview(self) -> Json:
        copied = {"status": "draft", "customer": self.source.customer, "items": self.source.items}
        return {"action": f"Copy {kind_of(self.source).label(self.source)} to a new draft", "after": copied}

    async def send(self, books: Books, current: Any) -> Receipt:
        payload = await books.wave.mutate(_CLONE, {"invoiceId": gid(books.id, "Invoice", current.id)})
        return Receipt(rest_id(payload.child("invoice").id(), "Invoice"))

    def surprises(self, outcome: Outcome) -> list[str]:
        """Nothing else is known of what a copy takes along."""
        return [name for name in super().surprises(outcome) if name in ("approved", "customer", "items")]

    def report(self, outcome: Outcome) -> Json:
        row = outcome.made.row.view() if outcome.made else {}
        return {"invoiceId": outcome.receipt.made_id} | {key: value for key, value in row.items() if key != "id"}


@dataclass(frozen=True)
class EditInvoice(Update[Invoice]):
    name = "edit_invoice"
    warnings: tuple[str, ...] = ()

    @property
    def reversal(self) -> Undo:
        """Approving keeps a hand-set tax, but the way back to a draft would not."""
        return Undo.NONE if self.before.hand_set_taxes else Undo.EXACT

    def preview(self) -> Json:
        preview = super().preview()
        if _only_approves(self.before, self.after):
            preview["action"] = f"Approve {self.label}, which enters it in the books on {self.before.invoice_date}"
        return preview | {"warnings": [*preview["warnings"], *self.warnings]}

    async def check(self, books: Books, current: Any) -> None:
        if current.has_gone_out and not self.before.has_gone_out and material_changes(self.before, self.after):
            raise Stale(f"The {self.label} has been sent since the preview.")

    def surprises(self, outcome: Outcome) -> list[str]:
        estimated = self.before.discounts.count and self.before.subtotal != self.after.subtotal
        return super().surprises(outcome) or ([] if estimated else _wrong_total(self.after, outcome.after))


@dataclass(frozen=True)
class MarkInvoiceSent(Action[Invoice]):
    name = "mark_invoice_sent"
    repeat_is_harmless = True

    def preview(self) -> Json:
        return {"action": f"Mark {self.label} as sent, with no email"}

    async def send(self, books: Books, current: Any) -> None:
        await books.wave.write("PUT", books.path("invoices", current.id, "mark-sent"), {"sent_via": "marked_sent"})

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        return Seen.DONE if outcome.after and outcome.after.has_gone_out else Seen.NOTHING


def approving(invoice: Invoice) -> tuple[list[Step], Invoice]:
    """The step that a draft needs before it can go out, if any, and the invoice as it will then be."""
    approved = replace(invoice, approved=True)
    return [] if invoice.approved else [EditInvoice(invoice, approved)], approved


async def repriced(books: Books, before: Invoice, after: Invoice, warnings: list[str]) -> Invoice:
    """`after` with the totals that Wave should give it. Wave's own stand unless the edit bears on them."""
    if _only_approves(before, after):
        return after
    same_lines = _charges(before.items) == _charges(after.items) and not before.hand_set_taxes
    if same_lines and before.invoice_date == after.invoice_date:
        return after
    subtotal = (await totals_of(books, after.items, after.invoice_date, after.currency)).subtotal
    discount = _expected_discount(before, subtotal)
    totals = await totals_of(books, after.items, after.invoice_date, after.currency, discount)
    if (
        same_lines
        and totals.tax == (await totals_of(books, after.items, before.invoice_date, after.currency, discount)).tax
    ):
        return after
    if before.discounts.count and subtotal != before.subtotal:
        warnings.append("The discount is kept. Wave works it out again, so the total in the preview is an estimate.")
    paid = Money(before.amount_paid.amount, after.currency)
    return replace(
        after,
        items=totals.lines,
        discount_total=totals.discount,
        tax_total=totals.tax,
        total=totals.total,
        amount_paid=paid,
        amount_due=totals.total - paid,
    )


def require_sound(before: Invoice, after: Invoice) -> None:
    if before.approved and not after.approved:
        require_no_payments(before, "made a draft")
    if before.currency != after.currency:
        require_no_payments(before, "moved to another currency")


def require_no_payments(invoice: Invoice, verb: str) -> None:
    if invoice.payments:
        listed = "; ".join(f"{each.amount} on {each.payment_date} (id {each.id})" for each in invoice.payments)
        raise InvalidInput(
            f"Invoice {invoice.invoice_number} can't be {verb} while it has payments: {listed}. "
            "Remove them first with wave_delete_invoice_payment."
        )


def material_changes(before: Invoice, after: Invoice) -> list[str]:
    """What an edit changes of who owes how much."""
    changed = {
        "amounts": _amounts(before) != _amounts(after),
        "customer": before.customer != after.customer,
        "status to draft": before.approved and not after.approved,
    }
    return [what for what, differs in changed.items() if differs]


def _only_approves(before: Invoice, after: Invoice) -> bool:
    return after.approved and differing_fields(before, after) == ["approved"]


def _charges(lines: Sequence[SalesLine]) -> Hashable:
    return tuple((line.quantity, line.price, line.taxes) for line in lines)


def _amounts(invoice: Invoice) -> Hashable:
    return _charges(invoice.items), invoice.exchange_rate, invoice.tax_total, invoice.total


def _posted(invoice: Invoice) -> Hashable:
    return invoice.customer.id, tuple(line.income_account_id for line in invoice.items), _amounts(invoice)


def _expected_discount(before: Invoice, subtotal: Money) -> Money:
    """For the preview only. REST's shape for a discount is unknown, so this goes by the public schema's word."""
    discounts = nodes(decode_json(before.discounts.json), "discounts")
    if before.subtotal and any(each.get("percentage", Node.decimal) for each in discounts):
        return (subtotal * (before.discount_total.amount / before.subtotal.amount)).rounded()
    return Money(before.discount_total.amount, subtotal.currency)


def _within_rounding(invoice: Invoice, expected: Money, stored: Money) -> bool:
    """Wave's rounding isn't on record, so each line and each tax may be off by one minor unit."""
    roundings = sum(1 + len(line.taxes) for line in invoice.items)
    slack = Decimal(roundings).scaleb(-decimal_places(expected.currency))
    return expected.currency == stored.currency and abs(expected.amount - stored.amount) <= slack


def _wrong_total(expected: Invoice, stored: Invoice) -> list[str]:
    return [] if _within_rounding(expected, expected.total, stored.total) else ["total"]


def _unsent_copy(invoice: Invoice) -> Invoice:
    return replace(
        invoice,
        id=new_id(),
        invoice_number=None,
        status=None,
        approved=False,
        amount_paid=Money.zero(invoice.currency),
        amount_due=invoice.total,
        payments=(),
        disabled_payments=None,
        attachment_ids=Carried(),
        last_sent=None,
        last_sent_via=None,
        last_viewed=None,
        view_url=None,
    )


def _body(books: Books, invoice: Invoice) -> Json:
    """Everything, every time: an edit is said to empty the lists and reset the flags that it leaves out."""
    code, business = invoice.currency, books.business
    # Only the whole currency has been tried. For one that it lacks, another client sends the code as the name.
    symbol, currency_name = (business.currency_symbol, business.currency_name) if code == books.currency else ("", "")
    return {
        "customer": {"id": int(invoice.customer.id)},
        "status": "saved" if invoice.approved else "draft",
        **({"invoice_number": invoice.invoice_number} if invoice.invoice_number else {}),
        "invoice_date": invoice.invoice_date,
        "due_date": invoice.due_date,
        "invoice_currency": {
            "url": f"https://api.waveapps.com/currencies/{code}/",
            "code": code,
            "symbol": symbol or "",
            "name": currency_name or code,
            "plural": None,
        },
        "exchange_rate": "1.0000000000" if invoice.exchange_rate == ONE else plain(invoice.exchange_rate),
        "items": [_line_body(line) for line in invoice.items],
        **{name: getattr(invoice, name) or "" for name in TEXT_FIELDS},
        **{f"hide_{column}": column in invoice.hidden_columns for column in COLUMNS},
        "require_terms_of_service_agreement": invoice.requires_terms,
        **{name: decode_json(getattr(invoice, name).json) for name in ("discounts", "attachment_ids", "tag_ids")},
    }


def _line_body(line: SalesLine) -> Json:
    if line.income_account_id is None:
        raise InvalidInput(f"The line for {line.product.name} has no income account. Give it one in items.")
    account = {"id": int(line.income_account_id)}
    return {
        "product": {"id": int(line.product.id), "name": line.product.name, "income_account": account},
        "description": line.description or "",
        "quantity": Decimal(plain(line.quantity)),
        "price": line.price.text,
        "taxes": [{"sales_tax": {"id": int(tax.id)}} for tax in line.taxes],
    }
