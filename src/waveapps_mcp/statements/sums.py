"""A bounded search for amounts that add up to another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from math import comb, gcd

from waveapps_mcp.statements.likeness import wording
from waveapps_mcp.statements.model import BookEntry, Entries, StatementLine

MOST_SEARCHED = 14
_MOST_DOUBTED = 5  # Among many payments, some larger set adds up to almost anything.
SETTLING = sorted(range(-7, 4), key=abs)  # Days from a deposit to its payments, nearest first.


def thousandths(amount: Decimal) -> int:
    """No currency has a smaller unit, and whole numbers add and hash much faster."""
    return int(amount * 1000)


class Subsets:
    """Every subset of a few amounts, held as two halves so that a look-up takes 2 ** (n / 2) steps."""

    def __init__(self, amounts: Sequence[int]) -> None:
        self._amounts = amounts
        half = len(amounts) // 2
        self._half = half
        self._low, self._high = _sums(amounts[:half]), _sums(amounts[half:])
        self._high_sums = set(self._high)

    def adding_to(self, target: int, limit: int = 4) -> list[list[int]]:
        """Up to `limit` sets of two or more positions."""
        found = []
        for low in [mask for mask, value in enumerate(self._low) if target - value in self._high_sums]:
            for high, value in enumerate(self._high):
                if value + self._low[low] == target and (mask := low | high << self._half).bit_count() > 1:
                    found.append([at for at in range(len(self._amounts)) if mask >> at & 1])
                    if len(found) == limit:
                        return found
        return found

    def chance(self, chosen: list[int], target: int) -> float:
        """Roughly how often unrelated amounts would reach this total in so few parts. Round figures often do."""
        tries = sum(comb(len(self._amounts), size) for size in range(2, len(chosen) + 1))
        return tries * gcd(100_000, *(self._amounts[at] for at in chosen)) / max(1, abs(target))


def _sums(amounts: Sequence[int]) -> list[int]:
    """The total of each subset, at the index whose bits name its members."""
    totals = [0]
    for amount in amounts:
        totals += [total + amount for total in totals]
    return totals


class PaymentPools:
    """The unmatched payments and fees around each day, ready to be added up."""

    def __init__(self, payments: list[BookEntry]) -> None:
        self._by_day: dict[int, dict[str, BookEntry]] = defaultdict(dict)
        self._by_word: dict[tuple[int, str], list[BookEntry]] = defaultdict(list)
        self._totals: dict[int, Decimal] = defaultdict(Decimal)
        for entry in payments:
            day = entry.date.toordinal()
            self._by_day[day][entry.id] = entry
            self._totals[day] += entry.amount
            for word in wording(entry.description).words:
                self._by_word[day, word].append(entry)
        self._nearest: dict[int, tuple[list[BookEntry], Subsets]] = {}

    def remove(self, entries: Entries) -> None:
        self._nearest.clear()
        for entry in entries:
            del self._by_day[entry.date.toordinal()][entry.id]
            self._totals[entry.date.toordinal()] -= entry.amount

    def adding_to(self, line: StatementLine) -> Iterator[tuple[list[Entries], bool]]:
        """Sets that add up to the line, each time with whether the first is beyond chance."""
        today = line.date.toordinal()
        days = [today + offset for offset in SETTLING if self._by_day.get(today + offset)]
        for day in days:
            if self._totals[day] == line.amount and len(self._by_day[day]) > 1:
                yield [tuple(self._by_day[day].values())], True
        if not days:
            return
        if today not in self._nearest:
            pool = list(islice((entry for day in days for entry in self._by_day[day].values()), MOST_SEARCHED))
            self._nearest[today] = pool, Subsets([thousandths(entry.amount) for entry in pool])
        nearest, subsets = self._nearest[today]
        named = self._named_by(line, days)
        if len(named) > 1:
            yield _search(named, Subsets([thousandths(entry.amount) for entry in named]), line, tolerance=1)
        yield _search(nearest, subsets, line, tolerance=0.02)

    def _named_by(self, line: StatementLine, days: list[int]) -> list[BookEntry]:
        """The entries that share a telling word with the line."""
        named: dict[str, BookEntry] = {}
        for word in sorted(wording(line.description).words):
            groups = [(day, group) for day in days if (group := self._by_word.get((day, word)))]
            if sum(len(group) for _, group in groups) <= MOST_SEARCHED:
                named |= {entry.id: entry for day, group in groups for entry in group if entry.id in self._by_day[day]}
        return list(named.values())[:MOST_SEARCHED]


def _search(
    pool: list[BookEntry], subsets: Subsets, line: StatementLine, tolerance: float
) -> tuple[list[Entries], bool]:
    target = thousandths(line.amount)
    found = sorted(subsets.adding_to(target), key=len)
    if not found:
        return [], False
    options = [tuple(pool[at] for at in chosen) for chosen in found]
    # Sets that differ only in which of two twins they take are one answer.
    is_unique = (
        len({tuple(sorted((entry.amount, wording(entry.description).payee) for entry in unit)) for unit in options})
        == 1
    )
    chance = subsets.chance(found[0], target)
    is_sure = is_unique and (len(found[0]) == len(pool) or chance <= tolerance)
    return (options if is_sure or len(found[0]) <= _MOST_DOUBTED else []), is_sure
