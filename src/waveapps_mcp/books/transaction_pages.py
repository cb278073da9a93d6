"""One page of the transactions that match a filter, found with a bounded number of requests."""

from dataclasses import dataclass
from datetime import date

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import (
    PAGE_SIZE,
    PAGE_VARIABLES,
    ROW_FRAGMENTS,
    Reader,
    page_selection,
    serial_of,
)
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.progress import report, seconds_left
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import TOTALS_REQUESTS, CursorPage, next_cursor

SPARE_SECONDS = 10.0  # With less than this left, a scan answers with what it has.
HOPELESS_ROWS = TOTALS_REQUESTS * PAGE_SIZE * 3 // 2  # With a margin, since the estimate is rough.

_OUR_CURSOR = "created "

_LIST_AND_SAMPLE = Operation(f"""
query ListAndSampleTransactions(
  {PAGE_VARIABLES}, $sampleFilters: TransactionFilter!, $sampleSort: [TransactionSort!]!
) {{
  business(id: $businessId) {{
    {page_selection()}
    sample: transactions(first: $first, filters: $sampleFilters, sort: $sampleSort) {{ edges {{ node {{ date }} }} }}
  }}
}}{ROW_FRAGMENTS}""")


@dataclass(frozen=True)
class Found:
    page: CursorPage[Transaction]  # With no cursors if there is no way to go on.
    searched_to: str | None = None  # Where to go on from, if that is past the page's last row.
    everything: list[Transaction] | None = None  # Every match, if this is a first page and they were few enough.


async def find_page(books: Books, wanted: Filter, sort: str, first: int, after: str | None) -> Found:
    by_creation = sort.startswith("DATE_CREATED")
    if after and after.startswith(_OUR_CURSOR) != by_creation:
        raise InvalidInput("That cursor belongs to another sort. Repeat the earlier call's sort and filters.")
    reader = Reader(books)
    filters = await reader.filters_for(wanted)
    if not by_creation:
        return await _scan(reader, wanted, filters, sort, first, after)
    # Wave's own cursors repeat rows under these sorts, so the rows are read by date and ordered here.
    everything = (await _scan(reader, wanted, filters, "DATE_DESC", 0, None)).everything
    if everything is None:
        if after:
            raise InvalidInput("There are now too many rows to page by creation. Start again with sort DATE_DESC.")
        rows = [row for row in (await reader.page(filters, sort)).items if wanted.matches(row)]
        return Found(CursorPage(rows[:first], [], has_more=True))
    newest_first = sort.endswith("DESC")
    by_cursor = {f"{_OUR_CURSOR}{row.created or row.date} {serial_of(row)}": row for row in everything}
    left = [
        c for c in sorted(by_cursor, reverse=newest_first) if not after or (c < after if newest_first else c > after)
    ]
    page = CursorPage([by_cursor[cursor] for cursor in left[:first]], left[:first], len(left) > first)
    return Found(page, everything=None if after else everything)


async def _scan(reader: Reader, wanted: Filter, filters: Json, sort: str, first: int, after: str | None) -> Found:
    """Reads on until the page is full and, from the start of a list, for as long as its end seems within reach."""
    from_start = after is None
    size = PAGE_SIZE if from_start else first
    estimate = _Estimate(filters, sort)
    rows: list[Transaction] = []
    cursors: list[str] = []
    followed = {after}
    for _ in range(TOTALS_REQUESTS):
        if from_start and (sample := estimate.next_sample()):
            asked = {"filters": filters, "sort": [sort], "after": after, "first": size}
            business = await reader.business(_LIST_AND_SAMPLE, **asked, **sample)
            page = await reader.page_in(business)
            sampled = (node.nullable("date", Node.day) for node in business.child("sample").edges())
            estimate.samples.append([day for day in sampled if day])
        else:
            page = await reader.page(filters, sort, after, size)
        estimate.walked += [row.date for row in page.items]
        report("Reading transactions", len(estimate.walked))
        for row, cursor in zip(page.items, page.cursors, strict=True):
            if wanted.matches(row):
                rows.append(row)
                cursors.append(cursor)
        if not page.has_more:
            whole = CursorPage(rows[:first], cursors[:first], len(rows) > first)
            return Found(whole, everything=rows if from_start else None)
        after, size = next_cursor(page, followed), PAGE_SIZE
        is_full = len(rows) >= first and (not from_start or estimate.rows() > HOPELESS_ROWS)
        if is_full or seconds_left() < SPARE_SECONDS:
            break
    return Found(CursorPage(rows[:first], cursors[:first], has_more=True), None if len(rows) > first else after)


class _Estimate:
    """Wave gives no count. Dates from the far end and from the middle, which ride on other requests, suggest one."""

    def __init__(self, filters: Json, sort: str) -> None:
        self._filters = filters
        self._sort = sort
        self._middle = date.min
        self.walked: list[date] = []
        self.samples: list[list[date]] = []

    def next_sample(self) -> Json | None:
        descending = self._sort == "DATE_DESC"
        if not self.walked or len(self.samples) == 2 or not all(self.samples):
            return None
        if not self.samples:
            return {"sampleFilters": self._filters, "sampleSort": ["DATE_ASC" if descending else "DATE_DESC"]}
        self._middle = self.walked[-1] + (self.samples[0][-1] - self.walked[-1]) / 2
        from_middle = {"endDate" if descending else "startDate": self._middle}
        return {"sampleFilters": self._filters | from_middle, "sampleSort": [self._sort]}

    def rows(self) -> int:
        """A low guess: the days not yet seen are taken to be as quiet as the quietest stretch that was."""
        if len(self.samples) < 2 or not all(self.samples):
            return 0
        far, middle = self.samples
        stretches = (self.walked, far, [self._middle, *middle])
        per_day = min(len(days) / (abs(days[-1] - days[0]).days + 1) for days in stretches)
        unseen_days = (self.walked[-1] - far[-1]).days * (1 if self._sort == "DATE_DESC" else -1)
        return len(self.walked) + int(max(unseen_days, 0) * per_day)
