"""The mutations that send email, and customer statements. Mail goes to the outbox."""

from functools import partial

from ..business import Business
from ..errors import NotFound, Refused
from ..links import share_link
from ..records import Customer, Invoice, Payment, Record, Statement, encode_id
from ..wire import Json
from ..world import Email, World
from . import document_views, estimates
from .inputs import Mutations, check_email
from .views import Views

MOST_RECIPIENTS = 10


def _send(world: World, books: Business, kind: str, record: Record, input: Json) -> None:
    if not 1 <= len(input["to"]) <= MOST_RECIPIENTS:
        raise Refused(f"Give between 1 and {MOST_RECIPIENTS} recipients.", "to")
    for address in input["to"]:
        check_email(address, "to")
    asked = input.get("fromAddress")
    senders = [s.email for s in books.senders if s.verified and (s.default if asked is None else s.email == asked)]
    if not senders:
        raise Refused("The sender's address has not been verified.", "fromAddress")
    email = Email(kind, input["to"], input.get("subject"), input.get("message"), senders[0], record)
    email.cc_myself, email.include_attachments = bool(input.get("ccMyself")), bool(input.get("includeAttachments"))
    email.attach_pdf = bool(input.get("attachPDF") or input.get("attachPdf"))
    world.outbox.append(email)


def _approved_invoice(world: World, input: Json) -> tuple[Business, Invoice]:
    books, invoice = world.find(Invoice, input["invoiceId"])
    if invoice.draft:
        raise Refused("The invoice must be approved first.", "invoiceId")
    return books, invoice


def _send_invoice(world: World, input: Json) -> Json:
    books, invoice = _approved_invoice(world, input)
    _send(world, books, "invoice", invoice, input)
    books.edit(invoice, last_sent=books.clock.now(), last_sent_via="email")
    return {"invoice": document_views.invoice(Views(books), invoice)}


def _remind(world: World, input: Json) -> Json:
    """Emails at once. Nothing says that it shows on the invoice, so here it leaves no trace there."""
    books, invoice = _approved_invoice(world, input)
    if invoice.amount_due <= 0:
        raise Refused("Nothing is owing on this invoice.", "invoiceId")
    _send(world, books, "reminder", invoice, input)
    return {"invoiceReminder": {"id": encode_id(f"Business:{books.id};InvoiceReminder:{next(world.serials)}")}}


def _send_receipt(world: World, input: Json) -> Json:
    books, invoice = _approved_invoice(world, input)
    payment = books.by_gid(Payment, input["invoicePaymentId"])
    if payment is None or payment.document is not invoice:
        raise NotFound("InvoicePayment could not be found.")
    _send(world, books, "receipt", payment, input)
    return {}


def _send_estimate(world: World, input: Json) -> Json:
    books, estimate = estimates.open_estimate(world, input)
    _send(world, books, "estimate", estimate, input)
    estimates.note_sent(books, estimate, "WAVE")
    return estimates.answer(books, estimate)


def _create_statement(key: str, world: World, input: Json) -> Json:
    books, customer = world.find(Customer, input["customerId"])
    start, end = input.get("fromDate"), input.get("toDate", books.today)
    if start and start > end:
        raise Refused("The start date cannot be after the end date.", "fromDate")
    statement = books.save(Statement(customer=customer, start=start, end=end))
    link = share_link(world, statement)
    return {key: {"id": statement.gid, "reportDate": end, "fromDate": start, "toDate": end, "shareLink": link}}


def _send_statement(of_activity: bool, world: World, input: Json) -> Json:
    books, statement = world.find(Statement, input["id"])
    if bool(statement.start) != of_activity:
        raise NotFound("Statement could not be found.")
    _send(world, books, "statement", statement, input)
    return {}


MUTATIONS: Mutations = {
    "invoiceSend": _send_invoice,
    "invoiceReminderCreate": _remind,
    "invoicePaymentReceiptSend": _send_receipt,
    "estimateSend": _send_estimate,
    "outstandingInvoicesStatementCreate": partial(_create_statement, "outstandingInvoicesStatement"),
    "outstandingInvoicesStatementSend": partial(_send_statement, False),
    "accountActivityStatementCreate": partial(_create_statement, "accountActivityStatement"),
    "accountActivityStatementSend": partial(_send_statement, True),
}
