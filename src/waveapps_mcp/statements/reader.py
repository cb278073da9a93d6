"""Read a bank file as it was exported."""

from collections.abc import Callable
from pathlib import Path

lazy import chardet

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.text import camel_case
from waveapps_mcp.statements.collector import collector_paused
from waveapps_mcp.statements.model import (
    MAX_BYTES,
    MAX_LINES,
    AccountKind,
    Question,
    ReadOptions,
    Statement,
    Unclear,
    too_large,
    too_many_lines,
)
from waveapps_mcp.statements.ofx import is_ofx, read_ofx
from waveapps_mcp.statements.pdf_readings import read_pdf
from waveapps_mcp.statements.sheets import delimited_table, workbook_table
from waveapps_mcp.statements.table import TableReader

_NO_ANSWERS = ReadOptions()
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def load(path: Path) -> bytes:
    """A file's bytes, read no further than it takes to see that there are too many."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"Can't open {path}: {error.strerror}. Check the path.") from None


@collector_paused()
def read_statement(
    source: bytes | str,
    kind: AccountKind,
    options: ReadOptions = _NO_ANSWERS,
    *,
    spell: Callable[[str], str] = camel_case,
) -> Statement:
    """Reads a file's bytes or its text.

    Raises `Unclear` where two readings fit, naming the field of `options` that settles it as `spell` writes it.
    """
    if len(source) > MAX_BYTES:
        raise too_large(f"is larger than {MAX_BYTES >> 20} MB")
    if options.year is not None and not 1970 < options.year < 2100:
        raise InvalidInput(f"{spell('year')} is {options.year}. Give a year in full, such as 2026.")
    if options.amount_column and (options.out_column or options.in_column):
        raise InvalidInput(
            f"Give either {spell('amount_column')} or {spell('out_column')} and {spell('in_column')}, not both."
        )
    try:
        statement = _read(source, kind, options, spell)
    except Question as question:
        message = f"{question.cause}. Set {spell(question.option)} to {question.answers}."
        raise Unclear(message, question.option) from None
    if len(statement.lines) > MAX_LINES:
        raise too_many_lines()
    if options.currency and statement.currency and statement.currency != options.currency.upper():
        raise InvalidInput(
            f"The statement is in {statement.currency}, not {options.currency}. Check the file and the account."
        )
    return statement


def _read(source: bytes | str, kind: AccountKind, options: ReadOptions, spell: Callable[[str], str]) -> Statement:
    def refuse(file_kind: str, *unused: str) -> None:
        if given := [spell(option) for option in unused if getattr(options, option)]:
            raise InvalidInput(f"{given[0]} doesn't apply to {file_kind}. Leave it out.")

    if isinstance(source, bytes) and source.startswith(_WORKBOOKS):
        table = workbook_table(source, options)
    elif isinstance(source, bytes) and b"%PDF-" in source[:1024]:
        refuse("a PDF", "sheet")
        return read_pdf(source, kind, options)
    elif is_ofx(text := (source if isinstance(source, str) else _decode(source)).lstrip("\ufeff")):
        refuse(
            "an OFX file",
            "sheet",
            "fees",
            "date_column",
            "description_column",
            "amount_column",
            "out_column",
            "in_column",
        )
        return read_ofx(text, kind, options)
    else:
        table = delimited_table(text, options)
    return TableReader(table, kind, options).read()


def _decode(data: bytes) -> str:
    encoding = chardet.detect(
        data, max_bytes=MAX_BYTES, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )["encoding"]
    if encoding is None:
        raise InvalidInput(
            "The file is neither text, a workbook nor a PDF. Export the statement as CSV, XLSX, OFX or a text PDF."
        )
    return data.decode(encoding, errors="replace")
