"""Mojo's SM100TensorAccumulatorTS: C (BM x BN, in TMEM) += A (BM x BK, in TMEM) * B (in shared memory).

Its parameters and aliases keep Mojo's names. Offsets are (lane, column), from the operand's own address.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...core.arguments import word_among
from ...core.digits import Digit
from ...core.displayed import Displayed
from ...core.dtypes import find_dtype
from ...core.errors import LayoutError
from ...core.evidence import Level
from ...core.layout import Layout
from ...core.operands import tile_operand
from ...core.wording import either
from ...hardware.instructions.fragment import slot_name
from ...hardware.tmem.geometry import ARCH, CAPACITY, LANES, NOT_RUN, QUARTER
from ...hardware.tmem.instruction_descriptor import InstructionDescriptor
from ...hardware.tmem.shapes import Mma
from ...hardware.tmem.shared_descriptor import ADDRESS_BYTES, SWIZZLES, SharedTile
from ...hardware.tmem.transfer import legal_nums
from .parameters import MMA_K, NAMES, STRUCT, Parameters, read_parameters, refuse_as_mojo
from .types import MMAOperandOffsetFn, TMemAccumulator, TMemOperand, UMMADescriptorTS

EVIDENCE = f"{Level.VENDOR} (MAX 25.5, on a CPU); the hazards are derived; {NOT_RUN}"
ALIASES = (
    *("operand_t", "accum_t", "MMA_K", "smem_ptr_t", "num_m_mmas", "num_n_mmas", "num_k_mmas"),
    *("c_frag_size", "a_frag_size", "num_m_blocks_per_warp"),
    *("ab_t", "a_t", "b_t", "b_offset", "c_t", "idesc"),
)
Blocks = list[list[tuple[int, int]]]
_ROW, _COLUMN = 0, 1
# These hazards do not change which thread holds an element.
_KEEP_OWNERSHIP = ("b_lbo_sbo_swapped", "n_blocks_overlap", "over_512_columns")
_BLOCK_LANES = 16  # Mojo moves down this far for each block along M, whatever its height.


@dataclass(frozen=True, repr=False)
class Accumulator(Parameters, Displayed):
    """An instantiation that Mojo accepts. `accumulator_ts` makes one."""

    MMA_K = MMA_K
    evidence = EVIDENCE

    def __repr__(self) -> str:
        return f"<{STRUCT} {self.BM}x{self.BN}x{self.BK}: {', '.join(self.hazards) or 'no hazards'}>"

    @property
    def operand_t(self) -> str:
        return self.operand_type

    @property
    def accum_t(self) -> str:
        return self.accum_type

    @property
    def smem_ptr_t(self) -> str:
        return f"UnsafePointer[Scalar[DType.{self.operand_t}], address_space=AddressSpace.SHARED]"

    @property
    def num_m_mmas(self) -> int:
        return self.BM // self.MMA_M

    @property
    def num_n_mmas(self) -> int:
        return self.BN // self.MMA_N

    @property
    def num_k_mmas(self) -> int:
        return self.BK // MMA_K

    @property
    def a_frag_size(self) -> int:
        return self.MMA_M * MMA_K // self.num_consumer_threads

    @property
    def c_frag_size(self) -> int:
        return self.MMA_M * self.MMA_N // self.num_consumer_threads

    @property
    def num_m_blocks_per_warp(self) -> int:
        return 2 * self.BM // self.num_consumer_threads

    @property
    def a_t(self) -> TMemOperand:
        blocks, threads = self.num_m_blocks_per_warp, self.num_consumer_threads
        return TMemOperand(
            self.operand_t, blocks, self.num_n_mmas, self.BM // blocks, self.BK, MMA_K, threads
        )

    @property
    def ab_t(self) -> UMMADescriptorTS:
        return UMMADescriptorTS(self.a_t)

    @property
    def b_t(self) -> str:
        return self.ab_t.b_t

    @property
    def c_t(self) -> TMemAccumulator:
        blocks, threads = self.num_m_blocks_per_warp, self.num_consumer_threads
        return TMemAccumulator(self.accum_t, self.BM // blocks, self.MMA_N, blocks, self.num_n_mmas, threads)

    @property
    def b_offset(self) -> MMAOperandOffsetFn:
        return MMAOperandOffsetFn(self)

    @property
    def idesc(self) -> int:
        """Mojo shifts M and N into place unchecked, so a huge one spills into the next field."""
        major = "K" if self.transpose_b else "MN"
        rest = InstructionDescriptor("f16", 0, 0, self.operand_t, self.operand_t, self.accum_t, b_major=major)
        return (rest.value | self.MMA_N // 8 << 17 | self.MMA_M // 16 << 24) % 2**32

    def _c_blocks(self, down: int) -> Blocks:
        size = find_dtype(self.accum_t).size_bytes
        across = [n * self.MMA_N * size // 4 for n in range(self.num_n_mmas)]
        return [[(_BLOCK_LANES * m, column) for column in across] for m in range(down)]

    @property
    def a_blocks(self) -> Blocks:
        """[m][k]: where each MMA reads A."""
        return [[(_BLOCK_LANES * m, 8 * k) for k in range(self.num_k_mmas)] for m in range(self.num_m_mmas)]

    @property
    def c_blocks(self) -> Blocks:
        """[m][n]: where each MMA accumulates."""
        return self._c_blocks(self.num_m_mmas)

    @property
    def c_register_blocks(self) -> Blocks:
        """[block][n]: where each load or store of C starts."""
        return self._c_blocks(self.num_m_blocks_per_warp)

    @property
    def a_columns(self) -> int:
        return self.BK // 2

    @property
    def c_columns(self) -> int:
        return self._c_blocks(1)[0][-1][1] + self.MMA_N

    @property
    def b_offsets(self) -> list[list[int]]:
        """[n][k]: the bytes that each MMA adds to B's descriptor."""
        offset, steps = self.b_offset, range(0, self.BK, MMA_K)
        return [[offset(n, k) for k in steps] for n in range(0, self.BN, self.MMA_N)]

    @property
    def b_tile(self) -> SharedTile:
        """B as (n, k). It is an error if BN is no whole number of atoms."""
        return SharedTile(self.BN, self.BK, self.operand_t, "K" if self.transpose_b else "MN", self.swizzle)

    @property
    def _shape_problem(self) -> str:
        try:
            Mma("f16", self.MMA_M, self.MMA_N, self.cta_group)
        except LayoutError as error:
            return error.problem
        return ""

    @cached_property
    def hazard_texts(self) -> dict[str, str]:
        """What Mojo accepts, though it cannot work; by name, in alphabetical order."""
        threads, blocks = self.num_consumer_threads, self.num_m_blocks_per_warp
        needed = self.a_columns + self.c_columns
        stacks = self.num_m_mmas == 1 or (self.num_m_mmas, self.MMA_M) == (2, 64)
        found = {
            "b_lbo_sbo_swapped": (not self.transpose_b and self.swizzle_b == "NONE")
            and "For an N-major B with no swizzle, Mojo's LBO and SBO are the reverse of CuTe's.",
            "commit_uses_cta_group_1": self.cta_group == 2
            and "The commit names cta_group::1 and the MMA cta_group::2; ptxas rejects such a kernel.",
            "illegal_mma_shape": self._shape_problem and f"Nothing checks the shape: {self._shape_problem}.",
            "m_blocks_overlap": not stacks
            and "The blocks along M start 16 lanes apart, which is right only for two blocks of M = 64.",
            "n_blocks_overlap": (self.accum_t == "float16" and self.num_n_mmas > 1)
            and f"The blocks of C start {self.MMA_N // 2} columns apart, but each fills {self.MMA_N}: "
            "an f16 accumulator takes a whole cell for each element.",
            "over_512_columns": needed > CAPACITY[ARCH]
            and f"A and C need {self.a_columns} + {self.c_columns} = {needed} columns; {ARCH} has 512.",
            "register_blocks_do_not_fit_lanes": (threads not in (128, 256) or blocks * threads > 2 * LANES)
            and "The copies move 16 lanes for each warp and block, so they need 128 or 256 threads and at "
            f"most 256 threads × blocks; this has {threads} × {blocks}.",
        }
        return {name: text for name, text in found.items() if text}

    @property
    def hazards(self) -> list[str]:
        return list(self.hazard_texts)

    def copy_problem(self, operand: str) -> str:
        """Why the copies between registers and "A" or "C" do not compile, if they do not."""
        if operand == "A" and (self.num_m_blocks_per_warp, self.num_n_mmas) != (1, 1):
            return "A's copy_from needs num_m_blocks_per_warp = 1 and num_n_mmas = 1"
        if operand == "C" and self.accum_t != "float32":
            return "C's copy_from and copy_to need a 4-byte accum_type"
        shape, repeats = self.copy_of(operand)
        if repeats not in legal_nums(shape):
            return f"{operand}'s copies would be {shape}.x{repeats}; the count is {either(legal_nums(shape))}"
        return ""

    def copy_of(self, operand: str) -> tuple[str, int]:
        """The shape and .x count of the tcgen05.ld or st that moves one block. A comes from f32 values."""
        return (
            ("16x128b", self.a_t.frag_size // 4) if operand == "A" else ("16x256b", self.c_t.frag_size // 4)
        )

    @property
    def warnings(self) -> list[str]:
        """Lesser findings: parts that would not compile if they were used, and doubtful parameters."""
        found = [f"Will not compile if used: {why}." for why in map(self.copy_problem, "AC") if why]
        row = SWIZZLES[self.swizzle].width_bytes // 2
        if not self.transpose_b and self.BN % row:
            found.append(f"BN is no multiple of {row}, so Mojo's N-major layout leaves part of B out.")
        if self.BN * self.BK * 2 > ADDRESS_BYTES:
            found.append(f"B takes {self.BN * self.BK * 2:,} bytes, more than a descriptor can address.")
        if (self.operand_t, self.accum_t) == ("bfloat16", "float16"):
            found.append("The PTX manual allows an f16 accumulator only with f16 operands.")
        if not self._shape_problem:
            found += Mma("f16", self.MMA_M, self.MMA_N, self.cta_group).warnings(a_in_tmem=True)
        return found

    def layout(self, operand: str = "C") -> Layout:
        """Which consumer thread holds which element of "C" or "A". Both have the same ownership."""
        operand = word_among(tile_operand(operand) or operand, "the operand", ("C", "A"))
        texts = (text for name, text in self.hazard_texts.items() if name not in _KEEP_OWNERSHIP)
        if why := next(texts, self.copy_problem(operand)):
            raise LayoutError(f"no thread can hold {operand}: {why}")
        warp_rows, half_rows = (QUARTER, _BLOCK_LANES) if self.MMA_M == LANES else (_BLOCK_LANES, 64)
        width, across = (self.BK, 1) if operand == "A" else (self.MMA_N, self.num_n_mmas)
        groups = Digit(self.num_consumer_threads // LANES, _ROW, half_rows)
        blocks = (Digit(across, _COLUMN, width), Digit(self.num_m_blocks_per_warp, _ROW, half_rows))
        layout = Layout(
            shape=(self.BM, width * across),
            dims=("m", "k" if operand == "A" else "n"),
            lanes=QUARTER,
            thread_digits=(groups, Digit(4, _ROW, warp_rows), Digit(8, _ROW), Digit(4, _COLUMN, 2)),
            value_digits=(*blocks, Digit(width // 8, _COLUMN, 8), Digit(2, _ROW, 8), Digit(2, _COLUMN)),
            name=f"{STRUCT} {operand}",
            arch=ARCH,
            dtype=find_dtype(self.operand_t if operand == "A" else self.accum_t).name,
            evidence=f"{Level.DOCUMENTED}: derived from the loads and stores that Mojo emits; {NOT_RUN}",
            warnings=tuple(self.hazard_texts.values()),
            notes=("Thread 0 is the first consumer. The caller adds 16 lanes for a second warpgroup.",),
        )
        bits = 16 if operand == "A" else 32
        return replace(layout, slots=tuple(slot_name("r", v * bits, bits) for v in range(layout.values)))

    def aliases(self) -> dict[str, str]:
        return {name: str(getattr(self, name)) for name in ALIASES} | {"idesc": f"{self.idesc:#010x}"}

    def places(self) -> dict[str, str]:
        """Where the operands are, in words."""

        def listed(rows: Sequence[Sequence[object]]) -> str:
            return "; ".join(", ".join(map(str, row[:8])) + (", …" if row[8:] else "") for row in rows[:4])

        offset = self.b_offset
        return {
            "A blocks [m][k]": f"(lane, column) = {listed(self.a_blocks)}",
            "C blocks [m][n]": f"(lane, column) = {listed(self.c_blocks)}",
            "a_t.frag_size": str(self.a_t.frag_size),
            "c_t.frag_size": str(self.c_t.frag_size),
            "B layout": offset.layout,
            "B offsets [n][k]": f"bytes {listed(self.b_offsets)}",
            "B descriptor": f"LBO {offset.lbo_bytes}, SBO {offset.sbo_bytes}",
        }

    def facts(self) -> dict[str, Any]:
        """Ready for JSON."""
        values = {name: getattr(self, name) for name in ALIASES}
        more = ("a_blocks", "c_blocks", "c_register_blocks", "b_offsets", "warnings", "evidence")
        return {
            "parameters": {name: getattr(self, name) for name in NAMES},
            "aliases": {
                name: value if isinstance(value, int) else str(value) for name, value in values.items()
            },
            "b_layout": self.b_offset.layout,
            "hazards": self.hazard_texts,
        } | {name: getattr(self, name) for name in more}


def accumulator_ts(**params: object) -> Accumulator:
    """Mojo's SM100TensorAccumulatorTS, from its parameters under Mojo's names.

    The result has every alias as an attribute, and `hazards`: the names of what Mojo accepts though it
    cannot work. What Mojo refuses raises LayoutError.
    """
    given = read_parameters(params)
    refuse_as_mojo(given)
    return Accumulator(**vars(given))
