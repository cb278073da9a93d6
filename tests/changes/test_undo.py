from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from waveapps_mcp.changes import gate


async def undo(assistant, answer):
    return await assistant.attempt("wave_undo_change", changeId=answer["change"]["id"])


async def test_taking_back_our_own_untouched_creation_needs_no_approval(assistant, books):
    created = await assistant.call("wave_create_tag", name="Refit")

    undone = await undo(assistant, created)
    again = await undo(assistant, created)

    assert (undone["change"]["status"], again["repeated"], books.tags) == ("applied", True, [])
    assert [each["status"] for each in (await assistant.call("wave_list_changes"))["changes"]] == ["applied", "undone"]


async def test_a_creation_that_was_edited_since_is_left_alone(approved, books):
    created = await approved.call("wave_create_tag", name="Refit")
    books.edit(books.tag("Refit"), description="The owner's own note")

    assert "has changed since it was made: description" in (await undo(approved, created))["error"]
    assert len(books.tags) == 1


async def test_taking_back_a_creation_that_has_come_into_use_is_a_delete(assistant, books):
    created = await assistant.call("wave_create_tag", name="Refit")
    books.add_expense("5.00", "Rent", tags=["Refit"])

    assert ((await undo(assistant, created))["change"]["status"], len(books.tags)) == ("staged", 1)


async def test_undoing_twice_is_no_way_to_delete_without_a_person(assistant, approved, books):
    books.add_tag("Refit", description="Unit 4")
    deleted = await approved.call("wave_delete_tag", tagId="Refit")

    restored = await undo(assistant, deleted)
    again = await undo(assistant, restored)

    assert again["change"]["status"] == "staged"
    assert [(tag.name, tag.description) for tag in books.tags] == [("Refit", "Unit 4")]


async def test_an_old_preview_is_no_way_to_delete_without_a_person(assistant, books):
    created = await assistant.call("wave_create_tag", name="Refit")
    preview = await assistant.call("wave_undo_change", changeId=created["change"]["id"], dryRun=True)
    books.add_expense("5.00", "Rent", tags=["Refit"])

    answer = await assistant.call("wave_apply_change", changeId=preview["change"]["id"])

    assert (answer["change"]["status"], len(books.tags)) == ("staged", 1)


async def test_an_old_preview_does_not_recreate_a_second_time(approved, books, monkeypatch):
    monkeypatch.setattr(gate, "WINDOW_SECONDS", 0)
    deleted = await approved.call("wave_delete_tag", tagId=books.add_tag("Refit").id)
    preview = await approved.call("wave_undo_change", changeId=deleted["change"]["id"], dryRun=True)
    await undo(approved, deleted)

    assert "changed since the preview" in await approved.error("wave_apply_change", changeId=preview["change"]["id"])
    assert len(books.tags) == 1


def some_of(**fields):
    return st.fixed_dictionaries({}, optional=fields).filter(bool)


texts = st.sampled_from(["Refit", "0042", "[1]", "Café — 二"])
amounts = st.decimals("0.50", "9999.99", places=2).map(str)
days = st.dates(date(2026, 1, 1), date(2026, 3, 1)).map(str)
lines = st.lists(some_of(quantity=st.integers(1, 9), price=amounts).map({"productId": "Consulting"}.__or__), min_size=1)
EDITS = {
    "transaction": some_of(
        amount=amounts,
        date=days,
        description=texts,
        reviewed=st.booleans(),
        accountId=st.just("Visa"),
        categoryAccountId=st.sampled_from(["Rent", "Travel"]),
        clear=st.sampled_from([["notes"], ["taxIds"], ["tagIds", "vendorId"]]),
    ),
    "invoice": some_of(items=lines, invoiceDate=days, footer=texts, poSoNumber=texts, clear=st.just(["memo"])),
    "customer": some_of(name=texts, phone=texts, address=some_of(city=texts), clear=st.just(["email"])),
    "product": some_of(price=amounts, description=texts, incomeAccountId=st.just("Interest Income")),
}


@settings(max_examples=12)
@given(
    edits=st.lists(st.one_of(st.tuples(st.just(kind), each) for kind, each in EDITS.items()), min_size=2, max_size=6),
    deleted=st.sampled_from(["transaction", "invoice"]),
)
async def test_undoing_restores_edited_records_and_the_balances_of_deleted_ones(connect, sandbox, edits, deleted):
    def balances():
        return {account.name: books.balance(account) for account in books.accounts}

    books = sandbox.add_business("Another")
    books.add_tax("HST", "0.13")
    invoice = books.add_invoice(tax="HST", discount="10%", tags=["Fair"], memo="Thanks")
    row = books.add_expense("113.00", "Meals", tax="HST", tags=["Fair"], vendor="Maple Stationers", notes="Lunch")
    records = {"transaction": row, "invoice": invoice, "customer": invoice.customer, "product": books.products[0]}
    before = books.snapshot(), balances()
    async with connect(WAVE_MCP_ACCESS="write", WAVE_BUSINESS_ID=books.id) as assistant:

        async def change(verb, kind, edit):
            return await assistant.call(f"wave_{verb}_{kind}", **{f"{kind}Id": records[kind].id}, **edit)

        answers = [await change("update", *each) for each in edits]
        for answer in reversed([each for each in answers if "change" in each]):
            assert answer["change"]["undo"] == "exact"
            assert (await undo(assistant, answer))["change"]["status"] == "applied"
        assert (books.snapshot(), balances()) == before

        await change("update", *edits[0])
        edited = balances()
        answer = await change("delete", deleted, {})
        assert balances() != edited
        await undo(assistant, answer)
        assert balances() == edited
