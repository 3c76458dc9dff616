"""The bank conflicts of a whole tile: every instruction of every warp."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from ..core.arch import Arch, find_arch
from ..core.errors import LayoutError, MissingOption
from ..core.hooks import Displayed
from ..core.layout import Layout
from ..core.memory import Memory, element_bits, packed
from ..core.wording import either, numbered, plural, shape_text
from .accesses import Cover, Plan, plan, why_not, widest
from .bank_rules import FIRST_SM, Op, bank_rule, check_op, parse_op
from .banks import Phase, Traffic
from .storage import fastest_axis


@dataclass(frozen=True, eq=False, repr=False)
class Conflicts(Displayed):
    """One access of a tile. `wavefronts` sums over all warps and instructions."""

    cover: Cover
    memory: Memory
    plan: Plan
    traffic: Traffic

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
    def lane_bytes(self) -> int:
        return self.traffic.rule.lane_bytes

    @property
    def instructions(self) -> int:
        """Of all warps together."""
        return len(self.traffic.addresses)

    @property
    def evidence(self) -> str:
        return self.traffic.rule.evidence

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
        """Vectors that the layout allows and this memory breaks."""
        if self.plan.op.is_matrix:
            return ()
        plain = Memory.of(packed(self.memory.shape, fastest_axis(self.memory)), dtype=self.memory.dtype)
        whole = widest(self.cover, plain, self.plan.op).op
        if (whole.lane_bytes or 0) <= self.lane_bytes or not (why := why_not(self.cover, self.memory, whole)):
            return ()
        return (f"This memory breaks the layout's {whole.lane_bytes}-byte vectors: {why}.",)

    @property
    def notes(self) -> tuple[str, ...]:
        layout, notes = self.cover.layout, []
        if self.cover.repeats > 1:
            sizes = shape_text(layout.shape), self.cover.repeats, shape_text(self.memory.shape)
            notes.append("The {} layout is repeated {:,} times to cover the {} tile.".format(*sizes))
        if layout.slots and len(layout.dims) == 2:
            notes.append("The tile's rows are {} and its columns {}.".format(*layout.dims))
        if self.plan.reordered:
            notes.append("A vector's values are not consecutive; this counts on the compiler to gather them.")
        if not self.plan.op.is_matrix and (spare := layout.values - len(self.cover.distinct_values)):
            notes.append(f"Left out: {plural(spare, 'value')} that a thread holds twice, or not at all.")
        if self.plan.runs.shape[-1] * self.memory.bits < 8:
            notes.append("A lane holds only part of each byte, so it accesses that byte whole.")
        if layout.ctas > 1:
            notes.append(f"The counts sum over {layout.ctas} CTAs, each with the tile at these offsets.")
        return tuple(notes)


def running(layout: Layout, arch: str | None) -> Arch:
    """The GPU to count for, once its warps are known to be the layout's."""
    if not isinstance(layout, Layout):
        raise LayoutError("an access needs a Layout; get one from parse")
    if arch is None and layout.arch is None:
        raise MissingOption("this layout does not name its GPU; give arch, such as sm_90 or gfx942", "arch")
    target = find_arch(layout.arch if arch is None else arch)
    if layout.lanes not in target.waves:
        raise LayoutError(
            f"this layout has {layout.lanes} lanes to a warp, but {target.name} has {either(target.waves)}; "
            "give the arch that it was written for, or parse it with this one"
        )
    return target


def target_of(layout: Layout, arch: str | None, op: Op) -> Arch:
    """As `running`, for a GPU that must also have the access."""
    target = running(layout, arch)
    if arch is None and op.is_matrix and target.vendor == "NVIDIA":  # A fragment is the same on later GPUs.
        target = find_arch(f"sm_{max(target.sm, FIRST_SM[op.kind])}")
    check_op(op, target)
    return target


def typed(memory: Memory, layout: Layout) -> Memory:
    """The memory, with the layout's element type if it has none of its own."""
    if not isinstance(memory, Memory):
        raise LayoutError("an access needs a Memory; get one from parse_memory")
    dtype = memory.dtype or layout.dtype
    if dtype is None:
        raise MissingOption("banks depend on the element type; give dtype, such as f16", "dtype")
    element_bits(dtype)
    return memory if memory.dtype else replace(memory, dtype=dtype)


def count(cover: Cover, memory: Memory, op: Op, arch: Arch) -> Conflicts:
    planned = plan(cover, memory, op)
    rule = bank_rule(planned.op, arch, cover.layout.lanes)
    return Conflicts(cover, memory, planned, Traffic(rule, planned.addresses(memory)))


def conflicts(
    layout: Layout, memory: Memory, *, op: str = "ld", arch: str | None = None, lane_bytes: int | None = None
) -> Conflicts:
    """The cost of moving a tile between a layout's registers and a memory.

    `op` is ld, st, ldmatrix or stmatrix. The first two use the widest vector that every thread can,
    unless `lane_bytes` says otherwise. A layout smaller than the memory repeats to cover it.
    """
    access = parse_op(op, lane_bytes)
    target = target_of(layout, arch, access)
    memory = typed(memory, layout)
    return count(Cover(layout, memory.shape), memory, access, target)
