"""Runs MCP's official checkers: `uv run python -m benchmarks.protocol_checks`. Needs Node.js 26.

The conformance suite can't send a token, so it goes through a loopback proxy that adds one and changes nothing else.
The Inspector lists the tools over stdio with --strict, in both protocol eras.
"""

import asyncio
import os
import re
import secrets
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.responses import StreamingResponse
from starlette.routing import Route

from tests.server.serving import loopback_client, served, started
from tests.support import COMMAND

CONFORMANCE = ("@modelcontextprotocol/conformance@0.1.16", "conformance")
INSPECTOR = ("@modelcontextprotocol/inspector@2.19.0", "mcp-inspector")
SCENARIOS = [
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
]


def token_adding_proxy(upstream, token):
    async def relay(request):
        headers = [*request.headers.items(), ("authorization", f"Bearer {token}")]
        onward = upstream.build_request(request.method, "/mcp", headers=headers, content=await request.body())
        answer = await upstream.send(onward, stream=True)
        kept = {name: value for name, value in answer.headers.items() if name not in ("date", "transfer-encoding")}
        return StreamingResponse(answer.aiter_raw(), answer.status_code, kept, background=BackgroundTask(answer.aclose))

    return Starlette(routes=[Route("/mcp", relay, methods=["GET", "POST", "DELETE"])])


async def passes(label, checker, arguments, expected, folder):
    package, program = checker
    run = await asyncio.create_subprocess_exec(
        *[shutil.which("npx") or "npx", "--yes", "--loglevel=error", "-p", package, program, *arguments],
        cwd=folder,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output = (await run.communicate())[0].decode()
    passed = run.returncode == 0 and bool(re.search(expected, output))
    print(f"pass  {label}" if passed else f"FAIL  {label}\n{output[-4000:]}", flush=True)
    return passed


async def all_pass(folder):
    token = secrets.token_hex(32)
    # Nothing here calls a tool. Even so, the server gets an empty folder and no keyring.
    settings = {"WAVE_MCP_CONFIG_DIR": folder, "WAVE_MCP_SECRET_STORE": "file"}
    environ = {name: value for name, value in os.environ.items() if not name.startswith("WAVE_")} | settings
    results = []
    with started([*COMMAND, "serve", "--http"], environ | {"WAVE_MCP_HTTP_TOKEN": token, "WAVE_MCP_PORT": "0"}) as mcp:
        async with (
            loopback_client(base_url=mcp.address) as upstream,
            served(token_adding_proxy(upstream, token)) as proxy,
        ):
            for scenario in SCENARIOS:
                arguments = ["server", "--url", f"{proxy}/mcp", "--scenario", scenario]
                results.append(
                    await passes(scenario, CONFORMANCE, arguments, r"Passed: [1-9]\d*/\d+, 0 failed", folder)
                )
    server = str(Path(sysconfig.get_path("scripts"), "waveapps-mcp"))
    variables = [word for name, value in settings.items() for word in ("-e", f"{name}={value}")]
    for era in ("legacy", "modern"):
        arguments = ["--cli", server, *variables, "--method", "tools/list", "--strict", "--protocol-era", era]
        arguments += ["--connect-timeout", "90000"]  # This checks the schemas, not how busy the machine is.
        results.append(await passes(f"inspector --strict, {era}", INSPECTOR, arguments, "wave_whoami", folder))
    return all(results)


def main():
    with tempfile.TemporaryDirectory() as folder:
        return not asyncio.run(all_pass(folder))


if __name__ == "__main__":
    sys.exit(main())
