"""The fields in Wave's answers, without their values.

A tool fails at the first field that it needs and doesn't find, and takes an optional one that has gone for an empty
one. Comparing with the sandbox's answers to the same requests names them all.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from waveapps_mcp.wave.connection import Reply, Request
from waveapps_mcp.wave.node import type_name

MOST_NEW_FIELDS = 12

_FIELD_NAME = re.compile(r"[a-z][A-Za-z_]{0,40}\d?")  # Any other key may be a name or an id from the books.


@dataclass
class _Place:
    """All the objects that were found at one path of one request's answers."""

    objects: int = 0
    having: Counter[str] = field(default_factory=Counter)
    types: dict[str, str] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)


class _Watched(dict[str, Any]):
    """Notes which keys the connector asks for, since no other key matters."""

    read: set[str]

    def get(self, key: str, default: Any = None) -> Any:
        self.read.add(key)
        return super().get(key, default)


@dataclass(frozen=True)
class _WatchedReply(Reply):
    watched: Any

    @cached_property
    def json(self) -> Any:
        return self.watched


class Shapes:
    def __init__(self) -> None:
        self._places: dict[tuple[str, str], _Place] = defaultdict(_Place)

    def watch(self, request: Request, reply: Reply) -> Reply:
        if reply.status >= 300 or reply.error_codes:
            return reply
        path = request.name.split()[-1]  # As `Node` spells it, so that both name a field alike.
        body = reply.json
        if is_graphql(request) and isinstance(body, dict):
            body = body | {"data": self._noted(body.get("data"), request.name, path)}
        else:
            body = self._noted(body, request.name, path)
        return _WatchedReply(reply.status, reply.headers, reply.content, body)

    def missing(self, expected: Shapes) -> Iterator[tuple[str, str, str]]:
        """The request, the field and what is there instead, for each field that is read and was never sent."""
        for (request, path), known in expected._places.items():
            if not (found := self._places.get((request, path))):
                continue
            new = [key for key in found.having if key not in known.having and _FIELD_NAME.fullmatch(key)]
            for key in sorted(known.read):
                if known.having[key] == known.objects and key not in found.having:
                    # A renamed field is likely to have kept its type.
                    nearest = sorted(new, key=lambda each: found.types[each] != known.types[key])[:MOST_NEW_FIELDS]
                    yield request, f"{path}.{key}", ", ".join(f"{each} ({found.types[each]})" for each in nearest)

    def _noted(self, value: Any, request: str, path: str) -> Any:
        if isinstance(value, list):
            return [self._noted(each, request, f"{path}[]") for each in value]
        if not isinstance(value, dict):
            return value
        place = self._places[request, path]
        place.objects += 1
        place.having.update(value.keys())
        for key, each in value.items():
            if each is not None or key not in place.types:
                place.types[key] = type_name(each)
        watched = _Watched({key: self._noted(each, request, f"{path}.{key}") for key, each in value.items()})
        watched.read = place.read
        return watched


def is_graphql(request: Request) -> bool:
    return "/graphql/" in request.url
