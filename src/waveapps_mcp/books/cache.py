"""Reference data, kept for a minute. Balances and transactions never come through here."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from waveapps_mcp.core.errors import InvalidInput

KEEP_SECONDS = 60.0


class Cache:
    def __init__(self) -> None:
        self._entries: dict[str, tuple[float, Any]] = {}
        self._locks: dict[str, asyncio.Lock] = {}
        self._forgotten_at: dict[str, float] = {}

    async def get[T](self, key: str, load: Callable[[], Awaitable[T]], *, since: float | None = None) -> T:
        """Concurrent callers share one load. `since` refuses anything that was read before that moment."""
        async with self._locks.setdefault(key, asyncio.Lock()):
            now = time.monotonic()
            oldest = max(now - KEEP_SECONDS if since is None else since, self._forgotten_at.get(key, 0))
            if key not in self._entries or self._entries[key][0] < oldest:
                self._entries[key] = (now, await load())
            value: T = self._entries[key][1]
            return value

    async def choose[U, T](
        self, key: str, load: Callable[[], Awaitable[Sequence[T]]], choose: Callable[[Sequence[T]], U]
    ) -> U:
        """A miss re-reads, since the record may have been added or renamed within the minute."""
        started = time.monotonic()
        try:
            return choose(await self.get(key, load))
        except InvalidInput:
            return choose(await self.get(key, load, since=started))

    def forget(self, key: str) -> None:
        self._forgotten_at[key] = time.monotonic()
