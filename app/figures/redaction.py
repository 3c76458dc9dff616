"""A page's state without its source: what an export holds unless the user asks to embed that.

Each page has a function that evaluates the texts on show and writes the results as canonical text.
Of all other fields only numbers, flags and single words pass, so a new field or page cannot leak by default.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout, Partition
from ...layouts.core.memory import Memory
from ...layouts.core.query import Query
from ...layouts.core.wording import shape_text
from ...layouts.notations.ck.encoding import Encoding
from ...layouts.notations.document import Document
from ...layouts.notations.evaluated import layout_query, layout_table, toml_text
from ...layouts.notations.reading import evaluate, read
from ..states import (
    CompareState,
    ConfirmState,
    ExploreState,
    InstructionsState,
    KernelState,
    SharedMemoryState,
    TensorMemoryState,
    ViewState,
)
from .figure import Figure, unquoted
from .ownership import share_line

if TYPE_CHECKING:
    from .product.grids import Variant

State = TypeVar("State", bound=ViewState)

_WORD = re.compile(r"[\w.:,]{0,48}")
# These fields hold what the user typed, so not even a single word of them passes.
_FREE_TEXT = ("words", "other", "memory", "fix", "plan", "addresses", "global_addresses", "own_report")


class _Redactor:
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
        return replace(
            layout, origin=origin, copy_atom=atom, partition=self._share(layout), **self._said(layout)
        )

    def _share(self, layout: Layout) -> Partition | None:
        """At the thread whose part the figure prints, if there is one."""
        if partition := layout.partition:
            for thread in range(layout.threads):
                if share_line(thread, "") in self._words:
                    return partition._replace(thread=thread)
        return None


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple) and not isinstance(value, Query):
        return all(map(_is_plain, value))
    return bool(_WORD.fullmatch(value)) if isinstance(value, str) else isinstance(value, Integral | None)


def _plain(state: State) -> State:
    """The state with every field that may hold source put back to its default."""
    kept = {
        name: value
        for name, value in vars(state).items()
        if _is_plain(value) and not (name in _FREE_TEXT and isinstance(value, str))
    }
    return type(state)(**kept)


def _read(query: Query, make: Callable[[Any, str | None], Any] = evaluate) -> Any:
    """Whatever `make` makes of a query, with the pick that a page would take."""
    reading = read(query, make)
    if reading.problem:
        raise reading.problem
    return reading.layout


def _variant_in(query: Query) -> Variant | None:
    from .product import variant_in  # The instructions take long to import, and most exports have none.

    return variant_in(query)


def _familiar(layout: Layout, query: Query) -> Iterator[Query]:
    """Texts that users know better than TOML, and that may give the very same layout."""
    with suppress(LayoutError):
        if layout.slots and (variant := _variant_in(query)):
            yield variant.query(query.operand)
    if isinstance(layout.origin, Encoding):
        yield Query.of(str(layout.origin), arch=layout.arch)


def _layout(source: Query, redactor: _Redactor) -> Query:
    if not source.text:
        return Query()
    layout = _read(source)
    exact = layout_query(redactor.layout(layout))
    for query in _familiar(layout, source):
        if (again := read(query).layout) and layout_query(redactor.layout(again)) == exact:
            return query
    return exact


def _memory(query: Query, redactor: _Redactor, **tile: Any) -> Memory:
    from ...layouts.notations.memory.reading import parse_memory

    given = {name: value for name, value in tile.items() if value}
    return redactor.memory(
        parse_memory(dict(query.files), define=dict(query.define), pick=query.pick, **given)
    )


def _compare(state: CompareState, redactor: _Redactor) -> CompareState:
    if state.tab == "algebra":
        from ...layouts.notations.cute.worked import work_query
        from .algebra import expression_of

        return replace(_plain(state), expression=Query.of(expression_of(work_query(state.expression))))
    a, b, first, second = (
        _layout(one, redactor) for one in (state.a, state.b, state.accumulator, state.next_a)
    )
    return replace(_plain(state), a=a, b=b, accumulator=first, next_a=second, titles=state.titles)


def _shared_memory(state: SharedMemoryState, redactor: _Redactor) -> SharedMemoryState:
    from .banks.state import memory_text, state_traffic, traffic_state

    if state.mode == "addresses":
        listed = traffic_state(state_traffic(state))
        return replace(_plain(state), addresses=listed.addresses, global_addresses=listed.global_addresses)
    memory = _memory(state.memory, redactor, shape=state.shape, dtype=state.dtype, arch=state.arch)
    return replace(
        _plain(state),
        memory=Query.of(memory_text(memory)),
        shape=shape_text(memory.shape),
        write=_layout(state.write, redactor),
        read=_layout(state.read, redactor),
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


def _tensor_memory(state: TensorMemoryState) -> TensorMemoryState:
    from ...layouts.analysis.tmem.planner import tmem_plan
    from ...layouts.hardware.tmem.fields import is_wide
    from ...layouts.hardware.tmem.instruction_descriptor import decode_instruction
    from ...layouts.hardware.tmem.shared_descriptor import decode_shared

    plain, text = _plain(state), state.descriptor
    match state.tab:
        case "plan":
            return replace(plain, plan=tmem_plan(state.plan).plan.to_toml())
        case "access":
            return replace(plain, access=_read(state.access, _tmem_access))
        case "mojo":
            accumulator = _read(state.mojo, lambda document, pick: document.accumulator(pick))
            return replace(plain, mojo=Query.of(str(accumulator)))
    descriptor = decode_shared(text) if is_wide(text) else decode_instruction(text, state.kind)
    return replace(plain, descriptor=str(descriptor))


def _instruction(query: Query) -> Query:
    """The page takes text that `variant_in` does not only if it is exactly a tcgen05 instruction's name."""
    variant = _variant_in(query)
    return variant.query() if variant else Query.of(query.text.strip())


def _instructions(state: InstructionsState, redactor: _Redactor) -> InstructionsState:
    from ...layouts.notations.gemm import gemm_in

    if state.tab != "gemm":
        beside = state.beside and _instruction(state.beside)
        return replace(_plain(state), chosen=_instruction(state.chosen), beside=beside)
    gemm = gemm_in(state.gemm_given)
    if gemm.is_built:
        return replace(_plain(state), gemm_given=gemm.query)
    operands = {name: layout_table(redactor.layout(layout)) for name, layout in gemm.operands.items()}
    text = toml_text("gemm", {"title": gemm.title, "grain": gemm.grain, **operands})
    return replace(_plain(state), gemm_given=Query.of(text))


def _confirm(state: ConfirmState, redactor: _Redactor) -> ConfirmState:
    """A report holds results, and no source. The state has a form only if the form's layout is drawn."""
    from .banks.state import memory_text

    variant = (
        _variant_in(Query.of(state.instruction)) if state.tab == "operand" and state.instruction else None
    )
    memory = ""
    if state.memory:
        tile = {"shape": state.shape or _read(state.layout).shape, "dtype": state.dtype, "arch": state.arch}
        memory = memory_text(_memory(Query.of(state.memory), redactor, **tile))
    return replace(
        _plain(state),
        report=state.report,
        probe=state.probe,
        instruction=variant.instruction.name if variant else "",
        memory=memory,
        layout=_layout(state.layout, redactor),
        partner=_layout(state.partner, redactor),
    )


def without_source(state: ViewState, figure: Figure) -> ViewState:
    """The state that reopens `figure`, which was drawn from `state`."""
    redactor = _Redactor(figure)
    match state:
        case ExploreState():
            return replace(_plain(state), source=_layout(state.source, redactor))
        case CompareState():
            return _compare(state, redactor)
        case SharedMemoryState():
            return _shared_memory(state, redactor)
        case TensorMemoryState():
            return _tensor_memory(state)
        case InstructionsState():
            return _instructions(state, redactor)
        case ConfirmState():
            return _confirm(state, redactor)
        case KernelState():
            from .kernel.state import redacted

            return redacted(state)
    return _plain(state)
