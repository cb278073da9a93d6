"""What a write tool hands to the engine, and who is asking."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from waveapps_mcp.books.steps import Step, Undo
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.settings import Access
from waveapps_mcp.core.views import Json


@dataclass(frozen=True)
class Row:
    """One item of a batch. A person may leave it out, and its failure doesn't stop the others."""

    label: str
    steps: Sequence[Step]
    amount: Money | None = None


@dataclass(frozen=True)
class Plan:
    """Steps run in order, and stop at the first that fails. In a batch they come before the rows.

    A plan with nothing to do is answered with its summary and result, and makes no change.
    """

    summary: str
    steps: Sequence[Step] = ()
    rows: Sequence[Row] = ()
    result: Json = field(default_factory=dict)  # Returned whatever becomes of the change, unless a step overrides it.
    cautions: Sequence[str] = ()  # Reasons to wait for a person that no single step knows of.
    outline: Sequence[str] = ()  # For the person who approves: what the whole comes to, which no one step shows.
    # For a job that must look at the books on every call: it repeats an earlier one only if this is the same too.
    findings: str | None = None

    @property
    def all_steps(self) -> list[Step]:
        return [*self.steps, *(step for row in self.rows for step in row.steps)]

    @property
    def reversal(self) -> Undo:
        """What a batch set up for its rows, such as an account, may stay behind when the rows are undone."""
        steps = [step for row in self.rows for step in row.steps] or self.steps
        return min(step.reversal for step in steps)

    def all_cautions(self) -> list[str]:
        batch = ["is a batch"] if self.rows else []
        return list(dict.fromkeys([*self.cautions, *(c for step in self.all_steps for c in step.cautions()), *batch]))


@dataclass(frozen=True)
class Order:
    """One call that asks for a change."""

    tool: str
    client: str
    access: Access
    fingerprint: str  # Equal for calls that ask for the same thing.
    guard_repeats: bool = False
    external_ref: str | None = None
    reason: str | None = None
    dry_run: bool = False
    asked_at: float = field(default_factory=time.time)  # Whatever its plan read was read after this.

    @classmethod
    def to_undo(
        cls, change_id: str, client: str, access: Access, *, reason: str | None = None, dry_run: bool = False
    ) -> Order:
        return cls(
            "wave_undo_change", client, access, undo_fingerprint(change_id), True, reason=reason, dry_run=dry_run
        )


def undo_fingerprint(change_id: str) -> str:
    return f"undo {change_id}"
