"""The sign-in pages: email, password, code and dashboard, and what can stand in their way."""

import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import StrEnum

import pyotp
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from . import sign_in_pages as pages
from .world import World

MONTH = 30 * 24 * 3600
LOCKOUT_AFTER = 10
_DEVICE_COOKIE, _ATTEMPT_COOKIE = "remembered-device", "sign-in-attempt"


class Obstacle(StrEnum):
    NONE = "none"
    BLOCK = "block"
    BLOCK_HEADLESS = "block-headless"  # What Wave is known to do.
    CHALLENGE = "challenge"


@dataclass
class _Attempt:
    email: str = ""
    challenge_passed: bool = False
    password_accepted: bool = False


@dataclass(eq=False, repr=False)
class SignIn:
    """The account's secrets, how the pages behave, and what was submitted to them."""

    password: str = "demo-password"
    totp_secret: str | None = "DEMODEMODEMODEMODEMODEMODEMODEMO"  # None turns two-factor off.
    obstacle: Obstacle = Obstacle.NONE
    passwords: list[str] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    started: int = 0
    completed: int = 0
    failures_in_a_row: int = 0
    devices: set[str] = field(default_factory=set)
    _attempts: dict[str, _Attempt] = field(default_factory=dict)

    @property
    def routes(self) -> list[Route]:
        both = ["GET", "POST"]
        return [
            Route("/auth/auth0", self._start),
            Route("/u/login/identifier", self._guarded(self._email_page), methods=both),
            Route("/u/login/password", self._guarded(self._password_page), methods=both),
            Route("/hcaptcha.com/captcha", self._guarded(self._challenge_frame), methods=both),
            Route("/auth/verify", self._code_page, methods=both),
            Route("/{business:uuid}/dashboard/", _dashboard),
            Route("/sandbox/obstacle/{name}", self._set_obstacle, methods=["POST"]),
            Route("/sandbox/expire-sessions", _expire_sessions, methods=["POST"]),
        ]

    async def _start(self, request: Request) -> Response:
        self.started += 1
        state = secrets.token_urlsafe(12)
        self._attempts[state] = _Attempt()
        return RedirectResponse(f"/u/login/identifier?state={state}", 302)

    def _guarded(
        self, page: Callable[[Request, str, _Attempt], Awaitable[Response]]
    ) -> Callable[[Request], Awaitable[Response]]:
        """Auth0's pages, which sit behind Cloudflare."""

        async def handle(request: Request) -> Response:
            agent = request.headers.get("user-agent", "")
            headless = self.obstacle is Obstacle.BLOCK_HEADLESS and "Headless" in agent
            if self.obstacle is Obstacle.BLOCK or headless or not agent.startswith("Mozilla/"):
                return HTMLResponse(pages.render("blocked"), 403)
            state = request.query_params.get("state", "")
            return await page(request, state, self._attempts[state]) if state in self._attempts else _start_again()

        return handle

    def _is_challenged(self, attempt: _Attempt) -> bool:
        return self.obstacle is Obstacle.CHALLENGE and not attempt.challenge_passed

    async def _email_page(self, request: Request, state: str, attempt: _Attempt) -> Response:
        challenged, error = self._is_challenged(attempt), ""
        if request.method == "POST":
            attempt.email = str((await request.form()).get("username", "")).strip()
            if challenged:
                error = "Complete the challenge to continue"
            elif "@" not in attempt.email:
                error = "Email is not valid"
            else:  # An unknown email gets no hint until the password is refused.
                return RedirectResponse(f"/u/login/password?state={state}", 302)
        demo = f"Use {_world(request).user.email}."
        return _page("email", error, state=state, challenged=challenged, demo=demo)

    async def _challenge_frame(self, request: Request, state: str, attempt: _Attempt) -> Response:
        attempt.challenge_passed |= request.method == "POST"
        return _page("challenge", passed=not self._is_challenged(attempt))

    async def _password_page(self, request: Request, state: str, attempt: _Attempt) -> Response:
        if not attempt.email or self._is_challenged(attempt):
            return _start_again()
        error = ""
        if request.method == "POST":
            self.passwords.append(password := str((await request.form()).get("password", "")))
            if self.failures_in_a_row >= LOCKOUT_AFTER:
                error = "Your account has been blocked after multiple consecutive login attempts"
            elif (attempt.email.lower(), password) != (_world(request).user.email, self.password):
                self.failures_in_a_row += 1
                error = "Wrong email or password"
            else:
                return self._after_password(request, state, attempt)
        demo = f"The password is {self.password}." if self.password == SignIn.password else ""
        return _page("password", error, state=state, email=attempt.email, demo=demo)

    def _after_password(self, request: Request, state: str, attempt: _Attempt) -> Response:
        self.failures_in_a_row, attempt.password_accepted = 0, True
        if not self.totp_secret or request.cookies.get(_DEVICE_COOKIE) in self.devices:
            return self._finish(request, state)
        response = RedirectResponse("/auth/verify", 302)
        response.set_cookie(_ATTEMPT_COOKIE, state, httponly=True)
        # Wave may set the session cookie before the code is accepted, so this one looks real and is worthless.
        response.set_cookie("waveapps", secrets.token_hex(15), max_age=MONTH)
        return response

    async def _code_page(self, request: Request) -> Response:
        state = request.cookies.get(_ATTEMPT_COOKIE, "")
        if not self.totp_secret or not self._attempts.get(state, _Attempt()).password_accepted:
            return _start_again()
        totp, error = pyotp.TOTP(self.totp_secret), ""
        if request.method == "POST":
            form = await request.form()
            self.codes.append(code := "".join(map(str, form.getlist("digit"))))
            if totp.verify(code, valid_window=1):
                response = self._finish(request, state)
                if "remember" in form:
                    self.devices.add(device := secrets.token_hex(8))
                    response.set_cookie(_DEVICE_COOKIE, device, max_age=MONTH, httponly=True)
                return response
            error = "That code is not valid"
        demo = f"The code is {totp.at(int(time.time()))}. Reload for a fresh one."
        return _page("code", error, demo=demo if self.totp_secret == SignIn.totp_secret else "")

    def _finish(self, request: Request, state: str) -> Response:
        del self._attempts[state]
        self.completed += 1
        world = _world(request)
        session = world.sessions.issue()
        response = RedirectResponse(f"/{world.businesses[0].id}/dashboard/", 302)
        # The cookies outlast the session, so a profile can be left holding a dead token.
        response.set_cookie("waveapps", session.token, max_age=MONTH, httponly=True)
        response.set_cookie("identity-csrftoken", session.csrf_token, max_age=MONTH)
        response.set_cookie("wave_auth_token", "invalidated", max_age=MONTH)
        return response

    async def _set_obstacle(self, request: Request) -> Response:
        try:
            self.obstacle = Obstacle(request.path_params["name"])
        except ValueError:
            return PlainTextResponse(f"Choose one of: {', '.join(Obstacle)}.\n", 400)
        return PlainTextResponse(f"The obstacle is now: {self.obstacle}.\n")


async def _dashboard(request: Request) -> Response:
    world = _world(request)
    if not world.sessions.live(request.cookies.get("waveapps", "")):
        return _start_again()
    return _page("dashboard", business=world.business_by_id(str(request.path_params["business"])).name)


async def _expire_sessions(request: Request) -> Response:
    _world(request).sessions.expire()
    return PlainTextResponse("Every session has ended.\n")


def _world(request: Request) -> World:
    world: World = request.scope["world"]
    return world


def _start_again() -> Response:
    return RedirectResponse("/auth/auth0", 302)


def _page(name: str, error: str = "", **values: object) -> Response:
    return HTMLResponse(pages.render(name, error=error, **values), 400 if error else 200)
