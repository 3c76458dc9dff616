"""C++ types as compilers and demanglers print them, with every template argument spelled out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..core import limits
from ..core.errors import LayoutError
from ..core.wording import quoted

_CUT_OFF = "this type is cut off before its last '>'; paste all of it"
_MARK = re.compile(r"[<>,(){}']")
_GROUP = re.compile(r"[(){}]")
_MEMBER = re.compile(r"\s*::\s*(operator\(\)|\w+)")
_NOISE = re.compile(r"\b(?:const|volatile|struct|class|typename)\b|&|\(anonymous namespace\)::|\w+::")
_NUMBER = re.compile(r"(?:\([\w ]+\))?\s*(-?\d{1,18})[uUlL]{0,3}")


class PrintedType(NamedTuple):
    """A type, a number or a member. Its name has no namespace, `const` or `&`."""

    name: str
    args: tuple[PrintedType, ...] = ()
    outer: PrintedType | None = None  # The class whose member it is.

    def __str__(self) -> str:
        outer = f"{self.outer}::" if self.outer else ""
        has_brackets = self.args or self.name.lower() in ("sequence", "tuple")
        return outer + self.name + (f"<{', '.join(map(str, self.args))}>" if has_brackets else "")

    @property
    def number(self) -> int | None:
        """Of a literal such as 8l, true or (Enum)2."""
        found = _NUMBER.fullmatch(self.name)
        return int(found[1]) if found else {"true": 1, "false": 0}.get(self.name)

    def arg(self, index: int) -> PrintedType:
        if index >= len(self.args):
            raise LayoutError(f"{quoted(self)} lacks its argument {index + 1}")
        return self.args[index]

    def walk(self) -> Iterator[PrintedType]:
        yield self
        for inner in self.args:
            yield from inner.walk()


class _Reader:
    def __init__(self, text: str, start: int) -> None:
        self.text, self.at, self._depth = text, start, 0

    def type(self, in_list: bool) -> PrintedType:
        """Outside a list, it ends with its last name or its last '>'."""
        found, name = None, self._words() if in_list else self._name()
        while True:
            found = PrintedType(
                name, self.list("<", ">") if self.text.startswith("<", self.at) else (), found
            )
            if not (member := _MEMBER.match(self.text, self.at)):
                break
            name, self.at = member[1], member.end()
        # Pass over what follows the name, such as a '*' or a lambda.
        while in_list and (self._words() or self.text.startswith("<", self.at)):
            self.list("<", ">")
        return found

    def _name(self) -> str:
        word = re.compile(r"\w*").match(self.text, self.at)
        assert word
        self.at = word.end()
        return word[0]

    def _words(self) -> str:
        """Up to the next angle or comma outside other brackets."""
        start = self.at
        while (mark := _MARK.search(self.text, self.at)) and mark[0] in "({'":
            self.at = mark.end() if mark[0] == "'" else self._after_group(mark.start())
        if not mark:
            raise LayoutError(_CUT_OFF)
        self.at = mark.start()
        return " ".join(_NOISE.sub("", self.text[start : self.at]).split())

    def _after_group(self, start: int) -> int:
        depth = 0
        for mark in _GROUP.finditer(self.text, start):
            depth += 1 if mark[0] in "({" else -1
            if not depth:
                return mark.end()
        raise LayoutError(_CUT_OFF)

    def list(self, opener: str, closer: str) -> tuple[PrintedType, ...]:
        if not self.text.startswith(opener, self.at):
            return ()
        self._depth += 1
        if self._depth > limits.NESTING:
            raise limits.too_deep()
        items: list[PrintedType] = []
        while not items or self.text[self.at] == ",":
            self.at += 1
            items.append(self.type(in_list=True))
        if self.text[self.at] != closer:
            raise LayoutError(_CUT_OFF)
        self.at, self._depth = self.at + 1, self._depth - 1
        return tuple(item for item in items if item.name)


def type_at(text: str, start: int) -> tuple[PrintedType, int]:
    """The type whose own name starts here, and where it ends."""
    reader = _Reader(text, start)
    with limits.nesting_limit():
        return reader.type(in_list=False), reader.at


def member_function(text: str, owner: re.Pattern[str]) -> tuple[PrintedType, tuple[PrintedType, ...]] | None:
    """In a demangled signature: the member of a class that the pattern finds, and its parameters."""
    end = 0
    while found := owner.search(text, end):
        member, end = type_at(text, found.start())
        if member.outer and text.startswith("(", end):
            with limits.nesting_limit():
                return member, _Reader(text, end).list("(", ")")
    return None
