"""Creating, renaming and archiving accounts, which only Wave's public API is known to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import Kind, new_id, reading_before_sending
from waveapps_mcp.books.steps import Action, Outcome, Seen
from waveapps_mcp.books.transaction_filter import ledger_id
from waveapps_mcp.core.text import folded
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.operations import Operation

# The subtypes that can be created, each type's usual one first.
SUBTYPES = {
    "expense": ("EXPENSE", "COST_OF_GOODS_SOLD", "PAYMENT_PROCESSING_FEES", "PAYROLL_EXPENSES"),
    "income": ("INCOME", "OTHER_INCOME", "DISCOUNTS"),
    "asset": (
        *("OTHER_CURRENT_ASSETS", "CASH_AND_BANK", "MONEY_IN_TRANSIT", "RECEIVABLE", "INVENTORY"),
        *("PROPERTY_PLANT_EQUIPMENT", "DEPRECIATION_AND_AMORTIZATION", "VENDOR_PREPAYMENTS_AND_CREDITS"),
        "OTHER_LONG_TERM_ASSETS",
    ),
    "liability": (
        *("OTHER_CURRENT_LIABILITY", "CREDIT_CARD", "LOANS", "PAYABLE", "DUE_FOR_PAYROLL"),
        *("DUE_TO_YOU_AND_OTHER_OWNERS", "CUSTOMER_PREPAYMENTS_AND_CREDITS", "OTHER_LONG_TERM_LIABILITY"),
    ),
    "equity": ("NON_RETAINED_EARNINGS", "RETAINED_EARNINGS"),
}
TYPE_OF = {subtype: account_type for account_type, subtypes in SUBTYPES.items() for subtype in subtypes}

_SEQUENCE = Operation(
    "query AccountSequence($businessId: ID!, $id: ID!) { business(id: $businessId) { account(id: $id) { sequence } } }",
    public=True,
)
_CREATE = Operation(
    """
mutation CreateAccount($input: AccountCreateInput!) {
  accountCreate(input: $input) { didSucceed inputErrors { path message } account { id classicId } }
}""",
    public=True,
)
_PATCH = Operation(
    """
mutation PatchAccount($input: AccountPatchInput!) {
  accountPatch(input: $input) { didSucceed inputErrors { path message } }
}""",
    public=True,
)
_ARCHIVE = Operation(
    """
mutation ArchiveAccount($input: AccountArchiveInput!) {
  accountArchive(input: $input) { didSucceed inputErrors { path message } }
}""",
    public=True,
)


def draft_account(name: str, subtype: str, currency: str) -> Account:
    """For `Create`. Later steps of the same change may use it as they would a stored account."""
    return Account(new_id(), name, subtype, currency, active=True, account_type=TYPE_OF[subtype])


class AccountKind(Kind[Account]):
    name = "account"
    record = Account
    can_delete = False

    def label(self, record: Account) -> str:
        return f"{record.account_type} account {record.name}"

    async def read(self, books: Books, known: Sequence[Account]) -> list[Account]:
        chart = {key: account for account in await ACCOUNTS.fresh(books) for key in (account.id, account.gid)}
        return [replace(chart[account.id], id=account.id) for account in known if account.id in chart]

    async def lookalikes(self, books: Books, drafts: Sequence[Account]) -> list[list[str]]:
        chart = await ACCOUNTS.fresh(books)
        return [[account.id for account in chart if folded(account.name) == folded(draft.name)] for draft in drafts]

    async def create(self, books: Books, draft: Account) -> str:
        given = {"businessId": books.gid, "name": draft.name, "subtype": draft.subtype, "currency": draft.currency}
        account = (await books.wave.mutate(_CREATE, given)).child("account")
        return account.text_or_none("classicId") or account.id()

    async def update(self, books: Books, current: Account, wanted: Account) -> None:
        with reading_before_sending():
            data = await books.wave.query(_SEQUENCE, businessId=books.gid, id=ledger_id(current))
            sequence = data.child("business").child("account").integer("sequence")
        await books.wave.mutate(_PATCH, {"id": current.gid, "sequence": sequence, "name": wanted.name})


@dataclass(frozen=True)
class ArchiveAccount(Action[Account]):
    name = "archive account"
    repeat_is_harmless = True

    def preview(self) -> Json:
        warning = "Its transactions and balance stay. Only Wave itself can restore an archived account."
        return {"action": f"Archive {self.label}", "before": self.before, "warnings": [warning]}

    def cautions(self) -> list[str]:
        return ["archives an account"]

    async def send(self, books: Books, current: Account) -> None:
        await books.wave.mutate(_ARCHIVE, {"id": ledger_id(current)})

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        return Seen.NOTHING if outcome.after and outcome.after.active else Seen.DONE
