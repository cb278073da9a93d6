"""Money in and out that is not invoiced: regular payments, random ones, and the anomalies planted among them."""

import datetime as dt
from collections import Counter
from functools import partial
from math import exp
from typing import Any

from ..records import Anomaly, Transaction
from .plan import MONTHS, Plan, cents
from .profiles import Flow, Regular

_NEW_PAYEES = ["Brightwater Services", "Kestrel Supply Club"]


def plan_regulars(plan: Plan, *, with_anomalies: bool, scale: float) -> None:
    """Anomalies come two of each kind, each in its own account and its own month of the last twelve."""
    regulars, rng = plan.profile.regulars, plan.random
    odd: dict[Regular, tuple[str, dt.date]] = {}
    if with_anomalies:
        months = rng.sample(plan.months[-13:-1], 8)
        steady = [charge for charge in regulars if charge.amount <= -50 and charge.noise < 0.02]
        one_an_account = {charge.category: charge for charge in rng.sample(steady, len(steady))}
        for charge, kind in zip(one_an_account.values(), ["price step", "missing recurring charge"] * 2, strict=False):
            odd[charge] = (kind, months.pop())
        flows = rng.sample([flow for flow in plan.profile.flows if flow.typical < 0], 4)
        for flow in flows[:2]:
            _plan_one_off(plan, flow, months.pop(), scale)
        for flow, payee in zip(flows[2:], _NEW_PAYEES, strict=True):
            amount = round(flow.typical * flow.a_month * scale * rng.uniform(0.8, 2))
            charge = Regular(payee, flow.category, amount, rng.randint(2, 26), flow.account, yearly_rise=0)
            _plan_regular(plan, charge, "new payee", months.pop())
    for charge in regulars:
        _plan_regular(plan, charge, *odd.get(charge, (None, None)))


def _plan_regular(plan: Plan, charge: Regular, kind: str | None, odd_month: dt.date | None) -> None:
    rng, price = plan.random, charge.amount
    rises_in, booked = rng.randint(1, 12), list[Transaction]()
    vendor = plan.vendor(charge.payee) if charge.amount < 0 and charge.taxed else None

    def book(day: dt.date, amount: float) -> None:
        gross, tax = plan.with_tax(amount, charge.taxed)
        booked.append(plan.row(day, gross, charge.category, charge.payee, charge.account, tax=tax, vendor=vendor))

    def note(month: dt.date) -> None:
        if kind and booked:
            plan.books.anomalies.append(Anomaly(kind, plan.account(charge.category), month, charge.payee, booked[-1:]))

    for month in plan.months:
        is_odd = month == odd_month
        if month.month == rises_in:
            price *= 1 + charge.yearly_rise * rng.uniform(0.6, 1.4)
        if is_odd and kind == "price step":
            price *= rng.uniform(1.2, 1.6)
        day = _business_day(month.replace(day=charge.day))
        not_yet = kind == "new payee" and odd_month and month < odd_month
        if not (not_yet or (is_odd and kind == "missing recurring charge")):
            plan.add(day, partial(book, day, price * charge.season[month.month - 1] * rng.gauss(1, charge.noise)))
        if is_odd:
            plan.add(day, partial(note, month), rows=0)


def _business_day(day: dt.date) -> dt.date:
    """The nearest weekday in the same month."""
    if day.weekday() < 5:
        return day
    return day + dt.timedelta(7 - day.weekday() if day.day < 15 else 4 - day.weekday())


def _plan_one_off(plan: Plan, flow: Flow, month: dt.date, scale: float) -> None:
    rng = plan.random
    day, payee = month.replace(day=rng.randint(1, 28)), rng.choice(flow.payees)
    gross, tax = plan.with_tax(flow.typical * flow.a_month * scale * rng.uniform(2, 5))

    def book() -> None:
        row = plan.row(day, gross, flow.category, payee, flow.account, tax=tax, vendor=plan.vendor(payee))
        plan.books.anomalies.append(Anomaly("one-off", plan.account(flow.category), month, payee, [row]))

    plan.add(day, book)


def usual_flow_rows(plan: Plan) -> int:
    return round(sum(flow.a_month for flow in plan.profile.flows) * (MONTHS + plan.today.day / 31))


def plan_flows(plan: Plan, rows: int) -> None:
    """With fewer rows than usual each is larger, so that a month still comes to about the same."""
    rng, flows = plan.random, plan.profile.flows
    size = min(max(1, usual_flow_rows(plan) / max(rows, 1)), 25)
    for flow, count in Counter(rng.choices(flows, [flow.a_month for flow in flows], k=rows)).items():
        days, weights = plan.weighted_days(partial(_level, plan, flow, rng.uniform(0.02, 0.12)))
        payees = rng.choices(flow.payees, [1 / place for place in range(1, len(flow.payees) + 1)], k=count)
        for day, payee in zip(_spread(plan, days, weights, count), payees, strict=True):
            plan.add(day, partial(_book_flow, plan, flow, day, payee, size))


def _level(plan: Plan, flow: Flow, yearly_growth: float, age: int, month: dt.date) -> float:
    """No two years share quite the same season."""
    return flow.season[month.month - 1] * exp(yearly_growth * age / 12) * plan.random.lognormvariate(0, 0.1)


def _spread(plan: Plan, days: list[dt.date], weights: list[float], count: int) -> list[dt.date]:
    """Days in proportion to their weights. Errands are habits, so they bunch less than chance would have it."""
    step, chosen, due = sum(weights) / count, list[dt.date](), 0.0
    marks = iter(sorted((place + plan.random.uniform(-1, 2)) % count * step for place in range(count)))
    mark = next(marks, None)
    for day, weight in zip(days, weights, strict=True):
        due += weight
        while mark is not None and (mark <= due or day == days[-1]):
            chosen.append(day)
            mark = next(marks, None)
    return chosen


def _book_flow(plan: Plan, flow: Flow, day: dt.date, payee: str, size: float) -> None:
    rng = plan.random
    gross, tax = plan.with_tax(flow.typical * size * rng.lognormvariate(0, flow.spread), flow.taxed)
    if flow.fee:
        fee = cents(float(gross) * flow.fee)
        sale = {"category": plan.account(flow.category), "amount": gross, "tax": tax}
        kept = {"category": plan.account("Merchant Fees"), "amount": -fee, "description": "Processing fee"}
        plan.row(day, gross - fee, None, payee, flow.account, splits=[sale, kept])
        return
    tags = [rng.choice(flow.tags)] if flow.tags and rng.random() < 0.3 else []
    details: dict[str, Any] = {"tax": tax, "tags": tags, "vendor": plan.vendor(payee) if rng.random() < 0.7 else None}
    if (plan.today - day).days < 120 and rng.random() < 0.25:
        details["receipt"] = f"receipt-{day}.pdf"
    if flow.category == "Office Supplies" and rng.random() < 0.15:
        postage = cents(float(-gross) * 0.3)
        details["splits"] = [(flow.category, -gross - postage), ("Postage and Delivery", postage)]
    plan.row(day, gross, flow.category, payee, flow.account, **details)


def plan_untidy_rows(plan: Plan) -> None:
    """What a month-end review should find: uncategorised rows, duplicates and receipts still to be filled in."""
    rng, books = plan.random, plan.books
    flows = [flow for flow in plan.profile.flows if flow.typical < 0]

    def purchase() -> tuple[dt.date, Flow, str, float]:
        flow = rng.choice(flows)
        return plan.ago(1, 55), flow, rng.choice(flow.payees), flow.typical * rng.lognormvariate(0, 0.3)

    def book_twice(day: dt.date, flow: Flow, payee: str, amount: float) -> None:
        gross, tax = plan.with_tax(amount)
        by_hand = books.add_transaction(gross, flow.category, payee, date=day, account="Visa", tax=tax)
        books.duplicates.append((by_hand, plan.row(day, gross, flow.category, payee, "Visa", tax=tax)))

    for _ in range(18):
        day, _, payee, amount = purchase()
        plan.add(day, partial(plan.row, day, cents(amount), None, payee, "Visa"))
    for payer in ("E-TRANSFER J MORIN", "MOBILE DEPOSIT"):
        day = plan.ago(1, 55)
        plan.add(day, partial(plan.row, day, cents(rng.randint(60, 400)), None, payer, "Chequing"))
    for _ in range(3):
        twice = purchase()
        plan.add(twice[0], partial(book_twice, *twice), rows=2)
    for place in range(6):
        day, flow, payee, amount = purchase()
        category = flow.category if place % 2 else None
        plan.add(day, partial(books.add_receipt, cents(-amount), category, payee, date=day, account="Cash on Hand"))
