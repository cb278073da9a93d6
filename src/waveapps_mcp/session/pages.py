"""Telling Wave's sign-in pages apart. `LOOK_SCRIPT` gathers what is visible, and `recognise` judges it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import urlsplit

from waveapps_mcp.session.pasted import UUID_PATTERN

EMAIL_FIELD = 'input[name="username"]:not([readonly]):not([disabled])'
PASSWORD_FIELD = 'input[name="password"], input[type="password"]'
CODE_BOXES = 'input[aria-label^="verification-code-input-"]'
FIRST_CODE_BOX = 'input[aria-label="verification-code-input-0"]'
# Whole names only: "Sign in with Google" sits beside these.
SUBMIT_NAME = re.compile(r"^\s*(continue|log in|sign in|submit|verify)\s*$", re.IGNORECASE)
REMEMBER_LABEL = re.compile(r"Don.t ask me for a code", re.IGNORECASE)

# Auth0 keeps a decoy password field, empty error elements and a zero-size hCaptcha frame in its pages.
LOOK_SCRIPT = """([email, password, code]) => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((element) => {
    const box = element.getBoundingClientRect();
    return box.width > 1 && box.height > 1 && box.right + scrollX > 0 && box.bottom + scrollY > 0
      && element.checkVisibility({opacityProperty: true, visibilityProperty: true});
  });
  return {
    url: location.href,
    title: document.title,
    frames: shown("iframe").map((frame) => frame.src),
    captcha_widget: shown("[data-captcha-provider], .ulp-captcha").length > 0,
    errors: shown('[role="alert"], [id^="error-element"], .ulp-input-error-message').map((each) => each.innerText),
    email_field: shown(email).length > 0,
    password_field: shown(password).length > 0,
    password_filled: shown(password).some((field) => field.value !== ""),
    code_boxes: shown(code).length > 0,
  };
}"""


class Step(Enum):
    BLOCKED = auto()
    CHALLENGE = auto()
    SIGNED_IN = auto()
    ELSEWHERE = auto()  # Not Wave's page, so nothing is typed into it.
    ERROR = auto()
    CODE = auto()
    PASSWORD = auto()
    EMAIL = auto()
    WAITING = auto()


@dataclass(frozen=True)
class Look:
    """One look at the browser. It counts only what a person could see."""

    url: str
    title: str = ""
    frames: Sequence[str] = ()
    captcha_widget: bool = False
    errors: Sequence[str] = ()
    email_field: bool = False
    password_field: bool = False
    password_filled: bool = False
    code_boxes: bool = False
    has_session_cookie: bool = False

    @property
    def error(self) -> str:
        return " ".join(word for error in dict.fromkeys(self.errors) for word in error.split())


@dataclass(frozen=True)
class Site:
    """Wave, or the sandbox that stands for all of its hosts."""

    sandbox_url: str | None = None

    @property
    def app_origin(self) -> str:
        return self.sandbox_url or "https://next.waveapps.com"

    @property
    def start_url(self) -> str:
        return f"{self.app_origin}/auth/auth0"  # The other entry serves an older form on some visits.

    def owns(self, url: str) -> bool:
        if self.sandbox_url:
            return url.startswith(f"{self.sandbox_url}/")
        address = urlsplit(url)
        return address.scheme == "https" and (address.hostname or "").endswith(".waveapps.com")

    def business_in(self, url: str) -> str | None:
        found = re.match(rf"{re.escape(self.app_origin)}/({UUID_PATTERN})(?:[/?#]|$)", url)
        return found[1].lower() if found else None

    def is_past_sign_in(self, url: str) -> bool:
        return url.startswith(f"{self.app_origin}/") and not re.match(r"/(auth|u/|login)", urlsplit(url).path)


def recognise(look: Look, site: Site) -> Step:
    if "wave maintenance" in look.title.lower():  # Cloudflare's block page has no other known sign.
        return Step.BLOCKED
    if look.captcha_widget or any(map(_is_challenge, look.frames)):
        return Step.CHALLENGE
    if look.has_session_cookie and site.business_in(look.url):  # The cookie alone can come before the code page.
        return Step.SIGNED_IN
    if not site.owns(look.url):
        return Step.ELSEWHERE if look.url.startswith("http") else Step.WAITING
    signs = {
        Step.ERROR: look.error,
        Step.CODE: look.code_boxes,
        Step.PASSWORD: look.password_field,
        Step.EMAIL: look.email_field,
    }
    return next((step for step, seen in signs.items() if seen), Step.WAITING)


def _is_challenge(frame: str) -> bool:
    puzzle = "hcaptcha.com" in frame and re.search(r"frame=(challenge|checkbox)(?![\w-])", frame)
    return bool(puzzle) or "challenges.cloudflare.com" in frame
