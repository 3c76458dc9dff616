"""The builtins that make a tensor, and those that cut a tile or a slice from one."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.dtypes import DType
from ...core.errors import LayoutError, MissingSymbols
from ...core.memory import count_distinct
from ...evaluation.frames import Argument
from ...evaluation.library import bind, grouped
from ...evaluation.objects import Builtin, Use
from ...evaluation.scopes import frame_at
from ...evaluation.values import Group, Pending, Unsupported, Value, if_known
from ...syntax.nodes import Name
from . import algebra, operations, partitions, slicing
from .slicing import Coord, as_coord
from .strided import Composed, Strided, pending_in, period_of, size
from .tensor_arguments import Unshaped, as_pointer, as_tensor, is_tensor, tensor_over, with_swizzle
from .tensors import COORDINATES, GLOBAL, REGISTERS, SHARED, TMEM, Holding, Pointer, Tensor, known_part
from .terms import Term, as_extents, as_tiler, laid_out

SPACES = {"smem": SHARED, "gmem": GLOBAL, "rmem": REGISTERS, "tmem": TMEM}


def _dtype(argument: Argument | None) -> DType | None:
    return if_known(argument.dtype) if argument else None


def _spaced(space: str, use: Use) -> Pointer:
    """make_smem_ptr and its kin."""
    pointer = as_pointer(use.arguments[0]) if use.arguments else Pointer()
    dtype = _dtype(use.template[0]) if use.template else pointer.dtype
    swizzle = use.arguments[1] if use.arguments[1:] else None
    return with_swizzle(replace(pointer, space=space, dtype=dtype), swizzle)


def _recast_pointer(use: Use) -> Pointer:
    """C++ keeps a pointer's swizzle, and the Python DSL replaces it."""
    bound = bind(use, ["ptr"], ["swizzle_", "dtype"])
    pointer, given = as_pointer(bound["ptr"]), use.template[0] if use.template else bound.get("dtype")
    if given and _dtype(given) != pointer.dtype:
        pointer = replace(
            pointer, dtype=_dtype(given), offset=(Pending(),) if pointer.offset else (), source=None
        )
    return pointer if use.template else with_swizzle(replace(pointer, swizzle=None), bound.get("swizzle_"))


def _made_pointer(use: Use) -> Pointer:
    bound = bind(use, ["dtype", "value"], ["mem_space", "assumed_align"])
    node = bound["mem_space"].node if "mem_space" in bound else None
    space = node.word if isinstance(node, Name) else ""
    return Pointer(SPACES.get(space, ""), _dtype(bound["dtype"]))


def _storage(use: Use) -> Pointer:
    """An array of shared storage, which stands for the pointer to its first element."""
    return Pointer(dtype=_dtype(use.take(1, template=True, most=3)[0]))


def moved(pointer: Pointer, by: Argument, sign: int) -> Pointer:
    count = as_coord(by)
    return replace(pointer, offset=(*pointer.offset, sign * count if isinstance(count, int) else Pending()))


def pointer_of(tensor: Tensor) -> Pointer:
    """What `.data()` gives. Under a layout's own swizzle, part of a slice's offset stays with the layout."""
    start = (Pending(),) if tensor.swizzled and tensor.is_sliced else tensor.start
    return replace(tensor.pointer, offset=(*tensor.pointer.offset, *start), source=tensor)


def _carried(source: Tensor, view: Tensor) -> Holding | None:
    """What the threads hold in another view of a partition's own data, where that can be told."""
    added = view.pointer.offset[len(pointer_of(source).offset) :]
    if source.holding is None or source.swizzled or view.swizzled:
        return None
    if view.layout == source.layout and (not added or source.pointer.space == TMEM):
        return source.holding  # In tensor memory an offset only chooses the columns.
    if source.layout.pending or view.layout.pending or pending_in(added) or source.layout.axes:
        return None
    old, new = source.layout.line(), view.layout.line() + known_part(added)
    if count_distinct(old) != len(old) or not np.isin(new, old).all():
        return None
    order = np.argsort(old)
    return source.holding.reordered(order[np.searchsorted(old[order], new)]).plain()


def viewing(pointer: Pointer, layout: Argument, stride: Argument | None = None) -> Tensor | Unshaped:
    """A tensor from a layout, or from a shape and perhaps a stride."""
    try:
        value = layout.value()
        term = value if isinstance(value, Term) else Term(laid_out(layout, stride))
    except MissingSymbols as missing:
        return Unshaped(pointer, missing)
    source = pointer.source
    tensor = tensor_over(replace(pointer, source=None), term, not layout.evaluator.program.is_python)
    if source and source.is_tiled and tensor.layout == source.layout:
        tensor = replace(tensor, is_tiled=True)
    if source and (holding := _carried(source, tensor)):
        return replace(tensor, holding=holding, by_thread=source.by_thread, zeros=source.zeros)
    return tensor


def _tensor(use: Use) -> Tensor | Unshaped:
    if use.template and use.arguments:  # make_tensor<T>(layout) owns its registers.
        return viewing(Pointer(REGISTERS, _dtype(use.template[0])), *use.take(1, most=2))
    bound = bind(use, ["iterator", "layout"], ["stride"])
    if isinstance(origin := if_known(bound["iterator"].value), Group):
        return viewing(origin_at(bound["iterator"].holding(origin)), bound["layout"])
    return viewing(as_pointer(bound["iterator"]), bound["layout"], bound.get("stride"))


def origin_at(coordinate: Argument) -> Pointer:
    """An identity tensor's pointer, which counts coordinates."""
    origin = as_extents(coordinate)
    return Pointer(COORDINATES, offset=tuple(slicing.terms_of(origin)))


def _registers(use: Use) -> Tensor | Unshaped:
    bound = bind(use, ["layout_or_shape", "dtype"])
    return viewing(Pointer(REGISTERS, _dtype(bound["dtype"])), bound["layout_or_shape"])


def _identity(use: Use) -> Tensor | Unshaped:
    try:
        return partitions.identity_tensor(as_extents(bind(use, ["shape"])["shape"]))
    except MissingSymbols as missing:
        like = re.fullmatch(r"(\w+)(?:\.layout)?\.shape", ",".join(missing.names))  # Another tensor's shape.
        return Unshaped(Pointer(COORDINATES), missing, like[1] if like else "")


def _allocated(use: Use) -> Tensor | Unshaped:
    """SmemAllocator's allocate_tensor."""
    bound = bind(use, ["element_type", "layout"], ["byte_alignment", "swizzle"])
    return viewing(
        with_swizzle(Pointer(SHARED, _dtype(bound["element_type"])), bound.get("swizzle")), bound["layout"]
    )


def _from_storage(use: Use) -> Tensor | Unshaped:
    """`storage.field.get_tensor(layout)`. The field's MemRange gives the type."""
    bound = bind(use, ["layout"], ["swizzle", "dtype"])
    dtype = _dtype(bound["dtype"]) if "dtype" in bound else if_known(partial(_field_type, use))
    return viewing(with_swizzle(Pointer(SHARED, dtype), bound.get("swizzle")), bound["layout"])


def _field_type(use: Use) -> DType | None:
    ev, tokens = use.evaluator, use.evaluator.tokens
    field = getattr(getattr(getattr(use.node, "callee", None), "owner", None), "word", "")
    found = set()
    for at in tokens.places.get(field, ()):
        frame = frame_at(ev.outline, ev.root, at) if tokens[at + 1] == ":" else None
        statement = frame.block.at(at) if frame else None
        if frame and statement and statement.span.start == at:
            ranges = [place + 1 for place in tokens.places_in("MemRange", statement.span)]
            given = tokens.split(tokens.inside(ranges[0])) if ranges and tokens[ranges[0]] == "[" else []
            found.add(ev.at(given[0], frame).dtype() if given else None)
    return found.pop() if len(found) == 1 else None


def _like(layout_for: Callable[[Strided], Strided], use: Use) -> Value:
    bound = bind(use, ["src"], ["dtype"])
    given, value = use.template[0] if use.template else bound.get("dtype"), bound["src"].value()
    if isinstance(value, Term) and given is None:
        return Term(layout_for(value.strided))
    tensor = as_tensor(bound["src"])
    dtype = _dtype(given) if given else tensor.pointer.dtype
    layout = Strided.compact(tensor.seen.shape) if tensor.layout.axes else layout_for(tensor.seen)
    return partitions.in_registers(tensor, layout, Pointer(dtype=dtype))


def _fragment_like(use: Use) -> Value:
    """The Python DSL keeps the order of a tensor's strides, also among an atom's values."""
    is_dsl = use.evaluator.program.is_python and use.arguments and is_tensor(if_known(use.arguments[0].value))
    return _like(partitions.layout_like if is_dsl else partitions.fragment_layout, use)


def _local_tile(use: Use) -> Tensor:
    bound = bind(use, ["input", "tiler", "coord"], ["proj"])
    tiler, coord = as_tiler(bound["tiler"]), as_coord(bound["coord"])
    if "proj" in bound:
        if isinstance(coord, Pending):
            raise coord.missing()
        if not (isinstance(tiler, tuple) and isinstance(coord, tuple)):
            raise LayoutError("with a projection, the tiler and the coordinate are tuples")
        projection = as_coord(bound["proj"])
        tiler, coord = slicing.diced(tiler, projection), slicing.diced(coord, projection)
    rank = max(len(part) if isinstance(part, tuple) else 1 for part in (tiler, coord))
    tiles = as_tensor(bound["input"], (None,) * rank).viewed(
        lambda layout: algebra.zipped_divide(layout, tiler)
    )
    inside, outside = (len(mode.modes) for mode in tiles.layout.modes)
    if isinstance(coord, tuple):
        coord += (None,) * (outside - len(coord))
    return replace(tiles[(None,) * inside, coord], is_tiled=True)


def slice_of(whole: Argument, coord: Coord) -> Value:
    """A tensor, a layout or a tuple at a coordinate."""
    value = if_known(whole.value)
    if isinstance(value, Group):
        return _slice_tuple(value, coord)
    if isinstance(value, Term) and not slicing.keeps_modes(coord):
        return _offset(value, coord)
    if isinstance(value, Term):
        part = tensor_over(Pointer(), value, keeps_flag=False)[coord]
        if not isinstance(value.function, Composed):
            return value.rearranged(part.layout)
        start = known_part(part.start) % period_of(value.function.on_elements)
        return replace(
            value, function=replace(value.function.over(part.layout), offset=start), made=None, tile=None
        )
    if not slicing.keeps_modes(coord):
        raise Unsupported("it is an element of a tensor")
    return as_tensor(whole, coord)[coord]


def _slice_tuple(value: Group, coord: Coord) -> Group:
    if not isinstance(coord, tuple) or len(coord) != len(value.items):
        raise LayoutError(f"the coordinate needs an entry for each of {len(value.items)}")
    parts = (
        _slice_tuple(item, entry).items if isinstance(entry, tuple) and isinstance(item, Group) else (item,)
        for item, entry in zip(value.items, coord, strict=True)
        if slicing.keeps_modes(entry)
    )
    return Group(tuple(item for part in parts for item in part))


def _offset(term: Term, coord: Coord) -> int:
    if slicing.unknown_indices(coord):
        raise Unsupported("it is a layout's offset at a run-time coordinate")
    offset = sum(map(size, slicing.sliced(term.strided, coord)[1]))
    form = term.function.form() if isinstance(term.function, Composed) else None
    return form.swizzled(form.start + offset) if form else offset


def _slice(use: Use) -> Value:
    bound = bind(use, ["src", "coord"])
    return slice_of(bound["src"], as_coord(bound["coord"]))


def _dice(use: Use) -> Group:
    """The Python DSL takes the tuple first, and C++ the projection."""
    whole, projection = use.take(2)[:: 1 if use.evaluator.program.is_python else -1]
    return Group(slicing.diced(whole.of(Group, "tuple", "a tuple").items, as_coord(projection)))


def _domain_offset(use: Use) -> Tensor | Unshaped:
    bound = bind(use, ["coord", "tensor"])
    coord = as_coord(bound["coord"])
    tensor = as_tensor(bound["tensor"], coord)
    terms = if_known(lambda: slicing.sliced(tensor.layout, coord)[1])
    zeros = (*tensor.zeros, *slicing.unknown_indices(coord))
    return replace(
        tensor, start=(*tensor.start, *([Pending()] if terms is None else terms)), zeros=zeros, holding=None
    )


def _recast(use: Use) -> Tensor:
    bound = bind(use, ["src"], [] if use.template else ["dtype"])
    tensor, dtype = as_tensor(bound["src"]), (use.template[0] if use.template else bound["dtype"]).dtype()
    if tensor.pointer.dtype is None:
        raise Unsupported("it recasts a tensor whose elements' type is not known")
    old = tensor.pointer.dtype.bits
    if old == dtype.bits:
        return replace(tensor, pointer=replace(tensor.pointer, dtype=dtype))
    if tensor.by_thread or tensor.holding:
        raise Unsupported("it changes the width of a partition's elements")
    terms = (*tensor.pointer.offset, *tensor.start)
    known, unknown = known_part(terms) * old // dtype.bits, pending_in(terms)
    start = (known, unknown) if unknown else (known,)
    swizzle = None if use.evaluator.program.is_python else tensor.pointer.swizzle
    pointer = replace(tensor.pointer, dtype=dtype, offset=(), swizzle=swizzle)
    return replace(tensor_over(pointer, operations.recast(tensor.term, old, dtype.bits)), start=start)


def _position_independent(use: Use) -> Tensor:
    tensor = as_tensor(use.take(1)[0])
    pointer = tensor.pointer
    if pointer.swizzle is None:
        return tensor
    if pointer.dtype is None or tensor.swizzled:
        raise Unsupported("it moves a swizzle whose elements' width is not known")
    swizzle = Composed(pointer.swizzle, 0, tensor.layout, pointer.dtype.bits).on_elements
    return replace(
        tensor, pointer=replace(pointer, swizzle=None), swizzled=Composed(swizzle, 0, tensor.layout)
    )


def member(owner: Tensor | Unshaped, word: str) -> Value | None:
    if word in ("value_type", "element_type"):
        return owner.pointer.dtype
    if word in ("data", "iterator", "begin"):
        return pointer_of(owner) if isinstance(owner, Tensor) else owner.pointer
    if isinstance(owner, Unshaped):
        raise owner.lacks
    if word in ("shape", "stride"):
        return grouped(getattr(owner.seen, word))
    if word in ("compose", "with_shape"):
        return Builtin(lambda use: owner.viewed(lambda layout: Term(layout).member(word).run(use).strided))  # type: ignore[union-attr]
    return layout_of(owner) if word == "layout" else None


def layout_of(tensor: Tensor) -> Term:
    """What `.layout()` gives. A slice's place under a swizzle is part of that."""
    if tensor.swizzled and tensor.by_thread:
        return Term(
            tensor.folded() or Strided(tensor.layout.shape, slicing.unknown_like(tensor.layout.shape))
        )
    if tensor.swizzled:
        return Term(replace(tensor.swizzled.over(tensor.layout), offset=known_part(tensor.start)))
    return Term(tensor.seen)


def pointer_member(pointer: Pointer, word: str) -> Value | None:
    if word == "get":
        return replace(pointer, swizzle=None)
    if word == "align":
        return Builtin(lambda use: pointer)
    return pointer if word in ("data", "begin") else None


# Those whose result is a new tensor.
MAKERS: dict[str, Value] = {
    "make_tensor": Builtin(_tensor),
    "make_identity_tensor": Builtin(_identity),
    **dict.fromkeys(("make_rmem_tensor", "make_fragment"), Builtin(_registers)),
}
# Those whose result is of the same sort as their first argument.
VIEWS: dict[str, Value] = {
    "local_tile": Builtin(_local_tile),
    "slice_": Builtin(_slice),
    "as_position_independent_swizzle_tensor": Builtin(_position_independent),
    **dict.fromkeys(("recast", "recast_tensor"), Builtin(_recast)),
}
LIKE: dict[str, Value] = {
    "make_fragment_like": Builtin(_fragment_like),
    **dict.fromkeys(
        ("make_tensor_like", "make_rmem_tensor_like"), Builtin(partial(_like, partitions.layout_like))
    ),
}
OTHERS: dict[str, Value] = {
    **{f"make_{word}_ptr": Builtin(partial(_spaced, space)) for word, space in SPACES.items()},
    **dict.fromkeys(("ArrayEngine", "array_aligned"), Builtin(_storage, called=False)),
    "recast_ptr": Builtin(_recast_pointer),
    "make_ptr": Builtin(_made_pointer),
    "make_inttuple_iter": Builtin(
        lambda use: origin_at(use.arguments[0].holding(slicing.joined(use.take(1, most=8))))
    ),
    "make_layout_like": Builtin(partial(_like, partitions.layout_like)),
    "domain_offset": Builtin(_domain_offset),
    "dice": Builtin(_dice),
}
# The members of objects that tilescope does not follow, such as a TMA atom or an allocator.
OF_ANY: dict[str, Value] = {
    "get_tma_tensor": Builtin(_identity),
    "allocate_tensor": Builtin(_allocated),
    "get_tensor": Builtin(_from_storage),
}
