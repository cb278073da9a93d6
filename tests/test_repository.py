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


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_every_link_in_the_manual_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], path


def test_every_setting_is_on_the_configuration_page():
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.py"))
    settings = set(re.findall(r"\bWAVE_MCP_[A-Z_]+", source))

    assert settings <= set(re.findall(r"`(\w+)`", (ROOT / "docs/configuration.md").read_text()))
