import json
import tomllib
from pathlib import Path

import pytest
from mcp import StdioServerParameters
from typer.testing import CliRunner

from tests.support import connected
from waveapps_mcp.cli import app
from waveapps_mcp.cli.client_configs import config_of


def install(*arguments):
    return CliRunner().invoke(app, ["install", *arguments])


def existing(client, text):
    path = config_of(client, {}).path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("client", "key"),
    [("claude-desktop", "mcpServers"), ("claude-code", "mcpServers"), ("cursor", "mcpServers"), ("vscode", "servers")],
)
def test_everything_else_in_the_file_is_kept_and_so_is_a_backup(client, key, monkeypatch):
    monkeypatch.setenv("WAVE_AUTH_TOKEN", "EXAMPLE_session_token")
    before = {"theme": "émeraude", key: {"other": {"command": "x"}, "waveapps": {"env": {"WAVE_MCP_TOOLSETS": "all"}}}}
    path = existing(client, json.dumps(before))

    assert install(client, "--access", "stage").exit_code == 0
    assert install(client, "--access", "stage").exit_code == 0

    after = json.loads(path.read_text())
    assert (after["theme"], after[key]["other"]) == ("émeraude", {"command": "x"})
    assert after[key]["waveapps"]["env"] == {"WAVE_MCP_TOOLSETS": "all", "WAVE_MCP_ACCESS": "stage"}
    assert Path(after[key]["waveapps"]["command"]).is_absolute()
    assert [json.loads(backup.read_text()) for backup in path.parent.glob("*backup*")] == [before]


@pytest.mark.parametrize("text", ['# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "y" # keep\n', ""])
def test_toml_keeps_its_comments(text):
    path = existing("codex", text)

    install("codex", "--demo", "--access", "read")

    assert path.read_text().startswith(text)
    ours = tomllib.loads(path.read_text())["mcp_servers"]["waveapps"]
    assert (ours["args"][-1], ours["env"]) == ("--demo", {"WAVE_MCP_ACCESS": "read"})


@pytest.mark.parametrize(("level", "kept"), [("write", {}), ("stage", {"WAVE_MCP_ACCESS": "stage"})])
@pytest.mark.parametrize("client", ["cursor", "codex"])
@pytest.mark.parametrize("trial", ["demo", "sandbox"])
def test_leaving_made_up_books_keeps_a_cautious_level_but_not_a_free_hand(client, trial, level, kept, monkeypatch):
    def entry():
        config = config_of(client, {})
        return (tomllib if client == "codex" else json).loads(config.path.read_text())[config.servers_key]["waveapps"]

    with monkeypatch.context() as shell:
        if trial == "sandbox":
            shell.setenv("WAVE_MCP_SANDBOX_URL", "http://127.0.0.1:8900")
        install(client, "--access", level, *(["--demo"] if trial == "demo" else []))
    assert ("WAVE_MCP_SANDBOX_URL" in entry()["env"]) == (trial == "sandbox")

    install(client)

    assert (entry()["args"][-1], entry()["env"]) == ("serve", kept)


@pytest.mark.parametrize(
    ("client", "text"),
    [("vscode", '// mine\n{"servers": {}}'), ("cursor", '{"mcpServers": []}'), ("cursor", "[]"), ("codex", "a = = 1")],
)
def test_a_file_that_cannot_be_parsed_is_left_alone_and_the_snippet_printed(client, text):
    path = existing(client, text)

    done = install(client)

    assert (done.exit_code, path.read_text(), list(path.parent.iterdir())) == (1, text, [path])
    assert "waveapps_mcp" in done.stdout


async def test_the_printed_entry_starts_the_server_with_a_bare_path_in_a_read_only_folder(tmp_path):
    entry = json.loads(install("cursor", "--demo", "--print").stdout)["mcpServers"]["waveapps"]
    (folder := tmp_path / "read-only").mkdir(0o555)

    async with connected(StdioServerParameters(**entry, env={"PATH": ""}, cwd=folder)) as assistant:
        assert "Demo" in (await assistant.call("wave_whoami"))["businessName"]

    assert not config_of("cursor", {}).path.exists()
    assert list(folder.iterdir()) == []
