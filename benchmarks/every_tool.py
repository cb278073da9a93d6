"""Every tool over stdio, HTTP and `call`, on small and on large books from a fresh seed."""

import argparse
import asyncio
import random
import sys
from statistics import median

from benchmarks.harness import Refused, Targets, heading, over_call, over_http, over_stdio, private_home, row
from benchmarks.tool_cases import arguments_for, free_the_names
from waveapps_mcp.core.settings import Access, Settings
from waveapps_mcp.sandbox import Sandbox
from waveapps_mcp.tools.catalogue import Catalogue

SIZES = {"small": {"transactions": 1000, "invoices": 100}, "large": {"transactions": 100_000, "invoices": 10_000}}
INTERFACES = {"stdio": over_stdio, "HTTP": over_http, "call": over_call}
# These work through every record of a period, so they may grow with the books.
WHOLE_PERIODS = {
    "wave_chase_overdue", "wave_explain_variance", "wave_forecast", "wave_get_account_activity", "wave_get_profit_by",
    "wave_reconcile_statement", "wave_review_period", "wave_set_period_status",
}  # fmt: skip
TOTALS_REQUESTS = 10


async def measure(sandbox, interface, tools):
    """Each tool's cost, and the errors."""
    books, costs, errors = sandbox.business, {}, []
    standard_accounts = set(books.accounts)
    with private_home(**sandbox.env) as environ:
        async with interface(sandbox, environ) as server:
            for tool in tools:
                free_the_names(books, standard_accounts)
                try:
                    result = await server.call(tool, **await arguments_for(tool, books, server))
                    if result.get("change", {}).get("status") not in (None, "applied", "preview"):
                        errors.append(f"{tool}: {result['change']}")
                except Refused as error:
                    errors.append(str(error))
                costs[tool] = server.costs[-1]
    free_the_names(books, standard_accounts)
    return costs, errors


def slowed(small, large):
    """CPU time leaves out the sandbox's own work. The slack is for noise, and for reading what totals need."""
    extra = max(0, large.requests - small.requests)
    return extra > TOTALS_REQUESTS or large.cpu_seconds > 1.5 * small.cpu_seconds + 0.05 * (1 + extra)


def report(costs, errors, tools):
    print("\nEach cell is small books / large books. Requests, bytes and CPU time are over stdio.")
    heading("Tool", "Requests", "Bytes", "CPU ms", *(f"{name} ms" for name in INTERFACES))
    for tool in tools:
        pairs = {name: [costs[size, name][tool] for size in SIZES] for name in INTERFACES}
        columns = [("stdio", "requests", 1), ("stdio", "size", 1), ("stdio", "cpu_seconds", 1000)]
        columns += [(name, "seconds", 1000) for name in INTERFACES]
        cells = (" / ".join(f"{getattr(c, key) * unit:,.0f}" for c in pairs[name]) for name, key, unit in columns)
        row(f"`{tool}`", *cells)
    heading("Books", "Interface", "Median call", "Slowest call", "Peak memory")
    for (size, name), by_tool in costs.items():
        seconds, peak = [each.seconds for each in by_tool.values()], max(each.megabytes for each in by_tool.values())
        row(size, name, f"{median(seconds) * 1000:,.0f} ms", f"{max(seconds):.1f} s", f"{peak:.0f} MB")
    every = [cost for by_tool in costs.values() for cost in by_tool.values()]
    served = [cost for (_, name), by_tool in costs.items() if name != "call" for cost in by_tool.values()]
    # A real slowdown shows on both servers, and a collection of garbage on only one.
    slower = [
        tool
        for tool in tools
        if tool not in WHOLE_PERIODS
        and all(slowed(*(costs[size, name][tool] for size in SIZES)) for name in ("stdio", "HTTP"))
    ]
    targets = Targets()
    targets.at_most(f"Errors in {len(every)} calls of {len(tools)} tools", len(errors), 0)
    targets.at_most("Slowest answer to a client", max(cost.seconds for cost in served), 50, "{:.1f} s")
    targets.at_most("Largest result", max(cost.size for cost in every), 40_000, "{:,} bytes")
    targets.at_most("Peak memory", max(cost.megabytes for cost in every), 300, "{:.0f} MB")
    targets.check("One-page calls that slow down on large books", ", ".join(slower) or "none", "none", not slower)
    print(*errors, sep="\n")
    return targets.missed


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", metavar="TOOL", help="all, if none is named")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    tools = options.tools or [each.name for each in Catalogue(Settings.from_environ({})).listed(Access.WRITE)]
    print(f"Seed {options.seed}", flush=True)
    costs, errors = {}, []
    for size, counts in SIZES.items():
        with Sandbox.seeded(options.seed, **counts).serve() as sandbox:
            for name, interface in INTERFACES.items():
                costs[size, name], failed = await measure(sandbox, interface, tools)
                errors += [f"{size} books, {name}: {error[:400]}" for error in failed]
    return report(costs, errors, tools)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
