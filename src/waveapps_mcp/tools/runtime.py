"""What a process keeps between calls, and what one call is handed."""

import asyncio
import contextvars
from dataclasses import dataclass, replace
from typing import Self

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.shelf import Shelf
from waveapps_mcp.changes.engine import Engine
from waveapps_mcp.changes.journal import Journal, JournalNotebook
from waveapps_mcp.core.files import Files
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.session.source import SessionSource
from waveapps_mcp.tools.caller import Caller
from waveapps_mcp.wave.client import Wave
from waveapps_mcp.wave.credentials import Credentials


class Runtime:
    """Nothing here touches the disk or the network until it is used."""

    def __init__(self, settings: Settings, credentials: Credentials | None = None) -> None:
        """Given `credentials`, it uses those alone, and never signs in."""
        self.settings = settings
        self.sessions = SessionSource(settings)
        self.wave = Wave(credentials or self.sessions, settings.sandbox_url)
        self.journal = Journal(settings.config_dir)
        self.origin = self.wave.connection.api_origin
        self.shelf = Shelf(
            self.wave,
            settings.business_id,
            lambda business_id: JournalNotebook(self.journal.database, self.origin, business_id),
            Files(settings.files_dirs(local=True), settings.output_dir),
        )
        self.engine = Engine(self.journal, self.origin, self.shelf.open)
        self._keep_alive: asyncio.Task[None] | None = None

    def keep_session_alive(self) -> None:
        if not self._keep_alive:
            work = self.sessions.keep_alive(self.wave.connection)
            self._keep_alive = asyncio.create_task(work, context=contextvars.Context())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        if self._keep_alive:
            self._keep_alive.cancel()
        await self.engine.close()
        await self.sessions.close()
        await self.wave.close()
        self.journal.database.close()


@dataclass
class Call:
    runtime: Runtime
    caller: Caller
    opened: Books | None = None

    async def books(self, business: str | None = None) -> Books:
        settings = self.runtime.settings
        files = Files(settings.files_dirs(local=self.caller.is_local), settings.output_dir)
        self.opened = replace(await self.runtime.shelf.open(business), files=files)
        return self.opened
