"""An import never doubles anything."""

import asyncio
from decimal import Decimal

import pytest

from tests.jobs.statement_files import COFFEE, PAPER, RENT, TOOL, book, counts, csv, descriptions, reconcile, row_states
from tests.processes import ended, start_call
from waveapps_mcp.changes import run

LINES = (COFFEE, PAPER, RENT)
EARLIER = {"date": "2026-02-01"}
ONCE_EACH = sorted(text for _, text, _ in LINES)


def reworded(line):
    day, text, amount = line
    return day, f"POS PURCHASE {text} TORONTO", amount


async def staged(assistant, *lines, **more):
    change = (await reconcile(assistant, *lines, **more))["change"]
    assert change["status"] == "staged"
    return change["id"]


async def approve(approved, change_id):
    return await approved.attempt("wave_apply_change", changeId=change_id)


@pytest.mark.parametrize("forced", [{}, {"externalRef": "again"}])
async def test_importing_twice_creates_nothing_new(approved, books, forced):
    await reconcile(approved, *LINES)

    assert counts(await reconcile(approved, *LINES, **forced)) == {"matched": 3}
    assert descriptions(books) == ONCE_EACH


async def test_importing_again_with_another_journal_creates_nothing_new(approved, connect, books, tmp_path):
    await reconcile(approved, COFFEE, *LINES)

    async with connect(person=True, WAVE_MCP_CONFIG_DIR=str(tmp_path / "other")) as elsewhere:
        assert counts(await reconcile(elsewhere, COFFEE, *LINES)) == {"matched": 4}


@pytest.mark.parametrize("word", [lambda line: line, reworded], ids=["same wording", "other wording"])
async def test_an_overlapping_statement_adds_only_its_new_lines(approved, books, word):
    await reconcile(approved, COFFEE, PAPER)

    await reconcile(approved, word(PAPER), RENT)

    assert descriptions(books) == ONCE_EACH


async def test_of_two_identical_lines_with_one_in_the_books_one_is_new(approved, books):
    book(books, COFFEE)

    assert counts(await reconcile(approved, COFFEE, COFFEE)) == {"matched": 1, "missing": 1, "toAdd": 1}
    assert counts(await reconcile(approved, COFFEE, COFFEE)) == {"matched": 2}
    assert books.balance("Chequing") == Decimal("-9.50")


@pytest.mark.parametrize("stage_both_first", [False, True])
async def test_daily_interest_in_june_is_not_mays(assistant, approved, books, stage_both_first):
    may = [(f"2026-05-{day}", "DAILY INTEREST", "0.42") for day in range(25, 32)]
    june = [(f"2026-06-0{day}", "DAILY INTEREST", "0.42") for day in range(1, 6)]

    if stage_both_first:
        for change_id in [await staged(assistant, *month, positiveIs="in") for month in (may, june)]:
            await approve(approved, change_id)
    else:
        for line in may:
            book(books, line, "Interest Income")
        assert counts(await reconcile(approved, *may)) == {"matched": 7}
        await reconcile(approved, *june)

    assert sorted(str(row.date) for row in books.transactions) == [day for day, _, _ in may + june]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
async def test_ofx_lines_sharing_an_id_stay_two_and_keep_their_day(approved, books, zone):
    books.timezone = zone
    line = "<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>20260331230000[-5:EST]<TRNAMT>-4.75<FITID>7<NAME>COFFEE</STMTTRN>"
    text = f"OFXHEADER:100\n<OFX><STMTRS><CURDEF>CAD<BANKTRANLIST>{line * 2}</BANKTRANLIST></STMTRS></OFX>"

    for _ in range(2):
        await approved.call(TOOL, accountId="Chequing", text=text)

    assert [str(row.date) for row in books.transactions] == ["2026-03-31"] * 2


async def test_a_deposit_recorded_by_hand_as_payments_and_a_fee_is_matched(approved, books):
    for amount in ("120.00", "345.50", "80.25"):
        books.add_payment(books.add_invoice("Harbour Cafe", amount, date="2026-03-01"), date="2026-03-18")
    books.add_expense("16.10", "Bank Fees", "Stripe", date="2026-03-20")

    assert counts(await reconcile(approved, ("2026-03-20", "STRIPE PAYOUT", "529.65"))) == {"matched": 1}


async def test_the_same_call_finds_its_staged_import_until_the_books_move(assistant, books):
    first = await staged(assistant, *LINES)
    assert await staged(assistant, *LINES) == first

    book(books, RENT)

    assert counts(await reconcile(assistant, *LINES)) == {"matched": 1, "missing": 2, "toAdd": 2}


@pytest.mark.parametrize("at_once", [False, True], ids=["in turn", "at once"])
async def test_two_staged_imports_both_approved_add_each_line_once(assistant, approved, books, at_once):
    moved = ("2026-03-18", "TRANSFER TO SAVINGS", "-70.00")
    changes = [await staged(assistant, COFFEE, PAPER, moved), await staged(assistant, reworded(PAPER), moved, RENT)]

    if at_once:
        await asyncio.gather(*(approve(approved, each) for each in changes))
    else:
        answers = [await approve(approved, each) for each in changes]
        assert row_states(answers[1]) == {"failed": 2, "done": 1}

    assert (len(books.transactions), books.balance("Chequing")) == (4, Decimal("-1027.25"))
    assert [account.name for account in books.accounts].count("Transfers Clearing") == 1


@pytest.mark.parametrize(
    ("account", "deposit", "told"),
    [
        ("Chequing", "529.65", "3 invoice payments of 545.75 CAD from 2026-03-18, less a fee of 16.10 CAD"),
        ("Chequing", "335.18", "1 invoice payment of 345.50 CAD"),
        ("Cash on Hand", "465.50", "They are in Cash on Hand"),
        ("Cash on Hand", "335.18", None),
    ],
)
async def test_a_deposit_is_held_if_its_payments_lack_the_fee_or_are_elsewhere(approved, books, account, deposit, told):
    for amount in ("120.00", "345.50", "80.25"):
        invoice = books.add_invoice("Harbour Cafe", amount, date="2026-03-01")
        books.add_payment(invoice, date="2026-03-18", account=account)

    answer = await reconcile(approved, ("2026-03-20", "BRANCH DEPOSIT", deposit))

    assert told in answer["missing"][0]["notAdded"] if told else row_states(answer) == {"done": 1}
    assert len(books.transactions) == (3 if told else 4)


async def test_a_withdrawal_that_fits_an_unpaid_bill_is_held_until_that_is_paid(approved, books):
    bill = books.add_bill("Maple Stationers", "52.50", date="2026-02-20")

    assert "unpaid bill of 2026-02-20" in (await reconcile(approved, PAPER))["missing"][0]["notAdded"]
    books.add_payment(bill, date=PAPER[0])

    assert counts(await reconcile(approved, PAPER)) == {"matched": 1}
    assert books.profit("2026-01-01", "2026-12-31") == Decimal("-52.50")


async def test_an_entry_that_took_weeks_to_clear_holds_back_its_line(approved, books):
    book(books, COFFEE)
    books.add_expense("412.80", "Materials", "Leather for the spring run", date="2026-03-15")

    answer = await reconcile(approved, COFFEE, ("2026-04-06", "ITEM 00412", "-412.80"))

    assert counts(answer) == {"matched": 1, "doubtful": 1}


@pytest.mark.parametrize("arrival", ["feed", "edit", "payments"])
async def test_what_reaches_the_books_between_preview_and_approval_stops_its_line(assistant, approved, books, arrival):
    line = ("2026-03-16", "NORTHWIND", "210.75")
    mistyped = books.add_transaction("21.75", "Sales", "Northwind", date="2026-03-16")
    change_id = await staged(assistant, COFFEE, line)
    if arrival == "edit":
        books.edit(mistyped, amount="210.75")
    else:
        books.delete(mistyped)
    if arrival == "feed":
        books.add_transaction("210.75", None, "Deposit 0041", date="2026-03-17", origin="PLAID")
    for amount in ("110.25", "100.50") if arrival == "payments" else ():
        books.add_payment(books.add_invoice("Northwind", amount, date="2026-03-01"), date="2026-03-16")
    await reconcile(assistant, COFFEE, line, PAPER)  # A later preview must not make the row look old.

    answer = await approve(approved, change_id)

    assert row_states(answer) == {"done": 1, "failed": 1}
    assert "may be this line" in answer["change"]["problems"][0]["note"]
    assert books.balance("Chequing") == 206


async def test_a_line_that_is_matched_by_hand_after_the_preview_is_not_added(assistant, approved, books):
    early = books.add_expense("4.75", "Meals", "Snack", date="2026-02-10")
    answer = await reconcile(assistant, COFFEE)
    await reconcile(
        assistant, COFFEE, corrections=[{"line": answer["missing"][0]["line"], "transactionIds": [early.id]}]
    )

    assert row_states(await approve(approved, answer["change"]["id"])) == {"failed": 1}
    assert books.transactions == [early]


async def test_a_dry_run_can_be_applied_though_its_line_has_an_older_twin(approved, books):
    book(books, COFFEE)
    preview = await reconcile(approved, COFFEE, COFFEE, dryRun=True)
    assert len(books.transactions) == 1

    assert row_states(await approve(approved, preview["change"]["id"])) == {"done": 1}
    assert len(books.transactions) == 2


@pytest.mark.parametrize(("fault", "resume_first"), [("hang_before", True), ("hang_after", False)])
async def test_a_killed_import_is_finished_without_repeats(
    approved, env, sandbox, books, monkeypatch, fault, resume_first
):
    lines = [COFFEE, PAPER, COFFEE, COFFEE, RENT, ("2026-03-21", "FONTMOLE", "-20.00")]
    hanging = getattr(sandbox.faults, fault)("write", after=1, times=2)
    process = start_call(env, TOOL, {"accountId": "Chequing", "text": csv(*lines)})
    while hanging.hits < 2:  # noqa: ASYNC110 - counted in the sandbox's thread
        await asyncio.sleep(0.01)
    process.kill()
    await ended(process)
    while sandbox.in_flight:  # noqa: ASYNC110 - likewise
        await asyncio.sleep(0.005)
    (killed,) = (await approved.call("wave_list_changes"))["changes"]
    monkeypatch.setattr(run, "LATE_ARRIVAL_SECONDS", 0)

    if resume_first:
        assert row_states(await approve(approved, killed["id"])) == {"done": 6}
    await reconcile(approved, *lines)
    await approve(approved, killed["id"])
    await reconcile(approved, *lines)

    assert descriptions(books) == sorted(text for _, text, _ in lines)
    assert counts(await reconcile(approved, *lines)) == {"matched": 6}


async def test_a_line_whose_request_may_still_arrive_is_not_sent_by_another_import(assistant, approved, sandbox):
    waiting = await staged(assistant, COFFEE, RENT)
    sandbox.faults.lose_request("write")
    assert (await reconcile(approved, COFFEE))["change"]["status"] == "unknown"

    answer = await reconcile(approved, reworded(COFFEE), PAPER)

    assert "may yet arrive" in answer["missing"][1]["notAdded"]
    assert row_states(await approve(approved, waiting)) == {"failed": 1, "done": 1}
    assert len(sandbox.writes) == 3


async def test_a_line_that_wave_refused_can_be_imported_at_once(approved, sandbox, books):
    sandbox.faults.refuse("write")
    assert row_states(await reconcile(approved, *LINES)) == {"done": 2, "failed": 1}

    assert row_states(await reconcile(approved, *LINES)) == {"done": 1}
    assert descriptions(books) == ONCE_EACH


async def test_an_undone_import_can_be_made_again(approved, books):
    change = (await reconcile(approved, *LINES))["change"]
    await approved.call("wave_undo_change", changeId=change["id"])
    assert books.transactions == []

    await reconcile(approved, *LINES)

    assert descriptions(books) == ONCE_EACH


async def test_rows_left_out_at_approval_are_offered_again(connect, approved, books):
    async with connect(person={"approve": True, "leaveOut": "1, 3"}) as choosy:
        assert row_states(await reconcile(choosy, COFFEE, *LINES)) == {"leftOut": 2, "done": 2}

    assert row_states(await reconcile(approved, COFFEE, *LINES)) == {"done": 2}
    assert descriptions(books) == sorted([*ONCE_EACH, COFFEE[1]])


@pytest.mark.parametrize(
    ("edit", "now"),
    [
        ({"description": "Team coffee", "date": "2026-02-01"}, "matched"),
        ({"date": "2025-03-14"}, "matched"),
        ({"amount": "5.75"}, "doubtful"),
        ({"account": "Savings"}, "doubtful"),
    ],
)
async def test_a_line_whose_transaction_was_edited_is_not_added_again(approved, books, edit, now):
    await reconcile(approved, COFFEE)
    books.edit(books.transactions[0], **edit)

    for _ in range(2):
        assert counts(await reconcile(approved, COFFEE)).keys() - {"booksOnly"} == {now}
    assert len(books.transactions) == 1


@pytest.mark.parametrize("has_twin", [False, True])
async def test_a_line_whose_transaction_was_deleted_is_matched_afresh(approved, books, has_twin):
    await reconcile(approved, COFFEE)
    books.delete(books.transactions[0])
    if has_twin:
        book(books, COFFEE, origin="PLAID")

    await reconcile(approved, COFFEE)

    assert descriptions(books) == [COFFEE[1]]


async def test_a_matched_transaction_that_is_made_over_into_another_line_is_that_line(approved, books):
    await reconcile(approved, COFFEE)
    books.edit(books.transactions[0], date="2026-04-14")

    assert counts(await reconcile(approved, ("2026-04-14", *COFFEE[1:]))) == {"matched": 1}


@pytest.mark.parametrize(
    ("amount", "in_books", "reason"),
    [
        ("800.00", lambda b: b.add_payment(b.add_invoice("Zed", "800.00", **EARLIER), date="2026-04-20"), "misdated"),
        ("-800.00", lambda b: b.add_payment(b.add_bill("Zed", "800.00", **EARLIER), date="2026-02-20"), "misdated"),
        (
            "-800.00",
            lambda b: b.add_payment(b.add_bill("Zed", "800.00", **EARLIER), date="2026-03-14", account="Savings"),
            "wrong account",
        ),
        (
            "-800.00",
            lambda b: b.add_expense("800.00", "Meals", "Northwind", date="2026-03-13", account="Cash on Hand"),
            "wrong account",
        ),
        ("-800.00", lambda b: [b.add_bill("Zed", each, **EARLIER) for each in ("500", "300")], "unpaid bills of"),
        ("800.00", lambda b: b.add_invoice("Northwind", "2000.00", **EARLIER), "names Northwind"),
        ("800.00", lambda b: b.add_invoice("Northwind", "580.00", currency="USD", **EARLIER), "owes 580.00 USD"),
    ],
)
async def test_a_line_that_the_books_have_in_another_form_is_held(approved, sandbox, books, amount, in_books, reason):
    in_books(books)

    answer = await reconcile(approved, ("2026-03-14", "EFT NORTHWIND", amount), positiveIs="in")

    assert reason in answer["missing"][0]["notAdded"]
    assert sandbox.writes == []


async def test_a_row_in_another_account_holds_back_one_line_and_none_once_its_bank_has_shown_it(approved, books):
    book(books, COFFEE, account="Visa", origin="PLAID")
    book(books, PAPER, account="Savings")
    await reconcile(approved, PAPER, account="Savings")
    book(books, RENT, account="Savings")

    answer = await reconcile(approved, COFFEE, PAPER, RENT, RENT)

    assert counts(answer) == {"missing": 4, "toAdd": 3}
