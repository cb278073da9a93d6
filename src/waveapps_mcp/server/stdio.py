"""Serving one client over stdin and stdout, until stdin closes."""

import asyncio
import signal
import sys

from mcp.server.stdio import stdio_server

from waveapps_mcp.core.settings import Settings
from waveapps_mcp.server.app import WaveServer


def serve_stdio(settings: Settings) -> None:
    server = WaveServer(settings).mcp
    # The SDK reads stdin in a thread that can't be cancelled, so an orderly stop would wait for the next line.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.stdin.isatty():
        print("Waiting for an MCP client on stdin. Press Ctrl+C, and try `waveapps-mcp help`.", file=sys.stderr)

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())
