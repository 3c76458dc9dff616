"""Which declaration a name refers to, and the frames around a place in the text."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ..core.dtypes import DType
from ..core.errors import MissingSymbols
from ..syntax.cpp.declarators import parameters
from ..syntax.cpp.parser import lambda_at
from ..syntax.nodes import Lambda, Name
from ..syntax.statements import (
    Branch,
    Declaration,
    Function,
    Nested,
    Outline,
    Parameter,
    Record,
    Statement,
    Variable,
)
from ..syntax.tokens import Span, Tokens
from .frames import EMPTY, Argument, Evaluation, Frame
from .objects import Builtin, Instance, Namespace
from .values import Object, Unknown, Unsupported, Value, if_known


class Found(NamedTuple):
    declarations: list[Declaration]
    frame: Frame


def position_of(ev: Evaluation, node: Name) -> int:
    """A name's token. An expression from outside the program, such as a define, is placed at its end."""
    return node.span.start if node.tokens is ev.tokens else len(ev.tokens)


def declarations_of(ev: Evaluation, node: Name, frame: Frame) -> Found | None:
    if node.rooted:
        return lookup(ev, node.word, len(ev.tokens), ev.root)
    return lookup(ev, node.word, position_of(ev, node), frame)


def lookup(ev: Evaluation, word: str, position: int, frame: Frame, bases: bool = True) -> Found | None:
    """The declarations that a plain name refers to at a token."""
    if ev.program.is_python:
        return _python_lookup(word, position, frame)
    hidden = None  # A member that C++ would not see here is the last resort.
    outer, words = frame, ev.tokens.words
    while outer.parent:
        is_declared = word in outer.block.names or word in outer.parameters
        found = outer.declared(word, position) if is_declared else None
        if is_declared and isinstance(outer.owner, Record) and (later := outer.members(word, position)):
            # A struct's later members are visible only in the bodies of its functions.
            if found or any(isinstance(inner.owner, Function) for inner in frame.chain()):
                return Found(later, outer)
            hidden = hidden or Found(later, outer)
        elif found:
            return Found(found, outer)
        if bases and isinstance(outer.owner, Record) and outer.owner.bases:
            from_base = inherited(ev, outer, word)
            if not _has_dependent_base(ev, outer):
                if from_base or any(library_member(base, word) is not None for base in bases_of(ev, outer)):
                    return from_base
                for base in _lacking_bases(ev, outer):
                    _assume_no_member(ev, outer, f"the base {base.name}", word)
            hidden = hidden or from_base
        is_out_of_line = isinstance(outer.owner, Function) and words[outer.owner.name_at - 1] == "::"
        if bases and is_out_of_line and (member := _out_of_line_member(ev, outer, word)):
            return member
        outer = outer.parent
    if (named := outer.block.names.get(word)) is None:
        return hidden
    is_sole = len(named) == 1 and not named[0].namespace and position not in named[0].span  # Most are.
    found = named if is_sole else file_level(ev.tokens, frame, word, position)
    return Found(found, outer) if found else hidden


def _python_lookup(word: str, position: int, frame: Frame) -> Found | None:
    in_function = False
    unread = None  # A statement that is not read may make the name a local one.
    for outer in frame.chain():
        # A method does not see the names of its class's body.
        if not (in_function and isinstance(outer.owner, Record)):
            if found := outer.declared(word, position):
                return unread or Found(found, outer)
            if unread is None and word in outer.block.unread_names:
                unread = Found([outer.block.unread_names[word]], outer)
        in_function |= outer.is_deferred
    return None


def _out_of_line_member(ev: Evaluation, frame: Frame, word: str) -> Found | None:
    """A member that a function sees because it is defined as `Struct::function`."""
    function = frame.owner
    assert isinstance(function, Function)
    tokens, at = ev.tokens, function.name_at - 2
    if tokens[at] == ">":
        openers = tokens.places_in("<", Span(function.span.start, at))
        at = next((opener for opener in openers if tokens.angle_end(opener, at + 1) == at), at) - 1
    structs = [found for found in ev.program.declarations(tokens[at]) if isinstance(found, Record)]
    if not structs and tokens[at] not in ev.program.namespaces:
        _assume_no_member(ev, frame, tokens[at], word)
    for struct in structs:
        if (struct, Frame) not in ev.root.values:
            ev.root.values[struct, Frame] = enter(ev.outline, ev.root, struct)
        if found := declared_in(ev, ev.root.values[struct, Frame], word):
            return found
    return None


def _assume_no_member(ev: Evaluation, frame: Frame, lacking: str, word: str) -> None:
    """A struct that the text lacks could hide a variable or a function that stands further out."""
    outside = (found for outer in frame.chain() for found in outer.block.names.get(word, ()))
    if any(isinstance(found, Variable | Function) for found in outside):
        ev.note(f"The text does not define {lacking}; it is assumed to have no {word} of its own.")


def nearest(ev: Evaluation, declarations: list[Declaration], position: int) -> Declaration:
    """Of several declarations of a name, the last one before its use in the same file."""
    if len(declarations) == 1:
        return declarations[0]
    tokens = ev.tokens

    def file_of(index: int) -> object:
        return tokens.source.file_at(tokens.offsets[min(index, len(tokens) - 1)])

    here = [d for d in declarations if d.span.start < position and file_of(d.span.start) == file_of(position)]
    if not here and len({tokens.spell(d.span) for d in declarations}) > 1:
        places = " and ".join(str(tokens.locate(d.span)) for d in declarations[:2])
        raise Unsupported(f"it is declared differently at {places}")
    chosen = (here or declarations)[-1]
    doubts = tokens.doubts.get(chosen.span.start)
    if doubts and not (isinstance(chosen, Variable) and chosen.name in ev.defines):
        raise MissingSymbols(doubts)
    return chosen


def file_level(
    tokens: Tokens, frame: Frame, word: str, position: int, within: tuple[str, ...] = ()
) -> list[Declaration]:
    """File-level declarations of a name that is used in `frame`; `within` is what it was qualified with.

    Later ones count too, since files are dropped and snippets pasted in any order, but they never hide
    one that C++ would have found.
    """
    root = frame.root
    found = root.members(word, position)
    if not (within or (root.block.namespaces and any(d.namespace for d in found))):
        return found
    here = root.block.at(position)
    path = here.namespace if here else ()
    opened = [one for outer in frame.chain() for one in outer.block.opened] if found and not within else []
    in_force = {one.name for one in opened if one.position < position and _encloses(one.namespace, path)}

    def stands_in(declaration: Declaration) -> tuple[str, ...]:
        """`using namespace` puts a name in the nearest namespace that holds both it and its use."""
        namespace = declaration.namespace
        if namespace and namespace[-1] in in_force:
            while not _encloses(namespace, path):
                namespace = namespace[:-1]
        return namespace

    nearest_first = [
        [d for d in found if stands_in(d) == path[:length] + within] for length in range(len(path), -1, -1)
    ]
    if within:
        others = [d for d in found if d.namespace[-len(within) :] == within]
    else:
        others = [d for d in found if d.namespace and any(d.namespace[-1] == one.name for one in opened)]
    rivals = [group for group in (*nearest_first, others) if group]
    if len(rivals) > 1:
        return next((group for group in rivals if _visible(tokens, root, group[0], position)), rivals[0])
    return rivals[0] if rivals else [d for d in found if not within and d.namespace == ("ck_tile",)]


def _encloses(outer: tuple[str, ...], inner: tuple[str, ...]) -> bool:
    return inner[: len(outer)] == outer


def _visible(tokens: Tokens, root: Frame, declaration: Declaration, position: int) -> bool:
    """Whether it, or a forward declaration, precedes a token. Another file counts as included first."""
    start = declaration.span.start
    if start <= position:
        return True
    if tokens.source.file_at(tokens.offsets[start]) != tokens.source.file_at(tokens.offsets[position]):
        return True
    return root.block.forward.get((*declaration.namespace, declaration.name), start) < position


def declared_in(ev: Evaluation, frame: Frame, word: str) -> Found | None:
    own = frame.block.names.get(word)
    return Found(own, frame) if own else inherited(ev, frame, word)


def _lacking_bases(ev: Evaluation, struct: Frame) -> Iterator[Unknown]:
    """The bases that the text does not define, at any depth."""
    for base in bases_of(ev, struct):
        if isinstance(base, Unknown):
            yield base
        elif isinstance(base, Instance):
            ev.spend()
            yield from _lacking_bases(ev, base.frame)


def _has_dependent_base(ev: Evaluation, frame: Frame) -> bool:
    """Whether a base depends on a template parameter. C++ does not look there for a plain name."""
    bases = ev.tokens.within(frame.owner.bases) if isinstance(frame.owner, Record) else ()
    return not all(outer.parameters.keys().isdisjoint(bases) for outer in frame.chain())


def inherited(ev: Evaluation, frame: Frame, word: str) -> Found | None:
    """A member that a struct has from a base in the text."""
    if not (bases := [base for base in bases_of(ev, frame) if isinstance(base, Instance)]):
        return None
    ev.spend(len(bases))
    rivals = list(filter(None, (declared_in(ev, base.frame, word) for base in bases)))
    if rivals[1:]:  # With a virtual base, the member that hides the other wins.
        return next((found for found in rivals if inherited(ev, found.frame, word)), rivals[0])
    return rivals[0] if rivals else None


def library_member(owner: Value, word: str) -> Value | None:
    if isinstance(owner, int):
        if word == "bit_length":
            return Builtin(lambda use: owner.bit_length())
        return owner if word == "value" else None
    if isinstance(owner, DType):
        return owner.bits if word in ("width", "primitive_bitwidth") else None
    return owner.member(word) if isinstance(owner, Object) else None


def bases_of(ev: Evaluation, frame: Frame) -> list[Value]:
    if "bases" not in frame.values and isinstance(frame.owner, Record):
        frame.values["bases"] = bases = []
        for span in ev.tokens.split(frame.owner.bases):
            while ev.tokens[span.start] in ("public", "private", "protected", "virtual"):
                span = span[1:]
            # If it cannot be had, its members are asked for, like those of a base that the text lacks.
            base = if_known(partial(_base, ev, span, frame))
            if base not in (None, Instance(frame)):
                bases.append(base)
    found: list[Value] = frame.values.get("bases", [])
    return found


def _base(ev: Evaluation, span: Span, frame: Frame) -> Value:
    return ev.deeper(ev.at(span, frame).value, span)


def parameters_of(declaration: Declaration) -> tuple[Parameter, ...]:
    own = declaration.parameters if isinstance(declaration, Function) else ()
    return (*(declaration.template or ()), *own)


def enter(outline: Outline, parent: Frame, declaration: Declaration, picked: bool = False) -> Frame:
    """A new frame for a function, struct or template, with nothing bound yet."""
    block = outline.block(declaration.body) if isinstance(declaration, Function | Record) else EMPTY
    return Frame(parent, block, declaration, parameters_of(declaration), picked)


def enter_block(outline: Outline, parent: Frame, statement: Statement, body: Span) -> Frame:
    """A new frame for one body of a branch or a loop."""
    declared = () if parent.root.block.hoisted else _in_header(outline, statement)
    return Frame(parent, outline.block(body), statement, declared, parent.picked)


def enter_lambda(outline: Outline, parent: Frame, function: Lambda) -> Frame:
    unbound = (Parameter(span=function.span[:1], name=name) for name in function.declares)
    taken = (*unbound, *parameters(outline.tokens, function.parameters))
    return Frame(parent, outline.block(function.body), None, taken)


def frame_at(outline: Outline, root: Frame, position: int) -> Frame:
    """The frames around a token, with no parameter bound."""
    frame = root
    while (statement := frame.block.at(position)) and (inner := _around(outline, frame, statement, position)):
        frame = inner
        frame.picked = True
    scope = next((outer.block for outer in frame.chain() if outer.block.hoisted), EMPTY)
    own = (name for span, names in scope.closures if position in span for name in names)
    taken = [Parameter(span=Span(position, position), name=name) for name in own]
    return Frame(frame, parameters=taken, picked=True) if taken else frame


def _around(outline: Outline, frame: Frame, statement: Statement, position: int) -> Frame | None:
    for body in statement.bodies:
        if position in body:
            if (body, Frame) not in frame.values:  # All the places of one evaluation share their frames.
                frame.values[body, Frame] = (
                    enter(outline, frame, statement)
                    if isinstance(statement, Declaration)
                    else enter_block(outline, frame, statement, body)
                )
            inner: Frame = frame.values[body, Frame]
            return inner
    if frame.root.block.hoisted:
        return None
    if isinstance(statement, Declaration) and statement.template:
        frame = Frame(frame, EMPTY, statement, statement.template, picked=True)
    for index in range(statement.span.start, position):
        if (function := lambda_at(outline.tokens, index)) and position in function.body:
            return enter_lambda(outline, frame, function)
    return frame if frame.owner is statement else None


def _in_header(outline: Outline, statement: Statement) -> list[Parameter]:
    """What the parentheses of a loop or an `if` declare. Their values are the user's to give."""
    tokens = outline.tokens
    match statement:
        case Branch(condition=header) | Nested(header=Span() as header):
            if {":", "=", "{"}.isdisjoint(tokens.within(header)):
                return []
        case _:
            return []
    if tokens.find(";", header) is None and (colon := tokens.find(":", header)) is not None:
        declared = range(colon - 1, colon) if tokens[colon - 1] != "]" else range(header.start + 1, colon)
        over_range = tokens.find("?", header) is None
        return [Parameter(span=header, name=tokens[at]) for at in declared if over_range]
    found = (declarations[0] for declarations in outline.block(header).names.values())
    return [
        Parameter(span=d.span, name=d.name, constant=d.constant)
        for d in found
        if isinstance(d, Variable) and d.value
    ]


class Declared(NamedTuple):
    variable: Variable
    frame: Frame

    @property
    def is_bound(self) -> bool:
        return isinstance(self.variable, Parameter) and self.variable.name in self.frame.bound


def variable_named(expression: Argument) -> Declared | None:
    """The variable, alias or parameter that an expression names, without evaluating that."""
    node = expression.node
    try:
        return if_known(partial(_variable_named, expression, node)) if isinstance(node, Name) else None
    except Unsupported:
        return None


def _variable_named(expression: Argument, node: Name) -> Declared | None:
    ev, position = expression.evaluator, position_of(expression.evaluator, node)
    if node.owner is None:
        found = declarations_of(ev, node, expression.frame)
    elif isinstance(owner := expression.sibling(node.owner).value(), Namespace):
        found = Found(file_level(ev.tokens, ev.root, node.word, position, owner.path), ev.root)
    else:
        found = declared_in(ev, owner.frame, node.word) if isinstance(owner, Instance) else None
    if not (found and found.declarations and all(isinstance(d, Variable) for d in found.declarations)):
        return None
    chosen: Statement | None
    if node.arguments is None:
        chosen, frame = nearest(ev, found.declarations, position), found.frame
    else:
        frame = ev.specialised(*found, ev.arguments(node.arguments, expression.frame))
        chosen = frame.owner
    return Declared(chosen, frame) if isinstance(chosen, Variable) else None


def source_of(ev: Evaluation, named: Declared) -> Argument | None:
    """The expression that gives a variable its value."""
    variable, frame = named
    if named.is_bound:
        return frame.bound[variable.name]
    return if_known(partial(ev.at, variable.value, frame)) if variable.value and not variable.part else None
