"""A change and its steps, as the journal holds them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any

from waveapps_mcp.core.money import Money
from waveapps_mcp.core.views import Json


class Status(StrEnum):
    PREVIEW = "preview"
    STAGED = "staged"
    APPLIED = "applied"
    PARTIAL = "partial"
    FAILED = "failed"
    UNKNOWN = "unknown"
    UNDONE = "undone"
    DISCARDED = "discarded"


class State(StrEnum):
    """Of one step."""

    WAITING = "waiting"
    SENDING = "sending"  # The intent is on disk, and no answer has been recorded.
    SENT = "sent"  # Wave accepted it, and it has yet to be read back.
    DONE = "done"
    DIFFERS = "differs"  # Written, but not stored as previewed.
    MISSED = "missed"  # Its answer was lost, and reading back showed that it never took effect.
    FAILED = "failed"
    REFUSED = "refused"  # Failed after earlier steps of its job were written, so a resume tries it again.
    LEFT_OUT = "leftOut"
    UNDONE = "undone"


WRITTEN = frozenset({State.SENT, State.DONE, State.DIFFERS})
UNSENT = frozenset({State.WAITING, State.MISSED, State.REFUSED})
UNFINISHED = UNSENT | {State.SENDING, State.SENT}


@dataclass
class Change:
    id: str
    origin: str
    business_id: str
    business_name: str
    tool: str
    client: str
    created_at: float
    fingerprint: str
    guard_repeats: bool
    external_ref: str | None
    reason: str | None
    summary: str
    status: Status
    is_batch: bool
    reversal: str
    cautions: list[str]
    result: Json
    undoes: str | None = None
    approver: str | None = None  # How a person approved it. None if no person has.
    decided_at: float | None = None  # When a person approved it, or the access level let it through.
    finished_at: float | None = None
    runner: str | None = None  # The process that is applying it.
    note: str | None = None
    outline: list[str] = field(default_factory=list)


@dataclass
class StoredStep:
    change_id: str
    position: int
    row: int  # From 1 in a batch. Steps outside any row have 0.
    label: str | None
    amount: Json | None
    name: str
    record_id: str | None  # Of its subject.
    data: Json
    preview: Json
    reverses: list[int] = field(default_factory=list)  # In an undo: positions in the change that is undone.
    state: State = State.WAITING
    note: str | None = None
    sent_at: float | None = None
    lookalikes: list[str] | None = None
    made_id: str | None = None
    outcome: dict[str, Any] | None = None

    @property
    def money(self) -> Money | None:
        return Money(Decimal(self.amount["amount"]), self.amount["currency"]) if self.amount else None


def resumable(steps: list[StoredStep]) -> list[StoredStep]:
    """What applying the change again could still send or read back. A step that failed for good stops its row."""
    stopped = {step.row for step in steps if step.state in (State.FAILED, State.DIFFERS)}
    return [] if 0 in stopped else [step for step in steps if step.state in UNFINISHED and step.row not in stopped]


def status_from(states: Iterable[State], *, approved: bool) -> Status:
    """The status of a change that has been started, and that no process is applying now."""
    found = set(states) - {State.LEFT_OUT}
    if State.SENDING in found:
        return Status.UNKNOWN
    if not found & WRITTEN:
        if State.UNDONE in found:
            return Status.UNDONE
        # An approval isn't spent by a run that couldn't send anything.
        return Status.STAGED if approved and found == {State.WAITING} else Status.FAILED
    return Status.APPLIED if found <= {State.SENT, State.DONE} else Status.PARTIAL
