"""An account's next months, with a range, the error of a backtest and the assumptions in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import fmean

from waveapps_mcp.analysis.methods import AMOUNT, Nature
from waveapps_mcp.analysis.projection import FEWEST_MONTHS, Projection, active_part, project
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money, total

MOST_MONTHS_AHEAD = 24
BACKTEST_AHEAD = 3
BACKTEST_ROUNDS = 4


@dataclass(frozen=True, slots=True)
class MonthlySeries:
    """One amount for each month from `first_month` on, zero where nothing happened."""

    first_month: date
    amounts: tuple[Money, ...]

    def __post_init__(self) -> None:
        if self.amounts:
            total(self.amounts, self.amounts[0].currency)  # Refuses mixed currencies.

    def month(self, index: int) -> Period:
        return Period.months_from(add_months(self.first_month, index))

    def before(self, day: date) -> MonthlySeries:
        """Only the months that had ended by that day."""
        ended = (amount for index, amount in enumerate(self.amounts) if self.month(index).end < day)
        return MonthlySeries(self.first_month, tuple(ended))

    @property
    def values(self) -> list[float]:
        return [float(money.amount) for money in self.amounts]


@dataclass(frozen=True, slots=True)
class Estimate:
    """The real figure should fall between `low` and `high` four times in five."""

    period: Period
    expected: Money
    low: Money
    high: Money


@dataclass(frozen=True, slots=True)
class Backtest:
    """The average miss per month when recent months were forecast, up to three ahead, from earlier ones only."""

    months_tested: int
    error: Money
    error_percent: Decimal | None


@dataclass(frozen=True, slots=True)
class Forecast:
    months: tuple[Estimate, ...]
    total: Estimate
    method: str
    backtest: Backtest
    history: Period
    assumptions: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class NotEnoughHistory:
    months_found: int
    months_needed: int = FEWEST_MONTHS

    @property
    def message(self) -> str:
        return (
            f"Not enough history: a forecast needs {self.months_needed} finished months of activity, "
            f"and there are {self.months_found}."
        )


def to_money(value: float, currency: str) -> Money:
    return Money(Decimal(f"{value:.6f}"), currency).rounded() + Money.zero(currency)


def check_months_ahead(months: int) -> None:
    if not 1 <= months <= MOST_MONTHS_AHEAD:
        raise InvalidInput(f"Can't forecast {months} months. Ask for 1 to {MOST_MONTHS_AHEAD}.")


def forecast(
    series: MonthlySeries, months: int = 3, *, today: date, nature: Nature = AMOUNT
) -> Forecast | NotEnoughHistory:
    """Forecasts from the month after the last finished one. A month that `today` falls in is not history."""
    check_months_ahead(months)
    series = series.before(today)
    values = active_part(series.values)
    if len(values) < FEWEST_MONTHS or not any(values):
        return NotEnoughHistory(len(values) if any(values) else 0)
    currency, known = series.amounts[0].currency, len(series.amounts)
    projection = project(values, months, nature)
    points = [to_money(point, currency) for point in projection.points]

    def estimate(first: int, count: int) -> Estimate:
        expected = total(points[first : first + count], currency)
        margin = to_money(projection.margin([first <= month < first + count for month in range(months)]), currency)
        low, high, zero = expected - margin, expected + margin, Money.zero(currency)
        return Estimate(
            Period.months_from(series.month(known + first).start, count),
            expected,
            max(low, zero) if min(values) >= 0 and not nature.is_net else low,
            min(high, zero) if max(values) <= 0 and not nature.is_net else high,
        )

    return Forecast(
        months=tuple(estimate(month, 1) for month in range(months)),
        total=estimate(0, months),
        method=projection.method,
        backtest=backtest(values, currency, nature),
        history=Period.months_from(series.month(known - len(values)).start, len(values)),
        assumptions=assumptions(series, projection),
    )


def backtest(values: Sequence[float], currency: str, nature: Nature) -> Backtest:
    """Repeats the whole procedure on shorter histories, so that no choice has seen the months it is tested on."""
    origins = range(len(values) - BACKTEST_AHEAD, 2, -BACKTEST_AHEAD)[:BACKTEST_ROUNDS]
    misses = [
        abs(point - actual)
        for origin in origins
        for point, actual in zip(project(values[:origin], BACKTEST_AHEAD, nature).points, values[origin:], strict=False)
    ]
    size = fmean(map(abs, values[-len(misses) :]))
    percent = Decimal(f"{100 * fmean(misses) / size:.1f}") if size else None
    return Backtest(len(misses), to_money(fmean(misses), currency), percent)


def assumptions(series: MonthlySeries, projection: Projection) -> tuple[str, ...]:
    currency, known = series.amounts[0].currency, len(series.amounts)
    notes = ["Only finished months are used, and the business is assumed to carry on as in them."]
    notes += [
        f"About {to_money(size, currency)} in {series.month(known + month)} is taken as a one-off, not to return."
        for month, size in sorted(projection.one_offs.items())
    ]
    if -1 in projection.one_offs:
        notes.append("That month is the latest, so it may instead be the start of a lasting change.")
    notes += [f"The level shifted in {series.month(known + month)}, and stays there." for month in projection.shifts]
    if projection.irregular and any(series.amounts):
        notes.append("Many months are empty, so the total is a better guide than any one month.")
    if projection.months_used < 24:
        notes.append("With under two years of history, seasons and yearly charges may be missed.")
    return tuple(notes)
