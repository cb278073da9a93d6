import httpx
import pyotp
import pytest

from waveapps_mcp.sandbox.sign_in import LOCKOUT_AFTER


@pytest.fixture
def browser(sandbox):
    headers = {"User-Agent": "Mozilla/5.0 HeadlessChrome"}
    with httpx.Client(base_url=sandbox.url, headers=headers, follow_redirects=True, trust_env=False) as client:
        yield client


def after_password(browser, email="owner@demo.example", password="demo-password"):
    page = browser.post(browser.get("/auth/auth0").url, data={"username": email})
    return browser.post(page.url, data={"password": password})


def test_only_the_right_code_gives_a_session_and_it_can_be_expired(browser, sandbox):
    page = after_password(browser)
    assert browser.post(page.url, data={"digit": "123456x"}).status_code == 400
    assert not sandbox.sessions.live(browser.cookies["waveapps"])
    dashboard = browser.post(page.url, data={"digit": list(pyotp.TOTP("DEMODEMODEMODEMODEMODEMODEMODEMO").now())})
    assert dashboard.url.path == f"/{sandbox.business.id}/dashboard/"
    assert sandbox.sessions.live(browser.cookies["waveapps"]).csrf_token == browser.cookies["identity-csrftoken"]

    browser.post("/sandbox/expire-sessions")
    assert browser.get(dashboard.url).url.path == "/u/login/identifier"
    assert after_password(browser).url.path == "/auth/verify"


def test_an_unknown_email_fails_like_a_wrong_password_and_repeats_lock_the_account(browser):
    page = after_password(browser, email="<b>@demo.example")
    assert "Wrong email or password" in page.text and "<b>" not in page.text
    for _ in range(LOCKOUT_AFTER - 1):
        after_password(browser, password="wrong")
    assert "has been blocked" in after_password(browser).text


def test_obstacles_come_on_demand_and_a_plain_client_is_always_blocked(browser):
    assert browser.get("/auth/auth0", headers={"User-Agent": "curl/8"}).status_code == 403
    browser.post("/sandbox/obstacle/block")
    assert "<title>Wave Maintenance" in browser.get("/auth/auth0").text
    browser.post("/sandbox/obstacle/challenge")
    assert "Complete the challenge" in after_password(browser).text
    assert browser.post("/sandbox/obstacle/flood").status_code == 400
