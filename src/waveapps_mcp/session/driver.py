"""Driving a stock browser through the sign-in pages. It is not disguised, and it answers no challenge.

Playwright's errors quote what was typed and the addresses visited, so their text never leaves this module.
"""

import asyncio
import logging
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error, Locator, Page, Playwright, async_playwright

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.files import private_dir
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.session import pages
from waveapps_mcp.session.autofill import Autofill, Move
from waveapps_mcp.session.errors import PagesUnreachable, SignInFailed
from waveapps_mcp.session.pages import Look, Site, Step
from waveapps_mcp.session.pasted import is_usable
from waveapps_mcp.session.vault import Login
from waveapps_mcp.wave.credentials import Session

SESSION_COOKIE, CSRF_COOKIE = "waveapps", "identity-csrftoken"
LOOK_EVERY_SECONDS = 0.25
PROFILE_BUSY_SECONDS = 20
_PROFILE_BUSY = re.compile(r"ProcessSingleton|SingletonLock|already in use|existing browser session")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Browser:
    settings: Settings
    executable: str
    profile: Path
    say: Callable[[str], None]

    async def sign_in(self, login: Login | None, *, window: bool) -> Session:
        """The session's `business_id` is the business that Wave landed on."""
        async with async_playwright() as playwright:
            context = await self._launch(playwright, window)
            try:
                return await self._walk(context, login, window)
            except Error as error:
                if not context.pages:
                    raise SignInFailed("The sign-in window was closed.") from None
                raise SignInFailed(f"The browser failed during the sign-in ({_kind(error)}).") from None
            finally:
                await _close(context)

    async def _launch(self, playwright: Playwright, window: bool) -> BrowserContext:
        environ = {**os.environ, **self.settings.environ}
        give_up_at = time.monotonic() + PROFILE_BUSY_SECONDS
        while True:
            try:
                return await playwright.chromium.launch_persistent_context(
                    private_dir(self.profile),
                    executable_path=self.executable,
                    headless=not window,
                    no_viewport=window,
                    args=loopback_only(self.settings.sandbox_url) if self.settings.sandbox_url else [],
                    env={name: value for name, value in environ.items() if not name.startswith("WAVE_")},
                    # Chromium's own sandbox can't start in most containers, nor as Playwright's build on Ubuntu.
                    chromium_sandbox=sys.platform != "linux",
                    accept_downloads=False,
                    timeout=60_000,
                )
            except Error as error:
                # The browser of a process that was just killed takes a moment to go.
                busy = _PROFILE_BUSY.search(error.message)
                if not busy or time.monotonic() > give_up_at:
                    raise ConfigurationError(self._launch_problem(error, busy=bool(busy))) from None
            await asyncio.sleep(0.5)

    def _launch_problem(self, error: Error, *, busy: bool) -> str:
        if busy:
            return f"Another browser has the profile {self.profile} open. Close it, or delete that folder."
        if re.search(r"X ?server|\$DISPLAY", error.message, re.IGNORECASE):
            return "The browser couldn't open a window. Check DISPLAY."
        return (
            f"{self.executable} didn't start ({_kind(error)}). "
            "Check that it runs, or set WAVE_MCP_BROWSER_PATH to another Chrome, Edge or Chromium."
        )

    async def _walk(self, context: BrowserContext, login: Login | None, window: bool) -> Session:
        site = Site(self.settings.sandbox_url)
        context.set_default_timeout(15_000)
        await _forget_session(context)  # An expired cookie, left by a crash, looks like a new one.
        page = context.pages[0] if context.pages else await context.new_page()
        try:
            await page.goto(site.start_url, wait_until="commit", timeout=30_000)
        except Error as error:
            if page.is_closed():
                raise
            problem = f"The browser can't reach {site.app_origin} ({_kind(error)})."
            raise PagesUnreachable(f"{problem} Check the network.") from None
        autofill = Autofill(site, login, window=window, now=time.time())
        told = None
        while not page.is_closed():
            look = await _look(page, site)
            move = autofill.decide(look, time.time())
            if move and move.step is Step.SIGNED_IN:
                return await _take_session(context, site, look.url)
            if move:
                log.debug("Filling in the %s page", move.step.name.lower())
                await _fill_in(page, move)
            if autofill.waiting_for != told:
                told = autofill.waiting_for
                self.say(f"{told} Finish signing in, in the browser window.")
            await asyncio.sleep(LOOK_EVERY_SECONDS)
        raise SignInFailed("The sign-in window was closed.")


def loopback_only(sandbox_url: str) -> list[str]:
    """Arguments that leave a browser able to reach the sandbox's host and no other."""
    return ["--no-proxy-server", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {urlsplit(sandbox_url).hostname}"]


async def _look(page: Page, site: Site) -> Look:
    try:
        async with asyncio.timeout(5):
            cookies = await _cookies(page.context, site)
            fields = [pages.EMAIL_FIELD, pages.PASSWORD_FIELD, pages.FIRST_CODE_BOX]
            seen = await page.evaluate(pages.LOOK_SCRIPT, fields)
    except Error, TimeoutError:  # The page went away under the script.
        return Look("")
    return Look(**seen, has_session_cookie=is_usable(cookies.get(SESSION_COOKIE)))


async def _fill_in(page: Page, move: Move) -> None:
    if move.step is Step.CODE:
        await _remember_device(page)
        for box in await page.locator(pages.CODE_BOXES).all():
            if await box.input_value():  # Left from a refused code.
                await box.clear()
        await _visible(page, pages.FIRST_CODE_BOX).click()
        address = page.url
        await page.keyboard.type(move.text, delay=30)  # Focus moves from box to box by itself.
        await asyncio.sleep(0.3)
        if page.url == address:  # The sixth digit may have submitted the form.
            with suppress(Error):
                await _submit(page)
        return
    if move.email:
        await _visible(page, pages.EMAIL_FIELD).fill(move.email)
    selector = pages.EMAIL_FIELD if move.step is Step.EMAIL else pages.PASSWORD_FIELD
    named = page.locator('input[name="password"]').filter(visible=True)
    field = named.first if move.step is Step.PASSWORD and await named.count() else _visible(page, selector)
    await field.fill(move.text)
    with suppress(Error):  # Whether or not it went, the next look tells, and it is never sent twice.
        await _submit(page)


async def _submit(page: Page) -> None:
    button = page.get_by_role("button", name=pages.SUBMIT_NAME, disabled=False).filter(visible=True)
    if await button.count():
        await button.first.click(no_wait_after=True)
    else:
        await page.keyboard.press("Enter")


async def _remember_device(page: Page) -> None:
    """The sign-in works without the tick, so failing to set it is no error."""
    box = page.locator('form input[type="checkbox"]').first
    with suppress(Error):
        if await box.count() and not await box.is_checked():
            label = page.get_by_text(pages.REMEMBER_LABEL)  # The box itself may be hidden under a drawn one.
            await (label.first.click(timeout=2_000) if await label.count() else box.check(force=True, timeout=2_000))


def _visible(page: Page, selector: str) -> Locator:
    return page.locator(selector).filter(visible=True).first


async def _take_session(context: BrowserContext, site: Site, url: str) -> Session:
    cookies = await _cookies(context, site)
    if CSRF_COOKIE not in cookies:  # It may be set by one of the app's first requests.
        await asyncio.sleep(2)
        cookies = await _cookies(context, site)
    if not is_usable(cookies.get(SESSION_COOKIE)):
        raise SignInFailed("Wave signed the browser out again at once.")
    return Session(cookies[SESSION_COOKIE], cookies.get(CSRF_COOKIE) or None, site.business_in(url))


async def _cookies(context: BrowserContext, site: Site) -> dict[str, str]:
    return {cookie["name"]: cookie["value"] for cookie in await context.cookies(site.app_origin)}


async def _forget_session(context: BrowserContext) -> None:
    for name in (SESSION_COOKIE, CSRF_COOKIE):
        await context.clear_cookies(name=name)


async def _close(context: BrowserContext) -> None:
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(10):
            with suppress(Error):
                await _forget_session(context)  # It belongs in the secret store, not in the profile.
            await context.close()


def _kind(error: Error) -> str:
    found = re.search(r"net::ERR_[A-Z_]+", error.message)
    return found[0] if found else type(error).__name__
