import asyncio
from dataclasses import dataclass
from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from waveapps_mcp.core.dates import Period
from waveapps_mcp.jobs.evidence import Reach, overlap, read_within

FIRST = date(2025, 1, 1)
days = st.integers(0, 60).map(lambda number: FIRST + timedelta(number))
periods = st.tuples(days, days).map(lambda pair: Period(*sorted(pair)))


@dataclass(frozen=True)
class Row:
    id: str
    date: date


@given(st.lists(days, max_size=60), st.lists(periods, max_size=3), st.integers(1, 5))
def test_what_is_needed_is_read_and_no_span_that_is_claimed_lacks_a_row(dates, needed, spare_pages):
    rows = [Row(str(number), day) for number, day in enumerate(sorted(dates, reverse=True))]

    async def pages(span):
        inside = [row for row in rows if row.date in span]
        for at in range(0, max(len(inside), 1), 5):
            yield inside[at : at + 5], inside[at + 4].date if at + 5 < len(inside) else None

    read = asyncio.run(read_within(Reach(needed, Period(FIRST, FIRST + timedelta(60)), spare_pages), pages))

    assert all(overlap([period], read.spans) == [period] for period in needed)
    assert sorted(read.rows, key=rows.index) == [row for row in rows if any(row.date in span for span in read.spans)]
