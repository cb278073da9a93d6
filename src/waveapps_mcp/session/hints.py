"""Commands for messages, written so that they work from any directory and reach the same stored session."""

import shlex
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from waveapps_mcp.core.settings import Settings


def command(settings: Settings, *arguments: str) -> str:
    """A server's settings are usually in its client's configuration and not in the person's shell, so they go along."""
    script = Path(sysconfig.get_path("scripts"), "waveapps-mcp.exe" if sys.platform == "win32" else "waveapps-mcp")
    carried = {
        "WAVE_MCP_SANDBOX_URL": settings.sandbox_url,
        "WAVE_MCP_CONFIG_DIR": "WAVE_MCP_CONFIG_DIR" in settings.environ and str(settings.config_dir),
        "WAVE_MCP_SECRET_STORE": settings.environ.get("WAVE_MCP_SECRET_STORE"),
    }
    environ = {name: value for name, value in carried.items() if value}
    return shell_line([str(script) if script.exists() else "waveapps-mcp", *arguments], environ)


def shell_line(words: Sequence[str], environ: Mapping[str, str]) -> str:
    """For PowerShell on Windows, and for a POSIX shell elsewhere."""
    if sys.platform == "win32":
        assignments = [f"$env:{name}={_powershell_text(value)};" for name, value in environ.items()]
        line = " ".join([*assignments, "&", _powershell_text(words[0]), *words[1:]])
    else:
        line = " ".join([*(f"{name}={shlex.quote(value)}" for name, value in environ.items()), shlex.join(words)])
    return f"`{line}`"


def _powershell_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
