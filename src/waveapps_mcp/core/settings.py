"""Settings, all from environment variables. An empty value counts as unset."""

import ipaddress
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit
from uuid import UUID

from waveapps_mcp.core.errors import ConfigurationError


class Access(IntEnum):
    """What an assistant may do without a person. Each level includes those below it."""

    READ = 0
    STAGE = 1
    EDIT = 2
    WRITE = 3

    def __str__(self) -> str:
        return self.name.lower()


def is_loopback(host: str) -> bool:
    host = host.strip("[]").lower()
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Settings:
    environ: Mapping[str, str] = field(repr=False)
    access: Access
    business_id: str | None
    sandbox_url: str | None
    log_level: str
    secret_store: str

    @classmethod
    def from_environ(cls, environ: Mapping[str, str] = os.environ) -> Self:
        given = {name: value.strip() for name, value in environ.items() if value.strip()}
        access = Access[_choice(given, "WAVE_MCP_ACCESS", [str(level) for level in Access], "edit").upper()]
        read_only = _choice(given, "WAVE_MCP_READ_ONLY", ["1", "true", "0", "false"], "0") in ("1", "true")
        return cls(
            environ=given,
            access=Access.READ if read_only else access,
            business_id=_business_id(given.get("WAVE_BUSINESS_ID")),
            sandbox_url=_sandbox_url(given.get("WAVE_MCP_SANDBOX_URL")),
            log_level=_choice(given, "WAVE_MCP_LOG_LEVEL", ["debug", "info", "warn", "error"], "info"),
            secret_store=_choice(given, "WAVE_MCP_SECRET_STORE", ["keyring", "file"], "keyring"),
        )

    def choice(self, variable: str, allowed: Sequence[str], default: str) -> str:
        return _choice(self.environ, variable, allowed, default)

    def path(self, variable: str, default: str) -> Path:
        return Path(self.environ.get(variable, default)).expanduser().absolute()

    @property
    def config_dir(self) -> Path:
        return self.path("WAVE_MCP_CONFIG_DIR", "~/.config/waveapps-mcp")

    @property
    def output_dir(self) -> Path:
        return self.path("WAVE_MCP_OUTPUT_DIR", "~/Downloads/waveapps-mcp")

    def files_dirs(self, *, local: bool) -> list[Path]:
        """Where tools may read. A remote caller gets nothing that the owner didn't name."""
        if listed := self.environ.get("WAVE_MCP_FILES_DIRS"):
            return [Path(folder.strip()).expanduser() for folder in listed.split(os.pathsep) if folder.strip()]
        return [Path.home() / name for name in ("Downloads", "Documents", "Desktop")] if local else []


def _choice(environ: Mapping[str, str], variable: str, allowed: Sequence[str], default: str) -> str:
    value = environ.get(variable, default).lower()
    if value not in allowed:
        raise ConfigurationError(f"{variable} is {value!r}. Set it to one of: {', '.join(allowed)}.")
    return value


def _business_id(value: str | None) -> str | None:
    try:
        return value and str(UUID(value))
    except ValueError:
        raise ConfigurationError(
            "WAVE_BUSINESS_ID is not a UUID. Copy the one that follows next.waveapps.com/ in Wave's address bar."
        ) from None


def _sandbox_url(value: str | None) -> str | None:
    if value is None:
        return None
    try:
        url = urlsplit(value)
        if url.scheme in ("http", "https") and is_loopback(url.hostname or "") and not url.username and url.port != 0:
            return f"{url.scheme}://{url.netloc}"
    except ValueError:
        pass
    raise ConfigurationError(
        "WAVE_MCP_SANDBOX_URL must be a loopback address, such as the one that `waveapps-mcp sandbox` prints."
    )
