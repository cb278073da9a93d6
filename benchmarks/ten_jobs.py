"""Ten bookkeeping jobs. Each sets up the books, is done in two ways, and is checked against the books afterwards.

Both ways know only what a person would say: names, dates and amounts, never an id. The `basic` way uses the tools that
read a list or change one record, as well as they can be used: names for ids, filters, and the largest pages.
"""

import random
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from waveapps_mcp.core.dates import Period, add_months


def months(books, ago, count=1):
    return Period.months_from(add_months(books.today.replace(day=1), -ago), count)


def dates(period):
    return {"startDate": str(period.start), "endDate": str(period.end)}


def banks(books):
    return [each for each in books.accounts if each.subtype in ("CASH_AND_BANK", "CREDIT_CARD")]


async def listed(call, **filters):
    rows, after = [], None
    while True:
        page = await call("wave_list_transactions", first=100, after=after, **filters)
        rows += page["transactions"]
        if not (after := page["pageInfo"].get("endCursor")):
            return rows


def cells(report, label):
    """The last row of a report with this label."""
    return [row["cells"] for section in report["sections"] for row in section["rows"] if label in row["cells"]][-1]


class Job:
    title: str
    most_calls: int
    most_requests = None
    transactions = None  # The demo's usual 2,500.

    def __init__(self, sandbox):
        self.sandbox, self.books = sandbox, sandbox.business
        self.last_month = months(self.books, 1)
        self.set_up()

    def set_up(self):
        pass


class InvoiceAndSend(Job):
    title, most_calls = "Invoice a customer by name, and send it", 2

    def set_up(self):
        self.books.add_product("Slip case", "80.00", tax="HST")
        self.earlier = set(self.books.invoices)

    async def ours(self, call):
        items = [{"productId": "Slip case", "quantity": 3}]
        made = await call("wave_create_invoice", customerId="Harbour Cafe", items=items, status="saved")
        await call("wave_send_invoice", invoiceId=made["invoice"]["id"])

    basic = ours

    def check(self, _):
        (invoice,), (email,) = set(self.books.invoices) - self.earlier, self.sandbox.outbox
        assert (invoice.customer.name, invoice.amount_due) == ("Harbour Cafe", Decimal("271.20"))
        assert email.record is invoice and list(email.to) == [invoice.customer.email]


class Chase(Job):
    title, most_calls = "Chase 12 overdue invoices", 2

    def set_up(self):
        books = self.books
        for invoice in books.invoices:
            if invoice.has_status("overdue", books.today):
                books.add_payment(invoice)
        self.overdue = [
            books.add_invoice(
                f"Late Payer {number % 9}", 200 + 35 * number, date=day, due=day + timedelta(30), sent=True
            )
            for number in range(12)
            for day in [books.today - timedelta(45 + 4 * number)]
        ]

    async def ours(self, call):
        await call("wave_chase_overdue")

    async def basic(self, call):
        for invoice in (await call("wave_list_invoices", status="overdue"))["items"]:
            await call("wave_send_invoice_reminder", invoiceId=invoice["id"])

    def check(self, _):
        assert Counter(email.record for email in self.sandbox.outbox) == Counter(self.overdue)


class MonthEnd(Job):
    title, most_calls = "Month-end review, fix 20 rows, close", 4
    CATEGORIES = (
        ("NOODLE BAR", "Meals"),
        ("CITY CABS", "Travel"),
        ("PIXEL APPS", "Software"),
        ("FLYERS", "Advertising"),
    )

    def set_up(self):
        books, month = self.books, self.last_month
        for row in books.transactions:
            if row.date in month and row.lines[0].account.name.startswith("Uncategorized"):
                books.edit(row, category="Sales" if row.amount > 0 else "Materials")
        self.untidy = [
            books.add_expense(12 + 7 * day, description=self.CATEGORIES[day % 4][0], date=month.start + timedelta(day))
            for day in range(20)
        ]
        self.statements = [
            {"accountId": bank.name, "date": str(month.end), "balance": str(books.balance(bank, month.end))}
            for bank in banks(books)
        ]

    def fix(self, row):
        return {"transactionId": row["id"], "categoryAccountId": dict(self.CATEGORIES)[row["description"]]}

    async def ours(self, call):
        month = {"period": str(self.last_month), "statementBalances": self.statements}
        review = await call("wave_review_period", **month)
        await call("wave_update_transactions", rows=[self.fix(row) for row in review["uncategorized"]["rows"]])
        closing = await call("wave_set_period_status", status="closed", **month)
        assert closing["change"]["status"] == "applied"

    async def basic(self, call):
        """It can't close the month, so it does less."""
        rows = await listed(call, **dates(self.last_month))
        await call("wave_list_invoices", status="draft")
        await call("wave_list_invoices", status="overdue")
        await call("wave_get_report", report="account_balances", **dates(self.last_month))
        for row in rows:
            if any(line["account"]["name"].startswith("Uncategorized") for line in row["lines"]):
                await call("wave_update_transaction", **self.fix(row))

    def check(self, _):
        assert all(row.lines[0].account.name == dict(self.CATEGORIES)[row.description] for row in self.untidy)


class Recategorise(Job):
    title, most_calls, most_requests = "Recategorise 200 of 1,000 transactions", 2, 230
    transactions = 800

    def set_up(self):
        books = self.books
        self.rides = [
            books.add_expense(9 + number % 40, "Meals", "ZIPRIDE TRIP", date=books.today - timedelta(3 * number))
            for number in range(200)
        ]
        self.travel = books.balance("Travel")

    async def ours(self, call):
        result = await call("wave_update_transactions", filter={"description": "zipride"}, categoryAccountId="Travel")
        while result["change"].get("running"):
            result = await call("wave_apply_change", changeId=result["change"]["id"])

    async def basic(self, call):
        for row in await listed(call, description="zipride"):
            await call("wave_update_transaction", transactionId=row["id"], categoryAccountId="Travel")

    def check(self, _):
        assert {row.lines[0].account.name for row in self.rides} == {"Travel"}
        assert self.books.balance("Travel") == self.travel - sum(row.amount for row in self.rides)


class Reconcile(Job):
    title, most_calls = "Reconcile a 120-line statement with 15 missing", 2
    PAYEES = (
        ("Quill Paper", "Materials"),
        ("Metro Fuel", "Travel"),
        ("Corner Deli", "Meals"),
        ("Adworks", "Advertising"),
    )

    def set_up(self):
        books, start, chance = self.books, self.last_month.start, random.Random(0)
        self.bank = books.add_account("Operating", "CASH_AND_BANK")
        books.add_transaction(
            "30000.00", "Owner Investment / Drawings", "Float", account=self.bank, date=start - timedelta(20)
        )
        balance, text, self.lines = Decimal(30000), "Date,Description,Amount,Balance\n", []
        for number, cents in enumerate(chance.sample(range(500, 30000), 120)):
            day, amount = start + timedelta(number * 28 // 120), Decimal(-cents).scaleb(-2)
            payee, category = chance.choice(self.PAYEES)
            balance += amount
            text += f"{day},POS {payee.upper()} #{1000 + number},{amount},{balance}\n"
            self.lines.append((day, amount, payee, category))
            if number % 8 != 7:
                books.add_transaction(amount, category, payee, account=self.bank, date=day)
        self.path, self.closing = Path.home() / "Downloads" / "statement.csv", balance
        self.path.write_text(text)

    async def ours(self, call):
        await call("wave_reconcile_statement", accountId="Operating", path=str(self.path))

    async def basic(self, call):
        """The model must also read the file and match the lines itself, which isn't counted."""
        rows = await listed(call, accountId="Operating", **dates(self.last_month))
        booked = {(row["date"], row["amount"]) for row in rows}
        for day, amount, payee, category in self.lines:
            if (str(day), str(-amount)) not in booked:
                details = {
                    "date": str(day),
                    "amount": str(-amount),
                    "description": payee,
                    "categoryAccountId": category,
                }
                await call("wave_create_transaction", accountId="Operating", direction="withdrawal", **details)
        await call("wave_get_report", report="account_balances", **dates(self.last_month))

    def check(self, _):
        rows = [row for row in self.books.transactions if row.anchor and row.anchor.account is self.bank][1:]
        booked = sorted((row.date, row.amount, row.lines[0].account.name) for row in rows)
        assert booked == sorted((day, amount, category) for day, amount, _, category in self.lines)
        assert self.books.balance(self.bank) == self.closing


class ExplainSpike(Job):
    title, most_calls = "Explain why an expense spiked", 1

    def set_up(self):
        self.spike = next(each for each in self.books.anomalies if each.kind == "one-off")
        self.month, self.before = (Period.months_from(add_months(self.spike.month, by), 1) for by in (0, -1))

    async def ours(self, call):
        result = await call("wave_explain_variance", accountId=self.spike.account.name, period=str(self.month))
        return Decimal(result["variance"]), result["drivers"][0]["records"][0]["id"]

    async def basic(self, call):
        """Two months only, so it can't tell a season from a one-off."""
        name, totals = self.spike.account.name, []
        for month in (self.before, self.month):
            report = await call("wave_get_report", report="profit_and_loss", detail="detailed", **dates(month))
            totals.append(Decimal(cells(report, name)[-1]))
            rows = await listed(call, categoryAccountId=name, **dates(month))
        return totals[1] - totals[0], max(rows, key=lambda row: Decimal(row["amount"]))["id"]

    def check(self, answer):
        now, before = (self.books.movement(self.spike.account, m.start, m.end) for m in (self.month, self.before))
        assert answer == (now - before, self.spike.transactions[0].id)


class SalesTax(Job):
    title, most_calls = "Quarterly sales-tax figures, with the records behind them", 2

    def set_up(self):
        self.quarter = months(self.books, 3 + (self.books.today.month - 1) % 3, 3)

    async def ours(self, call):
        asked = {"accountId": "HST", "period": str(self.quarter)}
        pages = [await call("wave_get_account_activity", **asked)]
        while "next" in pages[-1]:
            at = pages[-1]["pageInfo"]
            asked |= {"page": at["currentPage"] + 1, "pageSize": at["pageSize"]}
            pages.append(await call("wave_get_account_activity", **asked))
        on_sales = [line["amount"] for page in pages for line in page["lines"] if "sales" in line]
        return pages[0]["closingBalance"], on_sales

    async def basic(self, call):
        """Only an invoice's own record shows its tax."""
        start, end = dates(self.quarter).values()
        report = await call("wave_get_report", report="sales_tax", **dates(self.quarter))
        await call("wave_list_bills", billDateStart=start, billDateEnd=end, pageSize=200)
        deposits = (row for row in await listed(call, **dates(self.quarter)) if row.get("direction") == "DEPOSIT")
        on_sales = [tax["amount"] for row in deposits for line in row["lines"] for tax in line.get("taxes", [])]
        for row in (await call("wave_list_invoices", invoiceDateStart=start, invoiceDateEnd=end, pageSize=200))[
            "items"
        ]:
            if row["status"] != "draft":
                on_sales.append((await call("wave_get_invoice", invoiceId=row["id"]))["invoice"]["taxTotal"])
        return cells(report, "HST")[-1], on_sales

    def check(self, answer):
        books, quarter, (owing, on_sales) = self.books, self.quarter, answer
        invoiced = sum(each.tax_total for each in books.invoices if each.date in quarter and not each.draft)
        lines = (line for row in books.transactions if row.date in quarter for line in row.lines)
        collected = sum(line.tax_total for line in lines if line.tax_action == "COLLECTION")
        assert (Decimal(owing), sum(map(Decimal, on_sales))) == (
            books.balance("HST", quarter.end),
            invoiced + collected,
        )


class Deposit(Job):
    title, most_calls = "One deposit pays 3 invoices, less a fee", 2

    def set_up(self):
        books, day = self.books, self.books.today - timedelta(20)
        self.invoices = [
            books.add_invoice("Ridge School", amount, date=day) for amount in ("400.00", "250.00", "90.00")
        ]
        self.numbers = [invoice.number for invoice in self.invoices]
        books.add_transaction("718.24", description="PAYOUT RIDGE SCHOOL", date=books.today - timedelta(2))
        self.before = {name: books.balance(name) for name in ("Chequing", "Merchant Fees", "Uncategorized Income")}

    async def ours(self, call):
        await call("wave_match_deposit", amount="718.24", invoiceIds=self.numbers)

    async def basic(self, call):
        (deposit,) = await listed(call, amount="718.24", direction="deposit")
        bank, day = deposit["account"]["id"], deposit["date"]
        for number in self.numbers:
            await call("wave_record_invoice_payment", invoiceId=number, paymentAccountId=bank, paymentDate=day)
        fee = {"description": "Fee", "amount": "21.76", "direction": "withdrawal", "categoryAccountId": "Merchant Fees"}
        await call("wave_create_transaction", accountId=bank, date=day, **fee)
        await call("wave_delete_transaction", transactionId=deposit["id"])

    def check(self, _):
        moved = [self.books.balance(name) - balance for name, balance in self.before.items()]
        assert moved == [0, Decimal("21.76"), Decimal("-718.24")]
        assert [invoice.amount_due for invoice in self.invoices] == [0, 0, 0]


class Receipt(Job):
    title, most_calls = "Categorise a charge, split out HST, attach its receipt", 3

    def set_up(self):
        self.charge = self.books.add_expense("113.00", description="PENS AND THINGS", account="Visa")
        self.path = Path.home() / "Downloads" / "pens.pdf"
        self.path.write_bytes(b"%PDF-1.4 pens")

    async def ours(self, call):
        (row,) = await listed(call, description="pens and things")
        await call(
            "wave_update_transaction", transactionId=row["id"], categoryAccountId="Office Supplies", taxIds=["HST"]
        )
        await call("wave_attach_receipt", transactionId=row["id"], path=str(self.path))

    basic = ours

    def check(self, _):
        (line,) = self.charge.lines
        assert (line.account.name, line.tax_total, self.charge.receipt.name) == ("Office Supplies", 13, "pens.pdf")


class Runway(Job):
    title, most_calls = "Cash runway for 3 businesses", 1

    async def ours(self, call):
        result = await call("wave_forecast", businessIds=[each.name for each in self.sandbox.businesses])
        assert all(each["monthEnds"] for each in result["businesses"])
        return [each["cash"] for each in result["businesses"]]

    async def basic(self, call):
        """Cash now, six months of flows to average, and what is owed each way. It sees no season."""
        cash = []
        for business in self.sandbox.businesses:
            for report in ("aged_receivables", "aged_payables"):
                await call("wave_get_report", businessId=business.name, report=report)
            for ago in range(6, -1, -1):
                month = months(business, ago)
                flows = await call("wave_get_report", businessId=business.name, report="cash_flow", **dates(month))
            cash.append(cells(flows, "Ending Balance")[-1])
        return cash

    def check(self, answer):
        for books, cash in zip(self.sandbox.businesses, answer, strict=True):
            assert Decimal(cash) == sum(books.movement(a) for a in books.accounts if a.subtype == "CASH_AND_BANK")


JOBS = Job.__subclasses__()
