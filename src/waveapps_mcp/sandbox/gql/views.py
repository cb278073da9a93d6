"""Reference data as GraphQL shows it. A value that costs something is a function, called only if selected."""

import datetime as dt
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from math import ceil

from .. import chart, places
from ..business import Business
from ..money import ZERO, currency_name, exponent, plain, rounded, symbol
from ..records import Account, Address, Customer, Party, Product, Record, Tag, Tax
from ..wire import Json, timestamp
from .execution import FieldError

LARGEST_PAGE = 200

# GraphQL's name, then the record's.
PARTY_TEXTS = {
    "name": "name",
    "displayId": "display_id",
    "firstName": "first_name",
    "lastName": "last_name",
    "email": "email",
    "phone": "phone",
    "mobile": "mobile",
    "fax": "fax",
    "tollFree": "toll_free",
    "website": "website",
    "internalNotes": "internal_notes",
}


def page_of[T](rows: Sequence[T], view: Callable[[T], Json], page: int | None, size: int | None) -> Json:
    page, size = 1 if page is None else page, min(45 if size is None else size, LARGEST_PAGE)
    if page < 1 or size < 1:
        raise FieldError("Page and page size must be at least 1.", "BAD_USER_INPUT")
    return {
        "edges": lambda: [{"node": view(row)} for row in rows[(page - 1) * size : page * size]],
        "pageInfo": {"currentPage": page, "totalPages": ceil(len(rows) / size), "totalCount": len(rows)},
    }


def moment(value: dt.datetime | None) -> str | None:
    return timestamp(value, "milliseconds")


def stamps(record: Record) -> Json:
    return {"createdAt": lambda: moment(record.created), "modifiedAt": lambda: moment(record.modified)}


@cache
def currency(code: str) -> Json:
    name = currency_name(code)
    return {"code": code, "symbol": symbol(code), "name": name, "plural": f"{name}s", "exponent": exponent(code)}


def money(amount: Decimal, code: str) -> Json:
    amount = rounded(amount, code)
    minor = int(amount.scaleb(exponent(code)))
    return {"value": f"{amount:,f}", "minorUnitValue": str(minor), "raw": minor, "currency": currency(code)}


def address(value: Address | None) -> Json | None:
    if value is None:
        return None
    province, country = value.province, value.country
    return {
        "addressLine1": value.line1,
        "addressLine2": value.line2,
        "city": value.city,
        "postalCode": value.postal_code,
        "province": {"code": province, "name": places.province_name(province), "slug": places.province_slug(province)}
        if province
        else None,
        "country": {"code": country, "name": places.country_name(country)} if country else None,
    }


def _account_type(kind: str) -> Json:
    side = "DEBIT" if kind in chart.DEBIT_NORMAL else "CREDIT"
    return {"value": kind, "name": kind.title(), "normalBalanceType": side}


@cache
def subtype(value: str) -> Json:
    return {"value": value, "name": chart.subtype_name(value), "type": _account_type(chart.TYPE_OF[value])}


def tag(record: Tag) -> Json:
    group = {"id": f"group-{record.group}", "name": record.group} if record.group else None
    return {
        "id": record.gid,
        "name": record.name,
        "archived": record.archived,
        "description": record.description,
        "group": group,
    }


def party(record: Party) -> Json:
    shipping = record.shipping
    return {
        "id": record.gid,
        **{key: getattr(record, name) for key, name in PARTY_TEXTS.items()},
        "isArchived": record.archived,
        "currency": currency(record.currency) if record.currency else None,
        "address": address(record.address),
        "shippingDetails": {**vars(shipping), "address": address(shipping.address)} if shipping else None,
        **stamps(record),
    }


class Views:
    """One request's view of a business. The same few records recur on every row, so each is built once."""

    def __init__(self, books: Business) -> None:
        self.books, self.today = books, books.today
        self.account = cache(self._account)
        self.tax = cache(self._tax)
        self.customer = cache(self._customer)
        self.vendor = cache(party)
        self.product = cache(self._product)

    def _account(self, record: Account) -> Json:
        kind = _account_type(record.type)
        return {
            "id": record.gid,
            "classicId": None if record.subtype in chart.WITHOUT_CLASSIC_ID else record.id,
            "name": record.name,
            "subtype": subtype(record.subtype),
            "currency": currency(record.currency),
            "isArchived": record.archived,
            "accrualAnchorTier": record.anchor_tier,
            "isPaymentsByWaveAccount": False,
            "description": record.description,
            "displayId": record.display_id,
            "type": kind,
            "normalBalanceType": kind["normalBalanceType"],
            "sequence": record.sequence,
            "balance": lambda: plain(self.books.balance(record, self.today)),
            "balanceInBusinessCurrency": lambda: plain(self.books.movement(record, None, self.today)),
        }

    def _tax(self, record: Tax) -> Json:
        return {
            "id": record.gid,
            "internalId": record.id,
            "name": record.name,
            "abbreviation": record.abbreviation,
            "description": record.description,
            "rate": lambda **arguments: plain(record.rate_on(arguments.get("for") or self.today)),
            "rates": [{"effective": day, "rate": plain(rate)} for day, rate in sorted(record.rates.items())],
            "taxNumber": record.tax_number,
            "showTaxNumberOnInvoices": bool(record.tax_number),
            "isCompound": record.compound,
            "isRecoverable": record.recoverable,
            "isArchived": record.archived,
            **stamps(record),
        }

    def _customer(self, record: Customer) -> Json:
        def owing(due_before: dt.date) -> Json:
            invoices = [i for i in self.books.unpaid_invoices_of(record) if i.due < due_before]
            return money(sum((i.amount_due * i.rate for i in invoices), ZERO), self.books.currency)

        return {
            **party(record),
            "internalId": record.id,
            "isActive": not record.deleted,
            "outstandingAmount": lambda: owing(dt.date.max),
            "overdueAmount": lambda: owing(self.today),
            "additionalContacts": [{**vars(contact), "id": contact.gid} for contact in record.contacts],
            "paymentMethodCards": [],
        }

    def _product(self, record: Product) -> Json:
        return {
            "id": record.gid,
            "internalId": record.id,
            "name": record.name,
            "description": record.description,
            "unitPrice": plain(record.price),
            "isSold": record.is_sold,
            "isBought": record.is_bought,
            "isArchived": record.archived or record.deleted,
            "incomeAccount": self.account(record.income_account) if record.income_account else None,
            "expenseAccount": self.account(record.expense_account) if record.expense_account else None,
            "defaultSalesTaxes": [self.tax(tax) for tax in record.taxes],
            **stamps(record),
        }
