"""The benchmarks are run only on request, so a rename in the product could break one unnoticed."""

import subprocess
import sys

from support import ROOT


def test_every_benchmark_imports():
    folder = ROOT / "benchmarks"
    names = sorted(path.stem for path in folder.glob("*.py"))
    command = [sys.executable, "-c", f"import {', '.join(names)}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "all" in names and done.returncode == 0, done.stderr
