from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money, total, totals_by_currency


@pytest.mark.parametrize(
    ("amount", "currency", "text"),
    [
        ("25", "CAD", "25.00"),
        ("1234.5", "USD", "1234.50"),
        ("500", "JPY", "500"),
        ("5E+2", "JPY", "500"),
        ("1.5", "KWD", "1.500"),
        ("0.12345", "CAD", "0.12345"),
        ("-0.00", "CAD", "0.00"),
        ("10", "EEK", "10.00"),
    ],
)
def test_text_has_the_currencys_places_and_loses_no_digit(amount, currency, text):
    assert Money(Decimal(amount), currency).text == text


def test_halves_round_away_from_zero():
    assert [Money(Decimal(each), "CAD").rounded().text for each in ("0.125", "-0.125")] == ["0.13", "-0.13"]


@pytest.mark.parametrize(("amount", "currency"), [("4.999", "CAD"), ("500.5", "JPY")])
def test_a_typed_amount_finer_than_the_currency_is_refused(amount, currency):
    with pytest.raises(InvalidInput, match="decimal places"):
        Money.exact(Decimal(amount), currency)


def test_currencies_never_mix():
    cad, usd = Money(Decimal(1), "CAD"), Money(Decimal(1), "USD")
    for mix in (lambda: cad + usd, lambda: cad - usd, lambda: cad < usd, lambda: cad >= usd):
        with pytest.raises(InvalidInput, match="different currencies"):
            mix()


@given(st.lists(st.tuples(st.integers(-(10**12), 10**12), st.sampled_from(["CAD", "USD"]))))
def test_totals_are_exact_per_currency(cents):
    amounts = [Money(Decimal(each).scaleb(-2), currency) for each, currency in cents]
    for found in totals_by_currency(amounts):
        assert found.amount * 100 == sum(each for each, currency in cents if currency == found.currency)
        assert found == total((each for each in amounts if each.currency == found.currency), found.currency)
