"""Limits on what strangers can start."""

import time
from collections import deque

from starlette.requests import Request

WINDOW_SECONDS = 600
MOST_FROM_ONE = 40
MOST_FROM_ALL = 400
RETRY_AFTER = {"Retry-After": str(WINDOW_SECONDS)}


class Limit:
    """One for each address, so that one stranger can't lock the owner out, and one for all, as an address can lie."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, str]] = deque()

    def admits(self, request: Request) -> bool:
        now = time.monotonic()
        while self._recent and self._recent[0][0] < now - WINDOW_SECONDS:
            self._recent.popleft()
        # A tunnel puts the caller's address last.
        forwarded = ",".join(request.headers.getlist("x-forwarded-for")).rpartition(",")[2].strip()[:64]
        source = forwarded or (request.client.host if request.client else "")
        if len(self._recent) >= MOST_FROM_ALL or sum(each == source for _, each in self._recent) >= MOST_FROM_ONE:
            return False
        self._recent.append((now, source))
        return True
