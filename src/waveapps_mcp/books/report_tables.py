"""A report's sections as plain tables.

No complete answer of Wave's is on record, so nothing here relies on a column's position or on a numeric type code.
Amounts arrive as display text: the text is kept, and a figure is read on top of it only where it is unmistakable.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from waveapps_mcp.core.errors import WaveChanged
from waveapps_mcp.core.money import Money, decimal_places
from waveapps_mcp.wave.node import Node, nodes

DASHES = ("-", "–", "—")

_SIGN = r"[^\d\s()%,+=@<>~#−-]{0,4}"
_AMOUNT = re.compile(
    rf"(?P<minus>[-−]?)\s?(?P<before>{_SIGN})\s?(?P<inner_minus>[-−]?)"
    rf"(?P<whole>[0-9]+|[0-9]{{1,3}}(?:,[0-9]{{2,3}})*,[0-9]{{3}})(?:\.(?P<fraction>[0-9]+))?\s?(?P<after>{_SIGN})"
)
_COUNT = re.compile(r"\s*\(?(?<![\d.,])(\d[\d,]* (?:invoice|bill)s?)\)?$", re.IGNORECASE)
_PERCENTAGE = re.compile(r"\(?[-−]?[\d,.]+%\)?")


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    note: str | None = None
    amount: Money | None = None

    @property
    def is_wording(self) -> bool:
        """False for an amount, and for what stands among amounts: a blank, a dash, a percentage, a count."""
        text = self.text
        among_amounts = not text or text in DASHES or _PERCENTAGE.fullmatch(text) or _COUNT.fullmatch(text)
        return self.amount is None and not among_amounts


@dataclass(frozen=True, slots=True)
class Row:
    type: str  # Wave's name for it, such as "data", "section" or "total". Every row of a grid is data.
    indent: int
    cells: tuple[Cell, ...]

    @property
    def amounts(self) -> dict[int, Money]:
        """By column."""
        return {column: cell.amount for column, cell in enumerate(self.cells) if cell.amount is not None}

    @property
    def wording(self) -> list[str]:
        """The texts before the first amount: a label, perhaps after an account number."""
        labels = self.cells[: min(self.amounts, default=len(self.cells))]
        return [cell.text for cell in labels if cell.text and cell.text not in DASHES]


@dataclass(frozen=True, slots=True)
class Section:
    title: str | None
    columns: tuple[str, ...]  # Empty for a grid, and for a table that continues the one before.
    rows: tuple[Row, ...]

    @property
    def width(self) -> int:
        return max([len(self.columns), *(len(row.cells) for row in self.rows)])


def read_amount(text: str, currency: str) -> Money | None:
    """`$1,234.56`, `-$14.44`, `(12.00)` or `1000.00`. Anything that could be read in two ways is not an amount."""
    bracketed = text.startswith("(") and text.endswith(")")
    found = _AMOUNT.fullmatch(text[1:-1] if bracketed else text)
    if not found:
        return None
    minuses = bracketed + bool(found["minus"]) + bool(found["inner_minus"])
    signs, fraction, places = found["before"] + " " + found["after"], found["fraction"], decimal_places(currency)
    has_symbol = currency in signs or any(unicodedata.category(character) == "Sc" for character in signs)
    is_foreign = any(code != currency for code in re.findall("[A-Z]{3}", signs))
    is_whole = fraction is None and (has_symbol or (places == 0 and not signs.strip()))
    is_scaled = found["after"] in ("k", "K", "m", "M") or found["before"] == "."
    if minuses > 1 or is_foreign or is_scaled or not (is_whole or len(fraction or "") in (places or 2, 2)):
        return None
    number = Decimal(f"{found['whole'].replace(',', '')}.{fraction or 0}")
    return Money(-number if minuses else number, currency)


def read_section(node: Node, currency: str) -> Section:
    if "values" in node.raw:
        grid = (nodes(cells, f"{node.path}.values[]") for cells in node.values("values"))
        rows = [Row("data", 0, tuple(_cell(cell, currency) for cell in cells)) for cells in grid]
        return Section(_display_name(node, "report_engine_type"), (), _with_labels_as_text(rows))
    header = node.get("header", Node.child)
    columns = tuple(cell.text for cell in _row(header, currency).cells) if header else ()
    rows = [_row(row, currency) for row in node.children("rows")]
    return Section(columns[0] if columns else None, columns, _with_labels_as_text(rows))


def _row(node: Node, currency: str) -> Row:
    cells: list[Cell] = []
    for cell in node.children("cells"):
        span = _params(cell).get("col_span", Node.integer) or 1
        cells += [_cell(cell, currency), *[Cell("")] * (min(span, 50) - 1)]
    kind = (_display_name(node, "row_type") or "data").lower().removesuffix(" row")
    return Row(kind, _params(node).get("indentation_level", Node.integer) or 0, tuple(cells))


def _cell(node: Node, currency: str) -> Cell:
    if "value" not in node.raw:
        raise WaveChanged(f"{node.path}.value is missing")
    text, note = _text(node.raw["value"]), _text(_params(node).raw.get("subtitle"))
    count = _COUNT.search(text)
    amount = read_amount(text[: count.start()] if count else text, currency)
    if count and amount is not None:
        note = f"{count[1]} {note}".strip()
    return Cell(text, note or None, amount)


def _with_labels_as_text(rows: list[Row]) -> tuple[Row, ...]:
    """An account number such as 4000.10, or a customer called $5, looks like an amount. Its column tells."""
    lead: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row.cells if row.amounts else ()):
            lead[column] += cell.is_wording - (cell.amount is not None)
    worded = {column for row in rows if row.amounts for column, cell in enumerate(row.cells) if cell.is_wording}
    labels = {column for column in worded if lead[column] >= 0}
    last_figure = max((column for row in rows for column in row.amounts), default=0)
    labels = set(range(max((column + 1 for column in labels if column < last_figure), default=0)))

    def as_text(row: Row) -> Row:
        cells = (replace(cell, amount=None) if at in labels else cell for at, cell in enumerate(row.cells))
        return replace(row, cells=tuple(cells))

    return tuple(as_text(row) if labels & row.amounts.keys() else row for row in rows)


def _text(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return " ".join(str(part) for part in parts if part not in (None, "")).strip()


def _params(node: Node) -> Node:
    return node.get("params", Node.child) or Node({}, node.path)


def _display_name(node: Node, key: str) -> str | None:
    kind = node.get(key, Node.child)
    return kind.get("display_name", Node.text) if kind else None
