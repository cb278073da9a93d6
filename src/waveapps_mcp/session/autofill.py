"""What to do about each page of one sign-in. It touches no browser and no clock."""

import re
from dataclasses import dataclass, field

from waveapps_mcp.core.text import visible
from waveapps_mcp.session.errors import PasswordRefused, PersonNeeded, SignInFailed
from waveapps_mcp.session.pages import Look, Site, Step, recognise
from waveapps_mcp.session.totp import STEP_SECONDS, totp_code
from waveapps_mcp.session.vault import Login

HEADLESS_SECONDS = 120
WINDOW_SECONDS = 600
# How long a page must stay as it is to count as Wave's answer, where it gives no clearer sign.
SETTLE_SECONDS = 10
MAX_CODES = 2
CODE_MARGIN_SECONDS = 5

_WRONG_PASSWORD = re.compile(r"(wrong|incorrect|invalid).{0,30}password", re.IGNORECASE)
_NEEDS_PERSON = {
    Step.BLOCKED: "Wave's block page turned the browser away.",
    Step.CHALLENGE: "Wave is asking for a human check.",
    Step.ELSEWHERE: "The sign-in led to a page that isn't Wave's.",
}


@dataclass(frozen=True)
class Move:
    """A form to fill in and submit, or `SIGNED_IN` when it is time to take the cookies."""

    step: Step
    text: str = field(default="", repr=False)
    email: str | None = None  # For a form that asks for both at once.


class Autofill:
    """Sends the email and the password once each. With a window, a person may take over at any point."""

    def __init__(self, site: Site, login: Login | None, *, window: bool, now: float) -> None:
        self._site = site
        self._login = login
        self._window = window
        self._deadline = now + (WINDOW_SECONDS if window else HEADLESS_SECONDS)
        self._sent: set[Step] = set()
        self._codes: list[str] = []
        self._password_pending = False
        self._state: tuple[object, ...] = ()
        self._state_since = now
        self._code_sent_at = now - SETTLE_SECONDS
        self.waiting_for: str | None = None  # Why the person at the window has to act.

    def decide(self, look: Look, now: float) -> Move | None:
        step = recognise(look, self._site)
        state = (step, look.url, look.password_filled)
        if state != self._state:
            self._state, self._state_since = state, now
        settled = now - self._state_since >= SETTLE_SECONDS
        # An owner with no business, or one who is shown a notice first, never reaches a dashboard's address.
        in_app = look.has_session_cookie and self._site.is_past_sign_in(look.url)
        if step is Step.SIGNED_IN or (settled and in_app and step in (Step.WAITING, Step.ERROR)):
            return Move(Step.SIGNED_IN)
        self._judge_password(look, step, settled)
        if now > self._deadline:
            raise self._timed_out(step)
        if step in _NEEDS_PERSON:
            self._hand_over(PersonNeeded(_NEEDS_PERSON[step]))
        elif self._login and step in (Step.CODE, Step.ERROR) and look.code_boxes:
            return self._code(self._login, look, now)
        elif self._login and step is Step.ERROR and not in_app:
            self._hand_over(SignInFailed(f"Wave's sign-in page says: {self._quoted(look)}."))
        elif self._login and step in (Step.EMAIL, Step.PASSWORD) and step not in self._sent:
            self._sent.add(step)
            if step is Step.EMAIL:
                return Move(step, self._login.email)
            self._password_pending = True
            both = look.email_field and Step.EMAIL not in self._sent
            return Move(step, self._login.password, self._login.email if both else None)
        return None

    def _judge_password(self, look: Look, step: Step, settled: bool) -> None:
        if look.code_boxes or look.has_session_cookie:
            self._password_pending = self._password_pending and look.password_field
        if not self._password_pending or not self._site.owns(look.url):
            return
        # A refusal can arrive with a challenge beside it, or with no error that we recognise.
        if (step is Step.ERROR and look.password_field) or _WRONG_PASSWORD.search(look.error):
            raise PasswordRefused(f"Wave refused the saved email and password: {self._quoted(look)}.")
        if settled and step in (Step.EMAIL, Step.PASSWORD) and not look.password_filled:
            raise PasswordRefused("Wave asked for the email or password again, so it seems to have refused them.")

    def _code(self, login: Login, look: Look, now: float) -> Move | None:
        if not login.totp_secret:
            self._hand_over(PersonNeeded("Wave is asking for a two-factor code, and no TOTP secret is saved."))
        elif now - self._code_sent_at < SETTLE_SECONDS:  # An error on the page may be left from the code before.
            pass
        elif len(self._codes) == MAX_CODES:
            said = f" ({self._quoted(look)})" if look.error else ""
            self._hand_over(SignInFailed(f"Wave refused two codes{said}. Check the TOTP secret and this clock."))
        elif (code := totp_code(login.totp_secret, now)) not in self._codes and (
            now % STEP_SECONDS <= STEP_SECONDS - CODE_MARGIN_SECONDS
        ):
            self._codes.append(code)
            self._code_sent_at = now
            return Move(Step.CODE, code)
        return None

    def _hand_over(self, problem: SignInFailed) -> None:
        if not self._window:
            raise problem
        self.waiting_for = str(problem)

    def _timed_out(self, step: Step) -> SignInFailed:
        if self._window:
            return PersonNeeded(f"{self.waiting_for or ''} The sign-in wasn't finished within 10 minutes.".strip())
        page = "a page that we don't recognise" if step is Step.WAITING else f"the {step.name.lower()} page"
        return SignInFailed(f"The sign-in was still on {page} after 2 minutes.")

    def _quoted(self, look: Look) -> str:
        assert self._login
        return '"' + visible(look.error.replace(self._login.password, "(secret)"))[:200] + '"'
