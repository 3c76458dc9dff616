"""The chosen stage as a state of each other page that can show it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ....layouts.analysis.check.report import Operand, Part
from ....layouts.core.query import Query
from ....layouts.notations.ck.encoding import Encoding
from ....layouts.notations.evaluated import layout_query
from ...figures.banks.state import joint_state, traffic_state
from ...figures.kernel.accesses import replayed
from ...figures.kernel.focus import Focus
from ...figures.kernel.stages import Stage, urgency
from ...states import CompareState, ExploreState, SharedMemoryState, TensorMemoryState, ViewState

View = Part | Operand


def _explore(focus: Focus, view: View) -> ExploreState:
    assert view.layout is not None
    at = next((stop.at for _, stop in focus.stops if stop.view is view), None)
    layout = view.layout
    if isinstance(layout.origin, Encoding):  # As its author would write it.
        return ExploreState(source=Query.of(str(layout.origin), arch=layout.arch), at=at)
    return ExploreState(source=layout_query(layout), at=at)


def _shared_memory(focus: Focus, part: Part) -> SharedMemoryState:
    """With the costliest access that goes the other way, since a fix must suit both."""
    assert part.worst is not None and focus.stage is not None and focus.stage.access is not None
    if not (shown := replayed(part)):
        return traffic_state(part.worst)
    opposite = (
        replayed(one.access.worst)
        for one in sorted(focus.stages.all, key=urgency)
        if one.access and one.access.worst.tile is part.tile
        if one.access.direction != focus.stage.access.direction
    )
    other = next(filter(None, opposite), None)
    state = joint_state(shown.conflicts, [other.conflicts] if other else [], instruction=shown.instruction)
    return replace(state, after=True)


def _neighbour(focus: Focus, view: View) -> tuple[Stage, View] | None:
    """The nearest other stage that holds the same tile in registers; of two, the earlier."""
    assert focus.stage is not None
    here = focus.stage
    others = [
        (stage, other)
        for stage in focus.stages.all
        for other in stage.views
        if stage is not here and other.layout and other.window and other.window == view.window
        if other.first_thread == view.first_thread
    ]
    return min(others, key=lambda pair: abs(pair[0].column - here.column), default=None)


def _compare(focus: Focus, *sides: tuple[Stage, View]) -> CompareState:
    ordered = sorted(sides, key=lambda side: side[0].column)
    a, b = (layout_query(view.layout) for _, view in ordered if view.layout)
    first, second = (focus.stages.called(one) for one, _ in ordered)
    return CompareState(a=a, b=b, titles=(first, second))


def offered(focus: Focus) -> dict[str, Callable[[], ViewState]]:
    """For the title of each page that can show the stage, a function that gives that page's state."""
    stage, part, tmem = focus.stage, focus.part, focus.kernel.tmem
    found: dict[str, Callable[[], ViewState]] = {}
    views = [view for view in (stage.views if stage else ()) if view.layout]
    followed = [stop.view for _, stop in focus.stops if any(stop.view is view for view in views)]
    if views:
        found["Explore"] = partial(_explore, focus, [*views, *followed][-1])
    if part and part.worst:
        found["Shared memory"] = partial(_shared_memory, focus, part)
    if stage and views and (other := _neighbour(focus, views[-1])):
        found["Compare"] = partial(_compare, focus, (stage, views[-1]), other)
    if tmem:
        found["Tensor memory"] = lambda: TensorMemoryState(plan=tmem.plan.to_toml())
    return found
