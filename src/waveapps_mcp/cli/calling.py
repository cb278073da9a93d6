"""`tools` and `call`: every tool from a shell, through the same code and access rules."""

import asyncio
import json
import sys
from typing import Annotated, Any

import typer

from waveapps_mcp.cli.setup import load_settings, settings_for
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.settings import Settings
lazy from waveapps_mcp.tools.caller import Caller
lazy from waveapps_mcp.tools.catalogue import Catalogue
lazy from waveapps_mcp.tools.dispatch import Answer, Dispatcher
lazy from waveapps_mcp.tools.runtime import Runtime


def tools(as_json: Annotated[bool, typer.Option("--json", help="Print the full definitions.")] = False) -> None:
    """List the tools that an assistant would see."""
    settings = load_settings()
    listed = Catalogue(settings).listed(settings.access)
    if as_json:
        typer.echo(json.dumps([each.definition for each in listed], indent=1))
        return
    for each in listed:
        summary = each.definition["description"].split(". ")[0].rstrip(".")
        typer.echo(f"{each.name:<34}{'writes' if each.writes else 'reads':<8}{summary}")


def call(
    tool: Annotated[str, typer.Argument(help="A name from `waveapps-mcp tools`.")],
    arguments: Annotated[str, typer.Argument(help="A JSON object, or - to read one from stdin.")] = "{}",
    demo: Annotated[bool, typer.Option("--demo", help="Use made-up books from a private sandbox.")] = False,
) -> None:
    """Run one tool and print its result. Exits 1 if the result is an error.

    Example: waveapps-mcp call wave_list_invoices '{"status": "overdue"}'
    """
    try:
        given = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The arguments are not JSON ({error}). Write them as '{{\"page\": 2}}'.") from None
    if not isinstance(given, dict):
        raise InvalidInput("The arguments must be a JSON object, such as '{\"page\": 2}'.")
    with settings_for(demo=demo) as settings:
        answer = asyncio.run(run_tool(settings, tool, given))
    typer.echo(answer.text.encode())
    if answer.is_error:
        raise typer.Exit(1)


async def run_tool(settings: Settings, name: str, given: dict[str, Any]) -> Answer:
    """Unlike a client's call it has no time limit, so a batch runs to its end."""
    async with Runtime(settings) as runtime:
        return await Dispatcher(runtime, Catalogue(settings)).call(name, given, Caller("cli", settings.access, "cli"))
