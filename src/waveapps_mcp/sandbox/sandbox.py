"""The sandbox as the CLI and tests hold it."""

import datetime as dt
import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Self

from . import seed as demo
from . import serving
from .app import create_app
from .business import Business
from .chart import STANDARD_CHART
from .clock import Clock, Day, as_date
from .gate import Site
from .places import country_currency
from .records import Address
from .sessions import ABSOLUTE_LIMIT, IDLE_LIMIT, Session
from .sign_in import SignIn
from .traffic import LoggedRequest


class Sandbox(Site):
    session: Session  # The one that `env` carries.

    @classmethod
    def blank(cls, today: Day | None = None, latency_ms: float = 0) -> Self:
        """One Canadian business with a standard chart, HST at 13% and no records."""
        sandbox = cls(Clock(as_date(today) if today else None), latency_ms=latency_ms)
        sandbox.session = sandbox.issue_session()
        sandbox.add_business("Juniper Bindery (Demo)").add_tax("HST", "0.13")
        return sandbox

    @classmethod
    def seeded(
        cls,
        seed: int = 0,
        transactions: int | None = None,
        invoices: int | None = None,
        latency_ms: float = 0,
        today: Day | None = None,
    ) -> Self:
        """The demo businesses. `transactions` and `invoices` are the main one's exact sizes."""
        sandbox = cls.blank(today, latency_ms)
        sandbox.session.idle_limit = sandbox.session.absolute_limit = math.inf  # A demo may be left running.
        studio = sandbox.add_business("Cedar Street Studio (Demo)", country="US", timezone="America/Los_Angeles")
        with _without_garbage_collection():
            demo.fill_main(sandbox.business, seed, transactions, invoices)
            demo.fill_us_business(studio, seed)
            demo.fill_personal(sandbox.add_business("Personal (Demo)", personal=True), seed)
        return sandbox

    @contextmanager
    def serve(self, port: int = 0) -> Iterator[Self]:
        """Serves on loopback from a thread. Port 0 picks a free one."""
        with serving.serve(self, create_app(self, self.sign_in), port):
            yield self

    @cached_property
    def sign_in(self) -> SignIn:
        return SignIn()

    @property
    def env(self) -> dict[str, str]:
        """The variables that point a command at this sandbox, signed in."""
        return {
            "WAVE_MCP_SANDBOX_URL": self.url,
            "WAVE_AUTH_TOKEN": self.session.token,
            "WAVE_CSRF_TOKEN": self.session.csrf_token,
            "WAVE_BUSINESS_ID": self.business.id,
        }

    @property
    def business(self) -> Business:
        """The main business."""
        return self.businesses[0]

    @property
    def today(self) -> dt.date:
        """The main business's calendar day. Assigning one fixes it."""
        return self.business.today

    @today.setter
    def today(self, day: Day) -> None:
        self.clock.fixed = as_date(day)

    def add_business(
        self,
        name: str,
        currency: str | None = None,
        *,
        country: str = "CA",
        timezone: str = "America/Toronto",
        personal: bool = False,
    ) -> Business:
        """A business with the standard chart and no sales tax."""
        address = Address("12 Mill Lane", "", "Portwick", {"CA": "CA-ON", "US": "US-OR"}.get(country), country)
        business = Business(name, currency or country_currency(country), address, timezone, self.clock, self.serials)
        business.personal, business.default = personal, not self.businesses
        for account, subtype, system in STANDARD_CHART:
            business.add_account(account, subtype, system=system)
        self.businesses.append(business)
        return business

    def issue_session(self, idle_limit: float = IDLE_LIMIT, absolute_limit: float = ABSOLUTE_LIMIT) -> Session:
        return self.sessions.issue(idle_limit, absolute_limit)

    def expire_session(self, token: str | None = None) -> None:
        """Ends one session, or every session issued so far."""
        self.sessions.expire(token)

    def requests_to(self, target: str) -> list[LoggedRequest]:
        """The logged requests that a fault's `on` would pick."""
        return [request for request in list(self.requests) if request.matches(target)]

    @property
    def writes(self) -> list[LoggedRequest]:
        return self.requests_to("write")


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Seeding makes a million objects that all stay, and the collector would keep walking them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > 300_000:  # One collection of books this large would hold an answer up for a second.
            gc.freeze()
        if was_enabled:
            gc.enable()
