"""The instructions that move a layout's registers to or from a memory: vectors, or rows of 8x8 matrices."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from ..core.access import holds_b
from ..core.errors import LayoutError
from ..core.layout import Layout
from ..core.limits import check_size
from ..core.memory import Longs, Memory
from ..core.wording import numbered, plural, shape_text
from ..hardware.shared_ops import LANE_BYTES, MATRIX_ROWS, ROW_BYTES, WORD_BYTES, Op
from .banks import INACTIVE


class Unfit(LayoutError):
    """This memory does not allow the access, though another might."""


@dataclass(frozen=True, eq=False)
class TiledLayout:
    """A layout that is repeated until it covers a tile."""

    layout: Layout
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        own = self.layout.shape
        sizes = f"the layout is {shape_text(own)} and the memory {shape_text(self.shape)}"
        if not prod(own) or not self.layout.threads * self.layout.values:
            raise LayoutError("this layout holds no elements, so it accesses no memory")
        if self.layout.group > 1:
            raise LayoutError(
                "a slot of this sparse operand stands for several positions of k, so its addresses depend on "
                "how you store it; give the layout of the stored matrix instead"
            )
        if prod(own[len(self.shape) :]) != 1:
            raise LayoutError(f"{sizes}; give the memory {plural(len(own), 'dimension')} too")
        if any(length % part for length, part in zip(self.shape, self.part, strict=True)):
            turned = len(own) == len(self.shape) == 2 and not any(np.remainder(self.shape, own[::-1]))
            hint = "; it would fit if you transpose one of them" if turned else ""
            if turned and holds_b(self.layout):
                hint = f"; if the memory is ({', '.join(self.layout.dims[::-1])}), give that as its axes"
            raise LayoutError(
                f"{sizes}. The layout's axes meet the memory's as ({', '.join(self.layout.dims)}), "
                f"and each length must be a multiple of the layout's{hint}"
            )
        check_size(self.slots, "slots to move")

    @property
    def slots(self) -> int:
        return self.repeats * self.layout.warps * self.layout.lanes * self.layout.values

    def in_every_repeat(self, groups: Longs) -> Longs:
        """[instruction, i]: some groups of values, once for each repeat and numbered on."""
        firsts = np.arange(self.repeats) * self.layout.values
        return np.add.outer(firsts, groups).reshape(-1, groups.shape[-1])

    @property
    def part(self) -> tuple[int, ...]:
        return (*self.layout.shape, *(1,) * len(self.shape))[: len(self.shape)]

    @property
    def repeats(self) -> int:
        return prod(self.shape) // prod(self.part)

    @cached_property
    def elements(self) -> Longs:
        """[warp, repeat, lane, value]: the element's row-major number in the tile, or -1."""
        layout = self.layout
        numbers = np.arange(prod(self.shape)).reshape(self.shape)
        corners = numbers[tuple(slice(None, None, length) for length in self.part)].ravel()
        inside = numbers[tuple(map(slice, self.part))].ravel()
        own: Longs = np.full((layout.warps * layout.lanes, layout.values), INACTIVE)
        own[: layout.threads] = layout.elements()
        own = own.reshape(layout.warps, 1, layout.lanes, layout.values)
        return np.where(own < 0, INACTIVE, inside[own] + corners[:, None, None])

    @cached_property
    def distinct_values(self) -> Longs:
        """The values that are not, in every thread, a copy of an earlier one or empty."""
        columns = np.ascontiguousarray(self.elements[:, 0].reshape(-1, self.layout.values).T)
        if len(np.unique(columns[:, 0])) == len(columns) and columns[:, 0].min() >= 0:
            return np.arange(len(columns))
        first = {columns[value].tobytes(): value for value in reversed(range(len(columns)))}
        return np.array([value for value in sorted(first.values()) if columns[value].max() >= 0], np.int64)


class InstructionPlan(NamedTuple):
    """Instructions of one kind, warp after warp."""

    op: Op  # With its width, and its matrix count if it has one.
    runs: Longs  # [instruction, lane, i]: the elements at each lane's address, in memory order; else -1.
    values: Longs  # [instruction of a warp, i]: the values that it moves. Repeats count on from the first.
    reordered: bool = False  # Its vectors are not runs of consecutive values.

    def addresses(self, memory: Memory) -> Longs:
        starts = self.runs[..., 0]
        idle = starts < 0
        if memory.absent is not None:
            idle |= memory.absent.ravel()[starts]
        return np.where(idle, INACTIVE, memory.addresses.ravel()[starts])


def plan(cover: TiledLayout, memory: Memory, op: Op) -> InstructionPlan:
    """The instructions for an access. With no width given, the widest that every thread can use."""
    if memory.offsets.min() * memory.bits + 8 * memory.base_bytes < 0:
        raise Unfit(
            f"this memory has offsets down to {memory.offsets.min()}; add a start that makes them >= 0"
        )
    if not cover.distinct_values.size:
        raise LayoutError("this layout holds no elements, so it accesses no memory")
    if op.is_matrix:
        return _matrices(cover, memory, op)
    if op.tr_bits:
        return _transposing(cover, memory, op)
    if op.lane_bytes is None:
        return widest(cover, memory, op)
    found = plan_vectors(cover, memory, op)
    if isinstance(found, InstructionPlan):
        return found
    works = widest(cover, memory, op).op.lane_bytes
    raise Unfit(f"a lane cannot move {plural(op.lane_bytes, 'byte')} here: {found}. The widest is {works}")


def widest(cover: TiledLayout, memory: Memory, op: Op) -> InstructionPlan:
    atom = cover.layout.copy_atom
    most = max(atom.lane_bytes, memory.bits // 8) if atom and atom.lane_bytes else ROW_BYTES
    for width in (width for width in reversed(LANE_BYTES) if width <= most):
        if isinstance(found := plan_vectors(cover, memory, op._replace(lane_bytes=width)), InstructionPlan):
            return found
    raise Unfit(f"the base address {memory.base_bytes} is not a multiple of the element's size")


def _orders(cover: TiledLayout, memory: Memory) -> Iterator[Longs]:
    """A thread's values in register order and, since a compiler may rename registers, in memory order."""
    values = cover.distinct_values
    yield values
    atom = cover.layout.copy_atom
    if atom and atom.exact and atom.lane_bytes and not atom.moves_matrices:
        return  # The atom takes its values in order.
    first = cover.elements[0, 0, 0, values]
    ordered = values[np.argsort(memory.offsets.ravel()[first], kind="stable")]
    if not np.array_equal(ordered, values):
        yield ordered


def plan_vectors(cover: TiledLayout, memory: Memory, op: Op) -> InstructionPlan | str:
    """The plan for vectors of one width, or the reason that there is none."""
    assert op.lane_bytes is not None
    length = 8 * op.lane_bytes // memory.bits
    if not length or 8 * op.lane_bytes % memory.bits:
        return f"an element has {memory.bits // 8} bytes"
    reason = _try_vectors(cover, memory, op, length)
    if isinstance(reason, str) and op.lane_bytes == 1 and length > 1:
        return _try_vectors(cover, memory, op, 1)  # A lane reaches part of a byte through the whole byte.
    return reason


def _try_vectors(cover: TiledLayout, memory: Memory, op: Op, length: int) -> InstructionPlan | str:
    if len(cover.distinct_values) % length:
        return f"that is {length} elements, and a thread holds {len(cover.distinct_values)}"
    reasons = []
    for order in _orders(cover, memory):
        groups = order.reshape(-1, length)
        groups = groups[np.argsort(groups.min(axis=1))]
        # The first warp alone settles most cases, at a fraction of the work.
        for elements in (cover.elements[:1, :1], cover.elements):
            runs = elements[..., groups]
            if fault := _fault(runs, memory, ROW_BYTES if op.lane_bytes == 12 else length * memory.bits // 8):
                (warp, _, lane, group), problem = fault
                values = numbered("value", groups[group].tolist())
                reasons.append(f"thread {warp * cover.layout.lanes + lane}'s {values} {problem}")
                break
        else:
            runs = runs.swapaxes(2, 3).reshape(-1, cover.layout.lanes, length)
            return InstructionPlan(op, runs, cover.in_every_repeat(groups), bool(reasons))
    return reasons[0]


def _fault(runs: Longs, memory: Memory, alignment: int) -> tuple[tuple[int, ...], str] | None:
    """The first run of elements that is not contiguous and aligned in memory, and what is wrong with it."""
    offsets, held = memory.offsets.ravel()[runs], runs >= 0
    apart = ((offsets != offsets[..., :1] + np.arange(runs.shape[-1])) & held) | (held != held[..., :1])
    first_bits = offsets[..., 0] * memory.bits + 8 * memory.base_bytes
    askew = (first_bits % (8 * alignment or 1) != 0) & held[..., 0]
    if not (apart.any() or askew.any()):
        return None
    wrong = apart.any(axis=-1) | askew
    at = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    if not held[at].all():
        return at, "are partly empty"
    if apart[at].any():
        shown = ", ".join(map(str, offsets[at][:8].tolist())) + (", ..." if runs.shape[-1] > 8 else "")
        return at, f"lie at offsets {shown}, not one after another"
    return at, f"start at byte {first_bits[at] / 8:.12g}, which is not a multiple of {alignment}"


def _transposing(cover: TiledLayout, memory: Memory, op: Op) -> InstructionPlan:
    """gfx950's ds_read_b64_tr. Each lane addresses 8 bytes, and every 16 lanes deal theirs out in turn.

    So value v of lane l is element e % n at the address of lane e / n, where e = 16 v + l and n fill 8 bytes.
    """
    length, lanes, values = 64 // op.tr_bits, cover.layout.lanes, cover.distinct_values
    cannot = f"{op} cannot move this layout"
    if memory.bits != op.tr_bits:
        raise LayoutError(f"{cannot}: it moves {op.tr_bits}-bit elements, and these have {memory.bits}")
    if len(values) % length or (cover.elements[..., values] < 0).any():
        raise LayoutError(f"{cannot}: it gives {length} elements to each of the {lanes} lanes. Use ld")
    groups = values.reshape(-1, length)
    held = cover.elements[..., groups].reshape(-1, lanes // 16, 16, len(groups), length)
    runs = held.transpose(0, 3, 1, 4, 2).reshape(-1, lanes, length)
    if fault := _fault(runs, memory, 8):
        (_, lane), problem = fault
        raise Unfit(f"{cannot} here: the elements that lane {lane} would address {problem}. Use ld")
    return InstructionPlan(op, runs, cover.in_every_repeat(groups))


def _matrices(cover: TiledLayout, memory: Memory, op: Op) -> InstructionPlan:
    """Each 32-bit register of a warp is one 8x8 matrix, whose rows must be 16 aligned bytes of memory."""
    per_register, values = 8 * WORD_BYTES // memory.bits, cover.layout.values
    cannot = f"{op} cannot move this layout"
    if not per_register or (op.trans and per_register != 2):
        moves = "transposes 16-bit elements" if op.trans else "moves elements of up to 32 bits"
        raise LayoutError(f"{cannot}: it {moves}, and these have {memory.bits}. Use {op.kind[:2]}")
    if values % per_register or (cover.elements < 0).any():
        raise LayoutError(f"{cannot}: it fills whole 32-bit registers in all 32 lanes. Use {op.kind[:2]}")
    registers = cover.repeats * values // per_register
    count = op.matrices or next(count for count in (4, 2, 1) if registers % count == 0)
    if registers % count:
        raise LayoutError(
            f"{cannot}: a thread has {plural(registers, 'register')} to move. Leave .x{count} out"
        )
    rows = _rows(cover, per_register, op.trans)
    if fault := _fault(rows, memory, ROW_BYTES):
        (warp, _, register, row), problem = fault
        lanes = range(row // 2, 32, 4) if op.trans else range(4 * row, 4 * row + 4)
        other = op._replace(trans=not op.trans)
        works = per_register == 2 and not _fault(_rows(cover, per_register, other.trans), memory, ROW_BYTES)
        raise Unfit(
            f"{cannot} here: each matrix row must be 16 aligned bytes, but in register {register} of warp "
            f"{warp} the elements of {numbered('lane', lanes)} {problem}. "
            f"Use {other if works else op.kind[:2]}"
        )
    rows = rows.reshape(-1, count * MATRIX_ROWS, rows.shape[-1])
    runs = np.pad(rows, ((0, 0), (0, 32 - count * MATRIX_ROWS), (0, 0)), constant_values=INACTIVE)
    moved = np.arange(cover.repeats * values).reshape(-1, count * per_register)
    return InstructionPlan(op._replace(matrices=count), runs, moved)


def _rows(cover: TiledLayout, per_register: int, trans: bool) -> Longs:
    """[warp, repeat, register, row, i]. Lane 4g + t holds part t of row g; transposed, of column g."""
    warps, repeats = cover.elements.shape[:2]
    parts = cover.elements.reshape(warps, repeats, MATRIX_ROWS, 4, -1, per_register)
    order = (0, 1, 4, 3, 5, 2) if trans else (0, 1, 4, 2, 3, 5)
    return parts.transpose(order).reshape(warps, repeats, -1, MATRIX_ROWS, 4 * per_register)
