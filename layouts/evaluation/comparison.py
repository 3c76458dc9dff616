"""Whether two values, or two types, are the same."""

from __future__ import annotations

from functools import partial

from ..core.dtypes import DType
from ..core.errors import Kind, MissingSymbols
from ..syntax.nodes import Name
from . import arithmetic, cpp_types
from .arithmetic import Enumerated
from .frames import Argument, Frame
from .objects import Instance, Pack
from .values import Group, Object, Tag, Unknown, Unsupported, Value, gather


def equal(left: Argument, right: Argument) -> bool:
    """`left == right`, where neither differs between elements."""
    return _equal(left, right, types=False)


def same(left: Argument, right: Argument) -> bool:
    """Whether two types, or two other arguments of a template, are the same."""
    alike = _equal(left, right, types=True)
    if doubt := _doubt(left, right, alike):
        raise Unsupported(doubt)
    return alike


def _doubt(left: Argument, right: Argument, alike: bool) -> str:
    """Why a compiler's answer may differ: our values do not keep const, references and the like."""
    a, b = left.value(), right.value()
    if isinstance(a, DType) and isinstance(b, DType) and {a.name, b.name} == {"bf16", "u16"}:
        return "some builds make bf16_t another name of unsigned short"
    numbers = isinstance(a, int | float) and isinstance(b, int | float)
    if isinstance(a, Pack) or not (alike or numbers):
        return ""
    if numbers and (cpp_types.sure_type(left) or cpp_types.sure_type(right)):
        return ""  # They are values, which their parameter converts to one type.
    first, second = cpp_types.marks(left), cpp_types.marks(right)
    if cpp_types.OF_A_NUMBER in first | second or (alike and numbers and differ_in_type(a, b)):
        return "it compares the types of two numbers"
    if alike and first != second:
        return "it depends on a const, a reference, or which of two like types is meant"
    return ""


def differ_in_type(a: Value, b: Value) -> bool:
    """Whether two values are numbers of different types."""
    numbers = isinstance(a, int | float) and isinstance(b, int | float)
    if isinstance(a, Enumerated) and isinstance(b, Enumerated) and a.enum and b.enum:
        return a.enum is not b.enum
    return numbers and arithmetic.dtype_of(a) != arithmetic.dtype_of(b)


def _equal(left: Argument, right: Argument, types: bool) -> bool:
    try:
        a, b = left.value(), right.value()
    except MissingSymbols:
        gather(side.value if types else partial(_forced, side) for side in (left, right))
        raise
    gather(side.check_known for side in (a, b) if isinstance(side, Group))
    if isinstance(a, Unknown):
        return _with_unknown(left, right, types)
    if isinstance(b, Unknown):
        return _with_unknown(right, left, types)
    if isinstance(a, Tag) or isinstance(b, Tag):
        doubtful_first = isinstance(a, Tag) and not (a.known and isinstance(b, Tag))
        return _with_tag(left, right) if doubtful_first else _with_tag(right, left)
    if isinstance(a, int | float) and isinstance(b, int | float):
        return bool(a == b if types else arithmetic.binary("==", a, b))
    for number, other in ((left, right), (right, left)):
        if isinstance(number.value(), int | float):
            raise number.should_be("a type") if types else other.should_be("a number")
    if isinstance(a, Instance) and isinstance(b, Instance) and a != b and a.frame.owner is b.frame.owner:
        return all(map(partial(_same_arguments, left), a.frame.chain(), b.frame.chain()))
    if isinstance(a, Pack) and isinstance(b, Pack):
        return len(a.items) == len(b.items) and all(map(same, a.items, b.items))
    if isinstance(a, str) or isinstance(b, str):
        raise Unsupported("it compares strings")
    if isinstance(a, Object) and isinstance(b, Object) and (mine := a.parts()) and (theirs := b.parts()):
        entries = map(left.holding, mine[1]), map(right.holding, theirs[1])
        if (mine[0], len(mine[1])) == (theirs[0], len(theirs[1])):
            return all(map(partial(_same_entry, types), *entries))
    return bool(a == b)


def _same_entry(types: bool, left: Argument, right: Argument) -> bool:
    left.evaluator.spend()
    one_is_number = isinstance(left.value(), int | float) != isinstance(right.value(), int | float)
    if one_is_number and not any(isinstance(side.value(), Unknown) for side in (left, right)):
        return False
    return _equal(left, right, types)


def _same_arguments(where: Argument, first: Frame, second: Frame) -> bool:
    """Whether two instances of one template have the same arguments."""
    if first is second:
        return True
    for (name, x), y in zip(first.bound.items(), second.bound.values(), strict=False):
        if x is None or y is None:
            raise Unsupported("it compares templates whose arguments were deduced")
        if not same(x, y):
            return False
        parameter = first.parameters.get(name)
        is_auto = parameter and where.evaluator.tokens[parameter.type.start] == "auto"
        if is_auto and differ_in_type(x.value(), y.value()):
            raise Unsupported("it compares the types of two numbers")
    return True


def _forced(side: Argument) -> Value:
    return side.number() if isinstance(side.value(), Unknown) else side.value()


def _as_enumerator(side: Argument) -> str | None:
    """The last word of `Enum::Item`, when the text defines neither."""
    value, node = side.value(), side.node
    if isinstance(value, Unknown) and not value.dependent and isinstance(node, Name) and node.owner:
        return node.word
    return None


def _with_unknown(unknown: Argument, other: Argument, types: bool) -> bool:
    a, b = unknown.value(), other.value()
    if isinstance(b, Unknown):
        if a.path == b.path:
            return True
        if types or (_as_enumerator(other) and (a.dependent or "Enum" in b.path)):
            raise a.missing("type" if types else "choice", (b.path.rpartition("::")[2],))
        gather((unknown.number, other.number))
    if isinstance(b, Tag) and not b.known and not a.dependent:
        # The user named an enumerator or a type that the text only mentions.
        word = a.path.rpartition("::")[2]
        if word.lower() == b.name.lower():
            return True
        if not types and _as_enumerator(unknown):
            other.evaluator.note(f"{other.node} is given as {b}, which is taken to differ from {word}.")
            return False
    if isinstance(b, Tag):
        rivals = other.evaluator.library.rivals(b.name)
        raise a.missing("choice" if rivals else "type", rivals)
    if isinstance(b, Enumerated):
        raise a.missing("choice", (b.word,))
    kind: Kind = "flag" if isinstance(b, bool) else "number" if isinstance(b, int | float) else "type"
    raise a.missing(kind if isinstance(b, int | float | DType) or types else "sequence")


def _with_tag(tag: Argument, other: Argument) -> bool:
    a, b = tag.value(), other.value()
    if isinstance(b, Enumerated):
        if a.name != b.word and not a.known:
            tag.evaluator.note(f"{tag.node} is given as {a}, which is taken to differ from {b.word}.")
        return bool(a.name.lower() == b.word.lower())
    rivals = tag.evaluator.library.rivals(b.name if isinstance(b, Tag) else a.name)
    if not a.known and not (isinstance(b, Tag) and not b.known):
        raise tag.should_be(
            " or ".join(rivals) or ("a number" if isinstance(b, int) else "a type such as half_t")
        )
    if isinstance(b, int | float):
        raise other.should_be(" or ".join(rivals) or "a type")
    return bool(a == b)
