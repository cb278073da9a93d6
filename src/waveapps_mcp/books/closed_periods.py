"""Wave has no period lock, so we keep our own, and no write through this server crosses it."""

from collections.abc import Iterable
from datetime import date

from waveapps_mcp.books.context import Books
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import NotAllowed

TOPIC = "periods"  # Keyed by `str(period)`. Each entry has a `status`.
LOCKED_STATUSES = ("closed", "lodged")


def closed_periods(books: Books) -> list[Period]:
    return [
        Period.parse(key) for key, entry in books.notebook.read(TOPIC).items() if entry["status"] in LOCKED_STATUSES
    ]


def require_open(books: Books, days: Iterable[date]) -> None:
    days = sorted(set(days))
    for period in closed_periods(books) if days else []:
        if inside := [day for day in days if day in period]:
            raise NotAllowed(
                f"This would change the books on {inside[0]}, but {period} is closed. "
                "Use a date in an open period, or reopen it with wave_set_period_status."
            )
