"""The reading tools find the fields that they use."""

import os

import pytest

from waveapps_mcp.checks.signed_in import check_signed_in
from waveapps_mcp.tools.declaration import Effect
from waveapps_mcp.tools.publish import all_tools

pytestmark = [
    pytest.mark.skipif(os.environ.get("WAVE_LIVE_SIGNED_IN") != "1", reason="set WAVE_LIVE_SIGNED_IN=1"),
    pytest.mark.timeout(1800),  # The first test waits for the whole tier.
]


@pytest.fixture(scope="module")
def findings(run, rehearsal, settings):
    return run(check_signed_in(rehearsal, settings))


@pytest.mark.parametrize("tool", [tool.name for tool in all_tools() if tool.effect is Effect.READ])
def test_answers_still_fit(findings, tool):
    if tool not in findings.tools:
        pytest.skip("the books have no such record")
    assert findings.about(tool) == []
