"""What the owner has let in, clients and their own browsers, and the tokens that stand for each."""

import json
import secrets
import sqlite3
import time
from dataclasses import astuple, dataclass, field, fields, replace
from enum import StrEnum
from typing import Any

from waveapps_mcp.core.settings import Access
from waveapps_mcp_gateway.state import State

_NOTE_USE_SECONDS = 60  # A write to the disk at every call would be most of the gateway's cost.


class Kind(StrEnum):
    CODE = "code"
    ACCESS = "access"
    REFRESH = "refresh"
    BROWSER = "browser"


@dataclass(frozen=True, kw_only=True)
class Grant:
    """A browser's has no client, redirect host or level."""

    id: str = field(default_factory=lambda: secrets.token_hex(4))
    client_id: str | None = None
    name: str
    redirect_host: str | None = None
    access: Access | None = None
    audience: str
    email: str | None  # Of the Google account that approved it. None if it was paired.
    approved_at: float = field(default_factory=time.time)
    last_used_at: float | None = None
    key_id: str | None = None  # Of the signing key behind its tokens' digests.
    disabled_by: str | None = None  # The setting that shut it out when the gateway last started.


@dataclass(frozen=True)
class Token:
    grant: Grant
    expires_at: float
    details: dict[str, Any]

    @property
    def client_id(self) -> str:
        return self.grant.client_id or ""


class Grants:
    def __init__(self, state: State) -> None:
        self._state = state

    def add(self, grant: Grant, kind: Kind, seconds: float, details: dict[str, Any]) -> str:
        """Returns its first token."""
        with self._state.transaction():
            row = astuple(replace(grant, key_id=self._state.key_id))
            self._state.run(f"INSERT INTO grants VALUES ({', '.join('?' * len(row))})", *row)
            return self.issue(grant.id, kind, seconds, details)

    def issue(self, grant_id: str, kind: Kind, seconds: float, details: dict[str, Any]) -> str:
        secret = secrets.token_urlsafe(32)
        row = (self._state.digest(secret), kind, grant_id, time.time() + seconds, json.dumps(details))
        self._state.run("INSERT INTO tokens VALUES (?, ?, ?, ?, 0, ?)", *row)
        return secret

    def find(self, secret: str, kind: Kind) -> Token | None:
        """From the file each time, so that `revoke` in another process counts at once. A spent one is found too."""
        rows = self._state.run(
            "SELECT * FROM tokens JOIN grants ON id = grant_id WHERE digest = ? AND kind = ? AND expires_at > ?",
            *(self._state.digest(secret), kind, time.time()),
        )
        return Token(_grant(rows[0]), rows[0]["expires_at"], json.loads(rows[0]["details"])) if rows else None

    def spend(self, secret: str) -> bool:
        """False if it was spent before."""
        statement = "UPDATE tokens SET spent = 1 WHERE digest = ? AND NOT spent RETURNING 1"
        return bool(self._state.run(statement, self._state.digest(secret)))

    def note_use(self, grant: Grant) -> None:
        if time.time() - (grant.last_used_at or 0) > _NOTE_USE_SECONDS:
            self._state.run("UPDATE grants SET last_used_at = ? WHERE id = ?", time.time(), grant.id)

    def note_disabled(self, grant: Grant, setting: str | None) -> None:
        self._state.run("UPDATE grants SET disabled_by = ? WHERE id = ?", setting, grant.id)

    def stands(self, grant_id: str) -> bool:
        return bool(self._state.run("SELECT 1 FROM grants WHERE id = ?", grant_id))

    def all(self) -> list[Grant]:
        self._state.tidy()
        return [_grant(row) for row in self._state.run("SELECT * FROM grants ORDER BY approved_at")]

    def revoke(self, grant_id: str) -> None:
        """Its tokens go with it."""
        self._state.run("DELETE FROM grants WHERE id = ?", grant_id)


def _grant(row: sqlite3.Row) -> Grant:
    values = {each.name: row[each.name] for each in fields(Grant)}
    values["access"] = None if row["access"] is None else Access(row["access"])
    return Grant(**values)
