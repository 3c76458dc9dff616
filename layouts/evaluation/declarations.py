"""The value that a declaration gives its variable, and what a declared type makes of a number."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from ..core.dtypes import DTYPES, DType
from ..syntax.cpp.declarators import SPECIFIERS
from ..syntax.cpp.parser import INTEGER_WORDS
from ..syntax.nodes import Binary, Name, Unary
from ..syntax.statements import Declaration, Parameter, Record, Return, Variable
from ..syntax.tokens import Span, is_name
from . import arithmetic, callers, cpp_types, operators
from .frames import Argument, Evaluation, Frame
from .objects import Instance
from .scopes import Declared, lookup, parameters_of, source_of, variable_named
from .values import Group, Unknown, Unsupported, Value, entries_of, if_known
from .varying import Varying

_VECTOR = re.compile(r"\(\s*+\(\s*+_*(ext_vector_type|vector_size)")


def initial(ev: Evaluation, variable: Variable, frame: Frame) -> Value:
    """The value that a declaration gives its variable."""
    if isinstance(variable, Parameter):
        value = _argument(ev, variable, frame)
    elif variable.value:
        value = ev.at(variable.value, frame).value()
    else:
        value = type_in(ev, variable.type, frame)
        if value is None or isinstance(value, DType) or ev.tokens[variable.type.stop + 1] == "[":
            raise Unsupported("the text gives it no value")
        return value
    for place, count in variable.part:
        if ev.library.reads_kernels and isinstance(value, Unknown) and value.is_parameter:
            raise value.missing("tuple")
        if (items := entries_of(value)) is not None and len(items) != count:
            raise ev.tokens.error(f"{len(items)} values cannot be unpacked into {count} names", variable.span)
        value = operators.item(value, place)
    if isinstance(frame.owner, Record) and _is_set_by_constructors(ev, variable, value):
        raise Unsupported("it is not a constant")
    if is_static_local(ev, variable, frame) and _uses_variables(ev, variable, frame):
        raise Unsupported("it keeps the value that the first call gives it")
    if isinstance(value, DType) and _VECTOR.search(_as_in_source(ev, variable.span)):
        raise Unsupported("it is a vector type")
    return converted(ev, value, variable.type, frame)


def _argument(ev: Evaluation, parameter: Parameter, frame: Frame) -> Value:
    if parameter.name in frame.bound:
        if (bound := frame.bound[parameter.name]) is None:
            raise Unsupported(f"tilescope does not deduce its parameter {parameter.name}")
        return bound.value()
    if (passed := callers.passed(ev, parameter, frame)) is not None:
        return passed
    default = parameter.value
    asked = Unknown(parameter.name, parameter.name, named=False, dependent=True, why="it is a parameter")
    if not (default and frame.picked):
        return asked
    expression = ev.at(default, frame.parent if ev.program.is_python and frame.parent else frame)
    if _may_be_passed(ev, parameter, default, frame):
        usual = if_known(expression.value)
        return asked._replace(options=(str(usual),)) if type(usual) is int else asked
    value = expression.value()
    if not isinstance(value, Unknown):
        ev.note(f"{parameter.name} takes its default, {ev.tokens.spell(default)}.")
    return value


def _may_be_passed(ev: Evaluation, parameter: Parameter, default: Span, frame: Frame) -> bool:
    """Whether the text itself may give a parameter another value than its default."""
    tokens, owner, outer = ev.tokens, frame.owner, frame.parent.owner if frame.parent else None
    if not isinstance(owner, Declaration):
        return False
    callee = outer if owner.name == "__init__" and isinstance(outer, Record) else owner
    uses = [at for at in tokens.places.get(callee.name, ()) if at not in callee.span]
    if ev.program.is_python:  # There `None` only marks a parameter that may be left out.
        is_tuned = "autotune" in tokens.places or "heuristics" in tokens.places
        return bool(uses) or is_tuned or tokens.within(default) == ["None"]
    ev.spend(len(uses))
    in_template = is_template_parameter(parameter, frame)
    place = parameters_of(owner).index(parameter) - (0 if in_template else len(owner.template or ()))
    for at in uses:
        end = (tokens[at + 1] == "<" and tokens.angle_end(at + 1, len(tokens))) or at
        in_parentheses = tokens.inside(end + 1) if tokens[end + 1] == "(" else Span(0)
        if len(tokens.split(Span(at + 2, end) if in_template else in_parentheses)) > place:
            return True
    return False


def is_static_local(ev: Evaluation, variable: Variable, frame: Frame) -> bool:
    """Whether a variable of a function lives on from one call to the next."""
    words = ev.tokens.within(variable.type)
    if "constexpr" in words or not ("static" in words or "thread_local" in words):
        return False
    if frame.parent is None:  # A snippet that returns is a function's body.
        return isinstance(frame.block.statements[-1], Return)
    return not isinstance(frame.owner, Record)


def _uses_variables(ev: Evaluation, variable: Variable, frame: Frame) -> bool:
    """Whether its value is made from anything that can differ between two calls."""
    for at in variable.value or ():
        found = lookup(ev, ev.tokens[at], at, frame)
        if found and isinstance(used := found.declarations[-1], Variable):
            words = ev.tokens.within(used.type)
            if words and "constexpr" not in words and not is_template_parameter(used, found.frame):
                return True
    return False


def is_template_parameter(variable: Variable, home: Frame) -> bool:
    return isinstance(home.owner, Declaration) and variable in (home.owner.template or ())


def _is_set_by_constructors(ev: Evaluation, member: Variable, value: Value) -> bool:
    if isinstance(member, Parameter) or not member.type or not isinstance(value, int | float | Unknown):
        return False
    return not (member.constant and {"static", "constexpr"} & set(ev.tokens.within(member.type)))


def _as_in_source(ev: Evaluation, statement: Span) -> str:
    """A statement's text up to its ';', with the attributes that the preprocessor drops."""
    offsets = ev.tokens.offsets
    end = offsets[statement.stop] if statement.stop < len(offsets) else None
    return ev.tokens.source.text[offsets[statement.start] : end]


def type_in(ev: Evaluation, span: Span, frame: Frame) -> Value | None:
    """The type among a declaration's specifiers; None if it is left to be deduced."""
    tokens = ev.tokens
    kept = [index for index in span if tokens.words[index] not in SPECIFIERS]
    if not kept or tokens.words[kept[-1]] in ("auto", "typename", "class", "...", "*"):
        return None
    if len(kept) == 1 and (dtype := _element_type(ev, kept[0], frame)):
        return dtype
    # A name before the type's own is a macro that the text does not define.
    while kept[1:] and tokens[kept[0]] not in INTEGER_WORDS and all(is_name(tokens[at]) for at in kept[:2]):
        del kept[0]
    return ev.at(Span(kept[0], kept[-1] + 1), frame).value()


def _element_type(ev: Evaluation, at: int, frame: Frame) -> DType | None:
    """The type that one word names. Nearly every constant has one, so it is not parsed."""
    word = ev.tokens.words[at]
    if word in ("int", "bool", "float", "double"):  # Nothing can hide a keyword.
        return DTYPES[word]
    value = ev.library.name(word)
    is_free = isinstance(value, DType) and not (word in ev.defines or lookup(ev, word, at, frame))
    return value if is_free else None


def converted(ev: Evaluation, value: Value, type: Span, frame: Frame) -> Value:
    """A number as its declared type holds it."""
    if not (type and isinstance(value, int | float | Varying | Group)):
        return value
    target = if_known(partial(type_in, ev, type, frame))
    if isinstance(value, Group):
        if isinstance(target, DType):
            raise Unsupported("it is a list where a number belongs")
        return value
    if isinstance(target, DType):
        return operators.cast(value, target)
    if isinstance(target, Instance):
        raise Unsupported("it builds an object from a number")
    if isinstance(target, Unknown) and isinstance(value, float):
        raise Unsupported(f"it is converted to {target.name}, which the text does not define")
    if isinstance(target, Unknown):
        ev.note(f"The text does not define {target.name}; it is assumed to be a type like int.")
    return value


def stored(
    ev: Evaluation, value: Value, variable: Variable, home: Frame, first: Callable[[], Value]
) -> Value:
    """A number as an assignment leaves it in a variable. `first` gives the variable's first value."""
    is_deduced = "auto" in ev.tokens.within(variable.type) or not variable.type
    if not (is_deduced and isinstance(value, int | float | Varying)):
        return converted(ev, value, variable.type, home)
    source = source_of(ev, Declared(variable, home))
    dtype = cpp_types.sure_type(source) if source else None
    if dtype is None and (source is None or _has_type_of_value(source)):
        start = if_known(first)
        if isinstance(start, int | float | Varying):
            dtype = start.dtype if isinstance(start, Varying) else arithmetic.dtype_of(start)
    if dtype is None and variable.type:
        raise Unsupported(f"the type of {variable.name} is not known")
    return operators.cast(value, dtype) if dtype else value


def _has_type_of_value(expression: Argument) -> bool:
    """Whether its type is surely no bool or short integer, which a value does not remember."""
    match expression.node:
        case Binary(operator=symbol) | Unary(operator=symbol):
            return symbol not in (*arithmetic.COMPARISONS, "&&", "||", "!")
        case Name(owner=None):  # It is an input, or the user gave it.
            return variable_named(expression) is None
    return False
