"""Transactions that may be one payment entered twice."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from waveapps_mcp.books.transactions import RECEIPT_ORIGINS, Transaction
from waveapps_mcp.core.money import total
from waveapps_mcp.core.text import folded
from waveapps_mcp.statements.likeness import ALIKE, likeness

DAYS_APART = 5  # A bank may post this long after the day on a receipt.
MOST_COMPARED = 50  # Of the rows of one amount around one day.

Source = Literal["bank feed", "statement import", "statement upload", "receipt", "entered in Wave"]
_FROM_THE_BANK = {"bank feed", "statement import", "statement upload"}


@dataclass(frozen=True, slots=True)
class Twins:
    first: Transaction
    second: Transaction


def source_of(row: Transaction, imported: Collection[str]) -> Source:
    if row.is_from_feed:
        return "bank feed"
    if row.id in imported:
        return "statement import"
    if row.origin in RECEIPT_ORIGINS:
        return "receipt"
    return "statement upload" if row.origin == "MANUAL" else "entered in Wave"


def with_deposits_whole(rows: Iterable[Transaction], groups: Mapping[str, Collection[str]]) -> list[Transaction]:
    """The payments and fee that replaced a deposit as one row, since their net is what a bank feed would bring."""
    by_id = {row.id: row for row in rows}
    for deposit_id, part_ids in groups.items():
        if deposit_id not in by_id and len(part_ids) > 1 and by_id.keys() >= set(part_ids):
            first, *others = (by_id.pop(part_id) for part_id in part_ids)
            net = total((row.signed for row in (first, *others)), first.currency)
            description = f"{len(part_ids)} rows that replaced a deposit, from {first.description}"
            by_id[first.id] = replace(first, amount=net, description=description)
    return list(by_id.values())


def suspected_twins(
    rows: Iterable[Transaction], imported: Collection[str], on_statement: Collection[str]
) -> list[Twins]:
    """Each row is in one pair at most. Two rows that statements both show are two payments, however alike."""
    alike: dict[object, list[Transaction]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.date):
        if row.amount:
            alike[row.account or frozenset(line.account for line in row.lines), row.signed].append(row)
    confirmed = {row.id for group in alike.values() for row in group if row.reconciled or row.id in on_statement}
    return [twins for group in alike.values() if len(group) > 1 for twins in _paired(group, imported, confirmed)]


def _paired(rows: list[Transaction], imported: Collection[str], confirmed: set[str]) -> Iterator[Twins]:
    by_source: dict[Source, list[Transaction]] = defaultdict(list)
    candidates = []
    for row in rows:
        source = source_of(row, imported)
        for other_source, earlier in by_source.items():
            # On one route, the same amount on another day is usually a habit, unless it was typed just twice.
            same_day_only = other_source == source and (source in _FROM_THE_BANK or len(rows) > 2)
            reach = timedelta(0 if same_day_only else DAYS_APART)
            for other in earlier[bisect_left(earlier, row.date - reach, key=lambda each: each.date) :][-MOST_COMPARED:]:
                if not {row.id, other.id} <= confirmed and (score := _score(other, row, other_source, source)):
                    candidates.append((-score, row.date - other.date, Twins(other, row)))
        by_source[source].append(row)
    used: set[str] = set()
    for _, _, twins in sorted(candidates, key=lambda each: each[:2]):
        if used.isdisjoint(ids := (twins.first.id, twins.second.id)):
            used.update(ids)
            yield twins


def _score(one: Transaction, other: Transaction, source: Source, other_source: Source) -> float:
    """0 for no suspicion. A second route into the books is the likelier cause, so it outranks a repeat on one route."""
    first, second = one.description or "", other.description or ""
    if source == other_source:
        return 0.1 if source != "statement import" and folded(first) == folded(second) else 0
    score = likeness(first, second)
    # Two copies of the bank's own record may word a line differently, and a payment is named after its invoice or bill.
    needs_no_likeness = {source, other_source} <= _FROM_THE_BANK or one.is_payment != other.is_payment
    return 1 + score if needs_no_likeness or score >= ALIKE else 0
