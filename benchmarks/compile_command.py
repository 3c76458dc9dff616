"""What `tilescope check -- COMMAND` costs beside the command itself, on CK's universal GEMM and its FMHA.

It fetches the headers of CK and HIP, as tests/support/ck_toolchain.py describes.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import verdict

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import ck_toolchain

FOLDER = Path(__file__).parents[1] / "tests" / "reference" / "ck_units"
UNITS = ("gemm_f16.hip", "fmha_f16.hip")
MOST_RATIO, MOST_MB = 1.5, 2048


def cost(command: list[str], folder: str) -> tuple[float, float]:
    """The CPU seconds of a command and all that it starts, and the MB of the largest of those."""
    environment = os.environ | {"TILESCOPE_CACHE": folder}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> bool:
    ck_toolchain.fetch()
    met = True
    for unit in UNITS:
        command = [
            *ck_toolchain.command(),
            "-c",
            str(FOLDER / unit),
            "-o",
            "unit.o",
        ]
        checking = [sys.executable, "-m", "tilescope", "check", "--json", "--", *command]
        with tempfile.TemporaryDirectory() as folder:
            (own, own_mb), (first, mb), (again, _) = (
                cost(one, folder) for one in (command, checking, checking)
            )
        met &= verdict(
            first <= MOST_RATIO * own and mb <= MOST_MB,
            f"{unit}: the compile takes {own:.1f} s and {own_mb:.0f} MB; the check {first:.1f} s "
            f"({first / own:.2f}x, at most {MOST_RATIO}x) and {mb:.0f} MB; a second check {again:.1f} s",
        )
    return met


if __name__ == "__main__":
    sys.exit(not main())
