"""The two schemas, derived from one SDL by its @public and @internal marks."""

import datetime as dt
from decimal import Decimal, InvalidOperation
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
from graphql import DocumentNode, GraphQLScalarType, GraphQLSchema, build_ast_schema, parse


@cache
def _sdl() -> DocumentNode:
    folder = files(__package__) / "sdl"
    return parse("\n".join(sorted(file.read_text("utf-8") for file in folder.iterdir())), no_location=True)


@cache
def schema_of(endpoint: str) -> GraphQLSchema:
    """`endpoint` is "internal" or "public"."""
    other = "public" if endpoint == "internal" else "internal"
    schema = build_ast_schema(_sdl(), assume_valid=True)

    def prune(members: dict[str, Any]) -> None:
        for name, member in list(members.items()):
            if member.ast_node and any(mark.name.value == other for mark in member.ast_node.directives or ()):
                del members[name]
            else:
                prune(getattr(member, "args", {}))

    for name, kind in schema.type_map.items():
        if not name.startswith("__"):
            prune(getattr(kind, "fields", None) or getattr(kind, "values", {}))
    for name, coerce in (("Decimal", _decimal), ("Date", _date), ("DateTime", _date_time)):
        scalar = schema.type_map[name]
        assert isinstance(scalar, GraphQLScalarType)
        vars(scalar).update(parse_value=coerce, coerce_input_value=coerce)
    return schema


def _decimal(value: object) -> Decimal:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise ValueError("Not a decimal.") from None
    if not number.is_finite() or abs(number) >= 10**13:
        raise ValueError("Out of range.")
    return number


def _date(value: object) -> dt.date:
    return msgspec.convert(value, dt.date)


def _date_time(value: object) -> dt.datetime:
    moment = msgspec.convert(value, dt.datetime)
    return moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC)
