"""Amounts as banks print them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import NamedTuple

lazy from iso4217 import Currency

from waveapps_mcp.core.money import decimal_places
from waveapps_mcp.statements.model import DecimalMark, Question, quoted

BLANKS = frozenset({"", "-", "--", "–", "—", "−", "N/A", "n/a", "NA", "null", "NULL"})

_SYMBOLS = {
    "€": "EUR",
    "EURO": "EUR",
    "£": "GBP",
    "円": "JPY",
    "₹": "INR",
    "₩": "KRW",
    "원": "KRW",
    "₺": "TRY",
    "TL": "TRY",
    "₽": "RUB",
    "₪": "ILS",
    "₱": "PHP",
    "₦": "NGN",
    "฿": "THB",
    "₴": "UAH",
    "₫": "VND",
    "ZŁ": "PLN",
    "KČ": "CZK",
    "FT": "HUF",
    "LEI": "RON",
    "R$": "BRL",
    "US$": "USD",
    "$US": "USD",
    "C$": "CAD",
    "CA$": "CAD",
    "$CA": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "S$": "SGD",
    "MX$": "MXN",
    # These stand for several currencies.
    "$": "$",
    "¥": "¥",
    "\\": "¥",
    "元": "¥",
    "KR": "kr",
    "FR": "fr",
    "RS": "rs",
    "R": "r",
    "RM": "rm",
    "RP": "rp",
}
_MARKS = {
    **dict.fromkeys(("CR", "C", "H", "BIJ", "CREDIT"), "credit"),
    **dict.fromkeys(("DR", "DB", "D", "S", "AF", "OD", "DEBIT"), "debit"),
}
_SPELLINGS = str.maketrans("−–—‐‑‒△▲’‘`", "--------'''", "\u200b\u200e\u200f\u202a\u202b\u202c\ufeff")
_PLAIN = re.compile(r"-?(?:\d{1,15}[.,]|[1-9]\d{0,2}(?:(?:,\d{3}){1,4}\.|(?:\.\d{3}){1,4},))\d\d", re.ASCII)
_PARTS = re.compile(r"(\D{0,12}?)([.,]?\d(?:[\d.,' ]{0,30}\d)?(?:E[+-]?0?\d)?)(?:[.,]--?|\.(?!\S))?(\D{0,12})")
_AFFIX = re.compile(r"[-+()]|[^-+()\s]+")
_NUMBER = {
    mark: re.compile(
        rf"(\d{{0,15}}|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}}){{1,4}}|[1-9]\d?(?:{group}\d\d){{1,4}}{group}\d{{3}})"
        rf"(?:{mark}(\d{{1,8}}))?(E[+-]?0?\d)?"
    )
    for mark, group in ((r"\.", ","), (",", r"\."))
}


class Printed(NamedTuple):
    """An amount under each decimal mark. The two differ only for the likes of 1,234."""

    point: Decimal
    comma: Decimal
    sign: str = ""  # As printed: "", "+", "-", "credit" or "debit".
    currency: str = ""

    def value(self, mark: DecimalMark) -> Decimal:
        return self.point if mark == "point" else self.comma


@cache
def _codes() -> frozenset[str]:
    return frozenset(currency.code for currency in Currency)


def currency_of(token: str) -> str:
    """The code for a code or symbol, a short stand-in for a shared symbol such as $, or nothing."""
    token = token.upper().rstrip(".")
    if token in _SYMBOLS:
        return _SYMBOLS[token]
    token = token.strip("$")
    return token if len(token) == 3 and token in _codes() else ""


def currency_named(text: str) -> str:
    """The currency in a header such as `Amount (EUR)` or `CAD$`."""
    for token in re.findall(r"[A-Za-z]+|[€£円₹원]|zł", text):
        # These codes are also everyday words.
        if len(code := currency_of(token)) == 3 and code not in ("ALL", "TOP", "TRY", "PEN", "CUP", "SOS", "MAD"):
            return code
    return ""


def is_sign_word(text: str) -> bool:
    return text.upper().rstrip(".") in _MARKS


def read_amount(text: str) -> Printed | None:
    if _PLAIN.fullmatch(text):
        value = Decimal(f"{text[:-3].replace(',', '').replace('.', '')}.{text[-2:]}")
        return Printed(value, value, "-" if text[0] == "-" else "")
    if len(text) > 50:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SPELLINGS)
    parts = _PARTS.fullmatch(text.strip("'=\" ").upper())
    if not parts or not (affixes := _read_affixes(parts[1], parts[3])):
        return None
    values = [
        Decimal(f"{re.sub(r'[^0-9]', '', found[1]) or 0}.{found[2] or ''}{found[3] or ''}")
        for pattern in _NUMBER.values()
        if parts[2].isascii() and (found := pattern.fullmatch(parts[2]))
    ]
    if not values:
        return None
    if affixes[0] in ("-", "debit"):
        values = [-value for value in values]
    return Printed(values[0], values[-1], *affixes)


def _read_affixes(before: str, after: str) -> tuple[str, str] | None:
    sign = word = currency = ""
    if before.count("(") + after.count("(") != after.count(")") + before.count(")"):
        return None
    for token in _AFFIX.findall(f"{before} {after}"):
        if token in "+-":
            if sign:
                return None
            sign = token
        elif token.rstrip(".") in _MARKS:
            word = _MARKS[token.rstrip(".")]
        elif found := currency_of(token):
            currency = max(currency, found, key=len)
        elif token not in "()":
            return None
    return word or ("-" if "(" in before and ")" in after else sign), currency


def settle_decimal_mark(cells: Iterable[str], currency: str | None) -> DecimalMark:
    """Which of point and comma is the decimal mark, judged by the amounts that can be read only one way."""
    marks: set[DecimalMark] = set()
    unclear: list[str] = []
    has_bare_number = False
    for cell in cells:
        digits = re.sub(r"^[^\d.,]+|\D+$", "", unicodedata.normalize("NFKC", cell))
        last = max(digits.rfind("."), digits.rfind(","))
        if last < 0:
            has_bare_number = has_bare_number or bool(digits.strip("0"))
        elif printed := read_amount(cell):
            if printed.point != printed.comma:
                unclear.append(cell)
                currency = currency or printed.currency
            else:
                is_grouping = digits.count(digits[last]) > 1
                marks.add("point" if (digits[last] == ".") != is_grouping else "comma")
    if len(marks) == 1 or not unclear:
        return marks.pop() if len(marks) == 1 else "point"
    separators = {"," if "," in unicodedata.normalize("NFKC", cell) else "." for cell in unclear}
    # Nothing would print both 500 and 12,000 if the second meant twelve.
    is_padded = has_bare_number and any(re.search(r"0\D*$", cell) for cell in unclear)
    if not marks and len(separators) == 1 and (is_padded or (currency and decimal_places(currency) < 3)):
        return "point" if "," in separators else "comma"
    raise Question(
        f"The amount {quoted(unclear[0])} could have thousands or decimals", "decimal_mark", ("point", "comma")
    )
