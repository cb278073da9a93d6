"""Designs of real statements, cut down. Each holds the same three lines, which take a balance from 100 to 98."""

from decimal import Decimal

import pytest

from tests.statements.test_layouts import pdf
from tests.statements.test_misreadings import PAIR, PERIOD, SINGLE, page
from waveapps_mcp.core.errors import ConnectorError
from waveapps_mcp.statements import pdf_lines
from waveapps_mcp.statements.model import ReadOptions
from waveapps_mcp.statements.pdf_words import Page, Word
from waveapps_mcp.statements.reader import read_statement

pytestmark = pytest.mark.usefixtures("pdfs_parsed_in_this_process")

LINES = [("2026-03-02", -5), ("2026-03-16", 9), ("2026-03-31", -6)]
BALANCES = ("Opening balance||100.00", "Closing balance||98.00", "", "")
TOP = page(PERIOD, *BALANCES)
ROWS = ("2 Mar|Rent|-5.00", "16 Mar|Oxbow|9.00", "31 Mar|Cafe|-6.00")
APART = ("", "", "", "Interest", "Interest charge||-6.00", "Total interest||-6.00")
DEPOSITS = page("Deposits", SINGLE, "16 Mar|Oxbow|9.00", "", "", "")
CHEQUES = page(
    "Checks",
    "Date|Check|Amount|Date|Check|Amount",
    "2 Mar|101|5.00|31 Mar|102|6.00",
    columns=(40, 100, -220, 300, 360, -480),
)
DESIGNS = {
    "cheques side by side": [TOP + DEPOSITS + CHEQUES],
    "interest apart, with no date": [TOP + page(SINGLE, *ROWS[:2], *APART)],
    "interest on the last row, with no date": [TOP + page(SINGLE, *ROWS[:2], "|Interest|-6.00")],
    "one section signed and one not": [
        TOP + page("Withdrawals", SINGLE, "2 Mar|Rent|5.00", "", "", "", "Other activity", SINGLE, *ROWS[1:])
    ],
    "a summary after the table, and page numbers": [
        page(PERIOD, SINGLE, *ROWS, "", "1 / 2"),
        page("Opening balance||100.00", "Outgoing||-11.00", "Incoming||9.00", "Closing balance||98.00", "2 / 2"),
    ],
    "balances under their labels": [
        page("Period|Opening balance|Closing balance", "1 Mar 2026 to 31 Mar 2026|100.00|98.00", columns=(40, 250, 400))
        + page("", "", SINGLE, *ROWS)
    ],
    "one stacked heading": [
        TOP
        + page("||Date", "Number|Description|Paid|Amount", columns=(40, 120, 300, -400))
        + page(*("7|{1}|{0}|{2}".format(*row.split("|")) for row in ROWS), columns=(40, 120, 300, -400))
    ],
    "no heading over the dates": [TOP + page("Detail|*Indicates posting date|Amount", *ROWS)],
    "dates broken in two": [TOP + page(SINGLE, "02|Rent|-5.00", "Mar", "16|Oxbow|9.00", "Mar", "31|Cafe|-6.00", "Mar")],
    "dots that lead to the amount": [
        TOP + page(PAIR, f"2 Mar|Rent{'.' * 105}|5.00", "16 Mar|Oxbow||9.00", "31 Mar|Cafe|6.00")
    ],
    "a sub-total, and stacked labels over the balances": [
        page(PERIOD, "Beginning|Ending", "balance|balance", "100.00|98.00", "", "", columns=(40, 250))
        + page(SINGLE, *ROWS[:2], "|Sub-total|4.00", ROWS[2])
    ],
    "a period with short years": [page("MAR 1/26 - MAR 31/26", *BALANCES, SINGLE, *ROWS)],
}


def figures(statement):
    return sorted((str(line.date), line.amount) for line in statement.lines)


@pytest.mark.parametrize("name", DESIGNS)
def test_design(name):
    statement = read_statement(pdf(*DESIGNS[name]), "bank")
    assert (figures(statement), statement.closing.amount) == (LINES, Decimal(98))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (page(PERIOD) + DEPOSITS + CHEQUES, "side by side"),
        (page(PERIOD, SINGLE, *ROWS[:2], *APART), "no balances show"),
        (TOP + page(SINGLE, "2 Mar|Rent|-4.00", ROWS[1], *APART), "a row is missing or misread"),
    ],
)
def test_a_reading_that_the_balances_do_not_bear_out_is_refused(lines, cause):
    with pytest.raises(ConnectorError, match=cause):
        read_statement(pdf(lines), "bank")


@pytest.mark.parametrize("title", [("", "", "Money going elsewhere", SINGLE), ("|Withdrawals",)])
def test_a_section_does_not_inherit_the_direction_of_the_one_above(title):
    lines = page(PERIOD, "Deposits", SINGLE, "16 Mar|Oxbow|9.00", *title, "2 Mar|Rent|5.00")
    with pytest.raises(ConnectorError, match="only some sections"):
        read_statement(pdf(lines), "bank", ReadOptions(positive_is="in"))


def test_a_fee_that_is_only_mentioned_is_no_line():
    assert figures(read_statement(pdf(TOP + page(SINGLE, *ROWS, "", "", "", "Monthly fee||4.00")), "bank")) == LINES


@pytest.mark.parametrize("left", [-200, 400])
def test_a_panel_with_lines_of_its_own_is_kept_out_of_the_table(monkeypatch, left):
    table = [(100 + 16 * n, (40, 120, 300), row) for n, row in enumerate((PERIOD, SINGLE, *ROWS))]
    panel = ["Account summary", "Opening balance|100.00", "Limit|900.00", "Due|20 Apr 2026", "Closing balance|98.00"]
    words = [
        Word(text, x, x + 4 * len(text), top, top + 8)
        for top, columns, row in table + [(119 + 11 * n, (left, left + 100), row) for n, row in enumerate(panel)]
        for x, text in zip(columns, row.split("|"), strict=False)
    ]
    monkeypatch.setattr(pdf_lines, "read_pages", lambda data: [Page(words, is_scan=False)])

    statement = read_statement(b"%PDF-", "bank")

    assert [line.description for line in statement.lines] == ["Rent", "Oxbow", "Cafe"]
    assert (figures(statement), statement.closing.amount) == (LINES, Decimal(98))
