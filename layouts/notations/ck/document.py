"""CK text for one target: its layouts, and the value of the one that is picked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...core.errors import LayoutError, Location, MissingSymbols
from ...core.kernel import Listed, Pick
from ...core.layout import CopyAtom, Layout
from ...core.wording import plural
from ...evaluation import assertions, calls
from ...evaluation.evaluator import Evaluator, evaluating
from ...evaluation.frames import Argument, Evaluation, Frame
from ...evaluation.preprocess import Preprocessor
from ...evaluation.program import Budget
from ...evaluation.scopes import enter, frame_at
from ...evaluation.values import Value
from ...syntax.nodes import Node
from ...syntax.source import Source
from ...syntax.statements import Branch, Function, Return, Variable
from ...syntax.tokens import Tokens
from ..document import Document, Request
from ..unread import UnreadCode
from . import printed
from .catalogue import Catalogue, Choice, Compilation
from .encoding import ARGUMENTS, Refused
from .gemm import picking
from .library import DEFAULT_ARCH, ENCODING, CkLibrary
from .objects import GemmFacts, Tile, as_tile
from .sites import KEEPING, Site, Sites

_NO_ARCH = f"No architecture was given, so this is for {DEFAULT_ARCH}, with 64 lanes to a warp."
# What holds an encoding and leaves it as it is, or is evaluated and has an entry of its own.
_HARMLESS = re.compile(
    "|".join([*KEEPING, r"\w*print\w*|\w*tile_window\w*|(?:store|update|clear|set)_tile\w*"])
    + r"|is_same(?:_v)?|static_assert|conditional(?:_t)?|make_tuple|detail"
)


class Evaluated(NamedTuple):
    tile: Tile
    name: str
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    choice: Choice | None  # None once the encoding is no longer the text's.
    about: GemmFacts | None = None  # If the choice is a GEMM type.
    spans: tuple[Location, ...] = ()


class Selected(NamedTuple):
    """The map of the instruction that a selector chooses, which is not an encoding."""

    layout: Layout
    about: GemmFacts | None


class CkDocument(Document):
    notation = "ck"
    omits_memories = True
    library_type: type[CkLibrary] = CkLibrary
    sites_type: type[Sites] = Sites

    def __init__(self, request: Request, same_text: Compilation | None = None) -> None:
        """The tokens and statements of `same_text` serve this document too."""
        super().__init__(request)
        self.library = self.library_type.of(request.arch, request.wave)
        self._budget = Budget()
        self._notes = list(request.source.notes)
        if request.arch is None:
            self._notes.append(_NO_ARCH)
        source = same_text.program.tokens.source if same_text else request.source.rewritten(printed.rewrite)
        preprocess = partial(Preprocessor, source, self.defines, self.library, self._budget)
        build, main = partial(_compile, preprocess, self.sites_type), None
        if same_text:
            program = same_text.program.with_library(self.library)
            main = Compilation(program, self.sites_type(program), same_text.preprocessor)
        self.catalogue = Catalogue(build, main or build(None))
        # The last result is kept, since a pick's operands are asked for before its layout.
        self._last: dict[Pick, Evaluated | Selected] = {}

    def resolve(self, pick: Pick) -> Evaluated | Selected:
        if pick not in self._last:
            self._last = {pick: self._resolve(pick)}
        return self._last[pick]

    def listed(self) -> Sequence[Listed]:
        return [Listed(c.name, c.location, not c.site.written) for c in self.catalogue.choices]

    def is_empty(self) -> bool:
        return not (self.catalogue.main.sites.written or self.listed())  # Naming them all takes longer.

    def has(self, pick: str) -> bool:
        return self.catalogue.has(pick)

    def nearest(self, pick: str | None) -> str | None:
        return self.catalogue.nearest(pick or "") or None

    def operands(self, pick: Pick) -> Sequence[str]:
        about = self.resolve(pick).about
        return about.operands if about else ()

    def layout(self, pick: Pick) -> Layout:
        found = self.resolve(pick)
        return found.layout if isinstance(found, Selected) else self.lowered(found)

    def expression(self, text: str) -> Tile:
        """A layout written apart from the text, which may use the text's names."""
        cleaned = Source.read(text).rewritten(printed.rewrite).text.strip().rstrip(";")
        return as_tile(
            Evaluator(self.catalogue.main.program).external(Tokens.of(cleaned, "the other layout"))
        )

    def evaluate(self, pick: Pick) -> Evaluated:
        """The encoding that a pick stands for, which need not be able to stand alone."""
        found = self.resolve(pick)
        if isinstance(found, Selected):
            choice = self.catalogue.find(pick)
            raise choice.tokens.error("a selector gives an instruction, and has no encoding", choice.mark)
        return found

    @contextmanager
    def evaluating(self, choice: Choice) -> Iterator[Argument]:
        """The value of a choice. What is asked of it is charged to the text, and errors point at it."""
        try:
            with evaluating(choice.build.program, choice.mark, self._budget) as ev:
                yield _chosen(ev, choice)
        except MissingSymbols as missing:
            raise picking.as_whole_gemms(missing.needs, self.defines, self.library) from None

    def _resolve(self, pick: Pick) -> Evaluated | Selected:
        choice, operand = self.catalogue.find(pick), self.request.operand
        with self.evaluating(choice) as picked:
            ev = picked.evaluator
            gemm = picking.operands_of(picked, self.library)
            about = gemm.about(picked) if gemm else None
            found = picking.operand_of(gemm, operand, picked) if gemm else picked.value()
            if isinstance(found, Layout):
                notes = (*self._notes, *ev.notes, *found.notes)
                return Selected(replace(found, notes=notes, spans=ev.spans), about)
            tile = as_tile(picked.holding(found))
        for directive in choice.build.preprocessor.overruled:
            ev.warn(f"`{directive}` does not select this code; it is drawn as if it did.")
        name = choice.site.holders[-1].name if choice.site.holders else ""
        around = UnreadCode() if gemm else _around(ev, choice)
        warnings, notes = (*ev.warnings, *around.warnings), (*self._notes, *ev.notes, *around.notes)
        return Evaluated(tile, name, warnings, notes, choice, about, ev.spans)

    def lowered(self, evaluated: Evaluated) -> Layout:
        arch, wave, dtype = self.library.arch.name, self.library.wave, evaluated.tile.dtype
        try:
            layout = evaluated.tile.encoding.layout()
        except Refused as error:
            raise self._located(error, evaluated) from None
        warnings = [*layout.warnings, *evaluated.warnings]
        if layout.lanes != wave:
            warnings.append(
                f"The last P has length {layout.lanes}, but a warp of {arch} has {wave} lanes. CK does not "
                f"check that. Threads are numbered here as if a warp had {layout.lanes}."
            )
        return self._with_window(
            evaluated.tile,
            replace(
                layout,
                name=evaluated.name,
                dims=evaluated.tile.dims or layout.dims,
                arch=arch,
                dtype=dtype.name if dtype else None,
                warnings=tuple(warnings),
                notes=evaluated.notes,
                spans=evaluated.spans,
            ),
        )

    def _with_window(self, tile: Tile, layout: Layout) -> Layout:
        """Where the encoding stands in a printed window, that gives its element and CK's vectors."""
        if "buffer_view<" not in self.request.source.text:
            return layout
        from .printed_memories import printed_windows  # Few texts need it, and it is slow to import.

        windows = [one for one in printed_windows(self.request.source) if one.encoding == tile.encoding]
        windows = [one for one in windows if one.view.space == "lds"] or windows
        try:
            ((dtype, lane_bytes),) = {(one.view.dtype, one.lane_bytes) for one in windows}
        except (ValueError, LayoutError):  # No window has it, or they disagree.
            return layout
        if dtype is None or lane_bytes is None:
            return layout
        note = (
            f"CK moves {plural(lane_bytes, 'byte')} a lane through this window. The compiler may join those; "
            "`tilescope check` with the compile command gives the real width."
        )
        atom = CopyAtom("the window's vector", lane_bytes=lane_bytes, exact=False)
        return replace(layout, dtype=dtype.name, copy_atom=atom, notes=(*layout.notes, note))

    def _located(self, error: Refused, evaluated: Evaluated) -> LayoutError:
        """Point at the argument if the encoding is written out, and name what builds on it."""
        if evaluated.choice is None:
            return LayoutError(error.problem)
        choice = self.catalogue.listed_as(evaluated.choice)
        site, tokens, span, problem = choice.site, choice.tokens, choice.mark, error.problem
        if site.written and tokens[site.span.start] == ENCODING:
            arguments = tokens.split(site.span[2:-1])
            span = arguments[error.argument] if len(arguments) == len(ARGUMENTS) else span
        if site.holders and not evaluated.tile.encoding.ps:
            later = (c for c in self.catalogue.choices if not c.site.written and c.offset > choice.offset)
            user = next((c for c in later if evaluated.name in (c.tokens[i] for i in c.site.span)), None)
            problem += f"; pick {user.name}, which uses it" if user else ""
        return tokens.error(problem, span)


def _compile(
    preprocess: Callable[[int | None], Preprocessor], sites: type[Sites], force: int | None
) -> Compilation:
    preprocessor = preprocess(force)
    program = preprocessor.program()
    return Compilation(program, sites(program), preprocessor)


def _chosen(ev: Evaluator, choice: Choice) -> Argument:
    """What a choice stands for, once the assertions around it are checked."""
    site, position = choice.site, choice.site.span.start
    if isinstance(site.statement, Return) and not site.written:  # A function's body without its head.
        return Argument(Node(ev.tokens, choice.mark), ev.root, ev, calls.result(ev, ev.root))
    frame = ev.home = frame_at(ev.outline, ev.root, position)
    for outer in reversed(list(frame.chain())):
        assertions.check_all(ev, outer, but_at=position)
        _warn_if_not_taken(ev, outer, position)
    if site.written:
        return Argument(ev.parser(site.span, frame).head(), frame, ev)
    return Argument(Node(ev.tokens, choice.mark), frame, ev, _declared_value(ev, site, frame))


def _around(ev: Evaluation, choice: Choice) -> UnreadCode:
    site = choice.site
    if site.written and (around := UnreadCode.of_type(ev.tokens, site.span, _HARMLESS)).remark:
        return around
    if isinstance(site.statement, Variable) and site.alone:
        return UnreadCode.of_variable(ev, site.statement, _HARMLESS)
    return UnreadCode()


def _declared_value(ev: Evaluator, site: Site, frame: Frame) -> Value:
    statement = site.statement
    if frame.owner is statement and frame.parent:
        frame = frame.parent
    if isinstance(statement, Function):
        return calls.unbound(ev, statement, frame)
    if not isinstance(statement, Variable):
        return ev.at(site.span, frame).value()
    if statement.template:
        frame = ev.home = enter(ev.outline, frame, statement, picked=True)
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
