"""Which variables can have only one value, so that no statement can change them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ..core.dtypes import DType
from ..syntax.nodes import Binary, Call, Constant, Name, Unary
from ..syntax.statements import Record, Variable
from .declarations import is_template_parameter, type_in
from .declared import Declared, source_of, variable_named
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, Closure, Overloads
from .values import Object, Tag, Value, if_known


def is_declared_constant(ev: Evaluation, variable: Variable, home: Frame) -> bool:
    """A member of a C++ struct counts too: one that is no constant is refused when its value is read."""
    if variable.constant or ev.program.is_python:
        return variable.constant
    return is_template_parameter(variable, home) or isinstance(home.owner, Record)


def has_one_value(ev: Evaluation, variable: Variable, home: Frame, first: Callable[[], Value]) -> bool:
    """Whether its type has only one value, as `Int<8>` does. `first` gives its first value."""
    if not variable.span:
        return False
    if isinstance(if_known(partial(type_in, ev, variable.type, home)), DType):
        return False
    value = first()
    if isinstance(value, Closure):  # A std::function may be given another.
        return "auto" in ev.tokens.within(variable.type)
    return isinstance(value, DType) or _is_fixed_by_type(value) or _holds_static(ev, variable, home)


def _is_fixed_by_type(value: Value) -> bool:
    """Whether a variable of its type can hold no other value. Function pointers and enums can."""
    return (
        isinstance(value, Object) and value.fixed_by_type and not isinstance(value, Overloads | Builtin | Tag)
    )


def _holds_static(ev: Evaluation, variable: Variable, home: Frame) -> bool:
    words = ev.tokens.within(variable.type)
    if "<" in words and "int" not in words and not variable.value:  # Its type is such as `number<3>`.
        return True
    source = source_of(ev, Declared(variable, home))
    return source is not None and bool(ev.deeper(partial(_is_static, source), variable.span))


def _is_static(expression: Argument) -> bool:
    """Whether an expression's type says its value, as `Int<8>{}` and CuTe's layouts of such do."""
    ev, node, value = expression.evaluator, expression.node, if_known(expression.value)
    match node:
        case Constant():
            return True
        case Call(arguments=()):
            return node.tokens[node.span.stop - 1] == "}" and not _builds_number(expression, node)
        case _ if _is_fixed_by_type(value):
            return True
        case Binary():
            return _is_static(expression.beside(node.left)) and _is_static(expression.beside(node.right))
        case Unary():
            return _is_static(expression.beside(node.operand))
        case Call() if isinstance(value, Object):
            is_builtin = isinstance(if_known(expression.beside(node.callee).value), Builtin)
            return is_builtin and all(_is_static(expression.beside(part)) for part in node.arguments)
        case Name() if named := variable_named(expression):
            return "auto" in ev.tokens.within(named.variable.type) and _holds_static(ev, *named)
    return False


def _builds_number(expression: Argument, node: Call) -> bool:
    """Whether it is such as `int{}`."""
    return isinstance(if_known(expression.beside(node.callee).value), DType)
