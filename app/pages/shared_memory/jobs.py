"""The page's work, which runs in the pool. Stepping through phases reuses the last few tiles."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ....layouts.analysis.assembly import AccessError
from ....layouts.analysis.banks import Traffic
from ....layouts.analysis.coalescing import coalescing
from ....layouts.analysis.solver.search import Fix
from ....layouts.analysis.tile import SharedTile, in_tile, known_memory, own_accesses, read_tile
from ....layouts.core.access import GlobalMatrix
from ....layouts.core.errors import LayoutError
from ....layouts.core.memory import Memory
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ....layouts.notations.memory.reading import listed_memories
from ....layouts.notations.memory.writing import NOTATIONS, as_code
from ....layouts.notations.reading import Reading, read
from ...figures import banks as figures
from ...figures.banks.grids import Step
from ...figures.banks.state import memory_text, state_traffic
from ...figures.figure import Figure
from ...figures.payload import Drawn, drawn
from ...figures.thumbnail import thumbnail
from ...states import ROLES, AccessFields, ConfirmState, SharedMemoryState
from ...widgets import markup
from ...widgets.answers import Answer, Choices, Codes
from ...widgets.gallery import Card, read_gallery
from ...widgets.typed import access_request, whole_number
from . import reports

_SHORT_TEXT = 200
_PITCH = "a pitch in elements, such as 4096"
_memory_text = lru_cache(2)(memory_text)


# The fields that choose what is drawn of a tile. None of them changes a count.
VIEW_FIELDS = ("access", "instruction", "phase", "whole", "after", "fix")


class BanksPicture(NamedTuple):
    drawn: Drawn
    shown: SharedMemoryState  # The state, with each choice made.
    finding: str  # HTML, as is `step`.
    step: str = ""
    accesses: tuple[str, ...] = ()
    instructions: int = 0
    phases: tuple[str, ...] = ()  # Each one in a few words.
    phase_rows: tuple[tuple[object, ...], ...] = ()


class Advice(NamedTuple):
    """The solver's answer. It is all empty if there is no access."""

    headline: str = ""  # HTML, as is `remarks`.
    remarks: str = ""
    rows: tuple[tuple[object, ...], ...] = ()
    chosen: int = 0
    text: str = ""  # The chosen fix as memory text; empty if that is the memory in use.
    improves: bool = False
    codes: Codes = ()
    coded: int | None = 0  # The row whose memory the codes are for.


@dataclass(frozen=True, kw_only=True)
class BanksAnswer(Answer[BanksPicture]):
    # Each role's layout before any transposing, complete in itself.
    queries: Mapping[str, Query] = field(default_factory=dict)
    # The shape, element type, target and axes that were used.
    tile: Mapping[str, str] = field(default_factory=dict)
    advice: Advice = field(default_factory=Advice)
    timing: ConfirmState | None = None  # The Confirm page, set to time these accesses on a GPU.
    copies: bool = False  # The write is a cp.async, so it depends on the pitch.


class _Opened(NamedTuple):
    readings: dict[str, Reading]
    queries: dict[str, Query]
    tile: SharedTile | None = None
    problem: LayoutError | None = None


def _read_role(role: AccessFields, state: SharedMemoryState, memory: Memory | None) -> tuple[Query, Reading]:
    """A layout that names no target or tile takes the page's."""
    query = role.query
    if not query.arch:
        query = query._replace(arch=state.arch, wave=query.wave or state.wave)
    reading = read(query)
    query = query._replace(pick=reading.pick)
    if query.operand in ("A", "B", "C") and ("Ref" in reading.operands or not reading.operands):
        query = query._replace(operand=None)  # It was chosen for an earlier text, and waits for the next.
    query = in_tile(query, memory, role.transposed)
    return query, read(query)


def _matrix(state: SharedMemoryState) -> GlobalMatrix:
    """A pitch that is no number stays text, so that only what needs a pitch refuses it."""
    pitch: Any = state.pitch.strip() or None
    with suppress(LayoutError):
        pitch = pitch and whole_number(pitch, _PITCH)
    return GlobalMatrix(pitch, state.col_major)


def _open(state: SharedMemoryState) -> _Opened:
    blank = SharedMemoryState()
    return _open_inputs(replace(state, **{name: getattr(blank, name) for name in (*VIEW_FIELDS, "tab")}))


@lru_cache(2)
def _open_inputs(state: SharedMemoryState) -> _Opened:
    text, define = dict(state.memory.files), dict(state.memory.define)
    listed = tuple(listed_memories(text, define, state.arch))
    names = [entry.name for entry in listed]
    pick = state.memory.pick
    if not (pick and (pick in names or pick.isdigit())):  # A line's number will do, too.
        pick = None
    own: dict[str, list[str]] = {}  # The partitions in the memory's own text, by role.
    if not any(state.access_fields(name).query.text.strip() for name in ROLES):
        tensor, own = own_accesses(state.memory._replace(arch=state.arch))
        pick = tensor if own else pick
    pick = pick or (names[-1] if names[1:] else None)
    options: dict[str, Any] = {"shape": state.shape.strip() or None, "dtype": state.dtype.strip() or None}
    options |= {"arch": state.arch, "define": define, "pick": pick, "axes": state.axes}
    readings, queries, requests = {"memory": Reading(listed=listed, pick=pick)}, {}, []
    known = known_memory(text, **options)
    for name in ROLES:
        role, readings[name] = state.access_fields(name), Reading()
        if name in own:
            role = role._replace(query=state.memory._replace(pick=own[name][0]))
        if role.query.text.strip():
            query, readings[name] = _read_role(role, state, known)
            if readings[name].layout:
                queries[name] = query
                try:
                    requests.append(access_request(name, role._replace(query=query), readings[name]))
                except LayoutError as error:
                    readings[name] = readings[name]._replace(problem=error)
    for name in own:  # The memory may be picked by one of its partitions.
        picked = (entry for entry in readings[name].listed if entry.name == state.memory.pick != pick)
        readings["memory"] = readings["memory"]._replace(listed=tuple(dict.fromkeys((*listed, *picked))))
    if problem := next((readings[name].problem for name in ROLES if readings[name].problem), None):
        return _Opened(readings, queries, None, problem)
    try:
        return _Opened(readings, queries, read_tile(text, requests, matrix=_matrix(state), **options))
    except AccessError as error:
        readings[error.name] = readings[error.name]._replace(problem=error.error)
        return _Opened(readings, queries, None, error)
    except LayoutError as error:
        readings["memory"] = readings["memory"]._replace(problem=error)
        return _Opened(readings, queries, None, error)


def _tile(state: SharedMemoryState) -> SharedTile:
    opened = _open(state)
    if opened.tile is None:
        raise opened.problem or LayoutError("there is nothing to show")
    return opened.tile


def _step(traffic: Traffic, state: SharedMemoryState, choices: Choices) -> Step:
    instruction = choices.among(
        "instruction", state.instruction, range(len(traffic.addresses)), traffic.worst[0]
    )
    phase = choices.among("phase", state.phase, range(len(traffic.groups(instruction))), None)
    return figures.step_of(traffic, instruction, phase)


def _fixes(found: SharedTile) -> Sequence[Fix]:
    """There are no fixes where the solver refuses."""
    with suppress(LayoutError):
        return found.fixes if found.outcomes else ()
    return ()


def _is_current(found: SharedTile, fix: Fix) -> bool:
    return bool((fix.memory.offsets == found.memory.offsets).all())


def _builder(
    found: SharedTile, state: SharedMemoryState, choices: Choices
) -> tuple[Callable[[], Figure], SharedMemoryState, Step | None]:
    """What builds the figure, the state with only choices that exist, and the step in view."""
    fixes = _fixes(found)
    state = replace(state, fix=choices.among("fix", state.fix, range(len(fixes)), None))
    if not found.counted:
        return partial(figures.memory_figure, found.memory), replace(state, access=None), None
    name = choices.among("access", state.access, found.counted, found.worst)
    access, after = found.counted[name], None
    if state.after and fixes and (found.improves or state.fix is not None):
        fix, index = fixes[state.fix or 0], [one.access.name for one in found.outcomes].index(name)
        after = None if _is_current(found, fix) else fix.accesses[index]
    step = _step(access.traffic, state, choices)
    chosen: dict[str, Any] = {"instruction": step.instruction, "phase": step.phase.number}
    build = partial(figures.conflicts_figure, access, whole=state.whole, after=after, **chosen)
    return build, replace(state, access=name, **chosen), step


def figure(state: SharedMemoryState) -> Figure:
    if state.mode == "addresses":
        return figures.traffic_figure(state_traffic(state), phase=state.phase)
    return _builder(_tile(state), state, Choices())[0]()


def cards() -> list[Card]:
    """The examples. Where there is a fix, a thumbnail has the banks before and after it."""
    found = []
    for title, fields in read_gallery("shared_memory").items():
        state = SharedMemoryState.restore(fields)
        whole = figure(state)
        shown = whole.only(["banks", "banks-after"]) if "banks-after" in whole.panels else whole
        found.append(Card(title, "A tile" if state.mode == "tile" else "Addresses", thumbnail(shown)))
    return found


def memory_figure(state: SharedMemoryState) -> Figure:
    return figures.memory_figure(_tile(state).memory)


def _stepped(picture: BanksPicture, step: Step, where: str) -> BanksPicture:
    phases = step.traffic.phases(step.instruction)
    return picture._replace(
        step=reports.step(step.phase, where),
        instructions=len(step.traffic.addresses),
        phases=tuple(map(reports.phase_title, phases)),
        phase_rows=tuple(map(reports.phase_row, phases)),
    )


@lru_cache(4)
def _codes(memory: Memory) -> Codes:
    """The memory in each notation, the shortest first."""
    codes, order = as_code(memory), ("c", "cute", "triton", "ck")
    return tuple((NOTATIONS[name], str(codes[name]), isinstance(codes[name], str)) for name in order)


def _advice(found: SharedTile, state: SharedMemoryState, applied: bool) -> Advice:
    if not found.outcomes:
        return Advice()
    try:
        rows = tuple(reports.fix_row(fix, _is_current(found, fix)) for fix in found.fixes)
    except LayoutError as error:
        return Advice(markup.problem(error))
    index = state.fix or 0
    fix = found.fixes[index]
    text = "" if _is_current(found, fix) else fix.text
    # Until a row is chosen, the code is that of the memory in use if it was just applied, or is as good.
    now = next((row for row, one in enumerate(found.fixes) if _is_current(found, one)), None)
    as_good = now is not None and found.fixes[now].wavefronts <= fix.wavefronts
    coded = now if state.fix is None and (applied or as_good) else index
    shown = None if coded is None else found.fixes[coded]
    memory = found.memory if shown is None or coded == now else shown.memory
    headline = reports.advice(found, fix if state.fix else None)
    remarks = reports.fix_remarks(found, shown, memory)
    return Advice(headline, remarks, rows, index, text, found.improves, _codes(memory), coded)


def answer(state: SharedMemoryState, applied: bool = False) -> BanksAnswer:
    """`applied` says that the memory in use is a fix that was just applied."""
    if state.mode == "addresses":
        return _for_addresses(state)
    readings, queries, found, problem = _open(state)
    if found is None:
        return BanksAnswer(readings=readings, problem=problem, queries=queries)
    choices = Choices()
    build, shown, step = _builder(found, state, choices)
    picture = BanksPicture(drawn(build()), shown, reports.finding(found), accesses=tuple(found.counted))
    if step and shown.access:
        picture = _stepped(picture, step, found.counted[shown.access].describe(step.instruction))
    shape, dtype = shape_text(found.memory.shape), found.memory.dtype or ""
    tile = {"shape": shape, "dtype": dtype, "arch": found.arch or "", "axes": found.axes}
    advice = _advice(found, shown, applied)
    return BanksAnswer(
        picture=picture,
        readings=readings,
        lacking=choices.lacking,
        queries=queries,
        tile=tile,
        advice=advice,
        timing=_timing(state, found, queries, tile | {"fix": advice.text}),
        copies=bool(found.copies),
    )


def _timing(
    state: SharedMemoryState, found: SharedTile, queries: Mapping[str, Query], texts: Mapping[str, str]
) -> ConfirmState | None:
    """Confirm takes a memory as text that needs no names and no pick."""
    query, listed = state.memory, _open(state).readings["memory"].listed
    stands_alone = not query.define and len(listed) <= 1 and len(query.text) < _SHORT_TEXT
    memory = query.text if stands_alone else _memory_text(found.memory)
    if not (memory and found.arch and found.counted):
        return None
    fields: dict[str, Any] = {"tab": "banks", "memory": memory, **texts}
    for access, _, _ in found.outcomes:
        role = state.access_fields(access.name)._replace(query=queries[access.name], op=access.instruction)
        fields |= role.named(access.name)
    return ConfirmState(**fields)


def _for_addresses(state: SharedMemoryState) -> BanksAnswer:
    traffic, choices = state_traffic(state), Choices()
    step = _step(traffic, state, choices)
    shown = replace(state, instruction=0, phase=step.phase.number)
    picture = BanksPicture(drawn(figure(shown)), shown, reports.traffic_finding(traffic, list(traffic.notes)))
    return BanksAnswer(picture=_stepped(picture, step, ""), lacking=choices.lacking)


def about_memory(state: SharedMemoryState) -> tuple[str, Codes]:
    found = _tile(state)
    return reports.memory(found), _codes(found.memory)


def global_memory(state: SharedMemoryState) -> str:
    found, typed, col_major = _tile(state), state.pitch.strip(), state.col_major
    pitch = whole_number(typed, _PITCH) if typed else found.memory.shape[0 if col_major else -1]
    matrix: dict[str, Any] = {"pitch": pitch, "col_major": col_major, "dtype": found.memory.dtype}
    plain = [one for one, _, _ in found.outcomes if one.name not in found.copies]
    counted = {one.name: coalescing(one.layout, arch=found.arch, **matrix) for one in plain}
    return reports.global_memory(counted, pitch, found.copies)
