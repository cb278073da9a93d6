"""What every command does first."""

from collections.abc import Iterator
from contextlib import contextmanager
lazy from tempfile import TemporaryDirectory

from waveapps_mcp.core.logs import configure_logging
from waveapps_mcp.core.settings import Settings
lazy from waveapps_mcp.sandbox import Sandbox


def load_settings() -> Settings:
    settings = Settings.from_environ()
    configure_logging(settings.log_level)
    return settings


@contextmanager
def settings_for(*, demo: bool) -> Iterator[Settings]:
    """With `demo`, they point at a private sandbox and a temporary journal, which last as long as the block."""
    settings = load_settings()
    if not demo:
        yield settings
        return
    sandbox = Sandbox.seeded()
    with sandbox.serve(), TemporaryDirectory(prefix="waveapps-mcp-demo-") as folder:
        yield Settings.from_environ({**settings.environ, **sandbox.env, "WAVE_MCP_CONFIG_DIR": folder})
