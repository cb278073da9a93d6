"""Invoices and their payments."""

from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from ..business import Business
from ..errors import NotFound, Refused
from ..money import ONE, rounded, to_places
from ..records import Account, Customer, Discount, Invoice, Item, Payment, Product, Tag, Tax, TaxAmount
from ..store import usable
from ..wire import Json
from . import views
from .calls import Body, Call

_SORTS: dict[str, Callable[[Invoice], Any]] = {
    "invoice_date": lambda invoice: invoice.date,
    "due_date": lambda invoice: invoice.due,
    "amount_due": lambda invoice: invoice.amount_due,
}
_STATUS_FILTERS = ("draft", "unpaid", "paid", "overdue", "partial")
_METHODS = ("bank_transfer", "cash", "cheque", "credit_card", "paypal", "other")


def list_invoices(call: Call) -> Response:
    books, status, customer_id = call.business, call.param("status"), call.param("customer.id")
    if status not in {None, *_STATUS_FILTERS}:
        raise Refused(f'"{status}" is not a valid choice.', "status")

    def matching() -> list[Invoice]:
        today = books.today
        rows = [
            invoice
            for invoice in books.all(Invoice)
            if (not customer_id or invoice.customer.id == customer_id)
            and (not status or invoice.has_status(status, today))
        ]
        return call.sort(rows, _SORTS, "-invoice_date")

    rows = books.remember(("rest invoices", status, customer_id, call.param("sort")), matching)
    return call.page(rows, views.InvoiceView(books, call.flag).row)


def _answer(call: Call, invoice: Invoice) -> Json:
    return views.InvoiceView(call.business, call.flag).whole(invoice)


def get_invoice(call: Call) -> Json:
    return _answer(call, call.record(Invoice))


def create_invoice(call: Call) -> Json:
    """Only the number is known to be optional, so every other key is required."""
    return _answer(call, call.business.save(Invoice(**_fields(call.business, call.body, None))))


def patch_invoice(call: Call) -> Json:
    """Approval keeps everything. Any other patch empties the lists and resets the flags that it leaves out."""
    invoice, body = call.record(Invoice), call.body
    changes = {"draft": False} if body.data == {"status": "saved"} else _fields(call.business, body, invoice)
    if invoice.payments and changes.get("draft"):
        raise Refused("An invoice with payments cannot be made a draft.", "status")
    return _answer(call, call.business.edit(invoice, **changes))


def delete_invoice(call: Call) -> None:
    call.business.delete(call.record(Invoice))


def mark_sent(call: Call) -> Json:
    invoice, books = _approved(call), call.business
    books.edit(invoice, last_sent_via=call.body.choice("sent_via", "marked_sent"), last_sent=books.clock.now())
    return {"sent_via": invoice.last_sent_via}  # Not known to be an invoice.


def _approved(call: Call) -> Invoice:
    invoice = call.record(Invoice)
    if invoice.draft:
        raise Refused("The invoice must be approved first.")
    return invoice


def _fields(books: Business, body: Body, old: Invoice | None) -> Json:
    def given(key: str) -> bool:
        return old is None or key in body

    fields: Json = {name: body.text(key) for key, name in views.INVOICE_TEXTS.items() if given(key)}
    fields |= {key: given(key) and body.flag(key) for key in views.INVOICE_FLAGS}
    fields |= {key: body.flag(key) for key in ("disable_credit_card_payments", "disable_bank_payments") if key in body}
    fields |= {name: body.date(key) for key, name in (("invoice_date", "date"), ("due_date", "due")) if given(key)}
    if "invoice_number" in body:
        fields["number"] = body.text("invoice_number", blank=False)
    if given("customer"):
        fields["customer"] = body.reference("customer", books, Customer, already_used=[old and old.customer])
    if given("status"):
        fields["draft"] = body.choice("status", "draft", "saved") == "draft"
    if given("invoice_currency"):
        fields["currency"] = body.part("invoice_currency").text("code", blank=False)
    if given("exchange_rate"):
        fields["rate"] = body.positive("exchange_rate")
    if given("items"):
        fields["items"] = [_item(books, line, old.items if old else []) for line in body.parts("items")]
    fields["discount"] = _discount(body) if given("discounts") else None
    tag_ids, attachment_ids = (body.values(key) if given(key) else [] for key in ("tag_ids", "attachment_ids"))
    fields["tags"] = [usable(books, Tag, pk, "tag_ids") for pk in tag_ids]
    fields["attachments"] = [books.upload(uuid, "attachment_ids") for uuid in attachment_ids]
    result = {**(vars(old) if old else {}), **fields}
    if result["due"] < result["date"]:
        raise Refused("The due date cannot be before the invoice date.", "due_date")
    if result["currency"] == books.currency:
        fields["rate"] = ONE
    return fields


def _item(books: Business, line: Body, old: list[Item]) -> Item:
    """A line has no place for a hand-set tax, so every tax is worked out again."""
    old_taxes = [entry.tax for item in old for entry in item.taxes]
    return Item(
        product=line.reference("product", books, Product, already_used=[item.product for item in old]),
        account=line.part("product").reference("income_account", books, Account, already_used=[i.account for i in old]),
        description=line.text("description"),
        quantity=to_places(line.number("quantity"), 8).normalize() + 0,
        price=to_places(line.number("price"), 8).normalize() + 0,
        taxes=[
            TaxAmount(tax.reference("sales_tax", books, Tax, already_used=old_taxes)) for tax in line.parts("taxes")
        ],
    )


def _discount(body: Body) -> Discount | None:
    discounts = body.parts("discounts")
    if len(discounts) > 1:
        raise Refused("Ensure this field has no more than 1 elements.", "discounts")
    for entry in discounts:
        is_percentage = entry.choice("discount_type", "FIXED", "PERCENTAGE") == "PERCENTAGE"
        return Discount(entry.number("percentage" if is_percentage else "amount"), is_percentage, entry.text("name"))
    return None


def list_payments(call: Call) -> list[Json]:
    return [views.payment(payment) for payment in call.record(Invoice).payments]


def create_payment(call: Call) -> Json:
    """Neither an overpayment nor a repeat is stopped."""
    invoice = _approved(call)
    fields = _payment_fields(call.business, invoice, call.body)
    return views.payment(call.business.save(Payment(document=invoice, **fields)))


def patch_payment(call: Call) -> Json:
    payment = _payment(call)
    fields = _payment_fields(call.business, call.record(Invoice), Body(_as_sent(payment) | call.body.data))
    return views.payment(call.business.edit(payment, **fields))


def delete_payment(call: Call) -> None:
    call.business.delete(_payment(call))


def _payment(call: Call) -> Payment:
    payment = call.record(Payment, "payment")
    if payment.document is not call.record(Invoice):
        raise NotFound("Payment could not be found.")
    return payment


def _as_sent(payment: Payment) -> Json:
    return views.payment(payment) | {"payment_date": payment.date.isoformat()}


def _payment_fields(books: Business, invoice: Invoice, body: Body) -> Json:
    account = body.reference("payment_account", books, Account)
    if not account.is_payment:
        raise Refused("This account cannot receive payments.", "payment_account")
    rate = body.positive("exchange_rate")
    return {
        "amount": rounded(body.positive("amount"), invoice.currency),
        "date": body.date("payment_date"),
        "method": body.choice("payment_method", *_METHODS),
        "account": account,
        "rate": ONE if account.currency == invoice.currency else rate,
        "memo": None if body.data.get("memo") is None else body.text("memo"),
    }
