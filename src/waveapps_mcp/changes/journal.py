"""The journal: every change with its steps, and a line for every read. It is also the audit log."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from waveapps_mcp.changes.database import Database
from waveapps_mcp.changes.model import WRITTEN, Change, State, Status, StoredStep
from waveapps_mcp.core.errors import NotFound


@dataclass(frozen=True)
class Read:
    at: float
    origin: str
    business_id: str | None
    client: str
    tool: str
    outcome: str


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = Database(folder)
        self.transaction = self.database.transaction

    def save(self, change: Change) -> None:
        self.database.run(
            "INSERT INTO changes (id, body) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body",
            (change.id, _encode(change)),
        )

    def save_steps(self, steps: Iterable[StoredStep], *, durable: bool = False) -> None:
        with self.transaction(durable=durable):
            for step in steps:
                self.database.run(
                    "INSERT OR REPLACE INTO steps (change_id, position, body) VALUES (?, ?, ?)",
                    (step.change_id, step.position, _encode(step)),
                )

    def change(self, change_id: str) -> Change:
        found = self._changes("WHERE id = ?", change_id)
        if not found:
            raise NotFound(f"No change has the id {change_id!r}. List the changes to find it.")
        return found[0]

    def steps(self, change_id: str) -> list[StoredStep]:
        rows = self.database.run("SELECT body FROM steps WHERE change_id = ? ORDER BY position", (change_id,))
        return [msgspec.json.decode(body, type=StoredStep) for (body,) in rows]

    def changes(
        self,
        *,
        origin: str | None = None,
        business_id: str | None = None,
        statuses: Collection[Status] = (),
        limit: int = -1,
        offset: int = 0,
    ) -> list[Change]:
        """Newest first."""
        where, values = _filter(origin, business_id, statuses)
        return self._changes(f"{where} ORDER BY sequence DESC LIMIT ? OFFSET ?", *values, limit, offset)

    def count(
        self, *, origin: str | None = None, business_id: str | None = None, statuses: Collection[Status] = ()
    ) -> int:
        where, values = _filter(origin, business_id, statuses)
        return int(self.database.run(f"SELECT count(*) FROM changes {where}", values)[0][0])

    def with_fingerprint(self, fingerprint: str) -> list[Change]:
        return self._changes("WHERE fingerprint = ? ORDER BY sequence DESC", fingerprint)

    def with_external_ref(self, external_ref: str) -> list[Change]:
        return self._changes("WHERE external_ref = ? ORDER BY sequence DESC", external_ref)

    def unapproved_since(self, moment: float, origin: str) -> int:
        # The + keeps SQLite on the index by time, whatever the size of the journal.
        query = "SELECT count(*) FROM changes WHERE approver IS NULL AND decided_at > ? AND +origin = ?"
        return int(self.database.run(query, (moment, origin))[0][0])

    def is_claimed(self, made_id: str, origin: str) -> bool:
        """Whether some step is already known to have made this record."""
        query = "SELECT 1 FROM steps JOIN changes ON changes.id = change_id WHERE made_id = ? AND +origin = ?"
        return bool(self.database.run(query, (made_id, origin)))

    def log_read(self, origin: str, business_id: str | None, client: str, tool: str, outcome: str) -> None:
        values = (time.time(), origin, business_id, client, tool, outcome)
        self.database.run("INSERT INTO reads VALUES (?, ?, ?, ?, ?, ?)", values)

    def reads(self) -> Iterator[Read]:
        return (Read(*row) for row in self.database.run("SELECT * FROM reads ORDER BY at"))

    def _changes(self, clause: str, *values: Any) -> list[Change]:
        rows = self.database.run(f"SELECT body FROM changes {clause}", values)
        return [msgspec.json.decode(body, type=Change) for (body,) in rows]


@dataclass(frozen=True)
class JournalNotebook:
    """The `Notebook` of one business at one Wave origin."""

    database: Database
    origin: str
    business_id: str

    def read(self, topic: str) -> dict[str, Any]:
        query = "SELECT key, value FROM notes WHERE origin = ? AND business_id = ? AND topic = ?"
        rows = self.database.run(query, (self.origin, self.business_id, topic))
        return {key: msgspec.json.decode(value) for key, value in rows}

    def get(self, topic: str, key: str) -> Any:
        query = "SELECT value FROM notes WHERE origin = ? AND business_id = ? AND topic = ? AND key = ?"
        rows = self.database.run(query, (self.origin, self.business_id, topic, key))
        return msgspec.json.decode(rows[0][0]) if rows else None

    def write(self, topic: str, entries: Mapping[str, Any]) -> None:
        with self.database.transaction():
            for key, value in entries.items():
                place = (self.origin, self.business_id, topic, key)
                if value is None:
                    self.database.run("DELETE FROM notes WHERE (origin, business_id, topic, key) = (?, ?, ?, ?)", place)
                else:
                    self.database.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?)", (*place, _encode(value)))

    def unsettled(self, step_name: str) -> list[tuple[str, dict[str, Any]]]:
        query = """SELECT steps.body FROM changes CROSS JOIN steps ON changes.id = change_id
                   WHERE status IN ('partial', 'unknown') AND +origin = ? AND business_id = ? AND +name = ?
                   AND json_extract(steps.body, '$.state') IN ('sending', 'sent')"""
        rows = self.database.run(query, (self.origin, self.business_id, step_name))
        steps = (msgspec.json.decode(body, type=StoredStep) for (body,) in rows)
        return [(step.change_id, step.data["fields"]) for step in steps]

    def last_sent(self, step_name: str) -> dict[str, float]:
        query = """SELECT steps.body FROM steps JOIN changes ON changes.id = change_id
                   WHERE name = ? AND +origin = ? AND business_id = ?"""
        rows = self.database.run(query, (step_name, self.origin, self.business_id))
        latest: dict[str, float] = {}
        for step in (msgspec.json.decode(body, type=StoredStep) for (body,) in rows):
            if step.record_id and step.sent_at and step.state in WRITTEN | {State.SENDING}:
                latest[step.record_id] = max(step.sent_at, latest.get(step.record_id, 0))
        return latest


def _encode(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _filter(origin: str | None, business_id: str | None, statuses: Collection[Status]) -> tuple[str, list[str]]:
    equal = {column: value for column, value in (("origin", origin), ("business_id", business_id)) if value}
    # With a status, that is the narrower index; the + turns SQLite away from the other.
    conditions = [f"{'+' if statuses else ''}{column} = ?" for column in equal]
    if statuses:
        conditions.append(f"status IN ({', '.join('?' * len(statuses))})")
    return f"WHERE {' AND '.join(conditions) or '1'}", [*equal.values(), *statuses]
