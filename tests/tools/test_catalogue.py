import json
import re

import pytest
from graphql import parse, validate

from waveapps_mcp.sandbox.gql.schema import schema_of
from waveapps_mcp.tools import publish
from waveapps_mcp.tools.catalogue import STORED
from waveapps_mcp.wave.operations import Operation

TOOLS = publish.all_tools()


async def listed(connect, **variables):
    async with connect(**variables) as assistant:
        tools = (await assistant.client.list_tools()).tools
    return {tool.name: tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools}


def size(tools):
    return len(json.dumps(list(tools.values()), separators=(",", ":")).encode())


def test_the_stored_catalogue_and_the_reference_page_are_current():
    advice = "Run `uv run python -m waveapps_mcp.tools.publish`."
    assert STORED.read_text() == publish.catalogue_text(TOOLS), advice
    assert publish.REFERENCE_PAGE.read_text() == publish.reference_text(TOOLS), advice


async def test_the_catalogue_fits_its_budget(connect):
    everything, essentials = await listed(connect), await listed(connect, WAVE_MCP_TOOLSETS="essentials")

    assert (len(everything), len(essentials)) == (75, 30)
    assert size(everything) <= 64_000
    assert size(essentials) <= 30_000


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_a_schema_is_flat_and_a_description_names_only_real_tools(tool):
    def check(schema):
        assert isinstance(schema["type"], str)
        assert not schema.keys() & {"$ref", "$defs", "anyOf", "oneOf", "allOf"}
        assert "enum" not in schema or schema["type"] == "string"
        for name, inner in schema.get("properties", {}).items():
            assert "_" not in name
            assert not name.endswith("Id") or inner["type"] == "string"
            check(inner)
        if schema["type"] == "array":
            check(schema["items"])

    check(tool.definition["inputSchema"])
    assert tool.definition["description"]
    assert set(re.findall(r"wave_\w+", json.dumps(tool.definition))) <= {each.name for each in TOOLS}


def test_annotations_match_what_names_promise():
    for tool in TOOLS:
        annotations, verb = tool.definition["annotations"], tool.name.split("_")[1]
        reads = verb in ("list", "get", "export", "whoami", "explain", "forecast", "review")
        assert annotations["readOnlyHint"] is reads, tool.name
        assert verb not in ("delete", "send", "chase", "match") or annotations["destructiveHint"], tool.name


async def test_a_tool_outside_the_chosen_toolsets_cannot_be_called(connect):
    tools = await listed(connect, WAVE_MCP_TOOLSETS="Products, reports")
    async with connect(WAVE_MCP_TOOLSETS="products") as assistant:
        assert "switched off" in await assistant.error("wave_list_tags")
        assert "Did you mean wave_list_products" in await assistant.error("wave_list_product")

    assert {"wave_list_products", "wave_get_report", "wave_whoami", "wave_apply_change"} <= tools.keys()
    assert "wave_list_tags" not in tools


@pytest.mark.parametrize("operation", Operation.declared, ids=lambda operation: operation.name)
def test_a_graphql_document_is_valid_and_names_no_type_that_is_only_our_guess(operation):
    schema = schema_of("public" if operation.public else "internal")
    named_types = re.findall(r"\$\w+: \[?(\w+)|\bon (\w+)", operation.text)

    assert validate(schema, parse(operation.text)) == []
    for name in map("".join, named_types):
        assert not re.match(r"X[A-Z]|CustomerContact|CustomerPaymentCard|.*Output$", name)
    assert '"' not in operation.text


@pytest.mark.parametrize("tool", ["wave_list_changes", "wave_list_bills"])
async def test_a_page_number_too_large_to_send_is_blamed_on_the_caller(assistant, tool):
    assert "1000000" in await assistant.error(tool, page=2**63)
