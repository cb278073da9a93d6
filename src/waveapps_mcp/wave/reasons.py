"""Digging Wave's reason for a refusal out of whatever it is wrapped in."""

import re
from collections.abc import Iterator
from typing import Any

from waveapps_mcp.wave.node import decode_json

MAX_REASON_LENGTH = 600
_UNINFORMATIVE_KEYS = {"transactions", "__all__", "non_field_errors", "detail", "errors", "input"}


def reason_in(body: Any) -> str:
    """Covers REST bodies, GraphQL `errors` and `inputErrors`, whose messages may themselves be JSON text."""
    return "; ".join(dict.fromkeys(_reasons(body, None)))[:MAX_REASON_LENGTH].rstrip(".") or "no reason given"


def page_title(html: bytes) -> str | None:
    found = re.search(rb"<title[^>]*>([^<]{1,120})", html[:20_000], re.IGNORECASE)
    return " ".join(found[1].decode(errors="replace").split()) if found else None


def _reasons(value: Any, about: str | None) -> Iterator[str]:
    if isinstance(value, str):
        if value.startswith(("{", "[")):
            try:
                yield from _reasons(decode_json(value), about)
                return
            except ValueError:
                pass
        if value.strip() and not re.fullmatch(r"\d{3}", value):  # A bare status travels beside the real reason.
            yield f"{about}: {value}" if about else value
    elif isinstance(value, list):
        for each in value:
            yield from _reasons(each, about)
    elif isinstance(value, dict) and "message" in value:
        path = [part for part in value.get("path") or [] if _informative(str(part))]
        details = value.get("variables")
        suffix = "".join(f" ({key} {each})" for key, each in details.items()) if isinstance(details, dict) else ""
        for reason in _reasons(value["message"], path[-1] if path else about):
            yield reason + suffix
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _reasons(each, key if _informative(key) else about)


def _informative(key: str) -> bool:
    return key not in _UNINFORMATIVE_KEYS and not key.isdigit()
