"""On the demo books, what one tool lists agrees with what another says."""

from decimal import Decimal

import pytest

from waveapps_mcp.sandbox import Sandbox


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox.seeded(transactions=250, invoices=20).serve() as wave:
        yield wave


@pytest.mark.parametrize(
    ("listing", "rows", "tool", "argument", "key"),
    [
        ("businesses", "businesses", "business", "businessId", "business"),
        ("invoices", "items", "invoice", "invoiceId", "invoice"),
        ("recurring_invoices", "items", "recurring_invoice", "recurringInvoiceId", "recurringInvoice"),
        ("customers", "customers", "customer", "customerId", "customer"),
        ("estimates", "estimates", "estimate", "estimateGlobalId", "estimate"),
        ("products", "items", "product", "productId", "product"),
        ("transactions", "transactions", "transaction", "transactionId", "transaction"),
        ("receipts", "receipts", "transaction", "transactionId", "transaction"),
    ],
)
async def test_every_listed_id_is_accepted_by_its_get_tool(assistant, listing, rows, tool, argument, key):
    listed = [row["id"] for row in (await assistant.call(f"wave_list_{listing}"))[rows]]

    got = [(await assistant.call(f"wave_get_{tool}", **{argument: each}))[key]["id"] for each in listed]

    assert got == listed != []


async def test_each_bank_balance_rebuilt_from_the_pages_equals_the_reports(assistant):
    sheet = await assistant.call("wave_get_report", report="balance_sheet", detail="detailed")
    reported = {row["cells"][1]: row["cells"][-1] for section in sheet["sections"] for row in section["rows"]}

    for name, sign in {"Chequing": 1, "Savings": 1, "Cash on Hand": 1, "Visa": -1}.items():
        rows, position = [], {"hasNextPage": True}
        while position["hasNextPage"]:
            page = await assistant.call(
                "wave_list_transactions", accountId=name, first=20, after=position.get("endCursor")
            )
            rows, position = rows + page["transactions"], page["pageInfo"]

        assert sign * sum(debited(row, name) for row in rows) == Decimal(reported[name]), name


def debited(row, account):
    if "direction" in row:
        return Decimal(row["amount"]) * (1 if row["direction"] == "DEPOSIT" else -1)
    lines = (line for line in row["lines"] if line["account"]["name"] == account)
    return sum(Decimal(line["amount"]) * (1 if line["itemType"] == "DEBIT" else -1) for line in lines)
