"""Bind template arguments, and choose among specialisations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..core.dtypes import DType
from ..syntax.nodes import Expand, Name, Node
from ..syntax.statements import Declaration, Function, Parameter, Record, Variable
from . import assertions, comparison, cpp_types
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, Instance, Overloads, Pack
from .scopes import enter
from .values import Object, Unknown, Unsupported, Value, gather

_NOT_MATCHED = "it depends on a specialisation that tilescope does not match"


def accepts(parameters: Sequence[Parameter], count: int) -> bool:
    required = sum(not (parameter.value or parameter.pack) for parameter in parameters)
    return required <= count and (count <= len(parameters) or any(parameter.pack for parameter in parameters))


def bind(
    ev: Evaluation, frame: Frame, parameters: Sequence[Parameter], given: Sequence[Argument]
) -> list[Argument]:
    """Bind parameters in order, then their defaults. Gives the arguments with those defaults."""
    full = list(given)
    for index, parameter in enumerate(parameters):
        if parameter.pack:
            node = Node(ev.tokens, parameter.span)
            frame.bound[parameter.name or str(index)] = Argument(node, frame, ev, Pack(tuple(given[index:])))
            break
        if index >= len(given) and parameter.value:
            full.append(ev.at(parameter.value, frame))
        frame.bound[parameter.name or str(index)] = full[index] if index < len(full) else None
    return full


def instantiate(
    ev: Evaluation, declarations: Sequence[Declaration], outer: Frame, given: Sequence[Argument]
) -> Value:
    """A struct, alias or variable with template arguments."""
    once = (declarations[0], "instance")
    if not given and once in outer.values:
        return outer.values[once]
    frame = specialised(ev, declarations, outer, given)
    declaration = frame.owner
    if isinstance(declaration, Variable):
        return ev.deeper(partial(ev.initial, declaration, frame), declaration.span)
    assert isinstance(declaration, Record)
    if not given:
        outer.values[once] = Instance(frame)
    if declaration not in ev.checking:  # A struct may name itself, as when it passes itself to its base.
        ev.checking.add(declaration)
        try:
            ev.deeper(partial(assertions.check, ev, frame), declaration.span)
        finally:
            ev.checking.remove(declaration)
    return Instance(frame)


def specialised(
    ev: Evaluation, declarations: Sequence[Declaration], outer: Frame, given: Sequence[Argument]
) -> Frame:
    """The frame of the specialisation that fits the arguments, or else of the general template."""
    if declarations[0].template is not None:
        check_not_specialised_outside(ev, declarations[0].name)
    general = [declaration for declaration in declarations if declaration.special is None]
    if len({ev.tokens.spell(declaration.span) for declaration in general[:8]} if general[1:] else ()) > 1:
        raise Unsupported(f"the text declares {general[0].name} more than once")
    fallback = enter(ev.outline, outer, general[0]) if general else None
    if fallback:
        if not accepts(general[0].template or (), len(given)) and isinstance(general[0], Record | Variable):
            raise Unsupported(f"{general[0].name} does not take {len(given)} template arguments")
        given = bind(ev, fallback, general[0].template or (), given)
    special = [enter(ev.outline, outer, d) for d in declarations if d.special is not None]
    fits = gather(partial(_fits, ev, frame, given, general[:1]) for frame in special)
    fitting = [frame for frame, fit in zip(special, fits, strict=True) if fit]
    if any(_is_constrained(ev, frame) for frame in fitting):
        raise Unsupported(f"a specialisation of {declarations[0].name} has a constraint that is not checked")
    # A full specialisation beats a partial one. If several partial ones fit, the user is asked.
    fitting = [frame for frame in fitting if not frame.bound] or fitting
    if len(fitting) == 1:
        return fitting[0]
    if fitting or fallback is None:
        raise Unsupported(f"{len(fitting)} specialisations of {declarations[0].name} fit")
    return fallback


def check_not_specialised_outside(ev: Evaluation, word: str) -> None:
    if word in ev.program.specialised_outside:
        raise Unsupported(f"{word} is specialised outside its struct or namespace")


def _is_constrained(ev: Evaluation, frame: Frame) -> bool:
    """Whether a specialisation has a `requires` clause, or a parameter that a concept may introduce."""
    assert isinstance(frame.owner, Declaration)
    for parameter in frame.owner.template or ():
        plain = ev.tokens[parameter.type.start] in ("typename", "class", "template", "auto")
        bound = frame.bound.get(parameter.name)
        if not (plain or parameter.pack) and bound and isinstance(bound.value(), DType | Instance):
            return True
    return frame.owner.constrained


def _fits(ev: Evaluation, frame: Frame, given: Sequence[Argument], general: Sequence[Declaration]) -> bool:
    assert isinstance(frame.owner, Declaration) and frame.owner.special is not None
    patterns = [ev.at(span, frame).node for span in ev.tokens.split(frame.owner.special)]
    if len(patterns) > len(given) and not isinstance(patterns[-1], Expand):
        raise Unsupported(f"the text lacks the default arguments of {frame.owner.name}")
    parameters = (general[0].template or ()) if general else ()
    for parameter, pattern, argument in zip(parameters, patterns, given, strict=False):
        if ev.tokens[parameter.type.start] == "auto":
            _check_auto(ev, frame, pattern, argument)
    left_out = parameters[len(patterns) :]
    if not left_out or len(given) != len(parameters) or any(isinstance(p, Expand) for p in patterns):
        return _match_all(ev, frame, patterns, given)
    if not _match_all(ev, frame, patterns, given[: len(patterns)]):
        return False
    # What a specialisation leaves out is the general template's default; a function may deduce it instead.
    if not all(parameter.value for parameter in left_out):
        if any(parameter.pack for parameter in left_out):
            return False
        raise Unsupported(f"a specialisation of {frame.owner.name} leaves its arguments to be deduced")
    assert frame.parent is not None
    defaults = bind(ev, enter(ev.outline, frame.parent, general[0]), parameters, given[: len(patterns)])
    pairs = list(zip(given, defaults, strict=True))[len(patterns) :]
    return all(_same(x, y) for x, y in pairs)


def _check_auto(ev: Evaluation, frame: Frame, pattern: Node, argument: Argument) -> None:
    """An `auto` parameter keeps its argument's type, so that 1 and 1u are not the same there."""
    own = frame.parameters.get(str(pattern))
    wanted = ev.converted(argument.value(), own.type, frame) if own else ev.value(pattern, frame)
    if comparison.differ_in_type(wanted, argument.value()):
        raise Unsupported("it depends on the type of a number")


def _match_all(ev: Evaluation, frame: Frame, patterns: Sequence[Node], given: Sequence[Argument]) -> bool:
    if patterns and isinstance(last := patterns[-1], Expand):
        patterns = [*patterns[:-1], last.pattern]
        count = len(patterns) - 1
        given = [*given[:count], Argument(last, frame, ev, Pack(tuple(given[count:])))]
    if len(patterns) != len(given):
        return False
    return all(match(ev, frame, pattern, argument) for pattern, argument in zip(patterns, given, strict=True))


def match(ev: Evaluation, frame: Frame, pattern: Node, argument: Argument) -> bool:
    """Whether an argument has the form of a pattern, binding the parameters that the pattern names."""
    ev.spend()
    if frame.parameters.keys().isdisjoint(ev.tokens.within(pattern.span)):
        return _same(argument, Argument(pattern, frame, ev))
    # A function's parameter takes an object whatever its qualifiers, but a specialisation's does not.
    exact = not isinstance(frame.owner, Function)
    if not isinstance(pattern, Name) or (exact and cpp_types.qualifiers(ev.tokens, pattern.span)):
        raise Unsupported(_NOT_MATCHED)
    if pattern.arguments is None and pattern.owner is None:
        earlier = frame.bound.get(pattern.word)
        frame.bound[pattern.word] = earlier or argument
        return earlier is None or _same(earlier, argument)
    if pattern.arguments is None or pattern.word.startswith(("void_t", "enable_if")):
        raise Unsupported(_NOT_MATCHED)
    inner = _arguments_of(frame, pattern, argument)
    if inner is None or not _match_all(ev, frame, pattern.arguments, inner):
        return False
    if exact and cpp_types.marks(argument):
        raise Unsupported(_NOT_MATCHED)
    return True


def _same(argument: Argument, pattern: Argument) -> bool:
    if isinstance(argument.value(), Unknown) and isinstance(pattern.value(), int):
        return comparison.equal(argument, pattern)  # This asks for a number, and not for a type.
    return comparison.same(argument, pattern)


def _arguments_of(frame: Frame, pattern: Name, argument: Argument) -> list[Argument] | None:
    """The template arguments of a type; None if it is surely not of the pattern's template."""
    ev, value = argument.evaluator, argument.value()
    owner = value.frame.owner if isinstance(value, Instance) else None
    if isinstance(owner, Record) and owner.special is None:
        named = ev.value(replace(pattern, arguments=None), frame)
        if isinstance(named, Builtin) and named is ev.library.name(pattern.word):
            return None
        if isinstance(named, Overloads) and isinstance(named.declarations[0], Record):
            if owner not in named.declarations:
                return None
            inner = [item for bound in value.frame.bound.values() if bound for item in _items(bound)]
            written = pattern.arguments or ()
            has_defaults = any(parameter.value for parameter in owner.template or ())
            if not has_defaults or len(written) >= len(inner) or isinstance(written[-1], Expand):
                return inner
    elif isinstance(value, int) and pattern.word == "number":
        if not comparison.differ_in_type(value, 0):
            return [argument.holding(value)]
    elif isinstance(value, Object) and (parts := value.parts()) and parts[0] == pattern.word:
        return [argument.holding(part) for part in parts[1]]
    raise Unsupported(f"tilescope cannot tell whether {argument.node} has the form {pattern}")


def _items(bound: Argument) -> Sequence[Argument]:
    is_pack = type(bound.node) is Node and isinstance(bound.value(), Pack)
    return bound.value().items if is_pack else (bound,)
