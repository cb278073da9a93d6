"""The request for a report, and the envelope of its answer."""

import datetime as dt
from collections.abc import Callable
from typing import NamedTuple

from starlette.responses import Response

from .. import ledger
from ..errors import Refused
from ..rest.calls import Body, Call
from ..wire import json_response
from . import financial, trading
from .layout import Report

_EARLIEST = dt.date(2, 1, 1)  # Leaves room for "the day before".


class Kind(NamedTuple):
    build: Callable[[Report], None]
    version: int
    dates: str
    takes_basis: bool


REPORTS = {
    "profit_and_loss": Kind(financial.profit_and_loss, 2, "date_periods", True),
    "cash_flow": Kind(financial.cash_flow, 2, "date_periods", True),
    "balance_sheet": Kind(financial.balance_sheet, 2, "report_date", True),
    "trial_balance": Kind(financial.trial_balance, 2, "report_date", True),
    "sales_tax": Kind(trading.sales_tax, 1, "range", True),
    "income_by_customer": Kind(trading.income_by_customer, 1, "range", False),
    "purchases_by_vendor": Kind(trading.purchases_by_vendor, 1, "range", False),
    "account_balances": Kind(financial.account_balances, 1, "range", False),
    "aged_receivables": Kind(trading.aged_receivables, 1, "report_date", False),
    "aged_payables": Kind(trading.aged_payables, 1, "report_date", False),
}


def run_report(name: str, call: Call) -> Response:
    kind, books, body = REPORTS[name], call.business, call.body
    if body.value("version") != kind.version:  # Observed for the trial balance.
        return json_response({"detail": "A server error occurred."}, 500)
    body.date("client_request_date")
    filters = body.part("filters")
    echo, basis = dict(filters.data), ledger.ACCRUAL
    if kind.takes_basis:
        echo["report_type"] = int(filters.choice("report_type", "1", "2"))
        basis = ledger.ACCRUAL if echo["report_type"] == 1 else ledger.CASH
    elif "report_type" in filters:
        raise filters.refusal("report_type", "This report does not take a report type.")
    start, end = _dates(kind, filters)
    if not _EARLIEST <= start <= end:
        raise Refused("The dates must be in order.", "filters")
    report = Report(books, start, end, basis)
    kind.build(report)
    sections = {"summary": report.summary, "detailed": report.detailed}
    return json_response({"overview": report.overview, "reports": sections, "filters": echo, "version": kind.version})


def _dates(kind: Kind, filters: Body) -> tuple[dt.date, dt.date]:
    """A report as of one date starts on the first day of that year."""
    if kind.dates == "report_date":
        day = filters.date("report_date")
        return day.replace(month=1, day=1), day
    if kind.dates == "date_periods":
        periods = filters.parts("date_periods")
        if len(periods) != 1:  # Only one is known to work.
            raise filters.refusal("date_periods", "Give one period.")
        filters = periods[0]
    return filters.date("start_date"), filters.date("end_date")
