"""The value of a variable, or the name by which to ask for it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from ..core.dtypes import DTYPES, DType
from ..core.errors import Kind, LayoutError, MissingSymbols, Need
from ..syntax.cpp.outline import SPECIFIERS
from ..syntax.cpp.parser import INTEGER_WORDS
from ..syntax.nodes import Binary, Call, Constant, Name, Unary
from ..syntax.python.expressions import SELF
from ..syntax.statements import Assignment, Declaration, Function, Parameter, Record, Variable
from ..syntax.tokens import Span, is_name
from ..syntax.walk import around
from . import naming, operators
from .declared import Declared, source_of, variable_named
from .flow import Changed, Flow
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, Instance
from .scopes import enter, lookup
from .values import Group, Object, Unknown, Unnamed, Unsupported, Value, if_known
from .varying import Varying

_BUSY = object()
_VECTOR = re.compile(r"\(\s*+\(\s*+_*(ext_vector_type|vector_size)")


class _Circular(LayoutError):
    pass


def read(ev: Evaluation, declaration: Declaration, home: Frame, frame: Frame | None, position: int) -> Value:
    """The value at a token of `frame`, of a variable that `home` declares."""
    variable = declaration if isinstance(declaration, Variable) else _stand_in(home, declaration.name)
    is_parameter = isinstance(variable, Parameter)
    first = partial(_first, ev, variable, home)
    if ev.program.is_python:
        first = first if is_parameter else partial(_unassigned, ev, variable, home)
    elif not _can_change(ev, variable, home):
        return first()
    flow = Flow(ev, variable, home, first)
    given = None if is_parameter or variable.name in ev.program.inputs else _given(ev, variable, home)
    if given is not None and not isinstance(given, Varying) and not _is_first_value(ev, flow, variable, home):
        return _held_throughout(ev, flow, variable, given)
    try:
        return _named(ev, variable, home, partial(flow.value, frame or home, position))
    except Changed as changed:
        if given is not None and not isinstance(given, Varying):
            return _held_throughout(ev, flow, variable, given)
        return _ask_after(ev, variable, home, changed)


def undeclared(ev: Evaluation, word: str, frame: Frame, position: int) -> Value | None:
    """A name that no scope declares: an input, the user's, or one that the text only assigns."""
    program = ev.program
    if word in program.inputs or (not program.is_python and _is_assigned(ev, word)):
        return read(ev, _stand_in(ev.root, word, Parameter), ev.root, frame, position)
    if word not in ev.defines:
        return _set_by_init(ev, word, frame) if word.startswith(SELF) else None
    if isinstance(value := ev.given(word), Varying):
        return read(ev, _stand_in(ev.root, word, Parameter), ev.root, frame, position)
    return value


def _stand_in(home: Frame, word: str, kind: type[Variable] = Variable) -> Variable:
    """A variable for a name that no variable's declaration has."""
    made: Variable = home.values.setdefault((word, kind), kind(span=Span(0), name=word, constant=False))
    return made


def _is_assigned(ev: Evaluation, word: str) -> bool:
    program, tokens = ev.program, ev.tokens
    if (word, Assignment) not in program.effects:
        signs = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", "++", "--", ">=", ">")
        places = [
            at
            for at in tokens.places.get(word, ())
            if tokens[at + 1] in signs or tokens[at - 1] in signs[10:12]
        ]
        places = [at for at in places if tokens[at - 1] in ("", ";", "{", "}", ")", "else", "++", "--")]
        statements = (placed.statement for placed in around(ev.outline, program.top, places))
        program.effects[word, Assignment] = any(
            isinstance(statement, Assignment) and tokens.within(statement.target) == [word]
            for statement in statements
        )
    return bool(program.effects[word, Assignment])


def _set_by_init(ev: Evaluation, word: str, frame: Frame) -> Value | None:
    """An attribute that the whole text assigns once, in the `__init__` of the class at hand."""
    owner = next((outer for outer in frame.chain() if isinstance(outer.owner, Record)), None)
    methods = owner.block.names.get("__init__", []) if owner else []
    if not (owner and len(methods) == 1 and isinstance(methods[0], Function)):
        return None
    inner = enter(ev.outline, owner, methods[0])
    bindings = [found for found in inner.block.names.get(word, ()) if found in inner.block.statements]
    stores = getattr(ev.outline, "attribute_stores", {}).get(word)
    if not bindings or stores != 1 or not ev.tokens.places.keys().isdisjoint(("setattr", "__dict__")):
        return None
    assert isinstance(bindings[0], Variable)
    try:
        value = if_known(partial(ev.deeper, partial(ev.initial, bindings[0], inner), bindings[0].span))
    except Unsupported:
        return None
    if isinstance(value, Unknown | None) or (
        isinstance(value, Group) and (value.is_list or value.holds_list)
    ):
        return None
    ev.note(f"{word} is as __init__ sets it at {ev.tokens.locate(bindings[0].span)}, its only assignment.")
    return value


def _can_change(ev: Evaluation, variable: Variable, home: Frame) -> bool:
    """Whether a variable of C++ is neither a constant, nor of a type that has only one value."""
    if not variable.span:
        return True
    is_template = isinstance(home.owner, Declaration) and variable in (home.owner.template or ())
    if variable.constant or is_template or isinstance(home.owner, Record):
        return False
    if isinstance(if_known(partial(type_in, ev, variable.type, home)), DType):
        return True
    value = _first(ev, variable, home)
    if isinstance(value, DType) or (isinstance(value, Object) and value.fixed_by_type):
        return False
    return not _holds_static(ev, variable, home)


def _holds_static(ev: Evaluation, variable: Variable, home: Frame) -> bool:
    words = ev.tokens.within(variable.type)
    if "<" in words and "int" not in words and not variable.value:  # Such as `number<3> n`.
        return True
    source = source_of(ev, Declared(variable, home))
    return source is not None and bool(ev.deeper(partial(_is_static, source), variable.span))


def _is_static(expression: Argument) -> bool:
    """Whether an expression's type says its value, as `Int<8>{}` and CuTe's layouts of such do."""
    ev, node, value = expression.evaluator, expression.node, if_known(expression.value)
    if isinstance(node, Constant | Call) and (isinstance(node, Constant) or not node.arguments):
        return isinstance(node, Constant) or node.tokens[node.span.stop - 1] == "}"
    if isinstance(value, Object) and value.fixed_by_type:
        return True
    match node:
        case Binary():
            return _is_static(expression.beside(node.left)) and _is_static(expression.beside(node.right))
        case Unary():
            return _is_static(expression.beside(node.operand))
        case Call() if isinstance(value, Object) and isinstance(
            if_known(expression.beside(node.callee).value), Builtin
        ):
            return all(_is_static(expression.beside(argument)) for argument in node.arguments)
        case Name() if named := variable_named(expression):
            return "auto" in ev.tokens.within(named.variable.type) and _holds_static(ev, *named)
    return False


def _given(ev: Evaluation, variable: Variable, home: Frame) -> Value | None:
    """The user's value, which wins over the text's own."""
    if not ev.defines:
        return None
    for spelling in (naming.long_name(ev, variable, home), naming.of_variable(ev, variable, home)):
        if spelling in ev.defines:
            return ev.converted(ev.given(spelling), variable.type, home)
    return None


def _is_first_value(ev: Evaluation, flow: Flow, variable: Variable, home: Frame) -> bool:
    """Whether a given value stands for one that the text lacks and then updates, as in `k = k // 2`."""
    changes = flow.changes()
    updates = [s for s in changes if ev.tokens.within(s.span).count(variable.name.removeprefix(SELF)) > 1]
    updates += [s for s in changes if getattr(s, "operator", "") or getattr(s, "value", None) == s.span]
    if not updates:
        return False
    if variable in updates:
        return True
    try:
        return isinstance(if_known(partial(ev.initial, variable, home)), Unknown | None)
    except Unsupported:
        return True


def _held_throughout(ev: Evaluation, flow: Flow, variable: Variable, given: Value) -> Value:
    if later := [statement for statement in flow.changes() if statement is not variable]:
        place = ev.tokens.locate(later[0].span)
        ev.note(
            f"The value given for {variable.name} holds throughout, though the text may assign it at {place}."
        )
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
    if not home.picked:  # It is a callee's working variable, so the result is asked for.
        return Unknown(
            name, naming.long_name(ev, variable, home), False, why=f"it depends on {name}, which changes"
        )
    if isinstance(variable, Parameter):  # Its own name stands for its first value.
        if changed.needs:
            raise changed.needs
        place = ev.tokens.locate(changed.statement.span)
        name += f"@{place.line if place else 0}"
        return ev.given(name) if name in ev.defines else Unknown(name, name, why=why)
    return Unknown(name, naming.long_name(ev, variable, home), why=why)


def _unassigned(ev: Evaluation, variable: Variable, home: Frame) -> Value:
    """A name of Python before its first assignment."""
    given = _given(ev, variable, home)
    return Unknown(variable.name, variable.name) if given is None else given


def _first(ev: Evaluation, variable: Variable, frame: Frame) -> Value:
    """A variable's, alias's or parameter's first value, computed once for each frame."""
    if variable not in frame.values:
        frame.values[variable] = _BUSY
        try:
            frame.values[variable] = ev.deeper(partial(_computed, ev, variable, frame), variable.span)
        except _Circular:
            del frame.values[variable]  # It may only have been reached while comparing names.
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
        return ev.initial(variable, frame)  # The caller's to choose, not the user's.
    if variable.name in ev.program.inputs and frame.picked:
        return ev.converted(ev.program.inputs[variable.name], variable.type, frame)
    naming.of_variable(ev, variable, frame)  # The first variable that is read has the right to a short name.
    given = _given(ev, variable, frame)
    return _named(ev, variable, frame, partial(ev.initial, variable, frame)) if given is None else given


def _named(ev: Evaluation, variable: Variable, frame: Frame, compute: Callable[[], Value]) -> Value:
    """A value in which whatever has no name of its own is asked for by the variable's."""
    try:
        value = compute()
    except MissingSymbols as missing:
        unnamed = [need for need in missing.needs if isinstance(need, Unnamed)]
        if not unnamed:
            raise
        why = unnamed[0].why or f"it depends on {unnamed[0].name}"
        if (given := _given(ev, variable, frame)) is not None and not isinstance(variable, Parameter):
            return given
        raise MissingSymbols(
            [Need(naming.of_variable(ev, variable, frame), _kind(ev, variable), why=why)]
        ) from None
    except Changed:
        raise
    except Unsupported as error:
        name = naming.of_variable(ev, variable, frame)
        value = Unknown(name, naming.long_name(ev, variable, frame), named=False, why=str(error))
        if not (variable.constant or frame.picked):  # A callee's working variable: ask for its result.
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


def initial(ev: Evaluation, variable: Variable, frame: Frame) -> Value:
    """The value that a declaration gives its variable."""
    if isinstance(variable, Parameter) and variable.name in frame.bound:
        bound = frame.bound[variable.name]
        if bound is None:
            raise Unsupported(f"tilescope does not deduce its parameter {variable.name}")
        value = bound.value()
    elif isinstance(variable, Parameter) and not (
        variable.value and frame.picked and _has_default(ev, variable)
    ):
        return Unknown(variable.name, variable.name, named=False, dependent=True, why="it is a parameter")
    elif variable.value:
        outer = frame.parent if isinstance(variable, Parameter) and ev.program.is_python else None
        value = ev.at(variable.value, outer or frame).value()
        if isinstance(variable, Parameter) and not isinstance(value, Unknown):
            ev.note(f"{variable.name} takes its default, {ev.tokens.spell(variable.value)}.")
    else:
        value = type_in(ev, variable.type, frame)
        if value is None or isinstance(value, DType) or ev.tokens[variable.type.stop + 1] == "[":
            raise Unsupported("the text gives it no value")
        return value
    for place, count in variable.part:
        if isinstance(items := getattr(value, "items", None), tuple) and len(items) != count:
            raise ev.tokens.error(f"{len(items)} values cannot be unpacked into {count} names", variable.span)
        value = operators.item(value, place)
    if (
        isinstance(frame.owner, Record)
        and not ev.program.is_python
        and _is_set_by_constructors(ev, variable, value)
    ):
        raise Unsupported("it is not a constant")
    if isinstance(value, DType) and _VECTOR.search(_as_in_source(ev, variable.span)):
        raise Unsupported("it is a vector type")
    return converted(ev, value, variable.type, frame)


def _has_default(ev: Evaluation, parameter: Parameter) -> bool:
    """Python's `None` only marks a parameter that may be left out."""
    return not (ev.program.is_python and parameter.value and ev.tokens.within(parameter.value) == ["None"])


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
    if not (type and isinstance(value, int | float | Varying)):
        return value
    target = if_known(partial(type_in, ev, type, frame))
    if isinstance(target, DType):
        return operators.cast(value, target)
    if isinstance(target, Instance):
        raise Unsupported("it builds an object from a number")
    if isinstance(target, Unknown) and isinstance(value, float):
        raise Unsupported(f"it is converted to {target.name}, which the text does not define")
    if isinstance(target, Unknown):
        ev.note(f"The text does not define {target.name}; it is assumed to be a type like int.")
    return value
