from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.errors import InvalidInput


@pytest.mark.parametrize(
    ("text", "start", "end", "previous"),
    [
        ("2024-02", "2024-02-01", "2024-02-29", "2024-01"),
        ("2026-Q1", "2026-01-01", "2026-03-31", "2025-Q4"),
        ("2026", "2026-01-01", "2026-12-31", "2025"),
        ("2026-03-10..2026-03-19", "2026-03-10", "2026-03-19", "2026-02-28..2026-03-09"),
    ],
)
def test_periods(text, start, end, previous):
    period = Period.parse(text)
    assert (str(period.start), str(period.end), str(period), str(period.previous())) == (start, end, text, previous)


@pytest.mark.parametrize(
    "text",
    [
        "0001",
        "1000-01-01..2999-12-31",
        "9999-12",
        "2026-01-01..9999-12-31",
        "2026-13",
        "October",
        "2026-Q5",
        "2026-02-30..2026-03-01",
        "2026-03-02..2026-03-01",
    ],
)
def test_a_malformed_period_is_refused(text):
    with pytest.raises(InvalidInput, match="period"):
        Period.parse(text)


def test_short_months():
    assert add_months(date(2026, 1, 31), 1) == date(2026, 2, 28)
    assert Period.parse("2025-02").year_earlier().end == date(2024, 2, 29)


@given(st.dates(date(2000, 1, 1), date(2040, 1, 1)), st.integers(0, 800))
def test_any_period_reads_back_and_adjoins_the_one_before(start, days):
    period = Period(start, start + timedelta(days))
    assert Period.parse(str(period)) == period
    assert period.previous().end + timedelta(1) == start
