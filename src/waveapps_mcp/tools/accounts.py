"""The chart of accounts and sales taxes."""

from dataclasses import replace
from typing import Literal

from waveapps_mcp.books.account_writes import SUBTYPES, TYPE_OF, ArchiveAccount, draft_account
from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import new_id
from waveapps_mcp.books.steps import Create, Undo, Update
from waveapps_mcp.books.taxes import TAXES
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.text import folded
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import Creating, Currency, Id, InBusiness, Name, PageNumber, described, page_size
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered
from waveapps_mcp.wave.paging import Page

AccountType = Literal["income", "expense", "asset", "liability", "equity"]


class ListAccounts(InBusiness):
    active_only: bool = True
    account_type: AccountType | None = None


@tool("accounts", Effect.READ, essential=True)
async def wave_list_accounts(books: Books, args: ListAccounts) -> Json:
    """The chart of accounts: bank and card accounts and categories. For balances use wave_get_report."""
    accounts = [
        account
        for account in await ACCOUNTS.fresh(books)
        if (account.active or not args.active_only) and args.account_type in (None, account.account_type)
    ]
    return {"accounts": accounts}


class SaveAccount(Creating):
    account_id: Id | None = None
    name: Name | None = None
    account_type: AccountType | None = None
    subtype: Name | None = described("Such as CASH_AND_BANK, CREDIT_CARD, LOANS, COST_OF_GOODS_SOLD", None)
    currency: Currency | None = None
    archive: bool = False

    def fingerprint(self, tool: str, books: Books) -> str:
        """Renaming back and forth repeats a call but doubles nothing, so only a create or a keyed call is a repeat."""
        is_guarded = self.external_ref or not self.account_id or self.archive
        return super().fingerprint(tool if is_guarded else new_id(), books)


@tool("accounts", Effect.EDIT, undo=Undo.NONE)
async def wave_save_account(books: Books, args: SaveAccount) -> Plan:
    """Create a category or account (name, and accountType or subtype), or rename or archive accountId. Only a rename
    can be undone."""
    chart = await ACCOUNTS.fresh(books)
    if args.account_id is None:
        return _creation(books, args, chart)
    args.refuse("account_type", "subtype", "currency", because="with accountId: Wave fixes it when an account is made")
    account = await ACCOUNTS.find(books, args.account_id)
    if account.gid is None or account.subtype not in TYPE_OF:
        raise InvalidInput(f"{account.name} is one of Wave's own accounts, which can't be changed. Choose another.")
    if args.archive:
        args.refuse("name", because="while archiving")
        if not account.active:
            return Plan("The account is already archived.", result={"account": account})
        return Plan(f"Archive the account {account.name}", [ArchiveAccount(account)])
    if args.name is None:
        raise InvalidInput("Give name to rename the account, or archive: true. Only Wave itself can restore one.")
    if args.name == account.name:
        return Plan("The account already has that name.", result={"account": account})
    _require_free(args.name, [other for other in chart if other.id != account.id])
    return Plan(
        f"Rename the account {account.name} to {args.name}", [Update(account, replace(account, name=args.name))]
    )


def _creation(books: Books, args: SaveAccount, chart: list[Account]) -> Plan:
    if args.archive or not args.name or not (args.account_type or args.subtype):
        raise InvalidInput("To create an account give name, and accountType or subtype. To change one give accountId.")
    allowed = SUBTYPES[args.account_type] if args.account_type else tuple(TYPE_OF)
    subtype = "_".join(args.subtype.upper().split()) if args.subtype else allowed[0]
    if subtype not in allowed:
        raise InvalidInput(f"subtype {args.subtype!r} doesn't fit. Choose from: {', '.join(allowed)}.")
    draft = draft_account(args.name, subtype, args.currency or books.currency)
    if draft.currency != books.currency and draft.account_type not in ("asset", "liability"):
        raise InvalidInput(
            f"Only an asset or liability can be in another currency than {books.currency}. Leave it out."
        )
    _require_free(args.name, chart)
    return Plan(f"Create the {draft.account_type} account {args.name}", [Create(draft)])


def _require_free(name: str, chart: list[Account]) -> None:
    for account in chart:
        if account.active and folded(account.name) == folded(name):
            raise InvalidInput(
                f"There is already an account {account.name!r} (id {account.id}). Use it, or another name."
            )


class ListSalesTaxes(InBusiness):
    include_archived: bool = False
    page: PageNumber = 1
    page_size: int = page_size(100, most=500)


@tool("accounts", Effect.READ)
async def wave_list_sales_taxes(books: Books, args: ListSalesTaxes) -> Json:
    """Sales taxes. A rate is a fraction: 0.13 is 13%."""
    taxes = [tax for tax in await TAXES.fresh(books) if args.include_archived or not tax.is_archived]
    return numbered("salesTaxes", Page.cut_from(taxes, args.page, args.page_size))
