from decimal import Decimal

import pytest

from waveapps_mcp.books import receipts

PAPER = {"description": "Paper", "amount": "113.00", "direction": "withdrawal", "accountId": "Chequing"}


def balances(books, *names):
    return [str(books.balance(name).quantize(Decimal("0.01"))) for name in names]


def stored(books, row):
    return next(kind[row.id] for kind in books.snapshot().values() if row.id in kind)


@pytest.fixture
def rich(books):
    details = {"tags": ["Fair", "Move"], "vendor": "Maple", "customer": "Harbour Cafe", "receipt": "a.pdf"}
    split = [{"category": "Meals", "amount": "113.00", "description": "Lunch", "tax": "HST", "tax_amount": "12.00"}]
    return books.add_expense("113.00", splits=split, notes="With Ana", date="2025-03-10", reviewed=True, **details)


class TestCreating:
    async def test_tax_is_inside_the_amount(self, assistant, books):
        books.add_vendor("Maple")

        result = await assistant.call(
            "wave_create_transaction",
            **PAPER,
            categoryAccountId="Meals",
            taxIds=["HST"],
            vendorId="Maple",
            reviewed=True,
        )

        assert balances(books, "Chequing", "Meals", "HST") == ["-113.00", "100.00", "-13.00"]
        (row,) = books.transactions
        assert (row.reviewed, row.lines[0].vendor.name, row.date) == (True, "Maple", books.today)
        assert result["transaction"]["lines"][0]["taxes"][0]["amount"] == "13.00"

    async def test_a_plain_one_is_one_request_and_uncategorized_by_default(self, assistant, books, sandbox):
        books.add_tag("Fair")

        await assistant.call("wave_create_transaction", **PAPER, tagIds=["Fair"], notes="[1]")

        assert (len(sandbox.writes), books.transactions[0].categories) == (1, ["Uncategorized Expense"])
        assert (books.transactions[0].notes, books.transactions[0].lines[0].tags) == ("[1]", books.tags)

    async def test_a_deposit_less_a_taxed_fee(self, assistant, books):
        lines = [
            {"categoryAccountId": "Bank Fees", "amount": "11.30", "itemType": "debit"},
            {"categoryAccountId": "Sales", "amount": "226.00", "taxAmount": "25.99", "description": "Fair"},
        ]

        await assistant.call(
            "wave_create_transaction",
            description="Payout",
            direction="deposit",
            accountId="Chequing",
            lines=lines,
            taxIds=["HST"],
        )

        assert balances(books, "Chequing", "Sales", "Bank Fees", "HST") == ["214.70", "200.01", "10.00", "24.69"]
        assert [line.tax_action for line in books.transactions[0].lines] == ["PAYMENT", "COLLECTION"]

    async def test_a_journal_entry(self, assistant, books):
        lines = [
            {"categoryAccountId": "Rent", "amount": "60", "itemType": "debit", "description": "March"},
            {"categoryAccountId": "Utilities", "amount": "40", "itemType": "debit"},
            {"categoryAccountId": "Chequing", "amount": "100", "itemType": "CREDIT"},
        ]

        await assistant.call("wave_create_transaction", description="Accrual", lines=lines)

        assert (books.transactions[0].anchor, books.transactions[0].lines[0].description) == (None, "March")
        assert balances(books, "Rent", "Utilities", "Chequing") == ["60.00", "40.00", "-100.00"]

    async def test_what_cannot_be_booked_is_refused_before_anything_is_sent(self, assistant, books, sandbox):
        books.add_account("US Chequing", "CASH_AND_BANK", "USD")
        rent = {"categoryAccountId": "Rent", "amount": "60", "itemType": "debit"}
        entry = [rent, {"categoryAccountId": "Chequing", "amount": "50", "itemType": "credit"}]
        for arguments, cause in [
            (PAPER | {"lines": [rent]}, "out of balance by 53.00 CAD"),
            ({"description": "x", "lines": entry}, "out of balance by 10.00 CAD"),
            ({"description": "x", "lines": [rent]}, "a debit line and a credit line"),
            (PAPER | {"reviewed": True}, "uncategorized"),
            (PAPER | {"accountId": "US Chequing"}, "foreign currency (USD)"),
            (PAPER | {"accountId": "Meals"}, "can't move through Meals"),
            (PAPER | {"accountId": None}, "Chequing, Savings"),
            (PAPER | {"direction": None}, "direction is required"),
            (PAPER | {"amount": None}, "amount is required"),
            (PAPER | {"categoryAccountId": "Visa"}, "transfer"),
            (PAPER | {"categoryAccountId": "Accounts Receivable"}, "wave_match_deposit"),
            (PAPER | {"amount": "1.005"}, "decimal places"),
            (PAPER | {"taxAmount": "1"}, "one sales tax"),
            (PAPER | {"taxIds": ["HST"], "taxAmount": "114"}, "can't be inside"),
            (PAPER | {"lines": [rent], "categoryAccountId": "Rent"}, "beside lines"),
        ]:
            assert cause in await assistant.error("wave_create_transaction", **arguments)
        assert sandbox.writes == []

    async def test_a_lost_answer_finds_the_new_row_and_not_its_older_twin(self, assistant, books, sandbox):
        twin = books.add_expense("113.00", "Meals", "Paper")
        sandbox.faults.lose_answer("transactionCreate")

        result = await assistant.call("wave_create_transaction", **PAPER, categoryAccountId="Meals", taxIds=["HST"])

        assert [(row is twin, bool(row.lines[0].taxes)) for row in books.transactions] == [(True, False), (False, True)]
        await assistant.call("wave_undo_change", changeId=result["change"]["id"])
        assert books.transactions == [twin]

    async def test_a_refused_patch_reports_what_was_created(self, assistant, books, sandbox):
        sandbox.faults.refuse("transactionPatch", message="No tax today.")

        result = await assistant.attempt("wave_create_transaction", **PAPER, taxIds=["HST"])

        assert (result["change"]["status"], result["transaction"]["id"]) == ("partial", books.transactions[0].id)
        assert "No tax today" in result["error"]


class TestUpdating:
    async def test_one_field_changes_alone_and_is_undone_exactly(self, assistant, books, rich):
        books.add_vendor("Oak")
        original, everything = stored(books, rich), books.snapshot()

        def flat(row):
            return row | {f"line {key}": value for key, value in row["lines"][0].items()} | {"lines": None}

        for arguments, field in [
            ({"description": "Dinner"}, "description"),
            ({"date": "2025-03-11"}, "date"),
            ({"clear": ["notes"]}, "notes"),
            ({"reviewed": False}, "reviewed"),
            ({"accountId": "Visa"}, "anchor"),
            ({"categoryAccountId": "Travel"}, "line account"),
            ({"tagIds": ["Move"]}, "line tags"),
            ({"vendorId": "Oak"}, "line vendor"),
            ({"clear": ["customerId"]}, "line customer"),
            ({"clear": ["taxIds"]}, "line taxes"),
            ({"clear": ["taxAmount"]}, "line taxes"),
            ({"taxAmount": "11"}, "line taxes"),
        ]:
            result = await assistant.call("wave_update_transaction", transactionId=rich.id, **arguments)

            now = flat(stored(books, rich))
            assert [key for key, value in flat(original).items() if now[key] != value] == [field]
            await assistant.call("wave_undo_change", changeId=result["change"]["id"])
            assert books.snapshot() == everything

    async def test_filler_and_what_is_already_so_write_nothing(self, assistant, rich, sandbox):
        result = await assistant.call("wave_update_transaction", transactionId=rich.id, tagIds=[], taxIds=["HST"])

        assert (result["changed"], sandbox.writes) == (False, [])

    @pytest.mark.parametrize("by_hand", [None, "13.00"])
    async def test_tax_follows_the_amount(self, assistant, books, by_hand):
        row = books.add_expense("113.00", "Meals", tax="HST", tax_amount=by_hand)

        await assistant.call("wave_update_transaction", transactionId=row.id, amount="226")

        assert balances(books, "Chequing", "Meals", "HST") == ["-226.00", "200.00", "-26.00"]

    async def test_an_unusual_hand_set_tax_is_scaled_only_with_a_persons_yes(self, approved, books, rich):
        await approved.call("wave_update_transaction", transactionId=rich.id, amount="226")

        assert "hand-set HST of 12.00 CAD, which is scaled to 24.00 CAD" in approved.prompts[0]
        assert balances(books, "HST") == ["-24.00"]

    async def test_a_split_keeps_tax_and_tags_and_can_be_reordered_merged_and_undone(self, assistant, books):
        row = books.add_expense("113.00", "Meals", tax="HST", tags=["Fair"], vendor="Maple")
        before = books.snapshot()
        meals, travel = {"categoryAccountId": "Meals", "amount": "56.50"}, {"categoryAccountId": "Travel"}
        drawn = {"categoryAccountId": "Owner Investment / Drawings", "amount": "33.90", "clear": ["tagIds"]}

        async def change(*lines):
            return await assistant.call("wave_update_transaction", transactionId=row.id, lines=list(lines))

        split = await change(meals, travel | {"amount": "22.60"}, drawn)
        assert balances(books, "Meals", "Travel", "HST") == ["50.00", "20.00", "-9.10"]
        assert [(len(line.tags), line.vendor.name) for line in row.lines] == [(1, "Maple"), (1, "Maple"), (0, "Maple")]
        merged = await change(drawn, travel | {"amount": "79.10"})
        assert balances(books, "Meals", "Travel", "HST") == ["0.00", "70.00", "-9.10"]

        for result in (merged, split):
            await assistant.call("wave_undo_change", changeId=result["change"]["id"])
        assert books.snapshot() == before

    async def test_a_journal_entrys_amount(self, assistant, books):
        entry = books.add_journal_entry({"Rent": "50"}, {"Chequing": "50"})

        await assistant.call("wave_update_transaction", transactionId=entry.id, amount="75")

        assert balances(books, "Rent", "Chequing") == ["75.00", "-75.00"]

    async def test_a_foreign_one_can_be_recategorized(self, assistant, books):
        row = books.add_expense("10", account=books.add_account("US Chequing", "CASH_AND_BANK", "USD"), rate="1.4")

        await assistant.call("wave_update_transaction", transactionId=row.id, categoryAccountId="Meals", reviewed=True)

        assert balances(books, "Meals", "US Chequing") == ["14.00", "-10.00"]

    async def test_refusals_send_nothing(self, assistant, books, sandbox):
        payment = books.add_payment(books.add_invoice(amount="50")).transaction
        split = books.add_expense("10", splits=[("Meals", "4"), ("Rent", "6")])
        foreign = books.add_expense("10", account=books.add_account("US Chequing", "CASH_AND_BANK", "USD"))
        fed = books.add_expense("10", origin="PLAID")
        for row, arguments, cause in [
            (payment, {"amount": "40"}, "wave_delete_invoice_payment"),
            (fed, {"accountId": "Visa"}, "have its account changed"),
            (fed, {"reviewed": True}, "uncategorized"),
            (fed, {"notes": "x", "sequence": 0}, "stale"),
            (split, {"categoryAccountId": "Travel"}, "Meals 4.00; Rent 6.00"),
            (split, {"lines": [{"categoryAccountId": "Meals", "amount": "4"}]}, "out of balance by 6.00"),
            (foreign, {"amount": "11"}, "foreign currency"),
        ]:
            assert cause in await assistant.error("wave_update_transaction", transactionId=row.id, **arguments)
        assert "be deleted" in await assistant.error("wave_delete_transaction", transactionId=payment.id)
        assert sandbox.writes == []

    async def test_any_change_to_a_reconciled_one_waits(self, assistant, books, sandbox):
        row = books.add_expense("10", reconciled=True)

        result = await assistant.call("wave_update_transaction", transactionId=row.id, notes="x")

        assert (result["change"]["needsPerson"], sandbox.writes) == (["changes a reconciled transaction"], [])

    async def test_an_edit_made_in_wave_meanwhile_is_not_overwritten(self, assistant, books, sandbox, rich):
        sandbox.faults.meanwhile(lambda: books.edit(rich, category="Rent"), on="transactionPatch")

        assert "stale" in await assistant.error("wave_update_transaction", transactionId=rich.id, tagIds=["Move"])
        assert (rich.categories, len(rich.lines[0].tags)) == (["Rent"], 2)


class TestDeleting:
    async def test_undoing_brings_back_all_but_what_the_preview_said(self, approved, books):
        parts = [
            {"category": "Meals", "amount": "113", "tax": "HST", "tax_amount": "12", "description": "Lunch"},
            {"category": "Travel", "amount": "56.50", "tax": "HST", "tags": ["Fair"], "customer": "Harbour Cafe"},
        ]
        row = books.add_expense("169.50", splits=parts, vendor="Maple", receipt="a.pdf", origin="PLAID", reviewed=True)
        before = stored(books, row)

        result = await approved.call("wave_delete_transaction", transactionId=row.id)

        assert (result["deletedTransactionIds"], books.transactions) == ([row.id], [])
        assert result["change"]["warnings"] == [
            "Undoing won't bring back its link to the bank feed",
            "Undoing won't bring back its receipt",
        ]
        await approved.call("wave_undo_change", changeId=result["change"]["id"])
        after = stored(books, books.transactions[0])
        assert {key for key in before if before[key] != after[key]} - {"id", "pk"} == {"origin", "receipt", "locked"}

    async def test_a_transfer_takes_its_other_half_and_cannot_be_undone(self, approved, books):
        halves = books.add_transfer("40")

        result = await approved.call("wave_delete_transaction", transactionId=halves[0].id)

        assert "other half" in approved.prompts[0]
        assert (result["deletedTransactionIds"], result["change"]["undo"]) == ([half.id for half in halves], "none")


class TestAttaching:
    @pytest.fixture
    def path(self, downloads):
        (downloads / "reçu.pdf").write_bytes(b"%PDF-1.7 lunch")
        return downloads / "reçu.pdf"

    async def test_it_waits_for_wave_and_changes_nothing_else(self, assistant, books, sandbox, path):
        row = books.add_expense("113", "Meals", tax="HST", tags=["Fair"])
        before = stored(books, row)
        sandbox.upload_polls = sandbox.upload_not_founds = 2

        result = await assistant.call("wave_attach_receipt", transactionId=row.id, path=path.name)

        assert (row.receipt.content, row.receipt.content_type) == (path.read_bytes(), "application/pdf")
        assert stored(books, row) | {"receipt": before["receipt"]} == before
        assert result["transaction"]["attachment"]["id"] == row.receipt.gid

    async def test_a_slow_upload_is_resumed_and_not_repeated(self, assistant, books, sandbox, path):
        row = books.add_expense("5")
        sandbox.upload_polls = receipts.POLLS + 2

        result = await assistant.attempt("wave_attach_receipt", transactionId=row.id, path=str(path))

        assert ("still processing" in result["error"], row.receipt) == (True, None)
        await assistant.call("wave_apply_change", changeId=result["change"]["id"])
        assert books.uploads == [row.receipt]

    async def test_replacing_waits_for_a_person(self, assistant, rich, sandbox, path):
        result = await assistant.call("wave_attach_receipt", transactionId=rich.id, path=str(path))

        assert (result["change"]["needsPerson"], sandbox.writes) == (["replaces a receipt"], [])

    async def test_another_server_uploads_only_what_was_previewed(self, assistant, connect, books, path, tmp_path):
        rows = [books.add_expense("5"), books.add_expense("6")]
        kept, swapped = [
            await assistant.call("wave_attach_receipt", transactionId=row.id, path=str(path), dryRun=True)
            for row in rows
        ]

        async with connect(WAVE_MCP_FILES_DIRS=str(tmp_path / "elsewhere")) as other:
            await other.call("wave_apply_change", changeId=kept["change"]["id"])
            path.write_bytes(b"%PDF-1.7 other")
            assert "has changed" in await other.error("wave_apply_change", changeId=swapped["change"]["id"])

        assert ([upload.content for upload in books.uploads], rows[1].receipt) == ([b"%PDF-1.7 lunch"], None)

    async def test_unfit_files_are_refused(self, assistant, books, sandbox, downloads, tmp_path):
        row = books.add_expense("5")
        for path, content, cause in [
            (tmp_path / "outside.pdf", b"%PDF-1.7", "outside the folders"),
            (downloads / "notes.pdf", b"plain text", "is not a PDF"),
            (downloads / "empty.png", b"", "is empty"),
            (downloads / "big.pdf", b"%PDF-" + bytes(receipts.MAX_BYTES), "10 MB"),
        ]:
            path.write_bytes(content)
            assert cause in await assistant.error("wave_attach_receipt", transactionId=row.id, path=str(path))
        assert sandbox.writes == []


async def test_a_batch_says_how_far_back_it_reached_and_what_it_set(approved, books):
    for day in ("2024-07-12", "2026-02-03"):
        books.add_expense("9.00", "Meals", "Kettle", date=day)

    done = await approved.call("wave_update_transactions", filter={"description": "kettle"}, categoryAccountId="Travel")

    assert done["change"]["summary"] == "Change 2 transactions from 2024-07-12 to 2026-02-03: category Travel"
