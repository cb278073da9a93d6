"""Pairs lines with book entries of the same amount, as well as can be done overall."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf

from waveapps_mcp.statements.likeness import ALIKE, likeness, wording

NEAR_DAYS = 7  # For descriptions that are alike.
CLOSE_DAYS = 3  # For descriptions that are not.
_EXACT_SEARCH = 150  # Lines times entries.


@dataclass(eq=False, slots=True)
class Item:
    """A line, an entry or a remembered group of entries."""

    index: int
    day: int
    description: str


Pair = tuple[Item, Item]
Allowed = Callable[[Item, Item], bool]


def pair_up(lines: list[Item], entries: list[Item], allowed: Allowed) -> list[Pair]:
    """Both lists are of one amount, in date order."""
    pairs = _nearest_first(lines, entries, allowed, str.casefold, 0)
    for run_lines, run_entries in _runs(*_without(pairs, lines, entries)):
        pairs += _pair_run(run_lines, run_entries, allowed, 0)
    return pairs


# A crowd of equal amounts is thinned by ever looser likeness, until what is left can be searched in full.
_TIERS: tuple[tuple[Callable[[str], str], int], ...] = (
    (lambda text: wording(text).cheque or wording(text).payee, NEAR_DAYS),
    (lambda text: wording(text).payee.partition(" ")[0], NEAR_DAYS),
    (lambda text: "", CLOSE_DAYS),
)


def _pair_run(lines: list[Item], entries: list[Item], allowed: Allowed, tier: int) -> list[Pair]:
    if len(lines) * len(entries) <= _EXACT_SEARCH:
        return _best_overall(lines, entries, allowed)
    if tier == len(_TIERS):
        return []
    pairs = _nearest_first(lines, entries, allowed, *_TIERS[tier])
    for run in _runs(*_without(pairs, lines, entries)):
        pairs += _pair_run(*run, allowed, tier + 1)
    return pairs


def _without(pairs: list[Pair], lines: list[Item], entries: list[Item]) -> tuple[list[Item], list[Item]]:
    used = {item for pair in pairs for item in pair}
    return [line for line in lines if line not in used], [entry for entry in entries if entry not in used]


def _runs(lines: list[Item], entries: list[Item]) -> Iterator[tuple[list[Item], list[Item]]]:
    """Splits at gaps that no pair could span."""
    run: tuple[list[Item], list[Item]] = ([], [])
    last = 0
    for side, item in sorted(
        [(0, line) for line in lines] + [(1, entry) for entry in entries], key=lambda each: each[1].day
    ):
        if item.day - last > NEAR_DAYS:
            if all(run):
                yield run
            run = ([], [])
        run[side].append(item)
        last = item.day
    if all(run):
        yield run


def _nearest_first(
    lines: list[Item], entries: list[Item], allowed: Allowed, key: Callable[[str], str], days: int
) -> list[Pair]:
    queues: dict[str, dict[int, deque[Item]]] = defaultdict(dict)
    for entry in entries:
        queues[key(entry.description)].setdefault(entry.day, deque()).append(entry)
    waiting = [(line, by_day) for line in lines if (by_day := queues.get(key(line.description)))]
    pairs = []
    for offset in sorted(range(-days, days + 1), key=abs):
        still_waiting = []
        for line, by_day in waiting:
            queue = by_day.get(line.day + offset)
            if queue and (found := next((entry for entry in queue if allowed(line, entry)), None)):
                queue.remove(found)
                pairs.append((line, found))
            else:
                still_waiting.append((line, by_day))
        waiting = still_waiting
    return pairs


def _gain(line: Item, entry: Item) -> float:
    gap = abs(line.day - entry.day)
    alike = likeness(line.description, entry.description) if gap <= NEAR_DAYS else 0
    if alike < ALIKE and gap > CLOSE_DAYS:
        return 0
    # One pair that is alike outweighs two that are not; two that are alike outweigh one that is nearer.
    return (40 if alike >= ALIKE else 10) + 20 * alike - gap - gap * gap / 100


def _best_overall(lines: list[Item], entries: list[Item], allowed: Allowed) -> list[Pair]:
    gains = [[_gain(line, entry) if allowed(line, entry) else 0 for entry in entries] for line in lines]
    if len(lines) <= len(entries):
        chosen = _assign(gains)
    else:
        chosen = [(row, column) for column, row in _assign([list(column) for column in zip(*gains, strict=True)])]
    return [(lines[row], entries[column]) for row, column in chosen if gains[row][column] > 0]


def _assign(gains: list[list[float]]) -> list[tuple[int, int]]:
    """The Hungarian method: a column for every row, with the greatest total. There are no more rows than columns."""
    width = len(gains[0])
    if len(gains) == 1:
        return [(0, gains[0].index(max(gains[0])))]
    row_price, column_price = [0.0] * len(gains), [0.0] * (width + 1)
    holder = [-1] * (width + 1)  # The extra column is where each new row starts.
    for new_row in range(len(gains)):
        holder[width], column = new_row, width
        slack, came_from = [inf] * width, [width] * width
        seen, unseen = [], list(range(width))
        while holder[column] >= 0:
            seen.append(column)
            row = holder[column]
            for other in unseen:
                if (cost := -gains[row][other] - row_price[row] - column_price[other]) < slack[other]:
                    slack[other], came_from[other] = cost, column
            column = min(unseen, key=slack.__getitem__)
            step = slack[column]
            for other in seen:
                row_price[holder[other]] += step
                column_price[other] -= step
            for other in unseen:
                slack[other] -= step
            unseen.remove(column)
        while column != width:
            holder[column], column = holder[came_from[column]], came_from[column]
    return [(row, column) for column, row in enumerate(holder[:width]) if row >= 0]
