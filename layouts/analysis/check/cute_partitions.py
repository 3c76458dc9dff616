"""CuTe's TiledCopy and TiledMMA, with the tensors that a unit partitions by them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ...core.dtypes import dtype_named
from ...core.errors import LayoutError
from ...core.layout import Layout
from ...core.memory import Memory
from ...hardware.shared_ops import Uncounted, is_copy
from ...notations.memory.reading import parse_memory
from ...notations.reading import parse
from ...syntax.printed_types import PrintedType, member_function
from ...tracing.compilers.calls import Call, Use
from ..assembly import AccessRequest, assemble
from ..conflicts import count_access
from .declared import RUN_TIME_STRIDES, Findings, SharedTile, corner, operand, placed_part, with_counts
from .report import LineAccess, LineProduct, Operand

_OWNER = re.compile(r"\bThr(?:Copy|MMA)<")
_SPACES = {"smem_ptr": "shared", "gmem_ptr": "global"}
_NOTE = (
    "A TiledCopy is counted for one copy of the tensor that it partitions, or of its first stage. "
    "Copies that no TiledCopy makes are found only by tracing the block."
)


class Partition(NamedTuple):
    tiled: PrintedType
    side: str  # S, D, A, B or C.
    tensor: PrintedType

    @property
    def space(self) -> str | None:
        """None for registers and for coordinates."""
        return next((_SPACES[one.name] for one in self.tensor.arg(0).walk() if one.name in _SPACES), None)

    @property
    def atom(self) -> str:
        """The operation inside its Copy_Atom or MMA_Atom."""
        inner = self.tiled.arg(0).arg(0)
        return (inner.arg(0) if inner.name.endswith("_Traits") else inner).name

    def memory(self, rank: int) -> Memory:
        """Its first stage, where it has more modes than are tiled."""
        memory = replace(parse_memory(str(self.tensor)), name="a CuTe tensor")
        pointers = (one.arg(0).name for one in self.tensor.arg(0).walk() if one.name in _SPACES)
        if memory.dtype is None and (dtype := dtype_named(next(pointers).rstrip("* "))):
            memory = replace(memory, dtype=dtype.name)
        return corner(memory, memory.shape[:rank])


def add_partitions(uses: Sequence[Use], found: Findings) -> None:
    partitions: dict[Partition, list[Call]] = {}
    for use in uses:
        if (calls := found.reached(use.calls)) and (signature := member_function(use.name, _OWNER)):
            member, (tensor, *_) = signature
            assert member.outer
            own = Partition(member.outer.arg(0), member.name[-1], tensor)
            partitions[own] = sorted({*partitions.get(own, ()), *calls})
    mmas: dict[PrintedType, dict[Partition, list[Call]]] = {}
    for partition, calls in sorted(partitions.items(), key=lambda pair: pair[1]):
        if partition.side in "ABC":
            mmas.setdefault(partition.tiled, {})[partition] = calls
        elif partition.space:
            try:
                _add_copy(partition, calls, found)
            except LayoutError as error:
                found.unread(calls[0], f"the TiledCopy of {partition.atom}", error.problem)
    for number, own_partitions in enumerate(mmas.values(), 1):
        _add_mma(f"MMA {number}", own_partitions, found)
    if partitions:
        found.notes.append(_NOTE)


def _add_copy(partition: Partition, calls: Sequence[Call], found: Findings) -> None:
    layout = parse(str(partition.tiled), operand=partition.side, arch=found.arch.name)
    layout, atom = replace(layout, source=None, spans=()), layout.copy_atom
    direction = "load" if partition.side == "S" else "store"
    facts = dict[str, Any](evidence="", doubt=RUN_TIME_STRIDES)
    part, shared = placed_part(layout, None, None, atom.lane_bytes if atom else None), None
    if partition.space == "shared":
        try:
            memory = partition.memory(len(layout.shape))
            shared = found.shared_tile(memory, "shared memory", "cute")
            shared.directions.add(direction)
            part = placed_part(layout, memory, shared.tile, part.lane_bytes)
            if not atom or atom.lane_bytes is None:
                raise LayoutError(f"no rule of banks is known for {partition.atom}")
            (access,) = assemble([AccessRequest(layout, direction)], memory, found.arch.name)
            counted = count_access(access)
        except LayoutError as error:
            facts["doubt"] = error.why if isinstance(error, Uncounted) else error.problem
            if shared and atom and isinstance(error, Uncounted) and is_copy(atom.instruction):
                # Without a rule for cp.async on this target, its addresses still count as a store's.
                as_store = AccessRequest(replace(layout, copy_atom=None), "st", atom.lane_bytes)
                shared.accesses += assemble([as_store], memory, found.arch.name)
            elif shared:
                shared.obstacle = "one of its copies is not counted"
        else:
            # Of ldmatrix and stmatrix, the access has the registers' side, and the partition only the rows.
            part = with_counts(placed_part(access.layout, memory, shared.tile, None), counted)
            facts = {"evidence": counted.evidence}
            found.notes += filter(None, [counted.copied_from and f"Of cp.async: {counted.copied_from}"])
            shared.accesses.append(access)
            shared.ways = max(shared.ways, counted.ways)
    tensors = ((part.tensor, str(partition.tensor)),)
    found.accesses.append(
        LineAccess(
            file=calls[0].place.file,
            line=calls[0].place.line,
            callers=calls[0].callers,
            space=str(partition.space),
            direction=direction,
            instruction=(atom.instruction if atom else "") or partition.atom,
            parts=(part,),
            declared=found.declared(
                calls,
                "TiledCopy",
                f"partition_{partition.side}",
                distribution=str(partition.tiled),
                tensors=tensors,
            ),
            **facts,
        )
    )


def _add_mma(name: str, partitions: dict[Partition, list[Call]], found: Findings) -> None:
    first, calls = next(iter(partitions)), sorted(call for own in partitions.values() for call in own)
    operands: list[Operand] = []
    evidence = ""
    try:
        for role, side in zip("ABD", "ABC", strict=True):
            layout = parse(str(first.tiled), operand=side, arch=found.arch.name)
            evidence = layout.evidence
            if _is_in_registers(layout):
                operands += operand(role, f"{side} of {name}", replace(layout, source=None, spans=()))
            else:
                for shared in _tiles(partitions, side, found):
                    shared.obstacle = "a tensor core reads it through a descriptor, which fixes its memory"
    except LayoutError as error:
        found.unread(calls[0], f"the TiledMMA of {first.atom}", error.problem)
    tensors = tuple(sorted((one.side, str(one.tensor)) for one in partitions if one.space))
    found.products.append(
        LineProduct(
            file=calls[0].place.file,
            line=calls[0].place.line,
            instruction=first.atom,
            executed=0,
            operands=tuple(operands),
            evidence=evidence,
            declared=found.declared(
                calls, "TiledMMA", first.atom, distribution=str(first.tiled), tensors=tensors
            ),
        )
    )


def _is_in_registers(layout: Layout) -> bool:
    """CuTe gives every thread the whole of an operand that the tensor core reads by itself."""
    return layout.threads > 1 and bool((layout.coords[0] != layout.coords[1 : layout.lanes]).any())


def _tiles(partitions: dict[Partition, list[Call]], side: str, found: Findings) -> list[SharedTile]:
    tiles = []
    for partition in partitions:
        if partition.side == side and partition.space == "shared":
            with suppress(LayoutError):
                tiles.append(found.shared_tile(partition.memory(2), "shared memory", "cute"))
    return tiles
