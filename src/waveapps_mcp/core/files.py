"""The only files that tools touch: reading under the allowed folders, and saving without overwriting."""

import itertools
import mimetypes
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from waveapps_mcp.core.errors import ConfigurationError, InvalidInput, NotAllowed
from waveapps_mcp.core.text import visible


@dataclass(frozen=True, slots=True)
class SavedFile:
    path: Path
    file_name: str
    mime_type: str
    bytes: int


@dataclass(frozen=True)
class Files:
    readable_dirs: Sequence[Path]
    output_dir: Path

    def locate(self, given: str) -> Path:
        """The allowed file that a path means, links resolved. A bare name is looked for in each allowed folder."""
        folders = [folder.resolve() for folder in self.readable_dirs]
        try:
            wanted = Path(given).expanduser()
            places = dict.fromkeys((folder / wanted).resolve() for folder in folders)
            allowed = [place for place in places if any(place.is_relative_to(folder) for folder in folders)]
            found = [place for place in allowed if place.is_file()]
        except OSError, ValueError, RuntimeError:
            raise InvalidInput(f"{given[:200]!r} is not a usable path. Give the file's full path.") from None
        if not allowed:
            raise NotAllowed(
                f"{given} is outside the folders that tools may read ({', '.join(map(str, folders)) or 'none'}). "
                "Move the file there, or have the owner add its folder to WAVE_MCP_FILES_DIRS."
            )
        if len(found) != 1:
            problem = f"fits {' and '.join(map(str, found))}" if found else "is not a file on the server's machine"
            raise InvalidInput(f"{given} {problem}. Give the file's full path.")
        return found[0]

    def read(self, given: str, max_bytes: int) -> bytes:
        return read_limited(self.locate(given), max_bytes)

    def save(self, name: str, content: bytes) -> SavedFile:
        """`name` may come from the books, so it is reduced to one harmless file name."""
        stem, _, extension = name.rpartition(".")
        stem = re.sub(r"[^\w-]+", "-", visible(stem)).strip("-")[:60] or "file"
        try:
            self.output_dir.mkdir(parents=True, exist_ok=True)
            copies = (f"{stem}-{number}" for number in itertools.count(2))
            paths = (self.output_dir / f"{each}.{extension}" for each in itertools.chain([stem], copies))
            path = next(path for path in paths if write_new(path, content))
        except OSError as error:
            raise ConfigurationError(
                f"Can't save under {self.output_dir}: {error.strerror}. Set WAVE_MCP_OUTPUT_DIR to a writable folder."
            ) from None
        mime_type = mimetypes.guess_file_type(path)[0] or "application/octet-stream"
        return SavedFile(path, path.name, mime_type, len(content))


def read_limited(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InvalidInput(f"Can't read {path}: {error.strerror}. Check the path and its permissions.") from None
    if len(content) > max_bytes:
        raise InvalidInput(f"{path.name} is over the limit of {max_bytes // 1_000_000} MB. Use a smaller file.")
    return content


def private_dir(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True, parent_mode=0o700)
    except OSError as error:
        raise ConfigurationError(
            f"Can't create {path}: {error.strerror}. Set WAVE_MCP_CONFIG_DIR to a writable folder."
        ) from None
    return path


def write_new(path: Path, content: bytes) -> bool:
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
