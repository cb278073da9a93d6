"""Whether a month is out of character for an account."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from math import sqrt
from statistics import fmean, median

from waveapps_mcp.analysis.drivers import Cause, DriverKind, Evidence, find_causes
from waveapps_mcp.analysis.forecast import to_money
from waveapps_mcp.analysis.lines import Line, net, within
from waveapps_mcp.analysis.projection import FEWEST_MONTHS, Projection, active_part, project
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.money import Money, total

USUAL = 0.8
# Strict, because a month is checked in every account: twenty checks must rarely raise one false alarm.
BEYOND_DOUBT = 0.9995
SMALLEST_NOTABLE_CHANGE = 0.04
NEWCOMERS_THAT_MAKE_A_HABIT = 2


@dataclass(frozen=True, slots=True)
class MonthCheck:
    """Most months lie from `low` to `high`. One outside is `unusual` if it is far outside, or its records show why."""

    unusual: bool
    amount: Money
    expected: Money
    low: Money
    high: Money

    @property
    def is_doubtful(self) -> bool:
        """Only the records can settle it."""
        return not self.unusual and not self.low <= self.amount <= self.high


def check_month(earlier: Sequence[Money], amount: Money) -> MonthCheck | None:
    """Judges a finished month's total by the unbroken run of months before it. None if they are too few."""
    total(earlier, amount.currency)  # Refuses mixed currencies.
    values = active_part([float(money.amount) for money in earlier])
    if len(values) < FEWEST_MONTHS:
        return None
    sign = -1 if min(values) < 0 and max(values) <= 0 else 1
    values, actual = [sign * value for value in values], sign * float(amount.amount)
    projection = project(values, 1)
    (low, high), (lowest, highest) = (
        sorted(to_money(sign * bound, amount.currency) for bound in _range(values, projection, actual, confidence))
        for confidence in (USUAL, BEYOND_DOUBT)
    )
    expected = to_money(sign * projection.points[0], amount.currency)
    return MonthCheck(not lowest <= amount <= highest, amount, expected, low, high)


def with_records(check: MonthCheck, month: Period, lines: Sequence[Line], read: Sequence[Period]) -> MonthCheck:
    """A doubtful month is unusual if half of its departure is down to something that the account doesn't often see."""
    evidence = Evidence(month, month.previous(), lines, read, check.amount.currency)
    if not check.is_doubtful or not evidence.covers(Period(add_months(month.start, -FEWEST_MONTHS), month.end)):
        return check
    departure = (check.amount - check.expected).amount
    named = sum(cause.amount for cause in find_causes(evidence) if _is_news(cause, evidence))
    return replace(check, unusual=named / departure >= Decimal("0.5"))


def _is_news(cause: Cause, evidence: Evidence) -> bool:
    """Of this month, and not last month's oddity coming to an end."""
    month = evidence.period
    now, then = within(cause.lines, month), within(cause.lines, evidence.comparison)
    match cause.kind:
        case DriverKind.PRICE_STEP:
            return True
        case DriverKind.MISSING_RECURRING:
            return len(now) < len(then)
        case DriverKind.ONE_OFF | DriverKind.NEW_PAYEE if len(now) > len(then):
            # In the first months read, every payee is new.
            settled = add_months(evidence.payees[0][0].day, 2)
            arrivals = (
                net(within(lines, Period.months_from(lines[0].day)))
                for lines in evidence.payees
                if settled <= lines[0].day < month.start
            )
            return sum(2 * amount / cause.amount >= 1 for amount in arrivals) < NEWCOMERS_THAT_MAKE_A_HABIT
    return False


def _range(values: Sequence[float], projection: Projection, actual: float, confidence: float) -> tuple[float, float]:
    (expected,) = projection.points
    margin = max(projection.margin([1], confidence), SMALLEST_NOTABLE_CHANGE * abs(expected))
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
    # A change was news in its first month, and isn't again in its second.
    carries_on = -1 in projection.one_offs and abs(actual - values[-1]) <= SMALLEST_NOTABLE_CHANGE * abs(values[-1])
    if carries_on or (len(values) >= 12 and _as_last_year(values, actual)):
        low, high = min(low, actual), max(high, actual)
    return max(low, 0) if min(values) >= 0 else low, high


def _as_last_year(values: Sequence[float], actual: float) -> bool:
    usual = fmean(values[-12:])
    return abs(actual - values[-12]) < 0.5 * min(abs(actual - usual), abs(values[-12] - usual))
