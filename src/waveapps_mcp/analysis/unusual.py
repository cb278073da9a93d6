"""Whether a month is out of character for an account."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, median

from waveapps_mcp.analysis.forecast import to_money
from waveapps_mcp.analysis.projection import FEWEST_MONTHS, active_part, project
from waveapps_mcp.core.money import Money, total

# Strict, because a month is checked in every account: twenty checks must rarely raise one false alarm.
CONFIDENCE = 0.9995
SMALLEST_NOTABLE_CHANGE = 0.04


@dataclass(frozen=True, slots=True)
class MonthCheck:
    """Anything from `low` to `high` would be ordinary."""

    unusual: bool
    expected: Money
    low: Money
    high: Money


def check_month(earlier: Sequence[Money], amount: Money) -> MonthCheck | None:
    """Judges a finished month's total by the unbroken run of months before it. None if they are too few."""
    total(earlier, amount.currency)  # Refuses mixed currencies.
    values = active_part([float(money.amount) for money in earlier])
    if len(values) < FEWEST_MONTHS:
        return None
    sign = -1 if min(values) < 0 and max(values) <= 0 else 1
    values = [sign * value for value in values]
    projection = project(values, 1)
    (expected,) = projection.points
    margin = max(projection.margin([1], CONFIDENCE), SMALLEST_NOTABLE_CHANGE * abs(expected))
    low, high = expected - margin, expected + margin
    if min(values) >= 0 and expected > 0:
        # Amounts that can't go below zero stray further up than down: the same margin, on a square-root scale.
        root, step = sqrt(expected), margin / (2 * sqrt(expected))
        low, high = max(root - step, 0) ** 2, min((root + step) ** 2, expected + 2 * margin)
    if projection.irregular:
        low, high = min(low, *values), max(high, 3 * median([value for value in values if value] or [0]))
    # What the account has done twice lately, or at this time last year, is in character.
    recent = sorted(values[-13:])
    if len(projection.one_offs) >= 2 or projection.habitual_lumps:
        low, high = min(low, recent[1] - 0.1 * abs(recent[1])), max(high, recent[-2] + 0.1 * abs(recent[-2]))
    actual = sign * float(amount.amount)
    if len(values) >= 12 and not low <= actual <= high and _as_last_year(values, actual):
        low, high = min(low, actual), max(high, actual)
    bounds = sorted(to_money(sign * bound, amount.currency) for bound in (low, high))
    ordinary = bounds[0] <= amount <= bounds[1]
    return MonthCheck(not ordinary, to_money(sign * expected, amount.currency), bounds[0], bounds[1])


def _as_last_year(values: Sequence[float], actual: float) -> bool:
    usual = fmean(values[-12:])
    return abs(actual - values[-12]) < 0.5 * min(abs(actual - usual), abs(values[-12] - usual))
