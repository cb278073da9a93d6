import json
from datetime import date, timedelta
from decimal import Decimal

import pytest

from waveapps_mcp.books.closed_periods import TOPIC
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.tools.runtime import Runtime

COVERS = [{"productId": "Menu cover"}]


@pytest.fixture
def shop(books):
    books.add_customer("Harbour Cafe")
    books.add_customer("Portland Press", currency="USD")
    books.add_product("Menu cover", "100.00", tax="HST", description="Cloth, A4")
    return books


@pytest.fixture
def elaborate(books):
    """Has everything that a careless edit would lose."""
    books.add_account("Workshops", "INCOME")
    items = [
        {"product": "Binding", "price": "80.00", "quantity": 3, "tax": "HST", "description": "Cloth"},
        {"product": "Class", "price": "0.125", "quantity": "40.5", "account": "Workshops"},
    ]
    return books.add_invoice(
        items=items,
        discount="10%",
        tags=["Refit"],
        attachments=["plan.pdf"],
        sent=True,
        memo="Memo",
        footer="Footer",
        subhead="Subhead",
        po_number="PO-1",
        hide_price=True,
        require_terms_of_service_agreement=True,
        disable_bank_payments=True,
    )


def changed_fields(before, books, invoice):
    old, new = before["invoices"][invoice.id], books.snapshot()["invoices"][invoice.id]
    return {name for name in old if old[name] != new[name]}


async def undo(assistant, result):
    return await assistant.call("wave_undo_change", changeId=result["change"]["id"])


async def test_a_line_needs_only_a_products_name(assistant, shop):
    shop.settings |= {"default_payment_terms": 0, "default_footer": "Bound by hand."}

    created = await assistant.call("wave_create_invoice", customerId="harbour cafe", items=COVERS, status="saved")

    (invoice,) = shop.invoices
    assert (created["invoice"]["id"], created["invoice"]["total"]) == (invoice.id, "113.00")
    assert (invoice.due, invoice.footer, invoice.items[0].description) == (shop.today, "Bound by hand.", "Cloth, A4")
    assert (shop.balance("Sales"), shop.balance("HST"), shop.balance("Accounts Receivable")) == (100, 13, 113)


async def test_what_is_typed_is_what_is_stored(assistant, shop):
    shop.settings["default_footer"] = "Bound by hand."
    lines = [
        {"productId": "Menu cover", "price": 4.99, "clear": ["taxes", "description"]},
        {"productId": "Menu cover", "price": "1234.50", "taxes": [], "name": "Rush order"},
    ]

    await assistant.call(
        "wave_create_invoice",
        customerId="Harbour Cafe",
        items=json.dumps(lines),
        memo="[1]",
        invoiceNumber="0042",
        clear=["footer"],
    )

    (invoice,) = shop.invoices
    assert (invoice.memo, invoice.number, invoice.footer, invoice.draft) == ("[1]", "0042", "", True)
    assert [(item.price, len(item.taxes), item.description) for item in invoice.items] == [
        (Decimal("4.99"), 0, ""),
        (Decimal("1234.50"), 1, "Rush order"),
    ]
    assert shop.products[0].name == "Menu cover"


async def test_the_preview_has_waves_total_for_compound_taxes_and_past_rates(assistant, shop):
    shop.tax("HST").rates = {date.min: Decimal("0.05"), shop.today: Decimal("0.13")}
    shop.add_tax("QST", "0.095", compound=True)
    lines = [{"productId": "Menu cover", "quantity": "2.5", "price": "19.99", "taxes": ["QST", "HST"]}]
    day = str(shop.today - timedelta(1))

    preview = await assistant.call(
        "wave_create_invoice", customerId="Harbour Cafe", items=lines, invoiceDate=day, dryRun=True
    )
    assert shop.invoices == []
    applied = await assistant.call("wave_apply_change", changeId=preview["change"]["id"])

    assert preview["change"]["preview"][0]["after"]["total"] == applied["invoice"]["total"] == "57.47"


async def test_a_foreign_customer_needs_a_rate_and_is_billed_in_their_currency(assistant, shop):
    order = {"customerId": "Portland Press", "items": COVERS, "status": "saved"}

    assert "needs exchangeRate" in await assistant.error("wave_create_invoice", **order)
    converted = await assistant.call("wave_create_invoice", **order, exchangeRate="1.25")
    at_par = await assistant.call("wave_create_invoice", **order, exchangeRate="1", dryRun=True)
    at_home = await assistant.call("wave_create_invoice", **order, currency="cad", dryRun=True)

    (invoice,) = shop.invoices
    assert (invoice.currency, invoice.items[0].price, shop.balance("Sales")) == ("USD", 80, 100)
    assert "80.00 USD" in converted["change"]["warnings"][0]
    assert "rate of 1" in at_par["change"]["preview"][0]["warnings"][0]
    assert "usually billed in USD" in at_home["change"]["preview"][0]["warnings"][0]


async def test_yen_have_no_decimals(assistant, shop):
    lines = [{"productId": "Menu cover", "price": 500}]

    created = await assistant.call(
        "wave_create_invoice", customerId="Harbour Cafe", items=lines, currency="JPY", exchangeRate="0.0091"
    )

    assert (created["invoice"]["items"][0]["price"], created["invoice"]["total"]) == ("500", "565")


async def test_bad_invoices_are_refused_before_anything_is_sent(assistant, shop, sandbox):
    shop.add_invoice(number="7")
    shop.add_product("Glue", account=None, expense_account="Materials")
    refusals = {
        "already an invoice 7": {"invoiceNumber": "7"},
        "Give a later dueDate": {"dueDate": "2001-01-01"},
        "doesn't apply": {"exchangeRate": "1.3"},
        "must be above 0": {"currency": "USD", "exchangeRate": 0},
        "Closest: Menu cover": {"items": [{"productId": "Menu"}]},
        "no income account": {"items": [{"productId": "Glue"}]},
        "Choose an income account": {"items": [{"productId": "Menu cover", "incomeAccountId": "Rent"}]},
        "at most 8 decimal places": {"items": [{"productId": "Menu cover", "price": "0.123456789"}]},
        "items is required": {"items": []},
    }

    for cause, arguments in refusals.items():
        order = {"customerId": "Harbour Cafe", "items": COVERS} | arguments
        assert cause in await assistant.error("wave_create_invoice", **order)
    assert sandbox.writes == []


async def test_a_tax_that_wave_failed_to_charge_is_reported(assistant, shop, sandbox):
    sandbox.faults.rewrite(lambda body: body | {"invoice_total": 100, "invoice_tax_total": 0}, "GET invoices/*")

    assert "total" in await assistant.error("wave_create_invoice", customerId="Harbour Cafe", items=COVERS)


async def test_a_lost_answer_finds_the_new_invoice_among_its_twins(assistant, shop, sandbox):
    twin = shop.add_invoice(product="Menu cover")
    sandbox.faults.lose_answer("write")

    created = await assistant.call("wave_create_invoice", customerId="Harbour Cafe", items=COVERS)

    assert [invoice.id for invoice in shop.invoices] == [twin.id, created["invoice"]["id"]]
    assert (await undo(assistant, created))["change"]["status"] == "applied"
    assert shop.invoices == [twin]


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        ({"memo": "New"}, "memo"),
        ({"clear": ["footer"]}, "footer"),
        ({"dueDate": "2999-01-01"}, "due"),
        ({"invoiceDate": "2001-01-01"}, "date"),
        ({"invoiceNumber": "A-9"}, "number"),
        ({"itemTitle": "Work"}, "item_title"),
    ],
)
async def test_changing_one_field_keeps_every_other(assistant, books, elaborate, edit, field):
    before = books.snapshot()

    edited = await assistant.call("wave_update_invoice", invoiceId=elaborate.number, **edit)

    assert changed_fields(before, books, elaborate) == {field}
    await undo(assistant, edited)
    assert books.snapshot() == before


async def test_new_items_keep_the_rest_of_the_invoice_and_of_their_lines(approved, books, elaborate):
    books.delete(books.product("Class"))
    before = books.snapshot()
    lines = [{"productId": "Binding", "quantity": 5}, {"productId": "class"}]

    preview = await approved.call("wave_update_invoice", invoiceId=elaborate.id, items=lines, dryRun=True)
    edited = await approved.call("wave_update_invoice", invoiceId=elaborate.id, items=lines)

    assert changed_fields(before, books, elaborate) == {"items", "subtotal", "discount_total", "tax_total", "total"}
    assert [(i.quantity, i.price, i.description, i.account.name, len(i.taxes)) for i in elaborate.items] == [
        (5, 80, "Cloth", "Sales", 1),
        (Decimal("40.5"), Decimal("0.125"), "", "Workshops", 0),
    ]
    assert preview["change"]["preview"][0]["after"]["total"] == edited["invoice"]["total"] == "411.35"
    await undo(approved, edited)
    assert books.snapshot() == before


@pytest.mark.parametrize(("state", "waits"), [({}, False), ({"sent": True}, True), ({"paid": "10.00"}, True)])
async def test_changing_a_sent_or_paid_invoices_amounts_waits_for_a_person(assistant, books, state, waits):
    invoice = books.add_invoice(amount="100.00", **state)

    edited = await assistant.call(
        "wave_update_invoice", invoiceId=invoice.id, items=[{"productId": "Consulting", "price": 150}]
    )

    assert (edited["change"]["status"], invoice.total) == (("staged", 100) if waits else ("applied", 150))


async def test_a_preview_made_before_sending_cant_change_the_amounts_afterwards(assistant, books):
    invoice = books.add_invoice(amount="100.00")
    lines = [{"productId": "Consulting", "price": 150}]
    preview = await assistant.call("wave_update_invoice", invoiceId=invoice.id, items=lines, dryRun=True)
    await assistant.call("wave_mark_invoice_sent", invoiceId=invoice.id)

    assert "sent since" in await assistant.error("wave_apply_change", changeId=preview["change"]["id"])
    assert invoice.total == 100


async def test_a_hand_set_tax_survives_approval_and_holds_up_an_edit(assistant, books):
    invoice = books.add_invoice(amount="100.00", tax="HST", tax_amount="12.00", draft=True)

    approval = await assistant.call("wave_approve_invoice", invoiceId=invoice.number)
    edit = await assistant.call("wave_update_invoice", invoiceId=invoice.number, memo="Thanks")

    assert (approval["change"]["undo"], invoice.draft, invoice.total) == ("none", False, 112)
    (preview,) = edit["change"]["preview"]
    assert (edit["change"]["status"], preview["before"]["total"], preview["after"]["total"]) == (
        "staged",
        "112.00",
        "113.00",
    )
    assert "HST of 12.00 CAD" in preview["warnings"][0]


async def test_edits_that_would_spoil_payments_or_the_currency_are_refused(assistant, shop, sandbox):
    invoice = shop.add_invoice(amount="100.00", paid="60.00")
    refusals = {
        "can't be made a draft": {"status": "draft"},
        "another currency": {"currency": "USD", "exchangeRate": "1.3"},
        "60.00 CAD has been paid": {"items": [{"productId": "Consulting", "price": 50}]},
        "billed in USD": {"customerId": "Portland Press"},
    }

    for cause, arguments in refusals.items():
        assert cause in await assistant.error("wave_update_invoice", invoiceId=invoice.id, **arguments)
    assert "has payments" in await assistant.error("wave_delete_invoice", invoiceId=invoice.id)
    assert (await assistant.call("wave_update_invoice", invoiceId=invoice.id, status="saved"))["changed"] is False
    assert sandbox.writes == []


async def test_a_foreign_invoice_keeps_its_rate_until_its_currency_changes(assistant, books):
    invoice = books.add_invoice(amount="100.00", currency="USD", rate="1.3456")

    await assistant.call("wave_update_invoice", invoiceId=invoice.id, memo="Thanks")
    assert (invoice.currency, invoice.rate) == ("USD", Decimal("1.3456"))
    assert "needs exchangeRate" in await assistant.error("wave_update_invoice", invoiceId=invoice.id, currency="EUR")
    moved = await assistant.call("wave_update_invoice", invoiceId=invoice.id, currency="CAD")
    assert (invoice.currency, invoice.rate, invoice.total) == ("CAD", 1, 100)
    await undo(assistant, moved)
    assert (invoice.currency, invoice.rate) == ("USD", Decimal("1.3456"))


async def test_approval_posts_and_can_be_undone(assistant, books):
    invoice = books.add_invoice(amount="100.00", draft=True, tags=["Refit"])
    before = books.snapshot()

    approval = await assistant.call("wave_approve_invoice", invoiceId=invoice.number)

    assert books.balance("Sales") == 100
    assert (await assistant.call("wave_approve_invoice", invoiceId=invoice.number))["changed"] is False
    await undo(assistant, approval)
    assert books.snapshot() == before


async def test_marking_sent_approves_a_draft_and_emails_nobody(assistant, books, sandbox):
    invoice = books.add_invoice(draft=True)

    marked = await assistant.call("wave_mark_invoice_sent", invoiceId=invoice.number)

    assert (marked["invoice"]["status"], invoice.last_sent_via, sandbox.outbox) == ("sent", "marked_sent", [])


async def test_a_copy_is_made_once_even_if_the_answer_is_lost(assistant, books, sandbox, elaborate):
    sandbox.faults.lose_answer("write")

    copied = await assistant.call("wave_duplicate_invoice", invoiceId=elaborate.number)

    _, copy = books.invoices
    assert [copied[key] for key in ("invoiceId", "invoiceNumber", "status", "copiedFrom")] == [
        copy.id,
        copy.number,
        "draft",
        elaborate.id,
    ]
    await undo(assistant, copied)
    assert books.invoices == [elaborate]


async def test_undoing_the_creation_of_an_invoice_that_has_gone_out_waits_for_a_person(assistant, shop):
    created = await assistant.call("wave_create_invoice", customerId="Harbour Cafe", items=COVERS, status="saved")
    await assistant.call("wave_mark_invoice_sent", invoiceId=created["invoice"]["id"])

    assert (await undo(assistant, created))["change"]["status"] == "staged"
    assert len(shop.invoices) == 1


async def test_a_deleted_invoice_comes_back_with_its_number_discount_and_tags(approved, books, elaborate):
    old = books.snapshot()["invoices"][elaborate.id]

    deleted = await approved.call("wave_delete_invoice", invoiceId=elaborate.number)
    assert (deleted["ok"], deleted["invoiceId"], books.invoices) == (True, elaborate.id, [])
    assert "its attachments" in " ".join(deleted["change"]["warnings"])
    await undo(approved, deleted)

    (new,) = books.snapshot()["invoices"].values()
    lost = {name for name in old if old[name] != new[name]}
    assert lost == {"attachments", "last_sent", "last_sent_via", "disable_bank_payments"}


@pytest.mark.parametrize("obstacle", ["taken", "refused"])
async def test_a_number_that_cant_be_used_again_is_replaced(approved, books, sandbox, obstacle):
    deleted = await approved.call("wave_delete_invoice", invoiceId=books.add_invoice(number="7").number)
    if obstacle == "taken":
        books.add_invoice("Quay Books", number="7")
    else:
        sandbox.faults.refuse(message="That invoice number has been used.")

    restored = await undo(approved, deleted)

    assert "couldn't be used again" in restored["note"]
    assert [invoice.number for invoice in books.invoices if invoice.customer.name == "Harbour Cafe"] == ["1001"]


async def test_nothing_posts_into_a_closed_period_but_notes_and_emails_pass(approved, books, env):
    posted, draft = books.add_invoice(date="2020-03-05"), books.add_invoice(date="2020-03-06", draft=True)
    runtime = Runtime(Settings.from_environ(env))
    runtime.shelf.notebook_for(books.id).write(TOPIC, {"2020-03": {"status": "closed"}})
    await runtime.close()

    for tool, arguments in [
        ("wave_approve_invoice", {"invoiceId": draft.id}),
        ("wave_send_invoice", {"invoiceId": draft.id}),
        ("wave_mark_invoice_sent", {"invoiceId": draft.id}),
        ("wave_delete_invoice", {"invoiceId": posted.id}),
        ("wave_update_invoice", {"invoiceId": posted.id, "invoiceDate": "2020-04-01"}),
        ("wave_update_invoice", {"invoiceId": posted.id, "items": [{"productId": "Consulting", "quantity": 2}]}),
    ]:
        assert "2020-03 is closed" in await approved.error(tool, **arguments)
    await approved.call("wave_update_invoice", invoiceId=posted.id, memo="Thanks")
    await approved.call("wave_send_invoice", invoiceId=posted.id)
    await approved.call("wave_record_invoice_payment", invoiceId=posted.id, paymentAccountId="Chequing")
    assert (posted.memo, posted.amount_due, draft.draft) == ("Thanks", 0, True)
