"""Why an account, or the profit, moved between two periods."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from waveapps_mcp.analysis.projection import FEWEST_MONTHS
from waveapps_mcp.analysis.unusual import MonthCheck, check_month, with_records
from waveapps_mcp.analysis.variance import Driver, Movement, Ranking, Variance, explain_variance, rank_movements
from waveapps_mcp.books.accounts import Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_figures import AccountRow, ProfitAndLoss, movement_in, profit_and_loss
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.progress import seconds_left
from waveapps_mcp.core.tasks import together
from waveapps_mcp.jobs.evidence import Evidence, Figures, Reach, gather_evidence
from waveapps_mcp.jobs.history import monthly_profit, months_before
from waveapps_mcp.jobs.postings import Posting, cited_in

MONTHS_OF_CONTEXT = 13  # So that last year's move into the same month shows.
MONTHS_TO_JUDGE_BY = 24
DAYS_AFTERWARDS = 40  # Long enough to see whether a charge came again.
SPARE_PAGES_FOR_ONE = 3
SPARE_PAGES_FOR_ALL = 14

RowKey = tuple[str, str, bool]


@dataclass(frozen=True, slots=True)
class Comparison:
    period: Period
    earlier: Period
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Explanation:
    """`records` has the postings that the drivers' lines stand for, by id."""

    account: Account
    total: Money
    earlier_total: Money
    variance: Variance
    records: Mapping[str, Posting]
    check: MonthCheck | None
    possible_bills: Sequence[Posting]
    notes: Sequence[str]

    def cited(self, driver: Driver) -> list[Posting]:
        return [replace(self.records[x.id], amount=x.amount, payee=x.payee) for x in driver.lines]


@dataclass(frozen=True, slots=True)
class ProfitVariance:
    """`explanations` has one for each movement of the ranking, or None where its records couldn't be read."""

    now: ProfitAndLoss
    earlier: ProfitAndLoss
    ranking: Ranking
    explanations: Sequence[Explanation | None]


def comparison_of(period: Period | None, against: str, today: date) -> Comparison:
    """The last finished month by default. An unfinished period is compared with as many days of the other."""
    period = period or months_before(today, 1)[0]
    if period.start > today:
        raise InvalidInput(f"{period} hasn't begun. For what lies ahead use wave_forecast.")
    if against not in ("prior_period", "prior_year"):
        try:
            earlier = Period.parse(against)
        except InvalidInput as error:
            raise InvalidInput(f"compareTo takes prior_period, prior_year or a period. {error}") from None
        if earlier == period:
            raise InvalidInput(f"{period} would be compared with itself. Give another compareTo.")
        return Comparison(period, earlier, f"{period} isn't over yet." if period.end > today else None)
    earlier = period.previous() if against == "prior_period" else period.year_earlier()
    if period.end <= today:
        return Comparison(period, earlier)
    so_far = Period(earlier.start, min(earlier.start + (today - period.start), earlier.end))
    note = f"{period} isn't over, so its days so far are compared with as many of {earlier}."
    return Comparison(Period(period.start, today), so_far, note)


async def explain_account(books: Books, account: Account, comparison: Comparison) -> Explanation:
    spans = (comparison.period, comparison.earlier)
    total, earlier_total = await together(movement_in(books, account, span) for span in spans)
    figures = {account: {comparison.period: total, comparison.earlier: earlier_total}}
    evidence = (await _evidence(books, figures, comparison, SPARE_PAGES_FOR_ONE))[account]
    check = await _check(books, account, evidence, comparison.period, total)
    return _explanation(account, evidence, comparison, total, earlier_total, check)


async def explain_profit(
    books: Books, comparison: Comparison, history: Sequence[ProfitAndLoss] | None = None, largest: int = 8
) -> ProfitVariance:
    """Explains the unusual accounts and the `largest` movements. `history` is the months before the period."""
    period = comparison.period
    if history is None:
        history = await monthly_profit(books, MONTHS_TO_JUDGE_BY * _is_judged(period, books.today), period.start)
    known = {month.period: month for month in history}
    unread = [span for span in (period, comparison.earlier) if span not in known]
    known |= {each.period: each for each in await together(profit_and_loss(books, span) for span in unread)}
    now, earlier = known[period], known[comparison.earlier]

    zero = Money.zero(books.currency)
    totals, earlier_totals, *months = map(_by_row, (now, earlier, *history))
    accounts = {_key(row): row.accounts for statement in (earlier, now) for row in statement.rows}
    movements: dict[RowKey, Movement] = {}
    for key in accounts:
        name, account_type, _ = key
        amount = totals.get(key, zero)
        check = check_month([month.get(key, zero) for month in months], amount)
        movements[key] = Movement(name, account_type == "income", amount, earlier_totals.get(key, zero), check)
    change = now.profit - earlier.profit
    shown = rank_movements(movements.values(), change, largest).movements
    wanted = {
        key: accounts[key][0]
        for key, each in movements.items()
        if len(accounts[key]) == 1 and (each in shown or (each.check and each.check.is_doubtful))
    }
    figures = {
        account: {period: movements[key].period_total, comparison.earlier: movements[key].comparison_total}
        for key, account in wanted.items()
    }
    try:
        async with asyncio.timeout(None if math.isinf(left := seconds_left()) else left - 8):
            found = await _evidence(books, figures, comparison, SPARE_PAGES_FOR_ALL)
    except TimeoutError:
        found, wanted = {}, {}
    explained: dict[int, Explanation] = {}
    for key, account in wanted.items():
        each = movements[key]
        why = _explanation(account, found[account], comparison, each.period_total, each.comparison_total, each.check)
        movements[key] = replace(each, check=why.check)
        explained[id(movements[key])] = why
    ranking = rank_movements(movements.values(), change, largest)
    return ProfitVariance(now, earlier, ranking, [explained.get(id(movement)) for movement in ranking.movements])


def _key(row: AccountRow) -> RowKey:
    return row.name, row.account_type, row.is_direct_cost


def _by_row(statement: ProfitAndLoss) -> dict[RowKey, Money]:
    """Accounts that share a name count as one."""
    sums: dict[RowKey, Money] = {}
    for row in statement.rows:
        sums[_key(row)] = sums.get(_key(row), Money.zero(statement.currency)) + row.amount
    return sums


def _is_judged(period: Period, today: date) -> bool:
    return period.whole_months == 1 and period.end < today


async def _evidence(
    books: Books, figures: Figures, comparison: Comparison, spare_pages: int
) -> dict[Account, Evidence]:
    period, earlier = comparison.period, comparison.earlier
    needed = [period, earlier, period.year_earlier()]
    start = min(add_months(period.start, -MONTHS_OF_CONTEXT), earlier.start)
    end = max(period.end, earlier.end, min(period.end + timedelta(DAYS_AFTERWARDS), books.today))
    return await gather_evidence(books, figures, Reach(needed, Period(start, end), spare_pages))


def _explanation(
    account: Account,
    evidence: Evidence,
    comparison: Comparison,
    total: Money,
    earlier_total: Money,
    check: MonthCheck | None,
) -> Explanation:
    lines = [posting.line for posting in evidence.postings]
    variance = explain_variance(
        period=comparison.period,
        period_total=total,
        comparison=comparison.earlier,
        comparison_total=earlier_total,
        lines=lines,
        also_read=evidence.spans,
    )
    records = {posting.id: posting for posting in evidence.postings}
    check = check and with_records(check, comparison.period, lines, evidence.spans)
    return Explanation(account, total, earlier_total, variance, records, check, evidence.possible_bills, evidence.notes)


async def _check(books: Books, account: Account, evidence: Evidence, period: Period, total: Money) -> MonthCheck | None:
    """By the records' own monthly sums, which cost no request, provided that a year is there and this month's fits."""
    months = months_before(period.start, MONTHS_OF_CONTEXT)
    is_whole = any(months[0].start in span and period.end in span for span in evidence.spans)
    if (
        not _is_judged(period, books.today)
        or not is_whole
        or cited_in(evidence.postings, period, total.currency) != total
    ):
        return None
    sums = [cited_in(evidence.postings, month, total.currency) for month in months]
    if any(sums):
        return check_month(sums[next(at for at, amount in enumerate(sums) if amount) :], total)
    # Empty months say something only if the business was trading, and no bills that can't be seen were in them.
    was_trading = (await profit_and_loss(books, Period(months[0].start, months[-FEWEST_MONTHS].end))).rows
    was_empty = not await movement_in(books, account, Period(months[0].start, months[-1].end))
    return check_month(sums, total) if was_trading and was_empty else None
