import asyncio
from datetime import date, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveapps_mcp.core.errors import WaveChanged
from waveapps_mcp.wave.paging import CursorPage, Page, all_pages, walk, walk_from_both_ends


@given(st.lists(st.integers(0, 6), max_size=60), st.integers(1, 7), st.booleans())
def test_walking_from_both_ends_takes_each_row_once_whatever_the_order_within_a_day(days, size, mirrored):
    rows = [SimpleNamespace(id=str(at), date=date(2026, 1, 1) + timedelta(day)) for at, day in enumerate(days)]
    oldest_first = sorted(rows, key=lambda row: row.date)
    newest_first = oldest_first[::-1] if mirrored else sorted(rows, key=lambda row: row.date, reverse=True)

    async def fetch(descending, after):
        await asyncio.sleep(0)
        start = int(after or 0)
        items = (newest_first if descending else oldest_first)[start : start + size]
        return CursorPage(items, [str(start + at + 1) for at in range(len(items))], start + size < len(rows))

    taken = []
    asyncio.run(walk_from_both_ends(fetch, taken.extend))

    assert sorted(row.id for row in taken) == sorted(row.id for row in rows)


async def test_a_cursor_that_goes_round_is_an_error():
    async def fetch(after):
        return CursorPage(["row"], ["same"], has_more=True)

    with pytest.raises(WaveChanged, match="cursor"):
        _ = [page async for page in walk(fetch)]


async def test_no_row_is_missed_when_wave_caps_the_page_size():
    rows = list(range(120))

    async def fetch(number):
        return Page.counted(rows[(number - 1) * 50 : number * 50], number, 200, len(rows))

    assert await all_pages(fetch) == rows
