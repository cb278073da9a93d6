import asyncio
import json
import re

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from waveapps_mcp_gateway import upstream as relaying

from gateway.tests.visitors import command, fields_of, gateway_at, listed
from tests.server.serving import ACCEPT, INITIALIZE, LIST_TOOLS, TOKEN, bearer, free_listener, loopback_client, served
from waveapps_mcp.core.errors import Ambiguous, NotFound
from waveapps_mcp.core.settings import Access
from waveapps_mcp.server import calls
from waveapps_mcp.server.guard import MAX_BODY_BYTES
from waveapps_mcp.server.listening import address_of
from waveapps_mcp.server.relayed import AGENT_HEADER, OWNER_HEADER, Agent

ERAS = ["auto", "legacy"]
FORGED = {AGENT_HEADER: Agent("me", "The owner", Access.WRITE, "").to_header(), OWNER_HEADER: "me"}


@pytest.mark.parametrize("mode", ERAS)
async def test_a_read_client_cannot_write_whatever_it_names_or_claims(gateway, sandbox, mode):
    async with (
        gateway.assistant(await gateway.tokens("write"), mode=mode) as writer,
        gateway.assistant(await gateway.tokens("read"), FORGED, mode=mode) as reader,
    ):
        everything, reading = await writer.client.list_tools(), await reader.client.list_tools()
        assert "access level is read" in await reader.error("wave_create_tag", name="Refit")
        assert (await reader.call("wave_list_tags"))["tags"] == []

    assert "wave_create_tag" in {tool.name for tool in everything.tools} - {tool.name for tool in reading.tools}
    assert all(tool.annotations.read_only_hint for tool in reading.tools)
    assert (everything.cache_scope or "private", everything.ttl_ms or 0) == ("private", 0)
    assert sandbox.writes == []


@pytest.mark.parametrize("mode", ERAS)
async def test_a_stage_client_cannot_apply_but_the_owner_can(gateway, books, mode):
    async with gateway.assistant(await gateway.tokens("stage"), person=True, mode=mode) as assistant:
        change = (await assistant.call("wave_create_tag", name="Refit"))["change"]
        again = await assistant.attempt("wave_apply_change", changeId=change["id"])
        assert (change["status"], again["change"]["status"]) == ("staged", "staged")
        assert (assistant.prompts, books.tags, change["reviewUrl"]) == ([], [], f"{gateway.address}/review/")

        page = await gateway.follow(await gateway.pair_browser())
        approved = await gateway.web.post("/review/approve", data=fields_of(page))
        journalled = (await assistant.call("wave_list_changes"))["changes"][0]

    agent, browser = listed()
    assert approved.status_code == 303 and [tag.name for tag in books.tags] == ["Refit"]
    assert journalled["client"] == f"Claude (agent {agent['id']})"
    assert f"browser {browser['id']}" in (await gateway.web.get(f"/review/{approved.headers['location']}")).text


async def test_a_stage_client_cannot_borrow_a_higher_clients_preview_or_undo_its_work(gateway, books):
    async with (
        gateway.assistant(await gateway.tokens("write")) as writer,
        gateway.assistant(await gateway.tokens("stage")) as stager,
    ):
        made = await writer.call("wave_create_tag", name="Kept")
        previewed = await writer.call("wave_create_tag", name="Refit", dryRun=True)

        applied = await stager.call("wave_apply_change", changeId=previewed["change"]["id"])
        undone = await stager.call("wave_undo_change", changeId=made["change"]["id"])

    assert (applied["change"]["status"], undone["change"]["status"]) == ("staged", "staged")
    assert [tag.name for tag in books.tags] == ["Kept"]


async def test_an_answer_to_a_prompt_that_nobody_sent_approves_nothing(gateway, books):
    tokens = await gateway.tokens("stage")
    async with gateway.assistant(tokens) as assistant:
        change_id = (await assistant.call("wave_create_tag", name="Refit"))["change"]["id"]
    params = {
        "name": "wave_apply_change",
        "arguments": {"changeId": change_id},
        "inputResponses": {"approval": {"action": "accept", "content": {"approve": True}}},
        "_meta": {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
        },
    }
    headers = {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "wave_apply_change"}

    for state, expected in (({}, "staged"), ({"requestState": change_id}, "no longer open")):
        answer = await gateway.post(tokens, LIST_TOOLS | {"method": "tools/call", "params": params | state}, headers)
        assert expected in answer.json()["result"]["content"][0]["text"]
    assert books.tags == []


@pytest.mark.parametrize("mode", ERAS)
async def test_progress_streams_through_before_the_call_ends(gateway, monkeypatch, mode):
    seen, answer = asyncio.Event(), calls.Calls._answer

    async def held_until_seen(*arguments):
        await asyncio.wait_for(seen.wait(), 30)
        return await answer(*arguments)

    async def note(*progress):
        seen.set()

    monkeypatch.setattr(calls, "PROGRESS_SECONDS", 0.005)
    monkeypatch.setattr(calls.Calls, "_answer", held_until_seen)
    async with gateway.assistant(await gateway.tokens("edit"), mode=mode) as assistant:
        result = await assistant.client.call_tool("wave_create_tag", {"name": "Refit"}, progress_callback=note)

    assert json.loads(result.content[0].text)["change"]["status"] == "applied"


async def test_a_session_is_no_use_to_another_client_or_to_a_narrower_token(gateway):
    writer, other = await gateway.tokens("write"), await gateway.tokens("write")
    session = {"mcp-session-id": (await gateway.post(writer)).headers["mcp-session-id"]}
    narrowed = writer | (await gateway.refresh(writer, scope="wave:read")).json()
    renewed = writer | (await gateway.refresh(narrowed)).json()

    statuses = [(await gateway.post(each, LIST_TOOLS, session)).status_code for each in (other, narrowed, renewed)]

    assert statuses == [404, 404, 200]


async def test_revoking_ends_the_next_call_the_refresh_token_and_an_open_stream(gateway, monkeypatch):
    monkeypatch.setattr(relaying, "RECHECK_SECONDS", 0.01)
    tokens, kept = await gateway.tokens("edit"), await gateway.tokens("read")
    session = {"mcp-session-id": (await gateway.post(tokens)).headers["mcp-session-id"]}
    used, unused = listed()
    assert re.search(rf"{used['id']} +Claude +wave:edit +claude.ai +pairing +\d{{4}}-", command("agents"))
    assert (unused["access"], unused["lastUsed"]) == ("wave:read", None)
    for name, error in (("claude", Ambiguous), ("nobody", NotFound)):
        with pytest.raises(error):
            command("revoke", name)

    async with gateway.web.stream("GET", "/mcp", headers=ACCEPT | bearer(tokens["access_token"]) | session) as events:
        assert events.status_code == 200
        command("revoke", used["id"])
        await events.aread()

    assert not await gateway.accepts(tokens) and await gateway.accepts(kept)
    assert (await gateway.refresh(tokens)).json()["error"] == "invalid_grant"
    command("revoke", "--all")
    assert not await gateway.accepts(kept)


async def test_a_call_that_is_still_arriving_when_it_is_revoked_is_not_passed_on(alone):
    tokens = await alone.tokens("write")

    async def slowly():
        yield b"{"
        while not listed()[0]["lastUsed"]:  # noqa: ASYNC110 - the state file is the only sign that it was admitted
            await asyncio.sleep(0.01)
        command("revoke", "--all")
        yield b"}"

    answer = await alone.web.post("/mcp", content=slowly(), headers=bearer(tokens["access_token"]))

    assert answer.status_code == 403 and "ended this connection" in answer.text


async def test_a_call_whose_answer_is_lost_is_not_sent_again():
    arrived = []

    async def answer_once(reader, writer):
        for reply in (b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n", b""):
            arrived.append(await reader.readuntil(b'"end"'))
            writer.write(reply)
        writer.close()

    listener = free_listener()
    async with await asyncio.start_server(answer_once, sock=listener), gateway_at(address_of(listener)) as gateway:
        tokens = await gateway.tokens()
        first, lost = [await gateway.post(tokens, "end") for _ in range(2)]

    assert (first.status_code, lost.status_code, len(arrived)) == (202, 502, 2)
    assert "before repeating a write" in lost.text


async def test_the_server_gets_its_own_token_and_nothing_of_the_callers():
    async def echo(request):
        return JSONResponse({"headers": request.headers.items(), "query": request.url.query})

    async with served(Starlette(routes=[Route("/mcp", echo, methods=["POST"])])) as spy, gateway_at(spy) as gateway:
        tokens = await gateway.tokens("read")
        sent = FORGED | bearer(tokens["access_token"]) | {"Cookie": "a=b", "Mcp-Name": "x", "Mcp-Odd": "\x01"}
        answer = await gateway.web.post(f"/mcp?t={tokens['access_token']}", json={}, headers=sent)

    headers = answer.json()["headers"]
    assert [value for name, value in headers if name == "authorization"] == [f"Bearer {TOKEN}"]
    assert [Agent.from_header(value).access for name, value in headers if name == AGENT_HEADER] == [Access.READ]
    assert ["mcp-name", "x"] in headers and not {"cookie", OWNER_HEADER} & {name for name, _ in headers}
    assert tokens["access_token"] not in answer.text and "no-store" in answer.headers["cache-control"]


async def test_the_servers_token_a_foreign_origin_and_a_huge_body_are_refused(gateway):
    tokens = await gateway.tokens()

    assert not await gateway.accepts({"access_token": TOKEN})
    assert (await gateway.post(tokens, headers={"Origin": "https://evil.example"})).status_code == 403
    assert (await gateway.post(tokens, headers={"Origin": "https://claude.ai"})).status_code == 200
    assert (await gateway.post(tokens, INITIALIZE | {"pad": "x" * MAX_BODY_BYTES})).status_code == 413


async def test_a_server_that_is_down_or_has_another_token_is_not_blamed_on_the_client(alone, upstream):
    down = await alone.post(await alone.tokens())
    async with gateway_at(upstream, WAVE_MCP_HTTP_TOKEN="another") as gateway:
        refused = await gateway.post(await gateway.tokens())

    assert (down.status_code, refused.status_code) == (502, 502)
    assert "serve --http" in down.text and "WAVE_MCP_HTTP_TOKEN_FILE" in refused.text


async def test_the_review_page_opens_to_no_token_and_no_claim(gateway, upstream):
    tokens = await gateway.tokens("write")

    for token in (tokens["access_token"], TOKEN):
        assert (await gateway.web.get("/review/", headers=bearer(token) | FORGED)).status_code == 403
    for token in (tokens["access_token"], tokens["refresh_token"]):
        asked = await gateway.web.get("/review/", headers={"Cookie": f"wave-owner={token}"} | FORGED)
        assert asked.headers["location"].startswith(f"{gateway.address}/consent?")
    assert (await gateway.web.post("/review/approve", headers=FORGED)).status_code == 403
    async with loopback_client(base_url=upstream) as direct:
        owner = {OWNER_HEADER: "me"}
        tries = (bearer(TOKEN), owner, bearer(TOKEN) | FORGED, bearer(TOKEN) | owner)
        assert [(await direct.get("/review/", headers=each)).status_code for each in tries] == [404, 401, 404, 200]
        assert (await direct.post("/mcp", json=INITIALIZE, headers=ACCEPT | bearer(TOKEN) | owner)).status_code == 404


async def test_a_paired_browser_gets_the_review_page_and_nothing_else_until_revoked(gateway):
    arrived = await gateway.pair_browser("/review/change?id=abc")
    assert arrived.headers["location"] == f"{gateway.address}/review/change?id=abc"
    assert (await gateway.follow(await gateway.web.get("/review"))).status_code == 200

    assert not await gateway.accepts({"access_token": gateway.web.cookies["wave-owner"]})
    assert (await gateway.web.post("/review/%2e%2e/mcp", json=INITIALIZE, headers=ACCEPT)).status_code == 404
    crossed = await gateway.web.post("/review/approve", headers={"Origin": "https://evil.example"})
    assert crossed.status_code == 403 and "another site" in crossed.text

    command("revoke", listed()[0]["id"])
    assert (await gateway.web.get("/review/")).status_code == 303
