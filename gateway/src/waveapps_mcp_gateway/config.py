"""The gateway's settings, all from environment variables. Every problem is reported at once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import AnyHttpUrl, ValidationError

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings, is_loopback
from waveapps_mcp.server.guard import host_names_setting
from waveapps_mcp.server.listening import port_setting
from waveapps_mcp.server.relayed import DEFAULT_PORT, MCP_PATH, REVIEW_PATH
from waveapps_mcp.server.token import configured_token, secret_in_file, stored_token
from waveapps_mcp_gateway.state import state_dir

SHORTEST_KEY = 32
_GOOGLE_VARIABLES = ("ALLOWED_EMAILS", "GOOGLE_OAUTH_CLIENT_ID", "GOOGLE_OAUTH_CLIENT_SECRET_FILE")


@dataclass(frozen=True)
class GoogleConfig:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    allowed_emails: frozenset[str]


@dataclass(frozen=True)
class Config:
    base_url: str
    host: str
    port: int
    upstream_url: str
    upstream_token: str = field(repr=False)
    state_dir: Path
    signing_key: str = field(repr=False)
    redirect_hosts: frozenset[str]  # Empty allows any.
    google: GoogleConfig | None  # None means pairing.

    @property
    def resource(self) -> str:
        return self.base_url + MCP_PATH

    @property
    def review_url(self) -> str:
        return f"{self.base_url}{REVIEW_PATH}/"

    def is_resource(self, given: str) -> bool:
        try:
            return str(AnyHttpUrl(given)).rstrip("/") in (self.resource, self.base_url)
        except ValidationError:
            return False

    @classmethod
    def read(cls, settings: Settings) -> Self:
        problems = []

        def checked[T](read: Callable[[Settings], T], fallback: T) -> T:
            try:
                return read(settings)
            except ConfigurationError as error:
                problems.append(str(error))
                return fallback

        base_url = checked(_base_url, "")
        # A loopback address has no tunnel in front of it, so it is where we listen.
        direct = AnyHttpUrl(base_url) if base_url.startswith("http://") else None
        default_host = direct.host if direct and direct.host and direct.host != "localhost" else "127.0.0.1"
        default_port = (direct and direct.port) or 8000
        google = None
        if any(variable in settings.environ for variable in (*_GOOGLE_VARIABLES, "WAVE_GATEWAY_OIDC_ISSUER")):
            google = GoogleConfig(
                issuer=checked(_issuer, ""),
                client_id=checked(partial(_for_google, variable="GOOGLE_OAUTH_CLIENT_ID"), ""),
                client_secret=checked(_google_secret, ""),
                allowed_emails=checked(_allowed_emails, frozenset()),
            )
        config = cls(
            base_url=base_url,
            host=settings.environ.get("WAVE_GATEWAY_HOST", default_host),
            port=checked(partial(port_setting, variable="WAVE_GATEWAY_PORT", default=default_port, lowest=1), 0),
            upstream_url=checked(_upstream_url, ""),
            upstream_token=checked(lambda given: configured_token(given) or stored_token(given), ""),
            state_dir=state_dir(settings),
            signing_key=checked(_signing_key, ""),
            redirect_hosts=checked(partial(host_names_setting, variable="WAVE_GATEWAY_REDIRECT_HOSTS"), frozenset()),
            google=google,
        )
        if problems:
            raise ConfigurationError("\n".join(["The gateway can't start:", *(f"- {each}" for each in problems)]))
        return config


def _url(settings: Settings, variable: str, default: str, example: str) -> AnyHttpUrl:
    try:
        url = AnyHttpUrl(settings.environ.get(variable, default).rstrip("/"))
        if not (url.username or url.password or url.query is not None or url.fragment is not None):
            return url
    except ValidationError:
        pass
    problem = "is not a plain web address" if variable in settings.environ else "is not set"
    raise ConfigurationError(f"{variable} {problem}. Set it to one such as {example}.")


def _secure(url: AnyHttpUrl, variable: str) -> str:
    if url.scheme != "https" and not is_loopback(url.host or ""):
        raise ConfigurationError(f"{variable} must start with https://, since tokens travel to it.")
    return str(url).rstrip("/")


def _base_url(settings: Settings) -> str:
    url = _url(settings, "BASE_URL", "", "https://books.example.com, your tunnel's public address")
    if url.path != "/":
        raise ConfigurationError(f"BASE_URL must have no path. Drop {url.path}; clients are given BASE_URL{MCP_PATH}.")
    return _secure(url, "BASE_URL")


def _upstream_url(settings: Settings) -> str:
    default = f"http://127.0.0.1:{port_setting(settings, 'WAVE_MCP_PORT', DEFAULT_PORT) or DEFAULT_PORT}{MCP_PATH}"
    url = str(_url(settings, "WAVE_GATEWAY_UPSTREAM_URL", default, default)).rstrip("/")
    return url.removesuffix(MCP_PATH)


def _issuer(settings: Settings) -> str:
    google = "https://accounts.google.com"
    return _secure(_url(settings, "WAVE_GATEWAY_OIDC_ISSUER", google, google), "WAVE_GATEWAY_OIDC_ISSUER")


def _for_google(settings: Settings, variable: str) -> str:
    if variable not in settings.environ:
        raise ConfigurationError(f"{variable} is not set. Google sign-in needs it; for pairing, unset the others too.")
    return settings.environ[variable]


def _google_secret(settings: Settings) -> str:
    _for_google(settings, "GOOGLE_OAUTH_CLIENT_SECRET_FILE")
    return secret_in_file(settings, "GOOGLE_OAUTH_CLIENT_SECRET_FILE")


def _allowed_emails(settings: Settings) -> frozenset[str]:
    emails = _for_google(settings, "ALLOWED_EMAILS").lower().replace(",", " ").split()
    if not emails or any(email.count("@") != 1 or email.startswith(("@", "*")) for email in emails):
        raise ConfigurationError("ALLOWED_EMAILS must list whole addresses, such as you@example.com, with commas.")
    return frozenset(emails)


def _signing_key(settings: Settings) -> str:
    if "JWT_SIGNING_KEY_FILE" not in settings.environ:
        return ""
    key = secret_in_file(settings, "JWT_SIGNING_KEY_FILE")
    if len(key) < SHORTEST_KEY:
        raise ConfigurationError(
            f"JWT_SIGNING_KEY_FILE holds under {SHORTEST_KEY} characters. Fill it from `openssl rand -hex 32`."
        )
    return key
