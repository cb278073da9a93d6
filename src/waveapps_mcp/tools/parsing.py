"""From what a model sent to a tool's typed arguments, and from those types to a flat schema."""

import json
from difflib import get_close_matches
from functools import cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.text import unfenced
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import Arguments

MAX_COMPLAINTS = 5
_SCHEMA_KEYS = ("type", "format", "enum", "maximum", "maxItems", "description")
_SHARED_LAST = ("businessId", "dryRun", "reason", "externalRef")


@cache
def flat_schema(model: type[Arguments]) -> Json:
    """No `$ref` and no unions, which several clients reject, and no key that a model can do without."""
    schema = model.model_json_schema()

    def flatten(node: Json) -> Json:
        if "anyOf" in node:
            (only,) = (option for option in node["anyOf"] if option.get("type") != "null")
            return flatten(only | {key: value for key, value in node.items() if key != "anyOf"})
        if "$ref" in node:
            target = {k: v for k, v in schema["$defs"][node["$ref"].rpartition("/")[2]].items() if k != "description"}
            return flatten(target | {key: value for key, value in node.items() if key != "$ref"})
        flat = {key: node[key] for key in _SCHEMA_KEYS if key in node}
        if "const" in node:
            flat["enum"] = [node["const"]]
        if node.get("default") not in (None, False, "", [], 1) or node.get("default") is True:
            flat["default"] = node["default"]
        if "items" in node:
            flat["items"] = flatten(node["items"])
        if "properties" in node:
            names = sorted(node["properties"], key=lambda name: name in _SHARED_LAST)
            flat["properties"] = {name: flatten(node["properties"][name]) for name in names}
            flat |= {"required": node["required"]} if node.get("required") else {}
        return flat

    return flatten({key: value for key, value in schema.items() if key != "description"})


def parse_arguments[A: Arguments](model: type[A], given: Json) -> A:
    try:
        return model.model_validate(_tidied(given, flat_schema(model), ""))
    except ValidationError as error:
        raise InvalidInput(" ".join(map(_complaint, error.errors()[:MAX_COMPLAINTS]))) from None


def _is_filler(value: Any) -> bool:
    """Models send these for options that they mean to leave unset."""
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())


def _tidied(value: Any, schema: Json, where: str) -> Any:
    if isinstance(value, str) and schema["type"] in ("array", "object") and not _is_filler(value):
        value = _decoded(value, schema, where)
    if isinstance(value, str) and schema["type"] != "array":
        if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
            raise InvalidInput(f"{where} holds half of a Unicode character. Send the text again.")
        return unfenced(value)
    if isinstance(value, float) and schema["type"] == "string" and abs(value) >= 2**53:
        raise InvalidInput(f"{where} has too many digits to be sent as a number. Send it as a string.")
    if schema["type"] == "array" and not _is_filler(value):
        items = value if isinstance(value, list) else [value]
        tidied = (_tidied(item, schema["items"], f"{where}[{at}]") for at, item in enumerate(items))
        return [item for item in tidied if not _is_filler(item)]
    if schema["type"] == "object" and isinstance(value, dict):
        known, prefix = schema["properties"], f"{where}." if where else ""
        if unknown := [name for name in value if name not in known]:
            complaints = "".join(_unknown(prefix, name, known) for name in unknown[:MAX_COMPLAINTS])
            raise InvalidInput(f"{complaints}Known: {', '.join(known) or 'none'}.")
        fields = {name: _tidied(each, known[name], prefix + name) for name, each in value.items()}
        return {name: each for name, each in fields.items() if not _is_filler(each)}
    return value


def _unknown(prefix: str, name: str, known: Json) -> str:
    by_lower_case = {each.lower(): each for each in known}
    near = get_close_matches(name.lower().replace("_", ""), by_lower_case, n=1, cutoff=0.5)
    advice = f"Did you mean {by_lower_case[near[0]]}? " if near else ""
    return f"Unknown argument {prefix}{name[:80]}. {advice}"


def _decoded(text: str, schema: Json, where: str) -> Any:
    """Some clients send a list or an object as JSON text. Text is never decoded where text is declared."""
    if not text.lstrip().startswith(("[", "{")):
        return None if text == "null" else text
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        raise InvalidInput(f"{where} must be an {schema['type']}, but it is text that isn't valid JSON.") from None


def _complaint(error: ErrorDetails) -> str:
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["type"] == "missing":
        return f"{where} is required."
    problem = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if not where or isinstance(error["input"], dict | list):
        return f"{where}: {problem}.".removeprefix(": ")
    return f"{where} {problem}, not {repr(error['input'])[:80]}."
