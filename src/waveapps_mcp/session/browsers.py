"""Choosing the browser to sign in with."""

import os
import shutil
import sys
from pathlib import Path

lazy from playwright.async_api import async_playwright

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.session.errors import BadBrowserPath
from waveapps_mcp.session.hints import command, shell_line

_COMMANDS = ["google-chrome", "google-chrome-stable", "microsoft-edge", "chromium", "chromium-browser"]
_MAC_APPS = ["Google Chrome", "Microsoft Edge", "Chromium"]
_WINDOWS_PROGRAMS = [
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
    "Chromium/Application/chrome.exe",
]


async def find_browser(settings: Settings) -> str:
    """The executable: WAVE_MCP_BROWSER_PATH, else an installed Chrome, Edge or Chromium, else Playwright's own."""
    if given := settings.environ.get("WAVE_MCP_BROWSER_PATH"):
        return _configured_browser(given)
    if found := _installed_browser(settings) or shutil.which(await _playwright_browser()):
        return found
    install = shell_line([sys.executable, "-m", "playwright", "install", "chromium"], {})
    raise ConfigurationError(
        f"No Chrome, Edge or Chromium was found. Install one, or run {install}. "
        f"{command(settings, 'paste')} needs no browser."
    )


def silence_playwright() -> None:
    """Call before its first use. These make it print every password and cookie."""
    for variable in ("DEBUG", "DEBUGP", "PWDEBUG"):
        os.environ.pop(variable, None)


def _configured_browser(given: str) -> str:
    if found := shutil.which(Path(given).expanduser()):
        return str(Path(found).absolute())
    raise BadBrowserPath(
        f"WAVE_MCP_BROWSER_PATH is {given}, which is not an executable file. "
        "Set it to a Chrome, Edge or Chromium program, or unset it."
    )


def _installed_browser(settings: Settings) -> str | None:
    places: list[str] = []
    if sys.platform == "darwin":
        folders = [Path("/Applications"), Path.home() / "Applications"]
        places = [f"{folder}/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS for folder in folders]
    elif sys.platform == "win32":
        roots = [os.environ.get(name) for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")]
        places = [str(Path(root, program)) for program in _WINDOWS_PROGRAMS for root in roots if root]
    search_path = settings.environ.get("PATH", os.environ.get("PATH"))
    return next(filter(None, (shutil.which(place, path=search_path) for place in places + _COMMANDS)), None)


async def _playwright_browser() -> str:
    silence_playwright()
    async with async_playwright() as playwright:
        return playwright.chromium.executable_path
