"""What the Compare page asks of the pool."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ....layouts.analysis.chaining import Chain
from ....layouts.analysis.comparison import Comparison, Reach
from ....layouts.core.errors import LayoutError
from ....layouts.core.layout import Layout
from ....layouts.core.query import Query
from ....layouts.core.wording import plural, shape_text
from ....layouts.notations.cute.worked import Worked
from ....layouts.notations.reading import Reading
from ....layouts.notations.translate import query_for
from ...figures import ownership
from ...figures.compare import algebra_figure, chain_figure, comparison_figure
from ...figures.figure import Figure, Pick
from ...figures.payload import Drawn, drawn
from ...widgets import markup
from ...widgets.choices import Choices
from . import reports
from .state import Question
from .subjects import outcome_of


class Picture(NamedTuple):
    """All that a tab shows when its input is good."""

    drawn: Drawn
    finding: str
    advice: str = ""
    remarks: str = ""
    routes: reports.Rows | None = None  # None where there is no comparison.
    remedies: tuple[str, ...] = ()
    codes: tuple[tuple[str, str, bool], ...] = ()
    solver: dict[str, Any] | None = None  # The state of the Shared memory page that takes this pair.
    offer: Query | None = None


class Answer(NamedTuple):
    tab: str = ""
    readings: tuple[Reading, ...] = ()
    picture: Picture | None = None
    problem: LayoutError | None = None
    costs: reports.Rows | None = None
    chosen: int | None = None
    lacking: Mapping[str, str] = {}


class Selection(NamedTuple):
    text: str = ""
    heading: str = ""  # Of the table of moves.
    moves: reports.Rows | None = None
    picks: tuple[Pick, ...] = ()  # The cell of each row.
    row: int | None = None


def _remedy(thing: Chain, question: Question, choices: Choices | None = None) -> int:
    return (choices or Choices()).among("remedy", question.remedy, range(len(thing.remedies) + 1), 0)


def _comparison(question: Question) -> Comparison | None:
    thing = outcome_of(question.subject).thing
    if isinstance(thing, Chain):
        remedy = _remedy(thing, question)
        return thing.remedies[remedy - 1].comparison if remedy else thing.direct
    return thing if isinstance(thing, Comparison) else None


def figure(question: Question, selected: Pick | None = None) -> Figure:
    match outcome_of(question.subject).thing:
        case Comparison() as thing:
            found = comparison_figure(
                thing, question.titles, show=question.show, colour=question.colour, mark=question.mark
            )
        case Chain() as thing:
            found = chain_figure(
                thing, remedy=_remedy(thing, question), show=question.show, colour=question.colour
            )
        case Layout() as thing:
            found = ownership.tile(thing, ownership.Look(question.colour))
        case Worked() as thing:
            found = algebra_figure(thing)
        case _:
            raise LayoutError("there is nothing to draw")
    return found.picked(selected)


def drawn_state(question: Question, selected: Pick | None) -> dict[str, Any]:
    """The page's state with the layouts on show in place of its editors' texts."""
    look = {"view": question.show, "colour": question.colour, "selected": selected}
    match outcome_of(question.subject).thing:
        case Comparison(a=a, b=b):
            return look | {"a": a, "b": b, "mark": question.mark, "titles": question.titles}
        case Chain(accumulator=first, operand=second):
            return look | {"tab": "chain", "accumulator": first, "next_a": second, "remedy": question.remedy}
        case Worked(source=source):
            return look | {"tab": "algebra", "expression": source}
        case layout:
            return look | {"tab": "translate", "a": layout}


def _solver_state(comparison: Comparison) -> dict[str, Any] | None:
    if comparison.kind != "shared" or comparison.furthest == Reach.CTA:
        return None
    a, b = comparison.a, comparison.b
    arch, lanes = a.arch or b.arch, comparison.lanes
    write, read = (
        query_for(side if side.lanes == lanes else replace(side, lanes=lanes, source=None)) for side in (a, b)
    )
    known = {"arch": arch, "dtype": b.dtype or a.dtype, "shape": shape_text(b.shape)}
    return {"write": write, "read": read, **{name: value for name, value in known.items() if value}}


def _picture(question: Question, selected: Pick | None, choices: Choices) -> Picture:
    thing, picture = (
        outcome_of(question.subject).thing,
        drawn(choices.cell("selected", selected, figure(question))),
    )
    if isinstance(thing, Worked):
        notes, codes = markup.remarks((), thing.notes), tuple(reports.algebra_codes(thing))
        return Picture(
            picture, reports.algebra_finding(thing), remarks=notes, codes=codes, offer=thing.source
        )
    if isinstance(thing, Layout):
        written, remarks = reports.translations(thing)
        finding = reports.layout_finding(thing)
        return Picture(picture, finding, remarks=remarks, codes=tuple(written), offer=query_for(thing))
    comparison = _comparison(question)
    assert comparison is not None
    found = Picture(
        picture,
        reports.comparison_finding(comparison),
        remarks=reports.comparison_remarks(comparison),
        routes=reports.route_rows(comparison),
        solver=_solver_state(comparison),
        offer=query_for(comparison.a),
    )
    if not isinstance(thing, Chain):
        return found
    chosen = thing.remedies[remedy - 1] if (remedy := _remedy(thing, question, choices)) else None
    titles = tuple(other.title for other in thing.remedies)
    return found._replace(advice=reports.chain_advice(thing, chosen), remedies=titles)


def _light(reading: Reading) -> Reading:
    """An editor needs the layout's target, and not its table."""
    layout = reading.layout
    return reading._replace(
        layout=layout and Layout(shape=layout.shape, dims=layout.dims, lanes=1, arch=layout.arch)
    )


def answer(question: Question, selected: Pick | None) -> Answer:
    outcome = outcome_of(question.subject)
    costs = reports.cost_rows(outcome.costs) if outcome.costs else None
    found = Answer(
        question.subject.tab,
        tuple(map(_light, outcome.readings)),
        None,
        outcome.problem,
        costs,
        outcome.chosen,
    )
    choices = Choices()
    try:
        picture = None if outcome.thing is None else _picture(question, selected, choices)
        return found._replace(picture=picture, lacking=choices.lacking)
    except LayoutError as error:
        return found._replace(problem=error)


def _selected_slot(
    comparison: Comparison, show: str, pick: Pick
) -> tuple[tuple[int, ...], int | None] | None:
    """The element in a cell, and the slot of the second layout that the cell stands for."""
    b, layout = comparison.b, comparison.a if pick.panel == "a" else comparison.b
    rows, columns = (
        (layout.threads, layout.values) if show == "registers" else ownership.project(b, None).shape
    )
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


def selection(question: Question, selected: Pick | None) -> Selection:
    """The moves, furthest first; with a cell selected, those of the thread that gets its element."""
    comparison = _comparison(question)
    if comparison is None:
        return Selection()
    found = _selected_slot(comparison, question.show, selected) if selected else None
    slot = found[1] if found else None
    thread = None if slot is None else slot // comparison.b.values
    moves = comparison.moves(reports.MOST_ROWS, thread)
    total = int(
        np.count_nonzero((comparison.reach if thread is None else comparison.reach[thread]) > Reach.STAYS)
    )
    label = plural(total, "move") + ("" if thread is None else f" into thread {thread}")
    width, targets = ownership.project(comparison.b, None).shape[1], [move.target for move in moves]
    if question.show == "registers":
        picks = [Pick("b", target.thread, target.value) for target in targets]
    else:
        numbers = (int(np.ravel_multi_index(move.element, comparison.b.shape)) for move in moves)
        picks = [Pick("b", *divmod(number, width)) for number in numbers]
    slots = [target.thread * comparison.b.values + target.value for target in targets]
    return Selection(
        reports.selection(comparison, *found) if found else "",
        markup.tag("h3", label, f", the first {len(moves)}" * (len(moves) < total)),
        reports.move_rows(comparison, moves) if total else None,
        tuple(picks),
        slots.index(slot) if slot in slots else None,
    )
