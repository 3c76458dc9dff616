"""Exercises that are answered with a click: the owner of an element, or an element of a thread."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.wording import quoted, sentence
from ...layouts.syntax.source import numbers
from ..figures import ownership
from ..figures.colours import BAD
from ..figures.figure import Figure, Key
from ..figures.ownership import Look
from ..figures.projection import project
from .blanks import (
    ASKED,
    element_at,
    element_name,
    element_number,
    element_numbers,
    holders,
    thread_grid,
    thread_name,
    thread_word,
    tile_and_threads,
)
from .lesson import Exercise
from .scene import Scene, Verdict

_LISTED = 4


def _asked_of_thread(exercise: Exercise, layout: Layout) -> tuple[int, list[int]]:
    Look(thread=exercise.thread, value=exercise.value).check(layout)
    thread = exercise.thread or 0
    return thread, element_numbers(layout, thread, exercise.value)


def question(exercise: Exercise, layout: Layout) -> Figure:
    if exercise.kind == "element":
        return tile_and_threads(layout, lit=[_asked_of_thread(exercise, layout)[0]])
    asked = element_number(layout, exercise.element)
    return tile_and_threads(layout, [asked], legend=[Key((ASKED,), f"element {element_name(layout, asked)}")])


def target(exercise: Exercise, layout: Layout) -> dict[str, Any]:
    """The panel to click in. A cell's number, split by `shape`, is the answer."""
    if exercise.kind == "element":
        return {"panel": "tile", "columns": project(layout, None).shape[1], "shape": layout.shape}
    return {"panel": "threads", "columns": thread_grid(layout).classes.shape[1], "shape": [layout.threads]}


def _solved(scene: Scene, element: int, meaning: str, why: str) -> Verdict:
    at = element_at(scene.layout, element)
    return Verdict(True, meaning, sentence(why), ownership.both(scene.layout, replace(scene.look, at=at)))


def owner(exercise: Exercise, scene: Scene, answer: str) -> Verdict:
    layout, what = scene.layout, f"a {thread_word(scene.layout)}'s number"
    given = numbers(re.sub(r"^\s*(thread|lane|t)\s*", "", answer, flags=re.IGNORECASE), what)
    if len(given) != 1:
        raise LayoutError(f"{quoted(answer)} is not {what}")
    thread, asked = given[0], element_number(layout, exercise.element)
    Look(thread=thread).check(layout)
    who, held = thread_name(layout, thread), element_numbers(layout, thread)
    if asked in held:
        return _solved(scene, asked, str(thread), f"{who} holds {element_name(layout, asked)}")
    listed = ", ".join(element_name(layout, number) for number in held[:_LISTED]) or "nothing"
    more = f" and {len(held) - _LISTED} more" if len(held) > _LISTED else ""
    key = Key((ASKED,), f"element {element_name(layout, asked)}")
    figure = tile_and_threads(layout, [asked], thread, [thread], [key])
    return Verdict(False, str(thread), sentence(f"{who} holds {listed}{more}, drawn in blue"), figure)


def element(exercise: Exercise, scene: Scene, answer: str) -> Verdict:
    layout = scene.layout
    thread, wanted = _asked_of_thread(exercise, layout)
    given = element_number(layout, numbers(answer, "an element, such as 3, 5"))
    if given in wanted:
        return _solved(
            scene, given, str(given), f"{thread_name(layout, thread)} holds {element_name(layout, given)}"
        )
    owners = holders(layout, [given])
    shown = thread if thread in owners else next(iter(owners), None)
    why = f"nobody holds {element_name(layout, given)}"
    if shown is not None:
        who, value = thread_name(layout, shown), layout.elements()[shown].tolist().index(given)
        why = f"{element_name(layout, given)} is value {value} of {who}, whose elements are drawn in blue"
    figure = tile_and_threads(
        layout, [given], shown, [thread, *owners], [Key((BAD,), "your answer", "outline")]
    )
    tile = next(figure.grids)
    tile = replace(tile, outlines=(tile.outlines[0]._replace(colour=BAD, width=3),))
    return Verdict(False, str(given), sentence(why), figure.with_panels({tile.name: tile}))
