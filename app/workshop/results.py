"""A room's results as CSV: a row for each attendee and each exercise that anyone tried."""

from __future__ import annotations

import csv
import io

from ..figures.writers.tables import inert_cell
from .course import Course
from .rooms import Rooms

VERSION = 1
_HEADER = "attendee,name,lesson,exercise,tries,solved,solved_at,after_reveal,answer,version"


def to_csv(rooms: Rooms, code: str, course: Course) -> str:
    results = {result[:3]: result for result in rooms.results(code)}
    order = {
        (lesson.id, step.id): (number, place)
        for number, lesson in enumerate(course.lessons)
        for place, step in enumerate(lesson.steps)
    }
    tried = {(result.lesson, result.step) for result in results.values()}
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
