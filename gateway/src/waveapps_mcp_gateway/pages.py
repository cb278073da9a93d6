"""The HTML that the owner sees."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from waveapps_mcp.core.text import visible
from waveapps_mcp_gateway import redirects
from waveapps_mcp_gateway.approvals import WAIT_SECONDS
from waveapps_mcp_gateway.levels import MEANINGS
from waveapps_mcp_gateway.limits import RETRY_AFTER

HEADERS = {
    # No form-action: browsers apply it to the redirect that follows a form, which here goes to Google or the client.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.globals |= {"redirects": redirects, "meanings": MEANINGS, "minutes": WAIT_SECONDS // 60}


def page(template: str, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(_templates.get_template(template).render(values), status, HEADERS)


def problem(status: int, message: str) -> Response:
    return page("problem.html", status, message=visible(message))


def too_many() -> Response:
    response = problem(429, "There have been too many attempts to connect. Try again in ten minutes.")
    response.headers.update(RETRY_AFTER)
    return response


def static_routes() -> list[Route]:
    own = files(__package__) / "static"
    style = (files("waveapps_mcp.review") / "style.css").read_bytes() + (own / "gateway.css").read_bytes()
    return [
        Route("/style.css", Response(style, media_type="text/css", headers=HEADERS)),
        Route("/wait.js", Response((own / "wait.js").read_bytes(), media_type="text/javascript", headers=HEADERS)),
    ]
