"""Web servers for tests and benchmarks: on the test's own event loop, or as the real command in a process."""

import asyncio
import re
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx2
from mcp.client.streamable_http import streamable_http_client

from waveapps_mcp.core.settings import Settings
from waveapps_mcp.server.http import HttpApp, HttpSettings
from waveapps_mcp.server.listening import WebServer, address_of, open_listener

TOKEN = "token-for-tests"
ACCEPT = {"Accept": "application/json, text/event-stream"}
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}},
}
LIST_TOOLS = {"jsonrpc": "2.0", "id": 2, "method": "tools/list"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def loopback_client(**options):
    """Loads no certificates, which takes longer than most tests do, and uses no proxy."""
    return httpx2.AsyncClient(verify=False, trust_env=False, timeout=60, **options)


def free_listener():
    return open_listener("127.0.0.1", 0, "the test")


@asynccontextmanager
async def served(app, listener=None):
    listener = listener or free_listener()
    server = WebServer(app)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield address_of(listener)
    finally:
        server.stop()
        await running


def http_server(environ):
    settings = Settings.from_environ({**environ, "WAVE_MCP_HTTP_TOKEN": TOKEN})
    return served(HttpApp(settings, HttpSettings.read(settings)))


@asynccontextmanager
async def transport(address, **options):
    """For `mcp.Client`."""
    async with (
        loopback_client(**options) as http,
        streamable_http_client(f"{address}/mcp", http_client=http) as streams,
    ):
        yield streams


class Process:
    def __init__(self, popen, log):
        self.popen = popen
        self._log = log

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self.output)):
            assert self.popen.poll() is None, self.output
            time.sleep(0.02)
        return found

    @property
    def address(self):
        return self.wait_for(r"(http://[\w.]+:\d+)\b.*\n")[1]


@contextmanager
def started(command, environ):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "output")
        with log.open("wb") as output:
            popen = subprocess.Popen(command, env=environ, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            yield Process(popen, log)
        finally:
            popen.terminate()
            try:
                popen.wait(20)
            finally:
                popen.kill()
