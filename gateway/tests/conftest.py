import pytest
from oidc_provider_mock import User, run_server_in_thread

from gateway.tests.visitors import gateway_at
from tests.server.serving import http_server
from tests.support import *  # noqa: F403 - the fixtures are shared with the main suite

PEOPLE = {
    "owner": {"email": "Owner@Example.com", "email_verified": True},
    "partner": {"email": "kim@example.com", "email_verified": "true"},
    "stranger": {"email": "stranger@example.com", "email_verified": True},
    "unverified": {"email": "owner@example.com", "email_verified": False},
    "unverified-as-text": {"email": "owner@example.com", "email_verified": "false"},
    "silent": {"email": "owner@example.com"},
    "look-alike": {"email": "\N{KELVIN SIGN}im@example.com", "email_verified": True},
}


@pytest.fixture
async def upstream(env):
    async with http_server(env | {"WAVE_MCP_ACCESS": "write"}) as address:
        yield address


@pytest.fixture
async def gateway(upstream):
    """With pairing, in front of a server that would allow anything."""
    async with gateway_at(upstream) as opened:
        yield opened


@pytest.fixture
async def alone():
    """With pairing, and no server behind it."""
    async with gateway_at(None) as opened:
        yield opened


@pytest.fixture(scope="session")
def issuer():
    """A local OpenID Connect provider, standing in for Google."""
    users = [User(sub=name, claims=claims) for name, claims in PEOPLE.items()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with run_server_in_thread(require_nonce=True, user_claims=users) as server:
            yield f"http://localhost:{server.server_port}"


@pytest.fixture
def google_settings(issuer, tmp_path):
    (tmp_path / "google-secret").write_text("google-secret-for-tests\n")
    return {
        "ALLOWED_EMAILS": " OWNER@example.com, kim@example.com,",
        "GOOGLE_OAUTH_CLIENT_ID": "gateway",
        "GOOGLE_OAUTH_CLIENT_SECRET_FILE": str(tmp_path / "google-secret"),
        "WAVE_GATEWAY_OIDC_ISSUER": issuer,
    }
