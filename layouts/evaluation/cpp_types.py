"""What C++ knows of an expression's type, though its value here does not tell.

A number's type is read from the declarations: `number<3>{}` equals `3`, and `?:` takes its type from both
ways. A type's marks tell it from another of the same value, such as `const float` from `float`. Two types
with the same value and the same marks are the same. Otherwise the user is asked.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from ..core.dtypes import DTYPES, DType
from ..syntax.nodes import Binary, Call, Conditional, Constant, Index, Literal, Name, Node, PointerCast, Unary
from ..syntax.statements import Function, Return
from ..syntax.tokens import Span, Tokens
from . import arithmetic
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, Instance, Overloads
from .scopes import enter, source_of, variable_named
from .values import Value, if_known

_BOOL, _INT, _SIZE = DTYPES["bool"], DTYPES["int"], DTYPES["size_t"]
_TESTS = frozenset((*arithmetic.COMPARISONS, "&&", "||"))
_DIVISIONS = ("integer_divide_floor", "integer_divide_ceil", "integer_least_multiple")
# These functions give the common type of their arguments.
_COMMON_TYPE_FUNCTIONS = ("min", "max", "gcd", "lcm", *_DIVISIONS)
_VECTORS = ("std::vector", "thrust::host_vector", "thrust::device_vector", "thrust::universal_vector")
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


def sure_type(expression: Argument) -> DType | None:
    """Its type, if that is surely one of the language's own numbers."""
    return _type(expression, None)


def least_type(expression: Argument) -> DType:
    """Its type, taking each part of unknown type for an `int`, which widens no other operand."""
    return _type(expression, _INT) or _INT


def _type(expression: Argument, unknown: DType | None) -> DType | None:
    expression.evaluator.spend()

    def of(part: Node) -> DType | None:
        return _type(expression.sibling(part), unknown)

    match node := expression.node:
        case Constant():
            return unknown
        case Literal(value=int() | float() as number):
            return arithmetic.dtype_of(number)
        case Unary(operator="!"):
            return of(node.operand) and _BOOL
        case Unary(operand=operand) | Binary(operator="<<" | ">>", left=operand):
            return _mixed(of(operand), _INT)
        case Binary():
            mixed = _mixed(of(node.left), of(node.right))
            return mixed and (_BOOL if node.operator in _TESTS else mixed)
        case Conditional():
            then, otherwise = of(node.then), of(node.otherwise)
            return then if then == otherwise else _mixed(then, otherwise)
        case Name() if _is_plain_name(node):
            return _of_name(expression, unknown) or unknown
        case Call(callee=Name() as callee) if _is_plain_name(callee):
            if callee.word in _COMMON_TYPE_FUNCTIONS and unknown and not callee.arguments:
                return reduce(_mixed, [_INT, *map(of, node.arguments)])
            return _of_call(expression, callee, unknown) or unknown
    return unknown


def _mixed(left: DType | None, right: DType | None) -> DType | None:
    if left is None or right is None:
        return None
    kind = arithmetic.common(arithmetic.convert(0, left), arithmetic.convert(0, right))
    return arithmetic.dtype_of(kind(0))


def _is_plain_name(node: Node | None) -> bool:
    """Whether it is looked up without a call. A call in a branch that is not taken may never end."""
    return node is None or (isinstance(node, Name) and _is_plain_name(node.owner))


def _arithmetic(value: Value) -> DType | None:
    return value if isinstance(value, DType) and arithmetic.computes_in(value) else None


def _of_name(expression: Argument, unknown: DType | None) -> DType | None:
    ev, named = expression.evaluator, variable_named(expression)
    if named is None or not named.variable.type:
        return None
    if ev.tokens.within(named.variable.type).count("auto"):
        source = source_of(ev, named)
        return ev.deeper(partial(_type, source, unknown), named.variable.span) if source else None
    return _arithmetic(if_known(partial(ev.type_in, named.variable.type, named.frame)))


def _of_call(expression: Argument, callee: Name, unknown: DType | None) -> DType | None:
    ev = expression.evaluator
    if callee.word in ("sizeof", "sizeof..."):
        return _SIZE
    target = if_known(expression.sibling(callee).value)
    if isinstance(target, Builtin) and callee.word in ("static_cast", "min", "max") and target.template:
        target = if_known(target.template[0].value)
    elif isinstance(target, Overloads) and len(target.declarations) == 1:
        function = target.declarations[0]
        return _returned(ev, function, target.frame, unknown) if isinstance(function, Function) else None
    return _arithmetic(target)


def _returned(ev: Evaluation, function: Function, outer: Frame, unknown: DType | None) -> DType | None:
    frame = enter(ev.outline, outer, function)
    frame.bound |= dict.fromkeys(frame.parameters)
    if "auto" not in ev.tokens.within(function.returns):
        return _arithmetic(if_known(partial(ev.type_in, function.returns, frame)))
    returns = [statement for statement in frame.block.statements if isinstance(statement, Return)]
    body = ev.tokens.within(function.body)
    ev.spend(len(body) // 64)
    if not returns or body.count("return") > 1 or function.name in body:
        return None
    result = if_known(partial(ev.at, returns[0].value, frame))
    return ev.deeper(partial(_type, result, unknown), function.span) if result else None


def pointee(expression: Argument) -> DType | None:
    """The type of the elements behind a pointer or in an array, if a cast or a declaration says."""
    ev, node = expression.evaluator, expression.node
    if isinstance(node, PointerCast):
        return _element_type(ev, node.type, expression.frame) if not node.reference else None
    if isinstance(node, Binary) and node.operator in ("+", "-"):
        return pointee(expression.sibling(node.left))
    if isinstance(node, Call) and isinstance(node.callee, Name):
        return _behind_call(expression, node.callee, node.arguments)
    if not (named := variable_named(expression)):
        return None
    type, words = named.variable.type, ev.tokens.within(named.variable.type)
    if "auto" in words:
        source = source_of(ev, named)
        return ev.deeper(partial(pointee, source), type) if source else None
    if words.count("*") + (ev.tokens[type.stop + 1] == "[") != 1:
        return None
    return _element_type(ev, type[: words.index("*")] if "*" in words else type, named.frame)


def _behind_call(call: Argument, callee: Name, arguments: Sequence[Node]) -> DType | None:
    """The elements behind a vector's `data()`, and behind the raw pointer that Thrust makes of that."""
    if callee.word == "raw_pointer_cast" and len(arguments) == 1:
        return pointee(call.sibling(arguments[0]))
    if callee.owner is None or arguments:
        return None
    if callee.word == "get" and isinstance(callee.owner, Call):
        return pointee(call.sibling(callee.owner))
    if callee.word != "data" or not (named := variable_named(call.sibling(callee.owner))):
        return None
    ev, type = call.evaluator, named.variable.type
    words = ev.tokens.within(type)
    if "<" not in words or words[-1] not in (">", "&"):
        return None
    opener = words.index("<")
    if "".join(words[max(opener - 3, 0) : opener]) not in _VECTORS:
        return None
    inside = Span(type.start + opener + 1, type.stop - 1 - (words[-1] == "&"))
    return None if "*" in words else _element_type(ev, inside, named.frame)


def _element_type(ev: Evaluation, type: Span, frame: Frame) -> DType | None:
    value = if_known(partial(ev.type_in, type, frame))
    return value if isinstance(value, DType) else None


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
            return _of_expression(type.sibling(node.arguments[0]))
        return frozenset() if node.arguments else marks(type.sibling(node.callee)) - _QUALIFIERS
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
        return marks(type.sibling(node.owner))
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
    dtype = sure_type(expression)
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
