"""Reference records that callers name: accounts, taxes, tags, vendors, customers, products."""

import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from waveapps_mcp.books.context import Books
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.records import Record, pick


@dataclass(frozen=True)
class Directory[R: Record]:
    noun: str
    load: Callable[[Books], Awaitable[list[R]]]
    names: Callable[[R], Sequence[str | None]]
    ids: Callable[[R], Iterable[str | None]] = lambda record: (record.id,)
    is_live: Callable[[R], bool] = lambda record: True

    async def all(self, books: Books) -> list[R]:
        """Up to a minute old, so never the basis of an edit or of a balance."""
        return await books.cached(self.noun, self.load)

    async def fresh(self, books: Books) -> list[R]:
        return await books.cache.get(books.cache_key(self.noun), lambda: self.load(books), since=time.monotonic())

    async def find(self, books: Books, wanted: str) -> R:
        """By id or whole name, archived records included."""
        return await books.cache.choose(
            books.cache_key(self.noun),
            lambda: self.load(books),
            lambda records: pick(self.noun, wanted, records, self.names, ids=self.ids, is_live=self.is_live),
        )

    async def find_live(self, books: Books, wanted: str) -> R:
        """For a record that a write is about to use."""
        record = await self.find(books, wanted)
        if not self.is_live(record):
            raise InvalidInput(f"The {self.noun} {self.names(record)[0]!r} is archived. Choose another.")
        return record
