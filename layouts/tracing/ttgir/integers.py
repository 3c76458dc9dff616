"""The integers and pointers of a TTGIR kernel, and the operations that compute them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import gcd, prod
from typing import Any

import numpy as np

from ...core.errors import LayoutError
from ...core.limits import check_axes, check_size
from ...core.memory import Longs
from ...notations.triton.program import short_name, type_bits
from ...syntax.mlir import Operation
from ..integer_maths import COMPARISONS
from . import alignment
from .alignment import Runs

Shape = tuple[int, ...]

_SHAPE = re.compile(r"tensor<((?:\d{1,10}+x)++)")
_CONSTANT = re.compile(r"constant (?:dense<)?(-?\d{1,18}|true|false)\b(?![.ex])")
_HINT = re.compile(r"tt\.(contiguity|divisibility|constancy) = (?:dense<)?\[?([\d, ]{1,200}+)")
_HINTED = {"contiguity": "rising", "divisibility": "divisor", "constancy": "equal"}
_KEEPS = (
    "extsi",
    "extui",
    "trunci",
    "index_cast",
    "index_castui",
    "convert_layout",
    "int_to_ptr",
    "ptr_to_int",
    "in_thread_transpose",
)
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "shli": np.left_shift,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    **dict.fromkeys(("shrsi", "shrui"), np.right_shift),
    **dict.fromkeys(("divsi", "divui"), lambda a, b: (a - np.fmod(a, b)) // b),
    **dict.fromkeys(("remsi", "remui"), np.fmod),
    **dict.fromkeys(("ceildivsi", "ceildivui"), lambda a, b: -(-a // b)),
    **dict.fromkeys(("minsi", "minui"), np.minimum),
    **dict.fromkeys(("maxsi", "maxui"), np.maximum),
}


@dataclass(frozen=True, eq=False)
class Numbers:
    """A scalar or a tensor. It has no array if it depends on data, or is no integer."""

    array: Longs | None = None  # It broadcasts to the tensor's shape.
    runs: tuple[Runs, ...] = ()  # For each axis; a scalar has one. Empty if nothing is known.
    assumed: frozenset[str] = frozenset()  # The arguments that were not given, on which it depends.
    constant: int | None = None  # If the compiler knows its one value.

    @classmethod
    def scalar(cls, number: int, divisor: int, assumed: frozenset[str] = frozenset()) -> Numbers:
        return cls(np.array(number, np.int64), (Runs(1, divisor),), assumed)

    def along(self, axis: int) -> Runs:
        return self.runs[axis] if 0 <= axis < len(self.runs) else Runs()

    def or_else(self, other: Numbers) -> Numbers:
        """With only what the compiler knows of both."""
        runs = tuple(map(alignment.either, self.runs, other.runs))
        return replace(self, runs=runs, constant=None, assumed=self.assumed | other.assumed)


UNKNOWN = Numbers()


@lru_cache(maxsize=4096)
def shape_in(text: str) -> Shape:
    """That of an operation's last tensor type."""
    found = _SHAPE.findall(text)
    shape = tuple(map(int, found[-1].split("x")[:-1])) if found else ()
    check_axes(len(shape))
    check_size(prod(shape), "elements")
    if 0 in shape:
        raise LayoutError("a tensor's lengths are 1 or more")
    return shape


def pointee_bytes(text: str) -> int:
    found = re.search(r"!tt\.ptr<(\w++)", text)
    return max(type_bits(found[1]) // 8, 1) if found else 1


def splat(scalar: Numbers, shape: Shape) -> Numbers:
    return replace(scalar, runs=tuple(Runs(1, scalar.along(0).divisor, length) for length in shape or (1,)))


def offset_by(pointer: Numbers, offset: Numbers, size: int, shape: Shape) -> Numbers:
    runs = tuple(
        alignment.added(pointer.along(axis), offset.along(axis), size) for axis in range(len(shape) or 1)
    )
    return _of(lambda base, index: base + index * size, (pointer, offset), runs)


def _of(function: Callable[..., Any], operands: Sequence[Numbers], runs: tuple[Runs, ...]) -> Numbers:
    arrays = [one.array for one in operands]
    assumed = frozenset[str]().union(*(one.assumed for one in operands))
    if any(array is None for array in arrays):
        return Numbers(None, runs, assumed)
    try:
        with np.errstate(all="ignore"):
            return Numbers(np.asarray(function(*arrays), np.int64), runs, assumed)
    except (ValueError, IndexError):
        raise LayoutError("the operands of this do not have the shapes that its types say") from None


def _made(operation: Operation, name: str, shape: Shape) -> Numbers:
    """An operation without operands."""
    if name == "make_range" and len(shape) == 1:
        start = operation.number("start") or 0
        return Numbers(np.arange(start, start + shape[0]), (Runs(shape[0], alignment.divisor_of(start)),))
    if name == "constant" and (found := _CONSTANT.search(operation.text)):
        number = int({"true": "1", "false": "0"}.get(found[1], found[1]))
        return replace(splat(Numbers.scalar(number, alignment.divisor_of(number)), shape), constant=number)
    return UNKNOWN


def _moved(operation: Operation, name: str, shape: Shape, source: Numbers) -> Numbers:
    """An operation that rearranges one operand's numbers."""
    axes = range(len(shape))
    if name in _KEEPS or (name == "bitcast" and "!tt.ptr" in operation.text):
        is_signed_bit = name == "extsi" and re.search(r"[ x]i1\b", operation.text)
        return _of(np.negative, [source], ()) if is_signed_bit else source
    if name == "splat":
        return splat(source, shape)
    if name == "broadcast":
        was = shape_in(operation.text.rpartition("->")[0])
        runs = (
            Runs(1, source.along(axis).divisor, shape[axis])
            if was[axis : axis + 1] == (1,)
            else source.along(axis)
            for axis in axes
        )
        return replace(source, runs=tuple(runs))
    if name == "expand_dims":
        at, old = operation.number("axis") or 0, [source.along(axis) for axis in axes[:-1]]
        new = Runs(1, gcd(*(runs.each for runs in old)) or 1)
        spread = _of(
            lambda array: np.expand_dims(array, at) if array.ndim else array,
            [source],
            (*old[:at], new, *old[at:]),
        )
        return replace(spread, constant=source.constant)
    if name == "trans" and (found := re.search(r"order = array<i32: ([\d, ]{1,40}+)>", operation.text)):
        order = list(map(int, re.findall(r"\d++", found[1])))
        return _of(
            lambda array: array.transpose(order) if array.ndim else array,
            [source],
            tuple(map(source.along, order)),
        )
    if name == "reshape" and "allow_reorder" not in operation.text:
        was = shape_in(operation.text.rpartition("->")[0])
        return _of(lambda array: np.broadcast_to(array, was).reshape(shape), [source], ())
    if name == "load":
        return Numbers(runs=tuple(Runs(equal=runs.equal) for runs in source.runs))
    return UNKNOWN


def _binary(operation: Operation, name: str, shape: Shape, left: Numbers, right: Numbers) -> Numbers:
    sides = [(left.along(axis), right.along(axis), length) for axis, length in enumerate(shape or (1,))]
    if name == "addptr":
        return offset_by(left, right, pointee_bytes(operation.text), shape)
    function: Callable[[Any, Any], Any]
    if name == "cmpi" and (found := re.search(r"cmpi ([su]?)(eq|ne|[lg][te])\b", operation.text)):
        function, is_unsigned = COMPARISONS[found[2]], found[1] == "u"
        runs = tuple(alignment.compared(found[2], *side) for side in sides)
    elif name in _BINARY:
        function, is_unsigned = _BINARY[name], name.endswith("ui")
        runs = tuple(alignment.combined(name, *side, (left.constant, right.constant)) for side in sides)
    else:
        return UNKNOWN
    wraps = is_unsigned and any(one.array is not None and one.array.min() < 0 for one in (left, right))
    by_zero = ("div" in name or "rem" in name) and right.array is not None and not right.array.all()
    return Numbers(None, runs) if wraps or by_zero else _of(function, (left, right), runs)


def _selected(shape: Shape, test: Numbers, then: Numbers, otherwise: Numbers) -> Numbers:
    runs = then.or_else(otherwise).runs
    if len(test.runs) == len(shape) and test.runs != (Runs(),):
        runs = tuple(
            alignment.either(own, Runs(chosen.equal, alignment.ANY, chosen.equal))
            for own, chosen in zip(runs, test.runs, strict=False)
        )
    return _of(np.where, (test, then, otherwise), runs)


def hinted(value: Numbers, text: str, rank: int) -> Numbers:
    """With what tl.multiple_of and its kin promise."""
    for kind, listed in _HINT.findall(text) if "tt." in text else ():
        numbers = [alignment.divisor_of(int(word[:18])) for word in re.findall(r"\d++", listed)] or [1]
        runs = (
            value.along(axis)._replace(**{_HINTED[kind]: numbers[axis % len(numbers)]})
            for axis in range(rank or 1)
        )
        value = replace(value, runs=tuple(runs))
    return value


def computed(operation: Operation, operands: Sequence[Numbers]) -> Numbers:
    """The result of an operation that has no regions."""
    name, shape = short_name(operation), shape_in(operation.text)
    if not operands:
        value = _made(operation, name, shape)
    elif len(operands) == 1:
        value = _moved(operation, name, shape, operands[0])
    elif len(operands) == 2:
        value = _binary(operation, name, shape, *operands)
    else:
        value = _selected(shape, *operands) if name == "select" and len(operands) == 3 else UNKNOWN
    return hinted(value, operation.text, len(shape))
