"""Records as plain JSON values, the way that results and previews show them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money, plain
from waveapps_mcp.core.text import camel_case

Json = dict[str, Any]


@dataclass(frozen=True)
class Verbatim:
    """Wave's own JSON, shown with every key that it has. Fractions become text, so that none passes through a float."""

    json: Json


def shown(value: Any, currency: str | None = None) -> Any:
    """Field names become camelCase, empty fields go, and every amount gets its currency stated.

    An object with money in it says its `currency`, unless it inherits that from the object around it. An amount
    in any other currency is written as `{amount, currency}`. A record with a `view()` method is shown as that.
    """
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Enum | Period | Path):
        return str(value)
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Money):
        return value.text if value.currency == currency else {"amount": value.text, "currency": value.currency}
    if isinstance(value, Decimal):
        return plain(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return _shown_object(value, currency)
    if isinstance(value, Verbatim):
        return msgspec.to_builtins(value.json)
    if hasattr(value, "view"):
        return shown(value.view(), currency)
    if is_dataclass(value):
        return _shown_object(entries(value), currency)
    return [shown(each, currency) for each in value]


def shown_result(result: Json) -> Json:
    """As `shown`, but a list that was asked for is present even when it is empty."""
    values = shown(result)
    return {key: [] for key, value in result.items() if key in values or isinstance(value, list)} | dict(values)


def entries(record: Any) -> Json:
    """A record's shown fields, still typed: the starting point for a `view()`."""
    return {key: getattr(record, name) for name, key in _shown_fields(record.__class__)}


@cache
def _shown_fields(record_type: Any) -> list[tuple[str, str]]:
    return [(each.name, camel_case(each.name)) for each in fields(record_type) if each.metadata.get("shown", True)]


def _shown_object(given: Mapping[str, Any], inherited: str | None) -> Json:
    first = next((value.currency for value in given.values() if isinstance(value, Money)), None)
    currency = given.get("currency") or first or inherited
    result = {}
    for key, value in given.items():
        value = shown(value, currency)
        if value not in (None, "", [], {}):
            result[key] = value
    if currency != inherited:
        result["currency"] = currency
    return result
