"""CuTe's layouts as functions from coordinates to offsets: a shape and a stride, perhaps under a swizzle."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...core.bits import is_power_of_two, log2
from ...core.errors import LayoutError, LimitError
from ...core.limits import check_axes
from ...core.memory import OFFSET_BITS, Form, Longs, Swizzle
from ...core.wording import plural
from ...evaluation.values import Object, Pending

_LARGEST = 2**60
_MOST_LEAVES = 512
_MOST_MODES = 16
_ALIASES = frozenset((*range(11), 12, 16, 24, 32, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096))


@dataclass(frozen=True)
class Basis(Object):
    """A stride such as 8@1, which moves 8 along axis 1 of a coordinate."""

    scale: int
    axis: tuple[int, ...]  # Its place in a nested coordinate, outermost first.
    noun = "a stride that counts coordinates"

    def __str__(self) -> str:
        return "@".join(map(str, (self.scale, *self.axis[::-1])))


Leaf: TypeAlias = int | Pending | Basis
Nested: TypeAlias = "Leaf | tuple[Nested, ...]"


def any_leaves(nested: Nested) -> Iterator[Leaf]:
    if isinstance(nested, tuple):
        for item in nested:
            yield from any_leaves(item)
    else:
        yield nested


def pending_in(nested: Nested) -> Pending | None:
    found = [leaf for leaf in any_leaves(nested) if isinstance(leaf, Pending)]
    return Pending.of_all(found) if found else None


def leaves(nested: Nested) -> list[int]:
    """The leaves as numbers. Those that are only known at run time are asked for."""
    found = list(any_leaves(nested))
    numbers = [leaf for leaf in found if isinstance(leaf, int)]
    if len(numbers) == len(found):
        return numbers
    if pending := pending_in(nested):
        raise pending.missing()
    raise LayoutError("a stride such as 1@0 counts coordinates, and this needs offsets")


def size(nested: Nested) -> int:
    return prod(leaves(nested))


def extent(nested: Nested) -> int | Pending:
    """As `size`, without asking."""
    return pending_in(nested) or size(nested)


def times(step: Leaf, count: Leaf) -> Leaf:
    if isinstance(step, int) and isinstance(count, int):
        return step * count
    if step == 0 or count == 0:
        return 0
    if isinstance(step, Basis) and isinstance(count, int):
        return replace(step, scale=step.scale * count)
    return pending_in((step, count)) or size((step, count))


def wrapped(nested: Nested) -> tuple[Nested, ...]:
    return nested if isinstance(nested, tuple) else (nested,)


def nested_like(profile: Nested, values: Iterator[Leaf]) -> Nested:
    return (
        tuple(nested_like(item, values) for item in profile) if isinstance(profile, tuple) else next(values)
    )


def printed(nested: Nested, mark: str = "") -> str:
    if isinstance(nested, tuple):
        return f"({','.join(printed(item, mark) for item in nested)})"
    return "?" if isinstance(nested, Pending) else f"{mark}{nested}"


def _cpp(nested: Nested, template: str) -> str:
    if isinstance(nested, tuple):
        return f"{template}<{', '.join(_cpp(item, template) for item in nested)}>"
    return f"_{nested}" if nested in _ALIASES else f"Int<{nested}>"


def _check_congruent(shape: Nested, stride: Nested) -> None:
    if isinstance(shape, tuple) and isinstance(stride, tuple) and len(shape) == len(stride):
        for pair in zip(shape, stride, strict=True):
            _check_congruent(*pair)
    elif isinstance(shape, tuple) or isinstance(stride, tuple):
        has = [
            plural(len(half), "mode") if isinstance(half, tuple) else "no modes" for half in (shape, stride)
        ]
        raise LayoutError(
            f"the shape {printed(shape)} has {has[0]} but its stride {printed(stride)} has {has[1]}; "
            "the two must nest alike"
        )


@dataclass(frozen=True)
class Strided:
    """shape:stride. An index into a nested mode is split with the leftmost leaf fastest.

    A tensor's layout may have leaves that are no numbers. Whatever needs numbers asks for them.
    """

    shape: Nested
    stride: Nested

    def __post_init__(self) -> None:
        _check_congruent(self.shape, self.stride)
        every = self.any_pairs
        pairs = [(n if isinstance(n, int) else 1, d if isinstance(d, int) else 1) for n, d in every]
        if any(isinstance(length, Basis) for length, _ in every):
            raise LayoutError(f"the shape {printed(self.shape)} holds a stride")
        if len(pairs) > _MOST_LEAVES:
            raise LimitError(f"this layout has more modes than the limit of {_MOST_LEAVES}")
        if not pairs or min(length for length, _ in pairs) < 1:
            raise LayoutError(
                f"the shape {printed(self.shape)} holds nothing; every length must be 1 or more"
            )
        if (
            max(
                prod(length for length, _ in pairs),
                *(length * abs(step) * len(pairs) for length, step in pairs),
            )
            >= _LARGEST
        ):
            raise LimitError("this layout reaches past the limit of 2^60")

    @classmethod
    def compact(cls, shape: Nested, rightmost: bool = False, start: Leaf = 1) -> Strided:
        """With no gaps, and the leftmost or the rightmost leaf fastest. As in CuTe, a 1 gets stride 0."""
        way, steps = -1 if rightmost else 1, []
        for length in list(any_leaves(shape))[::way]:
            steps.append(0 if length == 1 else start)
            start = times(start, length)
        return cls(shape, nested_like(shape, iter(steps[::way])))

    @classmethod
    def identity(cls, shape: Nested) -> Strided:
        """The layout that gives each coordinate itself."""

        def bases(part: Nested, axis: tuple[int, ...]) -> Nested:
            if isinstance(part, tuple):
                return tuple(bases(item, (*axis, index)) for index, item in enumerate(part))
            return Basis(1, axis) if axis else 1

        return cls(shape, bases(shape, ()))

    @classmethod
    def of(cls, modes: Iterable[Strided]) -> Strided:
        """Layouts side by side, as the modes of one."""
        parts = list(modes)
        return cls(tuple(mode.shape for mode in parts), tuple(mode.stride for mode in parts))

    @classmethod
    def flat(cls, pairs: Iterable[tuple[Leaf, Leaf]]) -> Strided:
        """One mode, from the length and stride of each leaf."""
        found = [cls(*pair) for pair in pairs] or [cls(1, 0)]
        return cls.of(found) if found[1:] else found[0]

    @classmethod
    def fitting(cls, offsets: NDArray[np.integer]) -> Strided | None:
        """The layout with a mode for each axis of an array of offsets; None if no strides give the array."""
        form = Form.fitting(offsets.astype(np.int64))
        return cls.of(map(cls.flat, form.modes)) if form and not form.start and offsets.min() >= 0 else None

    @property
    def any_pairs(self) -> list[tuple[Leaf, Leaf]]:
        return list(zip(any_leaves(self.shape), any_leaves(self.stride), strict=True))

    @property
    def pairs(self) -> list[tuple[int, int]]:
        numbers = leaves((self.shape, self.stride))
        return list(zip(numbers, numbers[len(numbers) // 2 :], strict=False))

    @property
    def pending(self) -> Pending | None:
        return pending_in((self.shape, self.stride))

    @property
    def axes(self) -> list[tuple[int, ...]]:
        """Those of a coordinate that its strides move along."""
        return sorted({step.axis for step in any_leaves(self.stride) if isinstance(step, Basis)})

    def along(self, axis: tuple[int, ...]) -> Strided:
        """How far it moves along one axis of a coordinate."""
        if any(isinstance(step, int) and step and length != 1 for length, step in self.any_pairs):
            raise LayoutError(f"{self} mixes strides that count coordinates with strides that count offsets")
        steps = (
            (step.scale if step.axis == axis else 0) if isinstance(step, Basis) else step
            for step in any_leaves(self.stride)
        )
        return Strided(self.shape, nested_like(self.stride, steps))

    @property
    def modes(self) -> list[Strided]:
        return [Strided(*pair) for pair in zip(wrapped(self.shape), wrapped(self.stride), strict=True)]

    @property
    def mode_sizes(self) -> tuple[int, ...]:
        leaves(self.shape)  # All that it lacks is asked for at once.
        return tuple(map(size, wrapped(self.shape)))

    @property
    def size(self) -> int:
        return size(self.shape)

    @property
    def cosize(self) -> int:
        return 1 + sum((length - 1) * abs(step) for length, step in self.pairs)

    def line(self) -> Longs:
        """The offset of each index, from 0 to the size."""
        return Form((tuple(self.pairs),)).offsets()

    def form(self) -> Form:
        if len(self.mode_sizes) > _MOST_MODES:
            raise LimitError(f"this layout has more top-level modes than the limit of {_MOST_MODES}")
        return Form(tuple(tuple(mode.pairs) for mode in self.modes))

    def offsets(self) -> Longs:
        """An array with an axis for each mode."""
        return self.form().offsets()

    def __str__(self) -> str:
        return f"{printed(self.shape, '_')}:{printed(self.stride, '_')}"

    def cpp(self) -> str:
        leaves(self.stride)
        return f"Layout<{_cpp(self.shape, 'Shape')}, {_cpp(self.stride, 'Stride')}>"

    def python(self) -> str:
        return f"cute.make_layout({self.shape}, stride={self.stride})"


def with_skipped_axes(axes: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """The axes that strides move along, in order. A flat coordinate also has those that none moves along."""
    check_axes(count := axes[-1][0] + 1)
    return [(axis,) for axis in range(count)] if all(len(axis) == 1 for axis in axes) else axes


def spellings(function: Strided | Composed) -> dict[str, str]:
    return {"Printed": str(function), "C++": function.cpp(), "Python DSL": function.python()}


def checked_swizzle(bits: int, base: int, shift: int) -> Swizzle:
    swizzle = Swizzle(bits, base, shift)
    if min(bits, base) < 0 or abs(shift) < bits:
        raise LayoutError(f"{swizzle} is no swizzle: in Swizzle<B,M,S>, B and M are 0 or more, and |S| >= B")
    if bits + base + abs(shift) > OFFSET_BITS:
        raise LayoutError(f"{swizzle} reaches past bit {OFFSET_BITS} of an offset")
    return swizzle


def period_of(swizzle: Swizzle) -> int:
    """The offsets after which its pattern repeats."""
    return 1 << (swizzle.bits + swizzle.base + abs(swizzle.shift))


def coarser(swizzle: Swizzle, places: int) -> Swizzle:
    """The same permutation, counted in units that are 2^places times as large."""
    if swizzle.bits and swizzle.base < places:
        raise LayoutError(f"{swizzle} moves pieces smaller than one element of this width")
    return checked_swizzle(swizzle.bits, max(swizzle.base - places, 0), swizzle.shift)


@dataclass(frozen=True)
class Composed:
    """swizzle(offset + layout). Under a pointer flag the swizzle acts on bytes, and else on elements."""

    swizzle: Swizzle
    offset: int
    layout: Strided | Composed
    pointer_bits: int = 0

    def __post_init__(self) -> None:
        if self.pointer_bits and not is_power_of_two(self.pointer_bits):
            raise LayoutError(f"a swizzle over {self.pointer_bits}-bit elements would split them")
        if self.offset and isinstance(self.layout, Composed):
            raise LayoutError("an offset between two swizzles is not supported; put it under both")

    @property
    def on_elements(self) -> Swizzle:
        return coarser(self.swizzle, log2(self.pointer_bits) - log2(8)) if self.pointer_bits else self.swizzle

    @property
    def strided(self) -> Strided:
        """The layout under every swizzle."""
        return self.layout.strided if isinstance(self.layout, Composed) else self.layout

    def over(self, layout: Strided) -> Composed:
        """The same swizzles over another layout."""
        return replace(self, layout=self.layout.over(layout) if isinstance(self.layout, Composed) else layout)

    @property
    def mode_sizes(self) -> tuple[int, ...]:
        return self.layout.mode_sizes

    def form(self) -> Form:
        inner = self.layout.form()
        return Form(inner.modes, (*inner.swizzles, self.on_elements), inner.start + self.offset)

    def offsets(self) -> Longs:
        return self.form().offsets()

    def __str__(self) -> str:
        flagged = self.pointer_bits and not self.offset
        bits, base, shift = self.swizzle if flagged else self.on_elements
        between = f"smem_ptr[{self.pointer_bits}b](unset)" if flagged else f"_{self.offset}"
        return f"Sw<{bits},{base},{shift}> o {between} o {self.layout}"

    def cpp(self) -> str:
        return f"ComposedLayout<{self.on_elements}, {_cpp(self.offset, '')}, {self.layout.cpp()}>"

    def python(self) -> str:
        swizzle = f"cute.make_swizzle{tuple(self.on_elements)}"
        return f"cute.make_composed_layout({swizzle}, {self.offset}, {self.layout.python()})"
