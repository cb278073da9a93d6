"""Damage statements at random and read them. Anything but a result or a ConnectorError, or a slow read, is a finding.

Run: uv run python benchmarks/fuzz_statements.py --seconds 60
"""

import argparse
import io
import logging
import random
import signal
import sys
import time
import traceback
import zipfile
from pathlib import Path

from waveapps_mcp.core.errors import ConnectorError, InvalidInput
from waveapps_mcp.statements import pdf_lines, pdf_words
from waveapps_mcp.statements.model import ReadOptions
from waveapps_mcp.statements.reader import read_statement

ROOT = Path(__file__).parents[1]
SLOW_SECONDS = 2
PIECES = [
    *(bytes([byte]) for byte in b'",;\t|\n\r\0-+().<>/ 09'),
    *(text.encode() for text in ("NaN", "1E9", "CR", "€", "−", "²", "٣", "31/02/2026", "Total", "Date", "Balance")),
    *(b"Pending", b"9" * 400, b" " * 3000, b"<STMTTRN>", b"</OFX>", b"Closing balance,1.00\n", b"Date,Amount\n"),
]
ANSWERS = [
    *[{}] * 10,
    *({"date_order": order} for order in ("dmy", "mdy", "ymd")),
    *({f"{name}_column": str(number)} for name in ("date", "amount", "out", "in", "balance") for number in (1, 3)),
    *({"year": 2026}, {"positive_is": "out"}, {"fees": "separate"}, {"currency": "USD"}, {"account": "1"}),
]


def seeds() -> list[bytes]:
    sys.path.insert(0, str(ROOT))
    from tests.statements.test_layouts import LAYOUTS, pdf
    from tests.statements.test_misreadings import BANK, CARD, PDFS
    from tests.statements.test_pdf_designs import DESIGNS

    files = [path.read_bytes() for path in sorted((ROOT / "tests/statements/samples").glob("*.[co][sf][vx]"))]
    files += [source.encode() for source, _ in (BANK | CARD).values()] + [
        pdf(*pages) for pages in (PDFS | DESIGNS).values()
    ]
    return files + [source if isinstance(source, bytes) else source.encode() for *_, source in LAYOUTS.values()]


def mutate(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice((1, 1, 2, 4, 12))):
        at, lines = rng.randrange(len(data) + 1), data.split(b"\n")
        match rng.randrange(6):
            case 0:
                data = data[:at] + data[at + rng.choice((1, 3, 20, 5000)) :]
            case 1 | 2:
                data = data[:at] + rng.choice(PIECES) + data[at + rng.randrange(4) :]
            case 3:
                data = data[:at] + rng.randbytes(1) + data[at + 1 :]
            case 4:
                lines.insert(rng.randrange(len(lines)), rng.choice(lines))
                data = b"\n".join(lines)
            case _:
                data = b"\n".join(line for line in lines if rng.random() < 0.7)
    return data


def mutate_workbook(data: bytes, rng: random.Random) -> bytes:
    """Damage to the archive itself would only ever fail its checksum."""
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            copy.writestr(name, mutate(source.read(name), rng) if rng.random() < 0.15 else source.read(name))
    return file.getvalue()


class TooSlow(BaseException):
    """No Exception, so that nothing on the way takes it for a damaged file."""


def interrupt(*_: object) -> None:
    raise TooSlow


def pages_read_here(data: bytes) -> list[pdf_words.Page]:
    """Starting a process for each PDF would leave time for few. One that loops still goes the real way."""
    try:
        return list(pdf_words.parse(data))
    except TooSlow:
        return pdf_words.read_pages(data)
    except Exception:
        raise InvalidInput("damaged") from None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0, help="the first case; a finding repeats from its own number")
    arguments = parser.parse_args()
    logging.disable()
    pdf_lines.read_pages = pages_read_here
    signal.signal(signal.SIGPROF, interrupt)
    files, findings, case = seeds(), {}, arguments.seed
    deadline = time.monotonic() + arguments.seconds
    while time.monotonic() < deadline:
        rng = random.Random(case)
        data = rng.choice(files)
        data = mutate_workbook(data, rng) if data.startswith(b"PK") else mutate(data, rng)
        signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS, SLOW_SECONDS)  # Cleaning up can loop again.
        try:
            read_statement(data, rng.choice(("bank", "card")), ReadOptions(**rng.choice(ANSWERS)))
        except ConnectorError:
            pass
        except (Exception, TooSlow) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            findings.setdefault(f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}", case)
        signal.setitimer(signal.ITIMER_PROF, 0)
        case += 1
    for finding, first_case in findings.items():
        print(f"case {first_case}: {finding}")
    print(f"{case - arguments.seed} files read, {len(findings)} kinds of finding")
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main())
