"""Revenue, direct costs and contribution by product, customer or tag."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.products import PRODUCTS
from waveapps_mcp.books.report_figures import DIRECT_COSTS, ProfitAndLoss, profit_and_loss
from waveapps_mcp.books.sales import tags_by_invoice
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.records import Ref
from waveapps_mcp.jobs.evidence import INVOICES_UNREAD, Reach, read_sales, stream_postings
from waveapps_mcp.jobs.postings import Chart, Posting

Dimension = Literal["product", "customer", "tag"]

_HOW_COSTS_COUNT = {
    "product": "Only invoices name products. A product's costs are those of a cost-of-goods-sold account that is the "
    "expense account of that product alone.",
    "customer": "A customer's costs are the expense lines that name that customer. Wave doesn't show a bill's lines.",
    "tag": "A tag's costs are all the expense lines that have it. A line with several tags counts once, under their "
    "combination. Wave doesn't show a bill's tags.",
}


@dataclass
class Segment:
    """One product, customer, tag or combination of tags."""

    refs: tuple[Ref, ...]
    revenue: Money
    costs: Money
    quantity: Decimal = Decimal(0)
    postings: list[Posting] = field(default_factory=list)
    cost_accounts: list[Ref] = field(default_factory=list)  # Whose whole report figure is in `costs`.

    @property
    def contribution(self) -> Money:
        return self.revenue - self.costs


@dataclass(frozen=True, slots=True)
class ProfitBy:
    """The segments and the three unattributed amounts, which are derived, add up to the report's profit."""

    report: ProfitAndLoss
    segments: list[Segment]  # Largest contribution first.
    other_revenue: Money
    other_direct_costs: Money
    overheads: Money
    notes: list[str]


async def profit_by(books: Books, dimension: Dimension, period: Period) -> ProfitBy:
    everything = await ACCOUNTS.all(books)
    accounts = [account for account in everything if account.account_type in ("income", "expense")]
    chart = Chart(accounts, everything, books.currency)
    report, (postings, notes) = await asyncio.gather(
        profit_and_loss(books, period), _postings(books, chart, dimension, period)
    )
    zero = Money.zero(books.currency)
    segments: dict[tuple[Ref, ...], Segment] = {}
    direct = zero
    for posting in postings:
        if refs := _refs(posting, dimension):
            segment = segments.setdefault(refs, Segment(refs, zero, zero))
            segment.postings.append(posting)
            segment.quantity += posting.quantity
            account = chart.wanted[posting.account_id]
            if account.account_type == "income":
                segment.revenue += posting.amount
            else:
                segment.costs += posting.amount
                direct += posting.amount if account.subtype == DIRECT_COSTS else zero
    for product, account in await _own_cost_accounts(books, accounts) if dimension == "product" else ():
        if cost := report.of(account):
            segment = segments.setdefault((product,), Segment((product,), zero, zero))
            segment.costs += cost
            segment.cost_accounts.append(account.ref)
            direct += cost
    ranked = sorted(segments.values(), key=lambda segment: (-segment.contribution.amount, segment.refs[0].id))
    costs = total((segment.costs for segment in ranked), books.currency)
    return ProfitBy(
        report=report,
        segments=ranked,
        other_revenue=report.income - total((segment.revenue for segment in ranked), books.currency),
        other_direct_costs=report.direct_costs - direct,
        overheads=report.expenses - report.direct_costs - (costs - direct),
        notes=[_HOW_COSTS_COUNT[dimension], *notes],
    )


async def _postings(
    books: Books, chart: Chart, dimension: Dimension, period: Period
) -> tuple[Iterable[Posting], list[str]]:
    async def of_transactions() -> list[Posting]:
        return [] if dimension == "product" else await stream_postings(books, chart, Filter(), period)

    async def invoice_tags() -> dict[str, tuple[Ref, ...]] | None:
        return await tags_by_invoice(books, period) if dimension == "tag" else {}

    postings, sales, tags = await asyncio.gather(of_transactions(), read_sales(books, Reach([period])), invoice_tags())
    for sale in sales.rows if sales else ():
        postings += [replace(posting, tags=(tags or {}).get(sale.id, ())) for posting in chart.of_sale(sale)]
    notes = [] if sales else [INVOICES_UNREAD]
    if tags is None:
        notes.append("There are too many invoices to read their tags, so invoiced revenue is unattributed.")
    return postings, notes


def _refs(posting: Posting, dimension: Dimension) -> tuple[Ref, ...]:
    if dimension == "tag":
        return tuple(sorted(posting.tags, key=lambda tag: (tag.name or "", tag.id)))
    ref = posting.product if dimension == "product" else posting.customer
    return (ref,) if ref else ()


async def _own_cost_accounts(books: Books, accounts: Sequence[Account]) -> list[tuple[Ref, Account]]:
    products = await PRODUCTS.all(books)
    owned = []
    for account in accounts:
        users = [each for each in products if each.expense_account == account.ref]
        if account.subtype == DIRECT_COSTS and len(users) == 1 and users[0].is_sold:
            owned.append((users[0].ref, account))
    return owned
