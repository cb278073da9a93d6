"""Reading the records behind report figures, in as few requests as will do."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.bills import Bill, BillFilter, bills_page, vendors_if_listed, with_vendor_names
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import SHORTCUT_FAILED
from waveapps_mcp.books.sales import MOST_READ_SINGLY, Sale, sales_pages, sales_read_singly
from waveapps_mcp.books.taxes import TAXES, SalesTax
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import Reader, stream_transactions
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.progress import report
from waveapps_mcp.core.tasks import together
from waveapps_mcp.jobs.bill_postings import Fit, bill_posting, bills_behind, may_be_billed
from waveapps_mcp.jobs.postings import Chart, Posting, by_record, cited_in
from waveapps_mcp.wave.paging import Dated, all_pages, walk

type Pages[D: Dated] = Callable[[Period], AsyncIterator[tuple[list[D], date | None]]]
Figures = Mapping[Account, Mapping[Period, Money]]

DAY = timedelta(days=1)
INVOICES_UNREAD = (
    f"Wave's public API refused to list invoices with their lines, and over {MOST_READ_SINGLY} are too many to read "
    "one by one, so none is cited. Ask for a shorter period."
)


@dataclass(frozen=True)
class Reach:
    """`needed` is read whatever it takes. `wished`, which spans it, is read if `spare_pages` look like enough."""

    needed: Sequence[Period]
    wished: Period | None = None
    spare_pages: int = 0
    worthwhile_days: int | None = None  # Settle for the newest part of `wished`, if it is this long.


@dataclass(frozen=True)
class Read[D: Dated]:
    rows: list[D]
    spans: list[Period]  # In which no row is missing.


@dataclass
class Evidence:
    """One account's postings, which are complete within `spans` as far as Wave lets them be seen."""

    postings: list[Posting]
    spans: list[Period]
    notes: list[str] = field(default_factory=list)
    possible_bills: list[Posting] = field(default_factory=list)  # They fit what the postings leave unexplained.


async def gather_evidence(books: Books, figures: Figures, reach: Reach) -> dict[Account, Evidence]:
    """For one account, or for several of the profit and loss, given what the reports say of each.

    Invoices and bills are read only if transactions leave some of those figures unexplained.
    """
    accounts = list(figures)
    has_tax = any(account.subtype == "SALES_TAX" for account in accounts)
    taxes = await TAXES.all(books) if has_tax else []
    chart = Chart(accounts, await ACCOUNTS.all(books), books.currency, taxes)
    postings, spans = await _transaction_postings(books, chart, reach)
    found = {account: Evidence([x for x in postings if x.account_id == account.id], spans) for account in accounts}

    def gaps(account: Account) -> dict[Period, Money]:
        postings = found[account].postings
        return {span: figure - cited_in(postings, span, books.currency) for span, figure in figures[account].items()}

    if invoiced := [account for account in accounts if _may_be_invoiced(account) and any(gaps(account).values())]:
        sales = await read_sales(books, reach)
        postings = [posting for sale in (sales.rows if sales else ()) for posting in chart.of_sale(sale)]
        for account in invoiced:
            found[account].postings += [posting for posting in postings if posting.account_id == account.id]
            found[account].spans = overlap(spans, sales.spans) if sales else spans
            found[account].notes += [] if sales else [INVOICES_UNREAD]
    if billed := [account for account in accounts if may_be_billed(account) and any(gaps(account).values())]:
        bills, bill_spans = await _read_bills(books, reach)
        for account in billed:
            tax = next((tax for tax in taxes if chart.tax_accounts.get(tax.id) == account.id), None)
            fit = _bill_postings(account, gaps(account), bills, tax)
            if not fit.is_sure:
                found[account].possible_bills = fit.postings
            elif fit.postings:
                found[account].postings += fit.postings
                found[account].spans = overlap(found[account].spans, bill_spans)
    for evidence in found.values():
        evidence.postings = by_record(x for x in evidence.postings if any(x.date in span for span in evidence.spans))
    return found


async def read_sales(books: Books, reach: Reach) -> Read[Sale] | None:
    """None if they can't be read."""
    try:
        return await read_within(reach, lambda span: sales_pages(books, span))
    except SHORTCUT_FAILED:
        sales = await sales_read_singly(books, reach.needed) if reach.needed else None
        return None if sales is None else Read(sales, joined(reach.needed))


def transaction_pages(books: Books, narrowed: Mapping[str, object]) -> Pages[Transaction]:
    reader = Reader(books)

    async def pages(span: Period) -> AsyncIterator[tuple[list[Transaction], date | None]]:
        filters = {**narrowed, "startDate": span.start, "endDate": span.end}
        async for page in walk(lambda after: reader.page(filters, "DATE_DESC", after)):
            report(f"Reading the transactions of {span}")
            yield page.items, page.items[-1].date if page.has_more else None

    return pages


async def read_within[D: Dated](reach: Reach, pages: Pages[D]) -> Read[D]:
    """`pages` gives a span's rows newest first, each page with the oldest day reached, or None if it is the last."""
    rows: dict[str, D] = {}
    spans: list[Period] = []
    if wished := reach.wished:
        days = reach.worthwhile_days or (wished.end - wished.start).days
        read = 0
        async for page, reached in pages(wished):
            rows |= {row.id: row for row in page}
            read += 1
            if reached is None:
                spans = [wished]
                break
            # The oldest day may go on over the next page.
            spans = [Period(reached + DAY, wished.end)] if reached < wished.end else []
            if read >= reach.spare_pages or (wished.end - reached).days * reach.spare_pages < days * read * 0.8:
                break

    async def whole(span: Period) -> None:
        async for page, _ in pages(span):
            rows.update((row.id, row) for row in page)

    unread_until = spans[0].start - DAY if spans else date.max
    missing = overlap(joined(reach.needed), [Period(date.min, unread_until)])
    await together(whole(span) for span in missing)
    spans = joined([*spans, *missing])
    return Read([row for row in rows.values() if any(row.date in span for span in spans)], spans)


def joined(periods: Iterable[Period]) -> list[Period]:
    """With those that touch or overlap made one."""
    spans: list[Period] = []
    for period in sorted(periods):
        if spans and period.start <= spans[-1].end + DAY:
            period = Period(spans[-1].start, max(spans.pop().end, period.end))
        spans.append(period)
    return spans


def overlap(these: Sequence[Period], those: Sequence[Period]) -> list[Period]:
    ends = ((max(one.start, other.start), min(one.end, other.end)) for one in these for other in those)
    return [Period(start, end) for start, end in ends if start <= end]


async def _transaction_postings(books: Books, chart: Chart, reach: Reach) -> tuple[list[Posting], list[Period]]:
    accounts = [account for account in chart.wanted.values() if account.gid]
    if not accounts:
        return [], joined(reach.needed)
    if accounts[0].subtype == "SALES_TAX":
        wanted = Filter()  # Tax is never a line of its own, so no filter finds it.
    else:
        wanted = Filter(account=accounts[0]) if len(accounts) == 1 else Filter(categories=tuple(accounts))
    if reach.wished and not wanted.account_is_on_either_side:
        read = await read_within(reach, transaction_pages(books, wanted.for_wave(())))
        return [posting for row in read.rows for posting in chart.of_transaction(row)], read.spans
    spans = joined(reach.needed)
    found = await together(stream_postings(books, chart, wanted, span) for span in spans)
    return [posting for postings in found for posting in postings], spans


async def stream_postings(books: Books, chart: Chart, wanted: Filter, span: Period) -> list[Posting]:
    """The quickest way through one long span. No transaction is kept."""
    postings: list[Posting] = []
    await stream_transactions(
        books,
        replace(wanted, start=span.start, end=span.end),
        lambda rows: postings.extend(posting for row in rows for posting in chart.of_transaction(row)),
    )
    return postings


def _may_be_invoiced(account: Account) -> bool:
    return account.account_type == "income" or account.subtype in ("RECEIVABLE_INVOICES", "SALES_TAX")


async def _read_bills(books: Books, reach: Reach) -> tuple[list[Bill], list[Period]]:
    async def within(span: Period) -> list[Bill]:
        return await all_pages(lambda number: bills_page(books, BillFilter(span.start, span.end), number))

    async def unnamed() -> tuple[list[Bill], list[Period]]:
        if wished := reach.wished:
            first = await bills_page(books, BillFilter(wished.start, wished.end), 1)
            if first.total_pages <= 1:
                return first.items, [wished]
        spans = joined(reach.needed)
        return [bill for bills in await together(map(within, spans)) for bill in bills], spans

    (bills, spans), vendors = await asyncio.gather(unnamed(), vendors_if_listed(books))
    return with_vendor_names(list({bill.id: bill for bill in bills}.values()), vendors), spans


def _bill_postings(account: Account, gaps: Mapping[Period, Money], bills: Sequence[Bill], tax: SalesTax | None) -> Fit:
    """Bills found in one period but not in the other would pose as a change, so it is all of them or none."""
    fits = [bills_behind(account, gap, [x for x in bills if x.bill_date in span], tax) for span, gap in gaps.items()]
    postings = {posting.id: posting for fit in fits for posting in fit.postings}
    is_sure = all(fit.is_sure for fit in fits)
    if not is_sure or account.account_type != "expense":
        return Fit(list(postings.values()), is_sure)
    # The same vendors' bills in other months add to no figure, but show what is usual.
    cited = [bill for bill in bills if bill.id in postings]
    with_tax = {bill.vendor_id: postings[bill.id].amount != bill.subtotal for bill in cited}
    usual = [
        bill_posting(bill, account, bill.total if with_tax[bill.vendor_id] else bill.subtotal)
        for bill in bills
        if bill.vendor_id in with_tax
        and bill.total.currency == cited[0].total.currency
        and not any(bill.bill_date in span for span in gaps)
    ]
    return Fit([*postings.values(), *usual], is_sure)
