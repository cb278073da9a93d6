"""The records that an explanation cites."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import median

from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money
from waveapps_mcp.statements.payees import payee_key

# Makes a median deviation comparable with a standard deviation.
_NORMAL_SPREAD = Decimal("1.4826")


@dataclass(frozen=True, slots=True)
class Line:
    """One record's effect on one account. `payee` is a name or, failing that, the bank's narration."""

    id: str
    day: date
    payee: str
    amount: Money


def by_payee(lines: Iterable[Line]) -> dict[str, list[Line]]:
    """Each payee's lines, oldest first."""
    lines = sorted(lines, key=lambda line: (line.day, line.id))
    keys = {payee_key(line.payee) for line in lines}
    shortest = {key: _without_place(key, keys) for key in keys}
    groups: dict[str, list[Line]] = {}
    for line in lines:
        groups.setdefault(shortest[payee_key(line.payee)], []).append(line)
    return groups


def _without_place(key: str, keys: Set[str]) -> str:
    """A bank adds the town to some of a payee's narrations and not to others, so a name that is also seen bare wins."""
    words = key.split()
    beginnings = (" ".join(words[:count]) for count in range(1, len(words)) if count >= min(2, len(words) - 1))
    return next((beginning for beginning in beginnings if beginning in keys), key)


def within(lines: Iterable[Line], period: Period) -> list[Line]:
    return [line for line in lines if line.day in period]


def net(lines: Iterable[Line]) -> Decimal:
    return sum((line.amount.amount for line in lines), Decimal(0))


def far_above(amounts: Iterable[Decimal]) -> Decimal:
    """The size past which an amount is out of place among these. A few huge ones barely move it."""
    sizes = sorted(map(abs, amounts))
    middle = median(sizes)
    spread = _NORMAL_SPREAD * median(abs(size - middle) for size in sizes)
    # Spending is skewed, so in a long list the upper tenth says more than the spread does.
    tail = 3 * sizes[len(sizes) * 9 // 10] if len(sizes) >= 30 else middle
    return max(middle + 5 * spread, 2 * middle, tail)
