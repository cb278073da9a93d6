import json
import signal
import subprocess

import pytest

from tests.support import COMMAND


def test_call_runs_a_tool_under_the_same_access_rules(cli, books):
    created = cli("call", "wave_create_tag", '{"name": "Счёт"}')
    deleted = cli("call", "wave_delete_tag", "-", stdin='{"tagId": "Счёт"}')
    refused = cli("call", "wave_create_tag", '{"name": "x"}', WAVE_MCP_READ_ONLY="1")

    assert (created.returncode, json.loads(created.stdout)["tag"]["name"]) == (0, "Счёт")
    assert json.loads(deleted.stdout)["change"]["status"] == "staged"
    assert refused.returncode == 1
    assert [tag.name for tag in books.tags] == ["Счёт"]


@pytest.mark.parametrize(
    ("arguments", "variables", "code", "said"),
    [
        (["help"], {}, 0, "sandbox"),
        (["tools"], {}, 0, "wave_list_tags"),
        (["frobnicate"], {}, 64, "Usage"),
        (["call", "wave_list_tags", "{page: 2}"], {}, 1, "not JSON"),
        ([], {"WAVE_MCP_READ_ONLY": "maybe"}, 1, "WAVE_MCP_READ_ONLY"),
        ([], {"WAVE_MCP_TOOLSETS": "invoice"}, 1, "WAVE_MCP_TOOLSETS"),
    ],
)
def test_exit_codes(cli, arguments, variables, code, said):
    done = cli(*arguments, **variables)

    assert done.returncode == code
    assert said in (done.stderr if code else done.stdout)
    assert "Traceback" not in done.stderr


def test_the_sandbox_command_prints_settings_that_work_and_stops_cleanly(cli):
    options = ["--port", "0", "--seed", "3", "--transactions", "50", "--invoices", "5"]
    with subprocess.Popen([*COMMAND, "sandbox", *options], stdout=subprocess.PIPE, text=True) as sandbox:
        try:
            answer = json.loads(cli("call", "wave_whoami", **json.loads(sandbox.stdout.readline())["env"]).stdout)
        finally:
            sandbox.send_signal(signal.SIGTERM)

    assert len(answer["businesses"]) == 3
    assert all("demo" in business["name"].lower() for business in answer["businesses"])
    assert sandbox.returncode == 0
