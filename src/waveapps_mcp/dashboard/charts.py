"""The dashboard's charts, as SVG that the page's stylesheet colours. No text from the books goes into them."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import pygal
from markupsafe import Markup
from pygal.style import Style

from waveapps_mcp.analysis.runway import Runway
from waveapps_mcp.books.report_figures import ProfitAndLoss
from waveapps_mcp.core.money import Money
from waveapps_mcp.dashboard.figures import Figures


def amount(money: Money) -> str:
    return f"{Decimal(money.text):,}".replace("-", "−")


def cash_chart(figures: Figures) -> Markup:
    outlook = figures.outlook
    now = outlook.cash - outlook.cards_owed
    past = {month.end: cash for month, cash in figures.past_cash.items()} | {outlook.today: now}
    ahead = [month.closing for month in outlook.runway.months] if isinstance(outlook.runway, Runway) else []
    low, expected, high = (
        [(outlook.today, now), *((each.period.end, getattr(each, level)) for each in ahead)]
        for level in ("low", "expected", "high")
    )

    def points(balances: Sequence[tuple[date, Money]]) -> list[dict[str, object]]:
        return [
            {"value": (day.toordinal(), float(cash.amount)), "tooltip": f"{day:%d %b %Y}: {amount(cash)}"}
            for day, cash in balances
        ]

    days = [*(month.end for month in figures.past_cash), *(each.period.end for each in ahead)] or [outlook.today]
    chart = pygal.XY(dots_size=2.5, include_x_axis=True)
    chart.x_labels = [{"value": day.toordinal(), "label": f"{day:%b %Y}"} for day in days[:: -(len(days) // 5 + 1)]]
    chart.add("Range", points([*high, *reversed(low)]), show_dots=False)
    chart.add("Expected", points(expected))
    chart.add("Actual", points(list(past.items())))
    return _drawn(chart, "cash")


def profit_chart(months: Sequence[ProfitAndLoss]) -> Markup:
    chart = pygal.Bar(x_labels=[f"{month.period.start:%b}" for month in months])
    chart.add("Income", [_bar(f"Income, {month.period}", month.income) for month in months])
    chart.add("Expenses", [_bar(f"Expenses, {month.period}", month.expenses) for month in months])
    return _drawn(chart, "profit")


def ages_chart(owed: Mapping[str, Money]) -> Markup:
    chart = pygal.Bar(x_labels=[age.removesuffix(" days").capitalize() for age in owed])
    chart.add("Owed", [_bar(age.capitalize(), money) for age, money in owed.items()])
    return _drawn(chart, "ages", height=170)


def _bar(label: str, money: Money) -> dict[str, object]:
    return {"value": float(money.amount), "tooltip": f"{label}: {amount(money)}"}


def _short(value: float) -> str:
    size, suffix = next((each for each in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if abs(value) >= each[0]), (1, ""))
    return f"{value / size:g}{suffix}".replace("-", "−")


def _drawn(chart: Any, name: str, height: int = 250) -> Markup:
    chart.add_xml_filter(_without_extras)
    svg = chart.render(
        classes=["chart", name],
        width=480,
        height=height,
        margin=6,
        margin_right=22,
        max_scale=6,
        min_scale=3,
        show_legend=False,
        truncate_label=-1,
        value_formatter=_short,
        style=Style(label_font_size=12, major_label_font_size=12),
        disable_xml_declaration=True,
    )
    return Markup(svg)


def _without_extras(root: Any) -> Any:
    """Pygal's own styles, title and scripts, one of which it would fetch from the web."""
    root[:] = root.findall("g")
    return root
