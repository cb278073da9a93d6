"""The dashboard's HTML: one file, with no script and nothing to fetch."""

from pathlib import Path

from markupsafe import Markup

from waveapps_mcp.analysis.runway import Runway
from waveapps_mcp.core.files import SavedFile
from waveapps_mcp.core.money import total
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.core.text import counted
from waveapps_mcp.dashboard import charts
from waveapps_mcp.dashboard.figures import MONTHS_CHECKED, Figures, read_figures
from waveapps_mcp.jobs.cash import by_age
from waveapps_mcp.review.pages import STYLESHEET, templates_in
from waveapps_mcp.tools.runtime import Runtime

_STYLESHEETS = (STYLESHEET, Path(__file__).with_name("style.css"))

_templates = templates_in(Path(__file__).with_name("templates"))
_templates.globals |= {"charts": charts, "counted": counted}
_templates.filters |= {"amount": charts.amount, "month": lambda period: f"{period.start:%b %Y}"}


async def save_dashboard(settings: Settings, business: str | None) -> SavedFile:
    async with Runtime(settings) as runtime:
        books = await runtime.shelf.open(business)
        page = rendered(await read_figures(books))
        return books.files.save(f"dashboard-{books.today}-{books.business.name}.html", page.encode())


def rendered(figures: Figures) -> str:
    outlook, currency = figures.outlook, figures.outlook.cash.currency
    invoices = by_age(outlook.invoices, outlook.today)
    owed = {age: total((item.amount for item in items), currency) for age, items in invoices.items()}
    return _templates.get_template("dashboard.html").render(
        styles=Markup("".join(sheet.read_text() for sheet in _STYLESHEETS)),
        figures=figures,
        outlook=outlook,
        currency=currency,
        runway=outlook.runway if isinstance(outlook.runway, Runway) else None,
        invoices=invoices,
        owed=owed,
        receivable=total(owed.values(), currency),
        overdue=total((item.amount for item in outlook.invoices if item.due_on < outlook.today), currency),
        payable=total((item.amount for item in outlook.bills), currency),
        months_checked=MONTHS_CHECKED,
    )
