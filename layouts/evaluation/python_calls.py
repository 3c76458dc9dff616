"""Python's functions and classes: the frame of a call, and what `__init__` gives an attribute."""

from __future__ import annotations

from functools import partial

from ..syntax.nodes import Call, Keyword, Name, Node
from ..syntax.python.expressions import SELF
from ..syntax.statements import Expression, Function, Record
from ..syntax.tokens import Span
from .frames import Evaluation, Frame
from .objects import Overloads
from .scopes import enter
from .values import Group, Unknown, Unsupported, Value, if_known

_ANY_ATTRIBUTE = ("setattr", "__dict__", "__setattr__", "__getattribute__")


def enter_call(ev: Evaluation, function: Function, outer: Frame, call: Call, caller: Frame) -> Frame:
    """A new frame in which the function's parameters are bound. `outer` is the frame that defines it."""
    plain = ev.program.namespaces | {"staticmethod"}
    if unread := [word for word in function.decorators if word not in plain]:
        why = f"{function.name} does not run when it is called" if "yield" in unread else ""
        raise Unsupported(why or f"@{unread[0]} is not read")
    if any(parameter.pack for parameter in function.parameters):
        raise Unsupported(f"{function.name} takes any number of arguments")
    frame, taken = enter(ev.outline, outer, function), function.parameters
    if str(call.callee).startswith(SELF) and "staticmethod" not in function.decorators:
        if not taken or taken[0].name != "self":
            raise Unsupported(f"{function.name} has another name for self")
        taken = taken[1:]
    if call.tokens is ev.tokens:
        frame.called_at = caller, call.span.stop - 1
    for place, argument in enumerate(ev.arguments(call.arguments, caller)):
        if isinstance(node := argument.node, Keyword):
            name, argument = node.name, argument.sibling(node.value)
        else:
            name = taken[place].name if place < len(taken) else ""
        if name not in frame.parameters or name in frame.bound:
            raise Unsupported(f"{function.name} does not take these arguments")
        frame.bound[name] = argument
    for parameter in taken:
        if parameter.name not in frame.bound:
            if not parameter.value:
                raise Unsupported(f"{function.name} is not given its {parameter.name}")
            frame.bound[parameter.name] = ev.at(parameter.value, outer)
    return frame


def method_around(frame: Frame) -> Frame | None:
    """The frame whose parameter the `self` of some code is."""
    return next((outer for outer in frame.chain() if "self" in outer.parameters), None)


def _class_around(frame: Frame) -> Frame | None:
    method = method_around(frame)
    return method.parent if method and method.parent and isinstance(method.parent.owner, Record) else None


def method_named(ev: Evaluation, callee: Node, frame: Frame) -> Overloads | None:
    """What a name such as `self._setup` calls, if the class at hand has the only method of that name."""
    if not (isinstance(callee, Name) and callee.word.startswith(SELF)):
        return None
    method, owner = ev.program.only_function(callee), _class_around(frame)
    return Overloads((method,), owner) if method and owner and method in owner.block.statements else None


def method_run_by(ev: Evaluation, statement: Expression, frame: Frame) -> Frame | None:
    """The frame of a statement such as `self._setup()`, if that method runs to its end."""
    call = ev.outline.parsed.get(statement.span)
    if not isinstance(call, Call) or ev.program.effects.before(statement, call.span.stop - 1).assigned:
        return None
    match method_named(ev, call.callee, frame):
        case Overloads((Function() as method,), owner) if not ev.tokens.places_in("return", method.body):
            return enter_call(ev, method, owner, call, frame)
    return None


def attribute_on_entry(ev: Evaluation, attribute: str, frame: Frame) -> Value | None:
    """What an attribute is when the function of a frame starts."""
    if frame.called_at is None:
        return _set_by_init(ev, attribute, frame)
    caller, position = frame.called_at
    is_same_self = frame.parent is _class_around(caller) or method_around(frame) is method_around(caller)
    return ev.value(Name(ev.tokens, Span(position, position), attribute), caller) if is_same_self else None


def _set_by_init(ev: Evaluation, attribute: str, frame: Frame) -> Value | None:
    """An attribute that the whole text assigns once, in the `__init__` of the class at hand."""
    owner = _class_around(frame)
    if not owner or ev.outline.bindings.get(attribute) != 1:
        return None
    if any(word in ev.tokens.places for word in _ANY_ATTRIBUTE):
        return None
    constructor, *others = [*owner.block.names.get("__init__", ())] or [None]
    if others or not isinstance(constructor, Function) or constructor is frame.owner:
        return None
    inner, end = enter(ev.outline, owner, constructor), constructor.body.stop
    if attribute not in inner.block.names or ev.tokens.places_in("return", constructor.body):
        return None
    value = if_known(partial(ev.value, Name(ev.tokens, Span(end, end), attribute), inner))
    if isinstance(value, Unknown | None) or (isinstance(value, Group) and value.is_mutable):
        return None
    line = ev.tokens.line(inner.block.names[attribute][0].span)
    ev.note(f"{attribute} is as __init__ sets it at line {line}; other files are assumed not to change it.")
    return value
