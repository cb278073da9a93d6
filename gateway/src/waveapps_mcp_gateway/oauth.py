"""The OAuth endpoints: the SDK's handlers, with the checks that they leave to us."""

import base64
import hmac
from urllib.parse import parse_qs, unquote, urlsplit

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import AuthenticationError, ClientAuthenticator
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.routes import build_metadata, cors_middleware
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyHttpUrl, AnyUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from waveapps_mcp.server.relayed import MCP_PATH
from waveapps_mcp_gateway import pages, redirects
from waveapps_mcp_gateway.levels import SCOPES
from waveapps_mcp_gateway.limits import RETRY_AFTER, Limit
from waveapps_mcp_gateway.provider import CONSENT_PATH, Provider

RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource"


class DigestAuthenticator(ClientAuthenticator):
    """The SDK's own needs each client's secret in the clear."""

    provider: Provider

    async def authenticate_request(self, request: Request) -> OAuthClientInformationFull:
        form = await request.form()
        client_id, secret = str(form.get("client_id", "")), str(form.get("client_secret", ""))
        scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            try:
                client_id, secret = map(unquote, base64.b64decode(encoded).decode().split(":", 1))
            except ValueError:
                raise AuthenticationError("The Basic header can't be read.") from None
        client = self.provider.clients.get(client_id)
        digest = self.provider.state.digest(secret)
        if client is None or not hmac.compare_digest(client.client_secret or digest, digest):
            raise AuthenticationError("Unknown client, or wrong secret. Register again.")
        return client


class OAuthEndpoints:
    def __init__(self, provider: Provider, pairing_limit: Limit) -> None:
        self._provider = provider
        self._config = provider.config
        self._pairing_limit = pairing_limit
        self._registration_limit = Limit()
        self._authenticator = DigestAuthenticator(provider)

    def routes(self) -> list[Route]:
        for_programs = [
            ("/.well-known/oauth-authorization-server", "GET", self._server_metadata),
            (RESOURCE_METADATA_PATH, "GET", self._resource_metadata),
            (RESOURCE_METADATA_PATH + MCP_PATH, "GET", self._resource_metadata),
            ("/register", "POST", self._register),
            ("/token", "POST", self._token),
            ("/revoke", "POST", RevocationHandler(self._provider, self._authenticator).handle),
        ]
        return [
            Route("/authorize", self._authorize, methods=["GET", "POST"]),
            *(
                Route(path, cors_middleware(handle, [method]), methods=[method, "OPTIONS"])
                for path, method, handle in for_programs
            ),
        ]

    async def _server_metadata(self, request: Request) -> Response:
        registration = ClientRegistrationOptions(enabled=True, valid_scopes=list(SCOPES))
        issuer = self._config.base_url  # As text, because a parsed one gains a slash, and clients compare exactly.
        metadata = build_metadata(AnyHttpUrl(issuer), None, registration, RevocationOptions(enabled=True))
        ours = {"issuer": issuer, "authorization_response_iss_parameter_supported": True}
        return JSONResponse(metadata.model_dump(mode="json", exclude_none=True) | ours)

    async def _resource_metadata(self, request: Request) -> Response:
        return JSONResponse(
            {
                "resource": self._config.resource,
                "resource_name": "waveapps-mcp",
                "authorization_servers": [self._config.base_url],
                "scopes_supported": list(SCOPES),
                "bearer_methods_supported": ["header"],
            }
        )

    async def _register(self, request: Request) -> Response:
        if not self._registration_limit.admits(request):
            return _error(429, "temporarily_unavailable", "Too many registrations. Try in ten minutes.", RETRY_AFTER)
        options = ClientRegistrationOptions(enabled=True, default_scopes=list(SCOPES))
        response = await RegistrationHandler(self._provider, options).handle(request)
        response.headers["Cache-Control"] = "no-store"
        return response

    async def _authorize(self, request: Request) -> Response:
        if not self._pairing_limit.admits(request):
            return pages.too_many()
        response = await AuthorizationHandler(self._provider).handle(request)
        location = response.headers.get("location")
        if location is None:
            return pages.problem(
                400,
                "This client isn't registered here, or asked to be sent back to an address that it didn't register. "
                "Remove the connector from your assistant and add it again.",
            )
        if location.startswith(f"{self._config.base_url}{CONSENT_PATH}?request="):
            return response
        # An error. Anyone can register, so passing it on unseen would let them bounce visitors to any site.
        back = AnyUrl(location)
        if redirects.is_local(back) or back.host in redirects.KNOWN_HOSTS | self._config.redirect_hosts:
            return RedirectResponse(construct_redirect_uri(location, iss=self._config.base_url), 302, pages.HEADERS)
        error = parse_qs(urlsplit(location).query)
        reason = f"{error['error'][-1]}: {error['error_description'][-1]}"
        return pages.problem(400, f"The client's request can't be used. Tell its maker this. {reason}")

    async def _token(self, request: Request) -> Response:
        resources = (await request.form()).getlist("resource")
        if not all(self._config.is_resource(str(each)) for each in resources if each):
            return _error(400, "invalid_target", f"This gateway issues tokens only for {self._config.resource}.", {})
        response: Response = await TokenHandler(self._provider, self._authenticator).handle(request)
        return response


def _error(status: int, error: str, description: str, headers: dict[str, str]) -> Response:
    return JSONResponse({"error": error, "error_description": description}, status, headers)
