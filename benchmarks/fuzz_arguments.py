"""Gives each argument of each tool awkward values of its own type, in an otherwise ordinary call.

A finding is an internal error, an error that blames Wave's API, or a write that didn't land as previewed.
"""

import argparse
import asyncio
import logging
import re
import sys

from benchmarks.harness import private_home
from benchmarks.tool_cases import CASES
from tests.support import connected
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.sandbox import Sandbox
from waveapps_mcp.server.app import WaveServer
from waveapps_mcp.tools.publish import all_tools

DAYS = ["2999-12-31", "1900-01-01", "2099-02-28"]
AWKWARD = {
    "integer": [0, -1, 10**6, 2**63],
    "boolean": [True, False],
    "string": [
        *("0", "-1", "0.001", "9" * 14, "9" * 40, "1e30", "NaN", "²", "٣", "0001", "1900", "2999", "9999-12"),
        "1900-01-01..2999-12-31",
        *(" ", " a ", "a\r\nb", "\x00", "../x", "a/b?c#d", "%s{0}", "😀", "x" * 3000, "QnVzaW5lc3M6eA=="),
    ],
}
SHARED = {"businessId", "dryRun", "reason", "externalRef"}
WRONG = re.compile(r"internal error|seems to have changed|too slow")


def variations(schema, ordinary):
    """Each is a name for the change, and the value with that one change."""
    if "enum" in schema:
        yield from ((each, each) for each in schema["enum"])
    elif schema["type"] == "object":
        for key, inner in schema["properties"].items():
            for name, value in variations(inner, (ordinary or {}).get(key)) if key not in SHARED else ():
                yield f"{key}.{name}", (ordinary or {}) | {key: value}
    elif schema["type"] == "array":
        first, *rest = ordinary or [None]
        yield from ((name, [value, *rest]) for name, value in variations(schema["items"], first))
    else:
        values = DAYS if schema.get("format") == "date" else AWKWARD.get(schema["type"], AWKWARD["integer"])
        yield from ((ascii(each)[:20], each) for each in values)


async def count_findings(tool):
    sandbox = Sandbox.seeded(transactions=300, invoices=30)
    case, calls, found = CASES.get(tool.name, lambda books: {}), 0, 0
    with sandbox.serve(), private_home(**sandbox.env, WAVE_MCP_ACCESS="write") as environ:
        async with connected(WaveServer(Settings.from_environ(environ)).mcp) as assistant:
            ordinary = case(sandbox.business)
            for name, arguments in variations(tool.definition["inputSchema"], ordinary):
                answer = await assistant.attempt(tool.name, **arguments)
                calls += 1
                change = answer.get("change") or {}
                if WRONG.search(answer.get("error", "")) or change.get("status") == "partial":
                    found += 1
                    print(f"{tool.name} {name}: {answer.get('error', 'partial')[:200]}", flush=True)
                if change.get("status") == "applied" and change.get("undo") == "exact":
                    await assistant.attempt("wave_undo_change", changeId=change["id"])
    print(f"{tool.name}: {calls} calls", file=sys.stderr)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", help="all of them by default")
    wanted = parser.parse_args().tools
    logging.disable()
    found = sum(asyncio.run(count_findings(tool)) for tool in all_tools() if tool.name in wanted or not wanted)
    print(f"{found} findings")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
