"""Month-by-month figures. Wave gives one period to a report, so each month costs a request."""

from collections.abc import Awaitable, Callable
from datetime import date
from functools import partial

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_figures import AccountBalances, ProfitAndLoss, profit_and_loss
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.progress import report, seconds_left
from waveapps_mcp.core.tasks import together

MONTHS_AT_ONCE = 6
SECONDS_KEPT_BACK = 20  # With less left of the call, a shorter history is better than no answer.


def months_before(day: date, count: int) -> list[Period]:
    """The whole months before the one that the day is in, oldest first."""
    return [Period.months_from(add_months(day, -back)) for back in range(count, 0, -1)]


async def monthly[R: (ProfitAndLoss, AccountBalances)](
    read: Callable[[Period], Awaitable[R]], months: list[Period]
) -> list[R]:
    """Oldest first, and unbroken up to the last month. Those before the books begin are left out, and mostly unread."""
    found: list[R] = []
    while months and not (found and seconds_left() < SECONDS_KEPT_BACK):
        report("Reading monthly reports", len(found), len(found) + len(months))
        months, batch = months[:-MONTHS_AT_ONCE], months[-MONTHS_AT_ONCE:]
        found = await together(map(read, batch)) + found
        if months and not found[0].rows and not (await read(Period(months[0].start, months[-1].end))).rows:
            break
    return found[next((at for at, month in enumerate(found) if month.rows), len(found)) :]


async def monthly_profit(books: Books, count: int, before: date | None = None) -> list[ProfitAndLoss]:
    """Income and expenses in up to `count` finished months."""
    return await monthly(partial(profit_and_loss, books), months_before(before or books.today, count))
