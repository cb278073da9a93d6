"""The decisions behind the SDK's OAuth endpoints: who is registered, and which codes and tokens are good."""

import logging
import re
from functools import partial

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    TokenError,
    construct_redirect_uri,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

from waveapps_mcp.core.settings import Access
from waveapps_mcp_gateway import redirects
from waveapps_mcp_gateway.approvals import Approval, Approvals, Connecting, new_pairing_code
from waveapps_mcp_gateway.clients import Client, Clients
from waveapps_mcp_gateway.config import Config
from waveapps_mcp_gateway.grants import Grant, Grants, Kind, Token
from waveapps_mcp_gateway.levels import highest, scopes_up_to
from waveapps_mcp_gateway.state import State

CONSENT_PATH = "/consent"
CODE_SECONDS = 120
ACCESS_SECONDS = 3600
REFRESH_SECONDS = 100 * 24 * 3600  # Renewed at each use, and long enough for books that are kept once a quarter.
LONGEST_STATE = 4096

log = logging.getLogger(__name__)


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, config: Config, state: State) -> None:
        self.config = config
        self.state = state
        self.clients = Clients(state, config.redirect_hosts)
        self.approvals = Approvals(state)
        self.grants = Grants(state)
        # For `agents`, which runs without these settings. Nothing is deleted, so a mistyped setting loses nothing.
        for grant in self.grants.all():
            self.grants.note_disabled(grant, self._disabling_setting(grant))

    def admitted(self, secret: str, kind: Kind) -> Token | None:
        token = self.grants.find(secret, kind)
        return token if token and not self._disabling_setting(token.grant) else None

    def _disabling_setting(self, grant: Grant) -> str | None:
        """A grant counts only at its own address, under its own key, and while its approver is still an owner."""
        owners = self.config.google.allowed_emails if self.config.google else ()
        if grant.audience != self.config.resource:
            return "BASE_URL"
        if grant.key_id != self.state.key_id:
            return "JWT_SIGNING_KEY_FILE"
        return None if grant.email in (None, *owners) else "ALLOWED_EMAILS"

    def ask_owner(self, approval: Approval) -> str:
        """The address of the page that does."""
        approval.pairing_code = None if self.config.google else new_pairing_code()
        self.approvals.add(approval)
        return f"{self.config.base_url}{CONSENT_PATH}?request={approval.id}"

    def answer_client(self, approval: Approval, email: str | None) -> str:
        """Where to send the browser, with a code or with the refusal."""
        assert approval.connecting
        client_id, params = approval.connecting.client_id, approval.connecting.params
        answer = {"error": "access_denied"}
        if approval.answer == "yes" and approval.access is not None:
            grant = Grant(
                client_id=client_id,
                name=approval.name,
                redirect_host=redirects.destination(params.redirect_uri),
                access=approval.access,
                audience=self.config.resource,
                email=email,
            )
            kept = params.model_dump(mode="json", exclude={"state", "resource", "scopes"})
            details = kept | {"scopes": scopes_up_to(approval.access)}
            answer = {"code": self.grants.add(grant, Kind.CODE, CODE_SECONDS, details)}
            self.clients.keep(client_id)
            log.info("Connected %r as agent %s, at the level %s", grant.name, grant.id, grant.access)
        return construct_redirect_uri(str(params.redirect_uri), **answer, state=params.state, iss=self.config.base_url)

    async def get_client(self, client_id: str) -> Client | None:
        return self.clients.get(client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        self.clients.register(client_info)

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        assert isinstance(client, Client)
        if params.resource and not self.config.is_resource(params.resource):
            raise AuthorizeError("invalid_target", f"This gateway issues tokens only for {self.config.resource}.")
        if not re.fullmatch(r"[A-Za-z0-9_-]{43}", params.code_challenge):
            raise AuthorizeError("invalid_request", "code_challenge must be an S256 challenge.")
        if len(params.state or "") > LONGEST_STATE:
            raise AuthorizeError("invalid_request", f"state is over {LONGEST_STATE} characters.")
        connecting = Connecting(client_id=client.client_id, params=params)
        return self.ask_owner(Approval(name=client.name, connecting=connecting))

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        token = self.admitted(authorization_code, Kind.CODE)
        if token is None:
            return None
        return AuthorizationCode(
            code=authorization_code, client_id=token.client_id, expires_at=token.expires_at, **token.details
        )

    async def load_refresh_token(self, client: OAuthClientInformationFull, refresh_token: str) -> RefreshToken | None:
        token = self.admitted(refresh_token, Kind.REFRESH)
        return RefreshToken(token=refresh_token, client_id=token.client_id, **token.details) if token else None

    async def load_access_token(self, token: str) -> AccessToken | None:
        found = self.admitted(token, Kind.ACCESS)
        return AccessToken(token=token, client_id=found.client_id, **found.details) if found else None

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return self._exchange(authorization_code.code, Kind.CODE, highest(authorization_code.scopes))

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return self._exchange(refresh_token.token, Kind.REFRESH, highest(scopes))

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        if found := self.grants.find(token.token, Kind.ACCESS if isinstance(token, AccessToken) else Kind.REFRESH):
            self.grants.revoke(found.grant.id)

    def _exchange(self, secret: str, kind: Kind, level: Access) -> OAuthToken:
        with self.state.transaction():
            token = self.admitted(secret, kind)
            if token and self.grants.spend(secret):
                scope, issue = f"wave:{level}", partial(self.grants.issue, token.grant.id)
                return OAuthToken(
                    access_token=issue(Kind.ACCESS, ACCESS_SECONDS, {"scopes": [scope]}),
                    refresh_token=issue(Kind.REFRESH, REFRESH_SECONDS, {"scopes": token.details["scopes"]}),
                    expires_in=ACCESS_SECONDS,
                    scope=scope,
                )
            if token:
                # Two parties have held it, and there is no telling which is the thief.
                self.grants.revoke(token.grant.id)
                log.warning("Revoked agent %s (%r), which used a %s twice", token.grant.id, token.grant.name, kind)
        raise TokenError("invalid_grant", "This was used before, so the connection has ended. Connect again.")
