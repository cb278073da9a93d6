"""What a line that is missing from the books probably is: a transfer, a known kind of cost, or invoices paid."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations
from typing import Literal

from waveapps_mcp.statements.likeness import ALIKE, likeness
from waveapps_mcp.statements.model import AccountKind, StatementLine
from waveapps_mcp.statements.payees import payee_key
from waveapps_mcp.statements.sums import MOST_SEARCHED, Subsets, thousandths
from waveapps_mcp.statements.vocabulary import simplify

_FEE = re.compile(r"\b(?:fees?|charges?|frais|gebuhr|entgelt|interest|comision)\b")
_PAYS = r"(?:payments?|pymt|pmt|pay|e?payment|epay|autopay|auto pay|bill pay(?:ment)?|bpy|paiement)"
_CARD = (
    r"(?:credit ?ca?rd|crcardpmt|cc|visa|master ?card|m c|amex|american express|discover|capital one|"
    r"citi ?card|barclaycard|card services|applecard|carte de credit)"
)
_PAYS_A_CARD = re.compile(
    rf"\b{_CARD}\b(?: \w+){{0,2}} {_PAYS}\b|\b{_PAYS}(?: \w+){{0,2}} {_CARD}(?: \w*\d+| bill| account)*$"
    rf"|\b{_PAYS} to(?: \w+){{0,3}} (?:card|crd|{_CARD})\b|crcardpmt|kreditkartenabrechnung|^{_CARD}(?: \w*\d+)*$"
)
# "Visa debit payment to a shop" is a purchase made with a card, not a payment of one.
_PAID_BY_CARD = re.compile(
    r"\b(?:debit card|visa debit|debit visa|debit mastercard|purchase|pos|checkcard|contactless)\b|"
    r"^(?:\w+ )?card payment to\b"
)
_CARD_WAS_PAID = re.compile(
    rf"\b(?:{_PAYS}|thank you|transfer|xfer|tfr|direct debit|virement|prelevement|zahlung|lastschrift|"
    r"ausgleich|pago|pagamento|betaling|incasso)\b"
)
_CARD_CREDIT = re.compile(r"\b(?:refund|return|reversal|reward|cash ?back|rebate|dispute)")
_OWN_ACCOUNT = (
    r"(?:savings?|sav|checking|chequing|chk|share|money market|mma|own account|acct|account|line of "
    r"credit|loc|epargne|x+\d+|\d{4,})"
)
_TRANSFER = re.compile(
    rf"\b(?:transfer|xfer|tfr|trf|trsf|transfert)\b(?: (?:to|from|vers|de))(?: \w+){{0,2}} {_OWN_ACCOUNT}\b"
    r"|\b(?:online|internet|mobile|internal|account|funds|book|overdraft|balance)(?: banking)? "
    r"(?:transfer|xfer|tfr)\b(?! (?:to|from) [a-z])"
    r"|^(?:\w\w )?(?:transfer|xfer|tfr|tf)(?: (?:in|out|to|from))?(?: \w*\d\w*)*$|\btfr (?:to|fr)\b|"
    r"^(?:to|from) savings\b"
    r"|\b(?:paypal|wise) transfer\b|\bgeneral withdrawal\b|\bbank deposit to pp\b|\bcash advance\b|\bbetween accounts\b"
    r"|\b(?:umbuchung|ubertrag|kontoubertrag|virement interne|virement entre comptes|traspaso|"
    r"giroconto|spaarrekening|przelew własny)\b"
)
# These rails pay other people.
_TO_SOMEONE_ELSE = re.compile(r"\b(?:e ?transfer|etrnsfr|e tfr|interac|zelle|venmo|wire)\b")


def transfer_kind(
    line: StatementLine, kind: AccountKind, own_accounts: Iterable[str] = ()
) -> Literal["transfer", "card payment"] | None:
    """Whether money moved between the business's own accounts. `own_accounts` names its other banks and cards."""
    text = simplify(line.description[:300])
    if _FEE.search(text):
        return None
    if kind == "card":
        if line.amount > 0:
            return "card payment" if _CARD_WAS_PAID.search(text) and not _CARD_CREDIT.search(text) else None
        return (
            "transfer"
            if re.search(r"\b(?:cash advance|balance transfer|returned payment|payment reversal)\b", text)
            else None
        )
    if _PAID_BY_CARD.search(text):
        return None
    if line.amount < 0 and _PAYS_A_CARD.search(text):
        return "card payment"
    names = [name for account in own_accounts if len(name := simplify(account)) > 3]
    if re.search(rf"\b(?:{_PAYS}|transfer|xfer|tfr|to|from)\b", text) and any(
        f" {name} " in f" {text} " for name in names if " " in name
    ):
        return "transfer"
    return "transfer" if _TRANSFER.search(text) and not _TO_SOMEONE_ELSE.search(text) else None


@dataclass(frozen=True, slots=True)
class PastEntry:
    """A categorised transaction. Leave out uncategorised ones, splits and transfers."""

    date: date
    amount: Decimal
    description: str
    category: str
    taxes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Suggestion:
    category: str
    times: int
    out_of: int
    taxes: tuple[str, ...] = ()  # By name, where they are as consistent as the category.


_NAMES_NOBODY = re.compile(
    r"che(?:ck|que)|chq|deposit|withdrawal|payment|e?transfer|atm|cash|mobile|remote|online|wire|bill|debit|credit|"
    r"paypal|purchase|pos|sent|received|misc|number|paid|card|interac|to|from"
)
_RECENT = 10
_CONSISTENT = 0.8


class CategoryHistory:
    """Suggests the category that the business has lately and consistently given to a payee."""

    def __init__(self, past: Iterable[PastEntry]) -> None:
        self._categories: dict[tuple[str, bool], list[PastEntry]] = defaultdict(list)
        for entry in sorted(past, key=lambda entry: entry.date):
            for name in _names(entry.description):
                self._categories[name, entry.amount > 0].append(entry)

    def suggest(self, line: StatementLine) -> Suggestion | None:
        for name in _names(line.description):
            if recent := self._categories.get((name, line.amount > 0), [])[-_RECENT:]:
                latest = recent[-1]
                alike = [entry for entry in recent if entry.category == latest.category]
                if len(alike) < _CONSISTENT * len(recent):
                    return None
                is_taxed_alike = sum(entry.taxes == latest.taxes for entry in alike) >= _CONSISTENT * len(alike)
                return Suggestion(latest.category, len(alike), len(recent), latest.taxes if is_taxed_alike else ())
        return None


def _names(description: str) -> list[str]:
    """The payee in full, then without the town or branch that may follow its first two words."""
    words = payee_key(description).split()
    names = dict.fromkeys((" ".join(words), " ".join(words[:2])))
    return [
        name
        for name in names
        if not all(map(_NAMES_NOBODY.fullmatch, name.split())) and not name.endswith((" of", " de"))
    ]


@dataclass(frozen=True, slots=True)
class OpenInvoice:
    """In the deposit's currency."""

    id: str
    number: str
    customer: str
    date: date
    amount_due: Decimal


@dataclass(frozen=True, slots=True)
class InvoiceFit:
    invoices: tuple[OpenInvoice, ...]
    fee: Decimal  # What the invoices come to, less the deposit.
    is_named: bool  # The description gives the customer or an invoice number.


_PROCESSOR = re.compile(
    r"\b(?:stripe|square|sq|paypal|wave|shopify|gocardless|moneris|helcim|sumup|merchant|payout|wire|swift)\b"
)
_FEE_RATE, _FEE_EACH, _WIRE_FEE = Decimal("0.045"), Decimal("0.60"), Decimal(50)
_MOST_FITS = 5
_FEW_INVOICES = 10


def invoices_fitting(amount: Decimal, day: date, description: str, invoices: Sequence[OpenInvoice]) -> list[InvoiceFit]:
    """Open invoices that a deposit could settle, best first.

    Some invoices come close to almost any amount, so the further a fit is from one exact invoice, the more the
    description has to support it.
    """
    invoices = [each for each in invoices if each.amount_due > 0 and each.date <= day + timedelta(days=3)]
    if amount <= 0 or not invoices:
        return []
    text = simplify(description)
    tokens = {token.lstrip("0") for token in re.findall(r"\d+", text)}
    numbered = [
        each
        for each in invoices
        if (digits := re.findall(r"\d+", each.number)) and len(digits[-1]) > 2 and digits[-1].lstrip("0") in tokens
    ]
    customers = {name for name in {each.customer for each in invoices} if likeness(description, name) >= ALIKE}
    named = list(dict.fromkeys(numbered + [each for each in invoices if each.customer in customers]))
    by_customer: dict[str, list[OpenInvoice]] = defaultdict(list)
    for invoice in sorted(invoices, key=lambda each: each.date):
        by_customer[invoice.customer].append(invoice)

    sets: list[tuple[OpenInvoice, ...]] = [(each,) for each in invoices if each.amount_due == amount]
    for pool in (named, *by_customer.values(), sorted(invoices, key=lambda each: each.date, reverse=True)):
        pool = [each for each in pool if each.amount_due < amount][:MOST_SEARCHED]
        if len(pool) > 1:
            subsets = Subsets([thousandths(each.amount_due) for each in pool])
            for chosen in subsets.adding_to(thousandths(amount)):
                found = tuple(pool[at] for at in chosen)
                if (
                    len({each.customer for each in found}) == 1
                    or len(found) <= 3
                    or subsets.chance(chosen, thousandths(amount)) < 0.05
                ):
                    sets.append(found)
    if not any(set(found) <= set(named) for found in sets):
        sets += _less_a_fee(amount, named, list(by_customer.values()), is_processor=bool(_PROCESSOR.search(text)))
    fits = {
        frozenset(found): InvoiceFit(found, sum(each.amount_due for each in found) - amount, set(found) <= set(named))
        for found in sets
    }
    return sorted(
        fits.values(),
        key=lambda fit: (
            not fit.is_named,
            bool(fit.fee),
            -len(set(fit.invoices) & set(numbered)),
            len(fit.invoices),
            fit.fee,
        ),
    )[:_MOST_FITS]


def is_telling(fit: InvoiceFit, description: str, among: int) -> bool:
    """Among many invoices one is a little over any deposit, so the description must explain why a fee was kept."""
    return not fit.fee or fit.is_named or among <= _FEW_INVOICES or bool(_PROCESSOR.search(simplify(description)))


def could_be_a_fee(short: Decimal, due: Decimal, invoices: int, flat: Decimal = _WIRE_FEE) -> bool:
    """Whether a card processor, or a bank with a flat charge, might have kept that much."""
    return 0 < short <= max(due * _FEE_RATE + _FEE_EACH * invoices, min(flat, due / 10))


def _less_a_fee(
    amount: Decimal, named: list[OpenInvoice], by_customer: list[list[OpenInvoice]], *, is_processor: bool
) -> list[tuple[OpenInvoice, ...]]:
    def is_short_by_a_fee(found: tuple[OpenInvoice, ...], flat: Decimal) -> bool:
        due = sum((each.amount_due for each in found), Decimal(0))
        return could_be_a_fee(due - amount, due, len(found), flat)

    def small_sets(pool: list[OpenInvoice]) -> list[tuple[OpenInvoice, ...]]:
        return [found for size in (1, 2, 3, 4) for found in combinations(pool[:10], size)] + [tuple(pool)]

    if found := [each for each in small_sets(named) if is_short_by_a_fee(each, _WIRE_FEE)]:
        return found
    everyone = [invoice for invoices in by_customer for invoice in invoices]
    options = [(each,) for each in everyone] + [tuple(invoices) for invoices in by_customer]
    if is_processor or len(everyone) <= 5:
        options += small_sets(sorted(everyone, key=lambda each: each.date, reverse=True))
    return [each for each in options if is_short_by_a_fee(each, _WIRE_FEE if is_processor else Decimal(0))]
