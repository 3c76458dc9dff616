"""Call functions and lambdas: follow their branches to a `return`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..core.dtypes import DType
from ..core.errors import MissingSymbols
from ..syntax.cpp.declarators import SPECIFIERS, parameters
from ..syntax.nodes import Call, Name
from ..syntax.statements import Branch, Expression, Function, Nested, Record, Return, Statement
from ..syntax.tokens import Span
from . import assertions, comparison, cpp_types, members, naming, operators, python, python_calls, templates
from .effects.cpp import CppEffects
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, Closure, Instance, Overloads, Use
from .scopes import enter, enter_block, enter_lambda
from .values import Unknown, Unsupported, Value, if_known, settled
from .varying import Varying

_CALL_STEPS = 8  # Choosing a function and binding its parameters takes as long as this many operators.
_OPERATORS = frozenset(("+", "-", "*", "/", "%", "==", "!="))
_CALLABLE = Builtin, Overloads, Closure, Instance, Unknown
_CONTROLS = frozenset(("if", "constexpr", "for", "while", "switch"))


def call(ev: Evaluation, node: Call, frame: Frame) -> Value:
    """`f(arguments)`, a cast, or an object of a type."""
    braces = node.tokens[node.span.stop - 1] == "}"
    callee = python_calls.method_named(ev, node.callee, frame) or ev.value(node.callee, frame)
    if not node.arguments and isinstance(callee, DType) and _is_used_as_number(node):
        return operators.cast(0, callee)
    if not node.arguments and (braces or not isinstance(callee, _CALLABLE)):
        return callee
    arguments = ev.arguments(node.arguments, frame)
    if ev.library.reads_kernels and not (braces or isinstance(callee, Builtin)):
        use = Use(node, frame, ev, (), (Argument(node.callee, frame, ev, callee), *arguments))
        if (sliced := ev.library.operate("()", use)) is not None:
            return sliced
    if isinstance(callee, Unknown) or (ev.defines and len(node.span) < 40 and str(node) in ev.defines):
        function = str(node.callee) if isinstance(callee, Builtin) else naming.path(ev, callee)
        path = f"{function}({', '.join(map(partial(naming.argument, ev), arguments))})"
        dependent = isinstance(callee, Unknown) and callee.dependent
        value = naming.unknown(ev, node, path, named=False, dependent=dependent)
        if isinstance(callee, Unknown) or not isinstance(value, Unknown):
            return value
    if isinstance(callee, Instance) and not braces:
        is_object = not isinstance(node.callee, Name) or node.arguments
        callee = (members.of_struct(ev, callee, "operator()") if is_object else None) or callee
    match callee:
        case Builtin(called=True) | Builtin(constructs=True):
            return callee.apply(Use(node, frame, ev, callee.template, arguments))
        case Overloads(declarations=(Function() as defined,)) if ev.program.is_python:
            ev.spend(_CALL_STEPS)
            inner = python_calls.enter_call(ev, defined, callee.frame, node, frame)
            return ev.deeper(partial(result, ev, inner), defined.span)
        case Overloads(declarations=(Function(), *_)):
            return _function(ev, callee, arguments)
        case Closure():
            taken = parameters(ev.tokens, callee.node.parameters)
            if callee.node.tokens is not ev.tokens or not templates.accepts(taken, len(arguments)):
                raise Unsupported("its lambda cannot be called so")
            inner = enter_lambda(ev.outline, callee.frame, callee.node)
            inner.bound |= dict.fromkeys(callee.node.declares)
            templates.bind(ev, inner, taken, arguments)
            return ev.converted(ev.deeper(partial(result, ev, inner), node.span), callee.node.returns, inner)
        case DType() if len(arguments) == 1 and ev.program.is_python:
            return python.converted(arguments[0], callee)
        case DType() if len(arguments) == 1:
            return operators.cast(operators.operand(arguments[0]), callee)
        case Instance() | Builtin() if not arguments:
            return callee
    raise Unsupported("it builds an object from arguments")


def _is_used_as_number(node: Call) -> bool:
    """`T{}` is 0 beside an operator. Elsewhere it is passed on to stand for its type."""
    return not _OPERATORS.isdisjoint((node.tokens[node.span.start - 1], node.tokens[node.span.stop]))


def _function(ev: Evaluation, overloads: Overloads, arguments: Sequence[Argument]) -> Value:
    ev.spend(_CALL_STEPS)
    candidates = [
        function
        for function in overloads.declarations
        if isinstance(function, Function)
        and templates.accepts(function.parameters, len(arguments))
        and (function.special or _takes_template(function, len(overloads.template)))
    ]
    for candidate in candidates:
        if doubts := ev.tokens.doubts.get(candidate.span.start):
            raise MissingSymbols(doubts)
    if _needs_argument_lookup(ev, overloads, arguments):
        raise Unsupported(f"the namespace of an argument has another {overloads.declarations[0].name}")
    if not candidates:
        raise Unsupported(f"no {overloads.declarations[0].name} in the text takes these arguments")
    frame = templates.specialised(ev, candidates, overloads.frame, overloads.template)
    function = frame.owner
    assert isinstance(function, Function)
    templates.bind(ev, frame, function.parameters, arguments)
    _deduce(ev, frame, function, arguments, len(overloads.template))
    value = ev.deeper(partial(result, ev, frame), function.span)
    undeduced = any(frame.bound.get(word, True) is None for word in ev.tokens.within(function.returns))
    if undeduced and any(comparison.differ_in_type(value, argument.value()) for argument in arguments):
        raise Unsupported("its result is converted to a type that tilescope does not deduce")
    return ev.converted(value, function.returns, frame)


def _needs_argument_lookup(ev: Evaluation, overloads: Overloads, arguments: Sequence[Argument]) -> bool:
    """C++ also seeks a free function in the namespaces of its arguments' types."""
    if overloads.frame is not ev.root:
        return False
    namesakes = ev.root.block.names[overloads.declarations[0].name]
    elsewhere = {other.namespace for other in namesakes if other not in overloads.declarations}
    values = (if_known(argument.value) for argument in arguments if elsewhere)
    owners = (value.frame.owner for value in values if isinstance(value, Instance))
    return any(owner and owner.namespace in elsewhere for owner in owners)


def _takes_template(function: Function, count: int) -> bool:
    template = function.template or ()
    if function.parameters:  # The rest may be deduced.
        return count <= len(template) or any(parameter.pack for parameter in template)
    return templates.accepts(template, count)


def _deduce(
    ev: Evaluation, frame: Frame, function: Function, arguments: Sequence[Argument], explicit: int
) -> None:
    """Bind the template parameters that the types of the function's own parameters name."""
    open_names = {parameter.name for parameter in (function.template or ())[explicit:]}
    for parameter, argument in zip(function.parameters, arguments, strict=False):
        kept = [index for index in parameter.type if ev.tokens[index] not in SPECIFIERS]
        named = open_names.intersection(ev.tokens[index] for index in kept)
        frame.bound |= dict.fromkeys(named)
        open_names -= named
        if not named or parameter.pack:
            continue
        # In `T x`, T is the type of the number.
        if len(kept) == 1 and isinstance(value := argument.value(), int | float | Varying):
            dtype = cpp_types.sure_type(argument)
            if dtype is None and isinstance(value, Varying):  # Its value does not remember a bool or a short.
                least = cpp_types.least_type(argument)
                dtype = least if least.bits < 32 else value.dtype
            frame.bound[ev.tokens[kept[0]]] = argument.holding(dtype) if dtype else None
            continue
        pattern = ev.at(Span(kept[0], kept[-1] + 1), frame).node
        if not templates.match(ev, frame, pattern, argument):
            raise Unsupported(f"{argument.node} does not fit {pattern}")


def result(ev: Evaluation, frame: Frame) -> Value:
    """What a function's body returns."""
    if not ev.program.is_python and ev.tokens.places_in("goto", frame.block.span):
        raise Unsupported("it jumps with goto")
    value = _run(ev, frame)
    if value is None:
        raise Unsupported("with these values the function returns nothing")
    return value


def _run(ev: Evaluation, frame: Frame) -> Value | None:
    if frame.picked:
        ev.home = frame
    assertions.check(ev, frame)
    return _from(ev, frame, 0)


def _from(ev: Evaluation, frame: Frame, first: int) -> Value | None:
    statements = frame.block.statements
    for index in range(first, len(statements)):
        statement = statements[index]
        ev.spend()
        if isinstance(statement, Return):
            if not statement.value:
                raise Unsupported("with these values the function returns nothing")
            return ev.at(statement.value, frame).value()
        if not isinstance(statement, Branch | Nested):
            if _hides_return(ev, statement):
                raise Unsupported("it returns in a statement that tilescope does not read")
            _assume_no_return(ev, statement)
            continue
        if not _returns(ev, statement):
            assertions.check_inside(ev, statement, frame)
            _assume_no_return(ev, statement)
            continue
        way = partial(_through, ev, frame, index)
        if isinstance(statement, Branch):
            condition = ev.at(statement.condition, frame)
            ways = partial(way, statement.then), partial(way, statement.otherwise)
            return operators.choose(ev, partial(settled, partial(operators.test, condition)), *ways)
        if statement.header is not None:
            raise Unsupported("it returns from a loop or a switch")
        return way(statement.body)
    return None


def _through(ev: Evaluation, frame: Frame, index: int, body: Span | None) -> Value | None:
    """Run one way of the statement at `index`, and then what follows that statement."""
    if body:
        inner = enter_block(ev.outline, frame, frame.block.statements[index], body)
        if (value := _run(ev, inner)) is not None:
            return value
    return _from(ev, frame, index + 1)


def _assume_no_return(ev: Evaluation, statement: Statement) -> None:
    """Note each statement such as `CHECK(x);` that looks like a macro, and that the text does not define."""
    if isinstance(statement, Branch | Nested):
        ev.spend(len(statement.span) // 32)
        for body in statement.bodies:
            for inner in ev.outline.block(body).statements:
                _assume_no_return(ev, inner)
    elif type(statement) is Expression and isinstance(rule := ev.program.effects, CppEffects):
        word = ev.tokens[statement.span.start]
        if rule.names.looks_like_macro(word):
            line = ev.tokens.line(statement.span)
            ev.note(f"The text does not define {word}, at line {line}; it is assumed not to return.")


def _hides_return(ev: Evaluation, statement: Statement) -> bool:
    """After a macro that the text does not define, an `if` or a loop looks like something else."""
    if isinstance(statement, Function) and not ev.program.is_python:
        return (statement.name in _CONTROLS or not statement.returns) and _returns(ev, statement)
    if isinstance(statement, Function | Record):
        return False
    return _returns(ev, statement) and ev.tokens.find("return", statement.span) is not None


def _returns(ev: Evaluation, statement: Statement) -> bool:
    ev.spend(len(statement.span) // 256)
    return "return" in ev.tokens.within(statement.span)


def unbound(ev: Evaluation, function: Function, outer: Frame) -> Value:
    """What a function returns when nothing calls it, so that its parameters are the user's to give."""
    frame = enter(ev.outline, outer, function, picked=True)
    return ev.converted(result(ev, frame), function.returns, frame)
