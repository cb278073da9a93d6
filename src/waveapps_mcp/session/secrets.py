"""Named secrets, in the OS keyring or in private files.

Every method may block, on a keyring's unlock prompt for one, so async code calls them through `off_loop`.
"""

import asyncio
import logging
import os
import re
import sys
import tempfile
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import anyio.to_thread
lazy import keyring

from waveapps_mcp.core.errors import ConfigurationError, InvalidInput
from waveapps_mcp.core.files import private_dir, read_limited
from waveapps_mcp.core.progress import seconds_left
from waveapps_mcp.core.settings import Settings

UNLOCK_SECONDS = 120.0
# Windows holds 1,280 UTF-16 units in an entry, and one character can take two.
PART_LENGTH = 640
_INDEX = re.compile(r"waveapps-mcp-parts:1:([0-9a-f]{8}):(\d{1,4})")
_USE_FILES = "set WAVE_MCP_SECRET_STORE=file to keep secrets in files that only you can read"

log = logging.getLogger(__name__)


class StoreUnavailable(ConfigurationError):
    """The store can't be read or written."""


class SecretStore(ABC):
    @property
    @abstractmethod
    def description(self) -> str:
        """Where the secrets are, for a person."""

    @abstractmethod
    def get(self, name: str) -> str | None: ...

    @abstractmethod
    def set(self, name: str, value: str) -> None:
        """All or nothing: a reader sees the old value or the new one."""

    @abstractmethod
    def delete(self, name: str) -> bool:
        """Whether there was anything to delete."""

    def check(self) -> None:
        """Raises `StoreUnavailable` unless a secret can be stored and read back."""
        name = f"check-{uuid.uuid4().hex[:8]}"
        self.set(name, "check")
        self.delete(name)


def open_store(settings: Settings) -> SecretStore:
    """Touches nothing yet. The sandbox gets a store of its own, so that no real secret can reach it."""
    if settings.secret_store == "file":
        return file_store(settings)
    return KeyringStore("waveapps-mcp-sandbox" if settings.sandbox_url else "waveapps-mcp")


def file_store(settings: Settings) -> FileStore:
    return FileStore(state_dir(settings) / "secrets")


def state_dir(settings: Settings) -> Path:
    return settings.config_dir / ("sign-in-sandbox" if settings.sandbox_url else "sign-in")


async def off_loop[T](work: Callable[[], T]) -> T:
    """Runs in a thread that is left behind if it hangs, so that an unanswered unlock prompt holds up nothing."""
    try:
        async with asyncio.timeout(max(1, min(UNLOCK_SECONDS, seconds_left() - 2))):
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    except TimeoutError:
        raise StoreUnavailable("The keyring didn't answer. Unlock it or answer its prompt, then try again.") from None


def write_private(path: Path, text: str) -> None:
    """Replaces a file in one step, with mode 0600 from its first byte."""
    try:
        descriptor, draft = tempfile.mkstemp(dir=private_dir(path.parent), prefix=".draft-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise _file_problem("write", path, error) from None


def read_private(path: Path) -> str | None:
    try:
        return path.read_bytes().decode(errors="replace")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _file_problem("read", path, error) from None


def read_secret_file(variable: str, path: Path) -> str | None:
    try:
        text = read_limited(path, 1_000_000).decode("utf-8-sig")
    except InvalidInput as error:
        raise ConfigurationError(f"{variable}: {error}") from None
    except UnicodeDecodeError:
        raise ConfigurationError(f"{variable}: {path} is not UTF-8 text. Save it again as UTF-8.") from None
    if sys.platform != "win32" and path.stat().st_mode & 0o077:
        _warn_once(f"{variable}: {path} is open to other users. Run chmod 600 on it.")
    return text.strip() or None


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def _file_problem(verb: str, path: Path, error: OSError) -> StoreUnavailable:
    return StoreUnavailable(f"Can't {verb} {path}: {error.strerror}. Fix that, or set WAVE_MCP_CONFIG_DIR elsewhere.")


class FileStore(SecretStore):
    """One file for each secret, so that writers of different secrets need no lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @property
    def description(self) -> str:
        return f"private files in {self._folder}"

    def get(self, name: str) -> str | None:
        return read_private(self._folder / name)

    def set(self, name: str, value: str) -> None:
        write_private(self._folder / name, value)

    def delete(self, name: str) -> bool:
        try:
            (self._folder / name).unlink()
        except FileNotFoundError:
            return False
        except OSError as error:
            raise _file_problem("delete", self._folder / name, error) from None
        return True


class KeyringStore(SecretStore):
    """A short value is one plain entry. A long one is kept in parts, and its entry is an index that names them."""

    def __init__(self, service: str) -> None:
        self._service = service

    @property
    def description(self) -> str:
        return f"the OS keyring (service {self._service})"

    def get(self, name: str) -> str | None:
        entry = self._read(name)
        while part_names := _part_names(name, entry):
            parts = [self._read(part) for part in part_names]
            if all(parts):
                return "".join(filter(None, parts))
            # Either a writer has replaced the value since the index was read, or a part is lost.
            previous, entry = entry, self._read(name)
            if entry == previous:
                return None
        return entry

    def set(self, name: str, value: str) -> None:
        previous, entry = self._read(name), value
        parts = []
        if len(value) > PART_LENGTH or _INDEX.fullmatch(value):
            parts = [value[start : start + PART_LENGTH] for start in range(0, len(value), PART_LENGTH)]
            entry = f"waveapps-mcp-parts:1:{uuid.uuid4().hex[:8]}:{len(parts)}"
        try:
            for part_name, part in zip(_part_names(name, entry), parts, strict=True):
                self._write(part_name, part)
            self._write(name, entry)
        except StoreUnavailable:
            self._discard_parts(name, entry)
            raise
        self._discard_parts(name, previous)

    def delete(self, name: str) -> bool:
        entry = self._read(name)
        for part in _part_names(name, entry):
            self._remove(part)
        self._remove(name)
        return entry is not None

    def _discard_parts(self, name: str, entry: str | None) -> None:
        with suppress(StoreUnavailable):  # Nothing refers to them any more.
            for part in _part_names(name, entry):
                self._remove(part)

    def _read(self, name: str) -> str | None:
        with _keyring_errors():
            return keyring.get_password(self._service, name)

    def _write(self, name: str, value: str) -> None:
        with _keyring_errors():
            keyring.set_password(self._service, name, value)
        if self._read(name) != value:
            raise StoreUnavailable(
                f"The keyring took a secret but didn't keep it. Check PYTHON_KEYRING_BACKEND, or {_USE_FILES}."
            )

    def _remove(self, name: str) -> None:
        if self._read(name) is None:
            return
        with _keyring_errors():
            keyring.delete_password(self._service, name)
        if self._read(name) is not None:
            raise StoreUnavailable(f"The keyring didn't delete {self._service}/{name}. Delete that entry yourself.")


def _part_names(name: str, entry: str | None) -> list[str]:
    index = _INDEX.fullmatch(entry or "")
    return [f"{name}.{index[1]}.{number}" for number in range(int(index[2]))] if index else []


@contextmanager
def _keyring_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Backends let their platform's own errors through, whose text may quote the secret.
        no_bus = sys.platform == "linux" and "DBUS_SESSION_BUS_ADDRESS" not in os.environ
        fix = "On a desktop, pass DBUS_SESSION_BUS_ADDRESS to this program" if no_bus else "Start or unlock it"
        raise StoreUnavailable(
            f"The OS keyring can't be used ({type(error).__name__}). {fix}; otherwise {_USE_FILES}."
        ) from None
