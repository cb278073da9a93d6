"""docs/wave-api.md gives the evidence for every request, so a new one can't go in without it."""

import re
from pathlib import Path

from waveapps_mcp.books.reports import FORMS
from waveapps_mcp.tools import publish
from waveapps_mcp.wave.operations import Operation

PAGE = (Path(__file__).parents[2] / "docs" / "wave-api.md").read_text()


def listed_under(heading):
    """What the first column of that section's table has in code type."""
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return {name for cell in re.findall(r"^\|([^|]+)\|", section, re.MULTILINE) for name in cell.split("`")[1::2]}


def rest_calls_listed():
    """Spelled as the sandbox logs them."""
    calls = {call.replace(" /", " ").replace("{id}", "*").rstrip("/") for call in listed_under("REST")}
    return {call.replace("{name}", report) for call in calls for report in FORMS}


def test_the_graphql_operations_are_those_that_the_manual_lists_under_their_endpoint():
    publish.all_tools()  # Which imports every module that declares one.

    for endpoint, public in (("internal", False), ("public", True)):
        sent = {operation.name for operation in Operation.declared if operation.public is public}
        assert sent == listed_under(f"GraphQL, {endpoint} endpoint")
