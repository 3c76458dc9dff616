"""What C++ tells apart in two types that have one value here, such as `const float` and `float`.

Two types that have the same value and the same marks are the same. Otherwise the user is asked.
"""

from __future__ import annotations

from functools import partial

from ..syntax.nodes import Call, Index, Name
from ..syntax.tokens import Span, Tokens
from . import number_types
from .declared import source_of, variable_named
from .frames import Argument
from .objects import Instance
from .values import if_known

Marks = frozenset[object]

OF_A_NUMBER = "the type of a number"  # Types with this mark may be the same though their values differ.
_QUALIFIERS = frozenset(("const", "volatile", "&", "&&"))
_BEFORE = frozenset(("const", "volatile", "typename", "struct", "class", "::"))
# These types are distinct in C++, but evaluate to the same value as another.
_DISTINCT_TYPES = {
    **dict.fromkeys(("half", "__half"), "__half"),
    **dict.fromkeys(("integral_constant", "true_type", "false_type"), "integral_constant"),
    **{word: word for word in ("bool_constant", "long_number", "__nv_bfloat16", "__hip_bfloat16")},
    **{word: word for word in ("__nv_fp8_e4m3", "__nv_fp8_e5m2")},
}
_CV = frozenset(("const", "volatile"))
STRIPPED = {
    "remove_cvref": _QUALIFIERS,
    "decay": _QUALIFIERS,
    "remove_reference": _QUALIFIERS - _CV,
    "remove_cv": _CV,
    "remove_const": frozenset(("const",)),
}


def marks(type: Argument) -> Marks:
    type.evaluator.spend()
    return _written(type.node.tokens, type.node.span) | _through_aliases(type)


def qualifiers(tokens: Tokens, span: Span) -> Marks:
    """The const, volatile and & around a type, which the parser skips."""
    first, last = span.start, span.stop
    while tokens[first - 1] in _BEFORE:
        first -= 1
    while tokens[last] in _QUALIFIERS:
        last += 1
    start = next((at for at in span if tokens[at] not in _BEFORE), span.stop)
    return _QUALIFIERS.intersection((*tokens.words[first:start], *tokens.words[span.stop - 1 : last]))


def _written(tokens: Tokens, span: Span) -> Marks:
    words = tokens.within(span[:5])
    if len(span) > 4 or not {"char", "long"}.intersection(words) or "<" in words:
        return qualifiers(tokens, span)
    twins = {
        "char": "char" in words and not {"signed", "unsigned"}.intersection(words),
        "long long": words.count("long") == 2,
    }
    return qualifiers(tokens, span).union(_CV.intersection(words), filter(twins.get, twins))


def _untracked(inner: Marks) -> Marks:
    """Marks inside a type are not followed, so they give one that equals no other."""
    return frozenset((object(),) if inner else ())


def _through_aliases(type: Argument) -> Marks:
    node, ev = type.node, type.evaluator
    if isinstance(node, Call):
        if isinstance(node.callee, Name) and node.callee.word == "decltype" and len(node.arguments) == 1:
            return _of_expression(type.beside(node.arguments[0]))
        return frozenset() if node.arguments else marks(type.beside(node.callee)) - _QUALIFIERS
    if not isinstance(node, Name):
        return frozenset()
    named = variable_named(type)
    name = named.variable.name if named and not named.is_bound else str(node) if ev.defines else ""
    if name in ev.defines and isinstance(given := ev.defines.raw(name), str):
        tokens = Tokens.of(given)
        return _written(tokens, Span(len(tokens))) | _QUALIFIERS.intersection(tokens.words[-1:])
    if named:
        is_type = not named.variable.type or ev.tokens[named.variable.type.start] in ("typename", "class")
        source = source_of(ev, named) if is_type else None
        return ev.deeper(partial(marks, source), named.variable.span) if source else frozenset()
    if node.owner and node.word == "type":
        return marks(type.beside(node.owner))
    if node.word in _DISTINCT_TYPES:
        return frozenset((_DISTINCT_TYPES[node.word],))
    return _of_template(type, node) if node.arguments else frozenset()


def _of_template(type: Argument, node: Name) -> Marks:
    word, given = node.word.removesuffix("_t"), type.evaluator.arguments(node.arguments or (), type.frame)
    if word in STRIPPED and given:
        inner = marks(given[0])
        of_referent = word in ("remove_cv", "remove_const") and not inner.isdisjoint(("&", "&&"))
        return inner if of_referent else inner - STRIPPED[word]
    if word == "conditional" and len(given) == 3:
        return marks(given[1] if given[0].truth() else given[2])
    if isinstance(type.value(), Instance):  # Its arguments are compared one by one.
        return frozenset()
    return _untracked(frozenset().union(*map(marks, given)))


def _of_expression(expression: Argument) -> Marks:
    """The marks of `decltype(expression)`."""
    node, ev = expression.node, expression.evaluator
    found: set[object] = set()
    dtype = number_types.sure_type(expression)
    if dtype is None and isinstance(if_known(expression.value), int | float):
        found.add(OF_A_NUMBER)
    if dtype and dtype.bits in (8, 64) and dtype.is_integer:  # It may be a char or a long long.
        found.add(object())
    if named := variable_named(expression):
        words = ev.tokens.within(named.variable.type)
        found |= _QUALIFIERS.intersection(words) | ({"const"} if "constexpr" in words else set())
        if ev.tokens[node.span.start - 2] == "(":  # In two parentheses it is a reference.
            found.add("&")
    elif isinstance(node, Index) or (
        isinstance(node, Call) and getattr(node.callee, "word", "") in ("at", "get")
    ):
        found.add("&")
    elif isinstance(node, Call):
        found |= _through_aliases(expression)
    return frozenset(found)
