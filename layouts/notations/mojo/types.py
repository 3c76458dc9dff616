"""The types that SM100TensorAccumulatorTS derives. `str` of each is Mojo's spelling."""

from __future__ import annotations

from typing import NamedTuple

from ...core.arguments import whole
from ...hardware.tmem.shared_descriptor import SWIZZLES
from .parameters import MMA_K, Parameters


class TMemOperand(NamedTuple):
    """`a_t`. Its own MMA_N is the accumulator's BK."""

    dtype: str
    num_m_mmas: int
    num_n_mmas: int
    MMA_M: int
    MMA_N: int
    MMA_K: int
    num_consumer_threads: int

    @property
    def frag_size(self) -> int:
        return self.MMA_M * self.MMA_N // self.num_consumer_threads

    def __str__(self) -> str:
        return f"TMemOperand[DType.{', '.join(map(str, self))}]"


class TMemAccumulator(NamedTuple):
    """`c_t`."""

    dtype: str
    MMA_M: int
    MMA_N: int
    num_m_mmas: int
    num_n_mmas: int
    num_consumer_threads: int

    @property
    def frag_size(self) -> int:
        return self.MMA_M * self.MMA_N // self.num_consumer_threads

    def __str__(self) -> str:
        return f"TMemAccumulator[DType.{', '.join(map(str, self))}]"


class UMMADescriptorTS(NamedTuple):
    """`ab_t`."""

    a_t: TMemOperand
    b_t: str = "MMASmemDescriptor"

    def __str__(self) -> str:
        return (
            "UMMADescriptorTS[DType.{}, {}, {}, MMA_M={}, MMA_N={}, MMA_K={}, consumer_group_size={}]"
        ).format(*self.a_t)


class MMAOperandOffsetFn(NamedTuple):
    """`b_offset`. Call it with (n, k) for that element's offset in bytes, before swizzling."""

    given: Parameters

    @property
    def _modes(self) -> tuple[int, ...]:
        """Along N and then along K: an atom's length, the stride within it, and the stride between atoms."""
        given, row = self.given, SWIZZLES[self.given.swizzle].width_bytes // 2
        if given.transpose_b:
            return 8, row, 8 * row if given.BN > 8 else 0, row, 1, row * given.BN if row < given.BK else 0
        return row, 1, 8 * row, 8, row, 8 * given.BN

    @property
    def layout(self) -> str:
        n, n_inner, n_outer, k, k_inner, k_outer = self._modes
        shape = f"(({n},{self.given.BN // n}),({k},{self.given.BK // k}))"
        return f"{shape}:(({n_inner},{n_outer}),({k_inner},{k_outer}))"

    @property
    def lbo_bytes(self) -> int:
        if self.given.transpose_b:
            return 2 * self._modes[5] if self.given.swizzle_b == "NONE" else 16
        return 2 * self._modes[2]

    @property
    def sbo_bytes(self) -> int:
        return 2 * self._modes[2 if self.given.transpose_b else 5]

    def __call__(self, n: int, k: int) -> int:
        n, k = whole(n, "n", 0, self.given.BN - 1), whole(k, "k", 0, self.given.BK - 1)
        rows, n_inner, n_outer, width, k_inner, k_outer = self._modes
        return 2 * (n % rows * n_inner + n // rows * n_outer + k % width * k_inner + k // width * k_outer)

    def __str__(self) -> str:
        given = self.given
        return (
            f"MMAOperandOffsetFn[DType.{given.operand_type}, {given.BN}, {given.BK}, "
            f"TensorMapSwizzle.SWIZZLE_{given.swizzle_b}, {given.transpose_b}, {given.MMA_N}, {MMA_K}]()"
        )
