"""The type of a number, read from the declarations without evaluating it.

A value does not tell its type: `number<3>{}` equals `3`, and `?:` takes its type from both branches.
"""

from __future__ import annotations

from functools import partial, reduce

from ..core.dtypes import DTYPES, DType
from ..syntax.nodes import Binary, Call, Conditional, Constant, Literal, Name, Node, Unary
from ..syntax.statements import Function, Return
from . import arithmetic
from .declared import source_of, variable_named
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, Overloads
from .scopes import enter
from .values import Value, if_known

_BOOL, _INT, _SIZE = DTYPES["bool"], DTYPES["int"], DTYPES["size_t"]
_TESTS = frozenset((*arithmetic.COMPARISONS, "&&", "||"))
# These functions give the common type of their arguments.
_COMMON_TYPE_FUNCTIONS = (
    "min",
    "max",
    "gcd",
    "lcm",
    "integer_divide_floor",
    "integer_divide_ceil",
    "integer_least_multiple",
)


def sure_type(expression: Argument) -> DType | None:
    """Its type, if that is surely one of the language's own numbers."""
    return _type(expression, None)


def least_type(expression: Argument) -> DType:
    """Its type, taking each part of unknown type for an `int`, which widens no other operand."""
    return _type(expression, _INT) or _INT


def _type(expression: Argument, unknown: DType | None) -> DType | None:
    expression.evaluator.spend()

    def of(part: Node) -> DType | None:
        return _type(expression.beside(part), unknown)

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
    target = if_known(expression.beside(callee).value)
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
