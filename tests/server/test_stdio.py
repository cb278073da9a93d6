import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support import COMMAND


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_both_protocol_eras_list_call_and_ask(connect, books, mode, version):
    books.add_tag("Refit")
    async with connect(stdio=True, mode=mode, person=True) as assistant:
        assert assistant.client.protocol_version == version
        assert "Only the person" in assistant.client.instructions
        assert len(assistant.client.instructions) <= 2048
        assert "wave_list_tags" in [tool.name for tool in (await assistant.client.list_tools()).tools]
        await assistant.call("wave_delete_tag", tagId="Refit")

    assert books.tags == []


def test_stdout_carries_only_protocol_and_logs_hold_no_secret(env, sandbox):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
        {"id": 3, "method": "tools/call", "params": {"name": "wave_list_tags", "arguments": {"page": "x"}}},
        {"id": 4, "method": "tools/call", "params": {"name": "wave_list_tags"}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    replies = {}
    with subprocess.Popen(COMMAND, env=env | {"WAVE_MCP_LOG_LEVEL": "debug"}, text=True, **pipes) as server:
        for message in messages:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
            server.stdin.flush()
            if "id" in message:
                replies[message["id"]] = json.loads(server.stdout.readline())["result"]
            if message.get("id") == 2:
                assert list(sandbox.requests) == []
        rest, log = server.communicate(timeout=30)

    assert (replies[3]["isError"], replies[4]["isError"]) == (True, False)
    assert (rest, server.returncode) == ("", 0)
    assert "ListTags: HTTP 200" in log
    assert sandbox.session.token not in log
    assert sandbox.session.csrf_token not in log


def test_starting_imports_no_tool_no_web_stack_and_no_heavy_library(cli):
    loaded = {line.rpartition("|")[2].strip() for line in cli(PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()}

    assert "waveapps_mcp.server.app" in loaded
    assert not loaded & {f"waveapps_mcp.server.{name}" for name in ("http", "guard", "listening", "token")}
    assert not loaded & {"waveapps_mcp.books", "uvicorn", "starlette", "mcp.client"}
    assert not loaded & {"httpx", "httpx2", "gql", "playwright", "keyring", "reportlab", "pdfplumber"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_at_a_terminal_it_says_what_it_is_waiting_for_and_ctrl_c_stops_it(env):
    keyboard, terminal = os.openpty()
    with subprocess.Popen(COMMAND, env=env, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            os.write(keyboard, b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
            assert json.loads(server.stdout.readline())["id"] == 1
            server.send_signal(signal.SIGINT)
            assert server.wait(10) == -signal.SIGINT
        finally:
            os.close(keyboard)
            os.close(terminal)
        assert b"waveapps-mcp help" in server.stderr.read()
