"""An account's ledger for a period: Wave's own report of it has no known endpoint, so it is rebuilt."""

from dataclasses import dataclass

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_figures import Balance, account_balances, tax_return
from waveapps_mcp.books.taxes import TAXES
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import NotFound
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.text import folded
from waveapps_mcp.jobs.evidence import Reach, gather_evidence
from waveapps_mcp.jobs.postings import Posting, account_of_tax, cited_in


@dataclass(frozen=True, slots=True)
class Activity:
    """The opening balance, the postings and the derived remainder add up to the closing balance."""

    account: Account
    period: Period
    balance: Balance
    postings: list[Posting]
    possible_bills: list[Posting]
    notes: list[str]
    tax_return: dict[str, Money] | None  # For a sales-tax account, by the titles of Wave's report.

    @property
    def cited(self) -> Money:
        return cited_in(self.postings, self.period, self.balance.closing.currency)

    @property
    def remainder(self) -> Money:
        return self.balance.movement - self.cited


async def find_account(books: Books, wanted: str) -> Account:
    """A sales-tax account also answers to its tax's abbreviation."""
    try:
        return await ACCOUNTS.find(books, wanted)
    except NotFound:
        taxes = [tax for tax in await TAXES.all(books) if folded(tax.abbreviation) == folded(wanted)]
        if len(taxes) == 1 and (account := account_of_tax(taxes[0], await ACCOUNTS.all(books))):
            return account
        raise


async def account_activity(books: Books, account: Account, period: Period) -> Activity:
    balance = (await account_balances(books, period)).of(account)
    evidence = (await gather_evidence(books, {account: {period: balance.movement}}, Reach([period])))[account]
    figures = None
    if account.subtype == "SALES_TAX":
        chart = await ACCOUNTS.all(books)
        taxes = [tax for tax in await TAXES.all(books) if account_of_tax(tax, chart) == account]
        names = [account.name, *(name for tax in taxes for name in (tax.name, tax.abbreviation))]
        figures = await tax_return(books, names, period)
        if not figures:
            evidence.notes.append("The sales tax report has no row for this account. Read it with wave_get_report.")
    return Activity(account, period, balance, evidence.postings, evidence.possible_bills, evidence.notes, figures)
