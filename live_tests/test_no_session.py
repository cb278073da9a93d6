"""Wave turns each request away for its made-up session, and for nothing else."""

import pytest

from waveapps_mcp.checks.no_session import CONTROLS, COVERAGE, SESSION, check_without_session
from waveapps_mcp.tools.publish import all_tools


@pytest.fixture(scope="module")
def findings(run, rehearsal, settings):
    return run(check_without_session(rehearsal, settings.sandbox_url))


def test_the_controls_show_that_this_tier_can_fail(findings):
    assert findings.about(CONTROLS) == []


def test_every_tool_and_operation_is_covered(findings):
    assert findings.about(COVERAGE) == []


@pytest.mark.parametrize("sender", [SESSION, *(tool.name for tool in all_tools())])
def test_requests_still_fit(findings, sender):
    if findings.about(CONTROLS):
        pytest.skip("a control failed, so a rejection would prove nothing")
    assert findings.about(sender) == []
