"""The review page on loopback, behind a secret address that only the person's browser is given."""

import asyncio
import math
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from waveapps_mcp.core.desktop import open_in_browser
from waveapps_mcp.review.app import HEADERS, review_app
from waveapps_mcp.tools.runtime import Runtime

APPROVER = "a person on the review page"
REOPEN_SECONDS = 20.0  # Several changes staged in a row open one tab, which lists them all.


class _GuestServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the program that this page is part of."""
        yield


class LocalReview:
    def __init__(self, runtime: Runtime) -> None:
        self._environ = runtime.settings.environ
        self._secret = secrets.token_urlsafe(32)
        self._tickets: set[str] = set()
        self._opened_at = -math.inf
        listener = socket.create_server(("127.0.0.1", 0))
        self._origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        # The secret is in the path, not in a cookie, because a cookie goes to every port of 127.0.0.1.
        app = Starlette(
            routes=[
                Route("/open/{ticket}", self._redeem),
                Mount(f"/{self._secret}", review_app(lambda: runtime, APPROVER)),
            ],
            middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
        )
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=2)
        self._server = _GuestServer(config)
        self._serving = asyncio.create_task(self._server.serve([listener]))

    @property
    def url(self) -> str:
        return f"{self._origin}/{self._secret}/"

    async def show(self) -> None:
        """A browser's command line is visible to other users, so it gets a link that works once."""
        if time.monotonic() - self._opened_at > REOPEN_SECONDS:
            self._opened_at = time.monotonic()
            self._tickets.add(ticket := secrets.token_urlsafe(32))
            await asyncio.to_thread(open_in_browser, f"{self._origin}/open/{ticket}", self._environ)

    async def close(self) -> None:
        self._server.should_exit = True
        await self._serving

    async def _redeem(self, request: Request) -> Response:
        if request.path_params["ticket"] not in self._tickets:
            return PlainTextResponse("This link has been used. Run `waveapps-mcp review` for a new one.", 403, HEADERS)
        self._tickets.remove(request.path_params["ticket"])
        return RedirectResponse(self.url, 303, HEADERS)
