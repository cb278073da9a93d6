"""A change's stored steps brought back to life, with what each one did."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import PLACEHOLDER_PREFIX, kind_of
from waveapps_mcp.books.steps import Outcome, Step
from waveapps_mcp.changes.codec import outcome_from_data, outcome_to_data, step_from_data
from waveapps_mcp.changes.model import WRITTEN, State, StoredStep
from waveapps_mcp.core.records import Record
from waveapps_mcp.core.tasks import together

READ_BATCH = 100

Key = tuple[type, str]


def key_of(record: Record) -> Key:
    return type(record), record.id


@dataclass
class Entry:
    stored: StoredStep
    step: Step
    outcome: Outcome

    def record(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.stored.made_id = outcome.receipt.made_id
        self.stored.outcome = outcome_to_data(outcome)

    @property
    def made(self) -> Record | None:
        """The draft under the id that Wave gave it."""
        draft = self.step.draft
        return replace(draft, id=self.stored.made_id) if draft and self.stored.made_id else None

    @property
    def touched(self) -> set[str]:
        """What no other change may write meanwhile. Creations of one kind take turns, to tell their records apart."""
        ids = {kind_of(record).whole_id(record) for record in (self.step.subject, self.step.draft) if record}
        new = {f"new {kind_of(self.step.draft).name}"} if self.step.draft else set()
        return {each for each in ids if not each.startswith(PLACEHOLDER_PREFIX)} | new


class History:
    def __init__(self, steps: list[StoredStep]) -> None:
        self.steps = steps
        self.real_ids: dict[str, str] = {}
        self.latest: dict[Key, Record] = {}  # Each record as this change last read it back.
        for stored in steps:
            if stored.outcome:
                self.learn(self.entry(stored))

    def entry(self, stored: StoredStep) -> Entry:
        outcome = outcome_from_data(stored.outcome) if stored.outcome else Outcome()
        return Entry(stored, step_from_data(stored.name, stored.data, self.real_ids), outcome)

    def learn(self, entry: Entry) -> None:
        if (draft := entry.step.draft) and entry.stored.made_id:
            self.real_ids[draft.id] = entry.stored.made_id
        if entry.stored.state in WRITTEN | {State.UNDONE}:  # Otherwise a difference is someone else's edit.
            self.latest |= {key_of(record): record for record in (entry.outcome.after, entry.outcome.made) if record}


def by_row(steps: Iterable[StoredStep]) -> dict[int, list[StoredStep]]:
    return {row: list(group) for row, group in groupby(steps, lambda step: step.row)}


async def read_now(books: Books, records: Iterable[Record | None]) -> dict[Key, Record]:
    """The records as Wave has them now, without those that are gone."""
    by_type: dict[type, list[Record]] = {}
    for (record_type, _), record in {key_of(record): record for record in records if record}.items():
        by_type.setdefault(record_type, []).append(record)
    batches = [known[at : at + READ_BATCH] for known in by_type.values() for at in range(0, len(known), READ_BATCH)]
    found = await together(kind_of(batch[0]).read(books, batch) for batch in batches)
    return {key_of(record): record for batch in found for record in batch}


async def lookalikes_now(books: Books, entries: Iterable[Entry]) -> dict[int, list[str]]:
    """By position, for each step that makes a record."""
    by_type: dict[type, dict[int, Record]] = {}
    for entry in entries:
        if draft := entry.step.draft:
            by_type.setdefault(type(draft), {})[entry.stored.position] = draft
    found: dict[int, list[str]] = {}
    for by_position in by_type.values():
        drafts = list(by_position.values())
        found |= zip(by_position, await kind_of(drafts[0]).lookalikes(books, drafts), strict=True)
    return found
