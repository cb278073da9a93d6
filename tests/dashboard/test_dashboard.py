from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from tests.support import requires
from waveapps_mcp.core.dates import add_months
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.dashboard.page import save_dashboard

MARKUP = '"><img src=x onerror="document.title=1"><script>x</script>'


def number(text):
    return Decimal(text.replace(",", "").replace("−", "-"))


async def table_in(page, panel):
    rows = [await row.locator("td").all_text_contents() for row in await page.locator(f"{panel} tr:has(td)").all()]
    return [[number(cell) for cell in row[1:] if cell] for row in rows]


@requires("chromium")
async def test_the_page_has_the_tools_figures_keeps_markup_as_text_and_fetches_nothing(page, env, assistant, books):
    months = [add_months(books.today.replace(day=1), -back) for back in range(9, -1, -1)]
    books.add_transaction("4300.00", "Owner Investment / Drawings", "Capital", date=add_months(months[0], -30))
    books.add_account(MARKUP)
    for day in months:
        books.add_transaction("900.00", "Sales", "Till", date=day)
        books.add_expense("1000.00", MARKUP, "Landlord", date=day)
        books.add_transfer("200.00", "Chequing", "Savings", date=day)
    spike = books.add_expense("2500.00", MARKUP, f"{MARKUP}\u202e", date=months[-2] + timedelta(9), account="Visa")
    books.add_bill("Abroad", "80.00", MARKUP, date=months[-2], currency="USD", rate="1.25")
    books.add_invoice(MARKUP, "150.00", date=add_months(months[0], -30), due=books.today - timedelta(45))
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    address = (await save_dashboard(Settings.from_environ(env), None)).path.as_uri()
    await page.set_viewport_size({"width": 340, "height": 700})
    await page.goto(address)

    record = page.locator(f'#flags tr[title="{spike.id}"]')
    assert not await record.is_visible()
    for summary in await page.locator("summary").all():
        await summary.click()
    assert await record.is_visible()
    assert await record.locator("td").all_inner_texts() == [str(spike.date), MARKUP, "2,500.00"]
    assert "Remainder (derived)\n100.00" in await page.inner_text("#flags")
    assert MARKUP in await page.inner_text("#ages") and "80.00 USD are not counted" in await page.inner_text("footer")
    assert (requested, await page.locator("img, script, [href], [src]").count()) == ([address], 0)
    assert await page.evaluate("document.documentElement.scrollWidth") <= 340

    (outlook,) = (await assistant.call("wave_forecast"))["businesses"]
    ahead = [[Decimal(month[level]) for level in ("expected", "low", "high")] for month in outlook["monthEnds"]]
    assert (await table_in(page, "#cash"))[-13:] == [[900], *ahead]
    assert number(await page.inner_text("#net-cash strong")) == Decimal(outlook["netCash"]) == 800
    assert await page.inner_text("#runway strong") == f"{outlook['runwayMonths']['expected']} months"
    assert await table_in(page, "#months") == [[900, 1000, -100]] * 8 + [[900, 3600, -2700]]
    assert "31-60 days" in await page.inner_text("#ages summary")
    income, expenses = [await page.locator(f".profit .serie-{n} .rect").last.bounding_box() for n in (0, 1)]
    assert round(expenses["height"] / income["height"], 1) == 4


def test_the_command_saves_a_page_of_the_named_business_even_if_it_is_empty(cli, sandbox, tmp_path):
    sandbox.add_business("New <Shop>")

    done = cli("dashboard", "--business", "New <Shop>", WAVE_MCP_OUTPUT_DIR=str(tmp_path / "pages"))

    path = Path(done.stdout.strip())
    assert (done.returncode, path.parent) == (0, tmp_path / "pages"), done.stderr
    page = path.read_text()
    assert "New &lt;Shop&gt;" in page and "Not enough history" in page and "No invoice is unpaid" in page
