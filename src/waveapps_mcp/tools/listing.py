"""Lists in results: always present, saying how to go on, and still right when they have to be cut short."""

from collections.abc import Callable, Iterable
from typing import Any

from waveapps_mcp.core.money import Money
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.paging import CursorPage, Page


class Rows(list[Any]):
    """A page of a list. `shortened(n)` gives the result's keys for a page of at most n rows in its place."""

    def __init__(self, rows: Iterable[Any], shortened: Callable[[int], Json]) -> None:
        super().__init__(rows)
        self.shortened = shortened


def numbered(key: str, page: Page[Any], info_key: str = "pageInfo") -> Json:
    """The rows under `key`, and where they stand under `meta` or `pageInfo`."""

    def shortened(most: int) -> Json:
        # The smaller page must start at the same row, or the next one would skip some.
        skipped = (page.number - 1) * page.size
        size = next(size for size in range(most, 0, -1) if skipped % size == 0)
        pages = -(-(page.total_count or page.total_pages * page.size) // size)
        return numbered(key, Page(page.items[:size], skipped // size + 1, size, pages, page.total_count), info_key)

    position = {"page" if info_key == "meta" else "currentPage": page.number, "pageSize": page.size}
    more = page.number < page.total_pages
    return {
        key: Rows(page.items, shortened),
        info_key: position | {"totalCount": page.total_count, "totalPages": page.total_pages},
        "next": f"Repeat with page {page.number + 1} and pageSize {page.size}." if more else None,
    }


def cursored(key: str, page: CursorPage[Any], end_cursor: str | None = None) -> Json:
    """`end_cursor` is for a page that was searched past its last row."""

    def shortened(most: int) -> Json:
        return cursored(key, CursorPage(page.items[:most], page.cursors[:most], has_more=True))

    cursor = (end_cursor or page.cursors[-1]) if page.has_more else None
    return {
        key: Rows(page.items, shortened),
        "pageInfo": {"hasNextPage": page.has_more, "endCursor": cursor},
        "next": "Repeat with after set to endCursor." if page.has_more else None,
    }


def totals(rows: Iterable[dict[str, Money]] | None, otherwise: str) -> Json:
    """The count and the sums, per currency, of every matching row. Each row is its named amounts, in one currency.

    None means that there were too many rows to read: there is then no partial sum, only what to do `otherwise`.
    """
    if rows is None:
        return {"totalsComplete": False, "note": f"Too many rows to total here. {otherwise}"}
    by_currency: dict[str, Json] = {}
    for amounts in rows:
        currency = next(iter(amounts.values())).currency
        sums = by_currency.setdefault(currency, {"currency": currency, "count": 0})
        sums["count"] += 1
        for name, money in amounts.items():
            sums[name] = sums[name] + money if name in sums else money
    groups = [by_currency[currency] for currency in sorted(by_currency)]
    return {"count": sum(group["count"] for group in groups), "totals": groups, "totalsComplete": True}
