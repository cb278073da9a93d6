"""Asking Wave whether a session works, before it is stored."""

from dataclasses import dataclass, replace

from waveapps_mcp.core.errors import SignedOut
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.wave.client import Wave
from waveapps_mcp.wave.credentials import FixedCredentials, Session


@dataclass(frozen=True)
class CheckedSession:
    session: Session
    businesses: dict[str, str]  # Names by id.


async def check_session(settings: Settings, session: Session, *defaults: str | None) -> CheckedSession:
    """The default business becomes the first of `defaults` that this session can reach."""
    wave = Wave(FixedCredentials(session), settings.sandbox_url)
    try:
        listed = await wave.get_all("/businesses/", {"include_personal": "true"})
    except SignedOut:
        raise SignedOut("Wave doesn't accept that session, so it wasn't stored.") from None
    finally:
        await wave.close()
    businesses = {business.text("id"): str(business.raw.get("company_name") or "") for business in listed}
    default = next((business_id for business_id in defaults if business_id in businesses), None)
    return CheckedSession(replace(session, business_id=default), businesses)
