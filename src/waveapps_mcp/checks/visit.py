"""Calling tools in one business, as an assistant would, and keeping what went over the wire."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from waveapps_mcp.books.businesses import Business
from waveapps_mcp.checks.shapes import Shapes
from waveapps_mcp.core.errors import ConnectorError, NotDelivered
from waveapps_mcp.core.settings import Access, Settings
from waveapps_mcp.core.views import Json
from waveapps_mcp.session.source import SessionSource
from waveapps_mcp.tools.caller import Caller
from waveapps_mcp.tools.catalogue import Catalogue
from waveapps_mcp.tools.dispatch import Answer, Dispatcher
from waveapps_mcp.tools.runtime import Runtime
from waveapps_mcp.wave.connection import Reply, Request


class CallFailed(ConnectorError):
    """A tool answered with an error. The message may quote the books."""


@dataclass
class Called:
    tool: str
    arguments: Json
    exchanges: list[tuple[Request, Reply]] = field(default_factory=list)
    answer: Answer = field(init=False)


class Visit:
    """Its calls are made one at a time, so that each request is known to belong to one of them."""

    def __init__(self, runtime: Runtime, business: Business, access: Access) -> None:
        self.runtime = runtime
        self.business = business
        self.calls: list[Called] = []
        self.shapes = Shapes()
        self._dispatcher = Dispatcher(runtime, Catalogue(runtime.settings))
        self._caller = Caller("checks", access, "cli")
        runtime.wave.connection.watcher = self._watch

    @property
    def folder(self) -> Path:
        """Where tools read and save files, until the visit ends."""
        return self.runtime.settings.output_dir

    def options(self, tool: str) -> Json:
        """The schema of each of a tool's arguments."""
        return dict((self._dispatcher.catalogue.input_schema(tool) or {}).get("properties", {}))

    async def attempt(self, tool: str, **given: Any) -> Answer:
        """Raises if the session has ended or Wave is out of reach, since every later call would fail alike."""
        arguments = {name: value for name, value in given.items() if value is not None}
        if "businessId" in self.options(tool):
            arguments["businessId"] = self.business.id
        self.calls.append(called := Called(tool, arguments))
        called.answer = await self._dispatcher.call(tool, arguments, self._caller)
        if isinstance(called.answer.cause, NotDelivered):
            raise called.answer.cause
        return called.answer

    async def call(self, tool: str, **given: Any) -> Json:
        answer = await self.attempt(tool, **given)
        if answer.is_error:
            raise CallFailed(f"{tool}: {answer.result['error']}")
        return answer.result

    def _watch(self, request: Request, reply: Reply) -> Reply:
        self.calls[-1].exchanges.append((request, reply))
        return self.shapes.watch(request, reply)


@asynccontextmanager
async def visiting(settings: Settings, access: Access, journal_folder: Path | None = None) -> AsyncIterator[Visit]:
    """With the user's session, which it never renews, but with a journal and files of its own."""
    credentials = SessionSource(settings, signs_in=False)
    with TemporaryDirectory(prefix="waveapps-mcp-checks-") as folder:
        own = {
            "WAVE_MCP_CONFIG_DIR": str(journal_folder or folder),
            "WAVE_MCP_FILES_DIRS": folder,
            "WAVE_MCP_OUTPUT_DIR": folder,
            "WAVE_MCP_TOOLSETS": "all",
        }
        async with Runtime(Settings.from_environ({**settings.environ, **own}), credentials) as runtime:
            yield Visit(runtime, await _business(runtime), access)


async def _business(runtime: Runtime) -> Business:
    """The configured one, else Wave's default, else the first, with personal books last."""
    wanted = await runtime.shelf.default_business_id()
    if not wanted and (businesses := await runtime.shelf.businesses()):
        wanted = min(businesses, key=lambda business: (business.is_personal, not business.is_default)).id
    return (await runtime.shelf.open(wanted)).business
