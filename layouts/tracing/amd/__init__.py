"""AMD's assembly in front of the machine. Each module of instructions registers its opcodes in `decoding`."""

from __future__ import annotations

from collections.abc import Sequence

from ...hardware.arch import Arch
from ...syntax.amd import Kernel
from ..launch import Launch
from ..scheduler import Scheduler
from ..trace import SharedBuffer, Trace
from . import bits, compares, floats, integers, lanes, lds, matrices, memory, scalars
from .code import Code
from .program import AmdProgram

__all__ = ["bits", "compares", "floats", "integers", "lanes", "lds", "matrices", "memory", "run", "scalars"]


def run(
    kernel: Kernel, code: Code, name: str, arch: Arch, launch: Launch, buffers: Sequence[SharedBuffer]
) -> Trace:
    program = AmdProgram(kernel, code, name, arch, launch, buffers)
    return Scheduler(program.machine, program).run()
