"""`serve` and `token`."""

import gc
import importlib
import sys
from functools import partial
from typing import Annotated

import typer

from waveapps_mcp.cli.setup import load_settings, settings_for
from waveapps_mcp.core.errors import ConfigurationError
lazy from waveapps_mcp.server.http import HttpSettings, serve_http
lazy from waveapps_mcp.server.stdio import serve_stdio
lazy from waveapps_mcp.server.token import configured_token, stored_token


def serve(
    http: Annotated[bool, typer.Option("--http", help="Serve Streamable HTTP, behind a bearer token.")] = False,
    demo: Annotated[bool, typer.Option("--demo", help="Serve made-up books from a private sandbox.")] = False,
) -> None:
    """Serve MCP, over stdio unless told otherwise. This is also what runs when no command is given."""
    own_settings = load_settings()
    transport = own_settings.choice("WAVE_MCP_TRANSPORT", ["stdio", "http"], "stdio")
    # Importing the SDK makes a great many objects and no garbage; not searching them saves a tenth of the start-up.
    gc.disable()
    if http or transport == "http":
        # Not from the demo's settings, whose folder is temporary: `token` must find the same token.
        run = partial(serve_http, http=HttpSettings.read(own_settings))
    else:
        _import_sdk_lazily()
        run = partial(serve_stdio)  # Naming it imports it, which must happen before the collector is back on.

    with settings_for(demo=demo) as settings:
        gc.freeze()
        gc.enable()
        run(settings)


def _import_sdk_lazily() -> None:
    """These three modules would bring in the SDK's client and web stack: over 20 MB that stdio never uses."""
    sys.set_lazy_imports("all")
    try:
        for module in ("mcp", "mcp.server", "mcp.server.lowlevel.server"):
            importlib.import_module(module)
    finally:
        sys.set_lazy_imports("normal")


def token(
    new: Annotated[bool, typer.Option("--new", help="Replace it. Restart the server and the gateway after.")] = False,
) -> None:
    """Print the bearer token that HTTP clients must send, generating it the first time."""
    settings = load_settings()
    configured = configured_token(settings)
    if configured and new:
        raise ConfigurationError("The token comes from WAVE_MCP_HTTP_TOKEN or its _FILE variable. Change it there.")
    typer.echo(configured or stored_token(settings, renew=new))
