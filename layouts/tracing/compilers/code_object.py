"""AMD's assembly to a code object that a card can load."""

from __future__ import annotations

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from .hip import newest_clang
from .tools import CompileError, NoCompiler, run_tool

_TRIPLE = "amdgcn-amd-amdhsa"
# Triton's own LLVM may spell a target in a way that the assembler here does not know.
_TARGET = re.compile(r"(?:amdgcn|amdgpu[\d.]*)-amd-amdhsa-\w*-(gfx[\w:+-]+)")


def code_object(assembly: str, arch: str) -> bytes:
    """`arch` is for assembly that names no target."""
    clang = newest_clang()
    if not clang:
        raise NoCompiler("running AMD's assembly needs clang and lld to assemble it; ROCm has both")
    target = found[1] if (found := _TARGET.search(assembly)) else arch
    with TemporaryDirectory(prefix="tilescope-") as folder:
        Path(folder, "kernel.s").write_text(_TARGET.sub(rf"{_TRIPLE}--\1", assembly), "utf-8", "replace")
        wave = ["-mwavefrontsize64"] if re.search(r"\.amdhsa_wavefront_size32\s+0", assembly) else []
        command = [clang, f"--target={_TRIPLE}", f"-mcpu={target}", *wave, "-nogpulib", "-w", "kernel.s"]
        passed, output = run_tool([*command, "-o", "kernel.hsaco"], folder)
        if not passed:
            raise CompileError(output, {})
        return Path(folder, "kernel.hsaco").read_bytes()
