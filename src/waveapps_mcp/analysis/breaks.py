"""Finds the one-off months and the lasting shifts of a series, so that neither is mistaken for a trend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import exp, log, sumprod
from statistics import median

from waveapps_mcp.analysis.methods import Method, backtest_errors, dot, score

# A spread of the methods, so that a seasonal peak or steady growth isn't taken for a break.
JUDGES = (Method(0.003, 0, 0), Method(0.7, 0.0465, 0), Method(0.1, 0.0195, 3.3), Method(0.1, 0.0195, 22),
          Method(8, 0.375, 27), Method(0.01, 0.02, 200), Method(0.1, 0, 100, cycle=3))  # fmt: skip
# What a break must add to the backtest's log-likelihood.
BREAK_COST = 9.0
MOST_BREAKS = 4
PRICE_STEP_AT_MOST = 0.5


@dataclass(frozen=True, slots=True)
class Cleaned:
    """A series without its one-offs, and with the months before each shift moved to today's level."""

    values: list[float]
    one_offs: dict[int, float]
    shifts: list[int]


@dataclass(frozen=True, slots=True)
class _Break:
    month: int
    lasting: bool
    trace: tuple[float, ...]
    energy: float


@cache
def _trace(method: Method, month: int, lasting: bool, months: int) -> _Break:
    """The backtest errors that a break of size one would cause."""
    shape = [float(at == month or (lasting and at > month)) for at in range(months)]
    trace = tuple(backtest_errors(method, shape))
    return _Break(month, lasting, trace, dot(trace, trace))


@cache
def _possible_breaks(method: Method, months: int) -> tuple[_Break, ...]:
    one_offs = (_trace(method, month, False, months) for month in range(months))
    return (*one_offs, *(_trace(method, month, True, months) for month in range(2, months - 1)))


def _search(method: Method, series: Sequence[float], one_offs: bool) -> tuple[float, list[tuple[_Break, float]]]:
    """Adds breaks one by one and keeps the best stage, since several can each hide the others."""
    errors = backtest_errors(method, series)
    best: tuple[float, list[tuple[_Break, float]]] = (score(method, errors), [])
    candidates = [each for each in _possible_breaks(method, len(series)) if one_offs or each.lasting]
    chosen: list[_Break] = []
    sizes: list[float] = []
    for _ in range(min(MOST_BREAKS, len(series) // 5)):
        chosen.append(max(candidates, key=lambda each: sumprod(each.trace, errors) ** 2 / each.energy))
        sizes.append(0)
        for _ in range(1 if len(chosen) == 1 else 4):
            for index, each in reversed(list(enumerate(chosen))):
                extra = dot(each.trace, errors) / each.energy
                sizes[index] += extra
                errors = [error - extra * part for error, part in zip(errors, each.trace, strict=True)]
        merit = score(method, errors) - BREAK_COST * len(chosen)
        if merit > best[0]:
            best = (merit, list(zip(chosen, sizes, strict=True)))
        elif merit < best[0] - BREAK_COST * 0.8 * (len(chosen) - len(best[1])):
            break
    return best


def clean(series: Sequence[float], *, one_offs: bool = True) -> Cleaned:
    """Takes a series scaled to about 1."""
    searches = [(*_search(method, series, one_offs), False) for method in JUDGES]
    if min(series) > 0:
        logs = [log(value) for value in series]
        for method in JUDGES:
            merit, found = _search(method, logs, one_offs)
            searches.append((merit - sum(logs[1:]), found, True))
    _, found, in_logs = max(searches, key=lambda search: search[0])

    def moved(value: float, size: float) -> float:
        return value * exp(size) if in_logs else value + size

    values, removed, shifts = list(series), dict[int, float](), list[int]()
    for each, size in found:
        if each.lasting or (each.month == len(series) - 1 and _ends_with_new_price(series)):
            values[: each.month] = [moved(value, size) for value in values[: each.month]]
            shifts.append(each.month)
        elif not any(_is_yearly(each, size, *other) for other in found):
            usual = moved(values[each.month], -size)
            # In a very smooth series a ripple stands out, but nobody would call it a one-off.
            if abs(values[each.month] - usual) > 0.15 * median(map(abs, series)):
                removed[each.month] = removed.get(each.month, 0) + values[each.month] - usual
                values[each.month] = usual
    return Cleaned(values, removed, sorted(set(shifts)))


def _is_yearly(one: _Break, size: float, other: _Break, other_size: float) -> bool:
    same_month = one.month != other.month and (one.month - other.month) % 12 == 0
    return same_month and not other.lasting and size * other_size > 0 and 0.5 <= size / other_size <= 2


def _ends_with_new_price(series: Sequence[float]) -> bool:
    """A last month can't show whether it will last, but a modest change to a fixed charge usually does."""
    *before, last = series[-4:]
    return len(set(before)) == 1 and abs(last - before[0]) <= PRICE_STEP_AT_MOST * abs(before[0])
