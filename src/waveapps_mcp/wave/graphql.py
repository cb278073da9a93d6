"""A gql transport on our own connection, so that GraphQL shares REST's limits, retries and renewal."""

import re
from collections.abc import AsyncGenerator, Mapping
from functools import cache
from typing import Any

import msgspec
from gql import Client, GraphQLRequest
from gql.client import AsyncClientSession
from gql.transport.async_transport import AsyncTransport
from graphql import DocumentNode, ExecutionResult, parse

from waveapps_mcp.core.errors import NoAnswer, NotFound, RequestOutdated, Stale, WaveRefused
from waveapps_mcp.wave.connection import Connection, Reply, Request
from waveapps_mcp.wave.operations import Operation

_OUTDATED = {"GRAPHQL_VALIDATION_FAILED", "GRAPHQL_PARSE_FAILED", "VARIABLE_VALUE"}


class GraphQL(AsyncTransport):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._session = AsyncClientSession(Client(transport=self, execute_timeout=None))

    async def run(self, operation: Operation, variables: Mapping[str, Any]) -> dict[str, Any]:
        # Wave wants a Decimal as a string here, unlike on REST.
        request = GraphQLRequest(_parsed(operation.text), variable_values=msgspec.to_builtins(variables))
        return await self._session.execute(request, operation=operation)

    async def execute(self, request: GraphQLRequest, operation: Operation | None = None) -> ExecutionResult:
        assert operation
        url = f"{self._connection.graphql_origin}/graphql/{'public' if operation.public else 'internal'}"
        body = {"operationName": operation.name, "query": operation.text, "variables": request.variable_values}
        reply = await self._connection.send(
            Request("POST", url, operation.name, operation.writes, body=body, public=operation.public)
        )
        return ExecutionResult(_data(operation, reply))

    async def connect(self) -> None:
        """The connection belongs to the Wave client."""

    async def close(self) -> None:
        """The connection belongs to the Wave client."""

    def subscribe(self, request: GraphQLRequest) -> AsyncGenerator[ExecutionResult]:
        raise NotImplementedError("Wave has no subscriptions.")


@cache
def _parsed(text: str) -> DocumentNode:
    return parse(text, no_location=True)


def _data(operation: Operation, reply: Reply) -> dict[str, Any]:
    """Wave's status says little: errors come with 200, and with 400."""
    data = reply.json.get("data") if isinstance(reply.json, dict) else None
    codes = reply.error_codes
    if isinstance(data, dict):
        succeeded = any(isinstance(payload, dict) and payload.get("didSucceed") for payload in data.values())
        if succeeded or not codes:
            return data
    detail = f"{operation.name} ({reply.reason})"
    if "VARIABLE_VALUE" in codes and re.search(r"(Currency|Country)Code", reply.reason):
        raise WaveRefused(f"Wave doesn't know a code in {detail}. Use ISO codes, such as GBP and GB.")
    if codes & _OUTDATED or (not codes and reply.status in (404, 405)):
        raise RequestOutdated(f"it no longer accepts {detail}")
    if reply.is_stale:
        raise Stale("The transaction was changed in Wave meanwhile (stale sequence). Read it again, then decide.")
    if "NOT_FOUND" in codes:
        raise NotFound(f"Wave found no such record for {detail}. Check the id.")
    if "not approved for access" in reply.reason and not operation.public:
        raise WaveRefused(
            f"Wave refused {detail}, as it does a developer's API token. This needs a web session: "
            "run `waveapps-mcp login`, and unset WAVE_AUTH_TOKEN."
        )
    if codes - {None} or 300 <= reply.status < 500:
        where = " on its public API, though the session is alive" if operation.public and "FORBIDDEN" in codes else ""
        raise WaveRefused(f"Wave refused {operation.name}{where}: {reply.reason}.")
    raise NoAnswer(f"Wave sent no data for {detail}.")
