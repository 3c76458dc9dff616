"""What the tab computes. These run in the pool, so they take and give plain data and import no Panel."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from .....layouts.core.errors import LayoutError, MissingSymbols
from .....layouts.core.operands import operand_named
from .....layouts.core.query import Query
from .....layouts.notations.gemm import Gemm, gemm_in
from ....figures import gemm as pictures
from ....figures.figure import Figure, Pick
from ....figures.ownership import Look
from ....figures.payload import Drawn, drawn
from ....states import InstructionsState
from ....widgets import markup
from ....widgets.answers import Choices
from ....widgets.markup import tag
from ....widgets.wording import page_words
from .forms import FORMS, entries_of


class GemmPicture(NamedTuple):
    query: Query
    arch: str
    warps: int
    drawn: Drawn
    headline: str
    details: str


@lru_cache(maxsize=1)  # Each click asks about the same one.
def _gemm(query: Query) -> Gemm:
    try:
        return gemm_in(query)
    except MissingSymbols as missing:
        raise LayoutError(f"give a whole number for {' and '.join(missing.names)}") from None
    except LayoutError as error:
        raise LayoutError(page_words(error)) from None  # Its place is in text that the user did not write.


def figure(query: Query, state: InstructionsState, choices: Choices | None = None) -> Figure:
    gemm, choices = _gemm(query), choices or Choices()
    warp = choices.among("gemm_warp", state.gemm_warp, range(gemm.operands["C"].warps), None)
    arranged = pictures.arranged(gemm, Look(state.gemm_colour, warp=warp), state.gemm_selected)
    return choices.cell("gemm_selected", state.gemm_selected, arranged)


def _headline(gemm: Gemm) -> str:
    result, total, limit = gemm.operands["C"], sum(gemm.registers.values()), gemm.register_limit
    registers = f"{total:,}" if limit is None else f"{total:,} of {limit}"
    facts = markup.facts(
        ("tile", " × ".join(map(str, gemm.tile))),
        ("threads", f"{result.threads:,}"),
        markup.fact("registers per thread", registers, off=limit is not None and total > limit),
        *map(markup.brief_evidence, gemm.evidence),
    )
    return markup.join(tag("h1", tag("b", gemm.title, style="overflow-wrap: anywhere")), facts)


def _details(gemm: Gemm) -> str:
    registers = ((name, f"{count:,}") for name, count in gemm.registers.items())
    absent = (f"{name} {reason}." for name, reason in gemm.absent.items())
    return markup.join(
        markup.remarks(gemm.warnings),
        tag("h3", "Registers per thread, for the whole tile"),
        markup.listing(registers),
        tag("h3", "How it is made"),
        markup.listing(gemm.facts.items()),
        markup.remarks((), (*absent, *gemm.notes)),
    )


def gemm_picture(state: InstructionsState, instruction: Query, choices: Choices) -> GemmPicture:
    chosen = state.gemm_given if state.gemm_form == "given" else instruction
    query = FORMS[state.gemm_form].query(entries_of(state), chosen)
    gemm = _gemm(query)
    result, picture = gemm.operands["C"], drawn(figure(query, state, choices))
    return GemmPicture(gemm.query, str(result.arch), result.warps, picture, _headline(gemm), _details(gemm))


def opening(query: Query) -> InstructionsState | None:
    """The page's state for a block GEMM or one of CK's GEMM types; None for any other layout."""
    try:
        if gemm_in(query).alone:
            return None
    except LayoutError:
        return None
    operand = operand_named(query.operand or "")
    return replace(pictures.state_for(query), gemm_operand=operand if operand in ("A", "B") else "C")


def selected(query: Query, pick: Pick | None) -> str:
    lines = pictures.selection(_gemm(query), pick)
    if not lines:
        return tag("p.faint", "Click an element of C to see who holds it, and which lanes feed it.")
    return tag("div", tag("p.holders", lines[0]), *(tag("p", line) for line in lines[1:]), role="status")
