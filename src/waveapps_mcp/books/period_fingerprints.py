"""What a period held when it was closed, so that a later change in Wave can be named.

Records are compared by what they post, so a note, a receipt, a new name or a later payment is no change. Accounts'
figures are compared as well, which catches what no list shows, such as the category of a bill.
"""

import asyncio
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

import msgspec

from waveapps_mcp.books.bills import Bill, BillFilter, bills_page
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import InvoiceFilter, InvoiceRow, all_invoices
from waveapps_mcp.books.report_figures import AccountBalances
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import stream_transactions
from waveapps_mcp.books.transactions import Line, Transaction
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money, plain
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.paging import all_pages

TOPIC = "period fingerprints"  # By `Closing.fingerprint_id`. One outlives a reopening, which may be undone.
LABEL_LENGTH = 80


@dataclass(frozen=True, slots=True)
class Posting:
    kind: Literal["transaction", "invoice", "bill"]
    id: str
    date: date
    description: str
    amount: Money
    digest: str


@dataclass(frozen=True, slots=True)
class Figure:
    """On the account's normal side, in the business's currency."""

    name: str
    movement: Money
    closing: Money  # Zero for income and costs, whose running totals only repeat earlier periods.


Figures = dict[str, Figure]


@dataclass(frozen=True, slots=True)
class Fingerprint:
    figures: Figures
    postings: list[Posting]


def stored_fingerprint(books: Books, fingerprint_id: str) -> Fingerprint:
    return msgspec.convert(books.notebook.get(TOPIC, fingerprint_id), Fingerprint)


def store_fingerprint(books: Books, fingerprint_id: str, fingerprint: Fingerprint) -> None:
    books.notebook.write(TOPIC, {fingerprint_id: msgspec.to_builtins(fingerprint)})


def figures_of(balances: AccountBalances) -> Figures:
    """By account id. Namesakes share a figure, and rows that Wave computes have none."""
    figures: Figures = {}
    zero = Money.zero(balances.currency)
    for row in balances.rows:
        if key := min((account.id for account in row.accounts), default=None):
            opening, _, _, closing = row.figures
            twin = figures.get(key, Figure(row.name, zero, zero))
            carried = zero if row.account_type in ("income", "expense") else closing
            figures[key] = Figure(row.name, twin.movement + closing - opening, twin.closing + carried)
    return {key: figure for key, figure in figures.items() if figure.movement or figure.closing}


def moved_figures(then: Figures, now: Figures) -> list[Json]:
    moved = []
    for key, known in (then | now).items():
        zero = Money.zero(known.movement.currency)
        old, new = (side.get(key, Figure(known.name, zero, zero)) for side in (then, now))
        by = {"movementChangedBy": new.movement - old.movement, "balanceChangedBy": new.closing - old.closing}
        if differences := {name: amount for name, amount in by.items() if amount}:
            moved.append({"id": key, "name": known.name, **differences})
    return moved


async def read_postings(books: Books, period: Period) -> list[Posting]:
    found: list[Posting] = []
    _, invoices, bills = await asyncio.gather(
        stream_transactions(books, Filter(period.start, period.end), lambda rows: found.extend(postings_of(rows))),
        all_invoices(books, InvoiceFilter(start=period.start, end=period.end)),
        bills_in(books, period),
    )
    return [*found, *postings_of(invoices=invoices, bills=bills)]


async def bills_in(books: Books, period: Period) -> list[Bill]:
    # Whether Wave includes the days at both ends is unknown.
    wider = period.widened(1)
    bills = await all_pages(lambda number: bills_page(books, BillFilter(wider.start, wider.end), number))
    return [bill for bill in bills if bill.bill_date in period]


def postings_of(
    rows: Iterable[Transaction] = (), invoices: Iterable[InvoiceRow] = (), bills: Iterable[Bill] = ()
) -> Iterator[Posting]:
    for row in rows:
        lines = sorted(
            _digest(line.account_id, line.account_amount, line.business_amount, *_tax_parts(line))
            for line in row.all_lines
        )
        label = (row.description or "")[:LABEL_LENGTH]
        yield Posting("transaction", row.id, row.date, label, row.signed, _digest(row.date, *lines))
    for each in invoices:
        if each.approved:
            digest = _digest(each.invoice_date, each.customer.id, each.total, each.tax_total, plain(each.exchange_rate))
            label = f"Invoice {each.invoice_number} for {each.customer.name}"[:LABEL_LENGTH]
            yield Posting("invoice", each.id, each.invoice_date, label, each.total, digest)
    for bill in bills:
        digest = _digest(bill.bill_date, bill.vendor_id, bill.subtotal, bill.total)
        label = f"Bill {bill.bill_number or ''}".strip()[:LABEL_LENGTH]
        yield Posting("bill", bill.id, bill.bill_date, label, bill.total, digest)


def changed_postings(then: Iterable[Posting], now: Iterable[Posting], within: Period) -> list[Json]:
    """The largest first. `removed` is deleted or moved to a day outside `within`, and `added` is the reverse."""
    old, new = (_by_record(side, within) for side in (then, now))
    changed = []
    for key, latest in sorted((old | new).items(), key=lambda item: -abs(item[1].amount.amount)):
        before, after = old.get(key), new.get(key)
        if before and after and before.digest == after.digest:
            continue
        changed.append(
            {
                "id": latest.id,
                "change": "changed" if before and after else "added" if after else "removed",
                "kind": latest.kind,
                "date": latest.date,
                "description": latest.description,
                "amount": latest.amount,
                "dateWas": before.date if before and before.date != latest.date else None,
                "amountWas": before.amount if before and before.amount != latest.amount else None,
            }
        )
    return changed


def _by_record(postings: Iterable[Posting], within: Period) -> dict[tuple[str, str], Posting]:
    return {(each.kind, each.id): each for each in postings if each.date in within}


def _tax_parts(line: Line) -> list[str]:
    return [f"{tax.id} {tax.amount}" for tax in line.taxes]


def _digest(*parts: object) -> str:
    return hashlib.blake2b("|".join(map(str, parts)).encode(), digest_size=8).hexdigest()
