"""The names of CK Tile that pasted code may use without their headers."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

from ...core.dtypes import DTYPES, DType
from ...core.errors import LayoutError
from ...evaluation import arithmetic, comparison, standard
from ...evaluation.frames import Argument, integers
from ...evaluation.objects import Builtin, Use
from ...evaluation.standard import first_argument, first_template_argument, of_integers, template
from ...evaluation.text import Library
from ...evaluation.values import Object, Tag, Unsupported, Value, gather, gather_each, if_known, settled
from ...hardware.arch import find_arch
from ...syntax.cpp.macros import Macro
from . import operations, patterns, sequences
from .encoding import ARGUMENTS, NESTED, Component, Encoding, Refused
from .gemm.words import GEMM_TYPE, GEMM_WORD
from .objects import PatternType, Tile, as_tile, defined
from .sequences import Seq, Tup, as_sequence

if TYPE_CHECKING:
    from .gemm.library import GemmLibrary

DEFAULT_ARCH = "gfx942"
ENCODING = "tile_distribution_encoding"
PATTERNS = ("tile_distribution_encoding_pattern_2d", "TileDistributionEncodingPattern2D")
_LAYOUT_TAGS = ("RowMajor", "ColumnMajor")
_QUALIFIERS = ("__host__", "__device__", "__global__", "__forceinline__", "__restrict__", "__shared__")
_CK_QUALIFIERS = ("HOST", "DEVICE", "HOST_DEVICE", "DEVICE_EXTERN", "HOST_DEVICE_EXTERN", "LDS_ADDR")
_MACROS: dict[str, Macro] = {
    **dict.fromkeys((*_QUALIFIERS, *(f"CK_TILE_{word}" for word in _CK_QUALIFIERS)), Macro(())),
    **dict.fromkeys(("__attribute__", "__launch_bounds__"), Macro((), ("ignored",), variadic=True)),
    **dict.fromkeys(("__HIPCC__", "__HIP__", "__HIP_DEVICE_COMPILE__", "__clang__"), Macro(("1",))),
}
_TARGET_MACRO = re.compile(r"__(?:gfx|GFX)(\w+)__")


def _sequences(argument: Argument) -> list[Seq]:
    value = settled(partial(argument.of, Tup, "tuple", "a tuple<sequence<...>, ...>"))
    if isinstance(value, Seq):
        raise argument.should_be("a tuple<sequence<...>, ...>")
    if all(type(item) is Seq for item in value.items):
        return list(value.items)
    if any(isinstance(item, int | Tup) and not isinstance(item, Seq) for item in value.items):
        raise argument.node.error("each entry of this tuple should be a sequence<...>")
    return gather(partial(as_sequence, argument.holding(item)) for item in value.items)


def _argument(index: int, argument: Argument) -> list[Seq]:
    try:
        return _sequences(argument) if index in NESTED else [as_sequence(argument)]
    except LayoutError as error:
        if error.location != argument.node.tokens.locate(argument.node.span):
            raise
        raise LayoutError(Refused(index, error.problem).problem, error.location) from None


def _encoding(use: Use) -> Tile:
    if len(use.template) != len(ARGUMENTS):
        raise use.node.error(
            f"{ENCODING} takes six arguments ({', '.join(ARGUMENTS)}), not {len(use.template)}"
        )
    lists = gather(partial(_argument, index, argument) for index, argument in enumerate(use.template))
    (rs,), hs, p_majors, p_minors, (y_majors,), (y_minors,) = (
        tuple(row.items for row in rows) for rows in lists
    )
    try:
        encoding = Encoding.of(rs, hs, p_majors, p_minors, y_majors, y_minors)
    except Refused as error:
        raise use.template[error.argument].node.error(error.problem) from None
    for major, row in enumerate((*lists[0], *lists[1])):
        encoding.labels.update((Component(major, at), label) for at, label in enumerate(row.labels) if label)
    return Tile(encoding)


def _distribution(use: Use) -> Tile:
    tile = as_tile(use.take(1)[0])
    tile.encoding.check_distribution()
    return tile


def _embed(use: Use) -> Tile:
    outer, inner = gather(partial(as_tile, argument) for argument in use.take(2))
    return Tile(operations.embed(outer.encoding, inner.encoding))


def _tile_and_rows(arguments: Sequence[Argument]) -> tuple[Tile, list[tuple[int, ...]]]:
    tile, *rows = gather_each(
        partial(as_tile, arguments[0]), *(partial(as_sequence, a) for a in arguments[1:])
    )
    return tile, [row.items for row in rows]


def _reduce(count: int, use: Use) -> Tile:
    tile, (dims,) = _tile_and_rows(use.take(count)[:2])
    return Tile(operations.reduce(tile.encoding, dims))


def _slice(use: Use) -> Tup:
    tile, (begins, ends) = _tile_and_rows(use.take(3))
    use.evaluator.spend(math.prod(tile.encoding.p_lengths + tile.encoding.y_lengths) // 512)
    cut = operations.slice(tile.encoding, begins, ends)
    use.evaluator.note(cut.note)
    if cut.warning:
        use.evaluator.warn(cut.warning)
    return Tup((replace(tile, encoding=cut.encoding), Seq(cut.y_origins), Seq(cut.y_lengths)))


def _shuffle_ys(use: Use) -> Tile:
    tile, (order,) = _tile_and_rows(use.take(2, template=True))
    if not all(0 <= y < len(tile.encoding.ys) for y in order):
        raise use.template[1].node.error(f"each entry must name one of the {len(tile.encoding.ys)} Ys")
    return Tile(replace(tile.encoding, ys=tuple(tile.encoding.ys[y] for y in order)))


def _tensor(element: Argument, distribution: Argument) -> Tile:
    dtype = if_known(element.value)
    return Tile(as_tile(distribution).encoding, dtype if isinstance(dtype, DType) else None)


def _window(use: Use) -> Value:
    """make_tile_window, whose distribution is the fourth argument, or else the last."""
    argument = use.take(2, most=5)[:4][-1]
    if len(use.arguments) < 4 and not isinstance(argument.value(), Tile):
        raise Unsupported("its window has no distribution that the text defines")
    return as_tile(argument)


def _pattern(wave: int, use: Use) -> PatternType:
    given = use.take(5, template=True, most=6)
    numbers, rake = partial(integers, [*given[:4], *given[5:]]), partial(given[4].choice, patterns.RAKES)
    (block, rows, columns, vector, *groups), word = settled(partial(gather_each, numbers, rake))
    if lanes := defined(use, "get_warp_size()"):
        wave = lanes.integer()
    return PatternType(patterns.pattern(block, rows, columns, vector, word, groups[0] if groups else 1, wave))


def _any_of(use: Use) -> bool:
    first, *others = use.take(2, template=True, most=100)
    return any(gather(partial(comparison.same, first, other) for other in others))


def _divide(round_up: bool, x: int, y: int) -> Value:
    top = arithmetic.binary("-", arithmetic.binary("+", x, y), 1) if round_up else x
    return arithmetic.binary("/", top, y)


def _power_of_two(x: int) -> int:
    if x < 2:
        raise ArithmeticError("next_power_of_two needs 2 or more")
    return 1 << (x - 1).bit_length()


def _log2(x: int) -> int:
    if x < 1:
        raise ArithmeticError("a logarithm needs 1 or more")
    return x.bit_length() - 1


class _NumericTraits(Object):
    def __init__(self, use: Use) -> None:
        self._type = use.take(1, template=True)[0]

    def __str__(self) -> str:
        return f"numeric_traits<{self._type.node}>"

    def member(self, word: str) -> Value | None:
        return self._type.dtype().packed if word == "PackedSize" else None


OPERATIONS: dict[str, Value] = {
    "make_embed_tile_distribution_encoding": Builtin(_embed),
    "make_reduce_tile_distribution_encoding": Builtin(partial(_reduce, 2)),
    "block_tile_reduce": Builtin(partial(_reduce, 4)),
    "slice_distribution_from_x": Builtin(_slice),
    "get_slice_tile": Builtin(lambda use: _slice(use).items[0]),
    "tile_distribution_encoding_shuffle_t": template(_shuffle_ys),
}
# Calls and types whose result is a layout, so that a variable that holds one is worth listing.
MAKERS: dict[str, Value] = {
    ENCODING: template(_encoding),
    "tile_distribution": template(lambda use: as_tile(use.take(4, template=True)[2])),
    "make_static_tile_distribution": Builtin(_distribution),
    **OPERATIONS,
    "static_distributed_tensor": template(lambda use: _tensor(*use.take(2, template=True))),
    "make_static_distributed_tensor": Builtin(
        lambda use: _tensor(use.take(1, template=True)[0], use.take(1, most=2)[0])
    ),
}
# Calls whose result is a layout only if one of their arguments is.
CARRIERS: dict[str, Value] = {
    "make_tile_window": Builtin(_window),
    "make_tile_window_linear": Builtin(_window),
    "load_tile": Builtin(lambda use: use.take(1, most=3)[0].value()),
    "cast_tile": Builtin(lambda use: _tensor(use.take(1, template=True)[0], use.take(1)[0])),
}
_NAMES: dict[str, Value] = {
    **standard.NAMES,
    **sequences.NAMES,
    **MAKERS,
    **CARRIERS,
    **{tag: Tag(tag) for tag in (*_LAYOUT_TAGS, *patterns.RAKES)},
    **dict.fromkeys(("number", "Number"), standard.constant_of(DTYPES["index_t"])),
    "long_number": standard.constant_of(DTYPES["long_index_t"]),
    "constant": template(first_template_argument),
    **dict.fromkeys(("amd_wave_read_first_lane", "__builtin_amdgcn_readfirstlane"), Builtin(first_argument)),
    "DS_READ_TR_SIZE": standard.constant(8),  # The bytes that a lane reads in a transposing load.
    "is_any_of": template(_any_of),
    "numeric_traits": template(_NumericTraits),
    "integer_divide_floor": of_integers(2, partial(_divide, False)),
    "integer_divide_ceil": of_integers(2, partial(_divide, True)),
    "integer_least_multiple": of_integers(2, lambda x, y: arithmetic.binary("*", y, _divide(True, x, y))),
    "next_power_of_two": of_integers(1, _power_of_two),
    "integer_log2_floor": of_integers(1, _log2),
    "is_power_of_two_integer": of_integers(1, lambda x: x == 1 << _log2(x)),
}
_LOOSE = {word.lower().replace("_", ""): word for word in (*_LAYOUT_TAGS, *patterns.RAKES)} | {
    "row": "RowMajor",
    "col": "ColumnMajor",
    "colmajor": "ColumnMajor",
}


class CkLibrary(Library):
    """CK Tile as compiled for one target. `arch` and `wave` are None where the user gave none."""

    namespaces = frozenset(
        ("ck_tile", "ck", "std", "detail", "impl", "math", "tensor_layout", "gemm", "wrapper")
    ) | {"tile_distribution_pattern"}

    def __init__(self, arch: str | None, wave: int | None = None) -> None:
        self.arch = find_arch(DEFAULT_ARCH if arch is None else arch)
        self.wave = self.arch.wave(wave)
        self._is_chosen, self._given_wave = arch is not None, wave
        self._names: dict[str, Value] = {
            "get_warp_size": standard.constant(self.wave),
            **dict.fromkeys(("warpSize", "__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__"), self.wave),
            **dict.fromkeys(PATTERNS, template(partial(_pattern, self.wave))),
        }

    @classmethod
    @lru_cache(maxsize=32)
    def of(cls, arch: str | None, wave: int | None) -> CkLibrary:
        """A library holds nothing of a text, so all texts for a target share one."""
        return cls(arch, wave)

    @cached_property
    def gemm(self) -> GemmLibrary:
        from .gemm.library import GemmLibrary  # It brings in the instructions, which most texts never need.

        return GemmLibrary(self.arch, self._is_chosen, self._given_wave)

    def name(self, word: str) -> Value | None:
        if word in _NAMES:
            return _NAMES[word]
        return self.gemm.name(word) if GEMM_WORD.match(word) else self._names.get(word)

    def replaces(self, word: str, namespace: tuple[str, ...]) -> bool:
        # The headers of patterns and warp GEMMs are read as written, since people do edit them.
        # The dispatcher's and the selectors' are not: they rest on declarations that have no body.
        if GEMM_WORD.match(word):
            built_in = namespace[:1] == ("ck",) or (namespace[:1] == ("ck_tile",) and "Dispatcher" in word)
            return built_in and self.name(word) is not None
        return namespace[:1] == ("ck_tile",) and word not in PATTERNS and self.name(word) is not None

    def loosely(self, word: str) -> Value | None:
        if GEMM_TYPE.match(word):
            return self.gemm.loosely(word)
        return super().loosely(_LOOSE.get(word.lower().replace("_", ""), word))

    def rivals(self, tag: str) -> tuple[str, ...]:
        return next((tuple(group) for group in (_LAYOUT_TAGS, patterns.RAKES) if tag in group), ())

    def macro(self, word: str) -> Macro | bool | None:
        if word[:2] == "__" and (target := _TARGET_MACRO.fullmatch(word)):
            if target[1] in self._target_names():
                return Macro(("1",))
            # CK releases differ in which groups of targets they name, such as __gfx115__.
            return None if self.arch.name.startswith(f"gfx{target[1]}") else False
        return False if word == "warpSize" else _MACROS.get(word)  # warpSize is a variable, and no macro.

    def _target_names(self) -> tuple[str, ...]:
        """What follows __gfx in the macros that clang and CK's config.hpp define for the target."""
        if self.arch.vendor != "AMD":
            return ()
        number = self.arch.name.removeprefix("gfx")
        group = {"cdna3": "94", "cdna4": "94", "rdna4": "120", "gfx1250": "125"}.get(self.arch.family, number)
        return number, number[:-2], group
