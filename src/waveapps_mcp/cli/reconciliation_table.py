"""A reconciliation as tables, for `reconcile`."""

from rich.console import Console
from rich.table import Column, Table

from waveapps_mcp.changes.wording import one_line
from waveapps_mcp.core.text import counted
from waveapps_mcp.core.views import Json
from waveapps_mcp.jobs.reconciliation_report import NO_TICK, Report, Section

_TITLES: dict[Section, tuple[str, str]] = {
    "matched": ("Matched", "In the books as"),
    "missing": ("Missing from the books", "Category"),
    "doubtful": ("Doubtful, and not added", "Could be"),
    "fitsInvoices": ("Deposits that fit open invoices, and not added", "Invoices"),
    "awaitingFeed": ("Awaiting the bank feed, and not added", ""),
    "booksOnly": ("In the books only", ""),
    "timing": ("Matched, but either side of the closing date", "Cause"),
}


def print_reconciliation(business: str, report: Report, *, show_matched: bool) -> None:
    # Text from the bank is printed as it is, never read as markup.
    console = Console(markup=False, emoji=False, highlight=False)
    found, sections = report.found, report.sections()
    console.print(one_line(f"{business}: {found.account.name}, {found.period}"), style="bold")
    lines = counted(len(found.statement.lines), "line")
    console.print(f"{lines} in {found.account.currency}, {len(sections['matched']):,} matched. Money out is negative.")
    for name, (title, last) in _TITLES.items():
        if sections[name] and (show_matched or name != "matched"):
            console.print(f"\n{title} ({len(sections[name]):,})", style="bold")
            console.print(_table(sections[name], last))
    if skipped := sections["skipped"]:
        console.print(f"\n{counted(len(skipped), 'row')} not read as lines. `waveapps-mcp statement` lists them.")
    _print_balance(console, report.balance())
    if sections["doubtful"] or sections["fitsInvoices"]:
        console.print("Settle the doubtful lines and invoice fits in Wave, or with your assistant.")
    console.print(NO_TICK, style="dim")


def _table(rows: list[Json], last: str) -> Table:
    columns = [Column("Date", no_wrap=True), Column("Amount", justify="right", no_wrap=True)]
    columns += [Column(name, overflow="fold") for name in ("Description", last) if name]
    table = Table(*columns, box=None, header_style="dim")
    for row in rows:
        cells = [str(row["date"]), row["amount"].text, one_line(row["description"]), one_line(_detail(row))]
        table.add_row(*cells[: len(columns)])
    return table


def _detail(row: Json) -> str:
    if "invoices" in row:
        invoices = ", ".join(f"{each['invoiceNumber']} ({each['customer']})" for each in row["invoices"])
        return f"{invoices}, less a fee of {row['fee'].text}" if row["fee"] else invoices
    if entries := row["candidates"][0]["transactions"] if "candidates" in row else row.get("transactions"):
        listed = "; ".join(f"{each['date']} {each['description']} {each['amount'].text}" for each in entries)
        return f"{listed}. {row['reason']}" if "reason" in row else listed
    if row.get("usualTax"):
        return f"{row['category']} ({row['usualTax']} to be split out)"
    return f"Not added. {row['notAdded']}" if "notAdded" in row else row.get("category") or row.get("cause", "")


def _print_balance(console: Console, balance: Json) -> None:
    if "date" not in balance:
        console.print("\nThe file has no closing balance. Give --closing-balance to prove it.")
        return
    colour = "red" if balance["status"] == "not proved" else "green"
    console.print(f"\nBalance on {balance['date']}: {balance['status']}", style=f"bold {colour}")
    table = Table(Column(), Column(justify="right"), box=None, show_header=False)
    for name in ("statement", "books", "difference"):
        table.add_row(name.capitalize(), balance[name].text)
    for each in balance["madeUpOf"]:
        table.add_row(f"  {each['cause']}", each["amount"].text)
    console.print(table)
    if balance["note"]:
        console.print(balance["note"])
