"""Wave's arithmetic for tax and totals. Rounding is half up, a line at a time (inferred)."""

import datetime as dt
from decimal import Decimal

from .money import ONE, ZERO, exponent, rounded
from .records import Document, Estimate, TaxAmount


def _effective_rates(taxes: list[TaxAmount], day: dt.date) -> list[Decimal]:
    """Each tax as a fraction of the amount before tax. A compound tax is charged on the simple ones too."""
    simple = sum((entry.tax.rate_on(day) for entry in taxes if not entry.tax.compound), ZERO)
    return [entry.tax.rate_on(day) * (ONE + simple if entry.tax.compound else ONE) for entry in taxes]


def _charge(taxes: list[TaxAmount], rates: list[Decimal], base: Decimal, currency: str) -> None:
    for entry, rate in zip(taxes, rates, strict=True):
        if not entry.manual:
            entry.amount = rounded(base * rate, currency)


def work_out_included_tax(taxes: list[TaxAmount], gross: Decimal, day: dt.date, currency: str) -> None:
    rates = _effective_rates(taxes, day)
    _charge(taxes, rates, gross / (ONE + sum(rates)), currency)


def shares(amounts: list[Decimal], total: Decimal, currency: str) -> list[Decimal]:
    """Rounds the amounts so that they add up to `total`, the largest taking the difference."""
    parts = [rounded(amount, currency) for amount in amounts]
    if parts:
        parts[parts.index(max(parts, key=abs))] += total - sum(parts)
    return parts


def work_out_totals(document: Document) -> None:
    """A discount is spread over the lines in proportion, and tax is charged on what is left."""
    currency, items, discount = document.currency, document.items, document.discount
    for item in items:
        item.subtotal, item.discount = rounded(item.quantity * item.price, currency), ZERO
    document.subtotal = subtotal = sum((item.subtotal for item in items), ZERO)
    document.discount_total = ZERO
    if discount and subtotal:
        off = rounded(subtotal * discount.value / 100 if discount.is_percentage else discount.value, currency)
        document.discount_total = off
        for item, part in zip(items, shares([i.subtotal * off / subtotal for i in items], off, currency), strict=True):
            item.discount = part
    for item in items:
        _charge(item.taxes, _effective_rates(item.taxes, document.date), item.subtotal - item.discount, currency)
    document.tax_total = sum((entry.amount for item in items for entry in item.taxes), ZERO)
    document.total = subtotal - document.discount_total + document.tax_total


def deposit_total(estimate: Estimate) -> Decimal:
    if estimate.deposit_value is None:
        return ZERO
    if estimate.deposit_unit == "PERCENTAGE":
        return rounded(estimate.total * estimate.deposit_value / 100, estimate.currency)
    return rounded(estimate.deposit_value.scaleb(-exponent(estimate.currency)), estimate.currency)
