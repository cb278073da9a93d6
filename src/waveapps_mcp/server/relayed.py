"""What the gateway tells the server. These headers count only beside the server's token, which no remote client has."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from waveapps_mcp.core.settings import Access

DEFAULT_PORT = 8765
MCP_PATH = "/mcp"
REVIEW_PATH = "/review"
AGENT_HEADER = "x-wave-agent"
OWNER_HEADER = "x-wave-owner"  # How the owner's browser signed in, percent-encoded. It opens the review page.


@dataclass(frozen=True)
class Agent:
    """A remote client, and what the owner granted it. The name is its own claim; the id is the gateway's."""

    id: str
    name: str
    access: Access
    review_url: str

    def to_header(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @classmethod
    def from_header(cls, value: str) -> Self:
        """Raises `ValueError` for anything that the gateway wouldn't have written."""
        match json.loads(value):
            case {"id": str(agent_id), "name": str(name), "access": int(access), "review_url": str(review_url)}:
                return cls(agent_id, name, Access(access), review_url)
        raise ValueError("not an agent")
