"""Where a statement's new lines are booked: as the business has booked their payees, or to transfers clearing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from waveapps_mcp.books.account_writes import draft_account
from waveapps_mcp.books.accounts import ACCOUNTS, MONEY_SUBTYPES, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.reconciliations import CLEARING_NAME, CLEARING_SUBTYPE, clearing_account
from waveapps_mcp.books.transaction_drafts import uncategorized_account
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import all_transactions
from waveapps_mcp.books.transactions import Direction, Transaction
from waveapps_mcp.jobs.categorizing import category_history
from waveapps_mcp.jobs.reconciling import Comparison, kind_of_account
from waveapps_mcp.statements.matching import Missing
from waveapps_mcp.statements.suggestions import transfer_kind

IN_TRANSIT = timedelta(days=5)  # The longest that a transfer takes to reach its other account.


@dataclass(frozen=True)
class Category:
    account: Account
    why: str | None = None
    warning: str | None = None  # For the person who approves.
    usual_tax: str | None = None  # Only told, since a bank line doesn't show how much of it is tax.


async def find_transfers(books: Books, found: Comparison, lines: Sequence[Missing]) -> dict[str, str]:
    """By key, the lines that move money between the business's own accounts, each with how we know."""
    chart, kind = await ACCOUNTS.all(books), kind_of_account(found.account)
    others = [each.name for each in chart if each.subtype in MONEY_SUBTYPES and each != found.account]
    transfers: dict[str, str] = {
        each.key: f"reads as a {what}" for each in lines if (what := transfer_kind(each.line, kind, others))
    }
    if not lines or not (clearing := clearing_account(chart)):
        return transfers
    wanted = Filter(found.period.start - IN_TRANSIT * 2, found.period.end + IN_TRANSIT * 2, categories=(clearing,))
    for half in _lone_halves(await all_transactions(books, wanted)):
        if not half.account or half.account.id == found.account.id:
            continue
        fitting = [
            each
            for each in lines
            if found.money(-each.line.amount) == half.signed and abs(each.line.date - half.date) <= IN_TRANSIT
        ]
        if fitting and not any(each.key in transfers for each in fitting):
            nearest = min(fitting, key=lambda each: abs(each.line.date - half.date))
            transfers[nearest.key] = f"the other side of {half.account.name}'s transfer on {half.date}"
    return transfers


def _lone_halves(rows: Iterable[Transaction]) -> list[Transaction]:
    lone: list[Transaction] = []
    for row in rows:
        if other := next((e for e in lone if e.signed == -row.signed and row.date - e.date <= IN_TRANSIT), None):
            lone.remove(other)
        else:
            lone.append(row)
    return lone


async def categorise(
    books: Books, found: Comparison, lines: Sequence[Missing], transfers: Mapping[str, str]
) -> dict[str, Category]:
    """By key. The clearing account is a draft if the books have none."""
    chart = await ACCOUNTS.all(books)
    clearing = clearing_account(chart) or draft_account(CLEARING_NAME, CLEARING_SUBTYPE, books.currency)
    usable = {each.id: each for each in (*chart, clearing) if each.active and each.currency == books.currency}
    unplaced = [each.line for each in lines if each.key not in transfers]
    history = await category_history(books, found.rows.values(), unplaced, clearing)
    chosen = {}
    for each in lines:
        if each.key in transfers:
            chosen[each.key] = Category(clearing, transfers[each.key])
        elif (usual := history.suggest(each.line)) and usual.category in usable:
            why = f"as in {usual.times} of its last {usual.out_of}"
            chosen[each.key] = Category(usable[usual.category], why, usual_tax=", ".join(usual.taxes) or None)
        else:
            direction: Direction = "DEPOSIT" if each.line.amount > 0 else "WITHDRAWAL"
            chosen[each.key] = Category(await uncategorized_account(books, direction))
    return chosen
