"""The value of a name: plain, or a member of a struct, namespace, enum or library object."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ...core.errors import MissingSymbols
from . import templates
from .arithmetic import Enumerated
from .scopes import Found, Frame, at_top
from .statements import (
    Block,
    Declaration,
    Enumeration,
    Enumerator,
    Function,
    Parameter,
    Record,
    Statement,
    Variable,
)
from .syntax import Name
from .tokens import Span
from .values import (
    Argument,
    Builtin,
    EnumType,
    Instance,
    Namespace,
    Object,
    Overloads,
    Unknown,
    Unsupported,
    Use,
    Value,
    if_known,
)

if TYPE_CHECKING:
    from .evaluator import Evaluator

Template = tuple[Argument, ...] | None


def name(ev: Evaluator, node: Name, frame: Frame) -> Value:
    position = _position(ev, node)
    template = None if node.arguments is None else ev.arguments(node.arguments, frame)
    if node.owner is not None:
        return _member(ev, node, frame, position, template)
    if found := _lookup(ev, node, frame, position):
        if template is None and isinstance(found.declarations[-1], Record):
            if own := _own_struct(found, frame):
                return own
            if node.word in ev.defines:
                return ev.given(node.word)
        return _applied(ev, declared(ev, found, position, template), node, frame, template)
    if template is None and node.word in ev.defines:
        return ev.given(node.word)
    if (value := ev.library.name(node.word)) is not None:
        return _applied(ev, value, node, frame, template)
    if node.word in ev.program.namespaces:
        return Namespace((node.word,))
    return ev.unknown(node, node.word + ev.naming.template(template), named=template is None)


def _position(ev: Evaluator, node: Name) -> int:
    """Text from outside the program counts as standing at its end."""
    return node.span.start if node.tokens is ev.tokens else len(ev.tokens)


def _lookup(ev: Evaluator, node: Name, frame: Frame, position: int) -> Found | None:
    if node.tokens[node.span.start - 1] == "::":  # It is sought from outside every namespace.
        position, frame = len(ev.tokens), ev.root
    return ev.lookup(node.word, position, frame)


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
    ev, position = expression.evaluator, _position(expression.evaluator, node)
    if node.owner is None:
        found = _lookup(ev, node, expression.frame, position)
    elif isinstance(owner := expression.beside(node.owner).value(), Namespace):
        found = Found(at_top(ev.tokens, ev.root, node.word, position, owner.path), ev.root)
    else:
        found = declared_in(ev, owner.frame, node.word) if isinstance(owner, Instance) else None
    if not (found and found.declarations and all(isinstance(d, Variable) for d in found.declarations)):
        return None
    chosen: Statement | None
    if node.arguments is None:
        chosen, frame = _nearest(ev, found.declarations, position), found.frame
    else:
        frame = templates.specialised(ev, *found, ev.arguments(node.arguments, expression.frame))
        chosen = frame.owner
    return Declared(chosen, frame) if isinstance(chosen, Variable) else None


def source_of(ev: Evaluator, named: Declared) -> Argument | None:
    """The expression that gives a variable its value."""
    variable, frame = named
    if named.is_bound:
        return frame.bound[variable.name]
    return (
        if_known(partial(ev.at, variable.value, frame)) if variable.value and variable.part is None else None
    )


def _own_struct(found: Found, frame: Frame) -> Instance | None:
    """Inside a template struct, its bare name means the instance at hand."""
    return next(
        (Instance(f) for f in frame.chain() if isinstance(f.owner, Record) and f.owner in found[0]), None
    )


def _applied(ev: Evaluator, value: Value, node: Name, frame: Frame, template: Template) -> Value:
    """A builtin, or a template passed as an argument, with the template arguments written after it."""
    if template is None:
        return value
    if isinstance(value, Builtin):
        return (
            replace(value, template=template) if value.called else value.run(Use(node, frame, ev, template))
        )
    if isinstance(value, Overloads) and not isinstance(value.declarations[0], Function):
        return templates.instantiate(ev, value.declarations, value.frame, template)
    return value


def declared(ev: Evaluator, found: Found, position: int, template: Template) -> Value:
    """What a name's declarations stand for, before any template arguments of a struct or alias apply."""
    declarations, frame = found
    first = declarations[0]
    if len(declarations) == 1 and template is None and isinstance(first, Variable) and first.template is None:
        return ev.variable(first, frame)
    if functions := tuple(d for d in declarations if isinstance(d, Function)):
        if isinstance(frame.owner, Record) and any(isinstance(d, Variable) for d in declarations):
            raise Unsupported(f"a `using` adds overloads of {first.name}")
        return Overloads(functions, frame, template or ())
    if any(d.template is not None for d in declarations):
        return Overloads(tuple(declarations), frame)
    chosen = _nearest(ev, declarations, position)
    if isinstance(chosen, Variable):
        value = ev.variable(chosen, frame)
        if isinstance(value, Unknown) and template is not None:
            raise Unsupported(f"the text does not define the template {value.name}")
        return value
    if isinstance(chosen, Enumerator):
        inside = frame.owner is chosen.of
        return (
            frame.values[chosen.name] if inside else enumerator(ev, EnumType(chosen.of, frame), chosen.name)
        )
    if isinstance(chosen, Enumeration):
        return EnumType(chosen, frame)
    return templates.instantiate(ev, (chosen,), frame, ())


def _nearest(ev: Evaluator, declarations: list[Declaration], position: int) -> Declaration:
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


def _member(ev: Evaluator, node: Name, frame: Frame, position: int, template: Template) -> Value:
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
        path = f"{ev.naming.path(owner)}::{node.word}{ev.naming.template(template)}"
        if (
            isinstance(owner, Unknown)
            and (by_owner := f"{owner.name}::{node.word}") in ev.defines
            and not defined
        ):
            return ev.given(by_owner)
        named = template is None and (not isinstance(owner, Unknown) or owner.named)
        value = ev.unknown(node, path, named, dependent=isinstance(owner, Unknown) and owner.dependent)
        if not (defined and isinstance(value, Unknown)):
            return value
        value = _known_member(ev, owner, node, position, template) or value
    return _applied(ev, value, node, frame, template)


def _known_member(ev: Evaluator, owner: Value, node: Name, position: int, template: Template) -> Value | None:
    word = node.word
    if isinstance(owner, Namespace):
        if found := at_top(ev.tokens, ev.root, word, position, owner.path):
            return declared(ev, Found(found, ev.root), position, template)
        if owner.path[0] in ev.library.namespaces and (value := ev.library.name(word)) is not None:
            return value
        return Namespace((*owner.path, word)) if word in ev.program.namespaces else None
    if isinstance(owner, Instance):
        return of_struct(ev, owner, word, template)
    if isinstance(owner, EnumType):
        return enumerator(ev, owner, word)
    return _library_member(owner, word)


def of_struct(ev: Evaluator, owner: Instance, word: str, template: Template = None) -> Value | None:
    """A member of a struct or of its bases, which may be the library's."""
    if found := declared_in(ev, owner.frame, word):
        if found.frame.parameters:
            templates.check_not_specialised_apart(ev, word)
        return declared(ev, found, len(ev.tokens), template)
    for base in _bases(ev, owner.frame):
        value = (
            of_struct(ev, base, word, template) if isinstance(base, Instance) else _library_member(base, word)
        )
        if value is not None:
            return value
    return None


def declared_in(ev: Evaluator, frame: Frame, word: str) -> Found | None:
    own = frame.block.names.get(word)
    return Found(own, frame) if own else inherited(ev, frame, word)


def has_dependent_base(ev: Evaluator, frame: Frame) -> bool:
    """Whether a base hangs on a template parameter. C++ does not look in such a base for a plain name."""
    bases = frame.owner.bases if isinstance(frame.owner, Record) else ()
    return any(ev.tokens[index] in outer.parameters for outer in frame.chain() for index in bases)


def inherited(ev: Evaluator, frame: Frame, word: str) -> Found | None:
    """A member that a struct has from a base in the text."""
    bases = [base for base in _bases(ev, frame) if isinstance(base, Instance)]
    ev.spend(len(bases))
    rivals = list(filter(None, (declared_in(ev, base.frame, word) for base in bases)))
    if rivals[1:]:  # With a virtual base, the member that hides the other wins.
        return next((found for found in rivals if inherited(ev, found.frame, word)), rivals[0])
    return rivals[0] if rivals else None


def inherits_from_library(ev: Evaluator, frame: Frame, word: str) -> bool:
    """Whether a base such as `number<3>` or `sequence<1, 2>` has a member."""
    return any(_library_member(base, word) is not None for base in _bases(ev, frame))


def _library_member(owner: Value, word: str) -> Value | None:
    if isinstance(owner, int):
        return owner if word == "value" else None
    return owner.member(word) if isinstance(owner, Object) else None


def _bases(ev: Evaluator, frame: Frame) -> list[Value]:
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


def _base(ev: Evaluator, span: Span, frame: Frame) -> Value:
    return ev.deeper(ev.at(span, frame).value, span)


def enumerator(ev: Evaluator, enum: EnumType, word: str) -> Value | None:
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
