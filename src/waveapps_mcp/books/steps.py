"""The steps that changes are made of. A step is data, and sends at most one writing request.

Most tools need only `Create`, `Update` and `Delete`. Anything else that Wave does (emailing, approving, copying) is
a frozen dataclass that extends one of these or `Action`, in its subject's module. Steps never retry, ask or journal.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Enum, IntEnum, auto
from typing import Any, ClassVar

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import PLACEHOLDER_PREFIX, kind_of
from waveapps_mcp.core.errors import Stale
from waveapps_mcp.core.records import Record, differing_fields
from waveapps_mcp.core.text import camel_case
from waveapps_mcp.core.views import Json, entries, shown


class Undo(IntEnum):
    NONE = 0
    RECREATES = 1
    EXACT = 2

    def __str__(self) -> str:
        return self.name.lower()


class Seen(Enum):
    """What reading back shows of a step's effect."""

    DONE = auto()
    NOTHING = auto()
    OTHERWISE = auto()  # What it was to change has changed, but not as asked. That may be someone else's doing.
    NOT_YET = auto()  # It should leave a trace and hasn't, but Wave may only have queued it.
    CANT_TELL = auto()  # As for an email, which may leave no trace.


@dataclass(frozen=True)
class Receipt:
    made_id: str | None = None
    facts: Json = field(default_factory=dict)  # JSON values for the result, such as a link that Wave returned.


@dataclass(frozen=True)
class Outcome:
    """What became of a step. Records are as Wave stored them."""

    before: Any = None  # The subject, just before the request.
    after: Any = None  # The subject, read back. None if it is gone.
    made: Any = None  # The record that the step made, read back.
    receipt: Receipt = field(default_factory=Receipt)
    read_late: bool = False  # It wasn't read back at once, so `after` and `made` may hold other people's edits.


class Step(ABC):
    name: ClassVar[str]  # The journal stores it, so it never changes.
    repeat_is_harmless: ClassVar[bool] = False  # True if arriving twice, or late, can't double anything.

    by_name: ClassVar[dict[str, type[Step]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls):
            Step.by_name[cls.name] = cls

    @property
    def subject(self) -> Record | None:
        """The existing record that this acts on, from a fresh read. If it has changed by then, the step stops."""
        return None

    @property
    def draft(self) -> Record | None:
        """The record that this makes, with an id from `new_id()`."""
        return None

    @property
    def reversal(self) -> Undo:
        return Undo.NONE

    @abstractmethod
    def preview(self) -> Json:
        """`action`, a sentence, and whichever of `before`, `after` and `warnings` apply."""

    def cautions(self) -> list[str]:
        """Why a person must approve, as phrases such as `sends an email`."""
        return []

    def posting_days(self) -> list[date]:
        """The days whose postings this adds, removes or changes."""
        return []

    @classmethod
    async def obstacles(cls, books: Books, steps: Sequence[Any], made_ids: Collection[str]) -> list[str | None]:
        """Why each of these steps of one class must stop, for a check that takes one read for a whole batch.

        `made_ids` are the records that their change has made so far.
        """
        return [None] * len(steps)

    async def check(self, books: Books, current: Any) -> None:  # noqa: B027 - optional
        """A last look before the request. Raising stops the step, with nothing sent."""

    @abstractmethod
    async def send(self, books: Books, current: Any) -> Receipt | None:
        """`current` is the subject as it is now."""

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        return Seen.CANT_TELL

    def surprises(self, outcome: Outcome) -> list[str]:
        """The fields that Wave stored otherwise than previewed."""
        return []

    def remember(self, books: Books, outcome: Outcome) -> None:  # noqa: B027 - optional
        """What the notebook keeps of a step that was written. It is stored together with the step's state."""

    def report(self, outcome: Outcome) -> Json:
        """This step's part of the tool's result."""
        return dict(outcome.receipt.facts)

    async def afterwards(self, books: Books, result: Json) -> Json:
        """Asked of a change's last step when a run ends: the parts of the plan's result that need a fresh read."""
        return {}

    def undo(self, outcome: Outcome, current: Any) -> Sequence[Step]:
        """`current` is the made record, or else the subject, as it is now. Raises `Stale` if that forbids it."""
        return []


@dataclass(frozen=True)
class Create[R: Record](Step):
    name = "create"
    record: R

    @property
    def draft(self) -> R:
        return self.record

    @property
    def reversal(self) -> Undo:
        return Undo.EXACT if kind_of(self.record).can_delete else Undo.NONE

    def preview(self) -> Json:
        return {"action": f"Create {kind_of(self.record).label(self.record)}", "after": _without_ids(self.record)}

    def posting_days(self) -> list[date]:
        return _posting_days(None, self.record)

    async def send(self, books: Books, current: Any) -> Receipt:
        return Receipt(await kind_of(self.record).create(books, self.record))

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        return Seen.DONE if outcome.made else Seen.NOTHING

    def surprises(self, outcome: Outcome) -> list[str]:
        left_to_wave = [name for name in kind_of(self.record).assigned if getattr(self.record, name) is None]
        return [name for name in differing_fields(self.record, outcome.made) if name not in left_to_wave]

    def report(self, outcome: Outcome) -> Json:
        return {kind_of(self.record).name: outcome.made or {"id": outcome.receipt.made_id}, **outcome.receipt.facts}

    def undo(self, outcome: Outcome, current: Any) -> Sequence[Step]:
        if current is None:
            return []
        require_unchanged(outcome.made, current, "since it was made")
        return [Delete(current)]


@dataclass(frozen=True)
class Action[R: Record](Step):
    """Something done to one existing record."""

    before: R

    @property
    def subject(self) -> R:
        return self.before

    @property
    def label(self) -> str:
        return kind_of(self.before).label(self.before)

    def report(self, outcome: Outcome) -> Json:
        return {kind_of(self.before).name: outcome.after or {"id": self.before.id}, **outcome.receipt.facts}


@dataclass(frozen=True)
class Update[R: Record](Action[R]):
    """Only the fields in which `after` differs from `before` are changed."""

    name = "update"
    repeat_is_harmless = True
    after: R

    @property
    def edits(self) -> Json:
        return {name: getattr(self.after, name) for name in differing_fields(self.before, self.after)}

    @property
    def reversal(self) -> Undo:
        return Undo.NONE if self._losses() else Undo.EXACT

    def preview(self) -> Json:
        keys = [camel_case(name) for name in kind_of(self.before).changes_since(self.before, self.after)]
        before, after = ({k: v for k, v in entries(side).items() if k in keys} for side in (self.before, self.after))
        return {
            "action": f"Change {self.label}",
            "before": before,
            "after": {key: "(cleared)" if value in (None, "", ()) else value for key, value in after.items()},
            "warnings": [f"Would be lost: {loss}" for loss in self._losses()],
        }

    def cautions(self) -> list[str]:
        return kind_of(self.before).cautions(self.before, self.after) + [f"loses {loss}" for loss in self._losses()]

    def posting_days(self) -> list[date]:
        return _posting_days(self.before, self.after) + kind_of(self.before).knock_on_days(self.before, self.after)

    async def send(self, books: Books, current: Any) -> Receipt:
        return Receipt(facts=await kind_of(current).update(books, current, replace(current, **self.edits)) or {})

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        if outcome.after is None:
            return Seen.CANT_TELL
        edited, surprises = set(self.edits), self.surprises(outcome)
        if surprises and edited.isdisjoint(differing_fields(outcome.before, outcome.after)):
            return Seen.NOTHING
        return Seen.DONE if edited.isdisjoint(surprises) else Seen.OTHERWISE

    def surprises(self, outcome: Outcome) -> list[str]:
        return differing_fields(replace(outcome.before, **self.edits), outcome.after)

    def undo(self, outcome: Outcome, current: Any) -> Sequence[Step]:
        if outcome.read_late:
            outcome = replace(outcome, after=replace(outcome.before, **self.edits))
        if current is None or outcome.after is None:
            raise Stale(f"The {self.label} has been deleted since.")
        # Wave's patches can erase a field. Any other stray difference is an edit that was made beside ours.
        differing = differing_fields(outcome.before, outcome.after)
        ours = [name for name in differing if name in self.edits or not getattr(outcome.after, name)]
        if moved := [name for name in ours if getattr(current, name) != getattr(outcome.after, name)]:
            raise Stale(f"The {self.label} has changed again since: {field_names(moved)}.")
        # Derived fields that moved with ours go back too, so that the preview's totals are right.
        along = kind_of(current).changes_since(self.before, self.after)
        return [Update(current, replace(current, **{name: getattr(outcome.before, name) for name in ours + along}))]

    def _losses(self) -> list[str]:
        return kind_of(self.before).losses(self.before, self.after)


@dataclass(frozen=True)
class Delete[R: Record](Action[R]):
    name = "delete"
    repeat_is_harmless = True

    @property
    def reversal(self) -> Undo:
        return Undo.RECREATES

    def preview(self) -> Json:
        losses = kind_of(self.before).losses(self.before, None)
        warnings = [f"Undoing won't bring back {loss}" for loss in losses]
        return {"action": f"Delete {self.label}", "before": self.before, "warnings": warnings}

    def cautions(self) -> list[str]:
        return ["deletes a record"]

    def posting_days(self) -> list[date]:
        return _posting_days(self.before, None)

    async def send(self, books: Books, current: Any) -> Receipt:
        return Receipt(facts=await kind_of(current).delete(books, current) or {})

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        return Seen.NOTHING if outcome.after else Seen.DONE

    def report(self, outcome: Outcome) -> Json:
        return {"ok": True, f"{kind_of(self.before).name}Id": self.before.id, **outcome.receipt.facts}

    def undo(self, outcome: Outcome, current: Any) -> Sequence[Step]:
        if outcome.read_late and current == outcome.before:
            return []  # A person took it for deleted, but it is still there.
        return kind_of(self.before).recreate(outcome.before)


def updating[R: Record](before: R, after: R) -> list[Step]:
    """No step at all when the record is already as wanted."""
    return [Update(before, after)] if before != after else []


def require_unchanged(then: Record, now: Record | None, when: str = "since the preview") -> None:
    kind = kind_of(then)
    if now is None:
        raise Stale(f"The {kind.label(then)} has been deleted {when}.")
    if changed := kind.changes_since(then, now):
        raise Stale(f"The {kind.label(then)} has changed {when}: {field_names(changed)}.")


def field_names(names: Sequence[str]) -> str:
    return ", ".join(map(camel_case, names))


def _posting_days(before: Record | None, after: Record | None) -> list[date]:
    postings = [kind_of(record).posting(record) if record else None for record in (before, after)]
    return [] if postings[0] == postings[1] else [posting[0] for posting in postings if posting]


def _without_ids(draft: Record) -> Json:
    return {key: value for key, value in shown(draft).items() if not str(value).startswith(PLACEHOLDER_PREFIX)}
