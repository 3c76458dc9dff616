"""The value of a name: plain, or a member of a struct, namespace, enum or library object."""

from __future__ import annotations

from dataclasses import replace

from ..core.errors import MissingSymbols
from ..syntax.nodes import Name
from ..syntax.statements import Block, Enumeration, Enumerator, Function, Record, Variable
from . import naming, python, templates, variables
from .arithmetic import Enumerated
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, EnumType, Instance, Namespace, Overloads, Use
from .scopes import (
    Found,
    bases_of,
    declarations_of,
    declared_in,
    file_level,
    library_member,
    nearest,
    position_of,
)
from .values import Unknown, Unsupported, Value
from .varying import Varying

Template = tuple[Argument, ...] | None


def name(ev: Evaluation, node: Name, frame: Frame) -> Value:
    position = position_of(ev, node)
    template = None if node.arguments is None else ev.arguments(node.arguments, frame)
    if node.owner is not None:
        return _member(ev, node, frame, position, template)
    if found := declarations_of(ev, node, frame):
        if ev.program.is_python:
            return variables.read(ev, found.declarations[0], found.frame, frame, position)
        if template is None and isinstance(found.declarations[-1], Record):
            if own := _own_struct(found, frame):
                return own
            if node.word in ev.defines:
                return ev.given(node.word)
        return _applied(ev, declared(ev, found, position, template, frame), node, frame, template)
    if template is None and (value := variables.undeclared(ev, node.word, frame, position)) is not None:
        return value
    if ev.program.is_python and (value := _imported(ev, node.word)) is not None:
        return value
    is_called = ev.program.is_python and node.tokens[node.span.stop] == "(" and template is None
    value = python.BUILTINS.get(node.word) if is_called else None
    if value is not None and ev.outline.imported.get(node.word, set()) - {f"math.{node.word}"}:
        raise Unsupported(f"the text imports another {node.word}")
    value = ev.library.name(node.word) if value is None else value
    if value is not None and not (isinstance(value, Builtin) and _is_user_name(ev, node)):
        _assume_library(ev, node.word, "*")
        return _applied(ev, value, node, frame, template)
    if node.word in ev.program.namespaces:
        _assume_library(ev, node.word)
        return Namespace((node.word,))
    return naming.unknown(ev, node, node.word + naming.template(ev, template), named=template is None)


def _imported(ev: Evaluation, word: str) -> Value | None:
    """A module or a name that Python imports from the library, under any name."""
    library = ev.library
    if not library.usual_imports:
        return None
    origin, *others = ev.outline.imported.get(word) or [library.usual_imports.get(word, "")]
    *path, last = origin.split(".")
    if others or not path or path[0] not in library.namespaces:
        return None
    return library.in_namespace(tuple(path), last)


def _assume_library(ev: Evaluation, *names: str) -> None:
    """State it if Python may import a name that we know from a module that we do not."""
    for name in names if ev.outline.imported else ():
        for origin in sorted(ev.outline.imported.get(name, ())):
            if origin.partition(".")[0] not in ev.program.namespaces:
                ev.note(f"The text imports {origin}; known names are assumed to keep their meaning.")


def _is_user_name(ev: Evaluation, node: Name) -> bool:
    """Whether a word such as `S` or `size` stands alone, and so cannot be the library's function."""
    written = len(node.span) == 1 and node.tokens[node.span.start] == node.word
    return ev.library.reads_printouts and written and node.tokens[node.span.stop] not in ("(", "{", ".")


def _own_struct(found: Found, frame: Frame) -> Instance | None:
    """Inside a template struct, its bare name means the instance at hand."""
    structs = (outer for outer in frame.chain() if isinstance(outer.owner, Record))
    return next((Instance(struct) for struct in structs if struct.owner in found.declarations), None)


def _applied(ev: Evaluation, value: Value, node: Name, frame: Frame, template: Template) -> Value:
    """A builtin, or a template passed as an argument, with the template arguments written after it."""
    if template is None:
        return value
    if isinstance(value, Builtin) and value.called:
        return replace(value, template=template)
    if isinstance(value, Builtin):
        return value.apply(Use(node, frame, ev, template))
    if isinstance(value, Overloads) and not isinstance(value.declarations[0], Function):
        return templates.instantiate(ev, value.declarations, value.frame, template)
    if isinstance(value, Varying):
        raise node.error(f"{node.word} is a number, and takes no template arguments")
    return value


def declared(
    ev: Evaluation, found: Found, position: int, template: Template, user: Frame | None = None
) -> Value:
    """What a name's declarations stand for, before any template arguments of a struct or alias apply.

    `user` is the frame in which the name stands.
    """
    declarations, frame = found
    first = declarations[0]
    if len(declarations) == 1 and template is None and isinstance(first, Variable) and first.template is None:
        return variables.read(ev, first, frame, user, position)
    if functions := tuple(d for d in declarations if isinstance(d, Function)):
        if isinstance(frame.owner, Record) and any(isinstance(d, Variable) for d in declarations):
            raise Unsupported(f"a `using` adds overloads of {first.name}")
        return Overloads(functions, frame, template or ())
    if any(d.template is not None for d in declarations):
        return Overloads(tuple(declarations), frame)
    chosen = nearest(ev, declarations, position)
    if isinstance(chosen, Variable):
        value = variables.read(ev, chosen, frame, user, position)
        if isinstance(value, Unknown) and template is not None:
            raise Unsupported(f"the text does not define the template {value.name}")
        return value
    if isinstance(chosen, Enumerator):
        if frame.owner is chosen.of:
            return frame.values[chosen.name]
        return enumerator(ev, EnumType(chosen.of, frame), chosen.name)
    if isinstance(chosen, Enumeration):
        return EnumType(chosen, frame)
    return templates.instantiate(ev, (chosen,), frame, ())


def _member(ev: Evaluation, node: Name, frame: Frame, position: int, template: Template) -> Value:
    assert node.owner is not None
    defined = bool(ev.defines) and str(node) in ev.defines
    try:
        owner = ev.value(node.owner, frame)
    except MissingSymbols:
        if defined:
            return ev.given(str(node))
        raise
    # A struct's member may be defined in the user's words too, and that wins.
    value = None if defined else _known_member(ev, owner, node, position, template)
    if value is None:
        path = f"{naming.path(ev, owner)}::{node.word}{naming.template(ev, template)}"
        is_open = isinstance(owner, Unknown)
        if is_open and not defined and (by_owner := f"{owner.name}::{node.word}") in ev.defines:
            return ev.given(by_owner)
        named = template is None and (not is_open or owner.named)
        value = naming.unknown(ev, node, path, named, dependent=is_open and owner.dependent)
        if is_open and owner.named and isinstance(value, Unknown) and ev.library.is_type(owner, node.word):
            raise owner.missing("type")
        if not (defined and isinstance(value, Unknown)):
            return value
        value = _known_member(ev, owner, node, position, template) or value
    return _applied(ev, value, node, frame, template)


def _known_member(
    ev: Evaluation, owner: Value, node: Name, position: int, template: Template
) -> Value | None:
    word = node.word
    if isinstance(owner, Namespace):
        if owner.path == ("math",) and ev.program.is_python:
            return python.BUILTINS.get(word)
        if found := file_level(ev.tokens, ev.root, word, position, owner.path):
            return declared(ev, Found(found, ev.root), position, template)
        if (
            owner.path[0] in ev.library.namespaces
            and (value := ev.library.in_namespace(owner.path, word)) is not None
        ):
            return value
        return Namespace((*owner.path, word)) if word in ev.program.namespaces else None
    if isinstance(owner, Instance):
        return of_struct(ev, owner, word, template)
    if isinstance(owner, EnumType):
        return enumerator(ev, owner, word)
    value = ev.library.method(owner, word)
    return library_member(owner, word) if value is None else value


def of_struct(ev: Evaluation, owner: Instance, word: str, template: Template = None) -> Value | None:
    """A member of a struct or of its bases, which may be the library's."""
    if found := declared_in(ev, owner.frame, word):
        if found.frame.parameters:
            templates.check_not_specialised_outside(ev, word)
        return declared(ev, found, len(ev.tokens), template)
    for base in bases_of(ev, owner.frame):
        in_text = isinstance(base, Instance)
        value = of_struct(ev, base, word, template) if in_text else library_member(base, word)
        if value is not None:
            return value
    return None


def enumerator(ev: Evaluation, enum: EnumType, word: str) -> Value | None:
    declaration, outer = enum.declaration, enum.frame
    if declaration not in outer.values:
        outer.values[declaration] = Frame(outer, Block(declaration.span), declaration)
    frame: Frame = outer.values[declaration]  # In it, each item sees those before it.
    following = 0
    for span in declaration.items:
        ev.spend()
        item = ev.tokens[span.start]
        if doubts := ev.tokens.doubts.get(span.start):
            raise MissingSymbols(doubts)
        if item not in frame.values:
            number = ev.at(span[2:], frame).integer() if span[2:] else following
            frame.values[item] = Enumerated(ev.converted(number, declaration.type, outer), item, declaration)
            frame.block.names[item] = [Enumerator(span=span, name=item, of=declaration)]
        if item == word:
            return frame.values[item]
        following = frame.values[item] + 1
    return None
