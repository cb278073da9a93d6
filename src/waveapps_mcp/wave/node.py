"""Reading Wave's JSON. Unknown keys pass; a key that we need and don't find is an error that names it.

`text` and its like insist on a value. `text_or_none` accepts null, but still insists on the key, since a field
that vanished would otherwise read as empty and be erased by the next edit. `get` is for keys that may be absent.
"""

from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import msgspec

from waveapps_mcp.core.errors import FieldChanged
from waveapps_mcp.core.money import Money

# A JSON number with a fraction is a Decimal in both directions, so no amount is ever a float.
decode_json = msgspec.json.Decoder(float_hook=Decimal).decode
encode_json = msgspec.json.Encoder(decimal_format="number").encode


class Node:
    """A JSON object from Wave, and the path that led to it."""

    __slots__ = ("path", "raw")

    def __init__(self, raw: Any, path: str) -> None:
        if not isinstance(raw, dict):
            raise FieldChanged(f"{path} is {type_name(raw)}, not an object")
        self.raw: dict[str, Any] = raw
        self.path = path

    def get[T](self, key: str, read: Callable[[Node, str], T]) -> T | None:
        """For a key that may be absent, null or blank: `node.get("memo", Node.text)`."""
        return None if self.raw.get(key) in (None, "") else read(self, key)

    def nullable[T](self, key: str, read: Callable[[Node, str], T]) -> T | None:
        """For a key that must be there, but may be null or blank."""
        if key not in self.raw:
            raise FieldChanged(f"{self.path}.{key} is missing")
        return self.get(key, read)

    def text_or_none(self, key: str) -> str | None:
        return self.nullable(key, Node.text)

    def text(self, key: str) -> str:
        value: str = self._value(key, str, "text")
        return value

    def id(self, key: str = "id") -> str:
        return str(self._value(key, (str, int), "an id"))

    def flag(self, key: str) -> bool:
        value: bool = self._value(key, bool, "true or false")
        return value

    def integer(self, key: str) -> int:
        return self._parsed(key, (int, str), "a whole number", int)

    def decimal(self, key: str) -> Decimal:
        return self._parsed(key, (str, int, Decimal), "a number", _finite)

    def day(self, key: str) -> date:
        return self._parsed(key, str, "a date", lambda text: date.fromisoformat(text[:10]))

    def moment(self, key: str) -> datetime:
        value = self._parsed(key, str, "a timestamp", datetime.fromisoformat)
        return value if value.tzinfo else value.replace(tzinfo=UTC)

    def money(self, key: str) -> Money:
        """A GraphQL `Money`, selected as `minorUnitValue currency { code exponent }`. Its `value` is display text."""
        money = self.child(key)
        currency = money.child("currency")
        return Money(money.decimal("minorUnitValue").scaleb(-currency.integer("exponent")), currency.text("code"))

    def child(self, key: str) -> Node:
        return Node(self._value(key, dict, "an object"), f"{self.path}.{key}")

    def child_or_none(self, key: str) -> Node | None:
        return self.nullable(key, Node.child)

    def values(self, key: str) -> list[Any]:
        value: list[Any] = self._value(key, list, "a list")
        return value

    def children(self, key: str) -> list[Node]:
        return nodes(self.values(key), f"{self.path}.{key}")

    def edges(self) -> list[Node]:
        return [edge.child("node") for edge in self.children("edges")]

    def _value(self, key: str, types: type | tuple[type, ...], expected: str) -> Any:
        value = self.raw.get(key)
        if not isinstance(value, types):
            found = f"{type_name(value)}, not {expected}" if key in self.raw else "missing"
            raise FieldChanged(f"{self.path}.{key} is {found}")
        return value

    def _parsed[T](self, key: str, types: type | tuple[type, ...], expected: str, parse: Callable[[Any], T]) -> T:
        try:
            return parse(self._value(key, types, expected))
        except ValueError, ArithmeticError:
            raise FieldChanged(f"{self.path}.{key} is not {expected}") from None


def nodes(raw: Any, path: str) -> list[Node]:
    if not isinstance(raw, list):
        raise FieldChanged(f"{path} is {type_name(raw)}, not a list")
    path += "[]"
    return [Node(each, path) for each in raw]


def _finite(value: str | int | Decimal) -> Decimal:
    number = Decimal(value)
    if not number.is_finite():
        raise ValueError(value)
    return number


def type_name(value: Any) -> str:
    names = {type(None): "null", dict: "an object", list: "a list", str: "text", bool: "true or false"}
    return names.get(type(value), "a number")
