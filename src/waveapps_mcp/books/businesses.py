"""The businesses that a session reaches."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from waveapps_mcp.core.records import unshown
from waveapps_mcp.wave.client import Wave
from waveapps_mcp.wave.node import Node


@dataclass(frozen=True, slots=True)
class Sender:
    email: str
    is_default: bool
    is_verified: bool  # Only a verified address can send.


@dataclass(frozen=True, slots=True)
class Business:
    id: str
    name: str
    currency: str
    is_personal: bool
    is_default: bool
    timezone: str | None
    address: str | None
    city: str | None
    province: str | None
    postal_code: str | None
    country: str | None
    phone: str | None
    website: str | None
    senders: tuple[Sender, ...]
    currency_symbol: str | None = unshown(None)
    currency_name: str | None = unshown(None)

    @property
    def zone(self) -> tzinfo | None:
        """None means this machine's zone, which is all there is to go by when Wave names none."""
        try:
            return ZoneInfo(self.timezone) if self.timezone else None
        except ZoneInfoNotFoundError, ValueError:
            return None

    @property
    def today(self) -> date:
        return datetime.now(self.zone).date()

    def brief(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "currency": self.currency,
            "isPersonal": self.is_personal,
            "isDefault": self.is_default,
        }


async def list_businesses(wave: Wave) -> list[Business]:
    return [_business(node) for node in await wave.get_all("/businesses/", {"include_personal": True})]


async def get_business(wave: Wave, business_id: str) -> Business:
    return _business(await wave.get(f"/businesses/{business_id}/"))


def _business(node: Node) -> Business:
    def name_of(key: str) -> str | None:
        place = node.get(key, Node.child)
        return place.get("name", Node.text) if place else None

    currency = node.child("primary_currency")
    return Business(
        id=node.id(),
        name=node.text("company_name"),
        currency=currency.text("code"),
        currency_symbol=currency.get("symbol", Node.text),
        currency_name=currency.get("name", Node.text),
        is_personal=node.flag("is_personal"),
        is_default=node.flag("is_default_business"),
        timezone=node.get("timezone_id", Node.text),
        address=node.get("address1", Node.text),
        city=node.get("city", Node.text),
        province=name_of("province"),
        postal_code=node.get("postal_code", Node.text),
        country=name_of("country"),
        phone=node.get("phone_number", Node.text),
        website=node.get("website", Node.text),
        senders=tuple(
            Sender(sender.text("email"), sender.flag("default"), sender.flag("verified"))
            for sender in node.get("invoice_sending_emails", Node.children) or []
        ),
    )
