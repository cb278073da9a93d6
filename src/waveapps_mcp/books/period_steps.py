"""Closing, lodging and reopening a period, as one step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.closed_periods import TOPIC, Closing, Evidence, closings
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import reading_before_sending
from waveapps_mcp.books.period_fingerprints import (
    Figures,
    Fingerprint,
    figures_of,
    moved_figures,
    read_postings,
    store_fingerprint,
    stored_fingerprint,
)
from waveapps_mcp.books.reconciliations import account_balance, note_statement_balance
from waveapps_mcp.books.report_figures import account_balances
from waveapps_mcp.books.steps import Outcome, Seen, Step, Undo
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import Stale
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.views import Json

_VERBS = {"open": "Reopen", "closed": "Close", "lodged": "Lodge"}


@dataclass(frozen=True)
class SetPeriodStatus(Step):
    """None stands for open. It writes only to the notebook."""

    name = "set_period_status"
    repeat_is_harmless = True
    period: Period
    before: Closing | None
    after: Closing | None
    figures: Figures | None = None  # As previewed, for a new closing. One that is put back has its fingerprint's.
    accounts: tuple[Json, ...] = ()  # Each proof, as shown.
    warnings: tuple[str, ...] = ()

    @property
    def reversal(self) -> Undo:
        return Undo.EXACT

    @property
    def action(self) -> str:
        if self.before and self.after and self.after.status == "closed":
            return f"Mark {self.period} as not lodged"
        return f"{_VERBS[_status(self.after)]} {self.period}"

    def preview(self) -> Json:
        proofs = ["{name} {proof} at {booksBalance} {currency} on {date}".format_map(each) for each in self.accounts]
        return {
            "action": self.action,
            "before": {"status": _status(self.before)},
            "after": {"status": _status(self.after), "accounts": proofs},
            "warnings": self.warnings,
        }

    def cautions(self) -> list[str]:
        return ["changes a period's status"]

    async def check(self, books: Books, current: Any) -> None:
        if (now := closings(books).get(self.period)) != self.before:
            raise Stale(f"Another change has set the status of {self.period} since. It is {_status(now)}.")

    async def send(self, books: Books, current: Any) -> None:
        if self.after and not self.before:
            with reading_before_sending():
                await self._secure(books, self.after)
        await self.check(books, current)  # Again, with nothing awaited between it and the write.
        books.notebook.write(TOPIC, {str(self.period): msgspec.to_builtins(self.after)})

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        return Seen.DONE if closings(books).get(self.period) == self.after else Seen.NOTHING

    def report(self, outcome: Outcome) -> Json:
        return {"status": _status(self.after), "accounts": self.accounts}

    def undo(self, outcome: Outcome, current: Any) -> Sequence[Step]:
        return [replace(self, before=self.after, after=self.before, figures=None, accounts=(), warnings=())]

    async def _secure(self, books: Books, closing: Closing) -> None:
        """The records are read here, not for the preview, because a year of them may take longer than a call has."""
        if self.figures is None:
            await self._require_unmoved(books, closing, stored_fingerprint(books, closing.fingerprint_id).figures)
            return
        postings = await read_postings(books, self.period)
        await self._require_unmoved(books, closing, self.figures)
        store_fingerprint(books, closing.fingerprint_id, Fingerprint(self.figures, postings))
        # So that they still prove the period after a reopening, and the year that it ends.
        for each in closing.evidence:
            if not each.attested:
                note_statement_balance(books, await ACCOUNTS.find(books, each.account_id), each.date, each.balance)

    async def _require_unmoved(self, books: Books, closing: Closing, then: Figures) -> None:
        async def holds(evidence: Evidence) -> bool:
            account = await ACCOUNTS.find(books, evidence.account_id)
            return await account_balance(books, account, evidence.date) == evidence.balance

        balances = await account_balances(books, self.period)
        moved = [each["name"] for each in moved_figures(then, figures_of(balances))]
        # The report has already vouched for a balance in the business's currency on the last day.
        others = [e for e in closing.evidence if (e.date, e.balance.currency) != (self.period.end, books.currency)]
        held = await together(map(holds, others))
        moved += [evidence.account_name for evidence, is_held in zip(others, held, strict=True) if not is_held]
        if moved:
            raise Stale(
                f"{self.period} stays open, because these accounts have changed since it was checked: "
                f"{', '.join(list(dict.fromkeys(moved))[:10])}. Review it, and close it with a new call."
            )


def _status(closing: Closing | None) -> str:
    return closing.status if closing else "open"
