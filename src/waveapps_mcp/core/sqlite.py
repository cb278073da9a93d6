"""Opening a private, versioned SQLite file that several processes share."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from waveapps_mcp.core.errors import ConfigurationError

BUSY_SECONDS = 10


def open_database(path: Path, migrations: Sequence[str], program: str) -> sqlite3.Connection:
    """A file's version is how many of `migrations` it has had. One from a newer `program` is refused, not altered."""
    # The lock is for a new file: SQLite doesn't wait its turn to change the journal mode.
    with FileLock(path.with_suffix(".lock"), timeout=BUSY_SECONDS, mode=0o600):
        if not path.exists():  # SQLite gives its side files the mode of this one.
            path.touch(0o600)
        connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            connection.close()
            raise ConfigurationError(f"{path} was written by a newer {program}. Upgrade this one.")
        connection.execute("PRAGMA journal_mode = WAL")
        for reached, script in enumerate(migrations[version:], version + 1):
            connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {reached}; COMMIT;")
        return connection
