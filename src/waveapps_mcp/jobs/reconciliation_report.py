"""A reconciliation as it is told: the verdict on the balance, and a section for each thing that a line can be."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from waveapps_mcp.books.reconciliations import as_printed
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.views import Json
from waveapps_mcp.jobs.deposits import fit_view, matching_call
from waveapps_mcp.jobs.importing import Import
from waveapps_mcp.jobs.reconciling import Comparison, kind_of_account
from waveapps_mcp.statements.matching import Doubt, Match, Missing
from waveapps_mcp.statements.model import BookEntry, StatementLine
from waveapps_mcp.statements.proof import Difference, Proof
from waveapps_mcp.statements.suggestions import InvoiceFit

Section = Literal["missing", "doubtful", "fitsInvoices", "awaitingFeed", "booksOnly", "timing", "matched", "skipped"]

NO_TICK = "Wave's own reconcile tick can't be set through its API. Tick it in Wave if you use it."
_DESCRIPTION_LENGTH = 120
_ALTERED = "It was matched to this, whose amount or account has been changed since."


@dataclass(frozen=True)
class Report:
    found: Comparison
    sorted_: Import
    business_id: str  # For the calls that it offers, which would otherwise go to the default business.

    def sections(self) -> dict[Section, list[Json]]:
        matching, sorted_ = self.found.matching, self.sorted_
        new = [
            self._line(each) | {"category": to.account.name, "why": to.why, "usualTax": to.usual_tax}
            for each, to in sorted_.new
        ]
        return {
            "missing": new + [self._line(each) | {"notAdded": reason} for each, reason in sorted_.held],
            "doubtful": [*map(self._doubt, matching.doubtful), *self._altered()],
            "fitsInvoices": [self._fit(each, fits) for each, fits in sorted_.fit_invoices],
            "awaitingFeed": list(map(self._line, sorted_.awaiting_feed)),
            "booksOnly": list(map(self._entry, matching.books_only)),
            "timing": self._timing(),
            "matched": list(map(self._match, matching.matched)),
            "skipped": [
                {"row": row.row, "page": row.page, "reason": row.reason, "text": row.text[:_DESCRIPTION_LENGTH]}
                for row in self.found.statement.skipped
                if row.reason != "header"
            ],
        }

    def balance(self) -> Json:
        """As the books stood before any import, and signed as a statement prints it."""
        proof, money = self.found.proof, self._printed
        if not proof:
            return {
                "status": "not checked",
                "note": "The file has no closing balance. Give closingBalance to prove it.",
            }
        imported = self.sorted_.adds_by(proof.date)
        causes: dict[str, Decimal] = defaultdict(Decimal)
        for item in proof.items:
            causes[item.cause] += item.amount
        causes["from before the statement"] = proof.carried_in
        status = "proved once the missing lines are added" if imported else "proved"
        return {
            "status": status if proof.difference == imported else "not proved",
            "date": proof.date,
            "statement": money(proof.statement_balance),
            "books": money(proof.book_balance),
            "difference": money(proof.difference),
            "differenceAfterAdding": money(proof.difference - imported) if imported else None,
            "madeUpOf": [{"cause": cause, "amount": money(amount)} for cause, amount in causes.items() if amount],
            "note": self._sign_note(proof),
        }

    def _printed(self, amount: Decimal) -> Money:
        return as_printed(self.found.account, self.found.money(amount))

    def _sign_note(self, proof: Proof) -> str | None:
        if proof.carried_in and proof.carried_in == 2 * proof.statement_balance:
            return "The closing balance has the wrong sign: what a card owes is positive, and an overdraft negative."
        is_card = kind_of_account(self.found.account) == "card"
        return "These figures are what is owed, so a purchase adds to them." if is_card else None

    def findings(self) -> str:
        """The same for two calls that found the same. Lines that were added and then deleted are a new finding."""
        added_before = [self.found.memory.matches.get(each.key) for each, _ in self.sorted_.new]
        return hashlib.sha256(repr((self.sections(), self.balance(), added_before)).encode()).hexdigest()

    def _line(self, each: Missing | Doubt | Match) -> Json:
        line = each.line
        return {"line": each.key} | self._movement(line)

    def _entry(self, entry: BookEntry) -> Json:
        return {"id": entry.id} | self._movement(entry)

    def _movement(self, each: StatementLine | BookEntry | Difference) -> Json:
        description = each.description[:_DESCRIPTION_LENGTH]
        return {"date": each.date, "amount": self.found.money(each.amount), "description": description}

    def _match(self, match: Match) -> Json:
        return self._line(match) | {"by": match.basis, "transactions": list(map(self._entry, match.entries))}

    def _doubt(self, doubt: Doubt) -> Json:
        candidates = [{"transactions": list(map(self._entry, unit))} for unit in doubt.candidates]
        settle = _correcting(doubt.key, transactionIds=[entry.id for entry in doubt.candidates[0]])
        return self._line(doubt) | {"reason": doubt.reason, "candidates": candidates, "settle": [settle]}

    def _altered(self) -> Iterable[Json]:
        for each in self.found.matching.missing:
            if rows := self.found.altered.get(each.key):
                now = [
                    {"id": row.id, "date": row.date, "amount": row.signed, "description": row.description}
                    | {"account": row.account and row.account.name}
                    for row in rows
                ]
                advice = "Put it right with wave_update_transaction or, if it is not this line, make the call."
                settle = _correcting(each.key, notTransactionIds=[row.id for row in rows])
                details = {"reason": _ALTERED, "candidates": [{"transactions": now}], "advice": advice}
                yield self._line(each) | details | {"settle": [settle]}

    def _timing(self) -> list[Json]:
        items = self.found.proof.items if self.found.proof else []
        return [
            {"id": item.reference, "cause": item.cause} | self._movement(item)
            for item in items
            if item.cause in ("booked later", "cleared later")
        ]

    def _fit(self, each: Missing | Match, fits: list[InvoiceFit]) -> Json:
        currency, best = self.found.account.currency, fits[0]
        others = [", ".join(invoice.number for invoice in fit.invoices) for fit in fits[1:]]
        is_booked = isinstance(each, Match)
        settle = (
            [matching_call(each.entries[0].id, best, currency)] if isinstance(each, Match) else self._paying(each, best)
        )
        details = {"otherFits": others, "inBooksUncategorised": is_booked or None, "settle": settle}
        return self._line(each) | fit_view(best, currency) | details

    def _paying(self, each: Missing, fit: InvoiceFit) -> list[Json]:
        account, day, money = self.found.account, each.line.date, self.found.money
        paid = {"businessId": self.business_id, "paymentAccountId": account.id, "paymentDate": day}
        calls: list[Json] = [
            {"tool": "wave_record_invoice_payment", "arguments": {"invoiceId": invoice.id, **paid}}
            for invoice in fit.invoices
        ]
        if fit.fee:
            category = self.sorted_.fee_account and self.sorted_.fee_account.name
            fee = {"date": day, "description": f"Fee on {each.line.description[:_DESCRIPTION_LENGTH]}"}
            fee |= {"amount": money(fit.fee).text, "direction": "withdrawal", "accountId": account.id}
            fee |= {"categoryAccountId": category, "businessId": self.business_id}
            calls.append({"tool": "wave_create_transaction", "arguments": fee})
        return calls


def _correcting(key: str, **correction: list[str]) -> Json:
    return {"tool": "wave_reconcile_statement", "arguments": {"corrections": [{"line": key, **correction}]}}
