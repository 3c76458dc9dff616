"""Mojo's tensors: cut into tiles, grouped into vectors, and dealt out to threads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import prod

import numpy as np

from ...core.digits import Ints
from ...core.errors import LayoutError
from ...core.limits import check_axes, check_size
from ...core.memory import Form, Swizzle
from ...core.wording import plural, shape_text
from ...evaluation.frames import Argument, integers
from ...evaluation.library import bind
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import NOTHING, Object, Value
from ..cute.strided import Composed, Strided

METHODS = ("tile", "vectorize", "distribute", "transpose", "stack_allocation", "layout")


@dataclass(frozen=True, eq=False)
class Stored(Object):
    """A layout, a swizzle, or a layout under a swizzle. It says where elements are stored."""

    function: Strided | Composed | Swizzle | None
    dtype: str | None = None
    noun = "a layout"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.form().shape

    def form(self) -> Form:
        assert isinstance(self.function, Strided | Composed)
        return self.function.form()

    def member(self, word: str) -> Value | None:
        if not isinstance(layout := self.function, Strided):
            return None
        results = {
            "size": layout.size,
            "cosize": layout.cosize,
            "transpose": Stored(Strided.of(layout.modes[::-1])),
        }
        return Builtin(lambda use: results[word]) if word in results else None


def as_layout(argument: Argument) -> Strided:
    stored = argument.of(Stored, "encoding", "a layout")
    if not isinstance(stored.function, Strided):
        raise argument.node.error("a layout with a shape and strides must stand here, and no swizzle")
    return stored.function


def _then_called(value: Value) -> Builtin:
    """What follows the brackets of `tile[8, 8](i, j)` changes nothing here."""
    return Builtin(lambda use: value)


def _lengths(use: Use) -> tuple[int, ...]:
    lengths = tuple(integers(use.arguments))
    check_axes(len(lengths))
    if not lengths or min(lengths) < 1:
        raise LayoutError("this takes a length of 1 or more for each dimension")
    return lengths


def _check_divides(parts: tuple[int, ...], whole: tuple[int, ...], nouns: str) -> None:
    if len(parts) != len(whole):
        raise LayoutError(f"{nouns} have {plural(len(parts), 'dimension')}, and the tensor has {len(whole)}")
    if any(length % part for length, part in zip(whole, parts, strict=True)):
        raise LayoutError(f"{nouns} of {shape_text(parts)} do not divide {shape_text(whole)}")


@dataclass(frozen=True, eq=False)
class Tensor(Stored):
    """Its `function` is None if only its lengths are known, as for a tile of a kernel's argument."""

    lengths: tuple[int, ...] = ()
    vector: tuple[int, ...] = ()
    noun = "a tensor"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lengths

    def form(self) -> Form:
        if self.function is None:
            raise LayoutError(
                "the text does not give the strides of this tensor; give its layout as a memory"
            )
        return super().form()

    def member(self, word: str) -> Value | None:
        if word == "layout" and self.function and not self.vector:
            return Stored(self.function)
        if word == "stack_allocation":
            return Builtin(lambda use: self)
        methods: dict[str, Callable[[Use], Value]] = {
            "tile": partial(tile_of, self),
            "vectorize": self._vectorized,
            "distribute": self._distributed,
            "transpose": self._transposed,
        }
        return Builtin(methods[word]) if word in methods else None

    def _transposed(self, use: Use) -> Tensor:
        layout = Strided.of(self.function.modes[::-1]) if isinstance(self.function, Strided) else None
        return Tensor(layout, self.dtype, self.lengths[::-1], self.vector[::-1])

    def _vectorized(self, use: Use) -> Tensor:
        if self.vector:
            raise LayoutError("this tensor is vectorized already; vectorize it once")
        _check_divides(vector := _lengths(use), self.lengths, "vectors")
        return replace(self, vector=vector)

    def _within_vector(self) -> Ints:
        """[value, dim]. The contiguous axis is fastest, and else axis 0."""
        vector, is_last_contiguous = self.vector or (1,) * len(self.lengths), False
        if sum(length > 1 for length in vector) > 1:
            if not isinstance(self.function, Strided) or len(vector) > 2:
                raise LayoutError("the order within such a vector depends on strides that are not known here")
            is_last_contiguous = self.function.modes[-1].pairs[0][1] == 1
        places = np.unravel_index(np.arange(prod(vector)), vector, "C" if is_last_contiguous else "F")
        return np.stack(places, axis=-1).astype(np.int32)

    def _distributed(self, use: Use) -> Builtin:
        bound = bind(use, [], ["threads_layout", "axis", "swizzle", "submode_axis", "thread_layout"])
        given = {name: one for name, one in bound.items() if one.value() is not NOTHING}
        if "submode_axis" in given:
            raise given["submode_axis"].node.error("distribute with submode_axis is not read")
        if not (threads := given.get("threads_layout") or given.get("thread_layout")):
            raise LayoutError("distribute needs the layout of its threads")
        layout, vector = as_layout(threads), self.vector or (1,) * len(self.lengths)
        grid = tuple(length // part for length, part in zip(self.lengths, vector, strict=True))
        check_size(prod(self.lengths), "elements")
        check_size(max(size * stride for size, stride in layout.pairs), "threads")
        starts = _vector_starts(layout, grid, given["axis"].integer() if "axis" in given else None)
        check_size(starts.size // len(grid) * prod(vector), "slots (threads x values)")
        coords = ((starts * vector)[:, :, None] + self._within_vector()).reshape(len(starts), -1, len(grid))
        if "swizzle" in given:
            coords = self._moved(coords, given["swizzle"], prod(vector))
        return _then_called(Distributed(coords, self.lengths, self.dtype))

    def _moved(self, coords: Ints, given: Argument, vector: int) -> Ints:
        """Mojo swizzles where a thread's part starts, counted in vectors, and the rest moves along."""
        swizzle = given.of(Stored, "encoding", "a swizzle").function
        if not isinstance(swizzle, Swizzle):
            raise given.node.error("a swizzle must stand here")
        if not isinstance(self.function, Strided):
            raise given.node.error(
                "a swizzle acts on offsets, and the text does not give this tensor's strides"
            )
        stored = self.function.offsets()
        offsets = stored[tuple(np.moveaxis(coords, -1, 0))]
        moved = offsets - offsets[:, :1] + swizzle(offsets[:, :1] // vector) * vector
        places, elements = np.unique(stored, return_index=True)
        if len(places) != stored.size or not np.isin(moved, places).all():
            raise given.node.error("this swizzle moves a thread's part to offsets where no one element lies")
        given.evaluator.note(
            "The swizzle moves where each thread's part starts. The tensor is drawn as it is stored, so "
            "count conflicts on its own layout, with no swizzle."
        )
        found = np.unravel_index(elements[np.searchsorted(places, moved)], stored.shape)
        return np.stack(found, axis=-1).astype(np.int32)


def tile_of(whole: Tensor | None, use: Use) -> Builtin:
    """All tiles of a tensor have one layout. `whole` is None if the text does not define the tensor."""
    lengths, layout = _lengths(use), None
    if whole is None:
        return _then_called(Tensor(None, None, lengths))
    if len(lengths) != len(whole.lengths):
        raise LayoutError(
            f"this tile has {plural(len(lengths), 'dimension')}, and the tensor has {len(whole.lengths)}"
        )
    if whole.vector:
        lengths = tuple(length * part for length, part in zip(lengths, whole.vector, strict=True))
    if isinstance(whole.function, Strided) and len(whole.function.pairs) == len(lengths):
        layout = Strided(lengths, tuple(stride for _, stride in whole.function.pairs))
    return _then_called(Tensor(layout, whole.dtype, lengths, whole.vector))


def _vector_starts(threads: Strided, grid: tuple[int, ...], axis: int | None) -> Ints:
    """[thread, vector, dim], counted in vectors. With an `axis`, threads that agree along it hold copies."""
    if any(size > 1 and stride < 1 for size, stride in threads.pairs):
        raise LayoutError("a layout of threads needs strides of 1 or more")
    ids, places = np.arange(max(1, *(size * stride for size, stride in threads.pairs))), []
    for mode in threads.modes:
        digits = [ids // max(stride, 1) % size for size, stride in mode.pairs]
        places.append(np.ravel_multi_index(digits, [size for size, _ in mode.pairs], order="F"))
    sizes = threads.mode_sizes
    if axis is not None:
        if not 0 <= axis < len(sizes) or sum(length > 1 for length in grid) > 1:
            raise LayoutError(
                "with an axis, which is one of the threads' dimensions, distribute takes a row or a column"
            )
        is_long = [length == max(grid) and max(grid) not in grid[:at] for at, length in enumerate(grid)]
        places = [places[axis] if long else 0 * ids for long in is_long]
        sizes = tuple(sizes[axis] if long else 1 for long in is_long)
    _check_divides(sizes, grid, "threads")
    counts = [length // size for length, size in zip(grid, sizes, strict=True)]
    check_size(len(ids) * prod(counts), "slots (threads x values)")
    steps = np.stack(np.unravel_index(np.arange(prod(counts)), counts, "F"), axis=-1) * sizes
    starts: Ints = (np.stack(places, axis=-1)[:, None] + steps).astype(np.int32)
    return starts


@dataclass(frozen=True, eq=False)
class Distributed(Object):
    """What `distribute` gives every thread."""

    coords: Ints
    shape: tuple[int, ...]
    dtype: str | None
    noun = "a thread's part of a tensor"

    @property
    def steps(self) -> int:
        return self.coords.size // 1024
