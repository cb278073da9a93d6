"""Real Chromium on the sandbox's sign-in pages, through the real commands and real MCP servers."""

import asyncio
import os
import subprocess
import sys
from contextlib import AsyncExitStack

import psutil
import pytest
from mcp import StdioServerParameters, stdio_client

from tests.support import COMMAND, connected, requires
from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.sandbox.sign_in import Obstacle
from waveapps_mcp.session import driver
from waveapps_mcp.session.browsers import find_browser
from waveapps_mcp.session.errors import SignInFailed
from waveapps_mcp.session.source import SessionSource
from waveapps_mcp.session.vault import Login, Vault
from waveapps_mcp.wave.credentials import Session

pytestmark = [pytest.mark.anyio, requires("chromium")]
PASSWORD, TOTP_SECRET = ' "cörrect" horse ', "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
TOOL = "wave_list_businesses"


@pytest.fixture
def env(env, sandbox):
    """Signed out, with the file store and the most talkative logs."""
    sandbox.sign_in.password, sandbox.sign_in.totp_secret = PASSWORD, TOTP_SECRET
    signed_out = {name: value for name, value in env.items() if not name.endswith("_TOKEN")}
    return signed_out | {"WAVE_MCP_SECRET_STORE": "file", "WAVE_MCP_LOG_LEVEL": "debug", "DEBUG": "pw:*"}


@pytest.fixture
def vault(env, sandbox):
    vault = Vault(Settings.from_environ(env))
    vault.save_login(Login(sandbox.user.email, PASSWORD, TOTP_SECRET))
    return vault


@pytest.fixture(scope="module")
def display():
    server = subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True)
    with server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def secret_service(env, tmp_path):
    """Points the commands at a gnome-keyring of this test's own, on a bus of its own."""
    script = (
        "printf test | gnome-keyring-daemon --unlock --components=secrets >/dev/null; "
        'echo "$DBUS_SESSION_BUS_ADDRESS"; read -r finished'
    )
    (tmp_path / "run").mkdir(mode=0o700)
    with subprocess.Popen(
        ["dbus-run-session", "--", "sh", "-c", script],
        env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path / "run")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as bus:
        env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
        del env["PYTHON_KEYRING_BACKEND"], env["WAVE_MCP_SECRET_STORE"]
        yield


@pytest.fixture
def server_log(tmp_path):
    return tmp_path / "server.log"


@pytest.fixture
def start_server(env, server_log):
    parameters = {"command": COMMAND[0], "args": COMMAND[1:]}
    with server_log.open("a") as log:
        yield lambda: connected(stdio_client(StdioServerParameters(**parameters, env=env), errlog=log))


def assert_no_secret_in(text, sandbox):
    tokens = [token for session in sandbox.sessions.issued for token in (session.token, session.csrf_token)]
    assert [secret for secret in ("horse", TOTP_SECRET, *tokens) if secret in text] == []


@requires("dbus-run-session", "gnome-keyring-daemon")
async def test_a_sign_in_lands_in_the_secret_service_and_a_server_uses_it(
    cli, start_server, env, sandbox, secret_service, tmp_path, server_log
):
    saved = cli("save-password", "-y", stdin=f"{sandbox.user.email}\n{PASSWORD}\ny\n{TOTP_SECRET}\n")
    refreshed = cli("refresh")
    assert (saved.returncode, refreshed.returncode) == (0, 0), saved.stderr + refreshed.stderr
    assert (sandbox.sign_in.passwords, len(sandbox.sign_in.codes)) == ([PASSWORD], 1)
    assert "Filling in the code page" in refreshed.stderr

    async with start_server() as assistant:
        assert sandbox.business.name in str(await assistant.call(TOOL))
    assert sandbox.sign_in.completed == 1

    script = "import keyring; print(keyring.get_keyring(), keyring.get_password('waveapps-mcp-sandbox', 'password'))"
    held = subprocess.check_output([sys.executable, "-c", script], env=env)  # noqa: ASYNC221
    assert b"SecretService" in held and PASSWORD.encode() in held
    on_disk = [path.read_bytes().decode("latin-1") for path in (tmp_path / "config").rglob("*") if path.is_file()]
    printed = [saved.stdout, saved.stderr, refreshed.stdout, refreshed.stderr, server_log.read_text()]
    assert_no_secret_in("".join(printed + on_disk), sandbox)


async def test_expiry_under_20_calls_from_two_processes_costs_one_sign_in(start_server, sandbox, vault, server_log):
    sandbox.max_in_flight = 5  # Two for each server, and the check of the new session.
    vault.save_session(Session(sandbox.session.token, sandbox.session.csrf_token))
    async with AsyncExitStack() as stack:
        assistants = [await stack.enter_async_context(start_server()) for _ in range(2)]
        for assistant in assistants:
            await assistant.call(TOOL)
        sandbox.expire_session()
        answers = await asyncio.gather(*(assistant.call(TOOL) for assistant in assistants * 10))
    assert all(sandbox.business.name in str(answer) for answer in answers)
    assert (sandbox.sign_in.started, sandbox.sign_in.completed) == (1, 1)
    logged = server_log.read_text()
    assert "Signed in to Wave" in logged
    assert_no_secret_in(logged + str(answers), sandbox)


async def test_a_wrong_password_is_submitted_once(cli, connect, sandbox, vault):
    sandbox.sign_in.password = "changed in Wave"
    async with connect() as assistant:
        errors = await asyncio.gather(*(assistant.error(TOOL) for _ in range(3)))
        errors.append(await assistant.error(TOOL))
    refreshed = cli("refresh")
    assert "Wrong email or password" in errors[0]
    assert all("save-password" in message for message in [*errors, refreshed.stderr])
    assert (refreshed.returncode, sandbox.sign_in.passwords) == (4, [PASSWORD])
    assert_no_secret_in(str(errors) + refreshed.stderr, sandbox)


def test_a_kill_during_sign_in_blocks_nobody_and_the_device_is_then_remembered(cli, env, sandbox, vault):
    hang = sandbox.faults.hang_before("POST u/login/password")
    with subprocess.Popen([*COMMAND, "refresh"], env=env, stderr=subprocess.DEVNULL) as victim:
        hang.wait(90)
        orphans = psutil.Process(victim.pid).children(recursive=True)
        victim.kill()
    for _ in range(2):
        refreshed = cli("refresh")
        assert refreshed.returncode == 0, refreshed.stderr
        assert "Waiting for another" not in refreshed.stderr
    assert (sandbox.sign_in.completed, len(sandbox.sign_in.codes)) == (2, 1)
    assert vault.stored().token == sandbox.sessions.issued[-1].token
    assert not [orphan for orphan in orphans if orphan.is_running() and orphan.status() != psutil.STATUS_ZOMBIE]


def test_a_challenge_with_no_display_says_to_paste(cli, sandbox, vault):
    sandbox.sign_in.obstacle = Obstacle.CHALLENGE
    refreshed = cli("refresh")
    assert (refreshed.returncode, sandbox.sign_in.passwords) == (3, [])
    assert "human check" in refreshed.stderr and "waveapps-mcp paste" in refreshed.stderr


@requires("Xvfb")
def test_a_blocked_headless_browser_gives_way_to_a_window(cli, sandbox, vault, display):
    sandbox.sign_in.obstacle, sandbox.sign_in.totp_secret = Obstacle.BLOCK_HEADLESS, None
    refreshed = cli("refresh", DISPLAY=display)
    assert refreshed.returncode == 0, refreshed.stderr
    assert "block page" in refreshed.stderr
    assert (sandbox.sign_in.started, sandbox.sign_in.passwords) == (2, [PASSWORD])


@requires("Xvfb")
async def test_a_person_closes_one_login_window_and_signs_in_at_the_next(env, sandbox, vault, display, monkeypatch):
    sandbox.sign_in.obstacle, sandbox.sign_in.totp_secret = Obstacle.CHALLENGE, None
    windows, look = asyncio.Queue(), driver._look

    async def watched(page, site):
        if not hasattr(page, "seen"):
            page.seen = windows.put_nowait(page)
        return await look(page, site)

    monkeypatch.setattr(driver, "_look", watched)
    sessions = SessionSource(Settings.from_environ(env | {"DISPLAY": display}))
    cancelled = asyncio.create_task(sessions.open_login_window())
    page = await windows.get()
    await page.frame_locator("iframe").get_by_text("I am a person").wait_for()  # A page that is loading may not close.
    await page.close()
    with pytest.raises(SignInFailed, match="closed"):
        await cancelled

    signed_in = asyncio.create_task(sessions.open_login_window())
    page = await windows.get()
    await page.frame_locator("iframe").get_by_text("I am a person").click()
    await page.locator("iframe[width='0']").wait_for(state="attached")
    for label, text in (("Email address", sandbox.user.email), ("Password", PASSWORD)):
        await page.get_by_label(label).fill(text)
        await page.keyboard.press("Enter")
    assert await signed_in
    latest = sandbox.sessions.issued[-1]
    assert vault.stored().session == Session(latest.token, latest.csrf_token, sandbox.business.id)


async def test_the_browser_is_the_configured_one_then_an_installed_one(configured, tmp_path, monkeypatch):
    edge = tmp_path / "microsoft-edge"
    edge.touch(mode=0o700)
    assert await find_browser(configured(WAVE_MCP_BROWSER_PATH=str(edge))) == str(edge)
    assert await find_browser(configured(PATH=str(tmp_path))) == str(edge)
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with pytest.raises(ConfigurationError, match="playwright install chromium"):
        await find_browser(configured(PATH=str(tmp_path / "home")))
