"""The product as users get it, outside the checkout. uv works offline here, from the cache that `uv sync` filled."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomlkit
from mcp import StdioServerParameters

from bundle.pack import stage
from tests.support import connected, requires

pytestmark = requires("uv", "git")

UV = os.environ.get("UV") or shutil.which("uv")
CACHE = UV and subprocess.run([UV, "cache", "dir"], capture_output=True, text=True, check=True).stdout.strip()
OFFLINE = {"UV_OFFLINE": "1", "UV_CACHE_DIR": CACHE, "UV_PYTHON": os.path.realpath(sys.executable)}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=os.environ | OFFLINE, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def staged(tmp_path):
    stage(folder := tmp_path / "staged")
    return folder


def test_the_bundle_holds_the_whole_package_and_nothing_else(staged):
    root = Path(__file__).parents[1]
    tracked = run("git", "ls-files", "--cached", "--others", "--exclude-standard", "src", cwd=root).splitlines()
    held = {path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()}

    assert held == {*tracked, "LICENSE", "README.md", "manifest.json", "pyproject.toml", "start.py"}


def installed(requirement, staged):
    """The folder of commands in a new project that has added it."""
    (user := staged.with_name("user")).mkdir()
    project = {"name": "user", "version": "0", "requires-python": ">=3.15"}
    pinned = tomlkit.parse((staged / "pyproject.toml").read_text())["tool"]
    (user / "pyproject.toml").write_text(tomlkit.dumps({"project": project, "tool": pinned}))
    run(UV, "add", requirement, cwd=user)
    return user / ".venv" / "bin"


def test_the_demo_runs_from_the_built_wheel(staged, tmp_path):
    run(UV, "build", "--wheel", "--out-dir", tmp_path, cwd=staged)
    commands = installed(next(tmp_path.glob("*.whl")), staged)

    assert "(Demo)" in run(commands / "waveapps-mcp", "demo", cwd=tmp_path)


def test_a_git_url_installs_the_gateway_and_the_server_from_the_same_commit(staged, tmp_path):
    root = Path(__file__).parents[1]
    shutil.copy(root / "pyproject.toml", staged)
    shutil.copytree(root / "gateway", staged / "gateway")
    for step in (["init"], ["add", "."], ["-c", "user.name=Test", "-c", "user.email=t@example.com", "commit", "-m."]):
        run("git", *step, cwd=staged)

    commands = installed(f"git+{staged.as_uri()}#subdirectory=gateway", staged)

    assert run(commands / "waveapps-mcp-gateway", "agents", cwd=tmp_path) == "Nothing is connected.\n"
    assert "(Demo)" in run(commands / "waveapps-mcp", "demo", cwd=tmp_path)


async def test_the_unpacked_bundle_starts_with_its_settings(staged, tmp_path):
    config = json.dumps(json.loads((staged / "manifest.json").read_text())["server"]["mcp_config"])
    for name, value in {"__dirname": str(staged), "user_config.demo": "true", "user_config.access": "read"}.items():
        config = config.replace(f"${{{name}}}", value)
    config = json.loads(config)
    (folder := tmp_path / "read-only").mkdir(0o555)
    arguments = [each for each in config["args"] if each != "--compile-bytecode"]  # Only to keep the test short.
    server = StdioServerParameters(command=UV, args=arguments, env=config["env"] | OFFLINE | {"PATH": ""}, cwd=folder)

    async with connected(server) as assistant:
        answer = await assistant.call("wave_whoami")

    assert (answer["access"], answer["sandbox"]) == ("read", True)
