"""Applying a change's steps, each at most once.

Up to 100 rows move together through three phases: check against fresh reads, send, read back. The intent is on disk
before a request leaves. A request whose answer was lost is judged by reading back, and is never resent in that run.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from waveapps_mcp.books.closed_periods import require_open
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import kind_of
from waveapps_mcp.books.mail import Email
from waveapps_mcp.books.steps import Outcome, Receipt, Seen, Undo, field_names, require_unchanged
from waveapps_mcp.changes.history import READ_BATCH, Entry, History, Key, by_row, key_of, lookalikes_now, read_now
from waveapps_mcp.changes.journal import Journal
from waveapps_mcp.changes.model import UNSENT, WRITTEN, Change, State, StoredStep
from waveapps_mcp.changes.turns import Turns
from waveapps_mcp.core.errors import (
    ConnectorError,
    InvalidInput,
    NotAllowed,
    NotDelivered,
    RequestOutdated,
    Stale,
    WaveError,
    WaveRefused,
)
from waveapps_mcp.core.records import Record
from waveapps_mcp.core.views import shown
from waveapps_mcp.wave.connection import MAX_IN_FLIGHT

# A request that we gave up on may still be on its way. Only after this long does its absence prove anything.
LATE_ARRIVAL_SECONDS = 90.0
SECOND_LOOK_SECONDS = 2.0  # For an effect that Wave has queued, or a request that was only slow.
MAX_LOST_IN_A_ROW = 3  # Past this Wave is evidently down, and each further row would only add doubt.

_NOTHING_WRITTEN = (WaveRefused, RequestOutdated, Stale, InvalidInput, NotAllowed)

log = logging.getLogger(__name__)


class Run:
    def __init__(self, books: Books, journal: Journal, turns: Turns, change: Change) -> None:
        self._books = books
        self._journal = journal
        self._turns = turns
        self._change = change
        self.history = History(journal.steps(change.id))
        self.halted: str | None = None  # Why the remaining steps are left waiting.
        self.result = change.result
        self._just_read: dict[Key, Record] = {}
        self._read_at = 0.0
        self._lost_in_a_row = 0

    async def settle(self) -> None:
        """Reads back whatever an earlier run left in doubt. It writes nothing to Wave."""
        doubtful = [step for step in self.history.steps if step.state in (State.SENDING, State.SENT)]
        if entries := [self.history.entry(step) for step in doubtful]:
            async with self._turn(entries):
                await self._read_back(entries, late=True)

    async def apply(self, planned_at: float | None) -> None:
        """`planned_at` is given when the call that planned the change applies it, so that its reads are fresh."""
        steps = self.history.steps
        await self.settle()
        if self._change.is_batch or any(step.state in WRITTEN for step in steps):
            for step in steps:
                if step.state in UNSENT:
                    step.state = State.WAITING
        if planned_at and not self._change.is_batch and (subject := self.history.entry(steps[0]).step.subject):
            self._just_read, self._read_at = {key_of(subject): subject}, planned_at
        rows = by_row(steps)
        first = rows.pop(0, [])
        await self._advance([first])
        if all(step.state is State.DONE for step in first):
            others = [row for row in rows.values() if _next_step(row)]
            for start in range(0, len(others), READ_BATCH):
                if start:
                    await self._turns.give_way()
                await self._advance(others[start : start + READ_BATCH])
        if not self.halted:
            last = self.history.entry(steps[-1]).step
            with suppress(ConnectorError):  # Then the result keeps what was planned, which says that it is a plan.
                self.result = self.result | shown(await last.afterwards(self._books, self.result))

    async def _advance(self, rows: list[list[StoredStep]]) -> None:
        while not self.halted and (due := [step for row in rows if (step := _next_step(row))]):
            entries = [self.history.entry(step) for step in due]
            async with self._turn(entries):
                try:
                    ready = await self._check(entries)
                except WaveError as error:
                    self.halted = str(error)
                    return
                queue = iter(ready)
                await asyncio.gather(*(self._send_from(queue) for _ in range(MAX_IN_FLIGHT)))
                await self._read_back([entry for entry in ready if entry.stored.state in (State.SENDING, State.SENT)])
                if not self.halted and (unseen := [entry for entry in ready if entry.stored.state is State.SENDING]):
                    await asyncio.sleep(SECOND_LOOK_SECONDS)
                    await self._read_back(unseen)

    @asynccontextmanager
    async def _turn(self, entries: list[Entry]) -> AsyncIterator[None]:
        keys = {f"{self._change.origin} {self._books.id} {key}" for entry in entries for key in entry.touched}
        async with self._turns.taken(self._change.id, keys) as last_touched:
            if last_touched >= self._read_at:
                self._just_read = {}
            yield

    async def _check(self, entries: list[Entry]) -> list[Entry]:
        subjects = [subject for entry in entries if (subject := entry.step.subject)]
        unread = [subject for subject in subjects if key_of(subject) not in self._just_read]
        current, lookalikes, obstacles = await asyncio.gather(
            read_now(self._books, unread), lookalikes_now(self._books, entries), self._obstacles(entries)
        )
        current |= self._just_read
        ready = []
        for entry in entries:
            subject = entry.step.subject
            now = current.get(key_of(subject)) if subject else None
            try:
                if subject:
                    require_unchanged(self.history.latest.get(key_of(subject), subject), now)
                if obstacle := obstacles[entry.stored.position]:
                    raise Stale(obstacle)
                await entry.step.check(self._books, now)
            except _NOTHING_WRITTEN as error:
                self._refuse(entry, f"{error} Nothing was written for this step.")
                continue
            entry.record(Outcome(before=now))
            entry.stored.lookalikes = lookalikes.get(entry.stored.position)
            ready.append(entry)
        return ready

    async def _obstacles(self, entries: list[Entry]) -> dict[int, str | None]:
        found: dict[int, str | None] = {}
        made_ids = set(self.history.real_ids.values())
        for step_type in {type(entry.step) for entry in entries}:
            alike = {entry.stored.position: entry.step for entry in entries if type(entry.step) is step_type}
            found |= zip(alike, await step_type.obstacles(self._books, list(alike.values()), made_ids), strict=True)
        return found

    async def _send_from(self, queue: Iterator[Entry]) -> None:
        for entry in queue:
            if self.halted:
                return
            try:
                await self._send(entry)
            except ConnectorError as error:  # The journal can't be written, so nothing more may be sent.
                self.halted = str(error)

    async def _send(self, entry: Entry) -> None:
        entry.stored.sent_at = time.time()
        self._mark(entry, State.SENDING, durable=True)
        try:
            require_open(self._books, entry.step.posting_days())
            receipt = await entry.step.send(self._books, entry.outcome.before)
        except NotDelivered as error:
            self._mark(entry, State.WAITING)
            self.halted = str(error)
        except _NOTHING_WRITTEN as error:
            self._refuse(entry, str(error))
        except Exception as error:
            if not isinstance(error, ConnectorError):
                log.exception("A step of change %s broke while sending", self._change.id)
            self._mark(entry, State.SENDING, str(error) if isinstance(error, ConnectorError) else "An internal error.")
            self._lost_in_a_row += 1
            if self._lost_in_a_row >= MAX_LOST_IN_A_ROW:
                self.halted = f"Several requests in a row went unanswered. {entry.stored.note}"
        else:
            self._lost_in_a_row = 0
            entry.record(replace(entry.outcome, receipt=receipt or Receipt()))
            self._mark(entry, State.SENT)
        finally:
            for record in filter(None, (entry.step.subject, entry.step.draft)):
                self._books.cache.forget(self._books.cache_key(kind_of(record).name))

    async def _read_back(self, entries: list[Entry], *, late: bool = False) -> None:
        try:
            unsure = await self._find_lost_creations(entries)
            entries = [entry for entry in entries if entry.stored.position not in unsure]
            now = await read_now(self._books, [each for entry in entries for each in (entry.step.subject, entry.made)])
        except ConnectorError as error:
            self.halted = self.halted or f"Reading back failed. {error}"
            return
        self._just_read, self._read_at = now, time.time()
        with self._journal.transaction():
            for entry in entries:
                after, made = (now.get(key_of(each)) if each else None for each in (entry.step.subject, entry.made))
                entry.record(replace(entry.outcome, after=after, made=made, read_late=late))
                self._mark(entry, *self._verdict(entry))
                if entry.stored.state in WRITTEN:
                    entry.step.remember(self._books, entry.outcome)
                self.history.learn(entry)

    async def _find_lost_creations(self, entries: list[Entry]) -> set[int]:
        """Gives each lost creation the id that appeared since its request. Returns those for which several did."""
        lost = [entry for entry in entries if not entry.stored.made_id]
        found = await lookalikes_now(self._books, lost)
        unsure = set()
        for entry in lost:
            appeared = [
                made_id
                for made_id in found.get(entry.stored.position, [])
                if made_id not in (entry.stored.lookalikes or [])
                and not self._journal.is_claimed(made_id, self._change.origin)
            ]
            # Identical rows that were lost together have each made one, and it doesn't matter which.
            rivals = [other for other in lost if set(appeared) & set(found.get(other.stored.position, []))]
            if 0 < len(appeared) <= sum(not rival.stored.made_id for rival in rivals):
                entry.record(replace(entry.outcome, receipt=Receipt(appeared[0])))
                self._mark(entry, State.SENT)
            elif appeared:
                unsure.add(entry.stored.position)
                self._mark(entry, State.SENDING, f"Any of these new records could be ours: {', '.join(appeared)}.")
        return unsure

    def _verdict(self, entry: Entry) -> tuple[State, str | None]:
        seen = entry.step.seen(self._books, entry.outcome)
        answered = entry.stored.state is State.SENT
        if seen is Seen.DONE and self._is_overtaken(entry):
            seen = Seen.CANT_TELL
        if seen is Seen.DONE or (answered and seen is Seen.OTHERWISE):
            if surprises := entry.step.surprises(entry.outcome):
                since = ", or they have been edited since" if entry.outcome.read_late else ""
                return State.DIFFERS, f"Wave stored these otherwise than previewed{since}: {field_names(surprises)}."
            return State.DONE, None
        if answered:
            if seen is Seen.NOT_YET:
                return State.SENDING, "Wave accepted the request, but reading back shows no trace of it yet."
            if seen is Seen.NOTHING:
                return State.FAILED, "Wave accepted the request but ignored it: reading back shows no change."
            return State.DONE, None
        settled = entry.step.repeat_is_harmless or not may_still_arrive(entry.stored)
        cause = entry.stored.note or "The process ended before Wave answered."
        if seen is Seen.NOTHING and settled:
            return State.MISSED, f"{cause} Reading back shows that it took no effect."
        return State.SENDING, cause

    def _is_overtaken(self, entry: Entry) -> bool:
        """Whether a later email about the same record may have left the trace that reading back shows."""
        stored = entry.stored
        if not entry.outcome.read_late or not isinstance(entry.step, Email):
            return False
        return self._books.notebook.last_sent(stored.name)[entry.step.before.id] != stored.sent_at

    def _refuse(self, entry: Entry, why: str) -> None:
        """A half-done job is finished as the same change, so that it is also undone as one. An email is asked anew."""
        is_half_done = not self._change.is_batch and any(step.state in WRITTEN for step in self.history.steps)
        can_retry = is_half_done and self._change.reversal != str(Undo.NONE)
        self._mark(entry, State.REFUSED if can_retry else State.FAILED, why)

    def _mark(self, entry: Entry, state: State, note: str | None = None, *, durable: bool = False) -> None:
        entry.stored.state, entry.stored.note = state, note
        self._journal.save_steps([entry.stored], durable=durable)


def may_still_arrive(step: StoredStep) -> bool:
    return time.time() - (step.sent_at or 0) <= LATE_ARRIVAL_SECONDS


def _next_step(row: list[StoredStep]) -> StoredStep | None:
    """A row goes on only from a step that is known to have worked."""
    first_open = next((step for step in row if step.state is not State.DONE), None)
    return first_open if first_open and first_open.state is State.WAITING else None
