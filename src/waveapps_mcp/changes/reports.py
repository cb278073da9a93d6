"""A change as the assistant is told of it. It is built from the journal alone, so every process tells it alike."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from waveapps_mcp.changes.history import History, by_row
from waveapps_mcp.changes.model import WRITTEN, Change, State, Status, StoredStep, resumable
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money, totals_by_currency
from waveapps_mcp.core.views import Json

SAMPLE_ROWS = 5
PROBLEM_ROWS = 20

# The first of these that any step of a row is in describes the row.
_ROW_STATES = {
    State.SENDING: "unknown",
    State.FAILED: "failed",
    State.REFUSED: "failed",
    State.DIFFERS: "differs",
    State.MISSED: "waiting",
    State.WAITING: "waiting",
    State.UNDONE: "undone",
    State.LEFT_OUT: "leftOut",
    State.SENT: "done",
    State.DONE: "done",
}


def result_of(change: Change, steps: list[StoredStep]) -> Json:
    """The tool's own result beside `change`."""
    result = dict(change.result)
    if not change.is_batch:
        history = History(steps)
        for entry in (history.entry(step) for step in steps if step.state in WRITTEN):
            result |= entry.step.report(entry.outcome)
    troubled = change.status is Status.PARTIAL and not change.is_batch and not change.runner
    if troubled or change.status in (Status.FAILED, Status.UNKNOWN):
        notes = dict.fromkeys(filter(None, [*(step.note for step in steps), change.note]))
        result["error"] = " ".join(list(notes)[:3]) or "The change was stopped before it was finished."
    return result | {"change": view_of(change, steps)}


def headline_of(change: Change) -> Json:
    return {
        "id": change.id,
        "status": change.status,
        "summary": change.summary,
        "running": True if change.runner else None,
        "approvedBy": change.approver,
    }


def audit_of(change: Change) -> Json:
    return headline_of(change) | {
        "at": datetime.fromtimestamp(change.created_at, UTC).isoformat(timespec="seconds"),
        "tool": change.tool,
        "client": change.client,
        "reason": change.reason,
        "externalRef": change.external_ref,
        "undoes": change.undoes,
    }


def view_of(change: Change, steps: list[StoredStep]) -> Json:
    rows = by_row(steps)
    own = rows.pop(0, [])
    view = headline_of(change) | {"undo": change.reversal, "note": change.note}
    if change.status in (Status.PREVIEW, Status.STAGED):
        view["needsPerson"] = None if change.approver else change.cautions
        view["preview"] = [step.preview for step in own]
        view["sample"] = [row_view(row) for row in list(rows.values())[:SAMPLE_ROWS]]
    else:
        view["warnings"] = [warning for step in own for warning in step.preview.get("warnings", [])]
        if any(step.state is not State.DONE for step in own) and change.status is not Status.DISCARDED:
            view["steps"] = [{"action": s.preview["action"], "state": row_state([s]), "note": s.note} for s in own]
    if rows:
        view |= _batch_view(change, rows)
    return view | {"next": _next_step(change, steps)}


def row_state(row: list[StoredStep]) -> str:
    states = {step.state for step in row}
    return next(name for state, name in _ROW_STATES.items() if state in states)


def row_view(row: list[StoredStep], *, with_preview: bool = True) -> Json:
    return {
        "row": row[0].row,
        "label": row[0].label,
        "recordId": next((step.made_id or step.record_id for step in row if step.made_id or step.record_id), None),
        "state": row_state(row),
        "note": next((step.note for step in row if step.note), None),
        "preview": [step.preview for step in row] if with_preview else None,
    }


def row_totals(rows: Iterable[list[StoredStep]]) -> list[Money]:
    amounts = (row[0].money for row in rows if row[0].state is not State.LEFT_OUT)
    return totals_by_currency(amount for amount in amounts if amount is not None)


def row_ranges(numbers: Iterable[int]) -> str:
    spans: list[list[int]] = []
    for number in sorted(numbers):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)


def parse_row_ranges(text: str) -> set[int]:
    numbers: set[int] = set()
    for part in filter(None, re.split(r"[,\s]+", re.sub(r"\s*-\s*", "-", text))):
        found = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise InvalidInput(f"{part!r} is not a row number. Write rows as 2, 5-7.")
        numbers.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return numbers


def _batch_view(change: Change, rows: dict[int, list[StoredStep]]) -> Json:
    by_state: dict[str, list[int]] = {}
    for number, row in rows.items():
        state = row_state(row)
        by_state.setdefault("waiting" if state == "unknown" and change.runner else state, []).append(number)
    troubled = [number for state in ("unknown", "failed", "differs") for number in by_state.get(state, [])]
    return {
        "count": len(rows),
        "totals": row_totals(rows.values()),
        "rows": {state: {"count": len(numbers), "rows": row_ranges(numbers)} for state, numbers in by_state.items()},
        "problems": [row_view(rows[number], with_preview=False) for number in troubled[:PROBLEM_ROWS]],
    }


def _next_step(change: Change, steps: list[StoredStep]) -> str | None:
    unfinished = resumable(steps)
    if change.runner:
        return "Still being applied. Follow it with wave_apply_change, which repeats nothing."
    match change.status:
        case Status.PREVIEW:
            return "Nothing was written. wave_apply_change applies exactly this."
        case Status.STAGED if change.approver:
            return "Approved, but nothing is written yet. Finish it with wave_apply_change."
        case Status.STAGED:
            return (
                "Nothing is written until a person approves it, on the review page (`waveapps-mcp review`) "
                f"or with `waveapps-mcp changes approve {change.id}`. Tell them so. Don't repeat the call."
            )
        case Status.UNKNOWN:
            doubtful = next(step for step in steps if step.state is State.SENDING)
            return (
                f"Don't repeat this: it may have happened. Check in Wave: {doubtful.preview['action']}. "
                "In two minutes, wave_apply_change can read it back again without sending it twice. "
                f"If it stays unknown, a person settles it on the review page or with "
                f"`waveapps-mcp changes settle {change.id}`."
            )
        case Status.FAILED:
            return "Nothing was written. Put the cause right, then make the call again."
        case Status.APPLIED if unfinished:
            return "Wave accepted this, but it couldn't be read back. wave_apply_change checks it, resending nothing."
        case Status.PARTIAL if any(step.state is State.REFUSED for step in steps):
            return "Put the cause right and finish it with wave_apply_change, or take it back with wave_undo_change."
        case Status.PARTIAL if unfinished:
            return "Resume with wave_apply_change, which repeats nothing."
        case Status.PARTIAL:
            return "wave_list_changes with this changeId shows what was written. wave_undo_change takes it back."
    return None
