"""A whole `tilescope who`, beside starting Python and importing numpy."""

import os
import subprocess
import sys
from functools import partial

from timing import load_text, medians, verdict

QUESTIONS = {
    "CK source": [load_text(256), "17,40"],
    "an instruction": ["mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", "3,5"],
}


def run(*arguments: str) -> None:
    """With Python's cache of compiled modules, which an installed package has."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)


def main() -> bool:
    met = True
    for name, question in QUESTIONS.items():
        who = partial(run, "-m", "tilescope", "who", *question)
        who()  # Python compiles the modules once.
        ours, numpy = medians(21, who, partial(run, "-c", "import numpy"))
        figures = f"{ours * 1e3:.0f} ms, import numpy {numpy * 1e3:.0f} ms: {ours / numpy:.2f}x (target 2x)"
        met &= verdict(ours <= 2 * numpy, f"tilescope who, for {name}: {figures}")
    return met


if __name__ == "__main__":
    sys.exit(not main())
