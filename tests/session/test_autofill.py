from dataclasses import replace

import pytest

from tests.session.copied import BUSINESS
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.session.autofill import Autofill, Move
from waveapps_mcp.session.errors import PasswordRefused, PersonNeeded, SignInFailed
from waveapps_mcp.session.pages import Look, Site, Step
from waveapps_mcp.session.totp import totp_code, totp_secret
from waveapps_mcp.session.vault import Login

RFC_6238_SECRET = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
LOGIN = Login("owner@example.com", "hunter2", RFC_6238_SECRET)
EMAIL = Look("https://auth.waveapps.com/u/login/identifier", email_field=True)
PASSWORD = Look("https://auth.waveapps.com/u/login/password", password_field=True)
CODE = Look("https://next.waveapps.com/auth/verify", code_boxes=True, has_session_cookie=True)
DASHBOARD = Look(f"https://next.waveapps.com/{BUSINESS}/dashboard/", has_session_cookie=True)
CHALLENGE = replace(EMAIL, captcha_widget=True)


class Run:
    """Shows each page for some seconds, and gathers the moves."""

    def __init__(self, login=LOGIN, window=False, now=0):
        self.autofill, self.now, self.moves = Autofill(Site(), login, window=window, now=now), now, []

    def show(self, *looks, seconds=2):
        for look in looks:
            for _ in range(seconds):
                self.moves += filter(None, [self.autofill.decide(look, self.now)])
                self.now += 1
        return self

    @property
    def typed(self):
        return [move.text for move in self.moves if move.text]


def test_each_page_is_filled_in_once_however_slowly_it_leaves():
    run = Run(now=30).show(EMAIL, PASSWORD).show(replace(PASSWORD, password_filled=True), seconds=15)
    run.show(CODE, DASHBOARD)
    assert run.typed == ["owner@example.com", "hunter2", "287082"]
    assert run.moves[-1] == Move(Step.SIGNED_IN)


def test_a_form_with_both_fields_gets_both():
    both = replace(PASSWORD, email_field=True)
    assert Run().show(both).moves == [Move(Step.PASSWORD, "hunter2", "owner@example.com")]
    assert Run().show(EMAIL, both).moves[-1] == Move(Step.PASSWORD, "hunter2")


@pytest.mark.parametrize("window", [False, True])
@pytest.mark.parametrize(
    "answer",
    [
        replace(PASSWORD, errors=["Your account has been blocked"]),
        replace(PASSWORD, errors=["Wrong email or password: hunter2"], captcha_widget=True),
        PASSWORD,
        EMAIL,
    ],
)
def test_a_refusal_is_noticed_however_it_shows(answer, window):
    run = Run(window=window).show(EMAIL, PASSWORD)
    with pytest.raises(PasswordRefused) as raised:
        run.show(answer, seconds=15)
    assert run.typed.count("hunter2") == 1
    assert "hunter2" not in str(raised.value)


def test_two_different_codes_are_tried_and_never_in_a_step_s_last_seconds():
    run = Run(now=50).show(EMAIL, PASSWORD, seconds=3)
    with pytest.raises(SignInFailed, match="two codes") as raised:
        run.show(replace(CODE, errors=["That code is not valid"]), seconds=60)
    assert run.typed[2:] == [totp_code(RFC_6238_SECRET, 60), totp_code(RFC_6238_SECRET, 90)]
    assert not isinstance(raised.value, PasswordRefused)


@pytest.mark.parametrize("page", [CHALLENGE, Look(EMAIL.url, "Wave Maintenance"), CODE, Look("https://example.com/")])
def test_a_person_is_needed_headless_and_waited_for_in_a_window(page):
    login = replace(LOGIN, totp_secret=None)
    with pytest.raises(PersonNeeded):
        Run(login).show(page)
    run = Run(login, window=True).show(page, seconds=590)
    assert run.moves == []
    assert run.autofill.waiting_for
    with pytest.raises(PersonNeeded, match="10 minutes"):
        run.show(page, seconds=20)


def test_filling_in_resumes_after_a_person_passes_the_challenge():
    assert Run(window=True).show(CHALLENGE, PASSWORD).typed == ["hunter2"]


def test_a_person_signing_in_is_left_alone_until_the_dashboard():
    run = Run(None, window=True).show(EMAIL, replace(PASSWORD, errors=["Wrong email or password"]), CODE, seconds=30)
    assert run.moves == []
    assert run.show(DASHBOARD, seconds=1).moves == [Move(Step.SIGNED_IN)]


def test_an_owner_who_lands_on_no_dashboard_is_signed_in_after_a_while():
    run = Run().show(Look("https://next.waveapps.com/onboarding", has_session_cookie=True), seconds=11)
    assert run.moves == [Move(Step.SIGNED_IN)]


def test_an_unknown_page_ends_a_headless_run():
    with pytest.raises(SignInFailed, match="don't recognise"):
        Run().show(Look("https://next.waveapps.com/auth/new", has_session_cookie=True), seconds=125)


@pytest.mark.parametrize(
    "given", ["jbsw y3dp ehpk 3pxp", "JBSW-Y3DP-EHPK-3PXP====\n", "otpauth://totp/Wave?secret=JBSWY3DPEHPK3PXP&a=b"]
)
def test_a_totp_secret_is_read_however_it_is_written(given):
    assert totp_secret(given) == "JBSWY3DPEHPK3PXP"


@pytest.mark.parametrize("given", ["234567", "JBSWY3DPEHPK3PX1", "JBSWY3DPEHPK3PXPA", "otpauth://totp/Wave"])
def test_what_is_no_totp_secret_is_refused(given):
    with pytest.raises(InvalidInput, match="setup key"):
        totp_secret(given)
