"""The algebra's builtins. Each result remembers its operands, so that they can be drawn beside it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ...core.bits import is_power_of_two, log2
from ...core.errors import LayoutError
from ...core.memory import Swizzle
from ...evaluation.frames import Argument
from ...evaluation.library import bind, grouped
from ...evaluation.objects import Builtin, Use
from ...evaluation.values import Group, Value, gather, if_known
from . import algebra
from .algebra import Tiler
from .strided import Composed, Strided, coarser, wrapped
from .tensor_arguments import as_tensor, is_tensor
from .tensors import Tensor
from .terms import Derivation, Term, as_nested, as_order, as_shaped, as_strided, as_term, as_tiler, checked


def _layouts_in(role: str, value: Value) -> Iterator[tuple[str, Term]]:
    if isinstance(value, Term) and not isinstance(value.function, Swizzle):
        yield role, value
    elif isinstance(value, Group):
        for mode, item in enumerate(value.items):
            yield from _layouts_in(f"{role}, mode {mode}", item)


def _made(operation: str, use: Use, result: Term, *operands: Argument) -> Term:
    roles = zip("AB", operands, strict=False)
    found = tuple(pair for role, given in roles for pair in _layouts_in(role, given.value()))
    tiler = if_known(partial(as_tiler, operands[1])) if operands[1:] else None
    return replace(
        result, made=Derivation(operation, found, use.node.tokens.as_written(use.node.span), tiler)
    )


def _checked_value(argument: Argument) -> Value:
    value = argument.value()
    return checked(value) if isinstance(value, Term) else value


def compose(use: Use, outer: Argument, inner: Argument) -> Term:
    first, second = gather((partial(as_term, outer), partial(_checked_value, inner)))
    if isinstance(first.function, Swizzle):
        result = Term(Composed(first.function, 0, as_shaped(inner)))
    elif isinstance(second, Term) and not isinstance(second.function, Strided):
        raise inner.node.error("a swizzle can only be the first operand of a composition")
    else:
        result = first.rearranged(algebra.composition(first.strided, as_tiler(inner)))
    return _made("composition", use, result, outer, inner)


def _composition(use: Use) -> Term | Tensor:
    if len(use.arguments) == 3:
        swizzle, offset, layout = use.arguments
        composed = compose(use, swizzle, layout)
        if not isinstance(as_term(swizzle).function, Swizzle) or not isinstance(composed.function, Composed):
            raise swizzle.node.error("only a swizzle can stand before the offset of a composition")
        return replace(composed, function=replace(composed.function, offset=offset.integer()))
    bound = bind(use, ["lhs", "rhs"])
    if is_tensor(if_known(bound["lhs"].value)):
        return as_tensor(bound["lhs"]).viewed(
            lambda layout: algebra.composition(layout, as_tiler(bound["rhs"]))
        )
    return compose(use, bound["lhs"], bound["rhs"])


def _tiled(name: str, operation: algebra.Operation, names: tuple[str, str], use: Use) -> Term | Tensor:
    bound = bind(use, names)
    first, second = (bound[name] for name in names)
    if name.endswith("divide") and not isinstance(value := if_known(first.value), Term):
        tiler = as_tiler(second) if is_tensor(value) else if_known(partial(as_tiler, second))
        if is_tensor(value) or isinstance(tiler, tuple):  # What is not known may be a tensor too.
            tensor = as_tensor(first, (None,) * len(tiler) if isinstance(tiler, tuple) else None)
            return tensor.viewed(lambda layout: operation(layout, tiler))
    gather((partial(as_term, first), partial(as_tiler, second)))
    term = as_term(first)
    return _made(name, use, term.rearranged(operation(term.strided, as_tiler(second))), first, second)


def _paired(product: Callable[[Strided, Strided], Strided], block: Strided, grid: Tiler) -> Strided:
    if not isinstance(grid, Strided):
        raise LayoutError("this product takes two layouts; for a shape, write make_layout(shape)")
    return product(block, grid)


def _simplified(name: str, operation: algebra.Operation, use: Use) -> Term | Tensor:
    bound = bind(use, ["input"], ["target_profile"])
    profile = as_tiler(bound["target_profile"]) if "target_profile" in bound else 1
    if is_tensor(if_known(bound["input"].value)):
        tensor = as_tensor(bound["input"])
        holding = tensor.holding if name == "coalesce" else None  # `filter` drops values.
        return replace(tensor, layout=operation(tensor.layout, profile), holding=holding and holding.plain())
    term = as_term(bound["input"])
    return _made(name, use, term.rearranged(operation(term.strided, profile)), bound["input"])


def _complement(use: Use) -> Term:
    bound = bind(use, ["input"], ["cotarget"])
    layout, target = as_strided(bound["input"]), bound.get("cotarget")
    if target is not None and isinstance(target.value(), Term):
        result = algebra.complement(layout, as_term(target).strided.shape)
    else:
        result = algebra.complement(layout, None if target is None else as_nested(target))
    return _made("complement", use, Term(result), bound["input"])


def _inverse(name: str, operation: Callable[[Strided], Strided], use: Use) -> Term:
    given = bind(use, ["input"])["input"]
    return _made(name, use, Term(operation(as_strided(given))), given)


def _tile_to_shape(use: Use) -> Term:
    bound = bind(use, ["atom", "trg_shape"], ["order"])
    gather((partial(as_term, bound["atom"]), partial(as_nested, bound["trg_shape"])))
    term = as_term(bound["atom"])
    shape = as_nested(bound["trg_shape"])
    result = algebra.tile_to_shape(term.strided, shape, as_order(bound.get("order"), len(wrapped(shape))))
    if isinstance(term.function, Composed):  # A swizzled atom is repeated to fill a buffer.
        term = replace(term, space=term.space or "smem")
    return _made("tile_to_shape", use, term.rearranged(result), bound["atom"])


def recast(term: Term, old_bits: int, new_bits: int) -> Term:
    function = term.rearranged(algebra.recast(term.strided, old_bits, new_bits)).function
    if isinstance(function, Composed):
        factor = max(old_bits, new_bits) // min(old_bits, new_bits)
        places = log2(factor) * (1 if new_bits > old_bits else -1)
        is_plain = not (isinstance(function.layout, Composed) or function.offset)
        if not (is_plain and is_power_of_two(factor)) or 0 < function.pointer_bits * 2.0**places < 1:
            raise LayoutError(f"{term} cannot be recast by a factor of {factor}")
        if function.pointer_bits:
            function = replace(function, pointer_bits=int(function.pointer_bits * 2.0**places))
        else:
            function = replace(function, swizzle=coarser(function.swizzle, places))
    return Term(function, space=term.space)


def _recast(wider: bool, use: Use) -> Term:
    factor, given = use.take(1, template=True)[0].integer(), use.take(1)[0]
    bits = (1, factor) if wider else (factor, 1)
    return _made("upcast" if wider else "downcast", use, recast(as_term(given), *bits), given)


def thread_value(use: Use, threads: Argument, values: Argument | None) -> Term:
    """The thread-value layout of a thread layout and a value layout."""
    given = [threads, values] if values else [threads]
    layouts = [*gather(partial(as_strided, argument) for argument in given), algebra.UNIT]
    tile, layout = algebra.thread_value(*layouts[:2])
    return _made("make_layout_tv", use, Term(layout, tile=tile), *given)


def _layout_tv(use: Use) -> Group:
    bound = bind(use, ["thr_layout", "val_layout"])
    term = thread_value(use, bound["thr_layout"], bound["val_layout"])
    return Group((grouped(term.tile), term))


_TILED: dict[str, algebra.Operation] = {
    "logical_divide": algebra.logical_divide,
    "logical_product": algebra.logical_product,
    "blocked_product": partial(_paired, algebra.blocked_product),
    "raked_product": partial(_paired, algebra.raked_product),
}
_TILED |= {
    f"{form}_{kind}": algebra.regrouped(operation, spread)
    for kind, operation in (("divide", algebra.logical_divide), ("product", algebra.logical_product))
    for spread, form in enumerate(("zipped", "tiled", "flat"))
}

MAKERS: dict[str, Value] = {
    **{
        name: Builtin(partial(_tiled, name, run, ("target" if "divide" in name else "block", "tiler")))
        for name, run in _TILED.items()
    },
    **dict.fromkeys(("composition", "compose"), Builtin(_composition)),
    "coalesce": Builtin(partial(_simplified, "coalesce", algebra.coalesce)),
    "filter": Builtin(partial(_simplified, "filter", algebra.without_zeros)),
    "complement": Builtin(_complement),
    "right_inverse": Builtin(partial(_inverse, "right_inverse", algebra.right_inverse)),
    "left_inverse": Builtin(partial(_inverse, "left_inverse", algebra.left_inverse)),
    "tile_to_shape": Builtin(_tile_to_shape),
    "upcast": Builtin(partial(_recast, True)),
    "downcast": Builtin(partial(_recast, False)),
    "make_layout_tv": Builtin(_layout_tv),
}
