"""The functions and structs of Mojo source, by indentation, and so which aliases a place can see."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import NamedTuple

# A line that starts a statement. A closing bracket in the first column still belongs to a header.
_LINE = re.compile(r"^([ \t]*+)(?=[^\s\])])((?:fn|def|struct)[ \t])?", re.MULTILINE)
_HEADER = re.compile(r"(?s:.{0,8000}?):[ \t]*+$", re.MULTILINE)


class _Scope(NamedTuple):
    start: int
    indent: int
    outer: _Scope | None


class Scopes:
    """`text` has blanks for its comments."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts: list[int] = [0]  # From each of these offsets on, the innermost scope is the one below.
        self._innermost: list[_Scope | None] = [None]
        scope = None
        for line in _LINE.finditer(text):
            while scope and len(line[1]) <= scope.indent:
                scope = scope.outer
            if line[2]:
                scope = _Scope(line.start(), len(line[1]), scope)
            if scope is not self._innermost[-1]:
                self._starts.append(line.start())
                self._innermost.append(scope)

    def _at(self, offset: int) -> _Scope | None:
        return self._innermost[bisect_right(self._starts, offset) - 1]

    def visible(self, name: str, definitions: list[int], offset: int) -> list[int]:
        """Those of a name's definitions that it can mean at an offset. A parameter hides outer ones."""
        scope = self._at(offset)
        while True:
            own = [start for start in definitions if self._at(start) is scope]
            if own or scope is None or self._takes(scope, name):
                return own
            scope = scope.outer

    def _takes(self, scope: _Scope, name: str) -> bool:
        header = _HEADER.match(self._text, scope.start)
        return bool(header and re.search(rf"\b{re.escape(name)}\s*+:", header[0][:-1]))
