import json

import pytest

from waveapps_mcp.wave.reasons import reason_in

BURIED = {"message": "Line items are over balanced.", "error_type": "OVER", "variables": {"difference": "1.25"}}


def input_errors(inner):
    return [{"code": "INVALID", "path": None, "message": each} for each in ("", json.dumps(inner), "400")]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (
            input_errors({"transactions": {"0": {"__all__": [BURIED]}}}),
            "Line items are over balanced. (difference 1.25)",
        ),
        (input_errors({"transactions": [{"__all__": ["Cannot be reviewed."]}]}), "Cannot be reviewed"),
        (input_errors({"date": ["Enter a valid date."]}), "date: Enter a valid date"),
        ([{"path": ["input", "address", "provinceCode"], "message": "Not a choice"}], "provinceCode: Not a choice"),
        ({"items": [{"taxes": [{"non_field_errors": ["Expected a dictionary."]}]}]}, "taxes: Expected a dictionary"),
        ({"detail": "[not JSON"}, "[not JSON"),
        (None, "no reason given"),
    ],
)
def test_the_reason_is_found_however_it_is_buried(body, reason):
    assert reason_in(body) == reason
