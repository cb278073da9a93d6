"""The log of requests, and the names by which faults pick them out."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache

from starlette.requests import Request

from .gql.documents import describe
from .gql.schema import schema_of
from .rest.routes import ROUTES
from .wire import Json

_ID = re.compile(r"\d+|[0-9a-f-]{32,36}(\.pdf)?|\{.+\}")


@dataclass
class LoggedRequest:
    method: str
    path: str
    route: str  # The path without the business, ids as stars: "invoices/*/payments", "graphql/internal".
    params: dict[str, str]
    is_write: bool
    has_credentials: bool
    has_csrf_token: bool
    fields: tuple[str, ...] = ()  # GraphQL: the root fields, then those under `business`.
    variables: Json = field(default_factory=dict, repr=False)
    body: bytes = field(default=b"", repr=False)  # Not kept for uploads and pages.
    status: int | None = None  # None while unanswered, and if the connection was dropped.

    @property
    def is_api(self) -> bool:
        return self.path.startswith(("/businesses/", "/graphql/", "/oauth2/"))

    def matches(self, target: str) -> bool:
        """`target` is "any", "read", "write", a GraphQL field, or a route with or without a method before it."""
        if target in {"any", "read", "write"}:
            return self.is_api and target in {"any", "write" if self.is_write else "read"}
        if target in self.fields:
            return True
        method, _, route = target.rpartition(" ")
        route = route.strip("/")
        return method in {"", self.method} and (
            route == self.route or (route == "reports" and self.route.startswith("reports/"))
        )


def _route_parts(path: str) -> list[str]:
    parts = ["*" if _ID.fullmatch(part) else part for part in path.strip("/").split("/")]
    return parts[2:] if parts[0] == "businesses" and len(parts) > 2 else parts


@cache
def check_target(target: str) -> None:
    """Refuses a near miss of a route or field: it would match nothing, and its test would pass for no reason."""
    name = target.rpartition(" ")[2].strip("/")
    known = {"any", "read", "write", "reports", "graphql/internal", "graphql/public"}
    known.update("/".join(_route_parts(route.path)) for route in ROUTES)
    for endpoint in ("internal", "public"):
        if name not in known:
            types = schema_of(endpoint).type_map
            known.update(*(getattr(types[kind], "fields", ()) for kind in ("Query", "Mutation", "Business")))
    if name not in known and (nearest := get_close_matches(name, known, cutoff=0.75)):
        raise ValueError(f"No request matches {target!r}. The nearest names are: {', '.join(nearest)}.")


def log_entry(request: Request, body: bytes) -> LoggedRequest:
    path = request.url.path
    parts = _route_parts(path)
    entry = LoggedRequest(
        request.method,
        path,
        "/".join(parts),
        dict(request.query_params),
        is_write=path.startswith("/businesses/") and request.method != "GET" and parts[0] != "reports",
        has_credentials="authorization" in request.headers or "waveapps" in request.cookies,
        has_csrf_token="x-csrftoken" in request.headers,
    )
    if entry.is_api and parts[0] != "attachments":
        entry.body = body
    if parts[0] == "graphql":
        entry.fields, entry.is_write, entry.variables = describe(body)
    return entry
