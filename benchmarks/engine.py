"""What the change engine adds to a write, on an empty journal and on one of 100,000 changes.

The figure is all of a call's time during which no request to Wave is under way. So it also holds parsing, planning
and rendering, and is an upper bound.
"""

import asyncio
import sys
import time
from dataclasses import replace
from statistics import median

from benchmarks.harness import Targets, private_home, sandbox_process
from waveapps_mcp.core.settings import Access, Settings
from waveapps_mcp.tools.caller import Caller
from waveapps_mcp.tools.catalogue import Catalogue
from waveapps_mcp.tools.dispatch import Dispatcher
from waveapps_mcp.tools.runtime import Runtime

ENTRIES = 100_000
WRITES = 15  # Of each kind: together they are the 30 that the `edit` level lets through unasked.
CALLER = Caller("benchmark", Access.EDIT, "stdio")


class WaitingClock:
    """Adds up the time during which a connection has a request under way."""

    def __init__(self, connection):
        self.seconds, self._in_flight, self._since = 0, 0, 0
        self._send, connection.send = connection.send, self.send

    async def send(self, request):
        if not self._in_flight:
            self._since = time.perf_counter()
        self._in_flight += 1
        try:
            return await self._send(request)
        finally:
            self._in_flight -= 1
            if not self._in_flight:
                self.seconds += time.perf_counter() - self._since


async def median_milliseconds(runtime):
    """For a creation, and for an edit."""
    dispatcher, waiting = Dispatcher(runtime, Catalogue(runtime.settings)), WaitingClock(runtime.wave.connection)

    async def write(spent, tool, **arguments):
        began, waited = time.perf_counter(), waiting.seconds
        result = (await dispatcher.call(tool, arguments, CALLER)).result
        spent.append(1000 * (time.perf_counter() - began - (waiting.seconds - waited)))
        assert result["change"]["status"] == "applied", result
        return result["transaction"]["id"]

    creations, edits = [], []
    purchase = {"amount": "11.30", "direction": "withdrawal", "accountId": "Chequing", "categoryAccountId": "Meals"}
    for number in range(1, WRITES + 1):
        day = f"2026-03-{number:02}"
        made = await write(creations, "wave_create_transaction", description="Lunch", date=day, **purchase)
        await write(edits, "wave_update_transaction", transactionId=made, categoryAccountId="Travel")
    return median(creations), median(edits)


def fill(journal, examples):
    """Copies of real changes with their steps, a minute apart, the last of them an hour ago."""
    with journal.transaction(durable=True):
        for number in range(ENTRIES):
            change, steps = examples[number % len(examples)]
            name, at = f"old{number}", time.time() - 3600 - 60 * (ENTRIES - number)
            journal.save(replace(change, id=name, fingerprint=name, created_at=at, decided_at=at, finished_at=at))
            journal.save_steps(replace(step, change_id=name, made_id=step.made_id and name) for step in steps)


async def main():
    targets, examples = Targets(), []
    with sandbox_process("--transactions", 1000) as wave:
        for journal_size in ("an empty journal", f"a journal of {ENTRIES:,} changes"):
            with private_home(**wave) as environ:
                async with Runtime(Settings.from_environ(environ)) as runtime:
                    if examples:
                        fill(runtime.journal, examples)
                    figures = await median_milliseconds(runtime)
                    examples = [(each, runtime.journal.steps(each.id)) for each in runtime.journal.changes(limit=2)]
            for kind, figure in zip(("a creation", "an edit"), figures, strict=True):
                targets.at_most(f"Added to {kind}, on {journal_size}", figure, 15, "{:.1f} ms")
    return targets.missed


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
