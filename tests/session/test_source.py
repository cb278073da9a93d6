"""Renewal, with the browser replaced by a sign-in that the test controls. `test_driver.py` has the real one."""

import asyncio
import subprocess
import sys
import time

import keyring.core
import pytest
from keyring.backends import fail

from waveapps_mcp.core.errors import SignedOut
from waveapps_mcp.core.progress import Progress, current_progress
from waveapps_mcp.session import sign_in, source
from waveapps_mcp.session.errors import PasswordRefused, PersonNeeded
from waveapps_mcp.session.source import SessionSource
from waveapps_mcp.session.vault import Login, Vault
from waveapps_mcp.wave.client import Wave
from waveapps_mcp.wave.credentials import Session

pytestmark = pytest.mark.anyio
HOUR = 3600


class StandInBrowser:
    def __init__(self, sandbox):
        self.sandbox, self.windows, self.failures = sandbox, [], []
        self.may_finish = asyncio.Event()
        self.may_finish.set()

    async def sign_in(self, login, *, window):
        self.windows.append(window)
        await self.may_finish.wait()
        if self.failures:
            raise self.failures.pop(0)
        return issued(self.sandbox, self.sandbox.business.id)


def issued(sandbox, business_id=None):
    session = sandbox.issue_session()
    return Session(session.token, session.csrf_token, business_id)


@pytest.fixture
async def browser(sandbox, monkeypatch):
    browser = StandInBrowser(sandbox)

    async def stand_in(vault, say):
        return browser

    monkeypatch.setattr(sign_in, "_browser", stand_in)
    return browser


@pytest.fixture
def vault(configured, sandbox):
    return Vault(configured(WAVE_MCP_SANDBOX_URL=sandbox.url))


@pytest.fixture
def saved_password(vault):
    vault.save_login(Login("owner@demo.example", "demo-password"))


@pytest.fixture
async def server(configured, sandbox, browser):
    """Each call gives the Wave client of another server on the same config folder."""
    opened = []

    def start(signs_in=True, **environ):
        settings = configured(WAVE_MCP_SANDBOX_URL=sandbox.url, **environ)
        opened.append(Wave(SessionSource(settings, signs_in=signs_in), sandbox.url))
        return opened[-1]

    yield start
    for wave in opened:
        await wave.connection.credentials.close()
        await wave.close()


async def works(wave):
    return len(await wave.get_all("/businesses/")) > 0


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110 - the sandbox runs in another thread
            await asyncio.sleep(0.005)


def test_building_the_source_loads_and_touches_nothing(tmp_path):
    script = (
        "import sys; from waveapps_mcp.session.source import SessionSource, Settings;"
        f"SessionSource(Settings.from_environ({{'WAVE_MCP_CONFIG_DIR': {str(tmp_path / 'config')!r}}}));"
        "print({'keyring', 'playwright', 'filelock'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
    assert not (tmp_path / "config").exists()


async def test_the_keyring_is_read_once_and_a_newer_session_is_still_noticed(server, vault, sandbox, backend):
    wave = server()
    with pytest.raises(SignedOut, match=r"no Wave session.*waveapps-mcp paste"):
        await works(wave)
    for _ in range(2):
        vault.save_session(session := issued(sandbox))
        backend.asked.clear()
        assert all(await asyncio.gather(*(works(wave) for _ in range(10))))
        assert len(backend.asked) == 1
        assert await wave.connection.credentials.current() == session
    vault.clear()
    with pytest.raises(SignedOut):
        await works(wave)


async def test_an_expired_environment_token_gives_way_to_the_stored_session(server, vault, sandbox, backend):
    vault.save_session(stored := Session(sandbox.issue_session().token))
    backend.asked.clear()
    wave = server(WAVE_AUTH_TOKEN=sandbox.session.token, WAVE_CSRF_TOKEN=sandbox.session.csrf_token)
    assert await works(wave)
    assert backend.asked == []
    sandbox.expire_session(sandbox.session.token)
    assert await works(wave)
    assert await wave.connection.credentials.current() == stored


async def test_a_dead_stored_session_doesn_t_use_up_the_one_retry(server, vault, sandbox, browser, saved_password):
    other = sandbox.add_business("Second (Demo)")
    vault.save_session(issued(sandbox, other.id))
    sandbox.expire_session()
    assert await works(server(WAVE_AUTH_TOKEN=sandbox.session.token))
    assert browser.windows == [False]
    assert vault.stored().business_id == other.id


async def test_with_renewal_off_no_browser_opens(server, browser, saved_password):
    with pytest.raises(SignedOut):
        await works(server(signs_in=False))
    assert browser.windows == []


@pytest.mark.parametrize("failure", [PasswordRefused("Refused."), PersonNeeded("Blocked.")])
async def test_a_failed_sign_in_is_not_repeated_by_any_server(server, vault, browser, saved_password, failure):
    browser.failures = [failure]
    servers = [server(), server()]
    for _ in range(2):
        answers = await asyncio.gather(*(works(wave) for wave in servers * 3), return_exceptions=True)
        assert all(isinstance(answer, SignedOut) for answer in answers)
    assert len(browser.windows) == 1
    vault.save_login(Login("owner@demo.example", "saved-anew"))
    assert await works(servers[1])


async def test_a_crash_while_signing_in_counts_as_not_delivered(server, browser, saved_password):
    browser.failures = [RuntimeError("while typing demo-password")]
    with pytest.raises(SignedOut, match="RuntimeError") as raised:
        await works(server())
    assert "demo-password" not in str(raised.value)


async def test_a_blocked_sign_in_moves_to_a_window_where_there_is_a_display(server, browser, saved_password):
    browser.failures = [PersonNeeded("Blocked.")]
    assert await works(server(DISPLAY=":77"))
    assert browser.windows == [False, True]


async def test_a_call_that_can_t_wait_says_so_and_the_sign_in_goes_on(server, browser, saved_password):
    browser.may_finish.clear()
    wave = server()
    current_progress.set(Progress(time.monotonic() + source.ANSWER_RESERVE_SECONDS + 0.1))
    with pytest.raises(SignedOut, match="still under way"):
        await works(wave)
    current_progress.set(None)
    cancelled = asyncio.create_task(works(wave))
    await until(lambda: browser.windows)
    cancelled.cancel()
    browser.may_finish.set()
    assert await works(wave)
    assert len(browser.windows) == 1


async def test_a_paste_frees_calls_that_wait_on_another_process(server, vault, sandbox, browser, saved_password):
    async with sign_in.sign_in_lock(vault, print):
        call = asyncio.create_task(works(server()))
        assert not (await asyncio.wait([call], timeout=0.1))[0]
        vault.save_session(issued(sandbox))
        assert await call
    assert browser.windows == []


async def test_the_login_window_outlives_its_call(server, vault, sandbox, browser):
    browser.may_finish.clear()
    wave = server(DISPLAY=":77", WAVE_AUTH_TOKEN="EXAMPLE_expired_token")
    sessions = wave.connection.credentials
    current_progress.set(Progress(time.monotonic() + source.ANSWER_RESERVE_SECONDS + 0.1))
    assert not await sessions.open_login_window()
    current_progress.set(None)
    with pytest.raises(SignedOut, match="window that is open"):
        await works(wave)
    browser.may_finish.set()
    assert await sessions.open_login_window()
    assert browser.windows == [True]
    assert await sessions.current() == vault.stored().session


async def test_with_no_keyring_a_session_from_secret_files_stays_in_memory(server, browser, tmp_path, monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    (tmp_path / "password").write_text("demo-password")
    wave = server(WAVE_EMAIL="owner@demo.example", WAVE_PASSWORD_FILE=str(tmp_path / "password"))
    assert await works(wave) and await works(wave)
    assert len(browser.windows) == 1
    assert not list((tmp_path / "config").rglob("secrets"))


async def test_keep_alive_outlasts_the_idle_limit_and_never_signs_in(
    server, vault, sandbox, browser, saved_password, monkeypatch
):
    monkeypatch.setattr(source, "KEEP_ALIVE_TICK_SECONDS", 0.005)
    monkeypatch.setattr(source, "TOUCH_EVERY_SECONDS", 0)
    vault.save_session(session := issued(sandbox))
    wave = server()
    task = asyncio.create_task(wave.connection.credentials.keep_alive(wave.connection))
    sandbox.faults.error_before("any", times=5)
    alive = []
    for _ in range(3):
        sandbox.sessions.advance(7 * HOUR)
        enough = sandbox.request_count + 8
        await until(lambda enough=enough: sandbox.request_count >= enough)
        alive.append(sandbox.sessions.live(session.token) is not None)
    task.cancel()
    assert alive == [True, True, False]
    assert browser.windows == []


async def test_an_assistant_opens_the_login_window_and_then_reads_the_books(connect, books, browser, backend):
    async with connect(WAVE_AUTH_TOKEN="", DISPLAY=":77") as assistant:
        assert "signIn" in (await assistant.call("wave_whoami"))["next"]
        assert browser.windows == []

        assert (await assistant.call("wave_whoami", signIn=True))["signedIn"] is True
        assert (await assistant.call("wave_get_business"))["businessName"] == books.name

    assert browser.windows == [True]
