"""Payments that come on a schedule."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from itertools import count, pairwise, takewhile
from statistics import median_low

from waveapps_mcp.analysis.lines import Line, by_payee
from waveapps_mcp.core.dates import add_months
from waveapps_mcp.core.money import Money

LONGEST_SEASON_DAYS = 170


class Cadence(StrEnum):
    WEEKLY = "weekly"
    FORTNIGHTLY = "every two weeks"
    TWICE_MONTHLY = "twice a month"
    MONTHLY = "monthly"
    TWO_MONTHLY = "every two months"
    QUARTERLY = "quarterly"
    HALF_YEARLY = "twice a year"
    YEARLY = "yearly"

    @property
    def days(self) -> float:
        return _DAYS[self]

    @property
    def slack(self) -> float:
        """How many days weekends and holidays may move a payment."""
        return min(2 + self.days / 8, 20)

    def after(self, day: date, steps: int) -> date:
        if self is Cadence.TWICE_MONTHLY:
            return add_months(day, steps // 2) + timedelta(days=15 * (steps % 2))
        if self.days < 30:
            return day + timedelta(days=self.days * steps)
        return add_months(day, round(self.days / _DAYS[Cadence.MONTHLY]) * steps)


_DAYS = dict(zip(Cadence, (7, 14, 15.2, 30.4, 60.9, 91.3, 182.6, 365.2), strict=True))


@dataclass(frozen=True, slots=True)
class RecurringFlow:
    """`lines` are its past payments. A flow without any is a plan, and is no part of the history."""

    payee: str
    amount: Money
    cadence: Cadence
    next_on: date
    lines: tuple[Line, ...] = ()

    def days_until(self, end: date) -> list[date]:
        return list(takewhile(lambda day: day <= end, (self.cadence.after(self.next_on, step) for step in count())))


def cadence_of(gaps: Sequence[int]) -> Cadence | None:
    """The schedule that three in four of these gaps, in days, keep to."""
    if not gaps:
        return None
    typical = median_low(gaps)
    cadence = min(Cadence, key=lambda each: abs(each.days - typical))
    kept = [gap for gap in gaps if abs(gap - cadence.days) <= cadence.slack]
    if len(kept) < 0.75 * len(gaps):
        return None
    if cadence in (Cadence.FORTNIGHTLY, Cadence.TWICE_MONTHLY):
        return Cadence.FORTNIGHTLY if sum(kept) / len(kept) < 14.6 else Cadence.TWICE_MONTHLY
    return cadence


def find_recurring(lines: Iterable[Line], today: date) -> list[RecurringFlow]:
    """Payees still paying, or being paid, a steady amount on a schedule. Largest per day first."""
    flows = _steady_flows([line for line in lines if line.day <= today])
    return [flow for flow in flows if (today - flow.next_on).days <= 2 * flow.cadence.slack]


def find_ended(lines: Sequence[Line], today: date) -> list[RecurringFlow]:
    """Long, unbroken schedules that have missed two payments, in books that were kept until about the second."""
    kept_until = max((line.day for line in lines), default=date.min)
    return [
        flow
        for flow in _steady_flows(lines)
        if (today - (second := flow.cadence.after(flow.next_on, 1))).days > flow.cadence.slack
        and (second - kept_until).days <= flow.cadence.slack
        and (today - flow.next_on).days > 30  # Longer than a holiday.
        and (flow.lines[-1].day - flow.lines[0].day).days > LONGEST_SEASON_DAYS
        and all((later.day - earlier.day).days < 2.5 * flow.cadence.days for earlier, later in pairwise(flow.lines))
    ]


def _steady_flows(lines: Sequence[Line]) -> list[RecurringFlow]:
    money_in, money_out = [x for x in lines if x.amount.amount > 0], [x for x in lines if x.amount.amount < 0]
    groups = (group for side in (money_in, money_out) for payee, group in by_payee(side).items() if payee)
    flows = [flow for group in groups if (flow := _flow(group))]
    return sorted(flows, key=lambda flow: -abs(float(flow.amount.amount)) / flow.cadence.days)


def _flow(lines: Sequence[Line]) -> RecurringFlow | None:
    recent = lines[-12:]
    cadence = cadence_of([(later.day - earlier.day).days for earlier, later in pairwise(recent)])
    if cadence is None or len(lines) < (2 if cadence is Cadence.YEARLY else 3 if cadence.days > 30 else 5):
        return None
    amounts = [line.amount.amount for line in recent]
    changes = [abs(later / earlier - 1) for earlier, later in pairwise(amounts)]
    steady = sum(change <= 0.05 for change in changes)
    if steady < 0.7 * len(changes):
        return None
    # A modest change to a fixed charge is a new price; a large one is more likely a one-off.
    amount = amounts[-1] if changes[-1] <= 0.5 else median_low(amounts[-3:])
    usual = Money(amount, recent[-1].amount.currency)
    return RecurringFlow(recent[-1].payee, usual, cadence, cadence.after(recent[-1].day, 1), tuple(lines))
