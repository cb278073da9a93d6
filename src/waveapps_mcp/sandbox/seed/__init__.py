"""The demo data: thirty months of history up to today, the same for the same seed and day."""

from ..business import Business
from . import banking, spending
from .plan import Plan, mark_as_worked_on
from .profiles import BINDERY, HOUSEHOLD, STUDIO, Profile
from .trade import Trade

MOST_TRANSACTIONS = 100_000
MOST_INVOICES = 10_000


def fill_main(books: Business, seed: int, transactions: int | None, invoices: int | None) -> None:
    for name, size, most in (("transactions", transactions, MOST_TRANSACTIONS), ("invoices", invoices, MOST_INVOICES)):
        if size is not None and not 0 <= size <= most:
            raise ValueError(f"The sandbox holds from 0 to {most:,} {name}, not {size:,}.")
    books.add_account("US Dollar Account", "CASH_AND_BANK", "USD")
    if invoices is None and transactions is not None:
        invoices = min(BINDERY.invoices, max(20, transactions // 4))
    _fill(books, BINDERY, seed, transactions, invoices)


def fill_us_business(books: Business, seed: int) -> None:
    _fill(books, STUDIO, seed)


def fill_personal(books: Business, seed: int) -> None:
    _fill(books, HOUSEHOLD, seed)


def _fill(
    books: Business, profile: Profile, seed: int, transactions: int | None = None, invoices: int | None = None
) -> None:
    for name, subtype in profile.accounts.items():
        books.add_account(name, subtype)
    plan, is_main = Plan(books, profile, seed), profile is BINDERY
    banking.plan_opening_balance(plan)
    banking.plan_banking(plan)
    if profile.customers:
        trade = Trade(plan, profile.invoices if invoices is None else invoices)
        trade.plan_invoices()
        trade.plan_bills()
        trade.add_estimates_and_schedules()
    usual = spending.usual_flow_rows(plan)
    scale = max(1, ((transactions or 0) - plan.rows) / usual)
    spending.plan_regulars(plan, with_anomalies=is_main, scale=scale)
    if is_main:
        spending.plan_untidy_rows(plan)
    if transactions is not None:
        # Small books have thinner everyday spending first, and then a shorter history.
        plan.drop_oldest(keep=transactions - transactions // 20)
    spending.plan_flows(plan, usual if transactions is None else transactions - plan.rows)
    plan.book()
    mark_as_worked_on(books)
