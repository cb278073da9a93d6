"""All that the sandbox's APIs read and write."""

import copy
import datetime as dt
import itertools
import re
from collections import deque
from dataclasses import dataclass, field
from typing import Self

from .business import Business
from .clock import Clock
from .errors import NotFound
from .records import Record, SalesDocument
from .sessions import Sessions
from .store import decode_id


@dataclass
class Email:
    kind: str  # invoice, reminder, receipt, estimate or statement
    to: list[str]
    subject: str | None
    message: str | None
    sender: str
    record: Record
    cc_myself: bool = False
    attach_pdf: bool = False
    include_attachments: bool = False


@dataclass
class Download:
    """One fetch of a signed PDF link. Header names are lower case."""

    path: str
    headers: dict[str, str]


@dataclass
class User:
    email: str = "owner@demo.example"
    first_name: str = "Demo"
    last_name: str = "Owner"
    created: dt.datetime = dt.datetime(2020, 1, 6, 17, tzinfo=dt.UTC)


@dataclass(eq=False, repr=False)
class World:
    clock: Clock = field(default_factory=Clock)
    url: str = ""
    user: User = field(default_factory=User)
    businesses: list[Business] = field(default_factory=list)
    sessions: Sessions = field(default_factory=Sessions)
    outbox: list[Email] = field(default_factory=list)
    pdf_links: dict[str, SalesDocument] = field(default_factory=dict)
    downloads: deque[Download] = field(default_factory=lambda: deque(maxlen=1000))
    serials: itertools.count[int] = field(default_factory=lambda: itertools.count(3001))
    # How often a new upload is reported as not ready, and then as not found when it is attached.
    upload_polls: int = 0
    upload_not_founds: int = 0

    def business_by_id(self, business_id: str) -> Business:
        for business in self.businesses:
            if business.id == business_id:
                return business
        raise NotFound("Business could not be found.")

    def business_of(self, gid: str) -> Business:
        """The business that a GraphQL id names."""
        match = re.search(r"Business:([0-9a-f-]{36})", decode_id(gid))
        return self.business_by_id(match[1] if match else "")

    def find[R: Record](self, kind: type[R], gid: str) -> tuple[Business, R]:
        business = self.business_of(gid)
        return business, business.require(kind, gid)

    def throwaway_copy(self) -> Self:
        """A world in which a write works and leaves no trace here."""
        twin = copy.copy(self)
        twin.businesses = copy.deepcopy(self.businesses, {id(self.serials): self.serials})
        twin.outbox = []
        return twin
