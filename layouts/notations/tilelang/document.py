"""The Fragments of a TileLang program, or those that it printed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ...core.errors import LayoutError, pointing_at
from ...core.evidence import Level
from ...core.kernel import Listed, Pick, WrongKind
from ...core.layout import Layout
from ...core.limits import at_most
from ...core.memory import Longs
from ...evaluation.defines import Defines
from ...evaluation.evaluator import evaluating
from ...evaluation.program import Budget, Program
from ...evaluation.varying import Varying
from ...syntax.python.outline import PythonOutline
from ...syntax.source import Source, closer_of, numbers
from ...syntax.statements import Expression
from ..document import Document, Request
from ..script import Script
from ..unread import read_site
from ..warps import target_facts
from .detection import PRINTED, holds_memories
from .fragment import Fragment, coordinates
from .library import FragmentValue, TileLangLibrary, numbers_in

AS_TILELANG = f"{Level.VENDOR} (TileLang)"
HARMLESS = re.compile(r"annotate_layout|Parallel|copy|print|plot_layout")
_PRINT = re.compile(
    r"""Fragment\(\s*+[(\[](?P<shape>[\d,\s]++)[)\]]\s*+->\s*+[(\[][\d,\s]*+[)\]],
    \s*+replicate:\s*+(?P<copies>\d{1,9}),
    \s*+thread:\s*+(?P<threads>\d{1,9}),\s*+forward_thread:(?P<thread>[^:]*),\s*+forward_index:(?P<index>[^:]*?)
    (?:,\s*+thread_range:\D*+(?P<first>\d++)[^:]*)?\)""",
    re.VERBOSE,
)
LONGEST_PRINT = 5000
MOST_PRINTS = 1000


def _lowered(fragment: Fragment, request: Request, notes: tuple[str, ...], **facts: Any) -> Layout:
    notes = tuple(dict.fromkeys((*request.source.notes, *notes)))
    return fragment.layout(evidence=AS_TILELANG, notes=notes, **target_facts(request), **facts)


def printed_inputs(shape: Sequence[int], copies: int) -> dict[str, Varying]:
    names = [*(f"_{name}" for name in "ijklmnop"[: len(shape)]), "_rep"]
    return dict(zip(names, coordinates(shape, copies), strict=True))


def printed_numbers(text: str, inputs: dict[str, Varying], defines: Defines, budget: Budget) -> list[Longs]:
    """The values of a print's formula, or of each of a tuple of them."""
    outline = PythonOutline(Source.of(" ".join(text.split())), surely_python=True)
    match outline.top.statements:
        case [Expression(span=span)]:
            program = Program(outline, defines, TileLangLibrary(), is_python=True, inputs=inputs)
            with evaluating(program, span, budget) as ev:
                return numbers_in(ev.at(span, ev.root))
    raise LayoutError("a formula of this print is no expression")


class ProgramDocument(Document):
    notation = "tilelang"
    omits_memories = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._script = Script(request.source, self.defines, TileLangLibrary())

    def listed(self) -> Sequence[Listed]:
        return [site.listed for site in self._script.sites]

    def layout(self, pick: Pick) -> Layout:
        sites, final = self._script.sites, self._script.final
        if not sites and holds_memories(self.request.source):
            raise WrongKind.memory("TileLang's Layout")
        if not sites:
            raise LayoutError("this looks like TileLang, but no Fragment is constructed in it")
        site = final[0] if pick is None and len(final) == 1 else sites[self.choose(pick)]
        whole = "paste what the whole Fragment prints"
        value, facts = read_site(self._script, site, pick, FragmentValue, HARMLESS, whole)
        with pointing_at(site.location):
            return _lowered(value.fragment, self.request, **facts)


class PrintDocument(Document):
    notation = "tilelang"
    omits_memories = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._starts = at_most(MOST_PRINTS, PRINTED.finditer(request.source.text), "Fragments")
        self._budget = Budget()

    def listed(self) -> Sequence[Listed]:
        places = (self.request.source.locate(*found.span()) for found in self._starts)
        return [Listed(f"fragment{number}", place) for number, place in enumerate(places, 1)]

    def layout(self, pick: Pick) -> Layout:
        index, text = self.choose(pick), self.request.source.text
        start = self._starts[index].start()
        end = closer_of(text, start, "()", LONGEST_PRINT)
        with pointing_at(self.listed()[index].location):
            if not (found := _PRINT.fullmatch(text, start, (end or start) + 1)):
                raise LayoutError(
                    "this print is cut off or changed; it goes on to forward_thread and forward_index"
                )
            shape, copies = numbers(found["shape"], "a shape"), int(found["copies"])
            inputs = printed_inputs(shape, copies)
            thread, indices = (
                printed_numbers(found[part], inputs, self.defines, self._budget)
                for part in ("thread", "index")
            )
            if len(thread) != 1:
                raise LayoutError("forward_thread should be one expression")
            first = int(found["first"] or 0)
            notes = (
                (f"Threads count from the start of its range, the block's thread {first}.",) if first else ()
            )
            return _lowered(Fragment.of(shape, copies, thread[0], indices), self.request, notes)


def open_tilelang(request: Request) -> Document:
    return PrintDocument(request) if PRINTED.search(request.source.code) else ProgramDocument(request)
