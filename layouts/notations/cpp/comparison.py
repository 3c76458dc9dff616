"""Whether two values, or two types, are the same."""

from __future__ import annotations

from functools import partial

from ...core.dtypes import DType
from ...core.errors import Kind, MissingSymbols
from . import arithmetic
from .scopes import Frame
from .syntax import Name
from .values import Argument, Enumerated, Instance, Pack, Tag, Unknown, Unsupported, Value, gather


def equal(left: Argument, right: Argument, types: bool = False) -> bool:
    """`left == right`, or with `types` std::is_same."""
    try:
        a, b = left.value(), right.value()
    except MissingSymbols:
        gather(side.value if types else partial(_forced, side) for side in (left, right))
        raise
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return (
            _with_unknown(left, right, types) if isinstance(a, Unknown) else _with_unknown(right, left, types)
        )
    if isinstance(a, Tag) or isinstance(b, Tag):
        doubtful_first = isinstance(a, Tag) and not (a.known and isinstance(b, Tag))
        return _with_tag(left, right) if doubtful_first else _with_tag(right, left)
    if not types and isinstance(a, int | float) and isinstance(b, int | float):
        return bool(arithmetic.binary("==", a, b))
    for number, other in ((left, right), (right, left)):
        if isinstance(number.value(), int | float) and not isinstance(other.value(), int | float):
            raise number.mistaken("a type") if types else other.mistaken("a number")
    if isinstance(a, Instance) and isinstance(b, Instance) and a != b and a.frame.owner is b.frame.owner:
        return all(map(_same_arguments, a.frame.chain(), b.frame.chain()))
    if isinstance(a, Pack) and isinstance(b, Pack):
        return len(a.items) == len(b.items) and all(map(partial(equal, types=True), a.items, b.items))
    if isinstance(a, str) or isinstance(b, str):
        raise Unsupported("it compares strings")
    return bool(a == b)


def _same_arguments(first: Frame, second: Frame) -> bool:
    """Whether two activations of one template were given the same."""
    if first is not second and "" in first.parameters:
        raise Unsupported("it compares templates whose parameters have no names")
    pairs = zip(first.bound.values(), second.bound.values(), strict=False)
    return first is second or all(
        x is not None and y is not None and equal(x, y, types=True) for x, y in pairs
    )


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
        raise tag.mistaken(
            " or ".join(rivals) or ("a number" if isinstance(b, int) else "a type such as half_t")
        )
    if isinstance(b, int | float):
        raise other.mistaken(" or ".join(rivals) or "a type")
    return bool(a == b)
