from datetime import timedelta
from decimal import Decimal

import pytest


@pytest.fixture
def cover(books):
    books.add_customer("Harbour Cafe")
    return books.add_product("Menu cover", "80.00", tax="HST", description="Cloth")


@pytest.fixture
def quote(books, cover):
    """Has something in every field that an edit could lose."""
    return books.add_estimate(
        items=[{"product": cover, "quantity": 3}, {"product": "Consulting", "price": "4.99", "description": "Proofs"}],
        number="0042",
        status="ACCEPTED",
        sent=True,
        deposit="50.25",
        discount="10%",
        attachments=["plan.pdf"],
        title="Quote",
        memo="[1]",
        footer="Bound by hand",
        subhead="Spring",
        po_number="PO-9",
        quantity_title="Copies",
        hide_price=True,
        disable_amex_payments=True,
        disable_bank_payments=True,
        dont_carry_over_notes=True,
    )


def stored(books, estimate):
    return books.snapshot()["estimates"][estimate.id]


async def test_a_line_needs_only_a_products_name(assistant, books, cover):
    made = await assistant.call(
        "wave_create_estimate", customerId="harbour cafe", items=[{"productId": "Menu cover", "quantity": 3}]
    )

    (estimate,) = books.estimates
    (line,) = estimate.items
    assert (line.price, line.description, line.account.name) == (Decimal(80), "Cloth", "Sales")
    assert (estimate.total, estimate.status, estimate.due) == (Decimal("271.20"), "DRAFT", books.today + timedelta(30))
    assert (made["estimate"]["id"], made["estimate"]["estimateNumber"]) == (estimate.id, estimate.number)


async def test_a_lines_defaults_can_be_cleared_and_text_stays_as_typed(assistant, books, cover):
    items = '[{"productId": "Menu cover", "unitPrice": 4.99, "clear": ["taxIds", "description"]}]'

    await assistant.call(
        "wave_create_estimate", customerId="Harbour Cafe", items=items, memo="[1]", estimateNumber="0042"
    )

    (estimate,) = books.estimates
    assert (estimate.total, estimate.items[0].description) == (Decimal("4.99"), "")
    assert (estimate.memo, estimate.number) == ("[1]", "0042")


async def test_a_foreign_customer_is_quoted_in_their_currency_at_a_stated_rate(assistant, books, cover):
    books.add_customer("Tokyo Paper", currency="JPY")
    asked = {"customerId": "Tokyo Paper", "items": [{"productId": cover.id, "unitPrice": "500", "clear": ["taxIds"]}]}

    assert "needs exchangeRate" in await assistant.error("wave_create_estimate", **asked)
    made = await assistant.call("wave_create_estimate", **asked, exchangeRate="0.0091")

    assert [(each.currency, each.rate) for each in books.estimates] == [("JPY", Decimal("0.0091"))]
    assert (made["estimate"]["total"], made["estimate"]["currency"]) == ("500", "JPY")


async def test_a_lost_answer_finds_the_new_estimate_beside_its_twin(assistant, books, sandbox, cover):
    twin = books.add_estimate(product=cover)
    sandbox.faults.lose_answer("write")

    made = await assistant.call("wave_create_estimate", customerId="Harbour Cafe", items=[{"productId": cover.id}])

    assert [each.id for each in books.estimates] == [twin.id, made["estimate"]["id"]]


@pytest.mark.parametrize(
    ("arguments", "changes"),
    [
        ({"memo": "Revised"}, {"memo": "Revised"}),
        ({"clear": ["footer"]}, {"footer": ""}),
        ({"estimateNumber": "0043"}, {"number": "0043"}),
        ({"dueDate": "2099-01-31"}, {"due": "2099-01-31"}),
        ({"estimateDate": "2020-01-31"}, {"date": "2020-01-31"}),
        ({"status": "SENT"}, {"status": "SENT"}),
        ({"disableCreditCardPayments": True}, {"disable_credit_card_payments": True}),
        ({"depositValue": "19.99"}, {"deposit_value": "1999"}),
        ({"depositUnit": "PERCENTAGE", "depositValue": 25}, {"deposit_unit": "PERCENTAGE", "deposit_value": "25"}),
        ({"depositStatus": "DISABLED"}, {"deposit_status": "DISABLED", "deposit_unit": None, "deposit_value": None}),
        ({"currency": "USD", "exchangeRate": "1.35"}, {"currency": "USD", "rate": "1.35"}),
    ],
)
async def test_changing_one_field_keeps_the_rest_and_undo_restores_it(assistant, books, quote, arguments, changes):
    before = stored(books, quote)

    changed = await assistant.call("wave_update_estimate", estimateGlobalId="0042", **arguments)

    assert stored(books, quote) == before | changes
    await assistant.call("wave_undo_change", changeId=changed["change"]["id"])
    assert stored(books, quote) == before


async def test_new_lines_are_previewed_with_the_discount_and_keep_what_they_leave_out(assistant, books, quote):
    before = stored(books, quote)
    items = [{"productId": "Menu cover", "quantity": 5}, {"productId": "Consulting"}]

    previewed = await assistant.call("wave_update_estimate", estimateGlobalId="0042", items=items, dryRun=True)
    applied = await assistant.call("wave_apply_change", changeId=previewed["change"]["id"])

    preview, after = previewed["change"]["preview"][0], stored(books, quote)
    assert preview["after"]["total"] == applied["estimate"]["total"] == "411.29"
    assert preview["warnings"] == ["Harbour Cafe accepted it at 248.57 CAD."]
    assert (quote.items[1].price, quote.items[1].description) == (Decimal("4.99"), "Proofs")
    assert {key for key in before if before[key] != after[key]} == {
        "items",
        "subtotal",
        "discount_total",
        "tax_total",
        "total",
    }


async def test_an_expired_estimate_is_revived_by_a_later_date(assistant, books):
    estimate = books.add_estimate(status="SENT", date="2020-01-01", due="2020-01-31")

    changed = await assistant.call("wave_update_estimate", estimateGlobalId=estimate.id, dueDate="2099-01-31")

    assert (changed["ok"], changed["estimate"]["status"]) == (True, "SENT")


@pytest.mark.parametrize(
    ("line", "loss"),
    [({"tax_amount": "3.00"}, "hand-set HST of 3.00 CAD"), ({"account": "Interest Income"}, "income account")],
)
async def test_what_new_lines_cannot_carry_waits_for_a_person(assistant, books, cover, line, loss):
    estimate = books.add_estimate(items=[{"product": cover, **line}])
    before = stored(books, estimate)

    await assistant.call("wave_update_estimate", estimateGlobalId=estimate.id, memo="Revised")
    staged = await assistant.call(
        "wave_update_estimate", estimateGlobalId=estimate.id, items=[{"productId": cover.id, "quantity": 2}]
    )

    assert stored(books, estimate) == before | {"memo": "Revised"}
    assert (staged["change"]["status"], loss in staged["change"]["needsPerson"][0]) == ("staged", True)


async def test_a_deposit_in_yen_has_no_cents(assistant, books):
    estimate = books.add_estimate("Tokyo Paper", "5000", currency="JPY")
    deposit = {"depositStatus": "ENABLED_OPTIONAL", "depositUnit": "AMOUNT", "depositValue": "500"}

    changed = await assistant.call("wave_update_estimate", estimateGlobalId=estimate.id, **deposit)

    assert (estimate.deposit_value, changed["depositTotal"]) == (500, "500")


async def test_a_deposit_that_wave_reads_otherwise_is_reported(assistant, sandbox, quote):
    def hundredfold(body):
        body["data"]["business"]["estimate"]["depositTotal"]["minorUnitValue"] += "00"
        return body

    sandbox.faults.rewrite(hundredfold, "graphql/public")

    answer = await assistant.attempt("wave_update_estimate", estimateGlobalId="0042", depositValue="20")

    assert ("otherwise than previewed: depositTotal" in answer["error"], answer["ok"]) == (True, False)


async def test_edits_work_without_the_public_api(assistant, sandbox, quote):
    sandbox.faults.refuse_public()

    changed = await assistant.call(
        "wave_update_estimate", estimateGlobalId="0042", depositValue="20", items=[{"productId": "Menu cover"}]
    )

    assert (quote.deposit_value, quote.total) == (2000, Decimal("244.08"))
    assert "wouldn't confirm" in changed["note"]


async def test_a_free_estimate_keeps_its_percentage_discount(assistant, books, quote):
    before, items = quote.discount, [{"productId": "Consulting", "unitPrice": "0"}]

    await assistant.call("wave_update_estimate", estimateGlobalId="0042", items=items)

    assert (quote.total, quote.discount) == (0, before)


async def test_a_discount_that_wave_drops_is_reported(assistant, books, sandbox, quote):
    sandbox.faults.meanwhile(lambda: books.edit(quote, discount=None), "estimatePatch")

    assert "hasDiscount" in await assistant.error("wave_update_estimate", estimateGlobalId="0042", memo="Revised")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"estimateNumber": "77"}, "already an estimate 77"),
        ({"dueDate": "2001-01-01"}, "Give a later dueDate"),
        ({"status": "CONVERTED"}, "wave_convert_estimate_to_invoice"),
        ({"depositValue": "9000"}, "more than the estimate's total"),
        ({"depositValue": "1.005"}, "2 decimal places"),
        ({"depositUnit": "PERCENTAGE"}, "needs both"),
        ({"depositStatus": "DISABLED", "depositValue": "5"}, "can't be used"),
        ({"customerId": "Seattle Books"}, "is billed in USD"),
        ({"items": [{"productId": "Menu cover", "incomeAccountClassicId": "Interest Income"}]}, "is Sales"),
    ],
)
async def test_an_edit_that_makes_no_sense_is_refused(assistant, books, sandbox, quote, arguments, complaint):
    books.add_estimate(books.add_customer("Seattle Books", currency="USD"), number="77")

    assert complaint in await assistant.error("wave_update_estimate", estimateGlobalId="0042", **arguments)
    assert sandbox.writes == []
