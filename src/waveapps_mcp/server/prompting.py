"""Asking a person, through the client's own prompt, to approve a staged change."""

import asyncio
import secrets
import time
from dataclasses import dataclass
from typing import Any

from mcp import MCPError, types

from waveapps_mcp.changes.model import Change, StoredStep
from waveapps_mcp.changes.reports import parse_row_ranges
from waveapps_mcp.changes.wording import described
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.progress import seconds_left
from waveapps_mcp.server.app import Context
from waveapps_mcp.tools.caller import Caller
from waveapps_mcp.tools.dispatch import Answer

PROMPT_SECONDS = 40.0
FORGET_SECONDS = 600.0
PROMPT_ROWS = 25
FIRST_REPLAYING_VERSION = "2026-07-28"  # From here on a server can't ask: it has the client repeat the call.
_QUESTION = "approval"


@dataclass(frozen=True)
class Asked:
    staged: Answer
    caller: Caller
    at: float


class Prompter:
    def __init__(self) -> None:
        self._open: dict[str, Asked] = {}

    async def ask(
        self, context: Context, caller: Caller, staged: Answer, steps: list[StoredStep]
    ) -> types.InputRequiredResult | set[int] | None:
        """The rows to leave out if the person said yes, None if nobody did, or a question for the client to carry."""
        offered = (context.session.client_capabilities or types.ClientCapabilities()).elicitation
        if not caller.can_approve_by_prompt or offered is None or (offered.url and not offered.form):
            return None
        assert staged.waiting
        message, schema = described(staged.waiting, steps, most_rows=PROMPT_ROWS), _schema(staged.waiting)
        if context.protocol_version >= FIRST_REPLAYING_VERSION:
            now = time.monotonic()
            self._open = {state: asked for state, asked in self._open.items() if now - asked.at < FORGET_SECONDS}
            state = secrets.token_urlsafe(24)
            self._open[state] = Asked(staged, caller, now)
            question = types.ElicitRequest(
                params=types.ElicitRequestFormParams(message=message, requested_schema=schema)
            )
            return types.InputRequiredResult(input_requests={_QUESTION: question}, request_state=state)
        try:
            async with asyncio.timeout(min(PROMPT_SECONDS, seconds_left() - 3)):
                return _approval(await context.session.elicit_form(message, schema, context.request_id))
        except TimeoutError, MCPError:
            return None

    def answered(self, params: types.CallToolRequestParams, caller: Caller) -> tuple[Answer, set[int] | None] | None:
        """For a repeated call that carries an answer. Only a question that we asked this caller counts, once."""
        asked = self._open.pop(params.request_state or "", None)
        if asked is None or asked.caller != caller:
            return None
        in_time = time.monotonic() - asked.at <= PROMPT_SECONDS
        return asked.staged, _approval((params.input_responses or {}).get(_QUESTION)) if in_time else None


def _approval(reply: object) -> set[int] | None:
    if not isinstance(reply, types.ElicitResult) or reply.action != "accept":
        return None
    content = reply.content or {}
    try:
        return parse_row_ranges(str(content.get("leaveOut") or "")) if content.get("approve") is True else None
    except InvalidInput:
        return None


def _schema(change: Change) -> dict[str, Any]:
    properties = {"approve": {"type": "boolean", "title": "Apply this change"}}
    if change.is_batch:
        properties["leaveOut"] = {"type": "string", "title": "Rows to leave out, such as 2, 5-7"}
    return {"type": "object", "properties": properties, "required": ["approve"]}
