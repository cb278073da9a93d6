"""`install`: adds this server to an MCP client's configuration."""

from enum import StrEnum
from typing import Annotated

import typer

from waveapps_mcp.cli.setup import load_settings
from waveapps_mcp.session.hints import command
lazy from waveapps_mcp.cli.client_configs import Unreadable, config_of, is_temporary_install, server_entry


class ClientName(StrEnum):
    CLAUDE_DESKTOP = "claude-desktop"
    CLAUDE_CODE = "claude-code"
    CURSOR = "cursor"
    VSCODE = "vscode"
    CODEX = "codex"


class Level(StrEnum):
    READ = "read"
    STAGE = "stage"
    EDIT = "edit"
    WRITE = "write"


def install(
    client: ClientName,
    demo: Annotated[bool, typer.Option("--demo", help="Serve made-up books instead of yours.")] = False,
    access: Annotated[Level | None, typer.Option(help="What the assistant may do alone. At first, edit.")] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Print the entry, and change nothing.")] = False,
) -> None:
    """Add this server to a client's configuration, keeping a backup and everything else in the file."""
    settings = load_settings()
    config = config_of(client, settings.environ)
    entry = server_entry(settings.environ, demo=demo, access=access.value if access else None)
    if only_print:
        typer.echo(f"For {config.path}:", err=True)
        typer.echo(config.snippet(entry))
        return
    try:
        backup = config.add(entry)
    except Unreadable as problem:
        typer.echo(f"{config.path} was left alone: {problem}. Add this to it yourself:", err=True)
        typer.echo(config.snippet(entry))
        raise typer.Exit(1) from None
    typer.echo(f"Added to {config.path}." + (f" The earlier file is kept as {backup.name}." if backup else ""))
    typer.echo("Restart the client." if demo else f"Sign in with {command(settings, 'login')}, and restart the client.")
    if is_temporary_install():
        typer.echo("This copy lives in uv's cache, which can be emptied. `uv tool install` makes one that stays.")
