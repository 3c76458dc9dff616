"""The page's state, and the answer that follows from it."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, ClassVar

import param

from ....layouts.core import stored
from ....layouts.core.query import Query
from ....layouts.core.stored import Field
from ...figures.assets import STATIC
from ..page import Host, PageStore
from . import jobs
from .jobs import ROLES, Addresses, Answer, Inputs, Role, View

TABS = ("fixes", "phases", "memory", "global")
PLAIN = Query.of("row_major")

_EXAMPLES = STATIC / "shared_memory" / "examples.toml"
_INPUTS = {
    "mode": Field("tile", stored.among(("tile", "addresses"))),
    "memory": Field(PLAIN, Query.restore),
    "shape": stored.TEXT,
    "dtype": stored.TEXT,
    "arch": stored.OPTIONAL_TEXT,
    "wave": stored.OPTIONAL_INTEGER,
    **{role: Field(Query(), Query.restore) for role in ROLES},
    "write_op": Field("st", stored.text),
    "read_op": Field("ld", stored.text),
    **{f"{role}_bytes": stored.OPTIONAL_INTEGER for role in ROLES},
    **{f"{role}_transposed": stored.FLAG for role in ROLES},
    "addresses": stored.TEXT,
    "address_op": Field("ld", stored.text),
    "address_bytes": Field(4, stored.integer),
}
_VIEW = {
    "access": Field(None, stored.optional(stored.among(ROLES))),
    "instruction": stored.OPTIONAL_INTEGER,
    "phase": stored.OPTIONAL_INTEGER,
    "whole": stored.FLAG,
    "after": Field(True, stored.flag),
    "fix": stored.OPTIONAL_INTEGER,
}


@cache
def examples() -> dict[str, dict[str, Any]]:
    return tomllib.loads(_EXAMPLES.read_text(encoding="utf-8"))


class Store(PageStore):
    FIELDS: ClassVar = {
        **_INPUTS,
        **_VIEW,
        "tab": Field("fixes", stored.among(TABS)),
        "pitch": stored.TEXT,
        "col_major": stored.FLAG,
    }

    answer = param.Parameter(Answer(), doc="About the inputs as they are now.")
    picture = param.Parameter(None, doc="The last good one.")
    before_fix = param.Parameter(None, doc="The state that applying a fix replaced.")

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._answers = self.latest(self._answered, lambda error: self._answered(Answer(problem=error)))
        self._asked: tuple[Inputs | Addresses, View] | None = None
        self.param.watch(self._ask, [*_INPUTS, *_VIEW, "revision"])

    @property
    def inputs(self) -> Inputs | Addresses:
        if self.mode == "addresses":
            return Addresses(self.addresses, self.address_op, self.address_bytes, self.arch, self.wave)
        parts = ("", "_op", "_bytes", "_transposed")
        roles = (Role(*(getattr(self, role + part) for part in parts)) for role in ROLES)
        return Inputs(self.memory, self.shape.strip(), self.dtype.strip(), self.arch, self.wave, *roles)

    @property
    def view(self) -> View:
        return View(**{name: getattr(self, name) for name in _VIEW})

    def load(self, given: Mapping[str, Any]) -> None:
        values = stored.restore(_INPUTS, given)
        same = (title for title, known in examples().items() if stored.restore(_INPUTS, known) == values)
        with param.parameterized.batch_call_watchers(self):
            super().load({**given, "example": next(same, "")})
            self.before_fix = None

    def _ask(self, *events: Any) -> None:
        changed = {event.name for event in events}
        if not changed & {"revision", *_VIEW}:
            self.param.update(fix=None)  # It counted among the fixes of other inputs.
        if self._asked != (asked := (self.inputs, self.view)):
            self._asked = asked
            self._answers.run(partial(jobs.answer, *asked))

    def _answered(self, answer: Answer) -> None:
        self.param.update(answer=answer, picture=answer.picture or self.picture)

    def show_access(self, name: str) -> None:
        self.param.update(access=name, instruction=None, phase=None)

    def show_step(self, instruction: int | None = None, phase: int | None = None) -> None:
        """Stay on the access and instruction in view, which may until now have been only the worst."""
        if self.picture:
            shown = self.picture.view
            chosen = shown.instruction if instruction is None else instruction
            self.param.update(access=shown.access, instruction=chosen, phase=phase)

    def step(self, by: int) -> None:
        if self.picture and self.picture.instructions:
            count, shown = self.picture.instructions, self.picture.view
            now = self.instruction if self.instruction in range(count) else shown.instruction
            self.show_step((now + by) % count)

    def apply_fix(self) -> None:
        """The fix's text needs the shape and the element type, which the old memory may have given."""
        answer = self.answer
        if answer.advice.text and answer.tile:
            before, tile = self.snapshot(), {name: answer.tile[name] for name in ("shape", "dtype")}
            memory = Query.of(answer.advice.text)
            self.param.update(
                memory=memory, fix=None, access=self.picture.view.access, before_fix=before, **tile
            )

    def undo_fix(self) -> None:
        if self.before_fix is not None:
            restored = stored.restore(_INPUTS, self.before_fix)
            self.param.update(
                {name: restored[name] for name in ("memory", "shape", "dtype")}, before_fix=None
            )

    def swap(self) -> None:
        """The write becomes the read, and the read the write."""
        swapped: dict[str, Any] = {}
        for role, other in (ROLES, ROLES[::-1]):
            swapped |= {role + part: getattr(self, other + part) for part in ("", "_bytes", "_transposed")}
            op = getattr(self, f"{other}_op")
            swapped[f"{role}_op"] = (
                ("ld" if role == "read" else "st") + op[2:] if op[:2] in ("ld", "st") else op
            )
        self.param.update(swapped)
