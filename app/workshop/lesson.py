"""A lesson as plain data: steps of prose, each with at most one view and one exercise."""

from __future__ import annotations

import hashlib
import operator
import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...layouts.core.errors import LayoutError, Location
from ...layouts.core.query import Query
from ...layouts.core.wording import quoted

VERSION = 1

# Each kind of exercise, and the part of the view that its answer is a new text for.
KINDS = {
    "owner": "",
    "element": "",
    "count": "",
    "choice": "",
    "match": "layout",
    "layout": "layout",
    "memory": "memory",
    "plan": "plan",
}
CLICKED = ("owner", "element")  # The kinds that are answered with a click.
LAYOUTS = ("layout", "other", "write", "read")
_SHAPE_LINE = re.compile(r"\s*shape\s*=\s*(\d+(?:\s*[x×]\s*\d+)*)[ \t]*(?=\n)", re.IGNORECASE)
_RELATIONS = {"=": (operator.eq, ""), "<=": (operator.le, "at most "), ">=": (operator.ge, "at least ")}


class Goal(NamedTuple):
    """What a measure of a view should be."""

    measure: str
    relation: str
    wanted: int | str

    def met_by(self, found: int | str) -> bool:
        return type(found) is type(self.wanted) and bool(_RELATIONS[self.relation][0](found, self.wanted))

    @property
    def bound(self) -> str:
        return f"{_RELATIONS[self.relation][1]}{self.wanted}"


class Declared(NamedTuple):
    """A layout that a view declares."""

    query: Query
    op: str = ""  # For one that accesses memory; empty for the default instruction.
    transposed: bool = False
    title: str = ""


@dataclass(frozen=True)
class View:
    show: str
    layout: Declared | None = None
    other: Declared | None = None  # The layout to get from `layout`.
    write: Declared | None = None
    read: Declared | None = None
    memory: str | None = None
    plan: str | None = None
    kernel: str | None = None  # A report of `tilescope check --json`.
    line: int | None = None  # These two choose what is shown of a kernel.
    follow: str | None = None
    pitch: int | None = None  # Elements from one row to the next in global memory.
    shape: str | None = None  # These three describe a memory.
    dtype: str | None = None
    arch: str | None = None
    edit: str = ""  # The part whose text the learner can change.
    colour: str = "warp"
    warp: int | None = None
    thread: int | None = None
    value: int | None = None
    at: tuple[int, ...] | None = None
    expect: tuple[Goal, ...] = ()
    has_exercise: bool = False  # A typed layout that states no tile then takes the exercise's.

    @property
    def text(self) -> str:
        """What the editor starts with."""
        part = getattr(self, self.edit) if self.edit else ""
        return part.query.text if isinstance(part, Declared) else part

    def edited(self, text: str | None) -> View:
        if text is None or not self.edit:
            return self
        part = getattr(self, self.edit)
        if isinstance(part, Declared):
            query = part.query
            if stated := _SHAPE_LINE.match(text):
                query = query._replace(shape="x".join(re.findall(r"\d+", stated[1])))
                text = "\n" * stated[0].count("\n") + text[stated.end() :]
            return replace(self, **{self.edit: part._replace(query=query._replace(files=(("", text),)))})  # type: ignore[arg-type]
        return replace(self, **{self.edit: text})  # type: ignore[arg-type]


@dataclass(frozen=True)
class Exercise:
    """Prose is HTML, in which the author's text is escaped. Answers are text, as a learner types them."""

    kind: str
    ask: str
    solution: str
    hint: str = ""
    explain: str = ""
    also: tuple[str, ...] = ()  # Other right answers, which `lesson check` tries.
    mistakes: tuple[tuple[str, str], ...] = ()  # Wrong answers, each with what to say to it.
    options: tuple[str, ...] = ()
    measure: str = ""
    element: tuple[int, ...] | None = None
    thread: int | None = None
    value: int | None = None
    goal: tuple[Goal, ...] = ()
    any_order: bool = False  # A match need not have the same register order.
    free: tuple[str, ...] = ()  # The keys of a plan's buffers that may change.
    before: str = ""  # The picture that is shown until it is solved.


@dataclass(frozen=True)
class Step:
    id: str
    title: str
    prose: str
    view: View | None = None
    exercise: Exercise | None = None
    # Where things stand in the file: 'view', 'exercise', and their keys, such as 'view.layout'.
    places: dict[str, Location] = field(default_factory=dict, compare=False)
    # For each of those keys, the lines of the named code blocks that it uses.
    code: dict[str, list[list[Location]]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def edition(self) -> str:
        """Changes when the view or the exercise does."""
        return hashlib.sha256(repr((self.view, self.exercise)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Lesson:
    id: str
    title: str
    summary: str
    minutes: int | None
    steps: tuple[Step, ...]

    @property
    def exercises(self) -> list[Step]:
        return [step for step in self.steps if step.exercise]

    def step(self, name: str) -> Step:
        for step in self.steps:
            if step.id == name:
                return step
        raise LayoutError(f"the lesson {quoted(self.title)} has no step {quoted(name)}")
