"""A page's state without its source: what an export holds unless the user asks to embed that.

Each page has a function that evaluates the texts on show and writes the results as canonical text.
Of all other fields only numbers, flags and single words pass, so a new field cannot leak by default.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.limits import nesting_limit
from ...layouts.core.memory import Memory
from ...layouts.core.query import Query
from ...layouts.core.wording import shape_text
from ...layouts.notations.ck.encoding import Encoding
from ...layouts.notations.document import Document
from ...layouts.notations.evaluated import layout_query, layout_table, toml_text
from ...layouts.notations.reading import evaluate, read
from .figure import Figure, unquoted

State = Mapping[str, Any]

_WORD = re.compile(r"[\w.:,]{0,48}")
# Even one word of these is text.
_TYPED = ("words", "other", "memory", "fix", "plan", "addresses", "global_addresses")


class Drawn:
    """Takes from a layout or a memory the user's names that a figure does not show."""

    def __init__(self, figure: Figure) -> None:
        titles = [panel.title for panel in figure.panels.values()]
        self._words = "\n".join([figure.title, *figure.caption, *titles])
        self._is_wiring = "wiring" in figure.panels

    def _said(self, thing: Layout | Memory) -> dict[str, Any]:
        warnings = tuple(text for text in map(unquoted, thing.warnings) if text in self._words)
        return {"name": thing.name if thing.name in self._words else "", "warnings": warnings}

    def memory(self, memory: Memory) -> Memory:
        return replace(memory, **self._said(memory))

    def layout(self, layout: Layout) -> Layout:
        origin = layout.origin
        if isinstance(origin, Encoding) and not self._is_wiring:
            labels = {one: label for one, label in origin.labels.items() if origin.title(one) in self._words}
            origin = replace(origin, labels=labels)
        atom = layout.copy_atom
        if atom and atom.registers:
            atom = atom._replace(registers=self.layout(atom.registers))
        return replace(layout, origin=origin, copy_atom=atom, **self._said(layout))


def _is_plain(value: object) -> bool:
    if isinstance(value, Query):
        return False
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    if isinstance(value, str):
        return bool(_WORD.fullmatch(value))
    return not isinstance(value, Mapping | Layout | Memory)


def _read(given: Any, make: Callable[[Any, str | None], Any] = evaluate) -> Any:
    """Whatever `make` makes of a stored query, with the pick that a page would take."""
    reading = read(Query.restore(given), make)
    if reading.problem:
        raise reading.problem
    return reading.layout


def _familiar(layout: Layout, query: Query | None) -> Iterator[Query]:
    """Texts that users know better than TOML, and that may give the very same layout."""
    from .product import side_in

    with suppress(LayoutError):
        if query and layout.slots and (side := side_in(query)):
            yield side.query(query.operand)
    if isinstance(layout.origin, Encoding):
        yield Query.of(str(layout.origin), arch=layout.arch)


def _layout(given: Any, drawn: Drawn) -> dict[str, Any]:
    """`given` is a stored query, or a layout that a page has evaluated already."""
    if isinstance(given, Layout):
        whole, source = given, given.source
    else:
        whole, source = _read(given), Query.restore(given)
    exact = layout_query(drawn.layout(whole))
    for query in _familiar(whole, source):
        if (again := read(query).layout) and layout_query(drawn.layout(again)) == exact:
            return query.stored()
    return exact.stored()


def _layouts(state: State, drawn: Drawn, *fields: str) -> dict[str, Any]:
    return {field: _layout(state[field], drawn) for field in fields if field in state}


def _explore(state: State, drawn: Drawn) -> State:
    return _layouts(state, drawn, "source")


def _compare(state: State, drawn: Drawn) -> State:
    if state.get("tab") == "algebra":
        from ...layouts.notations.cute.reader import open_cute
        from ...layouts.notations.cute.worked import work_through
        from .compare.algebra import expression_of

        query = Query.restore(state["expression"])
        with nesting_limit():
            worked = work_through(open_cute(dict(query.files), dict(query.define)), query.pick)
        return {"expression": Query.of(expression_of(worked)).stored()}
    titles = {"titles": state["titles"]} if "titles" in state else {}
    return _layouts(state, drawn, "a", "b", "accumulator", "next_a") | titles


def _memory(given: Any, state: State, drawn: Drawn) -> dict[str, Any]:
    from ...layouts.notations.memory.reading import parse_memory
    from .banks.state import memory_text

    if not isinstance(given, Memory):
        query, tile = (
            Query.restore(given),
            {key: state.get(key) or None for key in ("shape", "dtype", "arch")},
        )
        given = parse_memory(dict(query.files), define=dict(query.define), pick=query.pick, **tile)
    return {"memory": Query.of(memory_text(drawn.memory(given))).stored(), "shape": shape_text(given.shape)}


def _shared_memory(state: State, drawn: Drawn) -> State:
    if state.get("mode") == "addresses":
        from ...layouts.analysis.address_text import read_instruction
        from ...layouts.hardware.shared_ops import has_width, is_copy
        from .banks.state import traffic_state

        how = {"op": state.get("address_op", "ld"), "arch": state.get("arch"), "wave": state.get("wave")}
        lane_bytes = state.get("address_bytes", 4) if has_width(how["op"]) else None
        sources = state.get("global_addresses", "").strip() if is_copy(how["op"]) else ""
        traffic = read_instruction(
            state["addresses"], lane_bytes=lane_bytes, global_text=sources or None, **how
        )
        return {key: text for key, text in traffic_state(traffic).items() if key.endswith("addresses")}
    fix = {"fix": state["fix"]} if isinstance(state.get("fix"), int) else {}
    return (
        _memory(state.get("memory", "row_major"), state, drawn)
        | _layouts(state, drawn, "write", "read")
        | fix
    )


def _tmem_access(document: Any, pick: str | None) -> Query:
    """The instruction's own name if that gives the same buffer, and else the buffer in so many words."""
    from ...layouts.notations.tmem.document import TmemDocument

    found, request = document.reading(pick), document.request
    via = "" if found.transfer is None else f" via {found.transfer} split={found.split}"
    mma, _, operand = found.name.rpartition(" ")
    named = Query.of(mma + via, operand=operand, arch=request.arch)

    def same(other: Document, pick: str | None) -> Any:
        return isinstance(other, TmemDocument) and other.reading(pick)[:4] == found[:4]

    if mma and read(named, same).layout:
        return named
    return Query.of(f"{found.placement}{via}" if found.placement else str(found.transfer), arch=request.arch)


def _tensor_memory(state: State, drawn: Drawn) -> State:
    from ...layouts.analysis.tmem.planner import tmem_plan
    from ...layouts.hardware.tmem.fields import is_wide
    from ...layouts.hardware.tmem.instruction_descriptor import decode_instruction
    from ...layouts.hardware.tmem.shared_descriptor import decode_shared

    match state.get("tab", "plan"):
        case "plan":
            return {"plan": tmem_plan(state["plan"]).plan.to_toml()}
        case "access":
            return {"access": _read(state["access"], _tmem_access).stored()}
        case "mojo":
            accumulator = _read(state["mojo"], lambda document, pick: document.accumulator(pick))
            return {"mojo": Query.of(str(accumulator)).stored()}
    text = state["descriptor"]
    descriptor = decode_shared(text) if is_wide(text) else decode_instruction(text, state.get("kind", "f16"))
    return {"descriptor": str(descriptor)}


def _instructions(state: State, drawn: Drawn) -> State:
    from ...layouts.notations.gemm import gemm_in
    from .product import side_in

    if state.get("tab") == "gemm":
        gemm = gemm_in(Query.restore(state["gemm_given"]))
        if gemm.is_built:
            return {"gemm_given": gemm.query.stored()}
        operands = {name: layout_table(drawn.layout(layout)) for name, layout in gemm.operands.items()}
        text = toml_text("gemm", {"title": gemm.title, "grain": gemm.grain, **operands})
        return {"gemm_given": Query.of(text).stored()}
    queries = {field: Query.restore(state[field]) for field in ("chosen", "beside") if state.get(field)}
    # The page takes any other text only if it is exactly the name of an instruction in tensor memory.
    return {
        field: (side.query() if (side := side_in(query)) else Query.of(query.text.strip())).stored()
        for field, query in queries.items()
    }


def _confirm(state: State, drawn: Drawn) -> State:
    """A report holds results, and no source. The form is here only if its layout is drawn."""
    kept = {field: state[field] for field in ("report", "probe") if field in state}
    if state.get("tab") == "operand" and "instruction" in state:
        from .product import side_in

        side = side_in(Query.of(state["instruction"]))
        kept["instruction"] = side.instruction.name if side else ""
    if state.get("memory"):
        tile = {"shape": shape_text(_read(state["layout"]).shape), **state}
        kept["memory"] = Query.restore(_memory(state["memory"], tile, drawn)["memory"]).text
    return kept | _layouts(state, drawn, "layout", "partner")


_PAGES: dict[str, Callable[[State, Drawn], State]] = {
    "explore": _explore,
    "compare": _compare,
    "shared_memory": _shared_memory,
    "tensor_memory": _tensor_memory,
    "instructions": _instructions,
    "confirm": _confirm,
}


def without_source(state: State, figure: Figure) -> State:
    """The state that reopens `figure`, which was drawn from `state`."""
    plain = {name: value for name, value in state.items() if name not in _TYPED and _is_plain(value)}
    return plain | dict(_PAGES[state["page"]](state, Drawn(figure)))
