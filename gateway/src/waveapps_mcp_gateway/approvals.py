"""Requests that wait for the owner: a client that wants to connect, or a browser that wants the review page."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from mcp.server.auth.provider import AuthorizationParams
from pydantic import BaseModel, Field

from waveapps_mcp.core.errors import NotAllowed, NotFound
from waveapps_mcp.core.settings import Access
from waveapps_mcp_gateway.levels import DEFAULT_LEVEL, highest
from waveapps_mcp_gateway.state import State

WAIT_SECONDS = 600
_CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ23456789"  # None that look alike, and no vowels to spell a word with.


class Connecting(BaseModel):
    client_id: str
    params: AuthorizationParams

    @property
    def levels(self) -> list[Access]:
        return [level for level in Access if level <= highest(self.params.scopes or [])]

    @property
    def default_level(self) -> Access:
        return min(DEFAULT_LEVEL, self.levels[-1])

    def allow(self, level: Access) -> Access:
        if level not in self.levels:
            raise NotAllowed(f"The client asked for no more than {self.levels[-1]}. Choose that or a lower level.")
        return level


class Approval(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_urlsafe(24))
    name: str
    connecting: Connecting | None = None  # None for a browser.
    return_to: str | None = None  # The part of the review page that a browser was after.
    pairing_code: str | None = None
    visitor: str | None = None  # The digest of a cookie. Only the browser that first opened the page can go on.
    google: dict[str, str] = {}  # The state, nonce and verifier of a sign-in under way.
    access: Access | None = None
    answer: Literal["yes", "no"] | None = None


def new_pairing_code() -> str:
    return "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(4)) for _ in range(2))


class Approvals:
    def __init__(self, state: State) -> None:
        self._state = state

    def add(self, approval: Approval) -> None:
        self._state.tidy()
        row = (approval.id, approval.model_dump_json(), time.time() + WAIT_SECONDS)
        self._state.run("INSERT INTO requests VALUES (?, ?, ?)", *row)

    def get(self, approval_id: str) -> Approval:
        return self._where("id", approval_id)

    def with_google_state(self, state: str) -> Approval:
        return self._where("json_extract(body, '$.google.state')", state)

    def with_code(self, typed: str) -> Approval:
        letters = re.sub(r"[\W_]", "", typed).upper()
        try:
            approval = self._where("json_extract(body, '$.pairing_code')", f"{letters[:4]}-{letters[4:]}")
            if not approval.answer:
                return approval
        except NotFound:
            pass
        raise NotFound(
            f"Nothing is waiting with that code. Check it against the page: a code works once, for "
            f"{WAIT_SECONDS // 60} minutes, and only with the gateway's own WAVE_GATEWAY_STATE_DIR."
        )

    @contextmanager
    def editing(self, approval_id: str) -> Iterator[Approval]:
        """The page and the `approve` command are in different processes, and neither may undo the other's edit."""
        with self._state.transaction():
            approval = self.get(approval_id)
            yield approval
            self._state.run("UPDATE requests SET body = ? WHERE id = ?", approval.model_dump_json(), approval.id)

    def take(self, approval_id: str) -> Approval:
        """Once only."""
        with self._state.transaction():
            approval = self.get(approval_id)
            self._state.run("DELETE FROM requests WHERE id = ?", approval_id)
            return approval

    def _where(self, column: str, value: str) -> Approval:
        rows = self._state.run(f"SELECT body FROM requests WHERE {column} = ? AND expires_at > ?", value, time.time())
        if not rows:
            raise NotFound("This request has expired or was answered already. Start again from your assistant.")
        return Approval.model_validate_json(rows[0]["body"])
