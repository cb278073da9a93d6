"""Customers, with their addresses, contacts and balances."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.directory import Directory
from waveapps_mcp.books.kinds import Kind, new_id
from waveapps_mcp.books.steps import Create, Step, updating
from waveapps_mcp.core.errors import NotFound
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import Ref, derived, differing_fields
from waveapps_mcp.core.text import camel_case, folded
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.ids import gid, rest_id
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import Page, all_pages

PAGE_SIZE = 200
TEXT_FIELDS = (
    "email",
    "display_id",
    "first_name",
    "last_name",
    "phone",
    "mobile",
    "fax",
    "toll_free",
    "website",
    "internal_notes",
)

_FRAGMENTS = """
fragment Whole on Customer {
  id name email displayId firstName lastName phone mobile fax tollFree website internalNotes isArchived
  currency { code }
  address { ...Place }
  shippingDetails { name phone instructions address { ...Place } }
  additionalContacts { id name email phone }
  outstandingAmount { minorUnitValue currency { code exponent } }
  overdueAmount { minorUnitValue currency { code exponent } }
}
fragment Place on Address { addressLine1 addressLine2 city province { code } country { code } postalCode }"""
_LIST = Operation(
    """
query ListCustomers($businessId: ID!, $page: Int!, $pageSize: Int!) {
  business(id: $businessId) {
    customers(page: $page, pageSize: $pageSize, sort: [NAME_ASC]) {
      edges { node { ...Whole } }
      pageInfo { totalPages }
    }
  }
}"""
    + _FRAGMENTS
)
_ONE = Operation(
    """
query GetCustomer($businessId: ID!, $id: ID!) { business(id: $businessId) { customer(id: $id) { ...Whole } } }"""
    + _FRAGMENTS
)
_CREATE = Operation("""
mutation CreateCustomer($input: CustomerCreateInput!) {
  customerCreate(input: $input) { didSucceed inputErrors { path message } customer { id } }
}""")
_PATCH = Operation("""
mutation PatchCustomer($input: CustomerPatchInput!) {
  customerPatch(input: $input) { didSucceed inputErrors { path message } }
}""")
_DELETE = Operation("""
mutation DeleteCustomer($input: CustomerDeleteInput!) {
  customerDelete(input: $input) { didSucceed inputErrors { path message } }
}""")
_FIRST_ESTIMATE = Operation("""
query FirstEstimateOfCustomer($businessId: ID!, $customerId: ID!) {
  business(id: $businessId) {
    estimates(page: 1, pageSize: 1, sort: ESTIMATE_DATE_DESC, customerId: $customerId) { edges { node { id } } }
  }
}""")


@dataclass(frozen=True, slots=True)
class Address:
    address_line1: str | None = None
    address_line2: str | None = None
    city: str | None = None
    province_code: str | None = None  # In full, such as CA-ON.
    country_code: str | None = None
    postal_code: str | None = None


@dataclass(frozen=True, slots=True)
class Shipping:
    name: str | None = None
    phone: str | None = None
    instructions: str | None = None
    address: Address | None = None


@dataclass(frozen=True, slots=True)
class Contact:
    name: str | None = None
    email: str | None = None
    phone: str | None = None
    id: str | None = derived(None, shown=False)


@dataclass(frozen=True, slots=True)
class Customer:
    id: str  # The REST id.
    name: str
    email: str | None = None
    display_id: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    phone: str | None = None
    mobile: str | None = None
    fax: str | None = None
    toll_free: str | None = None
    website: str | None = None
    internal_notes: str | None = None
    currency: str | None = None  # None means the business's.
    address: Address | None = None
    shipping_details: Shipping | None = None
    additional_contacts: tuple[Contact, ...] = ()
    outstanding_amount: Money | None = derived(None)
    overdue_amount: Money | None = derived(None)
    is_archived: bool | None = derived(None)
    gid: str = derived("", shown=False)

    @property
    def ref(self) -> Ref:
        return Ref(self.id, self.name)

    @property
    def emails(self) -> list[str]:
        """The known recipients: the customer's own address, then those of its contacts."""
        addresses = (self.email, *(contact.email for contact in self.additional_contacts))
        return list(dict.fromkeys(filter(None, addresses)))

    def mentions(self, text: str) -> bool:
        people = (contact.name for contact in self.additional_contacts)
        full_name = f"{self.first_name or ''} {self.last_name or ''}"
        searched = (self.name, full_name, self.display_id, *self.emails, *people)
        return any(folded(text) in folded(each) for each in searched if each)


def in_stable_order(contacts: Iterable[Contact]) -> tuple[Contact, ...]:
    """Wave promises no order, and moves a contact that is written again."""
    return tuple(sorted(contacts, key=lambda each: (each.name or "", each.email or "", each.phone or "")))


def full_province_code(code: str | None, country_code: str | None) -> str | None:
    return f"{country_code}-{code}" if code and country_code and "-" not in code else code


async def customer_page(books: Books, number: int, size: int) -> Page[Customer]:
    data = await books.wave.query(_LIST, businessId=books.gid, page=number, pageSize=size)
    return Page.of_connection(data.child("business").child("customers"), number, size).map(_customer)


async def read_customer(books: Books, customer_id: str) -> Customer | None:
    """Fresh, in one request. Unlike the list, it may still answer for a customer who has been deleted."""
    try:
        data = await books.wave.query(_ONE, businessId=books.gid, id=gid(books.id, "Customer", customer_id))
    except NotFound:
        return None
    node = data.child("business").child_or_none("customer")
    return _customer(node) if node else None


async def _load(books: Books) -> list[Customer]:
    return await all_pages(lambda number: customer_page(books, number, PAGE_SIZE))


def _customer(node: Node) -> Customer:
    shipping = node.child_or_none("shippingDetails")
    contacts = node.nullable("additionalContacts", Node.children) or []
    return Customer(
        id=rest_id(node.id(), "Customer"),
        name=node.text("name"),
        **{name: node.text_or_none(camel_case(name)) for name in TEXT_FIELDS},
        currency=_code(node, "currency"),
        address=_address(node),
        shipping_details=_shipping(shipping) if shipping else None,
        additional_contacts=in_stable_order(
            Contact(each.text_or_none("name"), each.text_or_none("email"), each.text_or_none("phone"), each.id())
            for each in contacts
        ),
        outstanding_amount=node.money("outstandingAmount"),
        overdue_amount=node.money("overdueAmount"),
        is_archived=node.nullable("isArchived", Node.flag) or None,
        gid=node.id(),
    )


def _code(node: Node, key: str) -> str | None:
    coded = node.child_or_none(key)
    return coded.text("code") if coded else None


def _address(holder: Node) -> Address | None:
    if (node := holder.child_or_none("address")) is None:
        return None
    country_code = _code(node, "country")
    address = Address(
        address_line1=node.text_or_none("addressLine1"),
        address_line2=node.text_or_none("addressLine2"),
        city=node.text_or_none("city"),
        province_code=full_province_code(_code(node, "province"), country_code),
        country_code=country_code,
        postal_code=node.text_or_none("postalCode"),
    )
    return None if address == Address() else address


def _shipping(node: Node) -> Shipping | None:
    shipping = Shipping(
        node.text_or_none("name"), node.text_or_none("phone"), node.text_or_none("instructions"), _address(node)
    )
    return None if shipping == Shipping() else shipping


CUSTOMERS = Directory[Customer](
    "customer",
    _load,
    names=lambda customer: [customer.name, customer.email],
    ids=lambda customer: [customer.id, customer.gid],
    is_live=lambda customer: not customer.is_archived,
)


class CustomerKind(Kind[Customer]):
    name = "customer"
    record = Customer

    def label(self, record: Customer) -> str:
        return f"customer {record.name}"

    async def read(self, books: Books, known: Sequence[Customer]) -> list[Customer]:
        # Only the list tells a deleted customer from a live one.
        wanted = {customer.id for customer in known}
        return [customer for customer in await CUSTOMERS.fresh(books) if customer.id in wanted]

    async def lookalikes(self, books: Books, drafts: Sequence[Customer]) -> list[list[str]]:
        customers = await CUSTOMERS.fresh(books)
        return [[each.id for each in customers if folded(each.name) == folded(draft.name)] for draft in drafts]

    async def create(self, books: Books, draft: Customer) -> str:
        """Shipping details and contacts are known to be accepted only by a patch, so a draft has none."""
        given = {
            "businessId": books.gid,
            **_scalars(draft, ["name", *TEXT_FIELDS, "currency"]),
            "address": _address_input(draft.address),
            "shippingDetails": None,
            "additionalContacts": None,
        }
        return rest_id((await books.wave.mutate(_CREATE, given)).child("customer").id(), "Customer")

    async def update(self, books: Books, current: Customer, wanted: Customer) -> None:
        changed = differing_fields(current, wanted)
        given = {
            "id": current.gid,
            **_scalars(wanted, [name for name in ("name", *TEXT_FIELDS, "currency") if name in changed]),
            # Wave erases these two when they are left out (observed).
            "address": _address_input(wanted.address),
            "shippingDetails": _shipping_input(wanted.shipping_details),
        }
        if "additional_contacts" in changed:
            given["additionalContacts"] = _contact_edits(current.additional_contacts, wanted.additional_contacts)
        await books.wave.mutate(_PATCH, given)

    async def delete(self, books: Books, current: Customer) -> None:
        await books.wave.mutate(_DELETE, {"id": current.gid})

    def recreate(self, record: Customer) -> Sequence[Step]:
        return creating(replace(record, id=new_id(), gid="", outstanding_amount=None, overdue_amount=None))

    def cautions(self, before: Customer, after: Customer) -> list[str]:
        """These addresses decide where invoices go by default, and who counts as a known recipient."""
        known = {email.casefold() for email in before.emails}
        added = any(each.email and each.email.casefold() not in known for each in after.additional_contacts)
        return [
            *(["changes a customer's email address"] if before.email != after.email else []),
            *(["adds an email address to a customer's contacts"] if added else []),
        ]

    def losses(self, before: Customer, after: Customer | None) -> list[str]:
        return [] if after else ["the link to the customer's invoices, estimates, transactions and saved cards"]

    async def is_in_use(self, books: Books, record: Customer) -> bool:
        # If Wave ignores the invoice filter, any invoice counts, which errs towards asking a person.
        invoices, data = await asyncio.gather(
            books.wave.get_page(books.path("invoices"), {"customer.id": record.id}, 1, 1),
            books.wave.query(_FIRST_ESTIMATE, businessId=books.gid, customerId=record.gid),
        )
        return bool(invoices.items or data.child("business").child("estimates").edges())


def creating(draft: Customer) -> list[Step]:
    """A create, and a patch for what a create isn't known to carry."""
    bare = replace(draft, shipping_details=None, additional_contacts=())
    return [Create(bare), *updating(bare, draft)]


def _scalars(customer: Customer, names: Iterable[str]) -> Json:
    """Blank text is sent as "", but a blank currency as null, since "" is no value of its enum."""
    return {camel_case(name): getattr(customer, name) or (None if name == "currency" else "") for name in names}


def _address_input(address: Address | None) -> Json:
    address = address or Address()
    texts = {camel_case(each.name): getattr(address, each.name) or "" for each in fields(address)}
    return texts | {"countryCode": address.country_code}


def _shipping_input(shipping: Shipping | None) -> Json | None:
    if shipping is None:
        return None
    texts = {"name": shipping.name or "", "phone": shipping.phone or "", "instructions": shipping.instructions or ""}
    return texts | {"address": _address_input(shipping.address)}


def _contact_edits(current: Sequence[Contact], wanted: Sequence[Contact]) -> list[Json]:
    """An id alone deletes a contact and an entry with no id adds one. Those that stay aren't mentioned."""
    dropped, added = list(current), []
    for contact in wanted:
        if contact in dropped:
            dropped.remove(contact)
        else:
            added.append({name: value for name in ("name", "email", "phone") if (value := getattr(contact, name))})
    return [*({"id": contact.id} for contact in dropped), *added]
