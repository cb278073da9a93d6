"""Products."""

from starlette.responses import Response

from ..business import Business
from ..errors import Refused
from ..money import to_places
from ..records import Account, Product, Tax
from ..store import usable
from ..wire import Json
from . import views
from .calls import Body, Call


def list_products(call: Call) -> Response:
    books = call.business
    rows = books.all(Product)
    if call.param("active"):
        rows = [product for product in rows if product.archived != call.flag("active")]
    rows = call.sort(
        rows,
        {
            "name": lambda product: product.name.casefold(),
            "date_created": lambda product: product.created,
            "date_modified": lambda product: product.modified,
        },
        "name",
    )
    return call.page(rows, lambda product: views.product(product, books))


def get_product(call: Call) -> Json:
    return views.product(call.record(Product, even_deleted=True), call.business)


def create_product(call: Call) -> Json:
    books = call.business
    return views.product(books.save(Product(**_fields(books, call.body, None))), books)


def patch_product(call: Call) -> Json:
    books, product = call.business, call.record(Product)
    return views.product(books.edit(product, **_fields(books, call.body, product)), books)


def delete_product(call: Call) -> None:
    call.business.delete(call.record(Product))


def _fields(books: Business, body: Body, old: Product | None) -> Json:
    fields: Json = {} if old else {"is_sold": False, "is_bought": False}
    fields |= {key: body.flag(key) for key in ("is_sold", "is_bought") if key in body}
    if not old or "name" in body:
        fields["name"] = body.text("name", blank=False)
    if not old or "price" in body:
        fields["price"] = to_places(body.number("price"), 5).normalize() + 0
    if "description" in body:
        fields["description"] = body.text("description")
    if old and "active" in body:
        fields["archived"] = not body.flag("active")
    if "default_sales_taxes" in body:  # Whether Wave wants integers or objects is unsettled, so both pass.
        ids = [tax.get("id") if isinstance(tax, dict) else tax for tax in body.values("default_sales_taxes")]
        fields["taxes"] = [usable(books, Tax, pk, "default_sales_taxes") for pk in ids]
    for key, flag in (("income_account", "is_sold"), ("expense_account", "is_bought")):
        account = getattr(old, key, None)
        if key in body:
            sent = body.data[key] is not None
            account = fields[key] = body.reference(key, books, Account, already_used=[account]) if sent else None
        if account is None and fields.get(flag, getattr(old, flag, False)):
            raise Refused("This field is required.", key)
    return fields
