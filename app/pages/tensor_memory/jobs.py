"""What the page computes, in the pool. Each tab has a function from its state to a figure and its words."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from ....layouts.core.errors import LayoutError, plural
from ....layouts.core.memory import Memory
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ....layouts.notations import reading
from ....layouts.notations.document import Document
from ....layouts.notations.tmem import MojoDocument, TmemDocument
from ....layouts.tmem.fields import is_wide
from ....layouts.tmem.geometry import ARCH, AS_CUTE_ON_CPU
from ....layouts.tmem.instruction_descriptor import decode_instruction, readings
from ....layouts.tmem.mojo_parameters import STRUCT, read_parameters
from ....layouts.tmem.mojo_steps import steps
from ....layouts.tmem.plan_text import PlanReader
from ....layouts.tmem.planner import PlanReport, tmem_plan
from ....layouts.tmem.presets import origin_of
from ....layouts.tmem.shared_descriptor import decode_shared
from ...figures.figure import Figure
from ...figures.payload import Drawn, drawn
from ...figures.tmem import access, descriptors, mojo, plan
from .. import markup
from . import editing, reports

State = Mapping[str, Any]
D = TypeVar("D", bound=Document)
_MOST_STEPS = 600  # In a list.


class Answer(NamedTuple):
    """`found` is what a tab's own controls show. It is kept even when there is a problem."""

    tab: str = ""
    found: Mapping[str, Any] = {}
    problem: LayoutError | None = None
    head: str = ""
    details: str = ""
    drawn: Drawn | None = None


class _Shown(NamedTuple):
    figure: Callable[[], Figure]
    head: str
    details: str


def _within(step: int | None, count: int) -> int | None:
    """Typing on may bring a step back, so one that is gone is no mistake."""
    return step if step is not None and step in range(count) else None


def _plan(state: State, found: dict[str, Any]) -> _Shown:
    reader = PlanReader(state["plan"])
    try:
        report = PlanReport(reader.plan())
    finally:
        found |= {
            "rows": reader.tables and list(map(editing.row_of, reader.tables)),
            "mistake": reader.mistake,
        }
    count, origin = report.plan.step_count, origin_of(report.plan)
    found |= {
        "layouts": [str(buffer.placement) for buffer in report.plan.buffers],
        "columns": [placed.column for placed in report.placed],
        "steps": [report.plan.step_name(step) for step in range(min(count, _MOST_STEPS))],
        "preset": origin and (origin[0].name, origin[1]),
        "fixes": [(fix.change, fix.columns, fix.plan.to_toml()) for fix in report.fixes],
    }
    step = _within(state["step"], count)
    return _Shown(
        lambda: plan.plan_figure(report, step=step), reports.plan_head(report), reports.plan_details(report)
    )


def _read(
    query: Query, found: dict[str, Any], kind: type[D], evaluate: Callable[[D, str | None], Any]
) -> Any:
    """Whatever `evaluate` makes of a query in one notation. Its `Reading` goes to the editor."""

    def evaluated(document: Document, pick: str | None) -> Any:
        return evaluate(document, pick) if isinstance(document, kind) else None

    wanted = "a tcgen05.ld, st or mma" if kind.notation == TmemDocument.notation else f"{STRUCT}[…]"
    result = reading.read(query, evaluated)
    if result.notation not in ("", kind.notation) or not query.text.strip():
        result = reading.Reading(problem=LayoutError(f"paste {wanted}, or use the lists above"))
    found["reading"] = result._replace(layout=None)
    if result.problem:
        raise result.problem
    return result.layout


def _access(state: State, found: dict[str, Any]) -> _Shown:
    def evaluate(document: TmemDocument, pick: str | None) -> Any:
        return reading.evaluate(document, pick), document.reading(pick)

    layout, read = _read(state["access"], found, TmemDocument, evaluate)
    placement, transfer = read.placement, read.transfer
    # A copy has none of the cached tables, which need not travel.
    found |= {"placement": placement and replace(placement), "transfer": transfer, "split": read.split}
    registers = len({slot.partition("[")[0] for slot in layout.slots})
    facts = [("threads", layout.threads), ("registers each", registers)] if transfer else []
    if placement:
        finding = access.finding(placement)
    else:
        finding = f"One warp moves {transfer.lanes} lanes × {plural(transfer.columns, 'column')}."
    details = markup.join(
        markup.remarks((), layout.notes * bool(transfer) or read.notes), reports.legal_shapes()
    )
    head = reports.headline(finding, layout.evidence, *facts, problems=layout.warnings)
    return _Shown(lambda: access.access_figure(read), head, details)


def _memory_state(build: Callable[[], Memory], arch: str) -> dict[str, Any] | None:
    """For the page Shared memory, if the tile can be written as text."""
    try:
        memory = build()
        text = memory.to("c")
    except LayoutError:
        return None
    return {"memory": text, "shape": shape_text(memory.shape), "dtype": memory.dtype, "arch": arch}


def _shared_descriptor(state: State, found: dict[str, Any]) -> _Shown:
    descriptor = found["descriptor"] = decode_shared(state["descriptor"])
    found["fields"] = str(reports.fields(descriptor.fields()))
    figure = descriptors.shared_figure(
        descriptor, **{name: state[name] for name in ("rows", "dtype", "major")}
    )
    found["memory"] = _memory_state(
        lambda: descriptor.memory(state["rows"], state["dtype"], state["major"]), descriptor.arch
    )
    finding, *problems, _ = figure.caption
    head = reports.headline(
        finding, descriptor.evidence(state["major"]), ("for", descriptor.arch), problems=problems
    )
    return _Shown(lambda: figure, head, found["fields"])


def _instruction_descriptor(state: State, found: dict[str, Any]) -> _Shown:
    kinds = ", ".join(other.kind for other in readings(state["descriptor"]))
    try:
        descriptor = found["descriptor"] = decode_instruction(state["descriptor"], state["kind"])
    except LayoutError as error:
        raise LayoutError(error.problem + f" It is legal under {kinds}." * bool(kinds)) from None
    opcodes = descriptor.opcodes()
    found |= {"opcodes": [mma.opcode for mma in opcodes], "fields": str(reports.fields(descriptor.fields()))}
    chosen = _within(state["opcode"], len(opcodes)) or 0
    figure = descriptors.idesc_figure(descriptor, opcode=chosen)
    found["layouts"] = [f"{opcodes[chosen].opcode} idesc={descriptor}"]
    types = f"{descriptor.a_dtype} × {descriptor.b_dtype} into {descriptor.d_dtype}"
    finding = f"{descriptor.m}x{descriptor.n}, {types}. {figure.caption[0]}"
    facts = ("legal under kind", kinds or "none")
    return _Shown(
        lambda: figure,
        reports.headline(finding, AS_CUTE_ON_CPU, facts, problems=descriptor.problems),
        found["fields"],
    )


def _descriptors(state: State, found: dict[str, Any]) -> _Shown:
    found["wide"] = is_wide(state["descriptor"])
    return (_shared_descriptor if found["wide"] else _instruction_descriptor)(state, found)


def _mojo(state: State, found: dict[str, Any]) -> _Shown:
    def evaluate(document: MojoDocument, pick: str | None) -> Any:
        found["parameters"] = read_parameters(document.parameters(pick))
        return document.accumulator(pick)

    accumulator, view = _read(state["mojo"], found, MojoDocument, evaluate), state["mojo_view"]
    found["memory"] = _memory_state(lambda: accumulator.b_tile.memory(), ARCH)
    every = steps(accumulator)
    found["steps"] = [f"{number}: {step.call}" for number, step in enumerate(every[:_MOST_STEPS])]
    step = _within(state["mojo_step"], len(every)) if view == "blocks" else None
    hazards = list(accumulator.hazard_texts.values())
    facts = ("hazards", len(hazards))
    head = reports.headline(mojo.finding(accumulator), accumulator.evidence, facts, problems=hazards)
    found["step"] = "" if step is None else str(reports.step_words(every[step]))

    def figure() -> Figure:
        if view == "blocks":
            return mojo.blocks_figure(accumulator, step=step)
        return mojo.holders_figure(accumulator, operand=view)

    return _Shown(figure, head, reports.mojo_details(accumulator))


_TABS = {"plan": _plan, "access": _access, "descriptors": _descriptors, "mojo": _mojo}
TABS = tuple(_TABS)


def _picked(figure: Figure, state: State) -> Figure:
    return figure.picked(state["at"]) if state["at"] else figure


def figure_of(state: State) -> Figure:
    return _picked(_TABS[state["tab"]](state, {}).figure(), state)


def plan_panel(state: State, build: Callable[..., Figure]) -> Figure:
    report = tmem_plan(state["plan"])
    return _picked(build(report, step=_within(state["step"], report.plan.step_count)), state)


def answer(state: State) -> Answer:
    found: dict[str, Any] = {}
    result = Answer(state["tab"], found)
    try:
        shown = _TABS[state["tab"]](state, found)
        result = result._replace(head=str(shown.head), details=str(shown.details))
        return result._replace(drawn=drawn(_picked(shown.figure(), state)))
    except LayoutError as error:
        return result._replace(problem=error, details=result.details or found.get("fields", ""))
