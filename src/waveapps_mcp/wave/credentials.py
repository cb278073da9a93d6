"""What the wire needs from whoever holds the session."""

from dataclasses import dataclass, field
from typing import Protocol

from waveapps_mcp.core.errors import SignedOut


@dataclass(frozen=True)
class Session:
    token: str = field(repr=False)
    csrf_token: str | None = field(default=None, repr=False)
    business_id: str | None = None  # The default business that was stored with it.


class Credentials(Protocol):
    async def current(self) -> Session:
        """Raises `SignedOut`, saying how to sign in, when there is no session."""

    async def renew(self, rejected: Session) -> Session:
        """A session to use instead of one that Wave rejected. Raises `SignedOut` when there is none to be had."""


@dataclass(frozen=True)
class FixedCredentials:
    """One session, never renewed: for checking a session, and for anything that must never sign in."""

    session: Session

    async def current(self) -> Session:
        return self.session

    async def renew(self, rejected: Session) -> Session:
        raise SignedOut("Wave no longer accepts this session. Run `waveapps-mcp login`.")
