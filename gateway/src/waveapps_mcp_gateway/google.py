"""Asking Google, or another OpenID Connect provider, who is at the browser. None of its tokens is kept."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import StarletteIntegration, StarletteOAuth2App
from authlib.oauth2.claims import ClaimsOption

from waveapps_mcp.core.errors import ConfigurationError, NotAllowed
from waveapps_mcp_gateway.config import GoogleConfig

CALLBACK_PATH = "/auth/callback"

log = logging.getLogger(__name__)


class Google:
    def __init__(self, config: GoogleConfig, base_url: str) -> None:
        self._config = config
        self._callback = base_url + CALLBACK_PATH
        self._provider = StarletteOAuth2App(
            StarletteIntegration("google"),
            client_id=config.client_id,
            client_secret=config.client_secret,
            server_metadata_url=f"{config.issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "timeout": 8},
        )

    async def begin(self) -> tuple[str, dict[str, str]]:
        """Where to send the browser, and what to keep for `owner_email`."""
        with _explained():
            begun = await self._provider.create_authorization_url(self._callback, prompt="select_account")
        return begun["url"], {key: begun[key] for key in ("state", "nonce", "code_verifier")}

    async def owner_email(self, code: str, kept: Mapping[str, str]) -> str:
        """Raises `NotAllowed` for anyone but a listed owner."""
        with _explained():
            token = await self._provider.fetch_access_token(
                self._callback, code=code, code_verifier=kept["code_verifier"]
            )
            issuer = self._provider.server_metadata["issuer"]
            required: dict[str, ClaimsOption] = {
                "iss": {"values": [issuer, issuer.removeprefix("https://")]},  # Google uses both spellings.
                "aud": {"essential": True, "value": self._config.client_id},
            }
            claims = dict(await self._provider.parse_id_token(token, kept["nonce"], required) or ())
        email, verified = str(claims.get("email", "")), str(claims.get("email_verified"))
        # Lower-casing can turn a foreign letter into an ASCII one, and so one address into another.
        email = email.lower() if email.isascii() else email
        if verified.lower() != "true" or email not in self._config.allowed_emails:
            log.warning("Refused %r, which is unverified or not in ALLOWED_EMAILS", email)
            raise NotAllowed(
                f"{email or 'That account'} is not a verified address on this gateway's list of owners. "
                "Start again, and choose an account that is in ALLOWED_EMAILS."
            )
        return email


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, httpx2.HTTPError, ValueError, RuntimeError) as error:
        cause = str(getattr(error, "error", None) or type(error).__name__)[:80]  # Its text could quote a token.
        log.warning("Google sign-in failed: %r", cause)
        raise ConfigurationError(
            f"Signing in with Google failed ({cause}). Start again. If it keeps failing, check the gateway's "
            "network, its clock, and its Google client id and secret."
        ) from None
