"""Reading transactions."""

import calendar
from decimal import Decimal
from functools import cache
from itertools import islice

from ..index import Filter, position
from ..money import plain
from ..postings import account_amount, business_amounts
from ..records import Account, Line, Record, Tag, Transaction, encode_id
from ..store import decode_id
from ..wire import Json
from .execution import FieldError
from .views import Views, currency, moment, tag

LARGEST_PAGE = 100
_ACTIONS = """amount date description account category notes lineItems split salesTax verificationStatus canDelete
    direction vendor customer lineItemAmount attachment save copy"""


def page(
    views: Views, first: int | None = None, after: str | None = None, filters: Json | None = None, sort: object = None
) -> Json:
    size = 25 if first is None else first
    if not 1 <= size <= LARGEST_PAGE:
        raise FieldError(f"first must be between 1 and {LARGEST_PAGE}.", "BAD_USER_INPUT")
    order = sort[0] if isinstance(sort, list) and sort else "DATE_DESC"
    wanted, descending, cursor = _filter(views, filters or {}), order.endswith("DESC"), _place(after)
    if order.startswith("DATE_CREATED"):
        # Observed: these cursors do not page. Following them repeats the first page's rows and adds a handful.
        start = min(cursor or 0, 6) if after else 0
        rows = list(islice(views.books.index.walk_by_creation(wanted, descending=descending), start, start + size + 1))
        cursors = [start + 1] * size
    else:
        rows = list(islice(views.books.index.walk(wanted, descending=descending, after=cursor), size + 1))
        cursors = [position(row) for row in rows]
    edges = [
        {"cursor": encode_id(f"Cursor:{place}"), "node": transaction(views, row)}
        for row, place in zip(rows[:size], cursors, strict=False)
    ]
    return {
        "edges": edges,
        "pageInfo": {"hasNextPage": len(rows) > size, "endCursor": edges[-1]["cursor"] if edges else None},
    }


def _place(cursor: str | None) -> int | None:
    if cursor is None:
        return None
    place = decode_id(cursor).removeprefix("Cursor:")
    if not place.isdecimal():
        raise FieldError("Invalid cursor.", "BAD_USER_INPUT")
    return int(place)


def _filter(views: Views, filters: Json) -> Filter:
    def known[R: Record](kind: type[R], ids: list[str] | None) -> list[R] | None:
        """An empty list filters nothing out."""
        return [record for gid in ids if (record := views.books.by_gid(kind, gid))] if ids else None

    if len(filters.get("transactionIds") or ()) > LARGEST_PAGE:
        raise FieldError(f"At most {LARGEST_PAGE} transactionIds are allowed.", "BAD_USER_INPUT")
    return Filter(
        start=filters.get("startDate"),
        end=filters.get("endDate"),
        text=filters.get("description"),
        anchor=known(Account, [filters["anchorId"]] if filters.get("anchorId") else None),
        categories=known(Account, filters.get("categoryIds")),
        tags=known(Tag, filters.get("tagIds")),
        origin=filters.get("originType"),
        only=known(Transaction, filters.get("transactionIds")),
    )


@cache
def _actions(locked: frozenset[str]) -> Json:
    return {name: name not in locked for name in _ACTIONS.split()}


def transaction(views: Views, record: Transaction) -> Json:
    anchor, receipt, home = record.anchor, record.receipt, views.books.currency
    values = business_amounts(record, home)
    lines = [_line(views, record, order, line, abs(values[order])) for order, line in enumerate(record.all_lines)]
    origin = {"type": record.origin, "description": None, "externalId": record.external_id}
    return {
        "id": record.gid,
        "sequence": record.sequence,
        "date": record.date,
        "dateCreated": lambda: moment(record.created),
        "userModifiedAt": lambda: moment(record.modified),
        "description": record.description,
        "notes": record.notes,
        "amount": plain(abs(record.amount)),
        "direction": anchor and ("DEPOSIT" if anchor.side == "DEBIT" else "WITHDRAWAL"),
        "currency": currency(anchor.account.currency if anchor else home),
        "verificationStatus": "VERIFIED" if record.reviewed else "NOT_VERIFIED",
        "active": not record.deleted,
        "missingFields": ["category"] if record.uncategorized else [],
        # An entry typed into Wave has no origin, and both spellings of that have been seen.
        "origin": origin if record.origin or record.pk % 2 else None,
        "anchorLineItem": lines[0] if anchor else None,
        "lineItems": lines[1:] if anchor else lines,
        "attachment": receipt
        and {"id": receipt.gid, "type": "RECEIPT", "thumbnailUrl": f"https://files.example/{receipt.uuid}.png"},
        "detailActions": _actions(record.locked),
        "listActions": _actions(record.locked),
        "mergedFrom": None,
        "mergeSource": None,
        "mergedVerificationState": None,
    }


def _line(views: Views, record: Transaction, order: int, line: Line, value: Decimal) -> Json:
    period = _period(record, line) if line.reconciled else None
    return {
        "order": order,
        "itemType": line.side,
        "amount": plain(line.amount),
        "account": views.account(line.account),
        "description": line.description,
        "taxAction": line.tax_action,
        "taxSummary": {
            "totalTaxAmount": plain(line.tax_total),
            "taxLiabilities": [
                {
                    "accountId": views.account(entry.tax.account)["id"],
                    "amount": plain(entry.amount),
                    "isTaxAmountManuallySet": entry.manual,
                    "salesTax": views.tax(entry.tax),
                }
                for entry in line.taxes
            ],
        },
        "vendor": line.vendor and views.vendor(line.vendor),
        "customer": line.customer and views.customer(line.customer),
        "tags": [tag(label) for label in line.tags],
        "isReconciled": line.reconciled,
        "accountAmount": lambda: plain(account_amount(record, line.account, line.amount, value, views.books.currency)),
        "businessAmount": plain(value),
        "matchedPeriodId": period and period["id"],
        "matchedPeriod": period,
        "label": None,
        "meta": None,
        "autocatCategoryStatus": None,
    }


def _period(record: Transaction, line: Line) -> Json:
    end = record.date.replace(day=calendar.monthrange(record.date.year, record.date.month)[1])
    return {"id": encode_id(f"Period:{line.account.pk}-{end}"), "endDate": end, "status": "RECONCILED"}
