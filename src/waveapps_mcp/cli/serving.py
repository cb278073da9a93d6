"""`serve`."""

import gc
from typing import Annotated

import typer

from waveapps_mcp.cli.setup import settings_for


def serve(
    demo: Annotated[bool, typer.Option("--demo", help="Serve made-up books from a private sandbox.")] = False,
) -> None:
    """Serve MCP over stdio. This is also what runs when no command is given."""
    # Importing the SDK makes a great many objects and no garbage; not searching them saves a tenth of the start-up.
    gc.disable()
    from waveapps_mcp.server.stdio import serve_stdio

    with settings_for(demo=demo) as settings:
        gc.freeze()
        gc.enable()
        serve_stdio(settings)
