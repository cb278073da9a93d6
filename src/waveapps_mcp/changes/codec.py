"""Steps and their outcomes as JSON, so that any process can apply or undo them."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec

import waveapps_mcp.books
from waveapps_mcp.books.kinds import Kind, kind_of
from waveapps_mcp.books.steps import Outcome, Receipt, Step
from waveapps_mcp.core.records import Record
from waveapps_mcp.core.views import Json


def plain_json(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


def step_to_data(step: Step) -> Json:
    record = step.draft or step.subject
    return {"kind": kind_of(record).name if record else None, "fields": plain_json(step)}


def step_from_data(name: str, data: Json, real_ids: Mapping[str, str]) -> Step:
    """`real_ids` has the id that Wave gave to each planned record so far."""
    if name not in Step.by_name:
        _load_subjects()
    step_type: Any = Step.by_name[name]
    if getattr(step_type, "__parameters__", ()):
        step_type = step_type[_kind(data["kind"]).record]
    step: Step = msgspec.convert(_with_ids(data["fields"], real_ids) if real_ids else data["fields"], step_type)
    return step


def outcome_to_data(outcome: Outcome) -> Json:
    records = {"before": outcome.before, "after": outcome.after, "made": outcome.made}
    return {key: _record_to_data(record) for key, record in records.items() if record} | {
        "receipt": plain_json(outcome.receipt),
        "read_late": outcome.read_late,
    }


def outcome_from_data(data: Json) -> Outcome:
    records = {key: _record_from_data(data[key]) for key in ("before", "after", "made") if key in data}
    return Outcome(**records, receipt=Receipt(**data["receipt"]), read_late=data["read_late"])


def _record_to_data(record: Record) -> Json:
    return {"kind": kind_of(record).name, "fields": plain_json(record)}


def _record_from_data(data: Json) -> Any:
    return msgspec.convert(data["fields"], _kind(data["kind"]).record)


def _kind(name: str) -> Kind[Any]:
    if name not in Kind.by_name:
        _load_subjects()
    return Kind.by_name[name]


@cache
def _load_subjects() -> None:
    """Importing a subject registers its kinds and steps."""
    for module in pkgutil.walk_packages(waveapps_mcp.books.__path__, f"{waveapps_mcp.books.__name__}."):
        importlib.import_module(module.name)


def _with_ids(value: Any, real_ids: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return real_ids.get(value, value)
    if isinstance(value, list):
        return [_with_ids(each, real_ids) for each in value]
    if isinstance(value, dict):
        return {key: _with_ids(each, real_ids) for key, each in value.items()}
    return value
