"""The sandbox's calendar."""

import datetime as dt
from dataclasses import dataclass
from zoneinfo import ZoneInfo

Day = dt.date | str


def as_date(day: Day) -> dt.date:
    return dt.date.fromisoformat(day) if isinstance(day, str) else day


def midday(day: dt.date) -> dt.datetime:
    """An instant that falls on this day throughout the Americas."""
    return dt.datetime(day.year, day.month, day.day, 17, tzinfo=dt.UTC)


def add_months(day: dt.date, months: int) -> dt.date:
    """The first day of the month that lies `months` from this day's."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return dt.date(year, month + 1, 1)


@dataclass
class Clock:
    """Real time, unless a day is fixed."""

    fixed: dt.date | None = None

    def now(self) -> dt.datetime:
        return midday(self.fixed) if self.fixed else dt.datetime.now(dt.UTC)

    def today(self, timezone: str) -> dt.date:
        return self.fixed or dt.datetime.now(ZoneInfo(timezone)).date()
