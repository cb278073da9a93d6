"""What an uncategorised transaction probably is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Self

from waveapps_mcp.books.accounts import ACCOUNTS, MONEY_SUBTYPES, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import InvoiceRow
from waveapps_mcp.books.reconciliations import CLEARING_NAME, clearing_account
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import Reader
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.views import Json
from waveapps_mcp.statements.model import StatementLine
from waveapps_mcp.statements.suggestions import CategoryHistory, OpenInvoice, PastEntry, invoices_fitting, transfer_kind
from waveapps_mcp.wave.paging import walk

HISTORY_PAGES = 10


@dataclass(frozen=True)
class Adviser:
    history: CategoryHistory
    accounts: Mapping[str, Account]
    unpaid: Sequence[InvoiceRow]

    @classmethod
    async def about(
        cls, books: Books, rows: Sequence[Transaction], known: Sequence[Transaction], unpaid: Sequence[InvoiceRow]
    ) -> Self:
        """`known` are all the transactions of some span of days around `rows`."""
        chart, until = await ACCOUNTS.all(books), min(row.date for row in known)
        history = await category_history(books, known, [_line(row) for row in rows], clearing_account(chart), until)
        return cls(history, {account.id: account for account in chart if account.active}, unpaid)

    def on(self, row: Transaction) -> Json:
        """A transfer or an invoice's payment gets no category, which would count the money twice."""
        line = _line(row)
        if row.account and len(row.lines) <= 1:
            others = [e.name for e in self.accounts.values() if e.subtype in MONEY_SUBTYPES and e.id != row.account.id]
            if kind := transfer_kind(line, "card" if row.account.subtype == "CREDIT_CARD" else "bank", others):
                return {
                    "advice": f"Looks like a {kind}, not income or an expense. Both its sides go to {CLEARING_NAME}."
                }
            if numbers := self._invoices_paid(row, line):
                return {"mayPayInvoices": numbers, "advice": "If so, use wave_match_deposit, not a category."}
        found = self.history.suggest(line)
        if not found or not (account := self.accounts.get(found.category)):
            return {}
        is_untaxed_whole = len(row.lines) == 1 and not row.lines[0].taxes
        return {"suggestedCategory": account.ref, "suggestedTaxIds": found.taxes if is_untaxed_whole else None}

    def _invoices_paid(self, row: Transaction, line: StatementLine) -> list[str]:
        for fit in invoices_fitting(line.amount, line.date, line.description, open_in(row.currency, self.unpaid)):
            if fit.is_named or (len(fit.invoices) == 1 and not fit.fee):
                return [invoice.number for invoice in fit.invoices]
        return []


def _line(row: Transaction) -> StatementLine:
    return StatementLine(row.date, row.signed.amount, row.description or "")


async def category_history(
    books: Books,
    known: Iterable[Transaction],
    lines: Sequence[StatementLine],
    clearing: Account | None,
    until: date | None = None,
) -> CategoryHistory:
    """From the known rows and then, while some payee is unknown, from the business's newest up to that day."""
    past = dict(_past(known, clearing))
    pages = walk(partial(Reader(books).page, Filter(end=until).for_wave(()), "DATE_DESC"))
    history = CategoryHistory(past.values())
    for _ in range(HISTORY_PAGES):
        if all(map(history.suggest, lines)) or not (page := await anext(pages, None)):
            break
        past.update(_past(page.items, clearing))
        history = CategoryHistory(past.values())
    return history


def _past(rows: Iterable[Transaction], clearing: Account | None) -> Iterator[tuple[str, PastEntry]]:
    for row in rows:
        is_plain = len(row.lines) == 1 and not (row.is_uncategorized or row.is_payment or row.is_journal_entry)
        if is_plain and (category := clearing if row.is_transfer else row.lines[0].account):
            taxes = tuple(each.name for each in row.lines[0].taxes)
            yield row.id, PastEntry(row.date, row.signed.amount, row.description or "", category.id, taxes)


def open_in(currency: str, unpaid: Iterable[InvoiceRow]) -> list[OpenInvoice]:
    return [
        OpenInvoice(row.id, row.invoice_number, row.customer.name or "", row.invoice_date, row.owed.amount)
        for row in unpaid
        if row.owed.currency == currency
    ]
