"""Lessons as files that need no server: a handout with live pictures, and a worksheet to print."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jinja2

from ..figures.assets import STATIC, page_style, script, script_source
from ..figures.embedded import inert_json
from ..figures.export import render
from ..figures.figure import Figure
from ..figures.options import Options
from ..figures.payload import portable
from . import designing, marking
from .lesson import KINDS, Lesson, Step
from .measures import MEASURES

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(STATIC / "html"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_NARROW, _WIDE = 340, 620  # A printed picture's width in pixels, which decides which labels fit.


class Printed(NamedTuple):
    """A step, with all that paper needs in place of a server."""

    step: Step
    number: str  # An exercise's, such as '2.3'.
    figure: Figure | None
    goals: list[str]
    solved: Figure | None


def _printed(lesson: Lesson, order: int, answers: bool) -> Iterator[Printed]:
    for step in lesson.steps:
        if step.exercise is None:
            yield Printed(step, "", marking.question(step), [], None)
            continue
        goals = [
            f"{MEASURES[goal.measure].label}: {goal.bound}"
            for goal in designing.goals(step.exercise, step.view)
        ]
        solved = marking.judge(step, step.exercise.solution).figure if answers else None
        number = f"{order}.{lesson.exercises.index(step) + 1}".removeprefix("0.")
        yield Printed(step, number, marking.question(step), goals, solved)


def _page(name: str, lessons: Sequence[Lesson], answers: bool, **values: Any) -> str:
    several = len(lessons) > 1
    parts = [
        (lesson, list(_printed(lesson, order if several else 0, answers)))
        for order, lesson in enumerate(lessons, 1)
    ]
    title = "tilescope lessons" if several else lessons[0].title
    template = _TEMPLATES.get_template(f"{name}.html")
    return template.render(
        kind=name, title=title, lessons=parts, answers=answers, edits=KINDS, image=_image, **values
    )


def handout(lessons: Sequence[Lesson], answers: bool = True) -> str:
    """Pictures can be pointed at and zoomed, and each solution is folded away."""
    code = script("learn/handout")
    return _page(
        "handout",
        lessons,
        answers,
        style=page_style("views", "figure", "paper"),
        script=code,
        scripts=script_source(code),
        payload=lambda figure: inert_json(portable(figure)),
    )


def _image(figure: Figure) -> str:
    """As an image, since two inline SVGs would clash in their ids."""
    wide = len(figure.mosaic.rows[0]) > 1 or any(grid.classes.shape[1] > 16 for grid in figure.grids)
    options = Options(title="", caption="", width=_WIDE if wide else _NARROW, embed=False)
    drawing = render(figure, "svg", options)
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing).decode()}"


def worksheet(lessons: Sequence[Lesson], answers: bool = True) -> str:
    """The answer key starts on a page of its own."""
    return _page("worksheet", lessons, answers, style=page_style("paper"), scripts="'none'")
