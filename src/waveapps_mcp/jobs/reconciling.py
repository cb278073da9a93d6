"""Matching a bank statement to an account, with what earlier reconciliations and the person's corrections settled."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import partial

from waveapps_mcp.books.accounts import ACCOUNTS, MONEY_SUBTYPES, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.reconciliations import Memory, account_balance, as_printed, book_entries, dated, rows_around
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import Reader, transactions_by_id
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import InvalidInput, NotFound
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.progress import report
from waveapps_mcp.statements.matching import Matching, amount_of, line_keys, match_lines
from waveapps_mcp.statements.model import AccountKind, Balance, BookEntry, ReadOptions, Statement, Unclear, quoted
from waveapps_mcp.statements.payees import payee_key
from waveapps_mcp.statements.proof import Proof, prove_balance
from waveapps_mcp.statements.reader import read_statement
from waveapps_mcp.statements.signs import Precedents
from waveapps_mcp.wave.paging import walk


@dataclass(frozen=True)
class Correction:
    """What a person has said of one line."""

    key: str
    is_ids: Sequence[str] = ()
    is_not_ids: Sequence[str] = ()
    add: bool = False  # Even though it fits an invoice, or may yet come by the feed.
    category: Account | None = None


@dataclass(frozen=True)
class Comparison:
    account: Account
    statement: Statement
    period: Period
    rows: Mapping[str, Transaction]
    entries: Mapping[str, BookEntry]
    matching: Matching
    altered: Mapping[str, list[Transaction]]  # By an unmatched line's key: its former match, edited since.
    proof: Proof | None
    memory: Memory

    def money(self, amount: Decimal) -> Money:
        return Money(amount, self.account.currency)


async def statement_account(books: Books, wanted: str) -> Account:
    account = await ACCOUNTS.find_live(books, wanted)
    if account.subtype not in MONEY_SUBTYPES:
        names = [each.name for each in await ACCOUNTS.all(books) if each.subtype in MONEY_SUBTYPES and each.active]
        raise InvalidInput(f"{account.name} is not a bank or card account. Choose one of: {', '.join(names[:20])}.")
    return account


def kind_of_account(account: Account) -> AccountKind:
    return "card" if account.account_type == "liability" else "bank"


async def read_for(
    books: Books, account: Account, source: bytes | str, options: ReadOptions, spell: Callable[[str], str]
) -> Statement:
    """A bank's file of nothing but positive amounts is unclear, unless the books have each of them as money in."""
    kind = kind_of_account(account)
    report("Reading the statement")
    try:
        return await asyncio.to_thread(read_statement, source, kind, options, spell=spell)
    except Unclear as unclear:
        if unclear.option != "positive_is" or kind != "bank":
            raise
        statement = await read_for(books, account, source, replace(options, positive_is="in"), spell)
        found = await compare(books, account, statement)
        known = {(entry.amount, payee_key(entry.description)) for entry in found.entries.values()}
        matched = {match.line for match in found.matching.matched}
        if all(line in matched or (line.amount, payee_key(line.description)) in known for line in statement.lines):
            return statement
        raise


async def check_signs(books: Books, found: Comparison, spell: Callable[[str], str]) -> None:
    """Asks, rather than add every line the wrong way round, when the books contradict signs that were assumed."""
    lines, account = found.statement.lines, found.account
    if not (found.statement.signs_assumed and found.matching.missing):
        return
    precedents = Precedents(found.entries.values())
    if not precedents.knows_any(lines):
        pages = walk(partial(Reader(books).page, Filter(account=account).for_wave(()), "DATE_DESC"))
        newest = await anext(pages, None)
        precedents = Precedents(book_entries(newest.items if newest else (), account))
    if line := precedents.reversed_line(lines, kind_of_account(account)):
        raise Unclear(
            f"The file's signs may be the other way round: {quoted(line.description)} on {line.date} was read as "
            f"money {'in' if line.amount > 0 else 'out'}, but the books or its wording suggest otherwise. "
            f"Set {spell('positive_is')} to in or out, for what a positive amount in the file is.",
            "positive_is",
        )


def with_closing(statement: Statement, account: Account, printed: Decimal | None, day: date | None) -> Statement:
    """For a balance that the person read off the statement. It is as of the last line, unless a day is given."""
    if printed is None:
        return statement
    given, stated = Money.exact(printed, account.currency), statement.closing
    closing = Balance(as_printed(account, given).amount, day or _period_of(statement).end)
    if stated and stated.date == closing.date and stated.amount != closing.amount:
        in_file = as_printed(account, Money(stated.amount, account.currency))
        raise InvalidInput(
            f"The file's balance on {stated.date} is {in_file}, not {given}. "
            "Leave the closing balance out, or give its date. Money owed on a card is positive."
        )
    return replace(statement, closing=closing)


async def compare(
    books: Books, account: Account, statement: Statement, corrections: Sequence[Correction] = ()
) -> Comparison:
    period, keys = _period_of(statement), set(line_keys(statement.lines))
    _check_corrections(corrections, keys)
    memory = Memory(books, account)
    nearby, balance = await asyncio.gather(
        rows_around(books, account, period), _book_balance(books, account, statement)
    )
    rows = {row.id: row for row in nearby}
    entries = {entry.id: entry for entry in book_entries(nearby, account)}
    # A transaction that was matched and is not nearby may have been moved, rather than deleted.
    named = [row_id for each in corrections for row_id in each.is_ids]
    named += [row_id for key in memory.matches.keys() & keys for row_id in memory.rows_of(key, entries)]
    far = await transactions_by_id(books, [row_id for row_id in named if row_id not in rows])
    rows |= {row.id: row for row in far}
    entries |= {entry.id: entry for entry in book_entries(far, account)}
    for correction in corrections:
        _correct(memory, correction, entries, account)

    report("Matching lines")
    remembered = memory.recall(keys, entries)
    matching = await asyncio.to_thread(match_lines, statement.lines, list(entries.values()), remembered, period)
    used = {entry.id for match in matching.matched for entry in match.entries}
    altered = {
        missing.key: left
        for missing in matching.missing
        if (left := [rows[each] for each in memory.rows_of(missing.key, entries) if each in rows and each not in used])
    }
    memory.matches |= {match.key: dated(match.entries) for match in matching.matched}
    proof = (
        prove_balance(statement.closing, balance.amount, matching)
        if statement.closing and balance is not None
        else None
    )
    return Comparison(account, statement, period, rows, entries, matching, altered, proof, memory)


def _period_of(statement: Statement) -> Period:
    days = [each.date for each in (*statement.lines, statement.opening, statement.closing) if each]
    if not days:
        raise InvalidInput("The statement has no lines and no balance, so there is nothing to reconcile.")
    return Period(min(days), max(days))


async def _book_balance(books: Books, account: Account, statement: Statement) -> Money | None:
    return await account_balance(books, account, statement.closing.date) if statement.closing else None


def _check_corrections(corrections: Sequence[Correction], keys: set[str]) -> None:
    for each in corrections:
        if each.key not in keys:
            raise NotFound(f"This statement has no line {each.key[:80]!r}. Give a `line` from its reconciliation.")
        if each.is_ids and (each.add or each.category or not set(each.is_ids).isdisjoint(each.is_not_ids)):
            raise InvalidInput(f"Line {each.key} can't be both matched to those transactions and not. Choose one.")
    named = Counter(name for each in corrections for name in (each.key, *each.is_ids))
    if twice := [name for name, times in named.items() if times > 1]:
        raise InvalidInput(f"{twice[0][:200]} is in the corrections twice. A line or transaction is matched once.")


def _correct(memory: Memory, correction: Correction, entries: Mapping[str, BookEntry], account: Account) -> None:
    key = correction.key
    if correction.is_not_ids:
        memory.reject(key, correction.is_not_ids, entries)
    if not correction.is_ids:
        return
    if unknown := [row_id for row_id in correction.is_ids if row_id not in entries]:
        raise NotFound(f"{account.name} has no transaction {unknown[0][:200]!r}. Find it with wave_list_transactions.")
    chosen = [entries[row_id] for row_id in correction.is_ids]
    if (found := sum((entry.amount for entry in chosen), Decimal(0))) != amount_of(key):
        raise InvalidInput(
            f"Line {key} is {Money(amount_of(key), account.currency)}, but those transactions come to "
            f"{Money(found, account.currency)}. Correct the books first, with wave_update_transaction."
        )
    memory.confirm(key, chosen, entries)
