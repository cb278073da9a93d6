"""All that is kept between sign-ins, shared by every process that has the same config folder.

Secrets go to the secret store. The files beside the browser profile hold none.
"""

import hashlib
import math
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import msgspec
lazy from filelock import FileLock

from waveapps_mcp.core.errors import ConnectorError, SignedOut
from waveapps_mcp.core.files import private_dir
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.session.errors import NoPassword, PasswordRefused
from waveapps_mcp.session.hints import command
from waveapps_mcp.session.secrets import (
    KeyringStore,
    StoreUnavailable,
    file_store,
    open_store,
    read_private,
    read_secret_file,
    state_dir,
    write_private,
)
from waveapps_mcp.session.totp import totp_secret
from waveapps_mcp.wave.credentials import Session

VERSION = 1
PASSWORD, TOTP_SECRET = "password", "totp-secret"
SECRET_FILE_VARIABLES = {PASSWORD: "WAVE_PASSWORD_FILE", TOTP_SECRET: "WAVE_TOTP_SECRET_FILE"}


class _Versioned(msgspec.Struct, frozen=True, rename="camel"):
    version: int


class StoredSession(_Versioned, frozen=True):
    """One secret, so that a session can never be read with another session's CSRF token."""

    token: str
    csrf_token: str | None
    business_id: str | None
    saved_at: datetime

    def __repr__(self) -> str:
        return f"StoredSession(saved_at={self.saved_at})"

    @property
    def session(self) -> Session:
        return Session(self.token, self.csrf_token, self.business_id)


class _Pause(_Versioned, frozen=True):
    until: float
    reason: str


@dataclass(frozen=True)
class Login:
    email: str
    password: str = field(repr=False)
    totp_secret: str | None = field(default=None, repr=False)
    revision: str = ""  # Changes when the password's file is written again. It says nothing about the password.


class Vault:
    """Its methods block, except `revision`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings)
        self.folder = state_dir(settings)
        self.profile = self.folder / "profile"
        # A keyring is shared by all config folders, and each folder has a session of its own.
        usual = settings.config_dir == Path.home() / ".config" / "waveapps-mcp"
        shared = isinstance(self.store, KeyringStore) and not usual
        self._session_name = f"session-{_digest(str(settings.config_dir.resolve()))}" if shared else "session"
        # A real email and real secret files may still be in the environment when someone tries the sandbox.
        for_sandbox = settings.environ.get("WAVE_EMAIL", "").lower().endswith((".example", "@example.com"))
        self._login_environ = settings.environ if for_sandbox or not settings.sandbox_url else {}

    def revision(self) -> str | None:
        """Changes with every save, so that a server notices one without asking the keyring."""
        return read_private(self.folder / "revision")

    def stored(self) -> StoredSession | None:
        text = self.store.get(self._session_name)
        if text is None:
            return None
        try:
            if msgspec.json.decode(text, type=_Versioned).version == VERSION:
                return msgspec.json.decode(text, type=StoredSession)
            problem = "was saved by a newer waveapps-mcp"
        except msgspec.DecodeError:
            problem = "is damaged"
        raise SignedOut(f"The stored session {problem}. Run {command(self.settings, 'login')} to replace it.")

    def previous_session(self) -> Session | None:
        """For whoever is about to replace it, and so isn't stopped by one that can't be read."""
        try:
            stored = self.stored()
        except SignedOut, StoreUnavailable:
            return None
        return stored.session if stored else None

    def save_session(self, session: Session) -> None:
        now = datetime.now(UTC).replace(microsecond=0)
        record = StoredSession(VERSION, session.token, session.csrf_token, session.business_id, now)
        with self._saving():
            self.store.set(self._session_name, msgspec.json.encode(record).decode())

    def email(self) -> str | None:
        return self._login_environ.get("WAVE_EMAIL") or read_private(self.folder / "email")

    def save_email(self, email: str) -> None:
        write_private(self.folder / "email", email)

    @property
    def uses_secret_files(self) -> bool:
        return any(variable in self._login_environ for variable in SECRET_FILE_VARIABLES.values())

    def secret(self, name: str) -> str | None:
        """The password or the TOTP secret. Naming a file for either takes both away from the store."""
        if not self.uses_secret_files:
            return self.store.get(name)
        path = self.secret_file(name)
        return read_secret_file(SECRET_FILE_VARIABLES[name], path) if path else None

    def secret_file(self, name: str) -> Path | None:
        variable = SECRET_FILE_VARIABLES[name]
        return self.settings.path(variable, "") if variable in self._login_environ else None

    def save_login(self, login: Login) -> None:
        with self._saving():
            self.store.set(PASSWORD, login.password)
            if login.totp_secret:
                self.store.set(TOTP_SECRET, login.totp_secret)
            else:
                self.store.delete(TOTP_SECRET)
            self.save_email(login.email)
            shutil.rmtree(self.folder / "refused", ignore_errors=True)

    def login(self, email: str | None = None) -> Login:
        """What to sign in with. It never gives a password that Wave has refused."""
        save = command(self.settings, "save-password")
        password, email = self.secret(PASSWORD), email or self.email()
        if not password:
            fix = "Put it in the file that WAVE_PASSWORD_FILE names" if self.uses_secret_files else f"Run {save}"
            raise NoPassword(f"No password is saved. {fix} to let this machine sign in by itself.")
        if not email:
            raise NoPassword(f"No email is saved. Set WAVE_EMAIL, or run {save}.")
        secret, path = self.secret(TOTP_SECRET), self.secret_file(PASSWORD)
        login = Login(email, password, secret and totp_secret(secret), str(path.stat().st_mtime_ns) if path else "")
        if self._refusal(login).exists():
            raise PasswordRefused(f"Wave refused the saved email and password earlier. {self.after_refusal}")
        return login

    def hindrance(self) -> str | None:
        """Why a saved password won't be used just now."""
        try:
            self.login()
        except NoPassword:
            return None
        except ConnectorError as error:
            return str(error)
        return self.pause_reason()

    @property
    def after_refusal(self) -> str:
        path = self.secret_file(PASSWORD)
        fix = f"correct {path}" if path else f"run {command(self.settings, 'save-password')}"
        return f"So that the account isn't locked, they won't be sent again until you {fix}."

    def remember_refusal(self, login: Login) -> None:
        write_private(self._refusal(login), "")

    def _refusal(self, login: Login) -> Path:
        return self.folder / "refused" / _digest(f"{login.email.lower()} {login.revision}")

    def pause(self, seconds: float, reason: str) -> None:
        """Holds back servers' own sign-ins, so that one failure isn't repeated by every tool call."""
        record = _Pause(VERSION, time.time() + seconds, reason)
        write_private(self.folder / "paused.json", msgspec.json.encode(record).decode())

    def pause_reason(self) -> str | None:
        try:
            pause = msgspec.json.decode(read_private(self.folder / "paused.json") or "", type=_Pause)
        except msgspec.DecodeError:
            return None
        minutes = math.ceil((pause.until - time.time()) / 60)
        return f"The last sign-in failed, so the next waits {minutes} min. {pause.reason}" if minutes > 0 else None

    def clear(self) -> bool:
        """Whether there was anything to remove. The caller holds the sign-in lock, since the profile goes too."""
        stored_before = self.revision() is not None
        files = file_store(self.settings)
        removed = [files.delete(name) for name in ("session", PASSWORD, TOTP_SECRET)]
        only_keyring_left = stored_before and not any(removed)
        removed += [_remove(self.folder / name) for name in ("profile", "email", "refused", "paused.json")]
        try:
            for name in (self._session_name, PASSWORD, TOTP_SECRET):
                removed.append(self.store.delete(name))
        except StoreUnavailable:
            if only_keyring_left or self._keyring_answers():  # A machine with no keyring has nothing in one.
                raise
        _remove(self.folder / "revision")
        return any(removed)

    def _keyring_answers(self) -> bool:
        try:
            self.store.get(PASSWORD)
        except StoreUnavailable:
            return False
        return True

    @contextmanager
    def _saving(self) -> Iterator[None]:
        # Two writers at once would each take the other's value, read back, for a dropped write.
        try:
            with FileLock(private_dir(self.folder) / "saving.lock", timeout=30, mode=0o600):
                yield
                (self.folder / "paused.json").unlink(missing_ok=True)
                write_private(self.folder / "revision", uuid.uuid4().hex)
        except TimeoutError:
            raise StoreUnavailable("Another process is waiting on the keyring. Unlock it, then try again.") from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _remove(path: Path) -> bool:
    try:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise StoreUnavailable(f"Can't delete {path}: {error.strerror}. Delete it yourself.") from None
    return True
