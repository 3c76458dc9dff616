"""Find the swizzle or padding under which a tile's writes and reads together cost least."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, lcm, prod
from typing import Any

import numpy as np

from ...core.access import Access, GlobalMatrix, usual_b_order, with_b_order
from ...core.arguments import in_order
from ...core.bits import is_power_of_two
from ...core.displayed import Displayed, html_table
from ...core.dtypes import find_dtype
from ...core.errors import LayoutError, LimitError, MissingOption
from ...core.layout import Layout
from ...core.memory import Memory, count_distinct, element_bits, packed
from ...core.storage import fastest_axis
from ...core.wording import plural
from ...hardware.shared_ops import WORD_BYTES
from ...hardware.tma import Verdict, tma_verdict
from ...syntax.shapes import Shape, read_shape
from ..assembly import AccessRequest, assemble, checked, gpu_for
from ..async_copy import AsyncCopy
from ..banks import phase_costs
from ..conflicts import Conflicts, count_access
from ..vectors import TiledLayout, Unfit
from .candidates import KINDS, Candidate, PlainTile, candidates, kept_bits
from .phases import phases_of

Wanted = tuple[Layout, str] | tuple[Layout, str, int | None]

MOST_ELEMENTS = 2**19  # More than any GPU's shared memory holds, even at 4 bits each.
MOST_ACCESSES = 16
MOST_SLOTS = 2**21  # The values that all accesses move together, counting those of idle lanes.
_SHOWN = {"swizzle": 2}  # How many answers of a kind are listed, where that is not one.
_TRIED = 8  # How many candidates of a kind are counted in full before that kind is given up.


@dataclass(frozen=True, eq=False, repr=False)
class Fix(Displayed):
    """One memory, with what each access costs on it."""

    memory: Memory
    accesses: tuple[Conflicts, ...]
    kind: str
    named: bool = True  # The memory's name is text that parses back.

    @property
    def wavefronts(self) -> int:
        return sum(access.wavefronts for access in self.accesses)

    @property
    def ideal(self) -> int:
        return sum(access.ideal for access in self.accesses)

    @property
    def ways(self) -> int:
        return max(access.ways for access in self.accesses)

    @property
    def bytes(self) -> int:
        return self.memory.bytes

    @cached_property
    def text(self) -> str:
        """Memory text that gives these offsets, with the tile's shape and element type."""
        return self.memory.name if self.named else self.memory.to("c")

    @cached_property
    def tma(self) -> Verdict:
        return tma_verdict(self.memory)

    def __str__(self) -> str:
        state = "conflict-free" if self.ways <= 1 else f"{self.ways}-way at worst"
        return f"{self.memory.name}: {state}, {plural(self.wavefronts, 'wavefront')}, {self.bytes:,} bytes"

    def __repr__(self) -> str:
        return f"<Fix {self}>"


class Fixes(list[Fix]):
    """The best answer of each kind, best first."""

    finding = ""  # Whether a conflict-free memory exists.
    tried = 0

    def _repr_html_(self) -> str:
        rows: list[dict[str, object]] = [
            {
                "memory": fix.memory.name,
                "kind": fix.kind,
                "ways": fix.ways,
                "wavefronts": f"{fix.wavefronts:,}",
                "ideal": f"{fix.ideal:,}",
                "bytes": f"{fix.bytes:,}",
            }
            for fix in self
        ]
        return html_table(self.finding, rows)


def _try_count(access: Access, cover: TiledLayout, memory: Memory) -> Conflicts | Unfit:
    try:
        return count_access(replace(access, memory=memory), cover)
    except Unfit as unfit:
        return unfit


class _ConflictCounter:
    """Counts the accesses on a memory, unless that memory narrows one of their vectors."""

    def __init__(self, accesses: Sequence[Access], covers: Sequence[TiledLayout]) -> None:
        self._accesses = list(zip(accesses, covers, strict=True))
        self._counted: dict[object, list[Conflicts | Unfit]] = {}
        self._widths = [0] * len(accesses)

    def count(self, memory: Memory) -> list[Conflicts | Unfit]:
        key = memory.form if memory.form and memory.absent is None else memory, memory.base_bytes
        if key not in self._counted:
            self._counted[key] = [_try_count(access, cover, memory) for access, cover in self._accesses]
        return self._counted[key]

    def __call__(self, memory: Memory) -> tuple[Conflicts, ...] | None:
        counted = tuple(one for one in self.count(memory) if isinstance(one, Conflicts))
        fits = len(counted) == len(self._widths)
        return counted if fits and all(np.greater_equal(_widths(counted), self._widths)) else None

    def allow_any_vectors(self) -> None:
        self._widths = [0] * len(self._accesses)

    def keep_vectors_of(self, memory: Memory, gathered: bool = True) -> bool:
        """Require from now on the vector widths of a memory, unless it narrows one. True if any got wider.

        Without `gathered`, only vectors in register order count.
        """
        counted = self.count(memory)
        if not gathered and any(isinstance(one, Conflicts) and one.plan.reordered for one in counted):
            return False
        before = self._widths
        if all(np.greater_equal(_widths(counted), before)):
            self._widths = _widths(counted)
        return self._widths != before


def _widths(counted: Iterable[Conflicts | Unfit]) -> list[int]:
    return [one.lane_bytes if isinstance(one, Conflicts) else 0 for one in counted]


def solve(
    accesses: Sequence[Wanted],
    *,
    dtype: str | None = None,
    shape: Shape | None = None,
    arch: str | None = None,
    current: Memory | None = None,
    pitch: int | None = None,
    col_major: bool = False,
) -> Fixes:
    """Memories for a tile, ranked by wavefronts, then bytes, then simplicity.

    `accesses` lists (layout, op) or (layout, op, lane_bytes) for all the writes and reads. The op
    "read" or "write" stands for the layout's own instruction. No answer narrows a vector:
    each is as wide as in the plain tile, or in `current`, the memory in use.
    `pitch` and `col_major` give the global matrix that cp.async copies from, as for `conflicts`.
    """
    requests = _checked(accesses)
    if not isinstance(current, Memory | None):
        raise LayoutError("`current` is a Memory; get one from parse_memory")
    layouts = [request.layout for request in requests]
    targets = [gpu_for(layout, arch) for layout in layouts]
    if len({target.family if target.vendor == "AMD" else "" for target in targets}) > 1:
        names = " and ".join(dict.fromkeys(target.name for target in targets))
        raise MissingOption(f"the layouts are for {names}; give the one arch that runs them", "arch")
    lengths = _shape(layouts, current.shape if shape is None and current else shape)
    element = common_dtype(layouts, current.dtype if dtype is None and current else dtype)
    tile = current if current and current.shape == lengths else Memory.of(packed(lengths))
    matrix = GlobalMatrix(pitch, bool(col_major))
    return fixes_for(assemble(requests, replace(tile, dtype=element), arch, matrix), tile is current)


def fixes_for(accesses: Sequence[Access], in_use: bool = True) -> Fixes:
    """For the accesses of one tile. If their memory is `in_use`, no answer narrows its vectors."""
    tile = accesses[0].memory
    lengths, element, current = _shape((), tile.shape), str(tile.dtype), tile if in_use else None
    if len(accesses) > MOST_ACCESSES:
        raise LimitError(f"there are more accesses than the limit of {MOST_ACCESSES}")
    covers = [TiledLayout(access.layout, lengths) for access in accesses]
    if (slots := sum(cover.slots for cover in covers)) > MOST_SLOTS:
        raise LimitError(
            f"these accesses move {slots:,} slots; the solver's limit is {MOST_SLOTS:,} (2^21), so give less"
        )
    counter = _ConflictCounter(accesses, covers)
    orders = [PlainTile(lengths, fastest, element) for fastest in (-1, 0)[: len(lengths)]]
    if current and count_distinct(current.offsets) < current.offsets.size:
        current = None  # Its elements overlap, so its vectors need not be kept.
    if current and fastest_axis(current) == 0:
        orders.reverse()
    fixes = _best(orders, counter, tile, current)
    # A plain tile that one access cannot use says nothing of how wide the others may be. But ldmatrix and
    # stmatrix can use it with .trans, which the error offers, and that narrows nothing.
    if not fixes and not any(
        isinstance(one, Unfit) and "matrix" in access.instruction
        for access, one in zip(accesses, counter.count(orders[0].memory()), strict=True)
    ):
        fixes = _best(orders[::-1], counter, tile, current)
    if not fixes:
        unfit = (
            f". In {orders[0].name}, {one}"
            for one in counter.count(orders[0].memory())
            if isinstance(one, Unfit)
        )
        raise LayoutError(f"no memory allows all of these accesses with their vectors whole{next(unfit, '')}")
    fixes.finding = _finding(fixes[0], fixes.tried)
    return fixes


def _best(
    orders: Sequence[PlainTile], counter: _ConflictCounter, tile: Memory, current: Memory | None
) -> Fixes:
    """Among the memories whose vectors are as wide as in `current`, and in the first of the orders."""
    counter.allow_any_vectors()
    if current:
        counter.keep_vectors_of(current)
    fixes, tried = Fixes(), list[Candidate]()
    for plain in orders:
        # The other order may widen a vector. That is demanded too, unless it costs wavefronts.
        if counter.keep_vectors_of(plain.memory(), gathered=plain is orders[0]) or plain is orders[0]:
            tried = [one for order in orders for one in candidates(order, counter)]
            wider = _ranked(tried, counter, tile, current)
            if not fixes or (wider and wider[0].wavefronts <= fixes[0].wavefronts):
                fixes = wider
    fixes.tried = len(tried)
    return fixes


def _checked(accesses: Any) -> list[AccessRequest]:
    listed = in_order(accesses, MOST_ACCESSES)
    if not listed or not all(isinstance(one, tuple | list) and len(one) in (2, 3) for one in listed):
        raise LayoutError("give a list of accesses, such as [(write, 'st'), (read, 'ldmatrix')]")
    return [AccessRequest(checked(layout), *how) for layout, *how in listed]


def _shape(layouts: Sequence[Layout], shape: Shape | None) -> tuple[int, ...]:
    lengths = covering_shape(layouts) if shape is None else read_shape(shape)
    if prod(lengths) > MOST_ELEMENTS:
        raise LimitError(
            f"this tile has {prod(lengths):,} elements; the solver's limit is {MOST_ELEMENTS:,} (2^19)"
        )
    return lengths


def covering_shape(layouts: Sequence[Layout], order: tuple[str, ...] = ()) -> tuple[int, ...]:
    """The smallest tile that each layout covers by repeating, with B's axes in `order` or as usual."""
    order = order or usual_b_order(layouts)
    layouts = [with_b_order(layout, order) for layout in layouts]
    rank = max(len(layout.shape) for layout in layouts)
    return tuple(
        lcm(*(max((1, *layout.shape[axis : axis + 1])) for layout in layouts)) for axis in range(rank)
    )


def common_dtype(layouts: Sequence[Layout], dtype: str | None) -> str:
    held = sorted({layout.dtype for layout in layouts if layout.dtype})
    known = held if dtype is None else [find_dtype(dtype).name]
    if len({element_bits(name) for name in known}) != 1:
        said = f", and the layouts hold {' and '.join(known)}" if known else ""
        raise MissingOption(f"banks depend on the element type{said}; give dtype, such as f16", "dtype")
    return find_dtype(known[0]).name


def _ranked(
    estimates: list[Candidate], counter: _ConflictCounter, tile: Memory, current: Memory | None
) -> Fixes:
    """The best few of each kind, counted again in full."""
    found: list[tuple[tuple[int, ...], Fix]] = []
    tried, kept = dict.fromkeys(KINDS, 0), dict.fromkeys(KINDS, 0)
    plain = min((one.wavefronts for one in estimates if one.kind == "plain"), default=inf)
    for candidate in sorted(estimates):
        kind = candidate.kind
        enough = kept[kind] >= _SHOWN.get(kind, 1) or tried[kind] >= _TRIED
        if enough or (kind != "plain" and candidate.wavefronts >= plain):
            continue
        tried[kind] += 1
        memory = Memory.of(candidate.form, dtype=tile.dtype, name=candidate.name, dims=tile.dims)
        if counted := counter(memory):
            kept[kind] += 1
            if kind == "XOR map" and is_power_of_two(memory.offsets.size):
                memory = replace(memory, form=None)  # Exchanged bits read better as strides.
            fix = Fix(memory, tuple(replace(one, memory=memory) for one in counted), kind, candidate.parses)
            found.append(((fix.wavefronts, fix.bytes, *candidate.simplicity), fix))
    if current and (counted := counter(current)):
        fix = Fix(current, counted, "current", named=False)
        found.append(((fix.wavefronts, fix.bytes, len(KINDS)), fix))
    fixes = Fixes()
    for _, fix in sorted(found, key=lambda pair: pair[0]):
        if not any(np.array_equal(fix.memory.offsets, other.memory.offsets) for other in fixes):
            fixes.append(fix)
    return fixes


def _finding(best: Fix, tried: int) -> str:
    if best.ways <= 1:
        return f"The best, {best.memory.name}, is conflict-free."
    reached = (
        f"The best, {best.memory.name}, takes {best.wavefronts:,} wavefronts where {best.ideal:,} is ideal."
    )
    for copy in (access.traffic for access in best.accesses):
        if isinstance(copy, AsyncCopy) and copy.floor > copy.ideal:
            return (
                f"No memory is conflict-free: {copy.rule.name} {copy.why_floor}, which makes {copy.floor:,} "
                f"at least. {reached} Only another pitch, layout or shape can change that."
            )
    plain = [access for access in best.accesses if not access.plan.op.is_async]
    vector = 1 << kept_bits(best.accesses)
    vector_bytes = vector * best.memory.bits // 8
    # Whatever the memory, an element keeps its place within its vector, and that place fixes some bank bits.
    for phases in phases_of(plain, best.memory.offsets) if vector_bytes > WORD_BYTES else ():
        units, places = phases.offsets // phases.unit, vector // phases.unit
        words, groups = int(phase_costs(units, max(places, 1)).max()), phases.rule.units // max(places, 1)
        if words > groups:
            return (
                f"Nothing is conflict-free while the {vector_bytes}-byte vectors stay whole: a phase of "
                f"{phases.rule.name} wants the same part of {words} different vectors, and the banks hold "
                f"only {groups} side by side. {reached} A narrower vector may do better."
            )
    return (
        f"None of the {tried:,} swizzles, paddings and XOR maps that were tried is conflict-free. {reached}"
    )
