"""A PDF's lines, put in the order and shape in which a table is read."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import inf

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.statements.days import is_date
from waveapps_mcp.statements.pdf_cells import Line, lines_of
from waveapps_mcp.statements.pdf_headings import join_stacked_headings, title_dates
from waveapps_mcp.statements.pdf_panels import split_panel
from waveapps_mcp.statements.pdf_words import read_pages
from waveapps_mcp.statements.vocabulary import is_header

SECTION_GAP = 5  # In lines of text. Rows of one table are never further apart.


def read_lines(data: bytes) -> list[Line]:
    lines = join_stacked_headings(_join_wrapped_dates(_without_running_heads(list(_lines(data)))))
    lines = _join_centred_text(title_dates(lines))
    return lines if any(is_header(line.row.cells) for line in lines) else _attach_dates(lines)


def _lines(data: bytes) -> Iterator[Line]:
    pages = read_pages(data)
    scanned = [number for number, page in enumerate(pages, 1) if page.is_scan]
    if scanned or not any(page.words for page in pages):
        which = f"Page {scanned[0]} of the PDF" if 0 < len(scanned) < len(pages) else "The PDF"
        raise InvalidInput(
            f"{which} is a scanned picture with no text to read. Download the statement from the bank as CSV, "
            "OFX or a text PDF."
        )
    for number, page in enumerate(pages, 1):
        words, beside = split_panel(page.words, number)
        lines = lines_of(words, number)
        # "1 / 2" would pass for a date.
        yield from (
            line
            for line in lines
            if line.row.text.replace(" ", "") != f"{number}/{len(pages)}" or 1 < line.number < len(lines)
        )
        for line in lines_of(beside, number):
            yield replace(line, number=len(lines) + line.number, is_aside=True)


def _join_wrapped_dates(lines: list[Line]) -> list[Line]:
    """A narrow column breaks "05 Mar" or "29-03-2026" in two."""
    for upper, lower in pairwise(lines):
        if upper.cells and 0 < lower.below(upper) < 1.5:
            first, second = upper.cells[0], lower.cells[0]
            whole = first.text + ("" if first.text.endswith(("-", "/")) else " ") + second.text
            is_broken = re.fullmatch(r"\d\d? [^\W\d]+\.?|[^\W\d]+\.? \d\d?|\d\d?[-/]\w+[-/]\d{4}", whole)
            if is_broken and not first.distance(second)[0] and is_date(whole):
                first.text = whole
                del lower.cells[0]
    return [line for line in lines if line.cells]


def _without_running_heads(lines: list[Line]) -> list[Line]:
    """A date of printing at the top of each page would be taken for the date of the rows below it."""
    heads = Counter((line.row.text, round(line.top)) for line in lines if line.number <= 2)
    return [
        line
        for line in lines
        if line.page == lines[0].page
        or heads[line.row.text, round(line.top)] < lines[-1].page
        or line.has_figure
        or not any(is_date(cell.text) for cell in line.cells)
    ]


def _join_centred_text(lines: list[Line]) -> list[Line]:
    """A row's date and amount may stand halfway down its description, as in a printed web page."""
    blocks: list[list[Line]] = []
    for line in lines:
        if not blocks or line.below(blocks[-1][-1]) > 1.45:
            blocks.append([])
        blocks[-1].append(line)
    for block in blocks:
        dated = [index for index, line in enumerate(block) if line.is_transaction]
        if len(dated) == 1 and (above := block[: dated[0]]):
            line = block[dated[0]]
            if all(not each.has_figure and each.cells[0].left > line.cells[0].right for each in above):
                line.cells[1:1] = [cell for each in above for cell in each.cells]
                del block[: dated[0]]
    return [line for block in blocks for line in block]


def _attach_dates(lines: list[Line]) -> list[Line]:
    """Where dates have no column, but stand over each day's rows or under each row, they are given one."""
    alone = [index for index, line in enumerate(lines) if is_date(line.cells[0].text) and not line.has_figure]
    over = [index for index in alone if len(lines[index].cells) == 1 and _ends_in_figure(lines, index + 1)]
    under = [
        index
        for index in alone
        if _ends_in_figure(lines, index - 1)
        and lines[index].below(lines[index - 1]) * 1.15
        < (lines[index + 1].below(lines[index]) if index + 1 < len(lines) else inf)
    ]
    if max(len(over), len(under)) <= max(1, sum(line.is_transaction for line in lines)):
        return lines
    if len(under) >= len(over):
        for index in under:
            lines[index - 1].cells.insert(0, replace(lines[index].cells.pop(0), left=-100, right=-50))
    else:
        for index, end in pairwise([*over, len(lines)]):
            day = replace(lines[index].cells.pop(0), left=-100, right=-50)
            for above, line in pairwise(lines[index:end]):
                if SECTION_GAP < line.below(above) < inf:
                    break
                if line.ends_in_figure:
                    line.cells.insert(0, day)
    return [line for line in lines if line.cells]


def _ends_in_figure(lines: list[Line], index: int) -> bool:
    return 0 <= index < len(lines) and lines[index].ends_in_figure
