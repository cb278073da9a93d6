"""Streamable HTTP at /mcp, in both protocol eras, always behind a bearer token."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Self
from urllib.parse import unquote

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect, Request
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings, is_loopback
from waveapps_mcp.core.text import visible
from waveapps_mcp.server.app import Context, WaveServer, client_name
from waveapps_mcp.server.guard import (
    Refusal,
    host_names_setting,
    read_body,
    replaying,
    require_known_host,
    require_token,
)
from waveapps_mcp.server.listening import WebServer, address_of, open_listener, port_setting
from waveapps_mcp.server.relayed import AGENT_HEADER, DEFAULT_PORT, MCP_PATH, OWNER_HEADER, REVIEW_PATH, Agent
from waveapps_mcp.server.token import configured_token, stored_token
from waveapps_mcp.session.hints import command
from waveapps_mcp.tools.caller import Caller
lazy from waveapps_mcp.review.app import review_app

IDLE_SECONDS = 30 * 60.0
_AGENT = "waveapps_mcp.agent"


@dataclass(frozen=True)
class HttpSettings:
    bind: str
    port: int
    host_names: frozenset[str]
    token: str = field(repr=False)
    token_command: str | None  # What prints the token, when it is one that we generated.

    @classmethod
    def read(cls, settings: Settings) -> Self:
        bind = settings.environ.get("WAVE_MCP_BIND", "127.0.0.1")
        port = port_setting(settings, "WAVE_MCP_PORT", DEFAULT_PORT)
        names = host_names_setting(settings, "WAVE_MCP_ALLOWED_HOSTS") | {bind.lower()}
        token = configured_token(settings)
        if not token and not is_loopback(bind):
            raise ConfigurationError(
                f"WAVE_MCP_BIND is {bind}, which other machines can reach, so it needs a token that you chose. "
                "Set WAVE_MCP_HTTP_TOKEN or WAVE_MCP_HTTP_TOKEN_FILE; `openssl rand -hex 32` makes a good one."
            )
        return cls(bind, port, names, token or stored_token(settings), None if token else command(settings, "token"))


class HttpApp:
    def __init__(self, settings: Settings, http: HttpSettings) -> None:
        self._http = http
        self._server = WaveServer(settings, self._identify)
        # The SDK's own Host check is left off: it knows nothing of the address that a request arrived at.
        self._sessions = StreamableHTTPSessionManager(self._server.mcp, session_idle_timeout=IDLE_SECONDS)
        self._review_pages: dict[str, ASGIApp] = {}  # One for each of the owner's browsers.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await Router(lifespan=self._lifespan)(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            app = self._app_for(request)
            require_token(request, self._http.token)
            require_known_host(request, self._http.host_names)
            body = await read_body(request)
            _note_agent(request)
        except Refusal as refusal:
            await refusal.response(scope, receive, send)
        except ClientDisconnect:
            pass
        else:
            await app(scope, replaying(body, receive), send)

    @asynccontextmanager
    async def _lifespan(self, app: object) -> AsyncIterator[None]:
        async with self._sessions.run():
            yield

    def _app_for(self, request: Request) -> ASGIApp:
        path, owner = request.scope["path"], request.headers.get(OWNER_HEADER)
        if owner is None and path in (MCP_PATH, f"{MCP_PATH}/"):
            return self._sessions.handle_request
        if owner and AGENT_HEADER not in request.headers and path.startswith(f"{REVIEW_PATH}/"):
            return partial(self._review, unquote(owner))
        raise Refusal(404, f"Nothing is here. MCP is served at {MCP_PATH}.")

    async def _review(self, approver: str, scope: Scope, receive: Receive, send: Send) -> None:
        if approver not in self._review_pages:
            self._review_pages[approver] = review_app(lambda: self._server.calls.runtime, approver)
        await self._review_pages[approver]({**scope, "root_path": REVIEW_PATH}, receive, send)

    def _identify(self, context: Context) -> Caller:
        """From each request and never from its session, so that no level outlasts the token that carried it."""
        assert context.request
        own_level = self._server.settings.access
        agent: Agent | None = context.request.scope[_AGENT]
        if agent is None:
            return Caller(client_name(context), own_level, "http")
        name = f"{visible(agent.name)[:80]} (agent {agent.id})"
        return Caller(name, min(agent.access, own_level), "gateway", agent.review_url)


def _note_agent(request: Request) -> None:
    header = request.headers.get(AGENT_HEADER)
    try:
        agent = None if header is None else Agent.from_header(header)
    except ValueError, RecursionError:
        raise Refusal(400, f"{AGENT_HEADER} can't be read. Run the same version of gateway and server.") from None
    request.scope[_AGENT] = agent
    # The SDK lets only the user who opened a session use it. To anyone else it doesn't exist.
    holder = f"agent {agent.id} at {agent.access}" if agent else "owner"
    request.scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=holder, scopes=[]))


def serve_http(settings: Settings, http: HttpSettings) -> None:
    server = WebServer(HttpApp(settings, http))
    with open_listener(http.bind, http.port, "WAVE_MCP_BIND or WAVE_MCP_PORT") as listener:
        hint = f" ({http.token_command} prints the bearer token)" if http.token_command else ""
        print(f"Serving MCP at {address_of(listener)}{MCP_PATH}{hint}", file=sys.stderr, flush=True)
        server.run([listener])
