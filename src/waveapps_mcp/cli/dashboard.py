"""`dashboard`: how the business is doing, on one page."""

import asyncio
from typing import Annotated

import typer

from waveapps_mcp.cli.setup import settings_for
lazy from waveapps_mcp.core.desktop import open_in_browser
lazy from waveapps_mcp.dashboard.page import save_dashboard


def dashboard(
    business: Annotated[str | None, typer.Option(help="A name or id, if not the default business.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Use made-up books from a private sandbox.")] = False,
    show: Annotated[bool, typer.Option("--open/--no-open", help="Open it in your browser.")] = True,
) -> None:
    """Save a page of cash, runway, income, expenses, receivables and unusual movements, and print its path."""
    with settings_for(demo=demo) as settings:
        path = asyncio.run(save_dashboard(settings, business)).path.absolute()
    typer.echo(path)
    if show:
        open_in_browser(path.as_uri(), settings.environ)
