"""Bills. Wave is only known to list them, and names no vendor on them."""

import asyncio
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, timedelta

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.vendors import VENDORS, Vendor
from waveapps_mcp.core.errors import RequestOutdated, WaveRefused
from waveapps_mcp.core.money import Money
from waveapps_mcp.wave.ids import parts
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import Page, all_pages

PAGE_SIZE = 200

_LIST = Operation("""
query ListBills(
  $businessId: ID!, $page: Int!, $pageSize: Int!, $sort: BillSort!,
  $vendorId: ID, $billDateStart: Date, $billDateEnd: Date
) {
  business(id: $businessId) {
    bills(
      page: $page, pageSize: $pageSize, sort: $sort,
      vendorId: $vendorId, billDateStart: $billDateStart, billDateEnd: $billDateEnd
    ) {
      edges { node {
        id billerId billNumber billDate dueDate currency { code } subtotal total amountDue amountPaid paymentStatus
        vendorIsContractor
      } }
      pageInfo { totalCount }
    }
  }
}""")


@dataclass(frozen=True, slots=True)
class Bill:
    id: str
    bill_number: str | None
    bill_date: date
    due_date: date | None
    subtotal: Money
    total: Money
    amount_due: Money
    amount_paid: Money
    payment_status: str | None
    vendor_id: str | None
    vendor_name: str | None
    vendor_is_contractor: bool | None  # None for no, which is usual.

    @property
    def is_unpaid(self) -> bool:
        return self.amount_due.amount > 0


@dataclass(frozen=True)
class BillFilter:
    start: date | None = None
    end: date | None = None
    vendor_id: str | None = None
    sort: str = "BILL_DATE_DESC"


async def bills_page(books: Books, wanted: BillFilter, number: int, size: int = PAGE_SIZE) -> Page[Bill]:
    """Without vendor names, which `with_vendor_names` adds.

    Wave's date bounds aren't known to be inclusive, so a day more is asked for at each end and dropped here. A page
    within dates may therefore be short, and has no count.
    """
    start, end = wanted.start and wanted.start - timedelta(1), wanted.end and wanted.end + timedelta(1)
    given = {"vendorId": wanted.vendor_id, "billDateStart": start, "billDateEnd": end}
    filters = {key: value for key, value in given.items() if value}
    data = await books.wave.query(_LIST, businessId=books.gid, page=number, pageSize=size, sort=wanted.sort, **filters)
    bills = data.child("business").child("bills")
    page = Page.counted(bills.edges(), number, size, bills.child("pageInfo").integer("totalCount")).map(_bill)
    within = [bill for bill in page.items if (wanted.start or date.min) <= bill.bill_date <= (wanted.end or date.max)]
    return replace(page, items=within, total_count=None) if start or end else page


async def all_bills(books: Books, wanted: BillFilter | None = None) -> list[Bill]:
    """With vendor names, where they can be found."""
    bills, vendors = await asyncio.gather(
        all_pages(lambda number: bills_page(books, wanted or BillFilter(), number)), vendors_if_listed(books)
    )
    return with_vendor_names(bills, vendors)


async def vendors_if_listed(books: Books) -> list[Vendor]:
    """Names are an extra, so the bills don't depend on the public API that has them."""
    try:
        return await VENDORS.all(books)
    except WaveRefused, RequestOutdated:
        return []


def with_vendor_names(bills: list[Bill], vendors: list[Vendor]) -> list[Bill]:
    """How `billerId` is encoded is unknown: it is tried as a vendor's id, then by a number that only one has."""
    numbers = Counter(_last_part(vendor.id) for vendor in vendors)
    names = {_last_part(vendor.id): vendor.name for vendor in vendors if numbers[_last_part(vendor.id)] == 1}
    names |= {vendor.id: vendor.name for vendor in vendors}
    return [
        replace(bill, vendor_name=names.get(bill.vendor_id) or names.get(_last_part(bill.vendor_id)))
        if bill.vendor_id
        else bill
        for bill in bills
    ]


def _last_part(gid: str) -> str:
    return next((value for key, value in reversed(parts(gid).items()) if key != "Business"), gid)


def _bill(node: Node) -> Bill:
    currency = node.child("currency").text("code")
    return Bill(
        id=node.id(),
        bill_number=node.text_or_none("billNumber"),
        bill_date=node.day("billDate"),
        due_date=node.nullable("dueDate", Node.day),
        subtotal=Money(node.decimal("subtotal"), currency),
        total=Money(node.decimal("total"), currency),
        amount_due=Money(node.decimal("amountDue"), currency),
        amount_paid=Money(node.decimal("amountPaid"), currency),
        payment_status=node.text_or_none("paymentStatus"),
        vendor_id=node.nullable("billerId", Node.id),
        vendor_name=None,
        vendor_is_contractor=node.nullable("vendorIsContractor", Node.flag) or None,
    )
