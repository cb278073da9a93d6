"""What each transaction, invoice and bill puts on each account: the lines that every analysis cites.

A record counts line by line, on the accounts that it names. So a transfer or a card payment, which names no income
or expense account, is never income or spending.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import Literal

from waveapps_mcp.analysis.lines import Line
from waveapps_mcp.books.accounts import Account
from waveapps_mcp.books.report_figures import debit_sign
from waveapps_mcp.books.sales import Sale
from waveapps_mcp.books.taxes import SalesTax
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money, decimal_places, total
from waveapps_mcp.core.records import Ref
from waveapps_mcp.core.text import folded

Source = Literal["transaction", "invoice", "bill"]
TaxOn = Literal["sales", "purchases"]


@dataclass(frozen=True, slots=True)
class Posting:
    """In the business's currency, net of the tax that goes to a tax account, and signed as the reports are."""

    id: str  # Of the record.
    source: Source
    date: date
    account_id: str
    amount: Money
    payee: str  # A vendor's or customer's name or, failing that, the description.
    description: str | None = None
    foreign: Money | None = None  # The same in another currency: the record's, or that of a foreign account.
    customer: Ref | None = None
    product: Ref | None = None
    quantity: Decimal = Decimal(0)
    tags: tuple[Ref, ...] = ()
    tax_on: TaxOn | None = None  # Set, with the amount that was taxed, for sales tax itself.
    taxed: Money | None = None
    is_inferred: bool = False  # Wave doesn't say that this record is on this account. The amounts do.

    @property
    def line(self) -> Line:
        return Line(self.id, self.date, self.payee, self.amount)


class Chart:
    """The accounts whose postings are wanted, and the means to tell which of a record's amounts are theirs."""

    def __init__(
        self, wanted: Sequence[Account], everything: Sequence[Account], currency: str, taxes: Sequence[SalesTax] = ()
    ) -> None:
        self.wanted = {account.id: account for account in wanted}
        self.currency = currency
        self.tax_accounts = {tax.id: account.id for tax in taxes if (account := account_of_tax(tax, everything))}
        self._wants_tax = any(account.subtype == "SALES_TAX" for account in wanted)
        self._by_gid = {account.gid: account.id for account in everything}
        self._receivable = _only(everything, "RECEIVABLE_INVOICES")
        self._discounts = _only(everything, "DISCOUNTS")

    def of_transaction(self, row: Transaction) -> Iterator[Posting]:
        for line in row.all_lines:
            if line.account_id not in self.wanted and not (line.taxes and self._wants_tax):
                continue
            party = party_of(row) if line is row.anchor else line.vendor or line.customer
            posting = Posting(
                id=row.id,
                source="transaction",
                date=row.date,
                account_id=line.account_id or "",
                amount=line.net_business_amount,
                payee=(party and party.name) or row.description or line.description or "",
                description=row.description or line.description,
                customer=line.customer,
                tags=line.tags,
            )
            foreign = next((x for x in (line.account_amount, line.signed) if x.currency != self.currency), None)
            yield from self._kept(replace(posting, foreign=None if line.taxes else foreign))
            moved = line.business_taxes
            taxed = line.business_amount - total((amount for _, amount in moved), self.currency)
            for tax, amount in moved:
                if line.is_sale or tax.recoverable:
                    account_id = self._by_gid.get(tax.liability_gid, "")
                    tax_on: TaxOn = "sales" if line.is_sale else "purchases"
                    base = -taxed if line.is_sale else taxed
                    yield from self._kept(
                        replace(posting, account_id=account_id, amount=amount, tax_on=tax_on, taxed=base)
                    )

    def of_sale(self, sale: Sale) -> Iterator[Posting]:
        def at_home(money: Money) -> Money:
            return Money(money.amount * sale.exchange_rate, self.currency).rounded()

        def debit(account_id: str | None, money: Money) -> Posting:
            return Posting(
                id=sale.id,
                source="invoice",
                date=sale.date,
                account_id=account_id or "",
                amount=at_home(money),
                payee=sale.customer.name or "",
                description=f"Invoice {sale.number} to {sale.customer.name}",
                foreign=None if money.currency == self.currency else money,
                customer=sale.customer,
            )

        entry, sold = [debit(self._receivable, sale.total)], []
        discounts = _shares(at_home(sale.discount), [line.amount for line in sale.lines])
        for line, discount in zip(sale.lines, discounts, strict=True):
            sold.append(replace(debit(line.account_id, -line.amount), product=line.product, quantity=line.quantity))
            entry.append(
                replace(debit(self._discounts, sale.discount), amount=discount, foreign=None, product=line.product)
            )
            for tax_id, amount in line.taxes:
                charged = debit(self.tax_accounts.get(tax_id), -amount)
                entry.append(replace(charged, tax_on="sales", taxed=at_home(line.amount) - discount))
        # Converted one by one, the parts can miss the total by a cent, but Wave's entry has to balance.
        rounding = total((posting.amount for posting in (*entry, *sold)), self.currency)
        if sold and abs(rounding.amount).scaleb(decimal_places(self.currency)) <= len(entry):
            sold[-1] = replace(sold[-1], amount=sold[-1].amount - rounding)
        for posting in (*sold, *entry):
            yield from self._kept(posting)

    def _kept(self, debit: Posting) -> Iterator[Posting]:
        """Turned from debits being positive to the account's normal side."""
        account = self.wanted.get(debit.account_id)
        if account and (debit.amount or debit.taxed or debit.quantity):
            sign = debit_sign(account.account_type)
            yield replace(debit, amount=debit.amount * sign, foreign=debit.foreign and debit.foreign * sign)


def party_of(row: Transaction) -> Ref | None:
    return next(filter(None, (line.vendor or line.customer for line in row.lines)), None)


def account_of_tax(tax: SalesTax, chart: Iterable[Account]) -> Account | None:
    """Wave gives each tax a liability account of the same name, and no other link to it."""
    liabilities = [account for account in chart if account.subtype == "SALES_TAX"]
    for name in (tax.name, tax.abbreviation):
        if len(found := [account for account in liabilities if folded(account.name) == folded(name)]) == 1:
            return found[0]
    return None


def by_record(postings: Iterable[Posting]) -> list[Posting]:
    """Oldest first, with a record's lines on one account added together, if they are to one payee."""
    merged: dict[tuple[object, ...], Posting] = {}
    for posting in postings:
        key = (posting.id, posting.source, posting.account_id, posting.payee, posting.tax_on)
        if first := merged.get(key):
            posting = replace(
                first,
                amount=first.amount + posting.amount,
                foreign=_both(first.foreign, posting.foreign),
                taxed=_both(first.taxed, posting.taxed),
            )
        merged[key] = posting
    return sorted(merged.values(), key=lambda posting: (posting.date, len(posting.id), posting.id))


def cited_in(postings: Iterable[Posting], period: Period, currency: str) -> Money:
    return total((posting.amount for posting in postings if posting.date in period), currency)


def _both(one: Money | None, other: Money | None) -> Money | None:
    return None if one is None or other is None else one + other


def _only(chart: Iterable[Account], subtype: str) -> str | None:
    """Invoices don't name the accounts for what is owed or for a discount, so there must be only one to choose."""
    found = [account.id for account in chart if account.subtype == subtype and account.active]
    return found[0] if len(found) == 1 else None


def _shares(whole: Money, weights: Sequence[Money]) -> list[Money]:
    """In proportion, rounded, and adding up to the whole."""
    marks = list(accumulate((weight.amount for weight in weights), initial=Decimal(0)))
    reached = [(whole * (mark / marks[-1] if marks[-1] else 0)).rounded() for mark in marks]
    return [later - earlier for earlier, later in pairwise(reached)]
