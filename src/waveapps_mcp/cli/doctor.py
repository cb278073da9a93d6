"""`doctor`: what is wrong, in a form that can be pasted into a bug report."""

import asyncio
import logging
from typing import Annotated
lazy import platform
lazy from tempfile import TemporaryDirectory

import typer

from waveapps_mcp import __version__
from waveapps_mcp.cli.setup import settings_for
from waveapps_mcp.core.errors import NotDelivered, NotFound, SignedOut
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.core.text import counted, visible
lazy from waveapps_mcp.checks.findings import Findings
lazy from waveapps_mcp.checks.machine import check_browser, check_secret_store
lazy from waveapps_mcp.checks.no_session import check_without_session
lazy from waveapps_mcp.checks.rehearsal import Rehearsal, rehearse
lazy from waveapps_mcp.checks.signed_in import check_signed_in, described
lazy from waveapps_mcp.sandbox import Sandbox

MOST_TOOLS_NAMED = 4


def doctor(
    demo: Annotated[bool, typer.Option("--demo", help="Check a private sandbox instead of Wave.")] = False,
) -> None:
    """Check this machine, the session, and whether Wave's API still fits. Exits 1 if something doesn't.

    It changes nothing in Wave, never signs in, and prints none of your data.
    """
    with settings_for(demo=demo) as settings:
        target = "the sandbox" if settings.sandbox_url else "Wave"
        typer.echo(f"waveapps-mcp {__version__}, Python {platform.python_version()} on {platform.system()}: {target}")
        logging.disable()  # A logged traceback can quote the books.
        try:
            passed = asyncio.run(_examine(settings))
        finally:
            logging.disable(logging.NOTSET)
    typer.echo("All checks passed." if passed else "Some checks failed. The lines above hold none of your data.")
    raise typer.Exit(0 if passed else 1)


async def rehearse_privately() -> Rehearsal:
    """In demo books of its own, which see nothing of the user's environment."""
    sandbox = Sandbox.seeded(transactions=300, invoices=40)
    with sandbox.serve(), TemporaryDirectory(prefix="waveapps-mcp-rehearsal-") as folder:
        return await rehearse(Settings.from_environ({**sandbox.env, "WAVE_MCP_CONFIG_DIR": folder}))


async def _examine(settings: Settings) -> bool:
    # A session can come from the environment, so neither of these is needed.
    for name, check in (("Keyring", check_secret_store), ("Browser", check_browser)):
        works, detail = await check(settings)
        _line("ok" if works else "warn", name, detail)
    rehearsal = await rehearse_privately()
    try:
        requests_fit = _report("Requests", await check_without_session(rehearsal, settings.sandbox_url))
        return await _examine_signed_in(rehearsal, settings) and requests_fit
    except NotDelivered as error:
        _line("FAIL", "Network", str(error))
        return False


async def _examine_signed_in(rehearsal: Rehearsal, settings: Settings) -> bool:
    try:
        findings = await check_signed_in(rehearsal, settings)
    except SignedOut:
        problem = "There is no live session, so Wave's answers weren't checked. Run `waveapps-mcp login` or `paste`."
    except NotFound:
        problem = "The session doesn't reach the configured business. Check WAVE_BUSINESS_ID, or sign in again."
    except NotDelivered:
        raise
    except Exception as error:  # Its text can quote the books.
        problem = f"The businesses can't be listed: {described(error)}"
    else:
        _line("ok", "Session", "Wave accepts it.")
        return _report("Answers", findings)
    _line("FAIL", "Session", problem)
    return False


def _report(name: str, findings: Findings) -> bool:
    scope = f"{counted(findings.requests, 'request')} for {counted(len(findings.tools), 'tool')}"
    if not findings.problems:
        _line("ok", name, f"{scope}, and all fit.")
        return True
    _line("FAIL", name, f"{scope}, and {counted(len(findings.problems), 'problem')}:")
    for problem, tools in sorted(findings.problems.items()):
        named, more = sorted(tools)[:MOST_TOOLS_NAMED], len(tools) - MOST_TOOLS_NAMED
        typer.echo(f"  - {visible(problem)}\n    in {', '.join(named)}{f' and {more} more' if more > 0 else ''}")
    return False


def _line(status: str, name: str, detail: str) -> None:
    typer.echo(f"{status:<6}{name:<10}{detail}")
