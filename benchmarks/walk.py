"""Reading 10,000 transactions at 100 ms a request, beside following one cursor."""

import asyncio
import sys
import time
from functools import partial

from benchmarks.harness import Targets, private_home, sandbox_process
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import Reader, all_transactions
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.tools.runtime import Runtime
from waveapps_mcp.wave.paging import walk

ROWS = 10_000


async def one_cursor(books):
    return [row async for page in walk(partial(Reader(books).page, {}, "DATE_ASC")) for row in page.items]


async def timed_ids(reading):
    began = time.perf_counter()
    rows = await reading
    return time.perf_counter() - began, sorted(row.id for row in rows)


async def main():
    with sandbox_process("--transactions", ROWS, "--latency-ms", 100) as wave, private_home(**wave) as environ:
        async with Runtime(Settings.from_environ(environ)) as runtime:
            books = await runtime.shelf.open(None)
            await Reader(books).page({}, "DATE_ASC")  # Neither pays for the chart of accounts.
            ours, our_ids = await timed_ids(all_transactions(books, Filter()))
            plain, plain_ids = await timed_ids(one_cursor(books))
    targets = Targets()
    targets.at_least(f"Walk of {ROWS:,} rows: {ours:.1f} s, one cursor {plain:.1f} s", plain / ours, 1.8, "{:.2f}×")
    once = our_ids == plain_ids and len(set(our_ids)) == len(our_ids) == ROWS
    targets.check("Rows that it returned", f"{len(our_ids):,}", "each exactly once", once)
    return targets.missed


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
