"""What a C++ text says about a name: whether it may be a macro, and whether a type may be a reference."""

from __future__ import annotations

from functools import cache

from ...syntax.cpp.declarators import SPECIFIERS
from ...syntax.cpp.parser import INTEGER_WORDS
from ...syntax.statements import Record, Variable
from ...syntax.tokens import Span, is_name
from ..text import Text

REFERENCES = frozenset(("&", "&&", "decltype"))
# These take their arguments by value, and are no macros that could reach a variable.
READERS = frozenset(
    ("print", "printf", "print_tensor", "print_layout", "print_latex", "assert", "block_sync_lds", "cout")
)
_TYPE_WORDS = (SPECIFIERS - REFERENCES) | INTEGER_WORDS | {"auto", "bool", "float", "double", "typename"}
_PLAIN = _TYPE_WORDS | {"register", "volatile", "::", "<", ">", ",", "*"}
_STATEMENT_WORDS = frozenset(("return", "else", "do", "case", "goto", "throw", "new", "delete", "sizeof"))
_CONTROLS = ("break", "continue", "default", "try", "asm", "if", "for", "while", "switch", "static_assert")
_KEYWORDS = _TYPE_WORDS.union(_STATEMENT_WORDS, _CONTROLS)
_MOST_ALIASES = 8


class CppNames:
    """The answers hold for every declaration of a name, in any scope, so each is worked out once."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self.is_undefined = cache(self._is_undefined)
        self.is_object = cache(self._is_object)
        self.is_struct = cache(self._is_struct)
        self.may_refer = cache(self._may_refer)
        self._is_value_word = cache(self._names_value)

    def looks_like_macro(self, word: str) -> bool:
        return word.isupper() and len(word) > 1 and self.is_undefined(word)

    def is_value_type(self, type: Span, depth: int = 0) -> bool:
        """Whether a variable of this type is no reference, and keeps none."""
        tokens = self._text.tokens
        if any(tokens[at + 1] == "<" and self.is_undefined(tokens[at]) for at in type):
            return False  # A template that the text lacks may give a reference.
        return all(self._is_value_word(word, depth) for word in tokens.within(type))

    def _is_undefined(self, word: str) -> bool:
        """Whether nothing says what a name is, so that it may be a macro."""
        text = self._text
        if not is_name(word) or word in _KEYWORDS or word in READERS or word.startswith("__"):
            return False
        if word in text.inputs or word in text.defines or word in text.namespaces:
            return False
        return text.library.name(word) is None and not (text.declarations(word) or self._parameter_type(word))

    def _is_object(self, word: str) -> bool:
        """Whether it may be a variable of a class, whose operators can do anything."""
        declared = (found for found in self._text.declarations(word) if isinstance(found, Variable))
        return word == "cin" or not all(self.is_value_type(found.type) for found in declared)

    def _is_struct(self, word: str) -> bool:
        return any(isinstance(found, Record) for found in self._text.declarations(word))

    def _may_refer(self, word: str) -> bool:
        """Whether a word makes a type a reference, itself or as an alias."""
        aliases = (found for found in self._text.declarations(word) if isinstance(found, Variable))
        meanings = (
            self._text.tokens.within(alias.value) for alias in aliases if alias.value and not alias.type
        )
        return word in REFERENCES or not all(map(REFERENCES.isdisjoint, meanings))

    def _parameter_type(self, word: str) -> str:
        """The last word of the type of a parameter that has this name, if there is one."""
        tokens = self._text.tokens
        for at in tokens.places.get(word, ()):
            before = tokens[at - 1]
            if is_name(before) and before not in _STATEMENT_WORDS and tokens[at + 1] in (",", ")", ">", "="):
                return before
        return ""

    def _names_value(self, word: str, depth: int) -> bool:
        text = self._text
        if word in _PLAIN or word in text.namespaces or word.isdigit():
            return True
        if word == "decltype" or not is_name(word):
            return False
        if declared := text.declarations(word):
            values = (found.value if isinstance(found, Variable) else None for found in declared)
            return depth < _MOST_ALIASES and all(
                value and self.is_value_type(value, depth + 1) for value in values
            )
        is_known = word.endswith("_t") or text.library.name(word) is not None
        return is_known or self._parameter_type(word) in ("typename", "class")
