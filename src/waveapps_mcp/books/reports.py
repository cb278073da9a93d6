"""Wave's ten reports. For one account's figure, use `report_figures`."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_tables import Section, read_section
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import Money
from waveapps_mcp.wave.node import Node

ReportName = Literal[
    "profit_and_loss",
    "balance_sheet",
    "cash_flow",
    "trial_balance",
    "sales_tax",
    "account_balances",
    "income_by_customer",
    "purchases_by_vendor",
    "aged_receivables",
    "aged_payables",
]
Basis = Literal["accrual", "cash"]
Detail = Literal["summary", "detailed"]


@dataclass(frozen=True, slots=True)
class ReportForm:
    title: str
    version: int  # Observed: the wrong one is an HTTP 500.
    is_as_of: bool
    has_basis: bool


FORMS: dict[ReportName, ReportForm] = {
    "profit_and_loss": ReportForm("Profit and Loss", 2, is_as_of=False, has_basis=True),
    "balance_sheet": ReportForm("Balance Sheet", 2, is_as_of=True, has_basis=True),
    "cash_flow": ReportForm("Cash Flow", 2, is_as_of=False, has_basis=True),
    "trial_balance": ReportForm("Trial Balance", 2, is_as_of=True, has_basis=True),
    "sales_tax": ReportForm("Sales Tax Report", 1, is_as_of=False, has_basis=True),
    "account_balances": ReportForm("Account Balances", 1, is_as_of=False, has_basis=False),
    "income_by_customer": ReportForm("Income by Customer", 1, is_as_of=False, has_basis=False),
    "purchases_by_vendor": ReportForm("Purchases by Vendor", 1, is_as_of=False, has_basis=False),
    "aged_receivables": ReportForm("Aged Receivables", 1, is_as_of=True, has_basis=False),
    "aged_payables": ReportForm("Aged Payables", 1, is_as_of=True, has_basis=False),
}


@dataclass(frozen=True, slots=True)
class Headline:
    label: str
    value: Money


@dataclass(frozen=True, slots=True)
class Report:
    """`detail` is the level of the sections, which is the other one where Wave lacks the level asked for."""

    name: ReportName
    when: Period | date
    basis: Basis | None
    detail: Detail
    currency: str
    overview: tuple[Headline, ...]
    sections: tuple[Section, ...]

    @property
    def title(self) -> str:
        return FORMS[self.name].title


async def get_report(
    books: Books, name: ReportName, when: Period | date, basis: Basis = "accrual", detail: Detail = "detailed"
) -> Report:
    """`when` is a day for the reports that are as of one, and a period for the others."""
    form = FORMS[name]
    filters: dict[str, Any]
    if isinstance(when, Period):
        span = {"start_date": when.start.isoformat(), "end_date": when.end.isoformat()}
        filters = {"date_periods": [span]} if form.version == 2 else span
    else:
        filters = {"report_date": when.isoformat()}
    if form.has_basis:
        filters["report_type"] = "1" if basis == "accrual" else "2"
    body = {"filters": filters, "version": form.version, "client_request_date": books.today.isoformat()}
    answer = await books.wave.read_by_post(books.path("reports", name), body)

    levels = answer.child("reports")
    other: Detail = "summary" if detail == "detailed" else "detailed"
    used = other if levels.raw.get(other) and not levels.raw.get(detail) else detail
    sections = tuple(read_section(node, books.currency) for node in levels.nullable(used, Node.children) or [])
    overview = tuple(_headlines(answer.get("overview", Node.child)))
    return Report(name, when, basis if form.has_basis else None, used, books.currency, overview, sections)


def _headlines(overview: Node | None) -> list[Headline]:
    """Profit and loss has a list of them; the other reports have one under each key."""
    if overview is None:
        return []
    if isinstance(overview.raw.get("summary"), list):
        entries = [("", node) for node in overview.children("summary")]
    else:
        entries = [(key, overview.child(key)) for key, value in overview.raw.items() if isinstance(value, dict)]
    headlines = []
    for key, node in entries:
        label = node.get("label", Node.text) or node.get("name", Node.text) or key.replace("_", " ")
        figure = next((node.child(at) for at in ("balance", "total", "amount") if node.raw.get(at)), None)
        if figure and (value := figure.nullable("value", Node.decimal)) is not None:
            headlines.append(Headline(label, Money(value, figure.child("currency").text("code"))))
    return headlines
