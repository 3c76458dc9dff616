"""An exercise's picture, and the verdict on an answer. The engine decides; spelling never matters."""

from __future__ import annotations

import re
from dataclasses import replace

from ...layouts.core.errors import LayoutError, LimitError
from ...layouts.core.wording import quoted, sentence
from ...layouts.syntax.source import numbers, plain
from ..figures.figure import Figure
from . import clicking, designing, matching, pictures
from .lesson import CLICKED, KINDS, Exercise, Step, View
from .measures import MEASURES
from .scene import Scene, Verdict

# A word after a count, as in '32-way conflict'. No word that scales a number, such as kB, is among them.
_UNIT = re.compile(
    r"(?<=\d)\s*%$|(?<=\d)[\s-]*(way|value|element|reg|thread|lane|warp|wave|sector|line|byte|column|col|cta"
    r"|cop|holder|pass|cycle|phase|overlap|clash|percent|time)[a-z -]*$",
    re.IGNORECASE,
)
_ANOTHER_WAY = "<p>It meets every goal, in another way than the lesson's own solution.</p>"


def _parts(step: Step) -> tuple[Exercise, View]:
    if step.exercise is None:
        raise LayoutError(f"the step {quoted(step.title)} has no exercise")
    return step.exercise, step.view or View("")


def question(step: Step, text: str | None = None) -> Figure | None:
    """A step's picture before any answer is given. It has no caption where that would be the answer."""
    exercise, view = step.exercise, step.view
    if view is None:
        return None
    if exercise and exercise.kind == "match":
        return matching.question(exercise, view, text)
    if exercise is None or KINDS[exercise.kind]:
        return pictures.draw(Scene(view, text))
    if exercise.kind in CLICKED:
        return clicking.question(exercise, Scene(view).layout)
    before = exercise.before or ("blank" if exercise.measure else view.show)
    draw = pictures.blank if before == "blank" else pictures.PICTURES[before].build
    return replace(draw(Scene(view)), caption=())


def _predicted(exercise: Exercise, view: View, given: int | str) -> Verdict:
    scene, measure = Scene(view), MEASURES[exercise.measure]
    if given == measure.read(scene):
        return Verdict(True, str(given), "", pictures.draw(scene))
    figure, why = measure.hint(scene)
    return Verdict(False, str(given), why, replace(figure, caption=()))


def _count(step: Step, answer: str) -> Verdict:
    words = _UNIT.sub("", plain(answer).strip().rstrip("."))
    given = numbers(words.replace(",", "") if words[-4:-3] == "," else words, "a whole number")
    if len(given) != 1:
        raise LayoutError(f"{quoted(answer)} is not one whole number")
    return _predicted(*_parts(step), given[0])


def _words(text: str) -> tuple[str, ...]:
    return tuple(plain(text).lower().split())


def _choice(step: Step, answer: str) -> Verdict:
    exercise, view = _parts(step)
    options = {_words(option): option for option in exercise.options}
    chosen, solution = options.get(_words(answer)), options.get(_words(exercise.solution))
    if chosen is None:
        raise LayoutError(f"{quoted(answer)} is not one of the options: {', '.join(exercise.options)}")
    if exercise.measure:
        return _predicted(exercise, view, int(chosen) if chosen.isdecimal() else chosen.lower())
    if chosen != solution:
        return Verdict(False, chosen, "", question(step))
    return Verdict(True, chosen, "", pictures.draw(Scene(view)) if step.view else None)


def judge(step: Step, answer: str) -> Verdict:
    """Raises LayoutError for text that is no answer at all."""
    exercise, view = _parts(step)
    match exercise.kind:
        case "count":
            return _count(step, answer)
        case "choice":
            return _choice(step, answer)
        case "owner":
            return clicking.owner(exercise, Scene(view), answer)
        case "element":
            return clicking.element(exercise, Scene(view), answer)
        case "match":
            return matching.judge(exercise, view, answer)
    return designing.judge(exercise, view, answer)


def verdict_on(step: Step, answer: str) -> Verdict:
    """As `judge`, but an edit that the engine refuses is a wrong try."""
    try:
        return judge(step, answer)
    except LayoutError as error:
        if isinstance(error, LimitError) or not KINDS[_parts(step)[0].kind] or not answer.strip():
            raise
        why = sentence(f"the engine refuses it: {error.problem.rstrip('.')}")
        return Verdict(False, f"refused {''.join(answer.split())}", why, None, str(error))


def mark(step: Step, answer: str) -> tuple[Verdict, str]:
    """The verdict, and the author's advice as HTML. A listed mistake is recognised however it is spelt."""
    exercise, verdict = _parts(step)[0], verdict_on(step, answer)
    if not verdict.right:
        foreseen = (
            say for wrong, say in exercise.mistakes if verdict_on(step, wrong).meaning == verdict.meaning
        )
        return verdict, next(foreseen, exercise.hint)
    is_designed = exercise.kind in ("layout", "memory", "plan")
    if is_designed and verdict.meaning != judge(step, exercise.solution).meaning:
        return verdict, _ANOTHER_WAY  # The explanation is about the author's design.
    return verdict, exercise.explain
