"""How well wave_explain_variance finds the anomalies that the sandbox plants.

    uv run python -m benchmarks.anomalies [--first-seed N] [--seeds N] [--months N]

The data is synthetic. Nothing was adjusted on seeds from 61000 up.
"""

import argparse
import asyncio
import sys
from collections import Counter

from benchmarks.harness import Targets, private_home, row
from tests.support import connected
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.jobs.history import months_before
from waveapps_mcp.sandbox import Sandbox
from waveapps_mcp.server.app import WaveServer

KINDS = ("one-off", "new payee", "price step", "missing recurring charge")


def is_top_driver(anomaly, answer):
    """The first driver is of the planted kind, and cites the planted record."""
    top = answer["drivers"][0] if answer["drivers"] else {}
    cited = {record["id"] for record in top.get("records", [])}
    return top.get("kind") == anomaly.kind and anomaly.transactions[0].id in cited


async def score_anomalies(assistant, books, tally):
    for anomaly in books.anomalies:
        month = str(Period.months_from(anomaly.month))
        answer = await assistant.call("wave_explain_variance", accountId=anomaly.account.name, period=month)
        found = is_top_driver(anomaly, answer)
        tally.update({"planted": 1, "top": found, anomaly.kind: 1, f"top {anomaly.kind}": found})
        if not found:
            first = [(each["kind"], each.get("payee"), each["amount"]) for each in answer["drivers"][:2]]
            print(f"Missed a {anomaly.kind}, {anomaly.payee}, in {month}. First were {first}", file=sys.stderr)


async def score_months(assistant, books, count, tally):
    planted = {(anomaly.account.name, anomaly.month) for anomaly in books.anomalies}
    # Uncategorised rows are planted too, in recent months, so those accounts are neither anomalies nor ordinary.
    accounts = [x.name for x in books.accounts if x.type in ("INCOME", "EXPENSE") and not x.subtype.startswith("UNCAT")]
    for month in months_before(books.today, count):
        answer = await assistant.call("wave_explain_variance", period=str(month))
        flagged = {each["account"]["name"] for each in answer["movements"] if each.get("unusual")}
        active = [name for name in accounts if books.movement(name, month.previous().start, month.end)]
        ordinary = {name for name in active if (name, month.start) not in planted}
        tally.update({"ordinary": len(ordinary), "false alarms": len(ordinary & flagged)})
        tally["planted lately"] += sum(month.start == each for _, each in planted)
        tally["planted flagged"] += sum((name, month.start) in planted for name in flagged)
        if all(month.start != each for _, each in planted):
            tally.update({"quiet months": 1, "quiet months with an alarm": bool(ordinary & flagged)})


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first-seed", type=int, default=61000)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--months", type=int, default=12, help="how many of each seed's months are checked for flags")
    options = parser.parse_args()
    seeds, tally = range(options.first_seed, options.first_seed + options.seeds), Counter()
    for seed in seeds:
        sandbox = Sandbox.seeded(seed)
        with sandbox.serve(), private_home(**sandbox.env) as environ:
            async with connected(WaveServer(Settings.from_environ(environ)).mcp) as assistant:
                await score_anomalies(assistant, sandbox.business, tally)
                await score_months(assistant, sandbox.business, options.months, tally)

    def share(label, part, whole):
        return f"{label} ({tally[part]} of {tally[whole]})", tally[part] / tally[whole]

    print(f"Synthetic books, seeds {seeds[0]} to {seeds[-1]}, with flags checked in the last {options.months} months.")
    targets = Targets()
    targets.at_least(*share("Planted anomalies that are their account's top driver", "top", "planted"), 0.95, "{:.1%}")
    targets.at_most(*share("An account's ordinary months flagged", "false alarms", "ordinary"), 0.05, "{:.1%}")
    for label, value in (
        *(share(f"Top driver: {kind}", f"top {kind}", kind) for kind in KINDS),
        share("Planted anomalies whose account is flagged", "planted flagged", "planted lately"),
        share("Months with nothing planted but some account flagged", "quiet months with an alarm", "quiet months"),
    ):
        row(label, f"{value:.1%}", "", "")
    return targets.missed


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
