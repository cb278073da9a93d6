"""Products and services."""

from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any, Literal

from pydantic import Field

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import new_id
from waveapps_mcp.books.products import (
    PRICE_PLACES,
    PRODUCTS,
    CreateProduct,
    DeleteProduct,
    Product,
    in_id_order,
    product_page,
    read_product,
)
from waveapps_mcp.books.steps import Undo, updating
from waveapps_mcp.books.taxes import TAXES
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import Ambiguous, InvalidInput, NotFound
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import MAX_CANDIDATES, Ref
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import (
    Creating,
    Id,
    InBusiness,
    Name,
    NonNegative,
    PageNumber,
    Writing,
    described,
    page_size,
)
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered
from waveapps_mcp.tools.namesakes import refuse_namesake
from waveapps_mcp.wave.paging import Page, all_pages

Side = Literal["income", "expense"]

# Wave's own accounts (uncategorized, exchange gains, discounts) are never a product's by default.
_ORDINARY_SUBTYPES = {"income": ("INCOME",), "expense": ("EXPENSE", "COST_OF_GOODS_SOLD")}
_ACCOUNT_TYPES = {"income": ("income",), "expense": ("expense", "asset")}


class ListProducts(InBusiness):
    search: Name | None = described("Part of a name or description", None)
    active_only: bool = True
    sort: Literal["name", "-name", "date_created", "-date_created", "date_modified", "-date_modified"] = (
        "-date_modified"
    )
    page: PageNumber = 1
    page_size: int = page_size(50, most=200)


@tool("products", Effect.READ, essential=True)
async def wave_list_products(books: Books, args: ListProducts) -> Json:
    """Products and services, with prices and default taxes."""
    # Wave can't search, and its answer to a page past the end is unknown, so the pages are cut here.
    products = await all_pages(partial(product_page, books, sort=args.sort, active_only=args.active_only))
    matching = [product for product in products if not args.search or product.mentions(args.search)]
    return numbered("items", Page.cut_from(matching, args.page, args.page_size), "meta")


class GetProduct(InBusiness):
    product_id: Id


@tool("products", Effect.READ)
async def wave_get_product(books: Books, args: GetProduct) -> Json:
    """One product, with its accounts named."""
    return {"product": await _current(books, args.product_id)}


class NewProduct(Creating):
    name: Name
    price: NonNegative
    description: str | None = None
    is_sold: bool = True
    is_bought: bool = False
    income_account_id: Id | None = None
    expense_account_id: Id | None = None
    default_sales_taxes: list[Id] = Field([])


@tool("products", Effect.CREATE, undo=Undo.EXACT)
async def wave_create_product(books: Books, args: NewProduct) -> Plan:
    """Create a product or service. Its account defaults if only one fits."""
    is_bought = args.is_bought if "is_bought" in args.model_fields_set else args.expense_account_id is not None
    if not args.is_sold:
        args.refuse("income_account_id", because="with isSold false")
    if not is_bought:
        args.refuse("expense_account_id", because="with isBought false")
    refuse_namesake("product", args, args.name, [each.ref for each in await PRODUCTS.fresh(books) if each.active])
    draft = Product(
        id=new_id(),
        name=args.name,
        price=_price(books, args.price),
        description=args.description,
        is_sold=args.is_sold,
        is_bought=is_bought,
        income_account=await _account(books, "income", args.income_account_id),
        expense_account=await _account(books, "expense", args.expense_account_id),
        default_sales_taxes=await _taxes(books, args.default_sales_taxes),
    )
    return Plan(f"Create the product {draft.name} at {draft.price}", [CreateProduct(await _complete(books, draft))])


class UpdateProduct(Writing):
    product_id: Id
    name: Name | None = None
    price: NonNegative | None = None
    description: str | None = None
    is_sold: bool | None = None
    is_bought: bool | None = None
    income_account_id: Id | None = None
    expense_account_id: Id | None = None
    default_sales_taxes: list[Id] = Field([])
    active: bool | None = described("false archives it", None)
    clear: list[Literal["description", "expenseAccountId", "defaultSalesTaxes"]] = Field([])


@tool("products", Effect.EDIT, undo=Undo.EXACT)
async def wave_update_product(books: Books, args: UpdateProduct) -> Plan:
    """Change, archive or restore a product. Existing invoices keep their prices."""
    before = await _current(books, args.product_id)
    edits: dict[str, Any] = args.edits("name", "description", "is_sold", "is_bought", "active")
    if args.price is not None:
        edits["price"] = _price(books, args.price)
    if args.income_account_id:
        edits["income_account"] = await _account(books, "income", args.income_account_id)
    if args.edits("expense_account_id"):
        edits["expense_account"] = await _account(books, "expense", args.expense_account_id)
    if args.edits("default_sales_taxes"):
        edits["default_sales_taxes"] = await _taxes(books, args.default_sales_taxes)
    after = replace(before, **edits)
    if "expenseAccountId" in args.clear and after.is_bought:
        raise InvalidInput("A product that is bought needs an expense account. Pass isBought false as well.")
    if (after.is_sold, after.is_bought) != (before.is_sold, before.is_bought):
        after = await _complete(books, after)
    if steps := updating(before, after):
        return Plan(f"Change the product {before.name}", steps)
    return Plan(f"The product {before.name} is already like that.", result={"product": before})


class RemoveProduct(Writing):
    product_id: Id


@tool("products", Effect.DELETE, undo=Undo.RECREATES)
async def wave_delete_product(books: Books, args: RemoveProduct) -> Plan:
    """Delete a product. Existing invoices keep it."""
    product = await _current(books, args.product_id)
    return Plan(f"Delete the product {product.name}", [DeleteProduct(product)])


async def _current(books: Books, wanted: str) -> Product:
    if wanted.isdigit() and (product := await read_product(books, wanted)):
        return product
    await PRODUCTS.fresh(books)  # A name may have passed to another product within the minute.
    if product := await read_product(books, (await PRODUCTS.find(books, wanted)).id):
        return product
    raise NotFound(f"The product {wanted!r} has been deleted. List the products to find another.")


def _price(books: Books, amount: Decimal) -> Money:
    if amount != round(amount, PRICE_PLACES):
        raise InvalidInput(f"Wave keeps {PRICE_PLACES} decimal places of a price, but {amount} has more. Round it.")
    return Money(amount, books.currency)


async def _taxes(books: Books, wanted: list[str]) -> tuple[Ref, ...]:
    taxes = [await TAXES.find_live(books, each) for each in wanted]
    return in_id_order(Ref(tax.id, tax.abbreviation) for tax in taxes)


async def _account(books: Books, side: Side, wanted: str | None) -> Ref | None:
    if wanted is None:
        return None
    account = await ACCOUNTS.find_live(books, wanted)
    if account.account_type not in _ACCOUNT_TYPES[side] or not account.id.isdigit():
        raise InvalidInput(
            f"{account.name} ({account.account_type}) can't be a product's {side} account. "
            f"Choose one from wave_list_accounts with accountType {side}."
        )
    return account.ref


async def _complete(books: Books, product: Product) -> Product:
    """With the accounts that selling or buying it needs."""
    if not product.is_sold and not product.is_bought:
        raise InvalidInput("A product must be sold, bought or both. Set isSold or isBought to true.")
    if product.is_sold and not product.income_account:
        product = replace(product, income_account=await _only_account(books, "income"))
    if product.is_bought and not product.expense_account:
        product = replace(product, expense_account=await _only_account(books, "expense"))
    return product


async def _only_account(books: Books, side: Side) -> Ref:
    accounts = await ACCOUNTS.fresh(books)
    fitting = [each for each in accounts if each.active and each.subtype in _ORDINARY_SUBTYPES[side]]
    if len(fitting) == 1 and fitting[0].id.isdigit():
        return fitting[0].ref
    listed = "; ".join(each.name for each in fitting[:MAX_CANDIDATES]) + ("; …" if fitting[MAX_CANDIDATES:] else "")
    raise Ambiguous(
        f"There is no one {side} account to default to. Pass {side}AccountId: {listed or 'see wave_list_accounts'}."
    )
