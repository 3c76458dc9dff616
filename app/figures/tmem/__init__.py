"""Figures of tensor memory: plans, placements, descriptors and Mojo's accumulator."""

from __future__ import annotations

from functools import partial
from typing import Any

from ....layouts.analysis.tmem.occupancy import Occupancy
from ....layouts.core.query import Query
from ....layouts.evaluation.defines import Defines
from ....layouts.hardware.instructions.instruction import Instruction
from ....layouts.hardware.tmem.geometry import ARCH
from ....layouts.hardware.tmem.instruction_descriptor import InstructionDescriptor
from ....layouts.hardware.tmem.shared_descriptor import SharedDescriptor
from ....layouts.notations.mojo.accumulator import Accumulator
from ....layouts.notations.tmem.mentions import find_mentions
from ....layouts.syntax.source import Source
from ...states import TensorMemoryState
from ..figure import Figure
from ..views import View, instance_of
from .access import access_figure
from .descriptors import idesc_figure, shared_figure
from .mojo import blocks_figure, holders_figure
from .plan import map_figure, plan_figure, timeline_figure

__all__ = ["VIEWS", "instruction_figure", "map_figure", "plan_figure", "timeline_figure"]


def instruction_figure(instruction: Instruction, operand: str | None = None) -> Figure:
    """For a tcgen05 entry of the atlas: where an operand lives, or what a load or store touches."""
    mention = find_mentions(Source.of(instruction.name))[0]
    arch = None if instruction.arch == ARCH else instruction.arch  # A pasted K may need a later target.
    return access_figure(mention.read(Defines(None), operand, arch=arch))


def _plan_state(report: Occupancy, *, step: int | None = None) -> TensorMemoryState:
    return TensorMemoryState(plan=report.plan.to_toml(), step=step)


def _mojo_state(accumulator: Accumulator, *, step: int | None = None, operand: str = "") -> TensorMemoryState:
    view = operand.strip().upper() or "blocks"
    return TensorMemoryState(tab="mojo", mojo=Query.of(str(accumulator)), mojo_step=step, mojo_view=view)


def _shared_state(descriptor: SharedDescriptor, *, major: str = "K", **tile: Any) -> TensorMemoryState:
    return TensorMemoryState(
        tab="descriptors", descriptor=str(descriptor), major=major.strip().upper(), **tile
    )


def _idesc_state(descriptor: InstructionDescriptor, *, opcode: int = 0) -> TensorMemoryState:
    return TensorMemoryState(
        tab="descriptors", descriptor=str(descriptor), kind=descriptor.kind, opcode=opcode
    )


VIEWS = (
    View("plan", instance_of(Occupancy), plan_figure, _plan_state),
    View("map", instance_of(Occupancy), map_figure, _plan_state),
    View("timeline", instance_of(Occupancy), timeline_figure, _plan_state),
    View("blocks", instance_of(Accumulator), blocks_figure, _mojo_state),
    View("holders", instance_of(Accumulator), holders_figure, partial(_mojo_state, operand="C")),
    View("tile", instance_of(SharedDescriptor), shared_figure, _shared_state),
    View("accumulator", instance_of(InstructionDescriptor), idesc_figure, _idesc_state),
)
