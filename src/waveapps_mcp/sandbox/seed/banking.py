"""Money moved between the business's own accounts, to its owner and to the government."""

import datetime as dt
from decimal import Decimal
from functools import partial

from ..clock import add_months
from ..money import ZERO
from .plan import FEED_ACCOUNT, Plan

_OWNER = "Owner Investment / Drawings"


def plan_opening_balance(plan: Plan) -> None:
    whole, day = plan.profile.opening_balance, plan.months[0]
    held = {"Chequing": whole - whole // 4 - 1500, "Savings": whole // 4, "Cash on Hand": 1500}
    plan.add(day, partial(plan.books.add_journal_entry, held, {_OWNER: whole}, "Opening balances", date=day))


def plan_banking(plan: Plan) -> None:
    """Each amount is worked out when its day comes, from the books as they then stand."""
    for age, month in enumerate(plan.months[1:]):
        plan.add(month.replace(day=20), partial(_pay_card, plan, month.replace(day=20)), rows=2)
        if not plan.books.personal:
            plan.add(month.replace(day=2), partial(_draw, plan, month.replace(day=2)))
        if age % 3 == 2:
            plan.add(month.replace(day=5), partial(_save, plan, month.replace(day=5)), rows=2)
        if plan.tax and month.month % 3 == 1:
            plan.add(month.replace(day=27), partial(_remit, plan, month.replace(day=27)))


def _pay_card(plan: Plan, day: dt.date) -> None:
    owed = plan.books.balance(FEED_ACCOUNT, add_months(day, 0) - dt.timedelta(1))
    _, on_card = plan.books.add_transfer(max(owed, Decimal(10)), "Chequing", FEED_ACCOUNT, "Visa payment", date=day)
    plan.books.edit(on_card, origin="PLAID", description="PAYMENT - THANK YOU")


def _spare(plan: Plan, share: str) -> Decimal:
    """A share, in round hundreds, of what Chequing holds beyond its cushion and the card's balance."""
    books = plan.books
    spare = books.balance("Chequing") - books.balance(FEED_ACCOUNT) - plan.profile.opening_balance * 3 // 4
    return (max(spare, ZERO) * Decimal(share) // 100 + 2) * 100


def _draw(plan: Plan, day: dt.date) -> None:
    """The owner takes some of what is spare, or puts money in when cash runs low."""
    short = plan.profile.opening_balance // 3 - plan.books.balance("Chequing")
    if short > 0:
        plan.row(day, (short // 1000 + 10) * 1000, _OWNER, "Owner's contribution", "Chequing")
    else:
        plan.row(day, -_spare(plan, "0.2"), _OWNER, "Owner's draw", "Chequing")


def _save(plan: Plan, day: dt.date) -> None:
    plan.books.add_transfer(_spare(plan, "0.1"), "Chequing", "Savings", date=day)


def _remit(plan: Plan, day: dt.date) -> None:
    """Settles the last quarter's sales tax, which is a refund if more was paid than collected."""
    assert plan.tax
    owing = plan.books.balance(plan.tax.account, add_months(day, 0) - dt.timedelta(1))
    plan.row(day, -owing or Decimal(-1), plan.tax.account.name, f"{plan.tax.abbreviation} return", "Chequing")
