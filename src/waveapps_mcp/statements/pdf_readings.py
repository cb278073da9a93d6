"""A PDF can be read in several ways, and its opening and closing balances choose among them."""

from contextlib import suppress

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.statements.model import AccountKind, Question, ReadOptions, Statement
from waveapps_mcp.statements.pdf import Liberty, pdf_table
from waveapps_mcp.statements.pdf_cells import Line
from waveapps_mcp.statements.pdf_lines import read_lines
from waveapps_mcp.statements.table import TableReader

_FEWEST_FIRST = sorted(map(Liberty, range(1, 1 << len(Liberty))), key=len)


def read_pdf(data: bytes, kind: AccountKind, options: ReadOptions) -> Statement:
    lines = read_lines(data)
    try:
        return _plain_reading(lines, kind, options)
    except InvalidInput, Question:
        for liberties in _FEWEST_FIRST:
            with suppress(InvalidInput, Question):
                statement = TableReader(pdf_table(lines, kind, options, liberties), kind, options).read()
                if _adds_up(statement):
                    return statement
        raise


def _plain_reading(lines: list[Line], kind: AccountKind, options: ReadOptions) -> Statement:
    table = pdf_table(lines, kind, options, Liberty(0))
    statement = TableReader(table, kind, options).read()
    if table.doubts and not _adds_up(statement):
        row, problem = table.doubts[0]
        raise row.unreadable(problem)
    return statement


def _adds_up(statement: Statement) -> bool:
    opening, closing = statement.opening, statement.closing
    return bool(opening and closing and opening.amount + sum(line.amount for line in statement.lines) == closing.amount)
