"""What `tilescope tmem` prints, as lines of text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from .....layouts.analysis.tmem.planner import PlanReport
from .....layouts.core.wording import all_of, shape_text
from .....layouts.hardware.tmem.fields import Field
from .....layouts.hardware.tmem.instruction_descriptor import InstructionDescriptor
from .....layouts.hardware.tmem.shared_descriptor import SharedDescriptor
from .....layouts.notations.mojo.accumulator import Accumulator
from .....layouts.notations.mojo.parameters import STRUCT
from .....layouts.notations.mojo.steps import steps
from ...output import aligned

_BAR_COLUMNS = 16  # Columns for each character of a bar; more if the plan is over twice the capacity.
_table = partial(aligned, indent="  ")


def _bar(column: int, end: int, columns: int, capacity: int) -> str:
    unit = _BAR_COLUMNS * -(-columns // (2 * capacity))
    cells = range(0, max(columns, capacity), unit)
    marks = ("#" if column < at + unit and at < end else "." if at < capacity else " " for at in cells)
    return "".join(
        f"|{mark}" if at - unit < capacity <= at else mark for at, mark in zip(cells, marks, strict=True)
    )


def plan_lines(report: PlanReport) -> Iterator[str]:
    yield from filter(None, (report.plan.title, report.finding))
    rows = []
    for placed in report.placed:
        buffer, bar = placed.buffer, _bar(placed.column, placed.end, report.columns, report.capacity)
        matrix = buffer.name, buffer.role, shape_text(buffer.shape), buffer.dtype
        rows.append((*matrix, placed.span, buffer.lifetime, bar))
    yield from ("", *_table([("buffer", "role", "shape", "dtype", "columns", "live", ""), *rows]), "")
    if not report.excess:
        yield f"Cells used: {report.usage} allocated."
    yield from (f"problem: {problem}" for problem in report.problems)
    if report.fixes:
        yield "Each of these would fit; --fix N --toml prints its plan:"
        yield from (f"  {n}. {fix.change} ({fix.columns} columns)" for n, fix in enumerate(report.fixes, 1))
    yield f"Evidence: {report.evidence}."


def accumulator_lines(found: Accumulator) -> Iterator[str]:
    sequence = [(n, step.actor, step.call, step.phase, step.detail) for n, step in enumerate(steps(found))]
    yield from (STRUCT, *_table(found.aliases().items()), "", *_table(found.places().items()), "")
    yield from (*_table([("step", "who", "does", "phase", ""), *sequence]), "")
    yield from [f"hazard {name}: {text}" for name, text in found.hazard_texts.items()] or ["No hazards."]
    yield f"Evidence: {found.evidence}."


def _field_lines(fields: Sequence[Field]) -> list[str]:
    return _table([("bits", "field", "raw", ""), *(field.row for field in fields)])


def shared_lines(descriptor: SharedDescriptor) -> Iterator[str]:
    yield f"{descriptor} is a shared-memory descriptor for {descriptor.arch}"
    yield from _field_lines(descriptor.fields())


def instruction_lines(descriptor: InstructionDescriptor, arch: str | None) -> Iterator[str]:
    types = f"{descriptor.a_dtype} x {descriptor.b_dtype} into {descriptor.d_dtype}"
    yield f"{descriptor} under kind::{descriptor.kind}: {types}"
    yield from _field_lines(descriptor.fields())
    yield from (f"  opcode {number}: fits {mma.name}" for number, mma in enumerate(descriptor.opcodes()))
    if descriptor.targets:
        yield f"  for {all_of(descriptor.targets)}"
    yield from (f"problem: {why}" for why in descriptor.problems_on(arch))


def descriptor_json(descriptor: SharedDescriptor | InstructionDescriptor) -> dict[str, Any]:
    return {**vars(descriptor), "fields": [field._asdict() for field in descriptor.fields()]}


def instruction_json(descriptor: InstructionDescriptor, arch: str | None) -> dict[str, Any]:
    names = [mma.name for mma in descriptor.opcodes()]
    verdict = {"instructions": names, "targets": descriptor.targets, "problems": descriptor.problems_on(arch)}
    return descriptor_json(descriptor) | verdict
