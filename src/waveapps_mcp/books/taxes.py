"""Sales taxes."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.directory import Directory
from waveapps_mcp.core.records import unshown
from waveapps_mcp.wave.ids import rest_id
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import Page, all_pages

PAGE_SIZE = 200

# An explicit null for isArchived gives current and archived taxes together.
_LIST = Operation("""
query ListSalesTaxes($businessId: ID!, $page: Int!, $pageSize: Int!, $isArchived: Boolean) {
  business(id: $businessId) {
    salesTaxes(page: $page, pageSize: $pageSize, isArchived: $isArchived) {
      edges { node {
        id name abbreviation description rate rates { effective rate } taxNumber isCompound isRecoverable isArchived
      } }
      pageInfo { totalPages }
    }
  }
}""")


@dataclass(frozen=True, slots=True)
class Rate:
    effective: date
    rate: Decimal


@dataclass(frozen=True, slots=True)
class SalesTax:
    id: str
    name: str
    abbreviation: str
    rate: Decimal  # A fraction: 0.13 is 13%.
    rates: tuple[Rate, ...]
    description: str | None
    tax_number: str | None
    is_compound: bool
    is_recoverable: bool
    is_archived: bool
    gid: str = unshown()

    def rate_on(self, day: date) -> Decimal:
        in_force = [each for each in self.rates if each.effective <= day]
        return max(in_force, key=lambda each: each.effective).rate if in_force else self.rate


async def _load(books: Books) -> list[SalesTax]:
    async def fetch(number: int) -> Page[SalesTax]:
        data = await books.wave.query(_LIST, businessId=books.gid, page=number, pageSize=PAGE_SIZE, isArchived=None)
        return Page.of_connection(data.child("business").child("salesTaxes"), number, PAGE_SIZE).map(_tax)

    return await all_pages(fetch)


def _tax(node: Node) -> SalesTax:
    return SalesTax(
        id=rest_id(node.id(), "SalesTax"),
        name=node.text("name"),
        abbreviation=node.text("abbreviation"),
        rate=node.decimal("rate"),
        rates=tuple(Rate(each.day("effective"), each.decimal("rate")) for each in node.children("rates")),
        description=node.text_or_none("description"),
        tax_number=node.text_or_none("taxNumber"),
        is_compound=node.flag("isCompound"),
        is_recoverable=node.flag("isRecoverable"),
        is_archived=node.flag("isArchived"),
        gid=node.id(),
    )


TAXES = Directory[SalesTax](
    "sales tax",
    _load,
    names=lambda tax: [tax.abbreviation, tax.name],
    ids=lambda tax: [tax.id, tax.gid],
    is_live=lambda tax: not tax.is_archived,
)
