"""The builtins that write a layout down, or take one apart."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ...core.dtypes import dtype_named
from ...core.errors import LayoutError
from ...core.memory import Swizzle
from ...core.wording import plural
from ...evaluation.frames import Argument, integers
from ...evaluation.library import bind, group, grouped
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Group, Pending, Unknown, Value, gather, if_known
from ...syntax.printed import BASIS, CHAIN, POINTER, PRINTED, RUN_TIME
from . import algebra, operations, tensor_calls
from .strided import Basis, Composed, Nested, Strided, checked_swizzle, nested_like, period_of, size, wrapped
from .tensor_arguments import as_tensor, is_tensor, tensor_over
from .tensors import COORDINATES, SHARED, TMEM, Pointer, Tensor
from .terms import LEFT, RIGHT, Term, as_extents, as_nested, as_shaped, as_strided, as_term, laid_out
from .tiled import ThreadSlice, TiledCopy, TiledMma


def _pointer(use: Use) -> Pointer:
    """As printed: smem_ptr[16b](0x7f00), or with no address space ptr[16b](0x7f00)."""
    space = use.node.tokens[use.node.span.start].partition("_")[0]
    return Pointer.of_bits(space, *integers(use.arguments))


def _basis(use: Use) -> Basis:
    scale, *axis = integers(use.arguments)
    return Basis(scale, tuple(axis[::-1]))


def _scaled_basis(use: Use) -> Value:
    """ScaledBasis<scale, axis...>, whose scale may be another."""
    scale, *axis = use.take(1, template=True, most=9)
    inner = scale.value() if isinstance(scale.value(), Basis) else Basis(scale.integer(), ())
    return Basis(inner.scale, (*integers(axis), *inner.axis))


def _layout(use: Use) -> Term:
    given = use.arguments or use.template
    if given and isinstance(if_known(given[0].value), Term):
        is_printed = not given[1:] and not use.arguments  # FlyDSL prints Layout<(4,8):(8,1)>.
        modes = gather(partial(_unswizzled, argument) for argument in given)
        return Term(modes[0] if is_printed else Strided.of(modes))
    bound = bind(use, ["shape"], ["stride"])
    return Term(laid_out(bound["shape"], bound.get("stride")))


def _unswizzled(argument: Argument) -> Strided:
    function = argument.of(Term, "type", "a CuTe layout").function
    return function if isinstance(function, Strided) else as_strided(argument)


def _ordered(use: Use) -> Term:
    bound = bind(use, ["shape", "order"])
    shape, major = as_nested(bound["shape"]), bound["order"].value()
    if major in (LEFT, RIGHT):
        return Term(Strided.compact(shape, rightmost=major == RIGHT))
    return Term(algebra.ordered(shape, as_nested(bound["order"])))


def _swizzle(use: Use) -> Term:
    bound = bind(use, ["b", "m"], ["s"])
    bits, base, *shift = integers(bound[name] for name in "bms" if name in bound)
    return Term(checked_swizzle(bits, base, *shift or [bits]))


def composed(outer: Argument, middle: Argument, inner: Argument) -> Term:
    swizzle, layout, between = as_term(outer).function, as_shaped(inner), middle.value()
    if not isinstance(swizzle, Swizzle):
        raise outer.node.error("only a swizzle can stand before the offset of a composed layout")
    if not isinstance(between, Pointer):
        return Term(Composed(swizzle, middle.integer(), layout))
    bits = middle.holding(between.dtype).dtype().bits
    start = between.address % period_of(swizzle) if swizzle.bits else 0
    if start:
        middle.evaluator.note(
            f"The pointer lies {plural(start, 'byte')} into the swizzle's pattern, where offsets start."
        )
    return Term(Composed(swizzle, start * 8 // bits, layout, bits), space=between.space)


def _composed_layout(use: Use) -> Term:
    bound = bind(use, ["inner", "offset", "outer"])
    return composed(bound["inner"], bound["offset"], bound["outer"])


def _chain(use: Use) -> Term | Tensor:
    """`a o b o c`, from the right."""
    links = list(use.arguments)
    use.evaluator.spend(50 * len(links))
    while len(links) > 1:
        inner, before = links.pop(), links.pop()
        if (
            not links
            and isinstance(pointer := before.value(), Pointer)
            and pointer.space in (TMEM, COORDINATES)
        ):
            return tensor_over(pointer, as_term(inner))
        if isinstance(before.value(), Pointer | int) and links:
            result = composed(links.pop(), before, inner)
        elif isinstance(pointer := before.value(), Pointer):
            container = dtype_named(str(pointer.dtype))
            result = replace(as_term(inner), dtype=container.name if container else None, space=pointer.space)
        else:
            result = operations.compose(use, before, inner)
        links.append(Argument(use.node, use.frame, use.evaluator, result))
    return as_term(links[0])


def _position_independent(use: Use) -> Term:
    term = as_term(use.take(1)[0])
    if not isinstance(term.function, Composed):
        return term
    moved = Composed(term.function.on_elements, term.function.offset, term.function.layout)
    return Term(moved, term.dtype, space=term.space)


def _parts(value: Value) -> list[Value]:
    if isinstance(value, Term):
        return [value.rearranged(mode) for mode in value.strided.modes]
    return list(value.items) if isinstance(value, Group) else [value]


def _joined(whole: Value, parts: Sequence[Value]) -> Value:
    """Parts put together as the kind of thing that `whole` is."""
    if not isinstance(whole, Term):
        return Group(tuple(parts))
    if not all(isinstance(part, Term) for part in parts):
        raise LayoutError("only layouts can be the modes of a layout")
    return whole.rearranged(Strided.of(part.strided for part in parts))


def _known(argument: Argument) -> Value:
    value = argument.value()
    if is_tensor(value):
        return tensor_calls.member(value, "layout")
    if isinstance(value, ThreadSlice | TiledMma | TiledCopy):  # Its size is its threads'.
        tiled = value.tiled if isinstance(value, ThreadSlice) else value
        return Term(tiled.threads if isinstance(tiled, TiledMma) else tiled.layout.modes[0])
    return argument.of((Term, Group, int), "type", "a layout or a shape")


def _part(parts: Sequence[Value], index: int) -> Value:
    if not -len(parts) <= index < len(parts):
        raise LayoutError(f"there is no mode {index} among {len(parts)}; they count from 0")
    return parts[index]


def _indices(use: Use) -> tuple[Value, list[int]]:
    """What `f<1, 0>(x)` or `f(x, mode=[1, 0])` is applied to, and its numbers."""
    bound = bind(use, ["input"], ["mode"])
    path = wrapped(as_nested(bound["mode"])) if "mode" in bound else integers(use.template)
    value, tensor = _known(bound["input"]), bound["input"].value()
    indices = [size(index) for index in path]
    if isinstance(tensor, Tensor) and tensor.lacks and indices and indices[0] >= len(tensor.layout.modes):
        raise tensor.lacks.missing()  # It has only the modes that its slices and tiles have shown.
    return value, indices


def _at_mode(finish: Callable[[Argument], Value], use: Use) -> Value:
    value, path = _indices(use)
    for index in path:
        if isinstance(value, Unknown):
            raise value.missing("number")
        value = _part(_parts(value), index)
        if isinstance(value, Pending):
            raise value.missing()
    return finish(Argument(use.node, use.frame, use.evaluator, value))


def _shape(argument: Argument) -> Nested:
    value = argument.value()
    return value.strided.shape if isinstance(value, Term) else as_extents(argument)


def _select(use: Use) -> Value:
    value, indices = _indices(use)
    return _joined(value, [_part(_parts(value), index) for index in indices])


def _range(use: Use) -> tuple[Value, list[Value], int, int]:
    bound = bind(use, ["input"], ["begin", "end"])
    value = _known(bound.pop("input"))
    if "end" in bound and "begin" not in bound:
        raise LayoutError("this gives the end of a range of modes; give its begin too")
    parts, ends = _parts(value), integers([*use.template, *(bound[name] for name in sorted(bound))])
    begin, end = [*ends, len(parts)][:2] if ends else (0, 0)
    end += len(parts) + 1 if end == -1 and use.template else len(parts) if end < 0 else 0
    if not 0 <= begin < end <= len(parts):
        raise LayoutError(f"this needs a range of modes within 0 to {len(parts)}")
    return value, parts, begin, end


def _take(use: Use) -> Value:
    value, parts, begin, end = _range(use)
    return _joined(value, parts[begin:end])


def _group(use: Use) -> Value:
    value, parts, begin, end = _range(use)
    return _joined(value, [*parts[:begin], _joined(value, parts[begin:end]), *parts[end:]])


def _extended(front: bool, use: Use) -> Value:
    bound = bind(use, ["input"], ["elem", "up_to_rank"])
    value = _known(bound["input"])
    new = bound["elem"].value() if "elem" in bound else Term(algebra.UNIT)
    ranks = integers([*use.template, *([bound["up_to_rank"]] if "up_to_rank" in bound else [])])
    more = [new] * (min(ranks[0], 64) - len(_parts(value)) if ranks else 1)
    return _joined(value, more + _parts(value) if front else _parts(value) + more) if more else value


def _flatten(use: Use) -> Value:
    def flat(value: Value) -> list[Value]:
        nests = (
            isinstance(value.strided.shape, tuple) if isinstance(value, Term) else isinstance(value, Group)
        )
        return [leaf for part in _parts(value) for leaf in flat(part)] if nests else [value]

    value = _known(use.take(1)[0])
    return value if flat(value) == [value] else _joined(value, flat(value))


def _filter_zeros(use: Use) -> Term:
    term = as_term(use.take(1)[0])
    layout = term.strided
    lengths = (length if step else 1 for length, step in layout.pairs)
    return term.rearranged(Strided(nested_like(layout.shape, lengths), layout.stride))


def _of_tensors(builtin: Builtin) -> Builtin:
    """An operation that only regroups a layout's modes, for a tensor too."""

    def run(use: Use) -> Value:
        given = use.arguments[0] if use.arguments else None
        if given is None or not is_tensor(if_known(given.value)):
            return builtin.run(use)

        def regrouped(layout: Strided) -> Strided:
            arguments = (given.holding(Term(layout)), *use.arguments[1:])
            result: Strided = builtin.run(replace(use, arguments=arguments)).strided
            return result

        return as_tensor(given).viewed(regrouped)

    return Builtin(run)


def _query(finish: Callable[[Argument], Value]) -> Builtin:
    return Builtin(partial(_at_mode, finish))


# Those whose use is always a layout.
MAKERS: dict[str, Value] = {
    PRINTED: Builtin(_layout),
    CHAIN: Builtin(_chain),
    "Layout": Builtin(_layout, called=False, constructs=True),
    "make_layout": Builtin(_layout),
    "make_ordered_layout": Builtin(_ordered),
    "make_identity_layout": Builtin(lambda use: Term(Strided.identity(as_extents(use.take(1)[0])))),
    **dict.fromkeys(("Swizzle", "Sw", "S"), Builtin(_swizzle, called=False, constructs=True)),
    "make_swizzle": Builtin(_swizzle),
    "ComposedLayout": Builtin(_composed_layout, called=False),
    "make_composed_layout": Builtin(_composed_layout),
    "as_position_independent_swizzle_layout": Builtin(_position_independent),
    "get_nonswizzle_portion": Builtin(lambda use: Term(as_term(use.take(1)[0]).strided)),
    "filter_zeros": Builtin(_filter_zeros),
}
# Those that give a layout for a layout, and a shape for a shape.
SURGERY: dict[str, Value] = {
    **dict.fromkeys(("get", "layout"), _query(Argument.value)),
    "tensor": _of_tensors(_query(Argument.value)),
    "select": _of_tensors(Builtin(_select)),
    "take": _of_tensors(Builtin(_take)),
    **dict.fromkeys(("group", "group_modes"), _of_tensors(Builtin(_group))),
    "append": Builtin(partial(_extended, False)),
    "prepend": Builtin(partial(_extended, True)),
    "flatten": _of_tensors(Builtin(_flatten)),
}
OTHERS: dict[str, Value] = {
    POINTER: Builtin(_pointer),
    BASIS: Builtin(_basis),
    RUN_TIME: Builtin(lambda use: Pending()),
    "E": Builtin(lambda use: Basis(1, tuple(integers(use.template))), called=False),
    "ScaledBasis": Builtin(_scaled_basis, called=False),
    "ArithTuple": Builtin(lambda use: tensor_calls.origin_at(use.take(1, most=8)[0].holding(group(use)))),
    "smem_ptr_flag_bits": Builtin(
        lambda use: Pointer.of_bits(SHARED, *integers(use.take(1, True))), called=False
    ),
    "smem_ptr_flag": Pointer.of_bits(SHARED, 1),
    **dict.fromkeys(("LayoutLeft", "GenColMajor"), LEFT),
    **dict.fromkeys(("LayoutRight", "GenRowMajor"), RIGHT),
    "shape": _query(lambda found: grouped(_shape(found))),
    "stride": _query(lambda found: grouped(_unswizzled(found).stride)),
    "size": _query(lambda found: size(_shape(found))),
    "product": _query(lambda found: size(_shape(found))),
    "product_each": _query(lambda found: grouped(tuple(map(size, wrapped(_shape(found)))))),
    "rank": _query(lambda found: len(_parts(found.value()))),
    "cosize": _query(lambda found: as_term(found).strided.cosize),
    "cosize_v": Builtin(lambda use: as_term(use.take(1, template=True)[0]).strided.cosize, called=False),
}
