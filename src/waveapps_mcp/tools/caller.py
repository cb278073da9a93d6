"""Who is calling, as the transport established it. Nothing in a tool's arguments can change this."""

from dataclasses import dataclass
from typing import Literal

from waveapps_mcp.core.settings import Access


@dataclass(frozen=True)
class Caller:
    client: str
    access: Access
    route: Literal["stdio", "cli", "http", "gateway"]
    review_url: str | None = None  # Where its owner approves changes, when that isn't on this machine.

    @property
    def is_local(self) -> bool:
        return self.route in ("stdio", "cli")

    @property
    def can_approve_by_prompt(self) -> bool:
        """A hosted client's prompt may be answered by anyone who holds its token."""
        return self.route != "gateway"
