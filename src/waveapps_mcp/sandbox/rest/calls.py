"""One REST call: the session check, input read in Django REST Framework's manner, and paging."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..business import Business
from ..errors import NotFound, Refused
from ..records import Record
from ..store import usable
from ..wire import Json, decode, json_response
from ..world import World

LARGEST_PAGE = 200


class Body:
    """A JSON object, or a part of one, whose accessors refuse what does not fit."""

    def __init__(self, data: object, *path: str) -> None:
        if not isinstance(data, dict):
            message = f"Invalid data. Expected a dictionary, but got {type(data).__name__}."
            raise Refused(message, *path, "non_field_errors")
        self.data: Json = data
        self.path = path

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def refusal(self, key: str, message: str) -> Refused:
        return Refused(message, *self.path, key)

    def value(self, key: str) -> Any:
        if self.data.get(key) is None:
            raise self.refusal(key, "This field may not be null." if key in self else "This field is required.")
        return self.data[key]

    def typed[T](self, key: str, kind: type[T], message: str) -> T:
        value = self.value(key)
        if type(value) is not kind:
            raise self.refusal(key, message)
        return value

    def text(self, key: str, *, blank: bool = True) -> str:
        value = self.typed(key, str, "Not a valid string.")
        if not blank and not value.strip():
            raise self.refusal(key, "This field may not be blank.")
        return value

    def flag(self, key: str) -> bool:
        return self.typed(key, bool, "Must be a valid boolean.")

    def choice(self, key: str, *choices: str) -> str:
        if self.value(key) not in choices:
            raise self.refusal(key, f'"{self.data[key]}" is not a valid choice.')
        return self.text(key)

    def number(self, key: str) -> Decimal:
        try:
            number = Decimal(str(self.value(key)))
        except InvalidOperation:
            number = Decimal("NaN")
        if not number.is_finite() or abs(number) >= 10**13:
            raise self.refusal(key, "A valid number is required.")
        return number

    def positive(self, key: str) -> Decimal:
        if self.number(key) <= 0:
            raise self.refusal(key, "Ensure this value is greater than 0.")
        return self.number(key)

    def date(self, key: str) -> dt.date:
        try:
            return msgspec.convert(self.value(key), dt.date)
        except msgspec.ValidationError:
            raise self.refusal(key, "Date has wrong format. Use one of these formats instead: YYYY-MM-DD.") from None

    def values(self, key: str) -> list[Any]:
        return self.typed(key, list, "Expected a list of items.")

    def part(self, key: str) -> Body:
        return Body(self.value(key), *self.path, key)

    def parts(self, key: str) -> list[Body]:
        return [Body(entry, *self.path, key, str(index)) for index, entry in enumerate(self.values(key))]

    def reference[R: Record](
        self, key: str, business: Business, kind: type[R], *, already_used: Sequence[object] = ()
    ) -> R:
        """The record behind `{"id": 5001}`. One that is archived or deleted may stay where it is already used."""
        pk = self.part(key).typed("id", int, "A valid integer is required.")
        record = business.get(kind, pk, even_deleted=True)
        return record if record and record in already_used else usable(business, kind, pk, *self.path, key)


@dataclass
class Call:
    request: Request
    world: World
    raw_body: bytes

    @property
    def business(self) -> Business:
        return self.world.business_by_id(self.request.path_params["business"])

    @property
    def body(self) -> Body:
        try:
            return Body(decode(self.raw_body))
        except msgspec.DecodeError:
            raise Refused("JSON parse error.") from None

    def param(self, name: str) -> str | None:
        return self.request.query_params.get(name)

    def flag(self, name: str) -> bool:
        return self.param(name) == "true"

    def record[R: Record](self, kind: type[R], name: str = "id", *, even_deleted: bool = False) -> R:
        return self.business.require(kind, self.request.path_params[name], even_deleted=even_deleted)

    def sort[T](self, rows: list[T], keys: dict[str, Callable[[T], Any]], default: str) -> list[T]:
        sort = self.param("sort") or default
        key = keys.get(sort.removeprefix("-"))
        if key is None:
            raise Refused(f"Must be one of: {', '.join(keys)}.", "sort")
        ordered = sorted(rows, key=key)
        return ordered[::-1] if sort.startswith("-") else ordered

    def page[T](self, rows: list[T], view: Callable[[T], Json], page_name: str = "page") -> Response:
        number, size = self._count(page_name, 1), min(self._count("page_size", 25), LARGEST_PAGE)
        chosen = rows[(number - 1) * size : number * size]
        if number > 1 and not chosen:  # Unknown at Wave; Django REST Framework answers so.
            raise NotFound("Invalid page.")
        return json_response([view(row) for row in chosen], headers={"X-Total-Count": str(len(rows))})

    def _count(self, name: str, default: int) -> int:
        text = self.param(name) or str(default)
        if not text.isdecimal() or int(text) < 1:
            raise Refused("A valid integer is required.", name)
        return int(text)


Handler = Callable[[Call], object]


def route(path: str, **handlers: Handler) -> Route:
    """A route with a handler for each method. A handler returns a response, JSON, or None for 204."""

    async def endpoint(request: Request) -> Response:
        call = Call(request, request.scope["world"], await request.body())
        try:
            if denial := denial_of(request, needs_csrf_token=request.method != "GET"):
                return denial
            result = handlers[request.method.replace("HEAD", "GET")](call)
        except Refused as refusal:
            return json_response(_nested(refusal.path, refusal.message), 400)
        if isinstance(result, Response):
            return result
        if result is None:
            return Response(status_code=204)
        return json_response(result, 201 if request.method == "POST" else 200)

    return Route(path, endpoint, methods=list(handlers))


def denial_of(request: Request, *, needs_csrf_token: bool) -> Response | None:
    session = request.scope["world"].sessions.of(request.headers.get("authorization"))
    if session is None:
        return json_response({"detail": "Authentication credentials were not provided or have expired."}, 401)
    if needs_csrf_token and request.headers.get("x-csrftoken") != session.csrf_token:
        return json_response({"detail": "You do not have permission to perform this action."}, 403)
    if "refuse" in request.scope:
        return json_response({"non_field_errors": [request.scope["refuse"]]}, 400)
    return None


def _nested(path: Sequence[str], message: str) -> object:
    errors: object = [message]
    for key in reversed(path or ["non_field_errors"]):
        errors = [*[{}] * int(key), errors] if key.isdecimal() else {key: errors}
    return errors
