"""What a review finds, before closing and after."""

import json
import re
from datetime import date
from decimal import Decimal

import pytest

from tests.periods import close, notebook, review, stated
from waveapps_mcp.books.reconciliations import IMPORTED_TOPIC, matches_topic
from waveapps_mcp.server.prompts import PROMPTS
from waveapps_mcp.tools.publish import all_tools


def ids(section):
    return [row["id"] for row in section.get("rows", [])]


def pairs(result):
    return [{side["id"] for side in row["pair"]} for row in result["duplicates"].get("rows", [])]


async def test_review_fix_twenty_rows_and_close_is_three_calls(approved, books):
    payees = {
        "TINWHISTLE COFFEE": "Meals",
        "DECKLE PAPER CO": "Materials",
        "FONTMOLE": "Software",
        "VIA RAIL": "Travel",
    }
    for payee, category in payees.items():
        books.add_expense("10.00", category, f"{payee} #1", date="2024-11-05")
    untidy = {
        books.add_transaction(f"-{day}.00", None, f"{payee} #{day}", date=date(2025, 3, day)): category
        for day, (payee, category) in enumerate(list(payees.items()) * 5, 1)
    }

    found = (await review(approved))["uncategorized"]
    rows = [{"transactionId": row["id"], "categoryAccountId": row["suggestedCategory"]["id"]} for row in found["rows"]]
    await approved.call("wave_update_transactions", rows=rows, reviewed=True)
    closed = await close(approved, statementBalances=[stated("-250.00")])

    assert (found["count"], found["totals"], closed["status"]) == (20, ["210.00"], "closed")
    assert {row: row.lines[0].account.name for row in untidy} == untidy


async def test_a_category_is_suggested_only_where_it_is_safe(assistant, books):
    books.add_transaction("50.00", "Sales", "HARBOUR CAFE", date="2025-02-03")
    books.add_expense("5.00", "Meals", "CORNER SHOP", date="2025-02-03")
    books.add_expense("6.00", "Materials", "CORNER SHOP", date="2025-02-04")
    invoice = books.add_invoice("Harbour Cafe", "400.00", date="2025-03-01")
    for amount, description in (("400.00", "HARBOUR CAFE"), ("-300.00", "VISA PAYMENT"), ("-7.00", "CORNER SHOP")):
        books.add_transaction(amount, None, description, date="2025-03-10")

    deposit, card, unsettled = rows = (await review(assistant))["uncategorized"]["rows"]

    assert deposit["mayPayInvoices"] == [invoice.number]
    assert "card payment" in card["advice"]
    assert unsettled["amount"] == "-7.00"
    assert not any("suggestedCategory" in row for row in rows)


async def test_each_loose_end_comes_with_its_id(approved, books):
    day = {"date": "2025-03-10"}
    bare = books.add_expense("80.00", "Travel", "Taxi", **day)
    books.add_expense("70.00", "Travel", "Train", receipt=True, reviewed=True, **day)
    books.add_expense("4.00", "Bank Fees", "Monthly fee", reviewed=True, **day)
    books.add_transfer("25.00", reviewed=True, **day)
    books.add_expense("90.00", "Travel", "Next month's", date="2025-04-01")
    draft = books.add_invoice(draft=True, **day)
    late = books.add_invoice(amount="300.00", date="2025-01-10", due="2025-02-10")
    books.add_invoice(date="2025-04-10", due="2025-04-20")
    books.add_invoice(draft=True, date="2025-04-10")

    result = await review(approved)

    assert ids(result["missingReceipts"]) == ids(result["unreviewed"]) == [bare.id]
    assert (ids(result["draftInvoices"]), ids(result["overdueInvoices"])) == ([draft.id], [late.id])
    assert (result["transactionCount"], result["uncategorized"], result["duplicates"]) == (
        5,
        {"count": 0},
        {"count": 0},
    )
    await approved.call("wave_update_transactions", filter=result["unreviewed"]["filter"], reviewed=True)
    assert (await review(approved))["unreviewed"] == {"count": 0}


async def test_a_balance_in_transfers_clearing_names_the_lone_side(assistant, books):
    books.add_account("Transfers Clearing", "OTHER_CURRENT_ASSETS")
    books.add_expense("100.00", "Transfers Clearing", date="2025-03-03")
    books.add_transaction("100.00", "Transfers Clearing", date="2025-03-04", account="Visa")
    assert "transfersClearing" not in await review(assistant)

    lone = books.add_expense("100.00", "Transfers Clearing", date="2025-03-20")

    clearing = (await review(assistant))["transfersClearing"]
    assert (clearing["balance"], ids(clearing["withoutOtherSide"])) == ("100.00", [lone.id])


async def test_duplicates(assistant, books, env):
    def row(amount, description, day, **more):
        return books.add_expense(amount, "Meals", description, date=date(2025, 3, day), **more)

    feed = {"origin": "PLAID"}
    imported = row("90.00", "POS 4411", 30)
    twins = [
        (imported, books.add_expense("90.00", "Meals", "Deckle Paper", date="2025-04-02", **feed)),
        (row("80.00", "Portwick Gazette", 3), row("80.00", "PORTWICK GAZETTE #12", 5, **feed)),
        (row("70.00", "FONTMOLE", 3, **feed), row("70.00", "FONTMOLE", 3, **feed)),
        (row("60.00", "Lunch", 3), row("60.00", "lunch", 5)),
    ]
    row("80.00", "PORTWICK GAZETTE #12", 8, **feed)  # The typed row has its twin already.
    row("50.00", "Taxi", 3), row("50.00", "DECKLE PAPER", 3, **feed)
    row("40.00", "Taxi", 3), row("40.00", "Taxi", 3, account="Visa")
    row("30.00", "Taxi", 3), books.add_transaction("30.00", "Meals", "Taxi", date="2025-03-03")
    row("20.00", "Taxi", 3), row("20.00", "TAXI", 12, **feed)
    row("10.00", "Taxi", 3, reconciled=True), row("10.00", "Taxi", 3, reconciled=True)
    for day in (3, 4, 5):
        row("9.00", "Parking", day)
    coffees = [row("4.75", "COFFEE", 3) for _ in range(2)]
    matched = [row("3.00", "Tea", 3) for _ in range(2)]
    chequing = books.account("Chequing").id
    async with notebook(env, books) as notes:
        notes.write(IMPORTED_TOPIC, {each.id: chequing for each in (imported, *coffees)})
        notes.write(matches_topic(chequing), {each.id: {each.id: "2025-03-03"} for each in matched})

    result = await review(assistant)

    assert pairs(result) == [{one.id, other.id} for one, other in twins]
    assert [side["source"] for side in result["duplicates"]["rows"][0]["pair"]] == ["statement import", "bank feed"]


async def test_a_payment_and_its_deposit_from_the_feed_are_suspected(assistant, books):
    payment = books.add_payment(books.add_invoice(amount="480.00", date="2025-03-01"), date="2025-03-10")
    deposit = books.add_transaction("480.00", "Sales", "MOBILE DEPOSIT", date="2025-03-11", origin="PLAID")

    assert pairs(await review(assistant)) == [{payment.transaction.id, deposit.id}]


async def test_an_untidy_month_fits_a_result_and_counts_everything(assistant, books):
    for number in range(240):
        category = None if number % 2 else "Meals"
        books.add_transaction(f"-{number // 2 + 1}.00", category, "Long narration " * 20, date="2025-03-10")
    for number in range(12):
        books.add_invoice(f"Customer {number}", date="2025-03-01", due="2025-03-02", draft=number % 2 == 0)

    result = await review(assistant)

    found = result["uncategorized"]
    assert (found["count"], found["totals"], found["notShown"]) == (120, ["7260.00"], 70)
    assert found["rows"][0]["amount"] == "-120.00"
    assert result["duplicates"]["count"] == 120
    assert "leftOut" not in result
    assert len(json.dumps(result, separators=(",", ":"))) < 40_000


async def test_what_was_changed_in_wave_after_closing_is_named(approved, books):
    rows = [
        books.add_expense(f"{amount}.00", "Meals", f"Row {amount}", date="2025-03-10") for amount in range(10, 60, 10)
    ]
    invoice, draft = (books.add_invoice(date="2025-03-05", draft=each) for each in (False, True))
    bill = books.add_bill(date="2025-03-31")
    await close(approved, attestAccountIds=["Chequing"])

    books.edit(rows[0], amount="11.00")
    books.edit(rows[1], category="Travel")
    books.edit(rows[2], date="2025-04-01")
    books.edit(rows[3], date="2025-03-11")
    books.delete(rows[4])
    added = books.add_expense("5.00", "Meals", date="2025-03-01")
    books.edit(invoice, date="2025-03-06")
    books.edit(draft, draft=False)
    books.delete(bill)

    (since,) = (await review(approved))["changedSinceClosing"]

    found = {row["id"]: row for row in since["rows"]}
    assert {key: row["change"] for key, row in found.items()} == {
        **dict.fromkeys((rows[0].id, rows[1].id, rows[3].id, invoice.id), "changed"),
        **dict.fromkeys((rows[2].id, rows[4].id, bill.id), "removed"),
        **dict.fromkeys((added.id, draft.id), "added"),
    }
    assert (found[rows[0].id]["amountWas"], found[rows[3].id]["dateWas"]) == ("-10.00", "2025-03-10")
    moved = {each["name"]: each["movementChangedBy"] for each in since["accounts"]}
    assert (moved["Chequing"], moved["Meals"], moved["Travel"]) == ("74.00", "-94.00", "20.00")


async def test_notes_names_receipts_and_later_payments_are_no_change(approved, books):
    row = books.add_expense("113.00", "Meals", "Lunch", date="2025-03-10", tax="HST")
    earlier = books.add_expense("9.00", "Meals", date="2025-02-10")
    invoice, bill = books.add_invoice(date="2025-03-05", tax="HST"), books.add_bill(date="2025-03-05")
    await close(approved, attestAccountIds=["Chequing"])

    books.edit(row, notes="With Ana", description="Team lunch", reviewed=True)
    books.edit(earlier, category="Travel")
    books.edit(books.account("Meals"), name="Food")
    books.edit(invoice.customer, name="Harbour Bistro")
    for document in (invoice, bill):
        books.add_payment(document, date="2025-04-02")
    books.add_invoice(date="2025-03-07", draft=True)

    assert (await review(approved))["changedSinceClosing"] == []


async def test_a_change_that_no_record_shows_is_caught_by_the_figures(approved, books):
    bill = books.add_bill(amount="100.00", category="Rent", date="2025-03-05")
    await close(approved)
    bill.items[0].account = books.account("Travel")
    books.edit(bill)
    books.add_transaction("30.00", "Sales", date="2025-01-05")

    (since,) = (await review(approved))["changedSinceClosing"]

    moved = {each["name"]: (each.get("movementChangedBy"), each.get("balanceChangedBy")) for each in since["accounts"]}
    assert moved == {"Rent": ("-100.00", None), "Travel": ("100.00", None), "Chequing": (None, "30.00")}


async def test_a_month_is_compared_with_its_closed_year_and_a_year_with_its_closed_month(approved, books):
    await close(approved, "2024")
    await close(approved, "2025-03")
    june, march = (books.add_expense("5.00", "Meals", date=day) for day in ("2024-06-10", "2025-03-10"))
    books.add_expense("5.00", "Meals", date="2024-07-10"), books.add_expense("5.00", "Meals", date="2025-04-10")

    for period, closing, row in (("2024-06", "2024", june), ("2025", "2025-03", march)):
        (since,) = (await review(approved, period))["changedSinceClosing"]
        assert (since["period"], ids(since)) == (closing, [row.id])


def test_the_month_end_prompt_names_real_tools_and_arguments():
    (prompt,) = (each for each in PROMPTS if each.name == "month_end_close")
    schemas = {tool.name: tool.definition["inputSchema"]["properties"] for tool in all_tools()}

    assert set(re.findall(r"wave_\w+", prompt.text)) == prompt.tools <= schemas.keys()
    assert set(re.findall(r"\b[a-z]+[A-Z]\w+", prompt.text)) <= {
        name for each in prompt.tools for name in schemas[each]
    }


class TestTheDemoBusiness:
    @pytest.fixture
    def sandbox(self, demo_sandbox):
        return demo_sandbox

    async def test_the_planted_duplicates_are_found_and_each_balance_is_the_ledgers(self, assistant, books):
        first = min(row.date for pair in books.duplicates for row in pair)
        result = await review(assistant, f"{first}..{books.today}")

        assert all({one.id, other.id} in pairs(result) for one, other in books.duplicates)
        assert len(result["accounts"]) == 5
        assert all(Decimal(each["booksBalance"]) == books.balance(each["name"]) for each in result["accounts"])


async def test_a_payees_usual_tax_is_suggested_and_set_with_its_category(approved, books):
    books.add_expense("11.30", "Materials", "DECKLE PAPER CO", tax="HST", date="2025-02-03")
    books.add_expense("5.00", "Bank Fees", "MONTHLY PLAN", date="2025-02-03")
    books.add_expense("6.00", "Meals", "CORNER SHOP", date="2025-02-03")
    books.add_expense("6.78", "Meals", "CORNER SHOP", tax="HST", date="2025-02-04")
    for amount, payee in (("-113.00", "DECKLE PAPER CO"), ("-9.00", "MONTHLY PLAN"), ("-7.00", "CORNER SHOP")):
        books.add_transaction(amount, None, payee, date="2025-03-10")
    tax_before = books.balance("HST")

    rows = [
        {"transactionId": row["id"], "categoryAccountId": row["suggestedCategory"]["id"]}
        | {"taxIds": row.get("suggestedTaxIds")}
        for row in (await review(approved))["uncategorized"]["rows"]
    ]
    await approved.call("wave_update_transactions", rows=rows)

    assert [books.balance(name) for name in ("Materials", "Bank Fees", "Meals")] == [110, 14, 19]
    assert tax_before - books.balance("HST") == 13


async def test_a_report_that_lost_its_accounts_does_not_leave_nothing_to_prove(assistant, books, sandbox):
    books.add_expense("5.00", date="2026-03-04")
    sandbox.faults.drop_field("detailed")

    assert "detailed is missing" in await assistant.error("wave_review_period", period="2026-03")
