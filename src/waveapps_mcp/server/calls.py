"""One `tools/call`: its clock, its progress, and the approval that it may lead to. Loaded at the first call."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from itertools import count

from mcp import types

from waveapps_mcp.core.desktop import has_display
from waveapps_mcp.core.progress import Progress, current_progress
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.server.app import Context
from waveapps_mcp.server.prompting import Prompter
from waveapps_mcp.server.resources import SavedFiles
from waveapps_mcp.tools.caller import Caller
from waveapps_mcp.tools.catalogue import Catalogue
from waveapps_mcp.tools.dispatch import Answer, Dispatcher
from waveapps_mcp.tools.runtime import Runtime
lazy from waveapps_mcp.review.local import LocalReview

PROGRESS_SECONDS = 1.0
FIRST_LINKING_VERSION = "2025-06-18"  # Older clients reject a result with a resource link, but can list resources.


class Calls:
    def __init__(self, settings: Settings, catalogue: Catalogue, files: SavedFiles) -> None:
        self.runtime = Runtime(settings)
        self._dispatcher = Dispatcher(self.runtime, catalogue)
        self._prompter = Prompter()
        self._files = files
        self._review: LocalReview | None = None

    async def handle(
        self, context: Context, params: types.CallToolRequestParams, caller: Caller
    ) -> types.CallToolResult | types.InputRequiredResult:
        self.runtime.keep_session_alive()
        progress = Progress()
        reporter = asyncio.create_task(_report_progress(context, progress))
        try:
            with current_progress.set(progress):
                answer = await self._answer(context, params, caller)
        finally:
            reporter.cancel()
        if isinstance(answer, types.InputRequiredResult):
            return answer
        content: list[types.ContentBlock] = [types.TextContent(text=answer.text)]
        if answer.file and not caller.is_local:
            link = self._files.offer(answer.file, caller)
            if context.protocol_version >= FIRST_LINKING_VERSION:
                content.append(link)
        return types.CallToolResult(content=content, is_error=answer.is_error)

    async def close(self) -> None:
        if self._review:
            await self._review.close()
        await self.runtime.close()

    async def _offer_review(self, staged: Answer) -> Answer:
        """Opens the review page where there is a display. Its address is a secret, so it stays out of the answer."""
        if not has_display(self.runtime.settings.environ):
            return staged
        self._review = self._review or LocalReview(self.runtime)
        await self._review.show()
        advice = "Nothing is written until the person approves it. The review page is open in their browser: tell them."
        return replace(staged, result=staged.result | {"change": staged.result["change"] | {"next": advice}})

    async def _answer(
        self, context: Context, params: types.CallToolRequestParams, caller: Caller
    ) -> Answer | types.InputRequiredResult:
        if params.request_state is not None:
            # The call has run already. Running it again could stage a second change.
            replayed = self._prompter.answered(params, caller)
            if replayed is None:
                return Answer({"error": "That prompt is no longer open. wave_list_changes shows what is staged."})
            answer, leave_out = replayed
        else:
            answer = await self._dispatcher.call(params.name, params.arguments or {}, caller)
            if not answer.waiting:
                return answer
            reply = await self._prompter.ask(context, caller, answer, self.runtime.journal.steps(answer.waiting.id))
            if isinstance(reply, types.InputRequiredResult):
                return reply
            leave_out = reply
        assert answer.waiting
        if leave_out is None:
            return await self._offer_review(answer) if caller.can_approve_by_prompt else answer
        return await self._dispatcher.approve(answer.waiting.id, f"a prompt in {caller.client}", leave_out, caller)


async def _report_progress(context: Context, progress: Progress) -> None:
    # The figure must rise with every notification, so it counts those, and the message counts the work.
    for beat in count(1):
        await asyncio.sleep(PROGRESS_SECONDS)
        tally = "" if progress.done is None else f": {progress.done}{f' of {progress.total}' if progress.total else ''}"
        with suppress(Exception):  # A client that has gone away must not end the work.
            await context.session.report_progress(beat, None, progress.message + tally)
