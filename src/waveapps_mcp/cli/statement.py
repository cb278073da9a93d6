"""`statement`: what we read from a bank file, with no Wave session."""

import json
from dataclasses import fields
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer

from waveapps_mcp.core.money import Money
from waveapps_mcp.core.text import counted, visible
from waveapps_mcp.statements.model import (
    AccountKind,
    DateOrder,
    DecimalMark,
    Direction,
    FeeTreatment,
    ReadOptions,
    Statement,
)
lazy from waveapps_mcp.statements.reader import load, read_statement

File = Annotated[Path, typer.Argument(help="A CSV, TSV, XLSX, OFX, QFX, QBO or text PDF file.")]
Order = Annotated[DateOrder | None, typer.Option(help="How to read 02/03/2026.")]
Year = Annotated[int | None, typer.Option(help="The year of the latest line, where dates have none.")]
Mark = Annotated[DecimalMark | None, typer.Option(help="How to read 1,234.")]
PositiveIs = Annotated[Direction | None, typer.Option(help="Which way a positive amount went.")]
Fees = Annotated[FeeTreatment | None, typer.Option(help="Whether amounts include the fee column.")]
Column = Annotated[str | None, typer.Option(help="A header, or a number from 1.")]
OutColumn = Annotated[str | None, typer.Option(help="The column of money going out.")]
InColumn = Annotated[str | None, typer.Option(help="The column of money coming in.")]
BalanceColumn = Annotated[str | None, typer.Option(help="The running balance, or none.")]
Sheet = Annotated[str | None, typer.Option(help="Which sheet or table to read.")]
FileAccount = Annotated[str | None, typer.Option(help="Which of the file's accounts to read, or all.")]


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def statement(
    context: typer.Context,
    file: File,
    kind: Annotated[AccountKind, typer.Option(help="The kind of account. Payment processors count as bank.")],
    date_order: Order = None,
    year: Year = None,
    decimal_mark: Mark = None,
    positive_is: PositiveIs = None,
    fees: Fees = None,
    date_column: Column = None,
    description_column: Column = None,
    amount_column: Column = None,
    out_column: OutColumn = None,
    in_column: InColumn = None,
    balance_column: BalanceColumn = None,
    sheet: Sheet = None,
    account: FileAccount = None,
    currency: Annotated[str | None, typer.Option(help="Which of the file's currencies to read.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Show what is read from a bank file. Most files need only --kind; an unclear one names the option it needs.

    Example: waveapps-mcp statement march.csv --kind card
    """
    options = ReadOptions(**{each.name: context.params[each.name] for each in fields(ReadOptions)})
    read = read_statement(load(file), kind, options, spell=flag)
    typer.echo(json.dumps(_as_json(read)) if as_json else visible(_as_table(read)).encode(errors="replace"))


def _figure(amount: Decimal, read: Statement) -> str:
    return Money(amount, read.currency or "").text


def _as_json(read: Statement) -> dict[str, Any]:
    return {
        "lines": [
            {"date": str(line.date), "amount": _figure(line.amount, read), "description": line.description}
            for line in read.lines
        ],
        "openingBalance": read.opening and _figure(read.opening.amount, read),
        "closingBalance": read.closing and _figure(read.closing.amount, read),
        "closingDate": read.closing and str(read.closing.date),
        "currency": read.currency,
        "skipped": [
            {**({"page": row.page} if row.page else {}), "row": row.row, "reason": row.reason, "text": row.text}
            for row in read.skipped
        ],
    }


def _as_table(read: Statement) -> str:
    rows = [("Date", "Amount", "Description")]
    rows += [(str(line.date), _figure(line.amount, read), line.description) for line in read.lines]
    width = max(len(amount) for _, amount, _ in rows)
    text = [f"{day:<10}  {amount:>{width}}  {description}" for day, amount, description in rows]
    text += [
        "",
        counted(len(read.lines), "line")
        + (f" in {read.currency}" if read.currency else "")
        + ". Money out is negative.",
    ]
    for name, balance in (("Opening", read.opening), ("Closing", read.closing)):
        if balance:
            text.append(f"{name} balance on {balance.date}: {_figure(balance.amount, read)}")
    if read.skipped:
        text += ["", "Not read as lines:"]
        text += [
            f"  {f'page {row.page}, line' if row.page else 'row'} {row.row} ({row.reason}): {row.text[:70]}"
            for row in read.skipped
        ]
    return "\n".join(text)
