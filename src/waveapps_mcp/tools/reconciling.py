"""Reconciling a bank statement, and settling invoices from a deposit."""

import hashlib
from collections.abc import Callable
from dataclasses import fields, replace

from pydantic import Field

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_payments import Method
from waveapps_mcp.books.steps import Undo
from waveapps_mcp.books.transaction_reads import get_transaction
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.text import camel_case
from waveapps_mcp.core.views import Json, shown
from waveapps_mcp.jobs.deposits import Terms, deposit_of, plan_match, suggest_invoices
from waveapps_mcp.jobs.importing import plan_import, remember, sort_lines
from waveapps_mcp.jobs.reconciliation_report import NO_TICK, Report, Section
from waveapps_mcp.jobs.reconciling import Correction, check_signs, compare, read_for, statement_account, with_closing
from waveapps_mcp.statements.model import DateOrder, DecimalMark, Direction, FeeTreatment, ReadOptions
from waveapps_mcp.statements.reader import load
from waveapps_mcp.tools.arguments import Arguments, Creating, Day, Id, Name, NonNegative, Number, Positive, described
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.results import as_text

MOST_INVOICES = 50
ONE_SECTION_BYTES = 30_000
# Matches are the bulk of a statement and need nothing done, so they are only counted until asked for.
SECTION_BYTES: dict[Section, int] = {
    "missing": 9_000,
    "doubtful": 7_000,
    "fitsInvoices": 6_000,
    "awaitingFeed": 2_500,
    "booksOnly": 4_000,
    "timing": 2_000,
    "matched": 0,
    "skipped": 1_000,
}
_ADVICE: dict[Section, str] = {
    "missing": "Lines are added without sales tax. Where one has usualTax, offer wave_update_transactions to set it.",
    "doubtful": "Ask about each doubtful line, then repeat this call with its correction, or with notTransactionIds.",
    "fitsInvoices": "Check each invoice fit with the person. If a deposit pays none, correct its line with add.",
    "awaitingFeed": "The bank feed should bring awaitingFeed. includeAwaitingFeed adds them now, and may double them.",
}


class LineCorrection(Arguments):
    line: Id
    transaction_ids: list[Id] = Field(default_factory=list)
    not_transaction_ids: list[Id] = Field(default_factory=list)
    add: bool = described("Though it fits an invoice, awaits the feed or seems a transfer", False)
    category_account_id: Id | None = None

    async def resolved(self, books: Books) -> Correction:
        if not self.model_fields_set - {"line"}:
            raise InvalidInput(f"The correction of line {self.line[:80]} says nothing. Give one of its other fields.")
        category = await ACCOUNTS.find_live(books, self.category_account_id) if self.category_account_id else None
        return Correction(self.line, self.transaction_ids, self.not_transaction_ids, self.add, category)


class ReconcileStatement(Creating):
    account_id: Id
    path: Name | None = None
    text: str | None = described("The file's whole text, if it has no path", None)
    closing_balance: Number | None = described("If the file has none. Owed on a card is positive", None)
    closing_date: Day | None = None
    corrections: list[LineCorrection] = Field(default_factory=list)
    include_awaiting_feed: bool = False
    show: Section | None = described("Only list this section, from offset", None)
    offset: int = Field(0, ge=0)
    date_order: DateOrder | None = described("This and the rest: only when an error asks", None)
    year: int | None = None
    decimal_mark: DecimalMark | None = None
    positive_is: Direction | None = None
    fees: FeeTreatment | None = None
    date_column: Name | None = None
    description_column: Name | None = None
    amount_column: Name | None = None
    out_column: Name | None = None
    in_column: Name | None = None
    balance_column: Name | None = None
    sheet: Name | None = None
    file_account: Name | None = None

    def source(self, books: Books) -> bytes | str:
        if self.text is not None:
            self.refuse("path", because="with text")
            return self.text
        if self.path is None:
            raise InvalidInput("Give the statement's path or, for a file attached to the chat, its whole text.")
        return load(books.files.locate(self.path))

    def options(self, currency: str) -> ReadOptions:
        given = {each.name: getattr(self, each.name, None) for each in fields(ReadOptions)}
        return replace(ReadOptions(**given), account=self.file_account, currency=currency)

    def fingerprint(self, tool: str, books: Books) -> str:
        source = self.source(books)
        content = hashlib.sha256(source).hexdigest() if isinstance(source, bytes) else ""
        return super().fingerprint(f"{tool} {content}", books)


@tool("bookkeeping", Effect.CREATE, undo=Undo.EXACT, essential=True)
async def wave_reconcile_statement(books: Books, args: ReconcileStatement) -> Plan:
    """Match a bank or card statement (CSV, XLSX, OFX, PDF) to an account, prove its closing balance, and add the
    missing lines as one change, never twice. Matches are remembered; corrections change them.
    """
    plan, _ = await reconcile(books, args, _spelt)
    return plan


async def reconcile(books: Books, args: ReconcileStatement, spell: Callable[[str], str]) -> tuple[Plan, Report]:
    """`spell` names an option of the file's reader as the caller would give it."""
    if args.closing_balance is None:
        args.refuse("closing_date", because="without closingBalance")
    if args.offset and not args.show:
        args.refuse("offset", because="without show")
    account = await statement_account(books, args.account_id)
    corrections = [await each.resolved(books) for each in args.corrections]
    statement = await read_for(books, account, args.source(books), args.options(account.currency), spell)
    statement = with_closing(statement, account, args.closing_balance, args.closing_date)
    found = await compare(books, account, statement, corrections)
    await check_signs(books, found, spell)
    sorted_ = await sort_lines(books, found, corrections, despite_feed=args.include_awaiting_feed)
    plan = Plan(f"Only {args.show} is listed.") if args.show else plan_import(books, found, sorted_)
    if not args.dry_run:
        remember(books, found, sorted_)
    told = Report(found, sorted_, books.id)
    return replace(plan, result=_result(told, args), findings=told.findings() if plan.rows else None), told


def _spelt(option: str) -> str:
    return {"account": "fileAccount", "currency": "accountId, by its currency,"}.get(option) or camel_case(option)


def _result(told: Report, args: ReconcileStatement) -> Json:
    account, sections = told.found.account, told.sections()
    result: Json = {
        "account": account.ref,
        "currency": account.currency,
        "period": told.found.period,
        "balance": told.balance(),
        "counts": {"lines": len(told.found.statement.lines), "toAdd": len(told.sorted_.new)}
        | {name: len(rows) for name, rows in sections.items()},
    }
    more = []
    for name, budget in ({args.show: ONE_SECTION_BYTES} if args.show else SECTION_BYTES).items():
        rows = _within(budget, sections[name][args.offset :], account.currency)
        if rows or args.show:
            result[name] = rows
        if budget and (end := args.offset + len(rows)) < len(sections[name]):
            more.append(f"show={name} offset={end}")
    advice = [text for name, text in _ADVICE.items() if name in result]
    onward = f"For more rows: {'; '.join(more)}." if more else None
    return result | {"advice": " ".join([*advice, NO_TICK]), "next": onward}


def _within(budget: int, rows: list[Json], currency: str) -> list[Json]:
    for count, row in enumerate(rows):
        if budget <= 0:
            return rows[:count]
        budget -= len(as_text(shown(row, currency)).encode())
    return rows


class MatchDeposit(Creating):
    transaction_id: Id | None = None
    amount: Positive | None = described("Finds a recent deposit, instead of its id", None)
    invoice_ids: list[Id] = described(
        "Leave out for suggestions. The last may be part-paid", [], max_length=MOST_INVOICES
    )
    fee: NonNegative | None = described("Default: the shortfall, if small", None)
    fee_account_id: Id | None = None
    payment_method: Method = "bank_transfer"


@tool("bookkeeping", Effect.DELETE, undo=Undo.RECREATES, essential=True)
async def wave_match_deposit(books: Books, args: MatchDeposit) -> Plan:
    """Settle invoices from a deposit already in the books, less any fee. Payments and the fee replace the deposit,
    so the balance is unchanged and income counts once.
    """
    if args.transaction_id:
        deposit = await get_transaction(books, args.transaction_id)
        if args.amount not in (None, deposit.amount.amount):
            raise InvalidInput(f"amount is {args.amount}, but that deposit is {deposit.label}. Give only one of them.")
    elif args.amount:
        deposit = await deposit_of(books, args.amount)
    else:
        raise InvalidInput("Give the deposit's transactionId, or its amount.")
    if not args.invoice_ids:
        args.refuse("fee", "fee_account_id", because="without invoiceIds")
        return await suggest_invoices(books, deposit)
    return await plan_match(books, deposit, Terms(args.invoice_ids, args.fee, args.fee_account_id, args.payment_method))
