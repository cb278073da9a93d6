"""The steps that replace a deposit with the invoice payments, less a fee, that it stands for.

Wave has no merge that we know of. So the parts are recorded first, and the deposit goes last, once they net to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from waveapps_mcp.books.accounts import ACCOUNTS
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.invoice_payments import RecordPayment, require_payable
from waveapps_mcp.books.invoices import Payment, read_invoices
from waveapps_mcp.books.kinds import kind_of, reading_before_sending
from waveapps_mcp.books.reconciliations import GROUPS_TOPIC, dated
from waveapps_mcp.books.steps import Create, Outcome, Receipt, require_unchanged
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import all_transactions, find_transaction, serial_of
from waveapps_mcp.books.transaction_writes import DeleteTransaction
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.errors import Stale
from waveapps_mcp.core.money import total
from waveapps_mcp.core.views import Json

PARTS_TOPIC = "deposit parts"  # A deposit's id to the payments and fees recorded for it, each with its invoice's id.

_KEPT = "So the deposit was kept, and the account counts this money twice until that is put right or this is undone."


def parts_noted(books: Books, deposit: Transaction) -> dict[str, str | None]:
    """A fee has no invoice. Some may have been deleted since, as by an undo. Refuses while one is in doubt."""
    for name in (PayFromDeposit.name, BookDepositFee.name):
        for change_id, step in books.notebook.unsettled(name):
            if step["turn"]["deposit"]["id"] == deposit.id:
                raise Stale(f"Change {change_id} is part-way through this deposit. Finish it with wave_apply_change.")
    return dict(books.notebook.get(PARTS_TOPIC, deposit.id) or {})


@dataclass(frozen=True)
class Turn:
    """A part's place in the work: its deposit, and the ids of the parts before it, those since deleted included."""

    deposit: Transaction
    earlier: tuple[str, ...]

    async def check(self, books: Books) -> None:
        require_unchanged(self.deposit, await find_transaction(books, self.deposit.id))
        if not parts_noted(books, self.deposit).keys() <= set(self.earlier):
            raise Stale("Another change has begun to match this deposit since the preview.")

    def note(self, books: Books, part_id: str, invoice_id: str | None) -> None:
        parts = books.notebook.get(PARTS_TOPIC, self.deposit.id) or {}
        books.notebook.write(PARTS_TOPIC, {self.deposit.id: parts | {part_id: invoice_id}})


@dataclass(frozen=True)
class PayFromDeposit(RecordPayment):
    name = "pay from deposit"
    turn: Turn
    to_come: tuple[Payment, ...]  # On the first payment, all the others: it is best to stop before anything is written.

    async def check(self, books: Books, current: Any) -> None:
        await self.turn.check(books)
        invoices = {each.id: each for each in await read_invoices(books, (p.invoice_id for p in self.to_come))}
        for payment in self.to_come:
            if payment.invoice_id not in invoices:
                raise Stale(f"Invoice {payment.invoice_number} has been deleted since the preview.")
            require_payable(invoices[payment.invoice_id].row, payment.amount)

    def remember(self, books: Books, outcome: Outcome) -> None:
        self.turn.note(books, outcome.made.id, self.record.invoice_id)

    def report(self, outcome: Outcome) -> Json:
        return {}


@dataclass(frozen=True)
class BookDepositFee(Create[Transaction]):
    name = "book deposit fee"
    turn: Turn

    async def check(self, books: Books, current: Any) -> None:
        await self.turn.check(books)

    def remember(self, books: Books, outcome: Outcome) -> None:
        self.turn.note(books, outcome.made.id, None)

    def report(self, outcome: Outcome) -> Json:
        return {"feeTransactionId": outcome.receipt.made_id}


@dataclass(frozen=True)
class ReplaceDeposit(DeleteTransaction):
    name = "replace deposit"
    payments: tuple[Payment, ...]
    fee_ids: tuple[str, ...]

    def preview(self) -> Json:
        labelled = self.before.notes or any(line.tags for line in self.before.lines if line.item_type == "CREDIT")
        return super().preview() | {
            "action": f"Delete the deposit {self.before.label}, once the new rows are seen to net to it",
            "warnings": [
                "The deposit's link to a bank feed and its receipt, if it has them, can't be restored.",
                *(["The deposit's notes and tags don't pass to the payments."] if labelled else []),
            ],
        }

    async def send(self, books: Books, current: Any) -> Receipt:
        with reading_before_sending():
            rows = await self._replacements(books)
        # Written first, so that a lost answer can't lose it. It counts only once the deposit is gone.
        books.notebook.write(GROUPS_TOPIC, {self.before.id: dated(rows)})
        return await super().send(books, current)

    def report(self, outcome: Outcome) -> Json:
        """The plan's advice was for a match that stops part-way."""
        return super().report(outcome) | {"paymentIds": [payment.id for payment in self.payments], "advice": None}

    async def _replacements(self, books: Books) -> list[Transaction]:
        deposit = self.before
        assert deposit.account
        account = await ACCOUNTS.find(books, deposit.account.id)
        stored = await kind_of(self.payments[0]).read(books, self.payments)
        if changed := [payment for payment in self.payments if payment not in stored]:
            raise Stale(f"The {kind_of(changed[0]).label(changed[0])} has been changed or deleted. {_KEPT}")
        groups = books.notebook.read(GROUPS_TOPIC)
        taken = {row_id for deposit_id, group in groups.items() if deposit_id != deposit.id for row_id in group}
        day = await all_transactions(books, Filter(deposit.date, deposit.date, account=account))
        rows = _rows_of(self.payments, [row for row in day if row.is_payment and row.id not in taken])
        rows += [row for row in day if row.id in self.fee_ids]
        if (net := total((row.amount_on(account) for row in rows), account.currency)) != deposit.amount:
            raise Stale(f"The payments less the fee come to {net} in {account.name}, not {deposit.amount}. {_KEPT}")
        return rows


def _rows_of(payments: Sequence[Payment], rows: list[Transaction]) -> list[Transaction]:
    """Wave doesn't say which row is a payment's, so it is the newest of its amount, by choice naming its invoice."""
    found: dict[str, Transaction] = {}
    for payment in payments:
        number = payment.invoice_number or ""
        if alike := [row for row in rows if row.signed == payment.amount and row.id not in found]:
            row = max(alike, key=lambda row: (number in (row.description or ""), serial_of(row)))
            found[row.id] = row
    return list(found.values())
