"""CK Tile's warp GEMMs: an instruction, the way it is issued, and the three encodings that follow."""

from __future__ import annotations

from dataclasses import dataclass, field

from ....core.errors import LayoutError
from ....core.wording import shape_text
from ....instructions.selectors import Wanted
from ..encoding import Encoding, Named, from_names

_IN_ATLAS = {"wmma": {"s8": "iu8"}}


@dataclass(frozen=True)
class Impl:
    """One instruction, as a WarpGemmAttribute...Impl struct describes it."""

    family: str  # mfma, smfmac or wmma.
    types: tuple[str, str, str]
    m: int
    n: int
    k: int
    gfx11: bool = False  # Its WMMA has a map of its own.

    @property
    def side(self) -> int:
        """Rows, and columns, of one block."""
        return min(self.m, self.n)

    @property
    def groups(self) -> int:
        """How many lanes share a column of the result."""
        return 2 if self.family == "wmma" else 64 // max(self.m, self.n)

    @property
    def k_lanes(self) -> int:
        return 1 if self.gfx11 else self.groups

    @property
    def run(self) -> int:
        """Neighbouring rows of the result that one lane holds."""
        return 4 if self.family != "wmma" else 1 if self.gfx11 else 8

    @property
    def constants(self) -> dict[str, int]:
        k_per_lane = self.k // self.k_lanes
        own = {"kABKPerLane": k_per_lane}
        if self.family == "wmma":
            own = {"kRepeat": 1 + self.gfx11, "kABK0PerLane": 1, "kABK1PerLane": k_per_lane}
        elif self.family == "smfmac":
            own["CompressionRatio"] = 2
        return own | {
            "kM": self.m,
            "kN": self.n,
            "kK": self.k,
            "kAMBlock": self.m // self.side,
            "kBNBlock": self.n // self.side,
            **dict.fromkeys(("kAMLane", "kBNLane", "kCNLane"), self.side),
            "kABKLane": self.k_lanes,
            "kCMLane": self.groups,
            "kCM0PerLane": self.side // (self.groups * self.run),
            "kCM1PerLane": self.run,
        }

    @property
    def wanted(self) -> Wanted:
        a, b, d = (_IN_ATLAS.get(self.family, {}).get(name, name) for name in self.types)
        scaled = self.family == "mfma" and self.k // self.k_lanes == 32
        a, b = ("f8f6f4", "f8f6f4") if scaled else (a, b)
        return Wanted(self.family, self.side, self.k, a, b, d, self.m * self.n // self.side**2, scaled)


@dataclass(frozen=True)
class WarpGemm:
    """An instruction with one of CK's attributes. A is (m, k), B is (n, k), and C is (m, n)."""

    impl: Impl
    iterations: int = 1  # Issues along k.
    accesses: int = 1  # The runs that a lane's k is cut into.
    transposed: bool = False  # The instruction gets B and A, so that a lane holds a row of C.
    swizzle: int | None = None  # SFactor: how many of a lane's runs of C become one.
    name: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if self.iterations < 1 or self.accesses < 1 or (self.swizzle is not None and self.swizzle < 1):
            raise LayoutError("kKIter, AttrNumAccess and SFactor must each be 1 or more")
        if self.accesses > 1 and self.impl.m != self.impl.n:
            raise LayoutError("a multi-block instruction takes only WGAttrNumAccessEnum::Single")
        if self.k_per_thread % self.accesses:
            raise LayoutError(
                f"a lane's {self.k_per_thread} values of k do not make {self.accesses} accesses"
            )

    def __str__(self) -> str:
        return self.name or f"a warp GEMM of {shape_text(self.shape)}"

    @property
    def shape(self) -> tuple[int, int, int]:
        m, n = (self.impl.n, self.impl.m) if self.transposed else (self.impl.m, self.impl.n)
        return m, n, self.impl.k * self.iterations

    @property
    def k_per_thread(self) -> int:
        return self.impl.k // self.impl.k_lanes * self.iterations

    def dtype(self, operand: str) -> str:
        # The MFMA attributes swap the input types along with the inputs. The WMMA one does not.
        swapped = self.transposed and self.impl.family != "wmma"
        return self.impl.types[("BAC" if swapped else "ABC").index(operand)]

    def encoding(self, operand: str) -> Encoding:
        if operand == "C":
            return self._result().transposed() if self.transposed else self._result()
        first = (operand == "A") != self.transposed
        return self._wmma_input(first) if self.impl.family == "wmma" else self._mfma_input(first)

    def _wmma_input(self, first: bool) -> Encoding:
        sizes, row = self.impl.constants, "kAMLane" if first else "kBNLane"
        along_k = {name: sizes[name] for name in ("kABK0PerLane", "kABKLane", "kABK1PerLane")}
        lane = ["kRepeat"] * self.impl.gfx11 + ["kABKLane", row]
        lists = [{"kRepeat": sizes["kRepeat"]}, {row: sizes[row]}, along_k]
        return from_names(lists, [lane], ["kABK0PerLane", "kABK1PerLane"])

    def _mfma_input(self, first: bool) -> Encoding:
        """The instruction's own A if `first`, else its B."""
        impl, sizes = self.impl, self.impl.constants
        row, own, other = (
            ("kAMLane", "kAMBlock", "kBNBlock") if first else ("kBNLane", "kBNBlock", "kAMBlock")
        )
        rows: Named = {row: impl.side}
        lane = ["kABKLane", row]
        if first and self.swizzle is not None:
            # Lanes load A's rows in an order that leaves `swizzle` runs of C next to each other.
            rest = impl.side // (impl.groups * self.swizzle * impl.run)
            rows = {"rest": rest, "kCMLane": impl.groups, "SFactor": self.swizzle, "kCM1PerLane": impl.run}
            lane = ["kABKLane", "rest", "SFactor", "kCMLane", "kCM1PerLane"]
        copies, blocks = ({name: sizes[name]} if sizes[name] > 1 else {} for name in (other, own))
        accesses = {"AttrNumAccess": self.accesses} if self.accesses > 1 else {}
        along_k = accesses | {"kABKLane": impl.k_lanes, "k run": self.k_per_thread // self.accesses}
        return from_names([copies, blocks | rows, along_k], [[*copies, *blocks, *lane]], [*accesses, "k run"])

    def _result(self) -> Encoding:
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
        clauses = ["once" if self.iterations == 1 else f"{self.iterations} times along k"]
        if self.transposed:
            clauses.append("with A and B swapped, so that a lane holds part of a row of C")
        if self.swizzle is not None and self.swizzle > 1:
            run = self.swizzle * self.impl.run
            clauses.append(
                f"with {'B' if self.transposed else 'A'}'s rows reordered to give runs of {run} in C"
            )
        if self.impl.family == "smfmac":
            clauses.append("after it compresses the dense A that it is given to 2 of every 4")
        return ", ".join(clauses)
