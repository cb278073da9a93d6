"""Whether a call repeats an earlier one, and whether it may go ahead without a person."""

import time

from waveapps_mcp.changes.journal import Journal
from waveapps_mcp.changes.model import Change, Status, resumable
from waveapps_mcp.changes.plan import Order
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.settings import Access

WINDOW_SECONDS = 600
MAX_UNAPPROVED = 30


def earlier_change(journal: Journal, origin: str, business_id: str, order: Order) -> Change | None:
    def ours(changes: list[Change]) -> list[Change]:
        # A preview was never asked to write, and a failed change wrote nothing, so neither stands in the way.
        return [
            change
            for change in changes
            if (change.origin, change.business_id) == (origin, business_id)
            and change.status not in (Status.PREVIEW, Status.FAILED)
        ]

    if order.external_ref:
        earlier = next(iter(ours(journal.with_external_ref(order.external_ref))), None)
        if earlier and earlier.fingerprint != order.fingerprint:
            raise InvalidInput(
                f"externalRef {order.external_ref!r} was used with other arguments by change {earlier.id} "
                f"({earlier.summary}). Use a new externalRef for a new write."
            )
        return earlier
    for change in ours(journal.with_fingerprint(order.fingerprint)) if order.guard_repeats else []:
        recent = time.time() - (change.finished_at or change.created_at) < WINDOW_SECONDS
        if change.status in (Status.STAGED, Status.UNKNOWN):
            return change
        if change.status in (Status.APPLIED, Status.PARTIAL) and recent:
            return change
        if change.status is Status.PARTIAL and resumable(journal.steps(change.id)):
            return change
    return None


def reasons_to_wait(journal: Journal, change: Change, access: Access) -> list[str]:
    if access is Access.WRITE:
        return []
    if access < Access.EDIT:
        return change.cautions or [f"was asked for at the {access} access level"]
    if change.cautions:
        return change.cautions
    if change.decided_at is None and (
        journal.unapproved_since(time.time() - WINDOW_SECONDS, change.origin) >= MAX_UNAPPROVED
    ):
        return [f"comes after {MAX_UNAPPROVED} unapproved changes in {WINDOW_SECONDS // 60} minutes"]
    return []
