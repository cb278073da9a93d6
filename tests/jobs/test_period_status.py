"""Closing, lodging and reopening, and the proofs that closing needs."""

from datetime import date, timedelta

import pytest

from tests.periods import close, notebook, review, stated
from waveapps_mcp.books.reconciliations import BALANCES_TOPIC


@pytest.fixture
def march(books):
    """Chequing ends March 2025 at 880.00."""
    books.add_transaction("1000.00", "Sales", "Market day", date="2025-03-03")
    return books.add_expense("120.00", "Rent", "Millrace", date="2025-03-20")


def proofs(result):
    return {account["name"]: account["proof"] for account in result["accounts"]}


async def set_status(assistant, period, status, **more):
    return await assistant.attempt("wave_set_period_status", period=period, status=status, **more)


async def is_locked(assistant, day):
    expense = {"description": "Late", "amount": "5", "accountId": "Chequing", "categoryAccountId": "Meals"}
    return "is closed" in (await assistant.attempt("wave_create_transaction", date=day, dryRun=True, **expense)).get(
        "error", ""
    )


async def test_a_balance_that_agrees_closes_the_month_and_writes_nothing_to_wave(approved, march, sandbox):
    closed = await close(approved, statementBalances=[stated("880.00")])

    assert (closed["status"], closed["change"]["status"]) == ("closed", "applied")
    assert proofs(closed) == proofs(await review(approved)) == {"Chequing": "proved"}
    days = ("2025-02-28", "2025-03-01", "2025-03-31", "2025-04-01")
    assert [await is_locked(approved, day) for day in days] == [False, True, True, False]
    assert sandbox.writes == []


async def test_closing_waits_for_a_person(assistant, march):
    staged = await close(assistant, statementBalances=[stated("880.00")])

    assert (staged["change"]["status"], "status" in staged) == ("staged", False)
    assert (await review(assistant))["status"] == "open"


@pytest.mark.parametrize(
    ("balances", "proof", "words"),
    [
        ([], "unproved", "Chequing has no statement balance"),
        ([stated("880.01")], "differs", "differs by 0.01 CAD on 2025-03-31"),
        ([stated("880.00", day="2025-03-30")], "partial", "proved only up to 2025-03-30"),
        ([stated("880.00"), stated("999.00", day="2025-03-10")], "differs", "differs by 1.00 CAD on 2025-03-10"),
        ([stated("880.00"), stated("870.00")], "differs", "differs by 10.00 CAD"),
        ([stated("880.00", day="2025-04-14")], "differs", "the books have 850.00 CAD"),
    ],
)
async def test_what_is_no_proof(approved, march, books, balances, proof, words):
    books.add_expense("30.00", "Meals", date="2025-04-02")

    assert words in (await set_status(approved, "2025-03", "closed", statementBalances=balances))["error"]
    result = await review(approved, statementBalances=balances)
    assert (result["status"], result["readyToClose"], proofs(result)) == ("open", False, {"Chequing": proof})


async def test_a_card_is_proved_by_what_it_owes_on_a_later_statement_day(approved, books):
    books.add_expense("60.00", "Meals", date="2025-03-30", account="Visa")
    books.add_expense("15.00", "Meals", date="2025-04-09", account="Visa")

    wrong = await set_status(approved, "2025-03", "closed", statementBalances=[stated("-75.00", "Visa", "2025-04-14")])
    closed = await close(approved, statementBalances=[stated("75.00", "Visa", "2025-04-14")])

    assert "only the sign differs" in wrong["error"]
    assert [(each["proof"], each["booksBalance"]) for each in closed["accounts"]] == [("proved", "75.00")]


async def test_a_foreign_account_is_proved_in_its_own_currency(approved, books):
    books.add_account("US Dollars", "CASH_AND_BANK", "USD")
    books.add_transaction("100.00", "Sales", date="2025-02-10", account="US Dollars")
    at_home = str(books.movement("US Dollars", date(2025, 1, 1), date(2025, 3, 31)))

    wrong = await set_status(approved, "2025-03", "closed", statementBalances=[stated(at_home, "US Dollars")])
    (account,) = (await close(approved, statementBalances=[stated("100", "US Dollars")]))["accounts"]

    assert "the books have 100.00 USD" in wrong["error"]
    assert (account["proof"], account["booksBalance"], account["currency"]) == ("proved", "100.00", "USD")


async def test_an_account_needs_proof_if_it_held_or_moved_money(assistant, books):
    books.add_transaction("40.00", "Sales", date="2024-01-01", account="Savings")
    books.add_transaction("10.00", "Sales", date="2025-03-01")
    books.add_expense("10.00", "Meals", date="2025-03-02")
    books.add_expense("10.00", "Meals", date="2025-04-02", account="Visa")

    assert proofs(await review(assistant)) == {"Chequing": "unproved", "Savings": "unproved"}


async def test_accounts_of_one_name_are_each_proved(approved, march, books):
    twin = books.add_account("Chequing", "CASH_AND_BANK")
    books.add_transaction("7.00", "Sales", date="2025-03-04", account=twin)

    closed = await close(approved, statementBalances=[stated("880", march.anchor.account.id), stated("7", twin.id)])

    assert [each["proof"] for each in closed["accounts"]] == ["proved", "proved"]


async def test_attesting_stands_in_for_a_statement_and_the_person_sees_any_difference(approved, march, books):
    books.add_transaction("20.00", "Sales", date="2025-03-05", account="Cash on Hand")

    closed = await close(approved, statementBalances=[stated("900.00")], attestAccountIds=["Cash on Hand", "Chequing"])

    assert proofs(closed) == proofs(await review(approved)) == {"Chequing": "attested", "Cash on Hand": "attested"}
    assert "Attested, although Chequing differs by 20.00 CAD" in approved.prompts[0]
    books.edit(march, amount="121.00")
    assert proofs(await review(approved)) == {"Chequing": "unproved", "Cash on Hand": "attested"}


async def test_the_person_is_told_what_is_still_uncategorised(approved, books):
    books.add_transaction("-45.00", None, "MYSTERY", date="2025-03-05")
    await close(approved, attestAccountIds=["Chequing"])
    assert "45.00 CAD is still in Uncategorized Expense" in approved.prompts[0]


async def test_a_noted_balance_proves_until_the_books_move(approved, march, books, env):
    entry = {"date": "2025-03-31", "currency": "CAD"}
    noted = {"Chequing": "880.00", "Savings": "50.00"}
    async with notebook(env, books) as notes:
        for name, balance in noted.items():
            account = books.account(name).id
            notes.write(BALANCES_TOPIC, {f"{account}/2025-03-31": entry | {"accountId": account, "balance": balance}})
    assert proofs(await review(approved)) == {"Chequing": "proved", "Savings": "stale"}

    books.add_transaction("50.00", "Sales", date="2025-03-05", account="Savings")
    books.add_expense("9.00", "Meals", date="2025-01-15")

    assert "noted earlier is 880.00 CAD" in (await set_status(approved, "2025-03", "closed"))["error"]
    closed = await close(approved, statementBalances=[stated("871.00")])
    assert proofs(closed) == {"Chequing": "proved", "Savings": "proved"}


@pytest.mark.parametrize("day", ["2025-02-10", "2025-03-10", "2025-04-10"])
async def test_a_proof_that_goes_stale_before_approval_closes_nothing(assistant, connect, march, books, day):
    staged = await close(assistant, statementBalances=[stated("880.00", day="2025-04-14")])
    books.add_expense("9.00", "Meals", date=day)

    async with connect(WAVE_MCP_ACCESS="write") as owner:
        error = await owner.error("wave_apply_change", changeId=staged["change"]["id"])

    assert "stays open" in error
    assert "Chequing" in error
    assert not await is_locked(assistant, "2025-03-15")


async def test_a_failed_read_while_closing_leaves_it_open_and_resumable(connect, march, sandbox):
    async with connect(WAVE_MCP_ACCESS="write") as owner:
        sandbox.faults.error_before("transactions", times=None)
        answer = await set_status(owner, "2025-03", "closed", statementBalances=[stated("880.00")])
        sandbox.faults.clear()
        assert answer["change"]["status"] != "applied"
        assert not await is_locked(owner, "2025-03-15")

        await close(owner, statementBalances=[stated("880.00")])
        assert await is_locked(owner, "2025-03-15")


async def test_a_period_must_have_ended(approved, books):
    for period in (f"{books.today:%Y-%m}", str(books.today.year), f"{books.today}..{books.today}"):
        assert "hasn't ended" in (await set_status(approved, period, "closed"))["error"]
        assert (await review(approved, period))["readyToClose"] is False
    yesterday = books.today - timedelta(1)
    assert (await close(approved, f"{yesterday}..{yesterday}"))["status"] == "closed"


async def test_a_year_closes_on_decembers_proof_and_is_reopened_before_its_months(approved, march):
    await close(approved, "2025-12", statementBalances=[stated("880.00", day="2025-12-31")])
    assert (await review(approved, "2025"))["closedParts"] == ["2025-12"]
    assert "these you need: 2025-12" in (await set_status(approved, "2025", "open"))["error"]

    assert proofs(await close(approved, "2025")) == {"Chequing": "proved"}

    june = await review(approved, "2025-06")
    assert (june["status"], june["asPartOf"]) == ("closed", "2025")
    assert (await close(approved, "2025-06"))["changed"] is False
    for month in ("2025-06", "2025-12"):
        assert "part of 2025, which is closed" in (await set_status(approved, month, "open"))["error"]
    reopened = await set_status(approved, "2025", "open")
    assert reopened["change"]["warnings"] == ["These stay closed: 2025-12."]
    assert [await is_locked(approved, day) for day in ("2025-06-01", "2025-12-01")] == [False, True]


async def test_periods_that_partly_overlap_lock_independently(approved):
    await close(approved, "2024-03-01..2025-02-28")
    await close(approved, "2025-Q1")
    await set_status(approved, "2025-Q1", "open")

    assert [await is_locked(approved, day) for day in ("2025-02-28", "2025-03-01")] == [True, False]


async def test_lodging_keeps_the_fingerprint_and_reopening_it_warns(approved, march, books):
    await close(approved, statementBalances=[stated("880.00")])
    books.edit(march, category="Travel")

    lodged = await set_status(approved, "2025-03", "LODGED")

    assert "Rent has changed since 2025-03 was closed." in lodged["change"]["warnings"]
    result = await review(approved)
    assert (result["status"], result["changedSinceClosing"][0]["count"]) == ("lodged", 1)
    assert (await close(approved))["status"] == "lodged"
    assert await is_locked(approved, "2025-03-15")
    assert "amending" in (await set_status(approved, "2025-03", "open"))["change"]["warnings"][0]
    assert not await is_locked(approved, "2025-03-15")

    assert proofs(await close(approved)) == {"Chequing": "proved"}
    assert (await review(approved))["changedSinceClosing"] == []


async def test_lodging_an_open_period_needs_its_proofs(approved, march):
    assert "no statement balance" in (await set_status(approved, "2025-Q1", "lodged"))["error"]
    assert (await set_status(approved, "2025-Q1", "lodged", statementBalances=[stated("880")]))["status"] == "lodged"
    assert await is_locked(approved, "2025-01-15")


async def test_each_status_change_is_undone_only_by_a_person(approved, assistant, march):
    changes = [await close(approved, statementBalances=[stated("880.00")])]
    changes += [await set_status(approved, "2025-03", status) for status in ("lodged", "open")]

    for change, status in zip(reversed(changes), ("lodged", "closed", "open"), strict=True):
        undo = await assistant.call("wave_undo_change", changeId=change["change"]["id"])
        assert undo["change"]["status"] == "staged"
        await approved.call("wave_apply_change", changeId=undo["change"]["id"])
        assert (await review(approved))["status"] == status


async def test_a_reopening_is_not_undone_over_books_that_have_moved(approved, march, books):
    await close(approved, statementBalances=[stated("880.00")])
    reopened = await set_status(approved, "2025-03", "open")
    books.edit(march, amount="130.00")

    assert "stays open" in await approved.error("wave_undo_change", changeId=reopened["change"]["id"])
    assert not await is_locked(approved, "2025-03-15")


async def test_undoing_an_old_closing_leaves_a_later_lodging(approved):
    closed = await close(approved)
    await set_status(approved, "2025-03", "lodged")

    assert "It is lodged" in await approved.error("wave_undo_change", changeId=closed["change"]["id"])
    assert await is_locked(approved, "2025-03-15")


async def test_one_business_is_closed_without_the_other(approved, sandbox):
    other = sandbox.add_business("Cedar Street", country="US")
    await close(approved, businessId=other.id)

    assert (await review(approved, businessId=other.id))["status"] == "closed"
    assert not await is_locked(approved, "2025-03-15")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"period": "March"}, "is not a period"),
        ({"period": "2020-01-01..2025-03-31"}, "18 months at most"),
        ({"period": "0001"}, "from 1900 to 2999"),
        ({"statementBalances": [stated("1", "Rent")]}, "Rent is no bank"),
        ({"statementBalances": [stated("1", day="2025-02-28")]}, "proves nothing about 2025-03"),
        ({"statementBalances": [stated("1", day="2025-05-31")]}, "proves nothing about 2025-03"),
        ({"statementBalances": [stated("1", day="2999-01-01")]}, "after today"),
        ({"statementBalances": [stated("1.005")]}, "2 decimal places"),
        ({"attestAccountIds": ["Chequng"]}, "Closest: Chequing"),
        ({"status": "open", "attestAccountIds": ["Chequing"]}, "can't be used when reopening"),
    ],
)
async def test_bad_input_is_refused(approved, arguments, words):
    assert words in await approved.error(
        "wave_set_period_status", **{"period": "2025-03", "status": "closed"} | arguments
    )
    assert approved.prompts == []


async def test_reconciling_a_card_statement_proves_its_month(approved, books):
    books.add_expense("60.00", "Meals", "TINWHISTLE", date="2025-03-12", account="Visa")
    text = "Date,Description,Amount\n2025-03-12,TINWHISTLE,-60.00\n2025-03-20,FONTMOLE,-15.00\n"
    closing = {"closingBalance": "75.00", "closingDate": "2025-03-31"}
    await approved.call("wave_reconcile_statement", accountId="Visa", text=text, positiveIs="in", **closing)

    assert (await review(approved))["readyToClose"] is True
    await close(approved)
    assert "Visa proved at 75.00 CAD on 2025-03-31" in approved.prompts[-1]


async def test_a_statement_proves_its_month_once_the_difference_that_it_found_is_mended(approved, books):
    books.add_expense("60.00", "Meals", "TINWHISTLE", date="2025-03-12", account="Visa")
    books.add_expense("33.00", "Meals", "Entered by mistake", date="2025-03-13", account="Visa")
    text = "Date,Description,Debit,Credit,Balance\n2025-03-12,TINWHISTLE,60.00,,60.00\n"
    found = await approved.call(
        "wave_reconcile_statement", accountId="Visa", text=text, closingBalance="60.00", closingDate="2025-03-31"
    )
    assert "Visa differs by 33.00 CAD" in (await set_status(approved, "2025-03", "closed"))["error"]

    await approved.call("wave_delete_transaction", transactionId=found["booksOnly"][0]["id"])

    assert proofs(await close(approved)) == {"Visa": "proved"}
