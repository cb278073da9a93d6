"""Serving one client over stdin and stdout, until stdin closes."""

import asyncio

from mcp.server.stdio import stdio_server

from waveapps_mcp.core.settings import Settings
from waveapps_mcp.server.app import WaveServer


def serve_stdio(settings: Settings) -> None:
    server = WaveServer(settings).mcp

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())
