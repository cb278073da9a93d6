from collections import Counter
from decimal import Decimal

import pytest

from waveapps_mcp.sandbox import Sandbox
from waveapps_mcp.sandbox.reports.endpoint import REPORTS

ACCRUAL, CASH = "1", "2"


def request(name, start, end, basis=ACCRUAL):
    kind, span = REPORTS[name], {"start_date": start, "end_date": end}
    filters = {"date_periods": {"date_periods": [span]}, "range": span, "report_date": {"report_date": end}}[kind.dates]
    if kind.takes_basis:
        filters["report_type"] = basis
    return {"filters": filters, "version": kind.version, "client_request_date": "2026-04-15"}


def report(wire, name, start="2026-01-01", end="2026-04-15", basis=ACCRUAL):
    """The amounts in each row, by the row's label. The first row of a label wins."""
    body = wire.post(f"reports/{name}/", json=request(name, start, end, basis)).json()
    amounts = {}
    for section in body["reports"]["detailed"]:
        for row in section.get("values") or [row["cells"] for row in section["rows"]]:
            texts = ["".join(cell["value"]) for cell in row]
            if figures := [Decimal(text.replace("$", "").replace(",", "")) for text in texts if "$" in text]:
                amounts.setdefault(next(filter(None, texts)), figures)
    return amounts


def decimals(text):
    return [Decimal(each) for each in text.split()]


def test_a_small_ledger_worked_by_hand(wire):
    books = wire.books
    invoice = books.add_invoice("Harbour Cafe", "2000", tax="HST", date="2026-01-10")
    books.add_payment(invoice, "565", date="2026-02-01")
    books.add_invoice(amount="999", draft=True)
    books.add_bill("Deckle", "200", "Materials", tax="HST", date="2026-03-25")
    books.add_expense("339", "Rent", tax="HST", date="2026-02-02")
    books.add_transaction("50", "Sales", date="2025-12-31")
    books.add_transfer("100", date="2026-02-03")

    accrual, cash = report(wire, "profit_and_loss"), report(wire, "profit_and_loss", basis=CASH)
    lines = ("Total Income", "Gross Profit", "Net Profit")
    assert [accrual[line][0] for line in lines] == [2000, 1800, 1500]
    assert [cash[line][0] for line in lines] == [500, 500, 200]
    assert report(wire, "sales_tax")["HST"] == decimals("2000 260 500 65 195")
    assert report(wire, "sales_tax", basis=CASH)["HST"] == decimals("500 65 300 39 26")
    assert report(wire, "income_by_customer")["Harbour Cafe"] == [2000, 500]
    assert report(wire, "purchases_by_vendor")["Deckle"] == [200, 0]
    assert report(wire, "aged_receivables")["Harbour Cafe"] == [0, 0, 0, 1695, 0, 1695]
    assert report(wire, "aged_receivables", end="2026-01-31")["Harbour Cafe"] == [2260, 0, 0, 0, 0, 2260]
    assert report(wire, "aged_payables")["Deckle"] == [226, 0, 0, 0, 0, 226]
    assert report(wire, "account_balances")["Chequing"] == [50, 565, 439, 126, 176]
    assert report(wire, "trial_balance")["Profit for all prior years"] == [0, 50]
    assert report(wire, "cash_flow")["Net Cash Change"] == [226]
    assert "Accounts Receivable" not in report(wire, "balance_sheet", basis=CASH)


def test_amounts_are_display_text_and_the_overview_is_plain(wire):
    wire.books.add_expense("1234.5", "Rent")
    body = wire.post("reports/profit_and_loss/", json=request("profit_and_loss", "2026-01-01", "2026-04-15")).json()
    assert body["overview"]["summary"][-1]["total"]["value"] == "-1234.50"
    assert body["reports"]["summary"][0]["rows"][-1]["cells"][1]["value"] == ["-$1,234.50"]
    assert body["filters"]["report_type"] == 1


def test_a_wrong_version_is_a_500_and_a_bad_filter_a_400(wire):
    good = request("trial_balance", "", "2026-04-15")
    bodies = [good, {**good, "version": 1}, {**good, "filters": {**good["filters"], "report_type": 1}}]
    assert [wire.post("reports/trial_balance/", json=body).status_code for body in bodies] == [200, 500, 400]


@pytest.fixture(scope="module")
def seeded():
    with Sandbox.seeded(seed=3, today="2026-04-15").serve() as sandbox:
        yield sandbox


@pytest.fixture
def demo_wire(seeded, connect):
    with connect(seeded) as client:
        yield client


@pytest.mark.parametrize("basis", [ACCRUAL, CASH])
@pytest.mark.parametrize("day", ["2024-12-31", "2026-04-15"])
def test_the_demo_reports_agree_with_each_other(demo_wire, basis, day):
    def run(name):
        return report(demo_wire, name, f"{day[:4]}-01-01", day, basis)

    debit, credit = run("trial_balance")["Total for all accounts"]
    sheet, profit = run("balance_sheet"), run("profit_and_loss")["Net Profit"]
    assert debit == credit > 0
    assert sheet["Total Assets"][0] == sheet["Total Liabilities"][0] + sheet["Total Equity"][0]
    assert [amounts for label, amounts in sheet.items() if label.startswith("Profit between")] == [profit]
    assert run("cash_flow")["Ending Balance"] == sheet["Total Cash and Bank"]
    assert "Transfers" not in sheet
    if basis == ACCRUAL:
        assert run("aged_payables")["Total Unpaid"][-1] == sheet["Accounts Payable"][0]
        assert run("aged_receivables")["Total Unpaid"][-1] == sheet["Accounts Receivable"][0]
    else:
        assert not {"Accounts Receivable", "Accounts Payable"} & sheet.keys()


def test_bank_balances_rebuilt_from_the_paged_list_equal_the_report(demo_wire):
    selection = """transactions(first: 100, after: $after) { pageInfo { hasNextPage endCursor }
        edges { node { anchorLineItem { ...Line } lineItems { ...Line } } } }"""
    selection = selection.replace("...Line", "itemType businessAmount account { name }")
    rebuilt, info = Counter(), {"hasNextPage": True, "endCursor": None}
    while info["hasNextPage"]:
        page = demo_wire.business(selection, "$after: String", after=info["endCursor"])["transactions"]
        info = page["pageInfo"]
        for node in (edge["node"] for edge in page["edges"]):
            for line in filter(None, [node["anchorLineItem"], *node["lineItems"]]):
                sign = 1 if line["itemType"] == "DEBIT" else -1
                rebuilt[line["account"]["name"]] += sign * Decimal(line["businessAmount"])
    sheet = report(demo_wire, "balance_sheet")
    for name, sign in {"Chequing": 1, "Savings": 1, "US Dollar Account": 1, "Cash on Hand": 1, "Visa": -1}.items():
        assert sheet[name] == [sign * rebuilt[name]]
