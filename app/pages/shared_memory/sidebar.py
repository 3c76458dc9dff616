"""The inputs: a memory with its write and its read, or one instruction's addresses."""

from __future__ import annotations

from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.access import holds_b
from ....layouts.hardware.shared_ops import LANE_BYTES, is_copy
from ...widgets import bound
from ...widgets.access_controls import axes_control, op_controls, ops, role_controls
from ...widgets.components import column, row
from ...widgets.controls import Button, Picker, TextBox, tabbed
from ...widgets.editor_input import TextInput
from ...widgets.gallery_view import gallery
from ...widgets.layout_input import LayoutInput, wanted_option
from ...widgets.targets import TargetPicker
from .jobs import cards
from .store import SharedMemoryStore, examples

_EDITOR = "max(92px, (100vh - 400px) / 3)"
_MEMORIES = "row_major, pad(8), Swizzle<3,3,3>, tma(swizzle=128), C in row and col, or CuTe, Triton or CK"
_ADDRESSES = "A byte address for each lane, with - for an inactive one; or a formula, such as lane * 16"
_SOURCES = "Where each lane copies from; by default consecutive vectors"


def _gallery(store: SharedMemoryStore, mode: str) -> pn.Row:
    titles = [title for title, state in examples().items() if state["mode"] == mode]
    return gallery(store, titles, store.open_example, cards)


def _target(store: SharedMemoryStore) -> TargetPicker:
    picker = TargetPicker(store.change, None)

    def show() -> None:
        used, wanted = store.answer.tile.get("arch"), wanted_option(store.answer.problem)
        picker.show_target(store.state.arch, store.state.wave, used, wanted == "arch")

    store.follow(["arch", "wave", "answer"], show)
    return picker


def _tile_box(store: SharedMemoryStore, field: str, label: str, example: str) -> TextBox:
    """While it is empty, it shows what was taken from the memory or the layouts."""
    box = bound.text_box(store, field, label, width=92)

    def show() -> None:
        hint = store.answer.tile.get(field) or f"{example}?"
        box.change(invalid="Type one" if wanted_option(store.answer.problem) == field else "", hint=hint)

    store.follow(["answer"], show)
    return box


def _axes(store: SharedMemoryStore) -> Picker:
    """It shows only while a layout is an operand B, or an order has been chosen."""
    axes = axes_control(store)

    def show() -> None:
        layouts = (reading.layout for reading in store.answer.readings.values())
        axes.set_visible(bool(store.state.axes) or any(layout and holds_b(layout) for layout in layouts))

    store.follow(["answer", "axes"], show)
    return axes


def _matrix(store: SharedMemoryStore) -> pn.Row:
    """The global matrix, which shows only while the write depends on it."""
    pitch = bound.text_box(store, "pitch", "Global pitch, in elements", "whole 128-byte lines", 170)
    matrix = row(pitch, bound.toggle(store, "col_major", "Columns are contiguous"))

    def show() -> None:
        if not store.answer.problem:  # The pitch may be at fault, so the row stays as it is.
            matrix.visible = store.answer.copies or is_copy(store.state.write_op)

    matrix.visible = is_copy(store.state.write_op) or bool(store.state.pitch)
    store.follow(["answer"], show)
    return matrix


def _input(store: SharedMemoryStore, field: str, title: str, **options: Any) -> LayoutInput:
    """The page has one target and one tile, so an editor shows its own only where it has or needs them."""
    return LayoutInput(store, field, title, _EDITOR, always=(), **options)


def _addresses(store: SharedMemoryStore) -> pn.Column:
    editor = TextInput(store, "addresses", "Addresses", height=220, placeholder=_ADDRESSES)
    store.follow(
        ["answer"], lambda: editor.report(store.answer.problem if store.state.mode == "addresses" else None)
    )
    how = op_controls(store, "address", ops("read") + ops("write"), sorted((*LANE_BYTES, 12)))
    sources = column(
        TextInput(store, "global_addresses", "Global addresses", height=120, placeholder=_SOURCES)
    )
    store.show("address_op", lambda op: setattr(sources, "visible", is_copy(op)))
    return column(_gallery(store, "addresses"), editor, row(_target(store), *how), sources)


def memory_editor(store: SharedMemoryStore) -> LayoutInput:
    """The order of B's axes was that of the old text, so a new one starts without it."""
    return _input(store, "memory", "Memory", placeholder=_MEMORIES, replaced=partial(store.change, axes=""))


def _tile(memory: LayoutInput, store: SharedMemoryStore) -> pn.Column:
    swap = Button("⇅", store.swap, "quiet", "Swap the write and the read")
    write = _input(store, "write", "Write: who holds what", controls=[*role_controls(store, "write"), swap])
    read = _input(
        store, "read", "Read: who holds what", controls=role_controls(store, "read"), asks_operand=True
    )
    tile = _tile_box(store, "shape", "Tile", "128x64"), _tile_box(store, "dtype", "Type", "f16")
    top = row(_target(store), *tile, _axes(store))
    return column(_gallery(store, "tile"), top, memory, write, _matrix(store), read)


def sidebar(store: SharedMemoryStore, memory: LayoutInput) -> pn.Column:
    tabs: dict[str, Any] = {
        "tile": ("A tile", partial(_tile, memory)),
        "addresses": ("Addresses", _addresses),
    }
    return tabbed(store, "mode", tabs, store.open_mode, fill=True)
