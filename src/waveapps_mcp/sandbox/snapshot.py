"""Everything stored, as plain data that tests can compare."""

import datetime as dt
import hashlib
from dataclasses import fields, is_dataclass
from decimal import Decimal
from typing import Any

from . import records
from .money import plain
from .store import Store

_KINDS: dict[str, type[records.Record]] = {
    "accounts": records.Account,
    "taxes": records.Tax,
    "customers": records.Customer,
    "vendors": records.Vendor,
    "products": records.Product,
    "tags": records.Tag,
    "invoices": records.Invoice,
    "payments": records.Payment,
    "estimates": records.Estimate,
    "recurring_invoices": records.RecurringInvoice,
    "bills": records.Bill,
    "transactions": records.Transaction,
    "statements": records.Statement,
    "uploads": records.Upload,
}
_BOOKKEEPING = {"pk", "business_id", "sequence", "created", "modified", "deleted"}


def snapshot(store: Store) -> dict[str, dict[str, dict[str, Any]]]:
    return {name: {record.id: _fields(record) for record in store.all(kind)} for name, kind in _KINDS.items()}


def _fields(value: Any) -> dict[str, Any]:
    return {item.name: _plain(getattr(value, item.name)) for item in fields(value) if item.name not in _BOOKKEEPING}


def _plain(value: Any) -> Any:
    match value:
        case records.Record():
            return value.id
        case Decimal():
            return plain(value)
        case dt.date():
            return value.isoformat()[:10]
        case bytes():
            return hashlib.sha256(value).hexdigest()
        case list():
            return [_plain(entry) for entry in value]
        case frozenset():
            return sorted(value)
        case dict():
            return {_plain(key): _plain(entry) for key, entry in value.items()}
    return _fields(value) if is_dataclass(value) else value
