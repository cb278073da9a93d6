from dataclasses import replace

import pytest

from tests.session.copied import BUSINESS
from waveapps_mcp.session.pages import SUBMIT_NAME, Look, Site, Step, recognise

AUTH = "https://auth.waveapps.com/u/login/identifier?state=abc"
DASHBOARD = f"https://next.waveapps.com/{BUSINESS}/dashboard/"
HCAPTCHA = "https://newassets.hcaptcha.com/captcha/v1/static/hcaptcha.html#frame="


def test_the_more_serious_sign_wins():
    look = Look(DASHBOARD)
    for step, sign in [
        (Step.WAITING, {}),
        (Step.EMAIL, {"email_field": True}),
        (Step.PASSWORD, {"password_field": True}),
        (Step.CODE, {"code_boxes": True}),
        (Step.ERROR, {"errors": ["", "Wrong email or password"]}),
        (Step.SIGNED_IN, {"has_session_cookie": True}),
        (Step.CHALLENGE, {"captcha_widget": True}),
        (Step.BLOCKED, {"title": "WAVE MAINTENANCE | Sorry"}),
    ]:
        look = replace(look, **sign)
        assert recognise(look, Site()) is step


@pytest.mark.parametrize(
    ("look", "step"),
    [
        (Look(AUTH, email_field=True, frames=[HCAPTCHA + "challenge&id=1"]), Step.CHALLENGE),
        (Look(AUTH, email_field=True, frames=[HCAPTCHA + "checkbox"]), Step.CHALLENGE),
        (Look(AUTH, frames=["https://challenges.cloudflare.com/turnstile"]), Step.CHALLENGE),
        (Look(AUTH, email_field=True, frames=[HCAPTCHA + "checkbox-invisible"]), Step.EMAIL),
        (Look(AUTH, email_field=True, errors=[" \n"]), Step.EMAIL),
        (Look("https://next.waveapps.com/auth/verify", code_boxes=True, has_session_cookie=True), Step.CODE),
        (Look(DASHBOARD), Step.WAITING),
        (Look(f"https://next.waveapps.com/{BUSINESS}", has_session_cookie=True), Step.SIGNED_IN),
        (Look(f"https://next.waveapps.com/{BUSINESS}0", has_session_cookie=True), Step.WAITING),
        (Look("about:blank"), Step.WAITING),
        (Look("https://accounts.example.com/", password_field=True), Step.ELSEWHERE),
        (Look("https://auth.waveapps.com.example.com/", password_field=True), Step.ELSEWHERE),
        (Look("https://auth.waveapps.com@example.com/", password_field=True), Step.ELSEWHERE),
        (Look("http://auth.waveapps.com/", password_field=True), Step.ELSEWHERE),
    ],
)
def test_pages_that_are_easily_confused(look, step):
    assert recognise(look, Site()) is step


def test_with_the_sandbox_only_the_sandbox_is_typed_into():
    site = Site("http://127.0.0.1:800")
    assert recognise(Look("http://127.0.0.1:800/u/login/password", password_field=True), site) is Step.PASSWORD
    assert recognise(Look("http://127.0.0.1:8000/u/login/password", password_field=True), site) is Step.ELSEWHERE
    assert recognise(Look(AUTH, password_field=True), site) is Step.ELSEWHERE


def test_a_submit_button_is_known_by_its_whole_name():
    names = ["Continue", "LOG IN", "Sign in with Google", "Continue with Apple", "Show password"]
    assert list(filter(SUBMIT_NAME.search, names)) == ["Continue", "LOG IN"]
