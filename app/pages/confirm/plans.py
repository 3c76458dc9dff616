"""From the page's form to probes. This runs in the pool, and needs no Panel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ....layouts.core import stored
from ....layouts.core.arch import find_arch
from ....layouts.core.errors import LayoutError
from ....layouts.core.layout import Layout
from ....layouts.core.query import Query
from ....layouts.core.stored import Field
from ....layouts.notations.memory.study import Access, AccessError, study
from ....layouts.notations.reading import Reading, read
from ....layouts.probes.own import access_probes, feeding_probes, memory_for, staging_probe
from ....layouts.probes.probe import Probe
from ....layouts.probes.suite import suite

CHECKS = {"suite": "The atlas", "layout": "A layout", "operand": "An operand", "banks": "Banks"}
ROLES = ("A", "B", "D")
ACCESSES = ("write", "read")

FORM = {
    "check": Field("suite", stored.among(tuple(CHECKS))),
    **dict.fromkeys(("words", "instruction", "memory", "fix", "shape", "dtype"), stored.TEXT),
    **dict.fromkeys(("layout", "partner", *ACCESSES), Field(Query(), Query.restore)),
    "role": Field("A", stored.among(ROLES)),
    **dict.fromkeys(("transposed", "paired", "write_transposed", "read_transposed"), stored.FLAG),
    "write_op": Field("st", stored.text),
    "read_op": Field("ld", stored.text),
    "write_bytes": stored.OPTIONAL_INTEGER,
    "read_bytes": stored.OPTIONAL_INTEGER,
}
# The fields that each check reads.
_MEMORY = ("memory", "shape", "dtype")
READS = {
    "suite": ("words",),
    "layout": ("layout", *_MEMORY),
    "operand": ("layout", "instruction", "role", "transposed", "paired", "partner"),
    "banks": (*_MEMORY, "fix", *(name for name in FORM if name.startswith(ACCESSES))),
}


class Plan(NamedTuple):
    """`readings` and `mistakes` are by field. `problem` belongs to no one field."""

    readings: Mapping[str, Reading] = {}
    mistakes: Mapping[str, LayoutError] = {}
    problem: LayoutError | None = None
    names: tuple[str, ...] = ()
    probes: tuple[Probe, ...] = ()
    layout: Layout | None = None  # The user's, where there is one.


class _Shown(Exception):
    """The mistake is shown beside its own field."""


class _Planner:
    def __init__(self, form: Mapping[str, Any], arch: str) -> None:
        self._form, self._arch = form, arch
        self.readings: dict[str, Reading] = {}
        self.mistakes: dict[str, LayoutError] = {}

    def _layouts(self, *fields: str) -> list[Layout]:
        """All are read, so that each editor can mark its own mistake."""
        for field in fields:
            self.readings[field] = read(self._form[field]) if self._form[field].text.strip() else Reading()
        layouts = [self.readings[field].layout for field in fields]
        if any(self.readings[field].problem for field in fields):
            raise _Shown
        if not fields or None in layouts:
            raise LayoutError("Paste a layout first.")
        return [layout for layout in layouts if layout]

    @contextmanager
    def _memory(self, field: str) -> Iterator[dict[str, Any]]:
        """Gives parse_memory's options, and blames the field for what goes wrong."""
        define = dict(pair for name in self.readings for pair in self._form[name].define)
        try:
            yield {name: self._form[name].strip() or None for name in ("shape", "dtype")} | {"define": define}
        except AccessError:
            raise
        except LayoutError as error:
            self.mistakes[field] = error
            raise _Shown from None

    def _staging(self) -> Sequence[Probe]:
        (layout,), text, memory = self._layouts("layout"), self._form["memory"], None
        if text.strip():
            with self._memory("memory") as options:
                memory = memory_for(text, layout, arch=layout.arch, **options)
        return [staging_probe(find_arch(self._arch), layout, memory)]

    def _feeding(self) -> Sequence[Probe]:
        form = self._form
        roles = (form["role"], "B") if form["paired"] and form["role"] != "B" else (form["role"],)
        layouts = self._layouts(*("layout", "partner")[: len(roles)])
        if not form["instruction"].strip():
            raise LayoutError("Name the instruction to feed.")
        layouts[0] = layouts[0].transposed() if form["transposed"] else layouts[0]
        return feeding_probes(
            find_arch(self._arch), form["instruction"], dict(zip(roles, layouts, strict=True))
        )

    def _timing(self) -> Sequence[Probe]:
        form, fixed = self._form, None
        fields = [field for field in ACCESSES if form[field].text.strip()]
        accesses = [
            Access(
                field,
                layout.transposed() if form[f"{field}_transposed"] else layout,
                form[f"{field}_op"],
                form[f"{field}_bytes"],
                field == "read",
            )
            for field, layout in zip(fields, self._layouts(*fields), strict=True)
        ]
        with self._memory("memory") as options:
            now = study(form["memory"].strip() or "row_major", accesses, arch=self._arch, **options)
        if form["fix"].strip():
            with self._memory("fix") as options:
                tile = {"shape": now.memory.shape, "dtype": now.memory.dtype}
                fixed = study(form["fix"], accesses, arch=self._arch, **options | tile)
        return access_probes(find_arch(self._arch), now, fixed)

    def probes(self, seed: int) -> Sequence[Probe]:
        own = {"layout": self._staging, "operand": self._feeding, "banks": self._timing}.get(
            self._form["check"]
        )
        return own() if own else suite(find_arch(self._arch), seed, self._form["words"])


def plan(form: Mapping[str, Any], arch: str, seed: int | None = None) -> Plan:
    """Without a seed, the probes are only named."""
    planner = _Planner(form, arch)
    try:
        probes = tuple(planner.probes(seed or 0))
    except _Shown:
        return Plan(planner.readings, planner.mistakes)
    except LayoutError as error:
        return Plan(planner.readings, planner.mistakes, error)
    layout = planner.readings.get("layout", Reading()).layout
    names = tuple(probe.name for probe in probes)
    return Plan(planner.readings, {}, None, names, () if seed is None else probes, layout)
