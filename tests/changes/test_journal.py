"""Users' journals must open whole in every later release, so the samples here are never edited or made again."""

import csv
import io
import json
import os
import sqlite3
import stat
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.changes.freeze_journal import ORIGIN
from waveapps_mcp.books.closed_periods import closings
from waveapps_mcp.books.customer_statements import remembered_statements
from waveapps_mcp.books.period_fingerprints import stored_fingerprint
from waveapps_mcp.books.reconciliations import imported_ids, statement_balances
from waveapps_mcp.changes.codec import outcome_to_data, step_to_data
from waveapps_mcp.changes.database import SCHEMA_VERSION
from waveapps_mcp.changes.export import write_audit_log
from waveapps_mcp.changes.history import History
from waveapps_mcp.changes.journal import JournalNotebook
from waveapps_mcp.changes.reports import result_of
from waveapps_mcp.changes.wording import described
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.review.pages import Pages
from waveapps_mcp.tools.runtime import Runtime

STATUSES = {"preview", "staged", "applied", "partial", "failed", "unknown", "undone", "discarded"}


@pytest.fixture
def path(env):
    Path(env["WAVE_MCP_CONFIG_DIR"]).mkdir()
    return Path(env["WAVE_MCP_CONFIG_DIR"], "journal.sqlite3")


@pytest.fixture(params=range(1, SCHEMA_VERSION + 1))
def sample(request, path, sandbox):
    """Puts a frozen journal in the config folder, and gives each change in it as stored, newest first."""
    script = Path(__file__).with_name(f"journal-v{request.param}.sql").read_text()
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script.replace(f'{ORIGIN}"', f'{sandbox.url}"').replace(f"{ORIGIN}'", f"{sandbox.url}'"))
        return [json.loads(body) for (body,) in database.execute("SELECT body FROM changes ORDER BY sequence DESC")]


@pytest.fixture
async def runtime(env):
    async with Runtime(Settings.from_environ(env)) as opened:
        yield opened


def keeps(now, then):
    """Whether every stored value is still there. A later release may add fields."""
    if isinstance(then, dict):
        return all(key in now and keeps(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(keeps, now, then, strict=True))
    return now == then


async def test_a_frozen_journal_lists_every_change_and_takes_new_ones(sample, approved):
    listed = (await approved.call("wave_list_changes", pageSize=100))["changes"]

    assert [(each["id"], each["status"]) for each in listed] == [(each["id"], each["status"]) for each in sample]
    assert {each["status"] for each in listed} == STATUSES
    assert len({each["tool"] for each in listed}) == 42  # Version 1's write tools, and undo.
    for each in listed:
        assert (await approved.call("wave_list_changes", changeId=each["id"]))["rows"]
    assert (await approved.call("wave_create_tag", name="Refit"))["change"]["status"] == "applied"


async def test_every_frozen_step_comes_back_whole(sample, runtime):
    journal, pages, step_count = runtime.journal, Pages(runtime.engine, "key"), 0
    for change in journal.changes():
        history = History(journal.steps(change.id))
        for stored in history.steps:
            assert keeps(step_to_data(History([]).entry(stored).step), stored.data), stored.name
            assert keeps(outcome_to_data(history.entry(stored).outcome), stored.outcome or {}), stored.name
            step_count += 1
        assert result_of(change, history.steps)["change"]["id"] == change.id
        assert change.business_name in described(change, history.steps)
        assert change.id in pages.change(change.id)

    write_audit_log(journal, out := io.StringIO())
    lines = list(csv.DictReader(io.StringIO(out.getvalue())))
    assert [bool(line["change"]) for line in lines] == [True] * step_count + [False]


async def test_a_frozen_notebook_is_still_understood(sample, runtime):
    def books_of(tool):
        business_id = next(each["business_id"] for each in reversed(sample) if each["tool"] == tool)
        return SimpleNamespace(notebook=JournalNotebook(runtime.journal.database, runtime.origin, business_id))

    closed, reconciled = books_of("wave_set_period_status"), books_of("wave_reconcile_statement")
    (closing,) = closings(closed).values()

    assert (closing.status, str(closing.evidence[0].balance)) == ("closed", "500.00 CAD")
    assert len(stored_fingerprint(closed, closing.fingerprint_id).postings) == 1
    assert [str(each.balance) for each in statement_balances(closed)] == ["500.00 CAD"]
    assert len(imported_ids(reconciled)) == 2
    assert remembered_statements(books_of("wave_create_customer_statement"))[0].customer_name == "Harbour Cafe"


@pytest.mark.skipif(os.name != "posix", reason="file modes")
async def test_the_journal_is_private_whatever_the_umask_and_holds_no_secret(path, assistant, sandbox):
    umask = os.umask(0)
    try:
        await assistant.call("wave_create_tag", name="Refit")
    finally:
        os.umask(umask)

    files = list(path.parent.glob("journal.sqlite3*"))
    assert [stat.S_IMODE(each.stat().st_mode) for each in files] == [0o600] * 3  # With SQLite's two side files.
    stored = b"".join(each.read_bytes() for each in files)
    assert b"Refit" in stored
    assert sandbox.session.token.encode() not in stored
    assert sandbox.session.csrf_token.encode() not in stored


async def test_a_newer_journal_is_refused_untouched(path, assistant, sandbox):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"CREATE TABLE later (x); PRAGMA user_version = {SCHEMA_VERSION + 1}")
    before = path.read_bytes()

    assert "written by a newer" in await assistant.error("wave_create_tag", name="Refit")
    await assistant.call("wave_list_tags")

    assert (path.read_bytes(), sandbox.writes) == (before, [])
