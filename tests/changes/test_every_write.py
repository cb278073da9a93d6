"""Every write tool, against every way in which a write can go wrong."""

import itertools
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import pytest

from tests.processes import ended, kill_at, start_call
from tests.support import connected
from tests.write_cases import all_cases
from waveapps_mcp.books.steps import Undo
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.sandbox import Sandbox
from waveapps_mcp.server.app import WaveServer
from waveapps_mcp.tools.publish import all_tools

CASES = all_cases()
WRITE_TOOLS = {tool.name: tool for tool in all_tools() if tool.undo is not None}
LEAVE_NO_TRACE = {  # Wave offers no way to read these back.
    *("wave_send_invoice_reminder", "wave_chase_overdue", "wave_send_payment_receipt"),
    *("wave_create_customer_statement", "wave_send_customer_statement"),
}
every_write = pytest.mark.parametrize("tool", sorted(CASES))
_clean_runs = {}


@dataclass
class Trial:
    sandbox: Sandbox
    env: dict
    tool: str
    arguments: dict

    def __post_init__(self):
        self.before = self.sandbox.business.snapshot()

    def connect(self, person=True):
        """With a live session, whatever became of the last one."""
        self.sandbox.session = self.sandbox.issue_session()
        self.env |= self.sandbox.env
        return connected(WaveServer(Settings.from_environ(self.env)).mcp, person=person)

    async def call(self, person=True):
        async with self.connect(person) as assistant:
            return await assistant.attempt(self.tool, **self.arguments)

    @property
    def is_untouched(self):
        now = self.sandbox.business.snapshot()
        return not self.sandbox.outbox and now | {"uploads": None} == self.before | {"uploads": None}

    @property
    def counts(self):
        records = {kind: len(each) for kind, each in self.sandbox.business.snapshot().items()}
        return records | {"emails": len(self.sandbox.outbox), "uploads": 0}  # An upload is in no book until attached.

    @property
    def balances(self):
        books = self.sandbox.business
        return {account.name: balance for account in books.accounts if (balance := books.balance(account))}

    @property
    def effect(self):
        return self.counts, self.balances, self.is_untouched


@pytest.fixture
def trial(tmp_path, tool):
    """Fresh books and a fresh journal, set up for the tool's case."""
    numbers = itertools.count()

    @asynccontextmanager
    async def start():
        sandbox = Sandbox.blank()
        with sandbox.serve():
            env = {"WAVE_MCP_CONFIG_DIR": str(tmp_path / f"config-{next(numbers)}")}
            yield Trial(sandbox, env, tool, CASES[tool](sandbox.business))

    return start


@pytest.fixture
async def clean_run(trial, tool):
    """What the call does when nothing goes wrong: its effect, the most records of each kind, and its writes."""
    if tool not in _clean_runs:
        async with trial() as clean:
            start = clean.counts
            answer = await clean.call()
            assert answer["change"]["status"] == "applied", answer
            ceiling = {kind: max(start[kind], count) for kind, count in clean.counts.items()}
            _clean_runs[tool] = clean.effect, ceiling, len(clean.sandbox.writes)
    return _clean_runs[tool]


async def assert_journal_is_true(run, assistant, whole_effect, ceiling):
    """Also after the two things that an assistant does next: repeating the call, and resuming the change."""
    (change,) = (await assistant.call("wave_list_changes"))["changes"]
    status = change["status"]
    assert status != "applied" or run.effect == whole_effect
    assert status not in ("failed", "staged") or run.is_untouched
    if status == "failed":
        status = (await assistant.call(run.tool, **run.arguments))["change"]["status"]
    else:
        status = (await assistant.attempt("wave_apply_change", changeId=change["id"]))["change"]["status"]
        await assistant.attempt(run.tool, **run.arguments)
    assert run.effect == whole_effect if status == "applied" else status in ("unknown", "partial", "failed")
    assert all(run.counts[kind] <= most for kind, most in ceiling.items())
    return status


def test_every_write_tool_has_a_case():
    assert set(CASES) == set(WRITE_TOOLS)


@every_write
async def test_a_fault_at_any_request_leaves_at_most_one_effect(trial, clean_run):
    effect, ceiling, requests = clean_run
    faults = ("lose_request", "lose_answer", "error_after", "rate_limit", "expire_session")
    for fault, position in itertools.product(faults, {0, requests - 1} if requests else ()):
        async with trial() as run, AsyncExitStack() as connections:
            armed = getattr(run.sandbox.faults, fault)("write", after=position)
            assistant = await connections.enter_async_context(run.connect())
            await assistant.attempt(run.tool, **run.arguments)
            assert armed.hits == 1
            if fault == "expire_session":
                assistant = await connections.enter_async_context(run.connect())
            status = await assert_journal_is_true(run, assistant, effect, ceiling)
            if fault in ("rate_limit", "expire_session"):
                assert status == "applied", (fault, position)


@every_write
async def test_a_refused_or_ignored_write_is_never_called_applied(trial):
    async with trial() as run:
        armed = run.sandbox.faults.refuse(message="Not on this plan.", times=None)
        answer = await run.call()
        assert run.is_untouched
        if armed.hits:
            assert answer["change"]["status"] == "failed"
            assert "Not on this plan" in answer["error"] or "refused Delete" in answer["error"]  # Those give no reason.
    async with trial() as run:
        armed = run.sandbox.faults.ignore_write(times=None)
        answer = await run.call()
        if armed.hits and run.tool not in LEAVE_NO_TRACE:
            # Wave queues an invoice's email, so one that doesn't show yet may still go out.
            assert answer["change"]["status"] == ("unknown" if run.tool == "wave_send_invoice" else "failed")


@every_write
async def test_a_kill_in_mid_write_leaves_at_most_one_effect(trial, clean_run):
    effect, ceiling, requests = clean_run
    for fault in ("hang_before", "hang_after") if requests else ():
        async with trial() as run:
            hanging = getattr(run.sandbox.faults, fault)("write", after=requests - 1)
            await kill_at(hanging, run.sandbox, start_call(run.env | run.sandbox.env, run.tool, run.arguments))
            async with run.connect() as assistant:
                await assert_journal_is_true(run, assistant, effect, ceiling)


@every_write
async def test_two_processes_applying_one_change_write_once(trial, clean_run):
    effect, _, requests = clean_run
    async with trial() as run:
        run.env["WAVE_MCP_ACCESS"] = "stage"
        change = (await run.call(person=None))["change"]
        assert (change["status"], run.is_untouched) == ("staged", True)
        run.sandbox.max_in_flight = 4

        processes = [start_call(run.env, "wave_apply_change", {"changeId": change["id"]}) for _ in range(2)]

        assert [await ended(process) for process in processes] == [0, 0]
        assert (run.effect, len(run.sandbox.writes)) == (effect, requests)


@every_write
async def test_alone_no_tool_emails_or_deletes(trial):
    async with trial() as run, run.connect(person=None) as assistant:
        change = (await assistant.call(run.tool, **run.arguments))["change"]
        for follow_up in ("wave_apply_change", "wave_undo_change", "wave_apply_change"):
            await assistant.attempt(follow_up, changeId=change["id"])

        now = run.sandbox.business.snapshot()
        assert run.sandbox.outbox == []
        assert all(records.keys() <= now[kind].keys() for kind, records in run.before.items())


@every_write
async def test_undo_does_what_the_tool_declares(trial):
    async with trial() as run, run.connect() as assistant:
        counts, balances = run.counts, run.balances
        change = (await assistant.call(run.tool, **run.arguments))["change"]
        declared = WRITE_TOOLS[run.tool].undo
        assert change["undo"] == str(declared)

        answer = await assistant.attempt("wave_undo_change", changeId=change["id"])

        if declared is Undo.NONE:
            assert "can't be undone" in answer["error"]
            return
        assert answer["change"]["status"] == "applied", answer
        assert (run.counts, run.balances) == (counts, balances)
        assert declared is Undo.RECREATES or run.is_untouched
