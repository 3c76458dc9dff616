"""A preprocessed text, and the library that its names fall back on."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Protocol

from ...core.errors import LimitError
from ...core.limits import too_deep
from .defines import Defines
from .macros import Macro
from .outline import Outline
from .syntax import Node
from .tokens import Span, Tokens
from .values import Value

_ALL_STEPS = 1_000_000
_STACK_FRAMES = 8000  # What the deepest nesting allowed takes, with room to spare.


class OutOfSteps(LimitError):
    """A text as a whole has taken too much work, so a scan cannot go on to its next entry."""


class Budget:
    """The steps for everything that is read and evaluated in one text."""

    def __init__(self) -> None:
        self.spent = 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > _ALL_STEPS:
            raise OutOfSteps(
                f"reading this text takes more than the limit of {_ALL_STEPS:,} steps; give less of it"
            )


class Library(Protocol):
    """The names that a notation provides without any header."""

    @property
    def namespaces(self) -> frozenset[str]: ...

    def name(self, word: str) -> Value | None: ...

    def replaces(self, word: str, namespace: tuple[str, ...]) -> bool:
        """Whether a declaration is the library's own, from a header that was dropped in with the rest."""

    def loosely(self, word: str) -> Value | None:
        """As `name`, for a word that a person typed: any letter case, and informal spellings."""

    def rivals(self, tag: str) -> tuple[str, ...]:
        """A tag and its alternatives, such as RowMajor and ColumnMajor."""

    def macro(self, word: str) -> Macro | bool | None:
        """Its definition; False if surely not defined; None if only the user can say."""


class Program:
    """Tokens with their outline. Evaluators share it, since it holds no values."""

    def __init__(self, tokens: Tokens, defines: Defines, library: Library) -> None:
        self.tokens = tokens
        self.defines = defines
        self.library = library
        self.outline = Outline(tokens)
        starts = [bisect_left(tokens.offsets, file.start) for file in tokens.source.files]
        self.top = self.outline.block(*map(Span, starts, [*starts[1:], len(tokens)]))
        for word, found in self.top.names.items() if self.top.namespaces else ():
            found[:] = [
                declaration for declaration in found if not library.replaces(word, declaration.namespace)
            ]
        self.namespaces = library.namespaces | self.top.namespaces
        self.parsed: dict[tuple[int, int], Node] = {}

    @cached_property
    def specialised_apart(self) -> set[str]:
        """The names that are specialised outside their scope, as in `template <> int S<T>::m = ...;`."""
        tokens = self.tokens
        heads = (statement.span for statement in self.top.statements)
        names = (_specialised_name(tokens, span) for span in heads if tokens[span.start] == "template")
        return {tokens[at] for at in names if at is not None and tokens[at - 1] == "::"}


def _specialised_name(tokens: Tokens, span: Span) -> int | None:
    """Where the name stands that a template declares, if it is a specialisation."""
    at = name_at = span.start
    while at < span.stop and tokens[at] not in ("=", "(", "{", ":"):
        if tokens[at] == "<":
            at = (tokens.angle_end(at, span.stop) or at) + 1
        else:
            at, name_at = at + 1, at
    return name_at if tokens[span.start + 2] == ">" or tokens[name_at + 1] == "<" else None


@contextmanager
def deep_stack() -> Iterator[None]:
    """Room for text that nests up to the limit, and a clear error for text that nests further."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _STACK_FRAMES))
    try:
        yield
    except RecursionError:
        raise too_deep() from None
    finally:
        sys.setrecursionlimit(before)
