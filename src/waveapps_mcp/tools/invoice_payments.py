"""Payments on invoices."""

from dataclasses import replace

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_payments import (
    Method,
    deposit_like,
    paying,
    payment_account,
    payment_on,
    require_payable,
)
from waveapps_mcp.books.invoices import find_invoice
from waveapps_mcp.books.kinds import kind_of
from waveapps_mcp.books.steps import Delete, Undo
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.money import Money
from waveapps_mcp.tools.arguments import Creating, Day, Id, Name, Positive, Writing, described
from waveapps_mcp.tools.declaration import Effect, tool


class RecordInvoicePayment(Creating):
    invoice_id: Id
    amount: Positive | None = described("In the invoice's currency. Default: all that is due", None)
    payment_account_id: Id | None = None
    payment_date: Day | None = None
    payment_method: Method = "bank_transfer"
    exchange_rate: Positive | None = described("Account currency per unit of the invoice's, if they differ", None)
    memo: Name | None = None


@tool("invoices", Effect.CREATE, undo=Undo.EXACT, essential=True)
async def wave_record_invoice_payment(books: Books, args: RecordInvoicePayment) -> Plan:
    """Record money received for an invoice; charges nobody.

    If the deposit is already among the transactions, use wave_match_deposit, or it is counted twice.
    """
    invoice = (await find_invoice(books, args.invoice_id)).row
    currency = invoice.total.currency
    amount = Money.exact(args.amount, currency) if args.amount else invoice.amount_due
    require_payable(invoice, amount)  # Before asking which account, which would then be a wasted question.
    account = await payment_account(books, args.payment_account_id, currency, args.exchange_rate)
    day = args.payment_date or books.today
    step = paying(invoice, amount, account, day, args.payment_method, args.exchange_rate, args.memo)
    if deposit := await deposit_like(books, step.record, account):
        step = replace(step, twin=deposit.label)
    return Plan(f"Record {amount} from {invoice.customer.name} for invoice {invoice.invoice_number}", [step])


class DeleteInvoicePayment(Writing):
    invoice_id: Id
    payment_id: Id | None = described("Needed if it has several", None)


@tool("invoices", Effect.DELETE, undo=Undo.RECREATES)
async def wave_delete_invoice_payment(books: Books, args: DeleteInvoicePayment) -> Plan:
    """Remove a payment from an invoice and its account. Refunds nobody."""
    invoice = await find_invoice(books, args.invoice_id)
    payment = payment_on(books, invoice, args.payment_id)
    return Plan(f"Delete the {kind_of(payment).label(payment)}", [Delete(payment)], result={"invoiceId": invoice.id})
