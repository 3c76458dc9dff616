"""Write a layout that matches a picture."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...layouts.core.layout import Layout
from ...layouts.core.wording import plural, sentence, shape_text
from ..figures.figure import Figure, Key, beside, same
from ..figures.ownership import Look, legend, tile_grid
from .blanks import element_name, element_numbers, outlined, thread_name
from .lesson import Exercise, View
from .scene import Scene, Verdict, meaning_of


def _layouts(exercise: Exercise, view: View, text: str | None) -> tuple[Layout, Layout]:
    target = Scene(view, exercise.solution).layout
    return target, Scene(view, text, target.shape).layout


def _figure(target: Layout, given: Layout, colour: str) -> Figure:
    look = Look(colour)
    grids = []
    for layout, name in ((target, "target"), (given, "yours")):
        grid = tile_grid(layout, look, name, name.title())
        # Two tiles share the width, so a label is '5' in place of 'T5'.
        grids.append(replace(grid, labels=(grid.labels[0]._replace(template="{}"), *grid.labels[1:])))
    ties = same("thread", "target", "yours", strong=False)
    if target.shape == given.shape:
        ties += same("element", "target", "yours")
    return Figure("", beside(*grids), legend(target, look), ties=ties)


def question(exercise: Exercise, view: View, text: str | None) -> Figure:
    return _figure(*_layouts(exercise, view, text), view.colour)


def _sizes(layout: Layout) -> str:
    return f"{plural(layout.threads, 'thread')} of {plural(layout.values, 'value')}"


def _first_difference(target: Layout, given: Layout, thread: int) -> str:
    wanted, held = (layout.elements()[thread].tolist() for layout in (target, given))
    who = thread_name(target, thread)
    if lacking := [number for number in wanted if number >= 0 and number not in held]:
        return f"{who}, outlined in both, should hold {element_name(target, lacking[0])}, and does not"
    value = next(value for value, (a, b) in enumerate(zip(wanted, held, strict=True)) if a != b)
    element = element_name(target, wanted[value]) if wanted[value] >= 0 else "empty"
    return f"{who}, outlined in both, has the right elements, but its value {value} should be {element}"


def _misplaced(target: Layout, given: Layout, any_order: bool) -> tuple[list[int], list[int]]:
    """The threads that differ, and the elements that are out of place in them."""
    wanted, held = target.elements(), given.elements()
    if any_order:
        pairs = zip(wanted, held, strict=True)
        differs = np.array([~np.isin(want, have) | ~np.isin(have, want) for want, have in pairs])
    else:
        differs = wanted != held
    return np.flatnonzero(differs.any(axis=1)).tolist(), np.unique(wanted[differs & (wanted >= 0)]).tolist()


def judge(exercise: Exercise, view: View, answer: str) -> Verdict:
    target, given = _layouts(exercise, view, answer)
    figure, thread, wrong = _figure(target, given, view.colour), 0, list[int]()
    if given.shape != target.shape:
        sizes = f"Your tile is {shape_text(given.shape)}, and the target is {shape_text(target.shape)}."
        why = f"{sizes} Thread 0 is outlined in both."
    elif (given.threads, given.values) != (target.threads, target.values):
        why = f"You have {_sizes(given)}, and the target has {_sizes(target)}. Thread 0 is outlined in both."
    else:
        threads, wrong = _misplaced(target, given, exercise.any_order)
        if not threads:
            return Verdict(True, meaning_of(given), "", figure)
        thread = threads[0]
        why = f"Out of place, and marked in red: {plural(len(wrong), 'element')}. "
        why += sentence(_first_difference(target, given, thread))
    left, right = (
        outlined(grid, element_numbers(layout, thread), "")
        for grid, layout in zip(figure.grids, (target, given), strict=True)
    )
    right = replace(right, marked=np.isin(right.keys["element"], wrong))
    legend = (*figure.legend, Key((), "out of place", "marked")) if wrong else figure.legend
    return Verdict(False, meaning_of(given), why, replace(figure, body=beside(left, right), legend=legend))
