"""Month-end: reviewing a period, and closing, lodging or reopening it."""

from typing import Annotated, Literal

from pydantic import Field

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.reconciliations import StatementBalance
from waveapps_mcp.books.steps import Undo
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.views import Json
from waveapps_mcp.jobs.period_proofs import provable_account, stated_balance
from waveapps_mcp.jobs.period_review import review_period
from waveapps_mcp.jobs.period_status import plan_closing, plan_reopening
from waveapps_mcp.tools.arguments import Arguments, Day, Id, InBusiness, Number, Span, Writing, described
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.transactions import ANY_CASE

MAX_ACCOUNTS = 50
MAX_DAYS = 550  # A first financial year may run to eighteen months.


class ClosingBalance(Arguments):
    account_id: Id
    date: Day
    balance: Number = described("Owed on a card is positive")


class OfPeriod(InBusiness):
    period: Span = described("2026-10, 2026-Q3 or 2026")
    statement_balances: list[ClosingBalance] = Field([], max_length=MAX_ACCOUNTS)

    async def stated(self, books: Books) -> list[StatementBalance]:
        if (self.period.end - self.period.start).days > MAX_DAYS:
            raise InvalidInput(f"{self.period} is no month, quarter or financial year. Give 18 months at most.")
        return [
            await stated_balance(books, self.period, each.account_id, each.date, each.balance)
            for each in self.statement_balances
        ]


@tool("bookkeeping", Effect.READ, essential=True)
async def wave_review_period(books: Books, args: OfPeriod) -> Json:
    """Month-end or year-end checks, with ids: uncategorized rows and suggested categories, unreviewed rows, duplicates,
    missing receipts, draft and overdue invoices, whether each bank and card account agrees with its statement, and
    what changed in Wave since closing."""
    return await review_period(books, args.period, await args.stated(books))


class SetStatus(OfPeriod, Writing):
    status: Annotated[Literal["closed", "lodged", "open"], ANY_CASE]
    attest_account_ids: list[Id] = Field([], max_length=MAX_ACCOUNTS)


@tool("bookkeeping", Effect.EDIT, undo=Undo.EXACT, essential=True)
async def wave_set_period_status(books: Books, args: SetStatus) -> Plan:
    """Close an ended period, mark it lodged (filed) or reopen it. Closing locks its postings here, not in Wave. Each
    bank and card account must be reconciled, agree with a balance from the person's statement (never from the books),
    or be one that they attest."""
    if args.status == "open":
        args.refuse("statement_balances", "attest_account_ids", because="when reopening")
        return plan_reopening(books, args.period)
    attested = {(await provable_account(books, each)).id for each in args.attest_account_ids}
    return await plan_closing(books, args.period, args.status, await args.stated(books), attested)
