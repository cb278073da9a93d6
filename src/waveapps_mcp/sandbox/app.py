"""All of Wave's hosts on one origin, under Wave's own paths."""

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from . import links
from .errors import NotFound
from .gate import ERROR_PAGE, Gate, Site
from .gql import endpoint
from .rest import routes as rest
from .sign_in import SignIn
from .wire import json_response


def create_app(site: Site, sign_in: SignIn) -> Starlette:
    """A handler finds the state in `request.scope["world"]`."""
    routes = [
        *rest.ROUTES,
        *endpoint.ROUTES,
        *links.ROUTES,
        *sign_in.routes,
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(Gate, site)],
        exception_handlers={404: _no_route, NotFound: _no_record},
    )
    app.router.redirect_slashes = False
    return app


async def _no_route(request: Request, error: Exception) -> Response:
    return HTMLResponse(ERROR_PAGE, 404)


async def _no_record(request: Request, error: Exception) -> Response:
    return json_response({"detail": "Not found."}, 404)
