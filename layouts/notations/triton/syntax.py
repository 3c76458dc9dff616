"""Parse one MLIR attribute."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ...core import limits
from ...core.errors import LayoutError, Location
from ...core.limits import too_deep
from ...core.wording import quoted
from ...syntax.lexer import lex_lazily
from ...syntax.source import Source
from ...syntax.tokens import is_name
from .attributes import RENAMED, TENSOR, Attribute, check_kind

_LONGEST = 20_000  # Characters of one attribute.
_DIALECTS = ("ttg", "triton_gpu", "ttng", "triton_nvidia_gpu")


class AttributeParser:
    """Reads from an offset of `code`, which is the source's text with '@' for '#', and no comments."""

    def __init__(self, source: Source, code: str, start: int, alias: Callable[[str, int], Attribute]) -> None:
        self._source = source
        self._tokens = lex_lazily(code, start, min(len(code), start + _LONGEST))
        self._alias = alias  # Resolves a name at an offset.
        self._depth = 0
        self.end = start
        self._word, self._offset = "", start
        self._take()

    def _take(self) -> str:
        word, self.end = self._word, self._offset + len(self._word)
        self._word, self._offset = next(self._tokens, ("", self.end))
        return word

    def _here(self) -> Location:
        return self._source.locate(self._offset, self._offset + len(self._word))

    def _unexpected(self, wanted: str) -> LayoutError:
        found = f"not {quoted(self._word.replace('@', '#'))}" if self._word else "but the attribute ends here"
        return LayoutError(f"expected {wanted}, {found}", self._here())

    def _expect(self, word: str) -> None:
        if self._word != word:
            raise self._unexpected(f"'{word}'")
        self._take()

    def _accept(self, word: str) -> bool:
        return self._word == word and bool(self._take())

    def _name(self, wanted: str) -> str:
        if not is_name(self._word):
            raise self._unexpected(wanted)
        return self._take()

    def attribute(self) -> Attribute:
        """`#ttg.kind<...>`, the same without its prefix, or an alias."""
        start = self._offset
        self._accept("@")
        kind = self._name("an encoding such as #ttg.blocked<{...}>")
        if self._word == "." and self._offset == self.end:
            self._take()
            name = self._name("the kind of encoding")
            kind = name if kind in _DIALECTS else f"{kind}.{name}"
        elif self._word != "<":
            return self._alias(kind, start)
        location, places = self._source.locate(start, self.end), dict[str, Location]()
        check_kind(kind, location)
        self._expect("<")
        if kind in TENSOR:
            return Attribute(kind, self._entries(">", places), (), location, places)
        pads = tuple(self._list(self._pad)) if self._word == "[" else ()
        self._expect("{")
        fields = self._entries("}", places)
        if self._accept(","):
            fields |= self._entries(">", places)
        else:
            self._expect(">")
        if kind in RENAMED and not pads:
            return Attribute.of_triton_2(kind, fields, location, places)
        return Attribute(RENAMED.get(kind, kind), fields, pads, location, places)

    def _entries(self, closer: str, places: dict[str, Location]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        while not self._accept(closer):
            if len(fields) > 30:
                raise self._unexpected(f"'{closer}'")
            place, key = self._here(), self._name(f"a key or '{closer}'")
            if key in fields:
                raise LayoutError(f"{key} is given twice", place)
            self._expect("=")
            places[key], fields[key] = place, self._value(key == "parent")
            if self._word != closer and not self._accept(","):
                raise self._unexpected(f"',' or '{closer}'")
        return fields

    def _list(self, item: Callable[[], Any]) -> list[Any]:
        self._expect("[")
        items = []
        while not self._accept("]"):
            items.append(item())
            if self._word != "]" and not self._accept(","):
                raise self._unexpected("',' or ']'")
        return items

    def _number(self) -> int:
        sign = -1 if self._accept("-") else 1
        if not re.fullmatch(r"[0-9]{1,10}", self._word):
            raise self._unexpected("a whole number of up to 10 digits")
        return sign * int(self._take())

    def _pad(self) -> tuple[int, int]:
        interval = self._number()
        self._expect(":")
        self._expect("+")
        return interval, self._number()

    def _value(self, is_encoding: bool = False) -> Any:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise too_deep(self._here())
        value: Any
        if is_encoding:
            value = self.attribute()
        elif self._word == "[":
            value = tuple(self._list(self._value))
        elif self._accept("{"):
            value = self._entries("}", {})
        elif is_name(self._word):
            word = self._take()
            value = {"true": True, "false": False}.get(word.lower(), word)
        else:
            value = self._number()
            if self._accept(":"):
                self._name("an integer type")
        self._depth -= 1
        return value
