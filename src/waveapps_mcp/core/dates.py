"""Calendar days and spans of them."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from waveapps_mcp.core.errors import InvalidInput

PERIOD_FORMS = "2026-10, 2026-Q3, 2026 or 2026-10-01..2026-10-15"
YEAR = r"(?:19\d\d|2\d{3})"  # Far enough from the calendar's ends that any period has one before it and after it.


def parse_day(text: str) -> date:
    if not re.fullmatch(rf"{YEAR}-\d\d-\d\d", text := text.strip()):
        raise ValueError(text)
    return date.fromisoformat(text)


def month_end(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def add_months(day: date, months: int) -> date:
    """The same day of another month, or that month's last day if it is shorter."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    first = date(year, month + 1, 1)
    return first.replace(day=min(day.day, month_end(first).day))


@dataclass(frozen=True, slots=True, order=True)
class Period:
    """Both ends are included."""

    start: date
    end: date

    def __post_init__(self) -> None:
        if self.end < self.start:
            raise InvalidInput(f"The period starts on {self.start}, after its end on {self.end}. Swap the dates.")

    @classmethod
    def months_from(cls, day: date, count: int = 1) -> Self:
        first = day.replace(day=1)
        return cls(first, month_end(add_months(first, count - 1)))

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        try:
            if re.fullmatch(YEAR, text):
                return cls.months_from(date(int(text), 1, 1), 12)
            if found := re.fullmatch(rf"({YEAR})-?[Qq]([1-4])", text):
                return cls.months_from(date(int(found[1]), int(found[2]) * 3 - 2, 1), 3)
            if found := re.fullmatch(rf"({YEAR})-(\d\d)", text):
                return cls.months_from(date(int(found[1]), int(found[2]), 1))
            start, end = text.split("..")
            return cls(parse_day(start), parse_day(end))
        except ValueError:
            raise InvalidInput(f"{text!r} is not a period from 1900 to 2999. Write it as {PERIOD_FORMS}.") from None

    def __contains__(self, day: date) -> bool:
        return self.start <= day <= self.end

    def __str__(self) -> str:
        """The shortest form that `parse` reads back."""
        match self.whole_months, self.start.month:
            case 1, _:
                return f"{self.start:%Y-%m}"
            case 3, (1 | 4 | 7 | 10):
                return f"{self.start.year}-Q{(self.start.month + 2) // 3}"
            case 12, 1:
                return str(self.start.year)
        return f"{self.start}..{self.end}"

    @property
    def whole_months(self) -> int | None:
        if self.start.day != 1 or self.end != month_end(self.end):
            return None
        return (self.end.year - self.start.year) * 12 + self.end.month - self.start.month + 1

    def covers(self, other: Period) -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlap(self, other: Period) -> Period | None:
        start, end = max(self.start, other.start), min(self.end, other.end)
        return Period(start, end) if start <= end else None

    def widened(self, days: int) -> Period:
        return Period(self.start - timedelta(days), self.end + timedelta(days))

    def previous(self) -> Period:
        """The period of the same length that ends the day before this one starts."""
        if months := self.whole_months:
            return Period.months_from(add_months(self.start, -months), months)
        end = self.start - timedelta(days=1)
        return Period(end - (self.end - self.start), end)

    def year_earlier(self) -> Period:
        start = add_months(self.start, -12)
        if months := self.whole_months:
            return Period.months_from(start, months)
        return Period(start, add_months(self.end, -12))
