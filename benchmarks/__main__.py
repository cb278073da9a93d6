"""Runs the named benchmarks, or all of them, and exits 1 if any misses a target."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).parent
NOT_BENCHMARKS = ("_", "fuzz_", "harness", "ten_jobs", "tool_cases")


def main():
    known = sorted(path.stem for path in FOLDER.glob("*.py") if not path.stem.startswith(NOT_BENCHMARKS))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"There is no benchmark named {unknown[0]!r}. Choose from: {', '.join(known)}.")
    missed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        began = time.perf_counter()
        # A process each, so that one's heap doesn't slow the next.
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=FOLDER.parent).returncode:
            missed.append(name)
        print(f"\n({time.perf_counter() - began:.0f} s)")
    print(f"\nMissed a target or failed: {', '.join(missed)}" if missed else "\nEvery target was met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
