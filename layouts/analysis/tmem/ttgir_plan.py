"""The tensor memory of a TTGIR kernel as a plan, with each buffer where Triton's allocator puts it.

Triton takes the allocations in the order of the text. Each goes to the first columns that no live one has.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod

from ...core.errors import LayoutError, pointing_at
from ...core.limits import too_many
from ...hardware.tmem.geometry import ARCH, CAPACITY, CELL_BITS, LANES
from ...hardware.tmem.placing import MOST_COLUMNS
from ...notations.triton.attributes import TENSOR
from ...notations.triton.program import Program, is_view, short_name
from ...notations.triton.tensor_memory import TensorTile, tensor_tile
from ...syntax.mlir import Operation, Value
from ...syntax.source import Source
from .packing import aligned
from .plan import MOST_BUFFERS, Buffer, Plan

_UPPER = 16  # The first lane of the half that a block of 64 rows leaves free.


@dataclass(eq=False)
class Allocation:
    operation: Operation
    tile: TensorTile
    count: int  # Of buffers, side by side.
    first: int  # It is live from one operation's number to another's, both included.
    last: int
    column: int = 0
    lane: int = 0

    @property
    def end(self) -> int:
        return self.column + self.count * self.tile.columns

    def meets(self, other: Allocation) -> bool:
        in_other_halves = self.tile.half_lanes and other.tile.half_lanes and self.lane != other.lane
        return self.column < other.end and other.column < self.end and not in_other_halves


class _Liveness:
    """Operations are numbered after those inside them, so a use within a loop lasts to the loop's end."""

    def __init__(self, function: Operation) -> None:
        self.numbers = {operation: number for number, operation in enumerate(function.walk())}
        self._users = defaultdict[Value, list[Operation]](list)
        for operation in self.numbers:
            for operand in operation.operands:
                self._users[operand].append(operation)

    def last_use(self, allocation: Operation) -> int:
        """Of it, or of any view of it."""
        last, pending, seen = self.numbers[allocation], [allocation], {allocation}
        while pending:
            maker = pending.pop()
            for user in self._users[maker.results[0]]:
                beside = (
                    one for one in user.around() if (one.parent, one.region) == (maker.parent, maker.region)
                )
                last = max(last, self.numbers[next(beside, user)])
                if is_view(user) and user.results and user not in seen:
                    seen.add(user)
                    pending.append(user)
        return last


def _allocation(program: Program, operation: Operation, liveness: _Liveness) -> Allocation:
    with pointing_at(operation.location):
        types = [type for type in program.types(operation) if type.attribute.kind in TENSOR]
        if not types or not operation.results:
            raise LayoutError("this allocation has no memdesc of tensor memory")
        shape = types[-1].shape
        tile = tensor_tile(types[-1].attribute, shape[-2:], types[-1].dtype)
        if not 0 < prod(shape[:-2]) * tile.columns <= MOST_COLUMNS:
            raise LayoutError(f"a buffer takes from 1 to {MOST_COLUMNS:,} columns")
    return Allocation(
        operation, tile, prod(shape[:-2]), liveness.numbers[operation], liveness.last_use(operation)
    )


def _run_together(one: Operation, other: Operation) -> bool:
    """Whether they stand in different regions of one warp_specialize."""
    crews = [
        next((outer for outer in own.around() if short_name(outer) == "warp_specialize"), None)
        for own in (one, other)
    ]
    return (
        crews[0] is not None
        and crews[0] is crews[1]
        and (one.parent, one.region) != (other.parent, other.region)
    )


def _same_lanes(program: Program, function: Operation) -> dict[Operation, set[Operation]]:
    """An MMA's A in tensor memory must start at the lane at which its accumulator does."""
    groups: dict[Operation, set[Operation]] = {}
    for mma in (one for one in function.walk() if short_name(one).startswith("tc_gen5_mma")):
        a, sums = (
            [one for value in mma.operands[at : at + 1] for one in program.buffers(value)] for at in (0, 2)
        )
        if any(short_name(one) == "tmem_alloc" for one in a):
            joined = {member for one in a + sums for member in groups.get(one, {one})}
            groups |= dict.fromkeys(joined, joined)
    return groups


def _place(allocations: Sequence[Allocation], same_lanes: dict[Operation, set[Operation]]) -> None:
    for number, new in enumerate(allocations):
        operation, earlier = new.operation, allocations[:number]
        if (column := operation.number("tensor_memory_col_offset")) is not None:
            new.column, new.lane = column, operation.number("tensor_memory_row_offset") or 0
            if not 0 <= column <= MOST_COLUMNS or new.lane not in (0, _UPPER * new.tile.half_lanes):
                raise LayoutError("these offsets are outside tensor memory", operation.location)
            continue
        rivals = [one for one in earlier if one.last >= new.first or _run_together(operation, one.operation)]
        partners = [one.lane for one in earlier if one.operation in same_lanes.get(operation, ())]
        lanes = (partners[-1:] or [0, _UPPER]) if new.tile.half_lanes else [0]
        columns = sorted({0, *(aligned(one.end) for one in rivals)})
        tried = (replace(new, column=column, lane=lane) for column in columns for lane in lanes)
        fit = next(one for one in tried if not any(map(one.meets, rivals)))
        new.column, new.lane = fit.column, fit.lane


def _buffer(allocation: Allocation, name: str, live: tuple[int, int]) -> Buffer:
    """In the role whose cells it has. If there is none, as plain columns."""
    tile, columns = allocation.tile, allocation.end - allocation.column
    plain = Buffer(
        name, "raw", (LANES, columns), "f32", lane=allocation.lane, column=allocation.column, live=(live,)
    )
    forms = []
    if own := tile.placement():
        is_tiled = own.role == "accumulator" and own.tiles * allocation.count > 1
        shape = own.shape[0], own.shape[1] * allocation.count
        typed = replace(plain, role=own.role, shape=shape, dtype=own.dtype, cta_group=own.cta_group)
        forms.append(
            replace(typed, mma_shape=own.mma_shape if is_tiled else None, interleaved=own.interleaved)
        )
    if tile.half_lanes:
        forms.append(replace(plain, role="accumulator", shape=(64, columns)))
        plain = replace(plain, shape=(_UPPER, columns))
    elif tile.dtype:
        forms.append(replace(plain, shape=(LANES, columns * CELL_BITS // tile.slot_bits), dtype=tile.dtype))
    for form in forms:
        with suppress(LayoutError):
            if form.placement.columns == columns:
                return form
    return plain


def allocations_of(program: Program, function: Operation) -> list[Allocation]:
    operations = [one for one in function.walk() if short_name(one) == "tmem_alloc"]
    if len(operations) > MOST_BUFFERS:
        raise too_many(MOST_BUFFERS, "buffers in tensor memory")
    liveness = _Liveness(function)
    allocations = [_allocation(program, operation, liveness) for operation in operations]
    _place(allocations, _same_lanes(program, function))
    return allocations


def plan_of(
    program: Program, title: str, allocations: Sequence[Allocation], where: Callable[[Operation], str]
) -> Plan:
    """A step is an operation on tensor memory, in the order of the text. `where` names its line."""
    own, steps = {one.operation for one in allocations}, []
    for number, operation in enumerate(program.functions[title].walk()):
        uses = any(not own.isdisjoint(program.buffers(value)) for value in operation.operands)
        if operation in own or (
            uses and not operation.regions and not is_view(operation) and "yield" not in operation.name
        ):
            steps.append((number, f"{short_name(operation)} on {where(operation)}"[:200]))
    counts, buffers = Counter(one.operation.results[0].name for one in allocations), []
    for one in allocations:
        name = one.operation.results[0].name
        name = name[:150] + (f"@{one.operation.location.line}" if counts[name] > 1 else "")
        within = [step for step, (number, _) in enumerate(steps) if one.first <= number <= one.last]
        buffers.append(_buffer(one, name, (within[0], within[-1])))
    target = program.module.target
    return Plan(
        tuple(buffers),
        title[:80],
        tuple(name for _, name in steps),
        arch=target if target in CAPACITY else ARCH,
    )


def ttgir_plan(source: Source) -> Plan:
    """That of a text's only kernel."""
    program = Program(source)
    name, function = program.kernel(None)
    if not (allocations := allocations_of(program, function)):
        raise LayoutError("this kernel has no tmem_alloc, so it uses no tensor memory; compile it for sm_100")
    return plan_of(program, name, allocations, lambda operation: f"line {operation.location.line}")
