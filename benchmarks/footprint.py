"""What the server costs before any work: its catalogue, its start-up, and a page of invoices."""

import asyncio
import json
import sys
import time
from statistics import median

from benchmarks.harness import Targets, over_stdio, private_home, stdio_client
from tests.support import COMMAND
from waveapps_mcp.sandbox import Sandbox

STARTS = 9
EMPTY_SERVER = [sys.executable, "-c", "from mcp.server import MCPServer; MCPServer('empty').run()"]


async def start(command, **variables):
    """Seconds from launch to the answer to tools/list, resident megabytes then, and the tools."""
    with private_home(**variables) as environ:
        began = time.perf_counter()
        async with stdio_client(environ, command) as (client, process):
            tools = (await client.list_tools()).tools
            return time.perf_counter() - began, process.memory_info().rss / 1e6, tools


async def catalogue(targets, toolsets, most_tools, most_bytes):
    *_, tools = await start(COMMAND, WAVE_MCP_TOOLSETS=toolsets)
    definitions = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
    size = len(json.dumps(definitions, separators=(",", ":"), ensure_ascii=False).encode())
    targets.at_most(f"Tools in `{toolsets}`", len(tools), most_tools)
    targets.at_most(f"Catalogue of `{toolsets}`", size, most_bytes, "{:,} bytes")


async def start_up(targets):
    pairs = [(await start(COMMAND), await start(EMPTY_SERVER)) for _ in range(STARTS)]
    ours, empty = (median(seconds for seconds, _, _ in side) for side in zip(*pairs, strict=True))
    targets.at_most(f"Start to `tools/list`: {ours:.2f} s, an empty server {empty:.2f} s", ours / empty, 1.2, "{:.2f}×")


async def invoice_page(targets):
    sandbox = Sandbox.seeded()
    with sandbox.serve(), private_home(**sandbox.env) as environ:
        async with over_stdio(sandbox, environ) as server:
            page = await server.call("wave_list_invoices", pageSize=50)
    assert len(page["items"]) == 50
    targets.at_most("A page of 50 invoices", server.costs[0].size, 12_000, "{:,} bytes")
    targets.at_most("Memory after start-up and that call", server.costs[0].megabytes, 110, "{:.0f} MB")


async def main():
    targets = Targets()
    await catalogue(targets, "all", 75, 64_000)
    await catalogue(targets, "essentials", 30, 30_000)
    await start_up(targets)
    await invoice_page(targets)
    return targets.missed


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
