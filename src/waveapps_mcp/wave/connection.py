"""The one pooled HTTP client: its limits, its retries, and renewing a session that Wave rejects."""

import asyncio
import logging
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache, cached_property
from typing import Any, Literal

import httpx

from waveapps_mcp import __version__
from waveapps_mcp.core.errors import NoAnswer, NotDelivered, SignedOut, WaveRefused
from waveapps_mcp.core.progress import seconds_left
from waveapps_mcp.wave.credentials import Credentials, Session
from waveapps_mcp.wave.node import decode_json, encode_json
from waveapps_mcp.wave.reasons import page_title, reason_in

MAX_IN_FLIGHT = 2  # Wave is said to answer 429 beyond this, counting all of its endpoints together.
MAX_ANSWER_BYTES = 25_000_000
CONNECT_SECONDS = 8.0
REQUEST_SECONDS = 20.0
FIRST_PAUSE_SECONDS = 0.2
LONGEST_PAUSE_SECONDS = 60.0
ATTEMPTS = 4
ATTEMPTS_WHEN_THROTTLED = 7

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    name: str  # For logs and errors. The URL may be signed, so it appears in neither.
    writes: bool
    params: Mapping[str, Any] | None = None
    body: Any = None
    upload: tuple[str, bytes, str] | None = None
    public: bool = False
    wants_json: bool = True  # False where nothing is known of the answer's body.


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    content: bytes

    @cached_property
    def json(self) -> Any:
        """None when the body is not JSON."""
        try:
            return decode_json(self.content)
        except ValueError:
            return None

    @property
    def error_codes(self) -> set[str | None]:
        errors = self.json.get("errors") if isinstance(self.json, dict) else None
        entries = [each for each in errors if isinstance(each, dict)] if isinstance(errors, list) else []
        return {(each.get("extensions") or {}).get("code") for each in entries}

    @property
    def is_stale(self) -> bool:
        """The status and code of a stale sequence are unknown, so only its message tells."""
        return bool(self.error_codes) and "stale transaction sequence" in self.reason.lower()

    @property
    def reason(self) -> str:
        if self.json is not None:
            return reason_in(self.json.get("errors", self.json) if isinstance(self.json, dict) else self.json)
        if not self.content.lstrip().startswith(b"<"):
            return "a body that is cut off or not JSON" if self.content else "an empty body"
        title = page_title(self.content)
        return f"an HTML page titled {title!r} instead of data" if title else "an HTML page instead of data"


class _Throttled(NotDelivered):
    def __init__(self, wait: float) -> None:
        super().__init__("Wave is limiting the rate of requests (HTTP 429). Wait a minute, then try again.")
        self.wait = wait


class _TooLarge(NoAnswer):
    pass


_tls_context = cache(httpx.create_ssl_context)  # Loading the trusted roots takes tens of milliseconds.


class Connection:
    def __init__(self, credentials: Credentials, sandbox_url: str | None = None) -> None:
        self.credentials = credentials
        self.sandbox_url = sandbox_url
        self.api_origin = sandbox_url or "https://api.waveapps.com"
        self.graphql_origin = sandbox_url or "https://gql.waveapps.com"
        self.watcher: Callable[[Request, Reply], Reply] | None = None  # Each answer to a session passes through it.
        self._slots = asyncio.Semaphore(MAX_IN_FLIGHT)
        # The sandbox is on loopback, so no proxy from the environment may see its traffic.
        self._http = httpx.AsyncClient(verify=_tls_context(), trust_env=sandbox_url is None, follow_redirects=False)

    async def close(self) -> None:
        await self._http.aclose()

    async def send(self, request: Request) -> Reply:
        """Reads are retried. A write is repeated only when Wave certainly didn't act on it."""
        session = await self.credentials.current()
        reply = await self._persist(request, session)
        if await self._rejects(request, reply, session):
            session = await self.credentials.renew(session)
            reply = await self._persist(request, session)
            if await self._rejects(request, reply, session):
                raise SignedOut("Wave rejected the renewed session too. Run `waveapps-mcp login`.")
        return reply

    async def probe(self, request: Request) -> Reply:
        """Wave's answer as it is, even when that rejects the session."""
        return await self._persist(request, await self.credentials.current())

    async def accepts(self, session: Session, check: Literal["expiry", "touch"] = "expiry") -> bool:
        """Whether a session is alive. `touch` also restarts its idle window. Only the status is known to mean much."""
        return (await self._persist(self.session_check(check), session)).status not in (401, 403)

    def session_check(self, check: Literal["expiry", "touch"]) -> Request:
        url = f"{self.api_origin}/oauth2/token/{check}/"
        return Request("GET", url, f"the session {check}", writes=False, wants_json=False)

    async def download(self, url: str) -> bytes:
        """A signed link points outside Wave, so it is fetched with no credentials and no cookies."""
        if not url.startswith(f"{self.sandbox_url}/" if self.sandbox_url else "https://"):
            raise WaveRefused("Wave gave a download link that isn't safe to follow. Download the file in Wave.")
        reply = await self._persist(Request("GET", url, "the download", writes=False, wants_json=False), None)
        if reply.status != 200:
            raise WaveRefused(f"The download link answered HTTP {reply.status}. Try again for a fresh link.")
        return reply.content

    async def _rejects(self, request: Request, reply: Reply, session: Session) -> bool:
        unauthenticated = reply.status == 401 or "UNAUTHENTICATED" in reply.error_codes
        if unauthenticated and not request.public:
            return True
        if not unauthenticated and reply.status != 403:
            return False
        # A 403, or any refusal by the public endpoint, can also meet a session that is alive.
        try:
            if not await self.accepts(session):
                return True
        except NoAnswer:
            pass
        if request.public:
            advice = "The session is alive, but Wave's public API doesn't accept it. Do this in Wave itself."
        elif request.method != "GET" and not session.csrf_token:
            advice = "The likely cause is the missing CSRF token: add it with `waveapps-mcp paste` or WAVE_CSRF_TOKEN."
        else:
            advice = "The session is alive, so check this user's permissions in Wave."
        raise WaveRefused(f"Wave refused {request.name} (HTTP {reply.status}: {reply.reason}). {advice}")

    async def _persist(self, request: Request, session: Session | None) -> Reply:
        attempt = 1
        while True:
            try:
                return await self._attempt(request, session)
            except (NotDelivered, NoAnswer) as error:
                pause = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)
                attempts = ATTEMPTS
                if isinstance(error, _Throttled):
                    pause, attempts = max(pause, error.wait), ATTEMPTS_WHEN_THROTTLED
                final = isinstance(error, _TooLarge) or (request.writes and isinstance(error, NoAnswer))
                if final or attempt >= attempts or pause > min(LONGEST_PAUSE_SECONDS, seconds_left() - 2):
                    raise
                log.debug("%s: attempt %d failed, pausing %.1f s", request.name, attempt, pause)
            await asyncio.sleep(pause)
            attempt += 1

    async def _attempt(self, request: Request, session: Session | None) -> Reply:
        retry = "" if request.writes else " Try again in a moment."
        try:
            async with self._slots, asyncio.timeout(REQUEST_SECONDS):
                reply = await self._exchange(request, session)
        except httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError:
            if self.sandbox_url:
                problem = f"the sandbox at {self.sandbox_url}. Start it, or unset WAVE_MCP_SANDBOX_URL to use Wave"
            else:
                problem = "Wave. Check the network and try again"
            raise NotDelivered(f"Can't connect to {problem}.") from None
        except TimeoutError:
            raise NoAnswer(f"Wave didn't answer {request.name} within {REQUEST_SECONDS:.0f} s.{retry}") from None
        except httpx.HTTPError as error:  # Its text can quote a header or the URL, so only its type is shown.
            raise NoAnswer(f"Wave's answer to {request.name} was cut off ({type(error).__name__}).{retry}") from None
        log.debug("%s: HTTP %d, %d bytes", request.name, reply.status, len(reply.content))
        if reply.status == 429:
            raise _Throttled(_retry_after(reply.headers.get("retry-after", "")))
        if self.watcher and session:
            reply = self.watcher(request, reply)
        unreadable = request.wants_json and reply.status < 300 and reply.content and reply.json is None
        if (reply.status >= 500 or unreadable or "INTERNAL_SERVER_ERROR" in reply.error_codes) and not reply.is_stale:
            raise NoAnswer(f"Wave failed on {request.name} (HTTP {reply.status}: {reply.reason}).{retry}")
        return reply

    async def _exchange(self, request: Request, session: Session | None) -> Reply:
        headers = {"Accept-Encoding": "gzip", "User-Agent": f"waveapps-mcp/{__version__}"}
        if session:
            headers |= {"Authorization": f"Bearer {session.token}", "Accept": "application/json"}
            if session.csrf_token and request.method != "GET" and not request.public:
                headers["x-csrftoken"] = session.csrf_token
        if request.body is not None:
            headers["Content-Type"] = "application/json"
        # Built apart from the client, so that no cookie that it has collected travels along.
        outgoing = httpx.Request(
            request.method,
            request.url,
            params={key: value for key, value in request.params.items() if value is not None}
            if request.params
            else None,
            headers=headers,
            content=None if request.body is None else encode_json(request.body),
            files={"file": request.upload} if request.upload else None,
            extensions={"timeout": httpx.Timeout(None, connect=CONNECT_SECONDS).as_dict()},
        )
        response = await self._http.send(outgoing, stream=True)
        try:
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_ANSWER_BYTES:
                    limit = MAX_ANSWER_BYTES // 1_000_000
                    raise _TooLarge(f"Wave's answer to {request.name} is over {limit} MB. Ask for less at a time.")
        finally:
            await response.aclose()
        body = bytes(content)
        if session and (response.status_code >= 300 or b'rrors"' in body):  # An error may quote our headers back.
            for secret in filter(None, (session.token, session.csrf_token)):
                body = body.replace(secret.encode(), b"(secret)") if len(secret) >= 8 else body
        return Reply(response.status_code, response.headers, body)


def _retry_after(header: str) -> float:
    try:
        return (
            float(header) if header.isdigit() else (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
        )
    except ValueError, TypeError:
        return 0
