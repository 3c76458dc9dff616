"""What Explore computes. These run in the pool, so they take and give plain data and import no Panel."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from ....layouts.core.dtypes import find_dtype
from ....layouts.core.errors import LayoutError, MissingOption, MissingSymbols
from ....layouts.core.kernel import LayoutKind, WrongKind
from ....layouts.core.layout import Layout
from ....layouts.core.limits import nesting_limit
from ....layouts.core.memory import Memory
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ....layouts.notations.ck import moves, steps
from ....layouts.notations.ck.document import CkDocument
from ....layouts.notations.document import Document, Request
from ....layouts.notations.reading import evaluate, memory_in, open_text, read
from ....layouts.notations.translate import query_for
from ...figures.figure import Figure
from ...figures.marks import Chart
from ...figures.ownership import Look, share_of
from ...figures.payload import Drawn, drawn, svg_pictures
from ...figures.projection import project
from ...figures.wiring import chart, encoding_of
from ...states import ExploreState, Operation, SharedMemoryState
from ...widgets import payload
from ...widgets.answers import Answer, Codes
from ...widgets.markup import join, remarks, tag
from . import reports

OPERATION_WORDS = {
    "reduce": "reduce over {}",
    "slice": "slice [{}]",
    "embed_inner": "embed {} in it",
    "embed_outer": "embed it in {}",
}
_BRIEF = re.compile(r"[\w:, -]{1,60}")
NOTATIONS = {"ck": "Composable Kernel", "cute": "CuTe", "triton": "Triton"}


class LayoutPicture(NamedTuple):
    layout: Layout
    axes: tuple[int, ...] | None
    table: dict[str, Any]
    headline: str


class MemoryPicture(NamedTuple):
    figure: Callable[[], Figure]
    drawn: Drawn
    headline: str
    state: SharedMemoryState  # That shows it on the Shared memory page.


@dataclass(frozen=True, kw_only=True)
class ExploreAnswer(Answer[LayoutPicture]):
    memory: MemoryPicture | None = None  # In place of the picture.


class Details(NamedTuple):
    wiring: Mapping[str, Any] = {}  # As static/js/wiring.js takes it. Empty if CK cannot express the layout.
    tables: str = ""


def _stepped(applied: tuple[Operation, ...], document: Document, pick: str | None) -> Layout:
    if not applied:
        return evaluate(document, pick)
    if isinstance(document, CkDocument) and document.request.operand is None:
        evaluated = document.evaluate(pick)  # It need not stand alone.
    else:
        layout = evaluate(document, pick)
        wave = layout.lanes if layout.arch else None
        document = CkDocument(Request.of(layout.to("ck"), arch=layout.arch, wave=wave))
        evaluated = document.evaluate(None)
        dtype = find_dtype(layout.dtype) if layout.dtype else None
        evaluated = evaluated._replace(tile=replace(evaluated.tile, dims=layout.dims, dtype=dtype))
    for number, (step, operand) in enumerate(applied, 1):
        try:
            evaluated = steps.apply(document, evaluated, step, operand)
        except MissingSymbols:
            raise
        except LayoutError as error:
            raise LayoutError(f"operation {number}: {error.problem}") from None
    layout = document.lowered(evaluated)
    return replace(layout, warnings=(_operations_text(applied), *layout.warnings))


def _operations_text(applied: tuple[Operation, ...]) -> str:
    """As a warning, it goes wherever the layout does. An operand that is source stays out of it."""
    words = (
        OPERATION_WORDS[step].format(operand if _BRIEF.fullmatch(operand) else "another layout")
        for step, operand in applied
    )
    return f"This is not the layout as written, but the result of: {', then '.join(words)}."


def _picture(layout: Layout, axes: tuple[int, ...] | None) -> LayoutPicture:
    try:
        project(layout, axes)
    except LayoutError:
        axes = None  # They were chosen for a tile of another rank.
    return LayoutPicture(layout, axes, payload.table(layout, axes), reports.headline(layout))


def _graph(wiring: Chart) -> dict[str, Any]:
    """Its gauges are placed in shares of the whole picture."""
    pictures = svg_pictures(wiring)
    left, top, width, height = pictures["frame"]
    gauges = [
        (left + width * x / wiring.width, top + height * y / wiring.height, source, divisor, modulus)
        for x, y, source, divisor, modulus in wiring.gauges
        if modulus > 1
    ]
    return pictures | {"gauges": gauges}


def details(layout: Layout) -> Details:
    try:
        encoding = encoding_of(layout)
    except LayoutError as error:
        return Details({}, tag("p.faint", f"There are no tables, because {error.problem}"))
    return Details(_graph(chart(encoding)), reports.tables(encoding))


def _memory_picture(memory: Memory) -> MemoryPicture:
    from ...figures.banks import memory_figure
    from ...figures.banks.state import memory_state

    finding = f"A {shape_text(memory.shape)} tile in shared memory: it has offsets, and no threads."
    headline = join(tag("h1", finding), remarks(memory.warnings, memory.notes))
    return MemoryPicture(
        partial(memory_figure, memory), drawn(memory_figure(memory)), headline, memory_state(memory)
    )


def answer(state: ExploreState) -> ExploreAnswer:
    source, memory = state.source, None
    reading = read(source, partial(_stepped, state.steps))
    if isinstance(reading.problem, WrongKind) and reading.problem.kind is LayoutKind.SHARED:
        try:
            options = source._replace(pick=reading.pick).options
            memory = _memory_picture(memory_in(dict(source.files), **options))
            reading = reading._replace(problem=None)
        except LayoutError as error:
            # Explore has no field for the element type, so the first message names the page that has.
            if not (isinstance(error, MissingOption) and error.option == "dtype"):
                reading = reading._replace(problem=error)
    picture = None if reading.layout is None else _picture(reading.layout, state.axes)
    return ExploreAnswer(
        picture=picture, memory=memory, problem=reading.problem, readings={"source": reading}
    )


def drawn_state(state: ExploreState, layout: Layout, look: Look) -> ExploreState:
    """The layout has its operations done."""
    if layout.partition and (share := share_of(layout, look)):
        layout = replace(layout, partition=layout.partition._replace(thread=share[0]))
    return replace(state, source=query_for(layout), steps=())


def register_moves(query: Query, layout: Layout, other: str) -> str:
    with nesting_limit():
        document = open_text(dict(query.files), define=dict(query.define), arch=query.arch, wave=query.wave)
        ck = document if isinstance(document, CkDocument) else CkDocument(Request.of(""))
        target = steps.other_tile(ck, other)
    target.encoding.layout()  # It must be a distribution, within the limits.
    pair = encoding_of(layout), target.encoding
    dtypes = layout.dtype, target.dtype.name if target.dtype else None
    verdicts = moves.shuffle(*pair), moves.transpose(*pair), moves.similar(*pair, dtypes)
    return join(*map(reports.move_verdict, verdicts))


def translations(layout: Layout) -> Codes:
    found = []
    for notation, title in NOTATIONS.items():
        try:
            found.append((title, layout.to(notation), True))
        except LayoutError as error:
            found.append((title, error.problem, False))
    return tuple(found)
