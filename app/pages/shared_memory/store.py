"""The Shared memory page's store, and its examples."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from ....layouts.core.query import Query
from ....layouts.hardware.shared_ops import is_copy
from ...states import ROLES, AccessFields, SharedMemoryState
from ...widgets import markup
from ...widgets.answers import Codes
from ...widgets.gallery import read_gallery
from ...widgets.host import Host
from ...widgets.store import Store
from . import jobs
from .jobs import VIEW_FIELDS, BanksAnswer, BanksPicture

_TARGET = ("mode", "arch", "wave")
# The fields that only one mode reads.
_INPUTS = {
    "tile": ("memory", "shape", "dtype", "axes", *AccessFields.names("write"), *AccessFields.names("read")),
    "addresses": ("addresses", "global_addresses", "address_op", "address_bytes"),
}


@cache
def examples() -> dict[str, dict[str, Any]]:
    """Each example's inputs, by its title."""
    tables = read_gallery("shared_memory")
    return {title: _inputs_of(SharedMemoryState.restore(table)) for title, table in tables.items()}


def _inputs_of(state: SharedMemoryState) -> dict[str, Any]:
    return {name: getattr(state, name) for name in (*_TARGET, *_INPUTS[state.mode])}


class SharedMemoryStore(Store[SharedMemoryState, BanksAnswer]):
    NOT_ASKED, TEXTS = ("tab",), ("addresses", "global_addresses")

    picture: BanksPicture | None
    about_memory: tuple[str, Codes] = ("", ())  # HTML, and the memory in each notation.
    global_memory = ""  # HTML.

    def __init__(self, host: Host) -> None:
        super().__init__(host, SharedMemoryState(), BanksAnswer())
        self._applied: Query | None = None  # The memory that the last fix gave.
        memory = self._while_open("memory", jobs.about_memory)
        counts = self._while_open("global", jobs.global_memory)
        self.derive("about_memory", ["tab", "answer"], memory, lambda error: (markup.problem(error), ()))
        self.derive("global_memory", ["tab", "answer"], counts, markup.problem)

    def job(self) -> Callable[[], BanksAnswer]:
        return partial(jobs.answer, self.state, self.state.memory is self._applied)

    def example_title(self) -> str:
        inputs = _inputs_of(self.state)
        return next((title for title, example in examples().items() if example == inputs), "")

    def change(self, **values: Any) -> None:
        changed = {name for name, value in values.items() if value != getattr(self.state, name)} - {"tab"}
        if changed and changed.isdisjoint(VIEW_FIELDS):
            values["fix"] = None  # Its number was a row in the old input's list of fixes.
        super().change(**values)

    def _while_open(self, tab: str, job: Callable[[SharedMemoryState], Any]) -> Callable[[], Any]:
        return lambda: (
            partial(job, self.state) if (self.state.mode, self.state.tab) == ("tile", tab) else None
        )

    def _without_view(self) -> dict[str, Any]:
        return {name: value for name, value in self.state.stored().items() if name not in VIEW_FIELDS}

    def open_example(self, title: str, **changes: Any) -> None:
        """What only the other mode reads is kept."""
        self.load(self._without_view() | examples()[title] | changes)

    def open_mode(self, mode: str) -> None:
        """A mode that has no input yet opens on an example. The target stays as it is, if one was chosen."""
        state = self._without_view()
        if state.keys() & _INPUTS[mode]:
            self.load(state | {"mode": mode})
            return
        titles = [title for title, example in examples().items() if example["mode"] == mode]
        title = min(titles, key=lambda title: examples()[title]["arch"] != self.state.arch)
        self.open_example(
            title, **{"arch": self.state.arch, "wave": self.state.wave} if self.state.arch else {}
        )

    def open_addresses(self, text: str) -> None:
        """An example's target and width are not those of the visitor's addresses."""
        state = self._without_view()
        if self.example:
            state = {
                name: value for name, value in state.items() if name not in (*_TARGET, *_INPUTS["addresses"])
            }
        self.load(state | {"mode": "addresses", "addresses": text})

    def show_access(self, name: str) -> None:
        self.change(access=name, instruction=None, phase=None)

    def show_step(self, instruction: int | None = None, phase: int | None = None) -> None:
        """Fix the access and instruction in view as choices, since by default the worst is shown."""
        if self.picture:
            shown = self.picture.shown
            chosen = shown.instruction if instruction is None else instruction
            self.change(access=shown.access, instruction=chosen, phase=phase)

    def step(self, by: int) -> None:
        if self.picture and self.picture.instructions:
            count, shown = self.picture.instructions, self.picture.shown
            now = self.state.instruction if self.state.instruction in range(count) else shown.instruction
            self.show_step(((now or 0) + by) % count)

    def apply_fix(self) -> None:
        """The fix's text needs the shape, the type and the axes, which the old memory may have given."""
        answer = self.answer
        if answer.picture and answer.advice.text:
            fixed = Query.of(answer.advice.text)
            tile = {name: answer.tile[name] for name in ("shape", "dtype", "axes")}
            given = [name for name in ROLES if self.state.access_fields(name).query.text.strip()]
            brought = {} if given else answer.queries  # A CuTe kernel's partitions outlive its text.
            self._applied = fixed
            self.change(memory=fixed, fix=None, access=answer.picture.shown.access, **tile, **brought)

    def swap(self) -> None:
        """The write becomes the read, and the read the write."""
        swapped: dict[str, Any] = {}
        for name, other in zip(ROLES, reversed(ROLES), strict=True):
            role = self.state.access_fields(other)
            op = "" if is_copy(role.op) else re.sub(f"^{ROLES[other]}", ROLES[name], role.op)
            swapped |= role._replace(op=op).named(name)
        self.change(**swapped)
