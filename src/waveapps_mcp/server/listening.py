"""Running a web app until SIGINT or SIGTERM. The HTTP transport and the gateway both do."""

import asyncio
import math
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
import uvicorn
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings

GRACE_SECONDS = 5
KEEP_ALIVE_SECONDS = 120  # Longer than proxies keep theirs, so that none sends a write down a closing connection.


def port_setting(settings: Settings, variable: str, default: int, lowest: int = 0) -> int:
    given = settings.environ.get(variable, str(default))
    if not (given.isascii() and given.isdigit() and len(given) <= 5 and lowest <= int(given) <= 65535):
        raise ConfigurationError(f"{variable} is {given[:40]!r}. Set it to a port from {lowest} to 65535.")
    return int(given)


def open_listener(host: str, port: int, variables: str) -> socket.socket:
    host = host.strip("[]")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise ConfigurationError(f"Can't listen on {host} port {port}: {error}. Change {variables}.") from None
    # asyncio sets this only on sockets that it made. Without it every answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class WebServer(uvicorn.Server):
    """At a stop, event streams end at once and calls under way get a few seconds to answer."""

    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            self._handle,
            interface="asgi3",
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,  # OAuth puts codes in query strings.
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=GRACE_SECONDS + 2,
        )
        super().__init__(config)
        self._app = app
        self._open: dict[anyio.CancelScope, str] = {}
        self._stopped_at = math.inf

    def stop(self) -> None:
        self.should_exit = True
        # A signal calls this outside any task, where anyio can't always tell which loop is running.
        self._stopped_at = min(self._stopped_at, asyncio.get_running_loop().time())
        for request, method in self._open.items():
            request.deadline = self._deadline(method)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn's own would cut off the answers under way, then die of the signal before we have tidied up."""
        loop = asyncio.get_running_loop()
        previous = {
            number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(self.stop))
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _deadline(self, method: str) -> float:
        return self._stopped_at + (0 if method == "GET" else GRACE_SECONDS)

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        last: Message | None = None

        async def watched(message: Message) -> None:
            nonlocal last
            await send(message)
            last = message

        with anyio.CancelScope(deadline=self._deadline(scope["method"])) as request:
            self._open[request] = scope["method"]
            try:
                await self._app(scope, receive, watched)
                return
            finally:
                del self._open[request]
        if last is None:
            await Response("The server is stopping.", 503)(scope, receive, send)
        elif last["type"] == "http.response.start" or last.get("more_body"):
            await send({"type": "http.response.body"})
