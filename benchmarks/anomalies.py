"""How well wave_explain_variance finds the anomalies that the sandbox plants, and what it costs on large books.

    uv run python benchmarks/anomalies.py [--first-seed N] [--seeds N]
    uv run python benchmarks/anomalies.py --cost

The data is synthetic. The method was adjusted on seeds below 1000 only. Exits with 1 if a target is missed.
"""

import argparse
import asyncio
import json
import math
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import date
from typing import Any

from mcp import Client

from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.sandbox import Sandbox
from waveapps_mcp.sandbox.records import Anomaly
from waveapps_mcp.server.app import WaveServer

Explain = Callable[..., Awaitable[dict[str, Any]]]


@asynccontextmanager
async def explaining(sandbox: Sandbox) -> AsyncIterator[Explain]:
    """The tool, on a server that has nothing cached."""
    with tempfile.TemporaryDirectory() as folder:
        server = WaveServer(Settings.from_environ({**sandbox.env, "WAVE_MCP_CONFIG_DIR": folder}))
        async with Client(server.mcp) as client:

            async def explain(month: date, **arguments: str) -> dict[str, Any]:
                result = await client.call_tool("wave_explain_variance", {"period": f"{month:%Y-%m}", **arguments})
                if result.is_error:
                    raise RuntimeError(result.content[0].text)
                return json.loads(result.content[0].text)

            yield explain


def last_twelve_months(sandbox: Sandbox) -> list[date]:
    return [add_months(sandbox.today.replace(day=1), -back) for back in range(1, 13)]


def is_top_driver(anomaly: Anomaly, answer: dict[str, Any]) -> bool:
    """The first driver is of the planted kind, and cites the planted record."""
    top = answer["drivers"][0] if answer["drivers"] else {}
    cited = {record["id"] for record in top.get("records", [])}
    return top.get("kind") == anomaly.kind and anomaly.transactions[0].id in cited


async def score(seed: int, tally: Counter[str]) -> None:
    sandbox = Sandbox.seeded(seed)
    books = sandbox.business
    planted = {(anomaly.account.name, anomaly.month) for anomaly in books.anomalies}
    # Uncategorised rows are planted too, in recent months, so those accounts are neither anomalies nor ordinary.
    accounts = [
        each.name
        for each in books.accounts
        if each.type in ("INCOME", "EXPENSE") and not each.subtype.startswith("UNCAT")
    ]
    with sandbox.serve():
        async with explaining(sandbox) as explain:
            for anomaly in books.anomalies:
                answer = await explain(anomaly.month, accountId=anomaly.account.name)
                found = is_top_driver(anomaly, answer)
                tally.update({"planted": 1, "top": found, anomaly.kind: 1, f"top {anomaly.kind}": found})
                if not found:
                    top = {key: answer["drivers"][0].get(key) for key in ("kind", "payee", "amount")}
                    print(f"  seed {seed}: {anomaly.kind}, {anomaly.payee}, {anomaly.month:%Y-%m}; first was {top}")
            for month in last_twelve_months(sandbox):
                flagged = {x["account"]["name"] for x in (await explain(month))["movements"] if x.get("unusual")}
                period = Period.months_from(month)
                active = [x for x in accounts if books.movement(x, period.previous().start, period.end)]
                ordinary = {name for name in active if (name, month) not in planted}
                tally.update({"ordinary": len(ordinary), "false alarms": len(ordinary & flagged)})
                tally["planted flagged"] += sum((name, month) in planted for name in flagged)
                if all(month != each for _, each in planted):
                    tally.update({"quiet months": 1, "quiet months with an alarm": bool(ordinary & flagged)})


async def accuracy(seeds: range) -> bool:
    tally: Counter[str] = Counter()
    for seed in seeds:
        await score(seed, tally)

    def show(label: str, part: str, whole: str) -> float:
        print(f"{label}: {tally[part]} of {tally[whole]} ({tally[part] / tally[whole]:.1%})")
        return tally[part] / tally[whole]

    print(f"Synthetic books, seeds {seeds[0]} to {seeds[-1]}")
    found = show("Planted anomalies that are their account's top driver (target 95%)", "top", "planted")
    for kind in ("one-off", "new payee", "price step", "missing recurring charge"):
        show(f"  {kind}", f"top {kind}", kind)
    alarms = show("Ordinary months of an account flagged as unusual (target 5%)", "false alarms", "ordinary")
    show("Planted anomalies whose account is flagged in the whole profit and loss", "planted flagged", "planted")
    show("Months with nothing planted in which some account is flagged", "quiet months with an alarm", "quiet months")
    return found >= 0.95 and alarms <= 0.05


async def cost() -> bool:
    sandbox = Sandbox.seeded(transactions=100_000)
    books, month = sandbox.business, last_twelve_months(sandbox)[1]
    compared = {f"{add_months(month, -back):%Y-%m}" for back in (0, 1, 12)}
    rows = [row for row in books.transactions if f"{row.date:%Y-%m}" in compared]
    within = True
    print(f"{'100,000 transactions':<26}{'rows':>6}{'requests':>10}{'allowed':>9}{'bytes':>7} (under 6,000)")
    with sandbox.serve():
        for account in books.accounts:
            if account.type not in ("INCOME", "EXPENSE") and account.name not in ("Chequing", "Savings"):
                continue
            count = sum(any(line.account is account for line in row.all_lines) for row in rows)
            before = len(sandbox.requests)
            async with explaining(sandbox) as explain:
                answer = await explain(month, accountId=account.name)
            requests, allowed = len(sandbox.requests) - before, 10 + math.ceil(count / 100)
            size = len(json.dumps(answer, separators=(",", ":"), ensure_ascii=False).encode())
            within &= requests <= allowed and size < 6000
            print(f"{account.name:<26}{count:>6}{requests:>10}{allowed:>9}{size:>7}")
    return within


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--cost", action="store_true", help="requests and bytes on 100,000 transactions")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    sys.exit(not asyncio.run(cost() if options.cost else accuracy(seeds)))
