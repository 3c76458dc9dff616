"""A text as statements, and the library that its names fall back on."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Protocol

from ..core.errors import LimitError
from ..syntax.cpp.macros import Macro
from ..syntax.language import Language
from ..syntax.statements import Declaration, Outline
from ..syntax.tokens import Span, Tokens
from ..syntax.walk import around
from .defines import Defines
from .values import Value

_ALL_STEPS = 1_000_000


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

    @property
    def reads_printouts(self) -> bool:
        """Whether its expressions may be printed layouts, and a lone `S` or `size` is the user's own name."""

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
    """A text's statements, with the names that it can use. Evaluations share it, since it holds no values.

    `inputs` are the first values of some variables, such as a formula's `row`, wherever those are declared.
    """

    def __init__(
        self,
        outline: Outline,
        defines: Defines,
        library: Library,
        language: Language = Language.CPP,
        inputs: Mapping[str, Value] | None = None,
    ) -> None:
        self.outline = outline
        self.tokens = outline.tokens
        self.top = outline.top
        self.defines = defines
        self.library = library
        self.is_python = language is not Language.CPP
        self.inputs = inputs or {}
        self.assumptions: Mapping[int, str] = {}  # What is assumed wherever the token at an index is read.
        self.effects: dict[object, Value] = {}  # What `effects` has found out about statements and blocks.
        self._declarations: dict[str, list[Declaration]] = {}
        for word, found in self.top.names.items() if self.top.namespaces else ():
            found[:] = [
                declaration for declaration in found if not library.replaces(word, declaration.namespace)
            ]
        self.namespaces = library.namespaces | self.top.namespaces | ({"math"} if self.is_python else set())

    def declarations(self, word: str) -> list[Declaration]:
        """All that declare a name, in any scope."""
        if word not in self._declarations:
            statements = (
                placed.statement for placed in around(self.outline, self.top, self.tokens.positions([word]))
            )
            self._declarations[word] = [
                s for s in statements if isinstance(s, Declaration) and s.name == word
            ]
        return self._declarations[word]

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
