from decimal import Decimal

import pytest

from waveapps_mcp.books.report_tables import read_amount, read_section
from waveapps_mcp.wave.node import Node


@pytest.mark.parametrize(
    ("text", "currency", "amount"),
    [
        ("1000.00", "CAD", "1000"),
        ("$1,234.56", "CAD", "1234.56"),
        ("-$14.44", "CAD", "-14.44"),
        ("$-14.44", "CAD", "-14.44"),
        ("($12.00)", "CAD", "-12"),
        ("€1,234,567.00", "EUR", "1234567"),
        ("CHF 12.50", "CHF", "12.5"),
        ("12.50 kr", "SEK", "12.5"),
        ("₹1,23,456.00", "INR", "123456"),
        ("¥1,234", "JPY", "1234"),
        ("1.250", "KWD", "1.25"),
    ],
)
def test_amounts_as_wave_may_write_them(text, currency, amount):
    assert read_amount(text, currency).amount == Decimal(amount)


@pytest.mark.parametrize(
    "text",
    ["", "-", "4000", "100.00%", "3 invoices", "1 - 30", "€1.234", "1.234,56", "$12,34", "USD 5.00", "=1.00", "$5k"],
)
def test_anything_else_is_not_an_amount(text):
    assert read_amount(text, "EUR") is None


def table(*rows):
    return read_section(Node({"rows": [{"cells": [{"value": v} for v in row]} for row in rows]}, "report"), "CAD")


def test_an_account_number_is_text_and_a_blank_is_no_figure():
    (row,) = table([["4000.10"], "Sales", [], None, [None, "$5.00"], Decimal("2.50")]).rows
    assert row.wording == ["4000.10", "Sales"]
    assert {column: money.text for column, money in row.amounts.items()} == {4: "5.00", 5: "2.50"}


def test_a_count_beside_an_amount_becomes_its_note():
    (row,) = table(["Harbour Cafe", ["$320.00", "2 invoices"]]).rows
    assert (row.cells[1].amount.text, row.cells[1].note) == ("320.00", "2 invoices")
