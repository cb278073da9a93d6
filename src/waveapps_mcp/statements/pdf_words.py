"""The words on a PDF's pages, and where they stand.

The parser runs in a process of its own, because a damaged file can make it loop or swell without end.
"""

import faulthandler
import io
import logging
import math
import subprocess
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Any
lazy import resource

import msgspec
lazy import pdfplumber

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.statements.model import too_large

MAX_PAGES = 200
PAGE_SECONDS = 20.0
MAX_MEMORY_BYTES = 1 << 30
_TOO_MANY_PAGES = 3


class Word(msgspec.Struct):
    text: str
    left: float
    right: float
    top: float
    bottom: float


class Page(msgspec.Struct):
    words: list[Word]
    is_scan: bool


def read_pages(data: bytes) -> list[Page]:
    # -P keeps the working directory, which may be the Downloads folder, off the import path.
    parser = subprocess.run([sys.executable, "-P", "-m", __name__, str(PAGE_SECONDS)], input=data, capture_output=True)
    if parser.returncode == _TOO_MANY_PAGES:
        raise too_large(f"has more than {MAX_PAGES} pages")
    if parser.returncode:
        raise InvalidInput(
            "The PDF can't be opened: it is damaged or has a password. Download it again, or export CSV or OFX."
        )
    return msgspec.msgpack.decode(parser.stdout, type=list[Page])


def parse(data: bytes) -> Iterator[Page]:
    with pdfplumber.open(io.BytesIO(data)) as document:
        if len(document.pages) > MAX_PAGES:
            sys.exit(_TOO_MANY_PAGES)
        for page in document.pages:
            words = [
                Word(word["text"], word["x0"], word["x1"], word["top"], word["bottom"])
                for word in pdfplumber.utils.text.extract_words(_without_leaders(page.chars), x_tolerance_ratio=0.15)
                if word["upright"]
            ]
            if not all(math.isfinite(word.left + word.right + word.top + word.bottom) for word in words):
                raise ValueError("A word has no place on the page, so the file is damaged.")
            is_picture = any(image["width"] * image["height"] > page.width * page.height / 2 for image in page.images)
            yield Page(words, is_picture and len(words) < 10)
            page.close()


def _without_leaders(characters: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row of dots would join a description to its amount."""
    runs = (list(run) for _, run in groupby(characters, key=lambda each: each["text"] == "."))
    return [each for run in runs if len(run) < 4 or run[0]["text"] != "." for each in run]


def _main(page_seconds: float) -> None:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    logging.disable()  # The parser warns of every harmless oddity.
    pages = []
    faulthandler.dump_traceback_later(page_seconds, exit=True)
    for page in parse(sys.stdin.buffer.read()):
        pages.append(page)
        faulthandler.dump_traceback_later(page_seconds, exit=True)
    sys.stdout.buffer.write(msgspec.msgpack.encode(pages))


if __name__ == "__main__":
    _main(float(sys.argv[1]))
