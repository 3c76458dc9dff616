"""What checking a kernel found. It is plain data, so that it opens again without the kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...core.displayed import Displayed
from ...core.errors import LayoutError
from ...core.layout import Layout, Owner
from ...core.memory import Longs, Memory
from ...core.wording import all_of, coordinate, plural, quoted, shape_text, spans
from ...tracing.trace import Trace
from ..banks import Traffic
from ..tmem.planner import PlanReport

COMPUTES = ("copy", "transpose", "product", "other")


class Window(NamedTuple):
    """The part of a tensor that a tile is: the coordinates that it has along each of the tensor's axes."""

    tensor: str
    axes: tuple[tuple[int, ...], ...]

    @classmethod
    def whole(cls, tensor: str, shape: Sequence[int]) -> Window:
        return cls(tensor, tuple(tuple(range(length)) for length in shape))

    @property
    def kept(self) -> list[int]:
        """The tensor's axes that the tile has. It drops those of one element, down to two."""
        single = [axis for axis, own in enumerate(self.axes) if len(own) == 1][: max(len(self.axes) - 2, 0)]
        return [axis for axis in range(len(self.axes)) if axis not in single]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(self.axes[axis]) for axis in self.kept)

    def in_tile(self, at: Sequence[int]) -> tuple[int, ...] | None:
        if len(at) != len(self.axes) or any(
            index not in own for index, own in zip(at, self.axes, strict=True)
        ):
            return None
        return tuple(self.axes[axis].index(at[axis]) for axis in self.kept)

    def in_tensor(self, at: Sequence[int]) -> tuple[int, ...]:
        places = dict(zip(self.kept, at, strict=True))
        return tuple(own[places.get(axis, 0)] for axis, own in enumerate(self.axes))

    def __str__(self) -> str:
        """Such as 'A[0-63, 0-15]'."""
        texts = [spans(own) for own in self.axes]
        sides = (
            text if "," not in text else f"{len(own)} of {own[0]}-{own[-1]}"
            for text, own in zip(texts, self.axes, strict=True)
        )
        return f"{self.tensor}[{', '.join(sides)}]"


class TileFix(NamedTuple):
    """Another memory for a tile."""

    memory: Memory
    code: str  # The offset in elements, as C in `row` and `col`. Where types gave it, CK or CuTe.
    before: int
    wavefronts: int
    ways: int
    in_block: bool = False  # The counts are for all that the block ran; else for one pass of each access.

    def __str__(self) -> str:
        state = "no conflict" if self.ways <= 1 else f"{self.ways}-way at worst"
        counts = f"{self.wavefronts:,} wavefronts {'in this block' if self.in_block else 'a tile'}"
        return f"{self.memory.name}: {state}, {counts}, down from {self.before:,}"


class Remedy(NamedTuple):
    fixes: tuple[TileFix, ...] = ()  # Best first.
    finding: str = ""  # Why there is none, or none without a conflict.


@dataclass(eq=False)
class Tile:
    """A part of a tensor as it lies in a buffer of shared memory. Other stages may repeat it."""

    buffer: str
    window: Window
    memory: Memory | None
    solve: Callable[[], Remedy] = Remedy

    @cached_property
    def remedy(self) -> Remedy:
        return self.solve()

    @property
    def fixes(self) -> tuple[TileFix, ...]:
        return self.remedy.fixes

    def __getstate__(self) -> dict[str, object]:
        """With the answer in place of the solver, which holds the whole trace."""
        return vars(self) | {"solve": partial(Remedy, *self.remedy)}

    def __str__(self) -> str:
        return f"{self.window} in {self.buffer}"


@dataclass(eq=False, kw_only=True)
class Part:
    """An access's work on one tensor, at one width. A count is None where it is not known."""

    tensor: str = ""
    op: str = ""  # As `conflicts` takes it; empty if it has no bank rule.
    lane_bytes: int | None = None
    executed: int | None = None
    wavefronts: int | None = None
    ideal: int | None = None
    ways: int | None = None
    sectors: int | None = None
    ideal_sectors: int | None = None
    worst: Traffic | None = None  # Its costliest instruction in shared memory.
    traffic: Traffic | None = None  # All of them, if a clock could time them. A stored report lacks this.
    window: Window | None = None  # What `layout` and `memory` cover.
    layout: Layout | None = None
    memory: Memory | None = None
    tile: Tile | None = None
    first_thread: int = 0  # The thread of the block that is thread 0 of `layout`.

    @property
    def waste(self) -> int:
        return (self.wavefronts or 0) - (self.ideal or 0) + (self.sectors or 0) - (self.ideal_sectors or 0)


class Declared(NamedTuple):
    """What a library's types say of an access or a product that was read from them, and not traced."""

    kind: str  # Such as "tile window", "block GEMM" or "TiledCopy".
    name: str  # Of its member function or its class.
    lines: tuple[tuple[str, int], ...] = ()  # Its further lines.
    kernels: tuple[str, ...] = ()  # The kernels that use it.
    distribution: str = ""  # Its encoding, TiledCopy or TiledMMA, as text that `parse` takes.
    tensors: tuple[tuple[str, str], ...] = ()  # The tile's name or the operand, and its descriptor or Tensor.
    lane_bytes: int | None = None  # What CK asks for. The compiler may join or split those vectors.


@dataclass(eq=False, kw_only=True, repr=False)
class LineAccess:
    """All that one instruction moves from one line. `layout` and `memory` are those of its worst part."""

    file: str
    line: int
    space: str
    direction: str
    instruction: str
    parts: tuple[Part, ...]
    evidence: str
    doubt: str = ""  # Why it has no count.
    upper_bound: bool = False  # The assembler may make it cheaper.
    callers: tuple[tuple[str, int], ...] = ()  # The user's lines through which it was first inlined.
    calls: tuple[LineAccess, ...] = ()  # If it was inlined in several ways: the share of each.
    declared: Declared | None = None  # If so, its counts are for one pass, and `executed` is not known.

    def _total(self, name: str) -> int | None:
        counts = [getattr(part, name) for part in self.parts]
        return None if None in counts else sum(counts)

    @property
    def worst(self) -> Part:
        return max(self.parts, key=lambda part: (part.waste, part.layout is not None, part.executed or 0))

    @property
    def executed(self) -> int | None:
        return self._total("executed")

    @property
    def wavefronts(self) -> int | None:
        return self._total("wavefronts")

    @property
    def ideal(self) -> int | None:
        return self._total("ideal")

    @property
    def sectors(self) -> int | None:
        return self._total("sectors")

    @property
    def ideal_sectors(self) -> int | None:
        return self._total("ideal_sectors")

    @property
    def ways(self) -> int | None:
        return None if self.wavefronts is None else max(part.ways or 0 for part in self.parts)

    @property
    def lane_bytes(self) -> int | None:
        """The widest, where ptxas has joined only some of its accesses."""
        return max((part.lane_bytes for part in self.parts if part.lane_bytes), default=None)

    @property
    def layout(self) -> Layout | None:
        return self.worst.layout

    @property
    def memory(self) -> Memory | None:
        return self.worst.memory

    @property
    def tensors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.tensor for part in self.parts if part.tensor))

    def apart(self) -> list[LineAccess]:
        """Its share for each call and each width."""
        return [
            replace(call, parts=tuple(part for part in call.parts if part.lane_bytes == width))
            for call in self.calls or (self,)
            for width in dict.fromkeys(part.lane_bytes for part in call.parts)
        ]

    def telling_callers(self, call: LineAccess) -> tuple[tuple[str, int], ...]:
        """Of one of its shares: the nearest caller, and each further one that tells it from another share."""
        found, alike = [], list(self.calls)
        for depth, caller in enumerate(call.callers):
            same = [one for one in alike if one.callers[depth : depth + 1] == (caller,)]
            found += [caller] if not depth or len(same) < len(alike) else []
            alike = same
        return tuple(found)

    @property
    def is_costly(self) -> bool:
        """It has a bank conflict, or takes at least twice the sectors that it needs."""
        return (self.ways or 0) > 1 or (self.sectors or 0) >= 2 * (self.ideal_sectors or 2**62)

    @property
    def cost(self) -> str:
        """Such as '8-way: 2,048 wavefronts, where 256 would do'."""
        most = "at most " if self.upper_bound else ""
        if self.wavefronts is not None and (self.ways or 0) > 1:
            return f"{self.ways}-way: {most}{self.wavefronts:,} wavefronts, where {self.ideal:,} would do"
        if self.wavefronts is not None:
            return f"no conflict: {most}{plural(self.wavefronts, 'wavefront')}"
        if self.sectors is None:
            return f"not counted: {self.doubt}"
        least = f", where {self.ideal_sectors:,} would do" if self.sectors > (self.ideal_sectors or 0) else ""
        return plural(self.sectors, "sector") + least

    def __repr__(self) -> str:
        return f"<{self.file}:{self.line} {self.instruction}, {self.space} {self.direction}: {self.cost}>"


class Operand(NamedTuple):
    """One operand of an MMA, as the block's registers hold it."""

    role: str  # A, B or D.
    window: Window
    layout: Layout
    first_thread: int = 0


@dataclass(eq=False, kw_only=True)
class LineProduct:
    file: str
    line: int
    instruction: str
    executed: int
    operands: tuple[Operand, ...]  # Those in registers whose elements are known.
    evidence: str
    declared: Declared | None = None  # If so, it was not run, and `executed` is 0.


class Mismatch(NamedTuple):
    """A matrix of places, with the element that each should have and the one that it has."""

    title: str
    dims: tuple[str, str]
    tensor: str
    expected: Longs  # [row, column, axis of the tensor], and -1 for none.
    actual: Longs

    @property
    def wrong(self) -> np.ndarray[tuple[int, int], np.dtype[np.bool_]]:
        return np.asarray((self.expected != self.actual).any(axis=-1))


@dataclass(frozen=True, eq=False)
class Problem:
    kind: str
    file: str
    line: int
    text: str
    mismatch: Mismatch | None = field(default=None, repr=False)
    callers: tuple[tuple[str, int], ...] = ()  # The user's lines through which its line was inlined.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text}"


class Stop(NamedTuple):
    """One stage of an element's way through the kernel."""

    where: LineAccess | LineProduct
    view: Part | Operand
    at: tuple[int, ...]  # In the view's tile.
    owners: tuple[Owner, ...]  # With the block's own numbers of threads and warps.
    offset: int | None  # In the shared tile, in elements.


class Listing(NamedTuple):
    """What was run, so that a GPU can run it too."""

    text: str
    symbol: str
    trace: Trace


@dataclass(eq=False, kw_only=True, repr=False)
class CheckedKernel(Displayed):
    """One block of a kernel. Get one from `tilescope.check`."""

    name: str
    arch: str
    block: tuple[int, ...] = ()
    args: dict[str, str] = field(default_factory=dict)
    accesses: list[LineAccess] = field(default_factory=list)  # In the order in which they first ran.
    products: list[LineProduct] = field(default_factory=list)
    tiles: list[Tile] = field(default_factory=list)
    computes: str | None = None
    verdict: str = ""  # `computes`, as a sentence.
    problems: list[Problem] = field(default_factory=list)
    tmem: PlanReport | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    evidence: str = ""
    instructions: int = 0  # How many were run.
    stopped: bool = False  # Tracing ended before the kernel did, so the rest was not checked.
    unfollowed: bool = False  # It passed over something, such as a branch on data. The warnings name each.
    sources: dict[str, str] = field(default_factory=dict)  # The user's files, where they are at hand.
    kernels: list[str] = field(default_factory=list)  # A name for each kernel of the text.
    listing: Listing | None = None  # A stored report has none.

    @property
    def ways(self) -> int:
        """Of the worst conflict that was counted."""
        return max((access.ways or 0 for access in self.accesses), default=0)

    @property
    def files(self) -> list[str]:
        """The files in which it has an access, a product or a problem."""
        places: list[LineAccess | LineProduct | Problem] = [*self.accesses, *self.products, *self.problems]
        return list(dict.fromkeys(one.file for one in places))

    @property
    def headline(self) -> str:
        """Such as 'Computes a product. No problems found; bank conflicts on 2 lines, at worst 8-way.'"""
        computes = "" if self.computes in (None, "other") else f"Computes a {self.computes}. "
        shared = [access for access in self.accesses if access.space == "shared"]
        lines = {(access.file, access.line) for access in shared if (access.ways or 0) > 1}
        conflicts = f"bank conflicts on {plural(len(lines), 'line')}, at worst {self.ways}-way"
        if not lines:
            counted = all(access.wavefronts is not None or access.lane_bytes is None for access in shared)
            conflicts = "no bank conflicts" + ("" if counted else " in what was counted")
        conflicts = conflicts if shared else "no access of shared memory"
        problems = plural(len(self.problems), "problem")
        if self.stopped:
            found = f"{problems}, and" if self.problems else "Not fully checked:"
            return f"{found} tracing stopped early. Up to there, {conflicts}."
        if not self.problems:
            problems = "No problems found in what was followed" if self.unfollowed else "No problems found"
        return f"{computes}{problems}; {conflicts}."

    def __repr__(self) -> str:
        return f"<Kernel {self.name} on {self.arch}, block {shape_text(self.block)}: {self.headline}>"

    def follow(self, tensor: str, at: Sequence[int]) -> list[Stop]:
        """Every access and MMA whose first tile has an element of a tensor, in the order that data takes."""
        views: list[tuple[LineAccess | LineProduct, Part | Operand]] = [
            *(
                (one, part)
                for access in self.accesses
                for one in access.calls or (access,)
                for part in one.parts
            ),
            *((product, operand) for product in self.products for operand in product.operands),
        ]
        names = sorted({view.window.tensor for _, view in views if view.window})
        if tensor not in names:
            known = f"there are {all_of(names)}" if names else "give the tensors' shapes as arguments"
            raise LayoutError(f"no tile of this kernel is of {quoted(tensor)}; {known}")
        stops = []
        for where, view in views:
            if view.window and view.window.tensor == tensor and (own := view.window.in_tile(at)) is not None:
                owners, lanes = (view.layout.owners(own), view.layout.lanes) if view.layout else ([], 1)
                first = view.first_thread
                owners = [
                    one._replace(thread=one.thread + first, warp=one.warp + first // lanes) for one in owners
                ]
                memory = view.memory if isinstance(view, Part) and view.tile else None
                if owners or not view.layout:
                    stops.append(
                        Stop(where, view, own, tuple(owners), int(memory.offsets[own]) if memory else None)
                    )
        if not stops:
            raise LayoutError(f"{tensor}{coordinate(at)} is not in the first tile of any access")
        is_result = any(isinstance(stop.view, Operand) and stop.view.role == "D" for stop in stops)
        return sorted(stops, key=lambda stop: _stage(stop.where, is_result))


def _stage(where: LineAccess | LineProduct, is_result: bool) -> int:
    if isinstance(where, LineProduct):
        return 1 if is_result else 4
    if where.space == "global":
        return 0 if where.direction == "load" else 5
    return 2 if where.direction == "store" else 3
