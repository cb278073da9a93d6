"""`review` and `changes`: where a person sees, approves and rejects what an assistant asked for."""

import asyncio
import io
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from waveapps_mcp.cli.setup import load_settings
from waveapps_mcp.core.errors import InvalidInput, NotAllowed
from waveapps_mcp.core.files import write_new
lazy from waveapps_mcp.changes.engine import Engine
lazy from waveapps_mcp.changes.export import write_audit_log
lazy from waveapps_mcp.changes.model import Change, State, Status
lazy from waveapps_mcp.changes.reports import parse_row_ranges, row_ranges
lazy from waveapps_mcp.changes.wording import described, one_line
lazy from waveapps_mcp.review.local import LocalReview
lazy from waveapps_mcp.tools.runtime import Runtime

APPROVER = "a person at the terminal"

app = typer.Typer(help="List, show, approve, reject, settle and export changes.", no_args_is_help=True)
ChangeId = Annotated[str, typer.Argument(help="From `waveapps-mcp changes list`.")]


def review() -> None:
    """Open the page where you approve, reject and undo changes. It is served until you press Ctrl+C."""

    async def serve(runtime: Runtime) -> None:
        page = LocalReview(runtime)
        try:
            await page.show()
            print(f"The review page is at {page.url}\nWhoever has that address can approve changes.", flush=True)
            await asyncio.Event().wait()
        finally:
            await page.close()

    with suppress(KeyboardInterrupt):
        _with_runtime(serve)


@app.command("list")
def list_changes(
    waiting: Annotated[bool, typer.Option("--waiting", help="Only those to approve or settle.")] = False,
    limit: Annotated[int, typer.Option(min=1)] = 50,
) -> None:
    """List changes, newest first."""

    async def show_list(runtime: Runtime) -> None:
        changes = runtime.engine.changes([Status.STAGED, Status.UNKNOWN] if waiting else [], limit)
        for change in changes:
            when = datetime.fromtimestamp(change.created_at).astimezone()
            line = f"{change.id}  {when:%Y-%m-%d %H:%M}  {change.status:<9}  {change.business_name}: {change.summary}"
            typer.echo(one_line(line))
        if not changes:
            typer.echo("No change is waiting." if waiting else "No changes yet.")

    _with_runtime(show_list)


@app.command()
def show(change_id: ChangeId) -> None:
    """Show a change with every row, before and after."""

    async def show_one(runtime: Runtime) -> None:
        _print(runtime.engine, runtime.engine.change(change_id))

    _with_runtime(show_one)


@app.command()
def approve(
    change_id: ChangeId, leave_out: Annotated[str, typer.Option(help="Rows of a batch to skip, such as 2,5-7.")] = ""
) -> None:
    """Approve a change, which applies it. Needs a terminal, so that an assistant's shell can't simply do it."""
    _require_terminal("Approving")
    rows = parse_row_ranges(leave_out)

    async def ask_and_apply(runtime: Runtime) -> None:
        _print(runtime.engine, runtime.engine.change(change_id))
        without = f" without rows {row_ranges(rows)}" if rows else ""
        if _typed(f"\nType yes to apply it{without}") != "yes":
            raise InvalidInput("Not approved. The change is as it was.")
        change = await runtime.engine.approve(change_id, APPROVER, rows)
        if change.status is Status.APPLIED:
            typer.echo(f"Change {change.id} is applied.")
            return
        _print(runtime.engine, change)
        raise typer.Exit(0 if change.status is Status.STAGED else 1)

    _with_runtime(ask_and_apply)


@app.command()
def reject(change_id: ChangeId) -> None:
    """Discard a change that is waiting, or the rest of one that was cut short."""

    async def discard(runtime: Runtime) -> None:
        change = runtime.engine.discard(change_id, APPROVER)
        typer.echo(f"Change {change.id} is {change.status}. {change.note}")

    _with_runtime(discard)


@app.command()
def settle(change_id: ChangeId) -> None:
    """Say whether a write whose outcome is unknown happened, once you have looked in Wave. Needs a terminal."""
    _require_terminal("Settling")

    async def ask(runtime: Runtime) -> None:
        change = runtime.engine.change(change_id)
        doubtful = [step for step in runtime.journal.steps(change_id) if step.state is State.SENDING]
        if not doubtful:
            raise InvalidInput(f"Change {change.id} is {change.status}, so nothing in it is in doubt.")
        for step in doubtful:
            typer.echo(one_line(f"{change.business_name}: {step.preview['action']}"))
            if (answer := _typed("Did it happen? Type yes or no, or nothing to leave it unknown")) in ("yes", "no"):
                change = runtime.engine.settle(change_id, step.position, answer == "yes", APPROVER)
        typer.echo(f"Change {change.id} is {change.status}.")

    _with_runtime(ask)


@app.command()
def export(output: Annotated[Path | None, typer.Argument(help="A new file. Without one, stdout.")] = None) -> None:
    """Write the audit log as CSV: every change, step by step, and every read."""

    async def write(runtime: Runtime) -> None:
        runtime.engine.notice_deaths()
        write_audit_log(runtime.journal, text := io.StringIO(newline=""))
        if output is None:
            typer.echo(text.getvalue().encode(), nl=False)
            return
        try:
            # With the byte-order mark, Excel shows non-Latin names rightly.
            if not write_new(output, text.getvalue().encode("utf-8-sig")):
                raise InvalidInput(f"{output} exists. Choose another name.")
        except OSError as error:
            raise InvalidInput(f"Can't write {output}: {error.strerror}. Choose another place.") from None

    _with_runtime(write)


def _require_terminal(doing: str) -> None:
    if not sys.stdin.isatty():
        raise NotAllowed(f"{doing} needs a person at a terminal. Run this in one, or use `waveapps-mcp review`.")


def _typed(question: str) -> str:
    return str(typer.prompt(question, default="", show_default=False)).strip().lower()


def _with_runtime(work: Callable[[Runtime], Awaitable[None]]) -> None:
    async def run() -> None:
        async with Runtime(load_settings()) as runtime:
            await work(runtime)

    asyncio.run(run())


def _print(engine: Engine, change: Change) -> None:
    facts = {
        "Change": f"{change.id} ({change.status})",
        "Asked by": f"{change.client}, with {change.tool}",
        "Its reason": change.reason,
        "Approved by": change.approver,
        "Note": change.note,
    }
    typer.echo("\n".join(one_line(f"{name}: {value}") for name, value in facts.items() if value))
    typer.echo(f"\n{described(change, engine.journal.steps(change.id))}")
