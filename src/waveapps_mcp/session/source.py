"""Where a running server gets its session."""

from waveapps_mcp.core.errors import SignedOut
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.wave.connection import Connection
from waveapps_mcp.wave.credentials import Session


class SessionSource:
    """The `Credentials` of a running server."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    async def current(self) -> Session:
        token = self._settings.environ.get("WAVE_AUTH_TOKEN")
        if not token:
            raise SignedOut("There is no Wave session. Set WAVE_AUTH_TOKEN and WAVE_CSRF_TOKEN.")
        return Session(token, self._settings.environ.get("WAVE_CSRF_TOKEN"))

    async def renew(self, rejected: Session) -> Session:
        raise SignedOut("The Wave session has expired. Set a fresh WAVE_AUTH_TOKEN.")

    async def keep_alive(self, connection: Connection) -> None:
        """Runs for as long as the server does. A session from the environment is left as it is."""
