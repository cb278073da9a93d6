"""The checks that come before MCP sees a request: token, Host, Origin and size."""

import hmac
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings, is_loopback

MAX_BODY_BYTES = 1024 * 1024
_DISCARD_BYTES = 8 * MAX_BODY_BYTES  # A client that is still sending when the connection closes never sees the 413.


class Refusal(Exception):
    """An HTTP error in JSON-RPC's shape, which is the one that MCP clients show."""

    def __init__(self, status: int, message: str, code: int = -32000, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        body = {"jsonrpc": "2.0", "error": {"code": code, "message": message}, "id": None}
        self.response = JSONResponse(body, status, headers)


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def require_token(request: Request, token: str) -> None:
    given = bearer_token(request)
    if not hmac.compare_digest(given.encode(), token.encode()):
        challenge = 'Bearer realm="waveapps-mcp"' + (', error="invalid_token"' if given else "")
        advice = "Send `Authorization: Bearer` with WAVE_MCP_HTTP_TOKEN, or with what `waveapps-mcp token` prints."
        problem = "The token is wrong" if given else "A token is required"
        raise Refusal(401, f"{problem}. {advice}", -32001, {"WWW-Authenticate": challenge})


def host_name(address: str) -> str:
    """Of a URL or a Host header, in lower case. Empty if there is none."""
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        return "" if "@" in url.netloc else url.hostname or ""
    except ValueError:
        return ""


def host_names_setting(settings: Settings, variable: str) -> frozenset[str]:
    listed = settings.environ.get(variable, "").replace(",", " ").split()
    if unusable := [entry for entry in listed if not host_name(entry) or "*" in entry]:
        raise ConfigurationError(f"{variable} names {unusable[0]!r}. List whole host names, such as books.example.com.")
    return frozenset(map(host_name, listed))


def require_known_host(request: Request, names: Collection[str]) -> None:
    """Keeps out web pages, among them one whose own name has been pointed at this machine."""
    arrived_at = (request.scope.get("server") or [None])[0]
    for header, values in (
        ("Host", request.headers.getlist("host") or [""]),
        ("Origin", request.headers.getlist("origin")),
    ):
        for name in map(host_name, values):
            if not (is_loopback(name) or name in names or name == arrived_at):
                raise Refusal(403, f"This {header} is not allowed. If it is yours, add it to WAVE_MCP_ALLOWED_HOSTS.")


async def read_body(request: Request, limit: int = MAX_BODY_BYTES) -> bytes:
    declared = request.headers.get("content-length", "")
    size = int(declared) if declared.isdecimal() else 0
    chunks = []
    if size <= _DISCARD_BYTES:
        size = 0
        async for chunk in request.stream():
            size += len(chunk)
            if size <= limit:
                chunks.append(chunk)
            elif size > _DISCARD_BYTES:
                break
    if size > limit:
        advice = "Send less at a time, or give a file by its path."
        raise Refusal(413, f"The request is over {limit:,} bytes. {advice}", -32600, {"Connection": "close"})
    return b"".join(chunks)


def replaying(body: bytes, receive: Receive) -> Receive:
    """Hands a body that was read already to the next app."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
