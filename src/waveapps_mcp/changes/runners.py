"""Which processes are alive. Each holds a lock of its own, which the system releases however the process ends."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from waveapps_mcp.core.files import private_dir


class Runners:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "running"
        self._name = uuid4().hex

    @property
    def me(self) -> str:
        if not self._own_lock.is_locked:
            self._own_lock.acquire()
        return self._name

    def is_another(self, runner: str) -> bool:
        """Whether this is a live process other than ours."""
        if runner == self._name:
            return False
        path = self._folder / runner
        try:
            with FileLock(path, timeout=0, mode=0o600):
                pass
        except Timeout:
            return True
        _remove(path)  # Names are never reused, so nobody can come to hold this one.
        return False

    def close(self) -> None:
        if lock := vars(self).pop("_own_lock", None):
            lock.release()
            _remove(self._folder / self._name)

    @cached_property
    def _own_lock(self) -> FileLock:
        return FileLock(private_dir(self._folder) / self._name, timeout=0, mode=0o600)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
