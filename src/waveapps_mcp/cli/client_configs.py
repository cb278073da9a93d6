"""Where each MCP client keeps its servers, and editing that file without losing anything in it."""

import itertools
import json
import os
import shutil
import sys
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from waveapps_mcp.core.files import write_new

SERVER_NAME = "waveapps"
_SANDBOX, _ACCESS = "WAVE_MCP_SANDBOX_URL", "WAVE_MCP_ACCESS"

# A client starts the server without the shell's environment, and it must still find the stored session.
_CARRIED_VARIABLES = ("WAVE_MCP_CONFIG_DIR", "WAVE_MCP_SECRET_STORE", "WAVE_MCP_BROWSER_PATH", _SANDBOX)
_LINUX_DESKTOP_VARIABLES = ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"]


class Unreadable(Exception):
    """The file can't be changed safely."""


@dataclass(frozen=True)
class ClientConfig:
    path: Path
    servers_key: str
    extras: dict[str, Any] = field(default_factory=dict)

    def snippet(self, entry: dict[str, Any]) -> str:
        return self._text({self.servers_key: {SERVER_NAME: self.extras | entry}})

    def add(self, entry: dict[str, Any]) -> Path | None:
        """Returns the backup, if there was a file and it had to change."""
        path = self.path.resolve()  # A link into someone's dotfiles stays a link.
        try:
            earlier = path.read_bytes() if path.exists() else None
            document = self._parsed(earlier or b"")
            self._merge(document, entry)
            if (content := self._text(document).encode()) == earlier:
                return None
            path.parent.mkdir(parents=True, exist_ok=True)
            backup = None if earlier is None else _write_beside(path, "backup", earlier)
            replacement = _write_beside(path, "new", content)
            if backup:
                shutil.copymode(path, replacement)
            replacement.replace(path)
        except OSError as error:
            raise Unreadable(f"it can't be written ({error.strerror})") from None
        except ValueError as error:
            raise Unreadable(f"it can't be parsed ({error})") from None
        return backup

    def _merge(self, document: Any, entry: dict[str, Any]) -> None:
        """An entry that is there keeps its other settings, such as its own variables."""
        servers = _table(document).setdefault(self.servers_key, {})
        ours = _table(_table(servers).setdefault(SERVER_NAME, {}))
        variables = _table(ours.get("env", {}))
        if _is_trial(ours) and not _is_trial(entry):
            variables.pop(_SANDBOX, None)
            if str(variables.get(_ACCESS)).strip().lower() == "write":  # A free hand with made-up books, not real ones.
                del variables[_ACCESS]
        for key, value in (self.extras | entry).items():
            if key == "env":
                _table(ours.setdefault("env", {})).update(value)
            elif key in entry or key not in ours:
                ours[key] = value

    def _parsed(self, content: bytes) -> Any:
        if self.path.suffix == ".toml":
            return tomlkit.parse(content.decode("utf-8-sig"))
        return json.loads(content) if content.strip() else {}

    def _text(self, document: Any) -> str:
        if self.path.suffix == ".toml":
            return tomlkit.dumps(document)
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def config_of(client: str, environ: Mapping[str, str]) -> ClientConfig:
    home = Path.home()
    applications = {
        "darwin": home / "Library" / "Application Support",
        "win32": Path(environ.get("APPDATA", home / "AppData" / "Roaming")),
    }.get(sys.platform, Path(environ.get("XDG_CONFIG_HOME", home / ".config")))
    stdio = {"type": "stdio"}
    # Codex passes on only the variables that it is told to, and the keyring and the review page need these.
    passed_on = {"env_vars": _LINUX_DESKTOP_VARIABLES} if sys.platform == "linux" else {}
    return {
        "claude-desktop": ClientConfig(applications / "Claude" / "claude_desktop_config.json", "mcpServers"),
        "claude-code": ClientConfig(Path(environ.get("CLAUDE_CONFIG_DIR", home)) / ".claude.json", "mcpServers", stdio),
        "cursor": ClientConfig(home / ".cursor" / "mcp.json", "mcpServers"),
        "vscode": ClientConfig(applications / "Code" / "User" / "mcp.json", "servers", stdio),
        "codex": ClientConfig(
            Path(environ.get("CODEX_HOME", home / ".codex")) / "config.toml", "mcp_servers", passed_on
        ),
    }[client]


def server_entry(environ: Mapping[str, str], *, demo: bool, access: str | None) -> dict[str, Any]:
    """The command is absolute, since clients don't inherit the shell's PATH. It holds no secret."""
    variables = {name: environ[name] for name in _CARRIED_VARIABLES if name in environ}
    if "WAVE_MCP_CONFIG_DIR" in variables:
        variables["WAVE_MCP_CONFIG_DIR"] = str(Path(variables["WAVE_MCP_CONFIG_DIR"]).expanduser().absolute())
    if access:
        variables[_ACCESS] = access
    # -P keeps the folder that the client starts us in off the import path.
    arguments = ["-P", "-m", "waveapps_mcp", "serve", *(["--demo"] if demo else [])]
    return {"command": sys.executable, "args": arguments, **({"env": variables} if variables else {})}


def is_temporary_install() -> bool:
    return f"{os.sep}archive-v" in os.path.realpath(sys.prefix)


def _is_trial(entry: Mapping[str, Any]) -> bool:
    return "--demo" in (entry.get("args") or []) or _SANDBOX in entry.get("env", {})


def _table(value: Any) -> MutableMapping[str, Any]:
    if not isinstance(value, MutableMapping):
        raise Unreadable("it isn't laid out as expected")
    return value


def _write_beside(path: Path, label: str, content: bytes) -> Path:
    names = (path.with_name(f"{path.name}.{label}-{number}") for number in itertools.count(1))
    return next(name for name in names if write_new(name, content))
