import asyncio
import json

import pytest
from mcp import Client, types

from tests.support import Assistant
from waveapps_mcp.changes import gate
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.server import prompting
from waveapps_mcp.server.app import WaveServer

ERAS = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.mark.parametrize(
    ("level", "created", "deleted"),
    [("stage", "staged", "staged"), ("edit", "applied", "staged"), ("write", "applied", "applied")],
)
async def test_what_each_level_applies_alone(connect, books, level, created, deleted):
    books.add_tag("Old")
    async with connect(WAVE_MCP_ACCESS=level) as assistant:
        assert (await assistant.call("wave_create_tag", name="New"))["change"]["status"] == created
        assert (await assistant.call("wave_delete_tag", tagId="Old"))["change"]["status"] == deleted

    names = [tag.name for tag in books.tags]
    assert ("New" in names, "Old" not in names) == (created == "applied", deleted == "applied")


async def test_at_the_read_level_write_tools_are_neither_listed_nor_callable(connect, sandbox):
    async with connect(WAVE_MCP_READ_ONLY="1") as assistant:
        tools = (await assistant.client.list_tools()).tools
        assert "access level is read" in await assistant.error("wave_create_tag", name="New")

    assert all(tool.annotations.read_only_hint for tool in tools)
    assert sandbox.writes == []


@ERAS
async def test_a_persons_yes_applies_the_change_and_is_journalled(connect, books, mode):
    books.add_tag("Old")
    async with connect(person=True, mode=mode) as assistant:
        change = (await assistant.call("wave_delete_tag", tagId="Old", reason="job is over"))["change"]
        (logged,) = (await assistant.call("wave_list_changes"))["changes"]

    assert (change["status"], books.tags) == ("applied", [])
    assert "Delete tag Old" in assistant.prompts[0]
    assert (logged["tool"], logged["reason"], logged["client"]) == ("wave_delete_tag", "job is over", "mcp")
    assert "prompt" in logged["approvedBy"]


@ERAS
@pytest.mark.parametrize("person", [False, {"approve": False}, {}])
async def test_anything_but_a_yes_leaves_the_change_staged(connect, books, sandbox, mode, person):
    books.add_tag("Old")
    async with connect(person=person, mode=mode) as assistant:
        change = (await assistant.call("wave_delete_tag", tagId="Old"))["change"]
        again = (await assistant.call("wave_apply_change", changeId=change["id"]))["change"]
        assert (await assistant.call("wave_whoami"))["changesWaiting"] == 1

    assert (change["status"], again["status"]) == ("staged", "staged")
    assert sandbox.writes == []


@ERAS
async def test_a_late_yes_does_not_count(env, books, sandbox, monkeypatch, mode):
    monkeypatch.setattr(prompting, "PROMPT_SECONDS", 0.05)
    books.add_tag("Old")

    async def slow_person(context, params):
        await asyncio.sleep(0.3)
        return types.ElicitResult(action="accept", content={"approve": True})

    server = WaveServer(Settings.from_environ(env)).mcp
    async with Client(server, mode=mode, elicitation_callback=slow_person) as client:
        answer = await Assistant(client, []).call("wave_delete_tag", tagId="Old")

    assert (answer["change"]["status"], sandbox.writes) == ("staged", [])


@pytest.mark.parametrize("state", [None, "made-up"])
async def test_an_answer_to_a_question_that_was_never_asked_approves_nothing(assistant, books, sandbox, state):
    books.add_tag("Old")
    yes = {"approval": types.ElicitResult(action="accept", content={"approve": True})}

    result = await assistant.client.call_tool(
        "wave_delete_tag", {"tagId": "Old"}, input_responses=yes, request_state=state
    )

    assert json.loads(result.content[0].text).get("change", {}).get("status") != "applied"
    assert sandbox.writes == []


async def test_a_preview_writes_nothing_and_applying_it_needs_the_same_approval(assistant, books, sandbox):
    books.add_tag("Old")
    create = (await assistant.call("wave_create_tag", name="New", dryRun=True))["change"]
    delete = (await assistant.call("wave_delete_tag", tagId="Old", dryRun=True))["change"]
    assert (create["status"], create["undo"], delete["undo"], sandbox.writes) == ("preview", "exact", "recreates", [])

    assert (await assistant.call("wave_apply_change", changeId=create["id"]))["tag"]["name"] == "New"
    assert (await assistant.call("wave_apply_change", changeId=delete["id"]))["change"]["status"] == "staged"
    assert sorted(tag.name for tag in books.tags) == ["New", "Old"]


async def test_a_staged_change_that_has_gone_stale_does_not_apply(assistant, approved, books, sandbox):
    tag = books.add_tag("Old")
    change = (await assistant.call("wave_delete_tag", tagId="Old"))["change"]
    books.edit(tag, name="Still needed")

    answer = await approved.attempt("wave_apply_change", changeId=change["id"])

    assert (answer["change"]["status"], sandbox.writes) == ("failed", [])
    assert "has changed since the preview: name" in answer["error"]


async def test_a_discarded_change_cannot_be_applied(assistant, approved, books, sandbox):
    books.add_tag("Old")
    change = (await assistant.call("wave_delete_tag", tagId="Old"))["change"]

    assert (await assistant.call("wave_undo_change", changeId=change["id"]))["change"]["status"] == "discarded"
    assert "is discarded" in await approved.error("wave_apply_change", changeId=change["id"])
    assert sandbox.writes == []


async def test_a_run_of_unapproved_writes_comes_to_wait_for_a_person(assistant, books):
    calls = (assistant.call("wave_create_tag", name=f"Job {number}") for number in range(gate.MAX_UNAPPROVED + 2))
    staged = [answer["change"] for answer in await asyncio.gather(*calls) if answer["change"]["status"] == "staged"]

    assert (len(books.tags), len(staged)) == (30, 2)
    assert (await assistant.call("wave_apply_change", changeId=staged[0]["id"]))["change"]["status"] == "staged"
