import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from waveapps_mcp_gateway.config import Config
from waveapps_mcp_gateway.state import FILE_NAME, State, state_dir

from gateway.tests.visitors import gateway_at, listed
from tests.server.serving import TOKEN
from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.server.token import stored_token

PUBLIC = "https://books.example.com"
FROZEN_AT = 1_800_000_000


@pytest.fixture
def folder():
    return state_dir(Settings.from_environ({}))


async def test_state_survives_a_restart_and_holds_no_secret(folder):
    async with gateway_at(None) as first:
        client = (await first.register(token_endpoint_auth_method="client_secret_post")).json()
        code = await first.code(client["client_id"])
        tokens = client | (await first.redeem(client["client_id"], code, client_secret=client["client_secret"])).json()
        await first.pair_browser()
        secrets = [TOKEN, code, *first.web.cookies.values()]
        secrets += [tokens[name] for name in ("access_token", "refresh_token", "client_secret")]
        stored = b"".join(path.read_bytes() for path in folder.iterdir())
        modes = {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())}

    assert client["client_id"].encode() in stored and not [each for each in secrets if each.encode() in stored]
    assert modes == {0} or sys.platform == "win32"
    async with gateway_at(None, BASE_URL=first.address) as second:
        assert await second.accepts(tokens)
        assert (await second.refresh(tokens, client_secret=client["client_secret"])).status_code == 200


async def test_another_address_or_signing_key_signs_everyone_out(alone, tmp_path):
    tokens = await alone.tokens()
    (tmp_path / "key").write_text("k" * 64)

    for setting, value in {"BASE_URL": PUBLIC, "JWT_SIGNING_KEY_FILE": str(tmp_path / "key")}.items():
        async with gateway_at(None, **{"BASE_URL": alone.address, setting: value}) as moved:
            assert not await moved.accepts(tokens)
            assert (await moved.refresh(tokens)).json()["error"] == "invalid_grant"
        assert [each["access"] for each in listed()] == [f"disabled by {setting}"]

    async with gateway_at(None, BASE_URL=alone.address) as restored:
        assert await restored.accepts(tokens)
    assert [each["access"] for each in listed()] == ["wave:stage"]


async def test_a_frozen_version_1_file_still_works(folder, monkeypatch):
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / FILE_NAME)) as database:
        database.executescript(Path(__file__).with_name("state-v1.sql").read_text())
    monkeypatch.setattr(time, "time", lambda: FROZEN_AT)
    tokens = {"client_id": "frozen-client", "access_token": "frozen-access", "refresh_token": "frozen-refresh"}

    async with gateway_at(None, BASE_URL=PUBLIC) as gateway:
        assert await gateway.accepts(tokens)
        assert (await gateway.refresh(tokens)).json()["scope"] == "wave:edit"
    assert [(each["name"], each["access"]) for each in listed()] == [("Claude", "wave:edit")]


def test_a_newer_or_damaged_file_is_left_alone(folder):
    with closing(State(folder)) as state:
        state.run("PRAGMA user_version = 99")
    with pytest.raises(ConfigurationError, match="newer gateway"):
        State(folder)

    (folder / FILE_NAME).write_text("not a database" * 20)
    with pytest.raises(ConfigurationError, match="WAVE_GATEWAY_STATE_DIR"):
        State(folder)


def test_base_url_is_enough_beside_a_local_server():
    settings = Settings.from_environ({"BASE_URL": PUBLIC, "WAVE_MCP_SECRET_STORE": "file"})

    config = Config.read(settings)

    assert (config.host, config.port, config.upstream_url) == ("127.0.0.1", 8000, "http://127.0.0.1:8765")
    assert config.upstream_token == stored_token(settings) and config.upstream_token not in repr(config)


@pytest.mark.parametrize("address", ["", "books.example.com", f"{PUBLIC}/mcp", f"{PUBLIC}?a", "https://u:p@a.example"])
def test_an_unusable_base_url_is_refused(address):
    with pytest.raises(ConfigurationError, match="BASE_URL"):
        Config.read(Settings.from_environ({"BASE_URL": address, "WAVE_MCP_HTTP_TOKEN": TOKEN}))
