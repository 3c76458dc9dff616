"""Every name that CuTe provides, in C++ and in the Python DSL."""

from __future__ import annotations

import re

from ...core.errors import LayoutError
from ...evaluation import standard
from ...evaluation.library import ScriptLibrary, group
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import NOTHING, Struct, Tag, Value
from . import atoms, layouts, operations
from .tiled import TiledCopy, TiledMma

_CONSTANT = re.compile(r"_(\d{1,18})")
_TUPLE_TYPES = ("Shape", "Stride", "Step", "Coord", "Tile", "tuple")
_TUPLE_CALLS = ("make_shape", "make_stride", "make_step", "make_coord", "make_tile", "make_tuple")
_ENUMS = {"Major": ("K", "MN"), "SmemLayoutAtomKind": layouts.ATOM_KINDS}


def _ceil_div(numerator: int, denominator: int) -> int:
    if numerator < 0 or denominator < 1:  # C++ and Python round these differently.
        raise ArithmeticError("ceil_div takes a size and a divisor of 1 or more")
    return -(-numerator // denominator)


def _size(use: Use) -> Value:
    tiled = use.arguments[0].value() if use.arguments and not use.template else None
    return (
        tiled.member("size") if isinstance(tiled, TiledMma | TiledCopy) else layouts.OTHERS["size"].run(use)
    )


def _unsupported(use: Use) -> Value:
    raise LayoutError("tilescope does not evaluate this; paste what CuTe's print gives for it")


_MAKERS = layouts.MAKERS | operations.MAKERS | atoms.MAKERS
_MAKERS |= dict.fromkeys(("make_tiled_copy_C_atom", "make_cotiled_copy"), Builtin(_unsupported))
_NAMES: dict[str, Value] = {
    **_MAKERS,
    **layouts.SURGERY,
    **layouts.OTHERS,
    **atoms.OTHERS,
    **dict.fromkeys(_TUPLE_TYPES, Builtin(group, called=False)),
    **dict.fromkeys(_TUPLE_CALLS, Builtin(group)),
    **dict.fromkeys(("Int", "C"), standard.template(standard.first_template_argument)),
    **dict.fromkeys(("_", "X", "Underscore"), NOTHING),
    **dict.fromkeys(
        ("sizeof_bits", "sizeof_bits_v"),
        standard.template(lambda use: use.take(1, template=True)[0].dtype().bits),
    ),
    **{name: Struct(name, {tag: Tag(tag) for tag in tags}.get, "an enum") for name, tags in _ENUMS.items()},
    "size": Builtin(_size),
    "ceil_div": standard.of_integers(2, _ceil_div),
    "round_up": standard.of_integers(2, lambda value, unit: _ceil_div(value, unit) * unit),
}


class CuteLibrary(ScriptLibrary):
    namespaces = frozenset(
        ("cute", "cutlass", "std", "SM90", "GMMA", "UMMA", "nvgpu", "warp", "warpgroup", "tcgen05", "cpasync")
    )
    makers = frozenset(_MAKERS)
    carriers = frozenset(layouts.SURGERY)
    accessors = frozenset(
        (
            *("compose", "with_shape", "layout_b", "outer", "TiledLayout_TV", "layout_tv_tiled"),
            *("layout_src_tv_tiled", "layout_dst_tv_tiled"),
            *(f"get_layout{operand}_TV" for operand in "ABCSD"),
            *(f"tv_layout_{operand}_tiled" for operand in "ABC"),
        )
    )

    def name(self, word: str) -> Value | None:
        if word in _NAMES:
            return _NAMES[word]
        if constant := _CONSTANT.fullmatch(word):
            return int(constant[1])
        return atoms.atom_named(word) or super().name(word)

    def loosely(self, word: str) -> Value | None:
        return Tag(word) if any(word in tags for tags in _ENUMS.values()) else super().loosely(word)
