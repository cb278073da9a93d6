"""The commands that get, show and remove a session."""

import asyncio
import sys
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import typer

from waveapps_mcp.cli.prompts import agrees, ask, ask_hidden, read_piped
from waveapps_mcp.cli.setup import load_settings
from waveapps_mcp.core.errors import ConnectorError, InvalidInput, SignedOut
from waveapps_mcp.core.text import visible
from waveapps_mcp.session.errors import BadBrowserPath, NoPassword, PersonNeeded
from waveapps_mcp.session.hints import command
lazy from waveapps_mcp.session.browsers import find_browser
lazy from waveapps_mcp.session.checking import CheckedSession, check_session
lazy from waveapps_mcp.session.pasted import MAX_PASTE_LENGTH, Pasted, business_id_in, parse_csrf_token, parse_paste
lazy from waveapps_mcp.session.secrets import StoreUnavailable
lazy from waveapps_mcp.session.sign_in import sign_in_by_password, sign_in_by_person, sign_in_lock
lazy from waveapps_mcp.session.source import environment_session
lazy from waveapps_mcp.session.totp import totp_secret
lazy from waveapps_mcp.session.vault import PASSWORD, TOTP_SECRET, Login, Vault
lazy from waveapps_mcp.wave.credentials import Session

OTHER_FAILURE = 4

_PASTE_HELP = """In a browser that is signed in to Wave, open the developer tools and copy either of these:
  - Application (or Storage) > Cookies > next.waveapps.com: the value of `waveapps`
  - Network: a request to gql.waveapps.com, with Copy as cURL, fetch or PowerShell
What you paste is not shown. Press Enter after it."""
_PASSWORD_WARNING = """With your password and TOTP secret saved, this machine alone can sign in to Wave as you,
and so can any program that runs as you on it."""


def login() -> None:
    """Sign in to Wave yourself, in a browser window."""
    with _exit_codes({BadBrowserPath: 2, PersonNeeded: 3}):
        vault = _vault()
        asyncio.run(find_browser(vault.settings))
        _sign_in(vault, lambda: sign_in_by_person(vault, _note))


def refresh(
    headed: Annotated[bool, typer.Option("--headed", help="Show the browser window from the start.")] = False,
) -> None:
    """Sign in with the saved password. The server does the same when its session expires."""
    with _exit_codes({NoPassword: 1, PersonNeeded: 3}):
        vault = _vault()
        with _exit_codes({StoreUnavailable: 1}):
            has_password = bool(vault.secret(PASSWORD))
        email = vault.email() or (ask("Wave email: ") if has_password and sys.stdin.isatty() else None)
        email = vault.login(email).email
        # Read again under the lock, since the sign-in that held it may have had the password refused.
        _sign_in(vault, lambda: sign_in_by_password(vault, vault.login(email), _note, window=headed))
        vault.save_email(email)


def paste() -> None:
    """Store a session copied from your everyday browser.

    Give its cookie, or a request copied as cURL, fetch or PowerShell.
    It asks with the input hidden, or reads a pipe: pbpaste | waveapps-mcp paste
    """
    with _exit_codes({InvalidInput: 1}):
        vault = _vault()
        previous = vault.previous_session()
        pasted = _read_paste(may_skip_token=previous is not None)
        token = pasted.token or (previous.token if previous and (pasted.csrf_token or pasted.business) else None)
        if not token:
            raise InvalidInput("No session token was given, so nothing was stored. Paste the waveapps cookie's value.")
        kept_csrf_token = previous.csrf_token if previous and previous.token == token else None
        session, wanted = Session(token, pasted.csrf_token or kept_csrf_token), business_id_in(pasted.business)
        stored_default = previous.business_id if previous else None
        try:
            checked = asyncio.run(check_session(vault.settings, session, wanted, stored_default))
        except SignedOut as error:
            raise SignedOut(f"{error} Reload Wave in that browser, sign in if it asks, and copy it again.") from None
        vault.save_session(checked.session)
        if pasted.business and wanted not in checked.businesses:
            problem = "isn't one that this session can reach" if wanted else "is not a UUID"
            _note(f"The business id {problem}, so it was left out.")
        _describe_stored(vault, checked)


def save_password(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Skip the question about the risk.")] = False,
) -> None:
    """Save your email, password and TOTP secret. An expired session is then renewed without you."""
    with _exit_codes({InvalidInput: 1}):
        vault = _vault()
        _note(_PASSWORD_WARNING)
        if not yes and not agrees("Save them?"):
            _fail("Nothing was saved.", 3)
        if not vault.uses_secret_files:
            vault.store.check()
        known = vault.email()
        email = ask(f"Wave email [{known}]: " if known else "Wave email: ") or known or ""
        if "@" not in email:
            raise InvalidInput("No email address was given, so nothing was saved.")
        if vault.uses_secret_files:
            vault.save_email(email)
            print("Saved the email. The password and the TOTP secret stay in their files.")
            return
        password = ask_hidden("Wave password (hidden): ")
        if not password or "\n" in password:
            raise InvalidInput("The password must be one line, and not empty. Nothing was saved.")
        vault.save_login(Login(email, password, _read_totp_secret(vault)))
        print(f"Saved in {vault.store.description}. Try it with {command(vault.settings, 'refresh')}.")


def whoami() -> None:
    """Show what is stored, with the tokens masked. It doesn't contact Wave."""
    with _exit_codes({ConnectorError: 1}):
        vault = _vault()
        settings = vault.settings
        if settings.sandbox_url:
            _row("Sandbox", settings.sandbox_url)
        if given := environment_session(settings):
            _row("WAVE_AUTH_TOKEN", f"{_masked(given.token)}, used first, until Wave rejects it")
        _row("Secrets", vault.store.description)
        _row("Config folder", str(settings.config_dir))
        if stored := vault.stored():
            _row("Session token", _masked(stored.token))
            _row("CSRF token", _masked(stored.csrf_token))
            _row("Saved", f"{stored.saved_at.astimezone():%Y-%m-%d %H:%M %Z}")
        from_environment = settings.business_id and f"{settings.business_id} (WAVE_BUSINESS_ID)"
        _row("Business", from_environment or (stored and stored.business_id) or "no default")
        _row("Email", vault.email() or "none")
        for label, name in (("Password", PASSWORD), ("TOTP secret", TOTP_SECRET)):
            _row(label, _secret_state(vault, name))
        if hindrance := vault.hindrance():
            _row("Renewal", hindrance)
        if not stored:
            raise SignedOut(f"No session is stored. Run {command(settings, 'login')}.")


def logout() -> None:
    """Remove what is stored for signing in. That is the session, email, password, TOTP secret and browser profile."""

    async def clear() -> bool:
        async with sign_in_lock(vault, _note, wait=5):
            return vault.clear()

    with _exit_codes({ConnectorError: 1}):
        vault = _vault()
        if asyncio.run(clear()):
            print("Removed everything stored for signing in, and the browser profile.")
            print("Wave ends a session within 18 hours. To end a pasted one now, sign out in the browser it came from.")
        else:
            print("Nothing was stored.")
        if vault.uses_secret_files or "WAVE_AUTH_TOKEN" in vault.settings.environ:
            print("WAVE_AUTH_TOKEN and the secret files are yours to remove. While set, they still give access.")


def _vault() -> Vault:
    return Vault(load_settings())


def _sign_in(vault: Vault, get_session: Callable[[], Coroutine[Any, Any, CheckedSession]]) -> None:
    async def locked() -> CheckedSession:
        async with sign_in_lock(vault, _note):
            checked = await get_session()
            vault.save_session(checked.session)
            return checked

    vault.store.check()  # Before anyone goes through a sign-in whose result can't be kept.
    _describe_stored(vault, asyncio.run(locked()))


def _read_paste(*, may_skip_token: bool) -> Pasted:
    if not sys.stdin.isatty():
        return parse_paste(read_piped(MAX_PASTE_LENGTH + 1))
    _note(_PASTE_HELP)
    keep = ", or Enter to keep the stored one" if may_skip_token else ""
    pasted = parse_paste(ask_hidden(f"waveapps cookie or copied request{keep}: "))
    if not pasted.token and not may_skip_token:
        return pasted
    csrf_token = pasted.csrf_token or parse_csrf_token(ask_hidden("identity-csrftoken cookie (optional): "))
    return Pasted(pasted.token, csrf_token, pasted.business or ask("Default business id or address (optional): "))


def _read_totp_secret(vault: Vault) -> str | None:
    stored = vault.secret(TOTP_SECRET)
    if not agrees("Is two-factor sign-in on, with an authenticator app?", default=bool(stored)):
        return None
    given = ask_hidden(f"TOTP secret (hidden{'; Enter keeps the saved one' if stored else ''}): ").strip() or stored
    if not given:
        raise InvalidInput("No TOTP secret was given, so nothing was saved.")
    with _exit_codes({InvalidInput: 2}):
        return totp_secret(given)


def _describe_stored(vault: Vault, checked: CheckedSession) -> None:
    session, paste_again = checked.session, command(vault.settings, "paste")
    print(f"Wave accepts the session ({len(session.token)} characters). It is stored in {vault.store.description}.")
    for business_id, name in checked.businesses.items():
        default = "  (default)" if business_id == (vault.settings.business_id or session.business_id) else ""
        print(f"  {business_id}  {' '.join(visible(name).split())}{default}")
    if not session.csrf_token:
        print(
            "It has no CSRF token, which Wave may want for reports and some writes. To add one, run "
            f"{paste_again}, press Enter at the first question, and give the identity-csrftoken cookie at the second."
        )


def _secret_state(vault: Vault, name: str) -> str:
    try:
        return f"in {vault.secret_file(name) or vault.store.description}" if vault.secret(name) else "none"
    except ConnectorError as error:
        return str(error)


def _masked(token: str | None) -> str:
    if not token:
        return "none"
    return f"{f'{token[:4]}...{token[-2:]}' if len(token) >= 16 else '...'} ({len(token)} characters)"


def _row(label: str, value: str) -> None:
    print(f"{label + ':':<17}{visible(value)}")


def _note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _fail(message: str, code: int) -> NoReturn:
    _note(visible(message))
    raise typer.Exit(code)


@contextmanager
def _exit_codes(codes: Mapping[type[ConnectorError], int]) -> Iterator[None]:
    try:
        yield
    except ConnectorError as error:
        _fail(str(error), next((code for kind, code in codes.items() if isinstance(error, kind)), OTHER_FAILURE))
