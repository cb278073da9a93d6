"""Amounts that know their currency."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from typing import Self

lazy from iso4217 import Currency  # Parses its table on import.

from waveapps_mcp.core.errors import InvalidInput


@cache
def decimal_places(currency: str) -> int:
    try:
        exponent: int | None = Currency(currency).exponent
    except ValueError:  # Wave keeps some retired codes; those all had two places.
        return 2
    return 2 if exponent is None else exponent


def plain(number: Decimal) -> str:
    """A quantity or a rate as text, with no exponent and no trailing zeros."""
    text = format(number + 0, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


@dataclass(frozen=True, slots=True)
class Money:
    amount: Decimal
    currency: str

    @classmethod
    def zero(cls, currency: str) -> Self:
        return cls(Decimal(0), currency)

    @classmethod
    def exact(cls, amount: Decimal, currency: str) -> Self:
        """An amount that someone typed. A fraction of the minor unit is refused, since Wave would round it."""
        money = cls(amount, currency)
        if money != money.rounded():
            places = decimal_places(currency)
            raise InvalidInput(f"{currency} amounts have {places} decimal places, but {amount} has more. Round it.")
        return money

    def rounded(self) -> Money:
        unit = Decimal(1).scaleb(-decimal_places(self.currency))
        return Money(self.amount.quantize(unit, ROUND_HALF_UP), self.currency)

    @property
    def text(self) -> str:
        """Padded to the minor unit. Further digits, as a unit price may have, are kept."""
        rounded = self.rounded().amount
        return format(rounded + 0, "f") if rounded == self.amount else plain(self.amount)

    def __str__(self) -> str:
        return f"{self.text} {self.currency}"

    def __bool__(self) -> bool:
        return bool(self.amount)

    def __neg__(self) -> Money:
        return Money(-self.amount, self.currency)

    def __abs__(self) -> Money:
        return Money(abs(self.amount), self.currency)

    def __add__(self, other: Money) -> Money:
        return Money(self.amount + self._amount_of(other), self.currency)

    def __sub__(self, other: Money) -> Money:
        return Money(self.amount - self._amount_of(other), self.currency)

    def __mul__(self, factor: Decimal | int) -> Money:
        return Money(self.amount * factor, self.currency)

    def __lt__(self, other: Money) -> bool:
        return self.amount < self._amount_of(other)

    def __le__(self, other: Money) -> bool:
        return self.amount <= self._amount_of(other)

    def _amount_of(self, other: Money) -> Decimal:
        if other.currency != self.currency:
            raise InvalidInput(f"{self} and {other} are in different currencies. Work in one currency at a time.")
        return other.amount


def total(amounts: Iterable[Money], currency: str) -> Money:
    return sum(amounts, Money.zero(currency))


def totals_by_currency(amounts: Iterable[Money]) -> list[Money]:
    sums: dict[str, Decimal] = {}
    for money in amounts:
        sums[money.currency] = sums.get(money.currency, Decimal(0)) + money.amount
    return [Money(amount, currency) for currency, amount in sorted(sums.items())]
