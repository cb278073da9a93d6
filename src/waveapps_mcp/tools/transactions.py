"""Finding transactions and receipts."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from waveapps_mcp.books.accounts import ACCOUNTS, MONEY_SUBTYPES
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS
from waveapps_mcp.books.tags import TAGS
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_pages import Found, find_page
from waveapps_mcp.books.transaction_reads import get_transaction
from waveapps_mcp.books.transactions import Direction, Transaction
from waveapps_mcp.books.vendors import vendor_meant
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.records import Record
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import (
    Arguments,
    Day,
    Id,
    InBusiness,
    Name,
    NonNegative,
    described,
    page_size,
    require_in_order,
)
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import cursored, totals
from waveapps_mcp.wave.paging import CursorPage

# Results spell these in capitals, as Wave does, and a model may hand them back so.
ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
InOrOut = Annotated[Literal["deposit", "withdrawal"], ANY_CASE]
DIRECTIONS: dict[str | None, Direction] = {"deposit": "DEPOSIT", "withdrawal": "WITHDRAWAL"}

Sort = Literal["DATE_DESC", "DATE_ASC", "DATE_CREATED_DESC", "DATE_CREATED_ASC"]

_TOO_MANY = "Narrow the dates, or use wave_get_report or wave_get_account_activity."


class TransactionFilter(Arguments):
    start_date: Day | None = None
    end_date: Day | None = None
    description: Name | None = None
    account_id: Id | None = None
    category_account_id: Id | None = None
    uncategorized: bool | None = None
    reviewed: bool | None = None
    direction: InOrOut | None = None
    amount: NonNegative | None = None
    min_amount: NonNegative | None = None
    max_amount: NonNegative | None = None
    vendor_id: Id | None = None
    customer_id: Id | None = None
    tag_ids: list[Id] = Field([])

    async def resolved(self, books: Books) -> Filter:
        require_in_order(self.start_date, self.end_date)
        least, most = self.min_amount, self.max_amount
        if self.amount is not None:
            self.refuse("min_amount", "max_amount", because="with amount")
            least = most = self.amount
        if least is not None and most is not None and least > most:
            raise InvalidInput("minAmount is above maxAmount. Amounts have no sign here: direction says in or out.")
        account, category, vendor, customer, tags = await asyncio.gather(
            _if_given(ACCOUNTS.find, books, self.account_id),
            _if_given(ACCOUNTS.find, books, self.category_account_id),
            _if_given(vendor_meant, books, self.vendor_id),
            _if_given(CUSTOMERS.find, books, self.customer_id),
            together(TAGS.find(books, tag) for tag in self.tag_ids),
        )
        if category and category.subtype in MONEY_SUBTYPES and not account:
            raise InvalidInput(f"{category.name} is an account that money moves through. Give it as accountId.")
        return Filter(
            start=self.start_date,
            end=self.end_date,
            description=self.description,
            account=account,
            reviewed=self.reviewed,
            direction=DIRECTIONS.get(self.direction),
            min_amount=least,
            max_amount=most,
            categories=(category,) if category else (),
            uncategorized=self.uncategorized,
            tag_ids=tuple(dict.fromkeys(tag.id for tag in tags)),
            vendor_id=vendor.id if vendor else None,
            customer_id=customer.id if customer else None,
        )


async def _if_given[R: Record](find: Callable[[Books, str], Awaitable[R]], books: Books, given: str | None) -> R | None:
    return await find(books, given) if given else None


class ListTransactions(TransactionFilter, InBusiness):
    first: int = page_size(25, most=100)
    after: Id | None = None
    sort: Sort = "DATE_DESC"


@tool("transactions", Effect.READ, essential=True)
async def wave_list_transactions(books: Books, args: ListTransactions) -> Json:
    """Bank, card and journal transactions, with money in and out totalled over all matches. accountId is the bank or
    card; description matches any part; amounts are unsigned and include tax. A row with no verificationStatus is
    unreviewed. For profit use wave_get_report."""
    wanted = await args.resolved(books)
    found = await find_page(books, wanted, args.sort, args.first, args.after)
    result = _listed("transactions", found, [row.brief() for row in found.page.items])
    if args.after:
        return result
    if found.everything is None:
        return result | totals(None, _TOO_MANY)
    flows = (dict(zip(("moneyIn", "moneyOut"), wanted.flow(row), strict=True)) for row in found.everything)
    counted = "Totals count only the matching lines of a split, tax included." if wanted.picks_lines else None
    return result | totals(flows, _TOO_MANY) | {"note": counted}


class GetTransaction(InBusiness):
    transaction_id: Id


@tool("transactions", Effect.READ, essential=True)
async def wave_get_transaction(books: Books, args: GetTransaction) -> Json:
    """One transaction in full, with its origin, receipt and what Wave won't let be edited."""
    return {"transaction": await get_transaction(books, args.transaction_id)}


class ListReceipts(InBusiness):
    start_date: Day | None = None
    end_date: Day | None = None
    legacy: bool = described("Those from Wave's older receipt scanner", False)
    first: int = page_size(25, most=100)
    after: Id | None = None
    sort: Sort = "DATE_CREATED_DESC"


@tool("transactions", Effect.READ)
async def wave_list_receipts(books: Books, args: ListReceipts) -> Json:
    """Receipts scanned into Wave; each is a transaction. Files attached to other transactions show there as
    hasReceipt."""
    require_in_order(args.start_date, args.end_date)
    wanted = Filter(args.start_date, args.end_date, origin="RECEIPT" if args.legacy else "RECEIPT_CAPTURE")
    found = await find_page(books, wanted, args.sort, args.first, args.after)
    amounts = None if found.everything is None else ({"amount": row.amount} for row in found.everything)
    result = _listed("receipts", found, [_receipt(row) for row in found.page.items])
    return result if args.after else result | totals(amounts, "Narrow the dates.")


def _receipt(row: Transaction) -> Json:
    brief = row.brief()
    return {key: brief[key] for key in ("id", "date", "description", "amount", "missingFields")} | {
        "dateCreated": row.created,
        "attachment": row.receipt,
    }


def _listed(key: str, found: Found, rows: list[Json]) -> Json:
    page = found.page
    if page.has_more and not page.cursors and not found.searched_to:
        advice = "So many rows can't be paged by creation. For the rest, start again with sort DATE_DESC."
        return {key: rows, "pageInfo": {"hasNextPage": True}, "next": advice}
    return cursored(key, CursorPage(rows, page.cursors, page.has_more), found.searched_to)
