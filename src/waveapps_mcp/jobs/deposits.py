"""Settling invoices from a deposit that is already in the books."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.deposits import BookDepositFee, PayFromDeposit, ReplaceDeposit, Turn, parts_noted
from waveapps_mcp.books.invoice_lists import InvoiceFilter, all_invoices
from waveapps_mcp.books.invoice_payments import Method, paying, require_payable
from waveapps_mcp.books.invoices import Invoice, find_invoice, read_invoices
from waveapps_mcp.books.kinds import kind_of, new_id
from waveapps_mcp.books.steps import Create, Step
from waveapps_mcp.books.transaction_drafts import new_line
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import all_transactions, get_transaction, transactions_by_id
from waveapps_mcp.books.transaction_rules import require_allowed
from waveapps_mcp.books.transaction_writes import steps_to_create
from waveapps_mcp.books.transactions import Line, LineAccount, Transaction
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import Ambiguous, InvalidInput, NotFound
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.records import MAX_CANDIDATES, Record
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.text import counted
from waveapps_mcp.core.views import Json
from waveapps_mcp.jobs.categorizing import open_in
from waveapps_mcp.statements.suggestions import InvoiceFit, could_be_a_fee, invoices_fitting

SEARCHED_DAYS = 120  # For a deposit that is given by its amount.

# The likelier kind of account first. Professional or legal fees are neither.
_FEE_ACCOUNTS = (r"(merchant|processing|transaction)\b.*\b(fees?|charges?)$", r"bank\b.*\b(fees?|charges?)$")
_IF_IT_STOPS = "If this stops part-way, the account counts the money twice until it is finished or undone."


@dataclass(frozen=True)
class Terms:
    invoices: Sequence[str]
    fee: Decimal | None = None
    fee_account: str | None = None
    method: Method = "bank_transfer"


def fee_account_in(chart: Iterable[Account], currency: str) -> Account | None:
    """The one account that is evidently for such fees."""
    expenses = [each for each in chart if each.active and each.account_type == "expense" and each.currency == currency]
    by_subtype = [each for each in expenses if each.subtype == "PAYMENT_PROCESSING_FEES"]
    by_name = ([each for each in expenses if re.search(name, each.name, re.IGNORECASE)] for name in _FEE_ACCOUNTS)
    found = next(filter(None, (by_subtype, *by_name)), [])
    return found[0] if len(found) == 1 else None


def fit_view(fit: InvoiceFit, currency: str) -> Json:
    invoices = [
        {"invoiceNumber": each.number, "customer": each.customer, "amountDue": Money(each.amount_due, currency)}
        for each in fit.invoices
    ]
    return {"invoices": invoices, "fee": Money(fit.fee, currency) or None}


def matching_call(deposit_id: str, fit: InvoiceFit, currency: str) -> Json:
    fee = Money(fit.fee, currency).text if fit.fee else None
    arguments = {"transactionId": deposit_id, "invoiceIds": [each.id for each in fit.invoices], "fee": fee}
    return {"tool": "wave_match_deposit", "arguments": arguments}


async def deposit_of(books: Books, amount: Decimal) -> Transaction:
    start = books.today - timedelta(days=SEARCHED_DAYS)
    rows = await all_transactions(books, Filter(start, direction="DEPOSIT", min_amount=amount, max_amount=amount))
    found = [row for row in rows if row.direction == "DEPOSIT" and not row.is_payment]
    if not found:
        paid = " other than an invoice's payment" if any(row.is_payment for row in rows) else ""
        raise NotFound(
            f"There is no deposit of {amount}{paid} since {start}. Give an older one's transactionId. "
            "If the money is not in the books yet, use wave_record_invoice_payment."
        )
    if len(found) > 1:
        listed = "; ".join(f"{row.label} (id {row.id})" for row in found[-MAX_CANDIDATES:])
        raise Ambiguous(f"{len(found)} deposits have that amount: {listed}. Give the transactionId of one.")
    return await get_transaction(books, found[0].id)


async def suggest_invoices(books: Books, deposit: Transaction) -> Plan:
    await _account_of(books, deposit)
    currency = deposit.currency
    invoices = open_in(currency, await all_invoices(books, InvoiceFilter(status="unpaid")))
    fits = invoices_fitting(deposit.amount.amount, deposit.date, deposit.description or "", invoices)
    suggestions = [fit_view(fit, currency) | {"settle": matching_call(deposit.id, fit, currency)} for fit in fits]
    summary = (
        "Nothing was written. The likeliest fit is first: check it with the person, then make its call."
        if fits
        else f"None of {counted(len(invoices), 'open invoice')} in {currency} fits it. Name them in invoiceIds."
    )
    return Plan(summary, result={"deposit": _view(deposit), "suggestions": suggestions})


async def plan_match(books: Books, deposit: Transaction, terms: Terms) -> Plan:
    account, currency = await _account_of(books, deposit), deposit.currency
    earlier = await _former_parts(books, deposit)
    named = await together(find_invoice(books, each) for each in terms.invoices)
    invoices = list({invoice.id: invoice for invoice in named}.values())
    for invoice in invoices:
        if invoice.currency != currency:
            raise _foreign(f"Invoice {invoice.invoice_number}", invoice.currency)
        require_payable(invoice.row, invoice.amount_due)
    terms = _with_its_own_fee(deposit, terms)
    fee = _fee(deposit, total((invoice.amount_due for invoice in invoices), currency), len(invoices), terms)
    shares = list(zip(invoices, _shares(deposit.amount + fee, invoices), strict=True))
    payments = [paying(invoice.row, amount, account, deposit.date, terms.method).record for invoice, amount in shares]

    steps: list[Step] = []
    for payment in payments:
        steps.append(PayFromDeposit(payment, Turn(deposit, earlier), () if steps else tuple(payments[1:])))
        earlier += (payment.id,)
    fee_row = await _fee_row(books, deposit, account, fee, terms) if fee else None
    if fee_row:
        creation, *edits = steps_to_create(books, fee_row)
        assert isinstance(creation, Create)
        steps += [BookDepositFee(creation.record, Turn(deposit, earlier)), *edits]
    steps.append(ReplaceDeposit(deposit, tuple(payments), (fee_row.id,) if fee_row else ()))

    paid = [
        {"invoiceNumber": invoice.invoice_number, "amount": amount, "leftToPay": (invoice.amount_due - amount) or None}
        for invoice, amount in shares
    ]
    category = fee_row and ", ".join(line.account_name for line in fee_row.lines)
    result = {
        "deposit": _view(deposit),
        "plan": {"payments": paid, "fee": fee or None, "feeCategory": category, "currency": currency},
        "advice": _IF_IT_STOPS,
    }
    numbers = ", ".join(str(invoice.invoice_number) for invoice in invoices)
    less = f", less a fee of {fee}," if fee else ""
    summary = f"Pay invoice{'s' * (len(invoices) > 1)} {numbers}{less} from the deposit {deposit.label}"
    return Plan(summary, steps, result=result, outline=_outline(deposit, account, shares, fee_row))


def _outline(
    deposit: Transaction, account: Account, shares: Sequence[tuple[Invoice, Money]], fee_row: Transaction | None
) -> list[str]:
    def booked(line: Line) -> str:
        taxes = "".join(f", with {tax.amount} of {tax.name}" for tax in line.taxes)
        return f"{line.amount} in {line.account_name}{taxes}"

    lines = []
    for invoice, amount in shares:
        left = invoice.amount_due - amount
        outcome = f"leaves {left} owing" if left else "settles it"
        lines.append(f"Invoice {invoice.invoice_number} for {invoice.customer.name} is paid {amount}, which {outcome}.")
    lines += [f"The fee is booked as {booked(line)}." for line in (fee_row.lines if fee_row else ())]
    lines += [f"Deleting the deposit removes {booked(line)}." for line in deposit.lines if line.item_type == "CREDIT"]
    return [*lines, f"The balance of {account.name} stays the same."]


async def _account_of(books: Books, deposit: Transaction) -> Account:
    """Refuses a deposit that payments can't replace."""
    label = deposit.label
    if deposit.direction != "DEPOSIT" or not deposit.account:
        raise InvalidInput(f"{label} is not money paid into an account. Give the deposit's transactionId.")
    if deposit.is_payment:
        raise InvalidInput(f"{label} is already the payment of an invoice or bill, so there is nothing to match.")
    if deposit.is_transfer:
        raise InvalidInput(f"{label} is half of a transfer, and deleting it may delete the other. Change it in Wave.")
    if deposit.reconciled:
        raise InvalidInput(f"{label} is reconciled in Wave, and replacing it would undo that. Match it in Wave.")
    require_allowed(deposit, "canDelete")
    received = [line for line in deposit.lines if line.item_type == "CREDIT"]
    if len(received) > 1 and (other := next((line for line in received if line.account_type != "income"), None)):
        raise InvalidInput(
            f"{label} is split, and its {other.amount} in {other.account_name} is no sale, so it would be lost. Record "
            "that part as a transaction of its own and take it out of the deposit, then match the rest."
        )
    for currency in (deposit.currency, *(line.account.currency for line in deposit.all_lines if line.account)):
        if currency != books.currency:
            raise _foreign(label, currency)
    account = await ACCOUNTS.find_live(books, deposit.account.id)
    if not account.is_payment:
        raise InvalidInput(f"{label} is in {account.name}, which can't receive invoice payments. Match it in Wave.")
    return account


def _foreign(what: str, currency: str) -> InvalidInput:
    return InvalidInput(
        f"{what} involves {currency}, and a rounded exchange rate could move the balance. Match it in Wave."
    )


async def _former_parts(books: Books, deposit: Transaction) -> tuple[str, ...]:
    """The ids of what earlier attempts recorded. Any that is still there must be finished or undone with its change."""
    noted = parts_noted(books, deposit)
    invoices, fees = await asyncio.gather(
        read_invoices(books, set(filter(None, noted.values()))),
        transactions_by_id(books, [part_id for part_id, invoice_id in noted.items() if not invoice_id]),
    )
    left: list[Record] = [*(payment for each in invoices for payment in each.payments if payment.id in noted), *fees]
    if left:
        raise InvalidInput(
            f"An earlier attempt at this deposit has recorded the {kind_of(left[0]).label(left[0])}. Find it with "
            "wave_list_changes, then finish it with wave_apply_change or take it back with wave_undo_change."
        )
    return tuple(noted)


def _deductions(deposit: Transaction) -> tuple[Line, ...]:
    return tuple(line for line in deposit.lines if line.item_type == "DEBIT" and line.amount)


def _with_its_own_fee(deposit: Transaction, terms: Terms) -> Terms:
    """A fee that has been split out of the deposit is kept as it was booked, with its category and tax."""
    if not (lines := _deductions(deposit)):
        return terms
    fee = total((line.amount for line in lines), deposit.currency)
    if terms.fee not in (None, fee.amount) or terms.fee_account:
        raise InvalidInput(
            f"The deposit already has a fee of {fee} in {lines[0].account_name}, which is kept. "
            "Leave out fee and feeAccountId, or first change its lines with wave_update_transaction."
        )
    return replace(terms, fee=fee.amount)


async def _fee_row(books: Books, deposit: Transaction, account: Account, fee: Money, terms: Terms) -> Transaction:
    lines = _deductions(deposit) or (new_line(await _fee_account(books, terms.fee_account), fee, "DEBIT"),)
    description = f"Fee on {deposit.description or 'deposit'}"
    return Transaction(new_id(), deposit.date, description, fee, "WITHDRAWAL", LineAccount.of(account), lines)


def _fee(deposit: Transaction, due: Money, count: int, terms: Terms) -> Money:
    short = due - deposit.amount
    fee = short if terms.fee is None else Money.exact(terms.fee, deposit.currency)
    if short.amount < 0 or short < fee:
        with_fee = f" and a fee of {fee}" if fee.amount > 0 else ""
        raise InvalidInput(
            f"The deposit of {deposit.amount}{with_fee} is more than the {due} due. "
            "Name every invoice that it pays, or leave invoiceIds out for suggestions."
        )
    if terms.fee is None and short and not could_be_a_fee(short.amount, due.amount, count):
        raise Ambiguous(
            f"The deposit is {short} short of the {due} due, which is a lot for a fee. Give fee: {short.text} if it "
            "is one, or the true fee (0 for none) to leave the rest owing on the last invoice."
        )
    if terms.fee_account and not fee:
        raise InvalidInput("feeAccountId can't be used when there is no fee. Leave it out.")
    return fee


def _shares(received: Money, invoices: Sequence[Invoice]) -> list[Money]:
    """Each invoice in full, but the last, which gets what is left."""
    shares = [invoice.amount_due for invoice in invoices[:-1]]
    left = received - total(shares, received.currency)
    if left.amount <= 0:
        raise InvalidInput(
            f"Nothing of the deposit is left for invoice {invoices[-1].invoice_number}. "
            "Invoices are paid in the order given: leave out those that it doesn't pay."
        )
    return [*shares, left]


async def _fee_account(books: Books, wanted: str | None) -> Account:
    if not wanted:
        if found := fee_account_in(await ACCOUNTS.all(books), books.currency):
            return found
        raise Ambiguous("Which expense is the fee? Give feeAccountId. wave_list_accounts lists them.")
    account = await ACCOUNTS.find_live(books, wanted)
    if account.account_type != "expense":
        raise InvalidInput(f"{account.name} is not an expense account, so the fee can't go there. Choose another.")
    return account


def _view(deposit: Transaction) -> Json:
    return {key: value for key, value in deposit.brief().items() if key not in ("direction", "lines")} | {
        "categories": [line.account_name for line in deposit.lines]
    }
