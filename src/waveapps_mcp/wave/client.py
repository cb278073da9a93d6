"""Wave's REST and GraphQL APIs behind one object."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from waveapps_mcp.core.errors import FieldChanged, NotFound, RequestOutdated, WaveRefused
from waveapps_mcp.wave.connection import Connection, Reply, Request
from waveapps_mcp.wave.credentials import Credentials
from waveapps_mcp.wave.node import Node, nodes
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import Page
from waveapps_mcp.wave.reasons import reason_in
lazy from waveapps_mcp.wave.graphql import GraphQL

Params = Mapping[str, Any]


class Wave:
    """REST paths start and end with `/`. A parameter that is None is left out."""

    def __init__(self, credentials: Credentials, sandbox_url: str | None = None) -> None:
        self.connection = Connection(credentials, sandbox_url)

    async def close(self) -> None:
        await self.connection.close()

    async def get(self, path: str, params: Params | None = None) -> Node:
        return Node((await self._rest("GET", path, params=params)).json, _route(path))

    async def find(self, path: str, params: Params | None = None) -> Node | None:
        """One record, or None if Wave has none with that id."""
        reply = await self._rest("GET", path, params=params, missing_ok=True)
        return None if reply.status == 404 else Node(reply.json, _route(path))

    async def get_all(self, path: str, params: Params | None = None) -> list[Node]:
        """A list that has no pages."""
        return nodes((await self._rest("GET", path, params=params)).json, _route(path))

    async def get_page(self, path: str, params: Params, page: int, size: int, page_key: str = "page") -> Page[Node]:
        reply = await self._rest("GET", path, params={**params, page_key: page, "page_size": size})
        total = reply.headers.get("x-total-count", "")
        if not total.isdigit():
            raise FieldChanged(f"the X-Total-Count header of {_route(path)} is missing")
        return Page.counted(nodes(reply.json, _route(path)), page, size, int(total))

    async def read_by_post(self, path: str, body: Any) -> Node:
        return Node((await self._rest("POST", path, body=body, writes=False)).json, _route(path))

    async def write(self, method: str, path: str, body: Any = None) -> Node:
        """A Decimal in the body is sent as a JSON number. An answer that is no object reads as an empty one."""
        answer = (await self._rest(method, path, body=body, writes=True)).json
        return Node(answer if isinstance(answer, dict) else {}, _route(path))

    async def upload(self, path: str, name: str, content: bytes, mime_type: str) -> Node:
        reply = await self._rest("POST", path, upload=(name, content, mime_type), writes=True)
        return Node(reply.json, _route(path))

    async def query(self, operation: Operation, **variables: Any) -> Node:
        """The `data` object. None is sent as null, which Wave tells from a variable left out."""
        return Node(await self._graphql.run(operation, variables), operation.name)

    async def mutate(self, operation: Operation, given: Params) -> Node:
        """The payload of a mutation whose one variable is `$input`. It has worked only if `didSucceed` says so."""
        data = await self.query(operation, input=given)
        payload = data.child(next(iter(data.raw), "payload"))
        if not payload.flag("didSucceed"):
            raise WaveRefused(f"Wave refused {operation.name}: {reason_in(payload.raw.get('inputErrors'))}.")
        return payload

    async def download(self, url: str) -> bytes:
        return await self.connection.download(url)

    @cached_property
    def _graphql(self) -> GraphQL:
        return GraphQL(self.connection)

    async def _rest(
        self, method: str, path: str, *, writes: bool = False, missing_ok: bool = False, **content: Any
    ) -> Reply:
        if not re.fullmatch(r"(/[\w-]+)+/", path, re.ASCII):  # An id from a caller must never steer the request.
            raise NotFound("That is not an id that Wave could have issued. List the records to find the right one.")
        name = f"{method} {_route(path)}"
        reply = await self.connection.send(Request(method, self.connection.api_origin + path, name, writes, **content))
        if reply.status < 300 or (reply.status == 404 and missing_ok):
            return reply
        if reply.status == 405 or reply.status < 400 or (reply.status == 404 and not writes):
            raise RequestOutdated(f"{name} answered HTTP {reply.status} ({reply.reason})")
        raise WaveRefused(f"Wave refused {name} (HTTP {reply.status}): {reply.reason}.")


def _route(path: str) -> str:
    """The path without its ids, which is all that a message or a bug report needs."""
    return re.sub(r"/[^/]*\d[^/]*", "/{id}", re.sub(r"^/businesses/[^/]+/(?=.)", "", path))
