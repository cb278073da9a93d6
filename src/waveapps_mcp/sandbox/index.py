"""Live transactions in date order under each thing that Wave filters by, so that a page costs the same at any size."""

import datetime as dt
import heapq
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby

from .records import Account, Record, Tag, Transaction

Key = tuple[str, Hashable]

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
    _lists: defaultdict[Key, list[int]] = field(default_factory=lambda: defaultdict(list))
    _filed: dict[int, tuple[int, Transaction, tuple[Key, ...]]] = field(default_factory=dict)
    _texts: set[str] = field(default_factory=set)
    _shared: dict[tuple[Key, ...], tuple[Key, ...]] = field(default_factory=dict)  # Many rows have the same keys.

    def file(self, transaction: Transaction) -> None:
        """Files a transaction anew, or takes it out if it is deleted."""
        if old := self._filed.pop(transaction.pk, None):
            for key in old[2]:
                del self._lists[key][bisect_left(self._lists[key], old[0])]
        if transaction.deleted:
            return
        keys: set[Key] = {("all", None), ("origin", transaction.origin)}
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
        filed_under = tuple(keys)
        self._filed[transaction.pk] = (place, transaction, self._shared.setdefault(filed_under, filed_under))

    def has_external_id(self, external_id: str) -> bool:
        # Whether a deleted transaction frees its id is unknown, so here it does not.
        return ("external", external_id) in self._lists

    def walk(self, wanted: Filter, *, descending: bool = False, after: int | None = None) -> Iterator[Transaction]:
        """In date order, from just past a position."""
        conditions = self._conditions(wanted)
        runs = self._candidates(wanted, conditions, descending, after)
        return self._matching(heapq.merge(*runs, reverse=descending), conditions)

    def walk_by_creation(self, wanted: Filter, *, descending: bool) -> Iterator[Transaction]:
        conditions = self._conditions(wanted)
        places = chain.from_iterable(self._candidates(wanted, conditions, False, None))
        return self._matching(sorted(places, key=_DAY.__rmod__, reverse=descending), conditions)

    def _candidates(
        self, wanted: Filter, conditions: list[set[Key]], descending: bool, after: int | None
    ) -> list[Iterator[int]]:
        """The positions within the dates, in the lists of whichever condition has the fewest."""
        low = (wanted.start or dt.date.min).toordinal() * _DAY
        high = ((wanted.end or dt.date.max).toordinal() + 1) * _DAY
        if after is not None:
            low, high = (low, min(high, after)) if descending else (max(low, after + 1), high)
        if wanted.only is None:
            narrowest = min(conditions, key=lambda keys: sum(len(self._lists.get(key, ())) for key in keys))
            sources = [self._lists.get(key, []) for key in narrowest]
        else:
            sources = [sorted(self._filed[row.pk][0] for row in wanted.only if row.pk in self._filed)]
        return [_between(places, low, high, descending) for places in sources]

    def _matching(self, places: Iterable[int], conditions: list[set[Key]]) -> Iterator[Transaction]:
        for place, _repeats in groupby(places):
            _, transaction, keys = self._filed[place % _DAY]
            if not any(condition.isdisjoint(keys) for condition in conditions):
                yield transaction

    def _conditions(self, wanted: Filter) -> list[set[Key]]:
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
