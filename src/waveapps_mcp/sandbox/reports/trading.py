"""The reports over customers, vendors and sales taxes."""

import datetime as dt
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from .. import ledger
from ..money import ZERO, rounded
from ..records import Bill, Customer, Invoice, Party, Tax, Vendor
from ..wire import Json
from .layout import Cell, Report, column_sums

_BUCKETS = ["Not Yet Overdue", "1 - 30", "31 - 60", "61 - 90", "Over 90"]
_LAST_DAYS = [0, 30, 60, 90]


def _listed(report: Report, label: str, lines: Sequence[tuple[str, list[Decimal]]], width: int) -> list[Json]:
    rows = [report.row("Data", name, *figures) for name, figures in lines]
    return [*rows, report.row("Total", label, *column_sums([figures for _, figures in lines], width))]


def sales_tax(report: Report) -> None:
    total = partial(report.books.ledger.total, start=report.start, end=report.end, basis=report.basis)
    activity, balances = [], []
    for tax in report.books.all(Tax):
        sales, collected = -total(tax, ledger.TAXED_SALES), -total(tax, ledger.TAX_ON_SALES)
        purchases, paid = total(tax, ledger.TAXED_PURCHASES), total(tax, ledger.TAX_ON_PURCHASES)
        opening = -report.books.ledger.net(tax.account, None, report.start - dt.timedelta(1), report.basis)
        closing = -report.books.ledger.net(tax.account, None, report.end, report.basis)
        owing = collected - paid
        activity.append((tax.name, [sales, collected, purchases, paid, owing]))
        balances.append((tax.name, [opening, owing, opening + owing - closing, closing]))
    sold = ["Sales Subject to Tax", "Tax Amount on Sales"]
    bought = ["Purchases Subject to Tax", "Tax Amount on Purchases"]
    report.detailed = [
        *report.tables(
            ["Tax", *sold, *bought, "Net Tax Owing"],
            [report.row("Section", "Sales & Purchases"), *_listed(report, "Total", activity, 5)],
        ),
        *report.tables(
            ["Tax", "Starting Balance", "Net Tax Owing", "Less Payments to Government", "Ending Balance"],
            [report.row("Section", "Payments & Balances Owing"), *_listed(report, "Total", balances, 4)],
        ),
    ]


def _by_party(kind: type[Party], sign: int, header: list[Cell], label: str, report: Report) -> None:
    lines = []
    for party in sorted(report.books.all(kind, even_deleted=True), key=lambda party: party.name.casefold()):
        bases = (ledger.ACCRUAL, ledger.CASH)
        figures = [sign * report.books.ledger.total(party, ledger.TRADE, report.start, report.end, b) for b in bases]
        if any(figures):
            lines.append((party.name, figures))
    report.detailed = report.tables(header, _listed(report, label, lines, 2))


income_by_customer = partial(_by_party, Customer, -1, ["Customers", "All income", "Paid income"], "Total Income")
purchases_by_vendor = partial(_by_party, Vendor, 1, ["Vendors", "All purchases", "Paid purchases"], "Total Purchases")


def _unpaid(report: Report, kind: type[Invoice] | type[Bill]) -> dict[Party, list[list[Decimal]]]:
    """What each party owed on the report's date, document by document, in each bucket."""
    owed: dict[Party, list[list[Decimal]]] = defaultdict(lambda: [[] for _ in _BUCKETS])
    documents: Sequence[Invoice | Bill] = report.books.all(Invoice) if kind is Invoice else report.books.all(Bill)
    for document in documents:
        if document.date > report.end or (isinstance(document, Invoice) and document.draft):
            continue
        left = document.total - sum(payment.amount for payment in document.payments if payment.date <= report.end)
        if left > 0:
            party = document.customer if isinstance(document, Invoice) else document.vendor
            bucket = bisect_left(_LAST_DAYS, (report.end - document.due).days)
            owed[party][bucket].append(rounded(left * document.rate, report.books.currency))
    return dict(sorted(owed.items(), key=lambda entry: entry[0].name.casefold()))


def _aged(kind: type[Invoice] | type[Bill], who: str, report: Report) -> None:
    """A party's row of amounts is followed by a row of counts. Where Wave puts the counts is unknown."""

    def rows(name: str, buckets: list[list[Decimal]]) -> list[list[Cell]]:
        columns = [*buckets, [amount for bucket in buckets for amount in bucket]]
        counts = [f"{len(column)} {kind.WORD.lower()}{'' if len(column) == 1 else 's'}" for column in columns]
        return [[name, *(sum(column, ZERO) for column in columns)], ["", *counts]]

    owed = report.books.remember(("aged", kind.WORD, report.end), partial(_unpaid, report, kind))
    overall = [[amount for buckets in owed.values() for amount in buckets[place]] for place in range(len(_BUCKETS))]
    body = [row for party, buckets in owed.items() for row in rows(party.name, buckets)]
    report.detailed = [
        report.grid(1, "Title", [["", "Number of Days Overdue"]]),
        report.grid(2, "Body", [[who, *_BUCKETS, "Total Unpaid"], *body]),
        report.grid(3, "Total", rows("Total Unpaid", overall)),
    ]


aged_receivables = partial(_aged, Invoice, "Customer")
aged_payables = partial(_aged, Bill, "Vendor")
