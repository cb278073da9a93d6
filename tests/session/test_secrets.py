import asyncio
import stat
import threading

import keyring.core
import pytest
from keyring.backends import fail, null

from waveapps_mcp.session import secrets
from waveapps_mcp.session.secrets import StoreUnavailable, off_loop, open_store

LONG = "".join(f"{number}🔑" for number in range(2000))


@pytest.mark.parametrize("kind", ["keyring", "file"])
@pytest.mark.parametrize("value", ["short", ' "pässword" \r\n', "🔑" * 641, LONG, "waveapps-mcp-parts:1:0123abcd:2"])
def test_a_secret_comes_back_as_it_was_stored(configured, backend, kind, value):
    store = open_store(configured(WAVE_MCP_SECRET_STORE=kind))
    store.set("name", LONG[::-1])
    store.set("name", value)
    assert store.get("name") == value
    assert store.delete("name")
    assert not store.delete("name")
    assert store.get("name") is None
    assert backend.entries == {}


def test_a_short_secret_is_a_plain_entry(configured, backend):
    open_store(configured()).set("password", "hunter2")
    assert backend.entries == {("waveapps-mcp", "password"): "hunter2"}


def test_parts_written_by_version_1_are_read(configured, backend):
    entries = {"name": "waveapps-mcp-parts:1:0123abcd:2", "name.0123abcd.0": "one", "name.0123abcd.1": "two"}
    backend.entries = {("waveapps-mcp", name): value for name, value in entries.items()}
    assert open_store(configured()).get("name") == "onetwo"
    del backend.entries["waveapps-mcp", "name.0123abcd.1"]
    assert open_store(configured()).get("name") is None


@pytest.mark.parametrize("writes_kept", [0, 3, 15])
def test_a_dropped_write_is_an_error_and_leaves_the_old_value(configured, backend, writes_kept):
    store = open_store(configured())
    store.set("name", LONG)
    before = dict(backend.entries)
    backend.writes_kept = writes_kept
    with pytest.raises(StoreUnavailable, match="didn't keep it"):
        store.set("name", "x" * 640 * 15)
    assert backend.entries == before


def test_a_reader_overtaken_by_a_writer_gets_the_new_value(configured, backend, monkeypatch):
    store = open_store(configured())
    store.set("name", LONG)
    read = backend.get_password

    def overtaken(service, name):
        if name.endswith(".1"):
            monkeypatch.setattr(backend, "get_password", read)
            store.set("name", LONG[::-1])
        return read(service, name)

    monkeypatch.setattr(backend, "get_password", overtaken)
    assert store.get("name") == LONG[::-1]


@pytest.mark.parametrize("unusable", [fail.Keyring, null.Keyring])
def test_with_no_keyring_nothing_is_stored_and_the_file_store_is_named(configured, monkeypatch, unusable):
    monkeypatch.setattr(keyring.core, "_keyring_backend", unusable())
    with pytest.raises(StoreUnavailable, match="WAVE_MCP_SECRET_STORE=file"):
        open_store(configured()).check()
    assert not configured().config_dir.exists()


def test_a_backend_error_never_quotes_the_secret(configured, monkeypatch):
    monkeypatch.setattr(secrets, "PART_LENGTH", 10_000)
    with pytest.raises(StoreUnavailable) as raised:
        open_store(configured()).set("name", "hunter2" * 200)
    assert "hunter2" not in str(raised.value)


def test_files_and_their_folders_are_private(configured):
    settings = configured(WAVE_MCP_SECRET_STORE="file")
    open_store(settings).set("name", "value")
    paths = [settings.config_dir, *settings.config_dir.rglob("*")]
    assert sorted(stat.S_IMODE(path.stat().st_mode) for path in paths) == [0o600, 0o700, 0o700, 0o700]


@pytest.mark.parametrize("kind", ["keyring", "file"])
def test_the_sandbox_has_a_store_of_its_own(configured, kind):
    open_store(configured(WAVE_MCP_SECRET_STORE=kind)).set("password", "real")
    sandbox = open_store(configured(WAVE_MCP_SECRET_STORE=kind, WAVE_MCP_SANDBOX_URL="http://127.0.0.1:9"))
    assert sandbox.get("password") is None


def test_a_keyring_that_hangs_is_given_up_on(monkeypatch):
    monkeypatch.setattr(secrets, "UNLOCK_SECONDS", 0)
    prompt = threading.Event()
    with pytest.raises(StoreUnavailable, match="Unlock it"):
        asyncio.run(off_loop(prompt.wait))
    prompt.set()
