"""Which of a TTGIR kernel's operations ran and how often, and the moves that each one makes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ....core.errors import LayoutError
from ....notations.triton.program import Program, is_view, short_name
from ....syntax.mlir import Operation
from ....tracing.launch import Launch
from ....tracing.ttgir.integers import Numbers
from ....tracing.ttgir.run import Pace
from . import shared_moves
from .global_moves import COPY, LOADS, STORES, GlobalAccess
from .moves import Move, Target

# Each with its instruction, and whether that reads shared memory.
_BY_HARDWARE = {
    "async_tma_copy_global_to_local": ("cp.async.bulk.tensor", False),
    "async_tma_gather": ("cp.async.bulk.tensor", False),
    "async_tma_copy_local_to_global": ("cp.async.bulk.tensor", True),
    "async_tma_scatter": ("cp.async.bulk.tensor", True),
    "async_tma_reduce": ("cp.reduce.async.bulk.tensor", True),
    "tc_gen5_mma": ("tcgen05.mma", True),
    "tc_gen5_mma_scaled": ("tcgen05.mma", True),
    "tmem_copy": ("tcgen05.cp", True),
}
# These name a pointer or a buffer, and move no tile through it.
_MOVES_NOTHING = re.compile(
    r"addptr|splat|broadcast|expand_dims|bitcast|trans|reshape|int_to_ptr|ptr_to_int|make_tensor_desc\w*+|tensormap_\w++"
    r"|reinterpret_tensor_descriptor|global_scratch_alloc|local_dealloc|tmem_(?:alloc|load|store)|\w*(?:barrier|wait|commit)\w*+"
    r"|for|if|while|condition|\w*yield|\w*return|\w*br|call|warp_specialize|poison|print|assert|constant|join|split"
)
_USES_SCRATCH = ("gather", "histogram")


def _may_move_memory(operation: Operation) -> bool:
    names_memory = re.search(r"!tt\.ptr|memdesc<|tensordesc<", operation.text)
    return (
        bool(names_memory) and not is_view(operation) and not _MOVES_NOTHING.fullmatch(short_name(operation))
    )


class Operations:
    def __init__(self, program: Program, target: Target, block: tuple[int, int]) -> None:
        self._program, self._target, self._block = program, target, block
        self.times = Counter[Operation]()  # In the order in which they first ran.
        self.paces: dict[Operation, Pace] = {}
        self.globals: dict[Operation, GlobalAccess] = {}
        self.unread: dict[Operation, str] = {}  # Why each is not counted.
        self.conversions: dict[Operation, str] = {}  # What each of them takes.

    def visit(self, operation: Operation, operands: Sequence[Numbers], pace: Pace) -> None:
        if pace.counts:
            self.times[operation] += 1
            before = self.paces.get(operation, pace)
            self.paces[operation] = Pace(True, before.once or pace.once, before.perhaps or pace.perhaps)
        if short_name(operation) in (*LOADS, *STORES, COPY) and operation not in self.unread:
            try:
                if operation not in self.globals:
                    self.globals[operation] = GlobalAccess(
                        operation, self._program, self._target, self._block
                    )
                self.globals[operation].visit(operands, pace.counts)
            except LayoutError as error:
                self.unread[operation] = error.problem

    def moves(self, launch: Launch) -> list[Move]:
        """An operation that cannot be priced is noted, and does not stop the others."""
        found: list[Move] = []
        for operation, times in self.times.items():
            try:
                found += [] if operation in self.unread else list(self._moves(operation, times, launch))
            except LayoutError as error:
                self.unread[operation] = error.problem
        return found

    def _moves(self, operation: Operation, times: int, launch: Launch) -> Iterator[Move]:
        name, program, target = short_name(operation), self._program, self._target
        if operation in self.globals:
            yield from self.globals[operation].moves(launch)
        elif name in ("local_load", "local_store", "local_alloc"):
            if operation.operands:
                yield from shared_moves.local_access(operation, times, program, target, name == "local_load")
        elif name == "warp_group_dot":
            yield from shared_moves.wgmma_reads(operation, times, program, target)
        elif name in _BY_HARDWARE:
            yield from shared_moves.by_hardware(operation, program, target, *_BY_HARDWARE[name])
        elif name == "convert_layout":
            yield from self._conversion(operation, times)
        elif name in ("reduce", "scan") and operation.operands and operation.results:
            for type in program.types(operation)[:1]:
                yield from shared_moves.across_warps(operation, target.registers(type))
        elif name in _USES_SCRATCH or _may_move_memory(operation):
            raise LayoutError("tilescope has no rule for this operation")

    def _conversion(self, operation: Operation, times: int) -> Iterator[Move]:
        types = self._program.types(operation)
        if (
            len(types) != 2
            or types[0].shape != types[1].shape
            or not (operation.operands and operation.results)
        ):
            raise LayoutError("a conversion needs two tensor types of one shape")
        source, target = (
            self._target.registers(one._replace(dtype="u64") if one.is_pointer else one) for one in types
        )
        kind = self.conversions[operation] = shared_moves.conversion_kind(source, target)
        if kind == "shared":
            yield from shared_moves.through_scratch(operation, times, source, target)
