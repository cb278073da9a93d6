"""Whether this machine can keep a session and sign in. No path is given, since one can hold the user's name."""

from pathlib import Path

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.session.browsers import find_browser
from waveapps_mcp.session.errors import BadBrowserPath
from waveapps_mcp.session.secrets import KeyringStore, StoreUnavailable, off_loop, open_store


async def check_secret_store(settings: Settings) -> tuple[bool, str]:
    store = open_store(settings)
    in_keyring = isinstance(store, KeyringStore)
    try:
        await off_loop(store.check)
    except StoreUnavailable as error:
        return False, str(error) if in_keyring else "The config folder can't be written. Check WAVE_MCP_CONFIG_DIR."
    return True, "The OS keyring keeps a secret." if in_keyring else "Secrets are in private files, as configured."


async def check_browser(settings: Settings) -> tuple[bool, str]:
    try:
        return True, f"Found {Path(await find_browser(settings)).name}."
    except BadBrowserPath:
        return False, "WAVE_MCP_BROWSER_PATH names no executable file. Correct it, or unset it."
    except ConfigurationError:
        return False, "No Chrome, Edge or Chromium was found. Install one, or sign in with `waveapps-mcp paste`."
