"""Read CuTe text: list what it holds, and evaluate what is picked."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from ...core.errors import LayoutError, Location, pointing_at
from ...core.kernel import LayoutKind, Listed, Pick, WrongKind
from ...core.layout import Layout
from ...core.memory import Swizzle
from ...evaluation.defines import Define
from ...evaluation.frames import Argument
from ...evaluation.objects import Use
from ...evaluation.values import Group
from ...syntax.source import Source, Text
from ..document import Document, Request
from ..script import Script, Site, check_words
from ..unread import UnreadCode
from . import operations, printouts, tensors
from .library import CuteLibrary
from .lowering import CuteValue, check_has_banks, kind_of, lowered, names_shared_layout
from .strided import Composed, Strided
from .terms import Term
from .tiled import TiledCopy, TiledMma

PAIR = "thread-value pair"

# What holds a layout, or asks about it, and leaves its offsets as they are.
_HARMLESS = re.compile(r"\w*print\w*|(?:make|allocate)_tensor|Tensor|(?:co)?size(?:_v)?|rank|static_assert")
_THREADS = re.compile(r"(?i)thr|^t$")
_VALUES = re.compile(r"(?i)val|^v$")


class Evaluated(NamedTuple):
    thing: CuteValue
    name: str
    location: Location
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unread: UnreadCode = UnreadCode()
    spans: tuple[Location, ...] = ()


class _Choice(NamedTuple):
    listed: Listed
    evaluate: Callable[[], Evaluated]
    final: bool


def _paired(threads: Argument, values: Argument) -> Term:
    use = Use(threads.node, threads.frame, threads.evaluator, ())
    with pointing_at(use.node.tokens.locate(use.node.span)):
        return operations.thread_value(use, threads, values)


def _thing(argument: Argument) -> CuteValue:
    value = argument.value()
    items = value.items if isinstance(value, Group) else ()
    if len(items) == 2 and isinstance(items[1], Term):
        if items[1].tile and not isinstance(items[0], Term):  # What make_layout_tv returns.
            return items[1]
        if value.bare:
            return _paired(*map(argument.holding, items))
    thing: CuteValue = argument.of((Term, TiledMma, TiledCopy), "type", "a CuTe layout")  # type: ignore[assignment]
    return thing


class CuteDocument(Document):
    notation = "cute"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        check_words(request.source)
        source = self._source = request.source.rewritten(lambda _, text: tensors.with_printed_tensors(text))
        self._evaluated: dict[int, Evaluated] = {}
        self._printouts = printouts.printouts(source)
        parts, at = list[str](), 0
        for span in (printout.span for printout in self._printouts):
            parts += source.text[at : span.start], re.sub(r"[^\n]", " ", source.text[span.start : span.stop])
            at = span.stop
        rest = Source("".join(parts) + source.text[at:], source.files, source.notes)
        self.script = Script(rest, self.defines, CuteLibrary())

    def _printout(self, printout: printouts.Printout, name: str) -> Evaluated:
        thing = printouts.evaluate(printout, self._source, self.script)
        return Evaluated(thing, name, printout.location, tuple(self._source.notes))

    def _site(self, site: Site) -> Evaluated:
        argument = self.script.evaluate(site)
        thing, ev = _thing(argument), argument.evaluator
        name = site.variable.name if site.variable else ""
        unread = UnreadCode.of(ev, site, _HARMLESS, site in self.script.final)
        is_swizzle = isinstance(thing, Term) and isinstance(thing.function, Swizzle)
        if site.inline and is_swizzle and not unread.doubt:
            unread = UnreadCode("what it swizzles is not understood")
        notes = (*self._source.notes, *ev.notes, *unread.notes)
        return Evaluated(
            thing, name, site.location, notes, (*ev.warnings, *unread.warnings), unread, ev.spans
        )

    def _pair(self, threads: Site, values: Site) -> Evaluated:
        first, second = self.script.evaluate(threads), self.script.evaluate(values)
        term, both = _paired(first, second), (first.evaluator, second.evaluator)
        made = term.made and term.made._replace(text=f"make_layout_tv({threads.name}, {values.name})")
        note = f"{threads.name} is read as the thread layout and {values.name} as the value layout."
        notes = dict.fromkeys((*self._source.notes, *(text for ev in both for text in ev.notes), note))
        warnings = dict.fromkeys(text for ev in both for text in ev.warnings)
        spans = dict.fromkeys(span for ev in both for span in ev.spans)
        return Evaluated(
            replace(term, made=made), PAIR, values.location, (*notes,), (*warnings,), spans=(*spans,)
        )

    @cached_property
    def _choices(self) -> list[_Choice]:
        choices, final = list[_Choice](), self.script.final
        for printout in self._printouts:
            alone = sum(other.kind == printout.kind for other in self._printouts) == 1
            name = printout.kind if alone else f"{printout.kind}@{printout.location.line}.{len(choices) + 1}"
            listed = Listed(name, printout.location)
            choices.append(_Choice(listed, partial(self._printout, printout, name), True))
        pair = [[site for site in final if role.search(site.name)] for role in (_THREADS, _VALUES)]
        paired = len(final) == 2 and [len(sites) for sites in pair] == [1, 1] and pair[0] != pair[1]
        last = {site.name for site in final if not paired}
        for site in self.script.sites:
            listed = Listed(site.name, site.location)
            choices.append(_Choice(listed, partial(self._site, site), site.name in last))
        if paired:
            listed = Listed(PAIR, final[1].location, derived=True)
            choices.append(_Choice(listed, partial(self._pair, pair[0][0], pair[1][0]), True))
        return choices

    @property
    def _final(self) -> list[str]:
        """The names of the layouts that no other is built from."""
        return [choice.listed.name for choice in self._choices if choice.final]

    def listed(self) -> list[Listed]:
        return [choice.listed for choice in self._choices]

    def nearest(self, pick: str | None) -> str | None:
        kept = super().nearest(pick)
        return kept if kept in (None, pick) else next(iter(self._final[-1:]), kept)

    def evaluate(self, pick: Pick) -> Evaluated:
        if not self._choices:
            raise LayoutError(
                "this looks like CuTe, but no layout was found in it. Write one as (4,8):(8,1), as "
                "Layout<Shape<_4,_8>, Stride<_8,_1>> or as cute.make_layout((4,8), stride=(8,1))"
            )
        index = self.choose(self._final[0] if pick is None and len(self._final) == 1 else pick)
        if index not in self._evaluated:
            self._evaluated = {index: self._choices[index].evaluate()}
        evaluated = self._evaluated[index]
        evaluated.unread.check(pick, evaluated.location, "paste what CuTe's print gives for the whole")
        return evaluated

    def term(self, pick: Pick) -> tuple[Term, Evaluated]:
        """A layout as a function, with the operation that made it."""
        evaluated = self.evaluate(pick)
        if not isinstance(evaluated.thing, Term):
            problem = f"this is {evaluated.thing.noun}, which says what threads hold and gives no offsets"
            raise WrongKind(problem, LayoutKind.OWNERSHIP, evaluated.location)
        return evaluated.thing, evaluated

    def memory(self, pick: Pick) -> tuple[Term, Evaluated]:
        """As `term`, for a layout that is to stand for shared memory."""
        term, evaluated = self.term(pick)
        with pointing_at(evaluated.location):
            check_has_banks(term, evaluated.name)
        pointer = tensors.SWIZZLED_POINTER.search(self._source.code)
        if pointer and isinstance(term.function, Strided):
            why = "a pointer in this text has a swizzle, which is not evaluated"
            if not evaluated.name:
                raise LayoutError(
                    f"{why}; paste what CuTe's print gives for the whole tensor", evaluated.location
                )
            evaluated = evaluated._replace(warnings=(*evaluated.warnings, *UnreadCode(why).warnings))
        return term, evaluated

    def operands(self, pick: Pick) -> Sequence[str]:
        thing = self.evaluate(pick).thing
        return () if isinstance(thing, Term) else thing.operands

    def kind_of(self, name: str) -> LayoutKind:
        return LayoutKind.SHARED if names_shared_layout(name) else LayoutKind.UNKNOWN

    def facts(self, name: str) -> dict[str, Any]:
        evaluated = self.evaluate(name)
        thing = evaluated.thing
        if not isinstance(thing, Term):
            atom = {"instruction": thing.atom.instruction} if isinstance(thing, TiledMma) else {}
            return super().facts(name) | {"kind": LayoutKind.OWNERSHIP} | atom
        kind, function = kind_of(thing, evaluated.name), thing.function
        if kind in (LayoutKind.OWNERSHIP, LayoutKind.UNKNOWN):
            return super().facts(name) | {"kind": kind}
        on_bytes = isinstance(function, Composed) and function.pointer_bits and function.swizzle.bits
        size = {"needs": ("shape",)} if isinstance(function, Swizzle) else {"shape": function.mode_sizes}
        return {"kind": kind, "unit": "bytes" if on_bytes else "elements", **size}

    def layout(self, pick: Pick) -> Layout:
        thing, name, location, notes, warnings, _, spans = self.evaluate(pick)
        with pointing_at(location):
            layout = lowered(thing, self.request, notes, name=name, warnings=warnings, spans=spans)
        self.script.budget.spend(layout.threads * layout.values // 64)
        return layout


def open_cute(text: Text, define: Define | None = None) -> CuteDocument:
    return CuteDocument(Request.of(text, define=define))
