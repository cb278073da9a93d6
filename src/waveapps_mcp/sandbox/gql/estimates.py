"""Writing estimates, and copying documents."""

import datetime as dt
from dataclasses import fields, replace
from functools import partial

from ..business import Business
from ..errors import Refused
from ..links import pdf_link
from ..money import ONE, market_rate, to_places
from ..records import (
    Account,
    Customer,
    Discount,
    Estimate,
    Invoice,
    Item,
    Product,
    Record,
    SalesDocument,
    Tax,
    TaxAmount,
)
from ..store import usable
from ..wire import Json
from ..world import World
from . import document_views
from .inputs import Mutations, not_blank, referred
from .views import Views

_PLAIN = {
    **document_views.DOCUMENT_SETTINGS,
    "estimateNumber": "number",
    "estimateDate": "date",
    "dueDate": "due",
    "currency": "currency",
    "exchangeRate": "rate",
    "status": "status",
    "depositStatus": "deposit_status",
    "dontCarryOverNotesToInvoice": "dont_carry_over_notes",
}
_NOT_COPIED = {"number", "payments", "last_sent", "last_sent_via", "last_viewed", *(f.name for f in fields(Record))}


def answer(books: Business, estimate: Estimate) -> Json:
    return {"estimate": document_views.estimate(Views(books), estimate)}


def open_estimate(world: World, input: Json) -> tuple[Business, Estimate]:
    """An estimate that can be sent, accepted or converted."""
    books, estimate = world.find(Estimate, input["estimateId"])
    if estimate.status in {"DRAFT", "CONVERTED"}:
        raise Refused(f"This cannot be done to an estimate that is {estimate.status.lower()}.", "estimateId")
    return books, estimate


def note_sent(books: Business, estimate: Estimate, via: str, at: dt.datetime | None = None) -> None:
    status = "SENT" if estimate.status == "APPROVED" else estimate.status
    books.edit(estimate, status=status, last_sent=at or books.clock.now(), last_sent_via=via)


def _create(world: World, input: Json) -> Json:
    books = world.business_of(input["businessId"])
    day, currency = input.get("estimateDate") or books.today, input.get("currency") or books.currency
    defaults = {
        "date": day,
        "due": day + dt.timedelta(books.settings["default_payment_terms"]),
        "currency": currency,
        "rate": market_rate(currency, books.currency),
        "items": [],
        "memo": books.settings["standard_memo"],
        "footer": books.settings["default_footer"],
    }
    estimate = Estimate(**defaults | _fields(books, input, None))
    _check(books, estimate)
    return answer(books, books.save(estimate))


def _patch(world: World, input: Json) -> Json:
    """Optional fields that are left out stay. The status is taken as sent, even if that undoes an approval."""
    books, estimate = world.find(Estimate, input["id"])
    if estimate.status == "CONVERTED":
        raise Refused("A converted estimate cannot be changed.", "id")
    changes = _fields(books, input, estimate)
    if changes["status"] == estimate.status_on(books.today):
        del changes["status"]
    changed = replace(estimate, **changes)
    _check(books, changed)
    vars(estimate).update(vars(changed))
    return answer(books, books.save(estimate))


def _fields(books: Business, input: Json, old: Estimate | None) -> Json:
    values = {name: input[key] for key, name in _PLAIN.items() if input.get(key) is not None}
    cleared = ("poNumber", "subhead", "memo", "footer")
    values |= {_PLAIN[key]: "" for key in cleared if old and input.get(key, "") is None}
    deposit = {"depositUnit": "deposit_unit", "depositValue": "deposit_value"}
    values |= {name: input[key] for key, name in deposit.items() if key in input}
    previous = [old.customer] if old else []
    values["customer"] = referred(books, Customer, input["customerId"], "customerId", already_used=previous)
    if input.get("items") is not None:
        values["items"] = [_item(books, line, old.items if old else []) for line in input["items"]]
    if input.get("discounts") is not None:
        values["discount"] = _discount(input["discounts"])
    if input.get("attachmentIds") is not None:
        values["attachments"] = [books.upload(uuid, "attachmentIds") for uuid in input["attachmentIds"]]
    return values


def _check(books: Business, estimate: Estimate) -> None:
    not_blank(estimate.title, "title")
    if estimate.due < estimate.date:
        raise Refused("The due date cannot be before the estimate date.", "dueDate")
    if estimate.currency == books.currency:
        estimate.rate = ONE
    if estimate.rate <= 0:
        raise Refused("Ensure this value is greater than 0.", "exchangeRate")
    if estimate.deposit_status == "DISABLED":
        estimate.deposit_unit = estimate.deposit_value = None
    elif estimate.deposit_unit is None or estimate.deposit_value is None:
        raise Refused("A deposit needs a unit and a value.", "depositValue")


def _item(books: Business, line: Json, old: list[Item]) -> Item:
    product = referred(books, Product, line["productId"], "items", "productId", already_used=[i.product for i in old])
    account = product.income_account
    if account is None:  # Wave takes the account from the product where it can.
        account = usable(books, Account, line.get("incomeAccountClassicId"), "items", "incomeAccountClassicId")
    taxes, used = product.taxes, [entry.tax for item in old for entry in item.taxes]
    if line.get("taxes") is not None:
        taxes = [referred(books, Tax, tax["salesTaxId"], "items", "taxes", already_used=used) for tax in line["taxes"]]
    quantity, description = line.get("quantity"), line.get("description")
    return Item(
        account,
        to_places(line["unitPrice"], 8),
        ONE if quantity is None else to_places(quantity, 8),
        product,
        product.description if description is None else description,
        [TaxAmount(tax) for tax in taxes],
    )


def _discount(discounts: list[Json]) -> Discount | None:
    if not discounts:
        return None
    is_percentage = discounts[0]["discountType"] == "PERCENTAGE"
    value = discounts[0].get("percentage" if is_percentage else "amount")
    if len(discounts) > 1 or value is None:
        raise Refused("There can be one discount, with its amount or percentage.", "discounts")
    return Discount(value, is_percentage, discounts[0].get("name") or "")


def _copied(books: Business, source: SalesDocument) -> Json:
    """The fields of a new document like this one, dated today."""
    values = {f.name: getattr(source, f.name) for f in fields(SalesDocument) if f.name not in _NOT_COPIED}
    return values | {
        "date": books.today,
        "due": books.today + (source.due - source.date),
        "items": [replace(item, taxes=[replace(entry) for entry in item.taxes]) for item in source.items],
        "discount": source.discount and replace(source.discount),
        "attachments": [],
    }


def _delete(world: World, input: Json) -> Json:
    books, estimate = world.find(Estimate, input["estimateId"])
    books.delete(estimate)
    return {}


def _move(source: str, target: str, world: World, input: Json) -> Json:
    books, estimate = world.find(Estimate, input["estimateId"])
    if estimate.status != source:
        raise Refused(f"The estimate is {estimate.status.lower()}, not {source.lower()}.", "estimateId")
    return answer(books, books.edit(estimate, status=target))


def _mark_sent(world: World, input: Json) -> Json:
    books, estimate = open_estimate(world, input)
    note_sent(books, estimate, input["sendMethod"], input.get("sentAt"))
    return answer(books, estimate)


def _accept(world: World, input: Json) -> Json:
    books, estimate = open_estimate(world, input)
    return answer(books, books.edit(estimate, status="ACCEPTED"))


def _clone(world: World, input: Json) -> Json:
    books, source = world.find(Estimate, input["estimateId"])
    deposit = {name: getattr(source, name) for name in ("deposit_status", "deposit_unit", "deposit_value")}
    return answer(books, books.save(Estimate(**_copied(books, source), **deposit)))


def _convert(world: World, input: Json) -> Json:
    """Whether the new invoice is a draft is unknown."""
    books, estimate = open_estimate(world, input)
    values = _copied(books, estimate) | {"title": books.settings["default_title"]}
    if estimate.dont_carry_over_notes:
        values["memo"] = ""
    books.edit(estimate, status="CONVERTED")
    return {"invoiceId": books.save(Invoice(draft=True, estimate=estimate, **values)).gid}


def _clone_invoice(world: World, input: Json) -> Json:
    books, source = world.find(Invoice, input["invoiceId"])
    invoice = books.save(Invoice(draft=True, tags=list(source.tags), **_copied(books, source)))
    return {"invoice": document_views.invoice(Views(books), invoice)}


def _pdf(kind: type[SalesDocument], key: str, world: World, input: Json) -> Json:
    return {"pdfUrl": pdf_link(world, world.find(kind, input[key])[1])}


MUTATIONS: Mutations = {
    "estimateCreate": _create,
    "estimatePatch": _patch,
    "estimateDelete": _delete,
    "estimateApprove": partial(_move, "DRAFT", "APPROVED"),
    "estimateMarkSent": _mark_sent,
    "estimateMarkAccepted": _accept,
    "estimateResetAcceptance": partial(_move, "ACCEPTED", "APPROVED"),  # Observed: even if it had been sent.
    "estimateClone": _clone,
    "estimateGeneratePdf": partial(_pdf, Estimate, "estimateId"),
    "convertEstimateToInvoice": _convert,
    "invoiceClone": _clone_invoice,
    "invoiceGeneratePdf": partial(_pdf, Invoice, "invoiceId"),
}
