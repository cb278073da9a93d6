async def test_a_new_account_can_be_used_at_once_even_if_the_answer_was_lost(assistant, books, sandbox):
    sandbox.faults.lose_answer("accountCreate")

    result = await assistant.call("wave_save_account", name="Postage", accountType="expense")
    await assistant.call(
        "wave_create_transaction", description="Stamps", amount="5", accountId="Visa", categoryAccountId="Postage"
    )

    (postage,) = [account for account in books.accounts if account.name == "Postage"]
    assert (result["account"]["id"], postage.subtype, books.balance(postage)) == (postage.id, "EXPENSE", 5)


async def test_a_bank_account_in_another_currency(assistant, books):
    await assistant.call("wave_save_account", name="US Chequing", subtype="cash and bank", currency="usd")

    assert (books.account("US Chequing").subtype, books.account("US Chequing").currency) == ("CASH_AND_BANK", "USD")


async def test_renaming_keeps_the_rest_and_can_be_undone_or_repeated(assistant, books):
    account = books.add_account("Post", description="Stamps", display_id="5100")
    before = books.snapshot()

    for name in ("Postage", "Post", "Postage"):
        result = await assistant.call("wave_save_account", accountId=account.id, name=name)
        assert (account.name, account.description, account.display_id) == (name, "Stamps", "5100")

    await assistant.call("wave_undo_change", changeId=result["change"]["id"])
    assert books.snapshot() == before


async def test_archiving_needs_a_person(assistant, approved, books):
    staged = await assistant.call("wave_save_account", accountId="Travel", archive=True)
    archived = await approved.call("wave_save_account", accountId="Meals", archive=True)

    assert (staged["change"]["status"], archived["account"]["active"]) == ("staged", False)
    assert [account.name for account in books.accounts if account.archived] == ["Meals"]
    listed = await assistant.call("wave_list_accounts", accountType="expense")
    assert {"Travel", "Meals"} & {account["name"] for account in listed["accounts"]} == {"Travel"}


async def test_refusals_send_nothing(assistant, sandbox):
    for arguments, cause in [
        ({"name": "Postage"}, "accountType or subtype"),
        ({"name": "meals", "accountType": "expense"}, "already an account"),
        ({"name": "Tips", "accountType": "income", "subtype": "LOANS"}, "INCOME, OTHER_INCOME"),
        ({"name": "Tips", "accountType": "income", "currency": "USD"}, "asset or liability"),
        ({"accountId": "Meals", "name": "Rent"}, "already an account"),
        ({"accountId": "Meals", "accountType": "income"}, "can't be used"),
        ({"accountId": "Meals"}, "Give name"),
        ({"accountId": "Uncategorized Expense", "archive": True}, "Wave's own"),
    ]:
        assert cause in await assistant.error("wave_save_account", **arguments)
    assert sandbox.writes == []
