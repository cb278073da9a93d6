"""All the books that a session reaches, and which of them a caller means."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from waveapps_mcp.books.businesses import Business, list_businesses
from waveapps_mcp.books.cache import Cache
from waveapps_mcp.books.context import Books, Notebook
from waveapps_mcp.core.errors import Ambiguous, NotFound
from waveapps_mcp.core.files import Files
from waveapps_mcp.core.records import pick
from waveapps_mcp.wave.client import Wave
from waveapps_mcp.wave.ids import business_gid

_CACHE_KEY = "businesses"


@dataclass(frozen=True)
class Shelf:
    wave: Wave
    configured_business_id: str | None
    notebook_for: Callable[[str], Notebook]
    files: Files
    cache: Cache = field(default_factory=Cache)

    async def businesses(self) -> list[Business]:
        """Always asks Wave, so it also shows whether the session is alive."""
        return await list_businesses(self.wave)

    async def default_business_id(self) -> str | None:
        return self.configured_business_id or (await self.wave.connection.credentials.current()).business_id

    async def open(self, wanted: str | None = None) -> Books:
        wanted = wanted or await self.default_business_id()
        business = await self.cache.choose(
            _CACHE_KEY, lambda: list_businesses(self.wave), lambda businesses: _meant(wanted, businesses)
        )
        return Books(self.wave, business, self.cache, self.notebook_for(business.id), self.files)


def _meant(wanted: str | None, businesses: Sequence[Business]) -> Business:
    if wanted:
        return pick(
            "business",
            wanted,
            businesses,
            names=lambda business: [business.name],
            ids=lambda business: [business.id, business.id.upper(), business_gid(business.id)],
        )
    # Wave gives nearly everyone personal books, which don't make the choice a real one.
    candidates = [business for business in businesses if not business.is_personal] or businesses
    if not candidates:
        raise NotFound("This Wave account has no business. Create one in Wave first.")
    if len(candidates) > 1:
        listed = "; ".join(f"{business.name} (id {business.id})" for business in businesses)
        raise Ambiguous(f"There are several businesses and no default: {listed}. Ask which, and pass businessId.")
    return candidates[0]
