from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.steps import Update
from waveapps_mcp.books.transaction_drafts import money_transaction
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import all_transactions, get_transaction
from waveapps_mcp.books.transaction_writes import TransactionKind
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.tools.runtime import Runtime

DAY = date(2025, 3, 1)


@pytest.fixture
async def opened(env):
    runtime = Runtime(Settings.from_environ(env))
    yield await runtime.shelf.open()
    await runtime.close()


async def test_lookalikes_of_a_hundred_drafts_skip_the_days_between_them(opened, books, sandbox):
    for number in range(400):
        books.add_expense("1.00", date=DAY + timedelta(10 + number // 4))
    twins = {at: books.add_expense("4.75", None, f"Coffee {at}", date=DAY + timedelta(at % 2 * 200)) for at in (2, 7)}
    bank, meals = [await ACCOUNTS.find(opened, name) for name in ("Chequing", "Meals")]
    cost = Money(Decimal("-4.75"), "CAD")
    drafts = [money_transaction(DAY + timedelta(at % 2 * 200), f"Coffee {at}", bank, cost, meals) for at in range(100)]

    found = await TransactionKind().lookalikes(opened, drafts)

    assert found == [[twins[at].id] if at in twins else [] for at in range(100)]
    assert len(sandbox.requests_to("transactions")) == 2


async def test_only_dates_accounts_amounts_and_tax_count_as_postings(opened, books):
    row = await get_transaction(opened, books.add_expense("113", "Meals", tax="HST", tags=["Fair"], date=DAY).id)
    (line,) = row.lines

    def days(**changes):
        return set(Update(row, replace(row, **changes)).posting_days())

    assert days(notes="x", reviewed=True, description="y", lines=(replace(line, tags=()),)) == set()
    assert days(date=date(2025, 4, 1)) == {DAY, date(2025, 4, 1)}
    for changes in ({"taxes": ()}, {"account": row.account}, {"amount": line.amount * 2}):
        assert days(lines=(replace(line, **changes),)) == {DAY}


async def test_what_rows_put_on_an_account_is_what_the_ledger_has(opened, books):
    dollars = books.add_account("US Chequing", "CASH_AND_BANK", "USD")
    loan = books.add_account("Director's loan", "DUE_TO_YOU_AND_OTHER_OWNERS")
    books.add_tax("PST", "0.07", recoverable=False)
    books.add_expense("120.00", "Meals", tax=["HST", "PST"], account=loan)
    books.add_expense("11.30", "Meals", tax="HST", account=dollars)
    books.add_expense("5.00", loan)
    books.add_journal_entry({"US Chequing": "27.00"}, {loan.name: "27.00"})

    for stored in (dollars, loan):
        account = await ACCOUNTS.find(opened, stored.name)
        rows = await all_transactions(opened, Filter(account=account))
        moved = total((row.amount_on(account) for row in rows), account.currency)
        assert moved.amount * stored.sign == books.balance(stored)
    meals = Filter(categories=(await ACCOUNTS.find(opened, "Meals"),))
    lines = [line for row in await all_transactions(opened, meals) for line in meals.lines_of(row)]
    assert total((line.net_business_amount for line in lines), "CAD").amount == books.balance("Meals")
