"""Whether a bank's narration and a description in the books speak of the same thing."""

import re
from functools import lru_cache
from typing import NamedTuple

from waveapps_mcp.statements.payees import payee_key

ALIKE = 0.5
_CHEQUE = re.compile(r"\b(?:check|cheque|chèque|chq|chk)\b\W*(?:no\W*)?0*(\d+)", re.IGNORECASE)
_SAYS_LITTLE = frozenset({"payment", "deposit", "purchase", "debit", "credit", "card", "online", "for", "from"})


class Wording(NamedTuple):
    payee: str
    words: tuple[str, ...]
    numbers: tuple[str, ...]
    cheque: str | None


@lru_cache(maxsize=1 << 18)
def wording(description: str) -> Wording:
    payee = payee_key.__wrapped__(description)  # A large statement would only churn that smaller cache.
    words = tuple(dict.fromkeys(word for word in payee.split() if len(word) > 2 and word not in _SAYS_LITTLE))
    cheque = _CHEQUE.search(description)
    return Wording(payee, words, tuple(re.findall(r"[1-9]\d{2,}", description)), cheque[1] if cheque else None)


def likeness(one: str, other: str) -> float:
    """From 0 to 1. Shared references, such as an invoice number, break ties between payments to one payee."""
    if one == other:
        return 1
    first, second = wording(one), wording(other)
    if first.cheque and second.cheque:
        return float(first.cheque == second.cheque)
    score = 0.0
    if first.payee and first.payee == second.payee:
        score = 0.9
    elif first.words and second.words:
        shorter, longer = sorted((first, second), key=lambda each: len(each.words))
        # Banks cut names short and run their words together.
        run_together = longer.payee.replace(" ", "")
        shared = sum(word in longer.words or (len(word) > 3 and word[:6] in run_together) for word in shorter.words)
        score = 0.8 * (shared / len(shorter.words)) ** 0.5
    return min(1, score + (0.1 if score else 0.3) * any(map(second.numbers.__contains__, first.numbers)))
