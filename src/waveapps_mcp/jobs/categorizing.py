"""What an uncategorised transaction probably is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from waveapps_mcp.books.accounts import ACCOUNTS, MONEY_SUBTYPES, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import InvoiceRow
from waveapps_mcp.books.transaction_reads import Reader
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.views import Json
from waveapps_mcp.statements.model import StatementLine
from waveapps_mcp.statements.suggestions import CategoryHistory, OpenInvoice, PastEntry, invoices_fitting, transfer_kind
from waveapps_mcp.wave.paging import TOTALS_REQUESTS, walk


@dataclass(frozen=True)
class Adviser:
    history: CategoryHistory
    accounts: Mapping[str, Account]
    unpaid: Sequence[InvoiceRow]

    @classmethod
    async def of(cls, books: Books, since: date, known: Sequence[Transaction], unpaid: Sequence[InvoiceRow]) -> Self:
        """`known` are the transactions from `since` on. The latest before them are read as well."""
        accounts = {account.id: account for account in await ACCOUNTS.all(books) if account.active}
        history = CategoryHistory(
            PastEntry(row.date, row.signed.amount, row.description or "", category)
            for row in (*await _latest_before(books, since), *known)
            if len(row.lines) == 1 and not (row.is_uncategorized or row.is_transfer or row.is_payment)
            if (category := row.lines[0].account_id) in accounts
        )
        return cls(history, accounts, unpaid)

    def on(self, row: Transaction) -> Json:
        """A transfer or an invoice's payment gets no category, which would count the money twice."""
        line = StatementLine(row.date, row.signed.amount, row.description or "")
        if row.account and len(row.lines) <= 1:
            others = [e.name for e in self.accounts.values() if e.subtype in MONEY_SUBTYPES and e.id != row.account.id]
            if kind := transfer_kind(line, "card" if row.account.subtype == "CREDIT_CARD" else "bank", others):
                return {"advice": f"Looks like a {kind}, which is neither income nor an expense."}
            if numbers := self._invoices_paid(row, line):
                return {"mayPayInvoices": numbers, "advice": "If so, use wave_match_deposit, not a category."}
        found = self.history.suggest(line)
        return {"suggestedCategory": self.accounts[found.category].ref} if found else {}

    def _invoices_paid(self, row: Transaction, line: StatementLine) -> list[str]:
        owing = [
            OpenInvoice(each.id, each.invoice_number, each.customer.name or "", each.invoice_date, each.owed.amount)
            for each in self.unpaid
            if each.owed.currency == row.currency
        ]
        for fit in invoices_fitting(line.amount, line.date, line.description, owing):
            if fit.is_named or (len(fit.invoices) == 1 and not fit.fee):
                return [invoice.number for invoice in fit.invoices]
        return []


async def _latest_before(books: Books, day: date) -> list[Transaction]:
    reader, found, pages = Reader(books), list[Transaction](), 0
    async for page in walk(lambda after: reader.page({"endDate": day - timedelta(1)}, "DATE_DESC", after)):
        found += page.items
        if (pages := pages + 1) == TOTALS_REQUESTS:
            break
    return found
