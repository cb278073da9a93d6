import csv
import io
import subprocess
import zipfile
from decimal import Decimal
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from tests.support import requires
from waveapps_mcp.books.reports import FORMS

MARCH = {"startDate": "2026-03-01", "endDate": "2026-03-31"}
NAMES = [
    "Łódź Żółć Tiệm",
    "Пекарня Зоря",
    "Καφές Ωμέγα",
    "東京商事 简体",
    "서울상회",
    "شركة النور",
    "מאפיית שלום",
    "ร้านกาแฟ",
]


@pytest.fixture
def march(books):
    books.add_invoice("Harbour Cafe", "4200.00", tax="HST", date="2026-03-02", paid="1130.00")
    books.add_bill("Maple Stationers", "100.00", date="2026-03-04", tax="HST")
    books.add_expense("900.00", "Rent", "Landlord", date="2026-03-01")
    books.add_expense("1050.00", "Materials", "Paper Mill", date="2026-03-05", account="Visa")
    books.add_transaction("14.44", "Meals", "Refund", date="2026-03-06")


def rows_of(result):
    return [row["cells"] for section in result["sections"] for row in section.get("rows", [])]


def row_named(result, name):
    (cells,) = (cells for cells in rows_of(result) if name in cells and cells[-1] not in ("", name))
    return cells


@pytest.mark.parametrize("report", FORMS)
async def test_every_report_has_amounts_as_decimals_in_a_stated_currency(assistant, march, report):
    dates = {"asOf": "2026-03-31"} if FORMS[report].is_as_of else MARCH
    result = await assistant.call("wave_get_report", report=report, **dates)

    cells = [cell for row in rows_of(result) for cell in row]
    assert dates.items() <= result.items() and result["currency"] == "CAD"
    assert ("basis" in result) == FORMS[report].has_basis
    assert not any("$" in cell for cell in cells)
    assert any(cell.endswith(".00") for cell in cells)


async def test_profit_and_loss_on_both_bases(assistant, march):
    accrual = await assistant.call("wave_get_report", report="profit_and_loss", detail="detailed", **MARCH)
    cash = await assistant.call("wave_get_report", report="profit_and_loss", basis="cash", **MARCH)

    assert {"label": "Net Profit", "value": "2164.44", "currency": "CAD"} in accrual["overview"]
    assert row_named(accrual, "Meals")[-1] == "-14.44"
    assert (cash["detail"], row_named(cash, "Income")[-1]) == ("summary", "1000.00")


async def test_the_trial_balance_balances(assistant, march):
    result = await assistant.call("wave_get_report", report="trial_balance", asOf="2026-03-31", detail="detailed")

    columns = result["sections"][0]["columns"]
    accounts = [row["cells"] for each in result["sections"] for row in each["rows"] if row["type"] == "data"]
    debits, credits = (sum(Decimal(row[columns.index(side)] or 0) for row in accounts) for side in ("DEBIT", "CREDIT"))
    assert debits == credits > 4200


async def test_a_name_that_looks_like_an_amount_stays_text(assistant, books):
    books.add_invoice("$5.00", "70.00", date="2026-03-02")
    result = await assistant.call("wave_get_report", report="income_by_customer", **MARCH)
    assert row_named(result, "$5.00")[1] == "70.00"


async def test_the_level_that_wave_has_is_used_and_named(assistant, march):
    result = await assistant.call("wave_get_report", report="aged_receivables", asOf="2026-03-31")
    assert (result["detail"], row_named(result, "Harbour Cafe")[-1]) == ("detailed", "3616.00")


async def test_dates_default_to_the_year_so_far(assistant, sandbox):
    result = await assistant.call("wave_get_report", report="cash_flow")
    earlier = await assistant.call("wave_get_report", report="cash_flow", endDate="2020-06-30")
    assert (result["startDate"], result["endDate"]) == (f"{sandbox.today.year}-01-01", str(sandbox.today))
    assert earlier["startDate"] == "2020-01-01"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"report": "balance_sheet", **MARCH}, "startDate can't be used with balance_sheet"),
        ({"report": "balance_sheet", "asOf": "2026-03-31", "period": "2026-02"}, "period can't be used with asOf"),
        ({"report": "cash_flow", "period": "2026-02", **MARCH}, "can't be used with period"),
        ({"report": "profit_and_loss", "asOf": "2026-03-31"}, "asOf can't be used"),
        ({"report": "aged_payables", "basis": "cash"}, "basis can't be used"),
        ({"report": "sales_tax", "startDate": "2026-04-01", "endDate": "2026-03-01"}, "Swap the dates"),
    ],
)
async def test_an_argument_that_does_not_apply_is_refused(assistant, sandbox, arguments, complaint):
    assert complaint in await assistant.error("wave_export_report", **arguments)
    assert not sandbox.requests_to("reports")


async def test_a_long_report_keeps_its_total_and_says_what_it_left_out(assistant, books):
    for number in range(230):
        books.add_invoice(f"Customer {number}", "10.00", date="2026-03-02")
    result = await assistant.call("wave_get_report", report="income_by_customer", **MARCH)
    assert "2300.00" in rows_of(result)[-1] and "wave_export_report" in result["note"]


async def export(assistant, file_format, report="income_by_customer", **more):
    result = await assistant.call("wave_export_report", report=report, format=file_format, **MARCH, **more)
    return Path(result["path"])


async def test_csv_has_waves_layout_and_never_overwrites(assistant, march):
    first, second = [await export(assistant, "csv", "profit_and_loss", detail="detailed") for _ in range(2)]

    assert first != second
    assert first.read_bytes().startswith(
        b"Profit and Loss\r\nJuniper Bindery (Demo)\r\nDate Range: 2026-03-01 to 2026-03-31\r\n"
        b'Report Type: Accrual (Paid & Unpaid)\r\n""\r\nACCOUNT NUMBER,ACCOUNTS,"Mar 01, 2026 to Mar 31, 2026"\r\n'
        b',Income,\r\n,Sales,"$4,200.00"\r\n'
    )
    assert b",Meals,-$14.44\r\n" in first.read_bytes()


@pytest.fixture
def strangers(books):
    for name in (*NAMES, "=1+1", '#panic("x") *bold* <b>'):
        books.add_invoice(name, "1234.50", date="2026-03-02")


async def test_csv_keeps_names_and_runs_no_formula(assistant, strangers):
    content = (await export(assistant, "csv")).read_bytes()
    names = {row[0] for row in csv.reader(io.StringIO(content.decode("utf-8-sig")))}
    assert content.startswith(b"\xef\xbb\xbf") and {*NAMES, "'=1+1"} <= names


async def test_xlsx_has_numbers_for_amounts_and_text_for_the_rest(assistant, strangers):
    path = await export(assistant, "xlsx")
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    rows = {row[0]: row[1] for row in sheet.to_python()}
    assert all(rows[name] == 1234.5 for name in (*NAMES, "=1+1"))
    with zipfile.ZipFile(path) as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


@requires("pdftotext")
async def test_pdf_keeps_every_script_and_reads_no_markup(assistant, strangers):
    text = pdf_text(await export(assistant, "pdf"))
    assert all(name in text for name in (*NAMES, '#panic("x") *bold* <b>', "$12,345.00"))


def pdf_text(path):
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True).stdout


async def test_a_character_that_no_font_has_is_refused_not_garbled(assistant, books):
    books.add_invoice("𓀀 Imports", "10.00", date="2026-03-02")
    error = await assistant.error("wave_export_report", report="income_by_customer", format="pdf", **MARCH)
    assert "𓀀" in error or "13000" in error
    assert "xlsx" in error


@pytest.mark.parametrize(
    ("report", "guessed", "spelt_out"),
    [
        ("profit_and_loss", {"period": "2026-03"}, MARCH),
        ("balance_sheet", {"period": "2026-Q1"}, {"asOf": "2026-03-31"}),
        ("aged_receivables", {"endDate": "2026-03-31"}, {"asOf": "2026-03-31"}),
    ],
)
async def test_a_report_takes_a_period_or_its_last_day(assistant, march, report, guessed, spelt_out):
    result = await assistant.call("wave_get_report", report=report, **guessed)

    assert result == await assistant.call("wave_get_report", report=report, **spelt_out)
