"""Python's functions and classes: the frame of a call, and what `__init__` gives an attribute."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import TypeGuard

from ..syntax.nodes import Call, Keyword, Name, Node
from ..syntax.python.expressions import SELF
from ..syntax.statements import Declaration, Expression, Function, Record, Variable
from ..syntax.tokens import Span
from .frames import Evaluation, Frame
from .objects import Overloads
from .scopes import enter, frame_at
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
    """What a name such as `self._setup` calls, if the class at hand has the only such method, or the last."""
    if not (isinstance(callee, Name) and callee.word.startswith(SELF)):
        return None
    method, owner = ev.program.only_function(callee), _class_around(frame)
    if method is None and ev.library.reads_kernels:
        method = ev.program.last_override(callee)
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
        return _set_by_one_method(ev, attribute, frame)
    caller, position = frame.called_at
    is_same_self = frame.parent is _class_around(caller) or method_around(frame) is method_around(caller)
    return ev.value(Name(ev.tokens, Span(position, position), attribute), caller) if is_same_self else None


def only_value(ev: Evaluation, attribute: str, frame: Frame) -> Value | None:
    """An attribute after a call that may run any method, if the text shows every method of the class."""
    owner = _class_around(frame)
    if not (ev.library.reads_kernels and owner and isinstance(owner.owner, Record)):
        return None
    has_bases = "(" in ev.tokens.within(owner.owner.bases)
    if has_bases or not all(
        _stays_in_class(ev, at, owner) for at in ev.tokens.places_in("self", owner.block.span)
    ):
        return None
    return _set_by_one_method(ev, attribute, frame, may_be_own=True)


def _stays_in_class(ev: Evaluation, at: int, owner: Frame) -> bool:
    """Whether a mention of `self` neither hands it on nor calls a method that the text lacks."""
    tokens = ev.tokens
    if tokens[at + 1] != ".":
        return tokens[at - 3] == "def"
    name = tokens[at + 2]
    return tokens[at + 3] != "(" or name in owner.block.names or SELF + name in ev.outline.bindings


def _set_by_one_method(
    ev: Evaluation, attribute: str, frame: Frame, may_be_own: bool = False
) -> Value | None:
    """An attribute that the whole text assigns only in `__init__`, or in a kernel just once anywhere."""
    owner, count = _class_around(frame), ev.outline.bindings.get(attribute)
    if not owner or _may_set_any(ev) or attribute.removeprefix(SELF) in owner.block.names:
        return None
    methods = (found for found in owner.block.statements if isinstance(found, Function))
    setter = next((method for method in methods if attribute in ev.outline.block(method.body).names), None)
    if setter is None or len(owner.block.names[setter.name]) > 1:
        return None
    if setter is frame.owner and (setter.name == "__init__" or not may_be_own):
        return None
    assignments = ev.outline.block(setter.body).names[attribute]
    if len(assignments) != count or not (count == 1 or ev.library.reads_kernels):
        return None
    inner = frame_at(ev.outline, ev.root, assignments[0].span.start)
    if setter.name == "__init__" and not ev.tokens.places_in("return", setter.body):
        whole = method_around(inner) if ev.library.reads_kernels else enter(ev.outline, owner, setter)
        end = Name(ev.tokens, Span(setter.body.stop, setter.body.stop), attribute)
        compute = partial(ev.value, end, whole or inner)
    elif ev.library.reads_kernels and count == 1 and _is_plain_assignment(only := assignments[0], ev):
        compute = partial(ev.initial, only, inner)
    else:
        return None
    value = ev.deeper(compute, setter.span) if ev.library.reads_kernels else if_known(compute)
    if isinstance(value, Unknown) and not (ev.library.reads_kernels and value.dependent):
        return None
    if value is None or (isinstance(value, Group) and value.is_mutable):
        return None
    line = ev.tokens.line(assignments[0].span)
    ev.note(
        f"{attribute} is as {setter.name} sets it at line {line}; other files are assumed not to change it."
    )
    return value


def _may_set_any(ev: Evaluation) -> bool:
    return any(word in ev.tokens.places for word in _ANY_ATTRIBUTE)


def _is_plain_assignment(statement: Declaration, ev: Evaluation) -> TypeGuard[Variable]:
    """Whether it has a value that does not read the name which it assigns."""
    if not (isinstance(statement, Variable) and statement.value):
        return False
    words = ev.tokens.within(statement.value)
    return (".", statement.name.removeprefix(SELF)) not in pairwise(words)


def class_attribute(ev: Evaluation, attribute: str, frame: Frame) -> Value | None:
    """A constant of the class's body that a method reads through `self`, and that nothing assigns."""
    owner, word = _class_around(frame), attribute.removeprefix(SELF)
    if not (ev.library.reads_kernels and owner) or _may_set_any(ev) or ev.outline.bindings.get(word) != 1:
        return None
    declared = next((s for s in owner.block.statements if isinstance(s, Variable) and s.name == word), None)
    # An annotated name may be a dataclass's field, of which this is only the default.
    if declared is None or not declared.value or ev.tokens[declared.span.start + 1] == ":":
        return None
    value = ev.deeper(partial(ev.initial, declared, owner), declared.span)
    if isinstance(value, Unknown) or (isinstance(value, Group) and value.is_mutable):
        return None
    ev.note(f"{attribute} is as its class sets it; other files are assumed not to change it.")
    return value
