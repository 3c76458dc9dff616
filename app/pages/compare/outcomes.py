"""Read each tab's editors, and work out what it shows. This runs in the pool."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ....layouts.analysis.chaining import Chain, chain
from ....layouts.analysis.comparison import KINDS, Comparison, borrowed, compare, shape_for
from ....layouts.analysis.conversions import Cost, costs
from ....layouts.core.errors import LayoutError, MissingOption
from ....layouts.core.kernel import Listed
from ....layouts.core.layout import Layout
from ....layouts.core.limits import nesting_limit
from ....layouts.core.names import checked_names, note_text
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ....layouts.notations.cute.reader import open_cute
from ....layouts.notations.cute.worked import Worked, work_through
from ....layouts.notations.reading import Reading, open_text, read
from ...states import CompareState


class Outcome(NamedTuple):
    readings: tuple[Reading, ...]  # One for each editor.
    result: Comparison | Chain | Layout | Worked | None = None
    problem: LayoutError | None = None  # What is wrong, if it is in no one editor.
    costs: tuple[Cost, ...] = ()
    chosen: int | None = None  # Among the costs.


def _read(query: Query) -> Reading:
    if not query.text.strip():
        return Reading(problem=LayoutError("paste CK, CuTe or Triton here, or name an instruction"))
    reading = read(query)
    source = query._replace(pick=reading.pick)
    return reading._replace(layout=reading.layout and replace(reading.layout, source=source))


def _with_shape(reading: Reading, query: Query, other: Layout | None) -> Reading:
    """Two layouts can only be compared on one tile, so a text without a shape takes the other's."""
    lacks = isinstance(reading.problem, MissingOption) and reading.problem.option == "shape"
    if not lacks or other is None:
        return reading
    reading = _read(query._replace(shape=shape_text(other.shape)))
    if reading.layout and (shape := shape_for(reading.layout, other)) != other.shape:
        reading = _read(query._replace(shape=shape_text(shape)))
    return reading._replace(layout=reading.layout and borrowed(reading.layout))


def _outcome(readings: Sequence[Reading], work: Callable[[], Comparison | Chain | Layout | None]) -> Outcome:
    """The editors get their readings even when the layouts do not go together."""
    try:
        return Outcome(tuple(readings), work())
    except LayoutError as error:
        return Outcome(tuple(readings), problem=error)


def _compare(state: CompareState) -> Outcome:
    queries = state.a, state.b
    readings = [_read(query) for query in queries]
    for own, other in ((0, 1), (1, 0)):
        known = readings[other].layout
        flipped = known.transposed() if known and state.transposed and known.shape[1:] else known
        readings[own] = _with_shape(readings[own], queries[own], flipped)
    a, b = (reading.layout for reading in readings)
    return _outcome(
        readings, lambda: compare(a.transposed() if state.transposed else a, b) if a and b else None
    )


def _chain(state: CompareState) -> Outcome:
    first, second = _read(state.accumulator), _read(state.next_a)
    if state.next_a.operand is None and "A" in second.operands:
        second = _read(state.next_a._replace(operand="A"))
        second = second._replace(operands=("A", *(name for name in second.operands if name != "A")))
    a, b = first.layout, second.layout
    return _outcome((first, second), lambda: chain(a, b) if a and b else None)


def _translate(state: CompareState) -> Outcome:
    reading = _read(state.a)
    layout = reading.layout
    return _outcome([reading], lambda: layout.transposed() if layout and state.transposed else layout)


@lru_cache(maxsize=1)
def _costs(query: Query) -> tuple[Cost, ...]:
    options = {name: query.options[name] for name in ("define", "arch", "wave")}
    with nesting_limit(), checked_names(options["define"]):
        return tuple(costs(open_text(dict(query.files), **options)))


def _conversions(state: CompareState) -> Outcome:
    query = state.ttgir
    try:
        found = _costs(query._replace(pick=None))
    except LayoutError as error:
        return Outcome((Reading(problem=error),))
    if not found:
        nothing = LayoutError("this TTGIR has no convert_layout; Explore draws its layouts")
        return Outcome((Reading(),), problem=nothing)
    listed = tuple(Listed(cost.conversion.name, cost.conversion.location) for cost in found)
    names = [entry.name for entry in listed]
    ranks = [KINDS.index(cost.comparison.kind) if cost.comparison else -1 for cost in found]
    chosen = names.index(query.pick) if query.pick in names else ranks.index(max(ranks))
    cost = found[chosen]
    problem = LayoutError(cost.problem) if cost.problem else None
    return Outcome((Reading(listed=listed, pick=names[chosen]),), cost.comparison, problem, found, chosen)


def _algebra(state: CompareState) -> Outcome:
    query, reading = state.expression, Reading()
    try:
        with nesting_limit(), checked_names(dict(query.define)):
            document = open_cute(dict(query.files), dict(query.define))
            note_text(document.request.source.code)
            reading = Reading(listed=tuple(document.listed()), pick=document.nearest(query.pick))
            worked = work_through(document, reading.pick)
    except LayoutError as error:
        return Outcome((reading._replace(problem=error),))
    unused = frozenset(name for name, _ in query.define if not document.reads(name))
    worked = replace(worked, source=query._replace(pick=reading.pick))
    return Outcome((reading._replace(unused=unused),), worked)


class Tab(NamedTuple):
    title: str
    editors: dict[str, str]  # The title of each field's editor.
    work_out: Callable[[CompareState], Outcome]
    room_around: int  # Pixels of the first screen that are left for what stands above and below the picture.


TABS = {
    "compare": Tab("Compare", {"a": "From", "b": "To"}, _compare, 264),
    "chain": Tab("Next GEMM", {"accumulator": "Accumulator", "next_a": "Next A"}, _chain, 284),
    "translate": Tab("Translate", {"a": "Layout"}, _translate, 454),
    "conversions": Tab("TTGIR", {"ttgir": "TTGIR"}, _conversions, 309),
    "algebra": Tab("Algebra", {"expression": "CuTe expression"}, _algebra, 234),
}
_cached = lru_cache(maxsize=2)(lambda inputs: TABS[inputs.tab].work_out(inputs))


def outcome_of(state: CompareState) -> Outcome:
    """A click, or another way to draw it, does not read the texts again."""
    texts = {field: getattr(state, field) for field in TABS[state.tab].editors}
    return _cached(CompareState(tab=state.tab, transposed=state.transposed, **texts))
