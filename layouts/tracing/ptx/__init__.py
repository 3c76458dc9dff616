"""PTX in front of the machine. Each module of instructions registers its opcodes in `decoding.OPCODES`."""

from __future__ import annotations

from ...hardware.arch import Arch
from ...syntax.ptx import Function
from ..launch import Launch
from ..scheduler import Scheduler
from ..trace import Trace
from . import floats, integers, loads, matrices, moves, synchronisation, tcgen05, tma, warps
from .program import PtxProgram

__all__ = [
    "floats",
    "integers",
    "loads",
    "matrices",
    "moves",
    "run",
    "synchronisation",
    "tcgen05",
    "tma",
    "warps",
]


def run(kernel: Function, name: str, arch: Arch, launch: Launch) -> Trace:
    program = PtxProgram(kernel, name, arch, launch)
    return Scheduler(program.block.machine, program).run()
