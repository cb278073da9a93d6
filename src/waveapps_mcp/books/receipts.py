"""Uploading a receipt and attaching it to a transaction."""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import Kind, new_id
from waveapps_mcp.books.steps import Action, Create, Outcome, Receipt, Seen, Step
from waveapps_mcp.books.transaction_rules import require_allowed
from waveapps_mcp.books.transaction_writes import RECONCILED, patch_transaction
from waveapps_mcp.books.transactions import Transaction
from waveapps_mcp.core.errors import InvalidInput, NotDelivered, NotFound, Stale, WaveChanged, WaveRefused
from waveapps_mcp.core.files import read_limited
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave import connection
from waveapps_mcp.wave.ids import gid
from waveapps_mcp.wave.node import Node

MAX_BYTES = 10_000_000  # Ours. Wave's own limit is unknown.
POLLS = 12  # About half a minute.
ATTACH_TRIES = 7

# By content, since a name can say anything.
_SIGNATURES = {
    "application/pdf": rb"(\xef\xbb\xbf)?\s*%PDF-",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG",
    "image/gif": rb"GIF8[79]a",
    "image/tiff": rb"II\*\x00|MM\x00\*",
    "image/heic": rb"(?s:.{4})ftyp(hei[cx]|mif1)",
}
_STILL_PROCESSING = "Wave is still processing the uploaded receipt, so it isn't attached yet."


@dataclass(frozen=True, slots=True)
class Upload:
    id: str
    path: str
    mime_type: str
    size: int
    sha256: str

    @property
    def file_name(self) -> str:
        return Path(self.path).name


def upload_of(books: Books, given_path: str) -> Upload:
    path = books.files.locate(given_path)
    content = read_limited(path, MAX_BYTES)
    for mime_type, signature in _SIGNATURES.items():
        if re.match(signature, content):
            return Upload(new_id(), str(path), mime_type, len(content), hashlib.sha256(content).hexdigest())
    problem = "is not a PDF, JPEG, PNG, GIF, TIFF or HEIC file" if content else "is empty"
    raise InvalidInput(f"{path.name} {problem}. Save the receipt as a PDF or a photo.")


def steps_to_attach(transaction: Transaction, upload: Upload) -> list[Step]:
    require_allowed(transaction, "attachment")
    return [UploadReceipt(upload, transaction), AttachReceipt(transaction, upload.id, upload.file_name)]


class UploadKind(Kind[Upload]):
    """Uploads can't be listed. One that is attached to nothing is in no one's books."""

    name = "upload"
    record = Upload
    can_delete = False

    def label(self, record: Upload) -> str:
        return f"upload of {record.file_name}"

    async def read(self, books: Books, known: Sequence[Upload]) -> list[Upload]:
        found = []
        for upload in known:
            async for _ in _statuses(books, upload.id):
                found.append(upload)
                break
        return found

    async def lookalikes(self, books: Books, drafts: Sequence[Upload]) -> list[list[str]]:
        return [[] for _ in drafts]

    async def create(self, books: Books, draft: Upload) -> str:
        # The folder rule was met when this was planned, and the hash holds any other process to that same content.
        content = read_limited(Path(draft.path), MAX_BYTES)
        if hashlib.sha256(content).hexdigest() != draft.sha256:
            raise Stale(f"{draft.file_name} has changed since the preview, so it was not uploaded. Attach it again.")
        answer = await books.wave.upload(books.path("attachments"), draft.file_name, content, draft.mime_type)
        return answer.id("uuid" if "uuid" in answer.raw else "id")


@dataclass(frozen=True)
class UploadReceipt(Create[Upload]):
    name = "upload receipt"
    repeat_is_harmless = True
    transaction: Transaction

    @property
    def subject(self) -> Transaction:
        """So that nothing is uploaded for a transaction that has changed or gone."""
        return self.transaction

    def preview(self) -> Json:
        file = self.record
        after = {"path": file.path, "type": file.mime_type, "bytes": file.size}
        return {"action": f"Upload {file.file_name} to Wave", "after": after}

    def report(self, outcome: Outcome) -> Json:
        return {}


@dataclass(frozen=True)
class AttachReceipt(Action[Transaction]):
    name = "attach receipt"
    repeat_is_harmless = True
    upload_id: str
    file_name: str

    def preview(self) -> Json:
        warnings = (
            ["The receipt that it has now is replaced, and can't be brought back."] if self.before.receipt else []
        )
        return {"action": f"Attach {self.file_name} to {self.label}", "warnings": warnings}

    def cautions(self) -> list[str]:
        return ["replaces a receipt"] * bool(self.before.receipt) + [RECONCILED] * self.before.reconciled

    async def check(self, books: Books, current: Transaction) -> None:
        async for status in _statuses(books, self.upload_id):
            if status == "success":
                return
        raise NotDelivered(_STILL_PROCESSING)

    async def send(self, books: Books, current: Transaction) -> Receipt:
        attachment = {"id": gid(books.id, "Receipt", self.upload_id), "type": "RECEIPT"}
        async for _ in _tries(ATTACH_TRIES):
            try:
                return Receipt(facts=await patch_transaction(books, current, {"attachment": attachment}))
            except NotFound:  # It wrote nothing, and the sequence stops any second try from writing twice.
                continue
        raise NotDelivered(_STILL_PROCESSING)

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        if outcome.after is None:
            return Seen.CANT_TELL
        return Seen.NOTHING if outcome.after.receipt in (None, outcome.before.receipt) else Seen.DONE


async def _statuses(books: Books, upload_id: str) -> AsyncIterator[str | None]:
    """Each answer that knows the upload. Asking is also believed to start its processing."""
    async for _ in _tries(POLLS):
        try:
            upload = await books.wave.get(books.path("attachments"), {"uuid": upload_id, "type": "RECEIPT"})
        except WaveRefused, WaveChanged:  # Until it is ready, the answer may have any status and shape.
            continue
        yield upload.get("upload_status", Node.text)


async def _tries(count: int) -> AsyncIterator[None]:
    """They back off as retries do, up to 4 s apart."""
    for number in range(count):
        if number:
            await asyncio.sleep(connection.FIRST_PAUSE_SECONDS * min(2**number, 20))
        yield None
