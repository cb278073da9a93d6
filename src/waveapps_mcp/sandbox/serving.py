"""Runs the app on loopback in a thread."""

import asyncio
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Scope

from .gate import Site


@contextmanager
def serve(site: Site, app: ASGIApp, port: int) -> Iterator[None]:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        proxy_headers=False,
        timeout_keep_alive=3600,  # Closing an idle connection could race a client's write and pass for a lost request.
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    connections: set[Any] = server.server_state.connections

    def drop_connection(scope: Scope) -> None:
        for connection in list(connections):
            if connection.client == scope["client"]:
                connection.transport.close()

    # Server.serve() polls for its stop and then sleeps, which would add 0.2 s to every test.
    async def run() -> None:
        await server.startup([listener])
        await stop.wait()
        server.servers[0].close()
        while others := asyncio.all_tasks() - {asyncio.current_task()} or connections:
            for connection in list(connections):
                connection.transport.abort()
            await asyncio.sleep(0.001 if others else 0)

    # asyncio turns Nagle's delay off only on sockets that name their protocol.
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", port))
        listener.listen()
        site.url, site.drop_connection = f"http://127.0.0.1:{listener.getsockname()[1]}", drop_connection
        loop, stop = asyncio.new_event_loop(), asyncio.Event()
        thread = threading.Thread(target=loop.run_until_complete, args=[run()], name="sandbox", daemon=True)
        thread.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(stop.set)
            thread.join()
            loop.close()
