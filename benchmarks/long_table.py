"""`tilescope compare -o x.csv` for a million moves, beside the same command with no file."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import verdict

LAYOUTS = (
    "gl.BlockedLayout([1, 8], [4, 8], [8, 1], [1, 0])",
    "gl.BlockedLayout([8, 1], [8, 4], [1, 8], [0, 1])",
)
MOST_MB = {1024: 90, 2048: 4 * 90}


def cost(size: int, *more: str) -> tuple[float, float]:
    """Seconds of CPU, and megabytes at the peak."""
    command = [sys.executable, "-m", "tilescope", "compare", *LAYOUTS, "--shape", f"{size}x{size}", *more]
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert not status
    return used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6


def main() -> bool:
    met = True
    for size, most in MOST_MB.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "moves.csv")
            (seconds, peak), (bare_seconds, bare_peak) = cost(size, "-o", str(path)), cost(size)
            written = path.stat().st_size / 1e6
        figures = (
            f"{seconds:.1f} s and {peak:.0f} MB; with no file {bare_seconds:.1f} s and {bare_peak:.0f} MB"
        )
        met &= verdict(peak <= most, f"{size}x{size}, {written:.0f} MB of CSV: {figures} (target {most} MB)")
    return met


if __name__ == "__main__":
    sys.exit(not main())
