"""Which of some amounts make up a total."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, combinations

# With more choices than these give, one would add up by chance too often.
MOST_IN_ANY_COMBINATION = 10
MOST_IN_PAIRS = 40


def subsets_adding_to(amounts: Sequence[Decimal], target: Decimal) -> Iterator[tuple[int, ...]]:
    """By position. Among many amounts, only single ones, pairs and the whole are tried."""
    count = len(amounts)
    largest = count if count <= MOST_IN_ANY_COMBINATION else 2 if count <= MOST_IN_PAIRS else 1
    sizes = sorted({*range(1, largest + 1), count} - {0})
    for chosen in chain.from_iterable(combinations(range(count), size) for size in sizes):
        if sum(amounts[at] for at in chosen) == target:
            yield chosen
