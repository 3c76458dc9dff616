"""A tensor divided among threads, by the same steps of the algebra as CuTe takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...core.errors import LayoutError
from ...core.limits import check_axes, check_size
from ...core.memory import Longs
from ...evaluation.values import Pending
from . import algebra
from .algebra import Tiler, composition, zipped_divide
from .slicing import Coord, diced, least_shape
from .strided import Leaf, Nested, Strided, any_leaves, extent, nested_like, pending_in, size, times, wrapped
from .tensors import COORDINATES, REGISTERS, Holding, Pointer, Tensor
from .tiled import MMA_AXES, TiledCopy, TiledMma, thread_numbers

# From a tensor's layout to two: where each thread starts, and its values.
Split = Callable[[Strided], tuple[Strided, Strided]]


def identity_tensor(shape: Nested) -> Tensor:
    return Tensor(Pointer(COORDINATES), Strided.identity(shape))


def _table(layout: Strided, rank: int) -> Longs:
    """[index, axis] of a layout whose strides count coordinates."""
    return np.stack([layout.along((axis,)).line() for axis in range(rank)], axis=-1)


def _partition(tensor: Tensor, split: Split, indices: Longs, **facts: Any) -> Tensor:
    """`indices` has each thread's place in the first layout of `split`, or -1 if it has none."""
    starts, layout = split(tensor.layout)
    lengths = tuple(map(size, wrapped(least_shape(tensor.layout.shape))))
    check_axes(len(lengths))
    active, indices, earlier = np.flatnonzero(indices >= 0), np.maximum(indices, 0), tensor.holding
    if earlier is None:
        threads, values = (_table(part, len(lengths)) for part in split(Strided.identity(lengths)))
        holding = Holding(tensor, threads[indices], values, active, **facts)
        by_thread: tuple[tuple[Strided, Longs], ...] = ((starts, indices),)
    else:
        # Blackwell's MMAs divide a tile among CTAs, and then a copy divides each part among threads.
        count = len(earlier.threads)
        if count != max(earlier.ctas, 1):
            raise LayoutError("this tensor is one thread's share already, so threads cannot divide it again")
        firsts, order = (part.line() for part in split(Strided.compact(lengths)))
        if max(firsts.max(), order.max()) >= len(earlier.values):
            raise LayoutError("the copy's tile does not divide this tensor evenly")
        threads = (earlier.threads[:, None] + earlier.values[firsts[indices]]).reshape(
            count * len(indices), -1
        )
        holding = replace(
            Holding(earlier.whole, threads, earlier.values[order], active, **facts),
            active=np.add.outer(np.arange(count) * len(indices), active).ravel(),
            name=earlier.name,
            dims=earlier.dims,
            ctas=count,
        )
        by_thread = tuple((one, np.repeat(own, len(indices))) for one, own in tensor.by_thread)
        by_thread += ((starts, np.tile(indices, count)),)
    return replace(tensor, layout=layout, by_thread=by_thread, holding=holding, is_sliced=True)


def _places(threads: Strided) -> Longs:
    """For each thread, the index at which a thread layout gives its number; -1 if none does."""
    numbers = thread_numbers(threads)
    check_size(threads.cosize, "threads")
    places = np.full(threads.cosize, -1)
    places[numbers] = np.arange(len(numbers))
    return places


def _projected(threads: Strided, modes: tuple[int, ...]) -> Longs:
    """For each thread, its index among some modes of a thread layout."""
    places, sizes = _places(threads), threads.mode_sizes
    coords = np.unravel_index(np.maximum(places, 0), sizes, order="F")
    kept = np.ravel_multi_index([coords[mode] for mode in modes], [sizes[mode] for mode in modes], order="F")
    return np.where(places < 0, -1, kept)


def _by_mma(mma: TiledMma, operand: str, layout: Strided) -> tuple[Strided, Strided]:
    axes = MMA_AXES[operand]
    if len(layout.modes) < 2:
        raise LayoutError(f"an MMA partitions a tensor of two or more modes, unlike {layout}")
    permuted = algebra.logical_divide(layout, tuple(mma.order(axis) for axis in axes))
    atoms = zipped_divide(permuted, tuple(mma.atom.shape[axis] for axis in axes))
    counts = tuple(mma.threads.mode_sizes[axis + 1] for axis in axes)
    threads, values = zipped_divide(
        composition(atoms, (mma.atom.layouts[operand], None)), (None, counts)
    ).modes
    return threads, Strided.of([values.modes[0], *values.modes[1].modes])


def mma_shape(mma: TiledMma, operand: str, shape: Nested) -> Nested:
    """The shape of one thread's share of a tile."""
    return _by_mma(mma, operand, Strided.compact(shape))[1].shape


def by_mma(mma: TiledMma, operand: str, tensor: Tensor, **facts: Any) -> Tensor:
    first, second = MMA_AXES[operand]
    atom, indices = mma.atom, _projected(mma.threads, (0, first + 1, second + 1))
    return _partition(
        tensor,
        partial(_by_mma, mma, operand),
        indices,
        dims=("mnk"[first], "mnk"[second]),
        ctas=len(indices) if atom.tmem else 0,
        is_load=None if operand == "C" else True,
        instruction=atom.instruction,
        by_descriptor=atom.reads_shared(operand),
        warnings=mma.warnings,
        **facts,
    )


def holding_of_shape(mma: TiledMma, operand: str, layout: Strided) -> Holding | None:
    """What the threads hold in a fragment that is known only by its shape, if that is a partition's."""
    values, *repeats = wrapped(layout.shape)
    if (
        len(repeats) < 2
        or pending_in(layout.shape)
        or size(values) != mma.atom.layouts[operand].mode_sizes[1]
    ):
        return None
    covered = map(mma.cover, MMA_AXES[operand])
    lengths = (
        *(size(count) * step for count, step in zip(repeats, covered, strict=False)),
        *map(size, repeats[2:]),
    )
    found = by_mma(mma, operand, identity_tensor(lengths))
    return found.holding if found.layout.mode_sizes == layout.mode_sizes else None


def side_layout(copy: TiledCopy, side: str) -> Strided:
    """(thread, (value of one atom, atom)) -> place in the copy's tile."""
    if copy.atom is None:
        raise copy.lacks or LayoutError(
            "the atom of this TiledCopy is not known; paste what print(tiled_copy) gives"
        )
    reference = copy.atom.reference
    if any(whole % part for whole, part in zip(copy.layout.mode_sizes, reference.mode_sizes, strict=True)):
        raise copy.uneven()
    own = {"S": copy.atom.source, "D": copy.atom.destination}.get(side, reference)
    to_side = composition(algebra.right_inverse(reference), own)
    inside, outside = composition(zipped_divide(copy.layout, reference.mode_sizes), (to_side, None)).modes
    zipped = Strided.of(map(Strided.of, zip(inside.modes, outside.modes, strict=True)))
    return algebra.coalesce(zipped, (1, (1, 1)))


def _by_copy(tiler: Tiler, within: Strided, layout: Strided) -> tuple[Strided, Strided]:
    inside, tiles = composition(zipped_divide(layout, tiler), (within, None)).modes
    threads, values = inside.modes
    return threads, Strided.of([values, *tiles.modes])


def by_copy(copy: TiledCopy, side: str, tensor: Tensor, **facts: Any) -> Tensor:
    """`side` is S, D or Ref."""
    within, atom = side_layout(copy, side), copy.instruction
    assert copy.atom
    if tensor.pointer.dtype is None and copy.element:
        tensor = replace(tensor, pointer=replace(tensor.pointer, dtype=copy.element))
    if copy.gives_row_addresses(side):
        facts["registers"] = by_copy(copy, "Ref", tensor, **facts)
    if side == copy.atom.in_tensor_memory:
        facts["notes"] = (
            *facts.get("notes", ()),
            "In tensor memory each thread names its warp's whole piece.",
        )
    split, indices = partial(_by_copy, copy.tiler, within), np.arange(within.mode_sizes[0])
    return _partition(tensor, split, indices, dims=copy.dims, atom=atom, is_load=side == "S", **facts)


def retiled(copy: TiledCopy, tensor: Tensor) -> Tensor:
    """A fragment with its values in the order of the copy's."""
    run, atom_values = size(wrapped(tensor.layout.shape)[0]), side_layout(copy, "Ref").modes[1].mode_sizes[0]
    tile = Strided.compact(tuple(mode if isinstance(mode, int) else mode.shape for mode in copy.tiler))
    slots = composition(algebra.right_inverse(copy.layout), tile)
    runs = algebra.recast(slots, 1, copy.layout.mode_sizes[0] * run)
    order = zipped_divide(
        algebra.logical_product(Strided.compact(run), algebra.right_inverse(runs)), atom_values
    )

    def retile(layout: Strided) -> Strided:
        inside, rest = composition(zipped_divide(layout, (run, *runs.mode_sizes)), (order, None)).modes
        if rest.modes[0].shape != 1 or inside.size * size(least_shape(rest.shape)) != size(
            least_shape(layout.shape)
        ):
            raise LayoutError("this fragment does not hold a whole number of the copy's tiles")
        return Strided.of([inside, *rest.modes[1:]])

    return tensor.viewed(retile)


def by_layout(tensor: Tensor, threads: Strided, projection: Coord, **facts: Any) -> Tensor:
    """local_partition: a thread starts where the thread layout gives its number."""
    modes = tuple(range(len(threads.modes)))
    modes = modes if projection is None else diced(modes, projection)
    if not modes:
        raise LayoutError("the projection leaves no mode of the thread layout")
    tiler = tuple(threads.mode_sizes[mode] for mode in modes)

    def split(layout: Strided) -> tuple[Strided, Strided]:
        is_flat = not isinstance(threads.shape, tuple)  # It then divides the tensor as one long mode.
        inside, rest = zipped_divide(layout, tiler[0] if is_flat else tiler).modes
        return inside, Strided.of(rest.modes)

    return _partition(tensor, split, _projected(threads, modes), **facts)


def _ranks(stride: Nested) -> Nested:
    """Strides as an order. As in CuTe, those that are no constants come last, from left to right."""
    steps = list(any_leaves(stride))
    most = max((step for step in steps if isinstance(step, int)), default=0)
    return nested_like(
        stride, (step if isinstance(step, int) else most + 1 + at for at, step in enumerate(steps))
    )


def _without_copies(layout: Strided) -> Nested:
    return nested_like(layout.shape, (1 if step == 0 else length for length, step in layout.any_pairs))


def layout_like(layout: Strided) -> Strided:
    """Compact, in the order of the layout's strides."""
    return Strided(layout.shape, algebra.ordered(_without_copies(layout), _ranks(layout.stride)).stride)


def fragment_layout(layout: Strided) -> Strided:
    """As `layout_like`, but an atom's values come first and in their order."""
    first, *others = layout.modes
    if not others or isinstance(extent(layout.shape), Pending):
        return Strided.compact(layout.shape)
    atom, rest = Strided(first.shape, Strided.compact(_without_copies(first)).stride), Strided.of(others)
    steps: list[Leaf] = [
        times(step, atom.cosize) for _, step in algebra.ordered(rest.shape, _ranks(rest.stride)).pairs
    ]
    return Strided.of([atom, *Strided(rest.shape, nested_like(rest.shape, iter(steps))).modes])


def in_registers(like: Tensor, layout: Strided, pointer: Pointer) -> Tensor:
    """New registers for the values that a tensor has."""
    holding = like.holding and like.holding.plain()
    return Tensor(
        replace(pointer, space=REGISTERS), layout, holding=holding, zeros=like.zeros, lacks=like.lacks
    )
