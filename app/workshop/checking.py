"""Finding what is broken in a lesson that reads well: every view is drawn, and every answer is tried."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...layouts.core.errors import LayoutError, Location
from ...layouts.core.wording import quoted
from ...layouts.notations.reading import parse
from . import marking, pictures
from .course import Course, load
from .lesson import KINDS, LAYOUTS, Exercise, Lesson, Step, View
from .measures import MEASURES
from .scene import Scene

Trial = tuple[str, Callable[[], object]]  # The lesson's key at which an error is reported, and the check.


def _expectations(view: View) -> None:
    scene = Scene(view)
    for goal in view.expect:
        if not goal.met_by(found := MEASURES[goal.measure].read(scene)):
            raise LayoutError(f"the lesson expects {goal.measure} to be {goal.bound}, but it is {found}")


def _view_trials(view: View) -> Iterator[Trial]:
    scene = Scene(view)
    yield from ((f"view.{name}", partial(scene.part, name)) for name in LAYOUTS if getattr(view, name))
    for name in LAYOUTS:
        if (declared := getattr(view, name)) and (query := declared.query).define:
            # Unlike a scene, `parse` refuses a misspelt name among the defined ones.
            yield f"view.{name}", partial(parse, dict(query.files), **query.options)
    if view.memory is not None:
        yield "view.memory", lambda: (scene.memory, scene.accesses)
    if view.plan is not None:
        yield "view.plan", lambda: scene.report
    if view.kernel is not None:
        yield "view.kernel", lambda: scene.kernel
    yield "view", partial(pictures.draw, scene)
    yield "view.expect", partial(_expectations, view)


def _must_pass(step: Step, exercise: Exercise, answer: str) -> None:
    verdict = marking.judge(step, answer)
    if not verdict.right:
        why = verdict.why or "It is not the solution."
        if exercise.measure and step.view:
            why = f"The engine says {MEASURES[exercise.measure].read(Scene(step.view))}."
        raise LayoutError(f"{quoted(' '.join(answer.split()))} does not pass. {why}")


def _must_fail(step: Step, answer: str, problem: str) -> None:
    if marking.verdict_on(step, answer).right:
        raise LayoutError(problem)


def _exercise_trials(step: Step, exercise: Exercise) -> Iterator[Trial]:
    key = "solution" if exercise.kind == "match" else "element" if exercise.element else "thread"
    yield f"exercise.{key}", partial(marking.question, step)
    yield "exercise.solution", partial(_must_pass, step, exercise, exercise.solution)
    yield from (("exercise.also", partial(_must_pass, step, exercise, answer)) for answer in exercise.also)
    for answer, _ in exercise.mistakes:
        yield "exercise.mistakes", partial(_must_fail, step, answer, f"the mistake {quoted(answer)} is right")
    if KINDS[exercise.kind] and step.view:
        yield "exercise", partial(_must_fail, step, step.view.text, "the view already solves this exercise")


def _in_code_block(step: Step, key: str, within: Location) -> Location | None:
    """Where a place in one of the step's texts stands in the lesson's file, if a code block has it."""
    for lines in step.code.get(key, ()):
        line = lines[within.line - 1] if within.line <= len(lines) else None
        if line and within.text.strip() and line.text.strip() == within.text.strip():
            indent = line.column - (len(within.text) - len(within.text.lstrip()))
            return line._replace(column=within.column + indent, length=within.length)
    return None


def problems(lesson: Lesson) -> Iterator[LayoutError]:
    """The first problem of each step, at its line of the lesson's file."""
    for step in lesson.steps:
        trials = [*_view_trials(step.view)] if step.view else []
        for key, trial in [*trials, *(_exercise_trials(step, step.exercise) if step.exercise else ())]:
            try:
                trial()
            except LayoutError as error:
                if own := error.location and _in_code_block(step, key, error.location):
                    yield LayoutError(error.problem, own)
                else:
                    within = f" (at {quoted(error.location.text.strip())})" if error.location else ""
                    yield LayoutError(
                        error.problem + within, step.places.get(key, step.places[key.split(".")[0]])
                    )
                break


def checked(sources: Sequence[str]) -> Course:
    """The course, unless anything in it is broken. The shipped lessons are checked by the tests instead."""
    course = load(sources)
    for lesson in course.lessons if sources else ():
        for problem in problems(lesson):
            raise problem
    return course
