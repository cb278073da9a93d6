from datetime import date

import pytest

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.report_figures import account_balances, balance_on, movement_in, profit_and_loss
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import Ambiguous, WaveChanged
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.tools.runtime import Runtime

MARCH = Period.parse("2026-03")


@pytest.fixture
async def opened(env, books):
    books.add_transaction("2000.00", "Sales", date="2026-02-10")
    books.add_expense("900.00", "Rent", date="2026-03-01")
    books.add_expense("50.00", "Meals", date="2026-03-05", account="Visa")
    runtime = Runtime(Settings.from_environ(env))
    yield await runtime.shelf.open()
    await runtime.close()


async def moved(opened, name):
    return (await movement_in(opened, await ACCOUNTS.find(opened, name), MARCH)).text


def changing_rows(change):
    def rewrite(body):
        for section in body["reports"]["detailed"]:
            section["rows"] = [row for row in section["rows"] if change(row) is not False]
        return body

    return rewrite


def label(row):
    return row["cells"][1]["value"]


async def test_figures_are_on_each_accounts_normal_side(opened):
    bank, card = [await ACCOUNTS.find(opened, name) for name in ("Chequing", "Visa")]
    assert str(await balance_on(opened, bank, date(2026, 2, 28))) == "2000.00 CAD"
    assert str(await balance_on(opened, card, MARCH.end)) == "50.00 CAD"
    assert [await moved(opened, name) for name in ("Chequing", "Rent", "Travel")] == ["-900.00", "900.00", "0.00"]
    assert (await profit_and_loss(opened, MARCH)).profit.text == "-950.00"


async def test_one_name_in_different_sections_is_told_apart(opened, books):
    twins = [books.add_account("Shipping", subtype) for subtype in ("INCOME", "COST_OF_GOODS_SOLD", "EXPENSE")]
    for account, amount in zip(twins, ("10.00", "-20.00", "-30.00"), strict=True):
        books.add_transaction(amount, account, date="2026-03-09")
    assert [await moved(opened, account.id) for account in twins] == ["10.00", "20.00", "30.00"]


async def test_one_name_twice_in_a_section_is_refused_but_the_profit_is_still_known(opened, books):
    twin = books.add_account("Rent")
    with pytest.raises(Ambiguous, match="Rename one"):
        await moved(opened, twin.id)
    assert (await profit_and_loss(opened, MARCH)).expenses.text == "950.00"


async def test_an_account_named_like_a_total_is_an_account(opened, books):
    books.add_transaction("10.00", books.add_account("Total Income", "INCOME"), date="2026-03-09")
    assert await moved(opened, "Total Income") == "10.00"


async def test_an_account_renamed_a_moment_ago_is_found(opened, books):
    rent = await ACCOUNTS.find(opened, "Rent")
    books.edit(books.account("Rent"), name="Premises")
    assert (await movement_in(opened, rent, MARCH)).text == "900.00"


@pytest.mark.parametrize("read", [profit_and_loss, account_balances])
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda row: label(row) != ["Rent"], "add up to"),
        (lambda row: (label(row) == ["Rent"] and row["cells"][-1].update(value=[])) or None, "where an amount"),
        (lambda row: not label(row)[0].startswith("Total"), "has no total"),
    ],
)
async def test_a_report_that_does_not_add_up_is_never_read_as_zero(opened, sandbox, read, change, complaint):
    sandbox.faults.rewrite(changing_rows(change), "reports")
    with pytest.raises(WaveChanged, match=complaint):
        await read(opened, MARCH)


async def test_a_row_under_another_spelling_is_not_read_as_zero(opened, sandbox):
    def respell(row):
        if label(row) == ["Rent"]:
            row["cells"][1]["value"] = ["5100 - Rent"]

    sandbox.faults.rewrite(changing_rows(respell), "reports")
    with pytest.raises(Ambiguous, match="5100 - Rent"):
        await moved(opened, "Rent")


async def test_columns_and_type_codes_may_move(opened, sandbox):
    def reorder(body):
        for section in body["reports"]["detailed"]:
            for row in filter(None, [section["header"], *section["rows"]]):
                row["row_type"]["value"] = 99
                row["cells"] = [row["cells"][1], *reversed(row["cells"][2:])]
        return body

    sandbox.faults.rewrite(reorder, "reports")
    assert [await moved(opened, name) for name in ("Chequing", "Visa", "Rent")] == ["-900.00", "50.00", "900.00"]
