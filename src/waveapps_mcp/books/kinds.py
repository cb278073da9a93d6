"""What the change engine needs to know about one kind of record in order to write it safely."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any, ClassVar
from uuid import uuid4

from waveapps_mcp.books.context import Books
from waveapps_mcp.core.errors import NoAnswer, NotAllowed, NotDelivered
from waveapps_mcp.core.records import Record, differing_fields
lazy from waveapps_mcp.books.steps import Create, Step

PLACEHOLDER_PREFIX = "planned:"


def new_id() -> str:
    """The id of a record that is only planned. Later steps may use it: the engine puts in the real one."""
    return f"{PLACEHOLDER_PREFIX}{uuid4().hex}"


@contextmanager
def reading_before_sending() -> Iterator[None]:
    """Round the reads that a write needs first. If one goes unanswered, the write certainly hasn't happened."""
    try:
        yield
    except NoAnswer as error:
        raise NotDelivered(str(error)) from None


class Kind[R: Record](ABC):
    """Subclassing registers it. `create`, `update` and `delete` each send exactly one writing request."""

    name: ClassVar[str]  # The record's key in results. The journal stores it, so it never changes.
    record: ClassVar[type[Any]]
    watched: ClassVar[tuple[str, ...]] = ()  # Derived fields that previews show, and whose change makes a plan stale.
    assigned: ClassVar[tuple[str, ...]] = ()  # Fields that Wave fills in when a draft has None.
    can_delete: ClassVar[bool] = True

    by_name: ClassVar[dict[str, Kind[Any]]] = {}
    by_record: ClassVar[dict[type[Any], Kind[Any]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        Kind.by_name[cls.name] = Kind.by_record[cls.record] = cls()

    @abstractmethod
    def label(self, record: R) -> str:
        """For a person: `invoice 1042 for Harbour Cafe`."""

    @abstractmethod
    async def read(self, books: Books, known: Sequence[R]) -> list[R]:
        """Up to 100 records as they are now, in as few requests as possible, leaving out those that are gone."""

    async def lookalikes(self, books: Books, drafts: Sequence[R]) -> list[list[str]]:
        """For each draft, the ids of stored records that could be it.

        Asked before a create, and again if its answer is lost: the id that has appeared is then ours. It must never
        miss the created record, so it should match on a few fields that Wave is sure to keep.
        """
        raise self._unsupported("create")

    async def create(self, books: Books, draft: R) -> str:
        """Returns the new id."""
        raise self._unsupported("create")

    async def update(self, books: Books, current: R, wanted: R) -> dict[str, Any] | None:
        """Must keep every field that isn't changing. May return facts for the result."""
        raise self._unsupported("change")

    async def delete(self, books: Books, current: R) -> dict[str, Any] | None:
        """May return facts for the result."""
        raise self._unsupported("delete")

    def recreate(self, record: R) -> Sequence[Step]:
        """The steps that bring a deleted record back under a new id."""
        return [Create(replace(record, id=new_id()))]

    def posting(self, record: R) -> tuple[date, Hashable] | None:
        """The day on which the record posts to the ledger, and what it posts. Closed periods are guarded by this."""
        return None

    def knock_on_days(self, before: R, after: R) -> list[date]:
        """The days of other records whose postings this edit changes too."""
        return []

    def cautions(self, before: R, after: R) -> list[str]:
        """Why this edit needs a person, as phrases such as `changes a customer's email address`."""
        return []

    def losses(self, before: R, after: R | None) -> list[str]:
        """What the edit's request can't carry or, when `after` is None, what re-creating won't bring back."""
        return []

    async def is_in_use(self, books: Books, record: R) -> bool:
        """Whether other records have come to depend on it, so that taking back its creation is a real delete."""
        return False

    def whole_id(self, record: R) -> str:
        """The id of the record that this is part of, as a payment is of its invoice, or else its own."""
        return record.id

    def changes_since(self, then: R, now: R) -> list[str]:
        return differing_fields(then, now, self.watched)

    def _unsupported(self, verb: str) -> NotAllowed:
        return NotAllowed(f"There is no known way to {verb} this {self.name} through Wave's API. Do it in Wave.")


def kind_of(record: Record) -> Kind[Any]:
    return Kind.by_record[type(record)]
