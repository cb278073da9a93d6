"""What invoices and estimates share: their lines, the defaults behind a line, the totals, and the currency."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS, Customer
from waveapps_mcp.books.products import PRODUCTS, Product
from waveapps_mcp.books.taxes import TAXES
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money, plain, total
from waveapps_mcp.core.records import Ref, derived
from waveapps_mcp.core.text import folded

LINE_PLACES = 8  # Wave rounds quantities and unit prices to this many.
RATE_PLACES = 10
ONE = Decimal(1)


@dataclass(frozen=True, slots=True)
class LineTax:
    id: str  # Of the sales tax.
    name: str | None = derived(None)
    amount: Money | None = derived(None)
    set_by_hand: bool | None = derived(None)


@dataclass(frozen=True, slots=True)
class SalesLine:
    product: Ref
    description: str | None
    quantity: Decimal
    price: Money
    income_account_id: str | None  # The REST id.
    taxes: tuple[LineTax, ...]  # In order of id, since Wave's own order is unknown.

    @property
    def amount(self) -> Money:
        """Before any discount and tax."""
        return (self.price * self.quantity).rounded()


@dataclass(frozen=True)
class LineWanted:
    """A line as a caller asked for it. None leaves a field to its default."""

    product: str
    name: str | None = None
    description: str | None = None
    quantity: Decimal | None = None
    price: Decimal | None = None
    account: str | None = None
    taxes: Sequence[str] | None = None  # An empty list is no tax.
    without_description: bool = False


@dataclass(frozen=True)
class Exchange:
    currency: str
    rate: Decimal  # Units of the business's currency for one of this.


@dataclass(frozen=True)
class Totals:
    lines: tuple[SalesLine, ...]  # With the amount of each tax worked out.
    subtotal: Money
    discount: Money
    tax: Money

    @property
    def total(self) -> Money:
        return self.subtotal - self.discount + self.tax


def rate_between(source: str, target: str, stated: Decimal | None) -> Decimal:
    """A rate between two currencies is never assumed, and a currency is always worth one of itself."""
    if source == target:
        if stated not in (None, ONE):
            raise InvalidInput(f"exchangeRate doesn't apply, since both sides are in {source}. Leave it out.")
        return ONE
    if stated is None:
        raise InvalidInput(
            f"This is in {source}, so it needs exchangeRate: how many {target} one {source} is worth. "
            "Ask the person for the rate; don't guess it."
        )
    return _within(stated, RATE_PLACES, "exchangeRate")


def exchange_for(
    books: Books,
    customer: Customer | None,
    currency: str | None,
    rate: Decimal | None,
    warnings: list[str],
    held: Exchange | None = None,
) -> Exchange:
    """The currency and rate of a document. In an edit, `held` is what it has now and `customer` only a new one."""
    usual = (customer.currency or books.currency) if customer else None
    if held and customer and not currency and usual != held.currency:
        raise InvalidInput(
            f"{customer.name} is billed in {usual}, but this is in {held.currency}. Say which to use with currency."
        )
    currency = currency or (held.currency if held else usual or books.currency)
    if customer and currency != usual:
        warnings.append(f"{customer.name} is usually billed in {usual}, but this is in {currency}.")
    if held and currency == held.currency and rate in (None, held.rate):
        return held
    exchange = Exchange(currency, rate_between(currency, books.currency, rate))
    if currency != books.currency and exchange.rate == ONE:
        warnings.append(f"At an exchange rate of 1, one {currency} is booked as one {books.currency}.")
    return exchange


async def rebilled(
    books: Books,
    customer: Ref,
    held: Exchange,
    new_customer: str | None,
    currency: str | None,
    rate: Decimal | None,
    warnings: list[str],
) -> tuple[Ref, Exchange]:
    """The customer, currency and rate of a document after an edit, which may leave out any of them."""
    changed = None
    if new_customer and new_customer != customer.id:
        named = await CUSTOMERS.find_live(books, new_customer)
        changed = None if named.id == customer.id else named
    exchange = exchange_for(books, changed, currency, rate, warnings, held)
    if exchange.currency != held.currency:
        warnings.append(f"Amounts that were in {held.currency} keep their figures in {exchange.currency}.")
    return changed.ref if changed else customer, exchange


def in_currency(lines: Sequence[SalesLine], currency: str) -> tuple[SalesLine, ...]:
    """Changing a document's currency keeps the figures on its lines."""
    return tuple(replace(line, price=Money(line.price.amount, currency)) for line in lines)


async def sales_lines(
    books: Books, wanted: Sequence[LineWanted], exchange: Exchange, warnings: list[str], held: Sequence[SalesLine] = ()
) -> tuple[SalesLine, ...]:
    """What a line leaves out comes from the next `held` line of the same product or, failing that, the product."""
    unused = list(in_currency(held, exchange.currency))
    lines = []
    for asked in wanted:
        # A product that was deleted since is in no list, but may stay on the line that it has.
        at = next((at for at, line in enumerate(unused) if line.product.id == asked.product), None)
        names = {line.product.id for line in unused if folded(line.product.name or "") == folded(asked.product)}
        if at is None:
            product_id = names.pop() if len(names) == 1 else (await PRODUCTS.find(books, asked.product)).id
            at = next((at for at, line in enumerate(unused) if line.product.id == product_id), None)
        if at is None:
            product = await PRODUCTS.find_live(books, asked.product)
            base = await _product_line(books, product, asked, exchange, warnings)
        else:
            base = unused.pop(at)
        lines.append(await _as_asked(books, base, asked, warnings))
    return tuple(lines)


async def totals_of(
    books: Books, lines: Sequence[SalesLine], day: date, currency: str, discount: Money | None = None
) -> Totals:
    """Inferred, since Wave's rounding isn't on record: half up, a line at a time, after its share of the discount."""
    subtotal = total((line.amount for line in lines), currency)
    discount = discount if discount and subtotal else Money.zero(currency)
    shares = [(line.amount * (discount.amount / (subtotal.amount or ONE))).rounded() for line in lines]
    if discount:
        shares[shares.index(max(shares, key=abs))] += discount - total(shares, currency)
    taxed = [await _taxed(books, line, line.amount - share, day) for line, share in zip(lines, shares, strict=True)]
    tax = total((each.amount for line in taxed for each in line.taxes if each.amount), currency)
    return Totals(tuple(taxed), subtotal, discount, tax)


def in_order(taxes: Collection[LineTax]) -> tuple[LineTax, ...]:
    return tuple(sorted(taxes, key=lambda tax: tax.id))


async def _taxed(books: Books, line: SalesLine, base: Money, day: date) -> SalesLine:
    taxes = [await TAXES.find(books, tax.id) for tax in line.taxes]
    simple = sum(tax.rate_on(day) for tax in taxes if not tax.is_compound)
    rates = [tax.rate_on(day) * (ONE + simple if tax.is_compound else ONE) for tax in taxes]
    charged = (
        LineTax(tax.id, tax.abbreviation, (base * rate).rounded()) for tax, rate in zip(taxes, rates, strict=True)
    )
    return replace(line, taxes=tuple(charged))


async def _product_line(
    books: Books, product: Product, asked: LineWanted, exchange: Exchange, warnings: list[str]
) -> SalesLine:
    if not product.income_account and not asked.account:
        raise InvalidInput(f"The product {product.name!r} has no income account. Give it one with wave_update_product.")
    price = product.price
    if asked.price is None and exchange.currency != price.currency:
        price = Money(price.amount / exchange.rate, exchange.currency).rounded()
        warnings.append(f"{product.name} costs {product.price}, which is {price} at this rate. Give a price to set it.")
    taxes = await _line_taxes(books, [tax.id for tax in product.default_sales_taxes]) if asked.taxes is None else ()
    return SalesLine(
        product=product.ref,
        description=product.description,
        quantity=ONE,
        price=Money(price.amount, exchange.currency),
        income_account_id=product.income_account.id if product.income_account else None,
        taxes=taxes,
    )


async def _as_asked(books: Books, line: SalesLine, asked: LineWanted, warnings: list[str]) -> SalesLine:
    description = asked.description
    # Whether Wave would rename the product itself is unknown, so a line is never sent under another name.
    if asked.name and folded(asked.name) != folded(line.product.name or ""):
        placed = not description and not asked.without_description
        description = asked.name if placed else description
        fate = "became its description" if placed else "is not on it"
        warnings.append(f"A line always has its product's name, {line.product.name!r}, so {asked.name!r} {fate}.")
    if description or asked.without_description:
        line = replace(line, description=description)
    if asked.quantity is not None:
        line = replace(line, quantity=_within(asked.quantity, LINE_PLACES, "A quantity"))
    if asked.price is not None:
        line = replace(line, price=Money(_within(asked.price, LINE_PLACES, "A price"), line.price.currency))
    if asked.account and asked.account != line.income_account_id:
        account = await ACCOUNTS.find_live(books, asked.account)
        if account.account_type != "income" or not account.id.isdigit():
            raise InvalidInput(f"A sale can't be booked to {account.name!r}. Choose an income account, such as Sales.")
        line = replace(line, income_account_id=account.id)
    if asked.taxes is not None:
        line = replace(line, taxes=await _line_taxes(books, asked.taxes, kept={tax.id for tax in line.taxes}))
    return line


async def _line_taxes(books: Books, wanted: Sequence[str], kept: Collection[str] = ()) -> tuple[LineTax, ...]:
    taxes = [await TAXES.find(books, each) for each in wanted]
    if archived := next((tax for tax in taxes if tax.is_archived and tax.id not in kept), None):
        raise InvalidInput(f"The sales tax {archived.abbreviation} is archived. Name the line's taxes, or clear them.")
    return in_order({LineTax(tax.id, tax.abbreviation) for tax in taxes})


def _within(number: Decimal, places: int, what: str) -> Decimal:
    if len(plain(number).partition(".")[2]) > places:
        raise InvalidInput(f"{what} has at most {places} decimal places in Wave, but {number} has more. Round it.")
    return number
