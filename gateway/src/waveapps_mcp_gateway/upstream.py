"""Passing one request to the server and streaming its answer back. Nothing is cached, and nothing is sent twice."""

import logging
from collections.abc import Callable

import anyio
import httpx2
from starlette.requests import Request
from starlette.types import Send

from waveapps_mcp.server.guard import Refusal, read_body
from waveapps_mcp.server.listening import KEEP_ALIVE_SECONDS
from waveapps_mcp_gateway.config import Config

RECHECK_SECONDS = 1.0
# Named ones only: the caller's token, cookies and claims about itself must never travel on.
_FORWARDED = {b"accept", b"content-type", b"last-event-id", b"sec-fetch-site"}
_NOT_RETURNED = {b"cache-control", b"connection", b"date", b"server", b"set-cookie", b"transfer-encoding"}
_TIMEOUTS = {"connect": 5.0, "pool": 5.0, "write": 30.0, "read": 90.0}  # The server pings an idle stream.

log = logging.getLogger(__name__)


class Upstream:
    def __init__(self, config: Config) -> None:
        self._url = config.upstream_url
        self._authorization = (b"authorization", f"Bearer {config.upstream_token}".encode())
        limits = httpx2.Limits(max_connections=500, keepalive_expiry=KEEP_ALIVE_SECONDS / 2)
        # The bare transport has no cookie jar, follows no redirect and uses no proxy.
        self._transport = httpx2.AsyncHTTPTransport(limits=limits)

    async def relay(
        self, request: Request, send: Send, target: str, identity: tuple[str, str], allowed: Callable[[], bool]
    ) -> None:
        """Until the answer ends, the caller leaves, or `allowed` stops being true. Raises `Refusal` before sending."""
        headers = [(name, value) for name, value in request.headers.raw if name in _FORWARDED or name[:4] == b"mcp-"]
        headers += [self._authorization, (identity[0].encode(), identity[1].encode())]
        content = await read_body(request)
        onward = httpx2.Request(
            request.method, self._url + target, headers=headers, content=content, extensions={"timeout": _TIMEOUTS}
        )
        started = False
        refusal = Refusal(403, "The owner has ended this connection.")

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
                answer = await self._transport.handle_async_request(onward)
                try:
                    _require_accepted(answer)
                    await send({"type": "http.response.start", "status": answer.status_code, "headers": _kept(answer)})
                    started = True
                    async for chunk in answer.aiter_raw():
                        await send({"type": "http.response.body", "body": chunk, "more_body": True})
                finally:
                    with anyio.CancelScope(shield=True):
                        await answer.aclose()
            except Refusal as error:
                refusal = error
            except httpx2.TransportError as error:
                refusal = self._unreachable(error)
            group.cancel_scope.cancel()
        if not started:
            raise refusal
        await send({"type": "http.response.body"})

    async def close(self) -> None:
        await self._transport.aclose()

    def _unreachable(self, error: httpx2.TransportError) -> Refusal:
        log.warning("No answer from the server at %s (%s)", self._url, type(error).__name__)
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.PoolTimeout):
            advice = "Its owner should check that `waveapps-mcp serve --http` is running."
            return Refusal(502, f"The gateway can't reach its server, so nothing was done. {advice}", -32603)
        return Refusal(502, "The server's answer was lost. Check wave_list_changes before repeating a write.", -32603)


def _require_accepted(answer: httpx2.Response) -> None:
    """Passed on, the server's 401 would have the client sign in again and again, for a fault that isn't its own."""
    if answer.status_code == 401:
        problem = (
            "The server refused the gateway's token. Its owner should give both the same WAVE_MCP_HTTP_TOKEN_FILE "
            "or the same secret store, and restart them."
        )
        log.error(problem)
        raise Refusal(502, problem, -32603)


def _kept(answer: httpx2.Response) -> list[tuple[bytes, bytes]]:
    kept = [(name.lower(), value) for name, value in answer.headers.raw if name.lower() not in _NOT_RETURNED]
    return [*kept, (b"cache-control", b"no-store, no-transform")]
