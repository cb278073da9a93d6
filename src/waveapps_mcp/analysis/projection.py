"""Projects a monthly series of plain numbers. `forecast`, `runway` and `unusual` put money and words on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import exp, log, sqrt
from statistics import NormalDist, fmean, median, pstdev

from waveapps_mcp.analysis.breaks import Cleaned, clean
from waveapps_mcp.analysis.methods import AMOUNT, Method, Nature, backtest_errors, dot, error_variance, loadings, score

FEWEST_MONTHS = 6
MOST_MONTHS = 48
# Below 1, so that a method that won a short backtest by luck doesn't get all the weight.
TRUST_IN_BACKTEST = 0.85
# Real series change in ways that no method here assumes. Set so that the 80% range holds on real ones.
RANGE_WIDENING = 1.05
ONE_OFFS_THAT_MAKE_A_HABIT = 3


@dataclass(frozen=True, slots=True)
class Path:
    """One method's months ahead, and how much of each future surprise shows in each of them."""

    weight: float
    points: list[float]
    surprises: list[list[float]]


@dataclass(frozen=True, slots=True)
class Projection:
    paths: list[Path]
    method: str
    months_used: int
    # Months are counted back from the end of the history: -1 is the last.
    one_offs: dict[int, float] = field(default_factory=dict)
    shifts: list[int] = field(default_factory=list)
    irregular: bool = False
    habitual_lumps: bool = False

    @property
    def points(self) -> list[float]:
        weights = [path.weight for path in self.paths]
        return [dot(weights, month) for month in zip(*(path.points for path in self.paths), strict=True)]

    def deviation(self, shares: Sequence[float]) -> float:
        """The standard error of a sum that takes the given share of each month ahead."""
        centre = dot(shares, self.points)
        variance = 0.0
        for path in self.paths:
            effects = [dot(shares, surprise) for surprise in path.surprises]
            variance += path.weight * (dot(effects, effects) + (dot(shares, path.points) - centre) ** 2)
        return sqrt(variance)

    def margin(self, shares: Sequence[float], confidence: float = 0.8) -> float:
        """Half the width of that sum's range, by a series for Student's t, since histories are short."""
        z = NormalDist().inv_cdf((1 + confidence) / 2)
        freedom = max(self.months_used - 2, 2)
        t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
        return RANGE_WIDENING * t * self.deviation(shares)


def active_part(series: Sequence[float]) -> Sequence[float]:
    """Drops the months before an account came into use. The gaps of an occasional account stay."""
    series = series[-MOST_MONTHS:]
    used = series[next((month for month, value in enumerate(series) if value), 0) :]
    return used if len(used) > 1 and used.count(0) <= 0.2 * len(used) else series


def project(series: Sequence[float], months: int, nature: Nature = AMOUNT) -> Projection:
    series = active_part(series)
    charged = [month for month, value in enumerate(series) if value]
    if len(charged) <= 1:
        one_offs = {month - len(series): series[month] for month in charged}
        nothing = [Path(1, [0] * months, _independent(pstdev(series), months))]
        return Projection(nothing, "Nothing expected: no activity has repeated", len(series), one_offs, irregular=True)
    if scheduled := _scheduled(series, charged, months):
        return scheduled
    sign = -1 if max(series) <= 0 else 1
    unit = sign * median(abs(series[month]) for month in charged)
    scaled = [value / unit for value in series]
    # Where many months are empty, an ordinary charge would look like a one-off.
    gappy = len(charged) < 0.7 * len(series)
    cleaned = _clean_gappy(scaled) if gappy else clean(scaled)
    blend = _blend(cleaned.values, months, nature)
    paths = [path for _, path in blend]
    extras = [cleaned.one_offs.get(month, 0) for month in range(len(series))]
    habitual = len(cleaned.one_offs) >= ONE_OFFS_THAT_MAKE_A_HABIT
    allowance = fmean(extras) if habitual else 0
    lumps = _independent(pstdev(extras), months) if habitual else []
    lowest = 0 if min(scaled) >= 0 and not nature.is_net else float("-inf")
    paths = [
        Path(
            path.weight,
            [max(point + allowance, lowest) * unit for point in path.points],
            [[part * unit for part in surprise] for surprise in path.surprises + lumps],
        )
        for path in paths
    ]
    words = _describe(blend) + (", plus an allowance for lumps, which are frequent" if habitual else "")
    one_offs = {} if habitual else {month - len(series): size * unit for month, size in cleaned.one_offs.items()}
    shifts = [month - len(series) for month in cleaned.shifts]
    return Projection(paths, words, len(series), one_offs, shifts, gappy and not shifts, habitual)


def _clean_gappy(scaled: Sequence[float]) -> Cleaned:
    def returns_yearly(month: int) -> bool:
        return any(abs(value) > abs(scaled[month]) / 2 for value in scaled[month % 12 :: 12] if value != scaled[month])

    huge = {
        month: value - 1
        for month, value in enumerate(scaled)
        if value > 6 and scaled[month % 12 :: 12].count(value) == 1 and not returns_yearly(month)
    }
    cleaned = clean([value - huge.get(month, 0) for month, value in enumerate(scaled)], one_offs=False)
    return replace(cleaned, one_offs=huge)


def _independent(deviation: float, months: int) -> list[list[float]]:
    return [[deviation * (month == source) for month in range(months)] for source in range(months)]


def _scheduled(series: Sequence[float], charged: Sequence[int], months: int) -> Projection | None:
    """A bill that comes every few months, with nothing in between."""
    gap, *other_gaps = {later - earlier for earlier, later in pairwise(charged[-6:])}
    if other_gaps or gap not in (2, 3, 4, 6, 12) or len(series) - charged[-1] > gap:
        return None
    if len(charged) < (2 if gap >= 6 else 3):
        return None
    amounts = [series[month] for month in charged[-8:]]
    # The bill before, or the one a year before: whichever has been the better guide.
    lags = [lag for lag in (1, 12 // gap) if lag == 1 or lag + 1 < len(amounts)]
    misses = {lag: fmean(abs(a - b) for a, b in zip(amounts, amounts[lag:], strict=False)) for lag in lags}
    lag = min(misses, key=misses.__getitem__)
    points = [0.0] * months
    for month in range(charged[-1] + gap - len(series), months, gap):
        amounts.append(amounts[-lag])
        points[month] = amounts[-1]
    surprises = [[1.25 * misses[lag] * bool(point) for point in points]]
    return Projection([Path(1, points, surprises)], f"A charge that repeats every {gap} months", len(series))


def _blend(series: Sequence[float], months: int, nature: Nature) -> list[tuple[Method, Path]]:
    """Every method, in amounts and in percentages, weighted by how well it did in the backtest."""
    forms = [(False, series, 0.0)]
    if min(series) > 0 and not nature.is_net:
        logs = [log(value) for value in series]
        forms.append((True, logs, sum(logs[1:])))
    trials = []
    for in_logs, values, change_of_scale in forms:
        for method, odds in nature.odds.items():
            errors = backtest_errors(method, values)
            trials.append((score(method, errors) - change_of_scale + log(odds), method, in_logs, errors))
    best = max(trial[0] for trial in trials)
    kept = [(weight, trial) for trial in trials if (weight := exp(TRUST_IN_BACKTEST * (trial[0] - best))) > 0.02]
    whole = sum(weight for weight, _ in kept)
    return [
        (method, _path(method, errors, in_logs, months, weight / whole))
        for weight, (_, method, in_logs, errors) in kept
    ]


def _path(method: Method, errors: Sequence[float], in_logs: bool, months: int, weight: float) -> Path:
    known = len(errors)
    rows = [loadings(method, known + ahead) for ahead in range(months)]
    points = [dot(row, errors) for row in rows]
    noise = sqrt(error_variance(errors))
    scales = [noise] * months
    if in_logs:
        # Growth doesn't compound without limit. The half variance turns a median into a mean, so totals add up.
        ceiling = max(dot(loadings(method, month), errors) for month in range(known)) + log(3)
        points = [exp(min(point + min(noise**2, 1) / 2, ceiling)) for point in points]
        scales = [noise * point for point in points]
    surprises = [
        [row[source] * scale if source < len(row) else 0 for row, scale in zip(rows, scales, strict=True)]
        for source in range(known, known + months)
    ]
    return Path(weight, points, surprises)


def _describe(blend: Sequence[tuple[Method, Path]]) -> str:
    features = {
        "a yearly pattern": sum(path.weight for method, path in blend if method.pattern and method.cycle == 12),
        "a quarterly pattern": sum(path.weight for method, path in blend if method.cycle == 3),
        "a trend": sum(path.weight for method, path in blend if method.trend or method.straight_line),
    }
    follows = sum(path.weight for method, path in blend if method.level > 0.5) > 0.5
    parts = ["a level that follows recent months" if follows else "a steady level"]
    parts += [feature for feature, weight in features.items() if weight > 0.65]
    return f"Smoothing methods weighted by a rolling backtest, mainly {' with '.join(parts[:2])}" + "".join(
        f" and {part}" for part in parts[2:]
    )
