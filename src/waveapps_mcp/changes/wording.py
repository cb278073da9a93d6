"""A change in words, for a person: in a client's prompt, in the terminal and on the review page."""

import re
from collections.abc import Iterator
from typing import Any

from waveapps_mcp.changes.history import by_row
from waveapps_mcp.changes.model import Change, State, StoredStep
from waveapps_mcp.changes.reports import row_state, row_totals
from waveapps_mcp.core.text import counted, visible
from waveapps_mcp.core.views import Json

_UNDO = {"exact": "It can be undone.", "recreates": "Undoing it re-creates the record under a new id."}


def undo_sentence(change: Change) -> str:
    return _UNDO.get(change.reversal, "It can't be undone.")


def caution_sentence(change: Change) -> str:
    return f"This {' and '.join(change.cautions)}." if change.cautions else ""


def field_label(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).capitalize()


def field_changes(preview: Json) -> list[tuple[str, Any, Any]]:
    """Each field with its value before and after. A currency that stays is shown once."""
    before, after = preview.get("before", {}), preview.get("after", {})
    return [
        (key, before.get(key) if before.get(key) != after.get(key) else None, after.get(key))
        for key in before | after
        if key != "id"
    ]


def inline(value: Any) -> str:
    """Ids are left out wherever there is a name to go by."""
    if isinstance(value, dict):
        named = {key: each for key, each in value.items() if key != "id"} or value
        if named.keys() <= {"name", "id"} or named.keys() == {"amount", "currency"}:
            return " ".join(map(inline, named.values()))
        return ", ".join(f"{field_label(key).lower()} {inline(each)}" for key, each in named.items())
    if isinstance(value, list):
        return "; ".join(map(inline, value))
    return {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)


def described(change: Change, steps: list[StoredStep], *, most_rows: int | None = None) -> str:
    """With `most_rows`, a batch is shortened to that many rows, each given by its label and warnings."""
    rows = by_row(steps)
    lines = [f"{change.business_name}: {change.summary}", caution_sentence(change), ""]
    for step in rows.pop(0, []):
        lines += _step_lines(step)
    for number, row in list(rows.items())[:most_rows]:
        state = "" if row[0].state is State.WAITING else f" [{row_state(row)}]"
        lines.append(f"{number}. {row[0].label}{state}")
        lines += [f"   {line}" for step in row for line in (_warnings(step) if most_rows else _step_lines(step))]
    if most_rows and len(rows) > most_rows:
        lines.append(f"and {len(rows) - most_rows} more. The review page shows every row.")
    if rows:
        lines.append(", ".join([counted(len(rows), "row"), *map(str, row_totals(rows.values()))]))
    return "\n".join(map(one_line, [*lines, "", undo_sentence(change)]))


def one_line(text: str) -> str:
    """So that text from the books can't pose as a line of ours, or steer a terminal."""
    return visible(text).replace("\n", " ↵ ")


def _step_lines(step: StoredStep) -> Iterator[str]:
    yield step.preview["action"]
    for key, before, after in field_changes(step.preview):
        yield f"  {field_label(key)}: {' → '.join(inline(side) for side in (before, after) if side is not None)}"
    yield from (f"  {line}" for line in _warnings(step))


def _warnings(step: StoredStep) -> list[str]:
    return [f"! {warning}" for warning in (*step.preview.get("warnings", []), step.note) if warning]
