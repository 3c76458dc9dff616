"""Run every benchmark, or those named, each in a process of its own. Exit 1 if a target is missed."""

import os
import platform
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NEEDS_ARGUMENTS = {"ck_headers"}


def main(names: list[str]) -> bool:
    scripts = [path for path in sorted(HERE.glob("*.py")) if "def main(" in path.read_text("utf-8")]
    known = {path.stem: path for path in scripts if path.stem not in {"all", *NEEDS_ARGUMENTS}}
    if unknown := set(names) - set(known):
        sys.exit(f"there is no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores")
    missed = []
    for name in names or known:
        print(f"\n{name}", flush=True)
        if subprocess.run([sys.executable, known[name]]).returncode:
            missed.append(name)
    print(f"\nMissed: {', '.join(missed)}" if missed else "\nEvery target was met.")
    return not missed


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
