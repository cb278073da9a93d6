"""What the benchmarks share: a private home, the three interfaces with a meter on each, and printing."""

import asyncio
import json
import os
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import psutil
from mcp import StdioServerParameters

from tests.server.serving import TOKEN, bearer, started, transport
from tests.support import COMMAND, connected

SAMPLE_SECONDS = 0.02


class Targets:
    """Prints each figure beside its target, as a Markdown table."""

    def __init__(self):
        self.missed = False
        heading("Figure", "Measured", "Target", "Met")

    def at_most(self, name, value, limit, form="{:,}"):
        self.check(name, form.format(value), f"at most {form.format(limit)}", value <= limit)

    def at_least(self, name, value, limit, form="{:,}"):
        self.check(name, form.format(value), f"at least {form.format(limit)}", value >= limit)

    def check(self, name, measured, target, met):
        self.missed |= not met
        row(name, measured, target, "yes" if met else "NO")


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


@contextmanager
def private_home(**variables):
    """The environment of a new user, with no keyring, display or browser. It is this process's own meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        downloads = Path(folder, "Downloads")
        downloads.mkdir()
        # Without cached bytecode, start-up would mostly measure Python's compiler.
        hidden = ("WAVE_", "XDG_", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_", "PYTHONDONTWRITEBYTECODE")
        environ = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
        environ |= {
            "HOME": folder,
            "USERPROFILE": folder,
            "BROWSER": "true",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "WAVE_MCP_CONFIG_DIR": str(Path(folder, "config")),
            "WAVE_MCP_FILES_DIRS": str(downloads),
            **variables,
        }
        with patch.dict(os.environ, environ, clear=True):
            yield environ


@contextmanager
def sandbox_process(*options):
    """The variables of a sandbox in a process of its own, for when the connector runs in this one."""
    with subprocess.Popen([*COMMAND, "sandbox", *map(str, options)], stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["env"]
        finally:
            process.terminate()


@dataclass
class Cost:
    tool: str
    size: int = 0  # Bytes of the result.
    requests: int = 0
    seconds: float = 0
    cpu_seconds: float = 0  # The connector's own.
    megabytes: float = 0  # The connector's peak.

    def observe(self, process, cpu_before=0):
        with suppress(psutil.NoSuchProcess):
            self.megabytes = max(self.megabytes, process.memory_info().rss / 1e6)
            self.cpu_seconds = cpu_seconds(process) - cpu_before


def cpu_seconds(process):
    times = process.cpu_times()
    return times.user + times.system


class Refused(Exception):
    """A tool answered with an error."""


class Interface:
    """Calls tools in a connector process, and keeps what each call cost."""

    def __init__(self, sandbox, start):
        """`start(tool, arguments)` gives the process, its CPU time so far, and the result's text to await."""
        self._sandbox = sandbox
        self._start = start
        self.costs = []

    async def call(self, tool, **arguments):
        cost, requests_before, began = Cost(tool), self._sandbox.request_count, time.perf_counter()
        process, cpu_before, answering = await self._start(tool, arguments)
        answer = asyncio.ensure_future(answering)
        while not answer.done():
            await asyncio.wait([answer], timeout=SAMPLE_SECONDS)
            cost.observe(process, cpu_before)
        cost.seconds = time.perf_counter() - began
        cost.size, cost.requests = len(answer.result().encode()), self._sandbox.request_count - requests_before
        self.costs.append(cost)
        result = json.loads(answer.result())
        if "error" in result:
            raise Refused(f"{tool}: {result['error']}")
        return result


def _through_client(sandbox, client, process):
    async def text(tool, arguments):
        return (await client.call_tool(tool, arguments)).content[0].text

    async def start(tool, arguments):
        return process, cpu_seconds(process), text(tool, arguments)

    return Interface(sandbox, start)


@asynccontextmanager
async def stdio_client(environ, command=COMMAND):
    """A real client whose person accepts every prompt, and the server's process."""
    earlier = set(psutil.Process().children())
    server = StdioServerParameters(command=command[0], args=command[1:], env=environ)
    async with connected(server, person=True) as assistant:
        (process,) = set(psutil.Process().children()) - earlier
        yield assistant.client, process


@asynccontextmanager
async def over_stdio(sandbox, environ):
    async with stdio_client(environ) as (client, process):
        await client.list_tools()
        yield _through_client(sandbox, client, process)


@asynccontextmanager
async def over_http(sandbox, environ):
    with started(
        [*COMMAND, "serve", "--http"], environ | {"WAVE_MCP_HTTP_TOKEN": TOKEN, "WAVE_MCP_PORT": "0"}
    ) as server:
        async with connected(transport(server.address, headers=bearer(TOKEN)), person=True) as assistant:
            await assistant.client.list_tools()
            yield _through_client(sandbox, assistant.client, psutil.Process(server.popen.pid))


@asynccontextmanager
async def over_call(sandbox, environ):
    """A process for each call. Nobody can be asked, so it has the `write` level."""

    async def text(command):
        return (await command.communicate())[0].decode().strip()

    async def start(tool, arguments):
        command = await asyncio.create_subprocess_exec(
            *COMMAND, "call", tool, json.dumps(arguments),
            env=environ | {"WAVE_MCP_ACCESS": "write"}, stdout=subprocess.PIPE,
        )  # fmt: skip
        return psutil.Process(command.pid), 0, text(command)

    yield Interface(sandbox, start)
