"""Change a layout, a memory or a plan until it meets some goals, and is still the same problem."""

from __future__ import annotations

import hashlib
from dataclasses import replace

import numpy as np

from ...layouts.analysis.tmem.plan import Buffer
from ...layouts.core.evidence import digest
from ...layouts.core.wording import capitalised, plural, quoted, shape_text
from ..figures.figure import Figure
from . import hints, pictures
from .lesson import Exercise, Goal, View
from .measures import MEASURES
from .scene import Scene
from .verdict import Verdict, meaning_of

Fault = tuple[Figure, str]


def goals(exercise: Exercise, view: View | None) -> tuple[Goal, ...]:
    """A plan must always fit."""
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


def _layout_fault(before: Scene, after: Scene) -> Fault | None:
    old, new = before.part(before.view.edit), after.part(before.view.edit)
    alone = Scene(
        View(
            "wiring" if before.view.show == "wiring" else "tile",
            layout=getattr(before.view, before.view.edit),
        )
    )
    alone.layout = new
    if (new.shape, new.threads, new.lanes) != (old.shape, old.threads, old.lanes):
        sizes = [
            f"{shape_text(one.shape)} on {plural(one.warps, 'warp')} of {one.lanes} lanes"
            for one in (old, new)
        ]
        return pictures.draw(alone), f"The tile must stay {sizes[0]}, and yours is {sizes[1]}."
    return hints.holes(alone) if MEASURES["holes"].read(alone) else None


def _memory_fault(before: Scene, after: Scene) -> Fault | None:
    old, new = before.memory, after.memory
    if (new.shape, new.dtype) != (old.shape, old.dtype):
        return pictures.stored(after), f"The tile must stay {shape_text(old.shape)} elements of {old.dtype}."
    return hints.overlaps(after) if len(np.unique(new.offsets)) < new.offsets.size else None


def _fixed(buffer: Buffer, free: tuple[str, ...]) -> dict[str, object]:
    return {key: value for key, value in vars(buffer).items() if key not in free}


def _plan_fault(before: Scene, after: Scene, free: tuple[str, ...]) -> Fault | None:
    old, new = ({buffer.name: buffer for buffer in scene.report.plan.buffers} for scene in (before, after))
    if after.report.arch != before.report.arch:
        return pictures.draw(after), f"The plan must stay on {before.report.arch}."
    if old.keys() != new.keys():
        return pictures.draw(after), f"The plan must keep just these buffers: {', '.join(old)}."
    for name in old:
        for key, value in _fixed(old[name], free).items():
            if getattr(new[name], key) != value:
                say = f"You changed the {key} of {quoted(name)}. Only these may change: {', '.join(free)}."
                return hints.buffers(after, [name]), say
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
    for goal in goals(exercise, view) if fault is None else ():
        measure = MEASURES[goal.measure]
        if not goal.met_by(found := measure.read(after)):
            figure, say = measure.hint(after)
            fault = (
                figure,
                f"{capitalised(measure.label)}: {found}, wanted {goal.bound}. {say}",
            )
            break
    if fault is None:
        return Verdict(True, _meaning(exercise.kind, after), "", pictures.draw(after))
    return Verdict(False, _meaning(exercise.kind, after), fault[1], replace(fault[0], caption=()))
