"""The one way that anything is written to Wave: record, gate, approve, apply, resume, undo."""

import asyncio
import contextvars
import logging
import secrets
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace

from waveapps_mcp.books.closed_periods import require_open
from waveapps_mcp.books.context import Books
from waveapps_mcp.changes.codec import step_to_data
from waveapps_mcp.changes.gate import earlier_change, reasons_to_wait
from waveapps_mcp.changes.history import History
from waveapps_mcp.changes.journal import Journal
from waveapps_mcp.changes.model import (
    UNFINISHED,
    UNSENT,
    WRITTEN,
    Change,
    State,
    Status,
    StoredStep,
    resumable,
    status_from,
)
from waveapps_mcp.changes.plan import Order, Plan, Row
from waveapps_mcp.changes.run import Run, may_still_arrive
from waveapps_mcp.changes.runners import Runners
from waveapps_mcp.changes.turns import Turns
from waveapps_mcp.changes.undo import Reversal, plan_undo
from waveapps_mcp.core.errors import ConnectorError, InvalidInput, NotAllowed, Stale
from waveapps_mcp.core.progress import report, seconds_left
from waveapps_mcp.core.settings import Access
from waveapps_mcp.core.views import Json, shown, shown_result

POLL_SECONDS = 0.25
ANSWER_SECONDS = 2.0  # Kept back from a call's time for building its answer.
SHUTDOWN_SECONDS = 5.0

RESUMABLE = (Status.STAGED, Status.PARTIAL, Status.UNKNOWN, Status.APPLIED)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Submitted:
    change: Change
    repeated: bool = False


class Engine:
    def __init__(self, journal: Journal, origin: str, open_books: Callable[[str], Awaitable[Books]]) -> None:
        self.journal = journal
        self.origin = origin
        self._open_books = open_books
        self._runners = Runners(journal.folder)
        self._turns = Turns(journal.database, self.change)
        self._running: dict[str, tuple[Run, asyncio.Task[None]]] = {}

    def change(self, change_id: str) -> Change:
        """With its true status, even if the process that was applying it has died."""
        return self.current(self.journal.change(change_id))

    def current(self, change: Change) -> Change:
        if change.runner and change.id not in self._running and not self._runners.is_another(change.runner):
            self._finish(change.id, change.runner, "The process that was applying it ended.")
            return self.journal.change(change.id)
        return change

    def changes(self, statuses: Collection[Status] = (), limit: int = -1, offset: int = 0) -> list[Change]:
        """Of every origin, newest first, for the person who owns the journal."""
        self.notice_deaths()
        return self.journal.changes(statuses=statuses, limit=limit, offset=offset)

    def notice_deaths(self) -> None:
        for change in self.journal.changes(statuses=[Status.PARTIAL]):
            self.current(change)

    def earlier(self, books: Books, order: Order) -> Submitted | None:
        """Asked before planning, since a repeat may no longer make sense against the books that it changed."""
        found = earlier_change(self.journal, self.origin, books.id, order)
        return Submitted(found, repeated=True) if found else None

    async def submit(self, books: Books, order: Order, plan: Plan, reversal: Reversal | None = None) -> Submitted:
        require_open(books, [day for step in plan.all_steps for day in step.posting_days()])
        change = Change(
            id=f"c{secrets.token_hex(5)}",
            origin=self.origin,
            business_id=books.id,
            business_name=books.business.name,
            tool=order.tool,
            client=order.client,
            created_at=time.time(),
            fingerprint=order.fingerprint,
            guard_repeats=order.guard_repeats,
            external_ref=order.external_ref,
            reason=order.reason,
            summary=plan.summary,
            status=Status.PREVIEW,
            is_batch=bool(plan.rows),
            reversal=str(plan.reversal),
            cautions=reversal.cautions if reversal else plan.all_cautions(),
            result=shown_result(plan.result),
            undoes=reversal.change_id if reversal else None,
            outline=list(plan.outline),
        )
        steps = _stored_steps(change.id, plan, reversal)
        with self.journal.transaction():
            if earlier := self.earlier(books, order):
                return earlier
            if not order.dry_run:
                self._admit(change, order.access)
            self.journal.save(change)
            self.journal.save_steps(steps)
        if change.decided_at:
            await self._apply(change.id, books, planned_at=order.asked_at)
        return Submitted(self.change(change.id))

    async def resume(self, change_id: str, access: Access) -> Submitted:
        """What a tool call may do with a change. It can never approve one."""
        change = self.change(change_id)
        books = await self.books_of(change)
        # What an undo may do without a person, and what is left for it to do, may have changed since its preview.
        reversal = None
        if change.undoes and change.status is Status.PREVIEW:
            reversal = await plan_undo(books, self.journal, self.change(change.undoes))
        with self.journal.transaction():
            change = self.journal.change(change_id)
            if change.status is Status.PREVIEW:
                order = Order(
                    change.tool, change.client, access, change.fingerprint, change.guard_repeats, change.external_ref
                )
                if earlier := self.earlier(books, order):
                    return earlier
                if reversal:
                    if reversal.positions != [step.reverses for step in self.journal.steps(change_id)]:
                        raise Stale("What is left to undo has changed since the preview. Call wave_undo_change again.")
                    change.cautions = reversal.cautions
                self._admit(change, access)
            elif change.status not in RESUMABLE:
                raise InvalidInput(f"Change {change.id} is {change.status}, so it can't be applied. Make a new one.")
            elif change.decided_at is None and access is Access.WRITE:
                change.decided_at = time.time()
            elif change.decided_at and not change.approver and reasons_to_wait(self.journal, change, access):
                raise NotAllowed(f"At the {access} level only a person can resume this change, on the review page.")
            self.journal.save(change)
        if change.decided_at:
            await self._apply(change.id, books)
        return Submitted(self.change(change.id))

    async def approve(self, change_id: str, approver: str, leave_out: Collection[int] = ()) -> Change:
        """A person's yes, which also applies the change if this process can reach its books."""
        self.change(change_id)
        with self.journal.transaction():
            change, steps = self.journal.change(change_id), self.journal.steps(change_id)
            if change.status not in (Status.STAGED, Status.PARTIAL, Status.UNKNOWN):
                raise InvalidInput(f"Change {change.id} is {change.status}, so there is nothing to approve.")
            rows = {step.row for step in steps} - {0}
            if leave_out and (change.runner or any(step.state is not State.WAITING for step in steps)):
                raise InvalidInput(f"Change {change.id} has been started, so no row can be left out of it now.")
            if unknown := set(leave_out) - rows:
                raise InvalidInput(f"Change {change.id} has no row {min(unknown)}. It has {len(rows)} rows.")
            if leave_out and rows <= set(leave_out):
                raise InvalidInput("That leaves out every row. Reject the change instead.")
            self._leave_out([step for step in steps if step.row in leave_out])
            change.approver = change.approver or approver
            change.decided_at = change.decided_at or time.time()
            self.journal.save(change)
        try:
            books = await self.books_of(change)
        except ConnectorError as error:
            self._note(change_id, f"Approved, but not applied from here. {error}")
        else:
            await self._apply(change_id, books)
        return self.change(change_id)

    def discard(self, change_id: str, who: str) -> Change:
        """Drops whatever has not been written. What has been stays, and can be undone."""
        self.change(change_id)
        with self.journal.transaction():
            change, steps = self.journal.change(change_id), self.journal.steps(change_id)
            if change.runner or change.status not in (Status.PREVIEW, Status.STAGED, Status.PARTIAL, Status.UNKNOWN):
                state = "being applied" if change.runner else change.status
                raise InvalidInput(f"Change {change.id} is {state}, so it can't be discarded.")
            self._leave_out([step for step in steps if step.state in UNSENT])
            # Doubt is never discarded: a write that may have happened stays unknown.
            if not any(step.state in WRITTEN | {State.SENDING} for step in steps):
                change.status, change.finished_at = Status.DISCARDED, time.time()
            change.note = f"Discarded by {who}." if change.status is Status.DISCARDED else f"Stopped by {who}."
            self.journal.save(change)
        return change

    def settle(self, change_id: str, position: int, happened: bool, who: str) -> Change:
        """A person's word, after looking in Wave, on a step that reading back couldn't settle."""
        self.change(change_id)
        with self.journal.transaction():
            change, steps = self.journal.change(change_id), self.journal.steps(change_id)
            step = next((each for each in steps if each.position == position and each.state is State.SENDING), None)
            if change.runner or not step:
                raise InvalidInput(f"That step of change {change.id} is not in doubt, or is being applied.")
            if not happened and may_still_arrive(step):
                raise InvalidInput("Its request may still be on its way to Wave. Look again in two minutes.")
            entry = History(steps).entry(step)
            entry.record(replace(entry.outcome, read_late=True))
            step.state = State.DONE if happened else State.MISSED
            step.note = f"It {'happened' if happened else 'did not happen'}, according to {who}."
            followers = [each for each in steps if each.position > position and step.row in (0, each.row)]
            if happened and entry.step.draft and not step.made_id and followers:
                step.state = State.DIFFERS
                step.note += " Its record's id isn't known, so the steps after it were not sent."
            self.journal.save_steps([step])
            self._conclude(change, steps)
        return change

    async def undo(self, change_id: str, order: Order) -> Submitted | Plan:
        """A new change that takes this one back, or a plan with no steps if nothing is left to take back."""
        books = await self.books_of(self.change(change_id))
        if earlier := self.earlier(books, order):
            return earlier
        await self._apply(change_id, books, settle_only=True)
        change, steps = self.change(change_id), self.journal.steps(change_id)
        if change.runner or any(step.state in (State.SENDING, State.SENT) for step in steps):
            raise InvalidInput(
                f"Change {change.id} is running or in doubt, so it can't be undone yet. "
                f"Look in Wave, then run `waveapps-mcp changes settle {change.id}`."
            )
        if change.status not in (Status.APPLIED, Status.PARTIAL):
            raise InvalidInput(f"Change {change.id} is {change.status}, so there is nothing to undo.")
        reversal = await plan_undo(books, self.journal, change)
        if not reversal.plan.all_steps:
            return reversal.plan
        if not order.dry_run and any(step.state in UNFINISHED for step in steps):
            self.discard(change_id, order.client)
        return await self.submit(books, order, reversal.plan, reversal)

    async def books_of(self, change: Change) -> Books:
        if change.origin != self.origin:
            raise NotAllowed(f"Change {change.id} belongs to {change.origin}, not to {self.origin}. Apply it there.")
        return await self._open_books(change.business_id)

    async def close(self) -> None:
        """Lets requests under way finish. The rest stay waiting, for any process to resume."""
        tasks = [task for _, task in self._running.values()]
        for run, _ in self._running.values():
            run.halted = "The server stopped."
        if tasks:
            await asyncio.wait(tasks, timeout=SHUTDOWN_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        self._runners.close()

    def _admit(self, change: Change, access: Access) -> None:
        change.status = Status.STAGED
        if reasons := reasons_to_wait(self.journal, change, access):
            change.cautions = reasons
        else:
            change.decided_at = time.time()

    async def _apply(
        self, change_id: str, books: Books, planned_at: float | None = None, settle_only: bool = False
    ) -> None:
        """Starts the work unless a live process has it, and follows it for as long as the call has time."""
        if change := self._claim(change_id):
            run = Run(books, self.journal, self._turns, change)
            work = run.settle() if settle_only else run.apply(planned_at)
            # An empty context has no deadline, so the work outlives the call that started it.
            task = asyncio.create_task(self._work(change_id, run, work), context=contextvars.Context())
            self._running[change_id] = (run, task)
        while self.change(change_id).runner and seconds_left() > ANSWER_SECONDS:
            if change_id not in self._running:
                await asyncio.sleep(POLL_SECONDS)
                continue
            run, task = self._running[change_id]
            steps = run.history.steps
            report("Writing to Wave", sum(step.state is not State.WAITING for step in steps), len(steps))
            await asyncio.wait([task], timeout=POLL_SECONDS)

    async def _work(self, change_id: str, run: Run, work: Awaitable[None]) -> None:
        try:
            await work
        except ConnectorError as error:
            run.halted = str(error)
        except Exception:
            log.exception("Change %s stopped on an internal error", change_id)
            run.halted = "An internal error stopped it. The server's log has the details."
        finally:
            del self._running[change_id]
            self._finish(change_id, self._runners.me, run.halted, run.result)

    def _claim(self, change_id: str) -> Change | None:
        self.change(change_id)
        with self.journal.transaction():
            change = self.journal.change(change_id)
            if change.runner or change.status not in RESUMABLE or change.decided_at is None:
                return None
            if not resumable(self.journal.steps(change_id)):
                return None
            change.runner, change.status, change.note = self._runners.me, Status.PARTIAL, None
            self.journal.save(change)
            return change

    def _finish(self, change_id: str, runner: str, note: str | None, result: Json | None = None) -> None:
        with self.journal.transaction():
            change, steps = self.journal.change(change_id), self.journal.steps(change_id)
            if change.runner == runner:
                change.runner, change.note, change.result = None, note, result or change.result
                self._turns.end(change_id)
                self._conclude(change, steps)

    def _conclude(self, change: Change, steps: list[StoredStep]) -> None:
        change.status = status_from((step.state for step in steps), approved=change.approver is not None)
        if change.is_batch and change.status is Status.FAILED and resumable(steps):
            change.status = Status.PARTIAL  # It was cut short before its first success.
        change.finished_at = time.time()
        self.journal.save(change)
        if change.undoes:
            self._mark_undone(change.undoes, {at for s in steps if s.state is State.DONE for at in s.reverses})

    def _mark_undone(self, change_id: str, positions: set[int]) -> None:
        change, steps = self.journal.change(change_id), self.journal.steps(change_id)
        for position in positions:
            steps[position].state = State.UNDONE
        self.journal.save_steps(steps[position] for position in positions)
        if positions:
            counted = [step.state for step in steps if step.row or not change.is_batch]
            change.status = status_from(counted, approved=False)
            self.journal.save(change)

    def _leave_out(self, steps: list[StoredStep]) -> None:
        for step in steps:
            step.state = State.LEFT_OUT
        self.journal.save_steps(steps)

    def _note(self, change_id: str, note: str) -> None:
        with self.journal.transaction():
            change = self.journal.change(change_id)
            change.note = note
            self.journal.save(change)


def _stored_steps(change_id: str, plan: Plan, reversal: Reversal | None) -> list[StoredStep]:
    rows = enumerate([Row(plan.summary, plan.steps), *plan.rows])
    return [
        StoredStep(
            change_id=change_id,
            position=position,
            row=number,
            label=row.label,
            amount=shown(row.amount),
            name=step.name,
            record_id=step.subject.id if step.subject else None,
            data=step_to_data(step),
            preview=shown(step.preview()),
            reverses=reversal.positions[position] if reversal else [],
        )
        for position, (number, row, step) in enumerate((n, row, step) for n, row in rows for step in row.steps)
    ]
