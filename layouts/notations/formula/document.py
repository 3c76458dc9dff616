"""C statements that set `row` and `col` from `thread`, `warp`, `lane` and `value`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from ...core.errors import LayoutError, MissingSymbols
from ...core.kernel import Listed, Pick
from ...core.layout import Layout
from ...core.limits import check_size
from ...core.memory import Longs
from ...evaluation.frames import Argument, Frame
from ...evaluation.scopes import enter
from ...evaluation.values import Struct, Value, gather, settled
from ...evaluation.varying import Varying
from ...syntax.cpp.numbers import Unsigned
from ...syntax.nodes import Name
from ...syntax.statements import Function
from ...syntax.tokens import Span
from ..document import Document, Request
from ..memory.formula import Formula, whole_number
from ..memory.guards import narrow_to
from ..tables import COUNTS, checked_layout
from ..warps import names_target, target_facts
from .detection import axes_set_in

_ASSIGNS = r"(?:\w++ )*\w++ ?=(?!=)"
# An assignment that fills its line, before another one or the end.
_WHOLE_LINE = re.compile(
    rf"(?m)^[ \t]*+{_ASSIGNS}(?:[^/\n]|/(?![/*]))*+(?<=[\w)\] ])(?=\n\s*+{_ASSIGNS}|\s*+\Z)"
)


class FormulaDocument(Document):
    notation = "formula"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        source = request.source
        # People who write one assignment to a line often leave the semicolons out.
        self._source = (
            source
            if ";" in source.code
            else source.rewritten(lambda _, text: _WHOLE_LINE.sub(r"\g<0>;", text))
        )
        self._axes = axes_set_in(source.code)
        self._formulas: list[Formula] = []

    def listed(self) -> Sequence[Listed]:
        first = re.search(rf"\b{self._axes[0]}\b", self._source.text)
        return [Listed("formula", self._source.locate(*(first.span() if first else (0, 0))))]

    def reads(self, name: str) -> bool:
        return any(formula.ev.defines.was_read(name) for formula in self._formulas)

    def layout(self, pick: Pick) -> Layout:
        self.choose(pick)
        request, target = self.request, target_facts(self.request)
        bare = Formula(self._source, {}, request.define, request.arch)
        self._formulas = [bare]
        counts = threads, values = gather(partial(_count, bare, name) for name in COUNTS)
        check_size(threads * values, "slots (threads x values)")
        formula = Formula(
            self._source, _inputs(bare, threads, values, target["lanes"]), request.define, request.arch
        )
        self._formulas.append(formula)
        coords = _coordinates(formula, self._axes, counts)
        notes = [*request.source.notes, *formula.notes]
        if (
            not names_target(request)
            and threads > target["lanes"]
            and {"lane", "warp", "warpSize"} & {*bare.tokens.words}
        ):
            notes.append("A warp has 32 lanes here; for 64, name a target or a wave size.")
        return checked_layout(coords, self._axes, request, notes=tuple(notes), spans=formula.spans)


def _at_end(formula: Formula, name: str, frame: Frame) -> Argument:
    """A variable once all of a scope has run."""
    end = len(formula.tokens) if frame is formula.ev.root else frame.block.span.stop
    places = formula.tokens.places.get(name, [end])
    node = Name(formula.tokens, Span(end, end), name)
    with formula.evaluating(Span(places[0], places[0] + 1)):
        value = formula.ev.value(node, frame)
    return Argument(Name(formula.tokens, Span(places[0], places[0] + 1), name), frame, formula.ev, value)


def _count(bare: Formula, name: str) -> int:
    if name not in bare.ev.defines and name not in bare.tokens.places:
        raise MissingSymbols([COUNTS[name]])
    count = settled(_at_end(bare, name, bare.ev.root).integer)
    if count < 1:
        raise LayoutError(f"{name} must be 1 or more, not {count}")
    return count


def _inputs(bare: Formula, threads: int, values: int, lanes: int) -> dict[str, Value]:
    """A name to which the text itself gives a value is no input."""
    thread, value = np.indices((threads, values), np.int64, sparse=True)
    arrays = {"thread": thread, "warp": thread // lanes, "lane": thread % lanes, "value": value}
    inputs: dict[str, Value] = {name: Varying(numbers, name) for name, numbers in arrays.items()}
    inputs["warpSize"] = lanes
    inputs["threadIdx"] = Struct("threadIdx", {"x": Varying(thread, "thread", Unsigned)}.get, "a dim3")
    own = {
        name
        for name in inputs
        if any(found.name == name and found.value for found in bare.declarations(name))
    }
    return {name: given for name, given in inputs.items() if name not in own}


def _scope(formula: Formula, axis: str) -> Frame:
    """The text's top level, unless all that sets the coordinates is in one function."""
    ev, places = formula.ev, formula.tokens.places.get(axis, [])
    holders = [one for one in ev.root.block.statements if any(at in one.span for at in places)]
    if holders and all(isinstance(one, Function) for one in holders):
        if holders[1:]:
            raise formula.tokens.error(f"several functions set {axis}; give one alone", holders[1].span[:1])
        assert isinstance(holders[0], Function)
        return enter(ev.outline, ev.root, holders[0], picked=True)
    return ev.root


def _coordinates(formula: Formula, axes: Sequence[str], counts: Sequence[int]) -> Longs:
    """[thread, value, dim], with -1 where the statements return early."""
    ev, frame = formula.ev, _scope(formula, axes[0])
    ev.home = frame
    formula.check_settled(frame.block.span)
    narrow_to(ev, frame, frame.block.span.stop)
    found = gather(partial(settled, partial(_number, formula, axis, frame)) for axis in axes)
    coords = np.stack([np.broadcast_to(Varying.of(one).numbers, counts) for one in found], axis=-1)
    return np.where(np.asarray(ev.live)[..., None], coords, -1)


def _number(formula: Formula, axis: str, frame: Frame) -> Varying | int:
    try:
        return whole_number(_at_end(formula, axis, frame))
    except MissingSymbols as missing:
        if axis not in {name.partition("@")[0] for name in missing.names}:
            raise
    place = formula.tokens.places[axis][0]
    raise formula.tokens.error(
        f"{axis} must be set for every thread and value, outside any loop; give a loop's body alone",
        Span(place, place + 1),
    )
