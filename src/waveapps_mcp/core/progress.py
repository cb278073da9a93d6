"""The clock and the progress line of the tool call under way, reachable from any depth."""

import math
import time
from contextvars import ContextVar
from dataclasses import dataclass, field

CALL_SECONDS = 48.0  # Clients give up at about 60 s, and we promise an answer within 50.


@dataclass
class Progress:
    deadline: float = field(default_factory=lambda: time.monotonic() + CALL_SECONDS)
    message: str = "Working"
    done: int | None = None
    total: int | None = None


current_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)


def report(message: str, done: int | None = None, total: int | None = None) -> None:
    if progress := current_progress.get():
        progress.message, progress.done, progress.total = message, done, total


def seconds_left() -> float:
    progress = current_progress.get()
    return progress.deadline - time.monotonic() if progress else math.inf
