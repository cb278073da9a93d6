from dataclasses import replace

from waveapps_mcp.checks.no_session import CONTROLS, COVERAGE, check_without_session
from waveapps_mcp.sandbox.gql.schema import schema_of
from waveapps_mcp.tools.publish import all_tools
from waveapps_mcp.wave.operations import Operation


async def test_every_tool_and_operation_reaches_wave_and_is_turned_away(rehearsal, sandbox, books):
    before = books.snapshot()

    findings = await check_without_session(rehearsal, sandbox.url)

    assert findings.problems == {}
    assert findings.tools == {tool.name for tool in all_tools()}
    sent = b"".join(request.body for request in sandbox.requests).decode()
    assert [each.name for each in Operation.declared if f'"operationName":"{each.name}"' not in sent] == []
    assert len(sandbox.requests) == findings.requests
    assert books.snapshot() == before


async def test_what_no_longer_fits_is_named_with_its_tool(rehearsal, sandbox, monkeypatch):
    types = schema_of("internal").type_map
    monkeypatch.delitem(types["CustomerCreateInput"].fields, "tollFree")
    sandbox.faults.html_page("PUT invoices/*/mark-sent", status=404, times=None)
    sandbox.faults.html_page("DELETE products/*", status=403, times=None)
    sandbox.faults.rewrite(lambda body: {"data": {}}, "estimateClone")

    findings = await check_without_session(rehearsal, sandbox.url)

    assert "tollFree" in findings.about("wave_create_customer")[0]
    assert "mark-sent/ should get UNAUTHENTICATED, but got HTTP 404" in findings.about("wave_mark_invoice_sent")[0]
    assert "HTTP 403: an HTML page" in findings.about("wave_delete_product")[0]
    assert any("accepted a made-up session" in problem for problem in findings.problems)
    assert findings.about("wave_list_tags") == []


async def test_a_wave_that_checks_the_token_first_fails_the_controls(rehearsal, sandbox):
    sandbox.faults.error_before(status=401, times=None)
    without_tags = [called for called in rehearsal.calls if called.tool != "wave_delete_tag"]

    findings = await check_without_session(replace(rehearsal, calls=without_tags), sandbox.url)

    assert len(findings.about(CONTROLS)) == len(sandbox.requests) == 3
    assert "The checks never send wave_delete_tag" in findings.about(COVERAGE)
