import json
import logging
import os
import subprocess
from datetime import UTC, datetime

import pytest

from tests.session.copied import BUSINESS
from waveapps_mcp.core.errors import ConfigurationError, SignedOut
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.session.errors import NoPassword, PasswordRefused
from waveapps_mcp.session.hints import command
from waveapps_mcp.session.vault import Login, Vault
from waveapps_mcp.wave.credentials import Session

LOGIN = Login("owner@bindery.test", "hunter2", "JBSWY3DPEHPK3PXP")
SANDBOX = {"WAVE_MCP_SANDBOX_URL": "http://127.0.0.1:9"}
VERSION_1 = {
    "version": 1,
    "token": "EXAMPLE_token",
    "csrfToken": "EXAMPLE_csrf",
    "businessId": BUSINESS,
    "savedAt": "2027-01-04T18:00:00Z",
}


@pytest.fixture
def usual(backend):
    return Vault(Settings.from_environ({}))


@pytest.fixture
def password_file(tmp_path):
    path = tmp_path / "password"
    path.write_bytes("\ufeffpässword\r\n".encode())
    path.chmod(0o600)
    return path


def test_a_session_of_version_1_is_read(usual, backend):
    backend.entries["waveapps-mcp", "session"] = json.dumps(VERSION_1)
    stored = usual.stored()
    assert stored.session == Session("EXAMPLE_token", "EXAMPLE_csrf", BUSINESS)
    assert stored.saved_at == datetime(2027, 1, 4, 18, tzinfo=UTC)
    assert "EXAMPLE" not in repr(stored)


@pytest.mark.parametrize(("text", "problem"), [('{"version": 2}', "newer"), ('{"version": 1, "tok', "damaged")])
def test_an_unreadable_session_says_so_and_can_be_replaced(usual, backend, text, problem):
    backend.entries["waveapps-mcp", "session"] = text
    with pytest.raises(SignedOut, match=problem):
        usual.stored()
    assert usual.previous_session() is None


def test_a_session_longer_than_a_windows_entry_is_kept(usual):
    session = Session("t" * 4096, "c" * 64, BUSINESS)
    usual.save_session(session)
    assert usual.stored().session == session


def test_the_password_has_the_established_keyring_names(configured, backend):
    Vault(configured()).save_login(LOGIN)
    assert backend.entries == {
        ("waveapps-mcp", "password"): "hunter2",
        ("waveapps-mcp", "totp-secret"): LOGIN.totp_secret,
    }
    Vault(configured()).save_login(Login(LOGIN.email, "hunter3"))
    assert backend.entries == {("waveapps-mcp", "password"): "hunter3"}


def test_each_config_folder_has_its_own_session(configured, usual):
    usual.save_session(Session("usual-token"))
    assert Vault(configured()).stored() is None


def test_the_sandbox_never_reads_or_removes_what_is_real(configured, backend, password_file):
    real = Vault(configured())
    real.save_login(LOGIN)
    real.save_session(Session("real-token"))
    backend.asked.clear()
    sandbox = Vault(configured(**SANDBOX, WAVE_EMAIL=LOGIN.email, WAVE_PASSWORD_FILE=str(password_file)))
    assert (sandbox.stored(), sandbox.email(), sandbox.secret("password")) == (None, None, None)
    assert not sandbox.profile.is_relative_to(real.folder)
    assert not sandbox.clear()
    assert {service for service, _ in backend.asked} == {"waveapps-mcp-sandbox"}
    assert real.login() == LOGIN


def test_one_secret_file_replaces_the_keyring_for_both_secrets(configured, password_file):
    Vault(configured()).save_login(LOGIN)
    vault = Vault(configured(WAVE_PASSWORD_FILE=str(password_file)))
    assert (vault.login().password, vault.login().totp_secret) == ("pässword", None)
    password_file.write_text("\n")
    with pytest.raises(NoPassword, match="WAVE_PASSWORD_FILE"):
        vault.login()
    password_file.unlink()
    with pytest.raises(ConfigurationError, match=f"WAVE_PASSWORD_FILE.*{password_file}"):
        vault.login()


def test_a_secret_file_open_to_others_draws_one_warning(configured, password_file, caplog):
    password_file.chmod(0o644)
    vault = Vault(configured(WAVE_PASSWORD_FILE=str(password_file), WAVE_EMAIL=LOGIN.email))
    with caplog.at_level(logging.WARNING, "waveapps_mcp"):
        vault.login()
        vault.login()
    assert caplog.text.count("chmod 600") == 1


def test_a_refused_password_is_withheld_until_it_is_saved_anew(configured):
    Vault(configured()).save_login(LOGIN)
    Vault(configured()).remember_refusal(LOGIN)
    Vault(configured()).save_session(Session("pasted-meanwhile"))
    with pytest.raises(PasswordRefused, match="save-password"):
        Vault(configured()).login()
    Vault(configured()).save_login(LOGIN)
    assert Vault(configured()).login() == LOGIN


def test_a_refused_password_file_is_withheld_until_it_is_rewritten(configured, password_file):
    vault = Vault(configured(WAVE_PASSWORD_FILE=str(password_file), WAVE_EMAIL=LOGIN.email))
    os.utime(password_file, (1, 1))
    vault.remember_refusal(vault.login())
    with pytest.raises(PasswordRefused, match=str(password_file)):
        vault.login()
    password_file.write_text("corrected")
    assert vault.login().password == "corrected"


def test_a_pause_of_version_1_lasts_until_its_time_or_a_save(usual):
    usual.pause(-1, "Over.")
    assert usual.pause_reason() is None
    (usual.folder / "paused.json").write_text('{"version": 1, "until": 99999999999, "reason": "Blocked."}')
    assert usual.pause_reason().endswith("Blocked.")
    usual.save_session(Session("token"))
    assert usual.pause_reason() is None


def test_a_hint_runs_from_any_directory_and_reaches_the_same_store(configured, tmp_path):
    settings = configured(WAVE_MCP_CONFIG_DIR=str(tmp_path / "it's $here"), WAVE_MCP_SECRET_STORE="file")
    Vault(settings).save_session(Session("EXAMPLE_token_0001"))
    line = command(settings, "whoami").strip("`")
    shown = subprocess.run(["/bin/sh", "-c", line], cwd="/", env={"HOME": str(tmp_path)}, capture_output=True)
    assert b"EXAM...01" in shown.stdout
