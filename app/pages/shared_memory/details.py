"""The tabs under the picture."""

from __future__ import annotations

import panel as pn

from ...widgets import bound, markup
from ...widgets.components import column, report, row
from ...widgets.controls import CodeList, Table, tabbed
from . import reports
from .store import SharedMemoryStore


def _fixes(store: SharedMemoryStore) -> pn.Row:
    table = Table(reports.FIX_COLUMNS, lambda index: store.change(fix=index, after=True), label="Fixes")
    remarks, codes = report(), CodeList()

    def show() -> None:
        advice = store.answer.advice
        table.show(advice.rows, advice.coded)
        table.set_visible(bool(advice.rows))
        hint = "" if store.answer.problem else "Give a write or a read to get fixes."
        remarks.object = advice.remarks or markup.tag("p.faint", hint)
        codes.show(advice.codes)

    store.follow(["answer"], show)
    halves = column(table, remarks, flex="3 1 470px"), column(codes, flex="2 1 290px", min_width="0")
    return row(*halves, gap=12, flex_wrap="wrap")


def _phases(store: SharedMemoryStore) -> Table:
    table = Table(reports.PHASE_COLUMNS, lambda index: store.show_step(phase=index), label="Phases")

    def show() -> None:
        picture = store.answer.picture
        table.show(picture.phase_rows if picture else (), picture.shown.phase if picture else None)

    store.follow(["answer"], show)
    return table


def _memory(store: SharedMemoryStore) -> pn.Column:
    facts, codes = report(), CodeList()

    def show() -> None:
        facts.object, found = store.about_memory
        codes.show(found)

    store.follow(["about_memory"], show)
    return column(facts, codes)


def _global(store: SharedMemoryStore) -> pn.Column:
    pitch = bound.text_box(store, "pitch", "Pitch, in elements", "the tile's own", 150)
    columns = bound.toggle(store, "col_major", "Columns are contiguous")
    return column(row(pitch, columns), bound.html(store, "global_memory"))


def details(store: SharedMemoryStore) -> pn.Column:
    """Bare addresses have phases, and nothing else."""
    tabs = {
        "fixes": ("Fixes and their code", _fixes),
        "phases": ("Phases", _phases),
        "memory": ("This memory", _memory),
        "global": ("Global memory", _global),
    }
    for_tile, for_addresses = column(tabbed(store, "tab", tabs)), column()

    def show() -> None:
        for_tile.visible = store.state.mode == "tile"
        for_addresses.visible = not for_tile.visible
        if for_addresses.visible and not len(for_addresses):
            for_addresses.append(_phases(store))

    store.follow(["answer"], show)
    return column(for_tile, for_addresses)
