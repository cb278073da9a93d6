"""Exercises that are safe in real books: each edits only records that it made, and makes only what can be removed.

The engine reads each write back and fails the call if Wave stored anything else, so they need few assertions.
"""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from secrets import token_hex

from waveapps_mcp.checks.leftovers import Leftovers
from waveapps_mcp.checks.visit import Visit, visiting
from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.files import private_dir
from waveapps_mcp.core.settings import Access, Settings
from waveapps_mcp.core.views import Json
from waveapps_mcp.session.source import SessionSource

NOMINAL = "1"  # A whole unit, which every currency can carry.
CUSTOMER_VARIABLE = "WAVE_LIVE_TEST_CUSTOMER_ID"

_HEADINGS = {"itemTitle": "Test item", "priceTitle": "Test price", "amountTitle": "Test amount"}


def marked() -> str:
    """Different each time, so that no call is taken for a repeat of the last run's."""
    return f"waveapps-mcp test {token_hex(4)}"


@dataclass(frozen=True)
class Bench:
    """What the exercises work with."""

    visit: Visit
    leftovers: Leftovers
    customer: Json
    product: Json
    bank_id: str

    @property
    def mail(self) -> Json:
        return {"to": [self.customer["email"]], "ccMyself": False, "subject": marked(), "message": "Please ignore."}

    @property
    def document(self) -> Json:
        texts = {name: marked() for name in ("memo", "footer", "subhead")}
        due = str(self.visit.business.today + timedelta(7))
        return {"currency": self.visit.business.currency, "dueDate": due, **texts, **_HEADINGS}

    def items(self, price_argument: str, quantity: int = 1) -> list[Json]:
        line = {"productId": self.product["id"], "quantity": quantity, "description": marked()}
        return [line | {price_argument: NOMINAL}]

    async def invoice(self, **more: object) -> str:
        given = {"customerId": self.customer["id"], "items": self.items("price"), **self.document}
        return await self.leftovers.make("wave_create_invoice", **given | more)

    async def estimate(self, **more: object) -> str:
        given = {"customerId": self.customer["id"], "items": self.items("unitPrice"), **self.document}
        return await self.leftovers.make("wave_create_estimate", **given | more, title="Test", poNumber="TEST")

    async def deposit(self, amount: str = NOMINAL, **more: object) -> str:
        where = {"accountId": self.bank_id, "categoryAccountId": self.product["incomeAccount"]["id"]}
        return await self.leftovers.make(
            "wave_create_transaction", description=marked(), amount=amount, direction="deposit", **where, **more
        )


@asynccontextmanager
async def writing(settings: Settings) -> AsyncIterator[Bench]:
    """Refuses books that aren't set up for it. Cleans up before, for a run that was killed, and after."""
    customer_id = settings.environ.get(CUSTOMER_VARIABLE, "")
    if not re.fullmatch(r"[0-9]+", customer_id):
        raise ConfigurationError(f"Set {CUSTOMER_VARIABLE} to the id, all digits, of a customer kept for tests.")
    if not (settings.business_id or (await SessionSource(settings, signs_in=False).current()).business_id):
        raise ConfigurationError("Set WAVE_BUSINESS_ID. The writes tier never picks a business.")
    folder = private_dir(settings.config_dir / ("live-tests-sandbox" if settings.sandbox_url else "live-tests"))
    async with visiting(settings, Access.WRITE, folder) as visit:
        bench = await set_up(visit, customer_id)
        await bench.leftovers.remove_all()
        try:
            yield bench
        finally:
            await bench.leftovers.remove_all()


async def set_up(visit: Visit, customer_id: str) -> Bench:
    customer = (await visit.call("wave_get_customer", customerId=customer_id))["customer"]
    if not re.search(r"\btest\b", customer["name"], re.IGNORECASE):
        raise ConfigurationError(f"The customer in {CUSTOMER_VARIABLE} needs the word 'test' in its name.")
    if "email" not in customer:
        raise ConfigurationError(f"The customer in {CUSTOMER_VARIABLE} needs an email address, one of your own.")
    products = (await visit.call("wave_list_products", activeOnly=True))["items"]
    product = next((each for each in products if each["isSold"] and "incomeAccount" in each), None)
    if product is None:
        raise ConfigurationError("The business needs an active product that is sold and has an income account.")
    accounts = (await visit.call("wave_list_accounts", accountType="asset"))["accounts"]
    bank = next((each for each in accounts if each["isPayment"] and each["currency"] == visit.business.currency), None)
    if bank is None:
        raise ConfigurationError("The business needs a bank or cash account in its own currency.")
    return Bench(visit, Leftovers(visit), customer, product, bank["id"])


async def invoices(bench: Bench) -> None:
    call, make = bench.visit.call, bench.leftovers.make
    invoice = await bench.invoice(status="draft", poSoNumber="TEST", invoiceNumberLabel="Test", quantityTitle="Tests")
    await call("wave_update_invoice", invoiceId=invoice, items=bench.items("price", 2), **bench.document)
    await make("wave_duplicate_invoice", invoiceId=invoice)
    await call("wave_approve_invoice", invoiceId=invoice)
    await call("wave_mark_invoice_sent", invoiceId=invoice)


async def invoice_emails_and_payments(bench: Bench) -> None:
    call, make = bench.visit.call, bench.leftovers.make
    invoice = await bench.invoice(status="saved")
    await call("wave_send_invoice", invoiceId=invoice, attachPDF=True, includeAttachments=True, **bench.mail)
    await call("wave_send_invoice_reminder", invoiceId=invoice, **bench.mail)
    paid = {"amount": NOMINAL, "paymentAccountId": bench.bank_id, "paymentMethod": "other", "memo": marked()}
    payment = await make("wave_record_invoice_payment", invoiceId=invoice, **paid)
    await call("wave_send_payment_receipt", invoiceId=invoice, paymentId=payment, attachPdf=True, **bench.mail)


async def estimates(bench: Bench) -> None:
    call, make = bench.visit.call, bench.leftovers.make
    estimate = {"estimateGlobalId": await bench.estimate(unitTitle="Tests")}
    edits = {"title": "Edited test", "poNumber": "TEST 2", "unitTitle": "Units", **bench.document}
    await call("wave_update_estimate", **estimate, items=bench.items("unitPrice", 2), **edits)
    await make("wave_duplicate_estimate", **estimate)
    await call("wave_approve_estimate", **estimate)
    await call("wave_mark_estimate_sent", **estimate)
    await call("wave_send_estimate", **estimate, attachPDF=True, includeAttachments=True, **bench.mail)
    await call("wave_accept_estimate", **estimate)
    await call("wave_reset_estimate_acceptance", **estimate)
    await make("wave_convert_estimate_to_invoice", **estimate)


async def customers(bench: Bench) -> None:
    place = {"addressLine1": "1 Test Street", "addressLine2": "Unit 2", "city": "Toronto", "postalCode": "M5V 0A1"}
    address = place | {"provinceCode": "CA-ON", "countryCode": "CA"}
    details = {
        **dict.fromkeys(("phone", "mobile", "fax", "tollFree"), "555-0100"),
        **dict.fromkeys(("firstName", "lastName", "displayId", "internalNotes"), "Test"),
        "email": bench.customer["email"],
        "website": "https://example.com",
        "currency": bench.visit.business.currency,
    }
    customer = await bench.leftovers.make("wave_create_customer", name=marked(), address=address, **details)
    await bench.visit.call(
        "wave_update_customer",
        customerId=customer,
        name=marked(),
        address={"city": "Ottawa"},
        shippingDetails={"name": "Test", "phone": "555-0101", "instructions": "None", "address": address},
        additionalContacts=[{"name": "Test", "email": "test@example.com", "phone": "555-0102"}],
        **dict.fromkeys(("phone", "mobile", "tollFree"), "555-0103"),
        **dict.fromkeys(("firstName", "lastName", "displayId", "internalNotes"), "Edited"),
        email="test@example.com",
        website="https://example.org",
        clear=["fax"],
    )


async def products(bench: Bench) -> None:
    sold = {"price": NOMINAL, "isSold": True, "incomeAccountId": bench.product["incomeAccount"]["id"]}
    product = await bench.leftovers.make("wave_create_product", name=marked(), description="Test", **sold)
    await bench.visit.call("wave_update_product", productId=product, name=marked(), price="2")


async def transactions(bench: Bench) -> None:
    call = bench.visit.call
    tag = await bench.leftovers.make("wave_create_tag", name=marked(), description="Test")
    deposit = await bench.deposit(notes="Test", tagIds=[tag], customerId=bench.customer["id"])
    edit = await call("wave_update_transaction", transactionId=deposit, description=marked(), amount="2", notes="Edit")
    await call("wave_undo_change", changeId=edit["change"]["id"])
    await call("wave_update_transactions", transactionIds=[deposit], removeTagIds=[tag], reviewed=True)


EXERCISES: list[Callable[[Bench], Awaitable[None]]] = [
    invoices,
    invoice_emails_and_payments,
    estimates,
    customers,
    products,
    transactions,
]
