"""Saved PDFs and exports as MCP resources, for clients that can't open a path on this machine."""

import base64
import hashlib
import secrets
from collections import deque
from dataclasses import dataclass
from urllib.parse import quote

from mcp import MCPError, types

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.files import SavedFile, read_limited
from waveapps_mcp.tools.caller import Caller

REMEMBERED_FILES = 200


@dataclass(frozen=True)
class _Offer:
    file: SavedFile
    digest: bytes
    holder: str | None
    resource: types.Resource


class SavedFiles:
    """An address is only ever looked up, never turned into a path, so nothing else on the disk can be asked for."""

    def __init__(self) -> None:
        self._offers: deque[_Offer] = deque(maxlen=REMEMBERED_FILES)

    def offer(self, file: SavedFile, caller: Caller) -> types.ResourceLink:
        uri = f"wave-file://{secrets.token_hex(8)}/{quote(file.file_name)}"
        resource = types.Resource(uri=uri, name=file.file_name, mime_type=file.mime_type, size=file.bytes)
        self._offers.appendleft(_Offer(file, hashlib.sha256(_content(file)).digest(), _holder(caller), resource))
        return types.ResourceLink(**resource.model_dump(exclude_none=True))

    def listed(self, caller: Caller) -> list[types.Resource]:
        return [offer.resource for offer in self._offers if offer.holder == _holder(caller)]

    def read(self, uri: str, caller: Caller) -> types.BlobResourceContents:
        for offer in self._offers:
            if offer.resource.uri == uri and offer.holder == _holder(caller):
                content = _content(offer.file)
                if content and hashlib.sha256(content).digest() == offer.digest:
                    blob = base64.b64encode(content).decode()
                    return types.BlobResourceContents(uri=uri, mime_type=offer.file.mime_type, blob=blob)
        raise MCPError(
            types.INVALID_PARAMS,
            "No such file: it was moved or changed, or the server has restarted. Call the tool that saved it again.",
        )


def _holder(caller: Caller) -> str | None:
    return caller.client if caller.route == "gateway" else None


def _content(file: SavedFile) -> bytes:
    try:
        return read_limited(file.path, file.bytes)
    except InvalidInput:
        return b""
