"""The command that adds missing packages to the running installation.

It names the packages themselves. tilescope is in no package index, so asking for it by name could install
a stranger's package.
"""

from __future__ import annotations

import os
import shlex
import sys
from importlib.util import find_spec

# As in pyproject.toml. A checkout may have no metadata to read them from, or that of an older commit.
EXTRAS = {
    "cuda": (
        "cuda-bindings>=13,<14",
        *(f"nvidia-cuda-{part}>=13,<14" for part in ("nvrtc", "nvcc", "cccl", "nvdisasm")),
    ),
    "cuda12": ("cuda-bindings>=12.9,<13", "nvidia-cuda-nvrtc-cu12>=12.8,<13"),
    "hip": ("hip-python",),
}
# An installation made with --no-deps lacks these too.
ALGEBRA = ("tensor-layouts>=0.3.2,<0.4",)
TYPESETTING = ("font-roboto", "typst>=0.15,<0.16")


def pip_command(verb: str, *arguments: str) -> str:
    """A shell command for this interpreter. An environment that uv made has no pip."""
    if find_spec("pip"):
        words = [sys.executable, "-m", "pip", verb, *arguments]
    else:
        words = ["uv", "pip", verb, "--python", sys.executable, *arguments]
    return shlex.join(words) if os.name == "posix" else " ".join(f'"{word}"' for word in words)
