"""The planner's entry: a plan's text to its report."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

from ...hardware.tmem.geometry import tmem_target
from ...syntax.source import Text
from . import advice
from .occupancy import Occupancy
from .plan import Plan
from .plan_text import read_plan


class PlanReport(Occupancy):
    """What a plan takes (`columns`, `allocated`, `fits`), its `problems`, and the `fixes` that would help."""

    @cached_property
    def fixes(self) -> list[advice.Fix]:
        return advice.fixes(self)

    def pinned(self) -> Plan:
        """The plan, with the column of every buffer written in."""
        return self.plan.with_buffers(
            [replace(placed.buffer, column=placed.column) for placed in self.placed]
        )

    def facts(self) -> dict[str, Any]:
        """Ready for JSON."""
        names = ("columns", "allocated", "fits", "ctas_per_sm", "cells", "problems", "warnings", "evidence")
        return {name: getattr(self, name) for name in ("arch", "capacity", *names)} | {
            "buffers": [
                buffer.table() | {"column": column, "columns": end - column, "live": buffer.live}
                for buffer, column, end in self.placed
            ],
            "overlaps": [
                {
                    "buffers": [overlap.first.buffer.name, overlap.second.buffer.name],
                    "column": overlap.column,
                    "columns": overlap.end - overlap.column,
                    "step": overlap.step,
                    "clash": overlap.is_clash,
                }
                for overlap in self.overlaps
            ],
            "fixes": [
                {"change": fix.change, "columns": fix.columns, "plan": fix.plan.to_toml()}
                for fix in self.fixes
            ],
        }


def tmem_plan(toml_text: Text, *, arch: str | None = None) -> PlanReport:
    """Place the buffers of a plan in tensor memory. `arch` replaces the plan's own target.

    The report has `columns` (the highest used, plus 1), `allocated`, `problems` (an overflow, and overlaps
    of live buffers), `fits` (there are none), `warnings`, `placed` and `fixes`.
    """
    plan = read_plan(toml_text)
    return PlanReport(plan if arch is None else replace(plan, arch=tmem_target(arch)))
