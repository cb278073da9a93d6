"""What the dashboard shows."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from waveapps_mcp.analysis.variance import Movement
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_figures import ProfitAndLoss, account_balances
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.tasks import together
from waveapps_mcp.jobs.cash import CashOutlook, cash_outlook
from waveapps_mcp.jobs.cash_history import cash_and_cards
from waveapps_mcp.jobs.history import monthly, monthly_profit, months_before
from waveapps_mcp.jobs.variances import MONTHS_TO_JUDGE_BY, Comparison, Explanation, explain_profit

MONTHS_SHOWN = 12
MONTHS_CHECKED = 6


@dataclass(frozen=True, slots=True)
class Flag:
    """An account's unusual month. There is no explanation where accounts share a name."""

    month: Period
    movement: Movement
    explanation: Explanation | None


@dataclass(frozen=True, slots=True)
class Figures:
    outlook: CashOutlook
    past_cash: dict[Period, Money]  # At each month's end, less what was owed on cards.
    months: Sequence[ProfitAndLoss]
    flags: Sequence[Flag]  # Newest first.


async def read_figures(books: Books) -> Figures:
    outlook, balances, months = await asyncio.gather(
        cash_outlook(books, MONTHS_SHOWN),
        monthly(partial(account_balances, books), months_before(books.today, MONTHS_SHOWN)),
        monthly_profit(books, MONTHS_TO_JUDGE_BY + MONTHS_CHECKED),
    )
    held = {month.period: cash_and_cards(month) for month in balances}
    checked = reversed(range(len(months))[-MONTHS_CHECKED:])
    flags = await together(_flags(books, months[at].period, months[:at][-MONTHS_TO_JUDGE_BY:]) for at in checked)
    return Figures(
        outlook=outlook,
        past_cash={month: cash - cards for month, (cash, cards) in held.items()},
        months=months[-MONTHS_SHOWN:],
        flags=[flag for found in flags for flag in found],
    )


async def _flags(books: Books, month: Period, history: Sequence[ProfitAndLoss]) -> list[Flag]:
    found = await explain_profit(books, Comparison(month, month.previous()), history, largest=0)
    return [Flag(month, *pair) for pair in zip(found.ranking.movements, found.explanations, strict=True)]
