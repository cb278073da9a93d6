"""Writing transactions on the internal endpoint."""

import json
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from .. import chart
from ..business import Business
from ..errors import NotFound, Refused
from ..money import ZERO, market_rate, plain, rounded
from ..records import Account, Customer, Line, Tag, Tax, TaxAmount, Transaction, Upload, Vendor
from ..wire import Json
from ..world import World
from . import transaction_views
from .execution import FieldError
from .inputs import referred
from .views import Views

# For each of `detailActions`: the part of a transaction that it guards.
_GUARDED: dict[str, Callable[[Transaction], object]] = {
    "date": lambda row: row.date,
    "description": lambda row: row.description,
    "notes": lambda row: row.notes,
    "amount": lambda row: abs(row.amount),
    "account": lambda row: row.anchor and row.anchor.account,
    "verificationStatus": lambda row: row.reviewed,
    "attachment": lambda row: row.receipt,
    "lineItems": lambda row: len(row.lines),
    "split": lambda row: len(row.lines),
    "lineItemAmount": lambda row: [line.amount for line in row.lines],
    "category": lambda row: {line.account for line in row.lines},
    "salesTax": lambda row: {entry.tax for line in row.lines for entry in line.taxes},
    "vendor": lambda row: {line.vendor for line in row.lines},
    "customer": lambda row: {line.customer for line in row.lines},
}


class Unbalanced(Refused):
    def __init__(self, excess: Decimal) -> None:
        self.word, self.difference = "over" if excess > 0 else "under", abs(excess)
        super().__init__(f"Line items are {self.word} balanced.", "lineItems")


def buried(refusal: Refused) -> list[Json]:
    """Observed: the reason is JSON inside a string, between an empty message and a bare status."""
    reason: object = {"transactions": [{"__all__": [refusal.message]}]}
    if isinstance(refusal, Unbalanced):
        detail = {
            "message": refusal.message,
            "error_type": f"LINE_ITEM_AMOUNT_{refusal.word.upper()}BALANCED",
            "variables": {"difference": plain(refusal.difference)},
        }
        reason = {"transactions": {"0": {"__all__": [detail]}}}
    elif refusal.path:
        reason = {refusal.path[-1]: [refusal.message]}
    return [{"code": "INVALID", "path": None, "message": message} for message in ("", json.dumps(reason), "400")]


def check(books: Business, row: Transaction) -> None:
    """Rounds the amounts, and refuses a transaction that breaks Wave's rules."""
    currency = row.anchor.account.currency if row.anchor else books.currency
    for line in row.all_lines:
        line.amount = rounded(line.amount, currency)
        if line.amount < 0:
            raise Refused("Ensure this value is greater than or equal to 0.", "amount")
        if sum(entry.amount for entry in line.taxes if entry.manual) > line.amount:
            raise Refused("Sales tax cannot exceed the line item's amount.", "lineItems", "taxes")
    if row.anchor and row.anchor.account.anchor_tier is None:
        raise Refused("This value is invalid", "anchor", "accountId")
    if row.anchor and any(line.account.subtype in chart.PHYSICAL for line in row.lines):
        raise Refused("This value is invalid", "lineItems", "accountId")
    if len({line.side for line in row.all_lines}) < 2:
        raise Refused("Transaction must have at least one debit and credit line item.", "lineItems")
    if excess := sum((line.amount * line.sign for line in row.all_lines), ZERO):
        raise Unbalanced(-excess * row.anchor.sign if row.anchor else excess)
    if row.reviewed and row.uncategorized:
        raise Refused("Transaction cannot be reviewed with uncategorized item.")


def _answer(books: Business, row: Transaction) -> Json:
    return {"transaction": transaction_views.transaction(Views(books), row), "sideEffects": []}


def _create(world: World, input: Json) -> Json:
    books = world.business_of(input["businessId"])
    anchor = _line(books, input["anchorLineItem"], None) if input.get("anchorLineItem") else None
    row = Transaction(
        date=input["date"],
        description=input["description"],
        notes=input.get("notes") or "",
        anchor=anchor,
        lines=[_line(books, line, None) for line in input["lineItems"]],
        rate=market_rate(anchor.account.currency if anchor else books.currency, books.currency),
    )
    check(books, row)
    return _answer(books, books.save(row))


def _current(world: World, input: Json) -> tuple[Business, Transaction]:
    books, row = world.find(Transaction, input["id"])
    if input["sequence"] != row.sequence:
        raise FieldError("Stale transaction sequence", "FAILED_PRECONDITION", status=412)
    return books, row


def _patch(world: World, input: Json) -> Json:
    books, row = _current(world, input)
    header = {key: input[key] for key in ("date", "description", "notes") if input.get(key) is not None}
    changed = replace(row, **header)
    if input.get("verificationStatus"):
        changed.reviewed = input["verificationStatus"] == "VERIFIED"
    if input.get("attachment"):
        changed.receipt = _receipt(books, input["attachment"]["id"])
    if input.get("anchorLineItem"):
        changed.anchor = _anchor(books, row, input["anchorLineItem"])
        if row.anchor and changed.anchor.account.currency != row.anchor.account.currency:
            changed.rate = market_rate(changed.anchor.account.currency, books.currency)
    if input.get("lineItems") is not None:
        changed.lines = _lines(books, row, input["lineItems"])
    for action in sorted(row.locked & _GUARDED.keys()):
        if _GUARDED[action](changed) != _GUARDED[action](row):
            raise Refused(f"The {action} of this transaction cannot be changed.")
    check(books, changed)
    vars(row).update(vars(changed))
    return _answer(books, books.save(row))


def _anchor(books: Business, row: Transaction, input: Json) -> Line:
    if row.anchor is None or input.get("order") != 0:
        raise Refused("line items must be ordered 0 to n")
    if input.get("itemType") not in {None, row.anchor.side}:  # Not known to work.
        raise Refused("The direction of a transaction cannot be changed.")
    return _line(books, input, row.anchor)


def _lines(books: Business, row: Transaction, inputs: list[Json]) -> list[Line]:
    """The complete new list: a stored line that is not named by its `order` is removed."""
    stored = dict(enumerate(row.lines, start=1 if row.anchor else 0))
    orders = [line["order"] for line in inputs if line.get("order") is not None]
    if not orders or len(set(orders)) < len(orders) or not stored.keys() >= set(orders):
        raise Refused("line items must be ordered 0 to n")
    return [_line(books, line, stored.get(line.get("order", -1))) for line in inputs]


def _line(books: Business, input: Json, old: Line | None) -> Line:
    """Tags, vendor, customer and tax action are not known to survive being left out, so here they do not."""
    for key in ("itemType", "amount", "category"):
        if old is None and input.get(key) is None:
            raise Refused("This field is required.", key)
    used = [old.account, old.vendor, old.customer, *old.tags] if old else []
    account = old.account if old and not input.get("category") else None
    account = account or referred(books, Account, input["category"]["accountId"], "category", already_used=used)
    line = replace(old, account=account) if old else Line(account, ZERO, "")
    for key, name in (("itemType", "side"), ("amount", "amount"), ("description", "description")):
        if input.get(key) is not None:
            setattr(line, name, input[key])
    vendor, customer = input.get("vendorId"), input.get("customerId")
    line.vendor = referred(books, Vendor, vendor, "vendor", already_used=used) if vendor else None
    line.customer = referred(books, Customer, customer, "customer", already_used=used) if customer else None
    line.tags = [referred(books, Tag, gid, "tags", already_used=used) for gid in input.get("tagIds") or []]
    line.tax_action = input.get("taxAction")
    if input.get("taxLiabilities") is not None:
        line.taxes = [_tax(books, entry) for entry in input["taxLiabilities"]]
    return line


def _tax(books: Business, input: Json) -> TaxAmount:
    """A patch names a tax by its liability account."""
    for tax in books.all(Tax):
        if tax.account.gid == input["accountId"]:
            return TaxAmount(tax, input.get("amount") or ZERO, input.get("amount") is not None)
    raise Refused("This is not a sales tax account.", "taxLiabilities")


def _receipt(books: Business, gid: str) -> Upload:
    upload = next((upload for upload in books.all(Upload) if upload.gid == gid), None)
    if upload and not upload.polls_until_ready:
        if not upload.attaches_until_found:
            return upload
        upload.attaches_until_found -= 1
    raise NotFound("Receipt could not be found.")


def _delete(world: World, input: Json) -> Json:
    books, row = _current(world, input)
    if "canDelete" in row.locked:
        raise Refused("This transaction cannot be deleted.")
    books.delete(row)
    others = [row.other_half.gid] if row.other_half else []
    return {"deletedTransactionIds": [row.gid, *others], "sideEffects": [{"id": gid} for gid in others]}


MUTATIONS = {"transactionCreate": _create, "transactionPatch": _patch, "transactionDelete": _delete}
