"""The audit log as CSV: a line for each step of each change, and one for each read."""

import csv
import heapq
import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, TextIO

from waveapps_mcp.changes.codec import outcome_from_data
from waveapps_mcp.changes.journal import Journal
from waveapps_mcp.changes.model import Change, StoredStep
from waveapps_mcp.core.text import spreadsheet_text
from waveapps_mcp.core.views import shown

COLUMNS = (
    *("time", "origin", "business_id", "client", "tool", "change", "status", "reason", "external_ref", "approver"),
    *("undoes", "row", "action", "record_id", "before", "after", "outcome", "note"),
)


def write_audit_log(journal: Journal, out: TextIO) -> None:
    changes = (_step_line(change, step) for change in reversed(journal.changes()) for step in journal.steps(change.id))
    reads = ({"time": read.at} | {k: v for k, v in vars(read).items() if k != "at"} for read in journal.reads())
    writer = csv.DictWriter(out, COLUMNS)
    writer.writeheader()
    writer.writerows(_as_cells(heapq.merge(changes, reads, key=lambda line: line["time"])))


def _step_line(change: Change, step: StoredStep) -> dict[str, Any]:
    after = step.preview.get("after")
    if step.outcome and step.note:  # It didn't go as previewed, so what Wave holds is the thing to record.
        outcome = outcome_from_data(step.outcome)
        after = shown(outcome.made or outcome.after) or after
    copied = ("origin", "business_id", "client", "tool", "status", "reason", "external_ref", "approver", "undoes")
    return {name: getattr(change, name) for name in copied} | {
        "time": change.created_at,
        "change": change.id,
        "row": step.row or None,
        "action": step.preview["action"],
        "record_id": step.made_id or step.record_id,
        "before": _json(step.preview.get("before")),
        "after": _json(after),
        "outcome": step.state,
        "note": step.note or change.note,
    }


def _json(value: Any) -> str | None:
    return json.dumps(value, ensure_ascii=False) if value else None


def _as_cells(lines: Iterable[dict[str, Any]]) -> Iterator[dict[str, str]]:
    for line in lines:
        line["time"] = datetime.fromtimestamp(line["time"], UTC).isoformat(timespec="seconds")
        yield {column: spreadsheet_text(str(value)) for column, value in line.items() if value is not None}
