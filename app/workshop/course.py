"""A course: the lessons of one or more folders, in the order of their file names."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import quoted
from ..figures.assets import STATIC
from .blocks import suggestion
from .lesson import Lesson
from .reading import LESSON_BYTES, read_lesson

SHIPPED = STATIC / "lessons"


@dataclass(frozen=True)
class Course:
    lessons: tuple[Lesson, ...]

    def lesson(self, name: str) -> Lesson:
        for lesson in self.lessons:
            if lesson.id == name:
                return lesson
        names = [lesson.id for lesson in self.lessons]
        raise LayoutError(f"there is no lesson {quoted(name)}; {suggestion(name, names)}")

    def edition(self) -> str:
        """Changes when any lesson does."""
        return hashlib.sha256(repr(self.lessons).encode()).hexdigest()[:12]

    def outline(self) -> list[dict[str, Any]]:
        """Titles only, so it gives no answer away."""
        return [
            {
                "id": lesson.id,
                "title": lesson.title,
                "summary": lesson.summary,
                "minutes": lesson.minutes,
                "steps": [{"id": s.id, "title": s.title, "exercise": bool(s.exercise)} for s in lesson.steps],
            }
            for lesson in self.lessons
        ]


def _in_order(path: Path) -> list[str]:
    """So that 2-x.md comes before 10-y.md."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name.lower())]


def _files(source: str) -> list[Path]:
    """`source` is a folder, a file, a shipped lesson's name, or 'shipped' for them all."""
    path = SHIPPED if source == "shipped" else Path(source)
    try:
        if path.is_dir():
            found = [file for file in path.iterdir() if file.suffix.lower() == ".md" and file.name[0] != "."]
            if lessons := [file for file in found if file.stem.lower() != "readme"]:
                return sorted(lessons, key=_in_order)
            raise LayoutError(f"the folder {source} holds no lessons; a lesson is a .md file")
        if path.exists():
            return [path]
    except OSError as error:
        raise LayoutError(f"cannot read {source}: {error.strerror}") from None
    named = {file.stem.partition("-")[2]: file for file in _files("shipped")}
    if source.lower() not in named:
        raise LayoutError(f"there is no file, folder or lesson {quoted(source)}; {suggestion(source, named)}")
    return [named[source.lower()]]


def read_all(sources: Sequence[str]) -> Iterator[tuple[Lesson | None, list[LayoutError]]]:
    """Each file's lesson, as far as it can be read, with its problems. With no sources, the shipped ones."""
    seen: dict[str, Path] = {}
    for path in [file for source in sources or ["shipped"] for file in _files(source)]:
        try:
            with path.open("rb") as file:
                lesson, problems = read_lesson(file.read(LESSON_BYTES + 1), str(path), path.parent)
        except OSError as error:
            lesson, problems = None, [LayoutError(f"cannot read {path}: {error.strerror}")]
        if lesson and seen.setdefault(lesson.id, path) is not path:
            problems.append(LayoutError(f"{seen[lesson.id]} and {path} are both '{lesson.id}'; rename one"))
        yield lesson, problems


def load(sources: Sequence[str]) -> Course:
    """Raises the first problem that reading finds."""
    lessons = []
    for lesson, problems in read_all(sources):
        if problems or lesson is None:
            raise problems[0]
        lessons.append(lesson)
    return Course(tuple(lessons))


@cache
def shipped() -> Course:
    return load([])
