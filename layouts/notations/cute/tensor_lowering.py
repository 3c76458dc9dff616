"""A tensor as threads on the tensor that they divide, as tensor memory, or as shared memory."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ...core.digits import digits_of, split_at
from ...core.errors import LayoutError, MissingOption
from ...core.evidence import AS_CUTE
from ...core.kernel import LayoutKind
from ...core.layout import REST, Layout, Partition
from ...core.limits import SLOTS, check_axes, check_size
from ...core.memory import Longs, Memory, element_bits
from ...core.wording import all_of, shape_text
from ...evaluation.values import Pending, if_known
from ...hardware.tmem.geometry import ARCH, AS_CUTE_ON_CPU, LANES, QUARTER, tmem_target
from ...hardware.tmem.placement import LANES_AS_THREADS
from . import tensor_memory
from .shares import Dialect, share_text
from .strided import Basis, Composed, Strided, extent, pending_in, period_of, size, with_skipped_axes, wrapped
from .tensors import COORDINATES, SHARED, TMEM, Holding, Tensor, known_part


class Target(NamedTuple):
    """What the text and the user say of the GPU."""

    dialect: Dialect
    lanes: int
    arch: str | None
    usual_arch: str  # Whose bank rule counts if the user names none.


class _Tile(NamedTuple):
    """The axes of a partitioned tensor that are drawn."""

    shape: tuple[int, ...]
    kept: list[int]
    notes: tuple[str, ...]


def _in_lanes(tensor: Tensor) -> bool:
    """Whether it is a buffer of tensor memory, and not a copy's partition of one."""
    holding = tensor.holding
    return tensor.pointer.space == TMEM and (holding is None or len(holding.threads) == holding.ctas)


def kind_of(tensor: Tensor) -> LayoutKind:
    if _in_lanes(tensor):
        return LayoutKind.TENSOR
    if tensor.holding or (tensor.pointer.space == COORDINATES and tensor.pointer.offset):
        return LayoutKind.OWNERSHIP
    return LayoutKind.SHARED if tensor.pointer.space == SHARED else LayoutKind.UNKNOWN


def _tile(tensor: Tensor, holding: Holding) -> _Tile:
    """A slice of a partition loses the later axes on which it stays in one place, such as its stage."""
    lengths, notes = [extent(mode) for mode in wrapped(holding.whole.layout.shape)], []
    if (pending := pending_in(tensor.layout.shape)) and pending.needs and not tensor.is_tiled:
        raise pending.missing()
    threads = holding.threads[holding.active]
    moves = threads.min(axis=0) != (threads + holding.values.max(axis=0)).max(axis=0)
    kept = [axis for axis, length in enumerate(lengths) if axis < 2 or moves[axis] or length == 1]
    if unknown := pending_in(tuple(lengths[axis] for axis in kept)):
        raise unknown.missing()
    if pending and pending.needs:
        names = all_of(dict.fromkeys(need.name for need in pending.needs))
        notes.append(f"The count of tiles depends on {names}, so one of them is drawn.")
    elif pending:
        notes.append("The count of tiles is only known at run time, so one of them is drawn.")
    elif fixed := [axis for axis in range(len(lengths)) if axis not in kept]:
        notes.append(f"One index of mode {all_of(map(str, fixed))} is drawn.")
    return _Tile(tuple(size(lengths[axis]) for axis in kept), kept, tuple(notes))


def _dims(holding: Holding | None, rank: int) -> tuple[str, ...]:
    first = (holding.dims if holding and holding.dims else ("m", "n")) if rank > 1 else ("mode0",)
    return (*first, *([REST] if rank == 3 else [f"{REST}{axis}" for axis in range(2, rank)]))


def _from_sums(threads: Longs, values: Longs, active: Longs, shape: tuple[int, ...], **facts: Any) -> Layout:
    """Thread t's value v is at threads[t] + values[v]. What falls outside the tile is an empty slot."""
    check_axes(len(shape))
    check_size(len(threads) * len(values), "slots (threads x values)")
    is_inside = (threads.max(axis=0) + values.max(axis=0) < shape).all()
    by_thread, by_value = digits_of(threads), digits_of(values)
    if is_inside and len(active) == len(threads) and by_thread is not None and by_value is not None:
        warp, lane = split_at(by_thread, facts["lanes"]) or (by_thread, ())
        return Layout(shape=shape, thread_digits=warp + lane, value_digits=by_value, **facts)
    coords = np.full((len(threads), len(values), len(shape)), -1, np.int32)
    coords[active] = threads[active, None] + values
    outside = (coords >= shape).any(axis=2)
    if outside.any():
        coords[outside] = -1
        facts["warnings"] += (
            f"The threads' tiles do not divide the {shape_text(shape)} tensor evenly: "
            f"{outside.sum():,} values lie past its end, and are drawn empty. "
            "CuTe accesses them unless a predicate masks them.",
        )
    return Layout.from_table(coords, shape=shape, **facts)


def _slice_notes(tensor: Tensor) -> tuple[str, ...]:
    if not tensor.zeros:
        return ()
    return (f"Offsets and coordinates are those for {all_of([f'{name} = 0' for name in tensor.zeros[:6]])}.",)


def memory_of(tensor: Tensor, dtype: str | None = None) -> tuple[Strided | Composed, int]:
    """A tensor's offsets as a function, and the elements from its pointer to the function's offset 0.

    A pointer that has a swizzle needs the elements' width: its own, or that of `dtype`.
    """
    pointer, start, base = tensor.pointer, known_part(tensor.start), known_part(tensor.pointer.offset)
    if pending := tensor.layout.pending:
        raise pending.missing()
    function: Strided | Composed = tensor.layout
    if tensor.swizzled:
        period = period_of(tensor.swizzled.swizzle)
        function = replace(tensor.swizzled.over(tensor.layout), offset=start % period)
        start -= start % period
    base += start
    if pointer.swizzle:
        bits = pointer.dtype.bits if pointer.dtype else element_bits(_need_dtype(dtype))
        period = 8 * period_of(pointer.swizzle) // bits
        function = Composed(pointer.swizzle, base % period, function, bits)
        base -= base % period
    return function, base


def _need_dtype(dtype: str | None) -> str:
    if dtype is None:
        raise MissingOption("this pointer's swizzle acts on bytes; give dtype, such as f16", "dtype")
    return dtype


def base_notes(tensor: Tensor) -> tuple[str, ...]:
    """What is assumed of where a tensor starts."""
    if not pending_in((*tensor.pointer.offset, *tensor.start)):
        return _slice_notes(tensor)
    return (
        *_slice_notes(tensor),
        "What is added to its pointer is not known; the sum is taken to be aligned.",
    )


def _shared(tensor: Tensor, holding: Holding, tile: _Tile) -> Memory | None:
    """The memory that a partition accesses, with the axes that are drawn."""
    if (
        tensor.pointer.space != SHARED
        or holding.by_descriptor
        or holding.ctas > 1
        or tensor.pointer.dtype is None
    ):
        return None
    at = holding.threads[holding.active[0]].tolist()
    whole = replace(holding.whole, pointer=tensor.pointer)
    part = whole[tuple(None if axis in tile.kept else index for axis, index in enumerate(at))]
    function, base = memory_of(part)
    dtype, notes = tensor.pointer.dtype, base_notes(whole)
    facts = {"name": holding.name, "library": "CuTe", "evidence": AS_CUTE, "notes": notes}
    return Memory.of(function.form(), dtype=dtype.name, base_bytes=base * dtype.bits // 8, **facts)


def _threads(tensor: Tensor, holding: Holding, target: Target, **facts: Any) -> Layout:
    if holding.by_descriptor and len(holding.threads) * len(holding.values) > SLOTS:  # One stage will do.
        holding = replace(holding, values=holding.values[~holding.values[:, 2:].any(axis=1)])
    tile = _tile(tensor, holding)
    whole, later = _over(tile, tensor, holding, target, **facts), tile.kept[2:]
    if not (later and whole.partition and whole.partition.memory) or holding.threads[:, later].any():
        return whole
    first = replace(holding, values=holding.values[~holding.values[:, later].any(axis=1)])
    if len(first.values) * prod(tile.shape[2:]) != len(holding.values):
        return whole
    if (rows := holding.registers) and rows.holding:
        values = rows.holding.values[~rows.holding.values[:, later].any(axis=1)]
        first = replace(first, registers=replace(rows, holding=replace(rows.holding, values=values)))
    stage = _over(_Tile(tile.shape[:2], [0, 1], ()), tensor, first, target, **facts)
    assert stage.partition and stage.partition.memory
    note = f"One of the tensor's {prod(tile.shape[2:])} stages is counted."
    memory = replace(stage.partition.memory, notes=(*stage.partition.memory.notes, note))
    stage = replace(stage, partition=stage.partition._replace(memory=memory))
    return replace(whole, partition=whole.partition._replace(memory=memory, stage=stage))


def _over(tile: _Tile, tensor: Tensor, holding: Holding, target: Target, **facts: Any) -> Layout:
    by_ctas = len(holding.threads) == holding.ctas
    notes = [*holding.notes, *tile.notes, *_slice_notes(tensor)]
    if by_ctas:
        notes.append("This MMA divides the tensor among CTAs, and CuTe counts each CTA as one thread.")
    elif holding.by_descriptor:
        notes.append(
            "The MMA reads this from shared memory, so CuTe gives every thread the atom's whole tile."
        )
    dtype = (
        tensor.pointer.dtype.name if tensor.pointer.dtype and tensor.pointer.space != COORDINATES else None
    )
    facts |= {
        "dims": _dims(holding, len(tile.shape)),
        "lanes": 1 if by_ctas else target.lanes,
        "ctas": max(holding.ctas, 1),
        "dtype": dtype,
        "notes": (*facts["notes"], *notes),
        "warnings": (*facts["warnings"], *holding.warnings),
    }
    atom = holding.atom
    if atom and holding.registers and holding.registers.holding:
        rows = holding.registers.holding
        sums = rows.threads[:, tile.kept], rows.values[:, tile.kept], rows.active
        atom = atom._replace(registers=_from_sums(*sums, tile.shape, copy_atom=atom, **facts))
    partition = Partition(
        holding.name,
        partial(share_text, tensor, target.dialect),
        if_known(partial(_shared, tensor, holding, tile)),
        None,
        holding.is_load,
        holding.chosen if holding.chosen in range(len(holding.threads)) else None,
        target.usual_arch,
    )
    sums = holding.threads[:, tile.kept], holding.values[:, tile.kept], holding.active
    return _from_sums(*sums, tile.shape, copy_atom=atom, partition=partition, **facts)


def _lanes(tensor: Tensor, target: Target, **facts: Any) -> Layout:
    found, holding = tensor_memory.lanes_of(tensor), tensor.holding
    if holding:
        tile = _tile(tensor, holding)
        shape, places = tile.shape, (holding.threads[:, None] + holding.values)[..., tile.kept]
    else:
        matrix = tensor_memory.as_matrix(tensor)
        shape, places = matrix.mode_sizes, np.zeros((1, matrix.size, len(matrix.modes)), np.int64)
        places[0, matrix.line()] = np.stack(np.unravel_index(np.arange(matrix.size), shape, "F"), axis=-1)
    check_axes(len(shape))
    coords = np.where(found.indices[..., None] < 0, -1, places[:, found.indices])
    assert tensor.pointer.dtype
    facts |= {
        "arch": tmem_target(target.arch) if target.arch else ARCH,
        "evidence": AS_CUTE_ON_CPU,
        "notes": (*facts["notes"], LANES_AS_THREADS),
        "dtype": tensor.pointer.dtype.name,
        "dims": _dims(holding, len(shape)),
    }
    table = coords.reshape(len(places) * LANES, -1, len(shape))
    return Layout.from_table(table, shape=shape, lanes=QUARTER, ctas=len(places), slots=found.slots, **facts)


def _printed_share(tensor: Tensor, shape: tuple[int, ...] | None, target: Target, **facts: Any) -> Layout:
    """A print of an identity tensor's partition, which lists the coordinates of one thread."""
    steps = [term for term in tensor.pointer.offset if isinstance(term, Basis)]
    axes = sorted({*tensor.layout.axes, *(step.axis for step in steps)})
    if not axes or pending_in(tensor.pointer.offset):
        raise Pending().missing() if axes else LayoutError("this tensor has no coordinates to draw")
    axes = with_skipped_axes(axes)
    origin = [sum(step.scale for step in steps if step.axis == axis) for axis in axes]
    coords = np.stack([tensor.layout.along(axis).line() for axis in axes], axis=-1) + origin
    note = "This print lists the coordinates that one thread has, and it is drawn as thread 0."
    if shape is None:
        shape = tuple((coords.max(axis=0) + 1).tolist())
        note += " Give the shape to see the whole tensor."
    facts |= {"notes": (*facts["notes"], note), "dims": _dims(None, len(shape))}
    return Layout.from_table(coords[None], shape=shape, lanes=target.lanes, **facts)


def lowered(tensor: Tensor, target: Target, shape: tuple[int, ...] | None, **facts: Any) -> Layout:
    """`facts` are a Layout's, with its notes and warnings among them."""
    facts |= {"library": "CuTe", "arch": target.arch, "evidence": AS_CUTE}
    if _in_lanes(tensor):
        return _lanes(tensor, target, **facts)
    if tensor.holding:
        return _threads(tensor, tensor.holding, target, **facts)
    return _printed_share(tensor, shape, target, **facts)
