"""For tests of periods, which are March 2025 unless they say otherwise."""

from contextlib import asynccontextmanager

from waveapps_mcp.core.settings import Settings
from waveapps_mcp.tools.runtime import Runtime


def stated(balance, account="Chequing", day="2025-03-31"):
    return {"accountId": account, "date": day, "balance": balance}


async def review(assistant, period="2025-03", **more):
    return await assistant.call("wave_review_period", period=period, **more)


async def close(assistant, period="2025-03", **more):
    return await assistant.call("wave_set_period_status", period=period, status="closed", **more)


@asynccontextmanager
async def notebook(env, books):
    runtime = Runtime(Settings.from_environ(env))
    try:
        yield runtime.shelf.notebook_for(books.id)
    finally:
        await runtime.close()
