"""Running balances and stated ones: the file's own proof that its amounts were read rightly."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import pairwise

from waveapps_mcp.statements.amounts import Printed, is_sign_word, read_amount
from waveapps_mcp.statements.days import Calendar, dates_in, is_date, without_dates
from waveapps_mcp.statements.model import Row
from waveapps_mcp.statements.payees import fold
from waveapps_mcp.statements.vocabulary import Label, label_of

_OWN_FIGURE = re.compile(r"[-+(]?[$€£]? ?-?\d[\d.,' ]*[.,]\d\d\b.{0,5}?(?=(?: as (?:of|at|on))? *$)")


@dataclass(frozen=True, slots=True)
class Chain:
    """How well a column of balances follows a column of amounts."""

    links: int
    breaks: list[int]  # The lines whose balance doesn't follow.
    opening: Decimal | None
    closing: Decimal | None

    @property
    def holds(self) -> bool:
        return self.links > 0 and not self.breaks

    @property
    def score(self) -> tuple[int, int]:
        return self.links > 0, -len(self.breaks)


def time_orders(days: Sequence[date]) -> list[range]:
    """The ways through the file that could run from oldest to newest, the likelier first."""
    forwards, backwards = range(len(days)), range(len(days) - 1, -1, -1)
    return [forwards] if days[0] < days[-1] else [backwards] if days[0] > days[-1] else [forwards, backwards]


def follow(days: Sequence[date], amounts: Sequence[Decimal], balances: Sequence[Decimal | None]) -> Chain:
    best = max((_walk(order, amounts, balances) for order in time_orders(days)), key=lambda chain: chain.score)
    if not best.breaks:
        return best
    return _in_any_order(days, amounts, balances) or _by_day(days, amounts, balances) or best


def _walk(order: range, amounts: Sequence[Decimal], balances: Sequence[Decimal | None]) -> Chain:
    links, breaks, moved = 0, [], Decimal(0)
    opening = previous = None
    for index in order:
        moved += amounts[index]
        if (balance := balances[index]) is None:
            continue
        if previous is None:
            opening = balance - moved
        elif previous + moved == balance:
            links += 1
        else:
            breaks.append(index)
        previous, moved = balance, Decimal(0)
    return Chain(links, breaks, opening, None if moved else previous)


def _in_any_order(days: Sequence[date], amounts: Sequence[Decimal], balances: Sequence[Decimal | None]) -> Chain | None:
    """For rows sorted some other way: each balance but the last must be another row's starting point."""
    after = Counter(balances)
    if None in after or len(amounts) < 3:
        return None
    before = Counter(balance - amount for amount, balance in zip(amounts, balances, strict=True) if balance is not None)
    starts = [balance for balance, count in before.items() for _ in range(count - after[balance])]
    ends = [balance for balance, count in after.items() if balance is not None and count > before[balance]]
    if len(starts) != 1:
        return None
    steps: dict[Decimal, list[Decimal]] = {}
    for amount, balance in zip(amounts, balances, strict=True):
        if balance is not None:
            steps.setdefault(balance - amount, []).append(balance)
    reached = [starts[0]]
    for balance in reached:
        reached += steps.pop(balance, [])
    # The balances before each row also form a chain, but one that runs back in time with every sign reversed.
    ending = (day for day, balance in zip(days, balances, strict=True) if balance == ends[0])
    is_backwards = min(days) == max(ending) < max(days)
    return None if steps or is_backwards else Chain(len(amounts) - 1, [], starts[0], ends[0])


def _by_day(days: Sequence[date], amounts: Sequence[Decimal], balances: Sequence[Decimal | None]) -> Chain | None:
    """For files that give the day's closing balance on any or all of its rows."""
    moved: dict[date, Decimal] = {}
    ends: dict[date, Decimal] = {}
    for day, amount, balance in zip(days, amounts, balances, strict=True):
        moved[day] = moved.get(day, Decimal(0)) + amount
        if balance is not None and ends.setdefault(day, balance) != balance:
            return None
    order = sorted(moved)
    chain = _walk(range(len(order)), [moved[day] for day in order], [ends.get(day) for day in order])
    return chain if chain.holds else None


@dataclass(frozen=True, slots=True)
class Stated:
    """A balance given in words, above, below or within the table."""

    printed: Printed
    day: date | None
    row: Row


def stated_balances(
    notes: Sequence[Row], calendar: Calendar, first: date, last: date, *, with_cents: bool
) -> tuple[Stated | None, Stated | None]:
    """The opening and the closing balance. `with_cents` passes over whole numbers, such as reward points."""
    found: dict[Label, list[Stated]] = {label: [] for label in Label}
    for label, stated in _labelled(notes, calendar):
        if not with_cents or "." in str(stated.printed.point):
            found[label].append(stated)
    as_at = [dates_in(row.text) for row in notes if re.match(r"(?i)(?:statement )?as (?:at|of|on)\b", row.text)]
    usual = next((named[0].read(calendar.order) for named in as_at if named), None)
    dated = [(day, replace(stated, day=day)) for stated in found[Label.BALANCE] if (day := stated.day or usual)]
    openings = found[Label.OPENING] or [stated for day, stated in dated if day < first]
    closings = found[Label.CLOSING] or [stated for day, stated in dated if day >= last]
    return (
        min(openings, key=lambda stated: stated.day or first, default=None),
        max(reversed(closings), key=lambda stated: stated.day or last, default=None),
    )


def _labelled(notes: Sequence[Row], calendar: Calendar) -> Iterator[tuple[Label, Stated]]:
    for position, row in enumerate(notes):
        for index, cell in enumerate(row.cells):
            label = label_of(cell) if cell else None
            if label is None or label is Label.TOTAL:
                continue
            figures = _figures(row.cells[index + 1 :])
            own = _OWN_FIGURE.search(without_dates(fold(cell)))
            below = notes[position + 1].cells if position + 1 < len(notes) else []
            named = dates_in(cell) or dates_in(row.text)
            if own and (printed := read_amount(own[0])):
                figures = [printed]
            elif not figures and len(below) == len(row.cells) and not any(map(label_of, below)):
                figures, named = _figures(below[index : index + 1]), dates_in(cell)
            if figures := figures or _figures(row.cells[:index]):
                day = named[-1].read(calendar.order) if named else calendar.read(row.cells[0])
                yield label, Stated(figures[-1], day, row)


def _figures(cells: list[str]) -> list[Printed]:
    """The amounts up to the next label. Where there are several, the balance column comes last."""
    figures: list[Printed] = []
    for cell, following in pairwise([*cells, ""]):
        if printed := None if is_date(cell) else read_amount(cell):
            figures.append((is_sign_word(following) and read_amount(f"{cell} {following}")) or printed)
        elif len(cell) > 3 and not is_date(cell) and (figures or label_of(cell)):
            break
    return figures
