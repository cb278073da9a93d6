"""`reconcile`: a bank file against an account, for a person at a terminal."""

import asyncio
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from waveapps_mcp.cli import statement as reading
from waveapps_mcp.cli.changes import APPROVER
from waveapps_mcp.cli.setup import load_settings
from waveapps_mcp.core.settings import Access
from waveapps_mcp.core.text import camel_case, counted
lazy from waveapps_mcp.changes.engine import Engine
lazy from waveapps_mcp.changes.model import Change, Status
lazy from waveapps_mcp.changes.plan import Order
lazy from waveapps_mcp.changes.wording import described
lazy from waveapps_mcp.cli.progress import with_progress
lazy from waveapps_mcp.cli.reconciliation_table import print_reconciliation
lazy from waveapps_mcp.tools import reconciling
lazy from waveapps_mcp.tools.parsing import parse_arguments
lazy from waveapps_mcp.tools.runtime import Runtime

TOOL = "wave_reconcile_statement"
_ARGUMENTS = {"file": "path", "account": "account_id", "business": "business_id"}  # Where the tool's name differs.


def reconcile(
    context: typer.Context,
    file: reading.File,
    account: Annotated[str, typer.Option(help="The bank or card account in Wave.")],
    business: Annotated[str | None, typer.Option(help="The business, if you have several.")] = None,
    closing_balance: Annotated[str | None, typer.Option(help="If the file has none. Owed is positive.")] = None,
    closing_date: Annotated[str | None, typer.Option(help="That balance's day, if not the last line's.")] = None,
    include_awaiting_feed: Annotated[
        bool, typer.Option("--include-awaiting-feed", help="Add lines that the bank feed may yet bring.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only report. Add and remember nothing.")] = False,
    show_matched: Annotated[bool, typer.Option("--matched", help="List the matched lines too.")] = False,
    date_order: reading.Order = None,
    year: reading.Year = None,
    decimal_mark: reading.Mark = None,
    positive_is: reading.PositiveIs = None,
    fees: reading.Fees = None,
    date_column: reading.Column = None,
    description_column: reading.Column = None,
    amount_column: reading.Column = None,
    out_column: reading.OutColumn = None,
    in_column: reading.InColumn = None,
    balance_column: reading.BalanceColumn = None,
    sheet: reading.Sheet = None,
    file_account: reading.FileAccount = None,
) -> None:
    """Match a bank file to an account, prove its closing balance, and offer to add the missing lines.

    Example: waveapps-mcp reconcile march.csv --account Chequing
    """
    given = {camel_case(_ARGUMENTS.get(name, name)): value for name, value in context.params.items()}
    del given["showMatched"]
    asyncio.run(_reconcile(given | {"path": str(file.resolve())}, show_matched))


def _flag(option: str) -> str:
    return {"account": "--file-account", "currency": "--account, by its currency,"}.get(option) or reading.flag(option)


async def _reconcile(given: dict[str, Any], show_matched: bool) -> None:
    settings = load_settings()
    given["dryRun"] |= settings.access is Access.READ
    args = parse_arguments(reconciling.ReconcileStatement, given)
    async with Runtime(settings) as runtime:
        books = await with_progress(runtime.shelf.open(args.business_id))
        # The folders that confine an assistant don't bind the person who names the file.
        books = replace(books, files=replace(books.files, readable_dirs=[Path(given["path"]).parent]))
        plan, report = await with_progress(reconciling.reconcile(books, args, _flag))
        print_reconciliation(books.business.name, report, show_matched=show_matched)
        if not plan.rows or args.dry_run:
            typer.echo("Nothing was added.")
            return
        order = Order(TOOL, "cli", settings.access, f"{args.fingerprint(TOOL, books)} {plan.findings}", True)
        change = (await with_progress(runtime.engine.submit(books, order, plan))).change
        if change.status is Status.STAGED and _is_approved(len(plan.rows)):
            change = await with_progress(runtime.engine.approve(change.id, APPROVER))
        _tell(runtime.engine, change)


def _is_approved(lines: int) -> bool:
    """Only at a terminal, so that an assistant's shell can't simply do it."""
    question = f"Type yes to add {counted(lines, 'line')}"
    return sys.stdin.isatty() and typer.prompt(question, default="no", show_default=False).strip().lower() == "yes"


def _tell(engine: Engine, change: Change) -> None:
    steps = engine.journal.steps(change.id)
    if change.status is Status.APPLIED:
        typer.echo(f"Added {counted(sum(step.row > 0 for step in steps), 'line')} as change {change.id}.")
    elif change.status is Status.STAGED and not change.approver:
        typer.echo(f"Nothing is added until you run `waveapps-mcp changes approve {change.id}`.")
    else:
        typer.echo(f"{described(change, steps)}\nChange {change.id} is {change.status}. {change.note or ''}")
        raise typer.Exit(1)
