"""Builds dist/waveapps-mcp.mcpb: `uv run bundle/pack.py`. Needs Node's npx, for the official packer."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

ROOT = Path(__file__).parents[1]
PACKER = "@anthropic-ai/mcpb@2.1.2"

# The packer ignores .gitignore and would take a stray credentials file, so it sees only a copy of these.
PACKAGE_FILES = ("**/*.py", "**/*.graphql", "**/*.html", "**/*.css", "**/*.typ", "tools/catalogue.json", "py.typed")


def stage(folder: Path) -> None:
    package = ROOT / "src" / "waveapps_mcp"
    for source in [ROOT / "README.md", ROOT / "LICENSE", *(f for each in PACKAGE_FILES for f in package.glob(each))]:
        (target := folder / source.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    shutil.copyfile(ROOT / "bundle" / "start.py", folder / "start.py")

    project = tomlkit.parse((ROOT / "pyproject.toml").read_text()).unwrap()
    pinned = {"uv": {"exclude-newer": project["tool"]["uv"]["exclude-newer"]}}
    runtime_only = {"project": project["project"], "build-system": project["build-system"], "tool": pinned}
    (folder / "pyproject.toml").write_text(tomlkit.dumps(runtime_only))
    manifest = json.loads((ROOT / "bundle" / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"version": project["project"]["version"]}, indent=2))


def main() -> None:
    npx = shutil.which("npx") or sys.exit("npx was not found. Install Node.js 26 or later.")
    (ROOT / "dist").mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        stage(Path(folder))
        for arguments in (
            ["validate", Path(folder, "manifest.json")],
            ["pack", folder, ROOT / "dist/waveapps-mcp.mcpb"],
        ):
            subprocess.run([npx, "--yes", PACKER, *arguments], check=True)


if __name__ == "__main__":
    main()
