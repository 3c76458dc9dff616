"""CuTe's layouts as values of the evaluator, and the conversions that its builtins need."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from typing import NamedTuple

from ...core.dtypes import DType, dtype_named
from ...core.errors import LayoutError, MissingSymbols
from ...core.memory import Swizzle
from ...evaluation.frames import Argument
from ...evaluation.library import grouped, unpacked, whole_number
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import NOTHING, Group, Object, Pending, Tag, Unknown, Value, gather, if_known
from ...syntax.nodes import Keyword
from . import algebra
from .strided import Basis, Composed, Nested, Strided, nested_like, pending_in, size, wrapped

Function = Strided | Composed | Swizzle
LEFT, RIGHT = Tag("LayoutLeft"), Tag("LayoutRight")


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
        return (
            0 if isinstance(self.function, Swizzle) else len(self.strided.any_pairs) * (8 if self.made else 1)
        )

    @property
    def element(self) -> DType | None:
        return dtype_named(self.dtype) if self.dtype else None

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
            return Term(function.layout if word in ("layout_b", "outer") else function.swizzle, self.dtype)
        return None

    def _composed(self, shapes: bool, use: Use) -> Term:
        given = tuple(map(as_nested if shapes else as_tiler, use.take(1, most=32)))
        tiler = given if given[1:] else given[0]
        return self.rearranged(algebra.composition(self.strided, Strided.compact(tiler) if shapes else tiler))  # type: ignore[arg-type]


def checked(term: Term) -> Term:
    """The layout, once its run-time numbers have been asked for."""
    if not isinstance(term.function, Swizzle) and (pending := term.strided.pending):
        raise pending.missing()
    return term


def as_term(argument: Argument) -> Term:
    return checked(argument.of(Term, "type", "a CuTe layout"))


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


def as_lengths(argument: Argument, count: int) -> list[int]:
    """The size of each mode of a shape."""
    lengths = [size(mode) for mode in wrapped(as_nested(argument))]
    if len(lengths) != count:
        raise argument.should_be(f"a shape of {count} lengths")
    return lengths


def keyword_of(argument: Argument) -> str:
    """Empty if it is given by position."""
    return argument.node.name if isinstance(argument.node, Keyword) else ""


def pending_for(unknown: Unknown) -> Pending:
    return Pending(unknown.missing("number").needs, unknown.path)


def as_extents(argument: Argument) -> Nested:
    """A shape or a stride, whose entries need not be known."""

    def deferred(value: Value) -> Value:
        if isinstance(value, Group):
            return Group(tuple(map(deferred, value.items)))
        if isinstance(value, DType) and value.is_integer:  # It is written as Shape<int, int>.
            return Pending()
        return pending_for(value) if isinstance(value, Unknown) else value

    def leaf(value: Value) -> Value | None:
        return value if isinstance(value, Pending | Basis) else whole_number(value)

    if isinstance(value := argument.value(), Pending):
        return value
    whole = argument.holding(deferred(value)) if isinstance(value, Group) else argument
    nested: Nested = unpacked(whole, "a whole number or a tuple of them", leaf)
    return nested


def laid_out(shape: Argument, stride: Argument | None) -> Strided:
    """A layout from a shape and a stride or a major. Their entries need not be known."""
    try:
        major = stride.value() if stride else LEFT
    except MissingSymbols as missing:
        major = Pending(missing.needs)
    if stride is None or major in (LEFT, RIGHT):
        return Strided.compact(as_extents(shape), rightmost=major == RIGHT)
    if isinstance(major, Unknown | Pending):
        lacking = major if isinstance(major, Pending) else pending_for(major)
        try:
            lengths = as_extents(shape)
        except MissingSymbols as missing:
            raise MissingSymbols((*missing.needs, *lacking.needs)) from None
        return Strided(lengths, nested_like(lengths, repeat(lacking)))
    halves = gather(partial(as_extents, half) for half in (shape, stride))
    pending = pending_in(tuple(halves))
    if pending and not if_known(partial(Strided, *halves)):  # What is not known may be a tuple.
        raise pending.missing()
    return Strided(*halves)


def as_order(argument: Argument | None, rank: int) -> Nested | None:
    """Which of a tiling's modes comes first; None for the first."""
    major = argument.value() if argument else LEFT
    if argument is None or major in (LEFT, RIGHT):
        return tuple(range(rank, 0, -1)) if major == RIGHT else None
    return as_nested(argument)


def _tiler_leaf(value: Value) -> Value | None:
    if isinstance(value, Term):
        return checked(value).function if isinstance(value.function, Strided) else None
    return value if value == NOTHING else whole_number(value)


def _without_marks(tiler: Value) -> algebra.Tiler:
    if isinstance(tiler, tuple):
        return tuple(map(_without_marks, tiler))
    return tiler if isinstance(tiler, int | Strided) else None


def as_tiler(argument: Argument) -> algebra.Tiler:
    return _without_marks(unpacked(argument, "a layout, a shape or a tuple of them", _tiler_leaf))


def as_two_modes(tile: Argument) -> list[Strided]:
    """An epilogue's tile, each mode of which is a layout or a shape."""
    modes = as_tiler(tile)
    if not isinstance(modes, tuple) or len(modes) != 2 or None in modes:
        raise tile.should_be("a tile of two modes")
    return [mode if isinstance(mode, Strided) else Strided.compact(size(mode)) for mode in modes]  # type: ignore[arg-type]
