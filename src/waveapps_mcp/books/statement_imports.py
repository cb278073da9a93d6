"""The steps that add a statement's lines to the books, and what keeps a line from being added twice.

Much can happen between a preview and its approval. A row that reached Wave meanwhile is found by a fresh read, and
one that another import sent without getting an answer, by the journal.
"""

import math
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import reading_before_sending
from waveapps_mcp.books.reconciliations import (
    IMPORTED_TOPIC,
    Dated,
    StatementBalance,
    account_balance,
    as_printed,
    book_entries,
    clearing_account,
    dated,
    matches_topic,
    rows_around,
)
from waveapps_mcp.books.steps import Create, Outcome, Receipt
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.money import plain
from waveapps_mcp.core.views import Json
from waveapps_mcp.statements.matching import day_and_amount, day_of, match_lines
from waveapps_mcp.statements.model import BookEntry, StatementLine

_AGAIN = "Reconcile the statement again to see what is still missing."


def _seen_topic(account_id: str) -> str:
    """A row, with its date and amount, to the time of the first preview that saw it so."""
    return f"rows seen/{account_id}"


def lines_in_doubt(books: Books, account_id: str, but: Preview | None = None) -> dict[str, str]:
    """Why a line must wait, by day and amount, which two files share even if they word it differently."""
    return {
        day_and_amount(step["key"]): (
            f"Change {change_id} has sent such a line, and it may yet arrive. Finish that with wave_apply_change."
        )
        for change_id, step in books.notebook.unsettled(ImportLine.name)
        if step["look"]["account_id"] == account_id and not (but and step["look"]["at"] == but.at)
    }


def _sighting(entry: BookEntry) -> str:
    return f"{entry.id}/{entry.date}/{plain(entry.amount)}"


@dataclass(frozen=True)
class Preview:
    """One look at an account, which all the lines of an import share."""

    account_id: str
    period: Period
    at: float
    closing: StatementBalance | None = None

    @classmethod
    def of(
        cls,
        books: Books,
        account: Account,
        period: Period,
        entries: Iterable[BookEntry],
        closing: StatementBalance | None,
    ) -> Self:
        now, topic = time.time(), _seen_topic(account.id)
        books.notebook.write(
            topic, dict.fromkeys(set(map(_sighting, entries)) - books.notebook.read(topic).keys(), now)
        )
        return cls(account.id, period, now, closing)

    def arrivals(self, books: Books, entries: Iterable[BookEntry], matches: Mapping[str, Dated]) -> list[BookEntry]:
        """The entries that are new or altered since, bar those matched to other periods' lines."""
        seen = books.notebook.read(_seen_topic(self.account_id))
        elsewhere = {row_id for key, rows in matches.items() if day_of(key) not in self.period for row_id in rows}
        return [each for each in entries if each.id not in elsewhere and seen.get(_sighting(each), math.inf) > self.at]


@dataclass(frozen=True)
class ImportLine(Create[Transaction]):
    name = "import line"
    key: str
    look: Preview
    former_ids: tuple[str, ...] = ()  # What the notebook had for this line at the preview, which no longer counted.
    warnings: tuple[str, ...] = ()

    def preview(self) -> Json:
        return super().preview() | {"warnings": self.warnings}

    @classmethod
    async def obstacles(cls, books: Books, steps: Sequence[Self], made_ids: Collection[str]) -> list[str | None]:
        look, drafts = steps[0].look, [step.record for step in steps]
        lines = [
            StatementLine(draft.date, draft.signed.amount, draft.description or "", row=at)
            for at, draft in enumerate(drafts)
        ]
        account, days = await ACCOUNTS.find(books, look.account_id), sorted(line.date for line in lines)
        rows = await rows_around(books, account, Period(days[0], days[-1]))
        entries = {entry.id: entry for entry in book_entries(rows, account) if entry.id not in made_ids}
        matches = books.notebook.read(matches_topic(account.id))
        twins = {
            at: entries.pop(row_id)
            for at, step in enumerate(steps)
            for row_id in matches.get(step.key, ())
            if row_id in entries and row_id not in step.former_ids
        }
        unmatched = [line for line in lines if line.row not in twins]
        matching = match_lines(unmatched, look.arrivals(books, entries.values(), matches), period=look.period)
        twins |= {match.line.row: match.entries[0] for match in matching.matched}
        twins |= {doubt.line.row: doubt.candidates[0][0] for doubt in matching.doubtful}
        in_doubt = lines_in_doubt(books, account.id, but=look)
        return [
            f"Since the preview it has turned out that {twin.date} {twin.description} may be this line. {_AGAIN}"
            if (twin := twins.get(at))
            else in_doubt.get(day_and_amount(step.key))
            for at, step in enumerate(steps)
        ]

    def remember(self, books: Books, outcome: Outcome) -> None:
        books.notebook.write(matches_topic(self.look.account_id), {self.key: dated([outcome.made])})
        books.notebook.write(IMPORTED_TOPIC, {outcome.made.id: self.look.account_id})

    async def afterwards(self, books: Books, result: Json) -> Json:
        """The proof is read, not assumed: rows may have been left out or refused, and the books may have moved."""
        if not (closing := self.look.closing):
            return {}
        account, planned = await ACCOUNTS.find(books, closing.account_id), result["balance"]
        stated = as_printed(account, closing.balance)
        in_books = as_printed(account, await account_balance(books, account, closing.date))
        before = planned.get("beforeAdding") or {key: planned.get(key) for key in ("books", "difference", "madeUpOf")}
        balance = {
            "status": "proved" if stated == in_books else "not proved",
            "date": closing.date,
            "statement": stated,
            "books": in_books,
            "difference": stated - in_books,
            "beforeAdding": before,
            "note": planned.get("note"),
        }
        return {"balance": balance}


@dataclass(frozen=True)
class OpenClearingAccount(Create[Account]):
    """Another import may have opened it since the preview, and then that one is used."""

    name = "open clearing account"

    def preview(self) -> Json:
        return {"action": f"Create the asset account {self.record.name}, for transfers and card payments"}

    async def send(self, books: Books, current: Any) -> Receipt:
        with reading_before_sending():
            existing = clearing_account(await ACCOUNTS.fresh(books))
        return Receipt(existing.id) if existing else await super().send(books, current)

    def surprises(self, outcome: Outcome) -> list[str]:
        return [] if clearing_account([outcome.made]) else super().surprises(outcome)
