"""The kinds of probe, and what each one proves. A report carries these words with it."""

from __future__ import annotations

from typing import NamedTuple


class Kind(NamedTuple):
    group: str
    method: str


GROUPS = {
    "fragments": "Fragments",
    "swizzles": "Swizzles",
    "banks": "Banks",
    "tmem": "Tensor memory",
    "layouts": "Layouts",
}

KINDS = {
    "product": Kind(
        "fragments",
        "Registers are filled with small random integers, and the result must equal the exact product "
        "through our maps in every trial. That proves A, B and D together, up to renumbering m, n and k.",
    ),
    "copy": Kind(
        "fragments",
        "Tagged elements pass through the instruction, with row addresses in order and shuffled. "
        "The map is read from where the tags arrive.",
    ),
    "warpgroup": Kind(
        "fragments",
        "Operands in shared memory spell each element's row and column in bits, so D's map is read from the "
        "registers. A's is read by selecting its columns with B. Random products then check them together, "
        "with the sparse index if there is one.",
    ),
    "tma": Kind(
        "swizzles",
        "TMA loads a box of tagged elements and shared memory is dumped, so every offset is read.",
    ),
    "descriptor": Kind(
        "swizzles",
        "wgmma reads tagged shared memory through our descriptor, and A selects each k, "
        "so the address of every element of B is read.",
    ),
    "clock": Kind(
        "banks",
        "A full block repeats one access, alone on its multiprocessor, and the clock is read around it. "
        "On NVIDIA it shows the larger of wavefronts and phases. On any card but Hopper, reference "
        "patterns set the clock's scale and its floor.",
    ),
    "transfer": Kind(
        "tmem",
        "Tags move between registers and tensor memory. The other direction uses 32x32b, where the thread "
        "is the lane and the register is the column, so the map is read relative to that shape.",
    ),
    "placement": Kind(
        "tmem",
        "tcgen05.st fills tensor memory, one tcgen05.mma runs on operands that spell tags in bits, and "
        "tcgen05.ld dumps every cell, so each element's CTA, lane and column are read.",
    ),
    "indexing": Kind(
        "layouts",
        "A kernel made from the layout's digits loads a tagged tile through shared memory and dumps its "
        "registers. This checks the index arithmetic, not the hardware.",
    ),
    "access": Kind(
        "layouts",
        "Each real instruction of the access is repeated by a full block, alone on its multiprocessor, "
        "and the clock is read around it. The cycles are summed over all of the tile's instructions.",
    ),
    "block": Kind(
        "layouts",
        "One block of the kernel runs on small random integers. What it stores is compared with the copy, "
        "the transpose and the product of its inputs, and nothing else may change.",
    ),
    "operand": Kind(
        "layouts",
        "The layout fills the instruction's registers, beside our maps for the other operands, and the "
        "result must equal the exact product in every trial.",
    ),
}
