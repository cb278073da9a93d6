import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waveapps_mcp.sandbox import Sandbox

amounts = st.decimals("0.01", "5000", places=2)


@pytest.fixture
def books():
    return Sandbox.blank(today="2026-04-15").business


def test_the_manuals_examples_run():
    manual = (Path(__file__).parents[2] / "docs" / "sandbox.md").read_text("utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.S)), names)
    assert names["books"].balance("Chequing") == Decimal("-13.00")


def test_a_snapshot_is_plain_and_forgets_what_was_undone(books):
    row = books.add_expense("52.50", "Rent", tax="HST")
    before = books.snapshot()
    books.edit(row, amount="60", description="Changed")
    assert books.snapshot() != before == json.loads(json.dumps(before))
    books.edit(row, amount="52.5", description="Maple Stationers")
    books.delete(books.add_expense("1"))
    assert (books.snapshot(), row.sequence) == (before, 3)


def test_builders_refuse_an_unknown_account_and_an_unbalanced_entry(books):
    with pytest.raises(LookupError, match="Office Supplies"):
        books.add_expense("1", "Stationery")
    with pytest.raises(ValueError, match="out of balance by 1"):
        books.add_expense("10", splits=[("Rent", "9")])
    assert books.transactions == []


def test_a_fee_inside_a_deposit_runs_against_it(books):
    books.add_transaction("110", splits=[{"category": "Sales", "amount": "113", "tax": "HST"}, ("Bank Fees", "-3")])
    assert [books.balance(name) for name in ("Chequing", "Sales", "HST", "Bank Fees")] == [110, 100, 13, 3]


def test_compound_tax_is_charged_on_the_others_and_unrecoverable_tax_stays_in_the_expense(books):
    books.add_tax("PST", "0.10", compound=True, recoverable=False)
    assert books.add_invoice(amount="100", tax=["HST", "PST"]).total == Decimal("124.30")
    books.add_expense("124.30", "Rent", tax=["HST", "PST"])
    assert (books.balance("Rent"), books.balance("HST"), books.balance("PST")) == (
        Decimal("111.30"),
        0,
        Decimal("11.30"),
    )


@settings(max_examples=40)
@given(st.lists(amounts, min_size=1, max_size=3), st.sampled_from(["CAD", "USD", "JPY"]), st.integers(1, 99))
def test_an_invoice_paid_in_parts_leaves_both_bases_balanced_and_alike(prices, currency, first_share):
    books = Sandbox.blank().business
    items = [{"price": price * 100} for price in prices]
    invoice = books.add_invoice(items=items, tax="HST", discount="7%", currency=currency)
    books.add_payment(invoice, invoice.total * first_share // 100)
    books.add_payment(invoice)
    for basis in ("accrual", "cash"):
        assert sum(account.sign * books.movement(account, basis=basis) for account in books.accounts) == 0
        assert books.movement("Accounts Receivable", basis=basis) == 0
    assert books.profit(basis="cash") == books.profit()
