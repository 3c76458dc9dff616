"""What a state of the Kernel page points at in a report: a problem, a stage, a view and an element."""

from __future__ import annotations

from functools import cached_property

from ....layouts.analysis.check.report import Part, Problem, Stop, Tile, TileFix, Window
from ....layouts.core.errors import LayoutError
from ....layouts.core.wording import coordinate
from ....layouts.notations.ck.encoding import Encoding
from ...states import KernelState
from .stages import Column, Stage, Stages, urgency

TITLES = {
    "problem": "Expected and actual",
    "banks": "Banks",
    "layout": "Layout",
    "tile": "Tile",
    "wiring": "Wiring",
    "tmem": "Tensor memory",
    "element": "Element",
    "code": "As code",
}


def problem_key(number: int) -> str:
    return f"problem:{number + 1}"


class Focus:
    """A choice that the report does not have, as after an edit, gives way to the most urgent finding."""

    def __init__(self, stages: Stages, state: KernelState) -> None:
        self.stages, self.state, self.kernel = stages, state, stages.kernel
        problems = {problem_key(number): one for number, one in enumerate(self.kernel.problems)}
        self.stage: Stage | None = stages.by_key.get(state.chosen)
        self.problem: Problem | None = problems.get(state.chosen)
        if self.stage:
            self.problem = next(iter(self.stage.problems), None)
        elif problems:
            self.problem = self.problem or self.kernel.problems[0]
            blamed = (one for one in stages.all if self.problem in one.problems)
            self.stage = min(blamed, key=urgency, default=None)
        else:
            self.stage = min(stages.all, key=urgency, default=None)

    @property
    def part(self) -> Part | None:
        return self.stage.access.worst if self.stage and self.stage.access else None

    @property
    def tile(self) -> Tile | None:
        return self.part.tile if self.part else None

    @property
    def fixes(self) -> tuple[TileFix, ...]:
        """None while the line is wrong, since its cost is then that of the wrong addresses."""
        return self.tile.fixes if self.tile and not self.problem else ()

    @property
    def fix(self) -> TileFix | None:
        fixes = self.fixes
        return fixes[self.state.fix if self.state.fix in range(len(fixes)) else 0] if fixes else None

    @property
    def element(self) -> str:
        """Such as 'A(3, 5)'; empty if none is followed."""
        return "" if self.state.at is None else f"{self.state.tensor}{coordinate(self.state.at)}"

    @cached_property
    def names(self) -> dict[str, tuple[int, ...]]:
        """The followed element in each tensor. A copy or a transpose gives it a second name."""
        tensor, at, kernel = self.state.tensor, self.state.at, self.kernel
        if at is None:
            return {}
        others = [name for name in self.stages.tensors if name != tensor]
        if len(others) != 1 or len(self.stages.tensors) != 2:
            return {tensor: at}
        if kernel.computes == "transpose" and at[1:]:
            return {tensor: at, others[0]: (*at[:-2], at[-1], at[-2])}
        shapes = {kernel.args.get(name, name).split()[0] for name in self.stages.tensors}
        return {tensor: at} | ({others[0]: at} if kernel.computes == "copy" and len(shapes) == 1 else {})

    @cached_property
    def followed(self) -> list[Stop] | LayoutError:
        found: list[Stop] = []
        for tensor, at in self.names.items():
            try:
                found += self.kernel.follow(tensor, at)
            except LayoutError as error:
                return found or error
        return found

    @cached_property
    def stops(self) -> list[tuple[Stage, Stop]]:
        stages = {
            id(view): one
            for one in self.stages.all
            for view in (one.access.parts if one.access else one.views)
        }
        stops = self.followed if isinstance(self.followed, list) else []
        return sorted(((stages[id(stop.view)], stop) for stop in stops), key=lambda pair: pair[0].column)

    def in_tile(self, window: Window | None) -> tuple[int, ...] | None:
        """Where the followed element is in a tile, if it is there."""
        return window.in_tile(self.names[window.tensor]) if window and window.tensor in self.names else None

    @cached_property
    def views(self) -> list[str]:
        """Those that it has; the first is the default."""
        stage, part = self.stage, self.part
        layouts = [view.layout for view in (stage.views if stage else ()) if view.layout]
        has = {
            "problem": self.problem and self.problem.mismatch,
            "banks": part and part.worst,
            "layout": layouts,
            "tile": self.tile and self.tile.memory,
            "wiring": any(isinstance(layout.origin, Encoding) for layout in layouts),
            "tmem": stage and stage.column is Column.TENSOR_MEMORY,
            "element": any(stop.view.layout or stop.offset is not None for _, stop in self.stops),
            "code": layouts or (self.tile and self.tile.memory),
        }
        return [name for name in TITLES if has[name]]

    @property
    def view(self) -> str:
        return self.state.view if self.state.view in self.views else next(iter(self.views), "")

    def place(self, word: str = "line") -> str:
        one = self.problem or self.stage
        return self.stages.called(one, word) if one else ""
