"""Invoices, estimates and bills as GraphQL shows them."""

from ..money import ZERO, plain, rounded
from ..pricing import deposit_total
from ..records import Bill, Estimate, Invoice, Item, Payment, SalesDocument, Upload, encode_id
from ..wire import Json
from .views import Views, currency, moment, money, stamps

# GraphQL's name, then the record's.
DOCUMENT_SETTINGS = {
    "poNumber": "po_number",
    "title": "title",
    "subhead": "subhead",
    "memo": "memo",
    "footer": "footer",
    "itemTitle": "item_title",
    "unitTitle": "quantity_title",
    "priceTitle": "price_title",
    "amountTitle": "amount_title",
    "hideName": "hide_item",
    "hideDescription": "hide_description",
    "hideUnit": "hide_quantity",
    "hidePrice": "hide_price",
    "hideAmount": "hide_amount",
    "disableCreditCardPayments": "disable_credit_card_payments",
    "disableAmexPayments": "disable_amex_payments",
    "disableBankPayments": "disable_bank_payments",
    "requireTermsOfServiceAgreement": "require_terms_of_service_agreement",
}


def _item(views: Views, document: SalesDocument, place: int, item: Item) -> Json:
    code = document.currency
    return {
        "id": encode_id(f"Item:{document.pk}-{document.sequence}-{place}"),
        "product": views.product(item.product),
        "account": views.account(item.account),
        "description": item.description,
        "quantity": plain(item.quantity),
        "unitPrice": plain(item.price),
        "subtotal": money(item.subtotal, code),
        "total": money(sum((entry.amount for entry in item.taxes), item.subtotal - item.discount), code),
        "taxes": [{"salesTax": views.tax(entry.tax), "amount": money(entry.amount, code)} for entry in item.taxes],
    }


def _discounts(document: SalesDocument) -> list[Json]:
    discount = document.discount
    if discount is None:
        return []
    kind, key = ("Percentage", "percentage") if discount.is_percentage else ("Fixed", "amount")
    name = f"{kind}{document.WORD}Discount"
    return [{"__typename": name, "name": discount.name, key: plain(discount.value), **stamps(document)}]


def _attachment(views: Views, upload: Upload) -> Json:
    return {
        "id": upload.uuid,
        "businessId": views.books.gid,
        "active": True,
        "fileName": upload.name,
        "fileSize": str(len(upload.content)),
        "filePath": f"attachments/{upload.uuid}",
        "downloadUrl": f"https://files.example/{upload.uuid}",
        "uploadStatusUpdatedAt": moment(upload.modified),
    }


def _sales_document(views: Views, document: SalesDocument) -> Json:
    code = document.currency
    link = f"https://next.waveapps.com/{document.business_id}/public/{document.WORD.lower()}s/{document.pk}"
    return {
        "id": document.gid,
        **{key: getattr(document, name) for key, name in DOCUMENT_SETTINGS.items()},
        "customer": lambda: views.customer(document.customer),
        "dueDate": document.due,
        "currency": currency(code),
        "exchangeRate": plain(document.rate),
        "items": lambda: [_item(views, document, place, item) for place, item in enumerate(document.items)],
        "discounts": lambda: _discounts(document),
        "attachments": lambda: [_attachment(views, upload) for upload in document.attachments],
        "subtotal": lambda: money(document.subtotal, code),
        "discountTotal": lambda: money(document.discount_total, code),
        "taxTotal": lambda: money(document.tax_total, code),
        "total": lambda: money(document.total, code),
        "amountPaid": lambda: money(document.amount_paid, code),
        "amountDue": lambda: money(document.amount_due, code),
        "viewUrl": link,
        "pdfUrl": f"{link}/export/",
        "lastSentAt": moment(document.last_sent),
        "lastSentVia": document.last_sent_via and document.last_sent_via.upper().replace("EMAIL", "WAVE"),
        "lastViewedAt": moment(document.last_viewed),
        **stamps(document),
    }


def payment(views: Views, record: Payment) -> Json:
    return {
        "id": record.gid,
        "account": views.account(record.account),
        "amount": str(rounded(record.amount, record.document.currency)),
        "exchangeRate": plain(record.rate),
        "paymentDate": record.date,
        "paymentMethod": record.method.upper(),
        "memo": record.memo,
        "origin": "manual",
        "active": not record.deleted,
        **stamps(record),
    }


def invoice(views: Views, record: Invoice, *, in_list: bool = False) -> Json:
    return {
        **_sales_document(views, record),
        "internalId": record.id,
        "invoiceNumber": record.number,
        "invoiceDate": record.date,
        "status": record.status_on(views.today).upper(),
        "payments": None if in_list else [payment(views, entry) for entry in record.payments],
    }


def estimate(views: Views, record: Estimate, *, embed_attachments: bool = False) -> Json:
    view = {
        **_sales_document(views, record),
        "estimateNumber": record.number,
        "estimateDate": record.date,
        "status": record.status_on(views.today),
        "depositStatus": record.deposit_status,
        "depositUnit": record.deposit_unit,
        "depositValue": None if record.deposit_value is None else plain(record.deposit_value),
        "depositTotal": lambda: money(deposit_total(record), record.currency),
        "depositPaymentStatus": "UNPAID",
        "dontCarryOverNotesToInvoice": record.dont_carry_over_notes,
        "history": None,
        "payments": None,
    }
    return view if embed_attachments else {**view, "attachments": None}


def bill(record: Bill) -> Json:
    amounts = {
        "subtotal": record.subtotal,
        "total": record.total,
        "amountPaid": record.amount_paid,
        "amountDue": record.amount_due,
    }
    return {
        "id": record.gid,
        "billerId": record.vendor.gid,
        "billNumber": record.number,
        "billDate": record.date,
        "dueDate": record.due,
        "currency": currency(record.currency),
        **{key: str(rounded(amount, record.currency)) for key, amount in amounts.items()},
        "paymentStatus": "PAID" if record.amount_due <= ZERO else "PARTIAL" if record.payments else "UNPAID",
        **dict.fromkeys(
            ("vendorIsContractor", "linkedToPayroll", "eligibleForDirectDeposit", "linkedToTaxForm"), False
        ),
        **dict.fromkeys(("depositStatus", "payrollId", "vendorPayrollId", "checkPayrollId")),
    }
