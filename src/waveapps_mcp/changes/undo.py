"""Planning the change that takes another back."""

from dataclasses import dataclass, replace

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import kind_of
from waveapps_mcp.books.steps import Delete, Step, Undo, Update
from waveapps_mcp.changes.history import Entry, History, Key, by_row, key_of, read_now
from waveapps_mcp.changes.journal import Journal
from waveapps_mcp.changes.model import WRITTEN, Change, State
from waveapps_mcp.changes.plan import Plan, Row, undo_fingerprint
from waveapps_mcp.core.errors import NotAllowed, Stale
from waveapps_mcp.core.records import Record

_KEPT_OUTLINED = 10
_GONE = "Its record has been deleted since, or replaced by invoice payments, which stay."


@dataclass(frozen=True)
class Reversal:
    plan: Plan
    change_id: str
    positions: list[list[int]]  # For each step of the plan, the original steps that are undone once it is done.
    is_routine: bool  # It only takes back our own creation of one record, which doesn't count as a delete.

    @property
    def cautions(self) -> list[str]:
        return [] if self.is_routine else self.plan.all_cautions()


async def plan_undo(books: Books, journal: Journal, change: Change) -> Reversal:
    history, begun = History(journal.steps(change.id)), _begun_undoing(journal, change)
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
            if earlier := begun.get(row[0].stored.position):
                raise Stale(f"Change {earlier} has already written some or all of this undo.")
            steps, positions = _undo_row(row, history, current)
        except Stale as error:
            if not change.is_batch:
                raise Stale(f"{error} So nothing was undone. Make a new change instead.") from None
            kept.append({"row": row[0].stored.row, "label": row[0].stored.label, "reason": str(error)})
            continue
        if steps:
            undone.append((row[0], steps, positions))
        elif change.is_batch and row[0].made:
            kept.append({"row": row[0].stored.row, "label": row[0].stored.label, "reason": _GONE})
    summary = f"Undo: {change.summary}" if undone else "Nothing is left to undo."
    outline = [f"Not undone: {each['label']}. {each['reason']}" for each in kept[:_KEPT_OUTLINED]]
    outline += [f"{len(kept) - _KEPT_OUTLINED} more rows are not undone."] if kept[_KEPT_OUTLINED:] else []
    plan = Plan(summary, result={"notUndone": kept or None}, outline=outline)
    if change.is_batch:
        plan = replace(plan, rows=[Row(f"Undo: {at.stored.label}", steps, at.stored.money) for at, steps, _ in undone])
    elif undone:
        plan = replace(plan, steps=undone[0][1])
    marks = [mark for _, steps, positions in undone for mark in [*[[]] * (len(steps) - 1), positions]]
    is_routine = all(step.state is not State.DIFFERS for step in written) and await _is_routine(books, change, plan)
    return Reversal(plan, change.id, marks, is_routine)


def _begun_undoing(journal: Journal, change: Change) -> dict[int, str]:
    """By position, the undo that has written, or may have, without finishing. A second could re-create twice."""
    return {
        position: undo.id
        for undo in journal.with_fingerprint(undo_fingerprint(change.id))
        for row in by_row(journal.steps(undo.id)).values()
        if any(step.state in WRITTEN | {State.SENDING} for step in row)
        for position in row[-1].reverses
    }


def _target(entry: Entry) -> Record | None:
    return entry.made or entry.step.subject


def _undo_row(row: list[Entry], history: History, current: dict[Key, Record]) -> tuple[list[Step], list[int]]:
    made_here = {key_of(entry.made) for entry in row if entry.made}
    steps: list[Step] = []
    for entry in reversed(row):
        if entry.step.draft and not entry.made:
            raise Stale(f"It isn't known which record came of this: {entry.stored.preview['action']}.")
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
