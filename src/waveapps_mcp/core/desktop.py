"""The person's screen, where there is one."""

import os
import subprocess
import sys
from collections.abc import Mapping


def has_display(environ: Mapping[str, str]) -> bool:
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in environ
    return bool(environ.get("DISPLAY") or environ.get("WAYLAND_DISPLAY"))


def open_in_browser(url: str, environ: Mapping[str, str]) -> bool:
    """False where there is no display. The browser is kept away from our stdout, which may carry the protocol."""
    if not has_display(environ):
        return False
    # The address goes by stdin, since it may hold a secret and a command line is visible to other users.
    # -P keeps the working directory, which may be the Downloads folder, off the import path.
    opener = subprocess.Popen(
        [sys.executable, "-P", "-c", "import sys, webbrowser; webbrowser.open(sys.stdin.read())"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **environ},
    )
    assert opener.stdin
    with opener.stdin:
        opener.stdin.write(url.encode())
    return True
