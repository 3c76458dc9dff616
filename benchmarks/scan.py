"""`tilescope scan` of CK's FMHA headers, beside the first release, which it takes from this clone's history.

It fetches CK's headers, as tests/support/ck_toolchain.py describes.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import medians, verdict

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support import ck_toolchain  # noqa: E402

FIRST_RELEASE = "6b7f2bf"


def scan(folder: str, *paths: Path) -> None:
    """Python finds the package in `folder` if it is there, and else takes the installed one."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-m", "tilescope", "scan", *paths]
    subprocess.run(command, check=True, capture_output=True, cwd=folder, env=environment)


def main() -> bool:
    ck_toolchain.fetch()
    fmha = ck_toolchain.CK / "include" / "ck_tile" / "ops" / "fmha"
    headers = sorted(fmha.rglob("*.hpp"))
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as empty:
        archive = subprocess.check_output(["git", "archive", "--prefix=tilescope/", FIRST_RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=old, check=True)
        steps = partial(scan, empty, *headers), partial(scan, old, *headers), partial(scan, empty, fmha)
        medians(1, *steps)  # Python compiles the modules once.
        ours, theirs, folder = medians(5, *steps)
    print(f"     their folder, each file with its includes: {folder:.2f} s")
    figures = f"{ours:.2f} s, the first release {theirs:.2f} s: {theirs / ours:.1f}x as fast (target 3x)"
    return verdict(theirs >= 3 * ours, f"{len(headers)} headers, read together: {figures}")


if __name__ == "__main__":
    sys.exit(not main())
