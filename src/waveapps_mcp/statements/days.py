"""Dates as banks print them. The day is taken as printed: a time and its zone are dropped."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from waveapps_mcp.core.dates import month_end
from waveapps_mcp.statements.model import DateOrder, Question, ReadOptions, quoted
from waveapps_mcp.statements.payees import fold

_MONTH_NAMES = (
    "january janvier januar janner enero januari gennaio janeiro stycznia styczen tammikuuta",
    "february fevrier februar febrero februari febbraio fevereiro lutego luty helmikuuta",
    "march mars marz maerz mrz marzo maart mrt marco marts marca marzec maaliskuuta",
    "april avril abril aprile kwietnia kwiecien huhtikuuta",
    "may mai mayo mei maggio maio maj maja toukokuuta",
    "june juin juni junio giugno junho czerwca czerwiec kesakuuta",
    "july juillet juli julio luglio julho lipca lipiec heinakuuta",
    "august aout agosto augustus augusti sierpnia sierpien elokuuta",
    "september septembre septiembre settembre setembro wrzesnia wrzesien syyskuuta",
    "october octobre oktober octubre ottobre outubro pazdziernika pazdziernik lokakuuta",
    "november novembre noviembre novembro listopada marraskuuta",
    "december decembre dezember diciembre dicembre dezembro desember grudnia grudzien joulukuuta",
)
_MONTHS = {
    name[:length]: number
    for number, names in reversed(list(enumerate(_MONTH_NAMES, 1)))  # So "mar" is March, not marraskuuta.
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_TIME = re.compile(
    r"(?:t|,? +(?:at |- )?)\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?[a-z]{0,4} ?(?:[+-][\d:]{1,5})?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +| ?\(\w\)$")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:de|of)\b")
_SHAPE = re.compile(r"(\d{1,4}|[a-z]{3,12})[-/.,' ]{0,3}(\d{1,4}|[a-z]{3,12})(?:[-/.,' ]{0,3}(\d{1,4}))?\.?")
_NUMERIC = re.compile(r"(\d{1,4}) ?([-/. ]) ?(\d\d?)(?: ?\2 ?(\d{1,4}))?\.?")
_ERA = re.compile(r"^(?:令和|r)(\d\d?)(?=[年./])")
_NAME = "|".join(sorted(_MONTHS, key=len, reverse=True))
_IN_TEXT = re.compile(
    rf"(?<![\d.,/])(?:\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?([-/.])\d\d?\1(?:\d{{4}}|\d\d)"
    rf"|\d\d?(?:st|nd|rd|th|er|\.| de)?[- ](?:{_NAME})\.?,?(?: de)?[- ]\d{{4}}"
    rf"|\b(?:{_NAME})\.? \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\b(?:{_NAME}) \d\d?/\d\d\b(?!/)"
    r"|(?<=as of )20\d{6})(?![.,]?\d)"
)
_MONTH_AND_YEAR = re.compile(rf"\b({_NAME})\.? (20\d\d)\b")
_NAMES_THE_PERIOD = re.compile(
    r"period|statement|closing|ending|through|releve|auszug|zeitraum|extracto|estratto|extrato|afschrift|okres|期間"
    r"|balance|kontostand|solde|saldo"
    r"|\d (?:to|until|till|thru|tot|au|bis|al|a|t/m|-|–) \w"
)
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class Parts(NamedTuple):
    """Three numbers in printed order. `order` is known when a month's name or a leading year gives it away."""

    first: int
    second: int
    third: int | None
    order: DateOrder | None = None

    def read(self, order: DateOrder, latest: date | None = None) -> date | None:
        """A date with no year is put in the twelve months around and before `latest`."""
        order = self.order or order
        if self.third is not None and order == "ymd":
            return _date(self.first, self.second, self.third)
        day, month = (self.first, self.second) if order == "dmy" else (self.second, self.first)
        if self.third is not None:
            return _date(self.third, month, day)
        if latest is None:
            return _date(2000, month, day)
        limit = latest + timedelta(days=7)
        return _date(limit.year - ((month, day) > (limit.month, limit.day)), month, day)


def _date(year: int, month: int, day: int) -> date | None:
    if year < 60:  # Two digits above that are of another calendar, such as the Thai.
        year += 2000
    try:
        return date(year, month, day) if 1970 <= year < 2100 else None
    except ValueError:
        return None


@lru_cache(maxsize=1 << 13)
def date_parts(text: str, *, expected: bool = False) -> Parts | None:
    """`expected` is for a cell known to hold a date, where 45000, 310326 and 31.03 are dates and not amounts."""
    if not 3 <= len(text) <= 48:
        return None
    text = _WEEKDAY.sub("", _TIME.sub("", fold(text).strip("'=\" ")))
    text = _ERA.sub(lambda era: str(2018 + int(era[1])), text)
    text = re.sub("[年月] ?", "/", text).removesuffix("日").replace("–", "-")
    if re.fullmatch(r"[12]\d([,. ])\d{3}\1\d{3}", text) and expected:  # 20260331, dressed up by a spreadsheet.
        text = re.sub(r"\D", "", text)
    if digits := re.fullmatch(r"(\d{5,14})(\.\d+)?", text):
        return _run_of_digits(digits[1], expected) if expected or not digits[2] else None
    if found := _NUMERIC.fullmatch(text):
        if found[4] is None:
            is_date = len(found[1]) < 3 and (expected or found[2] in "/-" or text.endswith("."))
            return Parts(int(found[1]), int(found[3]), None) if is_date else None
        if len(found[1]) == 4:
            return Parts(int(found[1]), int(found[3]), int(found[4]), "ymd")
        return Parts(int(found[1]), int(found[3]), int(found[4])) if len(found[4]) in (2, 4) else None
    if not (found := _SHAPE.fullmatch(" ".join(_FILLER.sub("", text).split()))):
        return None
    third = int(found[3]) if found[3] else None
    if found[1] in _MONTHS and found[2].isdigit() and len(found[2]) < 3:
        return Parts(_MONTHS[found[1]], int(found[2]), third, "mdy")
    if found[2] in _MONTHS and found[1].isdigit():
        return Parts(int(found[1]), _MONTHS[found[2]], third, "ymd" if len(found[1]) == 4 else "dmy")
    return None


def _run_of_digits(digits: str, expected: bool) -> Parts | None:
    if len(digits) in (8, 12, 14) and (parts := Parts(int(digits[:4]), int(digits[4:6]), int(digits[6:8]), "ymd")).read(
        "ymd"
    ):
        return parts if parts.first > 1969 else None
    if not expected:
        return None
    if len(digits) == 5 and 30_000 < int(digits) < 70_000:
        day = _SPREADSHEET_EPOCH + timedelta(days=int(digits))
        return Parts(day.year, day.month, day.day, "ymd")
    return Parts(int(digits[:2]), int(digits[2:4]), int(digits[4:])) if len(digits) in (6, 8) else None


def is_date(text: str, *, expected: bool = False) -> bool:
    parts = date_parts(text, expected=expected)
    return parts is not None and bool(parts.read("dmy") or parts.read("mdy") or parts.read("ymd"))


def dates_in(text: str) -> list[Parts]:
    """The full dates in running text."""
    return [parts for found in _IN_TEXT.finditer(fold(text[:400])) if (parts := date_parts(found[0]))]


def without_dates(folded: str) -> str:
    return _IN_TEXT.sub(" ", folded)


class Calendar(NamedTuple):
    """How one file's dates are read."""

    order: DateOrder
    latest: date | None

    def read(self, text: str) -> date | None:
        parts = date_parts(text, expected=True)
        return parts.read(self.order, self.latest) if parts else None


def settle_calendar(
    cells: Sequence[str], other_cells: Iterable[str], notes: Sequence[str], options: ReadOptions, *, continental: bool
) -> Calendar:
    """`cells` are the lines' dates in file order; other date columns and the text around the table are evidence."""
    printed = {cell: parts for cell in dict.fromkeys(cells) if (parts := date_parts(cell, expected=True))}
    order = options.date_order
    if order is None:
        others = [parts for cell in set(other_cells) if (parts := date_parts(cell))]
        others += [parts for note in notes for parts in dates_in(note)]
        order = _settle_order(cells, printed, others, continental)
    yearless = [cell for cell, parts in printed.items() if parts.third is None]
    if not yearless:
        return Calendar(order, None)
    if options.year is None:
        if latest := period_end(notes, order):
            days = sorted({latest, *(day for cell in yearless if (day := printed[cell].read(order, latest)))})
            # A date that is not the period's end would throw the lines after it back by a year.
            if all((after - before).days < 270 for before, after in pairwise(days)):
                return Calendar(order, latest)
        raise Question(f"Dates such as {quoted(yearless[0])} have no year", "year", "the year of the latest line")
    months = sorted({day.month for cell in yearless if (day := printed[cell].read(order))}) or [12]
    # The latest month is the one that the longest silence follows.
    _, last = max((after - month, month) for month, after in pairwise([*months, months[0] + 12]))
    return Calendar(order, month_end(date(options.year, last, 1)) - timedelta(days=7))


def _settle_order(cells: Sequence[str], printed: dict[str, Parts], others: list[Parts], continental: bool) -> DateOrder:
    unclear = {cell: parts for cell, parts in printed.items() if parts.order is None}
    if not unclear:
        return "dmy"
    orders: list[DateOrder] = ["dmy", "mdy"]
    if all(parts.third is not None and parts.third < 32 for parts in unclear.values()):
        orders.append("ymd")
    days = {order: {cell: day for cell, parts in unclear.items() if (day := parts.read(order))} for order in orders}
    most = max(map(len, days.values()))
    orders = [order for order in orders if len(days[order]) == most]
    if most < len(unclear):
        return orders[0]  # The row that fits no reading is named later.

    def span(order: DateOrder) -> int:
        return (max(days[order].values()) - min(days[order].values())).days

    if "ymd" in orders and len(orders) > 1:
        # Misread, a day of the month becomes a year, which scatters the lines over decades.
        shortest = min(map(span, orders[:-1]))
        if span("ymd") * 10 >= shortest:
            orders.remove("ymd")
        elif shortest > 5 * 365:
            return "ymd"
    if len({tuple(days[order].values()) for order in orders}) == 1:
        return orders[0]
    orders = [order for order in orders if all(parts.read(order) for parts in others if not parts.order)] or orders
    if len(orders) == 1:
        return orders[0]
    if continental and orders == ["dmy", "mdy"] and all("." in cell for cell in unclear):
        return "dmy"
    in_sequence = [order for order in orders if _is_sorted([days[order][cell] for cell in cells if cell in unclear])]
    if len(unclear) >= 5 and in_sequence == [min(orders, key=span)]:
        return in_sequence[0]
    example = next(cell for cell in unclear if len({days[order][cell] for order in orders}) > 1)
    readings = " or ".join(f"{days[order][example].day} {days[order][example]:%B}" for order in orders)
    raise Question(
        f"The order of day and month is ambiguous: {quoted(example)} could be {readings}", "date_order", orders
    )


def _is_sorted(days: list[date]) -> bool:
    return sorted(days) in (days, days[::-1])


def period_end(notes: Sequence[str], order: DateOrder) -> date | None:
    """The end of the period that the text around the table names. A lone date of printing proves nothing."""
    about_period = [note for note in map(fold, notes) if _NAMES_THE_PERIOD.search(note)]
    found = [[day for parts in dates_in(note) if (day := parts.read(order))] for note in about_period]
    if spans := [days for days in found if len(days) > 1]:
        return max(spans[0])
    if lone := [days[0] for days in found if days]:  # The first may be the previous statement's.
        return max(day for day in lone if (day - lone[0]).days < 100)
    for note in about_period:
        if months := _MONTH_AND_YEAR.findall(note):
            return month_end(date(int(months[-1][1]), _MONTHS[months[-1][0]], 1))
    return None
