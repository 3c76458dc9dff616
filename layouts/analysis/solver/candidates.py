"""The memories that the solver tries, in families, each with an estimate of what it costs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import gcd, prod
from typing import NamedTuple

from ...core import gf2
from ...core.bits import log2
from ...core.memory import Form, Memory, Swizzle, element_bits, packed
from ...hardware.shared_ops import ROW_BYTES, WORD_BYTES
from ...hardware.tma import CHUNK_BYTES, boxes
from ..conflicts import Conflicts
from .phases import pad_costs, phases_of, swizzle_costs
from .xor import construct

# Counts every access on a memory; None if that memory would narrow a vector or rule out an instruction.
CountAll = Callable[[Memory], tuple[Conflicts, ...] | None]
KINDS = ("plain", "swizzle", "TMA boxes", "padding", "padding by groups", "XOR map")  # Simplest first.
_GROUPS = (2, 4, 8)


class Candidate(NamedTuple):
    wavefronts: int
    elements: int
    simplicity: tuple[int, ...]  # Its kind's place in KINDS, then what breaks ties.
    name: str
    form: Form
    parses: bool = True  # Its name is memory text.

    @property
    def kind(self) -> str:
        return KINDS[self.simplicity[0]]


class PlainTile(NamedTuple):
    """Row-major or column-major storage of a tile."""

    shape: tuple[int, ...]
    fastest: int
    dtype: str

    @property
    def name(self) -> str:
        return "row_major" if self.fastest else "col_major"

    @property
    def length(self) -> int:
        return self.shape[self.fastest]

    def memory(self, form: Form | None = None) -> Memory:
        return Memory.of(form or packed(self.shape, self.fastest), dtype=self.dtype)

    def padded(self, pad: int, every: int) -> Form:
        return packed(self.shape, self.fastest, pad, every)

    def from_lines(self, form: Form) -> Form:
        """From (line, place in the line) to the tile's own axes."""
        return form if self.fastest else form._replace(modes=form.modes[::-1])

    def rank(self, kind: str, *ties: int) -> tuple[int, ...]:
        return KINDS.index(kind), not self.fastest, *ties


def candidates(order: PlainTile, count_all: CountAll) -> Iterator[Candidate]:
    """The candidates of every kind, for row-major or for column-major storage."""
    plain = order.memory()
    counted = count_all(plain)
    if counted:
        cost = sum(access.wavefronts for access in counted)
        yield Candidate(cost, plain.offsets.size, order.rank("plain"), order.name, order.padded(0, 1))
        yield from _swizzled(order, plain, counted, order.name)
        yield from _by_groups(order, plain, counted)
    elif order.length * plain.bits % (8 * ROW_BYTES) == 0:
        return  # Its lines are aligned already, so nothing can widen its vectors.
    if len(order.shape) > 1:
        yield from _padded(order, plain, counted, count_all)
    if len(order.shape) == 2:
        yield from _tma(order, count_all)
        width = order.length & -order.length
        if 1 < width < order.length:  # An XOR works best on lines whose length is a power of two.
            lines = prod(order.shape) // order.length
            modes = ((lines, width),), ((width, 1), (order.length // width, lines * width))
            strips = order.memory(order.from_lines(Form(modes)))
            if counted := count_all(strips):
                yield from _swizzled(order, strips, counted, f"strips of {width}")


def kept_bits(counted: Sequence[Conflicts]) -> int:
    """The low bits of an offset that lie within the longest vector."""
    return max((int(access.plan.runs.shape[-1]) - 1).bit_length() for access in counted)


def _swizzled(order: PlainTile, base: Memory, counted: Sequence[Conflicts], over: str) -> Iterator[Candidate]:
    assert base.form is not None
    size = base.offsets.size
    kinds = [phases.under_xor() for phases in phases_of(counted, base.offsets)]
    width, kept = (size - 1).bit_length(), kept_bits(counted)

    def room(*swizzles: Swizzle) -> int:
        top = max(swizzle.target + swizzle.bits for swizzle in swizzles)
        return -(-size >> top) << top

    swizzles, is_text = gf2.every_swizzle(width, kept), over == "row_major"
    costs = swizzle_costs(kinds, swizzles).tolist()
    for cost, swizzle in zip(costs, swizzles, strict=True):
        rank = order.rank("swizzle", over != order.name, swizzle.shift < 0, swizzle.bits, abs(swizzle.shift))
        name = str(swizzle) if is_text else f"{swizzle} over {over}"
        yield Candidate(cost, room(swizzle), rank, name, Form(base.form.modes, (swizzle,)), is_text)
    if min(costs, default=0) > sum(access.ideal for access in counted):
        built = construct(kinds, max(kept, log2(8 * WORD_BYTES // base.bits)), width)
        form = Form(base.form.modes, built)
        cost = sum(int(phases.cost(form.swizzled(phases.offsets))) for phases in kinds)
        if built and cost < min(costs):
            rank = order.rank("XOR map", len(built))
            yield Candidate(cost, room(*built), rank, f"an XOR map over {over}", form, False)


def _period(counted: Sequence[Conflicts]) -> int:
    """The elements that fill the banks once. A longer pad repeats a shorter one."""
    return max(8 * WORD_BYTES * access.traffic.rule.banks // access.memory.bits for access in counted)


def _pads(
    order: PlainTile, plain: Memory, counted: Sequence[Conflicts], pads: list[int], every: int
) -> list[Candidate]:
    costs = pad_costs(phases_of(counted, plain.offsets), order.length, pads, every).tolist()
    size, kind = plain.offsets.size, "padding" if every == 1 else "padding by groups"
    name = ("pad({}" if order.fastest else "col_major(pad={}") + (f", every={every})" if every > 1 else ")")
    gaps = size // order.length // every - 1
    return [
        Candidate(
            cost, size + gaps * pad, order.rank(kind, every, pad), name.format(pad), order.padded(pad, every)
        )
        for pad, cost in zip(pads, costs, strict=True)
    ]


def _padded(
    order: PlainTile, plain: Memory, counted: Sequence[Conflicts] | None, count_all: CountAll
) -> list[Candidate]:
    """A pad changes how lines are aligned, and so which vectors are legal; each alignment is planned anew."""
    found, longest = [], max(1, 8 * ROW_BYTES // plain.bits)
    for alignment in (1 << bit for bit in range(longest.bit_length())):
        if counted and alignment < min(1 << kept_bits(counted), order.length & -order.length):
            continue
        pads = [pad for pad in range(1, 16 * longest + 1) if gcd(order.length + pad, longest) == alignment]
        as_plain = counted and alignment == longest == gcd(order.length, longest) < order.length
        if planned := counted if as_plain else count_all(order.memory(order.padded(pads[0], 1))):
            found += _pads(order, plain, planned, [pad for pad in pads if pad <= _period(planned)], 1)
    return found


def _by_groups(order: PlainTile, plain: Memory, counted: Sequence[Conflicts]) -> list[Candidate]:
    step = max(1 << kept_bits(counted), 8 * WORD_BYTES // plain.bits)
    lines, pads = plain.offsets.size // order.length, list(range(step, _period(counted), step))
    groups = [every for every in _GROUPS if len(order.shape) == 2 and lines % every == 0 and lines > every]
    return [candidate for every in groups for candidate in _pads(order, plain, counted, pads, every)]


def _tma(order: PlainTile, count_all: CountAll) -> Iterator[Candidate]:
    """The best of TMA's modes. They are few, so each is counted in full until one has no conflict."""
    shape = order.shape if order.fastest else order.shape[::-1]
    found: list[Candidate] = []
    size = element_bits(order.dtype) // 8
    for copy in boxes(shape, order.dtype):
        row_bytes = (copy.box_cols or shape[1]) * size
        fits = row_bytes == max(copy.swizzle, CHUNK_BYTES) or (copy.swizzle and not copy.box_cols)
        form = order.from_lines(copy.form(shape, order.dtype))
        if fits and (counted := count_all(order.memory(form))):
            cost, room = sum(access.wavefronts for access in counted), counted[0].memory.elements_reserved
            name = str(copy) if order.fastest else f"{copy}, transposed"
            found.append(
                Candidate(cost, room, order.rank("TMA boxes", len(found)), name, form, bool(order.fastest))
            )
            if cost == sum(access.ideal for access in counted) and room == prod(shape):
                break
    yield from sorted(found)[:1]
