"""Where a running server gets its session, and how it gets the next one."""

import asyncio
import contextvars
import logging
import time
from collections.abc import Coroutine
from functools import cached_property
from typing import Any

from waveapps_mcp.core.desktop import has_display
from waveapps_mcp.core.errors import ConfigurationError, ConnectorError, SignedOut, WaveError
from waveapps_mcp.core.progress import report, seconds_left
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.session.errors import NoPassword, PagesUnreachable, PasswordRefused
from waveapps_mcp.session.hints import command
from waveapps_mcp.session.secrets import StoreUnavailable, off_loop
from waveapps_mcp.session.sign_in import SignInBusy, sign_in_by_password, sign_in_by_person, sign_in_lock
from waveapps_mcp.session.vault import Login, Vault
from waveapps_mcp.wave.connection import Connection
from waveapps_mcp.wave.credentials import FixedCredentials, Session

KEEP_ALIVE_TICK_SECONDS = 60.0
TOUCH_EVERY_SECONDS = 1800.0  # Wave ends a session after 8 idle hours.
ANSWER_RESERVE_SECONDS = 8.0  # Of a call's time, for its own requests once it has a session.
PAUSE_SECONDS = 900.0
PAUSE_WHEN_OFFLINE_SECONDS = 30.0

log = logging.getLogger(__name__)


def environment_session(settings: Settings) -> Session | None:
    token, csrf_token = settings.environ.get("WAVE_AUTH_TOKEN"), settings.environ.get("WAVE_CSRF_TOKEN")
    if token and not all(value.isascii() and value.isprintable() for value in (token, csrf_token or "")):
        raise ConfigurationError(
            "WAVE_AUTH_TOKEN or WAVE_CSRF_TOKEN has characters that no token has. Copy the whole value again."
        )
    return Session(token, csrf_token) if token else None


class SessionSource:
    """The `Credentials` of a running server.

    It uses the environment's session until Wave rejects that, and the stored one otherwise. With `signs_in=False`
    it never opens a browser by itself, which suits checks and live tests.
    """

    def __init__(self, settings: Settings, *, signs_in: bool = True) -> None:
        self._settings = settings
        self._signs_in = signs_in
        self._session: Session | None = None
        self._environment_replaced = False
        self._revision: str | None = "unread"
        self._store_problem: ConnectorError | None = None
        self._reading = asyncio.Lock()
        self._renewal: asyncio.Task[Session] | None = None
        self._window: asyncio.Task[Session] | None = None
        self._connection: Connection | None = None
        self._status = ""

    @cached_property
    def _vault(self) -> Vault:
        return Vault(self._settings)

    async def current(self) -> Session:
        return await self._held() or await self._renewed(None)

    async def renew(self, rejected: Session) -> Session:
        held = await self._held()
        return held if held and held.token != rejected.token else await self._renewed(rejected)

    async def open_login_window(self) -> bool:
        """Lets the person sign in. False means that the call ran out of time, and the window stays open for them."""
        if not self._window or self._window.done():
            self._status = "Opening a browser window."
            self._window = _detached(self._sign_in_by_person())
        return await self._outcome(self._window) is not None

    async def keep_alive(self, connection: Connection) -> None:
        """Runs for as long as the server does. It never signs in: a window should open only for a call."""
        self._connection = connection
        touched, touched_at = None, 0.0
        while True:
            await asyncio.sleep(KEEP_ALIVE_TICK_SECONDS)
            try:
                session = await self._held()
                # By the wall clock, which also runs while the machine sleeps.
                if session and (session != touched or time.time() - touched_at >= TOUCH_EVERY_SECONDS):
                    alive = await connection.accepts(session, "touch")
                    touched, touched_at = session, time.time()
                    log.debug("Keep-alive: the session %s", "is alive" if alive else "has expired")
            except ConnectorError as error:
                log.debug("Keep-alive failed: %s", error)

    async def close(self) -> None:
        """Ends a sign-in that is under way, and its browser."""
        if running := [task for task in (self._renewal, self._window) if task and task.cancel()]:
            await asyncio.wait(running, timeout=15)

    async def _held(self) -> Session | None:
        if not self._environment_replaced and (given := environment_session(self._settings)):
            return given
        if self._vault.revision() != self._revision:
            async with self._reading:
                if (revision := self._vault.revision()) != self._revision:
                    stored = await self._stored()
                    self._session = self._session if self._store_problem else stored
                    self._revision = revision
        return self._session

    async def _stored(self) -> Session | None:
        try:
            stored = await off_loop(self._vault.stored)
        except (StoreUnavailable, SignedOut) as problem:
            self._store_problem = problem
            return None
        self._store_problem = None
        return stored.session if stored else None

    async def _renewed(self, rejected: Session | None) -> Session:
        if not self._renewal or self._renewal.done():
            self._renewal = _detached(self._replace(rejected))
        if session := await self._outcome(self._renewal):
            return session
        raise SignedOut(f"The sign-in is still under way, and goes on after this call. {self._status} Then call again.")

    async def _outcome(self, task: asyncio.Task[Session]) -> Session | None:
        """None when the call's time is nearly up. Neither that nor cancelling the call stops the task."""
        while not task.done():
            if (left := seconds_left() - ANSWER_RESERVE_SECONDS) <= 0:
                return None
            if not (await asyncio.wait([task], timeout=min(left, 1)))[0]:
                report(self._status)
        if task.cancelled():
            raise SignedOut("The server is shutting down. Start it again.")
        return task.result()

    async def _replace(self, rejected: Session | None) -> Session:
        """Every failure becomes `SignedOut`, which tells a write that it wasn't made."""
        dead = {rejected.token} if rejected else set()
        self._status = "Looking for a stored session. If the keyring asks to be unlocked, unlock it."
        try:
            while True:
                revision = self._vault.revision()
                if adopted := await self._adopt(dead):
                    return adopted
                await self._login()  # With nothing to sign in with, there is no point in waiting for the lock.
                try:
                    async with sign_in_lock(self._vault, self._say, wait=0):
                        if self._vault.revision() == revision:
                            return await self._sign_in_by_password(await self._login())
                except SignInBusy:
                    self._say("Another process is signing in to Wave.")
                    await self._other_sign_in(revision)
        except NoPassword as error:
            raise SignedOut(self._how_to_sign_in(rejected, error)) from None
        except ConnectorError as error:
            raise SignedOut(f"{_state(rejected)} {error}") from None
        except Exception as error:  # Such as Playwright's driver dying. The text could quote what was typed.
            refresh = command(self._settings, "refresh")
            raise SignedOut(f"{_state(rejected)} Renewing it failed ({type(error).__name__}). Run {refresh}.") from None

    async def _other_sign_in(self, revision: str | None) -> None:
        """Waits until the lock is free, or until a session is stored some other way, such as by `paste`."""
        while self._vault.revision() == revision:
            try:
                async with sign_in_lock(self._vault, self._say, wait=0):
                    return
            except SignInBusy:
                await asyncio.sleep(0.2)

    async def _adopt(self, dead: set[str]) -> Session | None:
        """The stored session, if it is another one and alive. A request is repeated only once, so it must be."""
        revision = self._vault.revision()
        stored = await self._stored()
        if not stored or stored.token in dead:
            return None
        connection = self._connection or Connection(FixedCredentials(stored), self._settings.sandbox_url)
        try:
            alive = await connection.accepts(stored)
        finally:
            if connection is not self._connection:
                await connection.close()
        if not alive:
            dead.add(stored.token)
            return None
        log.info("Using the session that was stored meanwhile.")
        return self._hold(stored, revision)

    async def _login(self) -> Login:
        if not self._signs_in or (self._store_problem and not self._vault.uses_secret_files):
            raise NoPassword
        login = await off_loop(self._vault.login)
        if reason := self._vault.pause_reason():
            raise SignedOut(reason)
        return login

    async def _sign_in_by_password(self, login: Login) -> Session:
        try:
            checked = await sign_in_by_password(self._vault, login, self._say)
        except PasswordRefused:
            raise  # It is remembered until the password is saved anew, which must work at once.
        except WaveError as error:
            offline = isinstance(error, PagesUnreachable)
            self._vault.pause(PAUSE_WHEN_OFFLINE_SECONDS if offline else PAUSE_SECONDS, str(error))
            raise
        return await self._keep(checked.session)

    async def _sign_in_by_person(self) -> Session:
        async with sign_in_lock(self._vault, self._say, wait=0):
            return await self._keep((await sign_in_by_person(self._vault, self._say)).session)

    async def _keep(self, session: Session) -> Session:
        try:
            await off_loop(lambda: self._vault.save_session(session))
        except StoreUnavailable as problem:
            log.warning("The new session will last only as long as this server. %s", problem)
        log.info("Signed in to Wave.")
        return self._hold(session, self._vault.revision())

    def _hold(self, session: Session, revision: str | None) -> Session:
        self._session, self._revision, self._environment_replaced = session, revision, True
        return session

    def _say(self, status: str) -> None:
        self._status = status
        log.info("%s", status)

    def _how_to_sign_in(self, rejected: Session | None, why_not: NoPassword) -> str:
        if self._window and not self._window.done():
            return f"{_state(rejected)} Finish signing in, in the browser window that is open, then call again."
        login, paste = command(self._settings, "login"), command(self._settings, "paste")
        ways = f"{login}, or {paste} with a session from their browser"
        if not has_display(self._settings.environ):
            ways = f"{paste} with a session from their browser, or {login} where there is a display"
        parts = [
            _state(rejected),
            f"The person can run {ways}. No restart is needed.",
            "WAVE_AUTH_TOKEN gives way to the session that this stores."
            if rejected and not self._environment_replaced and "WAVE_AUTH_TOKEN" in self._settings.environ
            else "",
            str(self._store_problem or (why_not if rejected or self._vault.uses_secret_files else "")),
        ]
        return " ".join(filter(None, parts))


def _state(rejected: Session | None) -> str:
    return "The Wave session has expired." if rejected else "There is no Wave session."


def _detached(work: Coroutine[Any, Any, Session]) -> asyncio.Task[Session]:
    """A task that is free of the calling tool's deadline, and whose failure may have nobody left to hear it."""
    task = asyncio.create_task(work, context=contextvars.Context())
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task
