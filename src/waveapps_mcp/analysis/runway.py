"""How long the cash will last."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate, pairwise

from waveapps_mcp.analysis.forecast import (
    Backtest,
    Estimate,
    MonthlySeries,
    NotEnoughHistory,
    assumptions,
    backtest,
    check_months_ahead,
    to_money,
)
from waveapps_mcp.analysis.lines import Line, by_payee, far_above, net, within
from waveapps_mcp.analysis.methods import NET_CASH_FLOW
from waveapps_mcp.analysis.projection import FEWEST_MONTHS, project
from waveapps_mcp.analysis.recurring import RecurringFlow, find_ended
from waveapps_mcp.analysis.variance import LONGEST_PAYEE
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.statements.payees import payee_key

DOUBTFUL_AFTER_DAYS = 90
OVERDUE_COLLECTED_IN_DAYS = 30
DAYS_IN_MONTH = 30.44
MONTHS_THAT_MAKE_IT_REVOLVING = 3
MOST_ENDED_NAMED = 3


@dataclass(frozen=True, slots=True)
class OpenItem:
    """What is still owed on an invoice or a bill, as a positive amount."""

    id: str
    party: str
    due_on: date
    amount: Money
    number: str | None = None


@dataclass(frozen=True, slots=True)
class CashPosition:
    """One business on one day.

    `inflows` and `outflows` are positive, cover the same months up to the last finished one, and leave out transfers
    between the accounts counted in `cash`. Recurring flows are signed, with money in positive; `recurring_since` is
    the first day of the lines they were found in, if those begin later than the history does.

    `raised` is the money from lenders and owners that the history leaves out. `lately` is the recent flows, and
    `postdated` those that are already booked for days to come.
    """

    today: date
    cash: Money
    inflows: MonthlySeries
    outflows: MonthlySeries
    recurring: Sequence[RecurringFlow] = ()
    recurring_since: date = date.min
    invoices: Sequence[OpenItem] = ()
    bills: Sequence[OpenItem] = ()
    # A month's payments of invoices and of bills, which the usual flows include.
    usually_collected: Decimal = Decimal(0)
    usually_paid: Decimal = Decimal(0)
    raised: Sequence[Line] = ()
    lately: Sequence[Line] = ()
    postdated: Sequence[Line] = ()


@dataclass(frozen=True, slots=True)
class CashMonth:
    """The opening cash and the three signed flows add up to `closing.expected` exactly.

    `open_items` is only what invoices, bills and postdated transactions add beyond the usual flows.
    """

    usual: Money
    recurring: Money
    open_items: Money
    closing: Estimate


@dataclass(frozen=True, slots=True)
class Runway:
    """Months from today until the cash is gone. None means that it doesn't run out within `months`."""

    today: date
    cash: Money
    months: tuple[CashMonth, ...]
    assumptions: tuple[str, ...]
    # Of the usual flows. Absent where businesses are combined.
    method: str | None = None
    backtest: Backtest | None = None
    history: Period | None = None

    @property
    def expected_months(self) -> Decimal | None:
        return self._lasts([month.closing.expected for month in self.months])

    @property
    def shortest_months(self) -> Decimal | None:
        return self._lasts([month.closing.low for month in self.months])

    @property
    def longest_months(self) -> Decimal | None:
        return self._lasts([month.closing.high for month in self.months])

    @property
    def summary(self) -> str:
        horizon = self.months[-1].closing.period.end
        if self.cash.amount < 0:
            return f"Cash, less what is owed on cards, is already below zero, at {self.cash}."
        if self.shortest_months is None:
            return f"Cash doesn't run out by {horizon}, even at the low end of the range."
        if self.expected_months is None:
            return f"Cash should last past {horizon}; at the low end it runs out in {self.shortest_months} months."
        longest = f"beyond {horizon}" if self.longest_months is None else self.longest_months
        return f"Cash runs out in about {self.expected_months} months (range: {self.shortest_months} to {longest})."

    def _lasts(self, balances: Sequence[Money]) -> Decimal | None:
        if self.cash.amount < 0:
            return Decimal("0.0")
        opening, opened_on = self.cash.amount, self.today
        for month, balance in zip(self.months, balances, strict=True):
            end = month.closing.period.end
            if balance.amount < 0:
                share = float(opening / (opening - balance.amount))
                days = (opened_on - self.today).days + share * (end - opened_on).days
                return Decimal(f"{days / DAYS_IN_MONTH:.1f}")
            opening, opened_on = balance.amount, end
        return None


def project_cash(position: CashPosition, months: int = 12) -> Runway | NotEnoughHistory:
    """Cash at the end of this month and of the following ones, `months` in all."""
    check_months_ahead(months)
    today, currency = position.today, position.cash.currency
    inflows, outflows = _history(position)
    if len(inflows.amounts) < FEWEST_MONTHS:
        return NotEnoughHistory(len(inflows.amounts))
    ended = find_ended(position.lately, today)
    steady = [*position.recurring, *ended]
    inflows = _without(steady, position.recurring_since, inflows, 1)
    outflows = _without(steady, position.recurring_since, outflows, -1)
    flows = zip(inflows.amounts, outflows.amounts, strict=True)
    usual = MonthlySeries(inflows.first_month, tuple(money_in - money_out for money_in, money_out in flows))
    projection = project(usual.values, months, NET_CASH_FLOW)

    periods = [Period.months_from(add_months(today, ahead)) for ahead in range(months)]
    shares = [1 - today.day / periods[0].end.day] + [1.0] * (months - 1)
    doubtful = [item for item in position.invoices if (today - item.due_on).days > DOUBTFUL_AFTER_DAYS]
    invoices = [item for item in position.invoices if (today - item.due_on).days <= DOUBTFUL_AFTER_DAYS]
    scheduled = [(flow, day) for flow in position.recurring for day in flow.days_until(periods[-1].end)]
    late = today + timedelta(OVERDUE_COLLECTED_IN_DAYS)
    receipts = [(x.due_on if x.due_on >= today else late, x.amount) for x in _unscheduled(invoices, scheduled, 1)]
    payments = [(x.due_on, x.amount) for x in _unscheduled(position.bills, scheduled, -1)]
    extra_in = _beyond_usual(receipts, Money(position.usually_collected, currency).rounded(), periods)
    extra_out = _beyond_usual(payments, Money(position.usually_paid, currency).rounded(), periods)
    postdated = _unforeseen(position)

    rows: list[CashMonth] = []
    cash, counted = position.cash, Money.zero(currency)
    for ahead, (period, point) in enumerate(zip(periods, projection.points, strict=True)):
        flow = to_money(point * shares[ahead], currency)
        recurring = total((each.amount for each, day in scheduled if day <= period.end), currency) - counted
        open_items = extra_in[ahead] - extra_out[ahead] + Money(net(within(postdated, period)), currency)
        cash, counted = cash + flow + recurring + open_items, counted + recurring
        # Part of a month is less certain than its share of the days, since payments come in lumps.
        margin = to_money(projection.margin([shares[0] ** 0.5, *shares[1 : ahead + 1]]), currency)
        rows.append(CashMonth(flow, recurring, open_items, Estimate(period, cash, cash - margin, cash + margin)))

    notes = [*assumptions(usual, projection), "Cash is shown at month ends, and may dip lower in between."]
    if position.recurring:
        notes.append(f"Recurring flows ({len(position.recurring)}) keep their latest amounts and schedules.")
    notes += [
        f"{flow.payee[:LONGEST_PAYEE]} ({flow.amount}, {flow.cadence}) is taken to have ended on {flow.lines[-1].day}."
        for flow in ended[:MOST_ENDED_NAMED]
    ]
    if position.lately and (today - (last := max(line.day for line in position.lately))).days > DAYS_IN_MONTH:
        notes.append(f"No money has moved since {last}. If the books are behind, so is this runway.")
    if position.invoices or position.bills:
        notes.append(
            "Past flows include invoices and bills being paid, so open ones count only beyond the usual payments: "
            f"{total(extra_in, currency)} in and {total(extra_out, currency)} out. Overdue bills are paid now, "
            f"and overdue invoices collected in {OVERDUE_COLLECTED_IN_DAYS} days."
        )
    if postdated:
        notes.append(f"Transactions dated after today add {Money(net(postdated), currency)} beyond the usual flows.")
    if raised := net(position.raised):
        notes.append(
            f"{Money(raised, currency)} that came from lenders and owners is not expected again. "
            "Repayments and owners' draws carry on."
        )
    if doubtful:
        owed = total((item.amount for item in doubtful), currency)
        notes.append(f"{owed} of invoices over {DOUBTFUL_AFTER_DAYS} days overdue is not counted on.")
    history = Period.months_from(usual.month(len(usual.amounts) - projection.months_used).start, projection.months_used)
    tested = backtest(usual.values, currency, NET_CASH_FLOW)
    return Runway(today, position.cash, tuple(rows), tuple(notes), projection.method, tested, history)


def _history(position: CashPosition) -> tuple[MonthlySeries, MonthlySeries]:
    """The finished months since the business first moved any money."""
    inflows, outflows = position.inflows.before(position.today), position.outflows.before(position.today)
    count = len(inflows.amounts)
    up_to_date = all(position.today in side.month(count) for side in (inflows, outflows))
    if count != len(outflows.amounts) or (count and not up_to_date):
        raise InvalidInput("Inflows and outflows must cover the same months, up to the last finished one.")
    total((*inflows.amounts, *outflows.amounts), position.cash.currency)  # Refuses mixed currencies.
    first = next((month for month in range(count) if inflows.amounts[month] or outflows.amounts[month]), count)
    start = inflows.month(first).start
    return MonthlySeries(start, inflows.amounts[first:]), MonthlySeries(start, outflows.amounts[first:])


def _without(steady: Sequence[RecurringFlow], since: date, series: MonthlySeries, sign: int) -> MonthlySeries:
    """Recurring flows are added by their schedules or have ended, so the forecast of the rest must not see them."""
    flows = [flow for flow in steady if flow.lines and flow.amount.amount * sign > 0]
    paid = [line for flow in flows for line in flow.lines]
    assumed: list[tuple[date, Decimal]] = []
    for flow in flows:
        first = flow.lines[0]
        # A flow that was running when the lines begin is taken to have been running before.
        if (first.day - since).days <= flow.cadence.days + flow.cadence.slack:
            steps = int((first.day - series.first_month).days / flow.cadence.days) + 2
            assumed += [(flow.cadence.after(first.day, -step), first.amount.amount) for step in range(1, steps)]
    rest = []
    for index, amount in enumerate(series.amounts):
        month = series.month(index)
        left = amount.amount - sign * net(within(paid, month))
        guessed = sign * sum((each for day, each in assumed if day in month), Decimal(0))
        rest.append(Money(left - min(guessed, max(left, Decimal(0))), amount.currency))
    return MonthlySeries(series.first_month, tuple(rest))


def _unscheduled(
    items: Sequence[OpenItem], scheduled: Sequence[tuple[RecurringFlow, date]], sign: int
) -> list[OpenItem]:
    """Leaves out each invoice or bill that is itself a coming recurring payment."""

    def is_same(item: OpenItem, flow: RecurringFlow, day: date) -> bool:
        gap = abs(flow.amount * sign - item.amount).amount
        alike = not gap or (gap <= item.amount.amount / 20 and payee_key(item.party) == payee_key(flow.payee))
        return alike and abs((item.due_on - day).days) <= min(flow.cadence.days / 2, 31)

    free, left = list(scheduled), []
    for item in items:
        if same := next((payment for payment in free if is_same(item, *payment)), None):
            free.remove(same)
        else:
            left.append(item)
    return left


def _unforeseen(position: CashPosition) -> list[Line]:
    """The postdated flows that the past doesn't already stand for: to a new payee, or far above the payee's others."""
    found = []
    for lines in by_payee([*position.lately, *position.postdated]).values():
        before = [line.amount.amount for line in lines if line.day <= position.today]
        for line in lines[len(before) :]:
            alike = [amount for amount in before if amount * line.amount.amount > 0]
            if len(alike) < 2 or abs(line.amount.amount) > far_above(alike):
                found.append(line)
    return found


def paid_back(funding: Sequence[Line]) -> list[Line]:
    """Of one lender's or owner's flows, oldest first, the parts that only return what was put in a while before.

    Only where money comes and goes, as on a line of credit. With no more borrowing, such repayments end too.
    """
    if len({line.day.replace(day=1) for line in funding if line.amount.amount > 0}) < MONTHS_THAT_MAKE_IT_REVOLVING:
        return []
    found, owed = [], Decimal(0)
    for line in funding:
        part = max(line.amount.amount, -owed)
        owed += part
        if part < 0:
            found.append(replace(line, amount=Money(part, line.amount.currency)))
    return found


def _beyond_usual(due: Sequence[tuple[date, Money]], usual: Money, periods: Sequence[Period]) -> list[Money]:
    """For each month, how much more has fallen due by its end than the usual payments would have settled."""
    currency, zero = usual.currency, Money.zero(usual.currency)
    excess = (
        total((amount for day, amount in due if day <= period.end), currency) - usual * (ahead + 1)
        for ahead, period in enumerate(periods)
    )
    reached = list(accumulate(excess, max, initial=zero))
    return [later - earlier for earlier, later in pairwise(reached)]


def combine(runways: Sequence[Runway]) -> Runway:
    """Several businesses as if they shared one bank account. They need one currency and the same months."""
    if len({tuple(month.closing.period for month in runway.months) for runway in runways}) != 1:
        raise InvalidInput("Runways can only be combined over the same months. Project each for the same horizon.")
    currency = runways[0].cash.currency
    cash = total((runway.cash for runway in runways), currency)
    months = tuple(
        CashMonth(
            total((part.usual for part in parts), currency),
            total((part.recurring for part in parts), currency),
            total((part.open_items for part in parts), currency),
            Estimate(
                parts[0].closing.period,
                total((part.closing.expected for part in parts), currency),
                total((part.closing.low for part in parts), currency),
                total((part.closing.high for part in parts), currency),
            ),
        )
        for parts in zip(*(runway.months for runway in runways), strict=True)
    )
    notes = (
        "Cash can move freely between the businesses; any one of them may run out sooner.",
        "The range assumes that their good and bad months coincide.",
    )
    return Runway(max(runway.today for runway in runways), cash, months, notes)
