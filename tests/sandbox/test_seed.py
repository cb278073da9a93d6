import datetime as dt

import pytest

from waveapps_mcp.sandbox import Sandbox


@pytest.mark.parametrize(("seed", "today"), [(0, "2026-01-01"), (1, "2028-02-29"), (2, "2026-08-31")])
def test_the_demo_has_what_the_tools_are_shown_on(seed, today):
    sandbox = Sandbox.seeded(seed, today=today)
    books, rows = sandbox.business, sandbox.business.transactions
    assert [(each.currency, each.personal) for each in sandbox.businesses] == [
        ("CAD", False),
        ("USD", False),
        ("CAD", True),
    ]
    assert all("(Demo)" in each.name and each.balance("Chequing") > 0 for each in sandbox.businesses)
    assert (sandbox.today - rows[0].date).days >= 30 * 30 and rows[-1].date <= sandbox.today
    assert sum(invoice.status_on(sandbox.today) == "overdue" for invoice in books.invoices) >= 12
    assert {invoice.currency for invoice in books.invoices} == {"CAD", "USD", "JPY"}
    assert {row.anchor.account.name for row in rows if row.origin == "PLAID"} == {"Visa"}
    assert sum(row.uncategorized for row in rows) >= 20
    assert all(one.amount == twin.amount for one, twin in books.duplicates) and len(books.duplicates) == 3
    assert all([books.bills, books.estimates, books.recurring_invoices, books.tags, books.uploads])

    assert len({anomaly.account for anomaly in books.anomalies}) == len({a.month for a in books.anomalies}) == 8
    assert len({anomaly.kind for anomaly in books.anomalies}) == 4
    for anomaly in books.anomalies:
        months = {row.date.replace(day=1) for row in rows if anomaly.payee.upper() in row.description.upper()}
        assert (anomaly.month in months) != (anomaly.kind == "missing recurring charge")
        assert (anomaly.month == min(months)) == (anomaly.kind == "new payee")


@pytest.mark.parametrize(("transactions", "invoices"), [(0, 0), (1, 1), (60, 5), (1000, 100), (300, 1100), (3500, 40)])
def test_sizes_are_exact(transactions, invoices):
    books = Sandbox.seeded(transactions=transactions, invoices=invoices).business
    assert (len(books.transactions), len(books.invoices)) == (transactions, invoices)


def test_a_size_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="100,000 transactions"):
        Sandbox.seeded(transactions=100_001)


def test_the_seed_and_the_day_decide_the_books():
    def books(seed):
        return Sandbox.seeded(seed, transactions=200, today=dt.date(2026, 4, 15)).business.snapshot()

    assert books(1) == books(1) != books(2)
