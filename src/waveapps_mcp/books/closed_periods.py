"""Wave has no period lock, so we keep our own, and no write through this server crosses it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

import msgspec

from waveapps_mcp.books.context import Books
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import NotAllowed
from waveapps_mcp.core.money import Money

TOPIC = "periods"  # `str(period)` to its `Closing`. An open period has no entry.


@dataclass(frozen=True, slots=True)
class Evidence:
    """What a bank or card account was closed on. The balance is the books', and what a card owes is negative."""

    account_id: str
    account_name: str
    date: date
    balance: Money
    attested: bool  # Someone vouched for it. Otherwise a statement agreed.


@dataclass(frozen=True, slots=True)
class Closing:
    status: Literal["closed", "lodged"]
    closed_on: date
    fingerprint_id: str
    evidence: tuple[Evidence, ...] = ()


def closings(books: Books) -> dict[Period, Closing]:
    """Oldest first. They may overlap, as a year does its months."""
    found = {Period.parse(key): msgspec.convert(entry, Closing) for key, entry in books.notebook.read(TOPIC).items()}
    return dict(sorted(found.items()))


def closed_periods(books: Books) -> list[Period]:
    return sorted(map(Period.parse, books.notebook.read(TOPIC)))


def require_open(books: Books, days: Iterable[date]) -> None:
    days = sorted(set(days))
    for period in closed_periods(books) if days else []:
        if inside := [day for day in days if day in period]:
            raise NotAllowed(
                f"This would change the books on {inside[0]}, but {period} is closed. "
                "Use a date in an open period, or reopen it with wave_set_period_status."
            )
