"""Records as REST shows them."""

from collections.abc import Callable
from dataclasses import dataclass

from .. import places
from ..business import Business
from ..money import currency_name, symbol
from ..records import (
    Account,
    Address,
    Customer,
    Discount,
    Invoice,
    Item,
    Payment,
    Product,
    Record,
    RecurringInvoice,
    Tax,
)
from ..wire import Json, timestamp

API = "https://api.waveapps.com"

# An invoice's texts and flags: REST's key, then the record's field.
INVOICE_TEXTS = {
    "invoice_number_label": "title",
    "po_so_number": "po_number",
    **{key: key for key in ("subhead", "footer", "memo")},
    **{key: key for key in ("item_title", "quantity_title", "price_title", "amount_title")},
}
INVOICE_FLAGS = (
    "hide_item",
    "hide_description",
    "hide_quantity",
    "hide_price",
    "hide_amount",
    "require_terms_of_service_agreement",
)


def currency(code: str) -> Json:
    url = f"{API}/currencies/{code}/"
    return {"url": url, "code": code, "symbol": symbol(code), "name": currency_name(code), "plural": None}


def _address(address: Address | None) -> Json:
    address = address or Address()
    province, country = address.province, address.country
    return {
        "address1": address.line1,
        "address2": address.line2,
        "city": address.city,
        "postal_code": address.postal_code,
        "province": {"name": places.province_name(province), "slug": places.province_slug(province)}
        if province
        else None,
        "country": {
            "name": places.country_name(country),
            "country_code": country,
            "currency": currency(places.country_currency(country)),
            "url": f"{API}/countries/{country}/",
        }
        if country
        else None,
    }


def _dates(record: Record) -> Json:
    return {"date_created": timestamp(record.created), "date_modified": timestamp(record.modified)}


def _url(record: Record, collection: str) -> str:
    return f"{API}/businesses/{record.business_id}/{collection}/{record.pk}/"


def _stub(record: Record, collection: str) -> Json:
    return {"id": record.pk, "url": _url(record, collection)}


def business(books: Business) -> Json:
    address = _address(books.address)
    if address["province"]:
        address["province"]["code"] = books.address.province
    return {
        "id": books.id,
        "company_name": books.name,
        "is_personal": books.personal,
        "is_default_business": books.default,
        "is_owner": True,
        "is_admin": True,
        "primary_currency": currency(books.currency),
        "invoice_sending_emails": [{**vars(sender), "is_collaborator": False} for sender in books.senders],
        "timezone_id": books.timezone,
        "url": f"{API}/businesses/{books.id}/",
        "scopes": "*",
        "has_completed_onboarding": True,
        "apps": [],
        "attribs": {},
        **address,
    }


def account(record: Account) -> Json:
    return {
        **_stub(record, "accounts"),
        "name": record.name,
        "active": not record.archived,
        "account_type": record.type.lower(),
        "is_payment": record.is_payment,
        "currency": currency(record.currency),
        "system_account": record.system,
        "account_template_id": 1,
        "can_delete": False,
        "is_currency_editable": False,
        "is_name_editable": not record.system,
        "is_payment_editable": False,
        **_dates(record),
    }


def tax(record: Tax, books: Business) -> Json:
    return {
        **_stub(record, "sales_taxes"),
        "name": record.name,
        "abbreviation": record.abbreviation,
        "description": record.description,
        "tax_number": record.tax_number,
        "current_rate": record.rate_on(books.today),
        "archived": record.archived,
        "is_compound": record.compound,
        "is_recoverable": record.recoverable,
        "show_tax_num_on_invoices": bool(record.tax_number),
        "accounts_receivable": _stub(record.account, "accounts"),
        "accounts_payable": _stub(record.account, "accounts"),
        "tax_rates": _url(record, "sales_taxes") + "rates/",
        **_dates(record),
    }


def customer(record: Customer) -> Json:
    shipping = record.shipping
    return {
        **_stub(record, "customers"),
        "active": not (record.deleted or record.archived),
        "name": record.name,
        "first_name": record.first_name,
        "last_name": record.last_name,
        "email": record.email,
        "account_number": record.display_id,
        "phone_number": record.phone,
        "mobile_number": record.mobile,
        "fax_number": record.fax,
        "toll_free_number": record.toll_free,
        "website": record.website,
        "internal_notes": record.internal_notes,
        "currency": currency(record.currency) if record.currency else None,
        "shipping_details": {"ship_to_contact": shipping.name, **_address(shipping.address)} if shipping else None,
        **_address(record.address),
        **_dates(record),
    }


def product(record: Product, books: Business, *, embed_accounts: bool = False) -> Json:
    def linked(target: Account | None) -> Json | None:
        return None if target is None else account(target) if embed_accounts else _stub(target, "accounts")

    return {
        **_stub(record, "products"),
        "name": record.name,
        "description": record.description,
        "price": record.price,
        "active": not (record.archived or record.deleted),
        "is_sold": record.is_sold,
        "is_bought": record.is_bought,
        "income_account": linked(record.income_account),
        "expense_account": linked(record.expense_account),
        "default_sales_taxes": [tax(entry, books) for entry in record.taxes],
        **_dates(record),
    }


def payment(record: Payment, *, embed_accounts: bool = True) -> Json:
    return {
        "id": record.id,
        "url": f"{_url(record.document, 'invoices')}payments/{record.pk}/",
        "readonly_url": f"https://next.waveapps.com/{record.business_id}/public/receipts/{record.pk}",
        "amount": record.amount,
        "payment_date": record.date,
        "payment_method": record.method,
        "payment_account": account(record.account) if embed_accounts else _stub(record.account, "accounts"),
        "exchange_rate": record.rate,
        "memo": record.memo,
        "payment_details": {},
        "origin": "manual",
        "api_origin": None,
        "next_acct_transaction": None,
        **_dates(record),
    }


def _discount(discount: Discount) -> Json:
    """The shape is unknown at Wave. This one follows the public schema."""
    if discount.is_percentage:
        return {"name": discount.name, "discount_type": "PERCENTAGE", "percentage": discount.value}
    return {"name": discount.name, "discount_type": "FIXED", "amount": discount.value}


@dataclass
class InvoiceView:
    """Without its `embed_*` flag, a related record is a stub and a list is absent (inferred)."""

    books: Business
    flag: Callable[[str], bool]

    def row(self, invoice: Invoice) -> Json:
        link = f"https://next.waveapps.com/{invoice.business_id}/public/invoices/{invoice.pk}"
        paid_on = max((payment.date for payment in invoice.payments), default=None)
        buyer = invoice.customer
        return {
            "id": invoice.id,
            "url": _url(invoice, "invoices"),
            "invoice_number": invoice.number,
            "status": invoice.status_on(self.books.today),
            "invoice_date": invoice.date,
            "due_date": invoice.due,
            "customer": customer(buyer) if self.flag("embed_customer") else _stub(buyer, "customers"),
            "invoice_currency": currency(invoice.currency),
            "exchange_rate": invoice.rate,
            "invoice_total": invoice.total,
            "invoice_tax_total": invoice.tax_total,
            "invoice_discount_total": invoice.discount_total,
            "invoice_amount_paid": invoice.amount_paid,
            "invoice_amount_due": invoice.amount_due,
            **{key: getattr(invoice, name) for key, name in INVOICE_TEXTS.items()},
            **{key: getattr(invoice, key) for key in INVOICE_FLAGS},
            "description_title": "Description",
            "disable_credit_card_payments": invoice.disable_credit_card_payments,
            "disable_bank_payments": invoice.disable_bank_payments,
            "disable_amex_payments": invoice.disable_amex_payments,
            "tag_ids": [tag.pk for tag in invoice.tags],
            "last_sent": timestamp(invoice.last_sent),
            "last_sent_via": invoice.last_sent_via,
            "last_viewed": timestamp(invoice.last_viewed),
            "last_payment_date": f"{paid_on}T00:00:00Z" if paid_on else None,
            "pdf_url": f"{link}/export/",
            "readonly_url": link,
            "sharing_urls": dict.fromkeys(("public", "gmail", "outlook", "yahoo_mail"), link),
            "address": dict.fromkeys(("address1", "address2", "city", "province_name", "country_name", "postal_code")),
            "anonymous_id": f"{invoice.pk:x}",
            "source_type": "estimate" if invoice.estimate else "",
            "source_invoice_number": invoice.estimate.number if invoice.estimate else None,
            "source_url": None,
            "unpaid_invoice_rank": 0,
            "unpaid_invoice_count": 0,
            "has_multiple_unpaid_invoices": None,
            **_dates(invoice),
        }

    def whole(self, invoice: Invoice) -> Json:
        accounts = self.flag("embed_accounts")
        lists = {
            "items": [self._item(invoice, index, item) for index, item in enumerate(invoice.items)],
            "payments": [payment(entry, embed_accounts=accounts) for entry in invoice.payments],
            "discounts": [_discount(invoice.discount)] if invoice.discount else [],
            "attachments": [{"id": upload.uuid, "file_name": upload.name} for upload in invoice.attachments],
        }
        return self.row(invoice) | {key: rows for key, rows in lists.items() if self.flag(f"embed_{key}")}

    def _item(self, invoice: Invoice, index: int, item: Item) -> Json:
        assert item.product
        line_id = (invoice.pk - Invoice.FIRST_PK) * 1000 + index
        url = f"{_url(invoice, 'invoices')}items/{line_id}/"
        return {
            "id": line_id,
            "url": url,
            "product": product(item.product, self.books, embed_accounts=self.flag("embed_accounts"))
            if self.flag("embed_products")
            else _stub(item.product, "products"),
            "description": item.description,
            "quantity": item.quantity,
            "price": item.price,
            "account_id": item.account.pk,
            "taxes": [
                {
                    "id": line_id * 10 + place,
                    "url": f"{url}taxes/{line_id * 10 + place}/",
                    "amount": entry.amount,
                    "override_amount": entry.amount if entry.manual else None,
                    "override_rate": None,
                    "sales_tax": tax(entry.tax, self.books)
                    if self.flag("embed_sales_taxes")
                    else _stub(entry.tax, "sales_taxes"),
                    **_dates(invoice),
                }
                for place, entry in enumerate(item.taxes)
            ],
            **_dates(invoice),
        }


def recurring_invoice(record: RecurringInvoice) -> Json:
    days = (record.due - record.date).days
    scheduled = record.state != "draft"
    return {
        "id": record.id,
        "state": record.state,
        "business_id": record.business_id,
        "customer": {"id": record.customer.id},
        "currency_code": record.currency,
        "currency_symbol": symbol(record.currency),
        "total": record.total,
        "payment_terms": f"Within {days} Days" if days else "On Receipt",
        "first_invoice_date": record.date if scheduled else None,
        "previous_invoice_date": record.previous_date,
        "next_invoice_date": record.next_date if record.state == "active" else None,
        "num_generated_to_date": record.generated,
        "notes": record.memo,
        "footer": record.footer,
        "subheading": record.subhead,
        "purchase_order_id": record.po_number,
        "invoice_number_label": record.title,
        "line_items": [
            {
                "product_id": item.product.pk,
                "name": item.product.name,
                "description": item.description,
                "quantity": item.quantity,
                "price": item.price,
                "sort_order_index": None,
                "taxes": [{"tax_type_id": entry.tax.pk} for entry in item.taxes],
            }
            for item in record.items
            if item.product
        ],
        "schedule_settings": {"recurrence_unit": record.unit, "recurrence_interval": record.interval}
        if scheduled
        else None,
        "delivery_settings": {"auto_send_enabled": True} if scheduled else None,
        "column_settings": {"item_title": record.item_title},
        "payment_settings": None,
        "notifications": [],
        "can_edit": record.state not in {"ended", "completed"},
        "source_id": None,
        "source_type": None,
        "date_added": timestamp(record.created),
        "date_modified": timestamp(record.modified),
    }
