"""Directives. An #if that cannot be decided keeps its branches, marked as in doubt."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress, count, takewhile
from pathlib import PureWindowsPath
from typing import NamedTuple

from ..core import limits
from ..core.errors import LayoutError, LimitError, MissingSymbols, Need
from ..core.limits import too_deep
from ..syntax.cpp.macros import Expander, Macro
from ..syntax.cpp.outline import CppOutline
from ..syntax.lexer import estimate_words, lex, without_comments
from ..syntax.source import File, Source
from ..syntax.tokens import Tokens, is_name
from .defines import Defines
from .evaluator import Evaluator
from .frames import some_of
from .program import Budget, Program
from .text import Library
from .values import Value

_DIRECTIVE = re.compile(r"\n[ \t]*+#[ \t]*+(pragma[ \t]++\w++|\w*+)(.*+)")
_INTEGER = re.compile(r"\d[\dA-Fa-fXx']*+[uU]?")
_OPENS = ("if", "ifdef", "ifndef")
_CONTINUES = ("elif", "elifdef", "elifndef", "else")
_TEST = re.compile(r"#[ \t]*+(?:el)?if")
_TEST_STEPS = 50
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".cuh")


class _Directive(NamedTuple):
    word: str
    rest: str
    start: int
    end: int


class Region(NamedTuple):
    """A branch of an #if that is left out, or in doubt."""

    offsets: range
    directive: str


@dataclass
class _Group:
    """An #if and its later branches."""

    live: bool = False  # The current branch's tokens are kept.
    settled: bool = False  # No later branch can be taken.
    doubts: tuple[Need, ...] = ()
    first_token: int = 0
    first_offset: int = 0
    directive: str = ""


class Preprocessor:
    """Turns a source into `tokens`. The branches around offset `force` are taken whatever they test."""

    def __init__(
        self,
        source: Source,
        defines: Defines,
        library: Library,
        budget: Budget | None = None,
        force: int | None = None,
    ) -> None:
        self.tokens = Tokens(source, [], [])
        self.unsettled: list[Region] = []
        self.overruled: list[str] = []  # The directives whose outcome `force` overrode.
        self._defines = defines
        self._library = library
        self._budget = budget or Budget()
        self._force = force
        self._macros: dict[str, Macro | None] = {}  # None: removed by #undef.
        self._pushed: dict[str, list[Macro | None]] = {}
        self._doubtful: dict[str, tuple[Need, ...]] = {}
        self._groups: list[_Group] = []
        self._expander = Expander(self._expanding)
        self._included: list[str] = []  # The headers that the file has included so far, and the text lacks.
        self._defaults: dict[str, str] = {}  # What is assumed of each macro that a header may define first.
        self._relied_on: list[str] = []  # Those assumptions, for the macros that are being expanded.
        self._assumed_at: dict[int, list[str]] = {}
        self._assumed_throughout: list[str] = []
        self._given_files = {os.path.basename(file.name) for file in source.files}
        for file in source.files:
            self._read(file)
        del self._expander  # It refers back to this, which would leave the text to the garbage collector.

    def program(self, inputs: Mapping[str, Value] | None = None) -> Program:
        program = Program(CppOutline(self.tokens), self._defines, self._library, inputs=inputs)
        program.assumed_at, program.assumed_throughout = self._assumed_at, self._assumed_throughout
        return program

    def _read(self, file: File) -> None:
        code = "\n" + without_comments(self.tokens.source.text[file.start : file.end])
        self._included = []
        tests = len(_TEST.findall(code))
        # The budget is charged first, so that too large a text is refused at once.
        self._budget.spend(estimate_words(code) // 4 + code.count("#") + _TEST_STEPS * tests)
        shift = file.start - 1
        lines = [
            _Directive(found[1], found[2], shift + found.start() + 1, shift + found.end())
            for found in _DIRECTIVE.finditer(code)
        ]
        lines.append(_Directive("", "", file.end, file.end))
        forced, first = self._forced(lines, file.end), file.start
        for line, following in zip(lines, [*lines[1:], lines[-1]], strict=True):
            if self._live and (run := code[first - shift : line.start - shift].rstrip()):
                self._emit(*lex(run, first))
            if line.word:
                adjacent = code[line.end - shift : following.start - shift].isspace()
                self._directive(line, following if adjacent else lines[-1], forced.get(line.start))
            first = line.end
        while self._groups:
            self._end_branch(self._groups.pop(), file.end)

    @property
    def _live(self) -> bool:
        return not self._groups or self._groups[-1].live

    def _forced(self, lines: list[_Directive], end: int) -> dict[int, bool]:
        """For each branch that leads to `force`, or comes before one that does: whether to take it."""
        if self._force is None or self._force > end:
            return {}
        groups: list[list[int]] = []
        for word, _, offset, _ in takewhile(lambda line: line.start < (self._force or 0), lines):
            if word in _OPENS:
                groups.append([offset])
            elif word in _CONTINUES and groups:
                groups[-1].append(offset)
            elif word == "endif" and groups:
                groups.pop()
        return {offset: offset == group[-1] for group in groups for offset in group}

    def _emit(self, words: list[str], offsets: list[int]) -> None:
        tokens, first, at = self.tokens, len(self.tokens), 0
        macros = set(filter(self._macro, set(words)))
        for index in compress(count(), map(macros.__contains__, words)) if macros else ():
            if index >= at:
                self._relied_on = []
                new, end = self._expander.expand_at(words, index)
                if self._relied_on:
                    self._assumed_at[len(tokens) + index - at] = self._relied_on
                    self._relied_on = []
                tokens.words += words[at:index] + new
                tokens.offsets += offsets[at:index] + [offsets[index]] * len(new)
                at = end
        tokens.words += words[at:]
        tokens.offsets += offsets[at:]
        if doubts := self._doubts():
            tokens.doubts |= dict.fromkeys(range(first, len(tokens)), doubts)
        elif not self._doubtful.keys().isdisjoint(tokens.words[first:]):
            for index, word in enumerate(tokens.words[first:], first):
                if word in self._doubtful and word not in self._defines:
                    tokens.doubts[index] = self._doubtful[word]

    def _doubts(self) -> tuple[Need, ...]:
        return next((group.doubts for group in self._groups if group.doubts), ())

    def _directive(self, line: _Directive, following: _Directive, forced: bool | None) -> None:
        word, source = line.word, self.tokens.source
        if word in _OPENS:
            if len(self._groups) >= limits.NESTING:
                raise too_deep(source.locate(line.start, line.end))
            self._groups.append(_Group(settled=not self._live))
        elif word in _CONTINUES and self._groups:
            self._end_branch(self._groups[-1], line.start)
        else:
            if word == "endif" and self._groups:
                self._end_branch(self._groups.pop(), line.start)
            elif word in ("define", "undef") and self._live:
                self._define(word, line.rest.strip())
            elif word == "include" and self._live:
                self._include(line.rest.strip(), line.start)
            elif word.endswith(("push_macro", "pop_macro")) and self._live:
                self._push_or_pop(word, line.rest.strip('()" \t'))
            return
        group = self._groups[-1]
        group.first_token, group.first_offset = len(self.tokens), line.start
        group.directive = " ".join(f"#{word} {line.rest}".split())
        try:
            group.live = not group.settled and (word == "else" or self._test(line, following))
            group.settled |= group.live
        except MissingSymbols as missing:
            group.live, group.doubts = True, group.doubts or missing.needs
        except LayoutError as error:
            kind = type(error) if isinstance(error, LimitError) else LayoutError
            raise kind(error.problem, source.locate(line.start, line.end)) from None
        if forced is not None:
            if forced != group.live and not group.doubts:
                self.overruled.append(group.directive)
            group.live, group.settled, group.doubts = forced, forced, ()

    def _include(self, written: str, offset: int) -> None:
        """Keep only a header's name, since notes hold no path. A standard header has no suffix."""
        name = PureWindowsPath(written.strip('"<>')).name  # This takes both kinds of slash.
        is_standard = "<" in written and "." not in name
        if not (is_standard or name in self._given_files):
            self._included.append(name)
            if not name.endswith(_HEADERS):  # It may hold statements, as an undefined macro may.
                self._emit([name, ";"], [offset, offset])

    def _end_branch(self, group: _Group, offset: int) -> None:
        if group.doubts or not group.live:
            self.unsettled.append(Region(range(group.first_offset, offset), group.directive))
        # Two branches that each open a brace would unbalance all that follows; the first stands for both.
        words = self.tokens.words[group.first_token :] if group.doubts else []
        group.settled |= sum(map(words.count, "({")) != sum(map(words.count, ")}"))

    def _test(self, line: _Directive, following: _Directive) -> bool:
        words = lex(line.rest)[0]
        if line.word.endswith("def"):
            words = ["!", "defined", *words[:1]] if line.word.endswith("ndef") else ["defined", *words[:1]]
        # `#ifndef X` then `#define X` is an include guard or a stated default.
        guards = following.word == "define" and words[:1] == ["!"]
        stated = re.split(r"\W", following.rest.strip(), maxsplit=1)[0] if guards else ""
        text = re.sub(
            r"defined (?:\( (\w+) \)|(\w+))",
            lambda found: self._is_defined(found[1] or found[2], stated),
            " ".join(words),
        )
        self._relied_on = []
        condition = Tokens.of(" ".join(map(self._in_condition, self._expander.expand(lex(text)[0]))))
        self._assumed_throughout += self._relied_on  # Any answer may rest on which branch is left out.
        nothing = Program(CppOutline(Tokens.of("")), self._defines, self._library)
        return Evaluator(nothing).external(condition).truth()

    def _in_condition(self, word: str) -> str:
        """An #if computes in 64 bits, and there a name that is surely no macro is 0."""
        if word in self._defines:
            return word
        if word in self._doubtful:
            raise MissingSymbols(self._doubtful[word])
        if word in self._macros or self._library.macro(word) is False:
            return "0"
        return word + "l" if _INTEGER.fullmatch(word) else word

    def _is_defined(self, name: str, stated: str) -> str:
        """'1' or '0', or a call that the evaluator will ask about."""
        if name in self._defines:
            return "0" if self._defines.raw(name) is False else "1"
        if name in self._doubtful:
            raise MissingSymbols(self._doubtful[name])
        known = bool(self._macros[name]) if name in self._macros else self._library.macro(name)
        if known is None and (name != stated or f"defined({name})" in self._defines):
            return f"defined({name})"
        if known is None and self._included:
            headers = some_of(self._included)
            self._defaults[name] = f"{name} has its default; it is assumed not to be defined in {headers}."
        return "1" if known else "0"

    def _define(self, word: str, rest: str) -> None:
        words = lex(rest)[0]
        if not words or not is_name(name := words[0]):
            return
        if word == "undef":
            self._defaults.pop(name, None)
            self._set(name, None)
        elif rest.startswith(name + "(") and ")" in words:
            self._set(name, Macro.with_parameters(words[2:]))
        else:
            self._set(name, Macro(tuple(words[1:])))

    def _set(self, name: str, macro: Macro | None) -> None:
        self._doubtful.pop(name, None)
        if doubts := self._doubts():
            self._doubtful[name] = doubts
        self._macros[name] = None if doubts else macro

    def _push_or_pop(self, word: str, name: str) -> None:
        if word.endswith("push_macro"):
            self._pushed.setdefault(name, []).append(self._macro(name))
        elif self._pushed.get(name):
            macro = self._pushed[name].pop()
            self._set(name, macro)
            if macro is None:  # The text did not say what it was before, so that is open again.
                del self._macros[name]

    def _expanding(self, name: str) -> Macro | None:
        if name in self._defaults:
            self._relied_on.append(self._defaults[name])
        return self._macro(name)

    def _macro(self, name: str) -> Macro | None:
        macro = self._macros[name] if name in self._macros else self._library.macro(name)
        return macro if isinstance(macro, Macro) and name not in self._defines else None
