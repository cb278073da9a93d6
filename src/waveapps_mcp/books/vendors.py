"""Vendors. Only Wave's public API lists them, and no API is known to write them."""

from dataclasses import dataclass

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.directory import Directory
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import Page, all_pages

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
