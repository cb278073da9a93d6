"""Wave's reports, to read or to save."""

import asyncio
from datetime import date

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_files import Format, report_file
from waveapps_mcp.books.report_tables import Row, Section
from waveapps_mcp.books.reports import FORMS, Basis, Detail, Report, ReportName, get_report
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.text import counted
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import Day, InBusiness, Span, described
from waveapps_mcp.tools.declaration import Effect, tool

MOST_ROWS = 200  # Of one section.
LAST_ROWS = 3  # Kept when a section is cut, since that is where its totals are.


class GetReport(InBusiness):
    report: ReportName
    period: Span | None = None
    start_date: Day | None = described("Default 1 January", None)
    end_date: Day | None = described("Default today", None)
    as_of: Day | None = described("In place of those, for balance_sheet, trial_balance and aged_*", None)
    basis: Basis = "accrual"
    detail: Detail = "summary"


class ExportReport(GetReport):
    start_date: Day | None = None
    end_date: Day | None = None
    as_of: Day | None = None
    format: Format = "csv"


@tool("reports", Effect.READ, essential=True)
async def wave_get_report(books: Books, args: GetReport) -> Json:
    """One of Wave's reports, as tables. Use detail=detailed to see each account."""
    report = await _asked_for(books, args)
    cut = sum(max(len(section.rows) - MOST_ROWS, 0) for section in report.sections)
    return {
        **_scope(report),
        "overview": [{"label": x.label, "value": x.value, "currency": x.value.currency} for x in report.overview],
        "sections": [section_view(section) for section in report.sections],
        "note": f"{counted(cut, 'row')} left out, though in the totals. wave_export_report has all." if cut else None,
    }


@tool("reports", Effect.READ)
async def wave_export_report(books: Books, args: ExportReport) -> Json:
    """Save a report as a file, and give its path. Arguments as in wave_get_report."""
    report = await _asked_for(books, args)
    content = await asyncio.to_thread(report_file, report, books.business.name, args.format)
    file = books.files.save(f"{report.name}-{books.today}.{args.format}", content)
    return {**_scope(report), "format": args.format, "file": file}


def section_view(section: Section) -> Json:
    rows = [_row_view(row) for row in section.rows]
    if len(rows) > MOST_ROWS:
        gap = {"type": "leftOut", "cells": [counted(len(rows) - MOST_ROWS, "row")]}
        rows = [*rows[: MOST_ROWS - LAST_ROWS], gap, *rows[-LAST_ROWS:]]
    return {"title": section.title, "columns": section.columns, "rows": rows}


def _row_view(row: Row) -> Json:
    notes = [cell.note for cell in row.cells]
    return {
        "type": row.type,
        "indent": row.indent,
        "cells": [cell.text if cell.amount is None else cell.amount for cell in row.cells],
        "notes": notes if any(notes) else None,
    }


async def _asked_for(books: Books, args: GetReport) -> Report:
    form = FORMS[args.report]
    if not form.has_basis:
        args.refuse("basis", because=f"with {args.report}, which Wave gives on one basis only")
    if args.period:
        args.refuse("start_date", "end_date", because="with period")
    when: Period | date
    if form.is_as_of:
        args.refuse("start_date", because=f"with {args.report}, which takes asOf")
        if args.as_of:
            args.refuse("end_date", "period", because="with asOf")
        when = args.as_of or args.end_date or (args.period.end if args.period else books.today)
    else:
        args.refuse("as_of", because=f"with {args.report}, which takes startDate and endDate")
        end = args.end_date or books.today
        when = args.period or Period(args.start_date or date(end.year, 1, 1), end)
    return await get_report(books, args.report, when, args.basis, args.detail)


def _scope(report: Report) -> Json:
    when = report.when
    dates = {"startDate": when.start, "endDate": when.end} if isinstance(when, Period) else {"asOf": when}
    return {"report": report.name, **dates, "basis": report.basis, "detail": report.detail, "currency": report.currency}
