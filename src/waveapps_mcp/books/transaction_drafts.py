"""Building the transaction that is wanted: its accounts, its lines and their sales tax."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import new_id
from waveapps_mcp.books.taxes import TAXES, SalesTax
from waveapps_mcp.books.transactions import Direction, Line, LineAccount, LineTax, Side, Transaction
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation

_TAX_ACCOUNT = Operation("""
query SalesTaxAccount($businessId: ID!, $input: SalesTaxSummaryInput!) {
  business(id: $businessId) { salesTaxSummary(input: $input) { taxCalculationErrored appliedTaxes { account { id } } } }
}""")


def new_line(account: Account, amount: Money, side: Side) -> Line:
    return Line(LineAccount.of(account), amount, side)


def money_transaction(
    day: date, description: str, account: Account, signed: Money, category: Account, notes: str | None = None
) -> Transaction:
    """A draft with one category. `signed` is positive for money in. For a split, replace its `lines`."""
    incoming, amount = signed.amount > 0, abs(signed)
    return Transaction(
        id=new_id(),
        date=day,
        description=description.strip() or None,
        amount=amount,
        direction="DEPOSIT" if incoming else "WITHDRAWAL",
        account=LineAccount.of(account),
        lines=(new_line(category, amount, "CREDIT" if incoming else "DEBIT"),),
        notes=(notes or "").strip() or None,
    )


def debits_of(lines: Sequence[Line]) -> Money:
    return total((line.amount for line in lines if line.item_type == "DEBIT"), lines[0].amount.currency)


async def uncategorized_account(books: Books, direction: Direction) -> Account:
    subtype = "UNCATEGORIZED_INCOME" if direction == "DEPOSIT" else "UNCATEGORIZED_EXPENSE"
    for account in await ACCOUNTS.all(books):
        if account.subtype == subtype and account.active:
            return account
    raise InvalidInput("These books have no account for uncategorized money. Give categoryAccountId.")


async def taxed(books: Books, line: Line, taxes: Sequence[SalesTax], day: date, by_hand: Money | None = None) -> Line:
    """With exactly these taxes inside its amount. Wave works them out, unless one is set `by_hand`."""
    taxes = sorted(set(taxes), key=lambda tax: tax.id)
    if by_hand is not None and len(taxes) != 1:
        raise InvalidInput(f"taxAmount is the amount of one sales tax, but the line has {len(taxes)}. Name one.")
    entries = [
        LineTax(
            id=tax.id,
            by_hand=by_hand,
            name=tax.abbreviation,
            amount=amount if by_hand is None else by_hand,
            liability_gid=await _liability_gid(books, tax, line.amount, day),
            recoverable=tax.is_recoverable,
        )
        for tax, amount in zip(taxes, _included(taxes, line.amount, day), strict=True)
    ]
    return replace(line, taxes=tuple(entries))


async def resized(books: Books, line: Line, amount: Money, day: date) -> tuple[Line, list[str]]:
    """With another amount, and its tax in step, which Wave doesn't do for tax that was set by hand.

    Such tax is worked out afresh if it was what the rate gives. Otherwise it is scaled, and a phrase says so.
    """
    if amount == line.amount or not line.taxes:
        return replace(line, amount=amount), []
    taxes = [await TAXES.find(books, tax.id) for tax in line.taxes]
    entries, scaled = [], []
    for tax, usual, new in zip(
        line.taxes, _included(taxes, line.amount, day), _included(taxes, amount, day), strict=True
    ):
        if tax.by_hand not in (None, usual):
            new = (tax.amount * (amount.amount / line.amount.amount)).rounded()
            scaled.append(f"loses the hand-set {tax.name} of {tax.amount}, which is scaled to {new}")
        entries.append(replace(tax, amount=new, by_hand=None if tax.by_hand is None else new))
    return replace(line, amount=amount, taxes=tuple(entries)), scaled


def _included(taxes: Sequence[SalesTax], gross: Money, day: date) -> list[Money]:
    """Each tax inside an amount. A compound tax is charged on the simple ones too (inferred)."""
    simple = sum((tax.rate_on(day) for tax in taxes if not tax.is_compound), Decimal(0))
    rates = [tax.rate_on(day) * (1 + simple if tax.is_compound else 1) for tax in taxes]
    return [Money(gross.amount * rate / (1 + sum(rates)), gross.currency).rounded() for rate in rates]


async def _liability_gid(books: Books, tax: SalesTax, amount: Money, day: date) -> str:
    """Only Wave's tax calculator says which account a tax has."""

    async def load(books: Books) -> str:
        asked = {
            "transactionDate": day,
            "lineItemAmount": amount.text,
            "lineItemCurrencyCode": amount.currency,
            "appliedTaxes": [{"order": 0, "salesTaxId": tax.gid}],
        }
        data = await books.wave.query(_TAX_ACCOUNT, businessId=books.gid, input=asked)
        summary = data.child("business").child("salesTaxSummary")
        applied = summary.nullable("appliedTaxes", Node.children)
        account = applied[0].child_or_none("account") if applied else None
        if summary.nullable("taxCalculationErrored", Node.flag) or not account:
            raise InvalidInput(f"Wave can't work out {tax.abbreviation} for {day}. Check that sales tax in Wave.")
        return account.id()

    return await books.cached(f"account of sales tax {tax.id}", load)
