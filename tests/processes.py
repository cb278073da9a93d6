"""Server processes that start in milliseconds, forked from one that has done the importing, for tests that kill."""

import asyncio
import multiprocessing
import os

from tests.support import connected
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.server.app import WaveServer

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.preload"])


def start_call(env, tool, arguments, person=True):
    """A process of its own in which a client makes one call."""
    environ = {**os.environ, **env}  # A fork would otherwise have the home of whichever test came first.
    process = _forks.Process(target=_call, args=(environ, tool, arguments, person), daemon=True)
    process.start()
    return process


async def ended(process):
    await asyncio.to_thread(process.join, 60)
    return process.exitcode


async def kill_at(hang, sandbox, process):
    """Kills the process once the fault holds as many requests as it may, and waits for the sandbox to drop them."""
    try:
        await until(lambda: (hang.reached.is_set() and hang.hits == hang.times) or not process.is_alive())
        assert process.is_alive(), "The call ended before it met the fault."
    finally:
        process.kill()
        await ended(process)
    await until(lambda: not sandbox.in_flight)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110 - it comes true in another thread or process
            await asyncio.sleep(0.005)


def _call(env, tool, arguments, person):
    os.environ.update(env)

    async def call():
        async with connected(WaveServer(Settings.from_environ(env)).mcp, person=person) as assistant:
            await assistant.attempt(tool, **arguments)

    asyncio.run(call())
