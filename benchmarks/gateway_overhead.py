"""What the gateway adds to a call: `uv run python -m benchmarks.gateway_overhead`.

One client calls the server directly and another through the gateway, turn about, so that both meet the same noise.
The sandbox, the server and the gateway each have a process, and the token comes from a real pairing.
"""

import asyncio
import statistics
import sys
import time

import psutil

from benchmarks.harness import Targets, cpu_seconds, private_home, row, sandbox_process
from gateway.tests.visitors import GATEWAY, Visitor, dead_address
from tests.server.serving import TOKEN, bearer, loopback_client, started, transport
from tests.support import COMMAND, connected

WARM_UP_CALLS = 20
CALLS = 500
MOST_ADDED_MS = 5


async def median_milliseconds(assistants, calls):
    times = [[] for _ in assistants]
    for _ in range(calls):
        for assistant, taken in zip(assistants, times, strict=True):
            began = time.perf_counter()
            await assistant.call("wave_list_tags")
            taken.append((time.perf_counter() - began) * 1000)
    return map(statistics.median, times)


async def measure(server, gateway):
    process, targets = psutil.Process(gateway.popen.pid), Targets()
    async with loopback_client(base_url=gateway.address) as web:
        visitor = Visitor(gateway.address, web)
        tokens = await visitor.tokens()
    for era, mode in (("2026-07-28", "auto"), ("handshake", "legacy")):
        async with (
            connected(transport(server.address, headers=bearer(TOKEN)), mode=mode) as direct,
            visitor.assistant(tokens, mode=mode) as relayed,
        ):
            await median_milliseconds([direct, relayed], WARM_UP_CALLS)
            cpu_before = cpu_seconds(process)
            without, through = await median_milliseconds([direct, relayed], CALLS)
            cpu = (cpu_seconds(process) - cpu_before) * 1000 / CALLS
        row(f"Median call, {era}", f"{without:.1f} ms direct, {through:.1f} ms through the gateway", "", "")
        row(f"The gateway's CPU time for a call, {era}", f"{cpu:.1f} ms", "", "")
        targets.at_most(f"Added at the median, {era}", through - without, MOST_ADDED_MS, "{:.1f} ms")
    return targets.missed


def main():
    with (
        private_home(WAVE_MCP_HTTP_TOKEN=TOKEN, WAVE_MCP_PORT="0") as environ,
        sandbox_process("--transactions", 10, "--invoices", 2) as wave,
        started([*COMMAND, "serve", "--http"], environ | wave) as server,
    ):
        environ["WAVE_GATEWAY_UPSTREAM_URL"] = server.address
        with dead_address() as address:
            environ["BASE_URL"] = address
        with started(GATEWAY, environ) as gateway:
            return asyncio.run(measure(server, gateway))


if __name__ == "__main__":
    sys.exit(main())
