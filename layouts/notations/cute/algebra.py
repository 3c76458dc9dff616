"""CuTe's layout algebra.

Coalescing and composition are done here, since a tensor's lengths and strides need not be numbers.
tensor-layouts does complement, the two inverses and the casts. The divides and products are built from
those by CuTe's definitions, because the library's own part from CuTe: its blocked_product, for one, does
not fill the gaps of a block.
"""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any, TypeAlias

from ...core.errors import LayoutError
from ...core.installing import ALGEBRA, pip_command
from ...core.wording import plural
from ...evaluation.values import Pending
from .strided import Leaf, Nested, Strided, extent, leaves, printed, size, times, wrapped

# What to divide or multiply by: a layout, a length, one tiler for each mode, or None to leave a mode alone.
Tiler: TypeAlias = "Strided | int | tuple[Tiler, ...] | None"
Operation = Callable[[Strided, Tiler], Strided]

UNIT = Strided(1, 0)


def _library(name: str, *operands: Any) -> Strided:
    try:
        import tensor_layouts
    except ImportError:
        command = pip_command("install", *ALGEBRA)
        raise LayoutError(f"CuTe's algebra needs the package tensor-layouts; run {command}") from None
    leaves(tuple((x.shape, x.stride) for x in operands if isinstance(x, Strided)))
    given = [tensor_layouts.Layout(x.shape, x.stride) if isinstance(x, Strided) else x for x in operands]
    try:
        result = getattr(tensor_layouts, name)(*given)
    except ValueError as error:
        shown = " and ".join(str(x) if isinstance(x, Strided) else printed(x) for x in operands)
        raise LayoutError(f"CuTe's algebra has no answer for {shown} ({error})") from None
    return Strided.flat(zip(leaves(result.shape), leaves(result.stride), strict=True))


def _by_mode(operation: Operation, layout: Strided, tiler: tuple[Tiler, ...], keep: bool = True) -> Strided:
    modes = layout.modes
    if len(tiler) > len(modes):
        raise LayoutError(f"the tiler has {plural(len(tiler), 'mode')}, but {layout} has only {len(modes)}")
    return Strided.of([*map(operation, modes, tiler), *(modes[len(tiler) :] if keep else ())])


def coalesce(layout: Strided, profile: Tiler = 1) -> Strided:
    """The same function with the fewest modes; with a tuple for a profile, within each mode."""
    if isinstance(profile, tuple):
        return _by_mode(coalesce, layout, profile)
    return Strided.flat(_merged(layout.any_pairs))


def _merged(pairs: list[tuple[Leaf, Leaf]]) -> list[tuple[Leaf, Leaf]]:
    """As in CuTe, nothing is merged with a number that is only known at run time."""
    merged: list[tuple[Leaf, Leaf]] = []
    for length, step in pairs:
        if merged and length != 1 and isinstance(length, int) and times(*merged[-1][::-1]) == step:
            merged[-1] = times(merged[-1][0], length), merged[-1][1]
        elif length != 1:
            merged.append((length, step))
    return merged


def without_zeros(layout: Strided, profile: Tiler = 1) -> Strided:
    """CuTe's `filter`."""
    if isinstance(profile, tuple):
        return _by_mode(without_zeros, layout, profile)
    return coalesce(Strided.flat(pair for pair in layout.any_pairs if pair[1] != 0))


def composition(layout: Strided, tiler: Tiler) -> Strided:
    """index -> layout(tiler(index))."""
    if tiler is None:
        return layout
    if isinstance(tiler, tuple):
        return _by_mode(composition, layout, tiler, keep=False)
    if isinstance(tiler, int):
        return composition(layout, Strided(tiler, 1))
    if isinstance(tiler.shape, tuple):
        return Strided.of(composition(layout, mode) for mode in tiler.modes)
    # Past its size a layout goes on along its last mode, so that one must survive even at length 1.
    *inner, (last_length, last_step) = layout.any_pairs
    *inner, (_, last_step) = _merged([*inner, (2 if last_length == 1 else last_length, last_step)])
    ((length, _),), step, found = tiler.any_pairs, size(tiler.stride), list[tuple[Leaf, Leaf]]()
    for leaf, stride in inner if step else ():
        own = size(leaf)
        taken = -(-own // abs(step))
        if length != 1 and taken > 1:
            taken = taken if isinstance(length, Pending) else min(taken, size(length))
            found.append((taken, times(stride, step)))
        else:
            taken = 1
        if (step % own and abs(step) >= own) or (isinstance(length, int) and length % taken):
            if tiler.shape == 1:
                return UNIT
            raise LayoutError(
                f"CuTe's algebra has no answer for {layout} and {tiler} (they do not divide evenly)"
            )
        length = length // taken if isinstance(length, int) else length
        step = -(-step // own) if step > 0 else step // own
    if length != 1 or not found:
        found.append((length, times(last_step, step)))
    return Strided.flat(found)


def complement(layout: Strided, target: Nested | None = None) -> Strided:
    """The ordered layout of what `layout` leaves out, up to `target`."""
    kept, reach = without_zeros(layout), 1
    for length, step in sorted(kept.pairs, key=lambda pair: pair[1]):
        if length > 1 and step < reach:
            why = "has a negative stride" if step < 0 else "has modes that overlap"
            raise LayoutError(f"{layout} {why}, so it has no complement")
        reach = max(length * step, 1)
    if target is not None and min(leaves(target), default=0) < 1:
        raise LayoutError(f"a complement is taken up to a size of 1 or more, not {printed(target)}")
    return _library("complement", kept, kept.cosize if target is None else size(target))


def right_inverse(layout: Strided) -> Strided:
    """The largest R with layout(R(i)) = i."""
    return _library("right_inverse", coalesce(layout))


def left_inverse(layout: Strided) -> Strided:
    """L with layout(L(layout(i))) = layout(i)."""
    steps = sorted(step for _, step in coalesce(layout).pairs if step)
    if any(step < 0 or step % below for below, step in zip([1, *steps], steps, strict=False)):
        raise LayoutError(f"{layout} has no left inverse: each stride must be a multiple of the smaller ones")
    return _library("left_inverse", layout)


def _lifted(operation: Callable[[Strided, Strided], Strided]) -> Operation:
    """An operation on two layouts, for any tiler."""

    def lifted(layout: Strided, tiler: Tiler) -> Strided:
        if tiler is None:
            return layout
        if isinstance(tiler, tuple):
            return _by_mode(lifted, layout, tiler)
        return operation(layout, Strided.compact(tiler) if isinstance(tiler, int) else tiler)

    return lifted


@_lifted
def logical_divide(layout: Strided, tile: Strided) -> Strided:
    """(within a tile, which tile)."""
    whole = extent(layout.shape)
    if isinstance(whole, Pending):  # The tile's gaps come first, and then a run-time count of tiles.
        span = max((length * step for length, step in tile.pairs if length > 1), default=1)
        rest = Strided.flat(_merged([*complement(tile, max(span, 1)).any_pairs, (whole, max(span, 1))]))
    else:
        rest = complement(tile, whole)
    return composition(layout, Strided.of([tile, rest]))


@_lifted
def logical_product(block: Strided, grid: Strided) -> Strided:
    """(within the block, which copy of it)."""
    return Strided.of([block, composition(complement(block, block.size * grid.cosize), grid)])


def _unzipped(layout: Strided, tiler: Tiler) -> list[Strided]:
    """The first halves of all modes, and the second halves."""
    if not isinstance(tiler, tuple):
        if len(layout.modes) != 2:
            raise LayoutError(
                f"a mode that `_` leaves alone must have two parts to be zipped, unlike {layout}"
            )
        return layout.modes
    firsts, seconds = zip(*map(_unzipped, layout.modes, tiler), strict=True)
    return [Strided.of(firsts), Strided.of([*seconds, *layout.modes[len(tiler) :]])]


def regrouped(operation: Operation, spread: int) -> Operation:
    """The zipped (0), tiled (1) or flat (2) form of a divide or product: how many halves are spread out."""

    def run(layout: Strided, tiler: Tiler) -> Strided:
        halves = _unzipped(operation(layout, tiler), tiler)
        parts = [
            half.modes if index >= 2 - spread and half.modes[1:] else [half]
            for index, half in enumerate(halves)
        ]
        return Strided.of(parts[0] + parts[1])

    return run


zipped_divide, tiled_divide = regrouped(logical_divide, 0), regrouped(logical_divide, 1)
tiled_product = regrouped(logical_product, 1)


def padded(layout: Strided, rank: int) -> Strided:
    return Strided.of([*layout.modes, *[UNIT] * (rank - len(layout.modes))])


def _paired_product(block: Strided, grid: Strided, way: int) -> Strided:
    rank = max(len(block.modes), len(grid.modes))
    halves = logical_product(padded(block, rank), padded(grid, rank)).modes[::way]
    return Strided.of(map(Strided.of, zip(halves[0].modes, halves[1].modes, strict=True)))


def blocked_product(block: Strided, grid: Strided) -> Strided:
    """Whole blocks side by side."""
    return _paired_product(block, grid, 1)


def raked_product(block: Strided, grid: Strided) -> Strided:
    """The copies of a block interleaved."""
    return _paired_product(block, grid, -1)


def ordered(shape: Nested, order: Nested) -> Strided:
    """A compact layout in which a mode with a lower number in `order` is faster."""

    def ranked(shape: Nested, order: Nested) -> list[tuple[int, int]]:
        if not isinstance(order, tuple):
            return [(size(order), size(shape))]
        if len(wrapped(shape)) != len(order):
            raise LayoutError(f"the order {printed(order)} does not nest like the shape {printed(shape)}")
        return [found for pair in zip(wrapped(shape), order, strict=True) for found in ranked(*pair)]

    def build(part: Nested, rank: Nested) -> Strided:
        if isinstance(rank, tuple):
            return Strided.of(map(build, wrapped(part), rank))
        return Strided.compact(part, start=prod(length for other, length in ranks if other < size(rank)))

    ranks = ranked(shape, order)
    return build(shape, order)


def tile_to_shape(block: Strided, shape: Nested, order: Nested | None = None) -> Strided:
    """Copies of a block that fill a shape, along mode 0 first unless `order` says otherwise."""
    lengths = tuple(map(size, wrapped(shape)))
    block = padded(block, len(lengths))
    sizes = block.mode_sizes
    if len(sizes) > len(lengths) or any(whole % part for whole, part in zip(lengths, sizes, strict=True)):
        raise LayoutError(f"blocks of {printed(sizes)} do not fill the shape {printed(lengths)} evenly")
    counts = tuple(whole // part for whole, part in zip(lengths, sizes, strict=True))
    return blocked_product(block, Strided.compact(counts) if order is None else ordered(counts, order))


def tile_to_mma_shape(block: Strided, shape: Nested, order: Nested | None = None) -> Strided:
    """`tile_to_shape` to (m * i, k * j, ...), cut into the m x k pieces of a shape ((m, k), i, j, ...)."""
    piece, *counts = wrapped(shape)
    if len(wrapped(piece)) != 2 or len(counts) < 2:
        raise LayoutError(f"an MMA's shape is such as ((128,16),1,4), not {printed(shape)}")
    whole = (*zip(wrapped(piece), counts, strict=False), *counts[2:])
    return tiled_divide(tile_to_shape(block, whole, order), tuple(map(size, wrapped(piece))))


def as_rows_and_columns(layout: Strided) -> Strided:
    """An MMA's ((m, k), i, j, ...) as ((m, i), (k, j), ...)."""
    piece, *counts = padded(layout, 3).modes
    return Strided.of([*map(Strided.of, zip(piece.modes, counts, strict=False)), *counts[2:]])


def thread_value(threads: Strided, values: Strided) -> tuple[tuple[int, ...], Strided]:
    """The tile and the thread-value layout, from coordinate -> thread and coordinate -> value."""
    raked = raked_product(threads, values)
    inverse = right_inverse(raked)
    for noun, layout in (("thread", threads), ("value", values)):
        if right_inverse(layout).size != layout.size:
            raise LayoutError(
                f"the {noun} layout {layout} must give each {noun} from 0 to {layout.size - 1} exactly once"
            )
    return raked.mode_sizes, composition(inverse, Strided.compact((threads.size, values.size)))


def recast(layout: Strided, old_bits: int, new_bits: int) -> Strided:
    """The same memory, counted in elements of another width."""
    if isinstance(layout.shape, tuple):
        return Strided.of(recast(mode, old_bits, new_bits) for mode in layout.modes)
    narrow, wide = sorted((old_bits, new_bits))
    if narrow == wide > 0 or isinstance(layout.stride, Pending):
        return layout
    if isinstance(layout.shape, Pending):
        return Strided(layout.shape, recast(Strided(wide, layout.stride), old_bits, new_bits).stride)
    step = size(layout.stride)
    if narrow < 1 or wide % narrow:
        raise LayoutError(f"elements of {old_bits} bits cannot be recast to {new_bits} bits")
    factor = wide // narrow
    if new_bits > old_bits and step and step % factor and factor % step:
        raise LayoutError(f"the stride {step} does not fit elements that are {factor} times as wide")
    return _library("upcast" if new_bits > old_bits else "downcast", layout, factor)
