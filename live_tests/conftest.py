"""Tests that contact Wave, or the sandbox in WAVE_MCP_SANDBOX_URL. See docs/checking-wave.md."""

import asyncio
import os

import pytest

from waveapps_mcp.cli.doctor import rehearse_privately
from waveapps_mcp.core.errors import ConnectorError
from waveapps_mcp.core.settings import Settings


def pytest_xdist_auto_num_workers():
    """One process: Wave takes two requests at once, and the writes share a clean-up list."""
    return 0


def pytest_report_header():
    return f"live tests against {os.environ.get('WAVE_MCP_SANDBOX_URL') or 'the real Wave'}"


@pytest.fixture(scope="session", autouse=True)
def settings():
    found = Settings.from_environ()
    if "CI" in found.environ and not found.sandbox_url:
        pytest.exit("The live tests never contact Wave from CI.", returncode=2)
    return found


@pytest.fixture(scope="session")
def rehearsal():
    return asyncio.run(rehearse_privately())


@pytest.fixture(scope="session")
def run():
    """Runs a tier. What would fail every test in it, such as an expired session, stops the run with one message."""

    def to_the_end(tier):
        try:
            return asyncio.run(tier)
        except ConnectorError as error:
            pytest.exit(str(error), returncode=2)

    return to_the_end
