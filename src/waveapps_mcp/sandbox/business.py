"""A business as tests and the demo data build and inspect it.

Builders take names or records, decimal strings, and dates or ISO text. A customer, vendor, product or tag that is
named for the first time is created; an account or tax must exist. Other keywords set the record's own fields.
"""

import datetime as dt
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from . import chart, ledger
from .clock import Day, as_date, midday
from .index import Filter
from .money import ZERO, market_rate, rounded, to_places
from .records import (
    Account,
    Address,
    Bill,
    Contact,
    Customer,
    Discount,
    Estimate,
    Invoice,
    Item,
    Line,
    Named,
    Payment,
    Product,
    Record,
    RecurringInvoice,
    Shipping,
    Tag,
    Tax,
    TaxAmount,
    Transaction,
    Upload,
    Vendor,
)
from .snapshot import snapshot
from .store import FEED_LOCKS, LINE_LOCKS, PAYMENT_LOCKS, Store

Amount = str | int | Decimal
Taxes = str | Tax | Sequence[str | Tax] | None
Spec = Mapping[str, Any]

_ORIGIN_LOCKS = {"PLAID": FEED_LOCKS, "YODLEE": FEED_LOCKS, "CASHEDGE": FEED_LOCKS, "WAVE_PAYROLL": PAYMENT_LOCKS}


class Business(Store):
    # Looking

    @property
    def transactions(self) -> list[Transaction]:
        """Live transactions in date order, invoice and bill payments included."""
        return list(self.index.walk(Filter()))

    accounts = property(lambda self: self.all(Account))
    taxes = property(lambda self: self.all(Tax))
    customers = property(lambda self: self.all(Customer))
    vendors = property(lambda self: self.all(Vendor))
    products = property(lambda self: self.all(Product))
    tags = property(lambda self: self.all(Tag))
    invoices = property(lambda self: self.all(Invoice))
    estimates = property(lambda self: self.all(Estimate))
    recurring_invoices = property(lambda self: self.all(RecurringInvoice))
    bills = property(lambda self: self.all(Bill))
    uploads = property(lambda self: self.all(Upload))

    def account(self, name: str | Account) -> Account:
        return self._named(Account, name)

    def tax(self, name: str | Tax) -> Tax:
        return next((tax for tax in self.all(Tax) if tax.abbreviation == name), None) or self._named(Tax, name)

    def customer(self, name: str | Customer) -> Customer:
        return self._named(Customer, name)

    def vendor(self, name: str | Vendor) -> Vendor:
        return self._named(Vendor, name)

    def product(self, name: str | Product) -> Product:
        return self._named(Product, name)

    def tag(self, name: str | Tag) -> Tag:
        return self._named(Tag, name)

    def balance(self, account: str | Account, as_of: Day | None = None) -> Decimal:
        """In the account's own currency and on its normal side: what a card owes is positive. All dates by default."""
        account, end = self.account(account), as_date(as_of) if as_of else None
        if account.currency != self.currency:
            return self.ledger.total(account, ledger.NATIVE, None, end) * account.sign
        return self.ledger.net(account, None, end) * account.sign

    def movement(
        self, account: str | Account, start: Day | None = None, end: Day | None = None, basis: str = ledger.ACCRUAL
    ) -> Decimal:
        """How far an account moved in a period, in the business's currency and on its normal side."""
        account = self.account(account)
        first, last = (as_date(day) if day else None for day in (start, end))
        return self.ledger.net(account, first, last, basis) * account.sign

    def profit(self, start: Day | None = None, end: Day | None = None, basis: str = ledger.ACCRUAL) -> Decimal:
        accounts = [account for account in self.all(Account) if account.type in {"INCOME", "EXPENSE"}]
        return sum((-account.sign * self.movement(account, start, end, basis) for account in accounts), ZERO)

    def snapshot(self) -> dict[str, dict[str, dict[str, Any]]]:
        """Kind, then id, then field: all but deleted records, sequences and timestamps."""
        return snapshot(self)

    # Editing

    def edit[R: Record](self, record: R, **changes: Any) -> R:
        """Changes a record as its owner would in Wave. With no keywords, saves what was assigned to it directly.

        A transaction with one line also takes `amount` (unsigned), `category` and `account`.
        """
        for name, value in changes.items():
            if isinstance(record, Transaction) and name in {"amount", "category", "account"}:
                self._edit_lines(record, name, value)
                continue
            old = getattr(record, name)
            if isinstance(value, str) and isinstance(old, Named):
                value = self._named(type(old), value)
            elif isinstance(value, str) and type(old) in {Decimal, dt.date}:
                value = Decimal(value) if isinstance(old, Decimal) else as_date(value)
            setattr(record, name, value)
        return self.save(record)

    def _edit_lines(self, transaction: Transaction, name: str, value: Any) -> None:
        anchor, line = transaction.all_lines
        if name == "amount":
            anchor.amount = line.amount = abs(Decimal(value))
        else:
            (line if name == "category" else anchor).account = self.account(value)

    # Reference data

    def add_account(self, name: str, subtype: str = "EXPENSE", currency: str | None = None, **fields: Any) -> Account:
        if subtype not in chart.TYPE_OF:
            raise ValueError(f"No subtype {subtype!r}. There are: {', '.join(chart.TYPE_OF)}.")
        return self.save(Account(name=name, subtype=subtype, currency=currency or self.currency, **fields))

    def add_tax(self, abbreviation: str, rate: Amount, name: str | None = None, **fields: Any) -> Tax:
        """The rate is a fraction. The tax gets a liability account of its own name."""
        account = self.add_account(name or abbreviation, "SALES_TAX")
        rates = {dt.date.min: Decimal(rate)}
        return self.save(Tax(name=account.name, abbreviation=abbreviation, rates=rates, account=account, **fields))

    def add_customer(self, name: str = "Harbour Cafe", *, contacts: Iterable[Spec] = (), **fields: Any) -> Customer:
        """Gets an email address unless `email=""`. `address`, `shipping` and each contact may be dicts."""
        people = [Contact(**contact) for contact in contacts]
        return self.save(Customer(name=name, contacts=people, **_party_fields(name, fields)))

    def add_vendor(self, name: str = "Maple Stationers", **fields: Any) -> Vendor:
        return self.save(Vendor(name=name, **_party_fields(name, fields)))

    def add_product(
        self,
        name: str = "Consulting",
        price: Amount = "100.00",
        *,
        account: str | Account | None = "Sales",
        expense_account: str | Account | None = None,
        tax: Taxes = None,
        **fields: Any,
    ) -> Product:
        product = Product(
            name=name,
            price=Decimal(price),
            income_account=self.account(account) if account else None,
            expense_account=self.account(expense_account) if expense_account else None,
            taxes=[entry.tax for entry in self._taxes(tax)],
            **{"is_sold": bool(account), "is_bought": bool(expense_account), **fields},
        )
        return self.save(product)

    def add_tag(self, name: str, **fields: Any) -> Tag:
        return self.save(Tag(name=name, **fields))

    # Invoices, estimates and bills

    def add_invoice(
        self,
        customer: str | Customer = "Harbour Cafe",
        amount: Amount | None = None,
        *,
        paid: Amount | bool = False,
        tags: Iterable[str | Tag] = (),
        **fields: Any,
    ) -> Invoice:
        """Approved unless `draft=True`. One line of `amount` before tax, unless `items` are given.

        Also takes `date`, `due`, `number`, `currency`, `rate`, `product`, `tax`, `tax_amount` (set by hand), `discount`
        ("10%" or "25.00"), `attachments` (file names) and `sent` (True or a date). An item is a dict of `product`,
        `price`, `quantity`, `description`, `account`, `tax` and `tax_amount`.
        """
        labels = [self._named(Tag, tag, self.add_tag) for tag in tags]
        invoice = self.save(Invoice(tags=labels, **self._sales_fields(customer, amount, "email", **fields)))
        if paid:
            self.add_payment(invoice, None if paid is True else paid, date=invoice.date)
        return invoice

    def add_estimate(
        self, customer: str | Customer = "Harbour Cafe", amount: Amount | None = None, **fields: Any
    ) -> Estimate:
        """As `add_invoice`; a `DRAFT` unless `status` says otherwise. `deposit` is "25%" or an amount."""
        if deposit := fields.pop("deposit", None):
            value = Decimal(deposit.removesuffix("%"))
            unit, value = ("PERCENTAGE", value) if deposit.endswith("%") else ("AMOUNT", value * 100)
            fields = {"deposit_status": "ENABLED_MANDATORY", "deposit_unit": unit, "deposit_value": value, **fields}
        return self.save(Estimate(**self._sales_fields(customer, amount, "WAVE", **fields)))

    def add_recurring_invoice(
        self, customer: str | Customer = "Harbour Cafe", amount: Amount | None = None, **fields: Any
    ) -> RecurringInvoice:
        """As `add_invoice`; active and monthly, and next due on its `date` unless `next_date` is given."""
        fields = self._sales_fields(customer, amount, "email", **fields)
        next_date = fields.pop("next_date", fields["date"])
        return self.save(RecurringInvoice(next_date=as_date(next_date) if next_date else None, **fields))

    def add_bill(
        self,
        vendor: str | Vendor = "Maple Stationers",
        amount: Amount = "100.00",
        category: str | Account = "Office Supplies",
        *,
        tax: Taxes = None,
        paid: Amount | bool = False,
        **fields: Any,
    ) -> Bill:
        """One line of `amount` before tax. Also takes `date`, `due`, `number`, `currency` and `rate`."""
        seller = self._named(Vendor, vendor, self.add_vendor)
        item = Item(self.account(category), Decimal(amount), taxes=self._taxes(tax))
        bill = self.save(Bill(vendor=seller, items=[item], **self._terms(seller.currency, **fields)))
        if paid:
            self.add_payment(bill, None if paid is True else paid, date=bill.date)
        return bill

    def add_payment(
        self,
        document: Invoice | Bill,
        amount: Amount | None = None,
        *,
        date: Day | None = None,
        account: str | Account = "Chequing",
        rate: Amount | None = None,
        **fields: Any,
    ) -> Payment:
        """Pays an invoice or a bill, in full by default. Its row in the transaction list is `payment.transaction`."""
        into = self.account(account)
        usual = document.rate if into.currency == self.currency else market_rate(document.currency, into.currency)
        payment = Payment(
            document=document,
            amount=document.amount_due if amount is None else Decimal(amount),
            date=self._day(date),
            account=into,
            rate=usual if rate is None else Decimal(rate),
            **fields,
        )
        return self.save(payment)

    # Transactions

    def add_transaction(
        self,
        amount: Amount = "-25.00",
        category: str | Account | None = None,
        description: str = "Maple Stationers",
        *,
        date: Day | None = None,
        account: str | Account = "Chequing",
        splits: Iterable[Spec | tuple[str, Amount]] = (),
        tax: Taxes = None,
        tax_amount: Amount | None = None,
        tags: Iterable[str | Tag] = (),
        vendor: str | Vendor | None = None,
        customer: str | Customer | None = None,
        reconciled: bool = False,
        receipt: str | None = None,
        locked: Iterable[str] = (),
        **fields: Any,
    ) -> Transaction:
        """A negative amount is money out, a positive one money in; tax is included. No category means uncategorised.

        A split is `(category, amount)`, or a dict of `category`, `amount`, `description`, `tax`, `tax_amount`, `tags`,
        `vendor` and `customer`. Its amount is positive, unless it runs against the whole, like a fee inside a deposit.
        Also takes `origin` (such as "PLAID"), `reviewed`, `notes` and `external_id`. `receipt` is a file name, and
        `locked` names `detailActions` to forbid.
        """
        total, bank = Decimal(amount), self.account(account)
        incoming = total > 0
        category = category or self.system("UNCATEGORIZED_INCOME" if incoming else "UNCATEGORIZED_EXPENSE")
        shared = {"tax": tax, "tax_amount": tax_amount, "tags": tags, "vendor": vendor, "customer": customer}
        parts = [_split(split) for split in splits] or [{"category": category, "amount": abs(total)}]
        lines = [self._line(-1 if incoming else 1, True, **{**shared, **part}) for part in parts]
        transaction = Transaction(
            date=self._day(date),
            description=description,
            anchor=Line(bank, abs(total), "DEBIT" if incoming else "CREDIT", reconciled=reconciled),
            lines=lines,
            receipt=self.save(Upload(name=receipt)) if receipt else None,
            rate=Decimal(fields.pop("rate", market_rate(bank.currency, self.currency))),
            locked=_ORIGIN_LOCKS.get(fields.get("origin", ""), frozenset()).union(locked),
            **fields,
        )
        return self._save_balanced(transaction)

    def add_expense(self, amount: Amount, *details: Any, **fields: Any) -> Transaction:
        """`add_transaction` for money out, with a positive amount."""
        return self.add_transaction(-Decimal(amount), *details, **fields)

    def add_receipt(self, amount: Amount = "25.00", *details: Any, **fields: Any) -> Transaction:
        """`add_expense` for a receipt that was captured in Wave."""
        return self.add_expense(amount, *details, **{"origin": "RECEIPT_CAPTURE", "receipt": "receipt.pdf", **fields})

    def add_journal_entry(
        self,
        debits: Mapping[str, Amount],
        credits: Mapping[str, Amount],
        description: str = "Journal entry",
        *,
        date: Day | None = None,
        **fields: Any,
    ) -> Transaction:
        """Each side maps account names to amounts."""
        sides = ((1, debits), (-1, credits))
        lines = [self._line(sign, False, name, amount) for sign, side in sides for name, amount in side.items()]
        entry = Transaction(date=self._day(date), description=description, anchor=None, lines=lines, **fields)
        return self._save_balanced(entry)

    def add_transfer(
        self,
        amount: Amount,
        source: str | Account = "Chequing",
        target: str | Account = "Savings",
        description: str | None = None,
        **fields: Any,
    ) -> tuple[Transaction, Transaction]:
        """Two linked rows, out and in, each with the system account Transfers as its category."""
        paying, receiving, through = self.account(source), self.account(target), self.system("TRANSFERS")
        fields["locked"] = LINE_LOCKS
        out = self.add_expense(
            amount, through, description or f"Transfer to {receiving.name}", account=paying, **fields
        )
        value = rounded(Decimal(amount) * out.rate, self.currency)
        arrives = rounded(Decimal(amount) * market_rate(paying.currency, receiving.currency), receiving.currency)
        fields |= {"account": receiving, "rate": to_places(value / arrives, 12)}
        into = self.add_transaction(arrives, through, description or f"Transfer from {paying.name}", **fields)
        out.other_half, into.other_half = into, out
        return out, into

    # The builders' shared parts

    def _named[N: Named](self, kind: type[N], name: str | N, create: Callable[[str], N] | None = None) -> N:
        if not isinstance(name, str):
            return name
        known = self.all(kind)
        if found := next((record for record in known if record.name == name), None):
            return found
        if create:
            return create(name)
        raise LookupError(f"No {kind.__name__.lower()} {name!r}. There are: {', '.join(r.name for r in known)}.")

    def _day(self, day: Day | None) -> dt.date:
        return as_date(day) if day else self.today

    def _taxes(self, taxes: Taxes, by_hand: Amount | None = None) -> list[TaxAmount]:
        names = [taxes] if isinstance(taxes, str | Tax) else taxes or []
        return [TaxAmount(self.tax(name), Decimal(by_hand or 0), by_hand is not None) for name in names]

    def _line(
        self,
        sign: int,
        anchored: bool,
        category: str | Account,
        amount: Amount,
        description: str = "",
        tax: Taxes = None,
        tax_amount: Amount | None = None,
        tags: Iterable[str | Tag] = (),
        vendor: str | Vendor | None = None,
        customer: str | Customer | None = None,
    ) -> Line:
        signed, account = Decimal(amount) * sign, self.account(category)
        is_sale = account.type == "INCOME" or (sign < 0 and account.type != "EXPENSE")
        return Line(
            account,
            abs(signed),
            "DEBIT" if signed > 0 else "CREDIT",
            description,
            ("COLLECTION" if is_sale else "PAYMENT") if anchored else None,
            self._taxes(tax, tax_amount),
            [self._named(Tag, tag, self.add_tag) for tag in tags],
            self._named(Vendor, vendor, self.add_vendor) if vendor else None,
            self._named(Customer, customer, self.add_customer) if customer else None,
        )

    def _save_balanced(self, transaction: Transaction) -> Transaction:
        if difference := sum(line.amount * line.sign for line in transaction.all_lines):
            raise ValueError(f"The lines of {transaction.description!r} are out of balance by {abs(difference)}.")
        return self.save(transaction)

    def _terms(
        self,
        usual_currency: str | None,
        date: Day | None = None,
        due: Day | None = None,
        currency: str | None = None,
        rate: Amount | None = None,
        **fields: Any,
    ) -> dict[str, Any]:
        day, currency = self._day(date), currency or usual_currency or self.currency
        return {
            "date": day,
            "due": as_date(due) if due else day + dt.timedelta(self.settings["default_payment_terms"]),
            "currency": currency,
            "rate": market_rate(currency, self.currency) if rate is None else Decimal(rate),
            **fields,
        }

    def _sales_fields(
        self,
        customer: str | Customer,
        amount: Amount | None,
        sent_via: str,
        items: Iterable[Spec] = (),
        discount: str | None = None,
        attachments: Iterable[str] = (),
        sent: Day | bool = False,
        **fields: Any,
    ) -> dict[str, Any]:
        buyer = self._named(Customer, customer, self.add_customer)
        shared: Spec = {key: fields.pop(key) for key in ("product", "tax", "tax_amount") if key in fields}
        lines: list[Spec] = list(items) or [{"price": amount}]
        fields = self._terms(buyer.currency, **fields)
        if sent:
            day = fields["date"] if sent is True else as_date(sent)
            fields |= {"last_sent": midday(day), "last_sent_via": sent_via}
        return {
            "customer": buyer,
            "items": [self._item(**dict(shared, **item)) for item in lines],
            "discount": Discount(Decimal(discount.removesuffix("%")), discount.endswith("%")) if discount else None,
            "attachments": [self.save(Upload(name=name)) for name in attachments],
            **fields,
        }

    def _item(
        self,
        product: str | Product = "Consulting",
        price: Amount | None = None,
        quantity: Amount = 1,
        description: str = "",
        account: str | Account | None = None,
        tax: Taxes = None,
        tax_amount: Amount | None = None,
    ) -> Item:
        sold = self._named(Product, product, self.add_product)
        return Item(
            self.account(account or sold.income_account or "Sales"),
            sold.price if price is None else Decimal(price),
            Decimal(quantity),
            sold,
            description,
            self._taxes(sold.taxes if tax is None else tax, tax_amount),
        )


def _split(split: Spec | tuple[str, Amount]) -> Spec:
    return {"category": split[0], "amount": split[1]} if isinstance(split, tuple) else split


def _party_fields(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    def address(value: Any) -> Any:
        return Address(**value) if isinstance(value, dict) else value

    shipping = fields.get("shipping")
    if isinstance(shipping, dict):
        shipping = Shipping(**{**shipping, "address": address(shipping.get("address"))})
    domain = "-".join(re.findall("[a-z0-9]+", name.lower())) or "contact"
    email = f"accounts@{domain}.example"
    return {"email": email, **fields, "address": address(fields.get("address")), "shipping": shipping}
