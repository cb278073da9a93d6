"""A change in words, for a person: in a client's prompt, in the terminal and on the review page."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from waveapps_mcp.changes.history import by_row
from waveapps_mcp.changes.model import Change, State, StoredStep
from waveapps_mcp.changes.reports import row_state, row_totals
from waveapps_mcp.core.text import counted, visible
from waveapps_mcp.core.views import Json

_MACHINERY = {"id", "sequence", "notEditable", "missingFields", "verificationStatus"}
_UNDO = {"exact": "It can be undone.", "recreates": "Undoing it re-creates the record under a new id."}


def undo_sentence(change: Change) -> str:
    return _UNDO.get(change.reversal, "It can't be undone.")


def caution_sentence(change: Change) -> str:
    return f"This {' and '.join(change.cautions)}." if change.cautions else ""


def field_label(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).capitalize()


def field_changes(preview: Json) -> list[tuple[str, Any, Any]]:
    """Each field with its value before and after. A currency that stays is shown once."""
    before, after = (_for_a_person(preview.get(side, {})) for side in ("before", "after"))
    return [
        (key, before.get(key) if before.get(key) != after.get(key) else None, after.get(key)) for key in before | after
    ]


def _for_a_person(record: Json) -> Json:
    hidden = _MACHINERY | ({"invoiceId"} if "invoiceNumber" in record else set())
    hidden |= {"attachment"} if "hasReceipt" in record else set()
    kept = {key: value for key, value in record.items() if key not in hidden}
    return kept | ({"reviewed": record["verificationStatus"] == "VERIFIED"} if "verificationStatus" in record else {})


def inline(value: Any, *, nested: bool = False) -> str:
    """Ids are left out wherever there is a name to go by."""
    if isinstance(value, dict):
        named = {key: each for key, each in value.items() if key != "id"} or value
        if named.keys() <= {"name", "id"} or named.keys() == {"amount", "currency"}:
            return " ".join(map(inline, named.values()))
        labels = {key: "" if key == "name" else f"{field_label(key).lower()} " for key in named}
        text = ", ".join(labels[key] + inline(each, nested=True) for key, each in named.items())
        return f"({text})" if nested else text
    if isinstance(value, list):
        return "; ".join(inline(each, nested=nested) for each in value)
    return {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)


def totals_of(rows: Collection[list[StoredStep]]) -> list[str]:
    """Money in and money out are told apart where a batch has both."""
    out = [row for row in rows if row[0].money and row[0].money.amount < 0]
    in_ = row_totals(row for row in rows if row[0].money and row[0].money.amount > 0)
    if not out or not in_:
        return list(map(str, row_totals(rows)))
    return [*(f"{each} in" for each in in_), *(f"{-each} out" for each in row_totals(out))]


def described(change: Change, steps: list[StoredStep], *, most_rows: int | None = None) -> str:
    """With `most_rows`, a batch is shortened to the labels of that many rows, and of any others that have warnings."""
    rows = by_row(steps)
    lines = [f"{change.business_name}: {change.summary}", caution_sentence(change), *(f"- {e}" for e in change.outline)]
    lines.append("")
    for step in rows.pop(0, []):
        lines += _step_lines(step)
    listed = [row for number, row in rows.items() if number <= (most_rows or number) or any(map(_warnings, row))]
    for row in listed:
        state = "" if row[0].state is State.WAITING else f" [{row_state(row)}]"
        lines.append(f"{row[0].row}. {row[0].label}{state}")
        lines += [f"   {line}" for step in row for line in (_warnings(step) if most_rows else _step_lines(step))]
    if len(rows) > len(listed):
        lines.append(f"and {len(rows) - len(listed)} more. The review page shows every row.")
    if rows:
        lines.append(", ".join([counted(len(rows), "row"), *totals_of(rows.values())]))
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
