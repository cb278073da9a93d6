"""Vendors. Only Wave's public API lists them, and no API is known to write them."""

from dataclasses import dataclass
from functools import partial

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.directory import Directory
from waveapps_mcp.books.transaction_reads import Reader
from waveapps_mcp.core.errors import RequestOutdated, WaveRefused
from waveapps_mcp.core.records import Ref
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import TOTALS_REQUESTS, Page, all_pages, walk

PAGE_SIZE = 200

_LIST = Operation(
    """
query ListVendors($businessId: ID!, $page: Int, $pageSize: Int) {
  business(id: $businessId) {
    vendors(page: $page, pageSize: $pageSize) {
      edges { node { id name email phone displayId isArchived currency { code } } }
      pageInfo { totalPages }
    }
  }
}""",
    public=True,
)


@dataclass(frozen=True, slots=True)
class Vendor:
    id: str
    name: str
    email: str | None
    phone: str | None
    display_id: str | None
    currency: str | None
    is_archived: bool


async def _load(books: Books) -> list[Vendor]:
    async def fetch(number: int) -> Page[Vendor]:
        data = await books.wave.query(_LIST, businessId=books.gid, page=number, pageSize=PAGE_SIZE)
        return Page.of_connection(data.child("business").child("vendors"), number, PAGE_SIZE).map(_vendor)

    return await all_pages(fetch)


def _vendor(node: Node) -> Vendor:
    currency = node.child_or_none("currency")
    return Vendor(
        id=node.id(),
        name=node.text("name"),
        email=node.text_or_none("email"),
        phone=node.text_or_none("phone"),
        display_id=node.text_or_none("displayId"),
        currency=currency.text("code") if currency else None,
        is_archived=bool(node.nullable("isArchived", Node.flag)),
    )


VENDORS = Directory[Vendor](
    "vendor", _load, names=lambda vendor: [vendor.name], is_live=lambda vendor: not vendor.is_archived
)


async def _recently_used(books: Books) -> list[Ref]:
    used: set[Ref] = set()
    spent = 0
    async for page in walk(partial(Reader(books).page, {}, "DATE_DESC")):
        used |= {line.vendor for row in page.items for line in row.lines if line.vendor}
        if (spent := spent + 1) == TOTALS_REQUESTS:
            break
    return list(used)


_RECENTLY_USED = Directory[Ref]("recently used vendor", _recently_used, names=lambda vendor: [vendor.name])


async def vendor_meant(books: Books, wanted: str, *, live: bool = False) -> Ref:
    """If the public API turns the session away, the vendors on the latest transactions can still be named."""
    try:
        vendor = await (VENDORS.find_live if live else VENDORS.find)(books, wanted)
    except WaveRefused, RequestOutdated:
        return await _RECENTLY_USED.find(books, wanted)
    return Ref(vendor.id, vendor.name)
