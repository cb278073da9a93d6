import asyncio
import json
import signal
import sys

import pytest
from mcp import Client

from tests.server.serving import (
    ACCEPT,
    INITIALIZE,
    LIST_TOOLS,
    TOKEN,
    bearer,
    free_listener,
    http_server,
    loopback_client,
    started,
    transport,
)
from tests.support import COMMAND, connected
from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Access, Settings
from waveapps_mcp.server import calls, http
from waveapps_mcp.server.guard import MAX_BODY_BYTES
from waveapps_mcp.server.listening import open_listener
from waveapps_mcp.server.relayed import AGENT_HEADER, Agent

ERAS = ["auto", "legacy"]


@pytest.fixture
async def address(env):
    async with http_server(env | {"WAVE_MCP_ALLOWED_HOSTS": "Books.Example, https://app.example"}) as opened:
        yield opened


@pytest.fixture
async def web(address):
    async with loopback_client(base_url=address, headers=ACCEPT | bearer(TOKEN)) as client:
        yield client


def as_agent(agent_id, access):
    return {AGENT_HEADER: Agent(agent_id, "Hosted é", access, "https://books.example/review/").to_header()}


@pytest.mark.parametrize("mode", ERAS)
async def test_the_owner_approves_in_the_clients_prompt(address, books, mode):
    async with connected(transport(address, headers=bearer(TOKEN)), person=True, mode=mode) as assistant:
        await assistant.call("wave_create_tag", name="Refit")
        assert [tag.name for tag in books.tags] == ["Refit"]
        deleted = await assistant.call("wave_delete_tag", tagId="Refit")

    assert (deleted["change"]["status"], len(assistant.prompts), books.tags) == ("applied", 1, [])


@pytest.mark.parametrize("mode", ERAS)
async def test_progress_arrives_during_a_call(address, monkeypatch, mode):
    monkeypatch.setattr(calls, "PROGRESS_SECONDS", 0.001)
    beats = []

    async def note(progress, total, message):
        beats.append(progress)

    async with Client(transport(address, headers=bearer(TOKEN)), mode=mode) as client:
        result = await client.call_tool("wave_list_tags", {}, progress_callback=note)

    assert beats and not result.is_error


async def test_no_token_and_wrong_tokens_get_a_challenge(web):
    del web.headers["authorization"]
    for method in ("POST", "GET", "DELETE"):
        for given in (None, "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN, "Bearer é".encode()):
            headers = {"Authorization": given} if given else {}
            response = await web.request(method, f"/mcp?access_token={TOKEN}", json=INITIALIZE, headers=headers)

            assert response.status_code == 401
            assert response.headers["www-authenticate"].startswith("Bearer ")
            assert response.json()["error"]["code"] == -32001
            assert "WAVE_MCP_HTTP_TOKEN" in response.text and TOKEN not in response.text
    assert (await web.post("/mcp", json=INITIALIZE, headers={"Authorization": f"bEARER {TOKEN}"})).status_code == 200


async def test_a_foreign_host_or_origin_is_refused_even_with_the_token(web):
    expected = {
        ("Host", "evil.example"): 403,
        ("Host", "localhost.evil.example:8765"): 403,
        ("Host", "evil.example@localhost"): 403,
        ("Origin", "https://evil.example"): 403,
        ("Origin", "http://127.0.0.1.evil.example"): 403,
        ("Origin", "null"): 403,
        ("Host", "LOCALHOST:1"): 200,
        ("Host", "[::1]:8765"): 200,
        ("Host", "books.example"): 200,
        ("Origin", "http://localhost:6274"): 200,
        ("Origin", "https://app.example"): 200,
    }

    got = {pair: (await web.post("/mcp", json=INITIALIZE, headers=[pair])).status_code for pair in expected}

    assert got == expected


async def test_a_body_is_refused_from_one_byte_over_the_limit(web):
    web.headers["content-type"] = "application/json"
    full = json.dumps(INITIALIZE).encode().ljust(MAX_BODY_BYTES)

    async def in_chunks():
        for _ in range(4):
            yield full

    assert (await web.post("/mcp", content=full)).status_code == 200
    for body in (full + b" ", in_chunks()):
        response = await web.post("/mcp", content=body)
        assert (response.status_code, response.json()["error"]["code"]) == (413, -32600)


async def test_bad_paths_bodies_and_sessions_get_their_own_statuses(web):
    for path in ("/", "/sse", "/mcp/more", "/review", "/review/", "/.well-known/oauth-protected-resource"):
        assert (await web.post(path, json=INITIALIZE)).status_code == 404
    garbled = await web.post("/mcp", content=b"{", headers={"content-type": "application/json"})
    assert (garbled.status_code, garbled.json()["error"]["code"]) == (400, -32700)
    assert (await web.post("/mcp", json=LIST_TOOLS)).status_code == 400
    assert (await web.post("/mcp", json=LIST_TOOLS, headers={"mcp-session-id": "gone"})).status_code == 404
    for agent in ("", "{}", '{"id":"a","name":"b","access":9,"review_url":""}'):
        assert (await web.post("/mcp", json=INITIALIZE, headers={AGENT_HEADER: agent})).status_code == 400


async def test_an_abandoned_session_expires(env, monkeypatch):
    monkeypatch.setattr(http, "IDLE_SECONDS", 0.02)
    async with http_server(env) as address, loopback_client(headers=ACCEPT | bearer(TOKEN)) as web:
        session = {"mcp-session-id": (await web.post(f"{address}/mcp", json=INITIALIZE)).headers["mcp-session-id"]}
        await asyncio.sleep(0.3)

        assert (await web.post(f"{address}/mcp", json=LIST_TOOLS, headers=session)).status_code == 404


async def test_a_session_serves_only_the_agent_and_level_that_opened_it(web):
    reader = as_agent("one", Access.READ)
    session = {"mcp-session-id": (await web.post("/mcp", json=INITIALIZE, headers=reader)).headers["mcp-session-id"]}

    for other in ({}, as_agent("two", Access.READ), as_agent("one", Access.WRITE)):
        for method in ("POST", "GET", "DELETE"):
            assert (await web.request(method, "/mcp", json=LIST_TOOLS, headers=session | other)).status_code == 404
    listed = await web.post("/mcp", json=LIST_TOOLS, headers=session | reader)
    assert '"wave_list_tags"' in listed.text and '"wave_create_tag"' not in listed.text


@pytest.mark.parametrize("mode", ERAS)
async def test_an_agent_never_rises_above_the_servers_level_and_is_never_asked(env, books, mode):
    headers = bearer(TOKEN) | as_agent("one", Access.WRITE)
    async with (
        http_server(env | {"WAVE_MCP_ACCESS": "stage"}) as address,
        connected(transport(address, headers=headers), person=True, mode=mode) as assistant,
    ):
        change = (await assistant.call("wave_create_tag", name="Refit"))["change"]
        journal = await assistant.call("wave_list_changes")

    assert (change["status"], change["reviewUrl"]) == ("staged", "https://books.example/review/")
    assert (assistant.prompts, books.tags) == ([], [])
    assert journal["changes"][0]["client"] == "Hosted é (agent one)"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"WAVE_MCP_BIND": "0.0.0.0", "WAVE_MCP_SECRET_STORE": "file"}, "other machines can reach"),
        ({"WAVE_MCP_HTTP_TOKEN": TOKEN, "WAVE_MCP_HTTP_TOKEN_FILE": "~/empty"}, "both set"),
        ({"WAVE_MCP_HTTP_TOKEN_FILE": "~/missing"}, "Can't read"),
        ({"WAVE_MCP_HTTP_TOKEN_FILE": "~/empty"}, "is empty"),
        ({"WAVE_MCP_HTTP_TOKEN": f"{TOKEN}\nmore"}, "one line of ASCII"),
        ({"WAVE_MCP_PORT": "65536"}, "WAVE_MCP_PORT"),
        ({"WAVE_MCP_PORT": "-1"}, "WAVE_MCP_PORT"),
        ({"WAVE_MCP_ALLOWED_HOSTS": "*"}, "whole host names"),
        ({}, "WAVE_MCP_SECRET_STORE=file.*WAVE_MCP_HTTP_TOKEN_FILE"),
    ],
)
def test_start_up_is_refused(tmp_path, variables, cause):
    (tmp_path / "home" / "empty").write_text(" \n")

    with pytest.raises(ConfigurationError, match=cause) as refused:
        http.HttpSettings.read(Settings.from_environ(variables))

    assert TOKEN not in str(refused.value)


def test_a_token_file_from_notepad_works_off_loopback(tmp_path):
    (tmp_path / "token").write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    settings = Settings.from_environ({"WAVE_MCP_BIND": "0.0.0.0", "WAVE_MCP_HTTP_TOKEN_FILE": str(tmp_path / "token")})

    assert http.HttpSettings.read(settings).token == TOKEN


def test_a_port_in_use_names_the_setting():
    with free_listener() as taken, pytest.raises(ConfigurationError, match="Change WAVE_MCP_PORT"):
        open_listener(*taken.getsockname(), "WAVE_MCP_PORT")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_the_command_keeps_its_token_unlogged_and_stops_cleanly_with_a_stream_open(env, cli, stop):
    variables = {"WAVE_MCP_SECRET_STORE": "file", "WAVE_MCP_PORT": "0", "WAVE_MCP_LOG_LEVEL": "debug"}
    with started(COMMAND, env | variables | {"WAVE_MCP_TRANSPORT": "HTTP"}) as server:
        token = cli("token", **variables).stdout.strip()
        async with loopback_client(base_url=server.address, headers=ACCEPT | bearer(token)) as web:
            web.headers["mcp-session-id"] = (await web.post("/mcp", json=INITIALIZE)).headers["mcp-session-id"]
            async with web.stream("GET", "/mcp") as events:
                assert events.status_code == 200
                server.popen.send_signal(stop)
                await events.aread()

        assert server.popen.wait(30) == 0
        assert len(token) == 64 and token not in server.output
        assert "Traceback" not in server.output and "ERROR" not in server.output
