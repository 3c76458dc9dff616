"""What the page computes, in the pool. Each tab has a function from its state to a figure and its words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from ....layouts.analysis.tmem.plan import Plan
from ....layouts.analysis.tmem.plan_text import PlanReader, read_plan
from ....layouts.analysis.tmem.planner import PlanReport
from ....layouts.analysis.tmem.presets import Value, origin_of
from ....layouts.core.errors import LayoutError
from ....layouts.core.memory import Memory
from ....layouts.core.query import Query
from ....layouts.core.wording import plural, shape_text
from ....layouts.hardware.tmem.fields import is_wide
from ....layouts.hardware.tmem.geometry import ARCH, AS_CUTE_ON_CPU
from ....layouts.hardware.tmem.instruction_descriptor import (
    InstructionDescriptor,
    decode_instruction,
    readings,
)
from ....layouts.hardware.tmem.placement import Placement
from ....layouts.hardware.tmem.shared_descriptor import SharedDescriptor, decode_shared
from ....layouts.hardware.tmem.transfer import Transfer
from ....layouts.notations.document import Document
from ....layouts.notations.mojo.document import MojoDocument
from ....layouts.notations.mojo.parameters import STRUCT, Parameters, read_parameters
from ....layouts.notations.mojo.steps import steps
from ....layouts.notations.reading import Reading, evaluate, read
from ....layouts.notations.tmem.document import TmemDocument
from ....layouts.notations.triton.reader import TritonDocument
from ...figures.figure import Figure
from ...figures.payload import Drawn, drawn
from ...figures.tmem import access, descriptors, mojo, plan
from ...states import SharedMemoryState, TensorMemoryState
from ...widgets import markup
from ...widgets.answers import Answer, Choices
from . import editing, reports

D = TypeVar("D", bound=Document)
_MOST_STEPS = 600  # That a list offers.
_TABLE_WANTS = {  # For a cell that the table could not turn into numbers.
    "live": "live takes steps, such as 0-2, 5; leave it empty for always",
    "shape": "shape takes two numbers, such as 128x64",
    "mma_shape": "mma_shape takes two numbers, such as 128x64",
}


@dataclass
class FormValues:
    """What the tabs' own controls show. A tab fills in its part as far as it gets, even with a problem."""

    reading: Reading | None = None
    offers: Sequence[str] = ()  # Layouts as text: a plan's buffers, or a descriptor's MMA.
    steps: Sequence[str] | None = None
    memory: SharedMemoryState | None = None  # It shows the operand's tile.
    # Of a plan.
    rows: Sequence[editing.Row] | None = None
    mistake: tuple[int, str] | None = None  # The row and key.
    heading: tuple[str, tuple[str, ...]] | None = None  # The title, and the steps' names.
    columns: Sequence[int] = ()
    arch: str | None = None
    preset: tuple[str, dict[str, Value]] | None = None
    fixes: Sequence[tuple[str, int, Plan]] = ()  # The change, its columns, and its plan.
    # Of a load or store.
    access: tuple[Placement | None, Transfer | None, str] | None = None  # The last is the split.
    matrix: tuple[int, ...] = ()  # Its shape.
    # Of a descriptor.
    is_shared: bool | None = None
    descriptor: InstructionDescriptor | SharedDescriptor | None = None
    opcodes: Sequence[str] = ()
    fields: str = ""  # HTML, as is `step`.
    # Of Mojo's accumulator.
    parameters: Parameters | None = None
    step: str = ""


class TmemPicture(NamedTuple):
    head: str  # HTML, as is `details`.
    details: str
    drawn: Drawn | None = None  # None where an input can be described but not drawn.


@dataclass(frozen=True, kw_only=True)
class TmemAnswer(Answer[TmemPicture]):
    form: FormValues = field(default_factory=FormValues)


class _Shown(NamedTuple):
    figure: Callable[[], Figure]
    head: str
    details: str


def _in_table_words(error: LayoutError, reader: PlanReader) -> LayoutError:
    """The reader speaks of lines and brackets, which the table does not show."""
    if reader.tables == []:
        return LayoutError("the plan has no buffers yet; add one, or choose a preset")
    if reader.tables is None or reader.mistake is None:
        return error
    row, key = reader.mistake
    cells = editing.row_of(reader.tables[row])
    is_text = any(
        name.lower() == key and isinstance(value, str) for name, value in reader.tables[row].items()
    )
    words = _TABLE_WANTS.get(key) if is_text else None
    return LayoutError(f"{cells.get('name') or f'row {row + 1}'}: {words or error.problem}")


def _plan(state: TensorMemoryState, form: FormValues, choices: Choices) -> _Shown:
    reader = PlanReader(state.plan)
    try:
        report = PlanReport(editing.disowned(reader.plan()))
    except LayoutError as error:
        raise _in_table_words(error, reader) if state.editor == "table" else error from None
    finally:
        form.rows, form.mistake = reader.tables and list(map(editing.row_of, reader.tables)), reader.mistake
        form.heading = (reader.top.title, reader.top.steps) if reader.top else None
    form.heading = report.plan.title, report.plan.steps
    count, origin = report.plan.step_count, origin_of(report.plan)
    step = choices.among("step", state.step, range(count), None)
    form.offers = [str(buffer.placement) for buffer in report.plan.buffers]
    form.columns = [placed.column for placed in report.placed]
    form.steps = [report.plan.step_name(number) for number in range(min(count, _MOST_STEPS))]
    form.arch = report.arch
    form.preset = origin and (origin[0].name, origin[1])
    form.fixes = [(fix.change, fix.columns, fix.plan) for fix in report.fixes]
    return _Shown(
        lambda: plan.plan_figure(report, step=step), reports.plan_head(report), reports.plan_details(report)
    )


def _read(
    query: Query,
    form: FormValues,
    kinds: tuple[type[D], ...],
    wanted: str,
    make: Callable[[D, str | None], Any],
) -> Any:
    """Evaluate a query of some notations with `make`. Its `Reading` goes to the editor."""

    def evaluated(document: Document, pick: str | None) -> Any:
        return make(document, pick) if isinstance(document, kinds) else None

    result = read(query, evaluated)
    if result.notation not in ("", *(kind.notation for kind in kinds)) or not query.text.strip():
        result = Reading(problem=LayoutError(f"paste {wanted}, or use the lists above"))
    form.reading = result._replace(layout=None)
    if result.problem:
        raise result.problem
    return result.layout


def _access(state: TensorMemoryState, form: FormValues, choices: Choices) -> _Shown:
    def make(document: TmemDocument | TritonDocument, pick: str | None) -> Any:
        return evaluate(document, pick), document.reading(pick)

    wanted = "a tcgen05.ld, st or mma, or Triton's encoding of tensor memory"
    kinds: tuple[type[TmemDocument | TritonDocument], ...] = TmemDocument, TritonDocument
    layout, use = _read(state.access, form, kinds, wanted, make)
    placement, transfer = use.placement, use.transfer
    # A copy leaves the placement's cached tables behind, so they are not sent from the worker.
    form.access = placement and replace(placement), transfer, use.split
    form.matrix = layout.shape
    registers = len({slot.partition("[")[0] for slot in layout.slots})
    facts = [("threads", layout.threads), ("registers each", registers)] if transfer else []
    if placement:
        finding = access.finding(placement)
    else:
        finding = f"One warp moves {transfer.lanes} lanes × {plural(transfer.columns, 'column')}."
    details = markup.join(
        markup.remarks((), layout.notes if transfer and layout.notes else use.notes), reports.legal_shapes()
    )
    head = reports.headline(finding, layout.evidence, *facts, problems=layout.warnings)
    return _Shown(lambda: access.access_figure(use), head, details)


def _memory_state(build: Callable[[], Memory], arch: str) -> SharedMemoryState | None:
    """For the page Shared memory, if the tile can be written as text."""
    try:
        memory = build()
        text = memory.to("c")
    except LayoutError:
        return None
    return SharedMemoryState(
        memory=Query.of(text), shape=shape_text(memory.shape), dtype=memory.dtype or "", arch=arch
    )


def _shared_descriptor(state: TensorMemoryState, form: FormValues, choices: Choices) -> _Shown:
    descriptor = form.descriptor = decode_shared(state.descriptor)
    form.fields = reports.fields(descriptor.fields())
    figure = descriptors.shared_figure(descriptor, rows=state.rows, dtype=state.dtype, major=state.major)
    form.memory = _memory_state(
        lambda: descriptor.memory(state.rows, state.dtype, state.major), descriptor.arch
    )
    finding, *problems, _ = figure.caption
    head = reports.headline(
        finding, descriptor.evidence(state.major), ("for", descriptor.arch), problems=problems
    )
    return _Shown(lambda: figure, head, form.fields)


def _instruction_descriptor(state: TensorMemoryState, form: FormValues, choices: Choices) -> _Shown:
    kinds = ", ".join(other.kind for other in readings(state.descriptor))
    try:
        descriptor = form.descriptor = decode_instruction(state.descriptor, state.kind)
    except LayoutError as error:
        raise LayoutError(f"{error.problem} It is legal under {kinds}." if kinds else error.problem) from None
    opcodes = descriptor.opcodes()
    form.opcodes, form.fields = [mma.opcode for mma in opcodes], reports.fields(descriptor.fields())
    chosen = choices.among("opcode", state.opcode, range(len(opcodes)), 0)
    figure = descriptors.idesc_figure(descriptor, opcode=chosen)
    form.offers = [f"{opcodes[chosen].opcode} idesc={descriptor}"]
    types = f"{descriptor.a_dtype} × {descriptor.b_dtype} into {descriptor.d_dtype}"
    finding = f"{descriptor.m}x{descriptor.n}, {types}. {figure.caption[0]}"
    facts = ("legal under kind", kinds or "none"), ("for", ", ".join(descriptor.targets) or "no target")
    head = reports.headline(finding, AS_CUTE_ON_CPU, *facts, problems=descriptor.problems)
    return _Shown(lambda: figure, head, form.fields)


def _descriptors(state: TensorMemoryState, form: FormValues, choices: Choices) -> _Shown:
    form.is_shared = is_wide(state.descriptor)
    return (_shared_descriptor if form.is_shared else _instruction_descriptor)(state, form, choices)


def _mojo(state: TensorMemoryState, form: FormValues, choices: Choices) -> _Shown:
    def make(document: MojoDocument, pick: str | None) -> Any:
        form.parameters = read_parameters(document.parameters(pick))
        return document.accumulator(pick)

    accumulator, view = _read(state.mojo, form, (MojoDocument,), f"{STRUCT}[…]", make), state.mojo_view
    form.memory = _memory_state(lambda: accumulator.b_tile.memory(), ARCH)
    every = steps(accumulator)
    form.steps = [f"{number}: {step.call}" for number, step in enumerate(every[:_MOST_STEPS])]
    step = choices.among("mojo_step", state.mojo_step, range(len(every)), None) if view == "blocks" else None
    hazards = list(accumulator.hazard_texts.values())
    facts = ("hazards", len(hazards))
    head = reports.headline(mojo.finding(accumulator), accumulator.evidence, facts, problems=hazards)
    form.step = "" if step is None else reports.step_words(every[step])

    def figure() -> Figure:
        if view == "blocks":
            return mojo.blocks_figure(accumulator, step=step)
        return mojo.holders_figure(accumulator, operand=view)

    return _Shown(figure, head, reports.mojo_details(accumulator))


_TABS = {"plan": _plan, "access": _access, "descriptors": _descriptors, "mojo": _mojo}


def figure_of(state: TensorMemoryState) -> Figure:
    return _TABS[state.tab](state, FormValues(), Choices()).figure().picked(state.selected)


def plan_panel(state: TensorMemoryState, build: Callable[..., Figure]) -> Figure:
    report = PlanReport(editing.disowned(read_plan(state.plan)))
    step = Choices().among("step", state.step, range(report.plan.step_count), None)
    return build(report, step=step).picked(state.selected)


def answer(state: TensorMemoryState) -> TmemAnswer:
    form, choices = FormValues(), Choices()
    picture, problem = None, None
    try:
        shown = _TABS[state.tab](state, form, choices)
        picture = TmemPicture(shown.head, shown.details)
        picture = picture._replace(drawn=drawn(choices.cell("selected", state.selected, shown.figure())))
    except LayoutError as error:
        problem = error
        if picture is None and form.fields:
            picture = TmemPicture("", form.fields)
    edited: dict[str, Reading] = {}
    if form.reading:  # The editor's field has the tab's name. Mojo's operand is chosen above the picture.
        edited[state.tab] = form.reading._replace(operands=()) if state.tab == "mojo" else form.reading
    return TmemAnswer(picture=picture, problem=problem, readings=edited, lacking=choices.lacking, form=form)
