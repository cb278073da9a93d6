"""Delimited text and workbooks as tables."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import islice

lazy from python_calamine import CalamineWorkbook

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.statements.amounts import read_amount
from waveapps_mcp.statements.columns import looks_like_line
from waveapps_mcp.statements.days import date_parts, is_date
from waveapps_mcp.statements.model import MAX_ROWS, NoTable, ReadOptions, Row, choose, too_large, too_many_lines
from waveapps_mcp.statements.payees import fold
from waveapps_mcp.statements.table import Table
from waveapps_mcp.statements.vocabulary import (
    ACCOUNT_TITLE,
    PENDING_TITLE,
    Role,
    is_header,
    label_of,
    role_of,
    simplify,
)

_TOP = 200  # The table must start within this many rows.
_MAX_CELLS = 10_000_000
_MAX_UNPACKED = 150 * 1024 * 1024
# A sheet is loaded as a full rectangle, so one filled cell far out would exhaust memory.
_FAR_CELL = re.compile(
    rb"""\br=["'](?:[A-Z]{3,}\d+|[D-Z][A-Z]\d+|[A-Z]+(?:[2-9]\d{5}|\d{7,}))["'][^<>]{0,200}(?<!/)>"""
)


def delimited_table(text: str, options: ReadOptions) -> Table:
    return find_table(_delimited_rows(text), options)


def _delimited_rows(text: str) -> list[Row]:
    def fit(separator: str) -> tuple[int, int]:
        rows: list[Row] = []
        with suppress(InvalidInput):  # The rows above a fault still show the separator.
            rows.extend(islice(_split(text[:100_000], separator), _TOP))
        lines = sum(looks_like_line(row.cells, expected=True) for row in rows)
        return any(is_header(row.cells) for row in rows) + lines, sum(len(row.cells) for row in rows)

    separator = max(",;\t|", key=fit)
    rows = list(islice(_split(text, separator), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise too_many_lines()
    if len(rows) * max((len(row.cells) for row in rows), default=0) > _MAX_CELLS:
        raise too_large(f"has more than {_MAX_CELLS:,} cells")
    return rows


def _split(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            row = Row(number, [cell.strip() for cell in cells]) if cells else None
            if row and any(row.cells):
                if reader.line_num > number and _swallowed_a_line(cells, separator):
                    raise row.unreadable("a quotation mark opens there and runs on into the next transaction")
                yield row
            number = reader.line_num + 1
    except csv.Error:
        raise InvalidInput(
            f"Row {number} has a cell too long to be a statement's. Look there for an unclosed quotation mark."
        ) from None


def _swallowed_a_line(cells: list[str], separator: str) -> bool:
    lines = [line.split(separator) for cell in cells for line in cell.split("\n")[1:]]
    return any(
        looks_like_line(parts := [part.strip('" ') for part in line])
        or (len(line) > 1 and is_date(parts[0]) and len(parts[0]) > 5)
        for line in lines
    )


def workbook_table(data: bytes, options: ReadOptions) -> Table:
    sheets = {name: rows for name, rows in _sheets(data) if rows}
    # A CSV file opened with the wrong separator and saved again has each row in one cell.
    for name, rows in sheets.items():
        if all(len(row.cells) == 1 for row in rows):
            sheets[name] = _delimited_rows("\n".join(row.cells[0] for row in rows))
    names = [name for name, rows in sheets.items() if any(is_header(row.cells) for row in rows[:_TOP])]
    names += [
        name for name, rows in sheets.items() if sum(looks_like_line(row.cells) for row in rows[:_TOP]) > bool(names)
    ]
    if not names:
        raise NoTable
    return find_table(sheets[choose(names, options.sheet, "sheet", "sheets with transactions")], options, is_sheet=True)


def _sheets(data: bytes) -> list[tuple[str, list[Row]]]:
    try:
        if data.startswith(b"PK"):
            _check_unpacked_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = [
            (name, book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False))
            for name in book.sheet_names
        ]
    except InvalidInput, KeyboardInterrupt, SystemExit:
        raise
    except BaseException:  # A damaged workbook can make the Rust parser panic, which is no Exception.
        raise InvalidInput(
            "The file is not a readable workbook: it is damaged, has a password or is another kind of "
            "archive. Save it as XLSX or CSV."
        ) from None
    return [
        (
            name,
            [
                Row(number, cells)
                for number, values in enumerate(grid, 1)
                if any(cells := [_cell_text(value) for value in values])
            ],
        )
        for name, grid in grids
    ]


def _check_unpacked_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED:
            raise too_large(f"unpacks to more than {_MAX_UNPACKED >> 20} MB")
        for member in archive.infolist():
            with archive.open(member) as part:
                content = part.read(member.file_size + 1)  # A member longer than it claims fails its checksum.
            if content.count(b"</row>") > MAX_ROWS:
                raise too_many_lines()
            if b"sheetData" in content and _FAR_CELL.search(content):
                raise too_large("has cells beyond column CZ or row 200,000")


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, float):
        text = format(Decimal(repr(round(value, 6))), "f").removesuffix(".0")
        return text + "0" if re.search(r"\.(\d|\d{3})$", text) else text  # 1.234 could be taken for thousands.
    return str(value)


def find_table(rows: list[Row], options: ReadOptions, *, is_sheet: bool = False) -> Table:
    start, header = _header(rows)
    tables = {tuple(map(simplify, header)): (table := Table(header))}
    first = table
    for row in rows[:start]:
        table.note(row, "header" if row is rows[start - 1] and header else "above the table")
    titles = rows[max(0, start - 6) : start - bool(header)]
    account, is_pending = _account_in(titles), _says_pending(titles[-1:])
    accounts: dict[int, str] = {}
    body = rows[start:]
    dated = next((index for row in body[:_TOP] for index, cell in enumerate(row.cells) if is_date(cell)), 0)
    for row in body:
        if not (dated < len(row.cells) and date_parts(row.cells[dated])) and not looks_like_line(row.cells):
            if is_header(row.cells):
                table = tables.setdefault(
                    tuple(map(simplify, row.cells)), Table(row.cells, notes=first.notes, skipped=first.skipped)
                )
                is_pending = _says_pending(titles[-1:])
                table.note(row, "header")
                continue
            titles = [row]
            account = _account_in(titles) or account
            if sum(map(bool, row.cells)) == 1:
                is_pending = _says_pending(titles)
        else:
            titles = []
        if is_pending:
            table.skipped.append(row.skipped("pending"))
        else:
            table.rows.append(row)
            if not titles:
                accounts[row.number] = account
    filled = {
        f"row {each.rows[0].number}": each
        for each in tables.values()
        if any(looks_like_line(row.cells, expected=True) for row in each.rows[:_TOP])
    }
    if len(filled) > 1 and is_sheet:
        raise InvalidInput(
            f"The sheet holds tables with different columns, at {' and '.join(filled)}. Put each on its own sheet."
        )
    table = (
        first
        if not filled
        else filled[choose(filled, None if is_sheet else options.sheet, "sheet", "tables with different columns")]
    )
    for other in tables.values():
        if other is not table:
            table.skipped += [row.skipped("another table") for row in other.rows]
    keep_one_account(table, [accounts.get(row.number, "") for row in table.rows], options)
    return table


def keep_one_account(table: Table, accounts: list[str], options: ReadOptions) -> None:
    """Where titles name several accounts; `accounts` has the one that each row comes under."""
    names = [name for name in dict.fromkeys(accounts) if name]
    if len(names) > 1 and options.account != "all":
        chosen = choose(names, options.account, "account", 'accounts ("all" reads them as one)')
        pairs = list(zip(table.rows, accounts, strict=True))
        table.skipped += [row.skipped("another account") for row, name in pairs if name != chosen]
        table.rows = [row for row, name in pairs if name == chosen]
        table.notes = [note for note in table.notes if not any(map(label_of, note.cells))]  # They may be the other's.


def _account_in(titles: list[Row]) -> str:
    found = (ACCOUNT_TITLE.match(fold(row.text[:100])) for row in reversed(titles))
    return next((each[1].upper() for each in found if each), "")


def _says_pending(titles: list[Row]) -> bool:
    return any(PENDING_TITLE.fullmatch(simplify(row.text[:100])) for row in titles)


def _header(rows: list[Row]) -> tuple[int, list[str]]:
    """Where the data starts, and the column names if there are any."""
    top = rows[:_TOP]
    lines = [index for index, row in enumerate(top) if looks_like_line(row.cells)]
    for index, row in enumerate(top):
        if is_header(row.cells) and not looks_like_line(row.cells):
            if (
                sum(
                    line < index and len(top[line].cells) == len(row.cells) and sum(map(bool, top[line].cells)) > 3
                    for line in lines
                )
                > 2
            ):
                break
            return index + 1, row.cells
    lines = lines or [index for index, row in enumerate(top) if looks_like_line(row.cells, expected=True)]
    if not lines:
        raise NoTable

    def shape(index: int) -> tuple[int, ...]:
        return len(top[index].cells), next((at for at, cell in enumerate(top[index].cells) if is_date(cell)), 0)

    usual = Counter(map(shape, lines)).most_common(1)[0][0]
    start = next(index for index in lines if shape(index)[1] == usual[1] and len(top[index].cells) >= min(3, usual[0]))
    # Rows with figures just above may be lines with a fault, which must be named and not passed over.
    while (
        start
        and len(top[start - 1].cells) >= usual[0] - 1
        and any(is_date(cell) or read_amount(cell) for cell in top[start - 1].cells)
    ):
        start -= 1
    above = [row.cells for row in top[max(0, start - 2) : start]]
    header = max(
        reversed(above), key=lambda cells: sum(role_of(cell) is not Role.UNKNOWN for cell in cells), default=[]
    )
    is_named = sum(map(bool, header)) >= max(2, sum(map(bool, top[start].cells)) - 1) and not any(
        map(read_amount, header)
    )
    return start, header if is_named else []
