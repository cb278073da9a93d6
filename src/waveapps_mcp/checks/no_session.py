"""The no-session tier: every request that a tool makes, sent with a made-up session, which Wave must turn away.

Wave checks a route, a GraphQL document and its variables before it checks the token, so any other answer means that
the request no longer fits. The requests hold only demo data, so Wave's reasons are safe to print.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from waveapps_mcp.checks.findings import Findings, verdict
from waveapps_mcp.checks.rehearsal import Rehearsal
from waveapps_mcp.checks.shapes import is_graphql
from waveapps_mcp.core.errors import NoAnswer
from waveapps_mcp.core.tasks import together
from waveapps_mcp.tools.publish import all_tools
from waveapps_mcp.wave.connection import Connection, Reply, Request
from waveapps_mcp.wave.credentials import FixedCredentials, Session
from waveapps_mcp.wave.ids import business_gid
from waveapps_mcp.wave.operations import Operation

MADE_UP = Session("EXAMPLE_session_token_0001", "EXAMPLE_csrf_token_0001")
CONTROLS, SESSION, COVERAGE = "controls", "session", "coverage"  # Problems that are about no one tool.


async def check_without_session(rehearsal: Rehearsal, sandbox_url: str | None) -> Findings:
    """Raises `NotDelivered` if Wave is out of reach."""
    findings = Findings({called.tool for called in rehearsal.calls})
    for gap in _not_covered(rehearsal):
        findings.add(f"The checks never send {gap}", [COVERAGE])
    connection = Connection(FixedCredentials(MADE_UP), sandbox_url)

    async def expect(request: Request, expected: str, tools: set[str]) -> None:
        findings.requests += 1
        try:
            reply = await connection.probe(request)
        except NoAnswer as error:
            findings.add(str(error), tools)
            return
        if expected not in _verdicts(request, reply):
            said = "it accepted a made-up session" if reply.status < 300 and not reply.error_codes else reply.reason
            findings.add(f"{request.name} should get {expected}, but got {verdict(reply)}: {said}", tools)

    try:
        for control, expected in _controls(connection, rehearsal.business_id):
            await expect(control, expected, {CONTROLS})
        if not findings.about(CONTROLS):  # Otherwise a rejection would prove nothing.
            probes = [*_probes(rehearsal, connection), *((each, {SESSION}) for each in _session_routes(connection))]
            await together(expect(request, "UNAUTHENTICATED", tools) for request, tools in probes)
    finally:
        await connection.close()
    return findings


def _not_covered(rehearsal: Rehearsal) -> list[str]:
    tools = {tool.name for tool in all_tools()}  # This imports them all, and so declares every operation.
    wanted = tools | {operation.name for operation in Operation.declared}
    sent = {request.name for called in rehearsal.calls for request, _ in called.exchanges}
    return sorted(wanted - sent - {called.tool for called in rehearsal.calls})


def _verdicts(request: Request, reply: Reply) -> set[str | None]:
    """A block page is a 403 too, but not in JSON."""
    rejected = reply.status in (401, 403) and reply.json is not None and not is_graphql(request)
    return {"UNAUTHENTICATED"} if rejected else {f"HTTP {reply.status}", *reply.error_codes}


def _controls(connection: Connection, business_id: str) -> Iterator[tuple[Request, str]]:
    """Requests that can't fit, to show that Wave still says so to a caller without a session."""
    route = f"{connection.api_origin}/businesses/{business_id}/no-such-route/"
    yield Request("GET", route, "The control with an invented route", writes=False), "HTTP 404"
    field = "query Control($id: ID!) { business(id: $id) { noSuchField } }"
    given = "mutation Control($input: CustomerDeleteInput!) { customerDelete(input: $input) { didSucceed } }"
    nobody = business_gid(business_id)
    for name, query, variables, expected in (
        ("field", field, {"id": nobody}, "GRAPHQL_VALIDATION_FAILED"),
        ("input field", given, {"input": {"id": nobody, "noSuchField": True}}, "VARIABLE_VALUE"),
    ):
        body = {"operationName": "Control", "query": query, "variables": variables}
        url = f"{connection.graphql_origin}/graphql/internal"
        yield Request("POST", url, f"The control with an invented {name}", writes=False, body=body), expected


def _session_routes(connection: Connection) -> list[Request]:
    return [connection.session_check("expiry"), connection.session_check("touch")]


def _probes(rehearsal: Rehearsal, connection: Connection) -> list[tuple[Request, set[str]]]:
    """Only the recorded requests that show Wave something new, each with the tools that depend on it."""
    probes: list[tuple[Request, set[str]]] = []
    users: dict[tuple[str, str], set[str]] = {}
    for called in rehearsal.calls:
        for request, _ in called.exchanges:
            graphql = is_graphql(request)
            shown = {(request.name, part) for part in (_parts(request.body["variables"]) if graphql else [""])}
            if not shown <= users.keys():
                origin = connection.graphql_origin if graphql else connection.api_origin
                moved = replace(request, url=re.sub(r"^https?://[^/]+", origin, request.url))
                probes.append((moved, users.setdefault((request.name, ""), set())))
            for part in shown:
                users.setdefault(part, set()).add(called.tool)
    return probes


def _parts(value: Any, path: str = "") -> Iterator[str]:
    """What Wave can judge in variables: each input field, and each value that looks like an enum's."""
    yield f"{path}={value}" if isinstance(value, str) and re.fullmatch(r"[A-Z_]+", value) else path
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _parts(each, f"{path}.{key}")
    elif isinstance(value, list):
        for each in value:
            yield from _parts(each, path)
