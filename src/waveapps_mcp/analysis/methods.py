"""The forecasting methods: smoothing of a level, with or without a trend and a repeating pattern.

Each method is written as the covariance it assumes between any two months. The Cholesky factor of that covariance
turns a series into the method's month-ahead errors from every origin, which is a whole rolling backtest in one pass.
The factor doesn't depend on the data, so it is worked out once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import exp, log, pi, sin, sqrt, sumprod

UNKNOWN_LEVEL = 1e6
TREND_KEPT_EACH_MONTH = 0.95
PATTERN_KEPT_EACH_YEAR = 0.99
PATTERN_SHARED_WITH_NEIGHBOURS = 0.6
# Series are scaled to about 1. Without a floor, a fixed rent would score infinitely well.
SMALLEST_VARIANCE = 1e-8


@dataclass(frozen=True, slots=True)
class Method:
    """All but `cycle` are variances, as multiples of the month-to-month noise."""

    level: float
    trend: float
    pattern: float
    cycle: int = 12
    straight_line: float = 0
    # Of a balance that these are the changes in, and that is pulled back to where it was.
    swing: float = 0
    swing_kept: float = 0

    def covariance(self, one: int, other: int) -> float:
        gap = abs(one - other)
        likeness = float(gap % self.cycle == 0)
        if self.cycle == 12:
            nearness = exp(-3 * sin(pi * gap / 12) ** 2)
            likeness += PATTERN_SHARED_WITH_NEIGHBOURS * (nearness - likeness)
        return float(
            UNKNOWN_LEVEL
            + (gap == 0)
            + self.straight_line * one * other
            + self.level * min(one, other)
            + self.trend * (_drift(one) + _drift(other) - _drift(gap)) / 2
            + self.pattern * likeness * PATTERN_KEPT_EACH_YEAR ** (gap / 12)
            + self.swing * (2 * self.swing_kept**gap - self.swing_kept ** abs(gap - 1) - self.swing_kept ** (gap + 1))
        )


@dataclass(frozen=True, slots=True)
class Nature:
    """What is known of a series before its backtest: how likely each method is, and whether it can turn negative."""

    odds: Mapping[Method, float]
    is_net: bool


_SMOOTHERS = (
    *(
        Method(level, trend * (1 + 3 * level), pattern * (1 + level))
        for level, trend, pattern in product((0.003, 0.1, 0.7, 8), (0, 0.015), (0, 0.6, 3, 20))
    ),
    Method(0.01, 0.5, 0),
    *(Method(0.003, 0, pattern, straight_line=0.3) for pattern in (0, 5)),
    Method(0, 0, 0, straight_line=1000),
    Method(0.01, 0.02, 200),
    Method(0.01, 0, 3, cycle=3),
    Method(0.1, 0, 100, cycle=3),
)
AMOUNT = Nature(dict.fromkeys(_SMOOTHERS, 1), is_net=False)
NET_AMOUNT = Nature(AMOUNT.odds, is_net=True)

# A net flow is a small difference between large, noisy ones, so a drift is easily imagined in it, and adding up a year
# of months multiplies the mistake. More often a good month only borrows from the next: a payment slips over a month's
# end, or the owner draws what is spare.
_CASH_ODDS = {
    **{
        method: (0.05 if method.level > 0.5 else 0.22 if method.level > 0.05 else 1) * (0.1 if method.trend else 1)
        for method in _SMOOTHERS
    },
    **{
        Method(0.003, 0, pattern, swing=swing, swing_kept=kept): 1.5
        for (swing, kept), pattern in product(((1, 0), (5, 0.5), (20, 0.8)), (0, 3))
    },
    **{Method(0, 0, pattern, straight_line=0.1, swing=2, swing_kept=0.3): 1 for pattern in (0, 3)},
    Method(0.003, 0, 0, swing=20): 1.5,
}
NET_CASH_FLOW = Nature(_CASH_ODDS, is_net=True)


def dot(one: Sequence[float], other: Sequence[float]) -> float:
    """As far as the shorter goes: a row of loadings is longer than the errors known so far."""
    return sumprod(one[: len(other)], other[: len(one)])


@cache
def _drift(months: int) -> float:
    """The variance of a fading trend, added up over some months."""
    kept = TREND_KEPT_EACH_MONTH
    return months * (1 + kept) / (1 - kept) - 2 * kept * (1 - kept**months) / (1 - kept) ** 2


@cache
def loadings(method: Method, month: int) -> tuple[float, ...]:
    """How much of each month's error, up to its own, shows in this month: a row of the Cholesky factor."""
    row: list[float] = []
    for earlier in range(month):
        above = loadings(method, earlier)
        row.append((method.covariance(month, earlier) - dot(row, above)) / above[-1])
    return (*row, sqrt(method.covariance(month, month) - dot(row, row)))


@cache
def _rows(method: Method, months: int) -> tuple[tuple[float, ...], ...]:
    return tuple(loadings(method, month) for month in range(months))


def backtest_errors(method: Method, series: Sequence[float]) -> list[float]:
    """Each month's miss when forecast from the months before it, in units of the miss that the method expects."""
    errors: list[float] = []
    for value, row in zip(series, _rows(method, len(series)), strict=True):
        errors.append((value - sumprod(row[:-1], errors)) / row[-1])
    return errors


def error_variance(errors: Sequence[float]) -> float:
    # The first month has nothing to be forecast from.
    return dot(errors[1:], errors[1:]) / (len(errors) - 1) + SMALLEST_VARIANCE


@cache
def _vagueness(method: Method, months: int) -> float:
    return sum(log(loadings(method, month)[-1]) for month in range(1, months))


def score(method: Method, errors: Sequence[float]) -> float:
    """The log-likelihood of a backtest. Higher is better."""
    return -_vagueness(method, len(errors)) - (len(errors) - 1) / 2 * log(error_variance(errors))
