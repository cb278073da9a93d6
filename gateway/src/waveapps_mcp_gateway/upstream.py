"""Passing one request to the server and streaming its answer back. Nothing is cached, and no POST is sent twice."""

import logging
from collections.abc import Callable
from functools import cached_property

import aiohttp
import anyio
from starlette.requests import Request
from starlette.types import Send

from waveapps_mcp.server.guard import Refusal, read_body
from waveapps_mcp.server.listening import KEEP_ALIVE_SECONDS
from waveapps_mcp_gateway.config import Config

RECHECK_SECONDS = 1.0
# Named ones only: the caller's token, cookies and claims about itself must never travel on.
_FORWARDED = {"accept", "content-type", "last-event-id", "sec-fetch-site"}
_NOT_RETURNED = {b"cache-control", b"connection", b"date", b"server", b"set-cookie", b"transfer-encoding"}
_TIMEOUTS = aiohttp.ClientTimeout(connect=5, sock_read=90)  # The server pings an idle stream.

log = logging.getLogger(__name__)


class Upstream:
    def __init__(self, config: Config) -> None:
        self._url = config.upstream_url
        self._token = config.upstream_token

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """Not httpx, whose own work would be half of what the gateway adds to a call."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=500, keepalive_timeout=KEEP_ALIVE_SECONDS / 2),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Authorization": f"Bearer {self._token}"},
            auto_decompress=False,
            skip_auto_headers=["Accept-Encoding"],
            timeout=_TIMEOUTS,
        )

    async def relay(
        self, request: Request, send: Send, target: str, identity: tuple[str, str], allowed: Callable[[], bool]
    ) -> None:
        """Until the answer ends, the caller leaves, or `allowed` stops being true. Raises `Refusal` before sending."""
        headers = [*filter(_is_forwarded, request.headers.items()), identity]
        content = await read_body(request)
        started = False
        refusal = Refusal(403, "The owner has ended this connection.")
        if not allowed():  # The caller decides how long its body takes to arrive.
            raise refusal

        async def watch(scope: anyio.CancelScope) -> None:
            while True:
                with anyio.move_on_after(RECHECK_SECONDS):
                    if (await request.receive())["type"] == "http.disconnect":
                        break
                if not allowed():
                    break
            scope.cancel()

        async with anyio.create_task_group() as group:
            group.start_soon(watch, group.cancel_scope)
            try:
                async with self._session.request(
                    request.method, self._url + target, headers=headers, data=content or None, allow_redirects=False
                ) as answer:
                    _require_accepted(answer)
                    await send({"type": "http.response.start", "status": answer.status, "headers": _kept(answer)})
                    started = True
                    async for chunk in answer.content.iter_any():
                        await send({"type": "http.response.body", "body": chunk, "more_body": True})
            except Refusal as error:
                refusal = error
            except aiohttp.ClientError as error:
                refusal = self._unreachable(error)
            group.cancel_scope.cancel()
        if not started:
            raise refusal
        await send({"type": "http.response.body"})

    async def close(self) -> None:
        await self._session.close()

    def _unreachable(self, error: aiohttp.ClientError) -> Refusal:
        log.warning("No answer from the server at %s (%s)", self._url, type(error).__name__)
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            advice = "Its owner should check that `waveapps-mcp serve --http` is running."
            return Refusal(502, f"The gateway can't reach its server, so nothing was done. {advice}", -32603)
        return Refusal(502, "The server's answer was lost. Check wave_list_changes before repeating a write.", -32603)


def _is_forwarded(header: tuple[str, str]) -> bool:
    name, value = header
    return (name in _FORWARDED or name.startswith("mcp-")) and value.isprintable()


def _require_accepted(answer: aiohttp.ClientResponse) -> None:
    """Passed on, the server's 401 would have the client sign in again and again, for a fault that isn't its own."""
    if answer.status == 401:
        problem = (
            "The server refused the gateway's token. Its owner should give both the same WAVE_MCP_HTTP_TOKEN_FILE "
            "or the same secret store, and restart them."
        )
        log.error(problem)
        raise Refusal(502, problem, -32603)


def _kept(answer: aiohttp.ClientResponse) -> list[tuple[bytes, bytes]]:
    kept = [(name.lower(), value) for name, value in answer.raw_headers if name.lower() not in _NOT_RETURNED]
    return [*kept, (b"cache-control", b"no-store, no-transform")]
