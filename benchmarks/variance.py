"""What wave_explain_variance costs on 100,000 transactions: each account in turn, and then the whole profit.

    uv run python -m benchmarks.variance [--transactions N]

Each call has a new server process, with nothing cached. The sandbox is in another, this one.
"""

import argparse
import asyncio
import math
import sys
from collections import Counter

from benchmarks.harness import Targets, heading, over_stdio, private_home, row
from waveapps_mcp.jobs.history import months_before
from waveapps_mcp.sandbox import Sandbox

BALANCE_SHEET_ACCOUNTS = ("Chequing", "Savings", "Visa")


def rows_by_account(books, months):
    """How many transactions and invoices each account has in those months."""
    records = [(each.date, each.all_lines) for each in books.transactions]
    records += [(each.date, each.items) for each in books.invoices]
    return Counter(
        name
        for day, lines in records
        if any(day in month for month in months)
        for name in {line.account.name for line in lines}
    )


async def cost_of(sandbox, environ, **arguments):
    async with over_stdio(sandbox, environ) as interface:
        await interface.call("wave_explain_variance", **arguments)
    return interface.costs[0]


def show(name, rows, allowed, cost):
    row(name, rows, cost.requests, allowed, cost.size, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}")


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--transactions", type=int, default=100_000)
    sandbox = Sandbox.seeded(transactions=parser.parse_args().transactions)
    books, month = sandbox.business, months_before(sandbox.today, 1)[0]
    rows = rows_by_account(books, (month, month.previous(), month.year_earlier()))
    names = [x.name for x in books.accounts if x.type in ("INCOME", "EXPENSE") or x.name in BALANCE_SHEET_ACCOUNTS]
    costs, over = [], []
    heading("Account", "Rows", "Requests", "Allowed", "Bytes", "Seconds", "MB")
    with sandbox.serve(), private_home(**sandbox.env) as environ:
        for name in names:
            costs.append(await cost_of(sandbox, environ, accountId=name, period=str(month)))
            allowed = 10 + math.ceil(rows[name] / 100)
            over += [name] * (costs[-1].requests > allowed)
            show(name, rows[name], allowed, costs[-1])
        whole = await cost_of(sandbox, environ, period=str(month))
        show("The whole profit and loss", "", "", whole)
    targets = Targets()
    targets.check("Accounts over their requests", ", ".join(over) or "none", "10, and one per 100 rows", not over)
    targets.at_most("Largest answer for one account, bytes", max(cost.size for cost in costs), 5999)
    targets.at_most("The whole profit and loss, bytes", whole.size, 40_000)
    targets.at_most("Slowest call, seconds", max(cost.seconds for cost in (*costs, whole)), 50, "{:.1f}")
    targets.at_most("Server's peak memory, MB", max(cost.megabytes for cost in (*costs, whole)), 300, "{:.0f}")
    return targets.missed


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
