"""What a bookkeeper looks for before closing a period, and what has changed in it since."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.closed_periods import Closing, closings
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import InvoiceFilter, InvoiceRow, all_invoices
from waveapps_mcp.books.period_fingerprints import (
    LABEL_LENGTH,
    Posting,
    bills_in,
    changed_postings,
    figures_of,
    moved_figures,
    postings_of,
    stored_fingerprint,
)
from waveapps_mcp.books.reconciliations import (
    GROUPS_TOPIC,
    StatementBalance,
    account_balance,
    clearing_account,
    imported_ids,
    is_fee,
    on_statements,
)
from waveapps_mcp.books.report_figures import AccountBalances, account_balances
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import all_transactions
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money, total, totals_by_currency
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.views import Json
from waveapps_mcp.jobs.categorizing import Adviser
from waveapps_mcp.jobs.duplicates import DAYS_APART, Twins, source_of, suspected_twins, with_deposits_whole
from waveapps_mcp.jobs.period_proofs import Proof, prove_accounts
from waveapps_mcp.jobs.period_status import status_of

# Together these keep a result within its size.
UNCATEGORIZED_SHOWN = 50
OTHERS_SHOWN = 10


async def review_period(books: Books, period: Period, given: Sequence[StatementBalance]) -> Json:
    around = period.widened(DAYS_APART)  # A twin may lie just outside.
    nearby, invoices, unpaid, balances = await asyncio.gather(
        all_transactions(books, Filter(around.start, around.end)),
        all_invoices(books, InvoiceFilter(start=period.start, end=period.end)),
        all_invoices(books, InvoiceFilter(status="unpaid")),
        account_balances(books, period),
    )
    nearby.sort(key=_largest_first)
    rows = [row for row in nearby if row.date in period]
    closed = closings(books)
    proofs, uncategorized, clearing, changes = await asyncio.gather(
        prove_accounts(books, balances, given),
        _uncategorized(books, period, nearby, unpaid),
        _clearing(books, period, rows),
        _changes_since_closing(books, balances, closed, rows, invoices),
    )
    status = status_of(period, closed)
    overdue = [each for each in unpaid if each.invoice_date <= period.end and each.days_overdue(books.today)]
    dates = {"startDate": period.start, "endDate": period.end}
    return status | {
        "currency": books.currency,
        "transactionCount": len(rows),
        "readyToClose": None if status["status"] != "open" else _can_close(books, period, proofs),
        "changedSinceClosing": changes if any(each.overlap(period) for each in closed) else None,
        "accounts": proofs,
        "uncategorized": uncategorized,
        "duplicates": _duplicates(books, period, nearby),
        "transfersClearing": clearing,
        "unreviewed": _transactions(
            [row for row in rows if not row.reviewed and not row.is_uncategorized],
            {"fix": "wave_update_transactions with this filter and reviewed: true"}
            | {"filter": dates | {"reviewed": False, "uncategorized": False}},
        ),
        "missingReceipts": _transactions([row for row in rows if _lacks_receipt(row)], {"fix": "wave_attach_receipt"}),
        "draftInvoices": _invoices([each for each in invoices if not each.approved], "wave_approve_invoice"),
        "overdueInvoices": _invoices(overdue, "wave_chase_overdue"),
        "next": _next_step(books, period, status, proofs, changes),
    }


def _section[T](
    found: Sequence[T], amount: Callable[[T], Money], view: Callable[[T], Json], advice: Json, most: int = OTHERS_SHOWN
) -> Json:
    """The count and totals are of everything found, and the rows are the first of them."""
    if not found:
        return {"count": 0}
    return {
        "count": len(found),
        "totals": totals_by_currency(abs(amount(each)) for each in found),
        "rows": [view(each) for each in found[:most]],
        "notShown": len(found[most:]) or None,
        **advice,
    }


def _largest_first(row: Transaction) -> Decimal:
    """In the business's currency."""
    return -max((abs(line.business_amount.amount) for line in row.all_lines), default=Decimal(0))


def _transactions(rows: Sequence[Transaction], advice: Json) -> Json:
    return _section(rows, lambda row: row.amount, _brief, advice)


def _invoices(rows: Sequence[InvoiceRow], fix: str) -> Json:
    def view(row: InvoiceRow) -> Json:
        named = {"id": row.id, "invoiceNumber": row.invoice_number, "customer": row.customer.name}
        return named | {"dueDate": row.due_date, "amount": row.amount_due}

    rows = sorted(rows, key=lambda row: -row.amount_due.amount * row.exchange_rate)
    return _section(rows, lambda row: row.amount_due, view, {"fix": fix})


def _brief(row: Transaction) -> Json:
    """Money out is negative."""
    return {
        "id": row.id,
        "date": row.date,
        "description": (row.description or "")[:LABEL_LENGTH],
        "amount": row.signed,
        "account": row.account and row.account.name,
    }


async def _uncategorized(
    books: Books, period: Period, nearby: Sequence[Transaction], unpaid: Sequence[InvoiceRow]
) -> Json:
    rows = [row for row in nearby if row.date in period and (row.is_uncategorized or not row.lines)]
    if not rows:
        return {"count": 0}
    adviser = await Adviser.about(books, rows[:UNCATEGORIZED_SHOWN], nearby, unpaid)

    def amount(row: Transaction) -> Money:
        return total((line.amount for line in row.lines if line.is_uncategorized), row.currency) or row.amount

    def view(row: Transaction) -> Json:
        return _brief(row) | {"uncategorizedPart": None if amount(row) == row.amount else amount(row)} | adviser.on(row)

    fix = "One wave_update_transactions call, with rows of transactionId, categoryAccountId and any taxIds"
    more = ". Then review again for the rest" if len(rows) > UNCATEGORIZED_SHOWN else ""
    return _section(rows, amount, view, {"fix": fix + more}, UNCATEGORIZED_SHOWN)


def _duplicates(books: Books, period: Period, nearby: Sequence[Transaction]) -> Json:
    imported = imported_ids(books)
    on_statement = on_statements(books, nearby)
    found = [
        twins
        for twins in suspected_twins(
            with_deposits_whole(nearby, books.notebook.read(GROUPS_TOPIC)), imported, on_statement
        )
        if twins.first.date in period or twins.second.date in period
    ]
    found.sort(key=lambda twins: _largest_first(twins.first))

    def view(twins: Twins) -> Json:
        return {"pair": [_side(row, imported) for row in (twins.first, twins.second)]}

    fix = "If the person agrees that a pair is one payment, wave_delete_transaction"
    return _section(found, lambda twins: twins.first.amount, view, {"fix": fix})


def _side(row: Transaction, imported: Collection[str]) -> Json:
    return _brief(row) | {"source": source_of(row, imported), "isPayment": row.is_payment or None}


async def _clearing(books: Books, period: Period, rows: Sequence[Transaction]) -> Json | None:
    account = clearing_account(await ACCOUNTS.all(books))
    if account is None or not (balance := await account_balance(books, account, period.end)):
        return None
    waiting: dict[Money, list[Transaction]] = {}
    for row in sorted(rows, key=lambda row: row.date):
        if amount := row.amount_on(account):
            if waiting.get(-amount):
                waiting[-amount].pop(0)
            else:
                waiting.setdefault(amount, []).append(row)
    lone = sorted((row for alike in waiting.values() for row in alike), key=_largest_first)
    fix = "Import the other account's statement with wave_reconcile_statement, or recategorize what is no transfer"
    return {"id": account.id, "balance": balance, "withoutOtherSide": _transactions(lone, {}), "fix": fix}


def _lacks_receipt(row: Transaction) -> bool:
    """Fees and payroll come with none, and a bill is its payment's paperwork."""
    costs = [line for line in row.lines if line.account_type == "expense" and line.subtype != "PAYROLL_EXPENSES"]
    return row.direction == "WITHDRAWAL" and bool(costs) and not (row.receipt or row.is_payment or is_fee(row))


async def _changes_since_closing(
    books: Books,
    balances: AccountBalances,
    closed: dict[Period, Closing],
    rows: Sequence[Transaction],
    invoices: Sequence[InvoiceRow],
) -> list[Json]:
    period = balances.period
    shared = {each: days for each in closed if (days := each.overlap(period))}
    if not shared:
        return []
    now: list[Posting] = list(postings_of(rows, invoices, await bills_in(books, period)))

    async def since(each: Period) -> Json:
        figures = figures_of(balances if each == period else await account_balances(books, each))
        then = stored_fingerprint(books, closed[each].fingerprint_id)
        records, accounts = changed_postings(then.postings, now, shared[each]), moved_figures(then.figures, figures)
        if not records and not accounts:
            return {}
        return {
            "period": each,
            "closedOn": closed[each].closed_on,
            "count": len(records),
            "rows": records[: 2 * OTHERS_SHOWN],
            "notShown": len(records[2 * OTHERS_SHOWN :]) or None,
            "accounts": accounts,
        }

    return [found for found in await together(map(since, shared)) if found]


def _can_close(books: Books, period: Period, proofs: Sequence[Proof]) -> bool:
    return period.end < books.today and all(proof.is_settled for proof in proofs)


def _next_step(books: Books, period: Period, status: Json, proofs: Sequence[Proof], changes: Sequence[Json]) -> str:
    if changes:
        return (
            "Closed books have changed. Put them back in Wave, or reopen and close again with wave_set_period_status."
        )
    if status["status"] != "open":
        return "No posting has changed since it was closed."
    if period.end >= books.today:
        return f"It can be closed after {period.end}."
    if _can_close(books, period, proofs):
        return "Make any fixes, then close it with wave_set_period_status, repeating any statementBalances."
    return (
        "Make any fixes, then close it with wave_set_period_status. For each account that isn't proved, ask the person "
        "for the statement's closing balance, or whether they attest it. Never copy one from the books."
    )
