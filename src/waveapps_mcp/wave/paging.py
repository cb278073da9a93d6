"""Wave's ways of paging: numbered pages with a count of rows or of pages, and cursors with no count."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from datetime import date
from typing import Protocol

from waveapps_mcp.core.errors import WaveChanged
from waveapps_mcp.core.tasks import together
from waveapps_mcp.wave.node import Node

TOTALS_REQUESTS = 10  # The most that a list may spend on finding its totals.


@dataclass(frozen=True)
class Page[T]:
    items: list[T]
    number: int
    size: int
    total_pages: int
    total_count: int | None = None

    @staticmethod
    def counted[U](items: list[U], number: int, size: int, total_count: int) -> Page[U]:
        if number == 1 and 0 < len(items) < min(size, total_count):
            size = len(items)  # Wave capped the page below what was asked for.
        return Page(items, number, size, math.ceil(total_count / size), total_count)

    @staticmethod
    def of_connection(connection: Node, number: int, size: int) -> Page[Node]:
        """For a connection selected with `pageInfo { totalPages }`, and `totalCount` where that is known to exist."""
        info, rows = connection.child("pageInfo"), connection.edges()
        pages = info.integer("totalPages") if rows else info.nullable("totalPages", Node.integer) or 0
        return Page(rows, number, size, pages, info.get("totalCount", Node.integer))

    @staticmethod
    def cut_from[U](everything: list[U], number: int, size: int) -> Page[U]:
        """For rows that were filtered here and not by Wave."""
        return Page.counted(everything[(number - 1) * size : number * size], number, size, len(everything))

    def map[U](self, convert: Callable[[T], U]) -> Page[U]:
        return Page([convert(each) for each in self.items], self.number, self.size, self.total_pages, self.total_count)


async def all_pages[T](fetch: Callable[[int], Awaitable[Page[T]]], first: Page[T] | None = None) -> list[T]:
    """Goes by the count, never by the length of a page: Wave's answer to a page past the end is unknown."""
    first = first or await fetch(1)
    rest = await together(fetch(number) for number in range(2, first.total_pages + 1))
    return [item for page in (first, *rest) for item in page.items]


async def all_pages_if_few[T](fetch: Callable[[int], Awaitable[Page[T]]], first: Page[T]) -> list[T] | None:
    """Every row, for totals, or None if that would take too many requests."""
    return await all_pages(fetch, first) if first.total_pages <= TOTALS_REQUESTS else None


@dataclass(frozen=True)
class CursorPage[T]:
    items: list[T]
    cursors: list[str]  # One for each item: where to go on from after it.
    has_more: bool


async def walk[T](
    fetch: Callable[[str | None], Awaitable[CursorPage[T]]], after: str | None = None
) -> AsyncIterator[CursorPage[T]]:
    followed = {after}
    while True:
        page = await fetch(after)
        yield page
        if not page.has_more or not page.items:
            return
        after = next_cursor(page, followed)


def next_cursor[T](page: CursorPage[T], followed: set[str | None]) -> str:
    after = page.cursors[-1]
    if after in followed:
        raise WaveChanged("a list's cursor leads back to rows that were already read")
    followed.add(after)
    return after


class Dated(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def date(self) -> date: ...


async def walk_from_both_ends[D: Dated](
    fetch: Callable[[bool, str | None], Awaitable[CursorPage[D]]], take: Callable[[list[D]], None]
) -> None:
    """Hands every row to `take` exactly once, in no set order, in about half the time of one cursor.

    `fetch(newest_first, after)` reads a page. The order within a day is unknown, so meeting the same row proves
    nothing: the two cursors stop once their dates have crossed.
    """
    seen: set[str] = set()
    reached: dict[bool, date] = {}
    second_needed = asyncio.Event()
    finished = False

    async def follow(newest_first: bool) -> None:
        nonlocal finished
        if not newest_first:
            await second_needed.wait()  # A short list is one request.
            if finished:
                return
        async for page in walk(lambda after: fetch(newest_first, after)):
            take([row for row in page.items if row.id not in seen])
            seen.update(row.id for row in page.items)
            if page.items:
                reached[newest_first] = page.items[-1].date
            crossed = len(reached) == 2 and reached[False] > reached[True]
            finished = finished or crossed or not page.has_more or not page.items
            second_needed.set()
            if finished:
                return

    await together([follow(True), follow(False)])
