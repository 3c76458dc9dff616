"""What the tab computes. These run in the pool, so they take and give plain data and import no Panel."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from .....layouts.core.errors import LayoutError, MissingSymbols
from .....layouts.core.operands import operand_named
from .....layouts.core.query import Query
from .....layouts.notations.gemm import Gemm, gemm_in
from ....figures import gemm as pictures
from ....figures.figure import Figure, Pick
from ....figures.ownership import Look
from ....figures.payload import Drawn, drawn
from ....widgets import markup
from ....widgets.choices import Choices
from ....widgets.markup import tag


class Question(NamedTuple):
    query: Query
    colour: str
    warp: int | None
    selected: Pick | None


class Answer(NamedTuple):
    query: Query
    arch: str
    warps: int
    picture: Drawn
    headline: str
    details: str
    lacking: Mapping[str, str]


@lru_cache(maxsize=1)  # Each click asks about the same one.
def _gemm(query: Query) -> Gemm:
    try:
        return gemm_in(query)
    except MissingSymbols as missing:
        raise LayoutError(f"give a whole number for {' and '.join(missing.names)}") from None
    except LayoutError as error:
        raise LayoutError(error.problem) from None  # Its place is in text that the user did not write.


def figure(question: Question, choices: Choices | None = None) -> Figure:
    gemm, choices = _gemm(question.query), choices or Choices()
    warp = choices.among("gemm_warp", question.warp, range(gemm.operands["C"].warps), None)
    return choices.cell(
        "gemm_selected",
        question.selected,
        pictures.arranged(gemm, Look(question.colour, warp=warp), question.selected),
    )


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


def answer(question: Question) -> Answer:
    gemm, choices = _gemm(question.query), Choices()
    result, picture = gemm.operands["C"], drawn(figure(question, choices))
    words = _headline(gemm), _details(gemm)
    return Answer(gemm.query, str(result.arch), result.warps, picture, *words, choices.lacking)


def opening(query: Query) -> dict[str, Any] | None:
    """The page's state for a block GEMM or one of CK's GEMM types; None for any other layout."""
    try:
        if gemm_in(query).alone:
            return None
    except LayoutError:
        return None
    operand = operand_named(query.operand or "")
    return pictures.state_for(query).stored() | {"gemm_operand": operand if operand in ("A", "B") else "C"}


def selected(query: Query, pick: Pick | None) -> str:
    lines = pictures.selection(_gemm(query), pick)
    if not lines:
        return tag("p.faint", "Click an element of C to see who holds it, and which lanes feed it.")
    return tag("div", tag("p.holders", lines[0]), *(tag("p", line) for line in lines[1:]), role="status")
