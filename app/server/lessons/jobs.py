"""What the player is sent, ready for JSON. All but `describe` run in the pool, so this imports no Panel."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ...figures.banks.state import memory_state
from ...figures.comparison import comparison_state
from ...figures.figure import Figure
from ...figures.payload import portable
from ...states import ExploreState, KernelState, TensorMemoryState, ViewState
from ...workshop import clicking, designing, heat, marking, printing
from ...workshop.lesson import CLICKED, KINDS, Declared, Lesson, Step
from ...workshop.scene import STATE_A_SHAPE, Scene
from .. import links

_EDITED = {
    "memory": "Shared memory",
    "plan": "Plan",
    "write": "The writer's layout",
    "read": "The reader's layout",
}
_PLACEHOLDERS = {"owner": "click, or type", "element": "click, or type", "count": "a number"}


def describe(step: Step) -> dict[str, Any]:
    """A step's words, with nothing that gives its answer away."""
    view, exercise = step.view, step.exercise
    described: dict[str, Any] = {"title": step.title, "prose": step.prose}
    if view and view.edit:
        described["editor"] = {"label": _EDITED.get(view.edit, "Layout"), "text": view.text}
    if exercise:
        described["exercise"] = {name: getattr(exercise, name) for name in ("ask", "hint", "options")}
        described["exercise"]["placeholder"] = _PLACEHOLDERS.get(exercise.kind, "")
        described["exercise"]["clicked"] = exercise.kind in CLICKED
    return described


def _link(scene: Scene) -> dict[str, str] | None:
    """The same view on the app's own page for it."""
    view = scene.view
    if any(declared and declared.transposed for declared in (view.layout, view.other, view.write, view.read)):
        return None
    state: ViewState
    if view.kernel is not None:
        page, state = "Kernel", KernelState(report=view.kernel)
    elif view.plan is not None:
        page, state = "Tensor memory", TensorMemoryState(plan=view.plan)
    elif view.memory is not None:
        tile = memory_state(scene.memory, scene.accesses.values())
        page, state = "Shared memory", replace(tile, memory=Query.of(view.memory))
    elif view.other is not None:
        page, state = "Compare", comparison_state(scene.comparison)
    elif scene.layout.source:
        page, state = "Explore", ExploreState(source=scene.layout.source)
    else:
        return None
    return {"page": page, "token": links.encode(state.stored())}


def _lent_shape(step: Step, scene: Scene) -> str | None:
    """The shape that the lesson gives its layout, if the edited one is drawn on that too."""
    edit = scene.view.edit
    own, edited = (getattr(view, edit, None) for view in (step.view, scene.view))
    if not (isinstance(own, Declared) and isinstance(edited, Declared)):
        return None
    shape = own.query.shape
    return shape if shape == edited.query.shape == shape_text(scene.part(edit).shape) else None


def _picture(step: Step, figure: Figure | None, text: str | None, linked: bool) -> dict[str, Any]:
    picture: dict[str, Any] = {"goals": []}
    if figure is None or step.view is None:
        return picture
    exercise, scene = step.exercise, Scene(step.view, text)
    picture |= {"figure": portable(figure), "caption": figure.caption}
    if text is not None and not exercise and (shape := _lent_shape(step, scene)):
        picture["caption"] = (
            *figure.caption,
            f"The tile is the lesson's, {shape}; for another, {STATE_A_SHAPE}.",
        )
    if exercise and exercise.kind in CLICKED and "threads" in figure.panels:
        picture["target"] = clicking.target(exercise, scene.layout)
    if exercise and KINDS[exercise.kind]:
        picture["goals"] = [
            {"text": words, "met": met} for words, met in designing.checklist(exercise, scene)
        ]
    if linked and not (exercise and exercise.kind == "match"):
        picture["link"] = _link(scene)
    return picture


def draw(step: Step, text: str | None) -> dict[str, Any]:
    """The step's picture before any verdict, or {problem}."""
    try:
        linked = step.exercise is None or bool(KINDS[step.exercise.kind])
        return _picture(step, marking.question(step, text), text, linked)
    except LayoutError as error:
        return {"problem": str(error)}


def judge(step: Step, answer: str) -> tuple[dict[str, Any], str]:
    """The verdict with its picture, or {problem}; and the answer's meaning, which stays on the server."""
    try:
        (right, meaning, why, figure, refusal), advice = marking.mark(step, answer)
        picture = {"problem": refusal} if refusal else _picture(step, figure, answer, right)
        return {"right": right, "say": why, "more": advice, "picture": picture}, meaning
    except LayoutError as error:
        return {"problem": str(error)}, ""


def heat_map(step: Step, meanings: tuple[str, ...], with_solution: bool) -> dict[str, Any]:
    if not (step.exercise and step.view and step.exercise.kind in CLICKED):
        raise LayoutError("only an exercise that is answered with a click has a heat map")
    figure = heat.heat_map(step.exercise, Scene(step.view), meanings, with_solution)
    return {"figure": portable(figure), "caption": figure.caption, "goals": []}


def printed(lesson: Lesson, form: str, answers: bool) -> str:
    return (printing.handout if form == "handout" else printing.worksheet)([lesson], answers)
