"""The tabs under the picture."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import panel as pn

from ....layouts.notations.memory.writing import NOTATIONS
from ...widgets import bound, markup
from ...widgets.components import column, report, row
from ...widgets.controls import Code, Table, Tabs
from . import jobs, reports
from .jobs import Codes, Inputs
from .store import Store


class _Codes:
    """A memory in each notation, shortest first."""

    def __init__(self) -> None:
        self._blocks = {name: Code(NOTATIONS[name]) for name in ("c", "cute", "triton", "ck")}
        self.column = column(*self._blocks.values())

    def show(self, codes: Codes) -> None:
        self.column.visible = bool(codes)
        for name, (text, is_code) in codes.items():
            self._blocks[name].show(text, copyable=is_code)


def _fixes(store: Store) -> pn.Column:
    table = Table(reports.FIX_COLUMNS, lambda index: store.param.update(fix=index, after=True), label="Fixes")
    remarks, codes = report(), _Codes()

    def show() -> None:
        advice = store.answer.advice
        table.show(advice.rows, advice.coded)
        table.set_visible(bool(advice.rows))
        hint = "" if store.answer.problem else "Give a write or a read to get fixes."
        remarks.object = advice.remarks or markup.tag("p.faint", hint)
        codes.show(advice.codes)

    store.follow(["answer"], show)
    return column(table, remarks, codes.column)


def _phases(store: Store) -> Table:
    table = Table(reports.PHASE_COLUMNS, lambda index: store.show_step(phase=index), label="Phases")

    def show() -> None:
        picture = store.answer.picture
        table.show(picture.phase_rows if picture else (), picture and picture.question.phase)

    store.follow(["answer"], show)
    return table


def _while_open(store: Store, tab: str, run: Callable[[Inputs], object]) -> None:
    """Run a tab's own job when its inputs change, but only while it is in view."""

    def ask() -> None:
        if store.tab == tab and isinstance(store.inputs, Inputs):
            run(store.inputs)

    store.follow(["tab", "answer"], ask)


def _memory(store: Store) -> pn.Column:
    facts, codes = report(), _Codes()

    def show(html: str, found: Codes | None = None) -> None:
        facts.object = html
        codes.show(found or {})

    latest = store.latest(lambda pair: show(*pair), lambda error: show(markup.problem(error)))  # type: ignore[var-annotated]
    _while_open(store, "memory", lambda inputs: latest.run(partial(jobs.about_memory, inputs)))
    return column(facts, codes.column)


def _global(store: Store) -> pn.Column:
    result = report()
    show: Callable[[str], None] = partial(setattr, result, "object")
    pitch = bound.text_box(store, "pitch", "Pitch, in elements", "the tile's own", 150)
    columns = bound.toggle(store, "col_major", "Columns are contiguous")
    latest = store.latest(show, lambda error: show(markup.problem(error)))
    _while_open(store, "global", lambda inputs: latest.run(partial(jobs.global_memory, inputs)))
    return column(row(pitch, columns), result)


def details(store: Store) -> pn.Column:
    """Bare addresses have phases, and nothing else."""
    tabs = {
        "fixes": ("Fixes and their code", _fixes),
        "phases": ("Phases", _phases),
        "memory": ("This memory", _memory),
        "global": ("Global memory", _global),
    }
    builders = {key: (title, partial(build, store)) for key, (title, build) in tabs.items()}
    for_tile, for_addresses = column(Tabs(store, "tab", builders)), column()

    def show() -> None:
        for_tile.visible = isinstance(store.inputs, Inputs)
        for_addresses.visible = not for_tile.visible
        if for_addresses.visible and not len(for_addresses):
            for_addresses.append(_phases(store))

    store.follow(["answer"], show)
    return column(for_tile, for_addresses)
