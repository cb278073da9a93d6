"""Fixtures: a sandbox, and a real MCP client on a server that points at it."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from hypothesis import HealthCheck, settings
from mcp import Client, StdioServerParameters, types

from waveapps_mcp.core.settings import Settings
from waveapps_mcp.sandbox import Sandbox
from waveapps_mcp.server.app import WaveServer
from waveapps_mcp.wave import connection

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

COMMAND = [sys.executable, "-m", "waveapps_mcp"]


def requires(*programs):
    """Skips where a program is missing, except in CI, where that is a failure."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing) and os.environ.get("CI") != "true", reason=f"not installed: {missing}")


class Assistant:
    """An MCP client, as a model would use it."""

    def __init__(self, client, prompts):
        self.client = client
        self.prompts = prompts  # What the person was asked.

    async def attempt(self, tool, **arguments):
        """The result, whether it is an error or not."""
        result = await self.client.call_tool(tool, arguments)
        answer = json.loads(result.content[0].text)
        assert bool(result.is_error) == ("error" in answer)
        return answer

    async def call(self, tool, **arguments):
        answer = await self.attempt(tool, **arguments)
        assert "error" not in answer, answer
        return answer

    async def error(self, tool, **arguments):
        answer = await self.attempt(tool, **arguments)
        assert "error" in answer, answer
        return answer["error"]


@asynccontextmanager
async def connected(server, *, person=None, mode="auto"):
    """`person` answers prompts: True, False (declines), or the form's content. None is a client that can't ask."""
    prompts = []

    async def answer(context, params):
        prompts.append(params.message)
        if person is False:
            return types.ElicitResult(action="decline")
        return types.ElicitResult(action="accept", content={"approve": True} if person is True else person)

    async with Client(server, mode=mode, elicitation_callback=None if person is None else answer) as client:
        yield Assistant(client, prompts)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test, and no process that it starts, sees the real home, keyring, display or Wave settings."""
    for name in list(os.environ):
        if name.startswith(("WAVE_", "XDG_")) or name in ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"):
            monkeypatch.delenv(name)
    (tmp_path / "home" / "Downloads").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setattr(connection, "FIRST_PAUSE_SECONDS", 0.002)
    monkeypatch.setattr("waveapps_mcp.changes.run.SECOND_LOOK_SECONDS", 0)


@pytest.fixture
def downloads(tmp_path):
    """A folder that tools may read."""
    return tmp_path / "home" / "Downloads"


@pytest.fixture
def sandbox():
    """Empty books. A test module that wants history overrides this with `demo_sandbox`."""
    wave = Sandbox.blank()
    with wave.serve():
        yield wave


@pytest.fixture(scope="session")
def demo_sandbox():
    """The seeded businesses, shared by all tests, so for reading only."""
    wave = Sandbox.seeded()
    with wave.serve():
        yield wave


@pytest.fixture
def books(sandbox):
    return sandbox.business


@pytest.fixture
def env(sandbox, tmp_path):
    return {**os.environ, **sandbox.env, "WAVE_MCP_CONFIG_DIR": str(tmp_path / "config")}


@pytest.fixture
def connect(env):
    """`async with connect(person=True, WAVE_MCP_ACCESS="stage") as assistant`. Connections share one journal."""

    def open_client(*, person=None, mode="auto", stdio=False, **variables):
        environ = env | variables
        if stdio:
            server = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=environ)
        else:
            server = WaveServer(Settings.from_environ(environ)).mcp
        return connected(server, person=person, mode=mode)

    return open_client


@pytest.fixture
async def assistant(connect):
    """At the default access level, with nobody there to approve."""
    async with connect() as opened:
        yield opened


@pytest.fixture
async def approved(connect):
    """At the default access level, with a person who says yes to every prompt."""
    async with connect(person=True) as opened:
        yield opened


@pytest.fixture
def cli(env):
    """Runs the command in a process of its own."""

    def run(*arguments, stdin="", **variables):
        return subprocess.run(
            [*COMMAND, *arguments], env=env | variables, input=stdin, capture_output=True, text=True, timeout=120
        )

    return run


@pytest.fixture
async def page():
    """A tab in real Chromium that can reach loopback only. A script error or a blocked resource fails the test."""
    from playwright.async_api import async_playwright

    from waveapps_mcp.session.driver import loopback_only

    problems = []
    async with async_playwright() as playwright:
        no_proxy, hosts = loopback_only("http://127.0.0.1")
        options = {"executable_path": shutil.which("chromium"), "args": [no_proxy, f"{hosts}, EXCLUDE localhost"]}
        tab = await (await playwright.chromium.launch(**options)).new_page()
        tab.on("pageerror", problems.append)
        tab.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
        yield tab
    assert problems == []
