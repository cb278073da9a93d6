"""What every request passes through: the log, the limit on requests at once, latency and faults."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .faults import Fault, Faults
from .traffic import LoggedRequest, log_entry
from .wire import decode, encode, json_response
from .world import World

ERROR_PAGE = "<!DOCTYPE html><html><head><title>Error</title></head><body><h1>Something went wrong</h1></body></html>"


@dataclass(eq=False, repr=False)
class Site(World):
    """The world, and how it behaves as a server."""

    latency_ms: float = 0
    max_in_flight: int = 2
    in_flight: int = 0
    peak_in_flight: int = 0
    request_count: int = 0
    requests: deque[LoggedRequest] = field(default_factory=lambda: deque(maxlen=20_000))
    faults: Faults = field(init=False)
    drop_connection: Callable[[Scope], None] = field(init=False)

    def __post_init__(self) -> None:
        self.faults = Faults(self.sessions)


class Gate:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self.app, self.site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        site, request, started = self.site, Request(scope, receive), time.monotonic()
        try:
            body = await request.body()
        except ClientDisconnect:
            return
        entry = log_entry(request, body)
        site.requests.append(entry)
        site.request_count += 1
        site.in_flight += entry.is_api
        site.peak_in_flight = max(site.peak_in_flight, site.in_flight)
        faults: list[Fault] = []
        try:
            if entry.is_api and site.in_flight > site.max_in_flight:
                response: Response | None = _throttled(1)
            else:
                faults = site.faults.striking(entry)
                response = await self._answer(request, body, faults)
                await asyncio.sleep(max(0, site.latency_ms / 1000 - (time.monotonic() - started)))
        finally:
            site.in_flight -= entry.is_api  # Before the answer leaves, or the client's next request could overtake it.
        if response and not any(fault.kind == "cut off" for fault in faults):
            entry.status = response.status_code
            await response(scope, receive, send)
            return
        if response:
            await send({"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers})
            half = response.body[: len(response.body) // 2]
            await send({"type": "http.response.body", "body": half, "more_body": True})
        site.drop_connection(scope)
        await receive()

    async def _answer(self, request: Request, body: bytes, faults: list[Fault]) -> Response | None:
        """The response to send, or None to drop the connection."""
        scope = {**request.scope, "world": self.site}
        for fault in faults:
            if fault.kind != "hang after":
                fault.reached.set()
            match fault.kind:
                case "meanwhile":
                    fault.detail()
                case "hang before" if not await _hang(request, fault):
                    return None
                case "lose request":
                    return None
                case "error before":
                    return _error(fault.detail)
                case "rate limit":
                    return _throttled(fault.detail)
                case "html page":
                    return HTMLResponse(ERROR_PAGE, fault.detail)
                case "refuse" | "deny":
                    scope[fault.kind] = fault.detail
                case "ignore write":
                    scope["world"] = self.site.throwaway_copy()
        response = await self._run(scope, body)
        for fault in faults:
            fault.reached.set()
            match fault.kind:
                case "hang after" if not await _hang(request, fault):
                    return None
                case "lose answer":
                    return None
                case "error after":
                    return _error(fault.detail)
                case "oversize":
                    return StreamingResponse(_padded(bytes(response.body), fault.detail), media_type="application/json")
                case "rewrite" if response.headers.get("content-type") == "application/json":
                    response.body = encode(fault.detail(decode(response.body)))
                    response.headers["content-length"] = str(len(response.body))
        return response

    async def _run(self, scope: Scope, body: bytes) -> Response:
        messages: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": body}

        async def send(message: Message) -> None:
            messages.append(message)

        await self.app(scope, receive, send)
        response = Response(b"".join(message.get("body", b"") for message in messages), messages[0]["status"])
        response.raw_headers = messages[0]["headers"]
        return response


async def _hang(request: Request, fault: Fault) -> bool:
    """Waits, and says whether the client is still there."""
    gone = asyncio.ensure_future(request.receive())
    while not (fault.released or gone.done()):
        await asyncio.wait([gone], timeout=0.01)
    return gone.cancel()


def _error(status: int) -> Response:
    return json_response({"detail": "A server error occurred." if status >= 500 else "The request was denied."}, status)


def _throttled(retry_after: object) -> Response:
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return json_response({"detail": "Request was throttled."}, 429, headers)


def _padded(body: bytes, size: int) -> Iterator[bytes]:
    for sent in range(0, size, 1 << 20):
        yield b" " * min(1 << 20, size - sent)
    yield body
