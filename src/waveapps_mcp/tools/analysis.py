"""Answers that cite their records. Totals are Wave's own, and what no record explains is marked as derived."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from pydantic import Field

from waveapps_mcp.books.context import Books
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.views import Json
from waveapps_mcp.jobs.activity import account_activity, find_account
from waveapps_mcp.jobs.cash import cash_outlook
from waveapps_mcp.jobs.forecasts import forecast_account, forecast_total
from waveapps_mcp.jobs.profit import profit_by
from waveapps_mcp.jobs.variances import comparison_of, explain_account, explain_profit
from waveapps_mcp.tools import analysis_views as views
from waveapps_mcp.tools.arguments import Id, InBusiness, Name, PageNumber, Span, described, page_size
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered
from waveapps_mcp.tools.runtime import Call
from waveapps_mcp.wave.paging import Page

_PERIOD = "2026-10, 2026-Q3, 2026 or start..end"


class GetAccountActivity(InBusiness):
    account_id: Id
    period: Span | None = described(f"{_PERIOD}. Default: this year so far", None)
    page: PageNumber = 1
    page_size: int = page_size(150, most=500)


@tool("analysis", Effect.READ, essential=True)
async def wave_get_account_activity(books: Books, args: GetAccountActivity) -> Json:
    """Any account's opening balance, every line and closing balance. For a sales tax, such as HST: the return's
    figures and the records behind them."""
    account = await find_account(books, args.account_id)
    activity = await account_activity(books, account, args.period or _year_so_far(books.today))
    lines = Page.cut_from(views.ledger_lines(activity), args.page, args.page_size)
    return {**views.activity_view(activity), **numbered("lines", lines)}


class ExplainVariance(InBusiness):
    account_id: Id | None = None
    period: Span | None = described(f"{_PERIOD}. Default: last month", None)
    compare_to: Name = described("Or prior_year, or a period", "prior_period")


@tool("analysis", Effect.READ, essential=True)
async def wave_explain_variance(books: Books, args: ExplainVariance) -> Json:
    """Why an account moved, with the records: one-offs, new payees, price steps, missing charges, seasons. With no
    account: why profit moved, and which accounts are unusual."""
    comparison = comparison_of(args.period, args.compare_to, books.today)
    scope = {"period": comparison.period, "comparedTo": comparison.earlier, "note": comparison.note}
    if args.account_id is None:
        return scope | views.profit_variance_view(await explain_profit(books, comparison))
    account = await find_account(books, args.account_id)
    return scope | views.explanation_view(await explain_account(books, account, comparison))


class Forecast(InBusiness):
    account_id: Id | None = None
    total: Literal["income", "expenses", "profit"] | None = None
    business_ids: list[Id] | None = described('For runway: several, or ["all"]', None, max_length=10)
    months: int | None = Field(None, ge=1, le=24, description="Default 3; for runway 12")


@tool("analysis", Effect.READ, essential=True)
async def wave_forecast(call: Call, args: Forecast) -> Json:
    """The next months of an account or a total, with an 80% range. With neither: cash runway, for one business or
    several."""
    if args.account_id is None and args.total is None:
        return await _runway(call, args)
    args.refuse("business_ids", because="with accountId or total, only for cash runway")
    books, months = await call.books(args.business_id), args.months or 3
    if args.total:
        args.refuse("account_id", because="with total")
        return {"of": args.total, **views.forecast_view(await forecast_total(books, args.total, months))}
    account = await find_account(books, args.account_id or "")
    measure = None if account.account_type in ("income", "expense") else "each month's change in the balance"
    return {
        "account": account.ref,
        "of": measure,
        **views.forecast_view(await forecast_account(books, account, months)),
    }


async def _runway(call: Call, args: Forecast) -> Json:
    wanted: Sequence[str | None] = args.business_ids or [args.business_id]
    if args.business_ids:
        args.refuse("business_id", because="with businessIds")
    if [each.lower() for each in args.business_ids or ()] == ["all"]:
        wanted = [business.id for business in await call.runtime.shelf.businesses()]
    opened = {books.id: books for books in [await call.books(each) for each in wanted]}
    if not opened:
        raise InvalidInput("This Wave account has no business. Create one in Wave first.")
    if len(opened) > 1:
        call.opened = None  # The answer is about no one of them.
    outlooks = await together(cash_outlook(books, args.months or 12) for books in opened.values())
    return views.runways_view(outlooks)


class GetProfitBy(InBusiness):
    by: Literal["product", "customer", "tag"]
    period: Span | None = described("Default: this year so far", None)
    page: PageNumber = 1
    page_size: int = page_size(25, most=200)


@tool("analysis", Effect.READ)
async def wave_get_profit_by(books: Books, args: GetProfitBy) -> Json:
    """Revenue, direct costs and contribution by product, customer or tag (a project or property)."""
    found = await profit_by(books, args.by, args.period or _year_so_far(books.today))
    rows = Page.cut_from(found.segments, args.page, args.page_size).map(lambda row: views.segment_view(row, args.by))
    return {"by": args.by, **views.profit_by_view(found), **numbered("rows", rows)}


def _year_so_far(today: date) -> Period:
    return Period(today.replace(month=1, day=1), today)
