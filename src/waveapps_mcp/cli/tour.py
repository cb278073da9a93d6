"""The tour that `demo` shows: an MCP client asking `serve --demo` a few of a bookkeeper's questions."""

import sys

from mcp import Client, StdioServerParameters


async def show_tour() -> None:
    server = StdioServerParameters(command=sys.executable, args=["-m", "waveapps_mcp", "serve", "--demo"])
    async with Client(server) as client:
        print((await client.call_tool("wave_whoami", {})).content[0])
