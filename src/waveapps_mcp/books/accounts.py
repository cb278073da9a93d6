"""The chart of accounts. REST and GraphQL each know half of an account, under unrelated numbers."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from itertools import count

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.directory import Directory
from waveapps_mcp.core.records import Ref, derived
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation

PAGE_SIZE = 200

# Money moves through these, so one of them as the category of another would be a transfer.
MONEY_SUBTYPES = frozenset({"CASH_AND_BANK", "CREDIT_CARD", "LOANS", "MONEY_IN_TRANSIT"})
# What a deposit or a withdrawal may be on.
ANCHOR_SUBTYPES = MONEY_SUBTYPES | {
    *("INVENTORY", "PROPERTY_PLANT_EQUIPMENT", "OTHER_CURRENT_ASSETS", "OTHER_LONG_TERM_ASSETS"),
    *("OTHER_CURRENT_LIABILITY", "OTHER_LONG_TERM_LIABILITY", "DUE_TO_YOU_AND_OTHER_OWNERS", "NON_RETAINED_EARNINGS"),
    *("VENDOR_PREPAYMENTS_AND_CREDITS", "CUSTOMER_PREPAYMENTS_AND_CREDITS"),
}
UNCATEGORIZED_SUBTYPES = frozenset({"UNCATEGORIZED_INCOME", "UNCATEGORIZED_EXPENSE"})

# No client is known to select pageInfo here, so a short page is the only sign of the end.
_LIST = Operation("""
query ListAccounts($businessId: ID!, $page: Int!, $pageSize: Int!) {
  business(id: $businessId) {
    current: accounts(page: $page, pageSize: $pageSize, isArchived: false) { edges { node { ...Listed } } }
    archived: accounts(page: $page, pageSize: $pageSize, isArchived: true) { edges { node { ...Listed } } }
  }
}
fragment Listed on Account { id classicId name isArchived currency { code } subtype { value type { value } } }""")


@dataclass(frozen=True, slots=True)
class Account:
    id: str  # The REST id, or the GraphQL id of an account that REST doesn't list.
    name: str
    subtype: str | None  # As Wave spells it, such as CASH_AND_BANK.
    currency: str
    active: bool
    account_type: str = derived()
    is_payment: bool = derived(False)  # Can receive an invoice payment.
    gid: str | None = derived(None, shown=False)  # None if only REST lists it; no transaction can then use it.

    @property
    def ref(self) -> Ref:
        return Ref(self.id, self.name)


async def _load(books: Books) -> list[Account]:
    rest, graph = await asyncio.gather(
        books.wave.get_all(books.path("accounts"), {"active_only": False}), _graph_accounts(books)
    )
    unclaimed = {node.id(): node for node in rest}
    twins = {node.id(): unclaimed.pop(node.text_or_none("classicId") or "", None) for node in graph}
    # System accounts have no classicId, and are paired by a name that is unique on both sides.
    names = Counter(node.text("name") for node in unclaimed.values())
    lone_names = Counter(node.text("name") for node in graph if not twins[node.id()])
    by_name = {node.text("name"): key for key, node in unclaimed.items()}
    for node in graph:
        if not twins[node.id()] and names[name := node.text("name")] == lone_names[name] == 1:
            twins[node.id()] = unclaimed.pop(by_name[name])
    return [_account(node, twins[node.id()]) for node in graph] + [
        _rest_account(node, books.currency) for node in unclaimed.values()
    ]


async def _graph_accounts(books: Books) -> list[Node]:
    found: dict[str, Node] = {}
    for number in count(1):
        data = await books.wave.query(_LIST, businessId=books.gid, page=number, pageSize=PAGE_SIZE)
        pages = [data.child("business").child(key).edges() for key in ("current", "archived")]
        new = {node.id(): node for page in pages for node in page if node.id() not in found}
        found |= new
        if not new or all(len(page) < PAGE_SIZE for page in pages):
            break
    return list(found.values())


def _account(node: Node, rest: Node | None) -> Account:
    subtype = node.child("subtype")
    return Account(
        id=rest.id() if rest else node.text_or_none("classicId") or node.id(),
        name=node.text("name"),
        account_type=subtype.child("type").text("value").lower(),
        subtype=subtype.text("value"),
        currency=node.child("currency").text("code"),
        is_payment=rest.flag("is_payment") if rest else False,
        active=not node.flag("isArchived"),
        gid=node.id(),
    )


def _rest_account(node: Node, home_currency: str) -> Account:
    currency = node.get("currency", Node.child)
    return Account(
        id=node.id(),
        name=node.text("name"),
        account_type=node.text("account_type"),
        subtype=None,
        currency=currency.text("code") if currency else home_currency,
        is_payment=node.flag("is_payment"),
        active=node.flag("active"),
        gid=None,
    )


ACCOUNTS = Directory[Account](
    "account",
    _load,
    names=lambda account: [account.name],
    ids=lambda account: [account.id, account.gid],
    is_live=lambda account: account.active,
)
