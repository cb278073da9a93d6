"""The signed-in tier: the reading tools, in the user's own books.

An error's message can quote the books, and so can Wave's reason for it. Neither is ever put in a problem.
"""

import traceback
from pathlib import Path

from waveapps_mcp.checks.findings import Findings, verdict
from waveapps_mcp.checks.reading import read_everything
from waveapps_mcp.checks.rehearsal import Rehearsal
from waveapps_mcp.checks.visit import visiting
from waveapps_mcp.core.errors import FieldChanged, InvalidInput
from waveapps_mcp.core.settings import Access, Settings

_PACKAGE = Path(__file__).parents[1]


async def check_signed_in(rehearsal: Rehearsal, settings: Settings) -> Findings:
    """Raises `SignedOut` if there is no live session, and whatever keeps the business from being opened."""
    async with visiting(settings, Access.READ) as visit:
        await read_everything(visit)
    findings = Findings({called.tool for called in visit.calls})
    users: dict[str, set[str]] = {}
    for called in visit.calls:
        findings.requests += len(called.exchanges)
        for request, _ in called.exchanges:
            users.setdefault(request.name, set()).add(called.tool)
        # A refusal counts even if the tool found another way, which is slower or tells less.
        refused = [(request, reply) for request, reply in called.exchanges if reply.status >= 300 or reply.error_codes]
        answered = {request.name for request, reply in called.exchanges if (request, reply) not in refused}
        for request, reply in refused:
            if reply.status < 500 or request.name not in answered:
                api = " of the public API" if request.public else ""
                findings.add(f"{request.name}{api} got {verdict(reply)}", [called.tool])
        cause = called.answer.cause
        declined = type(cause) is InvalidInput  # Such as a forecast of books that have no history.
        if called.answer.is_error and not declined and (not refused or isinstance(cause, FieldChanged)):
            findings.add(described(cause), [called.tool])
    for name, field, instead in visit.shapes.missing(rehearsal.shapes):
        problem = f"{field} is missing"
        tools = findings.problems.pop(problem, users[name])
        findings.add(f"{problem}; new beside it: {instead}" if instead else problem, tools)
    return findings


def described(error: BaseException | None) -> str:
    """The field that changed, or else the kind of error and the line that raised it."""
    if isinstance(error, FieldChanged):
        return error.detail
    frames = traceback.extract_tb(error.__traceback__ if error else None)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)]
    if not ours:
        return "The tool answered with an error"
    where = Path(ours[-1].filename).relative_to(_PACKAGE).as_posix()
    return f"{type(error).__name__} in {ours[-1].name} ({where}:{ours[-1].lineno})"
