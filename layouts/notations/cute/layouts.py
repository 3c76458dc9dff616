"""The builtins that write a layout down, or take one apart."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...core.dtypes import DType, dtype_named
from ...core.errors import LayoutError
from ...core.memory import Swizzle
from ...core.wording import plural
from ...evaluation.frames import Argument, integers
from ...evaluation.library import bind, grouped
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Group, Object, Tag, Unknown, Value, gather
from ...syntax.printed import CHAIN, POINTER, PRINTED
from . import algebra, operations
from .strided import Composed, Nested, Strided, checked_swizzle, nested_like, size, wrapped
from .terms import Term, as_nested, as_shaped, as_strided, as_term

LEFT, RIGHT = Tag("LayoutLeft"), Tag("LayoutRight")
_SWIZZLE_BITS = {"INTER": 0, "SW32": 1, "SW64": 2, "SW128": 3}


@dataclass(frozen=True)
class Pointer(Object):
    """A pointer, or the flag that stands for one in a layout."""

    bits: int
    address: int = 0
    space: str = "smem"
    noun = "a pointer"


def _pointer(use: Use) -> Pointer:
    """As printed: smem_ptr[16b](0x7f00), or with no address space ptr[16b](0x7f00)."""
    bits, address = integers(use.arguments)
    return Pointer(bits, address, use.node.tokens[use.node.span.start].partition("_")[0])


def _layout(use: Use) -> Term:
    given = use.arguments or use.template
    if given and isinstance(given[0].value(), Term):
        return Term(Strided.of(gather(partial(as_strided, argument) for argument in given)))
    bound = bind(use, ["shape"], ["stride"])
    major = bound["stride"].value() if "stride" in bound else LEFT
    if major in (LEFT, RIGHT):
        return Term(Strided.compact(as_nested(bound["shape"]), rightmost=major == RIGHT))
    return Term(Strided(*gather(partial(as_nested, bound[half]) for half in ("shape", "stride"))))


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


def _composed(outer: Argument, middle: Argument, inner: Argument) -> Term:
    swizzle, layout, between = as_term(outer).function, as_shaped(inner), middle.value()
    if not isinstance(swizzle, Swizzle):
        raise outer.node.error("only a swizzle can stand before the offset of a composed layout")
    if not isinstance(between, Pointer):
        return Term(Composed(swizzle, middle.integer(), layout))
    if between.bits < 1:
        raise middle.node.error("the elements behind a pointer are at least 1 bit wide")
    start = between.address % (1 << (swizzle.bits + swizzle.base + abs(swizzle.shift))) if swizzle.bits else 0
    if start:
        middle.evaluator.note(
            f"The pointer lies {plural(start, 'byte')} into the swizzle's pattern, where offsets start."
        )
    return Term(Composed(swizzle, start * 8 // between.bits, layout, between.bits), space=between.space)


def _composed_layout(use: Use) -> Term:
    bound = bind(use, ["inner", "offset", "outer"])
    return _composed(bound["inner"], bound["offset"], bound["outer"])


def _chain(use: Use) -> Term:
    """`a o b o c`, from the right."""
    links = list(use.arguments)
    use.evaluator.spend(50 * len(links))
    while len(links) > 1:
        inner, before = links.pop(), links.pop()
        if isinstance(before.value(), Pointer | int) and links:
            result = _composed(links.pop(), before, inner)
        elif isinstance(pointer := before.value(), Pointer):
            container = dtype_named(f"u{pointer.bits}")
            result = replace(as_term(inner), dtype=container.name if container else None, space=pointer.space)
        else:
            result = operations.compose(use, before, inner)
        links.append(Argument(use.node, use.frame, use.evaluator, result))
    return as_term(links[0])


def _shared_atom(kind: str, dtype: DType) -> Term:
    """GMMA's and UMMA's atoms: 8 rows of 16 << B bytes, or for SW128_32B 4 rows of 128."""
    major, width = kind.split("_", 1)
    swizzle = Swizzle(2, 5, 2) if width == "SW128_32B" else Swizzle(_SWIZZLE_BITS[width], 4, 3)
    rows, run = (4, 1024) if width == "SW128_32B" else (8, 128 << swizzle.bits)
    run //= dtype.bits
    layout = Strided((rows, run), (run, 1)) if major == "K" else Strided((run, rows), (1, run))
    return Term(Composed(swizzle, 0, layout, dtype.bits), dtype.name, space="smem")


ATOM_KINDS = (*(f"{major}_{width}" for major in ("K", "MN") for width in _SWIZZLE_BITS), "MN_SW128_32B")


def _named_atom(kind: str, use: Use) -> Term:
    return _shared_atom(kind, use.take(1, template=True)[0].dtype())


def _atom_by_major(width: str, use: Use) -> Term:
    dtype, major = use.take(2, template=True)
    return _shared_atom(f"{major.choice(('K', 'MN'))}_{width}", dtype.dtype())


def _atom_by_kind(use: Use) -> Term:
    bound = bind(use, ["kind", "element_type"])
    return _shared_atom(bound["kind"].choice(ATOM_KINDS), bound["element_type"].dtype())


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
    return argument.of((Term, Group, int), "type", "a layout or a shape")


def _part(parts: Sequence[Value], index: int) -> Value:
    if not -len(parts) <= index < len(parts):
        raise LayoutError(f"there is no mode {index} among {len(parts)}; they count from 0")
    return parts[index]


def _indices(use: Use) -> tuple[Value, list[int]]:
    """What `f<1, 0>(x)` or `f(x, mode=[1, 0])` is applied to, and its numbers."""
    bound = bind(use, ["input"], ["mode"])
    path = wrapped(as_nested(bound["mode"])) if "mode" in bound else integers(use.template)
    return _known(bound["input"]), [size(index) for index in path]


def _at_mode(finish: Callable[[Argument], Value], use: Use) -> Value:
    value, path = _indices(use)
    for index in path:
        if isinstance(value, Unknown):
            raise value.missing("number")
        value = _part(_parts(value), index)
    return finish(Argument(use.node, use.frame, use.evaluator, value))


def _shape(argument: Argument) -> Nested:
    value = argument.value()
    return value.strided.shape if isinstance(value, Term) else as_nested(argument)


def _select(use: Use) -> Value:
    value, indices = _indices(use)
    return _joined(value, [_part(_parts(value), index) for index in indices])


def _range(use: Use) -> tuple[Value, list[Value], int, int]:
    bound = bind(use, ["input"], ["begin", "end"])
    value = _known(bound.pop("input"))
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


def _query(finish: Callable[[Argument], Value]) -> Value:
    return Builtin(partial(_at_mode, finish))


# Those whose use is always a layout.
MAKERS: dict[str, Value] = {
    PRINTED: Builtin(_layout),
    CHAIN: Builtin(_chain),
    "Layout": Builtin(_layout, called=False, constructs=True),
    "make_layout": Builtin(_layout),
    "make_ordered_layout": Builtin(_ordered),
    **dict.fromkeys(("Swizzle", "Sw", "S"), Builtin(_swizzle, called=False, constructs=True)),
    "make_swizzle": Builtin(_swizzle),
    "ComposedLayout": Builtin(_composed_layout, called=False),
    "make_composed_layout": Builtin(_composed_layout),
    **{f"Layout_{kind}_Atom": Builtin(partial(_named_atom, kind), called=False) for kind in ATOM_KINDS},
    **{f"Layout_{w}_Atom": Builtin(partial(_atom_by_major, w), called=False) for w in _SWIZZLE_BITS},
    "make_smem_layout_atom": Builtin(_atom_by_kind),
    "as_position_independent_swizzle_layout": Builtin(_position_independent),
    "get_nonswizzle_portion": Builtin(lambda use: Term(as_term(use.take(1)[0]).strided)),
    "filter_zeros": Builtin(_filter_zeros),
}
# Those that give a layout for a layout, and a shape for a shape.
SURGERY: dict[str, Value] = {
    **dict.fromkeys(("get", "layout"), _query(Argument.value)),
    "select": Builtin(_select),
    "take": Builtin(_take),
    **dict.fromkeys(("group", "group_modes"), Builtin(_group)),
    "append": Builtin(partial(_extended, False)),
    "prepend": Builtin(partial(_extended, True)),
    "flatten": Builtin(_flatten),
}
OTHERS: dict[str, Value] = {
    POINTER: Builtin(_pointer),
    "smem_ptr_flag_bits": Builtin(lambda use: Pointer(integers(use.take(1, template=True))[0]), called=False),
    "smem_ptr_flag": Pointer(1),
    **dict.fromkeys(("LayoutLeft", "GenColMajor"), LEFT),
    **dict.fromkeys(("LayoutRight", "GenRowMajor"), RIGHT),
    "shape": _query(lambda found: grouped(_shape(found))),
    "stride": _query(lambda found: grouped(as_strided(found).stride)),
    "size": _query(lambda found: size(_shape(found))),
    "product": _query(lambda found: size(_shape(found))),
    "product_each": _query(lambda found: grouped(tuple(map(size, wrapped(_shape(found)))))),
    "rank": _query(lambda found: len(_parts(found.value()))),
    "cosize": _query(lambda found: as_term(found).strided.cosize),
}
