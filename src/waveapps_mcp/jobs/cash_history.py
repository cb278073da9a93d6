"""What has gone in and out of a business's cash, and which of it can be expected again.

Bank accounts and cards are one pool. So moving money between them is no flow, and a purchase on a card counts when
it is made, and not again when the card is paid.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import partial

from waveapps_mcp.analysis.forecast import MonthlySeries
from waveapps_mcp.analysis.lines import Line, within
from waveapps_mcp.analysis.recurring import RecurringFlow, find_recurring
from waveapps_mcp.analysis.runway import DAYS_IN_MONTH, CashPosition, paid_back
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_figures import AccountBalances, account_balances
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import all_transactions
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.tasks import together
from waveapps_mcp.jobs.evidence import Reach, read_within, transaction_pages
from waveapps_mcp.jobs.history import monthly, months_before
from waveapps_mcp.jobs.postings import party_of

MONTHS_OF_HISTORY = 24
SPARE_PAGES = 12
DAYS_TO_SEE_A_SCHEDULE = 100

CASH = ("CASH_AND_BANK", "MONEY_IN_TRANSIT")
CARDS = "CREDIT_CARD"
_TRANSFERS = "TRANSFERS"  # The clearing account between a transfer's two halves.
_POOL = (*CASH, CARDS, _TRANSFERS)
_LENDERS_AND_OWNERS = (
    "LOANS", "OTHER_LONG_TERM_LIABILITY", "DUE_TO_YOU_AND_OTHER_OWNERS", "NON_RETAINED_EARNINGS", "RETAINED_EARNINGS",
)  # fmt: skip
_INVOICES, _BILLS = "RECEIVABLE_INVOICES", "PAYABLE_BILLS"


@dataclass(frozen=True, slots=True)
class _Past:
    """The finished months are `older`, known by their reports, and then `recent`, whose `rows` are all there."""

    balances: AccountBalances  # Up to today.
    older: Sequence[AccountBalances]
    recent: Sequence[Period]
    rows: Sequence[Transaction]
    since: date  # The first day of the rows.


def cash_and_cards(balances: AccountBalances) -> tuple[Money, Money]:
    """The cash held, and what is owed on cards, at the end of the report's period."""
    return balances.of_subtypes(*CASH, _TRANSFERS).closing, balances.of_subtypes(CARDS).closing


async def cash_position(books: Books, until: date) -> tuple[CashPosition, AccountBalances]:
    """All but the open invoices and bills, with today's balances."""
    today, currency = books.today, books.currency
    past = await _read_past(books)
    funding = await _funding(books, past)
    raised = [line for lines in funding for line in lines if line.amount.amount > 0]
    lines, raised_by = _flows(past.rows, currency), {line.id for line in raised}
    traded = [line for line in lines if line.id not in raised_by]
    recurring = find_recurring(traded, today) if (today - past.since).days >= DAYS_TO_SEE_A_SCHEDULE else []
    scheduled = {line.id for flow in recurring for line in flow.lines}
    repaid = [line for lines in funding for line in paid_back([x for x in lines if x.id not in scheduled])]

    months = [*(month.period for month in past.older), *past.recent]
    gross = [*map(_reported_flows, past.older), *(_added_flows(within(lines, x), currency) for x in past.recent)]
    inflows = (money_in - _sum(within(raised, x), currency) for x, (money_in, _) in zip(months, gross, strict=True))
    outflows = (money_out + _sum(within(repaid, x), currency) for x, (_, money_out) in zip(months, gross, strict=True))
    first_month = add_months(today.replace(day=1), -len(months))
    cash, cards_owed = cash_and_cards(past.balances)
    ahead = await all_transactions(books, Filter(start=today + timedelta(1), end=until)) if until > today else []
    position = CashPosition(
        today=today,
        cash=cash - cards_owed,
        inflows=MonthlySeries(first_month, tuple(inflows)),
        outflows=MonthlySeries(first_month, tuple(outflows)),
        recurring=recurring,
        recurring_since=past.since,
        usually_collected=_usually_settled(past, _INVOICES, recurring),
        usually_paid=_usually_settled(past, _BILLS, recurring),
        raised=[*raised, *repaid],
        lately=traded,
        postdated=_flows(ahead, currency),
    )
    return position, past.balances


async def _read_past(books: Books) -> _Past:
    """Recurring flows need the recent transactions. If those add up to one report, their months need no other."""
    today = books.today
    months = months_before(today, MONTHS_OF_HISTORY)
    reach = Reach([], Period(months[0].start, today), SPARE_PAGES, DAYS_TO_SEE_A_SCHEDULE)
    read = await read_within(reach, transaction_pages(books, {}))
    since = read.spans[0].start if read.spans else today
    recent = [month for month in months if month.start >= since]
    balances = await account_balances(books, Period(recent[0].start if recent else today, today))
    money_in, money_out = _reported_flows(balances)
    if _sum(within(_flows(read.rows, books.currency), balances.period), books.currency) != money_in - money_out:
        recent = []
    older = await monthly(partial(account_balances, books), months[: len(months) - len(recent)])
    return _Past(balances, older, recent, read.rows, since)


async def _funding(books: Books, past: _Past) -> list[list[Line]]:
    """For each lender's or owner's account, the cash that came from it or went to it, oldest first.

    A report can't tell cash lent from a van bought on credit, so an account that grew has its transactions read.
    """
    grew = {
        account
        for month in past.older
        for row in month.rows
        for account in row.accounts
        if account.subtype in _LENDERS_AND_OWNERS and account.gid and row.figures[2]
    }
    found = await together(
        all_transactions(books, Filter(past.older[0].period.start, past.older[-1].period.end, account=account))
        for account in grew
    )
    rows = {row.id: row for rows in (*found, past.rows) for row in rows}
    by_account: dict[str | None, list[Line]] = {}
    for row in sorted(rows.values(), key=lambda row: row.date):
        left = _flow(row, books.currency)
        for line in row.all_lines:
            credit = -line.business_amount
            if line.subtype in _LENDERS_AND_OWNERS and credit.amount * left.amount.amount > 0:
                part = min(credit, left.amount, key=abs)
                by_account.setdefault(line.account_id, []).append(replace(left, amount=part))
                left = replace(left, amount=left.amount - part)
    return list(by_account.values())


def _usually_settled(past: _Past, subtype: str, recurring: Sequence[RecurringFlow]) -> Decimal:
    """What is paid on invoices, or on bills, in an average month of the last year, apart from recurring flows."""
    currency = past.balances.currency
    rows = [row for row in past.rows if any(line.subtype == subtype for line in row.lines)]
    lines, ids = _flows(rows, currency), {row.id for row in rows}
    reported = (month.of_subtypes(subtype) for month in past.older)
    months = [
        *(balance.credits if subtype == _INVOICES else balance.debits for balance in reported),
        *(abs(_sum(within(lines, month), currency)) for month in past.recent),
    ][-12:]
    if not past.older and past.rows:
        first = min(row.date for row in past.rows)
        months = months[-max(1, sum(month.end >= first for month in past.recent)) :]
    on_schedule = sum(
        abs(flow.amount.amount) * Decimal(DAYS_IN_MONTH / flow.cadence.days)
        for flow in recurring
        if flow.lines[-1].id in ids
    )
    return max(total(months, currency).amount / max(len(months), 1) - on_schedule, Decimal(0))


def _flows(rows: Iterable[Transaction], currency: str) -> list[Line]:
    return [line for row in rows if (line := _flow(row, currency)).amount]


def _flow(row: Transaction, currency: str) -> Line:
    pooled = (line.business_amount for line in row.all_lines if line.subtype in _POOL)
    party = party_of(row)
    return Line(row.id, row.date, (party and party.name) or row.description or "", total(pooled, currency))


def _sum(lines: Iterable[Line], currency: str) -> Money:
    return total((line.amount for line in lines), currency)


def _added_flows(lines: Sequence[Line], currency: str) -> tuple[Money, Money]:
    money_in = _sum((line for line in lines if line.amount.amount > 0), currency)
    return money_in, money_in - _sum(lines, currency)


def _reported_flows(balances: AccountBalances) -> tuple[Money, Money]:
    kinds = (CASH, [CARDS], [_TRANSFERS], ["LOANS"])
    cash, cards, transfers, loans = (balances.of_subtypes(*subtypes) for subtypes in kinds)
    # Transfers within the pool come off both sides, but not those to or from a loan.
    with_loans = min(loans.debits + loans.credits, transfers.debits, transfers.credits)
    return (
        cash.debits + cards.debits - transfers.credits + with_loans,
        cash.credits + cards.credits - transfers.debits + with_loans,
    )
