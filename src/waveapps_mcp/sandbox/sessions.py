"""Web sessions: who is signed in, and until when."""

import secrets
import time
from dataclasses import dataclass

HOUR = 3600.0
IDLE_LIMIT = 8 * HOUR
ABSOLUTE_LIMIT = 18 * HOUR


@dataclass
class Session:
    token: str  # The `waveapps` cookie.
    csrf_token: str  # The `identity-csrftoken` cookie.
    issued: float
    touched: float
    idle_limit: float
    absolute_limit: float
    ended: bool = False


class Sessions:
    def __init__(self) -> None:
        self.issued: list[Session] = []
        self._skipped = 0.0

    def issue(self, idle_limit: float = IDLE_LIMIT, absolute_limit: float = ABSOLUTE_LIMIT) -> Session:
        now = self._now()
        session = Session(secrets.token_hex(15), secrets.token_hex(16), now, now, idle_limit, absolute_limit)
        self.issued.append(session)
        return session

    def expire(self, token: str | None = None) -> None:
        """Ends one session, or every session issued so far."""
        for session in self.issued:
            if token in {None, session.token}:
                session.ended = True

    def live(self, token: str) -> Session | None:
        session, now = next((session for session in self.issued if session.token == token), None), self._now()
        if session is None or session.ended:
            return None
        lapsed = now - session.touched >= session.idle_limit or now - session.issued >= session.absolute_limit
        return None if lapsed else session

    def of(self, authorization: str | None) -> Session | None:
        """The live session that an Authorization header presents."""
        scheme, _, token = (authorization or "").partition(" ")
        return self.live(token) if scheme == "Bearer" else None

    def touch(self, session: Session) -> None:
        """Restarts the idle window. Ordinary calls are not known to, so here only the touch route does."""
        session.touched = self._now()

    def advance(self, seconds: float) -> None:
        """Lets time pass for every session."""
        self._skipped += seconds

    def _now(self) -> float:
        return time.time() + self._skipped
