"""Writes to the books, and emails the test customer. Run it only with the owner's agreement."""

import asyncio
import os

import pytest

from waveapps_mcp.checks.writing import EXERCISES, writing

pytestmark = pytest.mark.skipif(os.environ.get("WAVE_LIVE_WRITES") != "1", reason="set WAVE_LIVE_WRITES=1")


@pytest.fixture(scope="module", autouse=True)
def books_are_ready(run, settings):
    async def enter():
        async with writing(settings):
            pass

    run(enter())


@pytest.mark.parametrize("exercise", EXERCISES)
def test_wave_stores_each_write_as_previewed_and_removes_it(settings, exercise):
    async def attempt():
        async with writing(settings) as bench:
            await exercise(bench)

    asyncio.run(attempt())
