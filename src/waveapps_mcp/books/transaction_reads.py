"""Reading transactions, always fresh: all that match a filter, a page of them, or by id."""

import asyncio
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from operator import attrgetter
from sys import intern
from typing import Any, cast

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.transaction_filter import Filter, ledger_id
from waveapps_mcp.books.transactions import Attachment, Direction, Line, LineAccount, LineTax, Side, Transaction
from waveapps_mcp.core.errors import NotFound, WaveChanged
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.progress import report
from waveapps_mcp.core.records import Ref
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.ids import parts, rest_id
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import CursorPage, walk_from_both_ends

PAGE_SIZE = 100  # The most that is known to work, for rows and for ids.

_ACTIONS = (
    *("date", "description", "notes", "amount", "account", "category", "lineItems", "split", "lineItemAmount"),
    *("salesTax", "vendor", "customer", "verificationStatus", "attachment", "canDelete"),
)
_LOCKS = f"detailActions {{ {' '.join(_ACTIONS)} }}"

# The chart says the rest about an account, once and not on every line.
ROW_FRAGMENTS = """
fragment Row on ClientTransaction {
  id sequence date dateCreated description notes amount direction currency { code } verificationStatus missingFields
  origin { type } attachment { id thumbnailUrl }
  anchorLineItem { ...Posting }
  lineItems {
    ...Posting description taxAction vendor { id name } customer { id name } tags { id name }
    taxSummary { taxLiabilities { accountId amount isTaxAmountManuallySet salesTax { id abbreviation isRecoverable } } }
  }
}
fragment Posting on ClientTransactionLineItem {
  order itemType amount accountAmount businessAmount isReconciled account { id name }
}"""
PAGE_VARIABLES = (
    "$businessId: ID!, $first: Int!, $after: String, $filters: TransactionFilter!, $sort: [TransactionSort!]!"
)


def page_selection(also: str = "") -> str:
    return f"""transactions(first: $first, after: $after, filters: $filters, sort: $sort) {{
      edges {{ cursor node {{ ...Row {also} }} }} pageInfo {{ hasNextPage }}
    }}"""


_LIST = Operation(f"""
query ListTransactions({PAGE_VARIABLES}) {{ business(id: $businessId) {{ {page_selection()} }} }}{ROW_FRAGMENTS}""")
_LIST_FOR_EDITING = Operation(f"""
query ListTransactionsForEditing({PAGE_VARIABLES}) {{
  business(id: $businessId) {{ {page_selection(_LOCKS)} }}
}}{ROW_FRAGMENTS}""")
_GET = Operation(f"""
query GetTransaction($businessId: ID!, $id: ID!) {{
  business(id: $businessId) {{ transaction(id: $id) {{ active ...Row {_LOCKS} }} }}
}}{ROW_FRAGMENTS}""")


async def all_transactions(books: Books, wanted: Filter, *, for_editing: bool = False) -> list[Transaction]:
    """Oldest first. `for_editing` also reads which edits Wave allows."""
    found: list[Transaction] = []
    await stream_transactions(books, wanted, found.extend, for_editing=for_editing)
    return sorted(found, key=lambda row: (row.date, serial_of(row)))


async def stream_transactions(
    books: Books, wanted: Filter, take: Callable[[list[Transaction]], None], *, for_editing: bool = False
) -> None:
    """Hands every match to `take` exactly once, a page at a time and in no set order."""
    reader = Reader(books, for_editing=for_editing)
    filters = await reader.filters_for(wanted)
    read = 0

    async def walk(narrowed: Json, is_new: Callable[[Transaction], bool]) -> None:
        def sift(rows: list[Transaction]) -> None:
            nonlocal read
            read += len(rows)
            report("Reading transactions", read)
            take([row for row in rows if is_new(row) and wanted.matches(row)])

        await walk_from_both_ends(
            lambda newest_first, after: reader.page(narrowed, "DATE_DESC" if newest_first else "DATE_ASC", after), sift
        )

    if wanted.account and wanted.account_is_on_either_side and "categoryIds" not in filters:
        anchored: set[str] = set()
        gid = ledger_id(wanted.account)

        def note(row: Transaction) -> bool:
            anchored.add(row.id)
            return True

        await walk(filters | {"anchorId": gid}, note)
        await walk(filters | {"categoryIds": [gid]}, lambda row: row.id not in anchored)
    else:
        await walk(filters, lambda row: True)


async def transactions_by_id(books: Books, ids: Sequence[str], among: Filter | None = None) -> list[Transaction]:
    """For editing, in the order asked for, without those that are deleted, unknown or outside `among`."""
    ids = list(dict.fromkeys(ids))
    if len(ids) == 1 and among is None:
        return [row] if (row := await find_transaction(books, ids[0])) else []
    reader, among = Reader(books, for_editing=True), among or Filter()
    filters = await reader.filters_for(among)
    batches = (filters | {"transactionIds": ids[at : at + PAGE_SIZE]} for at in range(0, len(ids), PAGE_SIZE))
    pages = await together(reader.page(batch, "DATE_ASC") for batch in batches)
    found = {row.id: row for page in pages for row in page.items if among.matches(row)}
    return [found[each] for each in ids if each in found]


async def find_transaction(books: Books, transaction_id: str) -> Transaction | None:
    """For editing. None if it is deleted or unknown."""
    reader = Reader(books, for_editing=True)
    try:
        node = (await reader.business(_GET, id=transaction_id)).child_or_none("transaction")
    except NotFound:
        return None
    return (await reader.parse([node]))[0] if node and node.flag("active") else None


async def get_transaction(books: Books, transaction_id: str) -> Transaction:
    if found := await find_transaction(books, transaction_id):
        return found
    raise NotFound(
        f"There is no transaction with the id {transaction_id[:200]!r}, or it has been deleted. "
        "Find it with wave_list_transactions."
    )


def serial_of(row: Transaction) -> str:
    """Sorts as the number in the id does. It only breaks ties, so an id of another form does no harm."""
    return parts(row.id).get("Transaction", row.id).zfill(24)


class Reader:
    """Asks for transactions and parses them. Rows share their accounts and tags, which keeps long lists small."""

    def __init__(self, books: Books, *, for_editing: bool = False) -> None:
        self._books = books
        self._for_editing = for_editing
        self._accounts: dict[str, LineAccount] = {}
        self._chart_is_fresh = False
        self._refs: dict[str, Ref] = {}

    async def filters_for(self, wanted: Filter) -> Json:
        return wanted.for_wave(await ACCOUNTS.all(self._books) if wanted.uncategorized else ())

    async def business(self, operation: Operation, **variables: Any) -> Node:
        answer = self._books.wave.query(operation, businessId=self._books.gid, **variables)
        if self._accounts:
            return (await answer).child("business")
        data, chart = await asyncio.gather(answer, ACCOUNTS.all(self._books))
        self._learn(chart)
        return data.child("business")

    async def page(
        self, filters: Json, sort: str, after: str | None = None, first: int = PAGE_SIZE
    ) -> CursorPage[Transaction]:
        operation = _LIST_FOR_EDITING if self._for_editing else _LIST
        return await self.page_in(
            await self.business(operation, filters=filters, sort=[sort], after=after, first=first)
        )

    async def page_in(self, business: Node) -> CursorPage[Transaction]:
        connection = business.child("transactions")
        edges = connection.children("edges")
        return CursorPage(
            await self.parse([edge.child("node") for edge in edges]),
            [edge.text("cursor") for edge in edges],
            connection.child("pageInfo").flag("hasNextPage") and bool(edges),
        )

    async def parse(self, nodes: list[Node]) -> list[Transaction]:
        rows = [self._transaction(node) for node in nodes]
        if self._chart_is_fresh or all(line.subtype or not line.account for row in rows for line in row.all_lines):
            return rows
        self._learn(await ACCOUNTS.fresh(self._books))  # An account may be newer than the cached chart.
        self._chart_is_fresh = True
        return [self._transaction(node) for node in nodes]

    def _learn(self, chart: list[Account]) -> None:
        self._accounts |= {account.gid: LineAccount.of(account) for account in chart if account.gid}

    def _transaction(self, node: Node) -> Transaction:
        currency_node, origin, attachment = map(node.child_or_none, ("currency", "origin", "attachment"))
        currency = intern(currency_node.text("code")) if currency_node else self._books.currency
        anchor_node, line_nodes = node.child_or_none("anchorLineItem"), node.nullable("lineItems", Node.children) or []
        anchor = self._posting(anchor_node, currency) if anchor_node else None
        # A patch reuses stored lines by position, and Wave isn't known to list them by their numbers.
        lines = tuple(sorted((self._line(each, currency) for each in line_nodes), key=attrgetter("order")))
        missing = tuple(node.nullable("missingFields", Node.values) or ())
        direction = _shared(node.text_or_none("direction"))
        if anchor:
            direction = "DEPOSIT" if anchor.item_type == "DEBIT" else "WITHDRAWAL"
        stated = node.nullable("amount", Node.decimal)
        if lines and not direction:
            amount = total((line.amount for line in lines if line.item_type == "DEBIT"), currency)
        elif stated is None:  # A receipt that Wave is still reading.
            amount, missing = Money.zero(currency), tuple(dict.fromkeys((*missing, "amount")))
        else:
            amount = anchor.amount if anchor else Money(stated, currency)
        return Transaction(
            id=node.id(),
            date=node.nullable("date", Node.day) or node.day("dateCreated"),
            description=node.text_or_none("description"),
            amount=amount,
            direction=cast(Direction | None, direction),
            account=anchor.account if anchor else None,
            lines=lines,
            notes=node.text_or_none("notes"),
            reviewed=node.text_or_none("verificationStatus") == "VERIFIED",
            anchor=anchor,
            sequence=node.integer("sequence"),
            origin=_shared(origin.text_or_none("type")) if origin else None,
            created=node.text_or_none("dateCreated"),
            reconciled=any(line and line.reconciled for line in (anchor, *lines)),
            receipt=Attachment(attachment.id(), attachment.text_or_none("thumbnailUrl")) if attachment else None,
            missing_fields=missing,
            locked=_locked(node.child_or_none("detailActions")) if self._for_editing else None,
        )

    def _line(self, node: Node, currency: str) -> Line:
        vendor, customer, summary = map(node.child_or_none, ("vendor", "customer", "taxSummary"))
        taxes = (summary and summary.nullable("taxLiabilities", Node.children)) or ()
        return self._posting(
            node,
            currency,
            description=node.text_or_none("description"),
            tax_action=_shared(node.text_or_none("taxAction")),
            taxes=tuple(sorted((_tax(each, currency) for each in taxes), key=lambda tax: tax.id)),
            tags=tuple(sorted(map(self._ref, node.nullable("tags", Node.children) or ()), key=lambda tag: tag.id)),
            vendor=self._ref(vendor) if vendor else None,
            customer=self._ref(customer, lambda gid: rest_id(gid, "Customer")) if customer else None,
        )

    def _posting(self, node: Node, currency: str, **details: Any) -> Line:
        account_node, side = node.child_or_none("account"), node.text("itemType")
        if side not in ("DEBIT", "CREDIT"):
            raise WaveChanged(f"{node.path}.itemType is neither DEBIT nor CREDIT")
        account = self._account(account_node, currency) if account_node else None
        amount = node.nullable("amount", Node.decimal)

        def converted(key: str, into: str) -> Money | None:
            return None if into == currency else Money(abs(node.decimal(key)), into) if amount else Money.zero(into)

        return Line(
            account=account,
            amount=_money(amount or Decimal(0), currency),
            item_type=cast(Side, intern(side)),
            order=node.integer("order"),
            reconciled=bool(node.nullable("isReconciled", Node.flag)),
            converted_for_account=converted("accountAmount", account.currency if account else currency),
            converted_for_business=converted("businessAmount", self._books.currency),
            **details,
        )

    def _account(self, node: Node, currency: str) -> LineAccount:
        return self._accounts.get(node.id()) or LineAccount(node.id(), node.text("name"), currency)

    def _ref(self, node: Node, our_id: Callable[[str], str] = str) -> Ref:
        if (gid := node.id()) not in self._refs:
            self._refs[gid] = Ref(our_id(gid), node.text("name"))
        return self._refs[gid]


def _tax(node: Node, currency: str) -> LineTax:
    tax, amount = node.child_or_none("salesTax"), Money(node.decimal("amount"), currency)
    return LineTax(
        id=intern(rest_id(tax.id(), "SalesTax") if tax else node.id("accountId")),
        by_hand=amount if node.nullable("isTaxAmountManuallySet", Node.flag) else None,
        name=intern(tax.text("abbreviation")) if tax else "tax",
        amount=amount,
        liability_gid=intern(node.id("accountId")),
        recoverable=tax.flag("isRecoverable") if tax else True,
    )


def _locked(actions: Node | None) -> tuple[str, ...]:
    return tuple(action for action in _ACTIONS if actions and actions.nullable(action, Node.flag) is False)


@lru_cache(maxsize=256)
def _money(amount: Decimal, currency: str) -> Money:
    """An anchor and its one line then share an amount."""
    return Money(amount, currency)


def _shared(text: str | None) -> str | None:
    return text and intern(text)
