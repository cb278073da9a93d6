"""Customers."""

import re
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import (
    CUSTOMERS,
    TEXT_FIELDS,
    Address,
    Contact,
    Customer,
    Shipping,
    full_province_code,
    in_stable_order,
    read_customer,
)
from waveapps_mcp.books.kinds import new_id
from waveapps_mcp.books.steps import Create, Delete, Undo, updating
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput, NotFound
from waveapps_mcp.core.views import Json, entries
from waveapps_mcp.tools.arguments import (
    Arguments,
    Creating,
    Currency,
    Email,
    Id,
    InBusiness,
    Name,
    PageNumber,
    Writing,
    described,
    page_size,
)
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered, totals
from waveapps_mcp.tools.namesakes import refuse_namesake
from waveapps_mcp.wave.ids import unwrapped
from waveapps_mcp.wave.paging import Page

_BALANCES = ("outstandingAmount", "overdueAmount")
_ROW = ("id", "name", "email", "displayId", "currency", *_BALANCES, "isArchived")
_CLEARABLE_PARTS = {"addressLine2": "address_line2", "provinceCode": "province_code", "postalCode": "postal_code"}


class OneCustomer(InBusiness):
    customer_id: Id | None = None
    customer_global_id: Id | None = None

    @property
    def wanted(self) -> str:
        if wanted := self.customer_global_id or self.customer_id:
            return wanted
        raise InvalidInput("customerId is required. Give the customer's id, name or email address.")

    async def customer(self, books: Books) -> Customer:
        """From a fresh read."""
        wanted = unwrapped(self.wanted, books.id, "Customer")
        await CUSTOMERS.fresh(books)
        customer = await CUSTOMERS.find(books, wanted)
        if self.customer_id and (await CUSTOMERS.find(books, self.customer_id)).id != customer.id:
            raise InvalidInput("customerId and customerGlobalId name different customers. Give only one.")
        return customer


class AddressArguments(Arguments):
    address_line1: Name | None = None
    address_line2: Name | None = None
    city: Name | None = None
    province_code: Name | None = None
    country_code: Name | None = None
    postal_code: Name | None = None


class Details(Arguments):
    email: Email | None = None
    first_name: Name | None = None
    last_name: Name | None = None
    phone: Name | None = None
    mobile: Name | None = None
    fax: Name | None = None
    toll_free: Name | None = None
    website: Name | None = None
    display_id: Name | None = None
    internal_notes: str | None = None
    currency: Currency | None = None
    address: AddressArguments | None = None


class ListCustomers(InBusiness):
    search: Name | None = described("Part of a name, email or displayId", None)
    page: PageNumber = 1
    page_size: int = page_size(100, most=500)


@tool("customers", Effect.READ, essential=True)
async def wave_list_customers(books: Books, args: ListCustomers) -> Json:
    """Customers by name, with what each owes and has overdue."""
    customers = await CUSTOMERS.fresh(books)
    matching = [entries(each) for each in customers if not args.search or each.mentions(args.search)]
    page = Page.cut_from(matching, args.page, args.page_size).map(lambda whole: {key: whole[key] for key in _ROW})
    return {
        **numbered("customers", page),
        **(totals([{key: each[key] for key in _BALANCES} for each in matching], "") if args.page == 1 else {}),
        **({"matched": len(matching), "searchedAllPages": True} if args.search else {}),
    }


@tool("customers", Effect.READ)
async def wave_get_customer(books: Books, args: OneCustomer) -> Json:
    """One customer, with addresses, contacts and balance."""
    try:
        return {"customer": await args.customer(books)}
    except NotFound:
        # Old invoices keep a deleted customer, so its id should still lead somewhere.
        wanted = unwrapped(args.wanted, books.id, "Customer")
        listed = any(each.id == wanted for each in await CUSTOMERS.all(books))
        if wanted.isdigit() and not listed and (deleted := await read_customer(books, wanted)):
            return {"customer": deleted, "deleted": True}
        raise


class CreateCustomer(Details, Creating):
    name: Name


@tool("customers", Effect.CREATE, undo=Undo.EXACT, essential=True)
async def wave_create_customer(books: Books, args: CreateCustomer) -> Plan:
    """Create a customer. Add contacts and shipping with wave_update_customer."""
    address = _address(None, args.address, "address")
    refuse_namesake("customer", args, args.name, [each.ref for each in await CUSTOMERS.fresh(books)])
    draft = Customer(new_id(), args.name, address=address, **args.edits(*TEXT_FIELDS, "currency"))
    return Plan(f"Create the customer {args.name}", [Create(draft)])


class ShippingArguments(Arguments):
    name: Name | None = None
    phone: Name | None = None
    instructions: str | None = None
    address: AddressArguments | None = None


class ContactArguments(Arguments):
    name: Name
    email: Email | None = None
    phone: Name | None = None


class UpdateCustomer(Details, OneCustomer, Writing):
    name: Name | None = None
    shipping_details: ShippingArguments | None = None
    additional_contacts: list[ContactArguments] = described("Replaces them all", [])
    clear: list[
        Literal[
            "email",
            "firstName",
            "lastName",
            "phone",
            "mobile",
            "fax",
            "tollFree",
            "website",
            "displayId",
            "internalNotes",
            "currency",
            "address",
            "addressLine2",
            "provinceCode",
            "postalCode",
            "shippingDetails",
            "additionalContacts",
        ]
    ] = Field([])


@tool("customers", Effect.EDIT, undo=Undo.EXACT)
async def wave_update_customer(books: Books, args: UpdateCustomer) -> Plan:
    """Change a customer. address and shippingDetails are merged part by part."""
    before = await args.customer(books)
    edits: dict[str, Any] = args.edits("name", *TEXT_FIELDS, "currency")
    if "address" in args.clear:
        edits["address"] = None
    else:
        edits["address"] = _address(_without_cleared_parts(before.address, args), args.address, "address")
    if args.edits("shipping_details"):
        edits["shipping_details"] = args.shipping_details and _shipping(before.shipping_details, args.shipping_details)
    if args.edits("additional_contacts"):
        contacts = (Contact(each.name, each.email, each.phone) for each in args.additional_contacts)
        edits["additional_contacts"] = in_stable_order(contacts)
    if steps := updating(before, replace(before, **edits)):
        return Plan(f"Change the customer {before.name}", steps)
    return Plan(f"The customer {before.name} is already like that.", result={"customer": before})


class DeleteCustomer(OneCustomer, Writing):
    pass


@tool("customers", Effect.DELETE, undo=Undo.RECREATES)
async def wave_delete_customer(books: Books, args: DeleteCustomer) -> Plan:
    """Delete a customer. Existing invoices stay."""
    customer = await args.customer(books)
    owing = f", who still owes {customer.outstanding_amount}" if customer.outstanding_amount else ""
    return Plan(f"Delete the customer {customer.name}{owing}", [Delete(customer)])


def _without_cleared_parts(address: Address | None, args: UpdateCustomer) -> Address | None:
    cleared = {key: name for key, name in _CLEARABLE_PARTS.items() if key in args.clear}
    for key, name in cleared.items():
        if args.address and getattr(args.address, name):
            raise InvalidInput(f"{key} is both given and named in clear. Choose one.")
    rest = replace(address or Address(), **dict.fromkeys(cleared.values()))
    return None if rest == Address() else rest


def _shipping(stored: Shipping | None, given: ShippingArguments) -> Shipping:
    stored = stored or Shipping()
    address = _address(stored.address, given.address, "shippingDetails.address")
    return replace(stored, address=address, **given.edits("name", "phone", "instructions"))


def _address(stored: Address | None, given: AddressArguments | None, where: str) -> Address | None:
    """The given parts laid over the stored ones, with the province in the full form that Wave insists on."""
    if given is None:
        return stored
    address = replace(stored or Address(), **given.model_dump(exclude_unset=True))
    if not given.province_code and not given.country_code:
        return address
    province = address.province_code and address.province_code.upper()
    country = address.country_code and address.country_code.upper()
    if province and "-" in province and given.province_code and not given.country_code:
        country = province.partition("-")[0]
    if country and not re.fullmatch("[A-Z]{2}", country):
        raise InvalidInput(f"{where}.countryCode must be two letters, such as CA or US, not {address.country_code!r}.")
    if given.province_code and not re.fullmatch("([A-Z]{2}-)?[A-Z0-9]{1,3}", province or ""):
        raise InvalidInput(f"{where}.provinceCode must be a code such as ON or CA-ON, not {given.province_code!r}.")
    if given.province_code and not country:
        raise InvalidInput(f"{where}.provinceCode {province} needs its country. Pass countryCode as well.")
    province = full_province_code(province, country)
    if province and country and not province.startswith(f"{country}-"):
        raise InvalidInput(f"The province {province} is not in {country}. Give the right provinceCode, or clear it.")
    return replace(address, province_code=province, country_code=country)
