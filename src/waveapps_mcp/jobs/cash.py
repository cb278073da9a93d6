"""A business's cash, what it is owed and owes, and how long the cash will last.

Bank accounts and cards are one pool. So moving money between them is no flow, and a purchase on a card counts when
it is made, and not again when the card is paid.
"""

import asyncio
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from waveapps_mcp.analysis.forecast import MonthlySeries, NotEnoughHistory
from waveapps_mcp.analysis.lines import Line, within
from waveapps_mcp.analysis.recurring import RecurringFlow, find_recurring
from waveapps_mcp.analysis.runway import CashPosition, OpenItem, Runway, project_cash
from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.bills import all_bills
from waveapps_mcp.books.businesses import Business
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import InvoiceFilter, all_invoices
from waveapps_mcp.books.report_figures import AccountBalances, account_balances
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.money import Money, total, totals_by_currency
from waveapps_mcp.jobs.evidence import Reach, read_within, transaction_pages
from waveapps_mcp.jobs.history import monthly, months_before
from waveapps_mcp.jobs.postings import party_of

MONTHS_OF_HISTORY = 24
SPARE_PAGES = 12
DAYS_TO_SEE_A_SCHEDULE = 100

_CASH = ("CASH_AND_BANK", "MONEY_IN_TRANSIT")
_CARDS = "CREDIT_CARD"
_TRANSFERS = "TRANSFERS"  # The clearing account between a transfer's two halves.
_AGES = {"not overdue": 0, "1-30 days": 30, "31-60 days": 60, "61-90 days": 90, "over 90 days": 10**9}


@dataclass(frozen=True, slots=True)
class CashOutlook:
    """The runway starts from `cash` less `cards_owed`. All is in the business's currency."""

    business: Business
    today: date
    cash: Money
    cards_owed: Money
    invoices: Sequence[OpenItem]
    bills: Sequence[OpenItem]
    recurring: Sequence[RecurringFlow]
    runway: Runway | NotEnoughHistory
    currency_notes: Sequence[str]


def by_age(items: Iterable[OpenItem], today: date) -> dict[str, list[OpenItem]]:
    """In the buckets of Wave's aged reports, by days past the due date."""
    names = list(_AGES)
    buckets: dict[str, list[OpenItem]] = {name: [] for name in names}
    for item in sorted(items, key=lambda item: item.due_on):
        buckets[names[bisect_left(list(_AGES.values()), (today - item.due_on).days)]].append(item)
    return buckets


def cash_and_cards(balances: AccountBalances) -> tuple[Money, Money]:
    """The cash held, and what is owed on cards, at the end of the report's period."""
    return balances.of_subtypes(*_CASH, _TRANSFERS).closing, balances.of_subtypes(_CARDS).closing


async def cash_outlook(books: Books, months: int = 12) -> CashOutlook:
    today, currency = books.today, books.currency
    (balances, lines, since, flows), invoices, bills = await asyncio.gather(
        _past(books, today), all_invoices(books, InvoiceFilter(status="unpaid")), all_bills(books)
    )
    cash, cards_owed = cash_and_cards(balances)
    receivable = [
        OpenItem(
            row.id,
            row.customer.name or "",
            row.due_date,
            Money(row.owed.amount * row.exchange_rate, currency).rounded(),
            row.invoice_number,
        )
        for row in invoices
    ]
    unpaid = [bill for bill in bills if bill.is_unpaid]
    payable = [
        OpenItem(bill.id, bill.vendor_name or "", bill.due_date or bill.bill_date, bill.amount_due)
        for bill in unpaid
        if bill.amount_due.currency == currency
    ]
    recurring = find_recurring(lines, today)
    first_month = add_months(today.replace(day=1), -len(flows))
    inflows, outflows = (MonthlySeries(first_month, tuple(month[side] for month in flows)) for side in (0, 1))
    position = CashPosition(today, cash - cards_owed, inflows, outflows, recurring, since, receivable, payable)
    runway = project_cash(position, months)
    if isinstance(runway, Runway):
        on_cards = "What is owed on cards is taken off the cash, and card purchases count when they are made."
        runway = replace(runway, assumptions=(*runway.assumptions, on_cards))
    notes = []
    if any(each.subtype in (*_CASH, _CARDS) and each.currency != currency for each in await ACCOUNTS.all(books)):
        notes.append(f"Accounts in other currencies count at their value in the books, in {currency}.")
    if foreign := _in_other_currencies((row.owed for row in invoices), currency):
        notes.append(f"Invoices for {foreign} count in {currency}, at each invoice's own rate.")
    if foreign := _in_other_currencies((bill.amount_due for bill in unpaid), currency):
        notes.append(f"Bills for {foreign} are not counted: Wave gives no rate for them.")
    return CashOutlook(books.business, today, cash, cards_owed, receivable, payable, recurring, runway, notes)


def _in_other_currencies(amounts: Iterable[Money], currency: str) -> str:
    return ", ".join(str(each) for each in totals_by_currency(amounts) if each.currency != currency)


async def _past(books: Books, today: date) -> tuple[AccountBalances, list[Line], date, list[tuple[Money, Money]]]:
    """Today's balances, the recent flows and the day they start, and each finished month's money in and out.

    Recent transactions are needed for the recurring flows. If they add up to the report, their months need no other.
    """
    months = months_before(today, MONTHS_OF_HISTORY)
    reach = Reach([], Period(months[0].start, today), SPARE_PAGES, DAYS_TO_SEE_A_SCHEDULE)
    read = await read_within(reach, transaction_pages(books, {}))
    since = read.spans[0].start if read.spans else today
    lines = [line for row in read.rows if (line := _flow(row, books.currency)).amount]
    recent = [month for month in months if month.start >= since]
    balances = await account_balances(books, Period(recent[0].start if recent else today, today))
    money_in, money_out = _reported_flows(balances)
    if total((line.amount for line in within(lines, balances.period)), books.currency) != money_in - money_out:
        recent = []
    older = await monthly(partial(account_balances, books), months[: len(months) - len(recent)])
    flows = [*map(_reported_flows, older), *(_added_flows(within(lines, month), books.currency) for month in recent)]
    if (today - since).days < DAYS_TO_SEE_A_SCHEDULE:
        lines = []
    return balances, lines, since, flows


def _flow(row: Transaction, currency: str) -> Line:
    pooled = (line.business_amount for line in row.all_lines if line.subtype in (*_CASH, _CARDS, _TRANSFERS))
    party = party_of(row)
    return Line(row.id, row.date, (party and party.name) or row.description or "", total(pooled, currency))


def _added_flows(lines: Sequence[Line], currency: str) -> tuple[Money, Money]:
    money_in = total((line.amount for line in lines if line.amount.amount > 0), currency)
    return money_in, money_in - total((line.amount for line in lines), currency)


def _reported_flows(balances: AccountBalances) -> tuple[Money, Money]:
    cash, cards, transfers = (balances.of_subtypes(*subtypes) for subtypes in (_CASH, [_CARDS], [_TRANSFERS]))
    money_in = cash.debits + cards.debits - transfers.credits
    money_out = cash.credits + cards.credits - transfers.debits
    # A transfer to or from an account outside the pool, such as a loan, comes off the wrong side.
    overshoot = min(money_in, money_out, Money.zero(balances.currency))
    return money_in - overshoot, money_out - overshoot
