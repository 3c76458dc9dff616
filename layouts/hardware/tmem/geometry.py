"""The size of tensor memory, and the rules for allocating and reaching it (PTX ISA, tcgen05)."""

from __future__ import annotations

from ...core.errors import LayoutError
from ...core.evidence import Level
from ...core.wording import either
from ..arch import find_arch

LANES = 128
CAPACITY = {"sm_100": 512, "sm_103": 512, "sm_107": 576, "sm_110": 512}  # In columns.
TARGETS = tuple(CAPACITY)
ARCH = "sm_100"  # Where nothing names a target.
SHARED_COLUMNS = 512  # What the CTAs of an SM can divide. Only an exclusive allocation reaches the others.
CELL_BITS = 32
QUARTER = 32  # The lanes that one warp can reach.
SMALLEST_ALLOCATION = 32
ALIGNMENT = 4  # Buffers that are placed automatically start at a multiple of this, as in Triton.
NOT_RUN = "not run on a Blackwell GPU"
AS_CUTE_ON_CPU = f"{Level.VENDOR} (CuTe, on a CPU); {NOT_RUN}"


def tmem_target(name: object) -> str:
    """The target that a name such as B200 means, if it has tensor memory."""
    arch = find_arch(name)
    if arch.name not in CAPACITY:
        consumer = " Consumer Blackwell cards use mma.sync." if arch.family == "sm_120" else ""
        raise LayoutError(f"{arch.name} has no tensor memory; use {either(TARGETS)}.{consumer}")
    return arch.name


def allocation(columns: int, arch: str) -> int:
    """What `tcgen05.alloc` must be asked for: a power of two from 32, or else all that there is.

    Past the target's capacity there is no such call.
    """
    if SHARED_COLUMNS < columns <= CAPACITY[arch]:
        return CAPACITY[arch]
    return max(SMALLEST_ALLOCATION, 1 << (columns - 1).bit_length()) if columns > 0 else 0


def capacity_warnings(columns: int, arch: str) -> tuple[str, ...]:
    too_wide = f"This takes {columns:,} columns, and {arch} has {CAPACITY[arch]}."
    return (too_wide,) if columns > CAPACITY[arch] else ()


def address(lane: int, column: int) -> int:
    return lane << 16 | column


def warps_reaching(lane: int) -> str:
    """Warp w loads and stores only quarter w % 4 of the lanes."""
    quarter = lane // QUARTER
    return f"warps {quarter}, {quarter + 4}, {quarter + 8}, …"
