"""Customers, products, invoices, estimates and bills."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from math import exp
from typing import Any

from ..clock import add_months, midday
from ..money import market_rate, rounded
from ..records import Bill, Customer, Invoice, Product
from .plan import Plan, cents
from .profiles import STOCKING, TRADE

_ESTIMATE_STATUSES = ["DRAFT", "APPROVED", "SENT", "SENT", "VIEWED", "ACCEPTED", "REJECTED", "DRAFT"]
_HOMES = {None: ("Portwick", None), "USD": ("Seattle", "US"), "JPY": ("仙台市", "JP")}


class Trade:
    def __init__(self, plan: Plan, invoices: int) -> None:
        self.plan, self.books, self.random, self.count = plan, plan.books, plan.random, invoices
        profile = plan.profile
        # With few invoices each is larger, so that the business can still pay its way.
        self.size = min(max(1, profile.invoices / max(invoices, 1)), 10)
        self.customers = [self._customer(*entry) for entry in enumerate(profile.customers.items())]
        self.customers += [self._customer(n, (f"Trade Account {n}", None)) for n in range(20, invoices // 50)]
        self.products = {
            self.books.add_product(name, price, account=account, tax=plan.tax): quantity
            for name, price, account, quantity in profile.products
        }

    def _customer(self, place: int, entry: tuple[str, str | None]) -> Customer:
        name, currency = entry
        city, country = _HOMES[currency]
        home = self.books.address
        address = {"line1": f"{9 + place * 7} Quay Lane", "city": city, "country": country or home.country}
        address["province"] = None if country else home.province
        fields: dict[str, Any] = {"address": address, "currency": currency, "phone": f"555-01{place % 100:02}"}
        if not name.isascii():
            fields["email"] = f"orders@customer-{place}.example"
        if place % 5 == 1:
            fields["contacts"] = [{"name": "Robin Vale", "email": f"robin@customer-{place}.example"}]
            fields["shipping"] = {"name": "Receiving", "address": address}
        return self.books.add_customer(name, **fields)

    def _sale(self, day: dt.date, customer: Customer | None = None) -> dict[str, Any]:
        rng = self.random
        customer = customer or self.customers[int(len(self.customers) * rng.random() ** 1.6)]
        currency = customer.currency or self.books.currency
        rate = market_rate(currency, self.books.currency)

        def item(product: Product) -> dict[str, Any]:
            quantity = max(1, round(self.products[product] * self.size * rng.lognormvariate(0, 0.35)))
            price = rounded(product.price / rate, currency)
            return {"product": product, "quantity": quantity, "price": price, "tax": [] if customer.currency else None}

        items = [item(product) for product in rng.sample(list(self.products), rng.choice([1, 2, 2]))]
        if customer.currency:
            rate = round(rate * Decimal(rng.uniform(0.96, 1.04)), 6)
        return {"customer": customer, "items": items, "date": day, "rate": rate, "created": midday(day)}

    def plan_invoices(self) -> None:
        plan, rng = self.plan, self.random
        overdue = min(self.count, plan.profile.overdue)
        drafts = min(self.count - overdue, 3)
        for place in range(overdue):
            customer = self.customers[place % len(self.customers)]
            self._plan_invoice(plan.ago(35, 150), customer, part=Decimal("0.4") if place % 6 == 5 else Decimal(0))
        for _ in range(drafts):
            day = plan.ago(0, 20)
            plan.add(day, partial(self.books.add_invoice, draft=True, **self._sale(day)), rows=0)
        days, weights = plan.weighted_days(lambda age, month: TRADE[month.month - 1] * exp(0.07 * age / 12))
        for day in rng.choices(days, weights, k=self.count - overdue - drafts):
            self._plan_invoice(day, None, part=Decimal(1))

    def _plan_invoice(self, day: dt.date, customer: Customer | None, part: Decimal) -> None:
        rng, fields = self.random, self._sale(day, customer)
        if rng.random() < 0.08:
            fields["discount"] = rng.choice(["5%", "10%"])
        if self.plan.profile.tags and rng.random() < 0.3:
            fields["tags"] = [rng.choice(self.plan.profile.tags)]
        if rng.random() < 0.1:
            fields |= {"po_number": f"PO-{rng.randint(100, 999)}", "attachments": ["specification.pdf"]}
        self._plan_document(day, partial(self.books.add_invoice, sent=True, **fields), part)

    def _plan_document(self, day: dt.date, make: Callable[[], Invoice | Bill], part: Decimal) -> None:
        """A document, and the payment of this part of it some weeks later."""
        made: list[Invoice | Bill] = []
        paid_on = day + dt.timedelta(round(self.random.triangular(3, 50, 24)))

        def pay() -> None:
            [document] = made
            into = "US Dollar Account" if document.currency == "USD" != self.books.currency else "Chequing"
            amount = rounded(document.total * part, document.currency)
            self.books.add_payment(document, amount, date=paid_on, account=self.plan.account(into))

        self.plan.add(day, lambda: made.append(make()), rows=0)
        if part:
            self.plan.add(paid_on, pay)

    def plan_bills(self) -> None:
        plan, rng = self.plan, self.random
        for name, category, usual in plan.profile.suppliers:
            for month in plan.months:
                day = month.replace(day=rng.randint(1, 28))
                amount = cents(usual * STOCKING[month.month - 1] * rng.lognormvariate(0, 0.2))
                number = f"{name[:2].upper()}-{month:%y%m}"
                make = partial(
                    self.books.add_bill, plan.vendor(name), amount, category, tax=plan.tax, date=day, number=number
                )
                self._plan_document(day, make, Decimal(month != plan.months[-3] or category != "Materials"))

    def add_estimates_and_schedules(self) -> None:
        books, plan = self.books, self.plan
        for place, status in enumerate(_ESTIMATE_STATUSES):
            day = plan.today - dt.timedelta(48 - place * 6)
            fields = self._sale(day)
            if place % 3 == 2:
                fields |= {"deposit": "25%", "discount": "10%", "attachments": ["sketch.pdf"]}
            books.add_estimate(status=status, sent=status not in {"DRAFT", "APPROVED"}, **fields)
        for customer, state in zip(self.customers, ("active", "active", "paused", "draft"), strict=False):
            fields = self._sale(add_months(plan.today, 1), customer)
            fields["created"] = midday(plan.today)
            books.add_recurring_invoice(state=state, **fields)
