"""Frames, which are blocks with their parameters bound, and how a name is found in them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .outline import Outline
from .parser import lambda_at
from .statements import Block, Branch, Declaration, Function, Nested, Parameter, Record, Statement, Variable
from .tokens import Span, Tokens
from .values import Argument, Value

_EMPTY = Block(Span(0))
_CHANGES = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", "++", "--"))
_READS_ONLY = frozenset(("min", "max", "if", "constexpr", "sizeof", "decltype", "static_assert", "return"))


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
        """What this frame alone declares under a name, as seen from a token."""
        found = self.block.names.get(word, [])
        if found and isinstance(self.owner, Record):
            found = [d for d in found if not (isinstance(d, Variable) and position in d.span)]
        elif found:
            found = [
                d for d in found if (d.span.stop if isinstance(d, Variable) else d.span.start) <= position
            ]
        if not found and word in self.parameters:
            return [self.parameters[word]]
        return found


class Found(NamedTuple):
    declarations: list[Declaration]
    frame: Frame


def statement_at(block: Block, position: int) -> Statement | None:
    index = bisect_right(block.statements, position, key=lambda statement: statement.span.start) - 1
    return block.statements[index] if index >= 0 and position in block.statements[index].span else None


def at_top(
    tokens: Tokens, root: Frame, word: str, position: int, within: tuple[str, ...] = ()
) -> list[Declaration]:
    """File-level declarations of a name; `within` is the namespace it was qualified with.

    Later ones count too, since files are dropped and snippets pasted in any order, but they never hide
    one that C++ would have found.
    """
    found = [
        d for d in root.block.names.get(word, ()) if not (isinstance(d, Variable) and position in d.span)
    ]
    if not (within or any(d.namespace for d in found)):
        return found
    here = statement_at(root.block, position)
    path = here.namespace if here else ()
    nearest_first = [
        [d for d in found if d.namespace == path[:length] + within] for length in range(len(path), -1, -1)
    ]
    if within:
        others = [d for d in found if d.namespace[-len(within) :] == within]
    else:
        others = [d for d in found if d.namespace and d.namespace[-1] in root.block.opened]
    rivals = [group for group in (*nearest_first, others) if group]
    if len(rivals) > 1:
        return next((group for group in rivals if _visible(tokens, root, group[0], position)), rivals[0])
    return rivals[0] if rivals else [d for d in found if not within and d.namespace == ("ck_tile",)]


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
                return Frame(frame, outline.block(body), statement)
    if isinstance(statement, Nested) and position in statement.body:
        counters = outline.block(statement.header).names if statement.header else {}
        unbound = [Parameter(span=found[0].span, name=name) for name, found in counters.items()]
        return Frame(frame, outline.block(statement.body), statement, unbound)
    if isinstance(statement, Declaration) and statement.template:
        frame = Frame(frame, _EMPTY, statement, statement.template)
        frame.picked = True
    for index in range(statement.span.start, position):
        if (function := lambda_at(outline.tokens, index)) and position in function.body:
            return Frame(frame, outline.block(function.body), None, outline.parameters(function.parameters))
    return frame if frame.owner is statement else None


def may_change(outline: Outline, variable: Variable, frame: Frame) -> bool:
    """Whether a variable may hold something other than its first value."""
    if variable.constant and not isinstance(variable, Parameter):
        return False
    if isinstance(frame.owner, Record) and not isinstance(variable, Parameter):
        return True
    tokens, span = outline.tokens, frame.block.span
    for index in range(max(variable.span.stop, span.start), min(span.stop, len(tokens))):
        if tokens.words[index] != variable.name or tokens[index - 1] in ("::", "."):
            continue
        before, after = tokens[index - 1], tokens[index + 1]
        if after in _CHANGES or before in ("++", "--") or (after, tokens[index + 2]) == (">", ">="):
            return True
        # Passed whole to a function, or bound to a reference, it may be changed there.
        passed = before in ("(", ",") and after in (")", ",") and tokens[index - 2] not in _READS_ONLY
        aliased = (before == "=" and tokens[index - 3] == "&") or (
            before == "&" and tokens[index - 2] in "(,="
        )
        # A parameter is passed on all the time; that counts only in a call whose result is not used.
        for_effect = before == "(" and tokens[index - 3] in (";", "{", "}")
        if aliased or (passed and (for_effect or not isinstance(variable, Parameter))):
            return True
    return False


def entry_may_change(outline: Outline, variable: Variable, frame: Frame) -> bool:
    """Whether something is assigned to a part of a list, as in `sizes(i) = 1` or `sizes.at(i) = 1`."""
    tokens, span = outline.tokens, frame.block.span
    for index in range(max(variable.span.stop, span.start), min(span.stop, len(tokens))):
        if tokens.words[index] == variable.name and tokens[index - 1] not in ("::", "."):
            at = index + 1
            while tokens[at] in (".", "(", "[", "template") or tokens[at - 1] in (".", "template"):
                at = tokens.after(at)
                at = (tokens.angle_end(at, span.stop) or at) + 1 if tokens[at] == "<" else at
            if tokens[at] in _CHANGES:
                return True
    return False
