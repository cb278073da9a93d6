"""Live transactions in date order under each thing that Wave filters by, so that a page costs the same at any size."""

import datetime as dt
import heapq
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from .records import Account, Record, Tag, Transaction

_DAY = 10**20  # A position is the day times this, plus the transaction's number.


def position(transaction: Transaction) -> int:
    return transaction.date.toordinal() * _DAY + transaction.pk


@dataclass
class Filter:
    start: dt.date | None = None
    end: dt.date | None = None
    text: str | None = None
    anchor: list[Account] | None = None
    categories: list[Account] | None = None
    tags: list[Tag] | None = None
    origin: str | None = None
    only: list[Transaction] | None = None


@dataclass
class TransactionIndex:
    _lists: defaultdict[tuple[str, Hashable], list[int]] = field(default_factory=lambda: defaultdict(list))
    _filed: dict[int, tuple[int, Transaction, tuple[tuple[str, Hashable], ...]]] = field(default_factory=dict)
    _texts: set[str] = field(default_factory=set)

    def file(self, transaction: Transaction) -> None:
        """Files a transaction anew, or takes it out if it is deleted."""
        if old := self._filed.pop(transaction.pk, None):
            for key in old[2]:
                del self._lists[key][bisect_left(self._lists[key], old[0])]
        if transaction.deleted:
            return
        keys: set[tuple[str, Hashable]] = {("all", None), ("origin", transaction.origin)}
        texts = [transaction.description.casefold()]
        if transaction.anchor:
            keys.add(("anchor", transaction.anchor.account))
        if transaction.external_id:
            keys.add(("external", transaction.external_id))
        for line in transaction.lines:
            keys.add(("category", line.account))
            # Observed: the anchor filter finds journal lines too, but nothing at all on income and expense accounts.
            if not transaction.anchor and line.account.type not in {"INCOME", "EXPENSE"}:
                keys.add(("anchor", line.account))
            keys.update(("tag", tag) for tag in line.tags)
            if line.description:
                texts.append(line.description.casefold())
        self._texts.update(texts)
        keys.update(("text", text) for text in texts)
        place = position(transaction)
        for key in keys:
            insort(self._lists[key], place)
        self._filed[transaction.pk] = (place, transaction, tuple(keys))

    def has_external_id(self, external_id: str) -> bool:
        # Whether a deleted transaction frees its id is unknown, so here it does not.
        return ("external", external_id) in self._lists

    def walk(self, wanted: Filter, *, descending: bool = False, after: int | None = None) -> Iterator[Transaction]:
        low = (wanted.start or dt.date.min).toordinal() * _DAY
        high = ((wanted.end or dt.date.max).toordinal() + 1) * _DAY
        if after is not None:
            low, high = (low, min(high, after)) if descending else (max(low, after + 1), high)
        conditions = self._conditions(wanted)
        if wanted.only is None:
            narrowest = min(conditions, key=lambda keys: sum(len(self._lists.get(key, ())) for key in keys))
            sources = [self._lists.get(key, []) for key in narrowest]
        else:
            sources = [sorted(self._filed[row.pk][0] for row in wanted.only if row.pk in self._filed)]
        previous = None
        for place in heapq.merge(*(_between(places, low, high, descending) for places in sources), reverse=descending):
            _, transaction, keys = self._filed[place % _DAY]
            if place != previous and not any(condition.isdisjoint(keys) for condition in conditions):
                yield transaction
            previous = place

    def _conditions(self, wanted: Filter) -> list[set[tuple[str, Hashable]]]:
        """A transaction matches if it is filed under some key of every set."""
        text = (wanted.text or "").casefold()
        choices: dict[str, Iterable[Record | str | None] | None] = {
            "all": [None],
            "anchor": wanted.anchor,
            "category": wanted.categories,
            "tag": wanted.tags,
            "origin": [wanted.origin] if wanted.origin else None,
            "text": [known for known in self._texts if text in known] if text else None,
        }
        return [{(kind, value) for value in values} for kind, values in choices.items() if values is not None]


def _between(places: list[int], low: int, high: int, descending: bool) -> Iterator[int]:
    span = range(bisect_left(places, low), bisect_left(places, high))
    return map(places.__getitem__, reversed(span) if descending else span)
