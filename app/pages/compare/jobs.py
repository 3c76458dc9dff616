"""What the Compare page asks of the pool."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....layouts.analysis.chaining import Chain
from ....layouts.analysis.comparison import Comparison, Reach
from ....layouts.core.errors import LayoutError
from ....layouts.core.layout import Layout
from ....layouts.core.query import Query
from ....layouts.core.wording import plural, shape_text
from ....layouts.notations.cute.strided import spellings
from ....layouts.notations.cute.worked import Worked
from ....layouts.notations.reading import Reading
from ....layouts.notations.translate import query_for
from ...figures import ownership
from ...figures.algebra import algebra_figure
from ...figures.comparison import chain_figure, chosen_remedy, comparison_figure
from ...figures.figure import Figure, Pick
from ...figures.payload import Drawn, drawn
from ...figures.projection import project
from ...figures.thumbnail import thumbnail
from ...states import CompareState, SharedMemoryState
from ...widgets import markup
from ...widgets.answers import Answer, Choices, Codes
from ...widgets.gallery import Card, read_gallery
from . import reports
from .outcomes import TABS, outcome_of


class ComparisonPicture(NamedTuple):
    """All that a tab shows when its input is good."""

    drawn: Drawn
    finding: str
    advice: str = ""
    remarks: str = ""
    routes: reports.Rows | None = None  # None where there is no comparison.
    remedies: tuple[str, ...] = ()
    codes: Codes = ()
    solver: SharedMemoryState | None = None  # The Shared memory page, set to find a memory for this pair.
    offer: Query | None = None


@dataclass(frozen=True, kw_only=True)
class CompareAnswer(Answer[ComparisonPicture]):
    costs: reports.Rows | None = None  # Of a TTGIR file's conversions.
    chosen: int | None = None  # Among the costs.


class Selection(NamedTuple):
    text: str = ""
    heading: str = ""  # Of the table of moves.
    moves: reports.Rows | None = None
    picks: tuple[Pick, ...] = ()  # The cell of each row.
    row: int | None = None


def _remedy(result: Chain, state: CompareState, choices: Choices | None = None) -> int:
    return (choices or Choices()).among("remedy", state.remedy, range(len(result.remedies) + 1), 0)


def _comparison(state: CompareState) -> Comparison | None:
    result = outcome_of(state).result
    if isinstance(result, Chain):
        remedy = chosen_remedy(result, _remedy(result, state))
        return remedy.comparison if remedy else result.direct
    return result if isinstance(result, Comparison) else None


def _unpinned(state: CompareState) -> Figure:
    match outcome_of(state).result:
        case Comparison() as pair:
            return comparison_figure(
                pair, state.titles, show=state.view, colour=state.colour, mark=state.mark
            )
        case Chain() as chain:
            return chain_figure(chain, remedy=_remedy(chain, state), show=state.view, colour=state.colour)
        case Layout() as layout:
            return ownership.tile(layout, ownership.Look(state.colour))
        case Worked() as worked:
            return algebra_figure(worked)
    raise LayoutError("there is nothing to draw")


def figure(state: CompareState) -> Figure:
    return _unpinned(state).picked(state.selected)


def cards() -> list[Card]:
    states = {title: CompareState.restore(fields) for title, fields in read_gallery("compare").items()}
    return [Card(title, TABS[state.tab].title, thumbnail(figure(state))) for title, state in states.items()]


def drawn_state(state: CompareState) -> CompareState:
    """The page's state with the layouts on show in place of its editors' texts."""
    look = CompareState(view=state.view, colour=state.colour, selected=state.selected)
    match outcome_of(state).result:
        case Comparison(a=a, b=b):
            return replace(look, a=query_for(a), b=query_for(b), mark=state.mark, titles=state.titles)
        case Chain(accumulator=first, operand=second):
            return replace(
                look, tab="chain", accumulator=query_for(first), next_a=query_for(second), remedy=state.remedy
            )
        case Worked(source=Query() as source):
            return replace(look, tab="algebra", expression=source)
        case Layout() as layout:
            return replace(look, tab="translate", a=query_for(layout))
    raise LayoutError("there is nothing to draw")


def _solver_state(comparison: Comparison) -> SharedMemoryState | None:
    if comparison.kind != "shared" or comparison.furthest == Reach.CTA:
        return None
    a, b = comparison.sides
    dtype, shape = b.dtype or a.dtype or "", shape_text(b.shape)
    return SharedMemoryState(
        write=query_for(a), read=query_for(b), arch=a.arch or b.arch, dtype=dtype, shape=shape
    )


def _picture(state: CompareState, choices: Choices) -> ComparisonPicture:
    result = outcome_of(state).result
    picture = drawn(choices.cell("selected", state.selected, _unpinned(state)))
    if isinstance(result, Worked):
        codes: Codes = [(name, text, True) for name, text in spellings(result.result.function).items()]
        finding, notes = reports.algebra_finding(result), markup.remarks((), result.notes)
        return ComparisonPicture(picture, finding, remarks=notes, codes=codes, offer=result.source)
    if isinstance(result, Layout):
        codes, notes = reports.translations(result)
        finding = reports.layout_finding(result)
        return ComparisonPicture(picture, finding, remarks=notes, codes=codes, offer=query_for(result))
    comparison = _comparison(state)
    assert comparison is not None
    found = ComparisonPicture(
        picture,
        reports.comparison_finding(comparison),
        remarks=reports.joint_remarks((comparison.a, comparison.b), comparison.notes),
        routes=[] if comparison.kind == "same" else [list(route.words) for route in comparison.routes()],
        solver=_solver_state(comparison),
        offer=query_for(comparison.a),
    )
    if not isinstance(result, Chain):
        return found
    chosen = chosen_remedy(result, _remedy(result, state, choices))
    titles = tuple(other.title for other in result.remedies)
    return found._replace(advice=reports.chain_advice(result, chosen), remedies=titles)


def _without_table(reading: Reading) -> Reading:
    """An editor needs the layout's target, and not its table."""
    layout = reading.layout
    return reading._replace(
        layout=layout and Layout(shape=layout.shape, dims=layout.dims, lanes=1, arch=layout.arch)
    )


def answer(state: CompareState) -> CompareAnswer:
    outcome, choices, picture = outcome_of(state), Choices(), None
    problem = outcome.problem or next((one.problem for one in outcome.readings if one.problem), None)
    try:
        picture = None if outcome.result is None else _picture(state, choices)
    except LayoutError as error:
        problem = error
    return CompareAnswer(
        picture=picture,
        problem=problem,
        readings=dict(zip(TABS[state.tab].editors, map(_without_table, outcome.readings), strict=True)),
        lacking=choices.lacking,
        costs=[reports.cost_row(cost) for cost in outcome.costs] or None,
        chosen=outcome.chosen,
    )


def _selected_slot(
    comparison: Comparison, show: str, pick: Pick
) -> tuple[tuple[int, ...], int | None] | None:
    """The element in a cell, and the slot of the second layout that the cell stands for."""
    b, layout = comparison.b, comparison.a if pick.panel == "a" else comparison.b
    rows, columns = (layout.threads, layout.values) if show == "registers" else project(b, None).shape
    if pick.row not in range(rows) or pick.column not in range(columns):
        return None
    number = int(layout.elements()[pick[1:]]) if show == "registers" else pick.row * columns + pick.column
    if number not in range(comparison.element_reach.size):
        return None
    element = tuple(map(int, np.unravel_index(number, b.shape)))
    if show == "registers" and pick.panel == "b":
        return element, pick.row * columns + pick.column
    slots = b.slots_holding(element)
    return element, int(slots[comparison.reach.ravel()[slots].argmax()]) if slots.size else None


def selection(state: CompareState) -> Selection:
    """The moves, furthest first; with a cell selected, those of the thread that gets its element."""
    comparison = _comparison(state)
    if comparison is None:
        return Selection()
    found = _selected_slot(comparison, state.view, state.selected) if state.selected else None
    slot = found[1] if found else None
    thread = None if slot is None else slot // comparison.b.values
    moves = comparison.moves(reports.MOST_ROWS, thread)
    reach = comparison.reach if thread is None else comparison.reach[thread]
    total = int(np.count_nonzero(reach > Reach.STAYS))
    label = plural(total, "move") + ("" if thread is None else f" into thread {thread}")
    width, targets = project(comparison.b, None).shape[1], [move.target for move in moves]
    if state.view == "registers":
        picks = [Pick("b", target.thread, target.value) for target in targets]
    else:
        numbers = (int(np.ravel_multi_index(move.element, comparison.b.shape)) for move in moves)
        picks = [Pick("b", *divmod(number, width)) for number in numbers]
    slots = [target.thread * comparison.b.values + target.value for target in targets]
    return Selection(
        reports.selection(comparison, *found) if found else "",
        markup.tag("h3", f"{label}, the first {len(moves)}" if len(moves) < total else label),
        [reports.move_row(comparison, move) for move in moves] if total else None,
        tuple(picks),
        slots.index(slot) if slot in slots else None,
    )
