"""The functions of Mojo's `layout` package. Its algebra is CuTe's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import cast

from ...core.bits import log2
from ...core.dtypes import DType
from ...core.errors import LayoutError
from ...core.memory import Swizzle
from ...evaluation.frames import Argument, integers
from ...evaluation.library import bind, group, unpacked, whole_number
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Group, Value, gather, gather_each, if_known
from ...syntax.nodes import Keyword
from ..cute import algebra
from ..cute.strided import Composed, Nested, Strided, checked_swizzle, printed
from .parameters import MOJO_SWIZZLES
from .tensors import Stored, Tensor, as_layout

_LINE_BYTES = 128  # Of the 32 banks.
_GPU_VECTOR_BYTES = 16


def _nested(argument: Argument) -> Nested:
    found: Nested = unpacked(argument, "a whole number or an IntTuple", whole_number)
    return found


def _int_tuple(use: Use) -> Value:
    """One of a single number is that number."""
    made = group(use)
    return made.items[0] if len(made.items) == 1 and isinstance(made.items[0], int) else made


def _layout(use: Use) -> Stored:
    bound = bind(use, ["shape"], ["stride"])
    halves = gather(partial(_nested, bound[half]) for half in ("shape", "stride") if half in bound)
    return Stored(Strided(*halves) if halves[1:] else Strided.compact(halves[0]))


def _major(rightmost: bool, use: Use) -> Stored:
    lengths = tuple(gather(partial(_nested, argument) for argument in use.arguments))
    return Stored(Strided.compact(lengths[0] if len(lengths) == 1 else lengths, rightmost))


def _dense(argument: Argument) -> Strided:
    block = as_layout(argument)
    if block.cosize != block.size:
        raise argument.node.error("a product is read only for a block without gaps, where Mojo's is CuTe's")
    return block


def _of_two(
    operation: Callable[[Strided, Strided], Strided], first: Callable[[Argument], Strided], use: Use
) -> Stored:
    one, other = use.take(2)
    return Stored(operation(*gather((partial(first, one), partial(as_layout, other)))))


def _tilers(argument: Argument) -> Strided | tuple[Strided, ...]:
    """One layout, or a list with one for each mode."""
    if isinstance(value := argument.value(), Group):
        return tuple(gather(partial(as_layout, argument.holding(item)) for item in value.items))
    return as_layout(argument)


def _logical_divide(use: Use) -> Stored:
    whole, tiler = use.take(2)
    return Stored(algebra.logical_divide(*gather_each(partial(as_layout, whole), partial(_tilers, tiler))))


def _zipped_divide(use: Use) -> Stored:
    """Unlike CuTe's, it divides mode by mode, and takes only the tiler's shape."""
    whole, given = use.take(2)
    layout, tiler = gather_each(partial(as_layout, whole), partial(_tilers, given))
    shape = tuple(one.shape for one in tiler) if isinstance(tiler, tuple) else tiler.shape
    divided = algebra.zipped_divide(layout, cast(algebra.Tiler, shape))
    if divided.size != layout.size:
        raise given.node.error(f"tiles of {printed(shape)} do not divide {layout} evenly")
    return Stored(divided)


def _tile_list(use: Use) -> Group:
    return Group(tuple(Stored(Strided(length, 1)) for length in integers(use.arguments)))


def _tile_to_shape(use: Use) -> Stored:
    bound = bind(use, ["tile", "target_shape"], ["order"])
    others = (partial(_nested, bound[name]) for name in ("target_shape", "order") if name in bound)
    return Stored(algebra.tile_to_shape(*gather_each(partial(_dense, bound["tile"]), *others)))


def _complement(use: Use) -> Stored:
    bound = bind(use, ["layout"], ["size"])
    return Stored(
        algebra.complement(as_layout(bound["layout"]), bound["size"].integer() if "size" in bound else 1)
    )


def _ordered(use: Use) -> Stored:
    bound = bind(use, ["shape", "order"])
    return Stored(algebra.ordered(*gather(partial(_nested, bound[name]) for name in ("shape", "order"))))


def _swizzle(use: Use) -> Stored:
    bound = bind(use, ["bits", "base", "shift"])
    return Stored(checked_swizzle(*integers(bound[name] for name in ("bits", "base", "shift"))))


def _floor_log2(number: int) -> int:
    if number < 1:
        raise LayoutError(f"a size here is 1 or more, not {number}")
    return log2(number)


def _bytes(dtype: Argument) -> int:
    return dtype.dtype().size_bytes


def _mode(mode: Argument) -> int:
    """The bits that a TensorMapSwizzle changes."""
    return MOJO_SWIZZLES.index(mode.choice(MOJO_SWIZZLES))


def _make_swizzle(use: Use) -> Stored:
    if len(use.arguments) == 2:
        bound = bind(use, ["dtype", "mode"])
        size, bits = gather((partial(_bytes, bound["dtype"]), partial(_mode, bound["mode"])))
        return Stored(Swizzle(bits, log2(_GPU_VECTOR_BYTES // size), 3), bound["dtype"].dtype().name)
    names = ["num_rows", "row_size", "access_size"]
    rows, row, access = map(_floor_log2, integers(map(bind(use, names).__getitem__, names)))
    if row <= access:
        raise LayoutError("Mojo needs a row_size of at least twice the access_size")
    return Stored(checked_swizzle(rows, access, row - access))


def _ldmatrix_swizzle(use: Use) -> Stored:
    bound = bind(use, ["dtype", "row_size"], ["log2_vector_width"])
    size, row, *base = gather_each(
        partial(_bytes, bound["dtype"]),
        *(bound[name].integer for name in ("row_size", "log2_vector_width") if name in bound),
    )
    if row * size < _GPU_VECTOR_BYTES or (row * size % _LINE_BYTES and _LINE_BYTES % (row * size)):
        raise LayoutError("a row must have 16, 32 or 64 bytes, or a multiple of 128")
    vectors = row * size // _GPU_VECTOR_BYTES
    if vectors > 8:
        use.evaluator.note(
            "This swizzle depends on the target's SIMD width, which is taken as a GPU's 16 bytes."
        )
    swizzle = checked_swizzle(
        _floor_log2(min(vectors, 8)), base[0] if base else 0, _floor_log2(max(vectors, 8))
    )
    if not swizzle.base:
        use.evaluator.note(
            f"Here {swizzle} counts elements. Where Mojo applies it to the numbers of 16-byte vectors, "
            f"give log2_vector_width={log2(_GPU_VECTOR_BYTES // size)} for the elements' places."
        )
    return Stored(swizzle, bound["dtype"].dtype().name)


def _composed(use: Use) -> Stored:
    layout, outer = use.take(2)
    swizzle = outer.of(Stored, "encoding", "a swizzle")
    if not isinstance(swizzle.function, Swizzle):
        raise outer.node.error("a swizzle must stand here")
    return Stored(Composed(swizzle.function, 0, as_layout(layout)), swizzle.dtype)


def _mma_tile(names: list[str], is_k_major: bool, use: Use) -> Stored:
    """Atoms of 8 lines that are as long as the swizzle spans."""
    bound = bind(use, ["dtype", *names], ["swizzle_mode"])
    mode = partial(_mode, bound["swizzle_mode"]) if "swizzle_mode" in bound else lambda: 0
    size, bits, *lengths = gather_each(
        partial(_bytes, bound["dtype"]), mode, *(bound[name].integer for name in names)
    )
    line, way = (_GPU_VECTOR_BYTES << bits) // size, 1 if is_k_major else -1
    layout = algebra.tile_to_shape(Strided((8, line), (line, 1)), tuple(lengths[::way]))
    if bits:
        use.evaluator.note(
            "This layout has no swizzle in it. For the one that TMA adds, write "
            "ComposedLayout(layout, make_swizzle[dtype, mode]())."
        )
    return Stored(Strided.of(layout.modes[::way]), bound["dtype"].dtype().name)


@dataclass(frozen=True)
class _LayoutType(Builtin):
    def member(self, word: str) -> Value | None:
        return _MAJORS.get(word)


@dataclass(frozen=True, kw_only=True)
class TensorType(Builtin):
    """Calling it gives the tensor, and so does `stack_allocation`."""

    tensor: Tensor

    def member(self, word: str) -> Value | None:
        return self.tensor.member(word)


def _tensor_type(use: Use) -> TensorType:
    """Of LayoutTensor's parameters, only the element type and the layout matter."""
    given = {at: one for at, one in enumerate(use.arguments) if not isinstance(one.node, Keyword)}
    named = {
        one.node.name: one.sibling(one.node.value) for one in use.arguments if isinstance(one.node, Keyword)
    }
    first = min(given, default=0)
    dtype, layout = named.get("dtype", given.get(first)), named.get("layout", given.get(first + 1))
    if layout is None:
        raise LayoutError("a LayoutTensor takes its element type and then its layout")
    if "element_layout" in named:
        raise named["element_layout"].node.error("element_layout is not read; use vectorize")
    strided, known = as_layout(layout), dtype and if_known(dtype.value)
    tensor = Tensor(strided, known.name if isinstance(known, DType) else None, strided.mode_sizes)
    return TensorType(lambda _: tensor, tensor=tensor)


_MAJORS = {"row_major": Builtin(partial(_major, True)), "col_major": Builtin(partial(_major, False))}
# The names whose use is a layout, a swizzle or a tensor.
MAKERS: dict[str, Value] = {
    **_MAJORS,
    "Layout": _LayoutType(_layout),
    "LayoutTensor": Builtin(_tensor_type),
    "make_layout": Builtin(
        lambda use: Stored(Strided.of(gather(partial(as_layout, one) for one in use.arguments)))
    ),
    "make_ordered_layout": Builtin(_ordered),
    "tile_to_shape": Builtin(_tile_to_shape),
    "blocked_product": Builtin(partial(_of_two, algebra.blocked_product, _dense)),
    "logical_product": Builtin(partial(_of_two, algebra.logical_product, _dense)),
    "logical_divide": Builtin(_logical_divide),
    "zipped_divide": Builtin(_zipped_divide),
    "composition": Builtin(partial(_of_two, algebra.composition, as_layout)),
    "complement": Builtin(_complement),
    "coalesce": Builtin(lambda use: Stored(algebra.coalesce(as_layout(use.take(1)[0])))),
    "tile_layout_k_major": Builtin(partial(_mma_tile, ["BM", "BK"], True)),
    "tile_layout_mn_major": Builtin(partial(_mma_tile, ["mn_dim", "k_dim"], False)),
    "Swizzle": Builtin(_swizzle),
    "make_swizzle": Builtin(_make_swizzle),
    "make_ldmatrix_swizzle": Builtin(_ldmatrix_swizzle),
    "ComposedLayout": Builtin(_composed),
    "materialize": Builtin(lambda use: use.take(1)[0].value()),
}
NAMES: dict[str, Value] = {
    **MAKERS,
    "IntTuple": Builtin(_int_tuple),
    "MakeLayoutList": Builtin(group),
    "MakeTileLayoutList": Builtin(_tile_list),
}
