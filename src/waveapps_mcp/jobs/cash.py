"""A business's cash, what it is owed and owes, and how long the cash will last."""

import asyncio
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from waveapps_mcp.analysis.forecast import NotEnoughHistory
from waveapps_mcp.analysis.recurring import RecurringFlow
from waveapps_mcp.analysis.runway import OpenItem, Runway, project_cash
from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.bills import all_bills
from waveapps_mcp.books.businesses import Business
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import InvoiceFilter, all_invoices
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money, totals_by_currency
from waveapps_mcp.jobs.cash_history import CARDS, CASH, cash_and_cards, cash_position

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


async def cash_outlook(books: Books, months: int = 12) -> CashOutlook:
    today, currency = books.today, books.currency
    (position, balances), invoices, bills = await asyncio.gather(
        cash_position(books, Period.months_from(today, months).end),
        all_invoices(books, InvoiceFilter(status="unpaid")),
        all_bills(books),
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
    runway = project_cash(replace(position, invoices=receivable, bills=payable), months)
    if isinstance(runway, Runway):
        on_cards = "What is owed on cards is taken off the cash, and card purchases count when they are made."
        runway = replace(runway, assumptions=(*runway.assumptions, on_cards))
    notes = []
    if any(each.subtype in (*CASH, CARDS) and each.currency != currency for each in await ACCOUNTS.all(books)):
        notes.append(f"Accounts in other currencies count at their value in the books, in {currency}.")
    if foreign := _in_other_currencies((row.owed for row in invoices), currency):
        notes.append(f"Invoices for {foreign} count in {currency}, at each invoice's own rate.")
    if foreign := _in_other_currencies((bill.amount_due for bill in unpaid), currency):
        notes.append(f"Bills for {foreign} are not counted: Wave gives no rate for them.")
    return CashOutlook(books.business, today, cash, cards_owed, receivable, payable, position.recurring, runway, notes)


def _in_other_currencies(amounts: Iterable[Money], currency: str) -> str:
    return ", ".join(str(each) for each in totals_by_currency(amounts) if each.currency != currency)
