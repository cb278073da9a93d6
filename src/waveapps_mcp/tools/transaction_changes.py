"""Recording, editing and deleting transactions, and attaching receipts."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from waveapps_mcp.books.accounts import ACCOUNTS, MONEY_SUBTYPES, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import CUSTOMERS
from waveapps_mcp.books.kinds import new_id
from waveapps_mcp.books.receipts import steps_to_attach, upload_of
from waveapps_mcp.books.steps import Undo
from waveapps_mcp.books.tags import TAGS
from waveapps_mcp.books.taxes import TAXES
from waveapps_mcp.books.transaction_drafts import debits_of, uncategorized_account
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import get_transaction, transactions_by_id
from waveapps_mcp.books.transaction_writes import other_half_days, steps_to_change, steps_to_create, steps_to_delete
from waveapps_mcp.books.transactions import Direction, Line, LineAccount, Side, Transaction
from waveapps_mcp.books.vendors import vendor_meant
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput, Stale
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.records import Ref
from waveapps_mcp.jobs.transaction_edits import MAX_ROWS, BulkEdit, LineEdit, plan_bulk_edit, rows_matching, stood_for
from waveapps_mcp.tools.arguments import Arguments, Creating, Day, Id, Name, NonNegative, Positive, Writing, described
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.transactions import ANY_CASE, DIRECTIONS, InOrOut, TransactionFilter

MAX_LINES = 100


class LineFields(Arguments):
    category_account_id: Id | None = None
    tax_ids: list[Id] = Field([])
    tax_amount: NonNegative | None = None
    tag_ids: list[Id] = Field([])
    vendor_id: Id | None = None
    customer_id: Id | None = None


class NewLine(LineFields):
    amount: Positive
    item_type: Annotated[Literal["debit", "credit"], ANY_CASE] | None = None
    description: Name | None = None


class ChangedLine(NewLine):
    clear: list[Literal["description", "taxIds", "taxAmount", "tagIds", "vendorId", "customerId"]] = Field([])


class CreateTransaction(LineFields, Creating):
    description: Name
    date: Day | None = None
    amount: Positive | None = None
    direction: InOrOut | None = None
    account_id: Id | None = None
    notes: Name | None = None
    reviewed: bool = False
    lines: list[NewLine] = Field([], max_length=MAX_LINES)


@tool("transactions", Effect.CREATE, undo=Undo.EXACT, essential=True)
async def wave_create_transaction(books: Books, args: CreateTransaction) -> Plan:
    """Record money into or out of accountId (bank, card or cash). Amounts include tax, which is worked out from taxIds
    unless taxAmount fixes it. lines makes a split; a fee inside a deposit has itemType debit. For a journal entry give
    only lines, each with itemType. For an invoice's payment use wave_record_invoice_payment."""
    is_journal = bool(args.lines) and not (args.account_id or args.direction) and all(e.item_type for e in args.lines)
    account = None if is_journal else await _account_meant(books, args.account_id)
    direction = None if is_journal else DIRECTIONS.get(args.direction) or await _direction_implied(books, args)
    amount = Money.exact(args.amount or Decimal(0), account.currency if account else books.currency)
    day, anchor = args.date or books.today, LineAccount.of(account) if account else None
    draft = Transaction(new_id(), day, args.description, amount, direction, anchor, (), args.notes, args.reviewed)
    if args.lines:
        lines, _ = await _lines_given(books, draft, args, args.lines)
    elif args.amount is None:
        raise InvalidInput("amount is required, unless lines are given.")
    else:
        line, _ = await (await _line_edit(books, args)).applied(books, Line(None, amount, draft.usual_side), day)
        lines = [await _categorized(books, draft, line)]
    if args.amount is None and not is_journal:
        net = total((line.signed for line in lines), amount.currency)
        draft = replace(draft, amount=abs(net))
    draft = _with_lines(draft, lines, args.amount)
    what = "a journal entry" if account is None else f"{_in_or_out(draft)} {account.name}"
    return Plan(f"Record {what}: {draft.label}", steps_to_create(books, draft))


class OnTransaction(Writing):
    transaction_id: Id
    sequence: Annotated[int, Field(ge=0)] | None = None

    async def transaction(self, books: Books) -> Transaction:
        row = await get_transaction(books, self.transaction_id)
        if self.sequence not in (None, row.sequence):
            raise Stale(
                f"The sequence {self.sequence} is stale: {row.label} has changed in Wave, and is at {row.sequence}. "
                "Read it again with wave_get_transaction, then decide."
            )
        return row


class UpdateTransaction(LineFields, OnTransaction):
    date: Day | None = None
    description: Name | None = None
    amount: Positive | None = None
    account_id: Id | None = None
    notes: Name | None = None
    reviewed: bool | None = None
    lines: list[ChangedLine] = Field([], max_length=MAX_LINES)
    clear: list[Literal["notes", "taxIds", "taxAmount", "tagIds", "vendorId", "customerId"]] = Field([])


@tool("transactions", Effect.EDIT, undo=Undo.EXACT, essential=True)
async def wave_update_transaction(books: Books, args: UpdateTransaction) -> Plan:
    """Edit one transaction: categorize, tax, split or mark it reviewed. Fields are as in wave_create_transaction.
    tagIds replaces the tags. lines is the complete new list; each keeps the tax, tags and vendor of the line that it
    replaces."""
    before = await args.transaction(books)
    after = replace(before, **args.edits("date", "description", "notes", "reviewed"))
    if before.is_journal_entry:
        args.refuse("account_id", because="on a journal entry, whose accounts are on its lines")
    elif args.amount is not None:
        after = replace(after, amount=Money.exact(args.amount, before.currency))
    if args.account_id:
        after = replace(after, account=LineAccount.of(await ACCOUNTS.find_live(books, args.account_id)))
    if args.lines:
        lines, cautions = await _lines_given(books, after, args, args.lines)
    else:
        lines, cautions = await _lines_edited(books, before, args, after.date)
    steps = steps_to_change(books, before, _with_lines(after, lines, args.amount))
    if not steps:
        return Plan("The transaction is already as wanted.", result={"transaction": before})
    return Plan(f"Change {before.label}", steps, cautions=cautions)


@tool("transactions", Effect.DELETE, undo=Undo.RECREATES, essential=True)
async def wave_delete_transaction(books: Books, args: OnTransaction) -> Plan:
    """Delete a transaction or journal entry. Deleting a transfer or a foreign-currency one can't be undone."""
    before = await args.transaction(books)
    return Plan(f"Delete {before.label}", steps_to_delete(before, await other_half_days(books, before)))


class AttachReceipt(Creating):
    transaction_id: Id
    path: Name

    def fingerprint(self, tool: str, books: Books) -> str:
        return super().fingerprint(f"{tool} {upload_of(books, self.path).sha256}", books)


@tool("transactions", Effect.EDIT, undo=Undo.NONE, essential=True)
async def wave_attach_receipt(books: Books, args: AttachReceipt) -> Plan:
    """Upload a PDF or photo (up to 10 MB) from the server's machine as a transaction's receipt."""
    upload, row = upload_of(books, args.path), await get_transaction(books, args.transaction_id)
    return Plan(f"Attach {upload.file_name} to {row.label}", steps_to_attach(row, upload))


class RowCategory(Arguments):
    transaction_id: Id
    category_account_id: Id
    tax_ids: list[Id] = Field([])

    @property
    def choice(self) -> tuple[str, ...]:
        return self.category_account_id, *self.tax_ids


class UpdateTransactions(Writing):
    transaction_ids: list[Id] = Field([], max_length=MAX_ROWS)
    filter: TransactionFilter | None = None
    rows: list[RowCategory] = described("A category for each", [], max_length=MAX_ROWS)
    category_account_id: Id | None = None
    tax_ids: list[Id] = Field([])
    add_tag_ids: list[Id] = Field([])
    remove_tag_ids: list[Id] = Field([])
    vendor_id: Id | None = None
    reviewed: bool | None = None
    clear: list[Literal["taxIds", "tagIds", "vendorId"]] = Field([])


@tool("bookkeeping", Effect.EDIT, undo=Undo.EXACT, essential=True)
async def wave_update_transactions(books: Books, args: UpdateTransactions) -> Plan:
    """Recategorize, tax, tag, set the vendor of or review up to 2,000 transactions as one change. Choose them by
    filter (as in wave_list_transactions, so don't list first), transactionIds or rows. Only the matching lines of a
    split change."""
    ids = list(dict.fromkeys([*args.transaction_ids, *(row.transaction_id for row in args.rows)]))
    if not ids and not args.filter:
        raise InvalidInput("Say which transactions: give transactionIds, rows, or a filter that isn't empty.")
    if len(ids) > MAX_ROWS:
        raise InvalidInput(f"That is more than {MAX_ROWS:,} transactions. Change them in parts.")
    lines = replace(
        await _line_edit(books, args),
        add_tags=await _tags(books, args.add_tag_ids),
        remove_tags=await _tags(books, args.remove_tag_ids, live=False),
    )
    if set(lines.add_tags) & set(lines.remove_tags):
        raise InvalidInput("A tag is in both addTagIds and removeTagIds. Choose one.")
    if lines == LineEdit() and args.reviewed is None and not args.rows:
        raise InvalidInput("Say what to change: categoryAccountId, taxIds, addTagIds, vendorId or reviewed.")
    own: dict[str, LineEdit] = {}
    choices = {row.choice: row for row in args.rows}
    edits = {choice: await _line_edit(books, row) for choice, row in choices.items()}
    for row in args.rows:
        if own.setdefault(row.transaction_id, edits[row.choice]) != edits[row.choice]:
            raise InvalidInput(
                f"rows gives {row.transaction_id} two categories or taxes. To split it use wave_update_transaction."
            )
    among = await args.filter.resolved(books) if args.filter else Filter()
    found = await transactions_by_id(books, ids, among) if ids else await rows_matching(books, among)
    present = {row.id for row in found}
    edit = BulkEdit(lines, among, args.reviewed, own)
    return await plan_bulk_edit(books, found, edit, [each for each in ids if each not in present])


async def _tags(books: Books, given: Sequence[str], *, live: bool = True) -> tuple[Ref, ...]:
    tags = [await (TAGS.find_live if live else TAGS.find)(books, each) for each in given]
    return tuple(Ref(tag.id, tag.name) for tag in tags)


async def _line_edit(books: Books, args: Arguments) -> LineEdit:
    """From whichever of the fields of `LineFields` these arguments have."""
    cleared = getattr(args, "clear", ())
    given = {name: value for name, value in args if name in args.model_fields_set}
    sets: dict[str, Any] = {name: None for name in ("vendor", "customer") if f"{name}Id" in cleared}
    if "category_account_id" in given:
        sets["account"] = LineAccount.of(await ACCOUNTS.find_live(books, given["category_account_id"]))
    if "vendor_id" in given:
        sets["vendor"] = await vendor_meant(books, given["vendor_id"], live=True)
    if "customer_id" in given:
        sets["customer"] = (await CUSTOMERS.find_live(books, given["customer_id"])).ref
    if "tag_ids" in given or "tagIds" in cleared:
        sets["tags"] = await _tags(books, given.get("tag_ids", ()))
    taxes = [await TAXES.find_live(books, each) for each in given.get("tax_ids", ())]
    return LineEdit(
        sets,
        taxes=taxes if taxes or "taxIds" in cleared else None,
        tax_amount=given.get("tax_amount"),
        recalculates_tax="taxAmount" in cleared,
    )


async def _lines_edited(
    books: Books, row: Transaction, args: UpdateTransaction, day: dt.date
) -> tuple[list[Line], list[str]]:
    """The stored lines, with the fields that were given for the whole transaction."""
    edit = await _line_edit(books, args)
    is_simple_entry = row.is_journal_entry and len(row.lines) == 2 and not edit.is_for_one_line
    if args.amount not in (None, row.amount.amount):
        edit = replace(edit, amount=args.amount)
    if len(row.lines) != 1 and edit.is_for_one_line and not is_simple_entry:
        have = "; ".join(f"{line.account_name} {line.amount.text}" for line in row.lines) or "none"
        raise InvalidInput(
            f"{row.label} has {len(row.lines)} lines ({have}), so its amount, category and tax are changed "
            "through lines. Give every line that it should have."
        )
    edited = [await edit.applied(books, line, day) for line in row.lines]
    return [line for line, _ in edited], [caution for _, cautions in edited for caution in cautions]


async def _lines_given(
    books: Books, row: Transaction, args: LineFields, given: Sequence[NewLine]
) -> tuple[list[Line], list[str]]:
    """Each line starts from the stored one that it stands for. Fields given for the whole transaction are defaults."""
    args.refuse("category_account_id", "tax_amount", because="beside lines, each of which has its own")
    shared = await _line_edit(books, args)
    edits = [replace(await _line_edit(books, each), amount=each.amount) for each in given]
    lines, cautions = [], []
    for each, own, stored in zip(given, edits, stood_for(row.lines, edits), strict=True):
        side: Side = stored.item_type if stored else row.usual_side
        if each.item_type:
            side = "DEBIT" if each.item_type == "debit" else "CREDIT"
        elif row.is_journal_entry and not stored:
            raise InvalidInput("Each new line of a journal entry needs itemType: debit or credit.")
        edit = LineEdit(
            {**shared.sets, **own.sets, **each.edits("description"), "item_type": side},
            amount=own.amount,
            taxes=shared.taxes if own.taxes is None else own.taxes,
            tax_amount=own.tax_amount,
            recalculates_tax=own.recalculates_tax or shared.recalculates_tax,
        )
        line, more = await edit.applied(books, stored or Line(None, Money.zero(row.currency), side), row.date)
        lines.append(await _categorized(books, row, line))
        cautions += more
    return lines, cautions


async def _categorized(books: Books, row: Transaction, line: Line) -> Line:
    if line.account:
        return line
    if row.direction is None:
        raise InvalidInput("Each line of a journal entry needs categoryAccountId, which may be any account.")
    direction: Direction = "DEPOSIT" if line.item_type == "CREDIT" else "WITHDRAWAL"
    return replace(line, account=LineAccount.of(await uncategorized_account(books, direction)))


def _with_lines(row: Transaction, lines: Sequence[Line], stated: Decimal | None) -> Transaction:
    if not row.is_journal_entry or not lines:
        return replace(row, lines=tuple(lines))
    debits = debits_of(lines)
    if stated not in (None, debits.amount):
        raise InvalidInput(f"amount is {stated}, but the entry's debits are {debits}. Leave amount out.")
    return replace(row, lines=tuple(lines), amount=debits)


async def _account_meant(books: Books, given: str | None) -> Account:
    if given:
        return await ACCOUNTS.find_live(books, given)
    accounts = [each for each in await ACCOUNTS.all(books) if each.active and each.subtype in MONEY_SUBTYPES]
    if len(accounts) != 1:
        raise InvalidInput(
            f"accountId is required: which of {', '.join(each.name for each in accounts[:20]) or 'the accounts'} "
            "did the money move through? For a journal entry, give only lines, each with itemType."
        )
    return accounts[0]


async def _direction_implied(books: Books, args: CreateTransaction) -> Direction:
    named = [line.category_account_id for line in args.lines] or [args.category_account_id]
    types = {(await ACCOUNTS.find(books, each)).account_type if each else None for each in named}
    if types not in ({"income"}, {"expense"}) or any(line.item_type for line in args.lines):
        raise InvalidInput("direction is required: deposit for money in, withdrawal for money out.")
    return "DEPOSIT" if types == {"income"} else "WITHDRAWAL"


def _in_or_out(row: Transaction) -> str:
    return "money into" if row.direction == "DEPOSIT" else "money out of"
