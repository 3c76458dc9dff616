"""CUDA source to PTX."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...core.installing import EXTRAS, pip_command
from ...hardware.arch import Arch
from .sources import Compiled, Unit, compile_unit, user_options
from .tools import NoCompiler, nvidia_tool, run_tool

_OPTIONS = ("-std=c++20", "--expt-relaxed-constexpr", "--extended-lambda", "-w")


def target_of(arch: Arch) -> str:
    """The name that a compiler takes. From sm_90 on, the suffix `a` adds the chip's own instructions."""
    return arch.name + ("a" if arch.sm >= 90 else "")


def options_for(arch: Arch, define: Mapping[str, str], include: Sequence[str]) -> list[str]:
    return [f"-arch={target_of(arch)}", *_OPTIONS, *user_options(define, include)]


def _attempt(command: list[str], source: Path, folder: str | Path) -> Compiled | str:
    own = source.parents[1]
    kept = ["-ptx", "-lineinfo", "--keep", f"--keep-dir={own}"]
    passed, output = run_tool([*command, *kept, source, "-o", own / "unit.ptx"], folder)
    if not passed:
        return output
    ptx, preprocessed = (next(own.glob(end)).read_text(errors="replace") for end in ("unit.ptx", "*.ii"))
    return Compiled(ptx, preprocessed)


def compile_ptx(unit: Unit) -> Compiled:
    nvcc = unit.compiler or nvidia_tool("nvcc")
    if not nvcc:
        raise NoCompiler(
            "checking CUDA source needs nvcc, and there is none on PATH. NVIDIA's wheels have one, which "
            f"needs g++:\n  {pip_command('install', *EXTRAS['cuda'])}\nPTX needs no compiler: make it with "
            "nvcc -ptx -lineinfo, and check that"
        )
    return compile_unit(unit, nvcc, "ptx", _attempt)
