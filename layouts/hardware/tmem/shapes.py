"""The kinds and legal shapes of tcgen05.mma (PTX ISA, "Matrix Shape")."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...core.arguments import flag, number_among, whole, word_among
from ...core.errors import LayoutError
from ...core.wording import either
from .geometry import TARGETS

_NARROW = ("e4m3", "e5m2", "e2m3", "e3m2", "e2m1")


class Kind(NamedTuple):
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    k: int  # Dense. Sparse A doubles it.
    scales: tuple[str, ...] = ()
    blocks: tuple[int, ...] = ()  # How many elements along K may share a scale.
    larger_ks: tuple[int, ...] = ()  # Dense, for k_size 1 and 2 of the descriptor.


KINDS = {
    "f16": Kind(("f16", "bf16"), ("f32", "f16"), 16),
    "tf32": Kind(("tf32",), ("f32",), 8),
    "f8f6f4": Kind(_NARROW, ("f32", "f16"), 32, larger_ks=(64,)),
    "i8": Kind(("s8", "u8"), ("s32",), 32),
    "mxf8f6f4": Kind(_NARROW, ("f32",), 32, ("ue8m0",), (32,), (64,)),
    "mxf4": Kind(("e2m1",), ("f32",), 64, ("ue8m0",), (32,), (96, 128)),
    "mxf4nvf4": Kind(("e2m1",), ("f32",), 64, ("ue8m0", "ue5m3", "ue4m3"), (16, 32), (96, 128)),
}
FP4_KINDS = ("mxf4", "mxf4nvf4")


def legal_ms(kind: str, cta_group: int, ws: bool = False, sparse: bool = False) -> tuple[int, ...]:
    """M counts both CTAs of a pair. Empty if the opcode does not exist."""
    scaled = bool(KINDS[kind].scales)
    if ws:
        return () if scaled or cta_group == 2 else (32, 64, 128)
    if cta_group == 1:
        return (128,) if scaled else (64, 128)
    return (256,) if scaled and sparse else (128, 256)


def legal_ns(kind: str, cta_group: int, ws: bool = False, sparse: bool = False) -> tuple[int, ...]:
    if ws:
        return (64, 128) if sparse else (64, 128, 256)
    if kind == "i8" and cta_group == 1:
        return (8, 16, 24, *range(32, 257, 16))
    step = 8 * cta_group * (2 if kind == "i8" else 1)
    return tuple(range(step, 257, step))


def legal_ks(kind: str, sparse: bool = False) -> tuple[int, ...]:
    """The kind's values of K. The descriptor's k_size is an index into them."""
    dense = (KINDS[kind].k, *KINDS[kind].larger_ks)
    return tuple(2 * k for k in dense[:2]) if sparse else dense


def describe_ns(ns: Sequence[int]) -> str:
    """Such as '8 to 256 in steps of 8'."""
    if len(ns) <= 3:
        return either(ns)
    step = ns[-1] - ns[-2]
    odd = "".join(f"{n}, " for n in ns if n % step)
    return f"{odd}{'or ' if odd else ''}{step} to {ns[-1]} in steps of {step}"


@dataclass(frozen=True)
class Mma:
    """One legal tcgen05.mma. M and N are not in the opcode: the instruction descriptor carries them."""

    kind: str
    m: int
    n: int
    cta_group: int = 1
    ws: bool = False
    sparse: bool = False
    k_size: int = 0  # Which of the kind's Ks; 0 is the one that every target has.

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", word_among(self.kind, "kind", KINDS))
        number_among(self.cta_group, "cta_group", (1, 2))
        form = (self.kind, self.cta_group, flag(self.ws, "ws"), flag(self.sparse, "sparse"))
        ms, ns = legal_ms(*form), legal_ns(*form)
        if not ms:
            raise LayoutError("tcgen05.mma.ws needs cta_group 1, and kind f16, tf32, f8f6f4 or i8")
        if whole(self.m, "M") not in ms:
            raise LayoutError(f"{self.opcode} takes M = {either(ms)}, not {self.m}")
        if whole(self.n, "N") not in ns:
            raise LayoutError(f"{self.opcode} takes N = {describe_ns(ns)}, not {self.n}")
        if self.k_size not in range(len(ks := legal_ks(self.kind, self.sparse))):
            raise LayoutError(f"{self.opcode} has K = {either(ks)}, so it has no k_size {self.k_size}")
        if self.k_size and not self.ws and self.m != ms[-1]:
            raise LayoutError(f"with K = {self.k}, {self.opcode} takes M = {ms[-1]}, not {self.m}")

    @property
    def k(self) -> int:
        return legal_ks(self.kind, self.sparse)[self.k_size]

    @property
    def targets(self) -> tuple[str, ...]:
        if self.k_size:
            return ("sm_103", "sm_107") if self.k == 96 else ("sm_107",)
        return ("sm_100", "sm_110") if self.kind == "i8" else TARGETS

    @property
    def opcode(self) -> str:
        form = (".ws" if self.ws else "") + (".sp" if self.sparse else "")
        scaled = ".block_scale" if KINDS[self.kind].scales else ""
        return f"tcgen05.mma{form}.cta_group::{self.cta_group}.kind::{self.kind}{scaled}"

    @property
    def name(self) -> str:
        return f"{self.opcode} m{self.m}n{self.n}k{self.k}"

    def warnings(self, a_in_tmem: bool = False) -> tuple[str, ...]:
        """Where CuTe is stricter than the manual."""
        step = 32 if self.cta_group == 2 else 16 if self.m == 128 else 8
        if a_in_tmem and self.n % step:
            return (
                f"With A in tensor memory, CuTe needs N in steps of {step}; the PTX manual allows {self.n}.",
            )
        if self.kind == "i8" and self.n == 24:
            return ("CuTe does not take N = 24 for kind i8, though the PTX manual allows it.",)
        return ()
