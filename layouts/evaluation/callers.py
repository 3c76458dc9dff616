"""What the text passes to the function that holds the pick, as a host function does to its kernel."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..core.dtypes import DType
from ..core.errors import LayoutError, LimitError, MissingSymbols, Need
from ..core.wording import either, quoted
from ..syntax.cpp.declarators import SPECIFIERS, launch_arguments
from ..syntax.nodes import Call, Expand, Keyword, Node
from ..syntax.statements import Function, Parameter, Record, Variable
from ..syntax.tokens import Span, is_name
from . import cpp_types
from .frames import Argument, Evaluation, Frame
from .scopes import frame_at
from .values import Unknown, Unsupported, Value, if_known

_MOST_CALLS = 8  # With more, the parameters are asked for.
_LAUNCHERS = ("launch_kernel_on_cluster",)  # The kernel is their second argument, and its own follow.
_BEFORE_CALL = ("return", "else", "do")
_NO_PART_OF_A_TYPE = SPECIFIERS | {"__restrict__", "__restrict", "__grid_constant__"}


class CallSite(NamedTuple):
    position: int
    frame: Frame
    arguments: Mapping[str, Span]  # By parameter.
    is_whole: bool = True  # Parameters that it leaves out take their defaults.


def call_sites(ev: Evaluation, frame: Frame) -> Sequence[CallSite]:
    """The calls of the function of a frame that has no caller of its own."""
    function = frame.owner
    if not (ev.library.reads_kernels and frame.picked and isinstance(function, Function)):
        return ()
    if CallSite not in frame.values:
        found = list(_python_calls(ev, function, frame) if ev.program.is_python else _cpp_calls(ev, function))
        ev.spend(4 * len(found))
        frame.values[CallSite] = found if len(found) <= _MOST_CALLS else []
    sites: list[CallSite] = frame.values[CallSite]
    return sites


def is_renamed(ev: Evaluation, name: str, frame: Frame) -> bool:
    """Whether a call passes, for a parameter, anything but a variable of the same name."""
    spans = (site.arguments.get(name) for site in call_sites(ev, frame))
    return any(span and ev.tokens.within(span) != [name] for span in spans)


def sources(ev: Evaluation, name: str, frame: Frame) -> list[Argument]:
    """The expressions that the calls pass for a parameter; none unless every call passes one."""
    sites = call_sites(ev, frame)
    found = (
        if_known(partial(ev.at, site.arguments[name], site.frame)) for site in sites if name in site.arguments
    )
    known = list(filter(None, found))
    return known if len(known) == len(sites) else []


def passed(ev: Evaluation, parameter: Parameter, frame: Frame) -> Value | None:
    """What every call passes for a parameter, or else the chosen one; None if it is to be asked for."""
    sites = call_sites(ev, frame)
    if not sites or parameter.pack:
        return None
    assert isinstance(frame.owner, Function)
    question, labels = f"{frame.owner.name}.caller", _labels(ev, sites)
    if question in ev.defines:
        if (chosen := str(ev.defines.raw(question))) not in labels:
            raise LayoutError(f"{question} is {either(labels)}, not {quoted(chosen)}")
        sites = [sites[labels.index(chosen)]]
    first, *others = values = [_outcome(ev, parameter, frame, site) for site in sites]
    if not all(_agree(first, other) for other in others):
        if all(isinstance(value, int | float | DType | Unknown | None) for value in values):
            return None
        why = f"the text calls {frame.owner.name} in {len(sites)} ways"
        raise MissingSymbols([Need(question, "choice", tuple(labels), why)])
    if isinstance(first, MissingSymbols):
        raise first
    if first is not None and not isinstance(first, Unknown):
        lines = " and ".join(dict.fromkeys(str(ev.tokens.line(_at(site))) for site in sites))
        ev.note(f"{frame.owner.name} is taken as it is called at line {lines}.")
    return first


def _at(site: CallSite) -> Span:
    return Span(site.position, site.position + 1)


def _labels(ev: Evaluation, sites: Sequence[CallSite]) -> list[str]:
    """Each call by the function that makes it, with its line if that does not tell it from the others."""
    holders = (
        next((f.owner for f in site.frame.chain() if isinstance(f.owner, Function)), None) for site in sites
    )
    names = [holder.name if holder else "" for holder in holders]
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name or 'call'}@{ev.tokens.line(_at(site))}"
        for name, site in zip(names, sites, strict=True)
    ]


def _agree(first: Value, second: Value) -> bool:
    if isinstance(first, MissingSymbols) and isinstance(second, MissingSymbols):
        return first.names == second.names
    return type(first) is type(second) and bool(first == second)


def _outcome(ev: Evaluation, parameter: Parameter, frame: Frame, site: CallSite) -> Value | None:
    """A value, a question for what that depends on, or None if the parameter is the better question."""
    try:
        value = ev.deeper(partial(_argument, ev, parameter, frame, site), _at(site))
    except MissingSymbols as missing:
        return missing
    except LimitError:
        raise
    except (LayoutError, Unsupported):
        return None
    return None if isinstance(value, Unknown) and not (value.dependent and value.named) else value


def _argument(ev: Evaluation, parameter: Parameter, frame: Frame, site: CallSite) -> Value | None:
    function = frame.owner
    assert isinstance(function, Function) and frame.parent
    if parameter.name in site.arguments:
        return ev.at(site.arguments[parameter.name], site.frame).value()
    if parameter in (function.template or ()):
        for place, taken in enumerate(function.parameters):
            words = [word for word in ev.tokens.within(taken.type) if word not in _NO_PART_OF_A_TYPE]
            if parameter.name in words and (span := site.arguments.get(taken.name or str(place))):
                return _deduced(words[1:], ev.at(span, site.frame)) if words[0] == parameter.name else None
    if parameter.value and site.is_whole:
        return ev.at(parameter.value, frame.parent if ev.program.is_python else frame).value()
    return None


def _deduced(after: Sequence[str], argument: Argument) -> Value | None:
    """The T of a parameter `T x` or `T* x`. A library's object stands for its own type."""
    if after:
        return cpp_types.pointee(argument) if list(after) == ["*"] else None
    if dtype := cpp_types.sure_type(argument):
        return dtype
    value = argument.value()
    return None if isinstance(value, int | float | Unknown) else value


def _cpp_calls(ev: Evaluation, function: Function) -> Iterator[CallSite]:
    tokens = ev.tokens
    rivals = [
        d for d in ev.program.declarations(function.name) if isinstance(d, Function) and d is not function
    ]
    for at in tokens.places.get(function.name, ()):
        before = tokens[at - 1]
        if (
            at in function.span
            or before in (".", "->", "*", ">")
            or (is_name(before) and before not in _BEFORE_CALL)
        ):
            continue
        end = (tokens[at + 1] == "<" and tokens.angle_end(at + 1, len(tokens))) or at
        explicit = zip(function.template or (), tokens.split(Span(at + 2, end)), strict=False)
        template = {parameter.name: span for parameter, span in explicit}
        for position, given in _cpp_arguments(ev, at, end + 1):
            if _takes(function, len(given)) and not any(_takes(rival, len(given)) for rival in rivals):
                names = (parameter.name or str(place) for place, parameter in enumerate(function.parameters))
                arguments = template | dict(zip(names, given, strict=False))
                yield CallSite(position, frame_at(ev.outline, ev.root, position), arguments)


def _takes(function: Function, count: int) -> bool:
    parameters = function.parameters
    is_fixed = not any(parameter.pack for parameter in (*parameters, *(function.template or ())))
    return is_fixed and sum(not parameter.value for parameter in parameters) <= count <= len(parameters)


def _cpp_arguments(
    ev: Evaluation, at: int, after: int, by_pointer: bool = False
) -> Iterator[tuple[int, list[Span]]]:
    """The arguments of each call that a function's name leads to: at once, or through a variable."""
    tokens, frame = ev.tokens, frame_at(ev.outline, ev.root, at)
    statement = frame.block.at(at)
    if statement is None or tokens.doubts.get(at):
        return
    if tokens[after] == "(":
        yield at, tokens.split(tokens.inside(after))
    elif tokens[after] == "<<":
        if launched := launch_arguments(tokens, Span(after, statement.span.stop)):
            yield at, tokens.split(launched)
    elif launchers := [place for place in tokens.positions(_LAUNCHERS) if place in statement.span]:
        given = tokens.split(tokens.inside(launchers[0] + 1)) if tokens[launchers[0] + 1] == "(" else []
        if given[1:] and at in given[1]:
            yield at, given[2:]
    elif isinstance(statement, Variable) and not (by_pointer or ev.program.is_assigned(statement.name)):
        for use in tokens.places_in(statement.name, Span(statement.span.stop, frame.block.span.stop)):
            yield from _cpp_arguments(ev, use, use + 1, by_pointer=True)


def _python_calls(ev: Evaluation, function: Function, frame: Frame) -> Iterator[CallSite]:
    tokens, holder = ev.tokens, frame.parent.owner if frame.parent else None
    is_method = isinstance(holder, Record)
    taken = function.parameters[is_method and "staticmethod" not in function.decorators :]
    if not (ev.program.namespaces | {"staticmethod", "lru_cache", "cache"}).issuperset(function.decorators):
        return
    if isinstance(holder, Record) and function.name != "__init__":
        places = tokens.places_in(function.name, holder.body)
        mentions = [Span(at - 2, at + 1) for at in places if tokens.words[at - 2 : at] == ["self", "."]]
    else:
        name = holder.name if isinstance(holder, Record) else function.name
        places = tokens.places.get(name, []) if ev.outline.bindings.get(name) == 1 else []
        mentions = [Span(at, at + 1) for at in places if tokens[at - 1] not in (".", "def", "class")]
    for mention in mentions:
        if mention.start not in function.span:
            for position, nodes, is_whole in _python_arguments(ev, mention):
                if (arguments := _by_name(taken, nodes)) is not None:
                    yield CallSite(position, frame_at(ev.outline, ev.root, position), arguments, is_whole)


def _call_from(ev: Evaluation, start: int, opener: int) -> Call | None:
    node = ev.outline.parsed.get(Span(start, ev.tokens.after(opener))) if ev.tokens[opener] == "(" else None
    return node if isinstance(node, Call) else None


def _python_arguments(ev: Evaluation, mention: Span) -> Iterator[tuple[int, tuple[Node, ...], bool]]:
    """The arguments of a call, or of `partial` joined with those of each call of its result."""
    tokens = ev.tokens
    if call := _call_from(ev, mention.start, mention.stop):
        yield mention.start, call.arguments, True
    if tokens[mention.start - 2] != "partial" or not (
        bound := _call_from(ev, mention.start - 2, mention.start - 1)
    ):
        return
    frame = frame_at(ev.outline, ev.root, mention.start)
    statement, uses = frame.block.at(mention.start), []
    if isinstance(statement, Variable) and statement.value == bound.span:
        later = tokens.places_in(statement.name, Span(statement.span.stop, frame.block.span.stop))
        uses = [at for at in later if tokens[at - 1] != "."]
    calls = [_call_from(ev, at, at + 1) for at in uses]
    for call in filter(None, calls):
        yield call.span.start, (*bound.arguments[1:], *call.arguments), True
    if not calls or not all(calls):
        yield mention.start, bound.arguments[1:], False


def _by_name(taken: Sequence[Parameter], nodes: Sequence[Node]) -> dict[str, Span] | None:
    """None if the arguments cannot be matched to the parameters."""
    positional = [node for node in nodes if not isinstance(node, Keyword)]
    is_packed = any(parameter.pack for parameter in taken[: len(positional)])
    if is_packed or len(positional) > len(taken) or any(isinstance(node, Expand) for node in positional):
        return None
    keywords = {node.name: node.value.span for node in nodes if isinstance(node, Keyword)}
    return {parameter.name: node.span for parameter, node in zip(taken, positional, strict=False)} | keywords
