from decimal import Decimal

import pytest


@pytest.fixture
def cover(books):
    return books.add_product("Menu cover", "80.00", tax="HST", expense_account="Office Supplies", description="Cloth")


def stored(books, product):
    return books.snapshot()["products"][product.id]


async def test_search_reaches_every_page_and_leaves_out_archived_products(assistant, books):
    for number in range(210):
        books.add_product(f"Item {number:03}")
    books.add_product("Zinc plate", description="For GILDING")
    books.add_product("Gilding wax", archived=True)

    active = await assistant.call("wave_list_products", search="gilding", sort="name")
    everything = await assistant.call("wave_list_products", search="gilding", sort="name", activeOnly=False)
    last = await assistant.call("wave_list_products", sort="name", page=5)

    assert [each["name"] for each in active["items"]] == ["Zinc plate"]
    assert [each["name"] for each in everything["items"]] == ["Gilding wax", "Zinc plate"]
    assert (len(last["items"]), last["meta"]) == (11, {"page": 5, "pageSize": 50, "totalCount": 211, "totalPages": 5})


async def test_a_product_is_found_by_id_or_name_with_its_accounts_named(assistant, cover):
    for wanted in (int(cover.id), cover.gid, "menu COVER"):
        product = (await assistant.call("wave_get_product", productId=wanted))["product"]

        assert (product["id"], product["price"], product["currency"]) == (cover.id, "80.00", "CAD")
        assert (product["incomeAccount"]["name"], product["defaultSalesTaxes"][0]["name"]) == ("Sales", "HST")


@pytest.mark.parametrize("price", [4.99, "1234.50", "0.125", 0])
async def test_a_price_reads_back_as_written(assistant, books, price):
    made = await assistant.call(
        "wave_create_product", name="Thread", price=price, incomeAccountId="Sales", defaultSalesTaxes=["HST"]
    )

    (product,) = books.products
    assert (product.price, product.taxes) == (Decimal(str(price)), books.taxes)
    assert Decimal(made["product"]["price"]) == product.price


async def test_the_income_account_defaults_only_when_one_fits(assistant, books):
    for account in books.accounts:
        if account.subtype == "INCOME" and account.name != "Sales":
            books.edit(account, archived=True)

    await assistant.call("wave_create_product", name="Thread", price="5")
    books.add_account("Workshops", "INCOME")
    error = await assistant.error("wave_create_product", name="Class", price="5")

    assert [(each.name, each.income_account.name) for each in books.products] == [("Thread", "Sales")]
    assert "Pass incomeAccountId: Sales; Workshops" in error


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"name": "menu cover"}, "already a product"),
        ({"price": "1.000001"}, "5 decimal places"),
        ({"incomeAccountId": "Office Supplies"}, "can't be a product's income account"),
        ({"isSold": False}, "can't be used with isSold false"),
        ({"isBought": False, "expenseAccountId": "Office Supplies"}, "can't be used with isBought false"),
        ({"isSold": False, "incomeAccountId": None}, "sold, bought or both"),
        ({"isBought": True}, "Pass expenseAccountId"),
    ],
)
async def test_a_product_that_makes_no_sense_is_refused(assistant, sandbox, cover, arguments, complaint):
    usual = {"name": "Thread", "price": "5", "incomeAccountId": "Sales"}

    assert complaint in await assistant.error("wave_create_product", **usual | arguments)
    assert sandbox.writes == []


@pytest.mark.parametrize(
    ("arguments", "changes"),
    [
        ({"price": "85.5"}, {"price": "85.5"}),
        ({"name": "Cover"}, {"name": "Cover"}),
        ({"clear": ["description"]}, {"description": ""}),
        ({"clear": ["defaultSalesTaxes"]}, {"taxes": []}),
        ({"isBought": False, "clear": ["expenseAccountId"]}, {"is_bought": False, "expense_account": None}),
    ],
)
async def test_changing_one_field_keeps_the_rest_and_undo_restores_it(assistant, books, cover, arguments, changes):
    before = stored(books, cover)

    changed = await assistant.call("wave_update_product", productId="Menu cover", **arguments)

    assert stored(books, cover) == before | changes
    await assistant.call("wave_undo_change", changeId=changed["change"]["id"])
    assert stored(books, cover) == before


async def test_archiving_waits_for_a_person_but_restoring_does_not(assistant, books, cover):
    old = books.add_product("Old cover", archived=True)

    archiving = await assistant.call("wave_update_product", productId=cover.id, active=False)
    await assistant.call("wave_update_product", productId="Old cover", active=True)

    assert (archiving["change"]["needsPerson"], cover.archived, old.archived) == (["archives a product"], False, False)


async def test_archiving_that_wave_ignores_is_a_failure(approved, sandbox, cover):
    sandbox.faults.ignore_write()

    assert "ignored" in await approved.error("wave_update_product", productId=cover.id, active=False)


async def test_default_taxes_that_wave_drops_are_reported(assistant, books, sandbox):
    sandbox.faults.meanwhile(lambda: books.edit(books.products[0], taxes=[]), "GET products/*")

    error = await assistant.error(
        "wave_create_product", name="Thread", price="5", incomeAccountId="Sales", defaultSalesTaxes=["HST"]
    )

    assert "otherwise than previewed: defaultSalesTaxes" in error


async def test_a_soft_delete_counts_as_done_and_is_undone_by_recreating(approved, books, cover):
    before = stored(books, cover)

    deleted = await approved.call("wave_delete_product", productId="Menu cover")

    assert (deleted["ok"], deleted["productId"], books.products) == (True, cover.id, [])
    await approved.call("wave_undo_change", changeId=deleted["change"]["id"])
    assert stored(books, books.products[0]) == before


@pytest.mark.parametrize(
    ("builder", "status"), [(None, "applied"), ("add_invoice", "staged"), ("add_estimate", "staged")]
)
async def test_undoing_a_creation_waits_once_the_product_is_in_use(assistant, books, builder, status):
    books.add_invoice()
    made = await assistant.call("wave_create_product", name="Thread", price="5", incomeAccountId="Sales")
    if builder:
        getattr(books, builder)(product="Thread")

    undone = await assistant.call("wave_undo_change", changeId=made["change"]["id"])

    assert undone["change"]["status"] == status
    assert any(each.name == "Thread" for each in books.products) == (status == "staged")


async def test_one_tax_may_be_given_without_a_list(assistant, books):
    await assistant.call(
        "wave_create_product", name="Thread", price="5", incomeAccountId="Sales", defaultSalesTaxes="HST"
    )

    assert books.products[0].taxes == books.taxes
