import keyring.core
import pytest

from tests.session.keyrings import WindowsLikeKeyring
from waveapps_mcp.core.settings import Settings


@pytest.fixture
def backend(monkeypatch):
    backend = WindowsLikeKeyring()
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend)
    return backend


@pytest.fixture
def configured(tmp_path, backend):
    """Settings with a private config folder and the in-memory keyring."""
    return lambda **environ: Settings.from_environ({"WAVE_MCP_CONFIG_DIR": str(tmp_path / "config"), **environ})
