"""The page's work, which runs in the pool. Stepping through phases reuses the last few studies."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ....layouts.analysis.banks import Traffic
from ....layouts.analysis.coalescing import coalescing
from ....layouts.analysis.solver import Fix
from ....layouts.core.errors import LayoutError
from ....layouts.core.layout import Layout
from ....layouts.core.memory import Memory
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ....layouts.notations.memory.addresses import read_instruction
from ....layouts.notations.memory.reading import listed_memories
from ....layouts.notations.memory.study import Access, AccessError, Study, in_tile, known_shape, study
from ....layouts.notations.memory.writing import as_code
from ....layouts.notations.reading import Reading, parse_query, read
from ....layouts.notations.shapes import read_shape
from ....layouts.notations.source import numbers
from ...figures import banks as figures
from ...figures.banks.grids import Step
from ...figures.banks.state import memory_text
from ...figures.figure import Figure
from ...figures.payload import Drawn, drawn
from .. import markup
from . import reports

ROLES = ("write", "read")
_memory_text = lru_cache(2)(memory_text)
Codes = dict[str, tuple[str, bool]]  # By notation: the code, or why there is none.


class Role(NamedTuple):
    query: Query
    op: str
    lane_bytes: int | None
    transposed: bool


class Inputs(NamedTuple):
    memory: Query
    shape: str
    dtype: str
    arch: str | None
    wave: int | None
    write: Role
    read: Role


class Addresses(NamedTuple):
    text: str
    op: str
    lane_bytes: int | None
    arch: str | None
    wave: int | None


class View(NamedTuple):
    """What to show. A choice that does not exist, like one that was not made, means the worst or best."""

    access: str | None = None
    instruction: int | None = None
    phase: int | None = None
    whole: bool = False
    after: bool = True
    fix: int | None = None


class Picture(NamedTuple):
    drawn: Drawn
    view: View  # With each choice made.
    finding: str  # HTML, as is `step`.
    step: str = ""
    accesses: tuple[str, ...] = ()
    instructions: int = 0
    phases: tuple[int, ...] = ()  # Each one's wavefronts.
    phase_rows: tuple[tuple[object, ...], ...] = ()


class Advice(NamedTuple):
    """The solver's answer. It is all empty if there is no access."""

    headline: str = ""  # HTML, as is `remarks`.
    remarks: str = ""
    rows: tuple[tuple[object, ...], ...] = ()
    chosen: int = 0
    text: str = ""  # The chosen fix as memory text; empty if that is the memory in use.
    improves: bool = False
    codes: Codes | None = None


class Answer(NamedTuple):
    readings: dict[str, Reading] | None = None  # For the memory and each role.
    problem: LayoutError | None = None
    picture: Picture | None = None
    advice: Advice = Advice()
    tile: dict[str, str] | None = None  # The shape, element type and GPU that were used.
    queries: dict[str, Query] | None = None  # Each role's layout, complete in itself.
    ops: dict[str, str] | None = None
    memory: str = ""  # As text that needs no names and no pick.


class _Opened(NamedTuple):
    readings: dict[str, Reading]
    queries: dict[str, Query]
    study: Study | None = None
    problem: LayoutError | None = None


@lru_cache(2)
def _open(inputs: Inputs) -> _Opened:
    text, define = dict(inputs.memory.files), dict(inputs.memory.define)
    listed = tuple(listed_memories(text, define, inputs.arch))
    names = [entry.name for entry in listed]
    pick = inputs.memory.pick if inputs.memory.pick in names else names[-1] if names[1:] else None
    options = {"shape": inputs.shape or None, "dtype": inputs.dtype or None, "arch": inputs.arch}
    options |= {"define": define, "pick": pick}  # type: ignore[dict-item]
    readings, queries, accesses = {"memory": Reading(listed=listed, pick=pick)}, {}, []
    shape = known_shape(text, **options)
    for name, role in zip(ROLES, (inputs.write, inputs.read), strict=True):
        readings[name] = Reading()
        if role.query.text.strip():
            query = role.query if role.query.arch else role.query._replace(arch=inputs.arch, wave=inputs.wave)
            query = query._replace(pick=read(query).pick)
            query = in_tile(query, shape and shape[:: -1 if role.transposed else 1], parse_query)
            readings[name] = reading = read(query)
            if reading.layout is not None:
                try:
                    layout = reading.layout.transposed() if role.transposed else reading.layout
                except LayoutError as error:
                    readings[name] = reading._replace(problem=error)
                    continue
                queries[name] = _turned(layout) if role.transposed else query
                lane_bytes = None if "matrix" in role.op else role.lane_bytes
                accesses.append(Access(name, layout, role.op, lane_bytes, name == "read"))
    if problem := next((readings[name].problem for name in ROLES if readings[name].problem), None):
        return _Opened(readings, queries, None, problem)
    try:
        return _Opened(readings, queries, study(text, accesses, **options))
    except AccessError as error:
        readings[error.name] = readings[error.name]._replace(problem=error.error)
        return _Opened(readings, queries, None, error)
    except LayoutError as error:
        readings["memory"] = readings["memory"]._replace(problem=error)
        return _Opened(readings, queries, None, error)


def _turned(layout: Layout) -> Query:
    """A query cannot transpose, so the transposed layout is written out."""
    for notation in ("cute", "ck", "triton"):
        with suppress(LayoutError):
            return Query.of(layout.to(notation), shape=shape_text(layout.shape), arch=layout.arch)
    return Query()


def _study(inputs: Inputs) -> Study:
    opened = _open(inputs)
    if opened.study is None:
        raise opened.problem or LayoutError("there is nothing to show")
    return opened.study


def _step(traffic: Traffic, view: View) -> Step:
    instruction = view.instruction if view.instruction in range(len(traffic.addresses)) else traffic.worst[0]
    assert instruction is not None
    phase = view.phase if view.phase in range(len(traffic.groups(instruction))) else None
    return figures.step_of(traffic, instruction, phase)


def _fix(found: Study, view: View) -> tuple[int, Fix] | None:
    """The chosen fix, unless the solver has none."""
    with suppress(LayoutError):
        if found.outcomes:
            index = view.fix if view.fix is not None and 0 <= view.fix < len(found.fixes) else 0
            return index, found.fixes[index]
    return None


def _is_current(found: Study, fix: Fix) -> bool:
    return bool((fix.memory.offsets == found.memory.offsets).all())


def _builder(found: Study, view: View) -> tuple[Callable[[], Figure], View, Step | None]:
    if not found.counted:
        return partial(figures.memory_figure, found.memory), view._replace(access=None), None
    name = view.access if view.access in found.counted else found.worst
    assert name is not None
    access, after = found.counted[name], None
    if view.after and (fix := _fix(found, view)) and (found.improves or view.fix is not None):
        index = [one.access.name for one in found.outcomes].index(name)
        after = None if _is_current(found, fix[1]) else fix[1].accesses[index]
    step = _step(access.traffic, view)
    chosen: dict[str, Any] = {"instruction": step.instruction, "phase": step.phase.number}
    build = partial(figures.conflicts_figure, access, whole=view.whole, after=after, **chosen)
    return build, view._replace(access=name, **chosen), step


def figure(inputs: Inputs | Addresses, view: View) -> Figure:
    if isinstance(inputs, Addresses):
        return figures.traffic_figure(_traffic(inputs), phase=view.phase)
    return _builder(_study(inputs), view)[0]()


def memory_figure(inputs: Inputs) -> Figure:
    return figures.memory_figure(_study(inputs).memory)


def _stepped(picture: Picture, step: Step, where: str) -> Picture:
    phases = step.traffic.phases(step.instruction)
    return picture._replace(
        step=reports.step(step.phase, where),
        instructions=len(step.traffic.addresses),
        phases=tuple(phase.cost for phase in phases),
        phase_rows=tuple(map(reports.phase_row, phases)),
    )


@lru_cache(4)
def _codes(memory: Memory) -> Codes:
    return {name: (str(code), isinstance(code, str)) for name, code in as_code(memory).items()}


def _advice(found: Study, view: View) -> Advice:
    if not found.outcomes:
        return Advice()
    try:
        rows = tuple(reports.fix_row(fix, _is_current(found, fix)) for fix in found.fixes)
    except LayoutError as error:
        return Advice(markup.problem(error))
    index, fix = _fix(found, view) or (0, found.fixes[0])
    text = "" if _is_current(found, fix) else fix.text
    headline, remarks = reports.advice(found, fix if view.fix else None), reports.fix_remarks(found, fix)
    return Advice(headline, remarks, rows, index, text, found.improves, _codes(fix.memory))


def answer(inputs: Inputs | Addresses, view: View) -> Answer:
    if isinstance(inputs, Addresses):
        return _for_addresses(inputs, view)
    readings, queries, found, problem = _open(inputs)
    if found is None:
        return Answer(readings, problem)
    build, shown, step = _builder(found, view)
    picture = Picture(drawn(build()), shown, reports.finding(found), accesses=tuple(found.counted))
    if step and shown.access:
        picture = _stepped(picture, step, found.counted[shown.access].describe(step.instruction))
    tile = {
        "shape": shape_text(found.memory.shape),
        "dtype": found.memory.dtype or "",
        "arch": found.arch or "",
    }
    ops = {one.access.name: one.access.op for one in found.outcomes}
    return Answer(
        readings, None, picture, _advice(found, view), tile, queries, ops, _plain_text(inputs.memory, found)
    )


def _plain_text(query: Query, found: Study) -> str:
    stands_alone = not query.define and not query.pick and len(query.files) == 1
    return (None if stands_alone and len(query.text) < 200 else _memory_text(found.memory)) or query.text


def _traffic(given: Addresses) -> Traffic:
    lane_bytes = None if "matrix" in given.op else given.lane_bytes
    return read_instruction(given.text, op=given.op, lane_bytes=lane_bytes, arch=given.arch, wave=given.wave)


def _for_addresses(given: Addresses, view: View) -> Answer:
    try:
        traffic = _traffic(given)
    except LayoutError as error:
        return Answer(problem=error)
    step = _step(traffic, view)
    view = view._replace(instruction=0, phase=step.phase.number)
    picture = Picture(drawn(figure(given, view)), view, reports.traffic_finding(traffic))
    return Answer(picture=_stepped(picture, step, ""))


def about_memory(inputs: Inputs) -> tuple[str, Codes]:
    found = _study(inputs)
    return reports.memory(found), _codes(found.memory)


def global_memory(inputs: Inputs, pitch: str, col_major: bool) -> str:
    found = _study(inputs)
    length = found.memory.shape[0 if col_major else -1]
    given = numbers(pitch, "a pitch in elements, such as 4096") if pitch.strip() else (length,)
    matrix: dict[str, Any] = {
        "pitch": read_shape(given)[0],
        "col_major": col_major,
        "dtype": found.memory.dtype,
    }
    if len(given) > 1:
        raise LayoutError("the pitch is one number, such as 4096")
    counted = {one.name: coalescing(one.layout, arch=found.arch, **matrix) for one, _, _ in found.outcomes}
    return reports.global_memory(counted, given[0])
