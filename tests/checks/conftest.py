import asyncio

import pytest

from waveapps_mcp.cli.doctor import rehearse_privately


@pytest.fixture(scope="session")
def rehearsal():
    return asyncio.run(rehearse_privately())
