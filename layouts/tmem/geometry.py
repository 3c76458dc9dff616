"""The size of tensor memory, and the rules for allocating and reaching it (PTX ISA, tcgen05)."""

from __future__ import annotations

from ..core.evidence import Level

LANES = 128
COLUMNS = 512
CELL_BITS = 32
QUARTER = 32  # The lanes that one warp can reach.
SMALLEST_ALLOCATION = 32
ALIGNMENT = 4  # Buffers that are placed automatically start at a multiple of this, as in Triton.
ARCH = "sm_100"
NOT_RUN = "not run on a Blackwell GPU"
AS_CUTE_ON_CPU = f"{Level.VENDOR} (CuTe, on a CPU); {NOT_RUN}"


def allocation(columns: int) -> int:
    """What `tcgen05.alloc` must be asked for: a power of two, from 32. Past 512 there is no such call."""
    return max(SMALLEST_ALLOCATION, 1 << (columns - 1).bit_length()) if columns > 0 else 0


def address(lane: int, column: int) -> int:
    return lane << 16 | column


def warps_reaching(lane: int) -> str:
    """Warp w loads and stores only quarter w % 4 of the lanes."""
    quarter = lane // QUARTER
    return f"warps {quarter}, {quarter + 4}, {quarter + 8}, …"
