"""The business's defaults for new invoices. No request is known to change them."""

from dataclasses import dataclass

from waveapps_mcp.books.context import Books
from waveapps_mcp.wave.node import Node

TERMS_WHEN_UNSET = 15


@dataclass(frozen=True, slots=True)
class InvoiceSettings:
    default_payment_terms: int | None  # In days.
    standard_memo: str | None
    default_footer: str | None
    default_subheading: str | None
    default_title: str | None
    default_item_title: str | None
    default_quantity_title: str | None
    default_price_title: str | None
    default_amount_title: str | None

    @property
    def days_to_pay(self) -> int:
        return TERMS_WHEN_UNSET if self.default_payment_terms is None else self.default_payment_terms

    @property
    def texts(self) -> dict[str, str | None]:
        """By the invoice's own field names."""
        return {
            "memo": self.standard_memo,
            "footer": self.default_footer,
            "subhead": self.default_subheading,
            "invoice_number_label": self.default_title or "Invoice",
            "item_title": self.default_item_title or "Items",
            "quantity_title": self.default_quantity_title or "Quantity",
            "price_title": self.default_price_title or "Price",
            "amount_title": self.default_amount_title or "Amount",
        }


async def read_invoice_settings(books: Books) -> InvoiceSettings:
    node = await books.wave.get(books.path("invoices", "settings"))
    return InvoiceSettings(
        default_payment_terms=node.nullable("default_payment_terms", Node.integer),
        standard_memo=node.text_or_none("standard_memo"),
        default_footer=node.text_or_none("default_footer"),
        default_subheading=node.get("default_subheading", Node.text),
        default_title=node.get("default_title", Node.text),
        default_item_title=node.get("default_item_title", Node.text),
        default_quantity_title=node.get("default_quantity_title", Node.text),
        default_price_title=node.get("default_price_title", Node.text),
        default_amount_title=node.get("default_amount_title", Node.text),
    )


async def invoice_settings(books: Books) -> InvoiceSettings:
    return await books.cached("invoice settings", read_invoice_settings)
