"""Writing transactions: `steps_to_create`, `steps_to_change` and `steps_to_delete`, and the requests behind them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from itertools import zip_longest
from typing import Any

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import Kind, new_id, reading_before_sending
from waveapps_mcp.books.steps import Create, Delete, Outcome, Step, Undo, updating
from waveapps_mcp.books.transaction_filter import Filter, ledger_id
from waveapps_mcp.books.transaction_reads import Reader, all_transactions, transactions_by_id
from waveapps_mcp.books.transaction_rules import check_edit, check_new, require_allowed
from waveapps_mcp.books.transactions import Line, LineAccount, Transaction
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.text import folded
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.ids import gid
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import walk

TRANSFER_DAYS = 14  # How far apart the two halves of a transfer are looked for.
RECONCILED = "changes a reconciled transaction"

_CREATE = Operation("""
mutation CreateTransaction($input: TransactionCreateInput!) {
  transactionCreate(input: $input) { didSucceed inputErrors { path message } transaction { id } }
}""")
_PATCH = Operation("""
mutation PatchTransaction($input: TransactionPatchInput!) {
  transactionPatch(input: $input) { didSucceed inputErrors { path message } sideEffects { id } }
}""")
_DELETE = Operation("""
mutation DeleteTransaction($input: TransactionDeleteInput!) {
  transactionDelete(input: $input) { didSucceed deletedTransactionIds sideEffects { id } }
}""")


def steps_to_create(books: Books, wanted: Transaction) -> list[Step]:
    """One create and, for what a create can't carry, a patch. Raises `InvalidInput` for what can't be booked."""
    check_new(wanted, books.currency)
    return _creation(_with_tax_sides(wanted))


def steps_to_change(books: Books, before: Transaction, wanted: Transaction) -> list[Step]:
    """`before` was read for editing, and `wanted` is a `replace` of it. No step if they are alike."""
    check_edit(before, wanted, books.currency)
    return updating(before, _with_tax_sides(wanted, before.lines))


def steps_to_delete(before: Transaction, other_half_days: Sequence[date] = ()) -> list[Step]:
    require_allowed(before, "canDelete")
    return [DeleteTransaction(before, other_half_days=tuple(other_half_days))]


async def other_half_days(books: Books, row: Transaction) -> list[date]:
    """Wave doesn't say which row completes a transfer, so these are the days of the nearest that could."""
    if not row.is_transfer:
        return []
    around = Period(row.date, row.date).widened(TRANSFER_DAYS)
    days = {
        other.date
        for other in await all_transactions(books, Filter(around.start, around.end))
        if other.is_transfer and other.direction != row.direction and other.account != row.account
        if other.currency != row.currency or other.amount == row.amount
    }
    nearest = min((abs(day - row.date) for day in days), default=None)
    return sorted(day for day in days if abs(day - row.date) == nearest)


async def patch_transaction(books: Books, current: Transaction, changes: Json) -> Json:
    """Quotes the sequence of `current`, so Wave refuses it if the transaction has changed since."""
    payload = await books.wave.mutate(_PATCH, {"id": current.id, "sequence": current.sequence, **changes})
    return _side_effects(payload)


def _creation(wanted: Transaction) -> list[Step]:
    """Splits, tax, vendors, line descriptions and the reviewed mark are only known to work in a patch."""
    lines = [
        Line(line.account, line.amount, line.item_type, tags=line.tags, customer=line.customer) for line in wanted.lines
    ]
    if not wanted.is_journal_entry and len(lines) > 1:
        largest = max(lines, key=lambda line: (line.item_type == wanted.usual_side, line.amount.amount))
        lines = [Line(largest.account, wanted.amount, wanted.usual_side)]
    bare = replace(wanted, lines=tuple(lines), reviewed=False)
    return [Create(bare), *updating(bare, wanted)]


@dataclass(frozen=True)
class DeleteTransaction(Delete[Transaction]):
    name = "delete transaction"
    other_half_days: tuple[date, ...] = field(default=(), kw_only=True)  # Wave deletes both halves of a transfer.

    @property
    def reversal(self) -> Undo:
        return Undo.NONE if self._why_final() else Undo.RECREATES

    def preview(self) -> Json:
        why = self._why_final()
        return super().preview() | ({"warnings": [f"This can't be undone: {why}."]} if why else {})

    def cautions(self) -> list[str]:
        return super().cautions() + ([RECONCILED] if self.before.reconciled else [])

    def posting_days(self) -> list[date]:
        return [*super().posting_days(), *self.other_half_days]

    def report(self, outcome: Outcome) -> Json:
        return {"ok": True, "deletedTransactionIds": [self.before.id], **outcome.receipt.facts}

    def _why_final(self) -> str | None:
        row = self.before
        if row.is_transfer:
            return "it is half of a transfer, and Wave may delete the other half with it"
        if any(line.converted_for_business or line.converted_for_account for line in row.all_lines):
            return "it involves a foreign currency"
        if row.is_payment:
            return "it is the payment of an invoice or bill"
        if not row.amount or not all(line.account for line in row.all_lines) or (row.direction and not row.anchor):
            return "it lacks an amount or an account"
        return None


class TransactionKind(Kind[Transaction]):
    name = "transaction"
    record = Transaction
    watched = ("reconciled", "receipt")

    def label(self, record: Transaction) -> str:
        return f"{'journal entry' if record.is_journal_entry else 'transaction'} {record.label}"

    async def read(self, books: Books, known: Sequence[Transaction]) -> list[Transaction]:
        return await transactions_by_id(books, [row.id for row in known])

    async def lookalikes(self, books: Books, drafts: Sequence[Transaction]) -> list[list[str]]:
        days: dict[str | None, set[date]] = {}
        for draft in drafts:
            days.setdefault(draft.account.id if draft.account else None, set()).add(draft.date)
        found: dict[Hashable, dict[str, None]] = {}
        for rows in await together(_on_days(books, account_id, sorted(each)) for account_id, each in days.items()):
            for row in rows:
                found.setdefault(_likeness(row), {})[row.id] = None
        return [list(found.get(_likeness(draft), ())) for draft in drafts]

    async def create(self, books: Books, draft: Transaction) -> str:
        given: Json = {"businessId": books.gid, "date": draft.date, "description": draft.description or ""}
        if draft.notes:
            given["notes"] = draft.notes
        with reading_before_sending():
            if draft.account:
                given["anchorLineItem"] = await _anchor_input(books, draft)
            given["lineItems"] = [
                {
                    "category": await _category(books, line.account),
                    "amount": line.amount.text,
                    "itemType": line.item_type,
                }
                | {key: value for key, value in _mentions(books, line).items() if value}
                for line in draft.lines
            ]
        return (await books.wave.mutate(_CREATE, given)).child("transaction").id()

    async def update(self, books: Books, current: Transaction, wanted: Transaction) -> dict[str, Any]:
        check_edit(current, wanted, books.currency)
        changes: Json = {
            name: getattr(wanted, name) or ""
            for name in ("date", "description", "notes")
            if getattr(wanted, name) != getattr(current, name)
        }
        if wanted.reviewed != current.reviewed:
            changes["verificationStatus"] = "VERIFIED" if wanted.reviewed else "NOT_VERIFIED"
        with reading_before_sending():
            if current.anchor and (wanted.amount, wanted.account) != (current.amount, current.account):
                changes["anchorLineItem"] = {"order": current.anchor.order, **await _anchor_input(books, wanted)}
            if wanted.lines != current.lines:
                # Stored lines are reused by position, since Wave wants its numbers without gaps.
                pairs = zip_longest(wanted.lines, current.lines[: len(wanted.lines)])
                changes["lineItems"] = [await _line_input(books, current, line, stored) for line, stored in pairs]
        return await patch_transaction(books, current, changes)

    async def delete(self, books: Books, current: Transaction) -> dict[str, Any]:
        require_allowed(current, "canDelete")
        payload = await books.wave.mutate(_DELETE, {"id": current.id, "sequence": current.sequence})
        deleted = payload.get("deletedTransactionIds", Node.values) or [current.id]
        return {"deletedTransactionIds": deleted, **_side_effects(payload)}

    def recreate(self, record: Transaction) -> Sequence[Step]:
        written = (record.date, record.description, record.amount, record.direction, record.account, record.lines)
        return _creation(Transaction(new_id(), *written, record.notes, record.reviewed))

    def posting(self, record: Transaction) -> tuple[date, Hashable]:
        lines = tuple((line.account, line.signed, line.taxes) for line in record.lines)
        return record.date, (record.date, record.account, record.signed, lines)

    def cautions(self, before: Transaction, after: Transaction) -> list[str]:
        return [RECONCILED] if before.reconciled else []

    def losses(self, before: Transaction, after: Transaction | None) -> list[str]:
        lost = {
            "its link to the bank feed": before.is_from_feed,
            f"its origin ({before.origin})": before.origin and not before.is_from_feed,
            "its receipt": before.receipt,
            "its reconciliation": before.reconciled,
        }
        return [] if after else [what for what, had in lost.items() if had]


async def _on_days(books: Books, account_id: str | None, days: list[date]) -> list[Transaction]:
    """At least the rows of these days. The walk jumps over the stretches between them."""
    reader, rows = Reader(books), []
    on_account = {"anchorId": ledger_id(await ACCOUNTS.find(books, account_id))} if account_id else {}
    while days:
        filters = {"startDate": days[0], "endDate": days[-1], **on_account}
        async for page in walk(partial(reader.page, filters, "DATE_ASC")):
            rows += page.items
            days = [day for day in days if page.has_more and day >= page.items[-1].date]
            if not days or days[0] > page.items[-1].date:
                break
    return rows


def _likeness(row: Transaction) -> Hashable:
    """Only the start of the description counts, in case Wave shortens a long one."""
    return row.date, row.account, row.signed, folded(row.description or "")[:40]


async def _category(books: Books, account: LineAccount | None) -> Json:
    assert account, "Only Wave makes lines with no account."
    known = account.subtype is not None  # Otherwise the chart lacks it, and its id is Wave's own.
    return {
        "type": "ACCOUNT_ID",
        "accountId": ledger_id(await ACCOUNTS.find(books, account.id)) if known else account.id,
    }


async def _anchor_input(books: Books, row: Transaction) -> Json:
    side = "DEBIT" if row.direction == "DEPOSIT" else "CREDIT"
    return {"category": await _category(books, row.account), "amount": row.amount.text, "itemType": side}


def _mentions(books: Books, line: Line) -> Json:
    return {
        "tagIds": [tag.id for tag in line.tags],
        "vendorId": line.vendor.id if line.vendor else None,
        "customerId": gid(books.id, "Customer", line.customer.id) if line.customer else None,
    }


async def _line_input(books: Books, current: Transaction, line: Line, stored: Line | None) -> Json:
    """Tags, vendor and customer are always sent, since they aren't known to survive being left out."""
    given = {"itemType": line.item_type, "taxAction": _tax_action(current, line, stored), **_mentions(books, line)}
    if stored:
        given["order"] = stored.order
    if not stored or line.amount != stored.amount:
        given["amount"] = line.amount.text
    if not stored or line.account != stored.account:
        given["category"] = await _category(books, line.account)
    if line.description != (stored.description if stored else None):
        given["description"] = line.description or ""
    if line.taxes != (stored.taxes if stored else ()):
        given["taxLiabilities"] = [
            {"accountId": tax.liability_gid} | ({} if tax.by_hand is None else {"amount": tax.by_hand.text})
            for tax in line.taxes
        ]
    return given


def _tax_action(current: Transaction, line: Line, stored: Line | None) -> str | None:
    """A stored line keeps its own, null included, and a new one copies the first line's."""
    if line.tax_action or line.order is not None or current.is_journal_entry:
        return line.tax_action
    if stored:
        return stored.tax_action
    usual = "COLLECTION" if current.direction == "DEPOSIT" else "PAYMENT"
    return next((each.tax_action for each in current.lines), None) or usual


def _with_tax_sides(wanted: Transaction, kept: Sequence[Line] = ()) -> Transaction:
    """Tax that is newly on an expense was paid, and on income collected, whichever way the money went."""
    unchanged = {(line.account, line.taxes) for line in kept}

    def sided(line: Line) -> Line:
        action = {"expense": "PAYMENT", "income": "COLLECTION"}.get(line.account_type or "")
        left_to_wave = wanted.is_journal_entry or (line.order is not None and line.tax_action is None)
        is_new = line.taxes and (line.account, line.taxes) not in unchanged
        return replace(line, tax_action=action) if action and is_new and not left_to_wave else line

    return replace(wanted, lines=tuple(map(sided, wanted.lines)))


def _side_effects(payload: Node) -> Json:
    others = [each.id() for each in payload.get("sideEffects", Node.children) or ()]
    return {"alsoChangedTransactionIds": others} if others else {}
