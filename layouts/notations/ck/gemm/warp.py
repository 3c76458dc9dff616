"""CK Tile's warp GEMMs: an instruction, the way it is issued, and the three encodings that follow."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ....core.dtypes import find_dtype
from ....core.errors import LayoutError
from ....core.wording import plural, shape_text
from ..encoding import Encoding, Named, from_names
from .selectors import EIGHT_BIT, MatrixOp

Types = tuple[str, str, str]


class NumAccess(NamedTuple):
    """A WGAttrNumAccessEnum: the number of reads that fetch a lane's k."""

    reads: int  # 0 is Default: the instruction's own runs.
    packed: bool = False  # The reads are neighbours in k. Otherwise the lanes take turns.


DEFAULT, SINGLE, DOUBLE, QUAD = map(NumAccess, (0, 1, 2, 4))
_COUNTS = {"Single": 1, "Double": 2, "Quad": 4, "Octa": 8}
ACCESSES = {
    "Default": DEFAULT,
    **{word: NumAccess(reads) for word, reads in _COUNTS.items()},
    **{f"Packed{word}": NumAccess(reads, packed=True) for word, reads in _COUNTS.items()},
}


@dataclass(frozen=True)
class Impl:
    """One instruction, as a WarpGemmAttribute...Impl struct describes it."""

    family: str  # mfma, smfmac or wmma.
    types: Types
    m: int
    n: int
    k: int
    gfx11: bool = False  # Its WMMA has a map of its own.
    scale16: bool = False

    @property
    def side(self) -> int:
        """Rows, and columns, of one block."""
        return 16 if self.family == "wmma" else min(self.m, self.n)

    @property
    def groups(self) -> int:
        """How many lanes share a column of the result."""
        return 2 if self.family == "wmma" else 64 // max(self.m, self.n)

    @property
    def k_lanes(self) -> int:
        return 1 if self.gfx11 else self.groups

    @property
    def k_per_lane(self) -> int:
        return self.k // self.k_lanes

    @property
    def run(self) -> int:
        """Neighbouring rows of the result that one lane holds."""
        if self.gfx11 or self.types[2] == "f64":
            return 1
        return 8 if self.family == "wmma" else 4

    @property
    def takes_formats(self) -> bool:
        """Whether it is an f8f6f4 instruction, which is told the types of A and B."""
        if self.family == "wmma":
            return self.scale16 or self.m > 16 or "e2m1" in self.types
        return self.k_per_lane == 32

    def k_run(self, operand: str) -> int:
        """Neighbouring values of k that one lane holds of A or B, unless accesses say otherwise."""
        if self.family != "wmma" or self.k <= 16:
            return self.k_per_lane
        if self.types["AB".index(operand)] == "e2m1":
            return 32
        return 16 if self.takes_formats else 8

    @property
    def constants(self) -> dict[str, int]:
        blocks = {"kAMBlock": self.m // self.side, "kBNBlock": self.n // self.side}
        own = {"kABKPerLane": self.k_per_lane}
        if self.family == "wmma":
            own |= {"kRepeat": 1 + self.gfx11, "kCMBlock": blocks["kAMBlock"], "kCNBlock": blocks["kBNBlock"]}
            for operand in "AB":
                own[f"k{operand}K0PerLane"] = self.k_per_lane // self.k_run(operand)
                own[f"k{operand}K1PerLane"] = self.k_run(operand)
            if self.k == 16:  # CK 1.2 has one name for both inputs.
                own |= {"kABK0PerLane": 1, "kABK1PerLane": self.k_per_lane}
        elif self.family == "smfmac":
            own["CompressionRatio"] = 2
        return own | {
            "kM": self.m,
            "kN": self.n,
            "kK": self.k,
            **blocks,
            **dict.fromkeys(("kAMLane", "kBNLane", "kCNLane"), self.side),
            "kABKLane": self.k_lanes,
            "kCMLane": self.groups,
            "kCM0PerLane": self.side // (self.groups * self.run),
            "kCM1PerLane": self.run,
        }

    @property
    def splits_tf32(self) -> bool:
        """gfx950 has no tf32 instruction, so CK multiplies the high and low parts in bf16."""
        return self.types[0] == "tf32" and self.k_per_lane == 8

    @property
    def pads_k(self) -> bool:
        """gfx1250 has no 8-bit WMMA with k = 32, so CK pads the inputs with zeros."""
        return self.family == "wmma" and self.k == 32 and self.types[0] in EIGHT_BIT

    @property
    def wanted(self) -> MatrixOp:
        a, b, d = self.types
        if self.takes_formats and not (self.family == "wmma" and self.m == 32 and a == b == "e2m1"):
            a = b = "f8f6f4"
        if self.family != "wmma":
            a, b = ("bf16", "bf16") if self.splits_tf32 else (a, b)
            blocks = self.m * self.n // self.side**2
            return MatrixOp(self.family, self.side, self.k, a, b, d, blocks, self.takes_formats)
        if a == "e2m1":
            return MatrixOp("wmma", 32, self.k, a, b, d, scaled=self.n == 32, scale16=self.scale16)
        a, b = ("iu8", "iu8") if d == "s32" else (a, b)
        k = 64 if self.pads_k else self.k
        return MatrixOp("wmma", 16, k, a, b, d, scaled=self.scale16, scale16=self.scale16)


@dataclass(frozen=True)
class WarpGemm:
    """An instruction with one of CK's attributes. A is (m, k), B is (n, k), and C is (m, n)."""

    impl: Impl
    iterations: int = 1  # Issues along k.
    accesses: tuple[NumAccess, NumAccess] = (SINGLE, SINGLE)  # Of impl's A and B.
    transposed: bool = False  # The instruction gets B and A, so that a lane holds a row of C.
    swizzle: int | None = None  # SFactor: how many of a lane's runs of C become one.
    keeps_inputs: bool = False  # Transposing leaves each input its type, as in WarpGemmAttributeWmma.
    name: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        impl = self.impl
        if self.iterations < 1 or (self.swizzle is not None and self.swizzle < 1):
            raise LayoutError("kKIter and SFactor must each be 1 or more")
        if impl.family == "wmma" and self.transposed and impl.m != impl.n:
            raise LayoutError(f"a {impl.m}x{impl.n} WMMA cannot take A and B swapped; make TransposeC false")
        for operand, access in zip("AB", self.accesses, strict=True):
            if impl.family != "wmma" and access == DEFAULT:
                raise LayoutError("only the dispatcher and a WMMA take WGAttrNumAccessEnum::Default")
            if impl.family != "wmma" and access.reads > 1 and impl.m != impl.n:
                raise LayoutError("a multi-block instruction takes only WGAttrNumAccessEnum::Single")
            values = self.k_pack(operand) if access.packed else self.k_per_thread
            if values % (access.reads or 1):
                raise LayoutError(
                    f"a lane's {plural(values, 'value')} of k cannot make {access.reads} accesses"
                )

    def __str__(self) -> str:
        return self.name or f"a warp GEMM of {shape_text(self.shape)}"

    @property
    def shape(self) -> tuple[int, int, int]:
        m, n = (self.impl.n, self.impl.m) if self.transposed else (self.impl.m, self.impl.n)
        return m, n, self.impl.k * self.iterations

    @property
    def k_per_thread(self) -> int:
        return self.impl.k_per_lane * self.iterations

    def k_pack(self, operand: str) -> int:
        return self.impl.k_run(operand) * self.iterations

    def _role(self, operand: str) -> str:
        """Which of impl's operands this one is."""
        swapped = self.transposed and not self.keeps_inputs
        return {"A": "B", "B": "A"}.get(operand, operand) if swapped else operand

    def dtype(self, operand: str) -> str:
        return self.impl.types["ABC".index(self._role(operand))]

    def _turns(self, role: str) -> int:
        """How often the lanes take turns along k."""
        access = self.accesses["AB".index(role)]
        return self.k_per_thread // self.k_pack(role) if access.packed or not access.reads else access.reads

    @property
    def mispairs_k(self) -> bool:
        """Whether inputs of one width bring different k to the same place in the instruction."""
        a, b = (find_dtype(name).bits for name in self.impl.types[:2])
        return a == b and self.impl.k_lanes > 1 and self._turns("A") != self._turns("B")

    def encoding(self, operand: str) -> Encoding:
        wmma = self.impl.family == "wmma"
        if operand == "C":
            result = self._wmma_result() if wmma else self._mfma_result()
            return result.transposed() if self.transposed else result
        return self._wmma_input(self._role(operand)) if wmma else self._mfma_input(self._role(operand))

    def _wmma_input(self, role: str) -> Encoding:
        sizes, access, turns = self.impl.constants, self.accesses["AB".index(role)], self._turns(role)
        block, row = ("kAMBlock", "kAMLane") if role == "A" else ("kBNBlock", "kBNLane")
        outer = "AttrNumAccess" if access.reads and not access.packed else f"k{role}K0PerLane"
        reads = {"AttrNumAccess": access.reads} if access.packed else {}
        run = self.k_per_thread // turns // reads.get("AttrNumAccess", 1)
        along_k = {outer: turns, "kABKLane": sizes["kABKLane"], **reads, "k run": run}
        lane = ["kRepeat", "kABKLane", row] if self.impl.gfx11 else ["kABKLane", row]
        lists = [{"kRepeat": sizes["kRepeat"]}, {block: sizes[block], row: sizes[row]}, along_k]
        return from_names(lists, [lane], [block, outer, *reads, "k run"])

    def _wmma_result(self) -> Encoding:
        sizes = self.impl.constants
        rows = {name: sizes[name] for name in ("kCMBlock", "kCM0PerLane", "kCMLane", "kCM1PerLane")}
        columns = {name: sizes[name] for name in ("kCNBlock", "kCNLane")}
        blocks = ["kCNBlock", "kCMBlock"] if self.impl.m > 16 else []
        ys = [*blocks, "kCM0PerLane", "kCM1PerLane"]
        return from_names([{}, rows, columns], [["kCMLane", "kCNLane"]], ys)

    def _mfma_input(self, role: str) -> Encoding:
        impl, sizes, access = self.impl, self.impl.constants, self.accesses["AB".index(role)]
        row, own, other = (
            ("kAMLane", "kAMBlock", "kBNBlock") if role == "A" else ("kBNLane", "kBNBlock", "kAMBlock")
        )
        rows: Named = {row: impl.side}
        lane = ["kABKLane", row]
        if role == "A" and self.swizzle is not None:
            # Lanes load A's rows in an order that leaves `swizzle` runs of C next to each other.
            rest = impl.side // (impl.groups * self.swizzle * impl.run)
            rows = {"rest": rest, "kCMLane": impl.groups, "SFactor": self.swizzle, "kCM1PerLane": impl.run}
            lane = ["kABKLane", "rest", "SFactor", "kCMLane", "kCM1PerLane"]
        copies, blocks = ({name: sizes[name]} if sizes[name] > 1 else {} for name in (other, own))
        reads = {"AttrNumAccess": access.reads} if access.reads > 1 else {}
        lanes = {"kABKLane": impl.k_lanes}
        along_k = lanes | reads if access.packed else reads | lanes
        along_k["k run"] = self.k_per_thread // access.reads
        return from_names([copies, blocks | rows, along_k], [[*copies, *blocks, *lane]], [*reads, "k run"])

    def _mfma_result(self) -> Encoding:
        sizes, joined = self.impl.constants, self.swizzle or 1
        rows = {
            "kCM0PerLane": sizes["kCM0PerLane"] // joined,
            "kCMLane": sizes["kCMLane"] * sizes["kAMBlock"],
            "kCM1PerLane": sizes["kCM1PerLane"] * joined,
        }
        lists = [{}, rows, {"kCNLane": self.impl.n}]
        return from_names(lists, [["kCMLane", "kCNLane"]], ["kCM0PerLane", "kCM1PerLane"])

    def how(self) -> str:
        """What it does with its instruction, as the rest of a sentence."""
        impl = self.impl
        clauses = ["once" if self.iterations == 1 else f"{self.iterations} times along k"]
        if impl.family == "wmma" and impl.n > 16:
            clauses = [f"once for each {impl.wanted.m}x16 block of C"]
        if impl.splits_tf32:
            clauses = [f"3 times for each {impl.k} of k, on the high and low parts of each value"]
        if impl.pads_k:
            clauses.append("with zeros for the upper half of k")
        if self.transposed:
            clauses.append("with A and B swapped, so that a lane holds part of a row of C")
        if self.swizzle is not None and self.swizzle > 1:
            run = self.swizzle * impl.run
            clauses.append(
                f"with {'B' if self.transposed else 'A'}'s rows reordered to give runs of {run} in C"
            )
        if impl.family == "smfmac":
            clauses.append("after it compresses the dense A that it is given to 2 of every 4")
        return ", ".join(clauses)
