from waveapps_mcp.jobs import transaction_edits

TOOL = "wave_update_transactions"


async def test_200_of_1000_are_recategorized_in_one_call_and_230_requests(approved, books, sandbox):
    for number in range(1000):
        books.add_expense("2.00", "Meals", "Rent due" if number % 5 else "UBER TRIP")

    result = await approved.call(TOOL, filter={"description": "uber"}, categoryAccountId="Travel")

    assert (books.balance("Travel"), books.balance("Meals")) == (400, 1600)
    assert (result["change"]["count"], result["change"]["totals"]) == (200, [{"amount": "400.00", "currency": "CAD"}])
    assert len(sandbox.requests_to("any")) <= 230


async def test_a_batch_waits_with_rows_that_a_person_can_approve_from(assistant, books, sandbox):
    books.add_expense("52.50", date="2025-10-03")

    result = await assistant.call(TOOL, filter={"uncategorized": True}, categoryAccountId="Meals", reviewed=True)

    (row,) = result["change"]["sample"]
    assert row["label"] == "2025-10-03 Maple Stationers 52.50 CAD: Uncategorized Expense → Meals; reviewed"
    assert (result["change"]["status"], sandbox.writes) == ("staged", [])


async def test_only_the_matching_line_of_a_split_changes_and_undo_is_exact(approved, books):
    parts = [{"category": "Meals", "amount": "113", "tags": ["Old", "Kept"]}, {"category": "Rent", "amount": "7"}]
    row = books.add_expense("120", splits=parts, customer="Harbour Cafe")
    books.add_tag("New")
    books.add_vendor("Oak")
    before = books.snapshot()

    result = await approved.call(
        TOOL,
        filter={"categoryAccountId": "Meals"},
        categoryAccountId="Travel",
        taxIds=["HST"],
        addTagIds=["New"],
        removeTagIds=["Old"],
        vendorId="Oak",
    )

    changed, other = row.lines
    assert (row.categories, books.balance("Travel")) == (["Travel", "Rent"], 100)
    assert ({tag.name for tag in changed.tags}, changed.vendor.name) == ({"Kept", "New"}, "Oak")
    assert (other.taxes, other.tags, other.vendor, other.customer) == ([], [], None, changed.customer)
    await approved.call("wave_undo_change", changeId=result["change"]["id"])
    assert books.snapshot() == before


async def test_a_lines_own_description_picks_it(approved, books):
    parts = [{"category": "Meals", "amount": "4", "description": "Taxi home"}, {"category": "Rent", "amount": "6"}]
    row = books.add_expense("10", splits=parts)

    await approved.call(TOOL, filter={"description": "taxi"}, categoryAccountId="Travel")

    assert row.categories == ["Travel", "Rent"]


async def test_each_row_can_have_its_own_category(approved, books):
    plain = books.add_expense("1")
    split = books.add_expense("10", splits=[("Uncategorized Expense", "4"), ("Rent", "6")])
    wanted = [(plain, "Meals"), (split, "Travel")]

    await approved.call(
        TOOL, rows=[{"transactionId": row.id, "categoryAccountId": name} for row, name in wanted], reviewed=True
    )

    assert [(row.categories, row.reviewed) for row in (plain, split)] == [(["Meals"], True), (["Travel", "Rent"], True)]


async def test_rows_that_cannot_or_need_not_change_are_skipped_with_the_reason(approved, books, sandbox):
    reasons = {
        books.add_expense("1", "Travel").id: "Already",
        books.add_payment(books.add_invoice(amount="5")).transaction.id: "doesn't allow",
        books.add_expense("10", splits=[("Meals", "4"), ("Rent", "6")]).id: "several lines",
        books.add_journal_entry({"Meals": "3"}, {"Chequing": "3"}).id: "several lines",
        "unknown": "unknown",
    }
    open_row = books.add_expense("2", "Meals")

    result = await approved.call(TOOL, transactionIds=[*reasons, open_row.id], categoryAccountId="Travel")

    assert {row["id"] for row in result["skipped"] if reasons[row["id"]] in row["reason"]} == reasons.keys()
    assert (open_row.categories, len(sandbox.writes)) == (["Travel"], 1)


async def test_calls_that_say_too_little_or_match_too_much_are_refused(approved, books, sandbox, monkeypatch):
    monkeypatch.setattr(transaction_edits, "MAX_ROWS", 2)
    for _ in range(3):
        books.add_expense("1", "Meals")
    for arguments, cause in [
        ({"filter": {}, "reviewed": True}, "isn't empty"),
        ({"filter": {"description": " ", "tagIds": []}, "reviewed": True}, "isn't empty"),
        ({"filter": {"reviewed": False}}, "Say what to change"),
        ({"filter": {"reviewed": False}, "reviewed": True}, "Narrow the filter"),
        ({"transactionIds": [str(number) for number in range(2001)], "reviewed": True}, "2000"),
    ]:
        assert cause in await approved.error(TOOL, **arguments)
    assert sandbox.writes == []


async def test_money_in_and_money_out_are_not_added_together(approved, books):
    books.add_expense("30.00", None, "DINER")
    books.add_transaction("400.00", None, "CHEQUE")

    result = await approved.call(TOOL, filter={"uncategorized": True}, categoryAccountId="Meals")

    assert result["change"]["totals"] == [{"amount": "370.00", "currency": "CAD"}]
    assert "CHEQUE 400.00 CAD in:" in approved.prompts[0]
    assert "2 rows, 400.00 CAD in, 30.00 CAD out" in approved.prompts[0]


async def test_ids_in_a_list_name_their_business(approved, sandbox):
    other = sandbox.add_business("Second Shop")
    first, second = other.add_expense("1.00"), other.add_expense("2.00")

    await approved.call(TOOL, transactionIds=[first.gid], categoryAccountId="Meals")
    await approved.call(TOOL, rows=[{"transactionId": second.gid, "categoryAccountId": "Meals"}])

    assert other.balance("Meals") == 3
