"""Bills and vendors, which Wave is only known to list."""

import asyncio
from functools import partial
from typing import Literal

from waveapps_mcp.books.bills import Bill, BillFilter, bills_page, vendors_if_listed, with_vendor_names
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.vendors import VENDORS, vendor_meant
from waveapps_mcp.core.errors import NotFound
from waveapps_mcp.core.text import folded
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import Day, Id, InBusiness, Name, PageNumber, page_size, require_in_order
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered, totals
from waveapps_mcp.wave.ids import parts
from waveapps_mcp.wave.paging import Page, all_pages, all_pages_if_few


class ListBills(InBusiness):
    vendor_id: Id | None = None
    unpaid: bool | None = None
    bill_date_start: Day | None = None
    bill_date_end: Day | None = None
    sort: Literal["BILL_DATE_DESC", "BILL_DATE_ASC", "DUE_DATE_ASC", "DUE_DATE_DESC"] = "BILL_DATE_DESC"
    page: PageNumber = 1
    page_size: int = page_size(25, most=200)


@tool("purchases", Effect.READ)
async def wave_list_bills(books: Books, args: ListBills) -> Json:
    """Bills from vendors, with totals. They can be added or paid only in Wave itself."""
    require_in_order(args.bill_date_start, args.bill_date_end)
    vendor_id = await _biller(books, args.vendor_id) if args.vendor_id else None
    wanted = BillFilter(args.bill_date_start, args.bill_date_end, vendor_id, args.sort)
    (page, everything), vendors = await asyncio.gather(_bills(books, wanted, args), vendors_if_listed(books))
    named = Page(with_vendor_names(page.items, vendors), page.number, page.size, page.total_pages, page.total_count)
    result = numbered("bills", named) | {"totalCount": page.total_count}
    if args.page > 1:
        return result
    amounts = None if everything is None else ({"total": b.total, "amountDue": b.amount_due} for b in everything)
    return result | totals(amounts, "Narrow the dates, or use the aged payables report of wave_get_report.")


async def _bills(books: Books, wanted: BillFilter, args: ListBills) -> tuple[Page[Bill], list[Bill] | None]:
    """The page, and every matching bill if those were read."""
    fetch = partial(bills_page, books, wanted)
    if args.unpaid is not None or wanted.start or wanted.end:  # These are applied here, so Wave's pages aren't ours.
        matching = [bill for bill in await all_pages(fetch) if args.unpaid in (None, bill.is_unpaid)]
        return Page.cut_from(matching, args.page, args.page_size), matching
    if args.page > 1:
        return await fetch(args.page, args.page_size), None
    first = await fetch(1)
    everything = await all_pages_if_few(fetch, first)
    rows = (first.items if everything is None else everything)[: args.page_size]
    return Page.counted(rows, 1, args.page_size, first.total_count or 0), everything


async def _biller(books: Books, given: str) -> str:
    try:
        return (await vendor_meant(books, given)).id
    except NotFound:
        if parts(given):  # A bill's own vendorId, which may be encoded otherwise than the vendor list's.
            return given
        raise


class ListVendors(InBusiness):
    search: Name | None = None
    include_archived: bool = False
    page: PageNumber = 1
    page_size: int = page_size(100, most=200)


@tool("purchases", Effect.READ)
async def wave_list_vendors(books: Books, args: ListVendors) -> Json:
    """Vendors. They can be added only in Wave itself."""
    text = folded(args.search or "")
    vendors = [
        vendor
        for vendor in await VENDORS.fresh(books)
        if (args.include_archived or not vendor.is_archived)
        and any(text in folded(each or "") for each in (vendor.name, vendor.email, vendor.display_id))
    ]
    return numbered("vendors", Page.cut_from(vendors, args.page, args.page_size))
