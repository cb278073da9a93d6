"""The gateway's SQLite file, which the commands share with the running gateway. Secrets are kept only as digests."""

import hmac
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.core.sqlite import open_database

FILE_NAME = "gateway.sqlite3"
UNAPPROVED_SECONDS = 24 * 3600
MOST_UNAPPROVED = 1000

_SCHEMA = """
CREATE TABLE clients (id TEXT PRIMARY KEY, body TEXT NOT NULL, registered_at REAL NOT NULL, approved INTEGER NOT NULL);
CREATE TABLE requests (id TEXT PRIMARY KEY, body TEXT NOT NULL, expires_at REAL NOT NULL);
CREATE TABLE grants (
    id TEXT PRIMARY KEY, client_id TEXT, name TEXT NOT NULL, redirect_host TEXT, access INTEGER,
    audience TEXT NOT NULL, email TEXT, approved_at REAL NOT NULL, last_used_at REAL, key_id TEXT, disabled_by TEXT
);
CREATE TABLE tokens (
    digest TEXT PRIMARY KEY, kind TEXT NOT NULL, grant_id TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    expires_at REAL NOT NULL, spent INTEGER NOT NULL, details TEXT NOT NULL
);
CREATE INDEX tokens_by_grant ON tokens (grant_id);
"""
_MIGRATIONS = [_SCHEMA]


def state_dir(settings: Settings) -> Path:
    return settings.path("WAVE_GATEWAY_STATE_DIR", "~/.local/state/waveapps-mcp-gateway")


class State:
    def __init__(self, folder: Path, signing_key: str = "") -> None:
        """Every secret is 256 random bits, so its digest needs no key. With one, changing it signs everyone out."""
        self._key = signing_key.encode()
        path = folder / FILE_NAME
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = open_database(path, _MIGRATIONS, "gateway")
            self._connection.row_factory = sqlite3.Row
            self.run("PRAGMA foreign_keys = ON")
        except (OSError, sqlite3.Error) as error:
            raise ConfigurationError(
                f"{path} can't be used: {error}. Fix that, or set WAVE_GATEWAY_STATE_DIR elsewhere."
            ) from None

    def digest(self, secret: str) -> str:
        return hmac.digest(self._key, secret.encode(errors="replace"), "sha256").hex()

    @property
    def key_id(self) -> str:
        """Tells one signing key from another, and reveals neither."""
        return self.digest("key id")[:16]

    def run(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Excludes every other writer, so it must not span an `await`."""
        self.run("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def tidy(self) -> None:
        """Forgets what has expired, and registrations that nobody approved: some clients leave one at every try."""
        now = time.time()
        with self.transaction():
            self.run("DELETE FROM requests WHERE expires_at < ?", now)
            self.run("DELETE FROM tokens WHERE expires_at < ?", now)
            self.run("DELETE FROM grants WHERE id NOT IN (SELECT grant_id FROM tokens)")
            self.run(
                "DELETE FROM clients WHERE NOT approved AND id NOT IN (SELECT id FROM clients "
                "WHERE NOT approved AND registered_at > ? ORDER BY registered_at DESC LIMIT ?)",
                now - UNAPPROVED_SECONDS,
                MOST_UNAPPROVED,
            )

    def close(self) -> None:
        self._connection.close()
