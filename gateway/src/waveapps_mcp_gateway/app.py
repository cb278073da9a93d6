"""The gateway as a web app: /mcp for clients with a token, /review for the owner's browser, and OAuth for the rest."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from urllib.parse import quote

from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from waveapps_mcp.core.errors import ConfigurationError, ConnectorError, NotAllowed, NotFound
from waveapps_mcp.core.settings import is_loopback
from waveapps_mcp.server.guard import Refusal, bearer_token, host_name
from waveapps_mcp.server.relayed import AGENT_HEADER, MCP_PATH, OWNER_HEADER, REVIEW_PATH, Agent
from waveapps_mcp_gateway import pages, redirects
from waveapps_mcp_gateway.config import Config
from waveapps_mcp_gateway.consent import Consent
from waveapps_mcp_gateway.grants import Grant, Kind
from waveapps_mcp_gateway.levels import SCOPES, highest
from waveapps_mcp_gateway.limits import Limit
from waveapps_mcp_gateway.oauth import RESOURCE_METADATA_PATH, OAuthEndpoints
from waveapps_mcp_gateway.provider import Provider
from waveapps_mcp_gateway.state import State
from waveapps_mcp_gateway.upstream import Upstream

MAX_FORM_BYTES = 16 * 1024
# One plain segment, so that no path can climb out of the review page while carrying the server's token.
_REVIEW_PAGE = re.compile(rf"{REVIEW_PATH}/(\w[\w.-]*)?", re.ASCII)
_STATUSES: dict[type[Exception], int] = {NotAllowed: 403, NotFound: 404, ConfigurationError: 502}


class Gateway:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._state = State(config.state_dir, config.signing_key)
        self._provider = Provider(config, self._state)
        self._upstream = Upstream(config)
        self._origins = {host_name(config.base_url), *redirects.KNOWN_HOSTS, *config.redirect_hosts}
        pairing_limit = Limit()
        self._consent = Consent(self._provider, pairing_limit)
        site = Starlette(
            routes=[
                Route("/", lambda request: pages.page("home.html", resource=config.resource)),
                Route(REVIEW_PATH, RedirectResponse(config.review_url, 303)),
                *OAuthEndpoints(self._provider, pairing_limit).routes(),
                *self._consent.routes(),
                *pages.static_routes(),
            ],
            exception_handlers={ConnectorError: lambda request, error: _problem(error)},
            lifespan=self._lifespan,
        )
        site.router.redirect_slashes = False  # Such a redirect is built from a Host header that anyone can write.
        self._site = RequestBodyLimitMiddleware(site, MAX_FORM_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        try:
            if path in (MCP_PATH, f"{MCP_PATH}/"):
                await self._mcp(Request(scope, receive), send)
            elif _REVIEW_PAGE.fullmatch(path):
                await self._review(Request(scope, receive), send)
            else:
                await self._site(scope, receive, send)
        except Refusal as refusal:
            for_person = path.startswith(REVIEW_PATH)
            response = pages.problem(refusal.response.status_code, str(refusal)) if for_person else refusal.response
            await response(scope, receive, send)
        except ConnectorError as error:
            await _problem(error)(scope, receive, send)
        except ClientDisconnect:
            pass

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self._upstream.close()
            self._state.close()

    async def _mcp(self, request: Request, send: Send) -> None:
        secret = bearer_token(request)
        token = self._provider.admitted(secret, Kind.ACCESS)
        if token is None:
            raise self._challenge(had_token=bool(secret))
        for origin in map(host_name, request.headers.getlist("origin")):
            if not (origin in self._origins or is_loopback(origin)):
                raise Refusal(403, "This Origin is not allowed. The owner can list it in WAVE_GATEWAY_REDIRECT_HOSTS.")
        agent = Agent(token.grant.id, token.grant.name, highest(token.details["scopes"]), self._config.review_url)
        await self._relay(request, send, MCP_PATH, token.grant, (AGENT_HEADER, agent.to_header()))

    async def _review(self, request: Request, send: Send) -> None:
        query = quote(request.scope["query_string"][:2000], safe="&=%+")
        target = request.scope["path"] + (f"?{query}" if query else "")
        if bearer_token(request):
            raise NotAllowed("This page is for the owner's browser. No token opens it.")
        self._consent.require_own_page(request)
        if browser := self._consent.owner(request):
            who = f"{browser.email or 'the owner'}, on the gateway's review page (browser {browser.id})"
            await self._relay(request, send, target, browser, (OWNER_HEADER, quote(who)))
        elif request.method == "GET":
            await self._consent.sign_in(request, target)(request.scope, request.receive, send)
        else:
            raise NotAllowed("This browser isn't signed in, so nothing was done. Open the review page again.")

    async def _relay(self, request: Request, send: Send, target: str, grant: Grant, identity: tuple[str, str]) -> None:
        grants = self._provider.grants
        grants.note_use(grant)
        await self._upstream.relay(request, send, target, identity, partial(grants.stands, grant.id))

    def _challenge(self, *, had_token: bool) -> Refusal:
        # A client asks for the scopes named here. With all four, the choice is the owner's.
        metadata = f"{self._config.base_url}{RESOURCE_METADATA_PATH}{MCP_PATH}"
        error = 'error="invalid_token", ' if had_token else ""
        challenge = f'Bearer {error}resource_metadata="{metadata}", scope="{" ".join(SCOPES)}"'
        problem = "That token has expired or was revoked" if had_token else "A token is required"
        return Refusal(401, f"{problem}. Connect with OAuth.", -32001, {"WWW-Authenticate": challenge})


def _problem(error: Exception) -> Response:
    return pages.problem(_STATUSES.get(type(error), 400), str(error))
