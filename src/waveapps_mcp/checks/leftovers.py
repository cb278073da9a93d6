"""The records that a check has made and has yet to remove. The list is on disk, so it outlives a killed run."""

from pathlib import Path
from typing import Any

import msgspec

from waveapps_mcp.changes.model import Status
from waveapps_mcp.checks.visit import CallFailed, Visit
from waveapps_mcp.core.errors import NotFound
from waveapps_mcp.session.secrets import read_private, write_private

# By the tool that makes a record: the tool that removes it, and its argument for the record's id.
_REMOVALS = {
    "wave_create_invoice": ("wave_delete_invoice", "invoiceId"),
    "wave_duplicate_invoice": ("wave_delete_invoice", "invoiceId"),
    "wave_convert_estimate_to_invoice": ("wave_delete_invoice", "invoiceId"),
    "wave_record_invoice_payment": ("wave_delete_invoice_payment", "paymentId"),
    "wave_create_estimate": ("wave_delete_estimate", "estimateGlobalId"),
    "wave_duplicate_estimate": ("wave_delete_estimate", "estimateGlobalId"),
    "wave_create_customer": ("wave_delete_customer", "customerId"),
    "wave_create_product": ("wave_delete_product", "productId"),
    "wave_create_tag": ("wave_delete_tag", "tagId"),
    "wave_create_transaction": ("wave_delete_transaction", "transactionId"),
}


class _Entry(msgspec.Struct, frozen=True, rename="camel"):
    """It names the change and not the record, so that it can be written before the record exists."""

    tool: str
    change_id: str
    summary: str
    invoice_id: str | None  # Of a payment.


class Leftovers:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.path: Path = visit.runtime.settings.config_dir / f"clean-up-{visit.business.id}.json"

    async def make(self, tool: str, **arguments: Any) -> str:
        """Calls a tool that makes one record, and gives the record's id."""
        change = (await self._visit.call(tool, **arguments, dryRun=True))["change"]
        invoice_id = arguments["invoiceId"] if _REMOVALS[tool][1] == "paymentId" else None
        self._save([*self._entries(), _Entry(tool, change["id"], change["summary"], invoice_id)])
        await self._visit.call("wave_apply_change", changeId=change["id"])
        if made := self._made_by(change["id"]):
            return made
        raise CallFailed(f"{tool} made no record.")

    async def remove_all(self) -> None:
        """Newest first. All are attempted, and those that fail stay on the list."""
        failures = []
        for entry in reversed(self._entries()):
            try:
                await self._remove(entry)
            except CallFailed as error:
                failures.append(f"\n- {entry.summary} ({error})")
            else:
                self._save([other for other in self._entries() if other != entry])
        if failures:
            raise CallFailed(
                f"These are still in the books. The next run tries again, from {self.path}:{''.join(failures)}"
            )

    async def _remove(self, entry: _Entry) -> None:
        engine = self._visit.runtime.engine
        if not self._made_by(entry.change_id) and engine.change(entry.change_id).status is Status.UNKNOWN:
            await self._visit.call("wave_apply_change", changeId=entry.change_id)  # Finds out what became of it.
        if made := self._made_by(entry.change_id):
            tool, argument = _REMOVALS[entry.tool]
            answer = await self._visit.attempt(tool, **{"invoiceId": entry.invoice_id, argument: made})
            if answer.is_error and not isinstance(answer.cause, NotFound):
                raise CallFailed(f"{tool}: {answer.result['error']}")

    def _made_by(self, change_id: str) -> str | None:
        return next((step.made_id for step in self._visit.runtime.journal.steps(change_id) if step.made_id), None)

    def _entries(self) -> list[_Entry]:
        return msgspec.json.decode(read_private(self.path) or "[]", type=list[_Entry])

    def _save(self, entries: list[_Entry]) -> None:
        write_private(self.path, msgspec.json.encode(entries).decode())
