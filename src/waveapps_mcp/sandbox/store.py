"""One business's records. Every write passes through `save`, which keeps the ledger and the indexes in step."""

import base64
import datetime as dt
import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, cast

from .clock import Clock
from .errors import NotFound, Refused
from .index import Filter, TransactionIndex
from .ledger import Ledger
from .money import market_rate, rounded
from .postings import document_postings, transaction_postings
from .pricing import work_out_included_tax, work_out_totals
from .records import (
    UNSAVED,
    Account,
    Address,
    Anomaly,
    Bill,
    Customer,
    Document,
    Invoice,
    Line,
    Payment,
    Record,
    Tag,
    Transaction,
    Upload,
    encode_id,
)

# Wave is known to lock payments, payroll and bank-feed rows. Which edits it locks for each is inferred.
LINE_LOCKS = frozenset({"amount", "category", "direction", "lineItemAmount", "lineItems", "salesTax", "split"})
PAYMENT_LOCKS = LINE_LOCKS | {"account", "canDelete", "copy", "customer", "date", "vendor"}
FEED_LOCKS = frozenset({"account", "direction"})


@dataclass
class Sender:
    email: str
    default: bool = True
    verified: bool = True


class Store:
    def __init__(
        self, name: str, currency: str, address: Address, timezone: str, clock: Clock, serials: Iterator[int]
    ) -> None:
        self.id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{name} {next(serials)}"))
        self.name, self.currency, self.address, self.timezone = name, currency, address, timezone
        self.clock, self.serials = clock, serials
        self.created = clock.now()
        self.personal = False
        self.default = False
        self.senders = [Sender("books@demo.example")]
        self.settings: dict[str, Any] = {
            "default_payment_terms": 30,
            "default_title": "Invoice",
            "default_subheading": "",
            "standard_memo": "",
            "default_footer": "",
            "default_item_title": "Items",
            "default_quantity_title": "Quantity",
            "default_price_title": "Price",
            "default_amount_title": "Amount",
        }
        self.anomalies: list[Anomaly] = []
        self.duplicates: list[tuple[Transaction, Transaction]] = []
        self.ledger = Ledger()
        self.index = TransactionIndex()
        self._records: defaultdict[type[Record], dict[int, Record]] = defaultdict(dict)
        self._system: dict[str, Account] = {}
        self._last_number: defaultdict[type[Document], int] = defaultdict(lambda: 1000)
        self._remembered: dict[Hashable, Any] = {}

    @property
    def gid(self) -> str:
        return encode_id(f"Business:{self.id}")

    @property
    def today(self) -> dt.date:
        return self.clock.today(self.timezone)

    def all[R: Record](self, kind: type[R], *, even_deleted: bool = False) -> list[R]:
        """The records of a kind, oldest first."""
        return [cast(R, record) for record in self._records[kind].values() if even_deleted or not record.deleted]

    def get[R: Record](self, kind: type[R], record_id: object, *, even_deleted: bool = False) -> R | None:
        """A record by its REST id or its GraphQL id."""
        text, records = str(record_id), self._records[kind]
        if text.isdecimal():
            record = records.get(int(text))
        elif kind is Account:
            record = next((account for account in records.values() if account.gid == text), None)
        else:
            number = re.search(r"\d+$", decode_id(text))
            record = records.get(int(number[0])) if number else None
            record = record if record and record.gid == text else None
        return cast(R, record) if record and (even_deleted or not record.deleted) else None

    def by_gid[R: Record](self, kind: type[R], gid: str, *, even_deleted: bool = False) -> R | None:
        """As `get`, but a REST id finds nothing."""
        return None if gid.isdecimal() else self.get(kind, gid, even_deleted=even_deleted)

    def require[R: Record](self, kind: type[R], record_id: object, *, even_deleted: bool = False) -> R:
        if record := self.get(kind, record_id, even_deleted=even_deleted):
            return record
        raise NotFound(f"{kind.WORD} could not be found.")

    def upload(self, upload_uuid: object, *path: str) -> Upload:
        for upload in self.all(Upload):
            if upload_uuid in (upload.uuid, upload.gid):
                return upload
        raise Refused(f"Attachment {upload_uuid} does not exist.", *path)

    def system(self, subtype: str) -> Account:
        """The account that Wave itself books to for this subtype: the first one."""
        return self._system[subtype]

    def remember[T](self, key: Hashable, work: Callable[[], T]) -> T:
        """Keeps the result of a walk over many invoices until the next write.

        Small books are walked afresh, so that a test's plain assignment to a record shows at once.
        """
        if len(self._records[Invoice]) < 1000:
            return work()
        if (key, self.today) not in self._remembered:
            self._remembered[key, self.today] = work()
        return cast(T, self._remembered[key, self.today])

    def unpaid_invoices_of(self, customer: Customer) -> list[Invoice]:
        def group() -> dict[Customer, list[Invoice]]:
            groups = defaultdict(list)
            for invoice in self.all(Invoice):
                if not invoice.draft and invoice.amount_due > 0:
                    groups[invoice.customer].append(invoice)
            return groups

        return self.remember("unpaid invoices", group).get(customer, [])

    def save[R: Record](self, record: R) -> R:
        """Stores a new or changed record, raises its sequence and works out all that depends on it."""
        record.modified = self.clock.now()
        record.sequence += 1
        if not record.pk:
            record.pk, record.business_id = record.FIRST_PK + next(self.serials), self.id
            record.created = record.modified if record.created is UNSAVED else record.created
            self._records[type(record)][record.pk] = record
        if isinstance(record, Transaction):
            self._post_transaction(record)
            return record
        self._remembered.clear()
        if isinstance(record, Payment):
            self._post_payment(record)
        elif isinstance(record, Document):
            self._post_document(record)
        elif isinstance(record, Account):
            self._system.setdefault(record.subtype, record)
        elif isinstance(record, Customer):
            for contact in record.contacts:
                contact.pk = contact.pk or next(self.serials)
        return record

    def delete(self, record: Record) -> None:
        """Deletes a record and what hangs on it: a document's payments, a transfer's other half, a tag's uses."""
        if isinstance(record, Document):
            for payment in list(record.payments):
                self.delete(payment)
        if isinstance(record, Tag):
            for transaction in list(self.index.walk(Filter(tags=[record]))):
                for line in transaction.lines:
                    line.tags = [tag for tag in line.tags if tag is not record]
                self.save(transaction)
            for invoice in self.all(Invoice):
                invoice.tags = [tag for tag in invoice.tags if tag is not record]
        record.deleted = True
        self.save(record)
        if isinstance(record, Transaction) and record.other_half and not record.other_half.deleted:
            self.delete(record.other_half)

    def _post_transaction(self, transaction: Transaction) -> None:
        currency = transaction.anchor.account.currency if transaction.anchor else self.currency
        for line in transaction.lines:
            if line.taxes:
                work_out_included_tax(line.taxes, line.amount, transaction.date, currency)
        self.ledger.post(transaction, [] if transaction.deleted else transaction_postings(transaction, self.currency))
        self.index.file(transaction)

    def _post_document(self, document: Document) -> None:
        kind = type(document)
        document.number = document.number or str(self._last_number[kind] + 1)
        if document.number.isdecimal():  # Observed: a deleted document's number is not given out again.
            self._last_number[kind] = max(self._last_number[kind], int(document.number))
        work_out_totals(document)
        if isinstance(document, Invoice | Bill):
            counts = not (document.deleted or (isinstance(document, Invoice) and document.draft))
            self.ledger.post(document, document_postings(document, self.currency, self.system) if counts else [])

    def _post_payment(self, payment: Payment) -> None:
        document, account = payment.document, payment.account
        amount = rounded(payment.amount * payment.rate, account.currency)
        if isinstance(document, Invoice):
            description = f"{document.customer.name} - Payment for Invoice #{document.number}"
            anchor = Line(account, amount, "DEBIT")
            line = Line(self.system("RECEIVABLE_INVOICES"), amount, "CREDIT", customer=document.customer)
        else:
            description = f"{document.vendor.name} - Payment for Bill #{document.number}"
            anchor = Line(account, amount, "CREDIT")
            line = Line(self.system("PAYABLE_BILLS"), amount, "DEBIT", vendor=document.vendor)
        if payment not in document.payments:
            document.payments.append(payment)
            payment.transaction = Transaction(
                date=payment.date, description=description, anchor=anchor, lines=[], created=payment.created
            )
        row = payment.transaction
        anchor.reconciled = bool(row.anchor and row.anchor.reconciled)
        row.date, row.anchor, row.lines, row.deleted = payment.date, anchor, [line], payment.deleted
        row.rate, row.locked = market_rate(account.currency, self.currency), PAYMENT_LOCKS
        self.save(row)
        if payment.deleted:
            document.payments.remove(payment)
        self.save(document)


def decode_id(gid: str) -> str:
    try:
        return base64.b64decode(gid, validate=True).decode()
    except ValueError:
        return ""


def usable[R: Record](store: Store, kind: type[R], record_id: object, *path: str) -> R:
    """The record that an input refers to, which must be neither deleted nor archived."""
    record = store.get(kind, record_id)
    if record is None or getattr(record, "archived", False):
        raise Refused(f"{kind.WORD} {record_id} does not exist.", *path)
    return record
