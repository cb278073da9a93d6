"""Where the owner proves who they are, by pairing or with Google, and lets a client or their own browser in."""

import hmac
import logging
import secrets

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from waveapps_mcp.core.errors import InvalidInput, NotAllowed
from waveapps_mcp.server.relayed import REVIEW_PATH
from waveapps_mcp_gateway import pages
from waveapps_mcp_gateway.approvals import WAIT_SECONDS, Approval
from waveapps_mcp_gateway.google import CALLBACK_PATH, Google
from waveapps_mcp_gateway.grants import Grant, Kind
from waveapps_mcp_gateway.levels import SCOPES
from waveapps_mcp_gateway.limits import Limit
from waveapps_mcp_gateway.provider import CONSENT_PATH, Provider

PAIRED_SECONDS = 365 * 24 * 3600  # Pairing again takes a terminal; signing in to Google again takes a tap.
GOOGLE_SECONDS = 7 * 24 * 3600
_DEVICES = ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")

log = logging.getLogger(__name__)


class Consent:
    def __init__(self, provider: Provider, pairing_limit: Limit) -> None:
        self._provider = provider
        self._config = config = provider.config
        self._approvals = provider.approvals
        self._limit = pairing_limit
        self._google = config.google and Google(config.google, config.base_url)
        self._secure = config.base_url.startswith("https:")
        # With this prefix, a neighbour under the tunnel's domain can't plant a cookie of ours.
        prefix = "__Host-" if self._secure else ""
        self._visitor_cookie, self._owner_cookie = f"{prefix}wave-visitor", f"{prefix}wave-owner"

    def routes(self) -> list[Route]:
        return [
            Route(CONSENT_PATH, self._show),
            Route(CONSENT_PATH, self._decide, methods=["POST"]),
            Route(f"{CONSENT_PATH}/status", self._status),
            Route(CALLBACK_PATH, self._back_from_google),
        ]

    def owner(self, request: Request) -> Grant | None:
        token = self._provider.admitted(request.cookies.get(self._owner_cookie, ""), Kind.BROWSER)
        return token.grant if token else None

    def sign_in(self, request: Request, return_to: str) -> Response:
        if not self._limit.admits(request):
            return pages.too_many()
        return _go(self._provider.ask_owner(Approval(name=_browser_name(request), return_to=return_to)))

    def require_own_page(self, request: Request) -> None:
        if request.headers.get("origin", self._config.base_url) != self._config.base_url:
            raise NotAllowed("That request came from another site, so nothing was done.")

    async def _show(self, request: Request) -> Response:
        visitor = request.cookies.get(self._visitor_cookie) or secrets.token_urlsafe(32)
        with self._approvals.editing(request.query_params.get("request", "")) as approval:
            approval.visitor = approval.visitor or self._provider.state.digest(visitor)
            self._require_visitor(approval, visitor)
        if approval.answer:
            return self._finish(self._approvals.take(approval.id), None)
        response = pages.page("consent.html", approval=approval, form_key=_form_key(visitor, approval))
        self._set_cookie(response, self._visitor_cookie, visitor, WAIT_SECONDS)
        return response

    async def _status(self, request: Request) -> Response:
        approval = self._approvals.get(request.query_params.get("request", ""))
        return Response(status_code=200 if approval.answer else 204, headers=pages.HEADERS)

    async def _decide(self, request: Request) -> Response:
        self.require_own_page(request)
        form = await request.form()
        approval = self._approvals.get(str(form.get("request", "")))
        visitor = request.cookies.get(self._visitor_cookie, "")
        self._require_visitor(approval, visitor)
        if not hmac.compare_digest(str(form.get("key", "")).encode(), _form_key(visitor, approval).encode()):
            raise NotAllowed("That request didn't come from this page. Reload it.")
        if "cancel" in form:
            return self._finish(self._approvals.take(approval.id).model_copy(update={"answer": "no"}), None)
        if not self._google:
            raise NotAllowed("This is approved on the gateway's own machine. Run the command that the page shows.")
        level = SCOPES.get(str(form.get("scope")))
        if approval.connecting and level is None:
            raise InvalidInput("No access level was chosen. Go back and choose one.")
        address, kept = await self._google.begin()
        with self._approvals.editing(approval.id) as approval:
            approval.google = kept
            approval.access = approval.connecting.allow(level) if approval.connecting and level is not None else None
        return _go(address)

    async def _back_from_google(self, request: Request) -> Response:
        code = request.query_params.get("code")
        if not self._google or not (code or request.query_params.get("state")):
            raise InvalidInput("No Google sign-in was completed. Start again from your assistant.")
        approval = self._approvals.with_google_state(request.query_params.get("state", ""))
        self._require_visitor(approval, request.cookies.get(self._visitor_cookie, ""))
        approval = self._approvals.take(approval.id)
        email = await self._google.owner_email(code, approval.google) if code else None
        approval.answer = "yes" if email else "no"
        return self._finish(approval, email)

    def _finish(self, approval: Approval, email: str | None) -> Response:
        if approval.connecting:
            return _go(self._provider.answer_client(approval, email))
        if approval.answer != "yes":
            raise NotAllowed("This browser was not let in. Open the review page again to start over.")
        seconds = GOOGLE_SECONDS if email else PAIRED_SECONDS
        grant = Grant(name=approval.name, audience=self._config.resource, email=email)
        response = _go(self._config.base_url + (approval.return_to or f"{REVIEW_PATH}/"))
        secret = self._provider.grants.add(grant, Kind.BROWSER, seconds, {})
        self._set_cookie(response, self._owner_cookie, secret, seconds)
        log.info("Opened the review page to browser %s", grant.id)
        return response

    def _require_visitor(self, approval: Approval, visitor: str) -> None:
        """Otherwise a stranger could start a request, have the owner approve it, and collect the result."""
        if not visitor or approval.visitor != self._provider.state.digest(visitor):
            raise NotAllowed(
                "This request was started in another browser, or this one blocks cookies. If someone sent you the "
                "link, close it. Otherwise start again from your assistant."
            )

    def _set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        # Lax, because the owner arrives by a link in a chat or from Google.
        response.set_cookie(name, value, max_age=seconds, secure=self._secure, httponly=True, samesite="lax")


def _go(address: str) -> Response:
    return RedirectResponse(address, 303, pages.HEADERS)


def _form_key(visitor: str, approval: Approval) -> str:
    return hmac.digest(visitor.encode(), approval.id.encode(), "sha256").hex()


def _browser_name(request: Request) -> str:
    agent = request.headers.get("user-agent", "")
    return next((f"A browser on {device}" for device in _DEVICES if device in agent), "A browser")
