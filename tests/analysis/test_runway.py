from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

import pytest

from tests.analysis.ledgers import START, cad, line, monthly, series
from waveapps_mcp.analysis.forecast import NotEnoughHistory
from waveapps_mcp.analysis.lines import Line
from waveapps_mcp.analysis.recurring import Cadence, RecurringFlow, find_recurring
from waveapps_mcp.analysis.runway import CashPosition, OpenItem, combine, project_cash
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money

TODAY = date(2025, 1, 31)
BURNING = CashPosition(TODAY, cad(9000), series([8000] * 12), series([10000] * 12))
ON_CREDIT = replace(BURNING, usually_collected=Decimal(8000), usually_paid=Decimal(10000))


def closings(position, months=4):
    return [float(month.closing.expected.amount) for month in project_cash(position, months).months]


def item(due_on, amount, party="Harbour Bakery"):
    return OpenItem("1", party, due_on, cad(amount))


def test_a_steady_burn_runs_out_when_arithmetic_says():
    assert closings(BURNING) == [9000, 7000, 5000, 3000]
    assert project_cash(BURNING).expected_months == Decimal("4.4")


def test_only_the_rest_of_this_month_is_projected():
    assert closings(replace(BURNING, today=date(2025, 1, 16)), 1) == [8032.26]


def test_a_profitable_business_does_not_run_out():
    runway = project_cash(replace(BURNING, inflows=series([12000] * 12)))
    assert (runway.expected_months, runway.shortest_months) == (None, None)
    assert "doesn't run out by 2025-12-31" in runway.summary


def test_an_overdrawn_business_has_no_runway():
    assert project_cash(replace(BURNING, cash=cad(-1))).expected_months == 0


def test_uneven_flows_give_a_range_that_widens():
    inflows = series([8300, 7400, 8900, 7700, 8100, 7200, 8800, 8000, 7500, 8600, 7600, 7900])
    runway = project_cash(replace(BURNING, inflows=inflows))
    assert runway.shortest_months < runway.expected_months < runway.longest_months
    widths = [month.closing.high - month.closing.low for month in runway.months]
    assert widths == sorted(set(widths))


def test_ordinary_open_items_are_not_counted_twice():
    position = replace(ON_CREDIT, invoices=[item(date(2025, 2, 10), 7000)], bills=[item(date(2025, 2, 3), 4000)])
    assert closings(position) == closings(BURNING)


def test_open_items_beyond_the_usual_flows_count():
    assert closings(replace(ON_CREDIT, bills=[item(date(2025, 1, 3), 25000)])) == [-6000, -8000, -10000, -12000]
    assert closings(replace(ON_CREDIT, invoices=[item(date(2025, 2, 10), 30000)])) == [9000, 21000, 19000, 17000]


def test_cash_that_swings_back_gets_a_narrow_range():
    balances = [0, 3000, -2500, 1500, -3000, 2000, 500, -2000, 2800, -1000, 2200, -2700, 0]
    inflows = series([10000 + later - earlier for earlier, later in pairwise(balances)])
    last = project_cash(replace(BURNING, inflows=inflows)).months[-1].closing
    assert cad(-6000) < last.low < cad(9000) < last.high < cad(24000)


def test_long_overdue_invoices_are_not_counted_on():
    position = replace(BURNING, invoices=[item(date(2024, 6, 1), 90000)])
    assert closings(position) == closings(BURNING)
    assert "90000.00 CAD of invoices over 90 days" in project_cash(position).assumptions[-1]


@pytest.mark.parametrize("first", [0, 8], ids=["whole history", "recent lines only"])
def test_recurring_flows_are_not_counted_twice(first):
    rent = monthly("Northgate", [-9000] * (13 - first), first)
    since = rent[0].day.replace(day=1)
    position = replace(BURNING, recurring=find_recurring(rent, TODAY), recurring_since=since)
    assert project_cash(position).months[1].recurring == cad(-9000)
    assert closings(position) == closings(BURNING)
    assert closings(replace(position, bills=[item(date(2025, 2, 1), 9000, "Northgate Ltd")])) == closings(BURNING)


def test_a_planned_flow_comes_on_top():
    hire = RecurringFlow("New hire", cad(-1000), Cadence.MONTHLY, date(2025, 3, 31))
    assert closings(replace(BURNING, recurring=[hire])) == [9000, 7000, 4000, 1000]


def test_businesses_of_one_currency_combine():
    other = project_cash(replace(BURNING, cash=cad(1000), inflows=series([11000] * 12)))
    both = combine([project_cash(BURNING), other])
    assert [month.closing.expected for month in both.months[:2]] == [cad(10000), cad(9000)]
    with pytest.raises(InvalidInput, match="different currencies"):
        combine([other, replace(other, cash=Money(Decimal(1), "USD"))])


def test_short_or_stale_history_is_not_projected():
    young = replace(BURNING, inflows=series([0] * 9 + [5] * 3), outflows=series([0] * 12))
    assert project_cash(young) == NotEnoughHistory(3)
    with pytest.raises(InvalidInput, match="last finished"):
        project_cash(replace(BURNING, today=date(2025, 3, 1)))


def test_recurring_flows_are_found_among_other_lines():
    lines = [
        *monthly("Northgate", [-2000] * 12 + [-2100]),
        *monthly("Water", [-300, 0, 0] * 4 + [-300]),
        *monthly("Cancelled gym", [-40] * 8),
        *(Line(str(n), START + timedelta(days=14 * n), f"PAYROLL {n:04}", cad(-1500)) for n in range(29)),
        *(line(index, "Hardware", -17 * index - 5, day=1 + index * 11 % 27) for index in range(13)),
    ]
    assert [(flow.amount, flow.cadence, flow.next_on) for flow in find_recurring(lines, TODAY)] == [
        (cad(-1500), "every two weeks", date(2025, 2, 10)),
        (cad(-2100), "monthly", date(2025, 2, 5)),
        (cad(-300), "quarterly", date(2025, 4, 5)),
    ]
