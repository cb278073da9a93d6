"""Recording and removing payments on invoices. Wave stops neither an overpayment nor a repeat, so we do."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal, get_args

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_emails import SendReceipt
from waveapps_mcp.books.invoice_lists import InvoiceRow
from waveapps_mcp.books.invoices import Invoice, Payment, read_invoice, read_invoices
from waveapps_mcp.books.kinds import Kind, new_id, reading_before_sending
from waveapps_mcp.books.pricing import ONE, rate_between
from waveapps_mcp.books.steps import Create, Outcome, Step
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import all_transactions
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.errors import Ambiguous, InvalidInput, NotFound, Stale
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import MAX_CANDIDATES
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.ids import unwrapped

Method = Literal["bank_transfer", "cash", "cheque", "credit_card", "paypal", "other"]

DEPOSITED_BEFORE = timedelta(days=14)
DEPOSITED_AFTER = timedelta(days=7)


@dataclass(frozen=True)
class RecordPayment(Create[Payment]):
    name = "record_payment"
    twin: str | None = field(default=None, kw_only=True)  # The label of a deposit that may be this money already.

    def preview(self) -> Json:
        payment = self.record
        action = f"Record a {_label(payment)} into {payment.payment_account.name}"
        warning = (
            f"The account already has the deposit {self.twin}. If that is this money, a payment would count it "
            "twice: settle the invoice from the deposit instead, with wave_match_deposit."
        )
        return super().preview() | {"action": action, "warnings": [warning] if self.twin else []}

    def cautions(self) -> list[str]:
        return ["may count a deposit twice"] if self.twin else []

    def report(self, outcome: Outcome) -> Json:
        return super().report(outcome) | {"amountDue": outcome.made and outcome.made.invoice_amount_due}


def paying(
    invoice: InvoiceRow,
    amount: Money,
    account: Account,
    day: date,
    method: Method = "bank_transfer",
    rate: Decimal | None = None,
    memo: str | None = None,
) -> RecordPayment:
    """The step that records a payment. It is refused now, and again when applied, unless that much is owed."""
    require_payable(invoice, amount)
    if not account.is_payment:
        raise InvalidInput(f"{account.name!r} can't receive invoice payments. Choose a bank or cash account.")
    rate = rate_between(amount.currency, account.currency, rate)
    return RecordPayment(
        Payment(new_id(), invoice.id, amount, day, method, account.ref, rate, memo, invoice.invoice_number)
    )


async def deposit_like(books: Books, payment: Payment, account: Account) -> Transaction | None:
    """A deposit of that amount, as income or uncategorised. A payment's date is often only the day it was noticed."""
    amount = Money(payment.amount.amount * payment.exchange_rate, account.currency).rounded().amount
    day = payment.payment_date
    wanted = Filter(
        day - DEPOSITED_BEFORE,
        day + DEPOSITED_AFTER,
        account=account,
        direction="DEPOSIT",
        min_amount=amount,
        max_amount=amount,
    )
    found = [
        row
        for row in await all_transactions(books, wanted)
        if row.direction == "DEPOSIT" and any(line.account_type == "income" for line in row.lines)
    ]
    return min(found, key=lambda row: abs(row.date - day), default=None)


def require_payable(invoice: InvoiceRow, amount: Money) -> None:
    number = invoice.invoice_number
    if not invoice.approved:
        raise InvalidInput(f"Invoice {number} is a draft, so it can't be paid. Approve it with wave_approve_invoice.")
    if invoice.amount_due.amount <= 0:
        raise InvalidInput(f"Invoice {number} is already paid in full. See its payments with wave_get_invoice.")
    if invoice.amount_due < amount:
        raise InvalidInput(
            f"{amount} would overpay invoice {number}, which has {invoice.amount_due} left to pay. Record that or less."
        )


async def payment_account(books: Books, wanted: str | None, currency: str, rate: Decimal | None) -> Account:
    """The account that was named, or the only one that the money could have gone into."""
    if wanted:
        return await ACCOUNTS.find_live(books, wanted)
    accounts = [account for account in await ACCOUNTS.fresh(books) if account.is_payment and account.active]
    converted = rate not in (None, ONE)
    fitting = [account for account in accounts if (account.currency != currency) == converted] or accounts
    if len(fitting) == 1:
        return fitting[0]
    if not fitting:
        raise InvalidInput("No account can receive invoice payments. Add a bank or cash account in Wave.")
    listed = "; ".join(f"{account.name} ({account.currency})" for account in accounts[:MAX_CANDIDATES])
    raise Ambiguous(f"Which account did the money go into? Give paymentAccountId, one of: {listed}.")


def payment_on(books: Books, invoice: Invoice, wanted: str | None) -> Payment:
    """The payment with this id or, with none given, the invoice's only one."""
    payment_id = wanted and unwrapped(wanted, books.id, "InvoicePayment")
    found = [payment for payment in invoice.payments if payment_id in (None, payment.id)]
    if len(found) == 1:
        return found[0]
    if not invoice.payments:
        raise NotFound(f"Invoice {invoice.invoice_number} has no payments. Check that it is the invoice you mean.")
    listed = "; ".join(f"{each.amount} on {each.payment_date} (id {each.id})" for each in invoice.payments)
    if found:
        raise Ambiguous(f"Invoice {invoice.invoice_number} has {len(found)} payments: {listed}. Give paymentId.")
    raise NotFound(f"Invoice {invoice.invoice_number} has no payment {wanted!r}. Give the id of one of: {listed}.")


class PaymentKind(Kind[Payment]):
    name = "payment"
    record = Payment

    def label(self, record: Payment) -> str:
        return _label(record)

    async def read(self, books: Books, known: Sequence[Payment]) -> list[Payment]:
        wanted = {payment.id for payment in known}
        return [payment for payment in await _beside(books, known) if payment.id in wanted]

    async def lookalikes(self, books: Books, drafts: Sequence[Payment]) -> list[list[str]]:
        def key(payment: Payment) -> Hashable:
            return payment.invoice_id, payment.amount, payment.payment_date

        stored = await _beside(books, drafts)
        return [[payment.id for payment in stored if key(payment) == key(draft)] for draft in drafts]

    async def create(self, books: Books, draft: Payment) -> str:
        body = {
            "amount": draft.amount.amount,
            "payment_date": draft.payment_date,
            "payment_method": draft.payment_method,
            "payment_account": {"id": int(draft.payment_account.id)},
            "exchange_rate": draft.exchange_rate,
            "memo": draft.memo,
        }
        with reading_before_sending():
            invoice = await read_invoice(books, draft.invoice_id)
        if invoice is None:
            raise Stale(f"Invoice {draft.invoice_number} has been deleted, so the payment was not recorded.")
        require_payable(invoice.row, draft.amount)
        return (await books.wave.write("POST", books.path("invoices", invoice.id, "payments"), body)).id()

    async def delete(self, books: Books, current: Payment) -> None:
        await books.wave.write("DELETE", books.path("invoices", current.invoice_id, "payments", current.id))

    def recreate(self, record: Payment) -> Sequence[Step]:
        method = record.payment_method if record.payment_method in get_args(Method) else "other"
        return [RecordPayment(replace(record, id=new_id(), payment_method=method, origin=None))]

    def posting(self, record: Payment) -> tuple[date, Hashable]:
        return record.payment_date, (record.amount, record.payment_account.id, record.exchange_rate)

    def whole_id(self, record: Payment) -> str:
        return record.invoice_id

    def losses(self, before: Payment, after: Payment | None) -> list[str]:
        online = [] if before.origin in (None, "manual") else [f"its origin ({before.origin})"]
        return ["any link to a bank feed row, a receipt or a reconciliation", *online]

    async def is_in_use(self, books: Books, record: Payment) -> bool:
        """REST doesn't say which transaction is the payment's, so any reconciled one of that day and account counts."""
        if record.id in books.notebook.last_sent(SendReceipt.name):
            return True
        day, account = record.payment_date, await ACCOUNTS.find(books, record.payment_account.id)
        return any(row.reconciled for row in await all_transactions(books, Filter(day, day, account=account)))


def _label(payment: Payment) -> str:
    return f"payment of {payment.amount} on {payment.payment_date} for invoice {payment.invoice_number}"


async def _beside(books: Books, payments: Sequence[Payment]) -> list[Payment]:
    """Every payment on the invoices that these belong to."""
    invoices = await read_invoices(books, (payment.invoice_id for payment in payments))
    return [payment for invoice in invoices for payment in invoice.payments]
