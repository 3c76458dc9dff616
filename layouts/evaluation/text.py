"""A text as statements, and what is known of its names without evaluating anything."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from ..core.dtypes import dtype_named
from ..syntax.cpp.macros import Macro
from ..syntax.nodes import Name
from ..syntax.python.expressions import SELF
from ..syntax.statements import Assignment, Declaration, Function, Outline, Placed, Record, Statement, around
from ..syntax.tokens import Span, Tokens
from .defines import Defines
from .values import Object, Unknown, Value

_STEPS = ("++", "--")
_ASSIGNS = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">", *_STEPS)  # '>' starts `>>=`.
_BEFORE_STATEMENT = ("", ";", "{", "}", ")", "else")


class Library:
    """The names that a notation provides without any header or import."""

    namespaces: frozenset[str] = frozenset()
    reads_printouts = False  # Its expressions may be printed layouts, and a lone `S` or `size` is the user's.
    reads_kernels = False  # A parameter takes what the text passes, and a tuple may hold run-time entries.
    usual_imports: Mapping[str, str] = {}  # What a Python name stands for if the text does not say.

    def name(self, word: str) -> Value | None:
        return None

    def in_namespace(self, path: tuple[str, ...], word: str) -> Value | None:
        """A name within one of its namespaces or modules."""
        return self.name(word)

    def method(self, owner: Value, word: str) -> Value | None:
        """A member that it adds to a value, which may be an unknown one."""
        return None

    def is_type(self, owner: Unknown, word: str) -> bool:
        """Whether a member shows its unknown owner to be an element type, which is the better question."""
        return False

    def operate(self, symbol: str, use: Value) -> Value | None:
        """The result of "()", "[]" or "+" on a value of its own, which is the Use's first argument."""
        return None

    def replaces(self, word: str, namespace: tuple[str, ...]) -> bool:
        """Whether a declaration is the library's own, from a header that was dropped in with the rest."""
        return False

    def loosely(self, word: str) -> Value | None:
        """As `name`, for a word that a person typed: any letter case, and informal spellings."""
        exact = self.name(word)
        return dtype_named(word) if exact is None else exact

    def rivals(self, tag: str) -> tuple[str, ...]:
        """A tag and its alternatives, such as RowMajor and ColumnMajor."""
        return ()

    def macro(self, word: str) -> Macro | bool | None:
        """Its definition; False if surely not defined; None if only the user can say."""
        return None


class Text:
    """`inputs` are the first values of some variables, such as a formula's `row`, in any scope."""

    def __init__(
        self,
        outline: Outline,
        defines: Defines,
        library: Library,
        is_python: bool = False,
        inputs: Mapping[str, Value] | None = None,
    ) -> None:
        self.outline = outline
        self.tokens = outline.tokens
        self.top = outline.top
        self.defines = defines
        self.library = library
        self.is_python = is_python
        self.inputs = inputs or {}
        self._declarations: dict[str, list[Declaration]] = {}
        self._assigned: dict[str, bool] = {}
        self._templates: dict[str, bool | None] = {}
        for word, found in self.top.names.items() if self.top.namespaces else ():
            found[:] = [d for d in found if not library.replaces(word, d.namespace)]
        self.namespaces = library.namespaces | self.top.namespaces | ({"math"} if is_python else set())

    def statements_at(self, positions: Sequence[int]) -> list[Placed]:
        """The statements, at every depth, that hold any of some rising token positions."""
        return around(self.outline, self.top, positions)

    def statements_with(self, word: str) -> list[Statement]:
        return [placed.statement for placed in self.statements_at(self.tokens.places.get(word, ()))]

    def declarations(self, word: str) -> list[Declaration]:
        """Every declaration of a name, in any scope."""
        if word not in self._declarations:
            found = self.statements_with(word)
            self._declarations[word] = [s for s in found if isinstance(s, Declaration) and s.name == word]
        return self._declarations[word]

    def is_assigned(self, word: str) -> bool:
        """Whether a C++ statement assigns a name, which a snippet need not declare."""
        if word not in self._assigned:
            self._assigned[word] = self._has_assignment(word)
        return self._assigned[word]

    def _has_assignment(self, word: str) -> bool:
        tokens = self.tokens
        places = [
            at
            for at in tokens.places.get(word, ())
            if tokens[at - 1] in _STEPS
            or (tokens[at - 1] in _BEFORE_STATEMENT and tokens[at + 1] in _ASSIGNS)
        ]
        return any(
            isinstance(statement, Assignment) and tokens.within(statement.target) == [word]
            for statement, *_ in self.statements_at(places)
        )

    def is_template(self, word: str, position: int) -> bool | None:
        """Whether any declaration of a name, in any scope, is a template. None if there is none."""
        if word not in self._templates:
            declared = self.declarations(word)
            known = any(one.template is not None for one in declared)
            self._templates[word] = known if declared else self.is_library_template(word)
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
        return self._plain(next((one for one in self.declarations(word) if isinstance(one, Function)), None))

    def last_override(self, callee: Name) -> Function | None:
        """A method whose namesakes all stand in earlier classes of the file, which cannot derive from its."""
        word, bindings = callee.word.removeprefix(SELF), self.outline.bindings
        classes = (self.outline.block(one.body) for one in self.top.statements if isinstance(one, Record))
        found = [method for body in classes for method in body.names.get(word, ())]
        if callee.owner or not found or bindings.get(word) != len(found) or bindings.get(SELF + word):
            return None
        return self._plain(found[-1])

    def _plain(self, found: Declaration | None) -> Function | None:
        plain = self.namespaces | {"staticmethod", "classmethod"}
        return found if isinstance(found, Function) and plain.issuperset(found.decorators) else None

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
