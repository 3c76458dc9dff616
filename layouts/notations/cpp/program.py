"""A preprocessed text, and the library that its names fall back on."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Protocol

from ...core.limits import too_deep
from .defines import Defines
from .outline import Outline
from .preprocess import Macro
from .syntax import Node
from .tokens import Span, Tokens
from .values import Value

_STACK_FRAMES = 8000  # What the deepest nesting allowed takes, with room to spare.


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
        for word, found in self.top.names.items():
            found[:] = [
                declaration for declaration in found if not library.replaces(word, declaration.namespace)
            ]
        self.namespaces = library.namespaces.union(*{s.namespace for s in self.top.statements})
        self.parsed: dict[tuple[int, int], Node] = {}

    @cached_property
    def specialised_apart(self) -> set[str]:
        """Each m of `template <> int S<T>::m = ...;`, or of such a function."""
        tokens, found = self.tokens, set()
        for statement in self.top.statements:
            first = statement.span.start
            if tokens.words[first : first + 3] == ["template", "<", ">"]:
                end = next((at for at in statement.span if tokens[at] in ("=", "(", "{")), first)
                if (tokens[end - 3], tokens[end - 2]) == (">", "::") and "struct" not in tokens.words[
                    first:end
                ]:
                    found.add(tokens[end - 1])
        return found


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
