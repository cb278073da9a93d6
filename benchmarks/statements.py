"""CPU time to read and to match large statements. Exits 1 if a target is missed."""

import random
import sys
import time
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from statistics import median

from benchmarks.harness import Targets
from waveapps_mcp.statements.matching import match_lines
from waveapps_mcp.statements.model import BookEntry, StatementLine
from waveapps_mcp.statements.reader import read_statement

# How many different amounts there are, whether the books use the bank's words, and whether entries are payments.
SHAPES = {
    "varied amounts": (500_000, True, False),
    "few amounts": (50, True, False),
    "one amount, other words": (1, False, False),
    "payments to add up": (500_000, False, True),
}


def ledger(size: int, amounts: int, same_words: bool, payments: bool) -> tuple[list[StatementLine], list[BookEntry]]:
    rng = random.Random(1)
    payees = ["".join(rng.choices("abcdefghiklmnoprstu", k=8)) for _ in range(400)]
    lines, entries = [], []
    for number in range(size):
        day, payee = date(2025, 1, 1) + timedelta(days=number * 730 // size), rng.choice(payees)
        amount = Decimal(rng.randint(1, amounts)).scaleb(-2)
        lines.append(StatementLine(day, amount, f"POS {payee.upper()} #{number}"))
        booked = amount + 7 if rng.random() < (0.5 if payments else 0.05) else amount
        words = payee if same_words else rng.choice(payees)[::-1]
        entries.append(BookEntry(str(number), day - timedelta(days=rng.randrange(3)), booked, words, payments))
    return lines, entries


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def main() -> int:
    rows, balance = ["Date,Description,Amount,Balance"], Decimal(0)
    for line in ledger(100_000, *SHAPES["varied amounts"])[0]:
        balance -= line.amount
        rows.append(f'{line.date:%m/%d/%Y},{line.description},"{-line.amount:,}","{balance:,}"')
    reading = seconds(partial(read_statement, "\n".join(rows).encode(), "bank"))
    targets = Targets()
    targets.at_most("Read 100,000 lines of CSV", reading, 5, "{:.2f} s")
    for name, shape in SHAPES.items():
        *smalls, large = (seconds(partial(match_lines, *ledger(size, *shape))) for size in (*[10_000] * 3, 100_000))
        small = median(smalls)
        targets.at_most(f"Match 10,000 lines, {name}", small, 2, "{:.2f} s")
        targets.at_most(f"Match 100,000 lines, {name}", large / small, 15, "{:.1f}× as long")
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
