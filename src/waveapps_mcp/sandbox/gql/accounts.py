"""Writing accounts, on the public endpoint."""

from .. import chart
from ..errors import Refused
from ..records import Account
from ..wire import Json
from ..world import World
from .inputs import not_blank
from .views import Views


def _fields(input: Json) -> Json:
    if "name" in input:
        not_blank(input["name"], "name")
    names = {"name": "name", "description": "description", "displayId": "display_id"}
    return {name: input[key] for key, name in names.items() if key in input}


def _create(world: World, input: Json) -> Json:
    books = world.business_of(input["businessId"])
    currency = input.get("currency") or books.currency
    if input.get("restrictions"):
        raise Refused("This application may not set restrictions.", "restrictions")
    if currency != books.currency and chart.TYPE_OF[input["subtype"]] not in {"ASSET", "LIABILITY"}:
        raise Refused("This kind of account must be in the business's currency.", "currency")
    account = books.add_account(subtype=input["subtype"], currency=currency, **_fields(input))
    return {"account": Views(books).account(account)}


def _patch(world: World, input: Json) -> Json:
    books, account = world.find(Account, input["id"])
    if input["sequence"] != account.sequence:
        raise Refused("The account has changed since it was read.", "sequence")
    if account.system and input.get("name", account.name) != account.name:
        raise Refused("A system account cannot be renamed.", "name")
    return {"account": Views(books).account(books.edit(account, **_fields(input)))}


def _archive(world: World, input: Json) -> Json:
    books, account = world.find(Account, input["id"])
    if account.system or account.subtype in {"SALES_TAX", "TRANSFERS"}:
        raise Refused("A system account cannot be archived.", "id")
    books.edit(account, archived=True)
    return {}


MUTATIONS = {"accountCreate": _create, "accountPatch": _patch, "accountArchive": _archive}
