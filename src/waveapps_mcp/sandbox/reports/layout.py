"""The shapes in which a report is sent: tables, grids and headline figures. Amounts in cells are display text."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ..business import Business
from ..money import ZERO, display, rounded
from ..records import Account
from ..wire import Json

Cell = str | Decimal | list[str] | None
_ROW_TYPES = ["Header", "Section", "Data", "Total", "Subtotal"]


@dataclass
class Report:
    """One request for a report, with the means to lay its answer out."""

    books: Business
    start: dt.date
    end: dt.date
    basis: str
    overview: Json = field(default_factory=dict)
    summary: list[Json] | None = None
    detailed: list[Json] | None = None

    @property
    def period(self) -> list[str]:
        return [f"{self.start:%b %d, %Y}", f"to {self.end:%b %d, %Y}"]

    def nets(self, start: dt.date | None, end: dt.date, *types: str) -> dict[Account, Decimal]:
        """Debits less credits, for each account of these types that is not at zero, in the order of names."""
        accounts = sorted((a for a in self.books.all(Account) if a.type in types), key=lambda a: a.name.casefold())
        return {account: net for account in accounts if (net := self.books.ledger.net(account, start, end, self.basis))}

    def figure(self, amount: Decimal) -> Json:
        code = self.books.currency
        value = str(rounded(amount, code) + 0)
        return {"currency": {"code": code}, "value": value, "formatted_string": display(amount, code)}

    def headline(self, **figures: tuple[str, Decimal]) -> None:
        entries = {key: {"name": name, "balance": self.figure(amount)} for key, (name, amount) in figures.items()}
        self.overview = {"comparison_mode": False, **entries}

    def text(self, cell: Cell) -> list[str]:
        if isinstance(cell, Decimal):
            return [display(cell, self.books.currency)]
        return [] if cell is None else [cell] if isinstance(cell, str) else cell

    def row(self, kind: str, *cells: Cell, indent: int = 0, subtitles: Sequence[str | None] = ()) -> Json:
        notes = [*subtitles, *[None] * len(cells)]
        return {
            "row_type": {"value": _ROW_TYPES.index(kind), "display_name": f"{kind} Row"},
            "params": {"indentation_level": indent},
            "cells": [
                {
                    "value": self.text(cell),
                    "cell_type": {"value": 0, "display_name": "Text Cell"},
                    "params": {"col_span": 1, "subtitle": note} if note else {"col_span": 1},
                }
                for cell, note in zip(cells, notes, strict=False)
            ],
        }

    def tables(self, header: Sequence[Cell], *sections: list[Json]) -> list[Json]:
        """Sections under one header: those after the first continue it."""
        shape = {"meta": {"width": len(header)}, "columns": [{"width": 1}] * len(header)}
        return [
            {**shape, "header": None if place else self.row("Header", *header), "rows": rows}
            for place, rows in enumerate(sections)
        ]

    def group(self, title: str, amounts: dict[Account, Decimal], indent: int = 0) -> list[Json]:
        """A heading, a row for each account and their total, in a table that starts with the account number."""
        return [
            self.row("Section", "", title, None, indent=indent),
            *(self.row("Data", a.display_id or "", a.name, net, indent=indent + 1) for a, net in amounts.items()),
            self.row("Subtotal" if indent else "Total", "", f"Total {title}", total(amounts), indent=indent),
        ]

    def grid(self, code: int, name: str, rows: Sequence[Sequence[Cell]]) -> Json:
        values = [[{"value": " ".join(self.text(cell)), "params": {}} for cell in row] for row in rows]
        return {"report_engine_type": {"value": code, "display_name": name}, "values": values}


def total(amounts: dict[Account, Decimal]) -> Decimal:
    return sum(amounts.values(), ZERO)


def negated(amounts: dict[Account, Decimal]) -> dict[Account, Decimal]:
    return {account: -amount for account, amount in amounts.items()}


def column_sums(rows: Sequence[Sequence[Decimal]], width: int) -> list[Decimal]:
    return [sum((row[column] for row in rows), ZERO) for column in range(width)]
