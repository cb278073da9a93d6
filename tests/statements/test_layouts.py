"""Layouts that the samples lack. Each holds the same three transactions, unless it says otherwise."""
# Statement text is kept as the bank lays it out.
# ruff: noqa: E501

import io
from datetime import date
from decimal import Decimal

import pytest
import xlsxwriter
from reportlab.pdfgen.canvas import Canvas

from waveapps_mcp.statements.model import ReadOptions
from waveapps_mcp.statements.reader import read_statement

THREE = [("2026-03-02", "-1250"), ("2026-03-16", "2400.50"), ("2026-03-27", "-18.90")]


def pdf(*pages):
    """A page is a list of lines, and a line a list of (x, text). A negative x aligns the text's right edge."""
    canvas = Canvas(file := io.BytesIO())
    for page in pages:
        canvas.setFont("Helvetica", 9)
        for number, line in enumerate(page):
            for x, text in line:
                (canvas.drawString if x > 0 else canvas.drawRightString)(abs(x), 780 - 13 * number, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def xlsx(**sheets):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return file.getvalue()


UK_HEADINGS = [
    (40, "Date"),
    (110, "Payment type and details"),
    (-400, "Paid out"),
    (-470, "Paid in"),
    (-550, "Balance"),
]
LAYOUTS = {
    "french debit and credit": (
        "bank",
        "6131.60",
        """Compte courant n° 00012345678
Solde au 31/03/2026;6 131,60 €

Date opération;Date de valeur;Libellé;Débit euros;Crédit euros
02/03/2026;03/03/2026;PRLV Société Générale d'Électricité;-1 250,00;
16/03/2026;16/03/2026;VIR Hélène Lefèvre;;+2 400,50
27/03/2026;28/03/2026;CB Crêperie à côté;-18,90;
""".encode("cp1252"),
    ),
    "dutch af and bij": (
        "bank",
        "6131.60",
        """"Datum";"Naam / Omschrijving";"Rekening";"Tegenrekening";"Code";"Af Bij";"Bedrag (EUR)";"Mutatiesoort";"Saldo na mutatie"
"20260302";"Huur";"NL00BANK01";"NL00BANK02";"IC";"Af";"1250,00";"Incasso";"3750,00"
"20260316";"Klant";"NL00BANK01";"NL00BANK03";"OV";"Bij";"2400,50";"Overschrijving";"6150,50"
"20260327";"Bakker";"NL00BANK01";"";"BA";"Af";"18,90";"Betaalautomaat";"6131,60"
""",
    ),
    "german soll and haben": (
        "bank",
        "6131.60",
        """Buchungstag;Valuta;Empfänger;Verwendungszweck;Währung;Umsatz;
02.03.2026;02.03.2026;Hausverwaltung;Miete;EUR;1.250,00;S
16.03.2026;16.03.2026;Kunde;RE 12;EUR;2.400,50;H
27.03.2026;27.03.2026;Bäcker;;EUR;18,90;S

01.03.2026;;;Anfangssaldo;EUR;5.000,00;H
31.03.2026;;;Endsaldo;EUR;6.131,60;H
""",
    ),
    "spanish": (
        "bank",
        "6131.60",
        """F. Operación;F. Valor;Concepto;Importe;Divisa;Saldo
02-mar-2026;03-mar-2026;Alquiler;−1.250,00;EUR;3.750,00
16-mar-2026;16-mar-2026;Cliente;2.400,50;EUR;6.150,50
27-mar-2026;27-mar-2026;Café;−18,90;EUR;6.131,60
""",
    ),
    "italian": (
        "bank",
        None,
        """Data contabile\tData valuta\tEntrate\tUscite\tDescrizione\tStato
02/03/2026\t02/03/2026\t\t1.250,00\tAffitto\tContabilizzato
16/03/2026\t16/03/2026\t2.400,50\t\tBonifico\tContabilizzato
27/03/2026\t27/03/2026\t\t18,90\tBar\tContabilizzato
30/03/2026\t30/03/2026\t\t7,00\tBar\tIn attesa
Totale\t\t2.400,50\t1.268,90\t\t
""".encode("utf-16"),
    ),
    "portuguese": (
        "bank",
        "6131.60",
        """Data;Histórico;Docto.;Valor (R$);Saldo (R$)
01/03/2026;SALDO ANTERIOR;;;5.000,00 C
02/03/2026;Aluguel;000123;1.250,00 D;3.750,00 C
16/03/2026;PIX recebido;000124;2.400,50 C;6.150,50 C
27/03/2026;Padaria;000125;18,90 D;6.131,60 C
""",
    ),
    "swedish": (
        "bank",
        "6131.60",
        """Bokföringsdag;Transaktionsdag;Text;Belopp;Saldo
2026-03-02;2026-02-28;Hyra;-1 250,00 kr;3 750,00 kr
2026-03-16;2026-03-16;Kund;2 400,50 kr;6 150,50 kr
2026-03-27;2026-03-26;Fika;-18,90 kr;6 131,60 kr
""",
    ),
    "norwegian": (
        "bank",
        None,
        """Dato;Forklaring;Rentedato;Ut fra konto;Inn på konto
02.03.2026;Husleie;03.03.2026;1250;
16.03.2026;Kunde;16.03.2026;;2400,5
27.03.2026;Kaffe;28.03.2026;18,9;
""",
    ),
    "polish": (
        "bank",
        "6131.60",
        """#Data operacji;#Data księgowania;#Opis operacji;#Kwota;#Saldo po operacji;
2026-03-01;2026-03-02;Opłata za wynajęcie;-1 250,00 PLN;3 750,00 PLN;
2026-03-16;2026-03-16;Przelew przychodzący;2 400,50 PLN;6 150,50 PLN;
2026-03-26;2026-03-27;Zakup przy użyciu karty;-18,90 PLN;6 131,60 PLN;
;;;#Saldo końcowe;6 131,60 PLN;
""".encode("cp1250"),
    ),
    "swiss apostrophes": (
        "bank",
        "6131.60",
        """Datum;Buchungstext;Belastung CHF;Gutschrift CHF;Saldo CHF
02.03.26;Miete;1'250.00;;3'750.00
16.03.26;Kunde;;2'400.50;6'150.50
27.03.26;Kiosk;18.90;;6'131.60
""",
    ),
    "indian dr and cr": (
        "bank",
        "6131.60",
        """Sl No,Txn Date,Particulars,Chq No,Amount,Dr/Cr,Balance
1,02-Mar-26,RENT,000451,"1,250.00",DR,"3,750.00"
2,16-Mar-26,NEFT,,"2,400.50",CR,"6,150.50"
3,27-Mar-26,UPI,,18.90,DR,"6,131.60"
""",
    ),
    "fee beside the amount": (
        "bank",
        "6131.60",
        """Type,Started Date,Completed Date,Description,Amount,Fee,Currency,State,Balance
TRANSFER,2026-03-01 22:10:00,2026-03-02 08:00:00,Rent,-1248.00,2.00,GBP,COMPLETED,3750.00
TOPUP,2026-03-16 10:00:00,2026-03-16 10:00:01,Client,2400.50,0.00,GBP,COMPLETED,6150.50
CARD_PAYMENT,2026-03-20 10:00:00,,Hotel,-300.00,0.00,GBP,REVERTED,
CARD_PAYMENT,2026-03-26 10:00:00,2026-03-27 10:00:00,Cafe,-18.40,0.50,GBP,COMPLETED,6131.60
""",
    ),
    "card with cr marks and foreign amounts": (
        "card",
        None,
        """Date,Merchant,Foreign amount,Currency,Amount
2 March 2026,Airline,1450.00,EUR,"£1,250.00"
16 March 2026,Direct debit,,,"£2,400.50 CR"
27 March 2026,Cafe,24.00,USD,£18.90
""",
    ),
    "card with an owed balance and brackets": (
        "card",
        "-868.40",
        """Posted,Payee,Amount,Balance
"Mar 2, 2026",Airline,"$1,250.00","$3,250.00"
"Mar 16, 2026",Payment - thank you,"($2,400.50)",$849.50
"Mar 27, 2026",Cafe,$18.90,$868.40
""",
    ),
    "unknown language": (
        "bank",
        "6131.60",
        """Siku|Maelezo|Kutoka|Kuingia|Baki
02/03/2026|Kodi|1250.00||3750.00
16/03/2026|Mteja||2400.50|6150.50
27/03/2026|Chai|18.90||6131.60
""",
    ),
    "unsigned amounts with a balance": (
        "bank",
        "6131.60",
        """Date,Details,Amount,Balance
01/03/2026,Balance brought forward,,5000.00
02/03/2026,Rent,1250.00,3750.00
16/03/2026,Client,2400.50,6150.50
27/03/2026,Cafe,18.90,6131.60
""",
    ),
    "pending section": (
        "bank",
        None,
        """Pending transactions
Date,Description,Amount
03/30/2026,Hotel,300.00-
Posted transactions
Date,Description,Amount
03/02/2026,Rent,"1,250.00-"
03/16/2026,Client,"2,400.50"
03/27/2026,TOTAL,18.90-
""",
    ),
    "workbook": (
        "bank",
        "6131.60",
        xlsx(
            Notes=[["Exported on", date(2026, 4, 1)]],
            March=[
                ["Account activity"],
                ["Date", "Description", "Money out", "Money in", "Balance"],
                [date(2026, 3, 2), "Rent", 1250, None, 3750],
                [date(2026, 3, 16), "Client", None, 2400.5, 6150.5],
                [date(2026, 3, 27), "Cafe", 18.9, None, 6150.5 - 18.9],
            ],
        ),
    ),
    "xml ofx for a card": (
        "card",
        "-868.40",
        """<?xml version="1.0"?><?OFX OFXHEADER="200"?>
<OFX><CCSTMTRS><CURDEF>EUR</CURDEF><CCACCTFROM><ACCTID>1</ACCTID></CCACCTFROM><BANKTRANLIST>
<STMTTRN><TRNTYPE>DEBIT</TRNTYPE><DTPOSTED>20260302</DTPOSTED><TRNAMT>-1250,00</TRNAMT><NAME>Air</NAME></STMTTRN>
<STMTTRN><DTPOSTED>20260316</DTPOSTED><TRNAMT>+2400,50</TRNAMT><PAYEE><NAME>Paid</NAME></PAYEE></STMTTRN>
<STMTTRN><DTPOSTED>20260327233000[-8:PST]</DTPOSTED><TRNAMT>-18,9</TRNAMT><MEMO><![CDATA[<b>]]></MEMO></STMTTRN>
</BANKTRANLIST><LEDGERBAL><BALAMT>-868,40</BALAMT><DTASOF>20260331</DTASOF></LEDGERBAL></CCSTMTRS></OFX>""",
    ),
    "pdf over two pages": (
        "bank",
        "6131.60",
        pdf(
            [
                [(40, "Statement period 1 March 2026 to 31 March 2026")],
                UK_HEADINGS,
                [(40, "01 Mar"), (110, "Balance brought forward"), (-550, "5,000.00")],
                [(40, "02 Mar"), (110, "DD Cedarlatch Holdings")],
                [(110, "Unit 4 rent"), (-400, "1,250.00"), (-550, "3,750.00")],
                [(110, "Balance carried forward"), (-550, "3,750.00")],
                [],
                [],
                [(280, "Page 1 of 2")],
            ],
            [
                UK_HEADINGS,
                [(110, "Balance brought forward"), (-550, "3,750.00")],
                [(40, "16 Mar"), (110, "Oxbow Kiln"), (-470, "2,400.50"), (-550, "6,150.50")],
                [(110, "Invoice 2207")],
                [(40, "27 Mar"), (110, "Cafe"), (-400, "18.90"), (-550, "6,131.60")],
            ],
        ),
    ),
    "pdf for a card": (
        "card",
        "-868.40",
        pdf(
            [
                [(40, "Opening/Closing Date 03/01/26 - 03/31/26")],
                [(40, "Previous Balance"), (-250, "$2,000.00")],
                [(40, "New Balance"), (-250, "$868.40"), (300, "Payment due 04/25/26")],
                [],
                [(40, "Trans"), (90, "Post")],
                [(40, "Date"), (90, "Date"), (140, "Description"), (-550, "Amount")],
                [(40, "02/27"), (90, "03/02"), (140, "LARKMOOR AIR"), (-550, "1,250.00")],
                [(140, "1,100.00 EUR at 1.1364")],
                [(40, "03/16"), (90, "03/16"), (140, "PAYMENT THANK YOU"), (-550, "-2,400.50")],
                [(40, "03/26"), (90, "03/27"), (140, "CAFE 12"), (-550, "18.90")],
                [(140, "Total fees charged in 2026"), (-550, "$95.00")],
            ]
        ),
    ),
    "pdf in sections": (
        "bank",
        "6131.60",
        pdf(
            [
                [(40, "March 1, 2026 through March 31, 2026")],
                [(40, "Beginning Balance"), (-300, "$5,000.00")],
                [(40, "Ending Balance"), (200, "3"), (-300, "$6,131.60")],
                [],
                [(40, "DEPOSITS AND ADDITIONS")],
                [(40, "DATE"), (100, "DESCRIPTION"), (-550, "AMOUNT")],
                [(40, "03/16"), (100, "Oxbow Kiln"), (-550, "$2,400.50")],
                [(40, "Total Deposits and Additions"), (-550, "$2,400.50")],
                [(40, "ELECTRONIC WITHDRAWALS")],
                [(40, "DATE"), (100, "DESCRIPTION"), (-550, "AMOUNT")],
                [(40, "03/02"), (100, "Rent"), (-550, "$1,250.00")],
                [(40, "03/27"), (100, "03/26 Cafe"), (-550, "18.90")],
                [(40, "DAILY ENDING BALANCE")],
                [(40, "DATE"), (-200, "AMOUNT"), (300, "DATE"), (-550, "AMOUNT")],
                [(40, "03/02"), (-200, "3,750.00"), (300, "03/16"), (-550, "6,150.50")],
            ]
        ),
    ),
    "pdf without headings": (
        "bank",
        "6131.60",
        pdf(
            [
                [(40, f"{day} {text}"), (x, amount), (-550, balance)]
                for day, text, x, amount, balance in [
                    ("02.03.2026", "Miete", -400, "1.250,00", "3.750,00"),
                    ("16.03.2026", "Kunde", -470, "2.400,50", "6.150,50"),
                    ("27.03.2026", "Kiosk", -400, "18,90", "6.131,60"),
                ]
            ]
        ),
    ),
}


def figures(statement):
    return sorted((str(line.date), line.amount) for line in statement.lines)


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout_is_read_without_options(name):
    kind, closing, source = LAYOUTS[name]
    statement = read_statement(source, kind)
    assert figures(statement) == [(day, Decimal(amount)) for day, amount in THREE]
    assert (statement.closing and statement.closing.amount) == (closing and Decimal(closing))
    assert all(line.description for line in statement.lines)


def test_japanese_yen_have_thousands_and_no_decimals():
    text = '日付,摘要,お支払金額,お預り金額,差引残高\n2026年3月2日,家賃,"125,000",,"375,000"\n2026年3月16日,振込 カ）ヤマダ,,"24,500","399,500"\n'
    statement = read_statement(text.encode("cp932"), "bank")
    assert figures(statement) == [("2026-03-02", -125000), ("2026-03-16", 24500)]
    assert statement.lines[0].description == "家賃"


def test_wrapped_pdf_descriptions_are_joined():
    lines = read_statement(LAYOUTS["pdf over two pages"][2], "bank").lines
    assert [(line.page, line.description) for line in lines] == [
        (1, "DD Cedarlatch Holdings Unit 4 rent"),
        (2, "Oxbow Kiln Invoice 2207"),
        (2, "Cafe"),
    ]


def test_accented_text_survives_an_old_encoding():
    assert read_statement(LAYOUTS["french debit and credit"][2], "bank").lines[1].description == "VIR Hélène Lefèvre"
    assert read_statement(LAYOUTS["polish"][2], "bank").lines[0].description == "Opłata za wynajęcie"


def test_dates_without_a_year_cross_new_year():
    text = "Date,Description,Amount\nDec 30,Rent,-5.00\nJan 2,Cafe,-6.00\n"
    assert figures(read_statement(text, "bank", ReadOptions(year=2026))) == [("2025-12-30", -5), ("2026-01-02", -6)]
