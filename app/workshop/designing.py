"""Exercises in which a layout, a memory or a plan is changed until it meets some goals."""

from __future__ import annotations

import hashlib
from dataclasses import replace

import numpy as np

from ...layouts.core.evidence import digest
from ...layouts.core.wording import capitalised, plural, quoted, shape_text
from . import hints, pictures
from .lesson import Exercise, Goal, View
from .measures import MEASURES
from .scene import Scene, Verdict, meaning_of


def goals(exercise: Exercise, view: View | None) -> tuple[Goal, ...]:
    """The exercise's goals. A plan must also fit, and its live buffers must not overlap."""
    if exercise.kind != "plan" or view is None:
        return exercise.goal
    given = {goal.measure for goal in exercise.goal}
    fitting = (Goal("columns", "<=", Scene(view).report.capacity), Goal("clashes", "=", 0))
    return exercise.goal + tuple(goal for goal in fitting if goal.measure not in given)


def checklist(exercise: Exercise, scene: Scene) -> list[tuple[str, bool]]:
    """Each goal in words, and whether it is met."""
    lines = []
    for goal in goals(exercise, scene.view):
        measure = MEASURES[goal.measure]
        found = measure.read(scene)
        met = goal.met_by(found)
        lines.append((f"{measure.label}: {found}{'' if met else f', wanted {goal.bound}'}", met))
    return lines


def _layout_fault(before: Scene, after: Scene) -> hints.Hint | None:
    old, new = before.part(before.view.edit), after.part(before.view.edit)
    show = "wiring" if before.view.show == "wiring" else "tile"
    alone = Scene(View(show, layout=getattr(before.view, before.view.edit)))
    alone.layout = new
    if (new.shape, new.threads, new.lanes) != (old.shape, old.threads, old.lanes):
        sizes = [
            f"{shape_text(one.shape)} on {plural(one.warps, 'warp')} of {one.lanes} lanes"
            for one in (old, new)
        ]
        return pictures.draw(alone), f"The tile must stay {sizes[0]}, and yours is {sizes[1]}."
    return hints.holes(alone) if MEASURES["holes"].read(alone) else None


def _memory_fault(before: Scene, after: Scene) -> hints.Hint | None:
    old, new = before.memory, after.memory
    if (new.shape, new.dtype) != (old.shape, old.dtype):
        return pictures.memory(after), f"The tile must stay {shape_text(old.shape)} elements of {old.dtype}."
    return hints.overlaps(after) if len(np.unique(new.offsets)) < new.offsets.size else None


def _plan_fault(before: Scene, after: Scene, free: tuple[str, ...]) -> hints.Hint | None:
    old, new = ({buffer.name: buffer for buffer in scene.report.plan.buffers} for scene in (before, after))
    if after.report.arch != before.report.arch:
        return pictures.draw(after), f"The plan must stay on {before.report.arch}."
    if old.keys() != new.keys():
        return pictures.draw(after), f"The plan must keep just these buffers: {', '.join(old)}."
    for name in old:
        for key, value in vars(old[name]).items():
            if key not in free and getattr(new[name], key) != value:
                why = f"You changed the {key} of {quoted(name)}. Only these may change: {', '.join(free)}."
                return hints.buffers(after, [name]), why
    return None


def _missed_goal(wanted: tuple[Goal, ...], scene: Scene) -> hints.Hint | None:
    for goal in wanted:
        measure = MEASURES[goal.measure]
        if not goal.met_by(found := measure.read(scene)):
            figure, why = measure.hint(scene)
            return figure, f"{capitalised(measure.label)}: {found}, wanted {goal.bound}. {why}"
    return None


def _meaning(kind: str, scene: Scene) -> str:
    if kind == "layout":
        return meaning_of(scene.part(scene.view.edit))
    if kind == "memory":
        return digest(scene.memory.addresses)
    placed = sorted(repr(replace(buffer, column=column)) for buffer, column, _ in scene.report.placed)
    return hashlib.sha256(repr(placed).encode()).hexdigest()[:16]


def judge(exercise: Exercise, view: View, answer: str) -> Verdict:
    before, after = Scene(view), Scene(view, answer)
    if exercise.kind == "plan":
        fault = _plan_fault(before, after, exercise.free)
    else:
        fault = (_layout_fault if exercise.kind == "layout" else _memory_fault)(before, after)
    fault = fault or _missed_goal(goals(exercise, view), after)
    meaning = _meaning(exercise.kind, after)
    if fault is None:
        return Verdict(True, meaning, "", pictures.draw(after))
    figure, why = fault
    return Verdict(False, meaning, why, replace(figure, caption=()))
