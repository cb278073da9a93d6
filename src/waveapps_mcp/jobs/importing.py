"""Which of a statement's unmatched lines are added to the books. A line is held back if adding it could double it."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.closed_periods import closed_periods
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import PLACEHOLDER_PREFIX
from waveapps_mcp.books.reconciliations import StatementBalance, as_printed, matches_topic, note_statement_balance
from waveapps_mcp.books.statement_imports import ImportLine, OpenClearingAccount, Preview, lines_in_doubt
from waveapps_mcp.books.transaction_drafts import money_transaction
from waveapps_mcp.books.transaction_rules import check_new
from waveapps_mcp.changes.plan import Plan, Row
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.text import counted, visible
from waveapps_mcp.jobs.deposits import fee_account_in
from waveapps_mcp.jobs.line_categories import Category, categorise, find_transfers
from waveapps_mcp.jobs.line_suspicions import invoices_paid, payable_by, reasons_to_hold, uncategorised_deposits
from waveapps_mcp.jobs.reconciling import Comparison, Correction
from waveapps_mcp.statements.matching import Match, Missing, day_and_amount
from waveapps_mcp.statements.suggestions import InvoiceFit

MOST_LINES = 2_000  # In one change.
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
    fee_account: Account | None = None

    def adds_by(self, day: date) -> Decimal:
        return sum((each.line.amount for each, _ in self.new if each.line.date <= day), Decimal(0))


async def sort_lines(
    books: Books, found: Comparison, corrections: Sequence[Correction] = (), *, despite_feed: bool = False
) -> Import:
    asked = {each.key: each for each in corrections if each.add or each.category}
    if in_doubt := asked.keys() & {*found.altered, *(doubt.key for doubt in found.matching.doubtful)}:
        raise InvalidInput(
            f"Line {min(in_doubt)} is doubtful. To add it, also give its candidates as notTransactionIds."
        )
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
        else:
            lines.append(each)

    transfers = await find_transfers(books, found, lines)
    new: list[Missing] = []
    booked = uncategorised_deposits(found)
    unpaid = await payable_by(books, found, [*(each for each in lines if each.key not in asked), *booked])
    while (lines or booked) and len(new) < MOST_LINES:
        batch, lines = lines[:MOST_LINES], lines[MOST_LINES:]
        unasked = [each for each in batch if each.key not in asked]
        fits, reasons = await asyncio.gather(
            invoices_paid(books, unpaid, [*unasked, *booked], transfers),
            reasons_to_hold(books, found, unpaid, unasked, transfers),
        )
        booked, paying = [], {each.key for each, _ in fits}
        sorted_.fit_invoices += fits
        sorted_.held += [(each, reasons[each.key]) for each in batch if each.key in reasons and each.key not in paying]
        new += [each for each in batch if each.key not in reasons and each.key not in paying]
    new, later = new[:MOST_LINES], new[MOST_LINES:] + lines
    sorted_.held += [(each, f"One change adds up to {MOST_LINES:,} lines. Reconcile again after it.") for each in later]

    categories = await categorise(books, found, new, transfers)
    for key, correction in asked.items():
        if correction.category:
            categories[key] = _as_asked(correction, correction.category, transfers.get(key))
    sorted_.new = [(each, categories[each.key]) for each in new]
    sorted_.fee_account = fee_account_in(await ACCOUNTS.all(books), books.currency)
    return sorted_


def _as_asked(correction: Correction, account: Account, transfer: str | None) -> Category:
    """A transfer is recognised by its words or its amount, which can be wrong, so a person may insist."""
    if not transfer or account.account_type not in ("income", "expense"):
        return Category(account, "as asked")
    doubt = f"seems to move money between your own accounts ({transfer}), so in {account.name} it would distort profit"
    if not correction.add:
        raise InvalidInput(f"Line {correction.key} {doubt}. If the person says that it doesn't, also give add: true.")
    return Category(account, "as asked, though it seems to be a transfer", f"This {doubt}.")


def plan_import(books: Books, found: Comparison, sorted_: Import) -> Plan:
    account = found.account
    if not sorted_.new:
        return Plan(f"Nothing to add to {account.name}.")
    look = Preview.of(books, account, found.period, found.entries.values(), _closing(found))
    former, rows = books.notebook.read(matches_topic(account.id)), []
    for each, category in sorted_.new:
        amount = found.money(each.line.amount)
        draft = money_transaction(each.line.date, visible(each.line.description), account, amount, category.account)
        check_new(draft, books.currency)
        label = f"{draft.date} {draft.description or '(no description)'} {amount} → {category.account.name}"
        warnings = (category.warning,) if category.warning else ()
        rows.append(Row(label, [ImportLine(draft, each.key, look, tuple(former.get(each.key, ())), warnings)], amount))
    drafts = {category.account for _, category in sorted_.new if category.account.id.startswith(PLACEHOLDER_PREFIX)}
    summary = f"Add {counted(len(rows), 'line')} from the statement for {found.period} to {account.name}"
    return Plan(summary, [OpenClearingAccount(draft) for draft in drafts], rows, outline=list(_outline(found, sorted_)))


def _closing(found: Comparison) -> StatementBalance | None:
    proof = found.proof
    return StatementBalance(found.account.id, proof.date, found.money(proof.statement_balance)) if proof else None


def _outline(found: Comparison, sorted_: Import) -> Iterator[str]:
    lines, matched, adding = len(found.statement.lines), len(found.matching.matched), len(sorted_.new)
    rest = f", {lines - matched - adding} held back" if lines > matched + adding else ""
    yield f"The statement has {counted(lines, 'line')}: {matched} already in the books, {adding} to add{rest}."
    if proof := found.proof:
        stated = as_printed(found.account, found.money(proof.statement_balance))
        left = found.money(proof.difference - sorted_.adds_by(proof.date))
        verdict = f"still differ by {abs(left)} from" if left else "agree with"
        yield f"With every row added, the books {verdict} its balance of {stated} on {proof.date}."
    if taxed := sum(bool(category.usual_tax) for _, category in sorted_.new):
        yield f"Rows are added without sales tax, though for {taxed} of them the payee had it last time."


def remember(books: Books, found: Comparison, sorted_: Import) -> None:
    """The matches, and the closing balance, which proves the account once the books agree with it."""
    found.memory.save()
    if closing := _closing(found):
        note_statement_balance(books, found.account, closing.date, closing.balance)


def _obstacle_finder(books: Books, found: Comparison) -> Callable[[Missing], str | None]:
    closed, currency = closed_periods(books), found.account.currency
    in_doubt = lines_in_doubt(books, found.account.id)

    def why_not(each: Missing) -> str | None:
        if currency != books.currency:
            return f"There is no known way to record a transaction in {currency} through Wave's API. Add it in Wave."
        if period := next((period for period in closed if each.line.date in period), None):
            return f"{period} is closed. Reopen it with wave_set_period_status, then reconcile again."
        if reason := in_doubt.get(day_and_amount(each.key)):
            return reason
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
