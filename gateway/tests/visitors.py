"""A gateway on the test's event loop, and the requests that a hosted client and its owner make of it."""

import base64
import hashlib
import json
import re
import socket
import sys
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import parse_qsl, urlsplit

from typer.testing import CliRunner
from waveapps_mcp_gateway import cli
from waveapps_mcp_gateway.app import Gateway
from waveapps_mcp_gateway.config import Config

from tests.server.serving import (
    ACCEPT,
    INITIALIZE,
    TOKEN,
    bearer,
    free_listener,
    loopback_client,
    served,
    transport,
)
from tests.support import connected
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.server.listening import address_of

GATEWAY = [sys.executable, "-m", "waveapps_mcp_gateway"]
REDIRECT = "https://claude.ai/api/mcp/auth_callback"  # Only ever compared, never visited.
VERIFIER = "v" * 64
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def command(*arguments, typed=""):
    """What `waveapps-mcp-gateway` prints. Its errors are raised."""
    return CliRunner().invoke(cli.app, arguments, input=typed, catch_exceptions=False).output


def listed():
    return json.loads(command("agents", "--json"))


def query_of(response):
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


def fields_of(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text))


def code_on(page):
    return re.search(r'id="code">([\w-]+)<', page.text)[1]


def given(values):
    return {name: value for name, value in values.items() if value is not None}


class Visitor:
    def __init__(self, address, web):
        self.address = address
        self.web = web  # Keeps cookies and follows no redirect.

    async def register(self, **changes):
        metadata = {"client_name": "Claude", "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none"}
        return await self.web.post("/register", json=given(metadata | changes))

    async def client_id(self, **changes):
        return (await self.register(**changes)).json()["client_id"]

    async def authorize(self, client_id, **changes):
        asked = {"client_id": client_id, "redirect_uri": REDIRECT, "response_type": "code", "state": "kept"}
        asked |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256"}
        return await self.web.get("/authorize", params=given(asked | changes))

    async def follow(self, response):
        """As a tunnel would, for a public address."""
        location = urlsplit(response.headers["location"])
        return await self.web.get(f"{location.path}?{location.query}")

    async def consent_page(self, client_id=None, **changes):
        return await self.follow(await self.authorize(client_id or await self.client_id(), **changes))

    async def paired(self, page, *options):
        command("approve", code_on(page), "--yes", *options)
        return await self.web.get(page.url)

    async def code(self, client_id, *options, **changes):
        return query_of(await self.paired(await self.consent_page(client_id, **changes), *options))["code"]

    async def redeem(self, client_id, code, auth=None, **changes):
        form = {"grant_type": "authorization_code", "client_id": client_id, "code": code}
        form |= {"redirect_uri": REDIRECT, "code_verifier": VERIFIER}
        return await self.web.post("/token", data=given(form | changes), auth=auth)

    async def refresh(self, tokens, **changes):
        form = {"grant_type": "refresh_token", **{name: tokens[name] for name in ("client_id", "refresh_token")}}
        return await self.web.post("/token", data=form | changes)

    async def tokens(self, level="stage", **metadata):
        client_id = await self.client_id(**metadata)
        redeemed = await self.redeem(client_id, await self.code(client_id, "--access", level))
        return redeemed.json() | {"client_id": client_id}

    async def post(self, tokens, message=INITIALIZE, headers=()):
        return await self.web.post(
            "/mcp", json=message, headers=ACCEPT | bearer(tokens["access_token"]) | dict(headers)
        )

    async def accepts(self, tokens):
        return (await self.post(tokens)).status_code != 401

    def assistant(self, tokens, headers=(), **options):
        return connected(transport(self.address, headers=bearer(tokens["access_token"]) | dict(headers)), **options)

    async def pair_browser(self, path="/review/"):
        return await self.paired(await self.follow(await self.web.get(path)))


@contextmanager
def dead_address():
    """Ours, and refusing connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield address_of(reserved)


@asynccontextmanager
async def gateway_at(upstream, **variables):
    listener = free_listener()
    with dead_address() as nowhere:
        environ = {
            "BASE_URL": address_of(listener),
            "WAVE_MCP_HTTP_TOKEN": TOKEN,
            "WAVE_GATEWAY_UPSTREAM_URL": f"{upstream or nowhere}/mcp",
        }
        config = Config.read(Settings.from_environ(environ | variables))
        async with served(Gateway(config), listener) as address, loopback_client(base_url=address) as web:
            yield Visitor(address, web)
