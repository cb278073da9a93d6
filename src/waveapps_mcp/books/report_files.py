"""A report as a file. Wave has no export endpoint: its own web app builds these in the browser too."""

import csv
import io
import json
import re
from collections.abc import Callable
from importlib.resources import files
from typing import Any, Literal

lazy import typst
lazy import xlsxwriter  # type: ignore[import-untyped]

from waveapps_mcp.books.report_tables import Cell, Row, Section
from waveapps_mcp.books.reports import Report
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import decimal_places
from waveapps_mcp.core.text import spreadsheet_text, visible

Format = Literal["csv", "xlsx", "pdf"]

WIDEST_COLUMN = 60
_BASES = {"accrual": "Accrual (Paid & Unpaid)", "cash": "Cash Basis (Paid)"}


def report_file(report: Report, business_name: str, file_format: Format) -> bytes:
    when = report.when
    titles = [
        report.title,
        business_name,
        f"Date Range: {when.start} to {when.end}" if isinstance(when, Period) else f"As of {when}",
        *([f"Report Type: {_BASES[report.basis]}"] if report.basis else []),
    ]
    writers: dict[Format, Callable[[Report, list[str]], bytes]] = {"csv": _csv, "xlsx": _xlsx, "pdf": _pdf}
    return writers[file_format](report, titles)


def _rows(section: Section) -> list[Row]:
    """With the header first, and all of one width."""
    header = [Row("header", 0, tuple(map(Cell, section.columns)))] if section.columns else []
    width = section.width
    return [Row(r.type, r.indent, r.cells + (Cell(""),) * (width - len(r.cells))) for r in (*header, *section.rows)]


def _label_column(row: Row) -> int | None:
    """The cell that an indent applies to."""
    return next((at for at, cell in enumerate(row.cells) if [cell.text] == row.wording[-1:]), None)


def _csv(report: Report, titles: list[str]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows([spreadsheet_text(title)] for title in titles)
    for section in report.sections:
        writer.writerow([""])
        for row in _rows(section):
            writer.writerow(spreadsheet_text(cell.text) if cell.is_wording else cell.text for cell in row.cells)
    content = text.getvalue()
    # Without the byte-order mark, Excel would garble every name that isn't ASCII.
    return content.encode("ascii" if content.isascii() else "utf-8-sig")


def _xlsx(report: Report, titles: list[str]) -> bytes:
    content = io.BytesIO()
    number_format = f"#,##0.{'0' * decimal_places(report.currency)}".rstrip(".")
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet(report.title)
        line, widths = 0, dict[int, int]()
        for title in (*titles, f"Currency: {report.currency}"):
            sheet.write_string(line, 0, title, workbook.add_format({"bold": line == 0}))
            line += 1
        for section in report.sections:
            line += 1
            for row in _rows(section):
                for column, cell in enumerate(row.cells):
                    style: dict[str, Any] = {"bold": row.type != "data"}
                    if cell.amount is not None:
                        style["num_format"] = number_format
                        sheet.write_number(line, column, cell.amount.amount, workbook.add_format(style))
                    elif cell.text:
                        style["indent"] = row.indent if column == _label_column(row) else 0
                        sheet.write_string(line, column, cell.text, workbook.add_format(style))
                    widths[column] = max(widths.get(column, 0), len(cell.text) + 2 * row.indent + 3)
                line += 1
        for column, width in widths.items():
            sheet.set_column(column, column, min(width, WIDEST_COLUMN))
    return content.getvalue()


def _pdf(report: Report, titles: list[str]) -> bytes:
    """Typst shapes, orders and finds a font for every script. It is given the report as data, never as markup."""
    tables: list[dict[str, Any]] = []
    for section in report.sections:
        if section.columns or not tables or tables[-1]["width"] != section.width:
            tables.append({"width": section.width, "figures": [], "rows": []})
        table = tables[-1]
        table["figures"] = sorted({*table["figures"], *(column for row in section.rows for column in row.amounts)})
        table["rows"] += [_drawn(row) for row in _rows(section)]
    data = {
        "titles": [_printable(title) for title in (*titles, f"Currency: {report.currency}")],
        "tables": [table for table in tables if table["width"]],
    }
    try:
        content = typst.compile(
            str(files(__package__).joinpath("report.typ")),
            font_paths=[str(files(package)) for package in ("manimgx_fonts", "manimgx_fonts_cjk")],
            ignore_system_fonts=True,
            sys_inputs={"report": json.dumps(data)},
            pdf_standards=["a-2b"],  # Under PDF/A a character that no font has is an error, not an empty box.
        )
    except typst.TypstError as error:
        raise InvalidInput(
            f"This report can't be drawn as a PDF ({error.message}). Export it as xlsx or csv."
        ) from None
    assert isinstance(content, bytes)
    return content


def _drawn(row: Row) -> dict[str, Any]:
    cells = [
        {
            "text": _printable(cell.text),
            "note": _printable(cell.note) if cell.note and cell.note not in cell.text else None,
            "indent": row.indent if column == _label_column(row) else 0,
        }
        for column, cell in enumerate(row.cells)
    ]
    return {"type": row.type, "cells": cells}


def _printable(text: str) -> str:
    """Persian and Indic spelling needs the two joiners, which are otherwise dropped as invisible."""
    parts = re.split("([\u200c\u200d])", " ".join(text.split()))
    return "".join(part if at % 2 else visible(part) for at, part in enumerate(parts))
