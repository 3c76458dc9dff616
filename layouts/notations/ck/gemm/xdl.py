"""BlockwisGemmXdlTraits, as CK spells it: A, B and C of the wrapper's block GEMM."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from ....core.errors import LayoutError
from ....core.evidence import FOLLOWS_CK
from ....core.wording import plural
from ....hardware.arch import Arch
from ....hardware.instructions.block import MOST_THREADS, nearest_multiples
from ..encoding import Encoding, from_names
from .selectors import EIGHT_BIT, Selection, accumulator, select_mfma

TRAITS = "BlockwisGemmXdlTraits"
MEMBERS = ("MPerXDL", "NPerXDL", "MXdlPerWave", "NXdlPerWave", "K1")
SIZES = ("BlockSize", "MPerBlock", "NPerBlock", "KPerBlock")
_WAVE = 64
# The largest K1 for which gfx950 keeps to the instructions of gfx942.
SINGLE_RATE = {"f16": 4, "bf16": 4, "s8": 8, **dict.fromkeys(EIGHT_BIT, 31)}


class Traits(NamedTuple):
    m: int
    n: int
    m_repeats: int
    n_repeats: int
    k1: int


PRESETS = {
    f"{TRAITS}_32x32Xdl_{m}x{n}XdlPerWave_{k1}K1": Traits(32, 32, m, n, k1)
    for k1, (m, n) in product((4, 8, 16), ((4, 2), (2, 4), (2, 2)))
}


@dataclass(frozen=True)
class XdlGemm:
    """Traits with a tile that they fit. A is (m, k), B is (n, k), and C is (m, n)."""

    traits: Traits
    selection: Selection
    m_waves: int
    n_waves: int
    k_per_thread: int

    @classmethod
    def of(cls, arch: Arch, traits: Traits, dtype: str, threads: int, m: int, n: int, k: int) -> XdlGemm:
        """Refuses a combination that does not fit, with every reason."""
        for name, value in zip(MEMBERS + SIZES, (*traits, threads, m, n, k), strict=True):
            if value < 1:
                raise LayoutError(f"{name} is {value}; it must be 1 or more")
        selection = _selection(arch, traits, dtype)
        waves = m // (traits.m * traits.m_repeats), n // (traits.n * traits.n_repeats)
        problems = _misfits(traits, m, n) or _wrong_threads(threads, *waves)
        problems += _wrong_k(traits, selection, k)
        if problems:
            raise LayoutError(f"the traits do not fit: {'. Also, '.join(problems)}")
        return cls(traits, selection, *waves, k // selection.constants["num_input_blks"])

    def dtype(self, operand: str) -> str:
        inputs = self.selection.inputs[0]
        return accumulator(inputs) if operand == "C" else inputs

    def encoding(self, operand: str) -> Encoding:
        sizes, waves = self.selection.constants, ["MWaves", "NWaves"]
        along_m = {"MXdlPerWave": self.traits.m_repeats, "MWaves": self.m_waves}
        along_n = {"NXdlPerWave": self.traits.n_repeats, "NWaves": self.n_waves, "NPerXDL": self.traits.n}
        if operand == "C":
            along_m |= {name: sizes[name] for name in ("num_groups_per_blk", "num_input_blks", "group_size")}
            ys = ["MXdlPerWave", "NXdlPerWave", "num_groups_per_blk", "group_size"]
            return from_names([{}, along_m, along_n], [waves, ["num_input_blks", "NPerXDL"]], ys)
        along_k = {"num_input_blks": sizes["num_input_blks"], "KPerThread": self.k_per_thread}
        copies, rows = {"MWaves": self.m_waves}, along_n
        if operand == "A":
            copies, rows = {"NWaves": self.n_waves}, along_m | {"MPerXDL": self.traits.m}
        repeat, _, lane = rows
        return from_names([copies, rows, along_k], [waves, ["num_input_blks", lane]], [repeat, "KPerThread"])

    def notes(self, operand: str) -> tuple[str, ...]:
        found = (
            f"MWaves = {self.m_waves}, NWaves = {self.n_waves} and KPerThread = {self.k_per_thread}. "
            f"CK selects {self.selection.entry}, which is {self.selection.instruction().name}."
        )
        one_repeat = (
            "CK keeps one repeat of A and of B in registers at a time; here the repeat is the slowest part "
            "of the value. K1 sets the width of a read, and does not change who holds what."
        )
        return (found, FOLLOWS_CK) if operand == "C" else (found, one_repeat, FOLLOWS_CK)


def _selection(arch: Arch, traits: Traits, dtype: str) -> Selection:
    if not arch.family.startswith("cdna"):
        raise LayoutError(f"the XDL block GEMM needs MFMA, which {arch.name} does not have; try gfx942")
    single_rate = traits.k1 <= SINGLE_RATE.get(dtype, 0) and traits.n < 64
    selection = select_mfma(arch, dtype, traits.m, traits.n, single_rate=single_rate)
    selection.instruction()
    if not selection.constants["is_k_reduction"]:
        raise LayoutError(
            f"{traits.m}x{traits.n} selects the multi-block {selection.entry}, and the layout of "
            "CK's block GEMM is known only for one block; make MPerXDL and NPerXDL both 32, or both 16"
        )
    return selection


def _misfits(traits: Traits, m: int, n: int) -> list[str]:
    steps = (("M", m, traits.m_repeats, traits.m), ("N", n, traits.n_repeats, traits.n))
    return [
        f"{x}PerBlock = {length} is not a multiple of {x}XdlPerWave × {x}PerXDL = {repeats} × {side}, "
        f"which one wave covers; use {nearest_multiples(length, repeats * side)}"
        for x, length, repeats, side in steps
        if length % (repeats * side)
    ]


def _wrong_threads(threads: int, m_waves: int, n_waves: int) -> list[str]:
    due = m_waves * n_waves * _WAVE
    need = f"the tile takes {m_waves} × {n_waves} waves of {_WAVE}, which is {due:,} threads"
    if due > MOST_THREADS:
        return [
            f"{need}, and a block has at most {MOST_THREADS:,}; shrink the tile, or give a wave more XDLs"
        ]
    return [f"BlockSize = {threads}, but {need}; use {due}, or change the tile"] if due != threads else []


def _wrong_k(traits: Traits, selection: Selection, k: int) -> list[str]:
    per_lane, groups = (selection.constants[name] for name in ("k_per_blk", "num_input_blks"))
    if traits.k1 % per_lane:
        return [
            f"K1 = {traits.k1} is not a multiple of the {plural(per_lane, 'value')} that a lane gives to "
            f"{selection.entry} (k_per_blk); use {nearest_multiples(traits.k1, per_lane)}"
        ]
    if k % (groups * traits.k1):
        return [
            f"KPerBlock = {k} is not a multiple of {groups * traits.k1}: {groups} groups of lanes share it, "
            f"and each reads K1 = {traits.k1} at a time; use {nearest_multiples(k, groups * traits.k1)}"
        ]
    return []
