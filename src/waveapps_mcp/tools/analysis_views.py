"""The results of the analysis tools. A transaction's id is long, so each amount cites its most telling records."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain, repeat

from waveapps_mcp.analysis.forecast import Estimate, Forecast, NotEnoughHistory
from waveapps_mcp.analysis.runway import Runway, combine
from waveapps_mcp.analysis.unusual import MonthCheck
from waveapps_mcp.analysis.variance import Driver, Movement
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.views import Json
from waveapps_mcp.jobs.activity import Activity
from waveapps_mcp.jobs.cash import CashOutlook, by_age
from waveapps_mcp.jobs.postings import Posting
from waveapps_mcp.jobs.profit import Dimension, ProfitBy, Segment
from waveapps_mcp.jobs.variances import Explanation, ProfitVariance

RECORDS_FOR_FIRST_DRIVERS = (4, 2, 2)  # Later ones cite one each.
DRIVERS_PER_MOVEMENT = 2
RECORDS_PER_SEGMENT = 3
MOST_RECURRING = 8
MOST_POSSIBLE_BILLS = 4

_UNSEEN = "No record that Wave lets us read explains this. Bills, exchange differences and rounding are usual causes."
_INFERRED = (
    "Wave doesn't show a bill's accounts. Bills are cited as inferred: no others would make up the rest to the cent."
)
_POSSIBLE = "Wave doesn't show a bill's accounts. These bills fit by amount, perhaps by chance, so none is counted."


def activity_view(activity: Activity) -> Json:
    postings, balance = activity.postings, activity.balance
    by_box = {
        box: total((posting.amount for posting in postings if posting.tax_on == tax_on), balance.closing.currency)
        for box, tax_on in (("taxOnSales", "sales"), ("taxOnPurchases", "purchases"), ("paymentsAndOther", None))
    }
    return {
        "account": activity.account.ref,
        "period": activity.period,
        "basis": "accrual",
        "taxReturn": activity.tax_return,
        "openingBalance": balance.opening,
        "cited": activity.cited,
        "citedByKind": None if activity.tax_return is None else by_box,
        "remainder": _derived(activity.remainder, activity.possible_bills),
        "closingBalance": balance.closing,
        "warnings": [*activity.notes, *_inferred_note(postings)] or None,
    }


def ledger_lines(activity: Activity) -> list[Json]:
    """A running balance would be wrong on every line after an unexplained amount, so it is given only without one."""
    runs = not activity.remainder and activity.tax_return is None
    balance, lines = activity.balance.opening, []
    for posting in activity.postings:
        balance += posting.amount
        lines.append(
            _record(posting)
            | {
                "description": posting.description,
                "foreignAmount": posting.foreign,
                posting.tax_on or "taxed": posting.taxed,  # As "sales": "100.00", beside the tax on them.
                "balance": balance if runs else None,
            }
        )
    return lines


def explanation_view(found: Explanation) -> Json:
    variance = found.variance
    allowances = chain(RECORDS_FOR_FIRST_DRIVERS, repeat(1))
    drivers = [_driver(driver, found, most) for driver, most in zip(variance.drivers, allowances, strict=False)]
    return {
        "account": found.account.ref,
        "total": found.total,
        "comparedTotal": found.earlier_total,
        "variance": variance.change,
        **_check(found.check),
        "drivers": drivers,
        "remainder": _derived(variance.remainder, found.possible_bills),
        "warnings": _warnings([found]) or None,
    }


def profit_variance_view(found: ProfitVariance) -> Json:
    ranking = found.ranking
    return {
        "profit": found.now.profit,
        "comparedProfit": found.earlier.profit,
        "variance": found.now.profit - found.earlier.profit,
        "movements": [_movement(*pair) for pair in zip(ranking.movements, found.explanations, strict=True)],
        "otherAccounts": {"count": ranking.other_count, "profitEffect": ranking.others},
        "remainder": _derived(ranking.remainder),
        "warnings": _warnings([each for each in found.explanations if each]) or None,
    }


def forecast_view(found: Forecast | NotEnoughHistory) -> Json:
    if isinstance(found, NotEnoughHistory):
        return {"enoughHistory": False, "note": found.message}
    return {
        "currency": found.total.expected.currency,
        "months": list(found.months),
        "total": found.total,
        "method": found.method,
        "backtest": found.backtest,
        "history": found.history,
        "assumptions": found.assumptions,
    }


def runways_view(outlooks: Sequence[CashOutlook]) -> Json:
    pools: dict[object, list[tuple[str, Runway]]] = {}
    for outlook in outlooks:
        if isinstance(runway := outlook.runway, Runway):
            key = (runway.cash.currency, runway.months[0].closing.period)
            pools.setdefault(key, []).append((outlook.business.name, runway))
    combined = [
        {"businesses": [name for name, _ in pool], **_runway(combine([runway for _, runway in pool]))}
        for pool in pools.values()
        if len(pool) > 1
    ]
    mixed = len({outlook.cash.currency for outlook in outlooks}) > 1
    return {
        "businesses": [_outlook(outlook, in_detail=len(outlooks) <= 3) for outlook in outlooks],
        "combined": combined or None,
        "note": "Businesses in different currencies are not added together." if mixed else None,
    }


def profit_by_view(found: ProfitBy) -> Json:
    report, currency = found.report, found.report.currency
    return {
        "period": report.period,
        "basis": "accrual",
        "income": report.income,
        "expenses": report.expenses,
        "profit": report.profit,
        "attributed": {
            "revenue": total((segment.revenue for segment in found.segments), currency),
            "directCosts": total((segment.costs for segment in found.segments), currency),
        },
        "unattributed": {
            "revenue": found.other_revenue,
            "directCosts": found.other_direct_costs,
            "overheads": found.overheads,
            "derived": True,
        },
        "assumptions": found.notes,
    }


def segment_view(segment: Segment, dimension: Dimension) -> Json:
    weights: dict[str, Decimal] = {}
    for posting in segment.postings:
        weights[posting.id] = weights.get(posting.id, Decimal(0)) + abs(posting.amount.amount)
    sources = {posting.id: posting.source for posting in segment.postings}
    largest = sorted(weights, key=lambda record: -weights[record])[:RECORDS_PER_SEGMENT]
    revenue = segment.revenue.amount
    return {
        "id": segment.refs[0].id if len(segment.refs) == 1 else None,
        "name": " + ".join(ref.name or ref.id for ref in segment.refs),
        "revenue": segment.revenue,
        "directCosts": segment.costs,
        "contribution": segment.contribution,
        # With no cost to its name, a margin of 100% would only mislead.
        "marginPercent": round(100 * segment.contribution.amount / revenue, 1)
        if revenue > 0 and segment.costs
        else None,
        "quantity": segment.quantity if dimension == "product" else None,
        "costAccounts": segment.cost_accounts,
        "recordCount": len(weights),
        "largestRecords": [{"id": record, "source": sources[record]} for record in largest],
    }


def _derived(amount: Money, possible_bills: Sequence[Posting] = ()) -> Json:
    view: Json = {"amount": amount, "derived": True}
    if not amount or not possible_bills:
        return view | {"note": _UNSEEN if amount else None}
    largest = sorted(possible_bills, key=lambda bill: -abs(bill.amount.amount))[:MOST_POSSIBLE_BILLS]
    return view | {
        "note": _POSSIBLE,
        "possibleBills": [{"id": x.id, "date": x.date, "amount": x.amount, "payee": x.payee[:30]} for x in largest],
        "morePossibleBills": len(possible_bills) - len(largest) or None,
    }


def _record(posting: Posting) -> Json:
    return {
        "id": posting.id,
        "source": None if posting.source == "transaction" else posting.source,
        "inferred": posting.is_inferred or None,
        "date": posting.date,
        "amount": posting.amount,
    }


def _inferred_note(postings: Sequence[Posting]) -> list[str]:
    return [_INFERRED] if any(posting.is_inferred for posting in postings) else []


def _warnings(explanations: Sequence[Explanation]) -> list[str]:
    postings = [posting for found in explanations for posting in found.records.values()]
    return [*dict.fromkeys(note for found in explanations for note in found.notes), *_inferred_note(postings)]


def _driver(driver: Driver, found: Explanation, most: int) -> Json:
    return {
        "kind": driver.kind,
        "amount": driver.amount,
        "payee": driver.payee,
        "detail": driver.detail,
        "records": [
            _record(x) | {"payee": None if x.payee == driver.payee else x.payee[:30]}
            for x in found.cited(driver)[:most]
        ],
        "moreRecords": max(driver.line_count - most, 0) or None,
    }


def _check(check: MonthCheck | None) -> Json:
    if not check:
        return {}
    return {"unusual": check.unusual, "usualRange": [check.low, check.high] if check.unusual else None}


def _movement(movement: Movement, found: Explanation | None) -> Json:
    view = {
        "account": found.account.ref if found else {"name": movement.account},
        "total": movement.period_total,
        "comparedTotal": movement.comparison_total,
        "variance": movement.change,
        "profitEffect": movement.profit_effect,
        **_check(movement.check),
    }
    if not found:
        return view | {"note": "Its records were not read. Ask about this account alone."}
    first, rest = found.variance.drivers[:DRIVERS_PER_MOVEMENT], found.variance.drivers[DRIVERS_PER_MOVEMENT:]
    remainder = found.variance.remainder
    return view | {
        "drivers": [_driver(driver, found, 1) for driver in first],
        "otherDrivers": total((driver.amount for driver in rest), remainder.currency) if rest else None,
        "remainder": _derived(remainder, found.possible_bills) if remainder else None,
    }


def _outlook(outlook: CashOutlook, *, in_detail: bool) -> Json:
    currency, runway = outlook.cash.currency, outlook.runway
    aged = by_age(outlook.invoices, outlook.today)
    view = {
        "businessId": outlook.business.id,
        "businessName": outlook.business.name,
        "asOf": outlook.today,
        "cash": outlook.cash,
        "cardsOwed": outlook.cards_owed,
        "receivable": {age: total((item.amount for item in items), currency) for age, items in aged.items() if items},
        "payable": total((item.amount for item in outlook.bills), currency),
        "currencyNotes": outlook.currency_notes,
    }
    if isinstance(runway, NotEnoughHistory):
        return view | forecast_view(runway)
    recurring = [
        {"payee": x.payee, "amount": x.amount, "cadence": x.cadence, "nextOn": x.next_on, "lastId": x.lines[-1].id}
        for x in outlook.recurring[: MOST_RECURRING * in_detail]
    ]
    return view | _runway(runway, with_flows=in_detail) | {"largestRecurring": recurring}


def _runway(runway: Runway, *, with_flows: bool = False) -> Json:
    def closing(estimate: Estimate) -> Json:
        return {"period": estimate.period, "expected": estimate.expected, "low": estimate.low, "high": estimate.high}

    return {
        "netCash": runway.cash,
        "summary": runway.summary,
        "runsOut": runway.expected_months is not None,
        "runwayMonths": {
            "expected": runway.expected_months,
            "low": runway.shortest_months,
            "high": runway.longest_months,
        },
        "monthEnds": [
            closing(month.closing)
            | (
                {"usual": month.usual, "recurring": month.recurring, "openItems": month.open_items}
                if with_flows
                else {}
            )
            for month in runway.months
        ],
        "method": runway.method,
        # A percentage of a net flow, which is often near zero, would say nothing.
        "backtest": runway.backtest and replace(runway.backtest, error_percent=None),
        "history": runway.history,
        "assumptions": runway.assumptions,
    }
