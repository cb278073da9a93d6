"""Products and services: what invoice and estimate lines are made from."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.directory import Directory
from waveapps_mcp.books.kinds import Kind, new_id
from waveapps_mcp.books.steps import Create, Delete, Outcome, Seen, Step, updating
from waveapps_mcp.core.errors import RequestOutdated, WaveRefused
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import Ref, derived, differing_fields
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.text import folded
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.ids import gid
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import Page, all_pages

PAGE_SIZE = 200
PRICE_PLACES = 5  # Wave rounds a product's price to this many.

_RECENT_USES = Operation(
    """
query RecentProductUses($businessId: ID!) {
  business(id: $businessId) {
    invoices(pageSize: 200, sort: [MODIFIED_AT_DESC]) { edges { node { items { product { id } } } } }
    estimates(pageSize: 200, sort: MODIFIED_AT_DESC) { edges { node { items { product { id } } } } }
  }
}""",
    public=True,
)


@dataclass(frozen=True, slots=True)
class Product:
    id: str  # The REST id.
    name: str
    price: Money  # In the business's currency.
    description: str | None = None
    is_sold: bool = True
    is_bought: bool = False
    income_account: Ref | None = None  # Named only by `read_product`.
    expense_account: Ref | None = None
    default_sales_taxes: tuple[Ref, ...] = ()
    active: bool = True
    gid: str = derived("", shown=False)

    @property
    def ref(self) -> Ref:
        return Ref(self.id, self.name)

    def mentions(self, text: str) -> bool:
        return any(folded(text) in folded(each) for each in (self.name, self.description) if each)


def in_id_order(taxes: Iterable[Ref]) -> tuple[Ref, ...]:
    return tuple(sorted(set(taxes), key=lambda tax: tax.id))


async def product_page(
    books: Books, number: int, size: int = PAGE_SIZE, *, sort: str = "date_created", active_only: bool = False
) -> Page[Product]:
    params = {"sort": sort, "active": active_only or None}
    return (await books.wave.get_page(books.path("products"), params, number, size)).map(partial(_product, books))


async def read_product(books: Books, product_id: str) -> Product | None:
    """Fresh, and with the names of its accounts."""
    node, accounts = await asyncio.gather(books.wave.find(books.path("products", product_id)), ACCOUNTS.all(books))
    if node is None:
        return None
    product = _product(books, node)
    named: dict[Ref | None, Ref] = {account.ref: account.ref for account in accounts}
    income, expense = (named.get(each, each) for each in (product.income_account, product.expense_account))
    return replace(product, income_account=income, expense_account=expense)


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
        default_sales_taxes=in_id_order(Ref(tax.id(), tax.get("abbreviation", Node.text)) for tax in taxes),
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


class ProductKind(Kind[Product]):
    name = "product"
    record = Product

    def label(self, record: Product) -> str:
        return f"product {record.name}"

    async def read(self, books: Books, known: Sequence[Product]) -> list[Product]:
        return [product for product in await together(read_product(books, each.id) for each in known) if product]

    async def lookalikes(self, books: Books, drafts: Sequence[Product]) -> list[list[str]]:
        products = await PRODUCTS.fresh(books)
        return [[each.id for each in products if folded(each.name) == folded(draft.name)] for draft in drafts]

    async def create(self, books: Books, draft: Product) -> str:
        body = {key: value for key, value in _written(draft).items() if key != "active" and value is not None}
        return (await books.wave.write("POST", books.path("products"), body)).id()

    async def update(self, books: Books, current: Product, wanted: Product) -> None:
        body = {name: _written(wanted)[name] for name in differing_fields(current, wanted)}
        await books.wave.write("PATCH", books.path("products", current.id), body)

    async def delete(self, books: Books, current: Product) -> None:
        await books.wave.write("DELETE", books.path("products", current.id))

    def recreate(self, record: Product) -> Sequence[Step]:
        draft = replace(record, id=new_id(), gid="", active=True)
        return [CreateProduct(draft), *updating(draft, replace(draft, active=record.active))]

    def cautions(self, before: Product, after: Product) -> list[str]:
        return ["archives a product"] if before.active and not after.active else []

    def losses(self, before: Product, after: Product | None) -> list[str]:
        return [] if after else ["the link to the invoices and estimates that list it"]

    async def is_in_use(self, books: Books, record: Product) -> bool:
        try:
            business = (await books.wave.query(_RECENT_USES, businessId=books.gid)).child("business")
        except WaveRefused, RequestOutdated:
            return True  # Nothing else lists lines, so a person decides.
        documents = [*business.child("invoices").edges(), *business.child("estimates").edges()]
        lines = (line for document in documents for line in document.nullable("items", Node.children) or [])
        return any(line.child("product").id() == record.gid for line in lines)


@dataclass(frozen=True)
class DeleteProduct(Delete[Product]):
    """Deleting is soft: the product may still be there afterwards, as an archived one."""

    name = "delete_product"

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        if outcome.after is None:
            return Seen.DONE
        if outcome.after.active:
            return Seen.NOTHING
        return Seen.DONE if outcome.before.active else Seen.CANT_TELL


@dataclass(frozen=True)
class CreateProduct(Create[Product]):
    name = "create_product"

    def undo(self, outcome: Outcome, current: Any) -> Sequence[Step]:
        return [DeleteProduct(current) for _ in super().undo(outcome, current)]


def _written(product: Product) -> Json:
    """Wave may refuse or ignore `default_sales_taxes` and `active` in this form, which reading back then shows."""

    def stub(account: Ref | None) -> Json | None:
        return {"id": int(account.id)} if account else None

    return {
        "name": product.name,
        "price": product.price.amount,
        "description": product.description or "",
        "is_sold": product.is_sold,
        "is_bought": product.is_bought,
        "income_account": stub(product.income_account),
        "expense_account": stub(product.expense_account),
        "default_sales_taxes": [int(tax.id) for tax in product.default_sales_taxes],
        "active": product.active,
    }
