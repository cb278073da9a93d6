"""The journal: list, apply and undo. No tool here, or anywhere, can approve a change."""

from typing import Literal

from waveapps_mcp.changes.engine import Submitted
from waveapps_mcp.changes.history import by_row
from waveapps_mcp.changes.model import Change, Status
from waveapps_mcp.changes.plan import Order, Plan
from waveapps_mcp.changes.reports import audit_of, row_view, view_of
from waveapps_mcp.core.errors import InvalidInput, NotFound
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import Id, InBusiness, PageNumber, described, page_size
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered
from waveapps_mcp.tools.runtime import Call
from waveapps_mcp.wave.paging import Page


class ListChanges(InBusiness):
    change_id: Id | None = described("One change, with each row's before, after and outcome", None)
    status: Literal["preview", "staged", "applied", "partial", "failed", "unknown", "undone", "discarded"] | None = None
    page: PageNumber = 1
    page_size: int = page_size(25, most=200)


@tool("changes", Effect.READ, essential=True)
async def wave_list_changes(call: Call, args: ListChanges) -> Json:
    """The journal of changes made or staged through this server, newest first."""
    runtime = call.runtime
    if args.change_id:
        args.refuse("status", because="with changeId")
        change = await _change(call, args.change_id, args.business_id)
        steps = runtime.journal.steps(change.id)
        view = {key: value for key, value in view_of(change, steps).items() if key not in ("preview", "sample")}
        rows = Page.cut_from(list(by_row(steps).values()), args.page, args.page_size).map(row_view)
        return {"change": audit_of(change) | view, **numbered("rows", rows), "businessName": change.business_name}
    # The journal is local, so it can be read while signed out.
    business_id = (await call.books(args.business_id)).id if args.business_id else None
    runtime.engine.notice_deaths()
    statuses = [Status(args.status)] if args.status else []
    count = runtime.journal.count(origin=runtime.origin, business_id=business_id, statuses=statuses)
    changes = runtime.journal.changes(
        origin=runtime.origin,
        business_id=business_id,
        statuses=statuses,
        limit=args.page_size,
        offset=(args.page - 1) * args.page_size,
    )
    listed = [audit_of(change) | {"businessName": None if business_id else change.business_name} for change in changes]
    return numbered("changes", Page.counted(listed, args.page, args.page_size, count))


class ApplyChange(InBusiness):
    change_id: Id


@tool("changes", Effect.EDIT, essential=True)
async def wave_apply_change(call: Call, args: ApplyChange) -> Submitted:
    """Apply a previewed or approved change, or resume or follow an unfinished one. Repeats nothing; can't approve."""
    change = await _change(call, args.change_id, args.business_id)
    return await call.runtime.engine.resume(change.id, call.caller.access)


class UndoChange(ApplyChange):
    dry_run: bool = False
    reason: str | None = None


@tool("changes", Effect.EDIT, essential=True)
async def wave_undo_change(call: Call, args: UndoChange) -> Submitted | Plan:
    """Undo an applied change, as a new change, or discard a staged one. Stops if the records have changed since."""
    engine, caller = call.runtime.engine, call.caller
    change = await _change(call, args.change_id, args.business_id)
    if change.status not in (Status.PREVIEW, Status.STAGED):
        order = Order.to_undo(change.id, caller.client, caller.access, reason=args.reason, dry_run=args.dry_run)
        return await engine.undo(change.id, order)
    if args.dry_run:
        return Plan(f"Change {change.id} has written nothing, so it would be discarded.")
    return Submitted(engine.discard(change.id, caller.client))


async def _change(call: Call, change_id: str, business: str | None) -> Change:
    change = call.runtime.engine.change(change_id)
    if change.origin != call.runtime.origin:
        raise NotFound(f"Change {change_id} was not made against these books. List the changes to find the right one.")
    if business and (await call.books(business)).id != change.business_id:
        raise InvalidInput(f"Change {change_id} belongs to {change.business_name}. Leave businessId out.")
    return change
