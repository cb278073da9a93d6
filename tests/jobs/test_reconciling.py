import json
import shutil
from datetime import date, timedelta
from decimal import Decimal

import pytest

from tests.jobs.statement_files import COFFEE, PAPER, RENT, TOOL, book, counts, csv, descriptions, reconcile
from tests.statements.test_samples import EXPECTED, READABLE, SAMPLES


async def settle(assistant, row):
    calls = row["settle"]
    return [await assistant.call(call["tool"], **call["arguments"]) for call in calls]


async def test_120_lines_with_15_missing_are_added_and_proved_in_two_calls(approved, sandbox, books, downloads):
    payees = {"MAPLE STATIONERS": "Office Supplies", "TINWHISTLE COFFEE": "Meals", "FONTMOLE": "Software"}
    lines = [
        (date(2026, 3, 1) + timedelta(days=n // 4), list(payees)[n % 3], f"-{10 + n}.{n % 90 + 10}") for n in range(120)
    ]
    for line in (line for n, line in enumerate(lines) if n % 8):
        book(books, line, payees[line[1]])
    (downloads / "march.csv").write_text(csv(*lines, opening=0))

    first = await approved.call(TOOL, accountId="Chequing", path="march.csv")
    second = await approved.call(TOOL, accountId="Chequing", path="march.csv")

    assert counts(first) == {"matched": 105, "missing": 15, "toAdd": 15}
    assert (first["change"]["status"], first["balance"]["status"]) == ("applied", "proved")
    assert "With every row added, the books agree with its balance" in approved.prompts[0]
    assert (counts(second), second["balance"]["status"], second["changed"]) == ({"matched": 120}, "proved", False)
    for payee, category in payees.items():
        assert books.balance(category) == -sum(Decimal(amount) for _, text, amount in lines if text == payee)
    assert (len(sandbox.writes), len(approved.prompts)) == (15, 1)
    assert len(json.dumps(first)) < 6_000
    assert "reconcile tick" in first["advice"]


async def test_every_sample_is_imported_whole_and_only_once(approved, books, downloads):
    currencies = {"sparkasse-semicolon.csv": "EUR", "paypal-activity.csv": "USD", "checking-sgml.ofx": "USD"}
    for name in READABLE:
        subtype = "CREDIT_CARD" if EXPECTED[name]["account_kind"] == "card" else "CASH_AND_BANK"
        account = books.add_account(name, subtype, currencies.get(name))
        amounts = [Decimal(line["amount"]) for line in EXPECTED[name]["lines"]]
        asked = {"accountId": name, "path": str(shutil.copy(SAMPLES / name, downloads))}

        assert (await approved.call(TOOL, **asked))["counts"]["missing"] == len(amounts), name
        if name not in currencies:
            assert (await approved.call(TOOL, **asked))["counts"]["matched"] == len(amounts), name
            assert books.balance(account) == sum(amounts) * (-1 if subtype == "CREDIT_CARD" else 1), name


async def test_control_characters_in_a_narration_stay_out_of_the_books(approved, books):
    await reconcile(approved, ("2026-03-14", "MAPLE\x00 STATIONERS", "-4.75"))

    assert descriptions(books) == ["MAPLE STATIONERS"]


async def test_a_difference_is_itemised_to_the_cent(assistant, books):
    books.add_transaction("1000.00", "Sales", "Earlier takings", date="2025-11-03")
    book(books, COFFEE)
    stray = books.add_expense("33.00", "Meals", "Never cleared", date="2026-03-15")
    book(books, RENT, date="2026-03-22")

    answer = await reconcile(assistant, COFFEE, PAPER, RENT, opening="1010.00", dryRun=True)

    balance = answer["balance"]
    assert [balance[key] for key in ("status", "statement", "books", "difference")] == [
        *("not proved", "52.75", "962.25", "-909.50")
    ]
    assert {each["cause"]: each["amount"] for each in balance["madeUpOf"]} == {
        "in the books only": "33.00",
        "missing from the books": "-52.50",
        "booked later": "-900.00",
        "from before the statement": "10.00",
    }
    assert [row["id"] for row in answer["booksOnly"]] == [stray.id]
    assert [row["amount"] for row in answer["timing"]] == ["-900.00"]


async def test_a_closing_balance_can_be_given_but_cannot_contradict_the_file(assistant, books):
    book(books, COFFEE)
    books.add_expense("1.00", "Meals", "Later", date="2026-03-25")

    assert (await reconcile(assistant, COFFEE))["balance"]["status"] == "not checked"
    assert (await reconcile(assistant, COFFEE, closingBalance="-4.75"))["balance"]["status"] == "proved"
    later = await reconcile(assistant, COFFEE, closingBalance="-4.75", closingDate="2026-03-31")
    assert (later["balance"]["difference"], counts(later)["booksOnly"]) == ("1.00", 1)
    assert (
        "is -57.25 CAD, not 9.00" in (await reconcile(assistant, COFFEE, PAPER, opening=0, closingBalance=9))["error"]
    )


async def test_lines_that_the_balance_already_includes_are_not_added(approved, books):
    books.add_expense("57.25", "Meals", "March spending, as one total", date="2026-03-16")

    answer = await reconcile(approved, COFFEE, PAPER, opening=0)

    assert (counts(answer), answer["balance"]["status"]) == ({"missing": 2, "booksOnly": 1}, "proved")
    assert len(books.transactions) == 1


async def test_categories_come_from_the_whole_business_and_can_be_overridden(approved, books):
    books.add_expense("9.00", "Office Supplies", "Maple Stationers", account="Visa", date="2025-06-01", tax="HST")
    for category in ("Meals", "Travel"):
        books.add_expense("3.00", category, "Tinwhistle Coffee", date="2026-01-05")
    preview = await reconcile(approved, COFFEE, PAPER, RENT, dryRun=True)
    assert [row["category"] for row in preview["missing"]] == [
        *("Uncategorized Expense", "Office Supplies", "Uncategorized Expense")
    ]

    assert [row.get("usualTax") for row in preview["missing"]] == [None, "HST", None]

    rent = {"line": preview["missing"][2]["line"], "categoryAccountId": "Rent"}
    await reconcile(approved, COFFEE, PAPER, RENT, corrections=[rent])

    assert [books.balance(name) for name in ("Uncategorized Expense", "Rent")] == [Decimal("4.75"), 900]


@pytest.mark.parametrize("card_wording", ["PAYMENT - THANK YOU", "BRANCH 0412 CREDIT"])
async def test_a_card_payment_imported_from_both_statements_leaves_profit_unchanged(approved, books, card_wording):
    await reconcile(approved, ("2026-03-20", "VISA PAYMENT", "-500.00"))
    await reconcile(approved, ("2026-03-21", card_wording, "500.00"), account="Visa", positiveIs="in")

    assert [books.balance(name) for name in ("Chequing", "Visa", "Transfers Clearing")] == [-500, -500, 0]
    assert books.account("Transfers Clearing").subtype == "OTHER_CURRENT_ASSETS"
    assert (books.profit("2026-01-01", "2026-12-31"), len(books.transactions)) == (0, 2)
    assert books.balance("Uncategorized Income") == books.balance("Uncategorized Expense") == 0


async def test_a_payee_that_was_a_transfer_before_is_one_again(approved, books):
    books.add_transfer("80.00", description="RAINY DAY POT", date="2026-01-20")

    await reconcile(approved, ("2026-03-20", "RAINY DAY POT", "-90.00"))

    assert books.balance("Transfers Clearing") == 90


async def test_a_card_statement_is_proved_with_what_is_owed_positive(approved, books):
    book(books, COFFEE, account="Visa")
    text = (
        f"Date,Description,Debit,Credit,Balance\n{COFFEE[0]},{COFFEE[1]},4.75,,4.75\n2026-03-16,FONTMOLE,20.00,,24.75\n"
    )

    await approved.call(TOOL, accountId="Visa", text=text)
    again = await approved.call(TOOL, accountId="Visa", text=text)

    assert (again["balance"]["status"], again["balance"]["books"]) == ("proved", "24.75")
    assert books.balance("Visa") == Decimal("24.75")


async def test_a_foreign_account_is_proved_in_its_own_currency_and_nothing_is_added(approved, sandbox, books):
    books.add_account("US Chequing", "CASH_AND_BANK", "USD")
    books.add_transaction("100.00", "Sales", "Earlier", account="US Chequing", date="2025-01-02")
    book(books, COFFEE, account="US Chequing")

    answer = await reconcile(approved, COFFEE, PAPER, opening=100, account="US Chequing")

    assert (answer["currency"], answer["balance"]["books"], answer["balance"]["difference"]) == (
        "USD",
        "95.25",
        "-52.50",
    )
    assert "Add it in Wave" in answer["missing"][0]["notAdded"]
    assert sandbox.writes == []


async def test_a_statement_in_another_currency_is_refused(approved, sandbox):
    text = "Date,Description,Amount,Currency\n2026-03-14,Shop,-4.75,USD\n2026-03-15,Shop,-5.75,USD\n"

    assert "USD" in await approved.error(TOOL, accountId="Chequing", text=text)
    assert sandbox.writes == []


async def test_lines_in_a_closed_period_are_reported_and_the_rest_added(approved, books):
    await approved.call("wave_set_period_status", period="2026-02", status="closed")

    answer = await reconcile(approved, ("2026-02-27", "FONTMOLE", "-20.00"), COFFEE)

    assert "2026-02 is closed" in answer["missing"][1]["notAdded"]
    assert descriptions(books) == [COFFEE[1]]


@pytest.mark.parametrize(("feed_age", "added"), [(2, ["OLD"]), (46, ["EDGE", "NEW", "OLD"])])
async def test_lines_near_a_live_feed_await_it_unless_asked_for(approved, books, feed_age, added):
    newest = books.today - timedelta(days=feed_age)
    books.add_expense("1.00", "Meals", "~feed", date=newest, origin="PLAID")
    lines = [(newest + timedelta(days=n), text, f"-{20 + n}.00") for n, text in ((-6, "OLD"), (-5, "EDGE"), (1, "NEW"))]

    answer = await reconcile(approved, *lines)
    assert (descriptions(books)[:-1], answer["counts"]["awaitingFeed"]) == (added, 3 - len(added))

    await reconcile(approved, *lines, includeAwaitingFeed=True)
    assert descriptions(books)[:-1] == ["EDGE", "NEW", "OLD"]


@pytest.mark.parametrize("deposit", ["600.00", "582.30"])
async def test_a_deposit_that_fits_invoices_is_not_added_and_its_calls_settle_it(approved, books, deposit):
    invoices = [books.add_invoice("Harbour Cafe", each, date="2026-03-01") for each in ("100.00", "200.00", "300.00")]
    line = ("2026-03-20", "HARBOUR CAFE", deposit)

    answer = await reconcile(approved, line, closingBalance=deposit, positiveIs="in")
    assert (counts(answer), books.transactions) == ({"fitsInvoices": 1}, [])
    await settle(approved, answer["fitsInvoices"][0])
    again = await reconcile(approved, line, closingBalance=deposit)

    assert (counts(again), again["balance"]["status"]) == ({"matched": 1}, "proved")
    assert [invoice.amount_due for invoice in invoices] == [0, 0, 0]


async def test_among_many_invoices_a_near_fit_needs_a_reason_and_held_lines_take_no_room(approved, books, monkeypatch):
    monkeypatch.setattr("waveapps_mcp.jobs.importing.MOST_LINES", 1)
    for number in range(11):
        books.add_invoice("Harbour Cafe", f"{700 + 50 * number}.00", date="2026-03-01")
    lines = [("2026-03-20", text, "688.11") for text in ("STRIPE", "HARBOUR CAFE", "CRAFT FAIR TAKINGS")]

    answer = await reconcile(approved, *lines, positiveIs="in")

    assert (counts(answer)["fitsInvoices"], descriptions(books)) == (2, ["CRAFT FAIR TAKINGS"])


async def test_a_deposit_that_is_added_anyway_can_later_settle_its_invoice(approved, books):
    invoice = books.add_invoice("Harbour Cafe", "300.00", date="2026-03-01")
    line = ("2026-03-20", "HARBOUR CAFE", "291.00")
    (fit,) = (await reconcile(approved, line, positiveIs="in"))["fitsInvoices"]
    await reconcile(approved, line, positiveIs="in", corrections=[{"line": fit["line"], "add": True}])

    (fit,) = (await reconcile(approved, line))["fitsInvoices"]
    await settle(approved, fit)

    assert counts(await reconcile(approved, line)) == {"matched": 1}
    assert (invoice.amount_due, books.balance("Chequing"), books.balance("Bank Fees")) == (0, 291, 9)


async def test_a_doubtful_line_is_held_until_it_is_confirmed_or_denied(approved, books):
    book(books, ("2026-03-05", "Snack", "-4.75"))
    (doubt,) = (await reconcile(approved, COFFEE))["doubtful"]
    ((correction,),) = (call["arguments"]["corrections"] for call in doubt["settle"])

    assert counts(await reconcile(approved, COFFEE, corrections=[correction], dryRun=True)) == {"matched": 1}
    assert counts(await reconcile(approved, COFFEE)) == {"doubtful": 1}
    forced = await reconcile(approved, COFFEE, corrections=[{"line": doubt["line"], "add": True}])
    assert "is doubtful" in forced["error"]
    await reconcile(approved, COFFEE, corrections=[correction])
    assert counts(await reconcile(approved, COFFEE)) == {"matched": 1}
    assert len(books.transactions) == 1

    denial = {"line": doubt["line"], "notTransactionIds": correction["transactionIds"]}
    for _ in range(2):
        await reconcile(approved, COFFEE, corrections=[denial])
    assert descriptions(books) == ["Snack", COFFEE[1]]


async def test_corrections_that_cannot_be_true_are_refused(approved, sandbox, books):
    coffee, other = book(books, COFFEE), book(books, COFFEE, account="Savings")
    listed = await reconcile(approved, COFFEE, PAPER, show="missing")
    line = listed["missing"][0]["line"]

    for corrections, complaint in [
        ([{"line": "2026-03-01:-1:00000000:1", "add": True}], "has no line"),
        ([{"line": line}], "says nothing"),
        ([{"line": line, "transactionIds": [coffee.id]}], "come to -4.75 CAD"),
        ([{"line": line, "transactionIds": [other.id]}], "Chequing has no transaction"),
        ([{"line": line, "transactionIds": [coffee.id], "add": True}], "Choose one"),
        ([{"line": line, "add": True}] * 2, "twice"),
        ([{"line": line, "categoryAccountId": "Savings"}], "would be a transfer"),
    ]:
        assert complaint in (await reconcile(approved, COFFEE, PAPER, corrections=corrections))["error"]
    assert sandbox.writes == []


async def test_unusable_arguments_name_their_cause(assistant, books, tmp_path):
    book(books, ("2026-03-14", "NORTHWIND", "-40.00"))
    (tmp_path / "outside.csv").write_text(csv(COFFEE))
    unclear = csv(("02/03/2026", "Shop", "-1.00"), ("04/03/2026", "Shop", "-2.00"))

    for arguments, complaint in [
        ({}, "path or"),
        ({"text": csv(COFFEE), "path": "a.csv"}, "path can't be used with text"),
        ({"path": str(tmp_path / "outside.csv")}, "outside the folders"),
        ({"text": csv(COFFEE), "accountId": "Meals"}, "not a bank or card account"),
        ({"text": csv(COFFEE), "closingDate": "2026-03-31"}, "without closingBalance"),
        ({"text": csv(COFFEE), "offset": 3}, "without show"),
        ({"text": csv(("2026-03-14", "NORTHWIND", "40.00"))}, "Set positiveIs"),
        ({"text": unclear}, "Set dateOrder"),
    ]:
        assert complaint in await assistant.error(TOOL, **{"accountId": "Chequing"} | arguments)
    answered = await assistant.call(TOOL, accountId="Chequing", text=unclear, dateOrder="dmy")
    assert answered["period"] == "2026-03-02..2026-03-04"


async def test_a_long_statement_is_cut_to_size_and_paged_without_loss(assistant, monkeypatch):
    monkeypatch.setattr("waveapps_mcp.jobs.importing.MOST_LINES", 50)
    lines = [(date(2026, 1, 1) + timedelta(days=n // 9), f"SHOP {n}", f"-{n + 1}.10") for n in range(400)]

    answer = await reconcile(assistant, *lines)
    assert (answer["change"]["count"], answer["counts"]["missing"]) == (50, 400)
    seen = answer["missing"]
    while f"show=missing offset={len(seen)}" in answer.get("next", ""):
        answer = await reconcile(assistant, *lines, show="missing", offset=len(seen))
        assert not answer.keys() & {"leftOut", "change"}
        seen += answer["missing"]

    assert [row["description"] for row in seen] == [text for _, text, _ in lines]


async def test_a_cards_balance_is_given_and_told_as_its_statement_prints_it(assistant, books):
    book(books, COFFEE, account="Visa")
    card = {"account": "Visa", "positiveIs": "in", "dryRun": True}

    right = (await reconcile(assistant, COFFEE, PAPER, closingBalance="57.25", **card))["balance"]
    turned = (await reconcile(assistant, COFFEE, PAPER, closingBalance="-57.25", **card))["balance"]

    assert [right[key] for key in ("statement", "books", "difference", "differenceAfterAdding")] == [
        *("57.25", "4.75", "52.50", "0.00")
    ]
    assert right["madeUpOf"] == [{"cause": "missing from the books", "amount": "52.50"}]
    assert "wrong sign" not in right["note"]
    assert (turned["status"], "wrong sign" in turned["note"]) == ("not proved", True)


async def test_a_statement_that_matches_in_full_invites_no_further_call(assistant, books):
    book(books, COFFEE)

    assert "next" not in await reconcile(assistant, COFFEE)
    assert len((await reconcile(assistant, COFFEE, show="matched"))["matched"]) == 1


async def test_the_balance_is_read_again_after_an_import(connect):
    async with connect(person={"approve": True, "leaveOut": "1"}) as choosy:
        planned = await reconcile(choosy, COFFEE, PAPER, opening="0", dryRun=True)
        applied = await choosy.call("wave_apply_change", changeId=planned["change"]["id"])

    assert planned["balance"]["status"] == "proved once the missing lines are added"
    assert [applied["balance"][key] for key in ("status", "books", "difference")] == ["not proved", "-52.50", "-4.75"]
    assert applied["balance"]["beforeAdding"]["madeUpOf"] == [{"cause": "missing from the books", "amount": "-57.25"}]


async def test_a_transfer_becomes_an_expense_only_if_the_person_insists(approved, books, monkeypatch):
    monkeypatch.setattr("waveapps_mcp.server.prompting.PROMPT_ROWS", 1)  # A row with a warning is never cut.
    line = ("2026-03-14", "TRANSFER TO SAVINGS", "-500.00")
    correction = {"line": (await reconcile(approved, line, dryRun=True))["missing"][0]["line"]}
    correction["categoryAccountId"] = "Meals"

    assert "also give add" in (await reconcile(approved, line, corrections=[correction]))["error"]
    await reconcile(approved, ("2026-03-13", "BAKERY", "-3.00"), line, corrections=[correction | {"add": True}])

    assert books.balance("Meals") == 500
    assert "! This seems to move money between your own accounts" in approved.prompts[0]


async def test_the_calls_that_settle_a_line_go_to_its_own_business(approved, sandbox):
    other = sandbox.add_business("Second Shop")
    invoice = other.add_invoice("Northwind", "800.00", date="2026-03-01")
    line = ("2026-03-14", "NORTHWIND", "790.00")

    (fit,) = (await reconcile(approved, line, positiveIs="in", businessId=other.id))["fitsInvoices"]
    await settle(approved, fit)

    assert (invoice.amount_due, other.balance("Chequing")) == (0, 790)


SPENDING_POSITIVE = [(*line[:2], line[2].lstrip("-")) for line in (COFFEE, PAPER)] + [("2026-03-18", "ORCA", "-700.00")]


@pytest.mark.parametrize(
    ("in_books", "more"),
    [
        ([("2026-03-13", "Snack", "-4.75")], []),
        ([("2026-02-10", "TINWHISTLE COFFEE HALIFAX", "-9.00")], []),
        ([("2025-06-10", "MAPLE STATIONERS #7", "-9.00")], []),
        ([], [("2026-03-19", "DEPOSIT", "-80.00")]),
        ([], [("2026-03-19", "FONTMOLE SUBSCRIPTION", "12.00")]),
    ],
    ids=["amount", "payee", "payee long ago", "sure wording", "likely wording"],
)
async def test_signs_that_seem_reversed_are_asked_about(approved, sandbox, books, in_books, more):
    for line in in_books:
        book(books, line)

    asked = await reconcile(approved, *SPENDING_POSITIVE, *more)
    assert "Set positiveIs to in or out" in asked["error"]
    assert sandbox.writes == []
    await reconcile(approved, *SPENDING_POSITIVE, *more, positiveIs="out")

    assert books.balance("Uncategorized Income") >= 700


async def test_one_refund_among_usual_lines_raises_no_doubt_about_signs(approved, books):
    for line in (COFFEE, PAPER, RENT):
        book(books, ("2026-02-10", line[1], "-9.00"))

    answer = await reconcile(approved, COFFEE, RENT, (*PAPER[:2], "52.50"))

    assert counts(answer) == {"missing": 3, "toAdd": 3}
