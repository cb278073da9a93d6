import pytest

from gateway.tests.identity import CLIENT_ID, CLIENT_SECRET, identity_provider
from gateway.tests.visitors import gateway_at
from tests.server.serving import free_listener, http_server, served
from tests.support import *  # noqa: F403 - the fixtures are shared with the main suite
from waveapps_mcp.server.listening import address_of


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


@pytest.fixture
async def issuer():
    listener = free_listener()
    # Under another name than the gateway, so that a browser takes it for another site.
    address = address_of(listener).replace("127.0.0.1", "localhost")
    async with served(identity_provider(address), listener):
        yield address


@pytest.fixture
def google_settings(issuer, tmp_path):
    (tmp_path / "google-secret").write_text(f"{CLIENT_SECRET}\n")
    return {
        "ALLOWED_EMAILS": " OWNER@example.com, kim@example.com,",
        "GOOGLE_OAUTH_CLIENT_ID": CLIENT_ID,
        "GOOGLE_OAUTH_CLIENT_SECRET_FILE": str(tmp_path / "google-secret"),
        "WAVE_GATEWAY_OIDC_ISSUER": issuer,
    }
