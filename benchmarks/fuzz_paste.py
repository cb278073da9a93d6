"""Fuzzes the parser behind `waveapps-mcp paste`: `uv run python benchmarks/fuzz_paste.py --seconds 60`.

A paste that is only untidy must give its tokens exactly. A mangled one must give values that are fit for a header,
or a refusal that quotes no token. Neither may crash or take long.
"""

import argparse
import random
import string
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.session.copied import FORMS, copied
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.session.pasted import MAX_PASTE_LENGTH, parse_paste

SLOW_CPU_SECONDS = 2.0
FRAGMENTS = [
    *"\"'`^\\;,:=()[]{}\n\r\t \x00\x1b…\u202e\ud800é",
    *("authorization", "Bearer ", "waveapps=", "x-csrftoken", "curl ", "https://", '^"', "-Uri ", "invalidated"),
]


def random_token(chance: random.Random) -> str:
    alphabet = string.ascii_letters + string.digits + chance.choice(["", "._-", "._~+/=-"])
    return "".join(chance.choices(alphabet, k=chance.choice([16, 30, 64, 900, 4096])))


def untidy(text: str, chance: random.Random) -> str:
    """What editors, terminals and chat programs do to a paste without changing its meaning."""
    if chance.random() < 0.3:
        text = text.replace("authorization", chance.choice(["Authorization", "AUTHORIZATION"]))
    if chance.random() < 0.2:
        text = text.replace('"', "”").replace("'", "’")
    if chance.random() < 0.2:
        text = text.replace(" ", "\xa0")
    if chance.random() < 0.2:
        at = chance.randrange(len(text))
        text = f"{text[:at]}\u200b{text[at:]}"
    text = chance.choice(["", " ", "\ufeff", "\n", "\n\n"]) + text + chance.choice(["", "\n", " \n\n"])
    return text.replace("\n", chance.choice(["\n", "\r\n", "\r"]))


def mangled(text: str, chance: random.Random) -> str:
    for _ in range(chance.randint(1, 6)):
        start = chance.randint(0, len(text))
        end = start + chance.choice([0, 0, 1, 10, 200])
        fragment = "".join(chance.choices(FRAGMENTS, k=chance.randint(0, 3)))
        repeats = MAX_PASTE_LENGTH // 50 if chance.random() < 0.002 else 1
        text = text[:start] + fragment * repeats + text[end:]
    return text


def run_case(seed: int) -> str | None:
    """What went wrong, if anything did."""
    chance = random.Random(seed)
    form, token, csrf_token = chance.choice(list(FORMS)), random_token(chance), random_token(chance)
    clean = copied(form, token, csrf_token)
    intact = chance.random() < 0.4
    try:
        pasted = parse_paste(untidy(clean, chance) if intact else mangled(clean, chance))
    except InvalidInput as error:
        if intact or token[:12] in str(error) or csrf_token[:12] in str(error):
            return f"seed {seed} ({form}): refused with: {error}"
        return None
    except Exception as error:
        return f"seed {seed} ({form}): {error!r}"
    found = (pasted.token, pasted.csrf_token)
    if intact and found != (token, csrf_token if csrf_token in clean else None):
        return f"seed {seed} ({form}): wrong tokens"
    if not all("!" <= character <= "~" for value in found for character in value or ""):
        return f"seed {seed} ({form}): a value that can't go in a header"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0, help="the first case's seed")
    options = parser.parse_args()
    stop_at, seed, failures, slowest = time.monotonic() + options.seconds, options.seed, [], 0.0
    while time.monotonic() < stop_at:
        started = time.process_time()
        failure = run_case(seed)
        took = time.process_time() - started
        if failure or took > SLOW_CPU_SECONDS:
            failures.append(failure or f"seed {seed}: {took:.1f} s of CPU")
        seed, slowest = seed + 1, max(slowest, took)
    print(*failures[:20], sep="\n", end="\n" if failures else "")
    print(f"{seed - options.seed:,} cases, {len(failures)} failures, slowest {slowest * 1000:.0f} ms of CPU")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
