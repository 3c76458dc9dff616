"""A text as statements, and what is known of its names without evaluating anything."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Protocol

from ..syntax.cpp.macros import Macro
from ..syntax.language import Language
from ..syntax.nodes import Name
from ..syntax.python.expressions import SELF
from ..syntax.statements import Assignment, Declaration, Function, Outline
from ..syntax.tokens import Span, Tokens
from ..syntax.walk import around
from .defines import Defines
from .values import Object, Value

_STEPS = ("++", "--")
_ASSIGNS = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">", *_STEPS)  # '>' starts `>>=`.
_BEFORE_STATEMENT = ("", ";", "{", "}", ")", "else")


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


class Text:
    """`inputs` are the first values of some variables, such as a formula's `row`, in any scope."""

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
        self._assigned: dict[str, bool] = {}
        self._templates: dict[str, bool] = {}
        self._declarations: dict[str, list[Declaration]] = {}
        for word, found in self.top.names.items() if self.top.namespaces else ():
            found[:] = [
                declaration for declaration in found if not library.replaces(word, declaration.namespace)
            ]
        self.namespaces = library.namespaces | self.top.namespaces | ({"math"} if self.is_python else set())

    def declarations(self, word: str) -> list[Declaration]:
        """Every declaration of a name, in any scope."""
        if word not in self._declarations:
            statements = (
                placed.statement for placed in around(self.outline, self.top, self.tokens.positions([word]))
            )
            self._declarations[word] = [
                s for s in statements if isinstance(s, Declaration) and s.name == word
            ]
        return self._declarations[word]

    def is_assigned(self, word: str) -> bool:
        """Whether a C++ statement assigns a name, which a snippet need not declare."""
        if word not in self._assigned:
            tokens = self.tokens
            places = [
                at
                for at in tokens.places.get(word, ())
                if tokens[at - 1] in _STEPS
                or (tokens[at - 1] in _BEFORE_STATEMENT and tokens[at + 1] in _ASSIGNS)
            ]
            self._assigned[word] = any(
                isinstance(statement, Assignment) and tokens.within(statement.target) == [word]
                for statement, *_ in around(self.outline, self.top, places)
            )
        return self._assigned[word]

    def is_template(self, word: str, position: int) -> bool | None:
        """Whether any declaration of a name, in any scope, is a template. None if there is none."""
        if not (declared := self.declarations(word)):
            return self.is_library_template(word)
        if word not in self._templates:
            self._templates[word] = any(declaration.template is not None for declaration in declared)
        return self._templates[word]

    def is_library_template(self, word: str) -> bool | None:
        if word in self.inputs:
            return False
        value = self.library.name(word)
        return True if isinstance(value, Object) and value.is_template else None

    def only_function(self, callee: Name) -> Function | None:
        """The Python function or method that a name surely calls, since nothing else is given that name."""
        word, bindings = callee.word.removeprefix(SELF), self.outline.bindings
        if callee.owner or bindings.get(word) != 1 or bindings.get(SELF + word):
            return None
        plain = self.namespaces | {"staticmethod", "classmethod"}
        functions = (found for found in self.declarations(word) if isinstance(found, Function))
        return next((function for function in functions if plain.issuperset(function.decorators)), None)

    @cached_property
    def specialised_outside(self) -> set[str]:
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
