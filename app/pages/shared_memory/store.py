"""The page's state, and the answer that follows from it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple

import param

from ....layouts.core import stored
from ....layouts.core.query import Query
from ....layouts.core.stored import Field
from ....layouts.hardware.shared_ops import is_copy
from ...figures.assets import STATIC
from ...widgets.choices import Arrival
from ...widgets.page import Host, PageStore
from . import jobs, roles
from .jobs import Addresses, Answer, Inputs, Question
from .roles import ROLES, Role

TABS = ("fixes", "phases", "memory", "global")

_EXAMPLES = STATIC / "shared_memory" / "examples.toml"
_MODES = {
    "tile": {
        "memory": Field(Query.of("row_major"), Query.restore),
        "shape": stored.TEXT,
        "dtype": stored.TEXT,
        "axes": stored.TEXT,
        **roles.FIELDS,
    },
    "addresses": {
        "addresses": stored.TEXT,
        "global_addresses": stored.TEXT,
        "address_op": Field("ld", stored.text),
        "address_bytes": Field(4, stored.integer),
    },
}
_COMMON = {
    "mode": Field("tile", stored.among(tuple(_MODES))),
    "arch": stored.OPTIONAL_TEXT,
    "wave": stored.OPTIONAL_INTEGER,
}
_INPUTS = _COMMON | _MODES["tile"] | _MODES["addresses"]
_MATRIX = {"pitch": stored.TEXT, "col_major": stored.FLAG}
_QUESTION = {
    "access": Field(None, stored.optional(stored.among(tuple(ROLES)))),
    "instruction": stored.OPTIONAL_INTEGER,
    "phase": stored.OPTIONAL_INTEGER,
    "whole": stored.FLAG,
    "after": Field(True, stored.flag),
    "fix": stored.OPTIONAL_INTEGER,
}


def _reads(mode: str) -> list[str]:
    return [*_COMMON, *_MODES[mode]]


@cache
def examples() -> dict[str, dict[str, Any]]:
    """Each example's inputs, by its title."""
    tables = tomllib.loads(_EXAMPLES.read_text(encoding="utf-8"))
    return {title: stored.restore(_INPUTS, table) for title, table in tables.items()}


class Undo(NamedTuple):
    fixed: Query
    before: dict[str, Any]  # The fields that the fix replaced.


class Store(PageStore):
    FIELDS: ClassVar = {
        **_INPUTS,
        **_QUESTION,
        "tab": Field("fixes", stored.among(TABS)),
        **_MATRIX,
    }

    answer = param.Parameter(Answer(), doc="About the inputs as they are now.")
    picture = param.Parameter(None, doc="The last good one.")
    undo = param.Parameter(None, doc="While the memory is as a fix left it.")

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._arrival = Arrival(self)
        self._answers = self.latest(self._answered, lambda error: self._answered(Answer(problem=error)))
        self._asked: tuple[Inputs | Addresses, Question, int] | None = None
        self.param.watch(self._changed, [*_INPUTS, *_MATRIX, *_QUESTION, "revision"])

    def role(self, name: str) -> Role:
        return Role.of(name, self.param.values())

    @property
    def inputs(self) -> Inputs | Addresses:
        if self.mode == "addresses":
            return Addresses(
                self.addresses,
                self.address_op,
                self.address_bytes,
                self.arch,
                self.wave,
                self.global_addresses,
            )
        tile = self.shape.strip(), self.dtype.strip(), self.arch, self.wave
        matrix = self.pitch.strip(), self.col_major
        return Inputs(self.memory, *tile, self.role("write"), self.role("read"), self.axes, *matrix)

    @property
    def question(self) -> Question:
        return Question(**{name: getattr(self, name) for name in _QUESTION}, applied=self.undo is not None)

    def _changed(self, *events: Any) -> None:
        changed = {event.name for event in events}
        self.example = next((title for title, known in examples().items() if self._is_open(known)), "")
        if "revision" in changed or (self.undo and self.undo.fixed != self.memory):
            self.undo = None
        if not changed & {"revision", *_QUESTION}:
            self.fix = None  # It counted among the fixes of other inputs.
        if self._asked != (asked := (self.inputs, self.question, self.revision)):
            self._asked = asked
            self._answers.run(partial(jobs.answer, self.inputs, self.question))

    def _answered(self, answer: Answer) -> None:
        last_good = None if self._arrival.unanswered else self.picture
        self.param.update(answer=answer, picture=answer.picture or last_good)
        if answer.picture:
            self._arrival.answered(answer.lacking)

    def _is_open(self, example: Mapping[str, Any]) -> bool:
        return all(example[name] == getattr(self, name) for name in _reads(self.mode))

    def _without_question(self) -> dict[str, Any]:
        return {name: value for name, value in self.snapshot().items() if name not in _QUESTION}

    def open_example(self, title: str, **changes: Any) -> None:
        """What only the other mode reads is kept."""
        example = examples()[title]
        self.load(
            self._without_question() | {name: example[name] for name in _reads(example["mode"])} | changes
        )

    def open_mode(self, mode: str) -> None:
        """One that has no input yet opens on an example. The target stays as it is, if one was chosen."""
        state = self._without_question()
        if state.keys() & _MODES[mode]:
            self.load(state | {"mode": mode})
            return
        titles = [title for title, example in examples().items() if example["mode"] == mode]
        title = min(titles, key=lambda title: examples()[title]["arch"] != self.arch)
        self.open_example(title, **{"arch": self.arch, "wave": self.wave} if self.arch else {})

    def show_access(self, name: str) -> None:
        self.param.update(access=name, instruction=None, phase=None)

    def show_step(self, instruction: int | None = None, phase: int | None = None) -> None:
        """Stay on the access and instruction in view, which may until now have been only the worst."""
        if self.picture:
            shown = self.picture.question
            chosen = shown.instruction if instruction is None else instruction
            self.param.update(access=shown.access, instruction=chosen, phase=phase)

    def step(self, by: int) -> None:
        if self.picture and self.picture.instructions:
            count, shown = self.picture.instructions, self.picture.question
            now = self.instruction if self.instruction in range(count) else shown.instruction
            self.show_step((now + by) % count)

    def apply_fix(self) -> None:
        """The fix's text needs the shape, the type and the axes, which the old memory may have given."""
        answer = self.answer
        if answer.advice.text:
            fixed, tile = (
                Query.of(answer.advice.text),
                {name: answer.tile[name] for name in ("shape", "dtype", "axes")},
            )
            undo = Undo(fixed, {name: getattr(self, name) for name in ("memory", *tile)})
            self.param.update(memory=fixed, fix=None, access=self.picture.question.access, undo=undo, **tile)

    def undo_fix(self) -> None:
        if self.undo:
            self.param.update(self.undo.before)

    def swap(self) -> None:
        """The write becomes the read, and the read the write."""
        swapped: dict[str, Any] = {}
        for name, other in zip(ROLES, reversed(ROLES), strict=True):
            role = self.role(other)
            op = "" if is_copy(role.op) else re.sub(f"^{ROLES[other]}", ROLES[name], role.op)
            swapped |= role._replace(op=op).state(name)
        self.param.update(swapped)
