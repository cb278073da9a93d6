"""Creating and changing estimates."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from typing import Literal

from pydantic import Field

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS
from waveapps_mcp.books.estimate_writes import CreateEstimate, UpdateEstimate, moving, repriced
from waveapps_mcp.books.estimates import TEXT_FIELDS, Estimate, estimates_numbered
from waveapps_mcp.books.invoice_settings import invoice_settings
from waveapps_mcp.books.kinds import new_id
from waveapps_mcp.books.pricing import (
    Exchange,
    LineWanted,
    SalesLine,
    exchange_for,
    in_currency,
    rebilled,
    sales_lines,
    totals_of,
)
from waveapps_mcp.books.products import PRODUCTS
from waveapps_mcp.books.steps import Step, Undo
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import (
    Arguments,
    Creating,
    Currency,
    Day,
    Id,
    Name,
    NonNegative,
    Positive,
    Writing,
    described,
)
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.estimates import EstimateWrite

MAX_LINES = 200
VALID_DAYS = 30


class Line(Arguments):
    product_id: Id
    quantity: Positive | None = None
    unit_price: NonNegative | None = None
    description: Name | None = None
    tax_ids: list[Id] | None = None
    name: Name | None = None
    income_account_classic_id: Id | None = None
    clear: list[Literal["taxIds", "description"]] = Field([])

    @property
    def wanted(self) -> LineWanted:
        return LineWanted(
            product=self.product_id,
            name=self.name,
            description=self.description,
            quantity=self.quantity,
            price=self.unit_price,
            account=self.income_account_classic_id,
            taxes=[] if "taxIds" in self.clear else self.tax_ids,
            without_description="description" in self.clear,
        )


class Details(Writing):
    estimate_number: Name | None = None
    estimate_date: Day | None = None
    due_date: Day | None = described("Valid until", None)
    currency: Currency | None = None
    exchange_rate: Positive | None = described("Business currency per unit of a foreign one", None)
    title: Name | None = None
    po_number: Name | None = None
    subhead: Name | None = None
    memo: Name | None = None
    footer: Name | None = None
    item_title: Name | None = None
    unit_title: Name | None = None
    price_title: Name | None = None
    amount_title: Name | None = None
    clear: list[Literal["poNumber", "subhead", "memo", "footer"]] = Field([])


class NewEstimate(Details, Creating):
    customer_id: Id
    items: list[Line] = Field(max_length=MAX_LINES)


@tool("estimates", Effect.CREATE, undo=Undo.EXACT)
async def wave_create_estimate(books: Books, args: NewEstimate) -> Plan:
    """Create a draft estimate (quote), valid for 30 days by default. A line needs only productId."""
    customer, settings, _ = await asyncio.gather(
        CUSTOMERS.find_live(books, args.customer_id),
        invoice_settings(books),
        _require_free_number(books, args.estimate_number),
    )
    warnings: list[str] = []
    exchange = exchange_for(books, customer, args.currency, args.exchange_rate, warnings)
    day = args.estimate_date or books.today
    totals = await totals_of(books, await _lines(books, args.items, exchange, warnings), day, exchange.currency)
    texts: Json = {name: settings.texts.get(name) for name in TEXT_FIELDS}
    texts |= {"title": "Estimate", "unit_title": settings.texts["quantity_title"]}
    estimate = Estimate(
        id=new_id(),
        estimate_number=args.estimate_number,
        customer=customer.ref,
        estimate_date=day,
        due_date=args.due_date or day + timedelta(VALID_DAYS),
        currency=exchange.currency,
        exchange_rate=exchange.rate,
        items=totals.lines,
        subtotal=totals.subtotal,
        tax_total=totals.tax,
        total=totals.total,
        **texts | args.edits(*TEXT_FIELDS),
    )
    _require_valid_after_date(estimate)
    return Plan(f"Create {estimate.label}, {estimate.total}", [CreateEstimate(estimate, tuple(warnings))])


class EditEstimate(Details, EstimateWrite):
    customer_id: Id | None = None
    items: list[Line] = Field([], max_length=MAX_LINES)
    status: Literal["DRAFT", "APPROVED", "SENT", "VIEWED", "ACCEPTED", "CONVERTED", "EXPIRED"] | None = None
    deposit_status: Literal["DISABLED", "ENABLED_OPTIONAL", "ENABLED_MANDATORY"] | None = None
    deposit_unit: Literal["AMOUNT", "PERCENTAGE"] | None = None
    deposit_value: Positive | None = described("25 is 25% or 25.00", None)
    disable_credit_card_payments: bool | None = None
    disable_amex_payments: bool | None = None


@tool("estimates", Effect.EDIT, undo=Undo.EXACT)
async def wave_update_estimate(books: Books, args: EditEstimate) -> Plan:
    """Change an estimate. items is the whole new list; a product already on it keeps what its line leaves out."""
    before = await args.unconverted(books)
    if args.status in ("CONVERTED", "EXPIRED") and args.status != before.status:
        raise InvalidInput("That status follows from wave_convert_estimate_to_invoice or from dueDate. Leave it out.")
    warnings: list[str] = []
    before, after = await repriced(books, before, await _as_asked(books, before, args, warnings), warnings)
    after = _with_deposit(after, args)
    if (before.estimate_date, before.due_date) != (after.estimate_date, after.due_date):
        _require_valid_after_date(after)
    if after.estimate_number != before.estimate_number:
        await _require_free_number(books, after.estimate_number, own_id=before.id)
    if before.status == "ACCEPTED" and after.total != before.total:
        warnings.append(f"{before.customer.name} accepted it at {before.total}.")
    steps: list[Step] = [UpdateEstimate(before, after, tuple(warnings))] if after != before else []
    if steps := steps + moving(after, args.status or before.status):
        return Plan(f"Change {before.label}", steps, result={"estimateGlobalId": before.id})
    return Plan(f"The {before.label} is already as asked.", result={"estimate": before})


async def _as_asked(books: Books, estimate: Estimate, args: EditEstimate, warnings: list[str]) -> Estimate:
    held = Exchange(estimate.currency, estimate.exchange_rate)
    customer, exchange = await rebilled(
        books, estimate.customer, held, args.customer_id, args.currency, args.exchange_rate, warnings
    )
    lines = in_currency(estimate.items, exchange.currency)
    flags = ("disable_credit_card_payments", "disable_amex_payments")
    return replace(
        estimate,
        customer=customer,
        currency=exchange.currency,
        exchange_rate=exchange.rate,
        items=await _lines(books, args.items, exchange, warnings, lines) if args.items else lines,
        **args.edits("estimate_number", "estimate_date", "due_date", *TEXT_FIELDS, *flags),
    )


async def _lines(
    books: Books, asked: list[Line], exchange: Exchange, warnings: list[str], held: tuple[SalesLine, ...] = ()
) -> tuple[SalesLine, ...]:
    """Whenever an estimate's lines are written, Wave books each to its product's account."""
    lines = await sales_lines(books, [line.wanted for line in asked], exchange, warnings, held)
    if lines == held:
        return held
    accounts = {product.id: product.income_account for product in await PRODUCTS.all(books)}
    booked = []
    for line, given in zip(lines, asked, strict=True):
        account = accounts.get(line.product.id)
        if account and given.income_account_classic_id and account.id != line.income_account_id:
            name = (await ACCOUNTS.find(books, account.id)).name
            raise InvalidInput(
                f"An estimate's line takes its product's account, which for {line.product.name} is {name}. "
                "Leave incomeAccountClassicId out."
            )
        booked.append(replace(line, income_account_id=account.id) if account else line)
    return tuple(booked)


def _with_deposit(estimate: Estimate, args: EditEstimate) -> Estimate:
    status = args.deposit_status or estimate.deposit_status
    if status == "DISABLED":
        args.refuse("deposit_unit", "deposit_value", because="unless depositStatus enables a deposit")
        return replace(estimate, deposit_status=status, deposit_unit=None, deposit_value=None)
    unit = args.deposit_unit or estimate.deposit_unit
    value = args.deposit_value or (estimate.deposit_value if unit == estimate.deposit_unit else None)
    if unit is None or value is None:
        raise InvalidInput("A new deposit, or a new unit for one, needs both depositUnit and depositValue.")
    if unit == "AMOUNT":
        Money.exact(value, estimate.currency)
    if args.deposit_value and value > (estimate.total.amount if unit == "AMOUNT" else 100):
        raise InvalidInput(f"That deposit is more than the estimate's total of {estimate.total}. Lower depositValue.")
    return replace(estimate, deposit_status=status, deposit_unit=unit, deposit_value=value)


def _require_valid_after_date(estimate: Estimate) -> None:
    if estimate.due_date < estimate.estimate_date:
        raise InvalidInput(
            f"It would expire on {estimate.due_date}, before its date of {estimate.estimate_date}. "
            "Give a later dueDate."
        )


async def _require_free_number(books: Books, number: str | None, own_id: str | None = None) -> None:
    if number and (taken := [row for row in await estimates_numbered(books, number) if row.id != own_id]):
        raise InvalidInput(f"There is already an estimate {number}, for {taken[0].customer}. Choose another number.")
