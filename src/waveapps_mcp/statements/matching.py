"""Match a statement's lines to an account's entries, using each entry once.

A line is called missing only when nothing in the books could be it, since a missing line gets imported.
"""

import hashlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import islice
from operator import attrgetter
from typing import Literal

from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import plain
from waveapps_mcp.statements.collector import collector_paused
from waveapps_mcp.statements.likeness import ALIKE, likeness, wording
from waveapps_mcp.statements.model import BookEntry, Entries, StatementLine
from waveapps_mcp.statements.pairing import CLOSE_DAYS, NEAR_DAYS, Item, pair_up
from waveapps_mcp.statements.sums import PaymentPools

LOOK_AROUND_DAYS = 60  # Pass in the entries from this long before the first line to this long after the last.
_DOUBT_DAYS = 10
_CLEARING_DAYS = 30
_NEIGHBOURS = 6
_MOST_RIVALS = 2
_DAY = attrgetter("day")


@dataclass(frozen=True, slots=True)
class Remembered:
    """What earlier reconciliations of this account settled."""

    matches: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Entry ids by line key, for all statements.
    groups: Sequence[Sequence[str]] = ()  # Entries that reached the bank as one amount.
    rejected: Collection[tuple[str, str]] = ()  # A line key and an entry id that a person said are no match.


@dataclass(frozen=True, slots=True)
class Match:
    key: str
    line: StatementLine
    entries: Entries
    basis: Literal["remembered", "description", "amount and date", "group", "sum"]


@dataclass(frozen=True, slots=True)
class Doubt:
    key: str
    line: StatementLine
    candidates: tuple[Entries, ...]  # The likeliest first.
    reason: str


@dataclass(frozen=True, slots=True)
class Missing:
    key: str
    line: StatementLine


@dataclass(frozen=True, slots=True)
class Matching:
    matched: list[Match]
    doubtful: list[Doubt]
    missing: list[Missing]
    books_only: list[BookEntry]  # Dated within the period, and no candidate for a doubtful line.
    elsewhere: list[tuple[date, BookEntry]]  # Matched to another statement's line of that date.
    period: Period | None


def line_keys(lines: Sequence[StatementLine]) -> list[str]:
    """`date:amount:digest:occurrence`, the same in every statement that has the line. Stored, so keep it stable."""
    seen: Counter[str] = Counter()
    keys = []
    for line in lines:
        digest = hashlib.blake2s("".join(line.description.casefold().split()).encode(errors="replace"), digest_size=4)
        stem = f"{line.date}:{plain(line.amount)}:{digest.hexdigest()}"
        seen[stem] += 1
        keys.append(f"{stem}:{seen[stem]}")
    return keys


def day_of(key: str) -> date:
    return date.fromisoformat(key[:10])


def amount_of(key: str) -> Decimal:
    return Decimal(key.split(":")[1])


def day_and_amount(key: str) -> str:
    return key.rsplit(":", 2)[0]


@collector_paused()
def match_lines(
    lines: Sequence[StatementLine],
    entries: Sequence[BookEntry],
    remembered: Remembered | None = None,
    period: Period | None = None,
) -> Matching:
    """`period` is what the statement covers, by default its first line to its last."""
    if period is None and lines:
        period = Period(min(line.date for line in lines), max(line.date for line in lines))
    if period is None:
        return Matching([], [], [], [], [], None)
    matching = _Matcher(lines, entries, remembered or Remembered(), period).run()
    wording.cache_clear()  # A large statement's would otherwise stay in the server's memory.
    return matching


class _Matcher:
    def __init__(
        self, lines: Sequence[StatementLine], entries: Sequence[BookEntry], remembered: Remembered, period: Period
    ) -> None:
        self._lines, self._keys, self._period, self._remembered = lines, line_keys(lines), period, remembered
        self._free = {entry.id: entry for entry in entries}
        self._rejected: dict[str, set[str]] = defaultdict(set)
        for key, entry_id in remembered.rejected:
            self._rejected[key].add(entry_id)
        self._outcomes: dict[int, Match | Doubt] = {}
        self._elsewhere: dict[str, tuple[date, BookEntry]] = {}
        self._units: list[Entries] = []  # What a line can be paired with: an entry, or a group.
        self._grouped: set[str] = set()
        self._contested: dict[int, date] = {}  # Units matched before to a line that this file may word differently.

    def run(self) -> Matching:
        self._recall()
        buckets: dict[Decimal, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
        for index, line in enumerate(self._lines):
            if index not in self._outcomes:
                buckets[line.amount][0].append(Item(index, line.date.toordinal(), line.description))
        for index, unit in enumerate(self._units):
            if bucket := buckets.get(
                unit[0].amount if len(unit) == 1 else sum((entry.amount for entry in unit), Decimal(0))
            ):
                bucket[1].append(Item(index, unit[0].date.toordinal(), unit[0].description))
        contests = [(sorted(lines, key=_DAY), sorted(units, key=_DAY)) for lines, units in buckets.values() if units]
        leftovers = [(lines, self._pair(lines, units)) for lines, units in contests]
        self._match_sums()
        for lines, units in leftovers:
            if units := [unit for unit in units if self._is_free(unit)]:
                self._doubt_leftovers(lines, units)

        outcomes = [self._outcomes[index] for index in sorted(self._outcomes)]
        doubtful = [each for each in outcomes if isinstance(each, Doubt)]
        candidates = {entry.id for doubt in doubtful for unit in doubt.candidates for entry in unit}
        return Matching(
            [each for each in outcomes if isinstance(each, Match)],
            doubtful,
            [Missing(key, self._lines[index]) for index, key in enumerate(self._keys) if index not in self._outcomes],
            [entry for entry in self._free.values() if entry.date in self._period and entry.id not in candidates],
            list(self._elsewhere.values()),
            self._period,
        )

    def _recall(self) -> None:
        matches = self._remembered.matches
        for index, key in enumerate(self._keys):
            if key in matches and (
                unit := self._take([id_ for id_ in matches[key] if id_ not in self._rejected.get(key, ())])
            ):
                line = self._lines[index]
                if sum(entry.amount for entry in unit) == line.amount:
                    self._outcomes[index] = Match(key, line, unit, "remembered")
                else:
                    self._outcomes[index] = Doubt(
                        key, line, (unit,), "The amount in the books has changed since it was matched."
                    )
        ours = set(self._keys)
        for key, ids in matches.items():
            if key not in ours and (unit := self._take(ids)):
                day = day_of(key)
                self._elsewhere |= {entry.id: (day, entry) for entry in unit}
                if day in self._period:
                    self._contested[len(self._units)] = day
                    self._units.append(unit)
        grouped = self._grouped
        for ids in self._remembered.groups:
            if ids and all(id_ in self._free and id_ not in grouped for id_ in ids):
                self._units.append(tuple(self._free[id_] for id_ in dict.fromkeys(ids)))
                grouped.update(ids)
        self._units += [(entry,) for entry in self._free.values() if entry.id not in grouped]

    def _take(self, ids: Sequence[str]) -> Entries:
        return tuple(self._free.pop(id_) for id_ in ids if id_ in self._free)

    def _is_free(self, unit: Item) -> bool:
        return self._units[unit.index][0].id in (self._elsewhere if unit.index in self._contested else self._free)

    def _allowed(self, line: Item, unit: Item) -> bool:
        if (
            (day := self._contested.get(unit.index))
            and day.toordinal() != line.day
            and day in (self._period.start, self._period.end)
        ):
            return False  # Two statements can each have part of the day where they meet.
        rejected = self._rejected.get(self._keys[line.index])
        return not rejected or rejected.isdisjoint(entry.id for entry in self._units[unit.index])

    def _match(
        self, index: int, unit: Entries, basis: Literal["description", "amount and date", "group", "sum"]
    ) -> None:
        self._outcomes[index] = Match(self._keys[index], self._lines[index], unit, basis)
        for entry in unit:
            self._free.pop(entry.id, None)
            self._elsewhere.pop(entry.id, None)

    def _doubt(self, index: int, candidates: Sequence[Entries], reason: str) -> None:
        self._outcomes[index] = Doubt(self._keys[index], self._lines[index], tuple(candidates), reason)

    def _pair(self, lines: list[Item], units: list[Item]) -> list[Item]:
        """Settles the lines of one amount that pair with a unit, and returns the units left over."""
        pairs = pair_up(lines, units, self._allowed)
        paired = {item for pair in pairs for item in pair}
        spare_lines = [line for line in lines if line not in paired]
        spare_units = [unit for unit in units if unit not in paired]
        for line, unit in pairs:
            entries = self._units[unit.index]
            is_alike = any(likeness(line.description, entry.description) >= ALIKE for entry in entries)
            if self._could_be_an_earlier_one(line, unit, lines):
                self._doubt(
                    line.index, [entries], "The amount recurs, and this entry could belong to a neighbouring statement."
                )
            elif is_alike or (len(entries) > 1 and unit.index not in self._contested):
                self._match(line.index, entries, "description" if len(entries) == 1 else "group")
            elif unit.index in self._contested:
                self._doubt(line.index, [entries], "Another file's line with other wording was matched to this entry.")
            elif wording(line.description).cheque and wording(unit.description).cheque:
                self._doubt(line.index, [entries], "The cheque numbers differ.")
            else:
                self._match_unless_rivalled(line, unit, spare_lines, spare_units)
        return spare_units

    def _match_unless_rivalled(self, line: Item, unit: Item, spare_lines: list[Item], spare_units: list[Item]) -> None:
        entries = self._units[unit.index]
        units = (
            other for other in _rivals(_around(spare_units, line.day), unit, line.day) if self._allowed(line, other)
        )
        others = [self._units[other.index] for other in islice(units, _MOST_RIVALS)]
        nearby = _around(spare_lines, unit.day)
        if self._rejected or self._contested:
            nearby = [other for other in nearby if self._allowed(other, unit)]
        if not others and not any(_rivals(nearby, line, unit.day)):
            self._match(line.index, entries, "amount and date")
            return
        reason = "Several of this amount fit, and the descriptions don't tell them apart."
        self._doubt(line.index, [entries, *others], reason)
        for other in _rivals([each for each in nearby if each.index not in self._outcomes], line, unit.day):
            self._doubt(other.index, [entries], reason)

    def _could_be_an_earlier_one(self, line: Item, unit: Item, lines: list[Item]) -> bool:
        """Daily interest on 1 June is probably not the entry of 31 May, nor is that of 30 June the entry of 1 July."""
        gap = abs(line.day - unit.day)
        if not gap or date.fromordinal(unit.day) in self._period:
            return False
        days = {other.day for other in _around(lines, line.day) if other.description == line.description}
        return any(0 < abs(day - line.day) <= gap for day in days)

    def _match_sums(self) -> None:
        payments = sorted(
            (entry for entry in self._free.values() if entry.is_payment_or_fee and entry.id not in self._grouped),
            key=attrgetter("date"),
        )
        if len(payments) < 2:
            return
        pools = PaymentPools(payments)
        waiting = [index for index in range(len(self._lines)) if index not in self._outcomes]
        for index in sorted(waiting, key=lambda index: self._lines[index].date):
            line, rejected = self._lines[index], self._rejected.get(self._keys[index], set())
            unsure: list[Entries] = []
            for options, is_sure in pools.adding_to(line):
                options = [unit for unit in options if rejected.isdisjoint(entry.id for entry in unit)]
                if options and is_sure:
                    self._match(index, options[0], "sum")
                    pools.remove(options[0])
                    break
                unsure = unsure or options
            else:
                if unsure:
                    self._doubt(index, unsure, "These payments and fees add up to it, but that could be chance.")

    def _doubt_leftovers(self, lines: list[Item], units: list[Item]) -> None:
        """An entry left over holds back one line of its amount that is too far off, or too unlike, to be matched."""
        options = []
        for line in lines:
            if line.index in self._outcomes:
                continue
            for unit in _around(units, line.day):
                gap = abs(line.day - unit.day)
                if gap > LOOK_AROUND_DAYS or not self._allowed(line, unit):
                    continue
                alike = likeness(line.description, unit.description)
                if unit.index in self._contested:
                    is_possible = gap <= NEAR_DAYS and alike >= ALIKE
                elif cheque := wording(line.description).cheque:
                    is_possible = (
                        wording(unit.description).cheque in (None, cheque) and unit.day <= line.day + _DOUBT_DAYS
                    )
                else:
                    # Last month's rent is not this month's, unless the whole series is dated a little early.
                    is_ours = date.fromordinal(unit.day) in self._period or any(
                        abs(other.day - unit.day) <= NEAR_DAYS for other in _around(lines, unit.day)
                    )
                    # As a cheque is, it was booked in this period and may have taken weeks to reach the bank.
                    is_uncleared = (
                        0 < line.day - unit.day <= _CLEARING_DAYS and unit.day >= self._period.start.toordinal()
                    )
                    is_possible = gap <= _DOUBT_DAYS or (alike >= ALIKE and is_ours) or is_uncleared
                if is_possible:
                    options.append((alike < ALIKE, gap, line.index, unit.index))
        held: set[int] = set()
        for _, gap, index, unit_index in sorted(options):
            if index not in self._outcomes and unit_index not in held:
                held.add(unit_index)
                self._doubt(
                    index, [self._units[unit_index]], f"The amount is the same, but the dates are {gap} days apart."
                )


def _around(items: list[Item], day: int) -> list[Item]:
    at = bisect_left(items, day, key=_DAY)
    return items[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]


def _rivals(spares: list[Item], chosen: Item, day: int) -> Iterator[Item]:
    """Spare items that would have done as well. A twin of the chosen one is no rival: either will do."""
    for other in spares:
        if abs(other.day - day) <= CLOSE_DAYS and likeness(other.description, chosen.description) < ALIKE:
            yield other
