"""Which of a statement's unmatched lines are added to the books. A line is held back if adding it could double it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.closed_periods import closed_periods
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import PLACEHOLDER_PREFIX
from waveapps_mcp.books.reconciliations import note_statement_balance
from waveapps_mcp.books.statement_imports import ImportLine, OpenClearingAccount, Preview, is_in_doubt
from waveapps_mcp.books.transaction_drafts import money_transaction
from waveapps_mcp.books.transaction_rules import check_new
from waveapps_mcp.changes import run
from waveapps_mcp.changes.plan import Plan, Row
from waveapps_mcp.core.progress import report
from waveapps_mcp.core.text import counted
from waveapps_mcp.jobs.deposits import fee_account_in, open_invoices
from waveapps_mcp.jobs.line_categories import Category, categorise, find_transfers
from waveapps_mcp.jobs.reconciling import Comparison, Correction
from waveapps_mcp.statements.matching import Match, Missing
from waveapps_mcp.statements.suggestions import InvoiceFit, invoices_fitting

MOST_LINES = 2_000  # In one change.
MOST_BOOKED = 200  # Uncategorised rows that are tried against open invoices.
FEED_LAG = timedelta(days=5)
FEED_SILENCE = timedelta(days=45)  # A feed that has brought nothing for longer has stopped.


@dataclass
class Import:
    """What becomes of each line that nothing in the books matches."""

    new: list[tuple[Missing, Category]] = field(default_factory=list)
    held: list[tuple[Missing, str]] = field(default_factory=list)  # With the reason.
    awaiting_feed: list[Missing] = field(default_factory=list)
    # Also deposits that are in the books, but uncategorised.
    fit_invoices: list[tuple[Missing | Match, list[InvoiceFit]]] = field(default_factory=list)
    fee_account: str | None = None

    def adds_by(self, day: date) -> Decimal:
        return sum((each.line.amount for each, _ in self.new if each.line.date <= day), Decimal(0))


async def sort_lines(
    books: Books, found: Comparison, corrections: Sequence[Correction] = (), *, despite_feed: bool = False
) -> Import:
    asked = {each.key: each for each in corrections if each.add or each.category}
    sorted_, why_not = Import(), _obstacle_finder(books, found)
    feed_from = date.max if despite_feed else _awaited_from(books, found)
    lines: list[Missing] = []
    for each in sorted(found.matching.missing, key=lambda each: each.line.date):
        if each.key in found.altered:
            continue
        if each.line.date >= feed_from and each.key not in asked:
            sorted_.awaiting_feed.append(each)
        elif reason := why_not(each):
            sorted_.held.append((each, reason))
        elif len(lines) >= MOST_LINES:
            sorted_.held.append((each, f"One change adds up to {MOST_LINES:,} lines. Reconcile again after this one."))
        else:
            lines.append(each)

    transfers = await find_transfers(books, found, lines)
    await _find_invoices(books, found, sorted_, [each for each in lines if each.key not in asked], transfers)
    paying = {each.key for each, _ in sorted_.fit_invoices}
    lines = [each for each in lines if each.key not in paying]
    if _would_spoil_the_balance(found):
        reason = "The balance agrees without it, so the books may have it in another form. A correction can add it."
        closed_on = found.proof.date if found.proof else date.min
        spoiling = {each.key for each in lines if each.key not in asked and each.line.date <= closed_on}
        sorted_.held += [(each, reason) for each in lines if each.key in spoiling]
        lines = [each for each in lines if each.key not in spoiling]
    categories = await categorise(books, found, lines, transfers)
    categories |= {key: Category(each.category, "as asked") for key, each in asked.items() if each.category}
    sorted_.new = [(each, categories[each.key]) for each in lines]
    return sorted_


def plan_import(books: Books, found: Comparison, sorted_: Import) -> Plan:
    account = found.account
    if not sorted_.new:
        return Plan(f"Nothing to add to {account.name}.")
    look = Preview.of(books, account, found.period, found.entries.values())
    rows = []
    for each, category in sorted_.new:
        amount = found.money(each.line.amount)
        draft = money_transaction(each.line.date, each.line.description, account, amount, category.account)
        check_new(draft, books.currency)
        label = f"{draft.date} {draft.description or '(no description)'} {amount} → {category.account.name}"
        rows.append(Row(label, [ImportLine.of(draft, each.key, look, found.claims)], amount))
    drafts = {category.account for _, category in sorted_.new if category.account.id.startswith(PLACEHOLDER_PREFIX)}
    summary = f"Add {counted(len(rows), 'line')} from the statement for {found.period} to {account.name}"
    return Plan(summary, [OpenClearingAccount(draft) for draft in drafts], rows)


def remember(books: Books, found: Comparison, sorted_: Import) -> None:
    """The matches, and the closing balance if it is proved or the import will prove it."""
    found.memory.save()
    if (proof := found.proof) and proof.difference == sorted_.adds_by(proof.date):
        note_statement_balance(books, found.account, proof.date, found.money(proof.statement_balance))


def _obstacle_finder(books: Books, found: Comparison) -> Callable[[Missing], str | None]:
    closed, currency = closed_periods(books), found.account.currency

    def why_not(each: Missing) -> str | None:
        if currency != books.currency:
            return f"There is no known way to record a transaction in {currency} through Wave's API. Add it in Wave."
        if period := next((period for period in closed if each.line.date in period), None):
            return f"{period} is closed. Reopen it with wave_set_period_status, then reconcile again."
        if is_in_doubt(found.claims, each.key, run.LATE_ARRIVAL_SECONDS):
            return "Another import has just sent it, and Wave hasn't answered. Reconcile again in two minutes."
        if (amount := found.money(each.line.amount)) != amount.rounded():
            return f"It has more decimal places than {currency} does. Check the file."
        return None

    return why_not


def _awaited_from(books: Books, found: Comparison) -> date:
    """The rows around the statement are enough: a feed that is live and has none there is well past its lines."""
    newest = max(
        (row.date for row in found.rows.values() if row.is_from_feed and row.id in found.entries), default=None
    )
    return newest - FEED_LAG if newest and books.today - newest <= FEED_SILENCE else date.max


def _would_spoil_the_balance(found: Comparison) -> bool:
    """As when a month's takings were entered as one total."""
    proof = found.proof
    if not proof or not proof.is_proved:
        return False
    return bool(sum(each.line.amount for each in found.matching.missing if each.line.date <= proof.date))


async def _find_invoices(
    books: Books, found: Comparison, sorted_: Import, lines: Sequence[Missing], transfers: Mapping[str, str]
) -> None:
    booked = [
        match
        for match in found.matching.matched
        if len(match.entries) == 1 and found.rows[match.entries[0].id].is_uncategorized
    ]
    everything: list[Missing | Match] = [*lines, *booked[-MOST_BOOKED:]]
    deposits = [each for each in everything if each.line.amount > 0]
    if not deposits or not found.account.is_payment or found.account.account_type != "asset":
        return
    invoices = await open_invoices(books, found.account.currency)

    def fits_of(each: Missing | Match) -> list[InvoiceFit]:
        fits = invoices_fitting(each.line.amount, each.line.date, each.line.description, invoices)
        # A customer's payment can be worded like a transfer, but then it is exact or names them.
        return [fit for fit in fits if each.key not in transfers or fit.is_named or not fit.fee]

    report("Looking for invoices that deposits pay")
    sorted_.fit_invoices = await asyncio.to_thread(
        lambda: [(each, fits) for each in deposits if (fits := fits_of(each))]
    )
    if fees := fee_account_in(await ACCOUNTS.all(books), books.currency):
        sorted_.fee_account = fees.name
