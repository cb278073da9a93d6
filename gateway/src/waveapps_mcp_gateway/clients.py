"""Clients that have registered themselves. A registration grants nothing."""

import time
from collections.abc import Collection

from mcp.server.auth.provider import RegistrationError
from mcp.shared.auth import InvalidRedirectUriError, InvalidScopeError, OAuthClientInformationFull
from pydantic import AnyUrl

from waveapps_mcp.core.text import visible
from waveapps_mcp_gateway import redirects
from waveapps_mcp_gateway.levels import SCOPES, highest, scopes_up_to
from waveapps_mcp_gateway.state import State

_KEPT = {"client_id", "client_name", "redirect_uris", "scope", "grant_types", "token_endpoint_auth_method"}


class Client(OAuthClientInformationFull):
    """Its `client_secret` is the digest of the real one."""

    @property
    def name(self) -> str:
        return " ".join(visible(self.client_name or "").split())[:60] or "An unnamed client"

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        if redirect_uri is None:
            return super().validate_redirect_uri(None)
        if not any(redirects.matches(registered, redirect_uri) for registered in self.redirect_uris or []):
            raise InvalidRedirectUriError("That redirect URI is not one that this client registered.")
        return redirect_uri

    def validate_scope(self, requested_scope: str | None) -> list[str]:
        """The levels on offer. Clients add scopes of their own, such as offline_access, which mean nothing here."""
        asked = (requested_scope or "").split()
        if any(scope.startswith("wave:") and scope not in SCOPES for scope in asked):
            raise InvalidScopeError(f"The scopes are {', '.join(SCOPES)}.")
        return scopes_up_to(min(highest(asked), highest((self.scope or "").split())))


class Clients:
    def __init__(self, state: State, redirect_hosts: Collection[str]) -> None:
        self._state = state
        self._redirect_hosts = redirect_hosts

    def register(self, given: OAuthClientInformationFull) -> None:
        for uri in given.redirect_uris or []:
            if problem := redirects.problem_with(uri, self._redirect_hosts):
                raise RegistrationError("invalid_redirect_uri", problem)
        secret = given.client_secret and self._state.digest(given.client_secret)
        body = Client(**given.model_dump(include=_KEPT), client_secret=secret).model_dump_json(exclude_none=True)
        self._state.tidy()
        self._state.run("INSERT INTO clients VALUES (?, ?, ?, 0)", given.client_id, body, time.time())

    def get(self, client_id: str) -> Client | None:
        for row in self._state.run("SELECT body FROM clients WHERE id = ?", client_id):
            client = Client.model_validate_json(row["body"])
            # The list of hosts may be newer than the registration.
            client.redirect_uris = [
                uri for uri in client.redirect_uris or [] if not redirects.problem_with(uri, self._redirect_hosts)
            ]
            return client
        return None

    def keep(self, client_id: str) -> None:
        """For good, once the owner has approved it: ChatGPT never registers a second time."""
        self._state.run("UPDATE clients SET approved = 1 WHERE id = ?", client_id)
