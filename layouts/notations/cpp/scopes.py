"""Frames, which are blocks with their parameters bound, and how a name is found in them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .outline import Outline
from .parser import lambda_at
from .statements import Block, Branch, Declaration, Function, Nested, Parameter, Record, Statement, Variable
from .syntax import Lambda
from .tokens import Span, Tokens
from .values import Argument, Value

_EMPTY = Block(Span(0))


class Frame:
    """One activation of a block. A parameter that is not in `bound` is the user's to give."""

    def __init__(
        self,
        parent: Frame | None,
        block: Block = _EMPTY,
        owner: Statement | None = None,
        parameters: Sequence[Parameter] = (),
    ) -> None:
        self.parent = parent
        self.root: Frame = parent.root if parent else self
        self.block = block
        self.owner = owner
        self.parameters = {parameter.name: parameter for parameter in parameters}
        self.bound: dict[str, Argument | None] = {}  # None: the caller chose it, in a way we cannot follow.
        self.values: dict[object, Value] = {}
        self.picked = parent is None  # The user's pick lies in this frame, as opposed to in a callee.

    def chain(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame is not None:
            yield frame
            frame = frame.parent

    def declared(self, word: str, position: int) -> list[Declaration]:
        """What this frame alone declares under a name, before a token."""
        found = self.block.names.get(word, [])
        if found:
            found = [
                d for d in found if (d.span.stop if isinstance(d, Variable) else d.span.start) <= position
            ]
        if not found and word in self.parameters:
            return [self.parameters[word]]
        return found

    def members(self, word: str, position: int) -> list[Declaration]:
        """What it declares anywhere, but for the variable whose own value a token is in."""
        named = self.block.names.get(word, ())
        return [d for d in named if not (isinstance(d, Variable) and position in d.span)]


class Found(NamedTuple):
    declarations: list[Declaration]
    frame: Frame


def statement_at(block: Block, position: int) -> Statement | None:
    index = bisect_right(block.statements, position, key=lambda statement: statement.span.start) - 1
    return block.statements[index] if index >= 0 and position in block.statements[index].span else None


def at_top(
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
    here = statement_at(root.block, position)
    path = here.namespace if here else ()
    opened = [one for outer in frame.chain() for one in outer.block.opened] if found and not within else []
    in_force = {one.name for one in opened if one.position < position and _encloses(one.namespace, path)}

    def stands_in(declaration: Declaration) -> tuple[str, ...]:
        """C++ counts what is opened as declared in the nearest namespace around both it and its use."""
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
    """Whether it is declared by a token, if only forward. Another file is taken to be included first."""
    start = declaration.span.start
    if start <= position:
        return True
    if tokens.source.file_at(tokens.offsets[start]) != tokens.source.file_at(tokens.offsets[position]):
        return True
    return root.block.forward.get((*declaration.namespace, declaration.name), start) < position


def parameters_of(declaration: Declaration) -> tuple[Parameter, ...]:
    own = declaration.parameters if isinstance(declaration, Function) else ()
    return (*(declaration.template or ()), *own)


def enter(outline: Outline, parent: Frame, declaration: Declaration) -> Frame:
    """A new frame for a function, struct or template, with nothing bound yet."""
    block = outline.block(declaration.body) if isinstance(declaration, Function | Record) else _EMPTY
    return Frame(parent, block, declaration, parameters_of(declaration))


def enter_lambda(outline: Outline, parent: Frame, function: Lambda) -> Frame:
    unbound = (Parameter(span=function.span[:1], name=name) for name in function.declares)
    return Frame(
        parent, outline.block(function.body), None, (*unbound, *outline.parameters(function.parameters))
    )


def frame_at(outline: Outline, root: Frame, position: int) -> Frame:
    """The frames around a token, as if nothing had called them."""
    frame = root
    while (statement := statement_at(frame.block, position)) and (
        inner := _around(outline, frame, statement, position)
    ):
        frame = inner
        frame.picked = True
    return frame


def _around(outline: Outline, frame: Frame, statement: Statement, position: int) -> Frame | None:
    if isinstance(statement, Function | Record) and position in statement.body:
        return enter(outline, frame, statement)
    if isinstance(statement, Branch):
        for body in (statement.then, statement.otherwise):
            if body and position in body:
                return Frame(frame, outline.block(body), statement, _in_header(outline, statement.condition))
    if isinstance(statement, Nested) and position in statement.body:
        return Frame(frame, outline.block(statement.body), statement, _in_header(outline, statement.header))
    if isinstance(statement, Declaration) and statement.template:
        frame = Frame(frame, _EMPTY, statement, statement.template)
        frame.picked = True
    for index in range(statement.span.start, position):
        if (function := lambda_at(outline.tokens, index)) and position in function.body:
            return enter_lambda(outline, frame, function)
    return frame if frame.owner is statement else None


def _in_header(outline: Outline, header: Span | None) -> list[Parameter]:
    """What the parentheses of a loop or an `if` declare. Their values are the user's to give."""
    if not header:
        return []
    tokens = outline.tokens
    if tokens.find(";", header) is None and (colon := tokens.find(":", header)) is not None:
        declared = range(colon - 1, colon) if tokens[colon - 1] != "]" else range(header.start + 1, colon)
        over_range = tokens.find("?", header) is None
        return [Parameter(span=header, name=tokens[at]) for at in declared if over_range]
    found = (declarations[0] for declarations in outline.block(header).names.values())
    return [Parameter(span=d.span, name=d.name) for d in found if isinstance(d, Variable) and d.value]
