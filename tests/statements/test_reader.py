"""Files saved in other ways, files that need an answer, and files that must be refused."""

import calendar
import csv
import io
import re
import zipfile
from decimal import Decimal

import pytest
import xlsxwriter

from tests.statements.test_layouts import figures, pdf, xlsx
from tests.statements.test_samples import READABLE, SAMPLES, assert_reads_as
from waveapps_mcp.core.errors import Ambiguous, InvalidInput
from waveapps_mcp.statements import pdf_words
from waveapps_mcp.statements.model import MAX_BYTES, ReadOptions
from waveapps_mcp.statements.reader import read_statement

HEADER = "Date,Description,Amount\n"


def each_cell(pattern, replacement):
    return lambda rows: [[re.sub(pattern, replacement, cell) for cell in row] for row in rows]


RESAVED = {
    "upper case": lambda rows: [[cell.upper() for cell in row] for row in rows],
    "title rows": lambda rows: [["Activity report"], [], ["# Exported: 2026-12-01"], *rows],
    "empty rows": lambda rows: [each for row in rows for each in (row, ["", ""])],
    "brackets": each_cell(r"^-([\d,]+\.\d+)$", r"(\1)"),
    "trailing minus": each_cell(r"^-([\d,]+\.\d+)$", r"\1-"),
    "typographic minus": each_cell(r"^-", "−"),
    "decimal comma": each_cell(r"^(-?\d+),?(\d*)\.(\d+)$", r"\1\2,\3"),
    "day first": each_cell(r"^(\d\d?)/(\d\d?)/(\d{4})$", r"\2.\1.\3"),
    "cheque numbers as figures": each_cell(r"^1088$", "1,088"),
}


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("name", [name for name in READABLE if name.endswith(".csv") and "sparkasse" not in name])
def test_resaved_sample_reads_the_same(name, change):
    rows = list(csv.reader(io.StringIO((SAMPLES / name).read_text("utf-8-sig"))))
    csv.writer(text := io.StringIO(), delimiter=";\t"[len(change) % 2]).writerows(RESAVED[change](rows))
    assert_reads_as(name, text.getvalue())


@pytest.mark.parametrize("month", range(1, 13))
def test_month_abbreviations(month):
    text = f"{HEADER}5 {calendar.month_abbr[month]} 2026,Rent,-1.00\n"
    assert read_statement(text, "bank").lines[0].date.month == month


ROWS = [["Date", "Description", "Amount"], ["2026-03-02", "Rent", -5]]
OFX = "<STMTRS><CURDEF>USD<ACCTID>{}<STMTTRN><DTPOSTED>20260302<TRNAMT>{}</STMTTRN></STMTRS>"


@pytest.mark.parametrize(
    ("source", "option", "answer", "amounts"),
    [
        (HEADER + "2026-03-02,Rent,5.00\n2026-03-03,Cafe,6.00", "positive_is", "out", "-5 -6"),
        ("Date;Text;Amount\n2026-03-02;Rent;-1.234", "decimal_mark", "comma", "-1234"),
        (HEADER + "Mar 2,Rent,-5.00", "year", 2026, "-5"),
        ("2026-03-02,Rent,5.00,\n2026-03-03,Client,,6.00", "out_column", "3", "-5 6"),
        ("2026-03-02,Rent,-5.00,-7.00\n2026-03-03,Client,6.00,9.00", "amount_column", "4", "-7 9"),
        ("2026-03-02,2026-03-03,Rent,-5.00", "date_column", "2", "-5"),
        ("Date,Text,Amount,VAT,Net\n2026-03-02,Rent,-6.00,-1.00,-5.00", "amount_column", "amount", "-6"),
        (HEADER + "2026-03-02,Client deposit,-9.00\n2026-03-03,Monthly fee,6.00", "positive_is", "out", "9 -6"),
        ("Date,Text,Amount,Fee\n2026-03-02,Rent,-5.00,1.00", "fees", "separate", "-6"),
        ("Date,Text,Amount,Currency\n2026-03-02,Rent,-5.00,EUR\n2026-03-03,Cafe,-6,USD", "currency", "usd", "-6"),
        ("Date,Text,CAD$,USD$\n2026-03-02,Rent,-5.00,\n2026-03-03,Cafe,,-6.00", "currency", "CAD", "-5"),
        ("Account,Date,Text,Amount\n9001,2026-03-02,A,-5.00\n9002,2026-03-03,B,-6.00", "account", "02", "-6"),
        (f"Account 9001\n{HEADER}2026-03-02,A,-5.00\nAccount 9002\n{HEADER}2026-03-03,B,-6", "account", "9001", "-5"),
        (f"<OFX>{OFX.format(11, -5)}{OFX.format(22, -6)}</OFX>", "account", "22", "-6"),
        (xlsx(March=ROWS, April=[ROWS[0], ["2026-04-02", "Rent", -7]]), "sheet", "april", "-7"),
        ("Date,Text,Amount,Balance\n2026-03-02,A,-5,95\n2026-03-03,B,-6,80", "balance_column", "none", "-5 -6"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_question_names_the_option_that_settles_it(source, option, answer, amounts):
    with pytest.raises(Ambiguous, match=f"Set <{option}> to"):
        read_statement(source, "bank", spell="<{}>".format)
    statement = read_statement(source, "bank", ReadOptions(**{option: answer}))
    assert [amount for _, amount in figures(statement)] == [Decimal(each) for each in amounts.split()]


@pytest.mark.parametrize(
    "row",
    [
        "2026-03-03,Cafe,about 6.00",
        "2026-03-03,Cafe,",
        "2026-02-31,Cafe,-6.00",
        ",Cafe,-6.00",
        "2026-03-03,Cafe,-1,234.00",
        "2026-03-03,Cafe,12,-6.00",
        "2026-03-03;Cafe;-6.00",
        '2026-03-03,"Cafe,-6.00',
    ],
)
def test_faulty_row_is_named_and_never_dropped(row):
    with pytest.raises(InvalidInput, match="row 3"):
        read_statement(f"{HEADER}2026-03-02,Rent,-5.00\n{row}\n2026-03-04,Fuel,-7.00\n2026-03-05,Fee,-8.00\n", "bank")


def test_oldest_row_needs_its_amount_even_with_a_running_balance():
    with pytest.raises(InvalidInput, match="row 1"):
        read_statement((SAMPLES / "td-chequing.csv").read_bytes().replace(b"1469.00", b""), "bank")


def test_a_footer_must_show_that_it_is_one():
    rows = HEADER + "2026-03-02,NEW BALANCE,-5.00\n2026-03-03,Client,7.00\n"
    assert len(read_statement(rows + ",Net change,2.00", "bank").lines) == 2
    with pytest.raises(InvalidInput, match="row 4"):
        read_statement(rows + "Tuesday,,9.00", "bank")


def test_rows_that_are_not_lines_are_reported():
    statement = read_statement((SAMPLES / "paypal-activity.csv").read_bytes(), "bank")
    assert [(row.row, row.reason) for row in statement.skipped] == [(1, "header"), (4, "memo: it moves no money")]
    assert (statement.opening.amount, statement.currency) == (140, "USD")
    assert statement.lines[0].bank_id == "0AA00000AA0000001"


def test_scanned_pdf_and_truncated_ofx_are_refused():
    with pytest.raises(InvalidInput, match="scanned"):
        read_statement(pdf([]), "bank")
    with pytest.raises(InvalidInput, match="cut short"):
        read_statement((SAMPLES / "checking-sgml.ofx").read_bytes()[:900], "bank")


def test_pdf_amount_outside_its_column_is_named():
    headings = [(40, "Date"), (110, "Description"), (-550, "Amount")]
    rent = [(40, "2026-03-02"), (110, "Rent"), (-550, "-5.00")]
    with pytest.raises(InvalidInput, match="page 1, line 3"):
        read_statement(pdf([headings, rent, [(40, "2026-03-03"), (110, "Cafe -6.00")]]), "bank")


def test_limits():
    with pytest.raises(InvalidInput, match="20 MB"):
        read_statement(b"0" * (MAX_BYTES + 1), "bank")
    with pytest.raises(InvalidInput, match="100,000 lines"):
        read_statement(HEADER + "2026-03-02,A,-1\n" * 102_000, "bank")
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(160 << 20))
    with pytest.raises(InvalidInput, match="unpacks to more than"):
        read_statement(bomb.getvalue(), "bank")
    with xlsxwriter.Workbook(sparse := io.BytesIO()) as book:
        book.add_worksheet().write("XFD1048576", 1)
    with pytest.raises(InvalidInput, match="beyond column"):
        read_statement(sparse.getvalue(), "bank")


def test_a_pdf_that_refers_to_itself_is_refused_and_does_not_hang(monkeypatch):
    monkeypatch.setattr(pdf_words, "PAGE_SECONDS", 1.5)
    looping = b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog /Pages 2 0 R >>\nendobj\n2 0 obj\n2 0 R\nendobj\n"

    with pytest.raises(InvalidInput, match="damaged"):
        read_statement(looping + b"trailer\n<< /Root 1 0 R >>\n", "bank")


def test_a_pdf_of_endless_height_is_refused():
    endless = re.sub(rb"(/MediaBox \[ 0 0 [\d.]+ )", rb"\g<1>" + b"9" * 400, pdf([[(40, "Date")]]))
    with pytest.raises(InvalidInput, match="damaged"):
        read_statement(endless, "bank")


def test_a_pdf_of_too_many_pages_is_refused():
    with pytest.raises(InvalidInput, match="more than 200 pages"):
        read_statement(pdf(*[[]] * 201), "bank")
