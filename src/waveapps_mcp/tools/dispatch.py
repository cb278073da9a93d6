"""Running a tool: the same code and rules for every transport and for the CLI."""

import asyncio
import importlib
import logging
import math
from collections.abc import Awaitable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from waveapps_mcp.changes.engine import Submitted
from waveapps_mcp.changes.model import Change, Status
from waveapps_mcp.changes.plan import Order, Plan
from waveapps_mcp.changes.reports import result_of
from waveapps_mcp.core.errors import ConnectorError, InvalidInput
from waveapps_mcp.core.files import SavedFile
from waveapps_mcp.core.progress import seconds_left
from waveapps_mcp.core.views import Json, entries
from waveapps_mcp.tools.arguments import Arguments, Creating, InBusiness, Writing
from waveapps_mcp.tools.caller import Caller
from waveapps_mcp.tools.catalogue import Catalogue
from waveapps_mcp.tools.declaration import Effect, Tool, declared
from waveapps_mcp.tools.parsing import parse_arguments
from waveapps_mcp.tools.results import as_text, finished
from waveapps_mcp.tools.runtime import Call, Runtime
from waveapps_mcp.wave.ids import parts

_REPEATED = "This repeats an earlier call, so nothing was written now. To do it again, pass a new externalRef."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answer:
    result: Json
    file: SavedFile | None = None
    waiting: Change | None = None  # A change that this call staged or asked about, and that needs a person.
    cause: Exception | None = None  # What was raised, if that is why it is an error.

    @property
    def is_error(self) -> bool:
        return "error" in self.result

    @property
    def text(self) -> str:
        return as_text(self.result)


class Dispatcher:
    def __init__(self, runtime: Runtime, catalogue: Catalogue) -> None:
        self.runtime = runtime
        self.catalogue = catalogue

    async def call(self, name: str, given: Json, caller: Caller) -> Answer:
        """Never raises: whatever goes wrong is an answer with an `error`."""
        call = Call(self.runtime, caller)
        return await self._answer(call, self._run(call, name, given))

    async def approve(self, change_id: str, approver: str, leave_out: Collection[int], caller: Caller) -> Answer:
        """For a person's own yes, never for anything that a tool call says."""

        async def approved() -> Submitted:
            return Submitted(await self.runtime.engine.approve(change_id, approver, leave_out))

        return await self._answer(Call(self.runtime, caller), approved())

    async def _answer(self, call: Call, work: Awaitable[Json | Plan | Submitted]) -> Answer:
        left = seconds_left()
        try:
            async with asyncio.timeout(None if math.isinf(left) else left + 0.5):
                return self._present(call, await work)
        except ConnectorError as error:
            return _failure(error, str(error))
        except TimeoutError as error:
            return _failure(
                error,
                "Wave is too slow for this to finish within the 50 s that a call has, and nothing was written. "
                "Ask for less, such as a shorter period, or run it with `waveapps-mcp call`, which has no limit.",
            )
        except Exception as error:
            log.exception("A tool broke")
            return _failure(
                error,
                f"An internal error ({type(error).__name__}); the server's log has the details. "
                "Before repeating a write, look for it with wave_list_changes.",
            )

    async def _run(self, call: Call, name: str, given: Json) -> Json | Plan | Submitted:
        importlib.import_module(self.catalogue.require(name, call.caller.access).module)
        tool = declared[name]
        outcome = "failed"
        try:
            result: Json | Plan | Submitted = await self._invoke(call, tool, parse_arguments(tool.arguments, given))
            outcome = "ok"
            return result
        finally:
            if tool.effect is Effect.READ:
                self._log_read(call, name, outcome)

    async def _invoke(self, call: Call, tool: Tool, args: Any) -> Any:
        if not tool.takes_books:
            return await tool.function(call, args)
        books = await call.books(_business_meant(args))
        if not isinstance(args, Writing):
            return await tool.function(books, args)
        engine = self.runtime.engine
        order = Order(
            tool=tool.name,
            client=call.caller.client,
            access=call.caller.access,
            fingerprint=args.fingerprint(tool.name, books),
            guard_repeats=isinstance(args, Creating),
            external_ref=args.external_ref if isinstance(args, Creating) else None,
            reason=args.reason,
            dry_run=args.dry_run,
        )
        if earlier := engine.earlier(books, order):
            return earlier
        try:
            plan: Plan = await tool.function(books, args)
        except InvalidInput:
            # Its twin may have been applied while this call was planning, and be the cause of the refusal.
            if earlier := engine.earlier(books, order):
                return earlier
            raise
        if plan.findings and not order.external_ref:
            order = replace(order, fingerprint=f"{order.fingerprint} {plan.findings}")
        return await engine.submit(books, order, plan) if plan.all_steps else plan

    def _present(self, call: Call, outcome: Json | Plan | Submitted) -> Answer:
        if isinstance(outcome, Submitted):
            return self._present_change(call, outcome)
        result = {**outcome.result, "changed": False, "note": outcome.summary} if isinstance(outcome, Plan) else outcome
        named = {"businessName": call.opened.business.name} if call.opened else {}
        file = result.get("file")
        if isinstance(file, SavedFile):
            result = {key: value for key, value in result.items() if key != "file"} | entries(file)
        return Answer(finished(result | named), file if isinstance(file, SavedFile) else None)

    def _present_change(self, call: Call, submitted: Submitted) -> Answer:
        change = self.runtime.engine.current(submitted.change)
        result = result_of(change, self.runtime.journal.steps(change.id))
        result["businessName"] = change.business_name
        if submitted.repeated:
            result |= {"repeated": True, "note": _REPEATED}
        waits = change.status is Status.STAGED and not change.approver
        if waits and call.caller.review_url:
            result["change"] |= {
                "reviewUrl": call.caller.review_url,
                "next": "Nothing is written until the owner approves it at reviewUrl. Give them that address.",
            }
        return Answer(finished(result), waiting=change if waits and not submitted.repeated else None)

    def _log_read(self, call: Call, tool: str, outcome: str) -> None:
        business_id = call.opened.id if call.opened else None
        try:
            self.runtime.journal.log_read(self.runtime.origin, business_id, call.caller.client, tool, outcome)
        except ConnectorError as error:
            log.warning("A read went unlogged. %s", error)


def _failure(cause: Exception, problem: str) -> Answer:
    return Answer(finished({"error": problem}), cause=cause)


def _business_meant(args: InBusiness) -> str | None:
    """The business that was named or, failing that, the one inside a GraphQL id among the arguments."""
    return args.business_id or next(filter(None, (parts(each).get("Business") for each in _ids_in(args))), None)


def _ids_in(args: Arguments) -> Iterator[str]:
    for name, value in args:
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, Arguments):
                yield from _ids_in(each)
            elif isinstance(each, str) and name.endswith(("_id", "_ids")):
                yield each
