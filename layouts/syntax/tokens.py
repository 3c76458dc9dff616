"""A list of C++ tokens: its brackets, and the way back to the text."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain

from ..core import limits
from ..core.errors import LayoutError, Location, Need
from ..core.limits import too_deep
from .lexer import lex, without_comments
from .source import Source

Span = range  # Of token indices.

CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BRACKETS = frozenset("()[]{}")
_ENDS = frozenset(";)]}")
_SILENT = ("typename", "template")


def is_name(word: str) -> bool:
    return word[:1].isidentifier()


class Tokens:
    """A token list. `doubts` marks tokens under an #if whose condition is not known."""

    def __init__(self, source: Source, words: list[str], offsets: list[int]) -> None:
        self.source = source
        self.words = words
        self.offsets = offsets
        self.doubts: dict[int, tuple[Need, ...]] = {}
        self._spelled: dict[Span, str] = {}

    @classmethod
    def of(cls, text: str, name: str = "") -> Tokens:
        return cls(Source.of(text, name), *lex(without_comments(text)))

    def __getitem__(self, index: int) -> str:
        try:
            return self.words[index] if index >= 0 else ""
        except IndexError:
            return ""

    def __len__(self) -> int:
        return len(self.words)

    def within(self, span: Span) -> list[str]:
        return self.words[span.start : span.stop]

    @cached_property
    def places(self) -> Mapping[str, list[int]]:
        """Where each word stands."""
        places = defaultdict(list)
        for index, word in enumerate(self.words):
            places[word].append(index)
        return dict(places)

    def places_in(self, word: str, span: Span) -> list[int]:
        places = self.places.get(word, [])
        return places[bisect_left(places, span.start) : bisect_left(places, span.stop)]

    def doubts_in(self, span: Span) -> tuple[Need, ...]:
        """What would decide the first #if that leaves a token of a span in doubt."""
        return next(filter(None, map(self.doubts.get, span)), ()) if self.doubts else ()

    def positions(self, words: Iterable[str]) -> list[int]:
        """Where any of some words stand, in rising order."""
        return sorted(chain.from_iterable(map(self.places.__getitem__, self.places.keys() & words)))

    @cached_property
    def partners(self) -> dict[int, int]:
        """The closer of each opening bracket. One that is never closed ends with the block around it."""
        partners: dict[int, int] = {}
        stack: list[int] = []
        for index in self.positions(_BRACKETS):
            word = self.words[index]
            if word in CLOSERS:
                stack.append(index)
                if len(stack) > limits.NESTING:
                    raise too_deep(self.locate(Span(index, index + 1)))
                continue
            while word == "}" and stack and self.words[stack[-1]] != "{":
                partners[stack.pop()] = index - 1
            if stack and CLOSERS[self.words[stack[-1]]] == word:
                partners[stack.pop()] = index
        return partners | dict.fromkeys(stack, len(self.words))

    def inside(self, opener: int) -> Span:
        return Span(opener + 1, self.partners[opener])

    def after(self, index: int) -> int:
        """The next token, stepping over a whole bracket that opens here."""
        return self.partners.get(index, index) + 1

    def angle_end(self, opener: int, stop: int) -> int | None:
        """The '>' that closes a '<', if it can be read as a list of template arguments."""
        words, partners, depth, index = self.words, self.partners, 0, opener
        stop = min(stop, len(words))
        while index < stop:
            word = words[index]
            if word == "<":
                depth += 1
                if depth > limits.NESTING:
                    raise too_deep(self.locate(Span(index, index + 1)))
            elif word == ">":
                depth -= 1
                if depth == 0:
                    return index
            elif word in _ENDS:
                return None
            elif index in partners:
                index = partners[index]
            index += 1
        return None

    def split(self, span: Span) -> list[Span]:
        """The parts between commas, leaving alone those in brackets or template arguments."""
        if span and "," not in self.within(span):
            return [span]
        parts, first, index = [], span.start, span.start
        while index < span.stop:
            if self.words[index] == ",":
                parts.append(Span(first, index))
                first = index + 1
            elif self.words[index] == "<" and is_name(self[index - 1]):
                end = self.angle_end(index, span.stop)
                # In `a = b < c, d = e > f` the '<' and '>' are comparisons.
                if end is not None and "=" not in self.words[index:end]:
                    index = end
            index = self.after(index)
        return [*parts, Span(first, span.stop)] if first < span.stop else parts

    def find(self, word: str, span: Span) -> int | None:
        """The first `word` in a span that is in no bracket."""
        words, partners, index, stop = self.words, self.partners, span.start, min(span.stop, len(self.words))
        while index < stop:
            if words[index] == word:
                return index
            index = partners[index] + 1 if index in partners else index + 1
        return None

    def trailing_type(self, span: Span) -> Span:
        """What follows '->', if a span between a parameter list and a body has one."""
        arrow = self.find("->", span)
        return Span(0) if arrow is None else Span(arrow + 1, span.stop)

    def spell(self, span: Span) -> str:
        """The tokens as a user would type them, without `typename` and `template`."""
        if (known := self._spelled.get(span)) is not None:
            return known
        parts: list[str] = []
        for word in self.words[span.start : span.stop]:
            if word not in _SILENT:
                apart = parts and (parts[-1] == "," or (is_name(parts[-1]) and word[:1].isalnum()))
                parts += (" ", word) if apart else (word,)
        return self._spelled.setdefault(span, "".join(parts))

    def as_written(self, span: Span) -> str:
        """The tokens on one line, with a space wherever the text had a gap."""
        parts = []
        for index in span[:200]:
            gap = index > span.start and self.offsets[index] != self.offsets[index - 1] + len(self[index - 1])
            parts.append(f" {self[index]}" if gap else self[index])
        return "".join(parts)

    def locate(self, span: Span) -> Location | None:
        if not self.words:
            return None
        first = min(span.start, len(self.words) - 1)
        last = min(max(span.stop - 1, first), len(self.words) - 1)
        return self.source.locate(self.offsets[first], self.offsets[last] + len(self.words[last]))

    def line(self, span: Span) -> int:
        """A span's line. Notes use it in place of `locate`, since an export must hold no path."""
        place = self.locate(span)
        return place.line if place else 0

    def error(self, problem: str, span: Span) -> LayoutError:
        return LayoutError(problem, self.locate(span))
