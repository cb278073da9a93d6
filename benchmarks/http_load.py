"""Many clients on one HTTP server: `uv run python -m benchmarks.http_load`.

Half the clients speak each protocol era, and every call goes through to the sandbox and is checked. Memory counts as
flat if it grows by no more than 5% after the first fifth of the calls.
"""

import asyncio
import statistics
import sys
import time

import psutil

from benchmarks.harness import Targets, cpu_seconds, private_home, row
from tests.server.serving import TOKEN, bearer, started, transport
from tests.support import COMMAND, connected
from waveapps_mcp.sandbox import Sandbox

CLIENTS = 50
CALLS = 5000
MOST_GROWTH = 0.05


async def load(server):
    process = psutil.Process(server.popen.pid)
    address, tickets, everyone = server.address, iter(range(CALLS)), asyncio.Barrier(CLIENTS)
    seconds, megabytes, errors = [], [], []

    async def work(mode):
        async with connected(transport(address, headers=bearer(TOKEN)), mode=mode) as assistant:
            await everyone.wait()
            for _ in tickets:
                began = time.perf_counter()
                try:
                    answer = await assistant.call("wave_list_tags")
                    assert [tag["name"] for tag in answer["tags"]] == ["Refit"], answer
                except Exception as error:
                    errors.append(repr(error))
                seconds.append(time.perf_counter() - began)
                if len(seconds) % (CALLS // 5) == 0:
                    megabytes.append(process.memory_info().rss / 1e6)

    began, cpu_before = time.perf_counter(), cpu_seconds(process)
    await asyncio.gather(*(work(("auto", "legacy")[number % 2]) for number in range(CLIENTS)))
    elapsed, cpu = time.perf_counter() - began, cpu_seconds(process) - cpu_before

    targets = Targets()
    targets.at_most(f"Errors in {len(seconds):,} calls from {CLIENTS} clients", len(errors), 0)
    targets.at_most("Memory growth after the first fifth", megabytes[-1] / megabytes[0] - 1, MOST_GROWTH, "{:.1%}")
    row("Server memory after each fifth", ", ".join(f"{each:.1f}" for each in megabytes) + " MB", "", "")
    row("Calls a second", f"{CALLS / elapsed:.0f}", "", "")
    row("Latency", f"median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms", "", "")
    row("The server's CPU time for a call", f"{cpu * 1000 / CALLS:.1f} ms", "", "")
    print(*errors[:3], sep="\n")
    return targets.missed


def main():
    sandbox = Sandbox.blank()
    sandbox.business.add_tag("Refit")
    with (
        sandbox.serve(),
        private_home(**sandbox.env, WAVE_MCP_HTTP_TOKEN=TOKEN, WAVE_MCP_PORT="0") as environ,
        started([*COMMAND, "serve", "--http"], environ) as server,
    ):
        return asyncio.run(load(server))


if __name__ == "__main__":
    sys.exit(main())
