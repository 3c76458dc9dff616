"""What a room's answers add up to: the live tally, who is stuck, and the results as CSV."""

from __future__ import annotations

import csv
import io
from typing import Any, NamedTuple

from ..figures.writers.tables import inert_cell
from .course import Course
from .rooms import Rooms

VERSION = 1
_HEADER = "attendee,name,lesson,exercise,tries,solved,solved_at,after_reveal,answer,version"
_SHOWN_MISTAKES = 5
_STUCK_AFTER = 2  # Wrong tries.
_MOST_STUCK = 200


def tally(rooms: Rooms, code: str, lesson: str) -> dict[str, dict[str, Any]]:
    """How many people tried and solved each 'lesson/step', with the commonest mistakes in one lesson."""
    counts = rooms.run(
        "SELECT lesson || '/' || step, count(DISTINCT attendee),"
        " count(DISTINCT CASE WHEN correct THEN attendee END)"
        " FROM answers WHERE room = ? GROUP BY lesson, step",
        code,
    )
    steps = {name: {"tried": tried, "solved": solved, "wrong": []} for name, tried, solved in counts}
    wrong = rooms.run(
        "SELECT lesson || '/' || step, text, count(DISTINCT attendee) AS people, min(id) AS first"
        " FROM answers WHERE room = ? AND lesson = ? AND NOT correct"
        " GROUP BY step, meaning ORDER BY people DESC, first",
        code,
        lesson,
    )
    for name, text, people, _ in wrong:
        if name in steps and len(steps[name]["wrong"]) < _SHOWN_MISTAKES:
            steps[name]["wrong"].append({"text": text, "people": people})
    return steps


def stuck(rooms: Rooms, code: str) -> list[dict[str, Any]]:
    """Who has tried an exercise more than once and not solved it, the latest try first."""
    rows = rooms.run(
        "SELECT attendee, lesson, step, count(*), substr(text, 1, 200), max(id) AS last FROM answers"
        " WHERE room = ? GROUP BY lesson, step, attendee HAVING NOT sum(correct) AND count(*) >= ?"
        " ORDER BY last DESC LIMIT ?",
        *(code, _STUCK_AFTER, _MOST_STUCK),
    ).fetchall()
    names = rooms.names(code)
    return [
        {"name": names[attendee], "lesson": lesson, "step": step, "tries": tries, "text": text}
        for attendee, lesson, step, tries, text, _ in rows
    ]


def first_answers(rooms: Rooms, code: str, lesson: str, step: str) -> tuple[str, ...]:
    """The meaning of each attendee's first try. Later tries have had hints."""
    query = (
        "SELECT meaning, min(id) FROM answers WHERE room = ? AND lesson = ? AND step = ? GROUP BY attendee"
    )
    return tuple(sorted(meaning for meaning, _ in rooms.run(query, code, lesson, step)))


class _Result(NamedTuple):
    """How one attendee did on one exercise."""

    tries: int  # Up to and including the first right answer.
    solved_at: str  # Empty if never.
    after_reveal: bool
    text: str  # The first right answer, or else the last one.


def _results(rooms: Rooms, code: str) -> dict[tuple[int, str, str], _Result]:
    """By attendee, lesson and step."""
    results: dict[tuple[int, str, str], _Result] = {}
    rows = rooms.run(
        "SELECT attendee, lesson, step, text, correct, after_reveal, at FROM answers"
        " WHERE room = ? ORDER BY id",
        code,
    )
    for attendee, lesson, step, text, right, after_reveal, at in rows:
        before = results.get((attendee, lesson, step))
        if before is None or not before.solved_at:
            tries = before.tries + 1 if before else 1
            results[attendee, lesson, step] = _Result(tries, at if right else "", bool(after_reveal), text)
    return results


def to_csv(rooms: Rooms, code: str, course: Course) -> str:
    """A row for each attendee and each exercise that anyone tried."""
    results = _results(rooms, code)
    order = {
        (lesson.id, step.id): (number, place)
        for number, lesson in enumerate(course.lessons)
        for place, step in enumerate(lesson.steps)
    }
    tried = {(lesson, step) for _, lesson, step in results}
    exercises = sorted(tried, key=lambda exercise: (order.get(exercise, (len(order), 0)), exercise))
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(_HEADER.split(","))
    for number, attendee in enumerate(rooms.attendees(code), 1):
        for exercise in exercises:
            outcome: tuple[object, ...] = 0, 0, "", 0, ""
            if result := results.get((attendee.id, *exercise)):
                solved = bool(result.solved_at)
                seen = solved and result.after_reveal
                outcome = result.tries, int(solved), result.solved_at, int(seen), inert_cell(result.text)
            writer.writerow((number, inert_cell(attendee.name), *exercise, *outcome, VERSION))
    return out.getvalue()
