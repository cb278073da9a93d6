"""What all records share. A record is a frozen dataclass with `id` first.

Fields that take part in `==` are those that a write sets. What Wave works out (a total, a status, the name behind
an id) is declared with `derived()`, so that a planned record equals the stored one exactly when the write worked.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, dataclass, field, fields
from difflib import get_close_matches
from typing import Any, ClassVar, Protocol

from waveapps_mcp.core.errors import Ambiguous, NotFound
from waveapps_mcp.core.text import folded

MAX_CANDIDATES = 10


class Record(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def id(self) -> str: ...


def derived(default: Any = MISSING, *, shown: bool = True) -> Any:
    """A field that Wave works out."""
    return field(default=default, compare=False, metadata={"shown": shown})


def unshown(default: Any = MISSING) -> Any:
    """A field that writes must carry, but that would only cost bytes in a result."""
    return field(default=default, metadata={"shown": False})


@dataclass(frozen=True, slots=True)
class Ref:
    """One record's mention of another."""

    id: str
    name: str | None = derived(None)


def differing_fields(one: Record, other: Record, also: Iterable[str] = ()) -> list[str]:
    """The written fields, and those named in `also`, in which two versions of a record differ."""
    names = [each.name for each in fields(one) if each.compare and each.name != "id"]
    return [name for name in (*names, *also) if getattr(one, name) != getattr(other, name)]


def pick[R: Record](
    noun: str,
    wanted: str,
    records: Sequence[R],
    names: Callable[[R], Sequence[str | None]],
    *,
    ids: Callable[[R], Iterable[str | None]] = lambda record: (record.id,),
    is_live: Callable[[R], bool] = lambda record: True,
) -> R:
    """The one record that an id or a whole name identifies. A near miss is only ever suggested."""
    key = folded(wanted)
    by_id = [record for record in records if wanted in ids(record)]
    by_name = [record for record in records if any(name and folded(name) == key for name in names(record))]
    # An id must always reach its record, even where another record is named like it.
    found = by_id or [record for record in by_name if is_live(record)] or by_name
    if len(found) == 1:
        return found[0]

    def listed(candidates: Sequence[R]) -> str:
        labels = (f"{' / '.join(filter(None, names(each)))} (id {each.id})" for each in candidates[:MAX_CANDIDATES])
        return "; ".join(labels)

    if found:
        raise Ambiguous(f"{wanted!r} fits {len(found)} {noun} records: {listed(found)}. Give the id of one.")
    known = {folded(name) for record in records for name in names(record) if name}
    near = {name for name in known if key in name} or set(get_close_matches(key, known, n=5))
    similar = [record for record in records if any(name and folded(name) in near for name in names(record))]
    advice = f"Closest: {listed(similar)}. Give an exact name or an id." if similar else "List them to find its id."
    raise NotFound(f"No {noun} has the id or name {wanted!r}. {advice}")
