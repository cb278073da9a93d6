"""`sandbox` and `demo`: the product without a Wave account."""

import asyncio
import json
import signal
import threading
from typing import Annotated

import typer

from waveapps_mcp.core.errors import ConfigurationError
lazy from waveapps_mcp.cli.tour import show_tour
lazy from waveapps_mcp.sandbox import Sandbox


def sandbox(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 0,
    seed: Annotated[int, typer.Option(help="Another seed gives other books.")] = 0,
    transactions: Annotated[int | None, typer.Option(min=0, max=100_000, help="In the main business.")] = None,
    invoices: Annotated[int | None, typer.Option(min=0, max=10_000, help="In the main business.")] = None,
    latency_ms: Annotated[int, typer.Option(min=0, help="How long each answer takes.")] = 0,
) -> None:
    """Serve a local Wave with made-up books until stopped. The first line printed is JSON, with the settings to use."""
    stop = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop.set())
    wave = Sandbox.seeded(seed=seed, transactions=transactions, invoices=invoices, latency_ms=latency_ms)
    try:
        with wave.serve(port=port):
            print(json.dumps({"env": wave.env}), flush=True)
            while not stop.wait(0.5):  # An endless wait can't be interrupted on Windows.
                pass
    except OSError as error:
        raise ConfigurationError(f"Can't listen on port {port}: {error.strerror}. Try --port 0.") from None


def demo() -> None:
    """Show a short tour of made-up books, through a real MCP client. Needs no Wave account."""
    asyncio.run(show_tour())
