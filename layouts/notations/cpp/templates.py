"""Bind template arguments, and choose among specialisations."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from . import assertions, comparison
from .scopes import Frame, enter
from .statements import Declaration, Parameter, Record, Variable
from .syntax import Expand, Name, Node
from .values import Argument, Instance, Object, Pack, Unknown, Unsupported, Value, gather

if TYPE_CHECKING:
    from .evaluator import Evaluator


def accepts(parameters: Sequence[Parameter], count: int) -> bool:
    required = sum(not (parameter.value or parameter.pack) for parameter in parameters)
    return required <= count and (count <= len(parameters) or any(parameter.pack for parameter in parameters))


def bind(
    ev: Evaluator, frame: Frame, parameters: Sequence[Parameter], given: Sequence[Argument]
) -> list[Argument]:
    """Bind parameters in order, then their defaults. Gives the arguments with those defaults."""
    full = list(given)
    for index, parameter in enumerate(parameters):
        if parameter.pack:
            node = Node(ev.tokens, parameter.span)
            frame.bound[parameter.name] = Argument(node, frame, ev, Pack(tuple(given[index:])))
            break
        if index >= len(given) and parameter.value:
            full.append(ev.at(parameter.value, frame))
        if parameter.name:
            frame.bound[parameter.name] = full[index] if index < len(full) else None
    return full


def instantiate(
    ev: Evaluator, declarations: Sequence[Declaration], outer: Frame, given: Sequence[Argument]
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
    ev.deeper(partial(assertions.check, ev, frame), declaration.span)
    return Instance(frame)


def specialised(
    ev: Evaluator, declarations: Sequence[Declaration], outer: Frame, given: Sequence[Argument]
) -> Frame:
    """The frame of the specialisation that fits the arguments, or else of the general template."""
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
    if any(_names_const(ev, frame) for frame in fitting):
        raise Unsupported(
            f"a specialisation of {declarations[0].name} depends on a const, which is not tracked"
        )
    # A full specialisation beats a partial one; ranking partial ones is left to the user.
    fitting = [frame for frame in fitting if not frame.bound] or fitting
    if len(fitting) == 1:
        return fitting[0]
    if fitting or fallback is None:
        raise Unsupported(f"{len(fitting)} specialisations of {declarations[0].name} fit")
    return fallback


def _names_const(ev: Evaluator, frame: Frame) -> bool:
    special = frame.owner.special if isinstance(frame.owner, Declaration) else None
    return any(ev.tokens[index] == "const" for index in special or ())


def _fits(ev: Evaluator, frame: Frame, given: Sequence[Argument], general: Sequence[Declaration]) -> bool:
    assert isinstance(frame.owner, Declaration) and frame.owner.special is not None
    patterns = [ev.at(span, frame).node for span in ev.tokens.split(frame.owner.special)]
    if len(patterns) > len(given) and not isinstance(patterns[-1], Expand):
        raise Unsupported(f"the text lacks the default arguments of {frame.owner.name}")
    parameters = (general[0].template or ()) if general else ()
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
    return all(comparison.equal(x, y, types=not isinstance(y.value(), int)) for x, y in pairs)


def _match_all(ev: Evaluator, frame: Frame, patterns: Sequence[Node], given: Sequence[Argument]) -> bool:
    if patterns and isinstance(last := patterns[-1], Expand):
        patterns = [*patterns[:-1], last.pattern]
        count = len(patterns) - 1
        given = [*given[:count], Argument(last, frame, ev, Pack(tuple(given[count:])))]
    if len(patterns) != len(given):
        return False
    return all(match(ev, frame, pattern, argument) for pattern, argument in zip(patterns, given, strict=True))


def match(ev: Evaluator, frame: Frame, pattern: Node, argument: Argument) -> bool:
    """Whether an argument has the form of a pattern, binding the parameters that the pattern names."""
    ev.spend()
    if not any(word in frame.parameters for word in ev.tokens.words[pattern.span.start : pattern.span.stop]):
        return comparison.equal(
            argument, Argument(pattern, frame, ev), types=not _is_number(ev, pattern, frame)
        )
    if isinstance(pattern, Name) and pattern.arguments is None and pattern.owner is None:
        earlier = frame.bound.get(pattern.word)
        frame.bound[pattern.word] = earlier or argument
        return earlier is None or comparison.equal(earlier, argument, types=True)
    if (
        not isinstance(pattern, Name)
        or pattern.arguments is None
        or pattern.word.startswith(("void_t", "enable_if"))
    ):
        raise Unsupported("it depends on a specialisation that tilescope does not match")
    value = argument.value()
    if (
        isinstance(value, Instance)
        and isinstance(owner := value.frame.owner, Record)
        and owner.special is None
    ):
        inner = [bound for bound in value.frame.bound.values() if bound]
        return owner.name == pattern.word and _match_all(ev, frame, pattern.arguments, inner)
    parts = (
        ("number", [value])
        if isinstance(value, int)
        else value.parts()
        if isinstance(value, Object)
        else None
    )
    if parts is None or isinstance(value, Unknown) or parts[0] != pattern.word:
        raise Unsupported(f"tilescope cannot tell whether {argument.node} has the form {pattern}")
    inner = [Argument(argument.node, argument.frame, ev, part) for part in parts[1]]
    return _match_all(ev, frame, pattern.arguments, inner)


def _is_number(ev: Evaluator, pattern: Node, frame: Frame) -> bool:
    return isinstance(ev.value(pattern, frame), int)
