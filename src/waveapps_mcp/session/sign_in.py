"""One sign-in from start to finish, under the lock that every process shares."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

lazy from filelock import FileLock, Timeout

from waveapps_mcp.core.desktop import has_display
from waveapps_mcp.core.errors import ConfigurationError, SignedOut
from waveapps_mcp.core.files import private_dir
from waveapps_mcp.session.browsers import find_browser, silence_playwright
from waveapps_mcp.session.checking import CheckedSession, check_session
from waveapps_mcp.session.errors import PagesUnreachable, PasswordRefused, PersonNeeded, SignInFailed
from waveapps_mcp.session.hints import command
from waveapps_mcp.session.secrets import off_loop
from waveapps_mcp.session.vault import Login, Vault
from waveapps_mcp.wave.credentials import Session
lazy from waveapps_mcp.session.driver import Browser

LOCK_WAIT_SECONDS = 180.0

Say = Callable[[str], None]


class SignInBusy(SignedOut):
    def __init__(self) -> None:
        super().__init__("Another sign-in is under way. Finish it or close its window, then try again.")


@asynccontextmanager
async def sign_in_lock(vault: Vault, say: Say, wait: float = LOCK_WAIT_SECONDS) -> AsyncIterator[None]:
    """Held by whatever opens the profile. The OS releases it when its holder dies, however that happens."""
    lock = FileLock(private_dir(vault.folder) / "profile.lock", mode=0o600)
    give_up_at, told = time.monotonic() + wait, False
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if time.monotonic() >= give_up_at:
                raise SignInBusy from None
            if not told:
                say("Waiting for another sign-in to finish.")
            told = True
            await asyncio.sleep(0.2)
        except OSError as error:
            raise ConfigurationError(
                f"Can't lock {lock.lock_file}: {error.strerror}. Set WAVE_MCP_CONFIG_DIR to a writable folder."
            ) from None
    try:
        yield
    finally:
        lock.release()


async def sign_in_by_person(vault: Vault, say: Say) -> CheckedSession:
    """The caller holds the lock, and stores the result before letting it go."""
    browser = await _browser(vault, say)
    _require_display(vault)
    say('Sign in to Wave in the browser window. Tick "Don\'t ask me for a code" if it is offered.')
    try:
        session = await browser.sign_in(None, window=True)
    except SignInFailed as error:
        raise type(error)(f"{error} Try again, or {_paste_instead(vault)}") from None
    return await _checked(vault, session)


async def sign_in_by_password(vault: Vault, login: Login, say: Say, *, window: bool = False) -> CheckedSession:
    """Headless unless asked otherwise, then in a window if a person is needed. The caller holds the lock."""
    browser = await _browser(vault, say)
    if window:
        _require_display(vault)
    say("Signing in to Wave.")
    try:
        try:
            session = await browser.sign_in(login, window=window)
        except PersonNeeded as reason:
            if window or not has_display(vault.settings.environ):
                raise
            say(f"{reason} Opening a browser window.")
            session = await browser.sign_in(login, window=True)
    except PasswordRefused as error:
        vault.remember_refusal(login)
        raise PasswordRefused(f"{error} {vault.after_refusal}") from None
    except PagesUnreachable:
        raise  # Another way of signing in wouldn't get there either.
    except SignInFailed as error:
        login_or = f"Run {command(vault.settings, 'login')}, or"
        first = login_or if has_display(vault.settings.environ) else "There is no display here, so"
        raise type(error)(f"{error} {first} {_paste_instead(vault)}") from None
    return await _checked(vault, session)


async def _browser(vault: Vault, say: Say) -> Browser:
    executable = await find_browser(vault.settings)
    silence_playwright()
    return Browser(vault.settings, executable, vault.profile, say)


async def _checked(vault: Vault, session: Session) -> CheckedSession:
    """Wave lands on the business last used, which must not displace the default that the owner has."""
    previous = await off_loop(vault.previous_session)
    return await check_session(vault.settings, session, previous.business_id if previous else None, session.business_id)


def _require_display(vault: Vault) -> None:
    if not has_display(vault.settings.environ):
        raise ConfigurationError(f"There is no display for a browser window, so {_paste_instead(vault)}")


def _paste_instead(vault: Vault) -> str:
    return f"sign in with your everyday browser and give its session to {command(vault.settings, 'paste')}."
