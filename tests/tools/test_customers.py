import pytest

ADDRESS = {"line1": "9 Quay Lane", "line2": "Unit 2", "city": "Portwick", "province": "CA-AB", "country": "CA"}


@pytest.fixture
def cafe(books):
    return books.add_customer(
        "Harbour Cafe",
        email="owner@harbour.example",
        first_name="Mara",
        last_name="Quill",
        display_id="HC-7",
        phone="555-0100",
        internal_notes="Pays late",
        currency="USD",
        address={**ADDRESS, "postal_code": "T0A 1B0"},
        shipping={"name": "Dock", "phone": "555-0101", "instructions": "Ring twice", "address": ADDRESS},
        contacts=[{"name": "Zed", "email": "zed@harbour.example"}, {"name": "Ana", "phone": "555-0102"}],
    )


def stored(books, customer):
    return books.snapshot()["customers"][customer.id]


async def test_the_list_totals_every_customer_and_is_never_stale(assistant, books):
    for number in range(230):
        books.add_customer(f"Customer {number:03}")
    books.add_invoice("Customer 229", "100.00", date="2020-01-10", due="2020-02-10")
    invoice = books.add_invoice("Customer 228", "1234.50")

    first = await assistant.call("wave_list_customers")
    books.add_payment(invoice)
    again = await assistant.call("wave_list_customers")
    last = await assistant.call("wave_list_customers", page=3)

    assert len(first["customers"]) == 100
    assert first["totals"] == [
        {"currency": "CAD", "count": 230, "outstandingAmount": "1334.50", "overdueAmount": "100.00"}
    ]
    assert again["totals"][0]["outstandingAmount"] == "100.00"
    assert [each["name"] for each in last["customers"]] == [f"Customer {number}" for number in range(200, 230)]


@pytest.mark.parametrize("search", ["bour c", "mara quill", "hc-7", "OWNER@", "zed@harbour"])
async def test_search_covers_names_addresses_and_the_account_number(assistant, books, cafe, search):
    books.add_customer("Northwind")

    found = await assistant.call("wave_list_customers", search=search)

    assert ([each["id"] for each in found["customers"]], found["matched"]) == ([cafe.id], 1)


async def test_a_customer_is_found_by_either_id_by_name_or_by_email(assistant, cafe):
    asked = [{"customerId": each} for each in (int(cafe.id), cafe.gid, "harbour cafe", "owner@harbour.example")]

    for arguments in [*asked, {"customerGlobalId": cafe.gid}]:
        customer = (await assistant.call("wave_get_customer", **arguments))["customer"]
        assert (customer["id"], customer["address"]["provinceCode"]) == (cafe.id, "CA-AB")
    assert "customerId is required" in await assistant.error("wave_get_customer")
    assert "Closest: Harbour Cafe" in await assistant.error("wave_get_customer", customerId="Harbour")


async def test_two_ids_that_disagree_are_refused(assistant, books, cafe):
    other = books.add_customer("Northwind")

    error = await assistant.error("wave_get_customer", customerId=other.id, customerGlobalId=cafe.gid)

    assert "different customers" in error


async def test_a_customer_is_created_with_a_short_province_code(assistant, books):
    address = {"city": "Salem", "provinceCode": "or", "countryCode": "us"}

    made = await assistant.call(
        "wave_create_customer", name="Café 東京", email="a@tokyo.example", currency="usd", address=address
    )

    (customer,) = books.customers
    assert (made["customer"]["id"], made["change"]["status"]) == (customer.id, "applied")
    assert (customer.name, customer.email, customer.currency) == ("Café 東京", "a@tokyo.example", "USD")
    assert (customer.address.province, customer.address.country) == ("US-OR", "US")


@pytest.mark.parametrize(
    ("address", "complaint"),
    [
        ({"provinceCode": "ON"}, "needs its country"),
        ({"provinceCode": "Ontario", "countryCode": "CA"}, "such as ON or CA-ON"),
        ({"provinceCode": "CA-ON", "countryCode": "US"}, "is not in US"),
        ({"countryCode": "Canada"}, "two letters"),
    ],
)
async def test_a_bad_place_is_refused_before_anything_is_sent(assistant, sandbox, address, complaint):
    assert complaint in await assistant.error("wave_create_customer", name="Northwind", address=address)
    assert sandbox.writes == []


async def test_a_second_customer_of_one_name_needs_an_external_ref(assistant, books, cafe):
    assert f"(id {cafe.id})" in await assistant.error("wave_create_customer", name="harbour  CAFE")

    await assistant.call("wave_create_customer", name="Harbour Cafe", externalRef="second-branch")

    assert len(books.customers) == 2


async def test_a_lost_answer_finds_the_new_customer_and_not_its_namesake(assistant, books, sandbox, cafe):
    sandbox.faults.lose_answer("write")

    made = await assistant.call("wave_create_customer", name="Harbour Cafe", externalRef="second-branch")

    assert [each.id for each in books.customers] == [cafe.id, made["customer"]["id"]]


@pytest.mark.parametrize(
    ("arguments", "field", "value"),
    [
        ({"phone": "555-0199"}, "phone", "555-0199"),
        ({"name": "Harbour Café"}, "name", "Harbour Café"),
        ({"clear": ["currency"]}, "currency", None),
        ({"clear": ["internalNotes"]}, "internal_notes", ""),
        ({"clear": ["address"]}, "address", None),
        ({"clear": ["shippingDetails"]}, "shipping", None),
    ],
)
async def test_changing_one_field_keeps_the_rest_and_undo_restores_it(assistant, books, cafe, arguments, field, value):
    before = stored(books, cafe)

    changed = await assistant.call("wave_update_customer", customerId=cafe.id, **arguments)

    assert stored(books, cafe) == before | {field: value}
    await assistant.call("wave_undo_change", changeId=changed["change"]["id"])
    assert stored(books, cafe) == before


async def test_addresses_are_merged_part_by_part(assistant, books, cafe):
    expected = stored(books, cafe)
    expected["address"] |= {"city": "Banff", "line2": ""}
    expected["shipping"]["address"] |= {"province": "US-NY", "country": "US"}

    await assistant.call(
        "wave_update_customer",
        customerId=cafe.id,
        address={"city": "Banff"},
        shippingDetails={"address": {"provinceCode": "US-NY"}},
        clear=["addressLine2"],
    )

    assert stored(books, cafe) == expected


async def test_a_new_country_does_not_keep_the_old_province(assistant, cafe):
    moving = {"customerId": cafe.id, "address": {"countryCode": "GB"}}

    assert "CA-AB is not in GB" in await assistant.error("wave_update_customer", **moving)
    await assistant.call("wave_update_customer", **moving, clear=["provinceCode"])

    assert (cafe.address.province, cafe.address.country) == (None, "GB")


async def test_replacing_contacts_leaves_those_that_stay_untouched(assistant, cafe):
    zed = cafe.contacts[0].pk
    contacts = [{"name": "Zed", "email": "zed@harbour.example"}, {"name": "Bo", "phone": "555-0103"}]

    changed = await assistant.call("wave_update_customer", customerId=cafe.id, additionalContacts=contacts)

    assert changed["change"]["status"] == "applied"
    assert ([each.name for each in cafe.contacts], cafe.contacts[0].pk) == (["Zed", "Bo"], zed)


@pytest.mark.parametrize(
    "arguments",
    [
        {"email": "thief@elsewhere.example"},
        {"clear": ["email"]},
        {"additionalContacts": [{"name": "Zed", "email": "thief@elsewhere.example"}]},
    ],
)
async def test_changing_who_counts_as_a_known_recipient_waits_for_a_person(assistant, sandbox, cafe, arguments):
    staged = await assistant.call("wave_update_customer", customerId=cafe.id, **arguments)

    assert staged["change"]["status"] == "staged"
    assert sandbox.writes == []


async def test_an_edit_that_changes_nothing_writes_nothing(assistant, sandbox, cafe):
    contacts = [{"name": "Ana", "phone": "555-0102"}, {"name": "Zed", "email": "zed@harbour.example"}]

    answer = await assistant.call(
        "wave_update_customer", customerId=cafe.id, email=cafe.email, additionalContacts=contacts
    )

    assert (answer["changed"], sandbox.writes) == (False, [])


async def test_a_deleted_customer_can_still_be_read_and_is_recreated_whole(approved, books, cafe):
    def without_contact_ids(fields):
        return fields | {
            "contacts": sorted((each["name"], each["email"], each["phone"]) for each in fields["contacts"])
        }

    before = stored(books, cafe)

    deleted = await approved.call("wave_delete_customer", customerId="Harbour Cafe")

    assert (deleted["ok"], books.customers, len(approved.prompts)) == (True, [], 1)
    assert (await approved.call("wave_get_customer", customerId=cafe.id))["deleted"] is True
    await approved.call("wave_undo_change", changeId=deleted["change"]["id"])
    assert without_contact_ids(stored(books, books.customers[0])) == without_contact_ids(before)


@pytest.mark.parametrize(
    ("builder", "status"), [(None, "applied"), ("add_invoice", "staged"), ("add_estimate", "staged")]
)
async def test_undoing_a_creation_waits_once_the_customer_is_in_use(assistant, books, builder, status):
    books.add_invoice("Someone else")
    made = await assistant.call("wave_create_customer", name="Northwind")
    if builder:
        getattr(books, builder)("Northwind")

    undone = await assistant.call("wave_undo_change", changeId=made["change"]["id"])

    assert undone["change"]["status"] == status


@pytest.mark.parametrize("arguments", [{"currency": "XYZ"}, {"address": {"countryCode": "UK"}}])
async def test_a_code_that_wave_lacks_is_not_blamed_on_its_api(assistant, books, arguments):
    error = await assistant.error("wave_create_customer", name="Northwind", **arguments)

    assert ("Use ISO codes" in error, "seems to have changed" in error, books.customers) == (True, False, [])
