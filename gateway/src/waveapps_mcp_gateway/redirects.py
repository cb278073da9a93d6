"""Where a client may have its authorization code sent, and what the owner should know about the place."""

from collections.abc import Collection

from pydantic import AnyUrl

from waveapps_mcp.core.settings import is_loopback

KNOWN_HOSTS = frozenset({"claude.ai", "claude.com", "chatgpt.com"})
_EDITOR_SCHEMES = ("cursor", "vscode", "vscode-insiders")


def is_local(uri: AnyUrl) -> bool:
    return uri.scheme in _EDITOR_SCHEMES or is_loopback(uri.host or "")


def destination(uri: AnyUrl) -> str:
    """The part that a person should judge it by. A look-alike name shows as punycode."""
    return f"{uri.scheme}://{uri.host}" if uri.scheme in _EDITOR_SCHEMES else uri.host or ""


def problem_with(uri: AnyUrl, allowed_hosts: Collection[str]) -> str | None:
    if not (uri.scheme in ("https", *_EDITOR_SCHEMES) or (uri.scheme == "http" and is_local(uri))):
        return "A redirect URI must use https, or http on loopback."
    if not uri.host or uri.username or uri.password or uri.fragment is not None:
        return "A redirect URI needs a host, and can't have a user name or a fragment."
    if allowed_hosts and uri.host.strip("[]") not in allowed_hosts:
        return f"{uri.host} is not in this gateway's WAVE_GATEWAY_REDIRECT_HOSTS. Its owner can add it."
    return None


def matches(registered: AnyUrl, given: AnyUrl) -> bool:
    """Exactly, but for the port on loopback, which a program picks afresh each time (RFC 8252)."""
    if given.scheme != "http" or not is_local(given):
        return given == registered
    parts = ("scheme", "username", "password", "host", "path", "query", "fragment")
    return all(getattr(given, part) == getattr(registered, part) for part in parts)


def caution(uri: AnyUrl) -> str | None:
    if is_local(uri):
        return "That is a program on the device that is connecting. Any program there could claim this name."
    if uri.host not in KNOWN_HOSTS:
        return "That is not Claude's or ChatGPT's address. Any site could claim this name, so be sure that you know it."
    return None
