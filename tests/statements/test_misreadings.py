"""Files that invite a wrong reading."""

import gc
from decimal import Decimal

import pytest

from tests.statements.test_layouts import figures, pdf
from waveapps_mcp.core.errors import Ambiguous, InvalidInput
from waveapps_mcp.statements.model import ReadOptions
from waveapps_mcp.statements.reader import read_statement

pytestmark = pytest.mark.usefixtures("pdfs_parsed_in_this_process")


def table(header, *rows):
    """Each row gets a date, from 13 March on."""
    return "\n".join([f"Date,{header}", *(f"2026-03-{13 + index},{row}" for index, row in enumerate(rows))])


def amounts(statement):
    return " ".join(f"{line.amount.normalize():f}" for line in statement.lines)


OFX = "<STMTTRN><DTPOSTED>20260302<TRNAMT>{}<NAME>{}</STMTTRN>"
BANK = {
    "a shop named like a balance": (table("Payee,Memo,Amount", "NEW BALANCE 118,Card 1,-5", "Cafe,Card 1,-6"), "-5 -6"),
    "a transfer named like a balance": (table("Text,Betrag", "Übertrag,-5", "Miete,-6"), "-5 -6"),
    "a charge named like a total": (table("Text,Amount", "Rent,-5", "TOTAL CHARGES,-6", "Client,9"), "-5 -6 9"),
    "dated totals": (table("Text,Amount", "Fee,-5", "Client,9", "Total fees,-5", "Total credits,9"), "-5 9"),
    "no charges beside the amount": (table("Dr/Cr,Amount,Charges", "DR,5.00,0.00", "CR,9.00,0.00"), "-5 9"),
    "a processor's payments and refunds": (table("Type,Text,Amount", "Payment,A,9", "Refund,B,-5"), "9 -5"),
    "net before and after fees": (table("Net Total,Fees,Collected,Net Sales", "8,-1,9,7", "-5,0,-5,-4"), "8 -5"),
    "a category that sounds pending": (table("Text,Category,Amount", "Fee,Processing,-5", "B,Sales,9"), "-5 9"),
    "statuses of two words": (
        table("Text,Status,Amount", "A,Pending approval,-4", "B,Payment declined,-7", "C,Posted,-5"),
        "-5",
    ),
    "amount in and amount out": (table("Text,Amount In,Amount Out", "A,,5.00", "B,9.00,"), "-5 9"),
    "whole payments and receipts": (table("Text,Payments,Receipts", "A,5,", "B,,9"), "-5 9"),
    "placeholders in the unused column": (table("Text,Debit,Credit", "A,5.00,N/A", "B,null,9.00"), "-5 9"),
    "a balance of zero throughout": (table("Text,Amount,Balance", "A,-5,0", "B,-6,0"), "-5 -6"),
    "a row that reads like a header": ("Date,Text,Amount,Ccy\n46090,DAY SPA,-5.00,USD\n46091,B,9.00,USD", "-5 9"),
    "dates with thousands": ('Date,Text,Amount\n"20,260,313",A,-5', "-5"),
    "a summary below the table": (
        table("Text,Amount", "A,-5.00", "B,-6.00") + "\n\nOpening,,Debits\n45000.50,,11.50\nMade on:,2026-04-02,",
        "-5 -6",
    ),
    "balances among ofx transactions": (
        f"<OFX>{OFX.format(100, 'Saldo Anterior')}{OFX.format(-5, 'NEW BALANCE')}{OFX.format(95, 'Saldo')}</OFX>",
        "-5",
    ),
}
CARD = {
    "a column that marks only credits": (table("Text,Amount,", "A,5.00,", "B,9.00,CR", "C,6.00,"), "-5 9 -6"),
    "unsigned interest": (table("Type,Text,Amount", "Purchase,A,5", "Payment,B,9", "Interest,C,1"), "-5 9 -1"),
    "billed and original amounts": (
        table("Amount,Currency,Billing Amount,Billing Currency", "5,USD,7,CAD", "6,CAD,6,CAD", "2,CAD,2,CAD"),
        "-7 -6 -2",
    ),
}


@pytest.mark.parametrize("name", BANK | CARD)
def test_amounts(name):
    source, expected = (BANK | CARD)[name]
    assert amounts(read_statement(source, "card" if name in CARD else "bank")) == expected


@pytest.mark.parametrize(
    "source",
    [
        "20260302\t100,00\t95,00\t-5,00\tA\n20260303\t95,00\t104,00\t9,00\tB\n20260304\t104,00\t98,00\t-6,00\tC",
        table("Text,Balance before,Amount,Balance after", "A,100,-5,95", "B,95,9,104", "C,104,-6,98"),
        table("Text,Amount,Ending Balance", "A,-5,", "B,9,", "C,-6,") + "\n,,,98.00",
        "Statement as at:,31 Mar 2026\nLedger Balance:,98.00\n" + table("Text,Amount", "A,-5", "B,9", "C,-6"),
        "Ledger Balance : 98.00 as of 20260331\n" + table("Text,Amount", "A,-5", "B,9", "C,-6"),
        "Date,Amount,Balance\n2026-03-01,,100\n2026-03-02,-5,95\n2026-03-03,9,104\n2026-03-04,-6,98",
    ],
)
def test_closing_balance(source):
    statement = read_statement(source, "bank")
    assert (amounts(statement), statement.closing.amount) == ("-5 9 -6", 98)


@pytest.mark.parametrize(
    "source",
    [
        table("Amount,Dr/Cr,Balance,Dr/Cr", "5,DR,3,CR", "9,CR,12,CR", "114,DR,102,DR"),
        table("Amount,Dr/Cr,Balance", "5,DR,-3", "9,CR,-12", "114,DR,102"),
        table("Text,Umsatz,", "A,5,S", "B,9,H", "C,114,S", "Endsaldo,102,S"),
    ],
)
def test_an_overdraft_reverses_no_sign(source):
    statement = read_statement(source, "bank")
    assert (amounts(statement), statement.closing.amount) == ("-5 9 -114", -102)


def test_a_balance_that_rises_with_debits_is_asked_about():
    source = table("Debit,Credit,Balance", "5,,105", ",9,96")
    with pytest.raises(Ambiguous, match="outColumn"):
        read_statement(source, "bank")
    debt, ledger = (read_statement(source, "bank", ReadOptions(out_column=name)) for name in ("Debit", "Credit"))
    assert (amounts(debt), debt.closing.amount) == ("-5 9", -96)
    assert (amounts(ledger), ledger.closing.amount) == ("5 -9", 96)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (table("text,amount_cents", "A,-500"), "counts cents"),
        ("Date,Text,Amount\n15/03/69,A,-5", "not a date"),
        (table("Type,Text,Amount", "Purchase,A,5", "Payment,B,9", "Adjustment,C,1"), "'Adjustment' says neither"),
        ("Date,Date,Text,Amount\n2026-03-02,2026-03-03,A,-5", "dateColumn to 1 or 2"),
        ("Previous statement 14 Feb 2026\nDate,Text,Amount\n16 Feb,A,-5\n10 Mar,B,-6", "have no year"),
    ],
)
def test_refusal(source, message):
    with pytest.raises(InvalidInput, match=message):
        read_statement(source, "card")


def test_a_foreign_purchase_is_not_left_out_as_another_currency():
    source = table("Text,Amount,Currency,Card amount", "A,-5,USD,-7", "B,-6,CAD,-6")
    with pytest.raises(Ambiguous, match="amountColumn"):
        read_statement(source, "bank", ReadOptions(currency="CAD"))
    assert amounts(read_statement(source, "bank", ReadOptions(currency="CAD", amount_column="5"))) == "-7 -6"


def test_a_payout_date_is_not_the_posting_date():
    statement = read_statement("Transaction Date,Payout Date,Amount\n2026-03-02,2026-03-04,-5", "bank")
    assert figures(statement) == [("2026-03-02", -5)]


def test_the_year_comes_from_the_later_of_two_statement_dates():
    source = "Previous statement 14 Feb 2026\nStatement date 14 Mar 2026\nDate,Text,Amount\n10 Mar,B,-6"
    assert figures(read_statement(source, "bank")) == [("2026-03-10", -6)]


def test_the_owner_is_left_out_of_descriptions():
    source = table("Zahlungspflichtige*r,Zahlungsempfänger*in,Betrag", "Ich,Bäcker,-5", "Kunde,Ich,9")
    assert [line.description for line in read_statement(source, "bank").lines] == ["Bäcker", "Kunde"]


def test_the_collector_runs_again_after_a_refusal():
    with pytest.raises(InvalidInput):
        read_statement("", "bank")
    assert gc.isenabled()


def page(*lines, columns=(40, 120, -400, -470, -550)):
    """Cells are split at bars."""
    return [[(x, text) for x, text in zip(columns, line.split("|"), strict=False) if text] for line in lines]


PERIOD = "Statement period 1 March 2026 to 31 March 2026"
PAIR, SINGLE = "Date|Description|Debit|Credit|Balance", "Date|Description|Amount"
# Each holds the same three transactions.
PDFS = {
    "amounts on each row's last line": [
        page(PERIOD, PAIR, "02 Mar|Rent", "|Unit 4|5.00||95.00", "|Oxbow", "|Kiln||9.00|104.00", "16 Mar|Cafe|6.00")
    ],
    "years that wrap": [
        page(SINGLE, "2 Mar|Rent|-5.00", "2026|Unit 4", "2 Mar|Oxbow|9.00", "2026|Kiln", "16 Mar|Cafe|-6.00", "2026")
    ],
    "footnote marks and a total that starts with a name": [
        page(PERIOD, SINGLE, "03/02/26*|Rent Unit 4|-5.00", "03/02/26|Oxbow Kiln|9.00 †", "03/16/26|Cafe|-6.00")
        + page("|A Smith: total transactions|-2.00")
    ],
    "a panel beside the table": [
        page(PERIOD, SINGLE, "2 Mar|Rent Unit 4|-5.00|Credit limit|$900.00", "|||Available|$800.00")
        + page("2 Mar|Oxbow Kiln|9.00", "16 Mar|Cafe|-6.00")
    ],
    "a foreign amount under ours, and totals in both columns": [
        page(PERIOD, PAIR, "2 Mar|Rent Unit 4|£5.00", "2 Mar|Oxbow Kiln||£9.00", "16 Mar|Cafe|£6.00", "||€7.00")
        + page("|Movements|£11.00|£9.00")
    ],
    "dates halfway down, under a date of printing": [
        page("4/1/26, 9:00 AM|My bank", SINGLE, "", "|Rent", "2 Mar 2026||-5.00", "|Unit 4"),
        page("4/1/26, 9:00 AM|My bank", SINGLE, "|Oxbow Kiln|9.00", "", "16 Mar 2026|Cafe|-6.00"),
    ],
    "dates over each day": [
        page("2 March 2026", "Rent Unit 4||-5.00", "Oxbow Kiln||+9.00", "16 March 2026", "Cafe||-6.00")
    ],
    "dates over each day, with its total": [
        page(SINGLE, "2 Mar 2026||4.00", "|Rent Unit 4|-5.00", "|Oxbow Kiln|9.00", "16 Mar 2026||-6.00", "|Cafe|-6.00")
    ],
    "dates under each row": [
        page("Rent Unit 4||-5.00", "2 March 2026", "", "Oxbow Kiln||9.00", "2 March 2026", "")
        + page("Cafe||-6.00", "16 March 2026")
    ],
    "a box of what is due, and reward points": [
        page("Payment Due Date||Minimum Amount Due", "20 Apr 2026||25.00", "", SINGLE, "2 Mar 2026|Rent Unit 4|-5.00")
        + page("2 Mar 2026|Oxbow Kiln|9.00", "16 Mar 2026|Cafe|-6.00", "", "", "Closing balance|820")
    ],
    "two dates and no heading for amounts": [
        page("Kontostand vom 31.03.2026", "Bu-Tag|Wert|Vorgang", columns=(40, 80, 120))
        + page("02.03.|01.03.|Rent Unit 4|5,00 S", "02.03.|02.03.|Oxbow Kiln|9,00 H", columns=(40, 80, 120, -550))
        + page("16.03.|15.03.|Cafe|6,00 S", columns=(40, 80, 120, -550))
    ],
}


@pytest.mark.parametrize("name", PDFS)
def test_pdf_design(name):
    statement = read_statement(pdf(*PDFS[name]), "bank")
    assert [(str(line.date), line.amount, line.description.removesuffix(" €7.00")) for line in statement.lines] == [
        ("2026-03-02", Decimal(-5), "Rent Unit 4"),
        ("2026-03-02", Decimal(9), "Oxbow Kiln"),
        ("2026-03-16", Decimal(-6), "Cafe"),
    ]
    assert statement.closing is None
