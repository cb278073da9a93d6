"""The review page. It knows nothing of who is looking: whoever mounts it must let only the owner in.

Every link is relative, so it works under any prefix. It runs no script, and can't be framed or posted to from
another site.
"""

import secrets
import time
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qs, urlencode

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from waveapps_mcp.changes.engine import ANSWER_SECONDS, Engine, Submitted
from waveapps_mcp.changes.plan import Order
from waveapps_mcp.core.errors import ConnectorError, InvalidInput, NotAllowed
from waveapps_mcp.core.progress import Progress, current_progress
from waveapps_mcp.core.settings import Access
from waveapps_mcp.review.pages import STYLESHEET, Pages
from waveapps_mcp.tools.runtime import Runtime

FOLLOW_SECONDS = 3.0  # After this, a change that is still running is shown with its progress.
MAX_FORM_BYTES = 1 << 20

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # The address may be the secret that unlocks the page.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}

Form = dict[str, list[str]]
Endpoint = Callable[[Request], Awaitable[Response]]


def review_app(get_runtime: Callable[[], Runtime], approver: str) -> Starlette:
    """`approver` is what the journal records for an approval given here."""
    form_key = secrets.token_urlsafe(32)

    def pages() -> Pages:
        return Pages(get_runtime().engine, form_key)

    def showing(render: Callable[[Request], str]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            try:
                return HTMLResponse(render(request), headers=HEADERS)
            except ConnectorError as error:
                return HTMLResponse(pages().problem(str(error)), 404, HEADERS)

        return endpoint

    def deciding(decide: Callable[[Engine, str, Form], Awaitable[str]]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            try:
                form = await _own_form(request, form_key)
                shown_next = await decide(get_runtime().engine, form.get("id", [""])[0], form)
            except ConnectorError as error:
                return HTMLResponse(pages().problem(str(error)), 403 if isinstance(error, NotAllowed) else 409, HEADERS)
            return RedirectResponse(f"change?{urlencode({'id': shown_next})}", 303, HEADERS)

        return endpoint

    async def approve(engine: Engine, change_id: str, form: Form) -> str:
        rows = {step.row for step in engine.journal.steps(change_id)} - {0}
        unticked = {row for row in rows if str(row) not in form.get("row", [])} if "choosing" in form else set()
        with current_progress.set(Progress(time.monotonic() + ANSWER_SECONDS + FOLLOW_SECONDS)):
            return (await engine.approve(change_id, approver, unticked)).id

    async def reject(engine: Engine, change_id: str, form: Form) -> str:
        return engine.discard(change_id, approver).id

    async def settle(engine: Engine, change_id: str, form: Form) -> str:
        word, _, position = form.get("settle", [""])[0].partition(" ")
        return engine.settle(change_id, int(position) if position.isdecimal() else -1, word == "yes", approver).id

    async def undo(engine: Engine, change_id: str, form: Form) -> str:
        # Only staged, so that the person sees what undoing will do before it is done.
        planned = await engine.undo(change_id, Order.to_undo(change_id, approver, Access.STAGE))
        if not isinstance(planned, Submitted):
            raise InvalidInput(planned.summary)
        return planned.change.id

    async def stylesheet(request: Request) -> Response:
        return Response(STYLESHEET.read_bytes(), media_type="text/css", headers=HEADERS)

    app = Starlette(
        routes=[
            Route("/", showing(lambda request: pages().overview(_page_number(request)))),
            Route("/change", showing(lambda request: pages().change(request.query_params.get("id", "")))),
            Route("/style.css", stylesheet),
            Route("/approve", deciding(approve), methods=["POST"]),
            Route("/reject", deciding(reject), methods=["POST"]),
            Route("/settle", deciding(settle), methods=["POST"]),
            Route("/undo", deciding(undo), methods=["POST"]),
        ]
    )
    app.router.redirect_slashes = False  # Such a redirect is absolute, and would name the wrong host behind a relay.
    return app


async def _own_form(request: Request, form_key: str) -> Form:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise InvalidInput("That form is too large.")
    form = parse_qs(body.decode(errors="replace"))
    same_site = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not same_site or not secrets.compare_digest(form.get("key", [""])[0].encode(), form_key.encode()):
        raise NotAllowed("That request didn't come from this page, or the page is out of date. Reload it.")
    return form


def _page_number(request: Request) -> int:
    given = request.query_params.get("page", "")
    return max(1, int(given)) if given.isdecimal() and len(given) < 9 else 1
