"""Which tools a caller has. They are listed from a stored file, so that starting up imports none of them."""

import json
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from waveapps_mcp.core.errors import ConfigurationError, NotAllowed, NotFound
from waveapps_mcp.core.settings import Access, Settings

STORED = Path(__file__).with_name("catalogue.json")


@dataclass(frozen=True)
class Listed:
    module: str
    toolset: str
    essential: bool
    definition: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    @property
    def writes(self) -> bool:
        return not self.definition["annotations"]["readOnlyHint"]


class Catalogue:
    def __init__(self, settings: Settings) -> None:
        everything = [Listed(**entry) for entry in json.loads(STORED.read_bytes())]
        self._everything = {listed.name: listed for listed in everything}
        self._enabled = {listed.name: listed for listed in _chosen(everything, settings)}

    def listed(self, access: Access) -> list[Listed]:
        return [listed for listed in self._enabled.values() if access > Access.READ or not listed.writes]

    def input_schema(self, name: str) -> dict[str, Any] | None:
        return self._enabled[name].definition["inputSchema"] if name in self._enabled else None

    def require(self, name: str, access: Access) -> Listed:
        """A tool that isn't listed can't be called."""
        listed = self._everything.get(name)
        if listed is None:
            near = get_close_matches(name[:80], [each.name for each in self.listed(access)], n=1)
            raise NotFound(f"Unknown tool {name[:80]!r}. {f'Did you mean {near[0]}?' if near else 'List the tools.'}")
        if listed.writes and access is Access.READ:
            raise NotAllowed(f"{name} writes, and the access level is read. Only the owner can raise it.")
        if name not in self._enabled:
            raise NotAllowed(f"{name} is switched off. The owner can add {listed.toolset} to WAVE_MCP_TOOLSETS.")
        return listed


def _chosen(everything: list[Listed], settings: Settings) -> list[Listed]:
    asked = settings.environ.get("WAVE_MCP_TOOLSETS", "all").lower().replace(",", " ").split()
    known = ["all", "essentials", *sorted({listed.toolset for listed in everything})]
    if unknown := [name for name in asked if name not in known]:
        raise ConfigurationError(f"WAVE_MCP_TOOLSETS names {unknown[0]!r}. Choose from: {', '.join(known)}.")
    chosen = {
        listed.name
        for listed in everything
        if "all" in asked or listed.toolset in asked or (listed.essential and "essentials" in asked)
    }
    # Errors and staged changes point to these, so they come along.
    writes = any(listed.writes for listed in everything if listed.name in chosen)
    return [
        listed
        for listed in everything
        if listed.name in chosen or listed.name == "wave_whoami" or (writes and listed.toolset == "changes")
    ]
