"""From the page's form to probes. This runs in the pool, and needs no Panel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ....layouts.analysis.assembly import AccessError
from ....layouts.analysis.tile import read_tile
from ....layouts.core.errors import LayoutError
from ....layouts.core.layout import Layout
from ....layouts.core.names import mentioned
from ....layouts.core.query import Query
from ....layouts.hardware.arch import find_arch
from ....layouts.hardware.instructions.lookup import find
from ....layouts.notations.reading import Reading, read
from ....layouts.probes.probe import Probe
from ....layouts.probes.suite import suite
from ....layouts.probes.user_probes import access_probes, feeding_probes, memory_for, staging_probe
from ...states import ROLES, AccessFields, ConfirmState
from ...widgets.answers import Answer
from ...widgets.typed import access_request

TABS = {"suite": "The suite", "layout": "A layout", "operand": "An operand", "banks": "Banks"}
OPERANDS = ("A", "B", "D")

_TILE = ("shape", "dtype", "axes")
_MEMORY = ("memory", *_TILE)
# The fields that each tab reads.
READS = {
    "suite": ("words",),
    "layout": ("layout", *_MEMORY),
    "operand": ("layout", "instruction", "operand", "transposed", "paired", "partner"),
    "banks": (*_MEMORY, "fix", *AccessFields.names("write"), *AccessFields.names("read")),
}
FORM = frozenset({"tab"}.union(*READS.values()))


def same_check(one: ConfirmState, other: ConfirmState) -> bool:
    """Whether two forms ask for the same, whatever their other tabs hold."""
    return all(getattr(one, name) == getattr(other, name) for name in ("tab", *READS[one.tab]))


def own_layout(form: ConfirmState | None) -> Layout | None:
    """The user's layout as its probe takes it, if the form checks one."""
    if form is None or "layout" not in READS[form.tab]:
        return None
    layout = read(form.layout).layout
    return layout.transposed() if layout and form.tab == "operand" and form.transposed else layout


def state_for(query: Query) -> ConfirmState:
    """The state for a layout that another page hands over. An instruction's name goes to its own probes."""
    try:
        instruction = find(query.text, query.arch, query.wave)
    except LayoutError:
        return ConfirmState(tab="layout", layout=query)
    return ConfirmState(words=instruction.name, arch=instruction.arch)


@dataclass(frozen=True, kw_only=True)
class ProbePlan(Answer[None]):
    """The probes that the form asks for. Its `problem` is one that belongs to no single field."""

    mistakes: Mapping[str, LayoutError] = field(default_factory=dict)  # In the memories' texts, by field.
    names: tuple[str, ...] = ()
    probes: tuple[Probe, ...] = ()


class _FieldMistake(Exception):
    """The mistake is shown beside its own field."""


class _Planner:
    def __init__(self, form: ConfirmState, arch: str) -> None:
        self._form, self._arch = form, arch
        self.readings: dict[str, Reading] = {}
        self.mistakes: dict[str, LayoutError] = {}

    def _layouts(self, *names: str) -> list[Layout]:
        """All are read, so that each editor can mark its own mistake."""
        for name in names:
            query = getattr(self._form, name)
            self.readings[name] = read(query) if query.text.strip() else Reading()
        if any(self.readings[name].problem for name in names):
            raise _FieldMistake
        layouts = [layout for name in names if (layout := self.readings[name].layout)]
        if not names or len(layouts) < len(names):
            raise LayoutError("paste a layout first")
        return layouts

    @contextmanager
    def _memory(self, field: str) -> Iterator[dict[str, Any]]:
        """Gives parse_memory's options, and blames the field for what goes wrong."""
        pairs = (pair for name in self.readings for pair in getattr(self._form, name).define)
        define = dict(mentioned(pairs, getattr(self._form, field)))
        tile: dict[str, Any] = {name: getattr(self._form, name).strip() or None for name in _TILE}
        try:
            yield tile | {"define": define}
        except AccessError:
            raise
        except LayoutError as error:
            self.mistakes[field] = error
            raise _FieldMistake from None

    def _staging(self) -> Sequence[Probe]:
        (layout,), text, memory = self._layouts("layout"), self._form.memory, None
        if text.strip():
            with self._memory("memory") as options:
                memory = memory_for(text, layout, arch=layout.arch, **options)
        return [staging_probe(find_arch(self._arch), layout, memory)]

    def _feeding(self) -> Sequence[Probe]:
        form = self._form
        operands = (form.operand, "B") if form.paired and form.operand != "B" else (form.operand,)
        layouts = self._layouts(*("layout", "partner")[: len(operands)])
        if not form.instruction.strip():
            raise LayoutError("name the instruction to feed")
        layouts[0] = layouts[0].transposed() if form.transposed else layouts[0]
        return feeding_probes(
            find_arch(self._arch), form.instruction, dict(zip(operands, layouts, strict=True))
        )

    def _timing(self) -> Sequence[Probe]:
        form, fixed = self._form, None
        names = [name for name in ROLES if getattr(form, name).text.strip()]
        self._layouts(*names)
        requests = []
        for name in names:
            try:
                requests.append(access_request(name, form.access_fields(name), self.readings[name]))
            except LayoutError as error:
                self.readings[name] = self.readings[name]._replace(problem=error)
                raise _FieldMistake from None
        with self._memory("memory") as options:
            now = read_tile(form.memory.strip() or "row_major", requests, arch=self._arch, **options)
        if form.fix.strip():
            with self._memory("fix") as options:
                fixed = read_tile(form.fix, requests, arch=self._arch, **options | now.options)
        return access_probes(find_arch(self._arch), now, fixed)

    def probes(self, seed: int) -> Sequence[Probe]:
        own = {"layout": self._staging, "operand": self._feeding, "banks": self._timing}.get(self._form.tab)
        return own() if own else suite(find_arch(self._arch), seed, self._form.words)


def plan(form: ConfirmState, arch: str, seed: int | None = None) -> ProbePlan:
    """Without a seed, the probes are only named."""
    planner = _Planner(form, arch)
    try:
        probes = tuple(planner.probes(seed or 0))
    except (_FieldMistake, LayoutError) as error:
        problem = error if isinstance(error, LayoutError) else None
        return ProbePlan(readings=planner.readings, mistakes=planner.mistakes, problem=problem)
    names = tuple(probe.name for probe in probes)
    return ProbePlan(readings=planner.readings, names=names, probes=() if seed is None else probes)
