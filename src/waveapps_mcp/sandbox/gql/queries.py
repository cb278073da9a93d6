"""The query root and the fields of a business."""

import datetime as dt
from collections.abc import Callable
from functools import partial
from typing import Any

from .. import chart
from ..business import Business
from ..errors import NotFound
from ..money import ZERO, plain
from ..pricing import work_out_included_tax
from ..records import (
    Account,
    Bill,
    Customer,
    Estimate,
    Invoice,
    Payment,
    Product,
    Record,
    Tag,
    Tax,
    TaxAmount,
    Transaction,
    Vendor,
    encode_id,
)
from ..wire import Json
from ..world import World
from . import document_views, transaction_views
from .views import Views, address, currency, moment, page_of, subtype, tag

_SORT_KEYS: dict[str, Callable[[Any], Any]] = {
    "CREATED_AT": lambda record: record.created,
    "MODIFIED_AT": lambda record: record.modified,
    "NAME": lambda record: record.name.casefold(),
    "CUSTOMER_NAME": lambda record: record.customer.name.casefold(),
    "AMOUNT_DUE": lambda record: record.amount_due,
    "AMOUNT_PAID": lambda record: record.amount_paid,
    "TOTAL": lambda record: record.total,
    "STATUS": lambda record: record.status_on(dt.date.min),
    **dict.fromkeys(("INVOICE_DATE", "ESTIMATE_DATE", "BILL_DATE"), lambda record: record.date),
    **dict.fromkeys(("DUE_AT", "DUE_DATE"), lambda record: record.due),
    **dict.fromkeys(("INVOICE_NUMBER", "ESTIMATE_NUMBER"), lambda record: record.number),  # As text.
}

# For each argument that filters a list: whether a record passes, given the argument's value.
_FILTERS: dict[str, Callable[[Any, Any], bool]] = {
    "isArchived": lambda record, value: record.archived == value,
    "isSold": lambda record, value: record.is_sold == value,
    "isBought": lambda record, value: record.is_bought == value,
    "email": lambda record, value: record.email.casefold() == value.casefold(),
    "modifiedAtAfter": lambda record, value: record.modified >= value,
    "modifiedAtBefore": lambda record, value: record.modified <= value,
    "subtypes": lambda record, value: record.subtype in value,
    "excludedSubtypes": lambda record, value: record.subtype not in value,
    "types": lambda record, value: record.type in value,
    "anchorTiers": lambda record, value: record.anchor_tier in value,
    "customerId": lambda record, value: record.customer.gid == value,
    "vendorId": lambda record, value: record.vendor.gid == value,
    "sourceId": lambda record, value: record.estimate and record.estimate.gid == value,
    "currency": lambda record, value: record.currency == value,
    "amountDue": lambda record, value: record.amount_due == value,
    **dict.fromkeys(("invoiceNumber", "estimateNumber"), lambda record, value: value in record.number),
    **dict.fromkeys(("invoiceDateStart", "estimateDateStart", "billDateStart"), lambda row, value: row.date >= value),
    **dict.fromkeys(("invoiceDateEnd", "estimateDateEnd", "billDateEnd"), lambda row, value: row.date <= value),
}


def root(world: World) -> Json:
    user = world.user

    def businesses(page: int | None, pageSize: int | None, isArchived: bool | None = None) -> Json:
        return page_of([] if isArchived else world.businesses, _business, page, pageSize)

    def tags(businessId: str, pagination: Json, filters: object = None) -> Json:
        rows = world.business_of(businessId).all(Tag)
        return page_of(rows, tag, pagination["pageNumber"], pagination["resultsPerPage"])

    return {
        "_": None,
        "user": {
            "id": encode_id("User:1"),
            "defaultEmail": user.email,
            "firstName": user.first_name,
            "lastName": user.last_name,
            "createdAt": moment(user.created),
            "modifiedAt": moment(user.created),
        },
        "business": lambda id=None: _business(world.business_of(id or "")),
        "businesses": businesses,
        "accountingTags": tags,
        "accountSubtypes": lambda: [subtype(value) for value in chart.TYPE_OF],
        "currency": lambda code: currency(code),
    }


def _business(books: Business) -> Json:
    views = Views(books)

    def one[R: Record](kind: type[R], view: Callable[[R], Json], *, even_deleted: bool = False) -> Callable[..., Json]:
        def resolve(id: str) -> Json:
            if record := books.by_gid(kind, id, even_deleted=even_deleted):
                return view(record)
            raise NotFound(f"{kind.WORD} could not be found.")

        return resolve

    def many[R: Record](kind: type[R], view: Callable[[R], Json]) -> Callable[..., Json]:
        def resolve(page: int | None = None, pageSize: int | None = None, **arguments: Any) -> Json:
            rows = books.remember((kind.WORD, repr(arguments)), partial(_matching, books, kind, **arguments))
            return page_of(rows, view, page, pageSize)

        return resolve

    def estimate(id: str, embedAttachments: bool | None = None, **other_embeds: object) -> Json:
        return one(Estimate, partial(document_views.estimate, views, embed_attachments=bool(embedAttachments)))(id)

    def transaction(id: str) -> Json | None:
        record = books.by_gid(Transaction, id, even_deleted=True)
        return transaction_views.transaction(views, record) if record else None

    bills = many(Bill, document_views.bill)
    return {
        "id": books.gid,
        "name": books.name,
        "currency": currency(books.currency),
        "address": address(books.address),
        **dict.fromkeys(("phone", "website", "fax", "mobile", "tollFree"), ""),
        "invoiceEstimateSettings": {"generalSettings": {"logoUrl": None}},
        "roles": ["OWNER"],
        "organizationalType": None if books.personal else "SOLE_PROPRIETORSHIP",
        "userHotspots": {"edges": []},
        "isPersonal": books.personal,
        "isArchived": False,
        "timezone": books.timezone,
        "emailSendEnabled": True,
        "createdAt": moment(books.created),
        "modifiedAt": moment(books.created),
        "account": one(Account, views.account),
        "accounts": many(Account, views.account),
        "customer": one(Customer, views.customer, even_deleted=True),
        "customers": many(Customer, views.customer),
        "vendor": one(Vendor, views.vendor),
        "vendors": many(Vendor, views.vendor),
        "product": one(Product, views.product, even_deleted=True),
        "products": many(Product, views.product),
        "salesTax": one(Tax, views.tax),
        "salesTaxes": many(Tax, views.tax),
        "estimate": estimate,
        "estimates": many(Estimate, partial(document_views.estimate, views)),
        "invoice": one(Invoice, partial(document_views.invoice, views)),
        "invoices": many(Invoice, partial(document_views.invoice, views, in_list=True)),
        "invoicePayment": one(Payment, partial(document_views.payment, views)),
        "bills": lambda **arguments: {**bills(**arguments), "businessSupportsContractorPayments": False},
        "transaction": transaction,
        "transactions": partial(transaction_views.page, views),
        "salesTaxSummary": partial(_tax_summary, views),
    }


def _matching[R: Record](
    books: Business, kind: type[R], sort: str | list[str] | None = None, status: str | None = None, **filters: Any
) -> list[R]:
    rows = books.all(kind)
    for name, value in filters.items():
        if value is not None:
            rows = [row for row in rows if _FILTERS[name](row, value)]
    if status:
        today = books.today
        rows = [row for row in rows if _has_status(row, status, today)]
    orders = [sort] if isinstance(sort, str) else sort or []
    if orders and orders[0].endswith("DESC"):  # Ties then come newest first.
        rows.reverse()
    for order in reversed(orders):
        key, _, direction = order.rpartition("_")
        rows.sort(key=_SORT_KEYS[key], reverse=direction == "DESC")
    return rows


def _has_status(record: Any, wanted: str, today: dt.date) -> bool:
    if isinstance(record, Invoice):
        return record.has_status(wanted.lower(), today)
    status = record.status_on(today)
    if wanted == "ACTIVE":  # What this covers is unknown.
        return status in {"APPROVED", "SENT", "VIEWED", "ACCEPTED"}
    return bool(status == wanted or (wanted == "UNPAID" and record.deposit_status != "DISABLED"))


def _tax_summary(views: Views, input: Json | None = None) -> Json | None:
    if input is None:
        return None
    asked = [(entry, views.books.by_gid(Tax, entry["salesTaxId"])) for entry in input["appliedTaxes"]]
    applied = {
        entry["order"]: TaxAmount(tax, entry.get("amount") or ZERO, entry.get("amount") is not None)
        for entry, tax in asked
        if tax and not tax.archived
    }
    gross = input["lineItemAmount"]
    work_out_included_tax(list(applied.values()), gross, input["transactionDate"], input["lineItemCurrencyCode"])
    total = sum((entry.amount for entry in applied.values()), ZERO)

    def view(order: int) -> Json:
        entry = applied.get(order)
        return {
            "order": order,
            "amount": entry and plain(entry.amount),
            "account": entry and views.account(entry.tax.account),
            "salesTax": entry and views.tax(entry.tax),
        }

    return {
        "baseLineItemAmount": plain(gross - total),
        "taxTotalAmount": plain(total),
        "taxCalculationErrored": total > gross,
        "appliedTaxes": [view(entry["order"]) for entry, _ in asked],
    }
