"""The `waveapps-mcp-gateway` command."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Annotated

import typer

from waveapps_mcp.cli.program import new_program, run_program
from waveapps_mcp.cli.setup import load_settings
from waveapps_mcp.core.errors import Ambiguous, InvalidInput, NotFound
from waveapps_mcp.core.settings import Access, is_loopback
from waveapps_mcp.core.text import folded
from waveapps_mcp_gateway import redirects
from waveapps_mcp_gateway.approvals import Approvals, Connecting
from waveapps_mcp_gateway.grants import Grant, Grants
from waveapps_mcp_gateway.levels import MEANINGS, SCOPES
from waveapps_mcp_gateway.state import State, state_dir
lazy from waveapps_mcp.server.guard import host_name
lazy from waveapps_mcp.server.listening import WebServer, address_of, open_listener
lazy from waveapps_mcp_gateway.app import Gateway
lazy from waveapps_mcp_gateway.config import Config

app = new_program()
log = logging.getLogger(__name__)


@app.callback(invoke_without_command=True)
def without_command(context: typer.Context) -> None:
    """Let hosted assistants reach waveapps-mcp, with OAuth. With no command, serves at BASE_URL."""
    if context.invoked_subcommand is None:
        serve()


@app.command()
def serve() -> None:
    """Serve until stopped. Needs BASE_URL, and `waveapps-mcp serve --http` running."""
    config = Config.read(load_settings())
    logging.getLogger(__package__).setLevel(logging.getLogger("waveapps_mcp").level)
    with open_listener(config.host, config.port, "WAVE_GATEWAY_HOST or WAVE_GATEWAY_PORT") as listener:
        server = WebServer(Gateway(config))
        proof = "Google sign-in" if config.google else "pairing"
        typer.echo(f"Listening at {address_of(listener)}, with {proof}. Connect to {config.resource}", err=True)
        if not is_loopback(config.host):
            log.warning("WAVE_GATEWAY_HOST is not loopback, and there is no TLS here. Let only your proxy reach it.")
        if config.upstream_url.startswith("http:") and not is_loopback(host_name(config.upstream_url)):
            log.warning("WAVE_GATEWAY_UPSTREAM_URL is plain http off loopback. Keep that network private.")
        server.run([listener])


@app.command()
def approve(
    code: Annotated[str, typer.Argument(help="The code on the page in your browser.")],
    access: Annotated[
        str | None, typer.Option("--access", "--scope", help="read, stage (the default), edit or write.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask to confirm.")] = False,
) -> None:
    """Let in the client, or the browser, whose page shows this code.

    Example: waveapps-mcp-gateway approve BCDF-2345 --access read
    """
    with _opened() as state:
        approvals = Approvals(state)
        waiting = approvals.with_code(code)
        level = None
        if waiting.connecting:
            uri = waiting.connecting.params.redirect_uri
            typer.echo(f"Client:     {waiting.name} (its own claim)\nReturns to: {redirects.destination(uri)}")
            if caution := redirects.caution(uri):
                typer.echo(f"            {caution}")
            level = _chosen_level(waiting.connecting, access, ask=not yes and sys.stdin.isatty())
            typer.echo(f"Access:     {level}. {MEANINGS[level]}")
        elif access:
            raise InvalidInput("That code pairs a browser, which has no level. Leave out --access.")
        else:
            typer.echo(f"{waiting.name} wants the review page, where it can see and approve every change.")
        agreed = yes or _confirmed()
        with approvals.editing(approvals.with_code(code).id) as approval:
            approval.answer, approval.access = "yes" if agreed else "no", level
    typer.echo("Approved. The page in your browser carries on by itself." if agreed else "Refused.")
    raise typer.Exit(0 if agreed else 1)


@app.command()
def agents(as_json: Annotated[bool, typer.Option("--json", help="For scripts.")] = False) -> None:
    """List the connected clients, with their level and last use, and the browsers that can open the review page."""
    with _opened() as state:
        rows = [_described(grant) for grant in Grants(state).all()]
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
        return
    if not rows:
        typer.echo("Nothing is connected.")
        return
    table = [["ID", "NAME", "ACCESS", "RETURNS TO", "APPROVED BY", "LAST USED"]]
    table += [[cell or "-" for cell in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        typer.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


@app.command()
def revoke(
    agent: Annotated[str | None, typer.Argument(help="An id or a name from `agents`.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every client and every browser.")] = False,
) -> None:
    """End a connection at once, the tokens in its hands included."""
    if bool(agent) == everything:
        raise InvalidInput("Give one id from `waveapps-mcp-gateway agents`, or --all.")
    with _opened() as state:
        grants = Grants(state)
        for grant in _named(grants.all(), agent) if agent else grants.all():
            grants.revoke(grant.id)
            typer.echo(f"Revoked {grant.name} ({grant.id}).")


def main() -> None:
    run_program(app, "waveapps-mcp-gateway", configuration_exit_code=2)


@contextmanager
def _opened() -> Iterator[State]:
    with closing(State(state_dir(load_settings()))) as state:
        yield state


def _chosen_level(connecting: Connecting, given: str | None, *, ask: bool) -> Access:
    if given is None and ask:
        for each in connecting.levels:
            typer.echo(f"  {each!s:<7}{MEANINGS[each]}")
        given = typer.prompt("Level", default=str(connecting.default_level))
    level = SCOPES.get(f"wave:{given.strip().lower().removeprefix('wave:')}") if given else connecting.default_level
    if level is None:
        raise InvalidInput(f"{given!r} is not a level. Choose from: {', '.join(map(str, connecting.levels))}.")
    return connecting.allow(level)


def _confirmed() -> bool:
    typer.echo("Approve only a code that you are looking at yourself, never one that someone sent you.")
    try:
        return typer.confirm("Approve?")
    except typer.Abort:
        raise InvalidInput("\nNo answer, so it is still waiting. Run this again, or add --yes.") from None


def _named(grants: list[Grant], given: str) -> list[Grant]:
    """An id wins over a name, since a client chooses its own name."""
    found = [grant for grant in grants if grant.id == given.lower()] or [
        grant for grant in grants if given == grant.client_id or folded(given) == folded(grant.name)
    ]
    if not found:
        raise NotFound(f"Nothing connected is called {given!r}. `waveapps-mcp-gateway agents` lists the ids.")
    if len(found) > 1:
        raise Ambiguous(f"{given!r} fits {' and '.join(grant.id for grant in found)}. Give one id.")
    return found


def _described(grant: Grant) -> dict[str, str | None]:
    used = grant.last_used_at and datetime.fromtimestamp(grant.last_used_at).astimezone()
    access = "review page" if grant.access is None else f"wave:{grant.access}"
    return {
        "id": grant.id,
        "name": grant.name,
        "access": f"disabled by {grant.disabled_by}" if grant.disabled_by else access,
        "redirectHost": grant.redirect_host,
        "approvedBy": grant.email or "pairing",
        "lastUsed": used.isoformat(" ", "minutes") if used else None,
    }
