"""The journal's SQLite file: its schema and version, and transactions that several processes can share."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.files import private_dir
from waveapps_mcp.core.sqlite import open_database

# A change and a step are each one JSON document. The columns that queries need are generated from it.
_SCHEMA = """
CREATE TABLE changes (
    sequence INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL,
    origin TEXT AS (json_extract(body, '$.origin')),
    business_id TEXT AS (json_extract(body, '$.business_id')),
    status TEXT AS (json_extract(body, '$.status')),
    fingerprint TEXT AS (json_extract(body, '$.fingerprint')),
    external_ref TEXT AS (json_extract(body, '$.external_ref')),
    approver TEXT AS (json_extract(body, '$.approver')),
    decided_at REAL AS (json_extract(body, '$.decided_at'))
);
CREATE INDEX changes_by_business ON changes (origin, business_id);
CREATE INDEX changes_by_status ON changes (status);
CREATE INDEX changes_by_fingerprint ON changes (fingerprint);
CREATE INDEX changes_by_ref ON changes (external_ref) WHERE external_ref IS NOT NULL;
CREATE INDEX changes_unapproved ON changes (decided_at) WHERE approver IS NULL;
CREATE TABLE steps (
    change_id TEXT NOT NULL,
    position INTEGER NOT NULL,
    body TEXT NOT NULL,
    name TEXT AS (json_extract(body, '$.name')),
    made_id TEXT AS (json_extract(body, '$.made_id')),
    PRIMARY KEY (change_id, position)
);
CREATE INDEX steps_by_name ON steps (name);
CREATE INDEX steps_by_made_id ON steps (made_id) WHERE made_id IS NOT NULL;
CREATE TABLE reads (at REAL NOT NULL, origin TEXT, business_id TEXT, client TEXT, tool TEXT, outcome TEXT);
CREATE TABLE notes (
    origin TEXT, business_id TEXT, topic TEXT, key TEXT, value TEXT NOT NULL,
    PRIMARY KEY (origin, business_id, topic, key)
) WITHOUT ROWID;
CREATE TABLE turns (key TEXT PRIMARY KEY, change_id TEXT NOT NULL, ended_at REAL) WITHOUT ROWID;
CREATE INDEX turns_under_way ON turns (change_id) WHERE ended_at IS NULL;
"""
_MIGRATIONS = [_SCHEMA]
SCHEMA_VERSION = len(_MIGRATIONS)


class Database:
    """Opened at first use. Transactions are short and never span an `await`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "journal.sqlite3"

    def run(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """Excludes every other writer. A durable one survives a power cut, and takes all earlier ones with it."""
        if self._connection.in_transaction:
            yield
            return
        self.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    def close(self) -> None:
        if connection := vars(self).pop("_connection", None):
            connection.close()

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        private_dir(self.path.parent)
        with self._explained():
            connection = open_database(self.path, _MIGRATIONS, "waveapps-mcp")
            connection.execute("PRAGMA synchronous = NORMAL")
            return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise ConfigurationError(
                f"The journal at {self.path} can't be used: {error}. No change can be made without it. "
                "Check the disk's free space and the file's permissions."
            ) from None
