"""Changes that touch the same record take turns, across processes, so that no check is outdated by our own write."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager

import msgspec

from waveapps_mcp.changes.database import Database

POLL_SECONDS = 0.02


class Turns:
    def __init__(self, database: Database, look_at: Callable[[str], object]) -> None:
        """`look_at` is given each change that is waited for, and ends its turn if its process has died."""
        self._database = database
        self._look_at = look_at

    @asynccontextmanager
    async def taken(self, change_id: str, keys: Collection[str]) -> AsyncIterator[float]:
        """All the keys at once, so that no two changes wait for each other. Gives when another last had any."""
        listed = msgspec.json.encode(list(keys)).decode()
        while True:
            with self._database.transaction():
                others = self._database.run(
                    "SELECT change_id, ended_at FROM turns "
                    "WHERE key IN (SELECT value FROM json_each(?)) AND change_id != ?",
                    (listed, change_id),
                )
                if not (holders := {holder for holder, ended_at in others if ended_at is None}):
                    self._database.run(
                        "INSERT OR REPLACE INTO turns SELECT value, ?, NULL FROM json_each(?)", (change_id, listed)
                    )
                    break
            await asyncio.sleep(POLL_SECONDS)
            for holder in holders:
                self._look_at(holder)
        try:
            yield max((ended_at for _, ended_at in others), default=0)
        finally:
            self.end(change_id)

    def end(self, change_id: str) -> None:
        query = "UPDATE turns SET ended_at = ? WHERE change_id = ? AND ended_at IS NULL"
        self._database.run(query, (time.time(), change_id))

    async def give_way(self) -> None:
        """Long enough for a change that is waiting to take its turn."""
        await asyncio.sleep(1.5 * POLL_SECONDS)
