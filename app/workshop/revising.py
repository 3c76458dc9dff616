"""Bringing a room up to date with lessons that were edited since it last met."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Any

from ...layouts.core.errors import LayoutError
from . import marking
from .course import Course
from .lesson import Lesson, Step
from .rooms import Rooms


def _carry_over_renamed(rooms: Rooms, code: str, lesson: Lesson) -> dict[str, str]:
    """A step that is gone was renamed if another has the very same exercise. Gives new names by old."""
    query = "SELECT DISTINCT step, edition FROM answers WHERE room = ? AND lesson = ?"
    answered = rooms.run(query, code, lesson.id).fetchall()
    names, taken = {step.id for step in lesson.steps}, {name for name, _ in answered}
    unanswered = {step.edition: step.id for step in lesson.exercises if step.id not in taken}
    renamed = {
        old: unanswered[edition] for old, edition in answered if old not in names and edition in unanswered
    }
    for old, new in renamed.items():
        for table in ("answers", "reveals"):
            query = f"UPDATE OR REPLACE {table} SET step = ? WHERE room = ? AND lesson = ? AND step = ?"
            rooms.run(query, new, code, lesson.id, old)
    return renamed


def _judge_again(rooms: Rooms, code: str, lesson: Lesson, step: Step) -> None:
    which = "room = ? AND lesson = ? AND step = ? AND edition != ?"
    exercise = code, lesson.id, step.id, step.edition
    verdicts = []
    for (text,) in rooms.run(f"SELECT DISTINCT text FROM answers WHERE {which}", *exercise).fetchall():
        try:
            verdict = marking.verdict_on(step, text)
            verdicts.append((text, verdict.meaning, verdict.right))
        except LayoutError:  # Such as an option that is no longer offered.
            verdicts.append((text, text, False))
    with rooms.transaction():
        for text, meaning, right in verdicts:
            query = f"UPDATE answers SET meaning = ?, correct = ?, edition = ? WHERE {which} AND text = ?"
            rooms.run(query, meaning, right, step.edition, *exercise, text)


def _mended(place: dict[str, Any], lesson: Lesson, renamed: dict[str, str]) -> dict[str, Any]:
    """The room stays on a renamed step, or else at the same number in its lesson."""
    if place.get("lesson") != lesson.id or any(step.id == place["step"] for step in lesson.steps):
        return place
    names = [step.id for step in lesson.steps]
    name = renamed.get(place["step"], names[min(place.get("number", 0), len(names) - 1)])
    return {"lesson": lesson.id, "step": name, "number": names.index(name)}


def revise(path: Path, code: str, course: Course) -> None:
    """Other rooms in the file stay as they were judged, until they are opened."""
    with closing(Rooms(path)) as rooms:
        place = stored = rooms.stage(code).place
        for lesson in course.lessons:
            with rooms.transaction():
                renamed = _carry_over_renamed(rooms, code, lesson)
            for step in lesson.exercises:
                _judge_again(rooms, code, lesson, step)
            place = _mended(place, lesson, renamed)
            if "back" in place:
                place = place | {"back": _mended(place["back"], lesson, renamed)}
        if place != stored:
            rooms.steer(code, place)
