"""Reminding customers of their overdue invoices, as one change."""

import asyncio
from collections.abc import Callable

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS, Customer
from waveapps_mcp.books.invoice_emails import QUIET_DAYS, Chase, last_emailed, recently_emailed, reminder_wording
from waveapps_mcp.books.invoice_lists import InvoiceFilter, InvoiceRow, all_invoices
from waveapps_mcp.books.mail import Mail
from waveapps_mcp.changes.plan import Plan, Row
from waveapps_mcp.core.money import totals_by_currency
from waveapps_mcp.core.text import counted, folded
from waveapps_mcp.core.views import Json

Compose = Callable[[Books, Customer, str, str], Mail]  # From the default subject and body.


async def plan_chase(books: Books, compose: Compose, customer_id: str | None, min_days_overdue: int) -> Plan:
    overdue, everyone = await asyncio.gather(
        all_invoices(books, InvoiceFilter(status="overdue", customer_id=customer_id)), CUSTOMERS.fresh(books)
    )
    customers = {customer.id: customer for customer in everyone}
    emailed = last_emailed(books)
    late = [invoice for invoice in overdue if invoice.days_overdue(books.today) >= min_days_overdue]
    late.sort(key=lambda invoice: (folded(invoice.customer.name or ""), invoice.customer.id, invoice.due_date))
    chased: dict[str, list[Chase]] = {}
    skipped = []
    for invoice in late:
        customer = customers.get(invoice.customer.id)
        if customer is None:
            skipped.append(_skipped(invoice, "The customer has been deleted."))
        elif not customer.emails:
            skipped.append(_skipped(invoice, "The customer has no email address."))
        elif day := recently_emailed(books, invoice, emailed):
            skipped.append(_skipped(invoice, f"Sent or reminded on {day}, within the last {QUIET_DAYS} days."))
        else:
            mail = compose(books, customer, *reminder_wording(books, invoice))
            chased.setdefault(customer.id, []).append(Chase(invoice, mail))
    rows = [_row(books, step) for steps in chased.values() for step in steps]
    result = {"customers": [_customer_view(steps) for steps in chased.values()], "skipped": skipped}
    outline = [_wording(steps[0]) for steps in list(chased.values())[:1]]
    return Plan(_summary(rows, len(chased), len(skipped)), rows=rows, result=result, outline=outline)


def _wording(step: Chase) -> str:
    """A prompt lists a batch's rows without their details, and nobody should approve words that they haven't seen."""
    return f"The first email has the subject “{step.mail.subject}” and says: {step.mail.message}"


def _summary(rows: list[Row], customers: int, skipped: int) -> str:
    if not rows:
        return (
            f"Nobody to remind: {counted(skipped, 'overdue invoice')} skipped." if skipped else "No overdue invoices."
        )
    owed = " and ".join(map(str, totals_by_currency(row.amount for row in rows if row.amount)))
    return f"Remind {counted(customers, 'customer')} of {counted(len(rows), 'overdue invoice')} ({owed})"


def _row(books: Books, step: Chase) -> Row:
    invoice = step.before
    late = counted(invoice.days_overdue(books.today), "day")
    label = f"{invoice.customer.name}, invoice {invoice.invoice_number}: {invoice.amount_due}, {late} overdue"
    return Row(f"{label} → {step.mail.recipients}", [step], invoice.amount_due)


def _customer_view(steps: list[Chase]) -> Json:
    return {
        "customer": steps[0].before.customer,
        "to": steps[0].mail.to,
        "invoiceNumbers": [step.before.invoice_number for step in steps],
        "overdue": totals_by_currency(step.before.amount_due for step in steps),
    }


def _skipped(invoice: InvoiceRow, reason: str) -> Json:
    return {
        "invoiceId": invoice.id,
        "invoiceNumber": invoice.invoice_number,
        "customer": invoice.customer.name,
        "amountDue": invoice.amount_due,
        "reason": reason,
    }
