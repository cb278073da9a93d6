"""Names the causes of a movement: payee by payee, and then what is left as season or volume."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from statistics import median

from waveapps_mcp.analysis.lines import Line, by_payee, far_above, net, within
from waveapps_mcp.analysis.recurring import Cadence, cadence_of
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.text import counted

# With this many payees coming and going, a new one is ordinary trade unless it is large.
PASSING_TRADE = 6
# Times the account's usual total. Running costs seldom start larger.
FIRST_CHARGE_AT_MOST = Decimal("1.5")


class DriverKind(StrEnum):
    ONE_OFF = "one-off"
    NEW_PAYEE = "new payee"
    PRICE_STEP = "price step"
    MISSING_RECURRING = "missing recurring charge"
    SEASONAL = "seasonal"
    VOLUME = "volume"


@dataclass(frozen=True, slots=True)
class Cause:
    kind: DriverKind
    amount: Decimal
    detail: str
    lines: Sequence[Line]
    payee: str | None = None


@dataclass(frozen=True)
class Evidence:
    """An account's lines, which are complete within `known` and may have gaps between."""

    period: Period
    comparison: Period
    lines: Sequence[Line]
    known: Sequence[Period]
    currency: str

    def covers(self, span: Period) -> bool:
        reached = span.start
        for part in sorted(self.known):
            if reached in part:
                if part.end >= span.end:
                    return True
                reached = part.end + timedelta(days=1)
        return False

    def effect(self, line: Line) -> Decimal:
        """What a line adds to the movement: nothing if it lies in both periods or in neither."""
        return line.amount.amount * ((line.day in self.period) - (line.day in self.comparison))

    def side(self, line: Line) -> Period:
        return self.period if line.day in self.period else self.comparison

    def money(self, amount: Decimal) -> Money:
        return Money(amount, self.currency).rounded()

    @cached_property
    def payees(self) -> list[list[Line]]:
        return list(by_payee(line for line in self.lines if line.amount).values())

    @cached_property
    def totals(self) -> dict[Period, Decimal]:
        return {span: net(within(self.lines, span)) for span in (self.period, self.comparison)}

    @cached_property
    def large_line(self) -> Decimal:
        return far_above(line.amount.amount for lines in self.payees for line in lines)

    @cached_property
    def has_passing_trade(self) -> bool:
        return sum(len(lines) <= 2 and any(map(self.effect, lines)) for lines in self.payees) >= PASSING_TRADE


def find_causes(evidence: Evidence) -> list[Cause]:
    """Causes that add up to the movement of the lines exactly."""
    causes: list[Cause] = []
    ordinary: list[Line] = []
    # Among hundreds of payees, some will fit any pattern by chance.
    trivial = max(map(abs, evidence.totals.values())) / 200
    for lines in evidence.payees:
        found, rest = _payee_causes(evidence, lines)
        if evidence.has_passing_trade and all(abs(cause.amount) < trivial for cause in found):
            found, rest = [], lines
        causes += found
        ordinary += rest
    left = sum(map(evidence.effect, evidence.lines), Decimal(0)) - sum(cause.amount for cause in causes)
    return [cause for cause in (*causes, *_season_and_volume(evidence, ordinary, left)) if cause.amount]


def _payee_causes(evidence: Evidence, lines: list[Line]) -> tuple[list[Cause], list[Line]]:
    """One payee's causes, and the lines that they leave unexplained."""
    if not any(map(evidence.effect, lines)):
        return [], lines
    if whole := _arrival_or_departure(evidence, lines):
        return [whole], []
    odd = list(_odd_lines(evidence, lines))
    taken = {id(line) for cause in odd for line in cause.lines}
    rest = [line for line in lines if id(line) not in taken]
    step, schedule = _price_step(evidence, rest), _schedule_change(evidence, rest)
    as_often = len(within(lines, evidence.period)) == len(within(lines, evidence.comparison))
    if schedule and odd and as_often:
        # The odd line is the regular charge, so only its excess is odd and nothing is missing.
        odd[0], schedule = replace(odd[0], amount=odd[0].amount + schedule.amount), None
    causes = odd + [cause for cause in (step, schedule) if cause]
    explained = causes and sum(cause.amount for cause in causes) == sum(map(evidence.effect, lines))
    return causes, [] if explained else rest


def _arrival_or_departure(evidence: Evidence, lines: list[Line]) -> Cause | None:
    """A payee who is new in the period, or who was only ever seen in one of the two."""
    moved = [line for line in lines if evidence.effect(line)]
    side = evidence.side(moved[0])
    if lines[0].day < side.start or any(evidence.side(line) != side for line in moved):
        return None
    amount, payee = sum(map(evidence.effect, moved), Decimal(0)), moved[0].payee
    large = abs(amount) > min(evidence.large_line, abs(evidence.totals[side] - net(moved)))
    if evidence.has_passing_trade and not large:
        return None
    may_be_new = side == evidence.period and evidence.comparison.start < side.start
    if len({line.day for line in lines}) == 1:
        # A monthly charge would have shown again within five weeks, and in the five weeks before.
        day = moved[0].day
        beside = (day, day + timedelta(35)) if side == evidence.period else (day - timedelta(35), day)
        is_alone = evidence.covers(Period(*beside))
        # Until then a first charge is only known to be new, unless it is outsized.
        usual = max(abs(evidence.totals[evidence.comparison]), abs(evidence.totals[side] - net(moved)))
        is_too_early = may_be_new and not evidence.has_passing_trade and abs(amount) <= usual * FIRST_CHARGE_AT_MOST
        if is_alone or (large and not is_too_early):
            doubt = "" if is_alone else " They are too few to show that it doesn't recur."
            detail = f"On {day}, and not in the other records read.{doubt}"
            return Cause(DriverKind.ONE_OFF, amount, detail, moved, payee)
    if may_be_new:
        return Cause(DriverKind.NEW_PAYEE, amount, f"First seen on {moved[0].day} in the records read.", moved, payee)
    return None


def _odd_lines(evidence: Evidence, lines: list[Line]) -> Iterator[Cause]:
    """Lines far larger than the payee's others, or refunds among charges."""
    sizes = sorted(abs(line.amount.amount) for line in lines)
    if len(sizes) < 3:
        return
    limit = far_above(sizes[:-1])
    usual = median(line.amount.amount for line in lines)
    large = [line for line in lines if abs(line.amount.amount) > limit]
    reversed_ = [line for line in lines if line.amount.amount * usual < 0 and abs(line.amount.amount) <= limit]
    in_a_row = {id(x) for pair in pairwise(lines) if min(abs(x.amount.amount) for x in pair) > limit for x in pair}
    for line in large:
        if not evidence.effect(line) or id(line) in in_a_row:
            continue
        twins = [other for other in large if _a_year_apart(line, other)]
        if not twins:
            detail = f"{line.amount} on {line.day}, against a usual {evidence.money(usual)}."
            yield Cause(DriverKind.ONE_OFF, evidence.effect(line), detail, [line], line.payee)
        elif not any(evidence.effect(twin) for twin in twins):
            detail = f"{line.amount} on {line.day}, much as on {twins[0].day}."
            yield Cause(DriverKind.SEASONAL, evidence.effect(line), detail, [line], line.payee)
    if len(reversed_) <= 2:
        for line in filter(evidence.effect, reversed_):
            detail = f"A refund or correction on {line.day}."
            yield Cause(DriverKind.ONE_OFF, evidence.effect(line), detail, [line], line.payee)


def _a_year_apart(one: Line, other: Line) -> bool:
    days = abs((one.day - other.day).days)
    return (
        days > 300 and abs(days - 365 * round(days / 365)) <= 25 and 0.5 <= one.amount.amount / other.amount.amount <= 2
    )


def _price_step(evidence: Evidence, lines: list[Line]) -> Cause | None:
    now, then = within(lines, evidence.period), within(lines, evidence.comparison)
    if not now or not then:
        return None
    both = sorted(now + then, key=lambda line: line.day)
    old, new = both[0].amount.amount, both[-1].amount.amount
    nearby = [line for line in lines if add_months(both[0].day, -12) - timedelta(35) <= line.day <= both[-1].day]
    # Across months that weren't read, the price may well have changed before.
    changes = sorted(
        abs(later.amount.amount - earlier.amount.amount)
        for earlier, later in pairwise(nearby)
        if earlier.day >= both[0].day or evidence.covers(Period(earlier.day, later.day))
    )[:-1]
    jitter = changes[len(changes) * 2 // 3] if changes else Decimal(0)
    if old * new <= 0 or jitter > abs(old) / 25 or abs(new - old) <= 5 * jitter:
        return None
    if len(changes) < 2 and not _looks_fixed(nearby, len(now) == len(then)):
        return None
    amount = evidence.money(net(now) - net(then) * len(now) / len(then)).amount
    first_at_new = next(line for line in both if abs(line.amount.amount - new) < abs(line.amount.amount - old))
    detail = f"From {evidence.money(old)} to {evidence.money(new)} a charge, on {first_at_new.day}."
    return Cause(DriverKind.PRICE_STEP, amount, detail, now + then, now[-1].payee)


def _looks_fixed(lines: Sequence[Line], same_count: bool) -> bool:
    """With a few charges to go on: one amount repeats, or each looks like a list price rather than a meter reading."""
    amounts = [abs(line.amount.amount) for line in lines]
    listed = all(amount * 100 % 100 in (0, 50, 95, 99) for amount in amounts)
    return same_count and (len(set(amounts)) < len(amounts) or listed)


def _schedule_change(evidence: Evidence, lines: list[Line]) -> Cause | None:
    """A regular charge that came more or less often in one period than in the other."""
    now, then = within(lines, evidence.period), within(lines, evidence.comparison)
    if len(now) == len(then) or not (cadence := _cadence(evidence, lines)):
        return None
    extra = len(now) - len(then)
    amount = evidence.money(net(then) / len(then) * extra if then else net(now)).amount
    payee, cited = (now or then)[-1].payee, now + then
    counts = f"Charged {cadence}: {len(now)} in {evidence.period} against {len(then)} in {evidence.comparison}."
    fewer, more = (evidence.period, evidence.comparison) if extra < 0 else (evidence.comparison, evidence.period)
    if len(within(lines, more)) > -(-_days(more) // int(cadence.days)) or _has_double(within(lines, more), cadence):
        return Cause(DriverKind.ONE_OFF, amount, f"An extra charge, perhaps a duplicate. {counts}", cited, payee)
    if lines[0].day > fewer.start + timedelta(cadence.days) and evidence.covers(fewer) and extra > 0:
        return Cause(DriverKind.NEW_PAYEE, amount, f"First seen on {lines[0].day}. {counts}", cited, payee)
    if len(within(lines, fewer)) < (_days(fewer) + 3) // cadence.days or _fell_due(lines, fewer, cadence):
        return Cause(DriverKind.MISSING_RECURRING, amount, counts, cited, payee)
    if cadence.days > 31:
        return Cause(DriverKind.SEASONAL, amount, counts, cited, payee)
    return Cause(DriverKind.VOLUME, amount, counts, cited, payee)


def _days(period: Period) -> int:
    return (period.end - period.start).days + 1


def _has_double(lines: Sequence[Line], cadence: Cadence) -> bool:
    return any((later.day - earlier.day).days < cadence.days / 2 for earlier, later in pairwise(lines))


def _fell_due(lines: Sequence[Line], period: Period, cadence: Cadence) -> bool:
    before = [line.day for line in lines if line.day < period.start]
    return bool(before) and not within(lines, period) and cadence.after(before[-1], 1) in period


def _cadence(evidence: Evidence, lines: Sequence[Line]) -> Cadence | None:
    pairs = list(pairwise(line.day for line in lines))
    gaps = [(later - earlier).days for earlier, later in pairs if evidence.covers(Period(earlier, later))]
    if len(gaps) >= 2 and (cadence := cadence_of(gaps)):
        return cadence
    months = Counter(line.day.replace(day=1) for line in lines)
    if len(months) < 2 or median(months.values()) > 1.5:
        return None
    if len({month.month for month in months}) == 1:
        return Cadence.YEARLY
    if len(months) == 2 and evidence.covers(Period(add_months(min(months), -1), max(months))):
        return None  # Twice is no schedule, unless the records that would show more weren't read.
    return Cadence.MONTHLY if _in_most_known_months(evidence, lines, set(months)) else None


def _in_most_known_months(evidence: Evidence, lines: Sequence[Line], months: set[date]) -> bool:
    """Where only scattered months were read, a like amount in nearly all of them marks a monthly charge."""
    usual = median(line.amount.amount for line in lines)
    if sum(abs(line.amount.amount - usual) <= abs(usual) / 4 for line in lines) < 0.75 * len(lines):
        return False
    first, last = min(months), max(months)
    between = (Period.months_from(add_months(first, step)) for step in range((last - first).days // 28 + 1))
    known = [month for month in between if month.start <= last and evidence.covers(month)]
    return len(months) >= 0.75 * len(known) - 0.5


def _season_and_volume(evidence: Evidence, lines: list[Line], left: Decimal) -> Iterator[Cause]:
    moved = [line for line in lines if evidence.effect(line)]
    leader = _leading_payee(evidence, moved, left)
    # The lines that push the same way as the movement come first.
    moved.sort(key=lambda line: -evidence.effect(line) * left)
    last_year = _last_years_move(evidence, lines)
    if last_year * left > 0 and abs(last_year) >= abs(left) * Decimal("0.3"):
        seasonal = left if abs(last_year) >= abs(left) * Decimal("0.6") else last_year
        detail = f"Last year's records point to a move of {evidence.money(last_year)} at this time of year."
        yield Cause(DriverKind.SEASONAL, seasonal, detail, moved, leader)
        left -= seasonal
    now, then = within(lines, evidence.period), within(lines, evidence.comparison)
    detail = (
        f"Other activity: {counted(len(now), 'line')} for {evidence.money(net(now))}, "
        f"against {len(then)} for {evidence.money(net(then))}."
    )
    yield Cause(DriverKind.VOLUME, left, detail, moved, leader)


def _leading_payee(evidence: Evidence, moved: Sequence[Line], left: Decimal) -> str | None:
    """The one payee behind nearly all of a movement, if there is one."""
    shares = [(sum(map(evidence.effect, lines)) / left, lines) for lines in by_payee(moved).values()] if left else []
    leaders = [lines for share, lines in shares if share >= 0.8]
    return leaders[0][-1].payee if len(leaders) == 1 else None


def _last_years_move(evidence: Evidence, lines: Sequence[Line]) -> Decimal:
    """What the season alone would have done, or zero where the records don't say."""
    period, comparison = evidence.period, evidence.comparison
    earlier = period.year_earlier()
    same_season = period.start.month == comparison.start.month and period.start.year != comparison.start.year
    if same_season or _days(period) > 335 or not evidence.covers(earlier):
        return Decimal(0)
    now, then, before = (net(within(lines, span)) for span in (period, comparison, earlier))
    if not any(line.day <= earlier.end for line in lines):
        return Decimal(0)
    # A move of a few per cent that happens to match last year's is chance.
    if abs(now - then) < max(abs(now), abs(then)) / 10:
        return Decimal(0)
    if evidence.covers(comparison.year_earlier()):
        return before - net(within(lines, comparison.year_earlier()))
    # Resembling last year's figure is weaker evidence than repeating its move, so it has to be close.
    return before - then if abs(now - before) <= abs(now - then) * Decimal("0.4") else Decimal(0)
