"""What each kind of record posts to the ledger."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal

from . import ledger
from .ledger import ACCRUAL, BOTH, CASH, Posting
from .money import ONE, ZERO, market_rate, rounded
from .pricing import shares
from .records import Account, Bill, Invoice, Party, TaxAmount, Transaction


def business_amounts(transaction: Transaction, currency: str) -> list[Decimal]:
    """Each of `all_lines` in the business's currency, debits positive, still adding up to nothing."""
    signed = [line.amount if line.side == "DEBIT" else -line.amount for line in transaction.all_lines]
    if transaction.rate == ONE:
        return signed
    first = rounded(signed[0] * transaction.rate, currency)
    return [first, *shares([amount * transaction.rate for amount in signed[1:]], -first, currency)]


def account_amount(transaction: Transaction, account: Account, amount: Decimal, value: Decimal, home: str) -> Decimal:
    """A line in its account's currency, given its `amount` in the transaction's and its `value` in the business's."""
    if transaction.anchor and account.currency == transaction.anchor.account.currency:
        return amount
    return rounded(value * market_rate(home, account.currency), account.currency)


class _Writer:
    """Collects the postings of one day on one basis."""

    def __init__(self, postings: list[Posting], day: dt.date, basis: str) -> None:
        self.postings, self.day, self.basis = postings, day, basis

    def account(self, account: Account, amount: Decimal, party: Party | None = None) -> None:
        measure = ledger.DEBITS if amount > 0 else ledger.CREDITS
        self.postings.append(Posting(account, measure, self.basis, self.day, amount))
        if party:
            self.postings.append(Posting(party, ledger.TRADE, self.basis, self.day, amount))

    def tax(self, entry: TaxAmount, amount: Decimal, base: Decimal, is_sale: bool) -> None:
        self.account(entry.tax.account, amount)
        taxed, tax = (
            (ledger.TAXED_SALES, ledger.TAX_ON_SALES) if is_sale else (ledger.TAXED_PURCHASES, ledger.TAX_ON_PURCHASES)
        )
        self.postings.append(Posting(entry.tax, taxed, self.basis, self.day, base))
        self.postings.append(Posting(entry.tax, tax, self.basis, self.day, amount))


def transaction_postings(transaction: Transaction, currency: str) -> list[Posting]:
    postings: list[Posting] = []
    write = _Writer(postings, transaction.date, BOTH)
    for line, value in zip(transaction.all_lines, business_amounts(transaction, currency), strict=True):
        account, net = line.account, value
        if line.taxes:
            is_sale = line.tax_action == "COLLECTION" if line.tax_action else account.type == "INCOME"
            charged = [rounded(entry.amount * transaction.rate, currency) * line.sign for entry in line.taxes]
            for entry, amount in zip(line.taxes, charged, strict=True):
                if is_sale or entry.tax.recoverable:  # Other tax stays in the expense.
                    write.tax(entry, amount, value - sum(charged), is_sale)
                    net -= amount
        kind = account.type
        write.account(account, net, line.customer if kind == "INCOME" else line.vendor if kind == "EXPENSE" else None)
        if account.currency != currency:
            native = account_amount(transaction, account, line.amount * line.sign, value, currency)
            postings.append(Posting(account, ledger.NATIVE, BOTH, transaction.date, native))
    return postings


def document_postings(document: Invoice | Bill, currency: str, system: Callable[[str], Account]) -> list[Posting]:
    """The accrual on the document's date and, on the cash basis, a share of it on each payment's date.

    A payment's own transaction moves the money between the bank and the receivable or payable.
    """
    is_sale = isinstance(document, Invoice)
    party = document.customer if isinstance(document, Invoice) else document.vendor
    control = system("RECEIVABLE_INVOICES" if is_sale else "PAYABLE_BILLS")
    sign = -1 if is_sale else 1
    postings: list[Posting] = []

    def value(amount: Decimal) -> Decimal:
        return rounded(amount * document.rate, currency)

    def recognise(day: dt.date, basis: str, before: Decimal, after: Decimal) -> None:
        """Books the document from one fraction of it up to another."""

        def part(amount: Decimal) -> Decimal:
            return sign * (value(amount * after) - value(amount * before))

        write = _Writer(postings, day, basis)
        left = part(document.total)
        write.account(control, -left)
        if document.discount_total:
            write.account(system("DISCOUNTS"), -part(document.discount_total), party)
            left += part(document.discount_total)
        for item in document.items:
            net = part(item.subtotal)
            for entry in item.taxes:
                if is_sale or entry.tax.recoverable:
                    write.tax(entry, part(entry.amount), part(item.subtotal - item.discount), is_sale)
                    left -= part(entry.amount)
                else:
                    net += part(entry.amount)
            # The last line takes up any rounding.
            write.account(item.account, left if item is document.items[-1] else net, party)
            left -= net

    recognise(document.date, ACCRUAL, ZERO, ONE)
    paid = ZERO
    for payment in sorted(document.payments, key=lambda payment: payment.date):
        before, paid = paid, paid + payment.amount
        if document.total > 0:
            recognise(payment.date, CASH, min(before / document.total, ONE), min(paid / document.total, ONE))
        gain = business_amounts(payment.transaction, currency)[0] + sign * (value(paid) - value(before))
        if gain:
            write = _Writer(postings, payment.date, BOTH)
            write.account(control, gain)
            write.account(system("GAIN_ON_FOREIGN_EXCHANGE" if gain > 0 else "LOSS_ON_FOREIGN_EXCHANGE"), -gain)
    return postings
