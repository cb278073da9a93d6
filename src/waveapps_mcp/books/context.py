"""One business's books: what every function in this package is handed."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Protocol

from waveapps_mcp.books.businesses import Business
from waveapps_mcp.books.cache import Cache
from waveapps_mcp.core.files import Files
from waveapps_mcp.wave.client import Wave
from waveapps_mcp.wave.ids import business_gid


class Notebook(Protocol):
    """What we know about these books that Wave has no place for, as JSON values. The journal keeps it."""

    def read(self, topic: str) -> dict[str, Any]: ...

    def get(self, topic: str, key: str) -> Any: ...

    def write(self, topic: str, entries: Mapping[str, Any]) -> None:
        """All or nothing. None removes an entry."""

    def unsettled(self, step_name: str) -> list[tuple[str, dict[str, Any]]]:
        """The steps of that name that have been sent but not read back, each as its change's id and its fields."""

    def last_sent(self, step_name: str) -> dict[str, float]:
        """By record id, the epoch time at which a step of that name last reached Wave, or may have."""


@dataclass(frozen=True)
class Books:
    wave: Wave
    business: Business
    cache: Cache
    notebook: Notebook
    files: Files

    @property
    def id(self) -> str:
        return self.business.id

    @property
    def gid(self) -> str:
        return business_gid(self.id)

    @property
    def currency(self) -> str:
        return self.business.currency

    @property
    def today(self) -> date:
        return self.business.today

    def path(self, *segments: str) -> str:
        """A REST path. A slash inside a segment is spoiled, so that an id can never add to the route."""
        return "".join(f"/{segment.replace('/', ' ')}" for segment in ("businesses", self.id, *segments)) + "/"

    def cache_key(self, noun: str) -> str:
        return f"{self.id}/{noun}"

    async def cached[T](self, noun: str, load: Callable[[Books], Awaitable[T]]) -> T:
        """A write to a record of the kind named `noun` empties this entry."""
        return await self.cache.get(self.cache_key(noun), lambda: load(self))
