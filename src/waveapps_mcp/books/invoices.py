"""Invoices and their payments, and finding one by its id or its number."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_lists import InvoiceRow, invoices_numbered, row_of
from waveapps_mcp.books.pdfs import save_pdf
from waveapps_mcp.books.pricing import LineTax, SalesLine, in_order
from waveapps_mcp.core.errors import Ambiguous, NotFound
from waveapps_mcp.core.files import SavedFile
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import MAX_CANDIDATES, Ref, derived, unshown
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.views import Json, entries
from waveapps_mcp.wave.ids import gid, unwrapped
from waveapps_mcp.wave.node import Node, encode_json
from waveapps_mcp.wave.operations import Operation

SHORTEST_USUAL_ID = 15  # Ids have about 19 digits, so anything shorter is tried as a number first.
TEXT_FIELDS = (
    "po_so_number",
    "memo",
    "footer",
    "subhead",
    "invoice_number_label",
    "item_title",
    "quantity_title",
    "price_title",
    "amount_title",
)
COLUMNS = ("item", "description", "quantity", "price", "amount")

# All eight together are the only combination known to work.
_EMBEDS = {
    f"embed_{name}": True
    for name in ("customer", "items", "products", "sales_taxes", "accounts", "payments", "discounts", "attachments")
}
_PDF = Operation(
    """
mutation GenerateInvoicePdf($input: InvoiceGeneratePdfInput!) {
  invoiceGeneratePdf(input: $input) { didSucceed inputErrors { path message } pdfUrl }
}""",
    harmless=True,
)


@dataclass(frozen=True, slots=True)
class Payment:
    id: str
    invoice_id: str
    amount: Money  # In the invoice's currency.
    payment_date: date
    payment_method: str | None
    payment_account: Ref
    exchange_rate: Decimal  # Into the account's currency.
    memo: str | None = None
    invoice_number: str | None = derived(None)
    origin: str | None = derived(None)
    invoice_amount_due: Money | None = derived(None, shown=False)


@dataclass(frozen=True, slots=True)
class Carried:
    """A list whose elements have no known shape, and so go back to Wave just as they came."""

    count: int = 0
    json: str = derived("[]")


@dataclass(frozen=True, slots=True, kw_only=True)
class Invoice:
    id: str
    invoice_number: str | None  # None in a draft leaves it to Wave.
    status: str | None = derived(None)
    approved: bool  # Only an approved invoice is in the ledger.
    customer: Ref
    invoice_date: date
    due_date: date
    currency: str
    exchange_rate: Decimal  # Into the business's currency.
    items: tuple[SalesLine, ...]
    discount_total: Money = derived()
    tax_total: Money = derived()
    total: Money = derived()
    amount_paid: Money = derived()
    payments: tuple[Payment, ...] = derived(())
    po_so_number: str | None = None
    memo: str | None = None
    footer: str | None = None
    subhead: str | None = None
    invoice_number_label: str | None = None
    item_title: str | None = None
    quantity_title: str | None = None
    price_title: str | None = None
    amount_title: str | None = None
    hidden_columns: tuple[str, ...] = ()
    requires_terms: bool = False
    disabled_payments: tuple[str, ...] | None = None  # No known request sets these, but none may disturb them.
    discounts: Carried = unshown(Carried())
    attachment_ids: Carried = unshown(Carried())
    tag_ids: Carried = unshown(Carried())
    last_sent: datetime | None = derived(None)
    last_sent_via: str | None = derived(None)
    last_viewed: datetime | None = derived(None)
    view_url: str | None = derived(None)
    amount_due: Money = derived()

    @property
    def subtotal(self) -> Money:
        return self.total - self.tax_total + self.discount_total

    @property
    def has_gone_out(self) -> bool:
        return bool(self.last_sent or self.last_viewed or self.status in ("sent", "viewed"))

    @property
    def hand_set_taxes(self) -> list[LineTax]:
        return [tax for line in self.items for tax in line.taxes if tax.set_by_hand]

    @property
    def row(self) -> InvoiceRow:
        return InvoiceRow(
            id=self.id,
            invoice_number=self.invoice_number or "",
            status=self.status or "",
            approved=self.approved,
            customer=self.customer,
            invoice_date=self.invoice_date,
            due_date=self.due_date,
            exchange_rate=self.exchange_rate,
            subtotal=self.subtotal,
            tax_total=self.tax_total,
            total=self.total,
            amount_due=self.amount_due,
            last_sent=self.last_sent,
        )

    def view(self) -> Json:
        return entries(self) | {
            "approved": None,
            "items": [entries(line) | {"amount": line.amount} for line in self.items],
            "discountTotal": self.discount_total or None,
            "payments": [entries(each) | {"invoiceId": None, "invoiceNumber": None} for each in self.payments],
            "requiresTerms": self.requires_terms or None,
            "attachments": self.attachment_ids.count or None,
            "tags": self.tag_ids.count or None,
        }


async def read_invoice(books: Books, invoice_id: str) -> Invoice | None:
    node = await _node(books, invoice_id)
    return invoice_of(node) if node else None


async def read_invoices(books: Books, invoice_ids: Iterable[str]) -> list[Invoice]:
    """A request each, since only a single invoice comes with its lines and payments. Those gone are left out."""
    return list(filter(None, await together(read_invoice(books, each) for each in dict.fromkeys(invoice_ids))))


async def find_invoice(books: Books, wanted: str) -> Invoice:
    """Fresh, by id or by whole number."""
    return invoice_of(await find_invoice_node(books, wanted))


async def find_invoice_node(books: Books, wanted: str) -> Node:
    wanted = unwrapped(wanted, books.id, "Invoice")
    could_be_id = wanted.isascii() and wanted.isdigit()
    id_first = could_be_id and len(wanted) >= SHORTEST_USUAL_ID
    if id_first and (node := await _node(books, wanted)):
        return node
    ids = await invoices_numbered(books, wanted)
    if not ids and (bare := wanted.removeprefix("#")) not in (wanted, ""):
        ids = await invoices_numbered(books, bare)
    if len(ids) > 1:
        found = await read_invoices(books, ids[:MAX_CANDIDATES])
        listed = "; ".join(f"{each.customer.name}, {each.invoice_date}, {each.total} (id {each.id})" for each in found)
        raise Ambiguous(f"{len(ids)} invoices have the number {wanted!r}: {listed}. Give the id of one.")
    if (ids or (could_be_id and not id_first)) and (node := await _node(books, ids[0] if ids else wanted)):
        return node
    raise NotFound(f"No invoice has the id or number {wanted!r}. Look for it with wave_list_invoices.")


async def save_invoice_pdf(books: Books, invoice: Invoice) -> SavedFile:
    given = {"invoiceId": gid(books.id, "Invoice", invoice.id)}
    return await save_pdf(books, _PDF, given, f"invoice-{invoice.invoice_number}")


async def _node(books: Books, invoice_id: str) -> Node | None:
    return await books.wave.find(books.path("invoices", invoice_id), _EMBEDS)


def invoice_of(node: Node) -> Invoice:
    row = row_of(node)
    currency = row.total.currency
    links = node.get("sharing_urls", Node.child)
    return Invoice(
        id=row.id,
        invoice_number=row.invoice_number,
        status=row.status,
        approved=row.approved,
        customer=row.customer,
        invoice_date=row.invoice_date,
        due_date=row.due_date,
        currency=currency,
        exchange_rate=row.exchange_rate,
        items=tuple(_line(each, currency) for each in node.children("items")),
        discount_total=Money(node.decimal("invoice_discount_total"), currency),
        tax_total=row.tax_total,
        total=row.total,
        amount_paid=row.total - row.amount_due,
        amount_due=row.amount_due,
        payments=tuple(_payment(each, row) for each in node.children("payments")),
        **{name: node.text_or_none(name) for name in TEXT_FIELDS},
        hidden_columns=tuple(column for column in COLUMNS if node.flag(f"hide_{column}")),
        requires_terms=node.flag("require_terms_of_service_agreement"),
        disabled_payments=tuple(
            way for way in ("credit_card", "bank", "amex") if node.get(f"disable_{way}_payments", Node.flag)
        ),
        discounts=_carried(node.values("discounts")),
        attachment_ids=_carried([each.raw["id"] for each in node.children("attachments") if each.id()]),
        tag_ids=_carried(node.values("tag_ids")),
        last_sent=row.last_sent,
        last_sent_via=node.get("last_sent_via", Node.text),
        last_viewed=node.get("last_viewed", Node.moment),
        view_url=links.get("public", Node.text) if links else None,
    )


def _carried(values: list[object]) -> Carried:
    return Carried(len(values), encode_json(values).decode())


def _line(node: Node, currency: str) -> SalesLine:
    product = node.child("product")
    usual_account = product.get("income_account", Node.child)
    return SalesLine(
        product=Ref(product.id(), product.text("name")),
        description=node.text_or_none("description"),
        quantity=node.decimal("quantity"),
        price=Money(node.decimal("price"), currency),
        # The product's account may have changed since, and sending that one back would rebook the line.
        income_account_id=node.nullable("account_id", Node.id) or (usual_account.id() if usual_account else None),
        taxes=in_order([_tax(each, currency) for each in node.children("taxes")]),
    )


def _tax(node: Node, currency: str) -> LineTax:
    tax = node.child("sales_tax")
    by_hand = any(node.raw.get(key) is not None for key in ("override_amount", "override_rate"))
    return LineTax(
        tax.id(), tax.get("abbreviation", Node.text), Money(node.decimal("amount"), currency), by_hand or None
    )


def _payment(node: Node, invoice: InvoiceRow) -> Payment:
    account = node.child("payment_account")
    return Payment(
        id=node.id(),
        invoice_id=invoice.id,
        amount=Money(node.decimal("amount"), invoice.total.currency),
        payment_date=node.day("payment_date"),
        payment_method=node.text_or_none("payment_method"),
        payment_account=Ref(account.id(), account.get("name", Node.text)),
        exchange_rate=node.decimal("exchange_rate"),
        memo=node.text_or_none("memo"),
        invoice_number=invoice.invoice_number,
        origin=node.get("origin", Node.text),
        invoice_amount_due=invoice.amount_due,
    )
