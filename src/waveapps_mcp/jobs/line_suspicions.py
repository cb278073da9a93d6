"""Ways in which a line that matches nothing may be in the books all the same: as an invoice, a bill or payments."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.bills import Bill, BillFilter, all_bills
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import InvoiceFilter, InvoiceRow, all_invoices
from waveapps_mcp.books.reconciliations import on_statements
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import all_transactions
from waveapps_mcp.books.transactions import LineAccount, Transaction
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.progress import report
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.text import counted
from waveapps_mcp.jobs.categorizing import open_in
from waveapps_mcp.jobs.reconciling import Comparison
from waveapps_mcp.statements.likeness import ALIKE, likeness
from waveapps_mcp.statements.matching import LOOK_AROUND_DAYS, Match, Missing
from waveapps_mcp.statements.model import StatementLine
from waveapps_mcp.statements.pairing import CLOSE_DAYS
from waveapps_mcp.statements.suggestions import InvoiceFit, OpenInvoice, could_be_a_fee, invoices_fitting, is_telling
from waveapps_mcp.statements.sums import MOST_SEARCHED, SETTLING

MOST_BOOKED = 200  # Uncategorised rows that are tried against open invoices.
BILL_AGE = timedelta(days=365)
NAMED = 0.8  # The likeness of a description that has every word of a name.
RATE_DRIFT = Decimal("1.1")
_UNLESS = "If it is something else, a correction can add it."


def uncategorised_deposits(found: Comparison) -> list[Match]:
    return [
        match
        for match in found.matching.matched
        if match.line.amount > 0 and len(match.entries) == 1 and found.rows[match.entries[0].id].is_uncategorized
    ][-MOST_BOOKED:]


async def payable_by(books: Books, found: Comparison, lines: Sequence[Missing | Match]) -> list[InvoiceRow]:
    """The unpaid invoices, unless none of these lines could be a customer's payment."""
    takes_payments = found.account.account_type == "asset" and found.account.currency == books.currency
    if takes_payments and any(each.line.amount > 0 for each in lines):
        return await all_invoices(books, InvoiceFilter(status="unpaid"))
    return []


async def invoices_paid(
    books: Books, unpaid: Sequence[InvoiceRow], lines: Sequence[Missing | Match], transfers: Collection[str]
) -> list[tuple[Missing | Match, list[InvoiceFit]]]:
    """The deposits among these lines that fit open invoices."""
    deposits, invoices = [each for each in lines if each.line.amount > 0], open_in(books.currency, unpaid)
    if not deposits or not invoices:
        return []

    def fits_of(each: Missing | Match) -> list[InvoiceFit]:
        fits = invoices_fitting(each.line.amount, each.line.date, each.line.description, invoices)
        fits = [fit for fit in fits if is_telling(fit, each.line.description, len(invoices))]
        # A customer's payment can be worded like a transfer, but then it is exact or names them.
        return [fit for fit in fits if each.key not in transfers or fit.is_named or not fit.fee]

    report("Looking for invoices that deposits pay")
    return await asyncio.to_thread(lambda: [(each, fits) for each in deposits if (fits := fits_of(each))])


async def reasons_to_hold(
    books: Books, found: Comparison, unpaid: Sequence[InvoiceRow], lines: Sequence[Missing], transfers: Collection[str]
) -> dict[str, str]:
    """By key. The lines are in order of date."""
    others = [each for each in lines if each.key not in transfers]
    deposits = [each for each in others if each.line.amount > 0]
    payments, customers, bills, misplaced = await together(
        [
            _recorded_as_payments(books, found, deposits),
            _from_debtors(unpaid, deposits),
            _paying_bills(books, found, [each for each in others if each.line.amount < 0]),
            _in_another_account(books, found, others),
        ]
    )
    surer = misplaced | _paid_on_another_day(found, others)
    return _inside_the_balance(found, lines) | customers | bills | surer | payments


def _inside_the_balance(found: Comparison, lines: Sequence[Missing]) -> dict[str, str]:
    """Adding them would spoil a balance that agrees, as when a month's takings were entered as one total."""
    proof = found.proof
    if not proof or not proof.is_proved:
        return {}
    if not sum(each.line.amount for each in found.matching.missing if each.line.date <= proof.date):
        return {}
    reason = f"The balance agrees without it, so the books may have it in another form. {_UNLESS}"
    return {each.key: reason for each in lines if each.line.date <= proof.date}


def _paid_on_another_day(found: Comparison, lines: Sequence[Missing]) -> dict[str, str]:
    """An invoice or bill is often marked paid weeks from the day that the money moved."""
    used = _accounted_for(found)
    rows = [row for row in found.rows.values() if row.is_payment and row.id in found.entries and row.id not in used]
    return {
        key: f"It fits the payment {row.label} (id {row.id}). If that is misdated, a correction matches it. {_UNLESS}"
        for key, row in _twins(found, lines, rows, lambda line, row: abs(line.date - row.date).days <= LOOK_AROUND_DAYS)
    }


async def _in_another_account(books: Books, found: Comparison, lines: Sequence[Missing]) -> dict[str, str]:
    """Something typed in, or a bill's payment, may have been put on the wrong account."""
    if not lines:
        return {}
    days = Period(lines[0].line.date, lines[-1].line.date).widened(CLOSE_DAYS)
    rows = [
        row
        for row in await all_transactions(books, Filter(days.start, days.end))
        if row.account and row.account.id != found.account.id and not row.is_transfer
    ]
    confirmed = on_statements(books, rows)

    def fits(line: StatementLine, row: Transaction) -> bool:
        is_alike = (row.is_payment and line.amount < 0) or likeness(line.description, row.description or "") >= ALIKE
        return is_alike and abs(line.date - row.date).days <= CLOSE_DAYS

    return {
        key: f"It fits {row.label} (id {row.id}) in {row.account and row.account.name}. "
        f"If that is the wrong account, move it, and it will match. {_UNLESS}"
        for key, row in _twins(found, lines, [row for row in rows if row.id not in confirmed], fits)
    }


def _twins(
    found: Comparison,
    lines: Sequence[Missing],
    rows: Iterable[Transaction],
    fits: Callable[[StatementLine, Transaction], bool],
) -> Iterator[tuple[str, Transaction]]:
    """Each row stands for one line of its amount at most, and none does that a bank has vouched for as it is."""
    by_amount: dict[Money, list[Transaction]] = defaultdict(list)
    for row in rows:
        if not (row.reconciled or row.is_from_feed or row.origin == "MANUAL"):
            by_amount[row.signed].append(row)
    for each in lines:
        alike = by_amount[found.money(each.line.amount)]
        if near := [(abs(row.date - each.line.date), at) for at, row in enumerate(alike) if fits(each.line, row)]:
            yield each.key, alike.pop(min(near)[1])


def _accounted_for(found: Comparison) -> set[str]:
    matched = {entry.id for match in found.matching.matched for entry in match.entries}
    return matched | {entry.id for _, entry in found.matching.elsewhere}


async def _from_debtors(unpaid: Sequence[InvoiceRow], lines: Sequence[Missing]) -> dict[str, str]:
    """Part of an invoice, or one in another currency, fits by no amount. Its income is booked already all the same."""
    by_customer: dict[str, list[InvoiceRow]] = defaultdict(list)
    for invoice in unpaid:
        by_customer[invoice.customer.name or ""].append(invoice)

    def reason(line: StatementLine) -> str | None:
        for name, invoices in by_customer.items():
            if likeness(line.description, name) < NAMED:
                continue
            issued = [each for each in invoices if each.owed.amount > 0 and each.invoice_date <= line.date]
            if line.amount <= sum(each.owed.amount * each.exchange_rate for each in issued) * RATE_DRIFT:
                return (
                    f"It names {name}, who owes {issued[0].owed} on invoice {issued[0].invoice_number}. "
                    f"If it pays an invoice, use wave_record_invoice_payment, and it will match. {_UNLESS}"
                )
        return None

    return await asyncio.to_thread(lambda: {each.key: why for each in lines if (why := reason(each.line))})


async def _paying_bills(books: Books, found: Comparison, lines: Sequence[Missing]) -> dict[str, str]:
    """A bill has booked its expense already. One payment may settle a vendor's oldest bills together."""
    if not lines:
        return {}
    bills = await all_bills(books, BillFilter(lines[0].line.date - BILL_AGE, lines[-1].line.date))
    runs: dict[tuple[str | None, str], list[Bill]] = defaultdict(list)
    earliest: dict[Money, list[Bill]] = {}
    for bill in sorted((each for each in bills if each.is_unpaid), key=lambda each: each.bill_date):
        run = runs[bill.vendor_id, bill.amount_due.currency]
        run.append(bill)
        earliest.setdefault(bill.amount_due, [bill])
        earliest.setdefault(total((each.amount_due for each in run), bill.amount_due.currency), list(run))
    return {
        each.key: f"It fits the unpaid bill{'s' * (len(paid) > 1)} of {', '.join(str(e.bill_date) for e in paid[:5])} "
        f"from {paid[0].vendor_name or 'a vendor'}. Record that payment in Wave, and it will match. {_UNLESS}"
        for each in lines
        if (paid := earliest.get(found.money(-each.line.amount))) and paid[-1].bill_date <= each.line.date
    }


async def _recorded_as_payments(books: Books, found: Comparison, lines: Sequence[Missing]) -> dict[str, str]:
    """Invoices may have been marked paid without the processor's fee, or into another account."""
    receivable = tuple(each for each in await ACCOUNTS.all(books) if each.subtype == "RECEIVABLE_INVOICES")
    if not lines or not receivable:
        return {}
    start, end = lines[0].line.date + timedelta(min(SETTLING)), lines[-1].line.date + timedelta(max(SETTLING))
    rows = await all_transactions(books, Filter(start, end, direction="DEPOSIT", categories=receivable))
    used = _accounted_for(found)
    by_account: dict[LineAccount, dict[date, list[Transaction]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.account and row.id not in used and row.currency == books.currency:
            by_account[row.account][row.date].append(row)

    def reason(line: StatementLine) -> str | None:
        for account, by_day in by_account.items():
            days = [by_day[day] for offset in SETTLING if (day := line.date + timedelta(offset)) in by_day]
            is_ours = account.id == found.account.id
            if not (paid := _payments_behind(line, days, allows_fee=is_ours or account.subtype == "MONEY_IN_TRANSIT")):
                continue
            due = found.money(_total(paid))
            fee = due - found.money(line.amount)
            remedy = (
                "Book the fee with wave_create_transaction, and it will match." if fee else "A correction matches it."
            )
            if not is_ours:
                remedy = f"They are in {account.name}: move them, or record the transfer from there, in Wave."
            what = f"{counted(len(paid), 'invoice payment')} of {due} from {paid[0].date}"
            return f"It fits {what}{f', less a fee of {fee}' if fee else ''}. {remedy} {_UNLESS}"
        return None

    return await asyncio.to_thread(lambda: {each.key: why for each in lines if (why := reason(each.line))})


def _payments_behind(line: StatementLine, days: list[list[Transaction]], *, allows_fee: bool) -> list[Transaction]:
    """`days` are one account's, nearest first. Another bank's payments are its own deposits, unless they fit well."""
    rows = {row.id: row for day in days for row in day[:MOST_SEARCHED]}
    for day in days:
        due = _total(day)
        if due == line.amount or (allows_fee and could_be_a_fee(due - line.amount, due, len(day), Decimal(0))):
            return day
    # A payment is fitted just as the invoice that it paid would have been.
    owed = [OpenInvoice(row.id, "", row.description or "", row.date, row.amount.amount) for row in rows.values()]
    for fit in invoices_fitting(line.amount, line.date, line.description, owed[:MOST_SEARCHED]):
        if allows_fee or fit.is_named or not fit.fee:
            return [rows[each.id] for each in fit.invoices]
    return []


def _total(rows: Iterable[Transaction]) -> Decimal:
    return sum((row.amount.amount for row in rows), Decimal(0))
