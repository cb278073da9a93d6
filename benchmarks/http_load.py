"""Many clients on one HTTP server: `uv run python benchmarks/http_load.py [--clients 50] [--calls 5000]`.

Half the clients speak each protocol era, and every call goes through to the sandbox and is checked. It fails on any
error, or if the server's memory grows by more than 5% after the first fifth of the calls.
"""

import argparse
import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import psutil
from mcp import Client

from tests.server.serving import TOKEN, bearer, started, transport
from tests.support import COMMAND
from waveapps_mcp.sandbox import Sandbox

MOST_GROWTH = 0.05


async def load(server, clients, calls):
    process = psutil.Process(server.popen.pid)
    address, tickets, everyone = server.address, iter(range(calls)), asyncio.Barrier(clients)
    seconds, megabytes, errors = [], [], []

    async def work(mode):
        async with Client(transport(address, headers=bearer(TOKEN)), mode=mode) as client:
            await everyone.wait()
            for _ in tickets:
                began = time.perf_counter()
                try:
                    text = (await client.call_tool("wave_list_tags", {})).content[0].text
                    if [tag["name"] for tag in json.loads(text).get("tags", [])] != ["Refit"]:
                        errors.append(text)
                except Exception as error:
                    errors.append(repr(error))
                seconds.append(time.perf_counter() - began)
                if len(seconds) % (calls // 5) == 0:
                    megabytes.append(process.memory_info().rss / 1e6)

    began = time.perf_counter()
    await asyncio.gather(*(work(("auto", "legacy")[number % 2]) for number in range(clients)))
    elapsed = time.perf_counter() - began
    growth = megabytes[-1] / megabytes[0] - 1
    print(f"{clients} clients, {len(seconds):,} calls in {elapsed:.1f} s, {len(errors)} errors", *errors[:3], sep="\n")
    print(f"latency: median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms")
    print(f"server memory after each fifth: {', '.join(f'{each:.1f}' for each in megabytes)} MB ({growth:+.1%})")
    return not errors and growth <= MOST_GROWTH


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--calls", type=int, default=5000)
    options = parser.parse_args()
    sandbox = Sandbox.blank()
    sandbox.business.add_tag("Refit")
    with sandbox.serve(), tempfile.TemporaryDirectory() as folder:
        settings = {"WAVE_MCP_CONFIG_DIR": folder, "WAVE_MCP_HTTP_TOKEN": TOKEN, "WAVE_MCP_PORT": "0"}
        with started([*COMMAND, "serve", "--http"], {**os.environ, **sandbox.env, **settings}) as server:
            sys.exit(not asyncio.run(load(server, options.clients, max(options.calls, 5))))


if __name__ == "__main__":
    main()
