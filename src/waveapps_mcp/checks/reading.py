"""A call of every reading tool, with each sort and filter that it offers."""

from datetime import timedelta
from typing import Any

from waveapps_mcp.books.reports import FORMS
from waveapps_mcp.checks.visit import Visit
from waveapps_mcp.core.dates import add_months
from waveapps_mcp.core.views import Json

SMALL_PAGE = 3
RECENT_DAYS = 60  # A first page adds up all that matches, so filters are tried on a short period.


async def read_everything(visit: Visit) -> None:
    """It goes on after a failure, and leaves out what needs a record that the books don't have."""
    await visit.attempt("wave_whoami")
    await visit.attempt("wave_list_businesses", includePersonal=True)
    await visit.attempt("wave_get_business")
    await visit.attempt("wave_list_changes")
    await visit.attempt("wave_list_sales_taxes", includeArchived=True)
    await _sales(visit)
    await _ledger(visit)
    await _reports(visit)
    await _analyses(visit)


async def _sales(visit: Visit) -> None:
    start, end = _recently(visit)
    customer = await _first(visit, "wave_list_customers", "customers")
    await visit.attempt("wave_list_customers", search="a")
    await _look_at(visit, "wave_get_customer", customerId=customer.get("id"))

    product = await _first(visit, "wave_list_products", "items", activeOnly=False)
    await _vary(visit, "wave_list_products", {"search": "a"})
    await _look_at(visit, "wave_get_product", productId=product.get("id"))

    invoice = await _first(visit, "wave_list_invoices", "items")
    theirs = {"customerId": customer.get("id")}
    await _vary(visit, "wave_list_invoices", {"raw": True}, {"invoiceNumber": invoice.get("invoiceNumber")}, **theirs)
    await _vary(visit, "wave_list_invoices", theirs, invoiceDateStart=start, invoiceDateEnd=end)
    paid = await _first(visit, "wave_list_invoices", "items", status="paid")
    await _look_at(visit, "wave_get_invoice", invoiceId=invoice.get("id"))
    await _look_at(visit, "wave_get_invoice", invoiceId=paid.get("id"))
    await _look_at(visit, "wave_get_invoice_pdf", invoiceId=invoice.get("id"))
    await visit.attempt("wave_get_invoice_settings")

    recurring = await _first(visit, "wave_list_recurring_invoices", "items")
    await _vary(visit, "wave_list_recurring_invoices", theirs)
    await _look_at(visit, "wave_get_recurring_invoice", recurringInvoiceId=recurring.get("id"))

    estimate = await _first(visit, "wave_list_estimates", "estimates")
    numbered = {"estimateNumber": estimate.get("estimateNumber")}
    await _vary(visit, "wave_list_estimates", theirs, numbered, estimateDateStart=start, estimateDateEnd=end)
    await _look_at(visit, "wave_get_estimate", estimateGlobalId=estimate.get("id"))
    await _look_at(visit, "wave_get_estimate_pdf", estimateGlobalId=estimate.get("id"))


async def _ledger(visit: Visit) -> None:
    start, end = _recently(visit)
    bank = await _first(visit, "wave_list_accounts", "accounts", accountType="asset")
    category = await _first(visit, "wave_list_accounts", "accounts", accountType="expense", activeOnly=False)
    tag = await _first(visit, "wave_list_tags", "tags")
    customer = await _first(visit, "wave_list_customers", "customers")
    vendor = await _first(visit, "wave_list_vendors", "vendors", includeArchived=True, search="a")
    theirs = {"vendorId": vendor.get("id")}

    transaction = await _first(visit, "wave_list_transactions", "transactions")
    await _look_at(visit, "wave_get_transaction", transactionId=transaction.get("id"))
    filters: list[Json] = [
        {"accountId": bank.get("id"), "description": "a", "minAmount": "1", "maxAmount": "1000"},
        {"categoryAccountId": category.get("id"), "reviewed": False},
        {"uncategorized": True, "amount": "1"},
        {"tagIds": [tag["id"]] if tag else None},
        {"customerId": customer.get("id")},
        theirs,
    ]
    await _vary(visit, "wave_list_transactions", *filters, startDate=start, endDate=end)
    await _vary(visit, "wave_list_receipts", {"legacy": True}, startDate=start, endDate=end)
    await _vary(visit, "wave_list_bills", theirs, {"unpaid": True}, billDateStart=start, billDateEnd=end)


async def _reports(visit: Visit) -> None:
    start, end = _recently(visit)
    for name, form in FORMS.items():
        when = {"asOf": end} if form.is_as_of else {"startDate": start, "endDate": end}
        await visit.attempt("wave_get_report", report=name, **when)
        basis = "cash" if form.has_basis else None
        await visit.attempt("wave_export_report", report=name, detail="detailed", basis=basis, format="csv", **when)


async def _analyses(visit: Visit) -> None:
    month = f"{add_months(visit.business.today, -1):%Y-%m}"
    await visit.attempt("wave_review_period", period=month)
    await visit.attempt("wave_explain_variance", period=month)
    await visit.attempt("wave_forecast", months=1)
    await _vary(visit, "wave_get_profit_by", period=month)
    for kind in ("asset", "income"):
        account = await _first(visit, "wave_list_accounts", "accounts", accountType=kind)
        await _look_at(visit, "wave_get_account_activity", accountId=account.get("id"), period=month)
    await _look_at(visit, "wave_explain_variance", accountId=account.get("id"), period=month)


def _recently(visit: Visit) -> tuple[str, str]:
    today = visit.business.today
    return str(today - timedelta(RECENT_DAYS)), str(today)


async def _page(visit: Visit, tool: str, **arguments: Any) -> Json:
    size = {name: SMALL_PAGE for name in ("pageSize", "first") if name in visit.options(tool)}
    return (await visit.attempt(tool, **size, **arguments)).result


async def _first(visit: Visit, tool: str, rows: str, **arguments: Any) -> Json:
    """The first row of a list, or nothing. It also turns the page."""
    page = await _page(visit, tool, **arguments)
    if "next" in page:
        cursor = page.get("pageInfo", {}).get("endCursor")
        await _page(visit, tool, **arguments, **({"after": cursor} if cursor else {"page": 2}))
    return next(iter(page.get(rows, [])), {})


async def _look_at(visit: Visit, tool: str, **arguments: Any) -> None:
    if all(arguments.values()):
        await visit.attempt(tool, **arguments)


async def _vary(visit: Visit, tool: str, *filters: Json, **always: Any) -> None:
    """One call for each filter, and one for each value of each argument that has a fixed set of them."""
    choices = [{name: value} for name, schema in visit.options(tool).items() for value in schema.get("enum", ())]
    for varied in (*filters, *choices):
        if any(varied.values()):
            await _page(visit, tool, **always, **varied)
