"""Conditionals and macros. An #if that cannot be decided keeps its branches, marked as in doubt."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from ...core import limits
from ...core.errors import LayoutError, LimitError, MissingSymbols, Need
from ...core.limits import too_deep
from ..source import File, Source
from .defines import Defines
from .tokens import Tokens, is_name, lex

_DIRECTIVE = re.compile(r"\s*#\s*(\w*)(.*)", re.DOTALL)
_OPENS = ("if", "ifdef", "ifndef")
_CONTINUES = ("elif", "elifdef", "elifndef", "else")


class Macro(NamedTuple):
    body: tuple[str, ...]
    parameters: tuple[str, ...] | None = None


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
        known: Callable[[str], Macro | bool | None],
        decide: Callable[[Tokens], bool],
        force: int | None = None,
    ) -> None:
        self.tokens = Tokens(source)
        self.unsettled: list[Region] = []
        self.overruled: list[str] = []  # False conditions that `force` took all the same.
        self._defines = defines
        self._known = known  # The library's macros; False if surely undefined, None if it cannot say.
        self._decide = decide
        self._force = force
        self._macros: dict[str, Macro | None] = {}  # None: removed by #undef.
        self._doubtful: dict[str, tuple[Need, ...]] = {}
        self._groups: list[_Group] = []
        self._expanded = 0
        for file in source.files:
            self._read(file)

    def _read(self, file: File) -> None:
        stream = list(lex(self.tokens.source.text, file.start, file.end))
        lines = [index for index, token in enumerate(stream) if token[2]]
        forced = self._forced([stream[index] for index in lines], file.end)
        first = 0
        for index in (*lines, len(stream)):
            if not self._groups or self._groups[-1].live:
                self._emit([(word, offset) for word, offset, _ in stream[first:index]])
            if index < len(stream):
                text, offset, _ = stream[index]
                following = stream[index + 1][0] if index + 1 < len(stream) else ""
                self._directive(text, offset, following, forced.get(offset))
            first = index + 1
        while self._groups:
            self._end_branch(self._groups.pop(), file.end)

    def _forced(self, lines: list[tuple[str, int, bool]], end: int) -> dict[int, bool]:
        """For each branch that leads to `force`, or comes before one that does: whether to take it."""
        if self._force is None or self._force > end:
            return {}
        groups: list[list[int]] = []
        for text, offset, _ in takewhile(lambda line: line[1] < (self._force or 0), lines):
            word = _parts(text)[0]
            if word in _OPENS:
                groups.append([offset])
            elif word in _CONTINUES and groups:
                groups[-1].append(offset)
            elif word == "endif" and groups:
                groups.pop()
        return {offset: offset == group[-1] for group in groups for offset in group}

    def _emit(self, run: list[tuple[str, int]]) -> None:
        tokens, first = self.tokens, len(self.tokens)
        if any(self._macro(word) for word in {word for word, _ in run}):
            run = list(self._expand(run, ()))
        tokens.words += [word for word, _ in run]
        tokens.offsets += [offset for _, offset in run]
        if doubts := self._doubts():
            tokens.doubts |= dict.fromkeys(range(first, len(tokens)), doubts)
        if self._doubtful:
            for index in range(first, len(tokens)):
                if tokens.words[index] in self._doubtful and tokens.words[index] not in self._defines:
                    tokens.doubts.setdefault(index, self._doubtful[tokens.words[index]])

    def _doubts(self) -> tuple[Need, ...]:
        return next((group.doubts for group in self._groups if group.doubts), ())

    def _directive(self, text: str, offset: int, following: str, forced: bool | None) -> None:
        word, rest = _parts(text)
        live = not self._groups or self._groups[-1].live
        if word in _OPENS:
            if len(self._groups) >= limits.NESTING:
                raise too_deep(self.tokens.source.locate(offset, offset + len(text)))
            self._groups.append(_Group(settled=not live))
        elif word in _CONTINUES and self._groups:
            self._end_branch(self._groups[-1], offset)
        else:
            if word == "endif" and self._groups:
                self._end_branch(self._groups.pop(), offset)
            elif word in ("define", "undef") and live:
                self._define(word, rest.strip())
            return
        group = self._groups[-1]
        group.first_token, group.first_offset = len(self.tokens), offset
        group.directive = " ".join(text.split())
        try:
            group.live = not group.settled and self._test(word, rest, following)
            group.settled |= group.live
        except MissingSymbols as missing:
            group.live, group.doubts = True, group.doubts or missing.needs
        except LayoutError as error:
            kind = LimitError if isinstance(error, LimitError) else LayoutError
            raise kind(error.problem, self.tokens.source.locate(offset, offset + len(text))) from None
        if forced is not None:
            if forced != group.live and not group.doubts:
                self.overruled.append(group.directive)
            group.live, group.settled, group.doubts = forced, forced, ()

    def _end_branch(self, group: _Group, offset: int) -> None:
        if group.doubts or not group.live:
            self.unsettled.append(Region(range(group.first_offset, offset), group.directive))
        # Two branches that each open a brace would unbalance all that follows; the first stands for both.
        words = self.tokens.words[group.first_token :] if group.doubts else []
        group.settled |= sum(map(words.count, "({")) != sum(map(words.count, ")}"))

    def _test(self, word: str, rest: str, following: str) -> bool:
        if word == "else":
            return True
        words = [token for token, _, _ in lex(rest)]
        if word.endswith("def"):
            words = ["!"] * word.endswith("ndef") + ["defined", *words[:1]]
        # `#ifndef X` then `#define X` is an include guard or a stated default.
        after, defined = _parts(following)
        stated = re.split(r"\W", defined.strip())[0] if after == "define" and words[:1] == ["!"] else ""
        text = re.sub(
            r"defined (?:\( (\w+) \)|(\w+))",
            lambda found: self._is_defined(found[1] or found[2], stated),
            " ".join(words),
        )
        run = self._expand([(token, 0) for token, _, _ in lex(text)], (), in_condition=True)
        return self._decide(Tokens.of(" ".join(token for token, _ in run)))

    def _is_defined(self, name: str, stated: str) -> str:
        """'1' or '0', or a call that the evaluator will ask about."""
        if name in self._defines:
            return "0" if self._defines.raw(name) is False else "1"
        if name in self._doubtful:
            raise MissingSymbols(self._doubtful[name])
        known = bool(self._macros[name]) if name in self._macros else self._known(name)
        if known is None and (name != stated or f"defined({name})" in self._defines):
            return f"defined({name})"
        return "1" if known else "0"

    def _define(self, word: str, rest: str) -> None:
        words = [token for token, _, _ in lex(" " + rest.replace("\n", " "))]
        if not words or not is_name(name := words[0]):
            return
        self._doubtful.pop(name, None)
        self._macros[name] = None
        if doubts := self._doubts():
            self._doubtful[name] = doubts
        elif word == "define" and rest.startswith(name + "(") and ")" in words:
            close = words.index(")")
            names = ("__VA_ARGS__" if token == "..." else token for token in words[2:close] if token != ",")
            self._macros[name] = Macro(tuple(words[close + 1 :]), tuple(names))
        elif word == "define":
            self._macros[name] = Macro(tuple(words[1:]))

    def _macro(self, name: str) -> Macro | None:
        macro = self._macros[name] if name in self._macros else self._known(name)
        return macro if isinstance(macro, Macro) and name not in self._defines else None

    def _expand(
        self, run: list[tuple[str, int]], active: tuple[str, ...], in_condition: bool = False
    ) -> Iterator[tuple[str, int]]:
        if len(active) > limits.NESTING:
            raise too_deep()
        index = 0
        while index < len(run):
            word, offset = run[index]
            index += 1
            macro = None if word in active else self._macro(word)
            arguments: dict[str, list[str]] = {}
            if macro and macro.parameters is not None:
                lists, end = _arguments(run, index)
                self._spend(end - index)
                if lists is not None:
                    arguments, index = _bind(macro.parameters, lists), end
                macro = None if lists is None else macro
            if macro is None:
                if in_condition and word in self._doubtful and word not in self._defines:
                    raise MissingSymbols(self._doubtful[word])
                undefined = word in self._macros or self._known(word) is False
                yield "0" if in_condition and undefined and word not in self._defines else word, offset
                continue
            expanded = {
                name: [token for token, _ in self._expand([(w, offset) for w in words], (*active, ""))]
                for name, words in arguments.items()
            }
            self._spend(1 + sum(len(expanded.get(token, token[0])) for token in macro.body))
            body = _substitute(macro.body, arguments, expanded)
            yield from self._expand([(token, offset) for token in body], (*active, word), in_condition)

    def _spend(self, count: int) -> None:
        self._expanded += count
        if self._expanded > limits.MACRO_TOKENS:
            raise LimitError(f"the macros expand past the limit of {limits.MACRO_TOKENS:,} tokens")


def _parts(directive: str) -> tuple[str, str]:
    found = _DIRECTIVE.match(directive)
    return (found[1], found[2]) if found else ("", "")


def _arguments(run: list[tuple[str, int]], index: int) -> tuple[list[list[str]] | None, int]:
    """The arguments of a macro call that opens at `index`, and where it ends."""
    if index >= len(run) or run[index][0] != "(":
        return None, index
    lists: list[list[str]] = [[]]
    depth = 0
    for end in range(index + 1, len(run)):
        word = run[end][0]
        if depth == 0 and word == ")":
            return lists, end + 1
        depth += (word == "(") - (word == ")")
        if depth == 0 and word == ",":
            lists.append([])
        else:
            lists[-1].append(word)
    return None, len(run)


def _bind(parameters: tuple[str, ...], lists: list[list[str]]) -> dict[str, list[str]]:
    bound = dict(zip(parameters, lists, strict=False))
    if "__VA_ARGS__" in parameters:
        rest = lists[parameters.index("__VA_ARGS__") :]
        bound["__VA_ARGS__"] = [word for words in rest for word in (",", *words)][1:]
    return bound


def _substitute(
    body: tuple[str, ...], raw: Mapping[str, list[str]], expanded: Mapping[str, list[str]]
) -> list[str]:
    words: list[str] = []
    for before, word, after in zip(("", *body), body, (*body[1:], ""), strict=False):
        new = (raw if "##" in (before, after) else expanded).get(word, [word])
        if before == "##" and words and new:
            words[-1:] = [(words[-1] + new[0])[:1000], *new[1:]]
        elif word != "##":
            words += new
    return words
