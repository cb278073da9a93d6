"""Questions for a person at a terminal, which a script can answer through a pipe, a line for each."""

import codecs
import os
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
lazy import msvcrt
lazy import termios
lazy import tty

from waveapps_mcp.core.errors import InvalidInput

# A paste arrives in one burst, so a line that is followed by this much silence was ended by the person.
QUIET_SECONDS = 0.25
_CONTINUED = (" \\", " ^", " `")


def ask(question: str) -> str:
    """Blank when input has ended."""
    _show(question)
    return _line().strip()


def agrees(question: str, *, default: bool = False) -> bool:
    answer = ask(f"{question} [{'Y/n' if default else 'y/N'}] ").lower()
    return answer in ("y", "yes") if answer else default


def ask_hidden(question: str) -> str:
    """Exactly what was typed, less the line ending. At a terminal, a paste of any length or number of lines.

    `getpass` would cut a long line short, and leave a paste's later lines to be read by the shell.
    """
    if not sys.stdin.isatty():
        _show(question)
        return _line().rstrip("\r\n")
    typed: list[str] = []
    with _unechoed_keys() as keys:
        _show(question)
        while (burst := keys(QUIET_SECONDS if _is_whole(typed) else None)) and _edit(typed, burst):
            pass
    _show("\n")
    return "".join(typed).replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")


def read_piped(max_bytes: int) -> str:
    return _decoded(sys.stdin.buffer.read(max_bytes))


def _is_whole(typed: list[str]) -> bool:
    if not typed or typed[-1] not in "\r\n":
        return False
    last_line = "".join(typed[-4:]).rstrip("\r\n")
    return not last_line.endswith(_CONTINUED)


def _edit(typed: list[str], burst: str) -> bool:
    """False at the end of input."""
    for key in burst:
        if key == "\x03":
            raise KeyboardInterrupt
        if key == "\x04":
            return False
        if key in "\x7f\b":
            del typed[-1:]
        elif key == "\x15":
            typed.clear()
        else:
            typed.append(key)
    return True


@contextmanager
def _unechoed_keys() -> Iterator[Callable[[float | None], str]]:
    """Gives a function that returns the keys pressed so far, waiting up to so many seconds for the first."""
    if sys.platform == "win32":

        def keys(wait: float | None) -> str:
            if wait and not msvcrt.kbhit():
                time.sleep(wait)
            return msvcrt.getwch() if wait is None or msvcrt.kbhit() else ""

        yield keys
    else:
        terminal, decoder = sys.stdin.fileno(), codecs.getincrementaldecoder(sys.stdin.encoding)("replace")

        def keys(wait: float | None) -> str:
            while select.select([terminal], [], [], wait)[0] and (received := os.read(terminal, 65_536)):
                if text := decoder.decode(received):
                    return text
            return ""

        before = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal, termios.TCSANOW)
            yield keys
        finally:
            termios.tcsetattr(terminal, termios.TCSANOW, before)


def _line() -> str:
    if sys.stdin.isatty():
        return sys.stdin.readline()
    _show("\n")
    return _decoded(sys.stdin.buffer.readline(100_000))


def _decoded(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput("The piped text is not UTF-8. Save it as UTF-8, or run this in a terminal.") from None


def _show(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
