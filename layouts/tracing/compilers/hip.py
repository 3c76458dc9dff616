"""HIP source to AMD's assembly: with hipcc, or else with clang and headers of our own."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...hardware.arch import Arch
from .lds_variables import PRINTING, variables_in
from .sources import Compiled, Unit, compile_unit, user_options
from .tools import NoCompiler, run_tool

HEADERS = Path(__file__).resolve().with_name("hip_headers")
CLANGS = ("clang-23", "clang-22", "clang-21", "clang-20", "amdclang", "clang")
_DEVICE_ONLY = ("-x", "hip", "--cuda-device-only", "-w", "-fno-crash-diagnostics")
_WITH_LINES = ("-gline-tables-only", "-fdebug-compilation-dir=.")  # So that clang leaves paths whole.
_KEEP_A_LINE = "-pick-merged-source-locations"  # Else an instruction that joins two lines' work has neither.
_NEEDS_RUNTIME = re.compile(r"\b(threadIdx|blockIdx|__syncthreads)\b|<<<")
_RELATIVE_FILE = re.compile(r'(\.file\s+\d+\s+")([^"/][^"]*)(?="\s+"[^"/])')
_RUNTIME = "hip/hip_runtime.h"


def rocm_tool(name: str) -> str | None:
    """ROCm's own copy if there is one, else the one on PATH."""
    rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
    return shutil.which(name, path=f"{rocm / 'llvm' / 'bin'}{os.pathsep}{rocm / 'bin'}") or shutil.which(name)


def newest_clang() -> str | None:
    return next(filter(None, map(rocm_tool, CLANGS)), None)


def unit_for(files: Mapping[str, str], arch: Arch, define: Mapping[str, str], include: Sequence[str]) -> Unit:
    hipcc = rocm_tool("hipcc")
    compiler = hipcc or newest_clang()
    if not compiler:
        raise NoCompiler(
            "checking HIP source needs hipcc or clang, and there is neither on PATH. A plain kernel needs no "
            "ROCm:\n  apt install clang-22\nAssembly needs no compiler: make it with "
            "hipcc -S --cuda-device-only -gline-tables-only, and check that"
        )
    options = [f"--offload-arch={arch.name}", "-O3", "-std=c++20", *user_options(define, include)]
    if not hipcc:
        roots = [Path(folder).resolve().parent for folder in include if Path(folder, _RUNTIME).is_file()]
        own = ["-nogpuinc", "-fdeclspec", f"-I{HEADERS}", "-include", str(HEADERS / "keywords.h")]
        options += ["-nogpulib", *([f"--rocm-path={roots[0]}"] if roots else own)]
    # nvcc knows threadIdx with no header, so a pasted kernel seldom has one.
    if _NEEDS_RUNTIME.search(next(iter(files.values()))):
        options += ["-include", _RUNTIME]
    return Unit(files, options, compiler=compiler)


def _attempt(command: list[str], source: Path, folder: str | Path) -> Compiled | str:
    listing, preprocessed = (source.parents[1] / name for name in ("unit.s", "unit.ii"))
    command = [*command, *_DEVICE_ONLY, str(source)]
    to_assembly = [*command, "-S", *_WITH_LINES, *PRINTING, "-o", str(listing)]
    passed, printed = run_tool([*to_assembly, "-mllvm", _KEEP_A_LINE], folder)
    if not passed and _KEEP_A_LINE in printed:  # An older LLVM does not know it.
        passed, printed = run_tool(to_assembly, folder)
    if not passed:
        return re.sub(r"(?s)(; )?\*\*\* IR Dump.*\n![^\n]*\n", "", printed)
    passed, output = run_tool([*command, "-E", "-o", preprocessed], folder)
    if not passed:
        return output
    text, whole = (path.read_text("utf-8", "replace") for path in (listing, preprocessed))
    text = _RELATIVE_FILE.sub(lambda found: f"{found[1]}{Path(folder, found[2]).as_posix()}", text)
    return Compiled(text, whole, variables=tuple(variables_in(printed)))


def compile_assembly(unit: Unit) -> Compiled:
    assert unit.compiler
    return compile_unit(unit, unit.compiler, "assembly", _attempt)
