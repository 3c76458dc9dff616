"""CK's compile-time objects, as the evaluator sees them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from typing import NamedTuple

from ...core.dtypes import DType
from ...core.evidence import FOLLOWS_CK
from ...core.layout import Layout
from ...evaluation.frames import Argument
from ...evaluation.objects import Builtin, Use
from ...evaluation.standard import constant
from ...evaluation.values import Object, Struct, Value, settled
from .encoding import ARGUMENTS, MEMBERS, NESTED, Encoding
from .patterns import Pattern
from .sequences import Seq, Tup

OPERAND_DIMS = {"A": ("m", "k"), "B": ("n", "k"), "C": ("m", "n")}
_ITSELF = ("DstrEncode", "StaticTileDistribution", "TileDstr")
_GIVES_ITSELF = ("get_static_tile_distribution_encoding", "get_tile_distribution")
PATTERN_CALLS = {
    "make_2d_static_tile_distribution": False,
    "Make2DStaticTileDistribution": False,
    "make_shuffled_2d_static_tile_distribution": True,
    "MakeShuffled2DStaticTileDistribution": True,
}


@dataclass(frozen=True)
class Tile(Object):
    """An encoding, or the distribution, window or tensor that stands for one."""

    encoding: Encoding
    dtype: DType | None = None
    dims: tuple[str, ...] = field(default=(), compare=False)  # Where the dimensions have a known meaning.
    notes: tuple[str, ...] = field(default=(), compare=False)  # Layouts that build on it inherit them.
    warnings: tuple[str, ...] = field(default=(), compare=False)
    noun = "an encoding"

    def __str__(self) -> str:
        return str(self.encoding)

    def member(self, word: str) -> Value | None:
        encoding = self.encoding
        if word in _ITSELF or word in _GIVES_ITSELF:
            return replace(self, dtype=None) if word in _ITSELF else constant(replace(self, dtype=None))
        if word in ARGUMENTS or word in MEMBERS:
            index = (ARGUMENTS + MEMBERS).index(word) % 6
            rows: Value = encoding.arguments()[index]
            return Tup(tuple(map(Seq, rows))) if index in NESTED else Seq(rows)
        for letter, part in zip("RXPY", (encoding.rs, encoding.hs, encoding.ps, encoding.ys), strict=True):
            if word == f"NDim{letter}":
                return len(part)
            if word == f"get_num_of_dimension_{letter.lower()}":
                return constant(len(part))
        if word == "get_thread_buffer_size" and self.dtype:
            return constant(prod(encoding.y_lengths) // self.dtype.packed)
        if word == "get_ys_to_d_descriptor":
            lengths = encoding.y_lengths
            calls = {"get_lengths": constant(Tup(lengths)), "get_element_space_size": constant(prod(lengths))}
            return constant(Struct(f"ys_to_d{lengths}", calls.get, "a descriptor"))
        if word == "get_lengths":
            return constant(Tup(encoding.shape))
        return self.dtype if word == "DataType" else None


@dataclass(frozen=True)
class PatternType(Object):
    """An instance of tile_distribution_encoding_pattern_2d."""

    pattern: Pattern
    noun = "a distribution pattern"

    def member(self, word: str) -> Value | None:
        if word in PATTERN_CALLS:
            return Builtin(partial(self._distribution, PATTERN_CALLS[word]))
        return self.pattern.constants.get(word)

    def _distribution(self, shuffled: bool, use: Use) -> Tile:
        encoding = self.pattern.shuffled() if shuffled else self.pattern.encoding
        if use.template and use.take(1, template=True)[0].truth():
            if shuffled or self.pattern.rake != "thread_raked":
                raise use.node.error("only the thread-raked pattern's plain distribution takes Packed")
            encoding = self.pattern.packed()
        return Tile(encoding, notes=(FOLLOWS_CK,))


class GemmFacts(NamedTuple):
    """A GEMM type's title, constants and operands."""

    title: str
    facts: tuple[tuple[str, int | str], ...] = ()  # Under CK's own names.
    operands: tuple[str, ...] = ("C", "A", "B")  # The default comes first.
    grain: tuple[int, int] | None = None  # The part of C that one instruction computes, if C has several.


class Operands(Object, ABC):
    """A type that stands for the operands of a product."""

    @abstractmethod
    def about(self, picked: Argument) -> GemmFacts: ...

    @abstractmethod
    def operand(self, name: str, picked: Argument) -> Tile | Layout:
        """One of them: an encoding, or an instruction's own map. `picked` is where the type is named."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Defaulted(Builtin):
    """A template that also stands, without `<>`, for its default instance. Older CK has no `<>` there."""

    plain: Callable[[], Object]

    def __str__(self) -> str:
        return str(self.plain())

    def __eq__(self, other: object) -> bool:
        return self.plain() == other

    def member(self, word: str) -> Value | None:
        return self.plain().member(word)

    @staticmethod
    def settle(argument: Argument) -> Argument:
        value = argument.value()
        return argument.holding(value.plain()) if isinstance(value, Defaulted) else argument


def defined(use: Use, name: str) -> Argument | None:
    """The value that the user gives to one of CK's macros or functions, if any."""
    ev = use.evaluator
    return Argument(use.node, use.frame, ev, ev.given(name)) if name in ev.defines else None


def as_tile(argument: Argument) -> Tile:
    """The encoding that a value stands for."""
    value = settled(argument.value)
    if isinstance(value, PatternType):
        argument.evaluator.note(FOLLOWS_CK)
        return Tile(value.pattern.encoding)
    if type(value) is Tup and value.items and isinstance(value.items[0], Tile):  # What a slice returns.
        return value.items[0]
    tile = settled(partial(argument.of, Tile, "encoding", "a tile distribution or its encoding"))
    for note in tile.notes:
        argument.evaluator.note(note)
    for warning in tile.warnings:
        argument.evaluator.warn(warning)
    return tile
