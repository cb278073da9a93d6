"""The sign-in commands that need no browser. `tests/session/test_driver.py` has those that do."""

import os
import select
import subprocess
from dataclasses import replace

import keyring.core
import pytest
from keyring.backends import fail
from typer.testing import CliRunner

from tests.session.copied import copied
from tests.support import COMMAND
from waveapps_mcp.cli import app
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.session.vault import Login, Vault
from waveapps_mcp.wave.credentials import Session

SECRET = "JBSWY3DPEHPK3PXP"
LOGIN = Login("owner@demo.example", "hunter2", SECRET)


@pytest.fixture
def env(env):
    signed_out = {name: value for name, value in env.items() if not name.endswith(("_TOKEN", "_BUSINESS_ID"))}
    return signed_out | {"WAVE_MCP_SECRET_STORE": "file"}


@pytest.fixture
def vault(env):
    return Vault(Settings.from_environ(env))


@pytest.fixture
def session(sandbox):
    return Session(sandbox.session.token, sandbox.session.csrf_token)


@pytest.fixture
def run(env, session, monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    monkeypatch.setattr("waveapps_mcp.cli.setup.configure_logging", lambda level: None)

    def run(*arguments, stdin="", exits=0, **variables):
        result = CliRunner().invoke(app, arguments, input=stdin, env=env | variables, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        assert not any(secret in result.output for secret in (session.token, session.csrf_token, "hunter", SECRET))
        return result.output

    return run


def at_terminal(env, command, conversation):
    """Types each answer once its question has appeared, and returns all that the terminal showed."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    shown = ""
    with subprocess.Popen([*COMMAND, *command], env=env, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            for question, answer in conversation:
                start = len(shown)
                while question not in shown[start:]:
                    assert select.select([ours], [], [], 60)[0], shown
                    shown += os.read(ours, 65_536).decode()
                os.write(ours, answer.encode())
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    return shown


def test_paste_whoami_logout(run, vault, session, sandbox):
    assert "No session is stored" in run("whoami", exits=1)
    assert sandbox.business.name in run("paste", stdin=copied("powershell", session.token, session.csrf_token))
    assert vault.stored().session == session

    vault.save_login(LOGIN)
    (vault.profile / "Default").mkdir(parents=True)
    vault.store.set("http-token", "kept")
    requests = sandbox.request_count
    shown = run("whoami")
    assert f"{session.token[:4]}...{session.token[-2:]} (30 characters)" in shown and LOGIN.email in shown
    assert sandbox.request_count == requests

    assert "Removed" in run("logout")
    assert (vault.stored(), vault.email(), vault.secret("password"), vault.secret("totp-secret")) == (None,) * 4
    assert not vault.profile.exists()
    assert vault.store.get("http-token") == "kept"
    assert "Nothing was stored" in run("logout")


def test_a_new_session_keeps_the_default_business_but_not_the_csrf_token(run, vault, session, sandbox):
    other = sandbox.add_business("Second (Demo)")
    run("paste", stdin=f"{session.token}\n{session.csrf_token}\n{other.id}\n")
    run("paste", stdin=session.token)
    assert vault.stored().session == replace(session, business_id=other.id)

    newer = sandbox.issue_session()
    assert "identity-csrftoken" in run("paste", stdin=copied("curl without cookies", newer.token, ""))
    assert vault.stored().session == Session(newer.token, None, other.id)
    run("paste", stdin=f"identity-csrftoken={newer.csrf_token}")
    assert vault.stored().session == Session(newer.token, newer.csrf_token, other.id)


@pytest.mark.parametrize("business", ["my-shop", "3f2b8c1e-7a40-4d5b-9e21-0c6d5a4b3e10"])
def test_a_business_that_can_t_be_used_is_left_out(run, vault, session, business):
    assert "left out" in run("paste", stdin=f"{session.token}\n\n{business}")
    assert vault.stored().session == Session(session.token)


@pytest.mark.parametrize(
    ("stdin", "exits", "says"),
    [
        ("", 1, "No session token"),
        ("not a token at all", 1, "no session token"),
        ("EXAMPLE_token_0001".encode("utf-16"), 1, "UTF-8"),
        ("EXAMPLE_token_0001", 4, "doesn't accept"),
    ],
)
def test_a_failed_paste_leaves_the_stored_session(run, vault, session, stdin, exits, says):
    vault.save_session(session)
    assert says in run("paste", stdin=stdin, exits=exits)
    assert vault.stored().session == session


def test_a_long_request_pasted_at_a_terminal_is_hidden_and_whole(env, vault, session, sandbox):
    request = copied("curl without cookies", session.token, "").replace("{}", "x" * 9000)
    shown = at_terminal(
        env,
        ["paste"],
        [
            ("copied request: ", request.replace("\n", "\r") + "\r"),
            ("(optional): ", session.csrf_token + "\r"),
            ("address (optional): ", f"https://next.waveapps.com/{sandbox.business.id}/dashboard/\r"),
            ("(default)", ""),
        ],
    )
    assert vault.stored().session == replace(session, business_id=sandbox.business.id)
    assert session.token not in shown and session.csrf_token not in shown


def test_a_password_typed_at_a_terminal_is_hidden_and_exact(env, vault):
    conversation = [("[y/N] ", "y\r"), ("email: ", LOGIN.email + "\r"), ("(hidden): ", " 'hüntex\x7fr^' \r")]
    assert "hünte" not in at_terminal(env, ["save-password"], [*conversation, ("[y/N] ", "\r"), ("Saved", "")])
    assert vault.login() == Login(LOGIN.email, " 'hünter^' ")


def test_save_password_keeps_or_drops_what_was_saved_as_told(run, vault, sandbox):
    run("save-password", stdin=f'yes\r\n{LOGIN.email}\r\n "hunter2é" \r\ny\r\njbsw y3dp ehpk 3pxp\r\n')
    assert vault.login() == replace(LOGIN, password=' "hunter2é" ')
    for answers in ("\nhunter2\ny\n\n", "\nhunter2"):
        run("save-password", "-y", stdin=answers)
        assert vault.login() == LOGIN
    run("save-password", "--yes", stdin="\nhunter2\nn\n")
    assert vault.login() == replace(LOGIN, totp_secret=None)
    assert sandbox.request_count == 0


@pytest.mark.parametrize(
    ("stdin", "exits"),
    [("", 3), ("no\n", 3), ("y\n\n", 1), ("y\nnobody\nhunter3\n", 1), ("y\n\nhunter3\ny\n12\n", 2)],
)
def test_a_failed_save_password_changes_nothing(run, vault, stdin, exits):
    vault.save_login(LOGIN)
    run("save-password", stdin=stdin, exits=exits)
    assert vault.login() == LOGIN


def test_with_secret_files_only_the_email_is_saved_and_the_files_are_left(run, vault, tmp_path):
    (tmp_path / "password").write_text("hunter2")
    files = {"WAVE_PASSWORD_FILE": str(tmp_path / "password"), "WAVE_EMAIL": LOGIN.email}
    run("save-password", "-y", stdin="\n", **files)
    assert (vault.email(), vault.secret("password")) == (LOGIN.email, None)
    assert f"in {tmp_path / 'password'}" in run("whoami", exits=1, **files)
    run("logout", **files)
    assert (tmp_path / "password").exists()


@pytest.mark.parametrize(
    ("arguments", "exits"), [(["paste"], 4), (["save-password", "-y"], 4), (["refresh"], 1), (["whoami"], 1)]
)
def test_with_no_keyring_the_file_store_is_suggested(run, session, vault, arguments, exits):
    shown = run(*arguments, stdin=session.token, exits=exits, WAVE_MCP_SECRET_STORE="")
    assert "WAVE_MCP_SECRET_STORE=file" in shown
    assert vault.stored() is None


def test_logout_fails_only_if_an_unreachable_keyring_holds_something(run, vault):
    run("logout", WAVE_MCP_SECRET_STORE="")
    vault.save_session(Session("EXAMPLE_token_0001"))
    vault.store.delete("session")  # As if it had gone to a keyring that is now locked.
    assert "keyring" in run("logout", exits=1, WAVE_MCP_SECRET_STORE="")


def test_login_and_refresh_say_what_they_lack(run, vault, tmp_path):
    assert "WAVE_MCP_BROWSER_PATH" in run("login", exits=2, WAVE_MCP_BROWSER_PATH=str(tmp_path))
    assert "no display" in run("login", exits=4, WAVE_MCP_BROWSER_PATH=COMMAND[0])
    assert "save-password" in run("refresh", exits=1)
    vault.store.set("password", "hunter2")
    assert "WAVE_EMAIL" in run("refresh", exits=1)
    vault.save_login(LOGIN)
    assert "WAVE_MCP_BROWSER_PATH" in run("refresh", exits=4, WAVE_MCP_BROWSER_PATH=str(tmp_path))
