"""Planning the change that takes another back."""

from dataclasses import dataclass, replace

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import kind_of
from waveapps_mcp.books.steps import Delete, Step, Undo, Update
from waveapps_mcp.changes.history import Entry, History, Key, by_row, key_of, read_now
from waveapps_mcp.changes.model import WRITTEN, Change
from waveapps_mcp.changes.plan import Plan, Row
from waveapps_mcp.core.errors import NotAllowed, Stale
from waveapps_mcp.core.records import Record


@dataclass(frozen=True)
class Reversal:
    plan: Plan
    change_id: str
    positions: list[list[int]]  # For each step of the plan, the original steps that are undone once it is done.
    is_routine: bool  # It only takes back our own creation of one record, which doesn't count as a delete.


async def plan_undo(books: Books, change: Change, history: History) -> Reversal:
    written = [step for step in history.steps if step.state in WRITTEN and (step.row > 0 or not change.is_batch)]
    rows = [[history.entry(step) for step in row] for row in by_row(written).values()]
    entries = [entry for row in rows for entry in row]
    if final := next((entry for entry in entries if entry.step.reversal is Undo.NONE), None):
        raise NotAllowed(f"This can't be undone: {final.stored.preview['action']}. Make a new change instead.")
    current = await read_now(books, map(_target, entries))
    undone: list[tuple[Entry, list[Step], list[int]]] = []
    kept = []
    for row in rows:
        try:
            steps, positions = _undo_row(row, history, current)
        except Stale as error:
            if not change.is_batch:
                raise Stale(f"{error} Undoing would overwrite that, so nothing was changed.") from None
            kept.append({"row": row[0].stored.row, "label": row[0].stored.label, "reason": str(error)})
            continue
        if steps:
            undone.append((row[0], steps, positions))
    summary = f"Undo: {change.summary}" if undone else "Nothing is left to undo."
    plan = Plan(summary, result={"notUndone": kept})
    if change.is_batch:
        plan = replace(plan, rows=[Row(first.stored.label or "", steps) for first, steps, _ in undone])
    elif undone:
        plan = replace(plan, steps=undone[0][1])
    marks = [mark for _, steps, positions in undone for mark in [*[[]] * (len(steps) - 1), positions]]
    return Reversal(plan, change.id, marks, await _is_routine(books, change, plan))


def _target(entry: Entry) -> Record | None:
    return entry.made or entry.step.subject


def _undo_row(row: list[Entry], history: History, current: dict[Key, Record]) -> tuple[list[Step], list[int]]:
    made_here = {key_of(entry.made) for entry in row if entry.made}
    steps: list[Step] = []
    for entry in reversed(row):
        target = _target(entry)
        key = key_of(target) if target else None
        if key in made_here and not entry.made:
            continue  # The record is about to go, and its edits with it.
        outcome = replace(entry.outcome, made=history.latest.get(key)) if key and entry.made else entry.outcome
        for step in entry.step.undo(outcome, current.get(key) if key else None):
            steps.append(step)
            if key and isinstance(step, Update) and key_of(step.after) == key:
                current[key] = step.after
    return steps, [entry.stored.position for entry in row]


async def _is_routine(books: Books, change: Change, plan: Plan) -> bool:
    """A record that an undo brought back stands for an older one, so removing it again is a real delete."""
    if change.undoes or len(plan.steps) != 1 or not isinstance(step := plan.steps[0], Delete):
        return False
    return not await kind_of(step.before).is_in_use(books, step.before)
