"""The value of a variable, or the name by which to ask for it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ..core.dtypes import DType
from ..core.errors import Kind, LayoutError, MissingSymbols, Need
from ..syntax.nodes import Binary, Call, Constant, Name, Unary
from ..syntax.python.expressions import SELF
from ..syntax.statements import Assignment, Declaration, Parameter, Record, Statement, Variable
from ..syntax.tokens import Span
from . import callers, naming, python_calls
from .declarations import is_template_parameter, type_in
from .flow import Changed, Flow
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, Closure, Overloads
from .scopes import Declared, source_of, variable_named
from .values import Object, Tag, Unknown, Unnamed, Unsupported, Value, if_known
from .varying import Varying

_BUSY = object()
_STATIC_QUERIES = ("size", "tile_size", "cosize", "rank")  # Of a static object, these are static too.


class _Circular(LayoutError):
    pass


def read(ev: Evaluation, declaration: Declaration, home: Frame, frame: Frame | None, position: int) -> Value:
    """The value at a token of `frame`, of a variable that `home` declares."""
    variable = declaration if isinstance(declaration, Variable) else _placeholder(home, declaration.name)
    if _is_declared_constant(ev, variable, home):
        return _first(ev, variable, home)
    is_parameter = isinstance(variable, Parameter)
    first = partial(_unassigned if ev.program.is_python and not is_parameter else _first, ev, variable, home)
    if not ev.program.is_python and _has_one_value(ev, variable, home, first):
        return first()
    flow = Flow(ev, variable, home, first)
    given = None if is_parameter or variable.name in ev.program.inputs else _given(ev, variable, home)
    overrides = given is not None and not isinstance(given, Varying)
    if overrides and not _is_only_updated(ev, flow, variable, home):
        return _held_throughout(ev, flow, variable, given)
    try:
        return _named(ev, variable, home, partial(flow.value, frame, position))
    except Changed as changed:
        if overrides:
            return _held_throughout(ev, flow, variable, given)
        if (
            variable.name.startswith(SELF)
            and (value := python_calls.only_value(ev, variable.name, home)) is not None
        ):
            return value
        return _ask_after(ev, variable, home, changed)


def undeclared(ev: Evaluation, word: str, frame: Frame, position: int) -> Value | None:
    """A name that no scope declares: an input, the user's, an attribute, or one that is only assigned."""
    program = ev.program
    is_variable = word in program.inputs or (not program.is_python and program.is_assigned(word))
    if not is_variable and word in ev.defines:
        if not isinstance(value := ev.given(word), Varying):
            return value
        is_variable = True
    if is_variable:
        return read(ev, _placeholder(ev.root, word, Parameter), ev.root, frame, position)
    is_attribute = word.startswith(SELF) and ev.outline.bindings.get(word)
    if is_attribute and (method := python_calls.method_around(frame)):
        return read(ev, _placeholder(method, word), method, frame, position)
    return python_calls.class_attribute(ev, word, frame) if word.startswith(SELF) else None


def _placeholder(home: Frame, word: str, kind: type[Variable] = Variable) -> Variable:
    """A variable for a name that no statement declares as one."""
    made: Variable = home.values.setdefault((word, kind), kind(span=Span(0), name=word, constant=False))
    return made


def _given(ev: Evaluation, variable: Variable, home: Frame) -> Value | None:
    """The user's value, which wins over the text's own."""
    if not ev.defines:
        return None
    long = naming.long_name(ev, variable, home)
    # Telling it from others of its name evaluates them, so that is done only if a value may be for it.
    may_be_meant = variable.name in ev.defines or f"{long}@{ev.tokens.line(variable.span)}" in ev.defines
    for spelling in (long, naming.of_variable(ev, variable, home)) if may_be_meant else (long,):
        if spelling in ev.defines:
            return ev.converted(ev.given(spelling), variable.type, home)
    return None


def _is_only_updated(ev: Evaluation, flow: Flow, variable: Variable, home: Frame) -> bool:
    """Whether the text lacks a variable's first value and then updates it, as in `k = k // 2`."""
    updates = [statement for statement in flow.changes() if _is_update(ev, statement, variable)]
    if not updates:
        return False
    if variable in updates:
        return True
    try:
        return isinstance(if_known(partial(ev.initial, variable, home)), Unknown | None)
    except Unsupported:
        return True


def _is_update(ev: Evaluation, statement: Statement, variable: Variable) -> bool:
    """Whether a statement that assigns a variable also reads it."""
    match statement:
        case Assignment() if statement.operator:
            return True
        case Variable() if statement.value == statement.span:  # It is Python's `k += 1`.
            return True
    return ev.tokens.within(statement.span).count(variable.name.removeprefix(SELF)) > 1


def _held_throughout(ev: Evaluation, flow: Flow, variable: Variable, given: Value) -> Value:
    if later := [statement for statement in flow.changes() if statement is not variable]:
        name, line = variable.name, ev.tokens.line(later[0].span)
        ev.note(f"The value given for {name} holds throughout, though the text may assign it at line {line}.")
    return given


def _ask_after(ev: Evaluation, variable: Variable, home: Frame, changed: Changed) -> Value:
    """What to ask for when code that is not followed may have changed a variable."""
    name, why = naming.of_variable(ev, variable, home), str(changed)
    first = if_known(partial(_first, ev, variable, home)) if not ev.program.is_python else None
    if isinstance(first, Varying) or variable.name in ev.program.inputs:
        if changed.needs:
            raise changed.needs
        problem = f"{variable.name} may change here, in a way that tilescope does not follow"
        raise ev.tokens.error(f"{problem}; write its new value as an assignment", changed.statement.span)
    is_method = home.parent is not None and isinstance(home.parent.owner, Record)
    if changed.needs and ev.library.reads_kernels and (is_method or callers.call_sites(ev, home)):
        raise changed.needs  # They lead to the kernel's own parameters.
    if not home.picked:  # It is a callee's local, so ask for the call's result.
        why = f"it depends on {name}, which changes"
        return Unknown(name, naming.long_name(ev, variable, home), named=False, why=why)
    if isinstance(variable, Parameter):  # Its own name stands for its first value.
        if changed.needs:
            raise changed.needs
        name += f"@{ev.tokens.line(changed.statement.span)}"
        return ev.given(name) if name in ev.defines else Unknown(name, name, why=why)
    return Unknown(name, naming.long_name(ev, variable, home), why=why)


def _unassigned(ev: Evaluation, variable: Variable, home: Frame) -> Value:
    """The value of a Python name before its first assignment."""
    value = _given(ev, variable, home)
    if value is None and variable.name.startswith(SELF):
        value = python_calls.attribute_on_entry(ev, variable.name, home)
    return Unknown(variable.name, variable.name) if value is None else value


def _first(ev: Evaluation, variable: Variable, frame: Frame) -> Value:
    """A variable's, alias's or parameter's first value, computed once for each frame."""
    if variable not in frame.values:
        frame.values[variable] = _BUSY
        try:
            frame.values[variable] = ev.deeper(partial(_computed, ev, variable, frame), variable.span)
        except _Circular:
            del frame.values[variable]  # The cycle may come only from choosing a name to ask for.
            raise
        except LayoutError as error:
            frame.values[variable] = error
        except BaseException:
            del frame.values[variable]
            raise
    value = frame.values[variable]
    if value is _BUSY:
        raise _Circular(f"{variable.name} is defined in terms of itself", ev.tokens.locate(variable.span))
    if isinstance(value, LayoutError):
        raise value.with_traceback(None)
    return value


def _computed(ev: Evaluation, variable: Variable, frame: Frame) -> Value:
    if isinstance(variable, Parameter) and variable.name in frame.bound:
        return ev.initial(variable, frame)  # The caller chooses it, and not the user.
    if variable.name in ev.program.inputs and frame.picked:
        return ev.converted(ev.program.inputs[variable.name], variable.type, frame)
    naming.reserve(ev, variable, frame)
    given = _given(ev, variable, frame)
    return _named(ev, variable, frame, partial(ev.initial, variable, frame)) if given is None else given


def _named(ev: Evaluation, variable: Variable, frame: Frame, compute: Callable[[], Value]) -> Value:
    """Compute a value. If it rests on something unnamed, such as a call, ask for the variable instead."""
    try:
        value = compute()
    except MissingSymbols as missing:
        unnamed = [need for need in missing.needs if isinstance(need, Unnamed)]
        if not unnamed:
            raise
        why = unnamed[0].why or f"it depends on {unnamed[0].name}"
        if (given := _given(ev, variable, frame)) is not None and not isinstance(variable, Parameter):
            return given
        need = Need(naming.of_variable(ev, variable, frame), _kind(ev, variable), why=why)
        raise MissingSymbols([need]) from None
    except Changed:
        raise
    except Unsupported as error:
        name = naming.of_variable(ev, variable, frame)
        value = Unknown(name, naming.long_name(ev, variable, frame), named=False, why=str(error))
        if not (variable.constant or frame.picked):  # For a callee's local, ask for the call's result.
            return value._replace(why=f"it depends on {name}, which is not known")
    if isinstance(value, Unknown) and not value.named and variable.name not in frame.bound:
        if (given := _given(ev, variable, frame)) is not None and not isinstance(variable, Parameter):
            return given
        name = naming.of_variable(ev, variable, frame)
        return value._replace(name=name, named=True, why=value.why or f"it is {value.name}")
    return value


def _kind(ev: Evaluation, variable: Variable) -> Kind:
    if not variable.type:
        return "number" if ev.program.is_python else "type"
    return "flag" if ev.tokens[variable.type.stop - 1] == "bool" else "number"


def _is_declared_constant(ev: Evaluation, variable: Variable, home: Frame) -> bool:
    """A member of a C++ struct counts too: one that is no constant is refused when its value is read."""
    if variable.constant or ev.program.is_python:
        return variable.constant
    return is_template_parameter(variable, home) or isinstance(home.owner, Record)


def _has_one_value(ev: Evaluation, variable: Variable, home: Frame, first: Callable[[], Value]) -> bool:
    """Whether its type has only one value, as `Int<8>` does. `first` gives its first value."""
    if not variable.span:
        return False
    if isinstance(if_known(partial(type_in, ev, variable.type, home)), DType):
        return False
    value = first()
    if isinstance(value, Closure):  # A std::function may be given another.
        return "auto" in ev.tokens.within(variable.type)
    if isinstance(value, Object) and value.is_view:
        return not ev.program.is_assigned(variable.name)
    return isinstance(value, DType) or _is_fixed_by_type(value) or _holds_static(ev, variable, home)


def _is_fixed_by_type(value: Value) -> bool:
    """Whether a variable of its type can hold no other value. Function pointers and enums can."""
    return (
        isinstance(value, Object) and value.fixed_by_type and not isinstance(value, Overloads | Builtin | Tag)
    )


def _holds_static(ev: Evaluation, variable: Variable, home: Frame) -> bool:
    key = variable, _holds_static  # A chain of tensors would otherwise be walked once for each path in it.
    if key not in home.values:
        home.values[key] = _starts_static(ev, variable, home)
    return bool(home.values[key])


def _starts_static(ev: Evaluation, variable: Variable, home: Frame) -> bool:
    words = ev.tokens.within(variable.type)
    if "<" in words and "int" not in words and not variable.value:  # Its type is such as `number<3>`.
        return True
    source = source_of(ev, Declared(variable, home))
    sources = [source] if source else []
    if (
        isinstance(variable, Parameter)
        and variable.name not in home.bound
        and _is_deduced(ev, variable, home)
    ):
        sources = callers.sources(ev, variable.name, home) or sources
    return bool(sources) and all(ev.deeper(partial(_is_static, one), variable.span) for one in sources)


def _is_deduced(ev: Evaluation, parameter: Parameter, home: Frame) -> bool:
    """Whether its type is a template's parameter, and so that of its argument."""
    return any(word in home.parameters for word in ev.tokens.within(parameter.type))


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
            return _is_static(expression.sibling(node.left)) and _is_static(expression.sibling(node.right))
        case Unary():
            return _is_static(expression.sibling(node.operand))
        case Call() if isinstance(value, Object) or getattr(node.callee, "word", "") in _STATIC_QUERIES:
            is_builtin = isinstance(if_known(expression.sibling(node.callee).value), Builtin)
            return is_builtin and all(_is_static(expression.sibling(part)) for part in node.arguments)
        case Name() if named := variable_named(expression):
            return "auto" in ev.tokens.within(named.variable.type) and _holds_static(ev, *named)
    return False


def _builds_number(expression: Argument, node: Call) -> bool:
    """Whether it is such as `int{}`."""
    return isinstance(if_known(expression.sibling(node.callee).value), DType)
