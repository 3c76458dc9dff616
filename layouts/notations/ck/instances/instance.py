"""One instance of a device GEMM: its block GEMM, the thread clusters that copy A and B, and their LDS.

An argument is read only when it is needed, so a profiler's name gives what it can and asks for the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from math import lcm, prod
from typing import Any

from ....core.digits import Digit, split_at
from ....core.dtypes import find_dtype
from ....core.errors import LayoutError, MissingOption
from ....core.evidence import Level
from ....core.layout import CopyAtom, Layout
from ....core.wording import plural
from ....evaluation.frames import Argument
from ....evaluation.objects import Use
from ....evaluation.values import Unknown, gather, gather_each, settled
from ....hardware.arch import Arch
from ....hardware.instructions.block import MOST_THREADS
from ..descriptors import Descriptor
from ..encoding import from_names
from ..gemm.objects import element_type
from ..gemm.selectors import EIGHT_BIT, accumulator, select_mfma
from ..gemm.xdl import SINGLE_RATE, Traits, XdlGemm
from ..objects import OPERAND_DIMS, GemmFacts, Operands, Tile
from ..sequences import as_sequence
from . import lds
from .kinds import KINDS

FOLLOWS = "tilescope's built-in definition of this device GEMM follows CK 1.2 of November 2025."
EVIDENCE = f"{Level.DOCUMENTED}: written from CK's gridwise GEMM"
_AXES = {"A": "M", "B": "N"}
_MAJORS = {"Row": "RowMajor", "Col": "ColumnMajor", "RowMajor": "RowMajor", "ColumnMajor": "ColumnMajor"}
_VERSIONS = tuple(f"v{number}" for number in range(1, 6))
_SPECIALISATIONS = {
    prefix + word: word
    for word in ("Default", *(f"{axes}Padding" for axes in ("M", "N", "K", "MN", "MK", "NK", "MNK")))
    for prefix in ("", "Gemm")
}
_WMMA = 16


@dataclass(frozen=True, eq=False)
class Instance(Operands):
    name: str
    arguments: Mapping[str, Argument]
    arch: Arch
    is_chosen: bool  # Whether the user gave the target.
    noun = "an instance of a device GEMM"

    @classmethod
    def of(cls, name: str, arch: Arch, is_chosen: bool, use: Use) -> Instance:
        kind = KINDS[name]
        given = use.take(len(kind.required.split()), template=True, most=len(kind.parameters))
        return cls(name, dict(zip(kind.parameters, given, strict=False)), arch, is_chosen)

    def __str__(self) -> str:
        return f"{self.name}<...>"

    def _first(self, *names: str) -> Argument:
        """The first of some parameters that this kind has, and that is given."""
        return next(self.arguments[name] for name in names if name in self.arguments)

    def _length(self, *names: str) -> int:
        argument = self._first(*names)
        if not 0 < (length := argument.integer()) <= 4096:
            raise argument.node.error(f"{names[0]} is {length}; it must be from 1 to 4,096")
        return length

    def _word(self, name: str, meanings: Mapping[str, str]) -> str:
        """Instance files take such words from headers, so one that is not defined means what it says."""
        argument = self.arguments[name]
        value = argument.value()
        word = value.path.rpartition("::")[2] if isinstance(value, Unknown) else getattr(value, "name", "")
        return meanings.get(word) or argument.choice(dict.fromkeys(meanings.values()))

    def _version(self) -> str:
        if "BlkGemmPipelineVer" not in self.arguments:
            return "v1"
        return self._word("BlkGemmPipelineVer", {version: version for version in _VERSIONS})

    def _k1(self, side: str) -> int:
        return self._length(f"{side}K1", "K1")

    def _k(self) -> int:
        if "KPerBlock" in self.arguments:
            return self._length("KPerBlock")
        return prod(gather(partial(self._length, name) for name in ("K0PerBlock", "K1")))

    def _rows(self, side: str) -> int:
        return self._length(f"{_AXES[side]}PerBlock")

    def _instruction_rows(self, side: str) -> int:
        return self._length(f"{_AXES[side]}PerXDL", f"{_AXES[side]}PerWmma")

    def _repeats(self, side: str) -> int:
        return self._length(f"{_AXES[side]}XdlPerWave", f"{_AXES[side]}Repeat")

    def _waves(self, side: str) -> int:
        rows, each, repeats = _all(side, self._rows, self._instruction_rows, self._repeats)
        if rows % (each * repeats):
            raise LayoutError(
                f"{_AXES[side]}PerBlock = {rows} is not a multiple of the {repeats} × {each} of one wave"
            )
        return int(rows // (each * repeats))

    def _computed_type(self, side: str) -> str:
        if "ComputeTypeA" not in KINDS[self.name].parameters:
            return element_type(self.arguments[f"{side}DataType"])
        return element_type(self._first(f"ComputeType{side}", "ComputeTypeA", "CDataType"))

    def stored_type(self, side: str) -> str:
        """In LDS."""
        if not KINDS[self.name].swizzles:
            return self._computed_type(side)
        dtype = element_type(self.arguments[f"{side}DataType"])
        if find_dtype(dtype).bits < 8:
            raise LayoutError(
                f"{side} is of packed {dtype}, and its copy and its LDS are not built in for that"
            )
        return dtype

    def _is_along_k(self, side: str) -> bool:
        return (self._word(f"{side}Layout", _MAJORS) == "RowMajor") == (side == "A")

    def _cluster(self, side: str, what: str = "Lengths") -> tuple[int, ...]:
        argument = self.arguments[f"{side}BlockTransferThreadCluster{what}"]
        numbers: tuple[int, ...] = as_sequence(argument).items
        if what == "Lengths" and (len(numbers) != 3 or min(numbers) < 1):
            raise argument.node.error("a cluster has three lengths of 1 or more, for K0, M or N, and K1")
        if what != "Lengths" and sorted(numbers) != [0, 1, 2]:
            raise argument.node.error("an order has each of 0, 1 and 2 once")
        return numbers

    @property
    def lanes(self) -> int:
        return 32 if KINDS[self.name].is_wmma else 64

    def _check_target(self) -> None:
        if not KINDS[self.name].is_wmma:
            if not self.arch.family.startswith("cdna"):
                raise LayoutError(
                    f"an XDL instance is built in for MFMA, which {self.arch.name} lacks; try gfx942"
                )
        elif self.arch.family not in ("rdna3", "rdna4"):
            lacking = (
                f"{self.arch.name} does not run" if self.is_chosen else "the target decides the layouts of"
            )
            problem = f"{lacking} a WMMA instance; give the architecture, gfx1100 or gfx1200"
            raise MissingOption(problem, "arch", ("gfx1100", "gfx1200"))

    def _check_through_lds(self, side: str) -> None:
        """The WMMA GEMMs have other paths for some instances, which pass over the cluster or LDS."""
        kind = KINDS[self.name]
        if kind.is_wmma and kind.swizzles:
            self._check_target()
            is_first = self.arch.family == "rdna4" and self._version() == "v1" and self._k1(side) == 8
            if is_first and self._word("GemmSpec", _SPECIALISATIONS) == "Default":
                raise LayoutError(
                    f"on {self.arch.name} this instance copies {side} by wave tiles and not by its cluster, "
                    "and that path is not built in"
                )
        if "AEnableLds" not in kind.parameters:
            return
        if enabled := self.arguments.get(f"{side}EnableLds"):
            skips = not enabled.truth()
        else:
            is_wide = self._k1(side) * find_dtype(self.stored_type(side)).bits == 128
            skips = self._waves("B" if side == "A" else "A") == 1 and self._length("NumPrefetch") == 1
            skips = skips and (is_wide or self._repeats(side) == 1) and self._is_along_k(side)
        if skips:
            raise LayoutError(
                f"this instance loads {side} straight to registers ({side}EnableLds is false), "
                "and that path is not built in"
            )

    def about(self, picked: Argument) -> GemmFacts:
        self._check_target()
        m, n, *grain = _gathered(
            partial(read, side) for read in (self._waves, self._instruction_rows) for side in "AB"
        )
        operands = ("C", "A", "B", "copyA", "copyB")
        return GemmFacts(self.name, (("MWaves", m), ("NWaves", n)), operands, (grain[0], grain[1]))

    def operand(self, name: str, picked: Argument) -> Tile | Layout:
        if name.startswith("copy"):
            return self._copy(name[-1])
        return self._wmma(name) if KINDS[self.name].is_wmma else self._xdl(name)

    def _xdl(self, operand: str) -> Tile:
        def k_pack() -> int:
            return self._length("KPack") if "KPack" in self.arguments else lcm(*_all("AB", self._k1))

        sizes = (self._instruction_rows, self._repeats, self._rows)
        a, b, pack, threads, k, m, n, m_repeats, n_repeats, *tile = _gathered(
            [
                *(partial(self._computed_type, side) for side in "AB"),
                k_pack,
                partial(self._length, "BlockSize"),
                self._k,
                *(partial(read, side) for read in sizes for side in "AB"),
            ]
        )
        if a != b and not (a in EIGHT_BIT and b in EIGHT_BIT):
            raise LayoutError(f"A is computed as {a} and B as {b}, and no MFMA takes both")
        if "ComputeTypeA" in KINDS[self.name].parameters and "KPack" not in self.arguments:
            single_rate = pack <= SINGLE_RATE.get(a, 0)
            if KINDS[self.name].swizzles and a in EIGHT_BIT:
                single_rate = k < 128 and m == 16
            pack = max(pack, select_mfma(self.arch, a, m, n, single_rate=single_rate).constants["k_per_blk"])
        gemm = XdlGemm.of(
            self.arch, Traits(m, n, m_repeats, n_repeats, pack), a, threads, tile[0], tile[1], k
        )
        dtype = find_dtype(b if operand == "B" else gemm.dtype(operand))
        notes = (*gemm.notes(operand)[:-1], FOLLOWS)
        return Tile(gemm.encoding(operand), dtype, OPERAND_DIMS[operand], notes)

    def _wmma(self, operand: str) -> Tile:
        side = "B" if operand == "B" else "A"
        dtype, threads, k, m_waves, n_waves, m_repeats, n_repeats, m, n = _gathered(
            [
                partial(self._computed_type, side),
                partial(self._length, "BlockSize"),
                self._k,
                *(
                    partial(read, one)
                    for read in (self._waves, self._repeats, self._instruction_rows)
                    for one in "AB"
                ),
            ]
        )
        if (m, n) != (_WMMA, _WMMA) or k % _WMMA:
            raise LayoutError(
                "a WMMA is 16x16x16, so MPerWmma and NPerWmma are 16, and KPerBlock a multiple of that"
            )
        if threads != m_waves * n_waves * 32:
            raise LayoutError(f"BlockSize = {threads}, but the tile takes {m_waves} × {n_waves} waves of 32")
        waves, notes = ["MWaves", "NWaves"], (f"MWaves = {m_waves} and NWaves = {n_waves}.", FOLLOWS)
        along_m, along_n = (
            {"MRepeat": m_repeats, "MWaves": m_waves},
            {"NRepeat": n_repeats, "NWaves": n_waves},
        )
        if operand == "C":
            lists = [{}, along_m | {"MSubGroup": 2, "MAccVgprs": 8}, along_n | {"NPerWmma": _WMMA}]
            encoding = from_names(
                lists, [waves, ["MSubGroup", "NPerWmma"]], ["MRepeat", "NRepeat", "MAccVgprs"]
            )
            return Tile(encoding, find_dtype(accumulator(dtype)), OPERAND_DIMS["C"], notes)
        self._check_through_lds(operand)
        copies, rows = ({"NWaves": n_waves}, along_m) if operand == "A" else ({"MWaves": m_waves}, along_n)
        repeat, row, lane = next(iter(rows)), {"Row": _WMMA}, ["KRow", "Row"]
        if self.arch.family == "rdna3":  # Both halves of a wave hold all of k.
            copies, along_k = copies | {"KRow": 2}, {"K": k}
            if operand == "A":  # CK deals out A's rows so that a lane's results are neighbours.
                row, lane = {"MSubGroup": 2, "MAccVgprs": 8}, ["KRow", "MAccVgprs", "MSubGroup"]
        elif k % (2 * (k1 := self._k1(operand))):
            raise LayoutError(f"KPerBlock = {k} is not a multiple of 2 × K1 = {2 * k1}")
        else:
            along_k = {"K0": k // (2 * k1), "KRow": 2, "K1": k1}
        values = [repeat, *(name for name in along_k if name != "KRow")]
        encoding = from_names([copies, rows | row, along_k], [waves, lane], values)
        whole = f"CK holds a part of {operand} at a time; here the repeat is the slowest part of the value."
        return Tile(encoding, find_dtype(dtype), OPERAND_DIMS[operand], (*notes, whole))

    def _copy(self, side: str) -> Layout:
        """ThreadGroupTensorSliceTransfer_v4r1: each thread of the cluster has one box of (K0, M, K1)."""
        self._check_through_lds(side)
        rows, k1, cluster, dtype, k, order, threads, vector = _gathered(
            [
                *(partial(read, side) for read in (self._rows, self._k1, self._cluster, self.stored_type)),
                self._k,
                partial(self._cluster, side, "ArrangeOrder"),
                partial(self._length, "BlockSize"),
                partial(self._length, f"{side}BlockTransferDstScalarPerVector"),
            ]
        )
        names, lengths = ("K0", _AXES[side], "K1"), (k // k1, rows, k1)
        if k % k1 or any(length % count for length, count in zip(lengths, cluster, strict=True)):
            raise LayoutError(
                f"a cluster of {cluster} does not divide the tile's ({', '.join(names)}) = {lengths}"
            )
        if not prod(cluster) <= threads <= MOST_THREADS:
            raise LayoutError(f"the cluster has {prod(cluster)} threads, and BlockSize is {threads}")
        box = [length // count for length, count in zip(lengths, cluster, strict=True)]
        axes, steps = (1, 0, 1), (k1, 1, 1)
        digits = [Digit(cluster[at], axes[at], box[at] * steps[at], f"cluster's {names[at]}") for at in order]
        warp, lane = split_at(digits, self.lanes) or (tuple(digits), ())
        idle = (
            [f"The cluster leaves the block's last {plural(threads - prod(cluster), 'thread')} idle."]
            if threads > prod(cluster)
            else []
        )
        lane_bytes = min(max(vector * find_dtype(dtype).bits // 8, 1), 16)
        return Layout(
            shape=(rows, k),
            dims=OPERAND_DIMS[side],
            lanes=self.lanes,
            thread_digits=warp + lane,
            value_digits=tuple(map(Digit, box, axes, steps, names)),
            name=f"the copy of {side}",
            arch=self.arch.name,
            dtype=dtype,
            library="CK",
            copy_atom=CopyAtom(
                f"{side}BlockTransferDstScalarPerVector = {vector}", lane_bytes=lane_bytes, exact=False
            ),
            evidence=EVIDENCE,
            notes=(*idle, FOLLOWS),
        )

    def lds(self, side: str) -> Descriptor:
        """Over (m, k) for A, and (n, k) for B."""
        self._check_through_lds(side)
        padding = self.arguments[f"{side}BlockLdsExtra{_AXES[side]}"].truth
        rows, k1, k, is_padded, dtype = _gathered(
            [
                partial(self._rows, side),
                partial(self._k1, side),
                self._k,
                padding,
                partial(self.stored_type, side),
            ]
        )
        if k % k1:
            raise LayoutError(f"KPerBlock = {k} is not a multiple of {side}K1 = {k1}")
        kind = KINDS[self.name]
        if is_padded or not kind.swizzles:
            return lds.padded(rows, k // k1, k1, is_padded)
        if self._version() == "v4":
            return lds.padded(rows, k // k1, k1, kind.is_wmma)
        size = find_dtype(dtype).bits // 8
        if self._is_along_k(side):
            made = lds.swizzled_along_k(rows, k // k1, k1, size)
        else:
            made = lds.swizzled_across_k(
                rows, k // k1, k1, size, self._cluster(side), self._instruction_rows(side)
            )
        if made.lengths != (rows, k):
            raise LayoutError(
                f"CK's descriptor of {side} comes to {made.lengths}, not to the tile's {(rows, k)}"
            )
        return made


def _gathered(readers: Iterable[Callable[[], Any]]) -> list[Any]:
    """All that they lack is asked for at once."""
    return list(settled(partial(gather_each, *readers)))


def _all(sides: str, *readers: Callable[[str], int]) -> list[int]:
    return _gathered([partial(read, side) for read in readers for side in sides])
