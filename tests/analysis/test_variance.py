from datetime import date, timedelta
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.ledgers import START, cad, explain, line, month, monthly, ordinary_books, plant
from waveapps_mcp.analysis.lines import Line, net, within
from waveapps_mcp.analysis.unusual import MonthCheck
from waveapps_mcp.analysis.variance import Movement, explain_variance, rank_movements
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money, total

RENT = monthly("Northgate", [2000] * 15)
LAST = month(14)
HEATING = [900, 800, 500, 300, 150, 100, 100, 110, 200, 400, 600, 850, 910, 820.4, 489.17]
both_amounts_of_history = pytest.mark.parametrize("read", [None, [LAST.year_earlier()]], ids=["whole", "three months"])


def named(variance):
    return [(driver.kind, driver.payee, driver.amount.text) for driver in variance.drivers]


@both_amounts_of_history
@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (RENT, []),
        ([*RENT, line(14, "Roofer", 9000)], [("one-off", "Roofer", "9000.00")]),
        ([*RENT, line(13, "Roofer", 9000)], [("one-off", "Roofer", "-9000.00")]),
        ([*RENT, line(14, "Northgate", 9000, day=20)], [("one-off", "Northgate", "9000.00")]),
        ([*RENT, line(14, "Northgate", 2000, day=6)], [("one-off", "Northgate", "2000.00")]),
        ([*RENT, line(14, "Northgate", -300, day=20)], [("one-off", "Northgate", "-300.00")]),
        ([*RENT, line(14, "Lockers", 90)], [("new payee", "Lockers", "90.00")]),
        (monthly("Northgate", [2000] * 14 + [2150]), [("price step", "Northgate", "150.00")]),
        (monthly("Northgate", [1900] * 6 + [2000] * 8 + [2150]), [("price step", "Northgate", "150.00")]),
        (RENT[:-1], [("missing recurring charge", "Northgate", "-2000.00")]),
        (monthly("Gas", HEATING), [("seasonal", "Gas", "-331.23")]),
        ([*RENT, line(2, "Insurer", 5000), line(14, "Insurer", 5200)], [("seasonal", "Insurer", "5200.00")]),
    ],
)
def test_each_kind_of_driver_is_named(lines, expected, read):
    variance = explain(lines, LAST, read=read)
    assert named(variance) == expected
    assert variance.remainder == cad(0)


def test_a_charge_missed_last_month_explains_a_rise():
    assert named(explain(RENT[:-2] + RENT[-1:], LAST)) == [("missing recurring charge", "Northgate", "2000.00")]


def test_a_huge_regular_bill_is_odd_only_by_its_excess():
    lines = monthly("Hydro", [201.13, 188.4, 230.77, 214.02, 190.31, 900.4])
    assert named(explain(lines, month(5))) == [("one-off", "Hydro", "710.09")]


def test_a_quarterly_bill_is_missing_only_when_it_was_due():
    water = monthly("Water", [0, 300, 0] * 5)
    assert named(explain(water, month(14))) == [("seasonal", "Water", "-300.00")]
    assert named(explain(water, month(16), month(13))) == [("missing recurring charge", "Water", "-300.00")]


def test_a_fifth_weekly_payment_is_volume():
    wages = [Line(str(week), START + timedelta(weeks=week), "Payroll", cad(700)) for week in range(70)]
    assert named(explain(wages, LAST)) == [("volume", "Payroll", "700.00")]


def test_a_metered_bill_is_not_a_price_step():
    lines = monthly("Hydro", [201.13, 188.4, 230.77, 214.02, 190.31, 226.6])
    assert named(explain(lines, month(5))) == [("volume", "Hydro", "36.29")]


def test_narrations_of_one_payee_are_grouped_and_cited():
    lines = [line(index, f"SQ *TINWHISTLE #{index}41 03/{index + 10}", 50 + 15 * (index == 5)) for index in range(6)]
    (driver,) = explain(lines, month(5)).drivers
    assert (driver.kind, driver.lines) == ("price step", (lines[5], lines[4]))


def test_a_quarter_and_a_year_show_a_step_made_partway_through():
    lines = monthly("Northgate", [2000] * 16 + [2100] * 8)
    assert named(explain(lines, Period.parse("2025-Q2"))) == [("price step", "Northgate", "200.00")]
    assert named(explain(lines, Period.parse("2025"))) == [("price step", "Northgate", "800.00")]


def test_thousands_of_lines_give_a_small_answer():
    random = Random(1)
    payees = ["".join(random.choices("abcdefgh", k=7)) for _ in range(900)]
    lines = [
        line(random.choice((2, 13, 14)), random.choice(payees), random.lognormvariate(4, 1), random.randint(1, 28))
        for _ in range(5000)
    ]
    planted = line(14, "Roofer", 90000)
    variance = explain([*lines, planted], LAST, read=[month(2)])
    assert variance.drivers[0].lines == (planted,)
    assert len(variance.drivers) <= 12
    assert all(len(driver.lines) <= 5 for driver in variance.drivers)


days = st.dates(date(2024, 1, 1), date(2025, 6, 30))
periods = st.one_of(st.integers(0, 17).map(month), st.tuples(days, days).map(lambda ends: Period(*sorted(ends))))
amounts = st.one_of(st.sampled_from([0, 50, 50, 60]), st.decimals(-5000, 5000, places=2)).map(cad)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.tuples(days, st.sampled_from(["A", "B", "C", ""]), amounts), max_size=40), periods, periods, amounts)
def test_drivers_equal_the_lines_and_the_remainder_is_the_rest(rows, period, comparison, unseen):
    lines = [Line(str(index), *row) for index, row in enumerate(rows)]
    now, then = cad(net(within(lines, period))), cad(net(within(lines, comparison)))
    variance = explain_variance(
        period=period,
        period_total=now + unseen,
        comparison=comparison,
        comparison_total=then,
        lines=lines,
        also_read=[Period(START, date(2025, 6, 30))],
    )
    assert total((driver.amount for driver in variance.drivers), "CAD") == now - then
    assert (variance.change, variance.remainder) == (now + unseen - then, unseen)
    for driver in variance.drivers:
        assert driver.amount == driver.amount.rounded()
        assert driver.lines
        assert all(each.day in period or each.day in comparison for each in driver.lines)


def test_mixed_currencies_are_refused():
    with pytest.raises(InvalidInput, match="different currencies"):
        explain([*RENT, Line("x", LAST.start, "Roofer", Money(cad(5).amount, "USD"))], LAST)


def test_planted_anomalies_are_the_top_driver():
    random = Random(3)
    found = []
    for style, lines in ordinary_books(random, 15) + ordinary_books(random, 15) + ordinary_books(random, 15):
        lines, kind, payee = plant(random, style, lines, 14)
        top = explain(lines, LAST).drivers[0]
        found.append((top.kind, top.payee) == (kind, payee))
    assert sum(found) >= 0.95 * len(found)


def test_ranking_puts_unusual_accounts_first_and_adds_up():
    flagged = MonthCheck(True, cad(30), cad(10), cad(9), cad(11))
    ranking = rank_movements(
        [
            Movement("Postage", False, cad(15), cad(10)),
            Movement("Sales", True, cad(9000), cad(8000)),
            Movement("Rent", False, cad(2000), cad(2000)),
            Movement("Fuel", False, cad(700), cad(400)),
            Movement("Bank fees", False, cad(60), cad(10), flagged),
        ],
        profit_change=cad(640),
        limit=2,
    )
    effects = [(each.account, each.profit_effect) for each in ranking.movements]
    assert effects == [("Bank fees", cad(-50)), ("Sales", cad(1000)), ("Fuel", cad(-300))]
    assert (ranking.others, ranking.other_count, ranking.remainder) == (cad(-5), 1, cad(-5))
