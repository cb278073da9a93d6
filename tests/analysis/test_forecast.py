from datetime import date
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.forecast_accuracy import score, synthetic
from tests.analysis.ledgers import cad, month, series
from waveapps_mcp.analysis.forecast import NotEnoughHistory, forecast
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import total

NOISY = [1020, 960, 1050, 990, 940, 1040, 1010, 980, 1060, 970, 1000, 985]
SEASON = [400, 450, 700, 1100, 1600, 2100, 2300, 2000, 1400, 900, 500, 1200]


def run(amounts, months=3):
    return forecast(series(amounts), months, today=month(len(amounts)).start)


@pytest.mark.parametrize(
    ("history", "expected", "tolerance"),
    [
        ([2000] * 12, [2000] * 3, 0),
        ([2000] * 11 + [2200], [2200] * 3, 0),
        ([2000] * 9 + [2200] * 3, [2200] * 3, 0),
        ([2000] * 11 + [9000], [2000] * 3, 0),
        ([2000] * 9 + [0] * 3, [0] * 3, 0),
        ([2000] * 9 + [0] * 9, [0] * 3, 0),
        ([0] * 20 + [500] * 7, [500] * 3, 0),
        ([-75] * 12, [-75] * 3, 0),
        ([0, 300, 0] * 4, [0, 300, 0], 0),
        (([0, 1200] + [0] * 10) * 2, [0, 1200, 0], 0),
        ([0] * 8 + [5000] + [0] * 8, [0] * 3, 0),
        ([100, 1300, *[100] * 10] * 2, [100, 1300, 100], 60),
        ([100, 400, 100] * 4, [100, 400, 100], 10),
        ([*NOISY, 8000, *NOISY[:2]], [1000] * 3, 40),
        ([*NOISY, 8000], [1000] * 3, 40),
        (NOISY + [amount + 800 for amount in NOISY[:3]], [1800] * 3, 60),
        ([100 * step for step in range(-6, 6)], [600, 700, 800], 40),
        (SEASON * 2, SEASON[:3], 15),
        ([0, 0, 0, 0, 500, 900, 1200, 1100, 400, 0, 0, 0] * 2 + [0] * 3, [0, 500, 900], 30),
    ],
)
def test_shapes_that_accounts_really_have(history, expected, tolerance):
    points = [float(estimate.expected.amount) for estimate in run(history).months]
    assert points == pytest.approx(expected, abs=tolerance)


def test_the_unfinished_month_is_left_out():
    result = forecast(series([2000] * 12 + [40]), today=date(2025, 1, 31))
    assert (str(result.history), str(result.total.period), result.total.expected) == ("2024", "2025-Q1", cad(6000))


def test_one_offs_and_shifts_are_told_and_the_backtest_does_not_hide_them():
    result = run([2000] * 5 + [2500] * 10 + [8500] + [2500] * 2)
    assert "About 6000.00 CAD in 2025-04 is taken as a one-off, not to return." in result.assumptions
    assert "The level shifted in 2024-06, and stays there." in result.assumptions
    assert result.backtest.months_tested == 12
    assert result.backtest.error >= cad(500)


@pytest.mark.parametrize(("history", "found"), [([], 0), ([5] * 5, 5), ([0] * 20, 0), ([0] * 20 + [9, 9, 9], 3)])
def test_too_little_history_is_said(history, found):
    assert run(history) == NotEnoughHistory(found)


@pytest.mark.parametrize("months", [0, 25])
def test_the_horizon_is_limited(months):
    with pytest.raises(InvalidInput, match="1 to 24"):
        run(NOISY, months)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.sampled_from([0, 0.01, 100]) | st.integers(-(10**4), 10**9), min_size=6, max_size=20))
def test_any_history_gives_ordered_ranges_and_an_exact_total(history):
    result = run(history, 6)
    if not isinstance(result, NotEnoughHistory):
        assert all(each.low <= each.expected <= each.high for each in (*result.months, result.total))
        assert result.total.expected == total((each.expected for each in result.months), "CAD")


def test_seasonal_series_beat_both_baselines_by_half_and_the_range_holds():
    random = Random(7)
    result = score(synthetic("seasonal", random) for _ in range(40))
    assert max(result.against_line, result.against_average) < 0.5
    assert 0.7 < result.months_in_range < 0.92
