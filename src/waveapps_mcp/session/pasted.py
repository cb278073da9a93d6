"""Finding a session in whatever a person copied from a browser. No message here quotes the text."""

import re
from dataclasses import dataclass, field
from itertools import dropwhile

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.settings import is_loopback
from waveapps_mcp.core.text import visible

MAX_PASTE_LENGTH = 1_000_000
UUID_PATTERN = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

_VALUE = re.compile(r"[A-Za-z0-9._~+/=%:|-]{8,4096}")
# Wider than a value, so that a damaged one is refused whole and not cut at the damage.
_CANDIDATE = r"""([^\s"'`;,\\)]*)"""
_GAP = r"""[\s"'`\\:=,]{1,20}"""
_FLAGS = re.IGNORECASE | re.MULTILINE


def _cookie(name: str) -> re.Pattern[str]:
    """In a Cookie header, in PowerShell's `Cookie("name", "value")`, or in a row of the browser's cookie list."""
    return re.compile(
        rf"""(?:(?:^|(?<=[\s;:"'])){name}=|\(["']{name}["'], ?|^{name}(?:\t|: ?))\\?["']?{_CANDIDATE}""", _FLAGS
    )


_TOKEN_PATTERNS = [
    re.compile(rf"(?:(?<![\w-])authorization{_GAP}|\A[\"']?)bearer[ \t]+{_CANDIDATE}", _FLAGS),
    _cookie("waveapps"),
]
_CSRF_PATTERNS = [
    re.compile(rf"""(?<![\w-])x-csrftoken(?:\\?["']? ?[:=] ?\\?["']?|:?\r?\n){_CANDIDATE}""", _FLAGS),
    _cookie("identity-csrftoken"),
]
_TARGET = re.compile(
    r"""(?:\bcurl(?:\.exe)?|\bfetch\(|-Uri|--url)[^\n]{0,40}?https?://(\[[0-9a-f:]{2,45}\]|[\w.-]{1,255})""", _FLAGS
)
_TYPOGRAPHY = str.maketrans("“”‘’\xa0", "\"\"'' ")


@dataclass(frozen=True)
class Pasted:
    token: str | None = field(default=None, repr=False)
    csrf_token: str | None = field(default=None, repr=False)
    business: str = field(default="", repr=False)  # As typed: see `business_id_in`.


def parse_paste(text: str) -> Pasted:
    """A copied request in any form, cookies by name, or up to three lines: token, CSRF token and business."""
    if len(text) > MAX_PASTE_LENGTH:
        raise InvalidInput("That is over 1 MB. Copy one request, or only the waveapps cookie's value.")
    text = _tidied(text)
    lines = [_unquoted(line) for line in text.rstrip().split("\n")]
    if not (len(lines) == 3 and business_id_in(lines[2])):  # There, a blank first line is a skipped answer.
        lines = list(dropwhile(lambda line: not line, lines))
    _refuse_other_sites(text)
    token = _named("session token", _TOKEN_PATTERNS, text.strip())
    csrf_token = _named("CSRF token", _CSRF_PATTERNS, text.strip())
    first, second, third = [*lines, "", "", ""][:3]
    answers = len(lines) <= 3 and not re.search(r"\s", first + second) and not first.endswith(":")
    if answers:
        token = token or (None if _is_named(first) else _checked("session token", first))
        csrf_token = csrf_token or (None if _is_named(second) else _checked("CSRF token", second))
    elif not token and not csrf_token:
        raise InvalidInput(
            "There is no session token in that. Copy a request to gql.waveapps.com that has an authorization header, "
            "or the value of the waveapps cookie."
        )
    if token and not is_usable(token):
        raise InvalidInput("That browser is signed out of Wave. Sign in there, then copy the value again.")
    return Pasted(token, csrf_token, third if answers else "")


def parse_csrf_token(text: str) -> str | None:
    text = _tidied(text).strip()
    return _named("CSRF token", _CSRF_PATTERNS, text) or _checked("CSRF token", _unquoted(text))


def business_id_in(text: str) -> str | None:
    """The UUID alone, or in an address."""
    found = re.search(rf"(?<![\w-]){UUID_PATTERN}(?![\w-])", text)
    return found[0].lower() if found else None


def is_usable(token: str | None) -> bool:
    return bool(token) and not str(token).startswith("invalidated")


def _tidied(text: str) -> str:
    text = visible(text.replace("\r\n", "\n").replace("\r", "\n")).translate(_TYPOGRAPHY)
    # In Windows cmd a caret escapes the next character.
    return re.sub(r"\^(.)", r"\1", text, flags=re.DOTALL) if '^"' in text or "^\n" in text else text


def _unquoted(line: str) -> str:
    line = line.strip()
    return line[1:-1].strip() if len(line) > 1 and line[0] == line[-1] and line[0] in "\"'" else line


def _refuse_other_sites(text: str) -> None:
    """Checking the token would hand another site's credential to Wave."""
    target = _TARGET.search(text)
    if target and not f".{target[1].lower()}".endswith(".waveapps.com") and not is_loopback(target[1]):
        raise InvalidInput("That request goes to another site. Copy one that goes to gql.waveapps.com.")


def _is_named(line: str) -> bool:
    return any(pattern.search(line) for pattern in _TOKEN_PATTERNS + _CSRF_PATTERNS)


def _named(what: str, patterns: list[re.Pattern[str]], text: str) -> str | None:
    """A header counts before a cookie, since the header is what Wave reads."""
    for pattern in patterns:
        values = set(filter(None, pattern.findall(text)))
        if len(values) > 1:
            raise InvalidInput(f"There are {len(values)} different {what}s in that. Copy a single request.")
        if values:
            return _checked(what, values.pop())
    return None


def _checked(what: str, value: str) -> str | None:
    if value and not _VALUE.fullmatch(value):
        cause = "was cut short (it has an ellipsis)" if "…" in value else "has the wrong length or stray characters"
        raise InvalidInput(f"The {what} {cause}. Copy the whole value again, and nothing else.")
    return value or None
