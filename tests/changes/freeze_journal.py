"""Prints a sample of today's journal format: `uv run python -m tests.changes.freeze_journal > journal-vN.sql`.

Run it once for each new schema version. A sample that a release has shipped with is never made again.
"""

import asyncio
import os
import sqlite3
import tempfile
from pathlib import Path

from tests.support import connected
from tests.write_cases import all_cases
from waveapps_mcp.changes.database import SCHEMA_VERSION
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.sandbox import Sandbox
from waveapps_mcp.server.app import WaveServer

ORIGIN = "http://127.0.0.1:1"


async def fill(sandbox, env):
    cases = all_cases()

    def connect(person):
        return connected(WaveServer(Settings.from_environ(env)).mcp, person=person)

    async def call(client, tool, **more):
        books = sandbox.add_business(f"Sample {len(sandbox.businesses)}")
        books.add_tax("HST", "0.13")
        return (await client.attempt(tool, **cases[tool](books), businessId=books.id, **more))["change"]["id"]

    async with connect(person=True) as approved, connect(person=None) as alone:
        for tool in sorted(cases):
            change_id = await call(approved, tool, reason="For the sample")
            leaves_notes = tool in ("wave_reconcile_statement", "wave_match_deposit", "wave_set_period_status")
            await approved.attempt("wave_undo_change", changeId=change_id, dryRun=leaves_notes)
        await approved.call("wave_save_account", accountId="Travel", archive=True)
        transfer = f"Date,Description,Amount\n{sandbox.today},Transfer to savings,-50.00\n"
        await approved.call("wave_reconcile_statement", accountId="Chequing", text=transfer)
        await call(alone, "wave_create_tag", dryRun=True, externalRef="job-7")
        await call(alone, "wave_update_transactions")
        await alone.call("wave_undo_change", changeId=await call(alone, "wave_delete_tag"))
        sandbox.faults.refuse()
        await call(approved, "wave_delete_tag")
        sandbox.faults.refuse()
        await call(approved, "wave_update_transactions")
        sandbox.faults.lose_answer("write")
        await call(approved, "wave_send_invoice_reminder")
        await alone.call("wave_list_tags")


def main():
    sandbox = Sandbox.blank()
    with tempfile.TemporaryDirectory() as home, sandbox.serve():
        os.environ["HOME"] = home
        Path(home, "Downloads").mkdir()
        asyncio.run(fill(sandbox, sandbox.env | {"WAVE_MCP_CONFIG_DIR": home}))
        dump = "\n".join(sqlite3.connect(Path(home, "journal.sqlite3")).iterdump())
    print(dump.replace(sandbox.url, ORIGIN).replace(home, "/home/owner"))
    print(f"PRAGMA user_version = {SCHEMA_VERSION};")


if __name__ == "__main__":
    main()
