"""Failures on demand."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypedDict, Unpack

from .sessions import Sessions
from .traffic import LoggedRequest, check_target
from .wire import Json

Target = str | Callable[[LoggedRequest], bool]


class Timing(TypedDict, total=False):
    after: int  # Matching requests to let through first.
    times: int | None  # How often to strike; None for always.


@dataclass(eq=False)
class Fault:
    kind: str
    on: Target
    detail: Any = None
    after: int = 0
    times: int | None = 1
    seen: int = 0
    hits: int = 0
    reached: threading.Event = field(default_factory=threading.Event)
    released: bool = False

    def strikes(self, request: LoggedRequest) -> bool:
        if self.released or self.hits == self.times:
            return False
        if not (request.matches(self.on) if isinstance(self.on, str) else self.on(request)):
            return False
        self.seen += 1
        if self.seen <= self.after:
            return False
        self.hits += 1
        return True

    def wait(self, timeout: float = 30) -> None:
        """Blocks until the fault has struck; for a hang, until the request is hanging."""
        if not self.reached.wait(timeout):
            raise TimeoutError(f"No request met the {self.kind} fault on {self.on!r}.")

    def release(self) -> None:
        """Ends the fault. A hanging request carries on."""
        self.released = True


class Faults:
    """Each method arms one fault and returns it. It strikes once, unless `after` and `times` say otherwise.

    `on` is "any", "read", "write", a GraphQL field ("transactionPatch", "transactions"), a route ("invoices/*",
    "POST invoices/*/payments", "reports", "graphql/public"), or a function of the logged request.
    """

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._armed: list[Fault] = []

    def lose_request(self, on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """The connection drops, and the request has no effect."""
        return self._arm("lose request", on, None, when)

    def lose_answer(self, on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """The request takes effect, and then the connection drops."""
        return self._arm("lose answer", on, None, when)

    def error_before(self, on: Target = "any", *, status: int = 500, **when: Unpack[Timing]) -> Fault:
        """An error status, with no effect."""
        return self._arm("error before", on, status, when)

    def error_after(self, on: Target = "any", *, status: int = 500, **when: Unpack[Timing]) -> Fault:
        """An error status, although the request took effect."""
        return self._arm("error after", on, status, when)

    def rate_limit(self, on: Target = "any", *, retry_after: int | str | None = 0, **when: Unpack[Timing]) -> Fault:
        """429, with no effect. `retry_after=None` leaves the header out."""
        return self._arm("rate limit", on, retry_after, when)

    def expire_session(self, on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """Every session ends just before the request is looked at."""
        return self.meanwhile(self._sessions.expire, on, **when)

    def meanwhile(self, action: Callable[[], object], on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """Runs `action`, such as an edit made in Wave, just before the request is looked at."""
        return self._arm("meanwhile", on, action, when)

    def refuse(self, on: Target = "write", *, message: str = "Wave refused this.", **when: Unpack[Timing]) -> Fault:
        """A refusal with no effect: inside HTTP 200 on GraphQL, and a 400 on REST."""
        return self._arm("refuse", on, message, when)

    def ignore_write(self, on: Target = "write", **when: Unpack[Timing]) -> Fault:
        """The answer is that of a write that worked, but nothing is stored or sent."""
        return self._arm("ignore write", on, None, when)

    def html_page(self, on: Target = "any", *, status: int = 502, **when: Unpack[Timing]) -> Fault:
        """An HTML error page, with no effect."""
        return self._arm("html page", on, status, when)

    def cut_off(self, on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """The request takes effect, and the connection drops halfway through the body."""
        return self._arm("cut off", on, None, when)

    def oversize(self, on: Target = "any", *, size: int = 100 << 20, **when: Unpack[Timing]) -> Fault:
        """The usual answer after `size` bytes of white space, with no Content-Length."""
        return self._arm("oversize", on, size, when)

    def drop_field(self, name: str, on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """Every key of this name is missing from the answer. Lasts by default."""
        return self.rename_field(name, None, on, **when)

    def rename_field(self, name: str, new_name: str | None, on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """Every key of this name has another in the answer. Lasts by default."""
        return self.rewrite(lambda body: _renamed(body, name, new_name), on, **when)

    def rewrite(self, change: Callable[[Any], object], on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """The JSON answer is replaced by what `change` makes of it. Lasts by default."""
        return self._arm("rewrite", on, change, {"times": None, **when})

    def hang_before(self, on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """The request waits until `release()`. If the client goes away first, it has no effect."""
        return self._arm("hang before", on, None, when)

    def hang_after(self, on: Target = "any", **when: Unpack[Timing]) -> Fault:
        """The request takes effect, and its answer waits until `release()` or until the client goes away."""
        return self._arm("hang after", on, None, when)

    def refuse_public(self, code: str = "FORBIDDEN", **when: Unpack[Timing]) -> Fault:
        """The public endpoint turns a live session away, as FORBIDDEN or UNAUTHENTICATED. Lasts by default."""
        return self._arm("deny", "graphql/public", code, {"times": None, **when})

    def clear(self) -> None:
        for fault in self._armed:
            fault.release()
        self._armed = []

    def striking(self, request: LoggedRequest) -> list[Fault]:
        return [fault for fault in self._armed if fault.strikes(request)]

    def _arm(self, kind: str, on: Target, detail: object, when: Timing) -> Fault:
        if isinstance(on, str):
            check_target(on)
        fault = Fault(kind, on, detail, **when)
        self._armed.append(fault)
        return fault


def _renamed(value: Any, name: str, new_name: str | None) -> Any:
    if isinstance(value, list):
        return [_renamed(entry, name, new_name) for entry in value]
    if not isinstance(value, dict):
        return value
    kept: Json = {key: _renamed(entry, name, new_name) for key, entry in value.items()}
    if name in kept:
        entry = kept.pop(name)
        if new_name:
            kept[new_name] = entry
    return kept
