import re
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
TOKEN = "Zk3" + "q9XbT2" * 4 + "aB7"  # In parts, or the scan would stop this file.


def secret_scan():
    hooks = yaml.safe_load((ROOT / ".pre-commit-config.yaml").read_text())["repos"][0]["hooks"]
    return re.compile(next(hook["entry"] for hook in hooks if hook["id"] == "wave-secrets"))


@pytest.mark.parametrize(
    "line",
    [
        "Authorization: Bearer {}",
        '  -H "authorization: bearer {}"',
        "cookie: waveapps={}; other=1",
        "identity-csrftoken={}",
        "x-csrftoken: {}",
        "export WAVE_AUTH_TOKEN={}",
        '"WAVE_CSRF_TOKEN": "{}",',
        '{{"authToken": "{}"}}',
    ],
)
def test_the_secret_scan_catches_a_wave_token_and_lets_an_example_through(line):
    assert secret_scan().search(line.format(TOKEN))
    assert not secret_scan().search(line.format("EXAMPLE_session_token_0001"))
