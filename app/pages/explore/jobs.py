"""What Explore computes. These run in the pool, so they take and give plain data and import no Panel."""

from __future__ import annotations

import zlib
from typing import Any, NamedTuple

from ....layouts.analysis.ownership import summarise
from ....layouts.core.errors import LayoutError, Location, MissingSymbols
from ....layouts.core.layout import Layout
from ....layouts.notations.ck import moves, steps
from ....layouts.notations.ck.reader import Reader
from ....layouts.notations.cpp.program import deep_stack
from ...figures.export import render
from ...figures.figure import Chart
from ...figures.ownership import Look, project
from ...figures.wiring import chart
from .. import payload
from . import reports
from .state import Question

_MOST_CHOICES = 500


class Picture(NamedTuple):
    layout: Layout
    axes: tuple[int, ...] | None
    table: dict[str, Any]
    wiring: Chart
    headline: str
    tables: str


class Answer(NamedTuple):
    choices: tuple[tuple[str, Location], ...] = ()
    pick: str = ""  # The choice that was evaluated.
    used: frozenset[str] = frozenset()  # The defined names that were read.
    picture: Picture | None = None
    problem: LayoutError | None = None


def _reader(question: Question) -> Reader:
    return Reader(dict(question.files), dict(question.define), question.arch, question.wave)


def _layout(reader: Reader, pick: str, question: Question) -> Layout:
    evaluated = reader.evaluate(reader.catalogue.find(pick or None))
    for number, (step, operand) in enumerate(question.steps, 1):
        try:
            evaluated = steps.apply(reader, evaluated, step, operand)
        except MissingSymbols:
            raise
        except LayoutError as error:
            raise LayoutError(f"operation {number}: {error.problem}") from None
    return reader.layout(evaluated)


def _picture(layout: Layout, axes: tuple[int, ...] | None) -> Picture:
    try:
        project(layout, axes)
    except LayoutError:
        axes = None  # They were chosen for a tile of another rank.
    encoding = reports.encoding_of(layout)
    headline = reports.headline(layout, summarise(layout))
    return Picture(
        layout, axes, payload.table(layout, axes), chart(encoding), headline, reports.tables(encoding)
    )


def answer(question: Question, axes: tuple[int, ...] | None) -> Answer:
    found, reader = Answer(), None
    try:
        with deep_stack():
            reader = _reader(question)
            choices = sorted(reader.catalogue.choices, key=lambda choice: choice.offset)[:_MOST_CHOICES]
            found = Answer(tuple((choice.name, choice.location) for choice in choices))
            found = found._replace(pick=reader.catalogue.nearest(question.pick))
            found = found._replace(picture=_picture(_layout(reader, found.pick, question), axes))
    except LayoutError as error:
        found = found._replace(problem=error)
    used = (name for name, _ in question.define if reader is None or reader.defines.was_read(name))
    return found._replace(used=frozenset(used))


def register_moves(question: Question, layout: Layout, other: str) -> str:
    with deep_stack():
        target = steps.other_tile(_reader(question), other)
    target.encoding.layout()  # It must be a distribution, within the limits.
    pair = reports.encoding_of(layout), target.encoding
    dtypes = layout.dtype, target.dtype.name if target.dtype else None
    return reports.verdicts([moves.shuffle(*pair), moves.transpose(*pair), moves.similar(*pair, dtypes)])


def download(layout: Layout, format: str, view: str, look: Look) -> dict[str, Any]:
    stem = "".join(filter(str.isidentifier, [layout.name])) or "layout"
    name = f"{stem}-{view}.svg" if format == "svg" else f"{stem}.{format}"
    return {"name": name, "data": zlib.compress(render(layout, format, view, look), 1)}
