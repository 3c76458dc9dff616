"""The bank conflicts of a whole tile: every instruction of every warp."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ..core.access import DEFAULT_MATRIX, Access, GlobalMatrix, axes_met
from ..core.displayed import Displayed
from ..core.errors import LayoutError
from ..core.layout import Layout
from ..core.memory import Memory, packed
from ..core.storage import fastest_axis
from ..core.wording import numbered, plural, shape_text
from ..hardware.arch import find_arch
from ..hardware.bank_rules import bank_rule
from ..hardware.shared_ops import parse_op
from .assembly import AccessRequest, assemble, checked
from .async_copy import AsyncCopy, async_copy, plan_copy, with_pitch
from .banks import Phase, Traffic
from .vectors import InstructionPlan, TiledLayout, plan, plan_vectors, widest


@dataclass(frozen=True, eq=False, repr=False)
class Conflicts(Displayed):
    """One access of a tile. `wavefronts` sums over all warps and instructions."""

    cover: TiledLayout
    memory: Memory
    plan: InstructionPlan
    traffic: Traffic
    matrix: GlobalMatrix = DEFAULT_MATRIX  # As it was given.

    @property
    def wavefronts(self) -> int:
        return self.traffic.wavefronts

    @property
    def ideal(self) -> int:
        """The wavefronts with no conflict: one for each phase that is not empty."""
        return self.traffic.ideal

    @property
    def ways(self) -> int:
        """The cost of the worst phase."""
        return self.traffic.ways

    @property
    def sectors(self) -> int | None:
        """The 32-byte sectors that cp.async asks of global memory; None for other instructions."""
        return self.traffic.sectors if isinstance(self.traffic, AsyncCopy) else None

    @property
    def lane_bytes(self) -> int:
        return self.traffic.rule.lane_bytes

    @property
    def instructions(self) -> int:
        """Of all warps together."""
        return len(self.traffic.addresses)

    @property
    def evidence(self) -> str:
        return self.traffic.rule.evidence

    @property
    def axes(self) -> str:
        """Which axis of the layout met which axis of the memory, and why."""
        return axes_met(self.cover.layout, self.memory)

    @property
    def copied_from(self) -> str:
        """For cp.async, a sentence on the global matrix; else empty."""
        if not self.plan.op.is_async:
            return ""
        matrix = with_pitch(self.matrix, self.cover, self.memory.bits)
        default = " (the default pitch)" if self.matrix.pitch is None else ""
        return f"It copies from {matrix}{default}. Both tiles start at a multiple of 128 bytes."

    def phases(self, instruction: int = 0) -> list[Phase]:
        return self.traffic.phases(instruction)

    def __str__(self) -> str:
        return str(self.traffic)

    def __repr__(self) -> str:
        return f"<Conflicts: {self}>"

    def describe(self, instruction: int) -> str:
        """Such as 'warp 1, repeat 2, values 0-7'."""
        warp, step = divmod(instruction, len(self.plan.values))
        each, moved = self.cover.layout.values, self.plan.values[step].tolist()
        parts = [f"warp {warp}"]
        if self.cover.repeats > 1:
            parts.append(numbered("repeat", sorted({value // each for value in moved})))
        return ", ".join([*parts, numbered("value", list(dict.fromkeys(value % each for value in moved)))])

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return (*self._unlike_atom(), *self._broken_vectors())

    def _unlike_atom(self) -> tuple[str, ...]:
        atom, op = self.cover.layout.copy_atom, self.plan.op
        if atom is None:
            return ()
        counted = f"this counts {self.traffic.rule.name}"
        if atom.lane_bytes is None:
            return (f"The instruction of the copy atom {atom.name} is not known; {counted}.",)
        kinds = (op.kind, "cp.async") if op.is_async else (op.kind,)
        if atom.instruction and (named := parse_op(atom.instruction)).kind not in kinds:
            return (f"The copy atom is {named}, but {counted}.",)
        too_wide = self.lane_bytes > max(atom.lane_bytes, self.memory.bits // 8)
        if too_wide or (atom.exact and self.lane_bytes < atom.lane_bytes):
            return (f"The copy atom moves {plural(atom.lane_bytes, 'byte')} a lane, but {counted}.",)
        return ()

    def _broken_vectors(self) -> tuple[str, ...]:
        """Vectors that the layout allows and this memory breaks."""
        if self.plan.op.is_matrix or self.plan.op.tr_bits:
            return ()
        plain = Memory.of(packed(self.memory.shape, fastest_axis(self.memory)), dtype=self.memory.dtype)
        whole = widest(self.cover, plain, self.plan.op).op
        narrowed = (whole.lane_bytes or 0) > self.lane_bytes
        if not narrowed or not isinstance(why := plan_vectors(self.cover, self.memory, whole), str):
            return ()
        return (f"This memory breaks the layout's {whole.lane_bytes}-byte vectors: {why}.",)

    @property
    def notes(self) -> tuple[str, ...]:
        layout, notes = self.cover.layout, []
        if self.cover.repeats > 1:
            part, tile = shape_text(layout.shape), shape_text(self.memory.shape)
            notes.append(
                f"The {part} layout is repeated {self.cover.repeats:,} times to cover the {tile} tile."
            )
        if self.plan.reordered:
            notes.append("A vector's values are not consecutive; this counts on the compiler to gather them.")
        if not self.plan.op.is_matrix and (spare := layout.values - len(self.cover.distinct_values)):
            notes.append(f"Left out: {plural(spare, 'value')} that a thread holds twice, or not at all.")
        if self.plan.runs.shape[-1] * self.memory.bits < 8:
            notes.append("A lane holds only part of each byte, so it accesses that byte whole.")
        if self.copied_from:
            notes.append(self.copied_from)
        if layout.ctas > 1:
            notes.append(f"The counts sum over {layout.ctas} CTAs, each with the tile at these offsets.")
        return (*notes, self.axes)


def count_access(access: Access, cover: TiledLayout | None = None) -> Conflicts:
    """`cover` saves tiling the layout again, where it is counted on many memories of one shape."""
    op, arch, memory = parse_op(access.instruction, access.lane_bytes), find_arch(access.arch), access.memory
    cover = cover or TiledLayout(access.layout, memory.shape)
    if op.is_async:
        planned, source = plan_copy(cover, memory, op, with_pitch(access.matrix, cover, memory.bits))
        rule = bank_rule(planned.op, arch, cover.layout.lanes)
        copy = async_copy(rule, planned.addresses(memory), planned.addresses(source))
        return Conflicts(cover, memory, planned, copy, access.matrix)
    planned = plan(cover, memory, op)
    rule = bank_rule(planned.op, arch, cover.layout.lanes)
    return Conflicts(cover, memory, planned, Traffic(rule, planned.addresses(memory)))


def conflicts(
    layout: Layout,
    memory: Memory | None = None,
    *,
    op: str | None = None,
    arch: str | None = None,
    lane_bytes: int | None = None,
    pitch: int | None = None,
    col_major: bool = False,
) -> Conflicts:
    """The cost of moving a tile between a layout's registers and a memory.

    `op` is an instruction such as ld, st or ldmatrix; by default the one that the layout's copy atom names,
    and else ld. A vector is as wide as `lane_bytes` or the atom says, and else the widest that every thread
    can use. A layout smaller than the memory repeats to cover it. The result's `axes` says how they met.

    A partition of a CuTe tensor in shared memory brings its memory and its instruction, and needs neither.

    cp.async copies from a global matrix whose rows, or with `col_major` columns, are `pitch` elements apart.
    By default each starts a 128-byte line, and the matrix is contiguous the way that the layout runs.
    """
    partition = checked(layout).partition
    if memory is None and (memory := partition and partition.memory) is None:
        raise LayoutError("an access needs a Memory; get one from parse_memory")
    is_load = partition.is_load if partition and op is None else None
    (access,) = assemble(
        [AccessRequest(layout, op, lane_bytes, is_load)], memory, arch, GlobalMatrix(pitch, bool(col_major))
    )
    return count_access(access)
