"""Products and services: what invoice and estimate lines are made from."""

from dataclasses import dataclass
from functools import partial

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.directory import Directory
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import Ref, derived
from waveapps_mcp.core.text import folded
from waveapps_mcp.wave.ids import gid
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.paging import Page, all_pages

PAGE_SIZE = 200


@dataclass(frozen=True, slots=True)
class Product:
    id: str  # The REST id.
    name: str
    price: Money  # In the business's currency.
    description: str | None = None
    is_sold: bool = True
    is_bought: bool = False
    income_account: Ref | None = None  # Wave gives no name here.
    expense_account: Ref | None = None
    default_sales_taxes: tuple[Ref, ...] = ()  # In order of id.
    active: bool = True
    gid: str = derived("", shown=False)

    @property
    def ref(self) -> Ref:
        return Ref(self.id, self.name)

    def mentions(self, text: str) -> bool:
        return any(folded(text) in folded(each) for each in (self.name, self.description) if each)


async def product_page(
    books: Books, number: int, size: int = PAGE_SIZE, *, sort: str = "date_created", active_only: bool = False
) -> Page[Product]:
    params = {"sort": sort, "active": active_only or None}
    return (await books.wave.get_page(books.path("products"), params, number, size)).map(partial(_product, books))


async def read_product(books: Books, product_id: str) -> Product | None:
    node = await books.wave.find(books.path("products", product_id))
    return _product(books, node) if node else None


async def _load(books: Books) -> list[Product]:
    return await all_pages(partial(product_page, books))


def _product(books: Books, node: Node) -> Product:
    def account(key: str) -> Ref | None:
        stub = node.child_or_none(key)
        return Ref(stub.id(), stub.get("name", Node.text)) if stub else None

    # Taxes have been seen as objects, but are written as bare ids, and may come back that way.
    taxes = (
        Node(each if isinstance(each, dict) else {"id": each}, f"{node.path}.default_sales_taxes[]")
        for each in node.values("default_sales_taxes")
    )
    return Product(
        id=node.id(),
        name=node.text("name"),
        price=Money(node.decimal("price"), books.currency),
        description=node.text_or_none("description"),
        is_sold=node.flag("is_sold"),
        is_bought=node.flag("is_bought"),
        income_account=account("income_account"),
        expense_account=account("expense_account"),
        default_sales_taxes=tuple(
            sorted((Ref(tax.id(), tax.get("abbreviation", Node.text)) for tax in taxes), key=lambda tax: tax.id)
        ),
        active=node.flag("active"),
        gid=gid(books.id, "Product", node.id()),
    )


PRODUCTS = Directory[Product](
    "product",
    _load,
    names=lambda product: [product.name],
    ids=lambda product: [product.id, product.gid],
    is_live=lambda product: product.active,
)
