"""The months ahead for an account, or for income, expenses or profit as a whole."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from waveapps_mcp.analysis.forecast import Forecast, MonthlySeries, NotEnoughHistory, forecast
from waveapps_mcp.analysis.methods import AMOUNT, NET_AMOUNT, Nature
from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_figures import account_balances, movement_in, profit_and_loss
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.money import Money
from waveapps_mcp.jobs.evidence import Reach, read_within, transaction_pages
from waveapps_mcp.jobs.history import monthly, monthly_profit, months_before
from waveapps_mcp.jobs.postings import Chart, cited_in

Total = Literal["income", "expenses", "profit"]

MONTHS_OF_HISTORY = 36  # Three of each season.
SPARE_PAGES = 8


async def forecast_account(books: Books, account: Account, months: int) -> Forecast | NotEnoughHistory:
    """Of each month's movement."""
    history = months_before(books.today, MONTHS_OF_HISTORY)
    is_balance = account.account_type not in ("income", "expense")
    if is_balance:
        amounts = [month.of(account).movement for month in await monthly(partial(account_balances, books), history)]
    else:
        amounts = await _from_transactions(books, account, history) or [
            month.of(account) for month in await monthly_profit(books, MONTHS_OF_HISTORY)
        ]
    booked = await movement_in(books, account, Period.months_from(books.today))
    return _forecast(books, amounts, months, booked, NET_AMOUNT if is_balance else AMOUNT)


async def forecast_total(books: Books, which: Total, months: int) -> Forecast | NotEnoughHistory:
    amounts = [getattr(month, which) for month in await monthly_profit(books, MONTHS_OF_HISTORY)]
    booked = getattr(await profit_and_loss(books, Period.months_from(books.today)), which)
    return _forecast(books, amounts, months, booked, NET_AMOUNT if which == "profit" else AMOUNT)


async def _from_transactions(books: Books, account: Account, months: Sequence[Period]) -> list[Money] | None:
    """A few pages of transactions stand in for 36 reports, if they add up to the report for the whole time."""
    whole = Period(months[0].start, months[-1].end)
    if not account.gid:
        return None
    read = await read_within(
        Reach([], whole, SPARE_PAGES), transaction_pages(books, Filter(account=account).for_wave(()))
    )
    if read.spans != [whole]:
        return None
    chart = Chart([account], await ACCOUNTS.all(books), books.currency)
    postings = [posting for row in read.rows for posting in chart.of_transaction(row)]
    if cited_in(postings, whole, books.currency) != await movement_in(books, account, whole):
        return None
    return [cited_in(postings, month, books.currency) for month in months]


def _forecast(
    books: Books, amounts: Sequence[Money], months: int, booked: Money, nature: Nature
) -> Forecast | NotEnoughHistory:
    """`amounts` end with the last finished month, and `booked` is what this one has so far."""
    used = tuple(amounts[next((at for at, amount in enumerate(amounts) if amount), len(amounts)) :])
    first_month = add_months(books.today.replace(day=1), -len(used))
    found = forecast(MonthlySeries(first_month, used), months, today=books.today, nature=nature)
    if isinstance(found, NotEnoughHistory):
        return found
    first = found.months[0]
    note = f"{first.period} is under way, with {booked} booked so far. Its figure is for a whole, usual month."
    if booked > first.high and booked.amount > 0:
        note += " What is booked is already above that range."
    return replace(found, assumptions=(*found.assumptions, note))
