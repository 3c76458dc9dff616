"""CK's descriptors, windows and distributions, from their types as a compiler prints them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import gcd, prod
from typing import NamedTuple

from ...core.dtypes import DType, dtype_named
from ...core.errors import LayoutError
from ...core.evidence import AS_CK
from ...core.memory import Memory
from ...core.wording import quoted, squeezed
from ...syntax.printed_types import PrintedType
from . import descriptors
from .descriptors import Descriptor, Link, Transform
from .encoding import Component, Encoding

WINDOWS = ("tile_window_with_static_distribution", "tile_window_linear", "tile_scatter_gather")
_SPACES = {"0": "generic", "1": "global", "2": "lds", "3": "sgpr", "4": "constant", "5": "vgpr"}
# How compilers spell the types behind CK's aliases.
_SPELLED = {
    "_BitInt(8)": "e4m3",
    "unsigned _BitInt(8)": "e5m2",
    "float_e8m0": "ue8m0",
    "e8m0_bexp_t": "ue8m0",
}
_NO_PROMISE = (-1, -1)
_MOST_TRANSFORMS = 256

Known = int | None  # None stands for a run-time value.


def _known(given: PrintedType) -> Known:
    """The number of constant<8>, or of the older library's integral_constant<int, 8>."""
    return given.args[-1].number if given.args else given.number


def _row(given: PrintedType) -> tuple[int, ...]:
    numbers = [entry.number for entry in given.args]
    if given.name.lower() != "sequence" or None in numbers:
        raise LayoutError(f"{quoted(given)} should be a sequence of numbers")
    return tuple(number or 0 for number in numbers)


def _rows(given: PrintedType) -> tuple[tuple[int, ...], ...]:
    return tuple(map(_row, given.args))


def encoding_in(holder: PrintedType) -> Encoding | None:
    """Of a distribution, or of a tensor or window that has one."""
    found = next((one for one in holder.walk() if one.name == "tile_distribution_encoding"), None)
    if found is None:
        return None
    rs, hs, p_majors, p_minors, y_majors, y_minors = map(found.arg, range(6))
    return Encoding.of(_row(rs), _rows(hs), _rows(p_majors), _rows(p_minors), _row(y_majors), _row(y_minors))


def element_type(given: PrintedType) -> DType | None:
    return dtype_named(_SPELLED.get(given.name, given.name))


class _Step(NamedTuple):
    transform: PrintedType
    lower: tuple[int, ...]  # Hidden dimensions.
    upper: tuple[int, ...]

    @property
    def kind(self) -> str:
        """The same for CK Tile's names and the older library's."""
        word = squeezed(self.transform.name)
        return "merge" if word.startswith("merge") else "xor" if word == "xort" else word

    def numbers(self, below: Sequence[Known]) -> tuple[int, ...]:
        """Its lengths. Where one is a run-time value, it is what earlier transforms gave that dimension."""
        first = self.transform.arg(0)
        given = [_known(one) for one in first.args] if first.name.lower() == "tuple" else [_known(first)]
        if self.kind == "unmerge" and below:
            whole, others = below[0], prod(filter(None, given))
            if given.count(None) == 1 and whole and whole % others == 0:
                given[given.index(None)] = whole // others
        elif self.kind != "embed" and len(given) == len(below):
            given = [lower if own is None else own for own, lower in zip(given, below, strict=True)]
        return self._all(given)

    def _all(self, numbers: Sequence[Known]) -> tuple[int, ...]:
        if None in numbers:
            raise LayoutError(
                f"the descriptor's {self.transform.name} has run-time values, which are not in its type"
            )
        return tuple(number or 0 for number in numbers)

    def _next(self, count: int) -> tuple[int, ...]:
        return self._all([_known(self.transform.arg(index + 1)) for index in range(count)])

    def made(self, below: Sequence[Known]) -> Transform:
        kind, args = self.kind, self.transform.args
        if kind not in _ONE_LENGTH and kind not in ("embed", "unmerge", "merge", "xor", "replicate"):
            raise LayoutError(f"the descriptor's transform {quoted(self.transform.name)} is not known")
        lengths = self.numbers(below)
        if kind in _ONE_LENGTH and len(lengths) != 1:
            raise LayoutError(f"{quoted(self.transform)} should have one length")
        match kind:
            case "embed":
                return descriptors.embed(lengths, self._all([*map(_known, self.transform.arg(1).args)]))
            case "unmerge":
                return descriptors.unmerge(lengths)
            case "merge":
                return descriptors.merge(lengths)
            case "xor":  # Only the older library's has the choice.
                return descriptors.xor(lengths, modulo=not args[1:] or bool(args[1].number))
            case "replicate" | "insert":
                return descriptors.replicate(lengths)
            case "freeze":
                return descriptors.freeze(*lengths)
            case "pad":
                return descriptors.pad(*lengths, *self._next(2))
            case "leftpad":
                return descriptors.pad(lengths[0], self._next(1)[0], 0)
            case "rightpad":
                return descriptors.pad(lengths[0], 0, self._next(1)[0])
            case "offset":
                return descriptors.shifted(lengths[0], self._next(1)[0])
            case "slice":
                begin, end = self._next(2)
                return descriptors.shifted(end - begin, begin)
            case "modulo":
                return descriptors.modulo(lengths[0], self._next(1)[0])
        return descriptors.shifted(lengths[0])

    def promises(self, below: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
        """The (length, stride) of the vectors that CK takes each upper dimension to allow."""
        above = [_NO_PROMISE] * len(self.upper)
        if self.kind in ("passthrough", "leftpad", "rightpad", "xor"):
            return list(below)
        if self.kind == "merge" and below:
            return [below[-1]]
        if self.kind == "unmerge" and below and above and self.transform.arg(0).args:
            (length, stride), last = below[0], _known(self.transform.arg(0).args[-1])
            above[-1] = gcd(length, last) if last and length != -1 else -1, stride
        return above


_ONE_LENGTH = ("passthrough", "insert", "freeze", "pad", "leftpad", "rightpad", "offset", "slice", "modulo")


@dataclass(frozen=True)
class DescriptorType:
    """tensor_descriptor<Transforms, LowerIds, UpperIds, TopIds, size, VectorLengths, VectorStrides>."""

    printed: PrintedType

    def __str__(self) -> str:
        return str(self.printed)

    @cached_property
    def _steps(self) -> list[_Step]:
        transforms, lower, upper = self.printed.arg(0).args, *map(_rows, map(self.printed.arg, (1, 2)))
        if not 0 < len(transforms) == len(lower) == len(upper) <= _MOST_TRANSFORMS:
            raise LayoutError("a descriptor has a list of lower and of upper dimensions for each transform")
        steps, live, seen = list(map(_Step, transforms, lower, upper)), {0}, {0}
        for step in steps:
            if not live.issuperset(step.lower) or not seen.isdisjoint(step.upper):
                raise LayoutError(
                    f"the descriptor's {step.transform.name} does not join the transforms before it"
                )
            live, seen = live - {*step.lower} | {*step.upper}, seen | {*step.upper}
        if sorted(live) != sorted(self._top):
            raise LayoutError("the descriptor's top dimensions are not those that its transforms leave")
        return steps

    @cached_property
    def _top(self) -> tuple[int, ...]:
        return _row(self.printed.arg(3))

    def _stages(self) -> Iterator[list[_Step]]:
        """Runs of transforms that do not build on each other."""
        stage: list[_Step] = []
        for step in self._steps:
            if any(dimension in other.upper for other in stage for dimension in step.lower):
                yield stage
                stage = []
            stage.append(step)
        yield stage

    def descriptor(self) -> Descriptor:
        space = _known(self.printed.arg(4))
        lengths: dict[int, Known] = {0: space}
        made, live, stages = Descriptor((space or 1,), space or 0, ()), [0], list(self._stages())
        for stage in stages:
            kept = [one for one in live if not any(one in step.lower for step in stage)]
            links = [(descriptors.shifted(lengths[one] or 1), (one,), (one,)) for one in kept]
            steps = [(step.made([lengths[one] for one in step.lower]), *step[1:]) for step in stage]
            for transform, _, upper in steps:
                lengths.update(zip(upper, transform.lengths, strict=False))
            above = (
                [*self._top]
                if stage is stages[-1]
                else [*kept, *(one for step in stage for one in step.upper)]
            )
            made = made.transformed(
                [
                    Link(transform, tuple(map(live.index, lower)), tuple(map(above.index, upper)))
                    for transform, lower, upper in (*links, *steps)
                ]
            )
            live = above
        return made

    def memory(self, dtype: DType | None) -> Memory:
        return self.descriptor().memory(
            dtype=dtype.name if dtype else None, name="a CK descriptor", evidence=AS_CK
        )

    def promises(self) -> list[tuple[int, int]]:
        """For each top dimension. CK carries these through the transforms, and never looks at addresses."""
        given = dict(enumerate(zip(*map(_row, map(self.printed.arg, (5, 6))), strict=False)))
        carried = dict(given)
        for step in self._steps:
            found = step.promises([carried.get(one, _NO_PROMISE) for one in step.lower])
            for dimension, (length, stride) in zip(step.upper, found, strict=False):
                own_length, own_stride = given.get(dimension, _NO_PROMISE)
                carried[dimension] = (
                    length if own_length == -1 else own_length,
                    stride if own_stride == -1 else own_stride,
                )
        return [carried.get(one, _NO_PROMISE) for one in self._top]


class ViewType(NamedTuple):
    """tensor_view<buffer_view<space, T, ...>, Descriptor, ...>."""

    space: str
    element: PrintedType
    descriptor: DescriptorType

    @classmethod
    def of(cls, view: PrintedType) -> ViewType:
        space, element = map(view.arg(0).arg, (0, 1))
        return cls(_SPACES.get(str(space.number), space.name), element, DescriptorType(view.arg(1)))

    @property
    def dtype(self) -> DType | None:
        return element_type(self.element)


class WindowType(NamedTuple):
    view: ViewType
    encoding: Encoding

    @classmethod
    def of(cls, window: PrintedType) -> WindowType:
        encoding = encoding_in(window.arg(2))
        if encoding is None:
            raise LayoutError(f"this {window.name} has no tile_distribution_encoding")
        return cls(ViewType.of(window.arg(0)), encoding)

    @property
    def vector(self) -> int:
        """ScalarPerVector: the elements that CK moves at a time."""
        encoding, promises = self.encoding, self.view.descriptor.promises()
        widths = (
            gcd(length, row[-1])
            for major, (row, (length, stride)) in enumerate(zip(encoding.hs, promises, strict=False), 1)
            if row and stride == 1 and length != -1 and Component(major, len(row) - 1) in encoding.ys
        )
        return max(widths, default=1)

    @property
    def lane_bytes(self) -> int | None:
        """The size of CK's vectors, up to the 16 bytes that a lane can move at a time."""
        dtype = self.view.dtype
        return min(max(self.vector * dtype.bits // 8, 1), 16) if dtype else None
