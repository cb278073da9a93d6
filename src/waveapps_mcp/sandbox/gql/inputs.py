"""Checks that several mutations make of their input."""

import re
from collections.abc import Callable, Sequence

from ..business import Business
from ..errors import Refused
from ..records import Record
from ..store import usable
from ..wire import Json
from ..world import World

# By name: a function from the input to the fields of the payload. It raises `Refused` to turn the input down.
Mutations = dict[str, Callable[[World, Json], Json]]


def referred[R: Record](books: Business, kind: type[R], gid: str, *path: str, already_used: Sequence[object] = ()) -> R:
    """The record behind a GraphQL id. One that is archived or deleted may stay where it is already used."""
    record = books.by_gid(kind, gid, even_deleted=True)
    if record is None:
        raise Refused(f"{kind.WORD} {gid} does not exist.", *path)
    return record if record in already_used else usable(books, kind, gid, *path)


def not_blank(text: str | None, *path: str) -> str:
    if not text or not text.strip():
        raise Refused("This field may not be blank.", *path)
    return text


def check_email(address: str, *path: str) -> None:
    if not re.fullmatch(r"[^@\s,;]+@[^@\s,;]+\.[^@\s,;]+", address):
        raise Refused("Enter a valid email address.", *path)
