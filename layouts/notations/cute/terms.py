"""CuTe's layouts as values of the evaluator, and the conversions that its builtins need."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ...core.errors import LayoutError
from ...core.memory import Swizzle
from ...evaluation.frames import Argument
from ...evaluation.library import grouped, unpacked, whole_number
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import NOTHING, Object, Value
from . import algebra
from .strided import Composed, Nested, Strided

Function = Strided | Composed | Swizzle


class Derivation(NamedTuple):
    """The operation that gave a layout, with those of its operands that are layouts."""

    operation: str
    operands: tuple[tuple[str, Term], ...]  # Each with its role.
    text: str
    tiler: algebra.Tiler = None  # The second operand, of a divide, product or composition.


@dataclass(frozen=True)
class Term(Object):
    function: Function
    dtype: str | None = field(default=None, compare=False)
    tile: tuple[int, ...] | None = field(default=None, compare=False)  # Of a thread-value layout.
    made: Derivation | None = field(default=None, compare=False)
    dims: tuple[str, ...] = field(default=(), compare=False)  # Of the tile, if it is an MMA's operand.
    space: str = field(default="", compare=False)  # Such as "smem", if it is known to give addresses.
    noun = "a layout"
    fixed_by_type = False

    def __str__(self) -> str:
        return str(self.function)

    @property
    def steps(self) -> int:
        return 0 if isinstance(self.function, Swizzle) else len(self.strided.pairs) * (20 if self.made else 1)

    @property
    def strided(self) -> Strided:
        """The layout under any swizzle."""
        if isinstance(self.function, Swizzle):
            raise LayoutError(f"{self.function} has no shape; compose it with a layout")
        return self.function.strided if isinstance(self.function, Composed) else self.function

    def rearranged(self, layout: Strided) -> Term:
        """Another layout under the same swizzle."""
        outer = self.function
        return Term(
            outer.over(layout) if isinstance(outer, Composed) else layout, self.dtype, space=self.space
        )

    def member(self, word: str) -> Value | None:
        function = self.function
        if word in ("compose", "with_shape"):
            return Builtin(partial(self._composed, word == "with_shape"))
        if isinstance(function, Swizzle):
            return dict(zip(("num_bits", "num_base", "num_shft"), function, strict=True)).get(word)
        if word == "shape" or (word == "stride" and isinstance(function, Strided)):
            return grouped(getattr(self.strided, word))
        if isinstance(function, Composed) and word in ("layout_b", "outer", "layout_a", "inner"):
            return Term(function.layout if word in ("layout_b", "outer") else function.swizzle)
        return None

    def _composed(self, shapes: bool, use: Use) -> Term:
        given = tuple(map(as_nested if shapes else as_tiler, use.take(1, most=32)))
        tiler = given if given[1:] else given[0]
        return self.rearranged(algebra.composition(self.strided, Strided.compact(tiler) if shapes else tiler))  # type: ignore[arg-type]


def as_term(argument: Argument) -> Term:
    return argument.of(Term, "type", "a CuTe layout")


def as_strided(argument: Argument) -> Strided:
    function = as_term(argument).function
    if not isinstance(function, Strided):
        raise argument.node.error(f"this must be a layout without a swizzle, but it is {function}")
    return function


def as_shaped(argument: Argument) -> Strided | Composed:
    function = as_term(argument).function
    if isinstance(function, Swizzle):
        raise argument.node.error(f"{function} has no shape; compose it with a layout")
    return function


def as_nested(argument: Argument) -> Nested:
    nested: Nested = unpacked(argument, "a whole number or a tuple of them", whole_number)
    return nested


def _tiler_leaf(value: Value) -> Value | None:
    if isinstance(value, Term):
        return value.function if isinstance(value.function, Strided) else None
    return value if value == NOTHING else whole_number(value)


def _without_marks(tiler: Value) -> algebra.Tiler:
    if isinstance(tiler, tuple):
        return tuple(map(_without_marks, tiler))
    return tiler if isinstance(tiler, int | Strided) else None


def as_tiler(argument: Argument) -> algebra.Tiler:
    return _without_marks(unpacked(argument, "a layout, a shape or a tuple of them", _tiler_leaf))
