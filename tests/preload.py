"""What tests.processes imports once, before it forks."""

import gc

import tests.processes
import waveapps_mcp.server.calls
import waveapps_mcp.wave.graphql
from waveapps_mcp.changes import run
from waveapps_mcp.tools.publish import all_tools

__all__ = ["tests", "waveapps_mcp"]

for tool in all_tools():
    tool.definition  # noqa: B018 - builds its argument model

run.SECOND_LOOK_SECONDS = 0
gc.freeze()  # Or each fork's first collection would copy every page.
