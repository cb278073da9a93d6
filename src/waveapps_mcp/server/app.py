"""The MCP server. Listing tools imports almost nothing, and touches neither Wave nor the disk."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cached_property
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext

from waveapps_mcp import __version__
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.core.text import visible
from waveapps_mcp.server import prompts
from waveapps_mcp.server.instructions import INSTRUCTIONS
from waveapps_mcp.server.resources import SavedFiles
from waveapps_mcp.tools.caller import Caller
from waveapps_mcp.tools.catalogue import Catalogue
lazy from waveapps_mcp.server.calls import Calls

Context = ServerRequestContext[Any, Any]


def client_name(context: Context) -> str:
    params = context.session.client_params
    return visible(params.client_info.name)[:80] if params else "an unnamed client"


class WaveServer:
    def __init__(self, settings: Settings, identify: Callable[[Context], Caller] | None = None) -> None:
        """`identify` tells who is calling. Without it, that is the local client at the configured level."""
        self.settings = settings
        self._catalogue = Catalogue(settings)
        self._files = SavedFiles()
        self._identify = identify or (lambda context: Caller(client_name(context), settings.access, "stdio"))
        self.mcp: Server[Any] = Server(
            "waveapps-mcp",
            version=__version__,
            instructions=INSTRUCTIONS,
            lifespan=self._lifespan,
            get_tool_input_schema=self._catalogue.input_schema,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_resource_templates,
            on_read_resource=self._read_resource,
        )

    @cached_property
    def calls(self) -> Calls:
        return Calls(self.settings, self._catalogue, self._files)

    @asynccontextmanager
    async def _lifespan(self, server: Server[Any]) -> AsyncIterator[None]:
        try:
            yield
        finally:
            if calls := vars(self).pop("calls", None):
                with anyio.CancelScope(shield=True):
                    await calls.close()

    async def _list_tools(self, context: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        listed = self._catalogue.listed(self._identify(context).access)
        return types.ListToolsResult(tools=[types.Tool.model_validate(each.definition) for each in listed])

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        return await self.calls.handle(context, params, self._identify(context))

    def _tool_names(self, context: Context) -> set[str]:
        return {each.name for each in self._catalogue.listed(self._identify(context).access)}

    async def _list_prompts(self, context: Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[each.listing() for each in prompts.offered(self._tool_names(context))])

    async def _get_prompt(self, context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        return prompts.find(params.name, self._tool_names(context)).filled(params.arguments or {})

    async def _list_resources(self, context: Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=self._files.listed(self._identify(context)))

    async def _list_resource_templates(self, context: Context, params: object) -> types.ListResourceTemplatesResult:
        """There are none, but clients ask any server that has resources, and report a refusal as a fault."""
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def _read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        return types.ReadResourceResult(contents=[self._files.read(params.uri, self._identify(context))])
