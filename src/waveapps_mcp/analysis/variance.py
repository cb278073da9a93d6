"""Why an account, or the profit, moved between two periods."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from waveapps_mcp.analysis.drivers import Cause, DriverKind, Evidence, find_causes
from waveapps_mcp.analysis.lines import Line
from waveapps_mcp.analysis.unusual import MonthCheck
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money, total

MOST_NAMED_DRIVERS = 6
MOST_CITED = 5
LONGEST_PAYEE = 60


@dataclass(frozen=True, slots=True)
class Driver:
    """`lines` are the most telling of the `line_count` behind the amount."""

    kind: DriverKind
    amount: Money
    payee: str | None
    detail: str
    lines: tuple[Line, ...]
    line_count: int


@dataclass(frozen=True, slots=True)
class Variance:
    """The drivers, largest first, and the remainder add up to `change` exactly.

    The remainder is derived: it is the part of the reports' movement that no line accounts for.
    """

    change: Money
    drivers: tuple[Driver, ...]
    remainder: Money


def explain_variance(
    *,
    period: Period,
    period_total: Money,
    comparison: Period,
    comparison_total: Money,
    lines: Iterable[Line],
    also_read: Sequence[Period] = (),
) -> Variance:
    """Explains the change in an account's report total.

    `lines` are signed as the report is, so a cost is positive in an expense account, and each is given once. They
    hold everything in both periods and in the `also_read` spans: an empty month there means that nothing happened.
    Seasons need the period a year earlier, and 14 unbroken months tell a one-off from a regular charge best.
    """
    change, currency = period_total - comparison_total, period_total.currency
    lines = list(lines)
    total((line.amount for line in lines), currency)  # Refuses mixed currencies.
    causes = find_causes(Evidence(period, comparison, lines, (period, comparison, *also_read), currency))
    drivers = tuple(_driver(cause, currency) for cause in _shortened(causes))
    return Variance(change, drivers, change - total((driver.amount for driver in drivers), currency))


def _shortened(causes: Sequence[Cause]) -> list[Cause]:
    """Largest first, with the small ones gathered by kind."""
    ranked = sorted(causes, key=lambda cause: -abs(cause.amount))
    kept, small = ranked[:MOST_NAMED_DRIVERS], ranked[MOST_NAMED_DRIVERS:]
    gathered = []
    for kind in DriverKind:
        alike = [cause for cause in small if cause.kind is kind]
        if len(alike) > 1:
            amount = sum((cause.amount for cause in alike), Decimal(0))
            lines = [line for cause in alike for line in cause.lines]
            alike = [Cause(kind, amount, f"{len(alike)} smaller ones together.", lines)]
        gathered += alike
    return sorted((cause for cause in kept + gathered if cause.amount), key=lambda cause: -abs(cause.amount))


def _driver(cause: Cause, currency: str) -> Driver:
    payee = cause.payee[:LONGEST_PAYEE] if cause.payee else None
    cited = tuple(cause.lines[:MOST_CITED])
    return Driver(cause.kind, Money(cause.amount, currency), payee, cause.detail, cited, len(cause.lines))


@dataclass(frozen=True, slots=True)
class Movement:
    """One row of a profit and loss in two periods. `check` comes from `unusual.check_month`."""

    account: str
    is_income: bool
    period_total: Money
    comparison_total: Money
    check: MonthCheck | None = None

    @property
    def change(self) -> Money:
        return self.period_total - self.comparison_total

    @property
    def profit_effect(self) -> Money:
        return self.change if self.is_income else -self.change

    @property
    def unusual(self) -> bool:
        return self.check is not None and self.check.unusual


@dataclass(frozen=True, slots=True)
class Ranking:
    """The movements' effects, `others` and the derived `remainder` add up to the change in profit exactly."""

    movements: tuple[Movement, ...]
    others: Money
    other_count: int
    remainder: Money


def rank_movements(movements: Iterable[Movement], profit_change: Money, limit: int = 8) -> Ranking:
    """Unusual accounts first, however small, and then the rest of the `limit` largest."""
    moved = sorted((each for each in movements if each.change or each.unusual), key=lambda x: -abs(x.change.amount))
    shown = [each for each in moved if each.unusual] + [each for each in moved[:limit] if not each.unusual]
    rest = [each for each in moved[limit:] if not each.unusual]
    currency = profit_change.currency
    return Ranking(
        movements=tuple(shown),
        others=total((each.profit_effect for each in rest), currency),
        other_count=len(rest),
        remainder=profit_change - total((each.profit_effect for each in moved), currency),
    )
