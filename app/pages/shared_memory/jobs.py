"""The page's work, which runs in the pool. Stepping through phases reuses the last few tiles."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ....layouts.analysis.address_text import read_instruction
from ....layouts.analysis.assembly import AccessError
from ....layouts.analysis.banks import Traffic
from ....layouts.analysis.coalescing import coalescing
from ....layouts.analysis.solver.search import Fix
from ....layouts.analysis.tile import SharedTile, in_tile, known_memory, read_tile
from ....layouts.core.access import GlobalMatrix
from ....layouts.core.errors import LayoutError
from ....layouts.core.memory import Memory
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ....layouts.hardware.shared_ops import has_width, is_copy
from ....layouts.notations.memory.reading import listed_memories
from ....layouts.notations.memory.writing import as_code
from ....layouts.notations.reading import Reading, read
from ...figures import banks as figures
from ...figures.banks.grids import Step
from ...figures.banks.state import memory_text
from ...figures.figure import Figure
from ...figures.payload import Drawn, drawn
from ...widgets import markup
from ...widgets.choices import Choices
from ...widgets.typed import whole_number
from . import reports
from .roles import ROLES, Role

_SHORT_TEXT = 200
_PITCH = "a pitch in elements, such as 4096"
_memory_text = lru_cache(2)(memory_text)
Codes = Mapping[str, tuple[str, bool]]  # By notation: the code, or why there is none.


class Inputs(NamedTuple):
    memory: Query
    shape: str
    dtype: str
    arch: str | None
    wave: int | None
    write: Role
    read: Role
    axes: str = ""
    pitch: str = ""
    col_major: bool = False

    @property
    def roles(self) -> dict[str, Role]:
        return {"write": self.write, "read": self.read}


class Addresses(NamedTuple):
    text: str
    op: str
    lane_bytes: int | None
    arch: str | None
    wave: int | None
    global_text: str = ""


class Question(NamedTuple):
    """What to show. A choice that was not made means the worst or best."""

    access: str | None = None
    instruction: int | None = None
    phase: int | None = None
    whole: bool = False
    after: bool = True
    fix: int | None = None
    applied: bool = False  # The memory in use is a fix that was just applied.


class Picture(NamedTuple):
    drawn: Drawn
    question: Question  # With each choice made.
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
    codes: Mapping[str, tuple[str, bool]] = {}
    coded: int | None = 0  # The row whose memory the codes are for.


class Answer(NamedTuple):
    readings: Mapping[str, Reading] = {}  # For the memory and each role.
    problem: LayoutError | None = None
    queries: Mapping[str, Query] = {}  # Each role's layout before any transposing, complete in itself.
    picture: Picture | None = None
    advice: Advice = Advice()
    tile: Mapping[str, str] = {}  # The shape, element type, target and axes that were used.
    timing: dict[str, Any] | None = None  # The state of the Confirm page that times these accesses.
    lacking: Mapping[str, str] = {}
    copies: bool = False  # The write is a cp.async, so it depends on the pitch.


class _Opened(NamedTuple):
    readings: dict[str, Reading]
    queries: dict[str, Query]
    tile: SharedTile | None = None
    problem: LayoutError | None = None


def _read_role(role: Role, inputs: Inputs, memory: Memory | None) -> tuple[Query, Reading]:
    """With the page's target and tile, where it has none of its own."""
    query = role.query
    if not query.arch:
        query = query._replace(arch=inputs.arch, wave=query.wave or inputs.wave)
    reading = read(query)
    query = query._replace(pick=reading.pick)
    if query.operand in ("A", "B", "C") and ("Ref" in reading.operands or not reading.operands):
        query = query._replace(operand=None)  # It was chosen for an earlier text, and waits for the next.
    query = in_tile(query, memory, role.transposed)
    return query, read(query)


def _matrix(inputs: Inputs) -> GlobalMatrix:
    """A pitch that is no number stays text, so that only what needs a pitch refuses it."""
    pitch: Any = inputs.pitch or None
    with suppress(LayoutError):
        pitch = pitch and whole_number(pitch, _PITCH)
    return GlobalMatrix(pitch, inputs.col_major)


@lru_cache(2)
def _open(inputs: Inputs) -> _Opened:
    text, define = dict(inputs.memory.files), dict(inputs.memory.define)
    listed = tuple(listed_memories(text, define, inputs.arch))
    names = [entry.name for entry in listed]
    pick = inputs.memory.pick
    if not (pick and (pick in names or pick.isdigit())):  # A line's number will do, too.
        pick = names[-1] if names[1:] else None
    options: dict[str, Any] = {"shape": inputs.shape or None, "dtype": inputs.dtype or None}
    options |= {"arch": inputs.arch, "define": define, "pick": pick, "axes": inputs.axes}
    readings, queries, requests = {"memory": Reading(listed=listed, pick=pick)}, {}, []
    known = known_memory(text, **options)
    for name, role in inputs.roles.items():
        readings[name] = Reading()
        if role.query.text.strip():
            query, readings[name] = _read_role(role, inputs, known)
            if readings[name].layout:
                queries[name] = query
                try:
                    requests.append(role._replace(query=query).request(name, readings[name]))
                except LayoutError as error:
                    readings[name] = readings[name]._replace(problem=error)
    if problem := next((readings[name].problem for name in ROLES if readings[name].problem), None):
        return _Opened(readings, queries, None, problem)
    try:
        return _Opened(readings, queries, read_tile(text, requests, matrix=_matrix(inputs), **options))
    except AccessError as error:
        readings[error.name] = readings[error.name]._replace(problem=error.error)
        return _Opened(readings, queries, None, error)
    except LayoutError as error:
        readings["memory"] = readings["memory"]._replace(problem=error)
        return _Opened(readings, queries, None, error)


def _tile(inputs: Inputs) -> SharedTile:
    opened = _open(inputs)
    if opened.tile is None:
        raise opened.problem or LayoutError("there is nothing to show")
    return opened.tile


def _step(traffic: Traffic, question: Question, choices: Choices) -> Step:
    instruction = choices.among(
        "instruction", question.instruction, range(len(traffic.addresses)), traffic.worst[0]
    )
    phase = choices.among("phase", question.phase, range(len(traffic.groups(instruction))), None)
    return figures.step_of(traffic, instruction, phase)


def _fixes(found: SharedTile) -> Sequence[Fix]:
    """None where the solver refuses."""
    with suppress(LayoutError):
        return found.fixes if found.outcomes else ()
    return ()


def _is_current(found: SharedTile, fix: Fix) -> bool:
    return bool((fix.memory.offsets == found.memory.offsets).all())


def _builder(
    found: SharedTile, question: Question, choices: Choices
) -> tuple[Callable[[], Figure], Question, Step | None]:
    """Gives the question with only choices that exist."""
    fixes = _fixes(found)
    question = question._replace(fix=choices.among("fix", question.fix, range(len(fixes)), None))
    if not found.counted:
        return partial(figures.memory_figure, found.memory), question._replace(access=None), None
    name = choices.among("access", question.access, found.counted, found.worst)
    access, after = found.counted[name], None
    if question.after and fixes and (found.improves or question.fix is not None):
        fix, index = fixes[question.fix or 0], [one.access.name for one in found.outcomes].index(name)
        after = None if _is_current(found, fix) else fix.accesses[index]
    step = _step(access.traffic, question, choices)
    chosen: dict[str, Any] = {"instruction": step.instruction, "phase": step.phase.number}
    build = partial(figures.conflicts_figure, access, whole=question.whole, after=after, **chosen)
    return build, question._replace(access=name, **chosen), step


def figure(inputs: Inputs | Addresses, question: Question) -> Figure:
    if isinstance(inputs, Addresses):
        return figures.traffic_figure(_traffic(inputs), phase=question.phase)
    return _builder(_tile(inputs), question, Choices())[0]()


def memory_figure(inputs: Inputs) -> Figure:
    return figures.memory_figure(_tile(inputs).memory)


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


def _advice(found: SharedTile, question: Question) -> Advice:
    if not found.outcomes:
        return Advice()
    try:
        rows = tuple(reports.fix_row(fix, _is_current(found, fix)) for fix in found.fixes)
    except LayoutError as error:
        return Advice(markup.problem(error))
    index = question.fix or 0
    fix = found.fixes[index]
    text = "" if _is_current(found, fix) else fix.text
    # Until a row is chosen, the code is that of the memory in use if it was just applied, or is as good.
    now = next((row for row, one in enumerate(found.fixes) if _is_current(found, one)), None)
    as_good = now is not None and found.fixes[now].wavefronts <= fix.wavefronts
    coded = now if question.fix is None and (question.applied or as_good) else index
    shown = None if coded is None else found.fixes[coded]
    memory = found.memory if shown is None or coded == now else shown.memory
    headline = reports.advice(found, fix if question.fix else None)
    remarks = reports.fix_remarks(found, shown, memory)
    return Advice(headline, remarks, rows, index, text, found.improves, _codes(memory), coded)


def answer(inputs: Inputs | Addresses, question: Question) -> Answer:
    if isinstance(inputs, Addresses):
        return _for_addresses(inputs, question)
    readings, queries, found, problem = _open(inputs)
    if found is None:
        return Answer(readings, problem, queries)
    choices = Choices()
    build, shown, step = _builder(found, question, choices)
    picture = Picture(drawn(build()), shown, reports.finding(found), accesses=tuple(found.counted))
    if step and shown.access:
        picture = _stepped(picture, step, found.counted[shown.access].describe(step.instruction))
    tile = {
        "shape": shape_text(found.memory.shape),
        "dtype": found.memory.dtype or "",
        "arch": found.arch or "",
        "axes": found.axes,
    }
    advice, timing = _advice(found, shown), _timing(inputs, found, queries)
    timing = timing and timing | tile | {"fix": advice.text}
    return Answer(readings, None, queries, picture, advice, tile, timing, choices.lacking, bool(found.copies))


def _timing(inputs: Inputs, found: SharedTile, queries: Mapping[str, Query]) -> dict[str, Any] | None:
    """Confirm takes a memory as text that needs no names and no pick."""
    query, listed = inputs.memory, _open(inputs).readings["memory"].listed
    stands_alone = not query.define and len(listed) <= 1 and len(query.text) < _SHORT_TEXT
    memory = query.text if stands_alone else _memory_text(found.memory)
    if not (memory and found.arch and found.counted):
        return None
    state = {"tab": "banks", "memory": memory}
    for access, _, _ in found.outcomes:
        role = inputs.roles[access.name]._replace(query=queries[access.name], op=access.instruction)
        state |= role.state(access.name)
    return state


def _traffic(given: Addresses) -> Traffic:
    lane_bytes = given.lane_bytes if has_width(given.op) else None
    sources = given.global_text if is_copy(given.op) and given.global_text.strip() else None
    return read_instruction(
        given.text, op=given.op, lane_bytes=lane_bytes, arch=given.arch, wave=given.wave, global_text=sources
    )


def _for_addresses(given: Addresses, question: Question) -> Answer:
    traffic, choices = _traffic(given), Choices()
    step = _step(traffic, question, choices)
    question = question._replace(instruction=0, phase=step.phase.number)
    picture = Picture(
        drawn(figure(given, question)), question, reports.traffic_finding(traffic, list(traffic.notes))
    )
    return Answer(picture=_stepped(picture, step, ""), lacking=choices.lacking)


def about_memory(inputs: Inputs) -> tuple[str, Codes]:
    found = _tile(inputs)
    return reports.memory(found), _codes(found.memory)


def global_memory(inputs: Inputs) -> str:
    found, pitch, col_major = _tile(inputs), inputs.pitch, inputs.col_major
    length = found.memory.shape[0 if col_major else -1]
    if pitch:
        length = whole_number(pitch, _PITCH)
    matrix: dict[str, Any] = {"pitch": length, "col_major": col_major, "dtype": found.memory.dtype}
    plain = [one for one, _, _ in found.outcomes if one.name not in found.copies]
    counted = {one.name: coalescing(one.layout, arch=found.arch, **matrix) for one in plain}
    return reports.global_memory(counted, length, found.copies)
