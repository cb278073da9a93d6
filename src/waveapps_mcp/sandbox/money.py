"""Currencies, rounding and the ways in which Wave writes an amount."""

from decimal import ROUND_HALF_UP, Decimal
from functools import cache

from iso4217 import Currency

ZERO = Decimal(0)
ONE = Decimal(1)

_KNOWN = {
    "AUD": ("$", "Australian dollar"),
    "CAD": ("$", "Canadian dollar"),
    "EUR": ("€", "Euro"),
    "GBP": ("£", "Pound sterling"),
    "JPY": ("¥", "Yen"),
    "USD": ("$", "United States dollar"),
}
_VALUE_IN_CAD = {"AUD": "0.90", "EUR": "1.48", "GBP": "1.72", "JPY": "0.0091", "USD": "1.35"}


def symbol(currency: str) -> str:
    return _KNOWN.get(currency, ("", currency))[0]


def currency_name(currency: str) -> str:
    return _KNOWN.get(currency, ("", currency))[1]


@cache
def exponent(currency: str) -> int:
    try:
        return int(Currency(currency).exponent or 0)
    except ValueError:  # Wave keeps some retired codes.
        return 2


@cache
def _unit(currency: str) -> Decimal:
    return ONE.scaleb(-exponent(currency))


def rounded(amount: Decimal, currency: str) -> Decimal:
    return amount.quantize(_unit(currency), ROUND_HALF_UP)


def to_places(amount: Decimal, places: int) -> Decimal:
    return amount.quantize(ONE.scaleb(-places), ROUND_HALF_UP)


@cache
def market_rate(source: str, target: str) -> Decimal:
    """An invented, constant exchange rate."""
    return to_places(Decimal(_VALUE_IN_CAD.get(source, 1)) / Decimal(_VALUE_IN_CAD.get(target, 1)), 6).normalize()


def plain(amount: Decimal) -> str:
    """Text with trailing zeros dropped: "25", "2.5", "0"."""
    return f"{amount.normalize() + 0:f}"


def display(amount: Decimal, currency: str) -> str:
    """Text as a report shows it: "-$1,234.50"."""
    return f"{'-' if amount < 0 else ''}{symbol(currency)}{rounded(abs(amount), currency):,f}"
