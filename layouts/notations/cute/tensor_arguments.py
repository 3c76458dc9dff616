"""Arguments as pointers and tensors. What the text does not say of them is asked for only when needed."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

from ...core.errors import MissingSymbols, Need
from ...core.memory import Swizzle
from ...evaluation import cpp_types
from ...evaluation.frames import Argument, Evaluation
from ...evaluation.values import Object, Pending, Unknown, Value, if_known
from ...syntax.nodes import Name
from .slicing import Coord
from .strided import Composed, Nested, Strided, any_leaves, nested_like
from .tensors import SHARED, Pointer, Tensor
from .terms import Term

SHARED_TENSOR = re.compile(r"s[A-Z]\w*")  # As CuTe's own code names them.


class Unshaped(Object):
    """A tensor whose layout is not known. A slice or a tile of it shows how many modes it has."""

    noun = "a tensor"
    fixed_by_type = False
    is_view = True

    def __init__(self, pointer: Pointer, lacks: MissingSymbols, name: str = "") -> None:
        self.pointer, self.lacks = pointer, lacks
        self.name = name  # If the text only names it, each length is asked for as name.shape[0].


def as_pointer(argument: Argument) -> Pointer:
    value = if_known(argument.value)
    if isinstance(value, Pointer):
        return value
    if isinstance(value, Object):
        raise argument.should_be("a pointer")
    is_python = argument.evaluator.program.is_python
    return Pointer(dtype=None if is_python else if_known(partial(cpp_types.pointee, argument)))


def tensor_over(pointer: Pointer, term: Term, keeps_flag: bool = True) -> Tensor:
    """A swizzle that is flagged for a pointer moves onto it, and acts on bytes there."""
    function = term.function
    if isinstance(function, Composed) and function.pointer_bits:
        if not keeps_flag:
            return Tensor(pointer, function.strided, replace(function, pointer_bits=0))
        dtype = pointer.dtype or term.element or Pointer.of_bits(SHARED, function.pointer_bits).dtype
        pointer = replace(pointer, space=pointer.space or SHARED, dtype=dtype, swizzle=function.swizzle)
        return replace(tensor_over(pointer, Term(function.layout)), start=(function.offset,))
    if isinstance(function, Composed):
        return Tensor(pointer, function.strided, replace(function, offset=0), (function.offset,))
    return Tensor(pointer, term.strided)


def with_swizzle(pointer: Pointer, given: Argument | None) -> Pointer:
    if given is None:
        return pointer
    swizzle = given.of(Term, "type", "a swizzle").function
    if not isinstance(swizzle, Swizzle):
        raise given.should_be("a swizzle")
    return replace(pointer, swizzle=swizzle)


def _found(argument: Argument) -> Tensor | Unshaped:
    try:
        value = argument.value()
    except MissingSymbols as missing:
        return Unshaped(Pointer(), missing)
    if isinstance(value, Unknown):
        return Unshaped(Pointer(), value.missing("type"), value.name if value.named else "")
    if isinstance(value, Term):
        value = tensor_over(Pointer(value.space, value.element), value)
    if not isinstance(value, Tensor | Unshaped):
        raise argument.should_be("a tensor")
    if isinstance(value, Tensor) and isinstance(argument.node, Name):
        return placed_by_name(value, argument.node.word, argument.evaluator)
    return value


def placed_by_name(tensor: Tensor, name: str, ev: Evaluation) -> Tensor:
    """A tensor such as sA is in shared memory, unless its pointer says otherwise."""
    if tensor.pointer.space or not SHARED_TENSOR.fullmatch(name):
        return tensor
    ev.note(f"By its name, {name} is taken to be in shared memory, from an aligned base.")
    return replace(tensor, pointer=replace(tensor.pointer, space=SHARED))


def as_tensor(argument: Argument, profile: Coord | None = None) -> Tensor:
    """A layout will do for a tensor. One that is not known gets run-time lengths that nest like `profile`."""
    found = _found(argument)
    if isinstance(found, Tensor):
        return found
    if not isinstance(profile, tuple):
        raise found.lacks
    ev, whole = argument.evaluator, Pending(found.lacks.needs)

    def lengths(part: Coord, name: str) -> Nested:
        if isinstance(part, tuple):
            return tuple(lengths(item, f"{name}[{index}]") for index, item in enumerate(part))
        if not found.name:
            return whole
        return argument.holding(ev.given(name)).integer() if name in ev.defines else Pending((Need(name),))

    shape = lengths(profile, f"{found.name}.shape")
    stride = nested_like(shape, (whole for _ in any_leaves(shape)))
    return Tensor(found.pointer, Strided(shape, stride), lacks=whole)


def is_tensor(value: Value) -> bool:
    return isinstance(value, Tensor | Unshaped)


def name_of(argument: Argument) -> str:
    """What the text calls a tensor, or the one that this is a slice of."""
    words = argument.node.tokens.within(argument.node.span)
    is_plain = len(words) == 1 or (len(words) > 3 and words[1] in "([" and ("_" in words or "None" in words))
    return words[0] if is_plain and words[0].isidentifier() else ""
