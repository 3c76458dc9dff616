"""The names by which the user is asked for values, and gives them.

One spelling can mean two things, such as the `K1` of two functions. The first meaning keeps the
short name and the others get longer ones, so that a value given for one never reaches another.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from ..core.errors import LayoutError, LimitError, MissingSymbols
from ..syntax.nodes import Name, Node
from ..syntax.statements import Declaration, Function, Parameter, Record, Variable
from . import callers
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, EnumType, Instance, Namespace, Overloads, Pack
from .scopes import declared_in, lookup
from .values import Unknown, Unsupported, Value, if_known

_LONGEST = 400  # Characters of a path; nested templates would otherwise double it at each level.


def unknown(
    ev: Evaluation, node: Node, path: str, named: bool, dependent: bool = False, why: str = ""
) -> Value:
    """What the user gave for something that the text does not define, or else an Unknown."""
    spellings = _spellings(ev, str(node), path)
    for spelling in spellings if ev.defines else ():
        if spelling in ev.defines:
            return ev.given(spelling)
    return Unknown(spellings[0], path, named, dependent, why)


def values_of(ev: Evaluation, leaves: Iterable[Node], frame: Frame) -> str:
    """Such as ', where K0 = 0, M = 64'."""
    shown = {}
    for leaf in leaves:
        value = if_known(partial(ev.value, leaf, frame))
        if not isinstance(value, Unknown | Builtin | None) and path(ev, value) != str(leaf):
            shown[str(leaf)] = path(ev, value)
    return ", where " + ", ".join(f"{name} = {value}" for name, value in shown.items()) if shown else ""


def _spellings(ev: Evaluation, spelled: str, path: str) -> list[str]:
    """The names that may define a member or a call. The first is the one to ask for."""
    known = ev.spellings.setdefault(path, [])
    if ev.paths.setdefault(spelled.replace(" ", ""), path) == path and spelled not in known:
        known.append(spelled)
    return [*known, path]


def reserve(ev: Evaluation, variable: Variable, frame: Frame) -> None:
    """The first variable that is read takes the short name, unless that means another at the user's pick."""
    if variable.name in ev.holders or _hides_class_parameter(ev, variable, frame):
        return
    found = lookup(ev, variable.name, ev.home.block.span.stop, ev.home)
    first = found.declarations[-1] if found else None
    ev.holders[variable.name] = variable, frame
    if found and isinstance(first, Variable) and not _hides_class_parameter(ev, first, found.frame):
        ev.holders[variable.name] = first, found.frame


def of_variable(ev: Evaluation, variable: Variable, frame: Frame) -> str:
    """A variable's own name, or a qualified one if another variable has taken that."""
    if _hides_class_parameter(ev, variable, frame):
        return long_name(ev, variable, frame)
    reserve(ev, variable, frame)
    holder = ev.holders[variable.name]
    if holder == (variable, frame):
        return variable.name
    sources = _source(ev, *holder, frame), _source(ev, variable, frame, frame)
    if sources[0] == sources[1] or _identity(ev, *sources[0]) == _identity(ev, *sources[1]):
        return variable.name
    long = long_name(ev, variable, frame)
    if long == variable.name or long == long_name(ev, *holder):
        long += f"@{ev.tokens.line(variable.span)}"
    if variable.name in ev.defines and long not in ev.defines:
        ev.note(f"The value given for {variable.name} does not apply to {long}, which differs.")
    return long


def _hides_class_parameter(ev: Evaluation, variable: Variable, frame: Frame) -> bool:
    """Whether a method's variable has the name of a parameter of `__init__`, which keeps the short name."""
    if not (ev.library.reads_kernels and frame.parent) or isinstance(variable, Parameter):
        return False
    constructors = (
        found for found in frame.parent.block.names.get("__init__", ()) if isinstance(found, Function)
    )
    return any(parameter.name == variable.name for found in constructors for parameter in found.parameters)


def long_name(ev: Evaluation, variable: Variable, frame: Frame) -> str:
    for outer in frame.chain():
        if isinstance(outer.owner, Function | Record):
            return f"{_scope_name(ev, outer)}::{variable.name}"
    return "::".join((*variable.namespace[-1:], variable.name))


def _source(ev: Evaluation, variable: Variable, frame: Frame, asking: Frame) -> tuple[Variable, Frame]:
    """Follow `K = Traits::K` to the variable that it copies."""
    ev.spend()
    if not variable.value or variable.name not in ev.tokens.within(variable.value[-2:]):
        return variable, frame
    node = if_known(partial(ev.at, variable.value, frame))
    name = node.node if node else None
    while isinstance(name, Name) and name.word == "remove_cvref_t" and name.arguments:
        name = name.arguments[0]
    if isinstance(name, Name) and name.word == variable.name and name.owner:
        making = _is_instance(ev, asking, name.owner, frame)
        owner = Instance(asking) if making else if_known(partial(ev.value, name.owner, frame))
        found = declared_in(ev, owner.frame, name.word) if isinstance(owner, Instance) else None
        if found and isinstance(inner := found.declarations[-1], Variable) and found.frame is not frame:
            return _source(ev, inner, found.frame, asking)
    return variable, frame


def _is_instance(ev: Evaluation, instance: Frame, alias: Node, frame: Frame) -> bool:
    """Whether a frame is that of `using Alias = S<...>`, which has no value while S is being checked."""
    if not (isinstance(alias, Name) and not alias.owner and isinstance(instance.owner, Record)):
        return False
    found = lookup(ev, alias.word, alias.span.start, frame)
    if not (found and isinstance(declared := found.declarations[-1], Variable) and declared.value):
        return False
    value = if_known(partial(ev.at, declared.value, found.frame))
    written = (value.node.arguments or ()) if value and isinstance(value.node, Name) else ()
    bound = filter(None, instance.bound.values())
    return any(given.node in written and given.frame is found.frame for given in bound)


def in_place(ev: Evaluation, node: Node, frame: Frame) -> str:
    """A path for an expression that cannot be evaluated: its text, and where it stands."""
    inside = [_scope_name(ev, outer) for outer in frame.chain() if outer.bound]
    return "::".join((*inside[::-1], str(node)))


def _identity(ev: Evaluation, variable: Variable, frame: Frame) -> object:
    """A key that two variables share only if they surely have the same value."""
    is_open = isinstance(variable, Parameter) and variable.name not in frame.bound
    if is_open and not callers.is_renamed(ev, variable.name, frame):
        return variable.name
    if frame.block.hoisted and not isinstance(variable, Parameter):  # It may have many values.
        return variable, frame
    if (variable, "meaning") not in frame.values:
        frame.values[variable, "meaning"] = (variable, frame)  # In case it depends on itself.
        try:
            value = ev.initial(variable, frame)
            meaning: object = value.path if isinstance(value, Unknown) else (type(value), value)
        except LimitError:
            raise
        except (LayoutError, Unsupported) as error:
            text = ev.tokens.spell(variable.value or variable.span)
            bound = [_arguments(ev, outer) for outer in frame.chain()]
            lacking = error.names if isinstance(error, MissingSymbols) else None
            meaning = (text, lacking, [words for words in bound if words])
        frame.values[variable, "meaning"] = meaning
    return frame.values[variable, "meaning"]


def _arguments(ev: Evaluation, frame: Frame) -> str:
    """A frame's template arguments as text. It is empty if each is a name spelled like its parameter."""
    if "arguments" not in frame.values:
        frame.values["arguments"] = ""
        given = {name: argument(ev, bound) if bound else "?" for name, bound in frame.bound.items()}
        if any(name != path for name, path in given.items()):
            frame.values["arguments"] = f"<{', '.join(given.values())}>"
    return str(frame.values["arguments"])


def _scope_name(ev: Evaluation, frame: Frame) -> str:
    name = frame.owner.name if isinstance(frame.owner, Declaration) else ""
    outer = frame.parent
    if outer and isinstance(outer.owner, Record) and _arguments(ev, outer):
        name = f"{_scope_name(ev, outer)}::{name}"
    return name + _arguments(ev, frame)


def argument(ev: Evaluation, given: Argument) -> str:
    return if_known(lambda: path(ev, given.value())) or str(given.node)


def path(ev: Evaluation, value: Value) -> str:
    """A spelling that identifies a value: two values with the same one are equal."""
    if isinstance(value, Unknown):
        text = value.path
    elif isinstance(value, Instance):
        text = _scope_name(ev, value.frame)
    elif isinstance(value, Pack):
        text = ", ".join(map(partial(argument, ev), value.items))
    elif isinstance(value, Namespace):
        text = "::".join(value.path)
    elif isinstance(value, EnumType):
        text = value.declaration.name
    elif isinstance(value, Overloads):
        owner = f"{_scope_name(ev, value.frame)}::" if value.frame.owner else ""
        text = owner + value.declarations[0].name + template(ev, value.template or None)
    else:
        text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}...{hash(text):x}"


def template(ev: Evaluation, arguments: tuple[Argument, ...] | None) -> str:
    return "" if arguments is None else f"<{', '.join(map(partial(argument, ev), arguments))}>"
