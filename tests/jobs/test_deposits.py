from datetime import timedelta
from decimal import Decimal

import pytest

from tests.jobs.statement_files import counts, reconcile
from waveapps_mcp.changes import run

MATCH = "wave_match_deposit"
WRITES = 5  # Three payments, the fee and the delete.


@pytest.fixture
def invoices(books):
    issued = books.today - timedelta(days=20)
    return [books.add_invoice("Harbour Cafe", each, tax="HST", date=issued) for each in ("100.00", "200.00", "300.00")]


@pytest.fixture
def deposit(books):
    day = books.today - timedelta(days=3)
    return books.add_transaction("658.04", "Sales", "STRIPE PAYOUT", date=day, origin="PLAID", receipt="slip.pdf")


@pytest.fixture
def asked(invoices, deposit):
    return {"transactionId": deposit.id, "invoiceIds": [invoice.number for invoice in invoices]}


@pytest.fixture
def line(deposit):
    return deposit.date, "STRIPE PAYOUT", "658.04"


def assert_settled(books, invoices):
    assert [invoice.amount_due for invoice in invoices] == [0, 0, 0]
    assert [books.balance(name) for name in ("Chequing", "Sales", "Bank Fees")] == [
        *map(Decimal, ("658.04", "600", "19.96"))
    ]
    assert len(books.transactions) == 4


async def test_one_deposit_pays_three_invoices_less_a_fee_in_two_calls(approved, sandbox, books, invoices, deposit):
    offered = await approved.call(MATCH, amount="658.04")
    assert sandbox.writes == []

    answer = await approved.call(MATCH, **offered["suggestions"][0]["settle"]["arguments"])

    assert (answer["change"]["status"], answer["plan"]["fee"]) == ("applied", "19.96")
    assert answer["deletedTransactionIds"] == [deposit.id]
    assert sorted(answer["paymentIds"]) == sorted(invoice.payments[0].id for invoice in invoices)
    assert_settled(books, invoices)
    assert {row.date for row in books.transactions} == {deposit.date}
    assert sandbox.writes[-1].fields == ("transactionDelete",)
    assert "feed and its receipt, if it has them, can't be restored" in approved.prompts[0]


@pytest.mark.parametrize("reconciled_before", [False, True])
async def test_the_statement_line_of_a_matched_deposit_stays_matched(approved, books, asked, line, reconciled_before):
    for _ in range(2):  # Other payments of that day, two of them equal to ours.
        books.add_payment(books.add_invoice("Northwind", "113.00", date=line[0]), date=line[0])
    if reconciled_before:
        await reconcile(approved, line)
    answer = await approved.call(MATCH, **asked)

    (match,) = (await reconcile(approved, line, show="matched"))["matched"]

    assert match["by"] == ("remembered" if reconciled_before else "group")
    assert len(match["transactions"]) == 4
    assert answer["feeTransactionId"] in [row["id"] for row in match["transactions"]]
    assert not any("Northwind" in row["description"] for row in match["transactions"])


async def test_undoing_brings_the_deposit_back_and_it_can_be_matched_again(approved, books, invoices, asked, line):
    change = (await approved.call(MATCH, **asked))["change"]
    await reconcile(approved, line)

    await approved.call("wave_undo_change", changeId=change["id"])

    (back,) = books.transactions
    assert [invoice.amount_due for invoice in invoices] == [113, 226, 339]
    assert counts(await reconcile(approved, line))["matched"] == 1
    await approved.call(MATCH, **asked | {"transactionId": back.id})
    assert_settled(books, invoices)


@pytest.mark.parametrize("position", range(WRITES))
@pytest.mark.parametrize("fault", ["refuse", "lose_request", "lose_answer"])
async def test_a_failure_at_any_step_is_told_truly_and_can_be_finished(
    approved, sandbox, books, invoices, deposit, asked, line, monkeypatch, fault, position
):
    getattr(sandbox.faults, fault)("write", after=position)
    first = await approved.attempt(MATCH, **asked)
    status = first["change"]["status"]
    if status != "applied":
        assert "error" in first
        assert deposit in books.transactions
        assert len(books.transactions) == 1 + position
        assert (status == "failed") == (fault == "refuse" and position == 0)
        monkeypatch.setattr(run, "LATE_ARRIVAL_SECONDS", 0)
        if status != "failed":
            status = (await approved.attempt("wave_apply_change", changeId=first["change"]["id"]))["change"]["status"]
        if status == "failed":
            await approved.call(MATCH, **asked)

    assert_settled(books, invoices)
    assert counts(await reconcile(approved, line)) == {"matched": 1}


@pytest.mark.parametrize("position", [1, WRITES - 1])
async def test_a_match_that_stopped_part_way_can_be_undone(approved, sandbox, books, invoices, asked, position):
    before = books.snapshot()
    sandbox.faults.refuse("write", after=position)
    stopped = await approved.attempt(MATCH, **asked)

    await approved.call("wave_undo_change", changeId=stopped["change"]["id"])

    assert books.snapshot() == before
    await approved.call(MATCH, **asked)
    assert_settled(books, invoices)


async def test_a_half_matched_deposit_is_finished_only_by_its_own_change(approved, sandbox, books, asked):
    """Undoing either of two changes that shared the work would move the bank balance."""
    sandbox.faults.refuse("write", after=1)
    await approved.attempt(MATCH, **asked)
    other = books.add_invoice("Northwind", "658.04")

    for changed in ({"invoiceIds": [other.id]}, {"externalRef": "again"}):
        assert "An earlier attempt" in await approved.error(MATCH, **asked | changed)
    assert "finish it with wave_apply_change" in (await approved.attempt(MATCH, **asked))["change"]["next"]


async def test_an_undo_that_wave_refuses_part_way_can_be_finished(approved, sandbox, books, invoices, asked):
    change = (await approved.call(MATCH, **asked))["change"]
    sandbox.faults.refuse("write", after=2)
    stopped = await approved.attempt("wave_undo_change", changeId=change["id"])

    await approved.call("wave_apply_change", changeId=stopped["change"]["id"])

    assert [invoice.amount_due for invoice in invoices] == [113, 226, 339]
    assert (len(books.transactions), books.balance("Chequing")) == (1, Decimal("658.04"))


async def test_a_fee_that_was_split_out_of_the_deposit_keeps_its_category_and_tax(approved, books, invoices):
    fee = {"category": "Office Supplies", "amount": "-22.60", "tax": "HST", "tags": ["Web shop"]}
    deposit = books.add_transaction("316.40", splits=[("Sales", "339.00"), fee], notes="Ask Sam")
    asked = {"transactionId": deposit.id, "invoiceIds": [invoices[2].id]}
    hst = books.balance("HST")
    assert "already has a fee of 22.60" in await approved.error(MATCH, **asked, fee="0")

    await approved.call(MATCH, **asked)

    assert [books.balance(name) for name in ("Office Supplies", "HST", "Chequing")] == [20, hst, Decimal("316.40")]
    assert [tag.name for row in books.transactions for line in row.lines for tag in line.tags] == ["Web shop"]
    assert "notes and tags don't pass" in approved.prompts[0]


async def test_the_person_is_told_who_is_paid_and_what_stays_owing(approved, books, invoices):
    deposit = books.add_transaction("200.00", "Sales", tax="HST", receipt="slip.pdf")

    await approved.call(MATCH, transactionId=deposit.id, invoiceIds=[each.id for each in invoices[:2]], fee="5")

    assert approved.prompts[0].splitlines()[2:7] == [
        "- Invoice 1001 for Harbour Cafe is paid 113.00 CAD, which settles it.",
        "- Invoice 1002 for Harbour Cafe is paid 92.00 CAD, which leaves 134.00 CAD owing.",
        "- The fee is booked as 5.00 CAD in Bank Fees.",
        "- Deleting the deposit removes 200.00 CAD in Sales, with 23.01 CAD of HST.",
        "- The balance of Chequing stays the same.",
    ]
    assert not any(word in approved.prompts[0] for word in ("Sequence", "NOT_VERIFIED", "https:", invoices[0].id))


async def test_an_imported_deposit_that_was_matched_is_still_known_as_one(approved, books):
    line = ("2026-03-10", "STRIPE PAYOUT", "290.00")
    imported = await reconcile(approved, line, positiveIs="in")
    numbers = [books.add_invoice(amount=each, date="2026-03-01").number for each in ("100.00", "200.00")]
    await approved.call(MATCH, transactionId=books.transactions[0].id, invoiceIds=numbers)
    twin = books.add_transaction("290.00", None, "Stripe", date="2026-03-11", origin="PLAID")

    review = await approved.call("wave_review_period", period="2026-03")
    undo = await approved.call("wave_undo_change", changeId=imported["change"]["id"])

    assert [each["pair"][1]["id"] for each in review["duplicates"]["rows"]] == [twin.gid]
    assert "replaced by invoice payments" in undo["notUndone"][0]["reason"]


async def test_a_match_cannot_be_forced_while_one_of_its_parts_is_in_doubt(approved, sandbox, asked):
    sandbox.faults.lose_request("transactionCreate")
    await approved.attempt(MATCH, **asked)

    assert "part-way through this deposit" in await approved.error(MATCH, **asked, externalRef="again")


async def test_of_two_staged_matches_the_second_yields_to_a_half_finished_first(
    assistant, approved, sandbox, books, asked
):
    other = books.add_invoice("Northwind", "658.04")
    changes = [(await assistant.call(MATCH, **each))["change"] for each in (asked, asked | {"invoiceIds": [other.id]})]
    sandbox.faults.refuse("write", after=1)

    errors = [await approved.error("wave_apply_change", changeId=each["id"]) for each in changes]

    assert "Another change has begun" in errors[1]
    assert other.amount_due == Decimal("658.04")


@pytest.mark.parametrize("meanwhile", ["deleted", "edited", "last invoice paid"])
async def test_nothing_is_written_if_the_books_have_moved_since_the_preview(
    assistant, approved, sandbox, books, invoices, deposit, asked, meanwhile
):
    change = (await assistant.call(MATCH, **asked))["change"]
    {
        "deleted": lambda: books.delete(deposit),
        "edited": lambda: books.edit(deposit, amount="600.00"),
        "last invoice paid": lambda: books.add_payment(invoices[2], "1.00"),
    }[meanwhile]()

    answer = await approved.attempt("wave_apply_change", changeId=change["id"])

    assert (answer["change"]["status"], sandbox.writes) == ("failed", [])


async def test_the_deposit_is_kept_if_the_new_rows_do_not_net_to_it(approved, sandbox, books, invoices, deposit, asked):
    sandbox.faults.meanwhile(lambda: books.delete(invoices[0].payments[0]), "transactionCreate")

    stopped = await approved.attempt(MATCH, **asked)
    assert "the deposit was kept" in stopped["error"]
    assert deposit in books.transactions

    await approved.call("wave_undo_change", changeId=stopped["change"]["id"])
    await approved.call(MATCH, **asked)
    assert_settled(books, invoices)


async def test_a_large_shortfall_is_asked_about_and_can_be_left_owing(approved, books, invoices):
    deposit = books.add_transaction("400.00", None, "Cheque")
    asked = {"transactionId": deposit.id, "invoiceIds": [invoice.id for invoice in invoices]}
    assert "Give fee: 278.00" in await approved.error(MATCH, **asked)

    answer = await approved.call(MATCH, **asked, fee="0")

    assert [invoice.amount_due for invoice in invoices] == [0, 0, 278]
    assert (answer["plan"]["payments"][2]["leftToPay"], books.balance("Chequing")) == ("278.00", 400)


async def test_what_cannot_be_matched_is_refused_beforehand(approved, sandbox, books, invoices, asked):
    books.add_account("US Chequing", "CASH_AND_BANK", "USD")
    paid = books.add_invoice("Northwind", "50.00")
    payment = books.add_payment(paid)
    ids = asked["invoiceIds"]

    def row(amount="658.04", **fields):
        return {"transactionId": books.add_transaction(amount, **fields).id}

    for changed, complaint in [
        (row(reconciled=True), "is reconciled"),
        (row(locked=["canDelete"]), "doesn't allow"),
        (row(account="US Chequing"), "involves USD"),
        (row(splits=[("Sales", "558.04"), ("Owner Investment / Drawings", "100.00")]), "would be lost"),
        (row("-658.04"), "not money paid into"),
        ({"transactionId": payment.transaction.id}, "already the payment"),
        ({"transactionId": books.add_transfer("658.04")[1].id}, "half of a transfer"),
        ({"invoiceIds": [books.add_invoice("Acme", "658.04", currency="USD").id]}, "involves USD"),
        ({"invoiceIds": [*ids, paid.id]}, "already paid"),
        ({"invoiceIds": [books.add_invoice("Acme Two", "658.04", draft=True).id]}, "is a draft"),
        ({"invoiceIds": ids[:2]}, "more than the 339.00 CAD due"),
        ({"fee": "25.00"}, "more than the 678.00 CAD due"),
        ({"fee": "0.001"}, "decimal places"),
        ({"feeAccountId": "Sales"}, "not an expense account"),
        ({"amount": "1.00"}, "Give only one"),
        ({"transactionId": None, "amount": "658.04"}, "deposits have that amount"),
        ({"transactionId": None}, "or its amount"),
        (row("100.00") | {"fee": "0"}, "Nothing of the deposit is left"),
    ]:
        assert complaint in await approved.error(MATCH, **asked | changed), changed
    assert sandbox.writes == []
