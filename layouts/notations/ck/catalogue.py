"""The layouts of a text, each under a name of its own, and which of them a pick means."""

from __future__ import annotations

import difflib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from ...core.errors import LayoutError, Location, MissingPick, MissingSymbols
from ...core.wording import quoted
from ...evaluation.preprocess import Preprocessor
from ...evaluation.program import Program
from ...syntax.includes import include_to_add, included_files
from ...syntax.statements import Function, Statement, Variable
from ...syntax.tokens import Span, Tokens
from .instances.kinds import KINDS
from .library import ENCODING
from .sites import Site, Sites

_LISTED = 12  # Choices that an error spells out.
# CK is given whatever no other notation takes, so this speaks for them all.
_WHAT_WORKS = f"give a {ENCODING}, a CuTe or Triton layout, code that makes one, or an instruction's name"
_NEVER = re.compile(r"# ?if (0|false)\b")
_WRITTEN = re.compile(rf"\b{ENCODING}\s*<")
_LINE = re.compile(r"(?:(.+):)?([0-9]{1,9})")


class Compilation(NamedTuple):
    """The text as compiled with one choice of #if branches."""

    program: Program
    sites: Sites
    preprocessor: Preprocessor


class Choice(NamedTuple):
    site: Site
    build: Compilation
    name: str = ""

    @property
    def tokens(self) -> Tokens:
        return self.build.program.tokens

    @property
    def offset(self) -> int:
        return self.tokens.offsets[self.site.span.start]

    @property
    def is_function(self) -> bool:
        """Whether it is what a function returns."""
        site = self.site
        return site.alone and bool(site.holders) and isinstance(site.holders[-1], Function)

    @property
    def mark(self) -> Span:
        """The token that stands for it: an encoding's first, or a declaration's name."""
        statement, at = self.site.statement, self.site.span.start
        if not self.site.written and isinstance(statement, Function):
            at = statement.name_at
        elif not self.site.written and isinstance(statement, Variable):
            at = next((index for index in statement.span if self.tokens[index] == statement.name), at)
        return Span(at, at + 1)

    @property
    def location(self) -> Location:
        location = self.tokens.locate(self.mark)
        assert location is not None
        return location


class Ambiguous(MissingPick):
    """The text holds several layouts, and nothing says which is meant."""

    def __init__(self, problem: str, first: str = "") -> None:
        super().__init__(problem)
        self.first = first


class Catalogue:
    """`build(offset)` compiles the text so that the #if branches around an offset are taken."""

    def __init__(self, build: Callable[[int | None], Compilation], main: Compilation) -> None:
        self._build = build
        self.main = main

    @cached_property
    def choices(self) -> list[Choice]:
        """Every written encoding, and then what is derived from them."""
        found = [*self._written(), *(Choice(site, self.main) for site in self.main.sites.derived)]
        forms = [_names(choice) for choice in found]
        counts = Counter(name for names in forms for name in set(names))
        taken: Counter[str] = Counter()
        for index, names in enumerate(forms):
            name = next((name for name in names if counts[name] == 1), names[-1])
            taken[name] += 1
            found[index] = found[index]._replace(name=name + (f".{taken[name]}" if taken[name] > 1 else ""))
        return found

    @cached_property
    def _by_name(self) -> dict[str, Choice]:
        return {choice.name: choice for choice in self.choices}

    def _written(self) -> list[Choice]:
        """The written encodings, even in #if branches that are ruled out. Only `#if 0` hides one."""
        found = {(choice := Choice(site, self.main)).offset: choice for site in self.main.sites.written}
        regions = self.main.preprocessor.unsettled
        disabled = [region.offsets for region in regions if _NEVER.match(region.directive)]
        settled: set[int] = set()
        for offsets, _ in regions:
            for match in _WRITTEN.finditer(self.main.program.tokens.source.text, offsets.start, offsets.stop):
                if match.start() in settled or any(match.start() in never for never in disabled):
                    continue
                build = self._build(match.start())
                for choice in (Choice(site, build) for site in build.sites.written):
                    if choice.offset in offsets and choice.site.span.start not in choice.tokens.doubts:
                        settled.add(choice.offset)
                        found[choice.offset] = choice
        return [found[offset] for offset in sorted(found)]

    @cached_property
    def _by_origin(self) -> dict[Site | Statement | None, Choice]:
        """The entries by their written sites, and by the statements whose whole values they are."""
        found: dict[Site | Statement | None, Choice] = {}
        for choice in self.choices:
            site = choice.site
            found[site] = choice
            if site.alone or site.is_bare:
                found.setdefault(site.holders[-1] if site.holders else site.statement, choice)
        return found

    def listed_as(self, choice: Choice) -> Choice:
        """The entry of `choices` that gives the same layout, if there is one."""
        site = choice.site
        return self._by_origin.get(site if site.written else site.statement, choice)

    def find(self, pick: str | int | None) -> Choice:
        if pick is None:
            return self._final()
        word = _plain(str(pick))
        if listed := self._by_name.get(word):
            return listed
        if line := _LINE.fullmatch(word):
            return self._at_line(line[1], int(line[2]))
        if named := self._declared(word):
            return self._only(word, named)
        raise self._unknown(f"nothing here is called {quoted(word)}")

    def has(self, pick: str) -> bool:
        word = _plain(pick)
        return bool(_LINE.fullmatch(word) or self._declared(word)) or word in self._by_name

    def nearest(self, pick: str) -> str:
        """A pick that survives edits: what `pick` has become, or else the text's first final layout."""
        name, _, line = pick.rpartition("@")
        moved = [choice for choice in self.choices if choice.name.rpartition("@")[0] == name]
        if name and moved and not self.has(pick):
            before = int(found[0]) if (found := re.search(r"[0-9]{1,9}(?=(\.\d+)?$)", line)) else 0
            return min(moved, key=lambda choice: abs(choice.location.line - before)).name
        wanted = pick if pick and self.has(pick) else None
        try:
            return self.listed_as(self.find(wanted)).name or wanted or ""
        except Ambiguous as several:
            return several.first or wanted or ""

    def _final(self) -> Choice:
        """The layout that nothing builds on. If there are several, every function's is offered too."""
        final = self._own([Choice(site, self.main) for site in self.main.sites.final])
        if not final:
            raise self._unknown("every layout here is under an #if that is false")
        if not final[1:]:
            return final[0]
        _check_settled(final)
        final = list(map(self.listed_as, final))
        functions = [choice for choice in self._own(self.choices) if choice.is_function]
        offered = sorted(dict.fromkeys(final + functions), key=lambda choice: choice.offset)
        raise Ambiguous(
            f"the text holds {len(offered)} layouts; pick one of {_listed(offered)}", final[0].name
        )

    def _own(self, choices: list[Choice]) -> list[Choice]:
        """Without those of included headers, unless there are no others."""
        headers = included_files(self.main.program.tokens.source) if choices[1:] else ()
        return [one for one in choices if not headers or one.location.file not in headers] or choices

    def _only(self, word: str, sites: Sequence[Site]) -> Choice:
        choices = [Choice(site, self.main) for site in sites]
        if not choices[1:]:
            return choices[0]
        _check_settled(choices)
        choices = list(map(self.listed_as, choices))
        problem = f"{quoted(word)} is declared {len(choices)} times"
        raise Ambiguous(f"{problem}; pick one of {_listed(choices)}", choices[0].name)

    def _declared(self, word: str) -> list[Site]:
        name = word.rpartition("::")[2]
        named = [
            site
            for statement, holders, _ in self.main.sites.mentioning({name})
            if isinstance(statement, Function | Variable) and statement.name == name
            if (site := Site(statement.span, holders, statement, False)).qualified.endswith(f"::{word}")
        ]
        built = {site.statement for site in self.main.sites.built}
        return [site for site in named if site.statement in built] or named

    def _at_line(self, name: str | None, line: int) -> Choice:
        source, hits = self.main.program.tokens.source, []
        everything = [*self.choices, *(Choice(site, self.main) for site in self.main.sites.built)]
        for file in source.files:
            if name in (None, file.name, re.split(r"[/\\]", file.name)[-1]):
                offsets = source.line_span(file, line)
                covering = [choice for choice in everything if _overlaps(choice, offsets)]
                covering.sort(key=lambda c: (not c.site.written, c.offset not in offsets, len(c.site.span)))
                hits += covering[:1]
        if len(hits) > 1:
            raise Ambiguous(f"several files have a layout at line {line}; pick one as FILE:{line}")
        if not hits:
            raise self._unknown(f"there is no layout at line {line}")
        return hits[0]

    def _unknown(self, problem: str) -> LayoutError:
        if not self.choices:
            return self._nothing()
        return MissingPick(f"{problem}; pick one of {_listed(self.choices)}")

    def _nothing(self) -> LayoutError:
        tokens = self.main.program.tokens
        if not tokens.words:
            return LayoutError(f"there is no code here; {_WHAT_WORKS}")
        candidates = sorted({word for word in tokens.places if abs(len(word) - len(ENCODING)) < 6})
        for word in difflib.get_close_matches(ENCODING, candidates[:500], 1, 0.85):
            index = tokens.words.index(word)
            wanted = (
                f"did you mean {ENCODING}?" if word != ENCODING else "its six arguments must follow in <...>"
            )
            return tokens.error(f"{quoted(word)} is not a layout; {wanted}", Span(index, index + 1))
        return LayoutError(f"found no layout; {include_to_add(tokens.source) or _WHAT_WORKS}")


def _check_settled(choices: Sequence[Choice]) -> None:
    """Ask for what decides an #if around any of them, since that may leave only one."""
    for choice in choices:
        if doubts := choice.tokens.doubts.get(choice.site.span.start):
            raise MissingSymbols(doubts)


def _plain(pick: str) -> str:
    """A function may be picked as `f()`. The parentheses of `operator()` are part of its name."""
    word = pick.strip()
    return word if re.search(r"\boperator\(\)$", word) else word.removesuffix("()")


def _listed(choices: Sequence[Choice]) -> str:
    shown = ", ".join(f"{c.name} ({c.location})" if c.name else str(c.location) for c in choices[:_LISTED])
    return shown + (f" and {len(choices) - _LISTED} more, which scan lists" if choices[_LISTED:] else "")


def _names(choice: Choice) -> list[str]:
    """What a layout could be called, shortest first."""
    site, place = choice.site, choice.location
    unnamed = "instance" if choice.tokens[site.span.start] in KINDS else "encoding"
    words = [holder.name for holder in site.holders] or [unnamed if site.written else "result"]
    paths = ["::".join(words[first:]) for first in reversed(range(len(words)))] if site.alone else []
    return [*paths, f"{words[-1]}@{place.line}", f"{words[-1]}@{place if place.file else place.line}"]


def _overlaps(choice: Choice, offsets: range) -> bool:
    first, last = (bisect_left(choice.tokens.offsets, offset) for offset in (offsets.start, offsets.stop))
    return bool(offsets) and first < choice.site.span.stop and last > choice.site.span.start
