"""Read CK text: list its layouts, pick one, and evaluate it."""

from __future__ import annotations

import difflib
import re
from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ...core.arch import find_arch
from ...core.errors import LayoutError, LimitError, Location, MissingSymbols, quoted
from ...core.layout import Layout
from ..cpp import assertions, calls
from ..cpp.defines import Define, Defines
from ..cpp.evaluator import Evaluator
from ..cpp.preprocess import Preprocessor
from ..cpp.program import Program
from ..cpp.scopes import Frame, enter, frame_at
from ..cpp.statements import Branch, Function, Return, Variable
from ..cpp.syntax import Node
from ..cpp.tokens import Span, Tokens
from ..cpp.values import Argument, Unsupported, Value
from ..source import Source, Text
from . import printed
from .encoding import Encoding, Refused
from .library import ENCODING, CkLibrary
from .objects import Tile, as_tile
from .sites import Site, Sites

DEFAULT_ARCH = "gfx942"
_LISTED = 12  # Choices that an error spells out.


class Choice(NamedTuple):
    """A layout that can be picked."""

    name: str
    location: Location
    derived: bool
    site: Site
    view: _View


class Ambiguous(LayoutError):
    """The text holds several layouts, and nothing says which is meant."""


class _View(NamedTuple):
    """The text as compiled with one choice of #if branches."""

    program: Program
    sites: Sites
    preprocessor: Preprocessor


class Reader:
    def __init__(self, text: Text, define: Define | None, arch: str | None, wave: int | None) -> None:
        target = find_arch(DEFAULT_ARCH if arch is None else arch)
        self.library = CkLibrary(target, target.wave(wave))
        self.defines = Defines(define)
        self.source = Source.read(text, printed.rewrite)
        self.steps = 0  # Spent by every evaluation so far.
        self._notes = list(self.source.notes)
        if arch is None:
            self._notes.append(
                f"No architecture was given, so this is for {DEFAULT_ARCH}, with 64 lanes to a warp."
            )
        self._main = self._view(None)

    def _view(self, force: int | None) -> _View:
        preprocessor = Preprocessor(self.source, self.defines, self.library.macro, self._decide, force)
        program = Program(preprocessor.tokens, self.defines, self.library)
        return _View(program, Sites(program), preprocessor)

    def _decide(self, condition: Tokens) -> bool:
        evaluator = Evaluator(Program(Tokens.of(""), self.defines, self.library))
        node = evaluator.parser(Span(len(condition)), evaluator.root, condition).whole()
        return Argument(node, evaluator.root, evaluator).truth()

    @cached_property
    def choices(self) -> list[Choice]:
        """Every written encoding, and then what is derived from them, each under a name of its own."""
        found = [*self._written(), *((site, self._main) for site in self._main.sites.derived)]
        places = [view.program.tokens.locate(self._marked(site, view)) for site, view in found]
        forms = [_names(site, place) for (site, _), place in zip(found, places, strict=True) if place]
        counts = Counter(name for names in forms for name in set(names))
        taken: Counter[str] = Counter()
        choices = []
        for (site, view), place, names in zip(found, filter(None, places), forms, strict=True):
            name = next((name for name in names if counts[name] == 1), names[-1])
            taken[name] += 1
            name += f".{taken[name]}" if taken[name] > 1 else ""
            choices.append(Choice(name, place, not site.written, site, view))
        return choices

    def _marked(self, site: Site, view: _View) -> Span:
        """The token whose line stands for a site."""
        statement = site.statement
        if not site.written and isinstance(statement, Function):
            return Span(statement.returns.stop, statement.returns.stop + 1)
        return site.span[:1]

    def _written(self) -> list[tuple[Site, _View]]:
        """Also those in the #if branches that the target or the defines rule out, but not in `#if 0`."""
        regions = self._main.preprocessor.unsettled
        found = {self._offset(site, self._main): (site, self._main) for site in self._main.sites.written}
        settled: set[int] = set()
        for region in regions:
            for match in re.compile(rf"\b{ENCODING}\s*<").finditer(
                self.source.text, region.offsets.start, region.offsets.stop
            ):
                if match.start() in settled or self._is_disabled(match.start()):
                    continue
                self.steps += len(self._main.program.tokens) // 4
                self.check_budget()
                view = self._view(match.start())
                for site in view.sites.written:
                    offset = self._offset(site, view)
                    if offset in region.offsets and site.span.start not in view.program.tokens.doubts:
                        settled.add(offset)
                        found[offset] = site, view
        return [found[offset] for offset in sorted(found)]

    def check_budget(self) -> None:
        if self.steps > _SCAN_STEPS:
            raise LimitError(
                f"listing these layouts takes more than the limit of {_SCAN_STEPS:,} steps; give fewer"
            )

    def _is_disabled(self, offset: int) -> bool:
        return any(
            offset in region.offsets and _NEVER.match(region.directive)
            for region in self._main.preprocessor.unsettled
        )

    def _offset(self, site: Site, view: _View) -> int:
        return view.program.tokens.offsets[site.span.start]

    def default(self) -> Site:
        """The one layout that the text as a whole describes."""
        final = self._main.sites.final
        if len(final) == 1:
            return final[0]
        if not final and self.choices:
            raise LayoutError(
                f"every layout here is under an #if that is false; pick one of {self._listed(self.choices)}"
            )
        if not final:
            raise self._nothing()
        for site in final:
            if doubts := self._main.program.tokens.doubts.get(site.span.start):
                raise MissingSymbols(doubts)
        raise Ambiguous(f"the text holds {len(final)} layouts; pick one of {self._listed(self.finals)}")

    @cached_property
    def finals(self) -> list[Choice]:
        """The choices that nothing else in the text builds on."""
        return list(filter(None, map(self.choice_for, self._main.sites.final)))

    def choice_for(self, site: Site) -> Choice | None:
        same = (c for c in self.choices if c.site is site)
        within = (c for c in self.choices if self._offset(site, self._main) <= self._offset(c.site, c.view))
        return next(same, None) or next(within, None)

    def _nothing(self) -> LayoutError:
        words = set(self._main.program.tokens.words)
        if not words:
            return LayoutError(f"there is no code here; paste a {ENCODING}, or a function that makes one")
        for word in difflib.get_close_matches(
            ENCODING, [word for word in words if 20 < len(word) < 32], 1, 0.85
        ):
            index = self._main.program.tokens.words.index(word)
            wanted = (
                f"did you mean {ENCODING}?" if word != ENCODING else "its six arguments in <...> must follow"
            )
            return self._main.program.tokens.error(
                f"{quoted(word)} is not a layout; {wanted}", Span(index, index + 1)
            )
        return LayoutError(
            f"found no layout; paste a {ENCODING}, a function that makes one, or CK's print() of one"
        )

    def _listed(self, choices: list[Choice]) -> str:
        shown = ", ".join(f"{choice.name} ({choice.location})" for choice in choices[:_LISTED])
        return shown + (f" and {len(choices) - _LISTED} more, which scan lists" if choices[_LISTED:] else "")

    def _picked(self, pick: str | int) -> tuple[Site, _View]:
        word = str(pick).strip().removesuffix("()")
        for choice in self.choices:
            if choice.name == word:
                return choice.site, choice.view
        if line := re.fullmatch(r"(?:(.+):)?(\d{1,9})", word):
            return self._at_line(line[1], int(line[2]))
        named = [
            Site(statement.span, holders, statement, False)
            for statement, holders, _ in self._main.sites.statements
            if isinstance(statement, Function | Variable) and statement.name == word.rpartition("::")[2]
        ]
        named = [
            site
            for site in named
            if "::".join(("", *site.holders[0].namespace, site.qualified)).endswith(f"::{word}")
        ]
        built = {site.statement for site in self._main.sites.built}
        named = [site for site in named if site.statement in built] or named
        if len(named) == 1:
            return named[0], self._main
        for site in named:
            if doubts := self._main.program.tokens.doubts.get(site.span.start):
                raise MissingSymbols(doubts)
        if named:
            choices = list(filter(None, map(self.choice_for, named)))
            raise Ambiguous(
                f"{quoted(word)} is declared {len(named)} times; pick one of {self._listed(choices)}"
            )
        if not self.choices:
            raise self._nothing()
        raise LayoutError(f"nothing here is called {quoted(word)}; pick one of {self._listed(self.choices)}")

    def _at_line(self, name: str | None, line: int) -> tuple[Site, _View]:
        files = [
            file for file in self.source.files if name in (None, file.name, file.name.rpartition("/")[2])
        ]
        hits = []
        for file in files:
            offsets = self.source.line_span(file, line)
            starting = [c for c in self.choices if c.location[:2] == (file.name, line)]
            covering = [(c.site, c.view) for c in self.choices] + [
                (site, self._main) for site in self._main.sites.built
            ]
            covering = [
                (site, view) for site, view in covering if _overlaps(site, view.program.tokens, offsets)
            ]
            covering.sort(key=lambda pair: (not pair[0].written, len(pair[0].span)))
            hits += [(starting[0].site, starting[0].view)] if starting else covering[:1]
        if len(hits) == 1:
            return hits[0]
        if hits:
            raise Ambiguous(f"several files have a layout at line {line}; pick one as FILE:{line}")
        if not self.choices:
            raise self._nothing()
        raise LayoutError(f"there is no layout at line {line}; pick one of {self._listed(self.choices)}")

    def evaluate(self, pick: str | int | Choice | None) -> Evaluated:
        """The encoding that a pick stands for, which need not be able to stand alone."""
        if isinstance(pick, Choice):
            site, view = pick.site, pick.view
        else:
            site, view = (self.default(), self._main) if pick is None else self._picked(pick)
        ev = Evaluator(view.program)
        try:
            tile = self._tile(ev, site)
        finally:
            self.steps += ev.steps
        ruled_out = [
            f"`{line}` does not select this code; it is drawn as if it did."
            for line in view.preprocessor.overruled
        ]
        name = pick.name if isinstance(pick, Choice) else site.holders[-1].name if site.holders else ""
        return Evaluated(
            tile, name, (*ruled_out, *ev.warnings), (*self._notes, *ev.notes), site, view.program.tokens
        )

    def _tile(self, ev: Evaluator, site: Site) -> Tile:
        statement, position = site.statement, site.span.start
        whole_body = isinstance(statement, Return) and not site.written
        frame = ev.home = ev.root if whole_body else frame_at(ev.outline, ev.root, position)
        for outer in reversed(list(frame.chain())):
            if not whole_body:
                assertions.check_all(ev, outer, but_at=position)
            _warn_if_not_taken(ev, outer, position)
        try:
            if site.written:
                node = ev.parser(Span(position, site.span.stop), frame).head()
                return as_tile(Argument(node, frame, ev))
            value = calls.result(ev, frame) if whole_body else _declared_value(ev, site, frame)
        except Unsupported as error:
            raise ev.tokens.error(
                f"this cannot be evaluated: {error}", self._marked(site, self._main)
            ) from None
        marked = self._marked(site, self._main)
        if isinstance(statement, Variable):
            at = ev.tokens.words.index(statement.name, statement.span.start)
            marked = Span(at, at + 1)
        return as_tile(Argument(Node(ev.tokens, marked), frame, ev, value))

    def layout(self, evaluated: Evaluated, encoding: Encoding | None = None) -> Layout:
        """The layout of an evaluated pick, or of an encoding that was made from it."""
        arch, wave = self.library.arch.name, self.library.wave
        try:
            layout = (encoding or evaluated.tile.encoding).layout()
        except Refused as error:
            if encoding is not None:
                raise
            raise self._located(error, evaluated) from None
        warnings = [*layout.warnings, *evaluated.warnings]
        if layout.lanes != wave:
            warnings.append(
                f"The last P has length {layout.lanes}, but a warp of {arch} has {wave} lanes. CK does not check that; "
                f"threads are numbered here as if a warp had {layout.lanes}, which is not the hardware's thread id."
            )
        dtype = evaluated.tile.dtype
        return replace(
            layout,
            name=evaluated.name,
            arch=arch,
            dtype=dtype and dtype.name,
            warnings=tuple(warnings),
            notes=evaluated.notes,
        )

    def _located(self, error: Refused, evaluated: Evaluated) -> LayoutError:
        """Point at the argument if the encoding is written out, and name what builds on it."""
        site, tokens = evaluated.site, evaluated.tokens
        inside = [c.site for c in self.choices if not c.derived and c.site.span.start in site.span]
        span, problem = site.span, error.problem
        if (
            len(inside) == 1
            and tokens[inside[0].span.start] == ENCODING
            and (site.written or inside[0].alone or not site.holders)
        ):
            arguments = tokens.split(inside[0].span[2:-1])
            span = arguments[error.argument] if len(arguments) == 6 else span
        if site.holders and not evaluated.tile.encoding.ps:
            name = site.holders[-1].name
            later = (c for c in self.choices if c.derived and c.site.span.start > site.span.start)
            user = next(
                (c for c in later if name in tokens.words[c.site.span.start : c.site.span.stop]), None
            )
            problem += f"; pick {user.name}, which embeds it" if user else ""
        return tokens.error(problem, span)


class Evaluated(NamedTuple):
    tile: Tile
    name: str
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    site: Site
    tokens: Tokens


_SCAN_STEPS = 2_000_000
_NEVER = re.compile(r"# ?if (0|false)\b")


def _names(site: Site, place: Location) -> list[str]:
    """What a site could be called, shortest first."""
    words = [holder.name for holder in site.holders]
    short = words[-1] if words else "encoding" if site.written else "result"
    paths = ["::".join(words[first:]) for first in reversed(range(len(words)))] if site.alone else []
    return [
        *(paths or [short] * (not words and not site.written)),
        f"{short}@{place.line}",
        f"{short}@{place}".replace("line ", ""),
    ]


def _overlaps(site: Site, tokens: Tokens, offsets: range) -> bool:
    first, last = (bisect_left(tokens.offsets, offset) for offset in (offsets.start, offsets.stop))
    return bool(offsets) and first < site.span.stop and last > site.span.start


def _declared_value(ev: Evaluator, site: Site, frame: Frame) -> Value:
    statement = site.statement
    if frame.owner is statement and frame.parent:
        frame = frame.parent
    if isinstance(statement, Function):
        return calls.unbound(ev, statement, frame)
    if not isinstance(statement, Variable):
        return ev.at(site.span, frame).value()
    if statement.template:
        frame = ev.home = enter(ev.outline, frame, statement)
        frame.picked = True
    return ev.initial(statement, frame)


def _warn_if_not_taken(ev: Evaluator, frame: Frame, position: int) -> None:
    branch = frame.owner
    if isinstance(branch, Branch) and frame.parent:
        outcome = assertions.outcome(ev, branch.condition, frame.parent)
        if outcome is not None and outcome != (position in branch.then):
            condition = ev.tokens.as_written(branch.condition)
            ev.warn(
                f"With these values `{condition}` is {str(outcome).lower()}, so CK does not take this branch."
            )
