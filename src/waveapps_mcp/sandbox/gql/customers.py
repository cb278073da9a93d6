"""Writing customers."""

from dataclasses import replace

from ..errors import Refused
from ..places import is_province
from ..records import Address, Contact, Customer, Shipping
from ..wire import Json
from ..world import World
from .inputs import check_email, not_blank
from .views import PARTY_TEXTS, Views


def _create(world: World, input: Json) -> Json:
    books = world.business_of(input["businessId"])
    return {"customer": Views(books).customer(books.save(Customer(**_fields(input, []))))}


def _patch(world: World, input: Json) -> Json:
    books, customer = world.find(Customer, input["id"])
    return {"customer": Views(books).customer(books.edit(customer, **_fields(input, customer.contacts)))}


def _delete(world: World, input: Json) -> Json:
    books, customer = world.find(Customer, input["id"])
    books.delete(customer)
    return {}


def _fields(input: Json, contacts: list[Contact]) -> Json:
    fields: Json = {name: input[key] or "" for key, name in PARTY_TEXTS.items() if key in input}
    if "name" in fields:
        not_blank(fields["name"], "name")
    if fields.get("email"):
        check_email(fields["email"], "email")
    if "currency" in input:
        fields["currency"] = input["currency"]
    # Observed: the address and the shipping details are erased when they are left out.
    fields["address"] = _address(input.get("address"), "address")
    fields["shipping"] = _shipping(input.get("shippingDetails"))
    fields["contacts"] = _contacts(contacts, input.get("additionalContacts") or [])
    return fields


def _address(input: Json | None, *path: str) -> Address | None:
    if input is None:
        return None
    province, country = input.get("provinceCode") or None, input.get("countryCode")
    if province and not (is_province(province) and province.startswith(country or "")):
        raise Refused("This is not a valid choice", *path, "provinceCode")
    line1, line2, city, postal_code = (
        input.get(k) or "" for k in ("addressLine1", "addressLine2", "city", "postalCode")
    )
    address = Address(line1, line2, city, province, country, postal_code)
    return None if address == Address() else address


def _shipping(input: Json | None) -> Shipping | None:
    if input is None:
        return None
    name, phone, instructions = (input.get(key) or "" for key in ("name", "phone", "instructions"))
    return Shipping(name, phone, instructions, _address(input.get("address"), "shippingDetails", "address"))


def _contacts(stored: list[Contact], edits: list[Json]) -> list[Contact]:
    """Observed: the list is of edits. An id alone deletes that contact, and an entry with no id adds one."""
    kept, added = {contact.gid: contact for contact in stored}, []
    for edit in edits:
        values: Json = {key: value or "" for key, value in edit.items() if key != "id"}
        if values.get("email"):
            check_email(values["email"], "additionalContacts", "email")
        if edit.get("id") is None:
            added.append(Contact(**values))
        elif edit["id"] not in kept:
            raise Refused("Contact does not exist.", "additionalContacts", "id")
        elif values:
            kept[edit["id"]] = replace(kept[edit["id"]], **values)
        else:
            del kept[edit["id"]]
    return [*kept.values(), *added]


MUTATIONS = {"customerCreate": _create, "customerPatch": _patch, "customerDelete": _delete}
