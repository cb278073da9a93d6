"""One ordinary call for every tool, on the seeded books. The write tools' cases are those of the tests."""

from pathlib import Path

from benchmarks.ten_jobs import banks, dates, months
from tests.write_cases import all_cases


def _month(books):
    return str(months(books, 1))


def _year(books):
    return dates(months(books, 12, 12))


def _closing(books):
    """Of a month that no other case writes to."""
    return {"period": str(months(books, 4)), "status": "closed", "attestAccountIds": [bank.id for bank in banks(books)]}


def _month_of_statement(books):
    """The bank's side of Chequing for last month, which the books already hold."""
    month, bank = months(books, 1), books.account("Chequing")
    rows = (row for row in books.transactions if row.date in month)
    lines = (
        f'{row.date},"{row.description}",{row.amount}\n' for row in rows if row.anchor and row.anchor.account is bank
    )
    path = Path.home() / "Downloads" / "month.csv"
    path.write_text("Date,Description,Amount\n" + "".join(lines))
    return {"accountId": "Chequing", "path": str(path)}


# A tool that isn't here is called with no arguments.
CASES = all_cases() | {
    "wave_get_invoice": lambda books: {"invoiceId": books.invoices[0].number},
    "wave_get_invoice_pdf": lambda books: {"invoiceId": books.invoices[0].id},
    "wave_get_recurring_invoice": lambda books: {"recurringInvoiceId": books.recurring_invoices[0].id},
    "wave_get_estimate": lambda books: {"estimateGlobalId": books.estimates[0].id},
    "wave_get_estimate_pdf": lambda books: {"estimateGlobalId": books.estimates[0].id},
    "wave_get_customer": lambda books: {"customerId": books.customers[0].name},
    "wave_get_product": lambda books: {"productId": books.products[0].name},
    "wave_get_transaction": lambda books: {"transactionId": books.add_expense("9.00").id},
    "wave_get_report": lambda books: {"report": "profit_and_loss", **_year(books)},
    "wave_export_report": lambda books: {"report": "profit_and_loss", "format": "xlsx", **_year(books)},
    "wave_get_account_activity": lambda books: {"accountId": "Office Supplies", "period": _month(books)},
    "wave_explain_variance": lambda books: {"accountId": "Office Supplies", "period": _month(books)},
    "wave_get_profit_by": lambda books: {"by": "customer", "period": _month(books)},
    "wave_review_period": lambda books: {"period": _month(books)},
    "wave_set_period_status": _closing,
    "wave_reconcile_statement": _month_of_statement,
    # Really sending would leave the next interface nobody to remind.
    "wave_chase_overdue": lambda books: {"dryRun": True},
}


async def arguments_for(tool, books, interface):
    if tool in ("wave_apply_change", "wave_undo_change"):
        made = await interface.call("wave_create_tag", name=f"For {tool}", dryRun=tool == "wave_apply_change")
        return {"changeId": made["change"]["id"]}
    return CASES[tool](books) if tool in CASES else {}


def free_the_names(books, standard_accounts):
    """Each case is written for empty books, so what is there gives up its name."""
    for record in (*books.customers, *books.vendors, *books.products, *books.tags, *books.accounts):
        if record not in standard_accounts and not record.name.endswith(f" {record.pk}"):
            books.edit(record, name=f"{record.name} {record.pk}")
