"""The chart of accounts and sales taxes."""

from typing import Literal

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.taxes import TAXES
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import InBusiness, PageNumber, page_size
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered
from waveapps_mcp.wave.paging import Page


class ListAccounts(InBusiness):
    active_only: bool = True
    account_type: Literal["income", "expense", "asset", "liability", "equity"] | None = None


@tool("accounts", Effect.READ, essential=True)
async def wave_list_accounts(books: Books, args: ListAccounts) -> Json:
    """The chart of accounts: bank and card accounts and categories. For balances use wave_get_report."""
    accounts = [
        account
        for account in await ACCOUNTS.fresh(books)
        if (account.active or not args.active_only) and args.account_type in (None, account.account_type)
    ]
    return {"accounts": accounts}


class ListSalesTaxes(InBusiness):
    include_archived: bool = False
    page: PageNumber = 1
    page_size: int = page_size(100, most=500)


@tool("accounts", Effect.READ)
async def wave_list_sales_taxes(books: Books, args: ListSalesTaxes) -> Json:
    """Sales taxes. A rate is a fraction: 0.13 is 13%."""
    taxes = [tax for tax in await TAXES.fresh(books) if args.include_archived or not tax.is_archived]
    return numbered("salesTaxes", Page.cut_from(taxes, args.page, args.page_size))
