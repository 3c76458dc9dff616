"""The inputs: a memory with its write and its read, or one instruction's addresses."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import panel as pn

from ....layouts.analysis.bank_rules import LANE_BYTES
from ....layouts.core.arch import ARCHS
from ....layouts.core.errors import MissingOption
from ....layouts.notations.memory.study import BEST
from ....layouts.notations.reading import Reading
from ..components import Viewer, column, row
from ..controls import Button, Links, Picker, TextBox, Toggle
from ..layout_input import LayoutInput, TextInput
from .jobs import ROLES
from .store import Store, examples

_GPUS = {
    "sm_90": "H100",
    "sm_80": "A100",
    "sm_100": "B200",
    "sm_120": "RTX 50",
    "gfx942": "MI300",
    "gfx950": "MI350",
    "gfx90a": "MI200",
    "gfx908": "MI100",
    "gfx1100": "RDNA3",
    "gfx1200": "RDNA4",
}
_MEMORIES = "row_major, pad(8), Swizzle<3,3,3>, tma(swizzle=128), C in row and col, or CuTe, Triton or CK"


def _picker(
    store: Store, field: str, label: str, options: Mapping[str, Any], width: int | None = None
) -> Picker:
    """A value that came from a link is listed too."""
    picker = Picker(label, partial(setattr, store, field), width)

    def show() -> None:
        value = getattr(store, field)
        picker.show({**options, **({} if value in options.values() else {str(value): value})}, value)

    store.follow([field], show)
    return picker


def _ops(kind: str) -> dict[str, str]:
    matrices = [
        f"{kind}matrix{count}{trans}" for trans in ("", ".trans") for count in ("", ".x1", ".x2", ".x4")
    ]
    return {op: op for op in (kind, *matrices)}


class _Input(LayoutInput):
    """The page has one GPU and one shape, so an input shows its own only where it has or needs them."""

    _fields: pn.Row | None = None
    _sized = False  # Its shape box stays while it is being edited.

    def with_controls(self, *controls: Any) -> pn.Column:
        self._editor.param.update(height=None, styles={"height": "max(104px, (100vh - 440px) / 3)"})
        self._fields = row(self._layouts, self._shape, self._targets)
        self._show()
        own = [row(self._operands, *controls)] if controls else []
        return self._column(self._fields, *own, self._names)

    def _show(self) -> None:
        super()._show()
        query, reading = self.query, self._reading
        asks_shape = isinstance(reading.problem, MissingOption) and reading.problem.option == "shape"
        wanted = (
            (self._layouts, len(reading.listed) > 1),
            (self._operands, len(reading.operands) > 1 or bool(query.operand)),
            (self._shape, self._field != "memory" and (bool(query.shape) or asks_shape or self._sized)),
            (self._targets, bool(query.arch)),
        )
        self._sized = wanted[2][1] and reading.notation in ("cute", "triton") and not self._store.example
        for control, visible in wanted:
            control.set_visible(visible)
        if self._fields is not None:
            self._fields.visible = any(
                visible for control, visible in wanted if control is not self._operands
            )


class Sidebar(Viewer):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._gallery = Picker("Example", lambda title: store.load(examples()[title]) if title else None)
        self._modes = Links("", partial(setattr, store, "mode"), "segments")
        self._gpu = Picker("GPU", lambda pair: store.param.update(arch=pair[0], wave=pair[1]))
        self._shape = TextBox("Tile", partial(setattr, store, "shape"), width=92)
        self._dtype = TextBox("Element", partial(setattr, store, "dtype"), width=82)
        self.inputs = {"memory": _Input(store, "memory", "Memory", 112, placeholder=_MEMORIES)}
        self.inputs |= {role: _Input(store, role, f"{role.title()}: who holds what", 104) for role in ROLES}
        self._tile = column(self.inputs["memory"].with_controls(), *map(self._role, ROLES))
        hint = "A byte address for each lane, with - for an inactive one; or a formula, such as lane * 16"
        self._addresses = TextInput(store, "addresses", "Addresses", height=220, placeholder=hint)
        widths = {str(width): width for width in sorted((*LANE_BYTES, 12))}
        self._width = _picker(store, "address_bytes", "Bytes a lane", widths, 110)
        self._one = column(
            self._addresses,
            row(_picker(store, "address_op", "Instruction", _ops("ld") | _ops("st")), self._width),
        )
        store.follow(["example"], self._show_gallery)
        store.follow(["mode", "shape", "dtype", "arch", "wave", "address_op", "answer"], self._show)
        store.follow(["answer"], self._report)

    def __panel__(self) -> pn.Column:
        return pn.Column(
            row(self._gallery, self._modes),
            row(self._gpu, self._shape, self._dtype),
            self._tile,
            self._one,
            sizing_mode="stretch_both",
            margin=0,
            styles={"gap": "10px", "min-height": "0", "overflow": "hidden auto", "padding-top": "6px"},
        )

    def _role(self, role: str) -> pn.Column:
        store, field = self._store, f"{role}_transposed"
        ops = {"best available": BEST} | _ops("ld" if role == "read" else "st")
        widths = {"widest": None} | {str(width): width for width in LANE_BYTES}
        turn = Toggle("Transpose", partial(setattr, store, field))
        store.follow([field], lambda: turn.show(getattr(store, field)))
        width = _picker(store, f"{role}_bytes", "Bytes a lane", widths, 88)
        store.follow([f"{role}_op"], lambda: width.set_visible("matrix" not in getattr(store, f"{role}_op")))
        swap = [Button("⇅", store.swap, "quiet", "Swap the write and the read")] * (role == "write")
        return self.inputs[role].with_controls(
            _picker(store, f"{role}_op", "Instruction", ops), width, turn, *swap
        )

    def _show_gallery(self) -> None:
        prompt = {} if self._store.example else {"Choose an example…": ""}
        self._gallery.show(prompt | {title: title for title in examples()}, self._store.example)

    def _show(self) -> None:
        store, used = self._store, self._store.answer.tile or {}
        problem, is_tile = store.answer.problem, store.mode == "tile"
        asked = problem.option if isinstance(problem, MissingOption) else ""
        self._modes.show({"Tile": "tile", "Addresses": "addresses"}, store.mode)
        self._tile.visible, self._one.visible = is_tile, not is_tile
        self._width.set_visible("matrix" not in store.address_op)
        for name, box, hint in (("shape", self._shape, "128x64"), ("dtype", self._dtype, "f16")):
            box.show(getattr(store, name))
            box.change(invalid=asked == name, hint=used.get(name) or f"{hint}?")
            box.set_visible(is_tile)
        found = used.get("arch") if store.arch is None else None
        gpus: dict[str, tuple[str | None, int | None]] = {
            f"auto ({found})" if found else "auto": (None, None)
        }
        for arch, card in _GPUS.items():
            gpus[f"{arch} ({card})"] = arch, None
            gpus |= {f"{arch} wave{wave}": (arch, wave) for wave in ARCHS[arch].waves[1:]}
        if (store.arch, store.wave) not in gpus.values():
            gpus[f"{store.arch or 'auto'}{f' wave{store.wave}' if store.wave else ''}"] = (
                store.arch,
                store.wave,
            )
        self._gpu.show(gpus, (store.arch, store.wave))
        self._gpu.change(invalid=asked == "arch")

    def _report(self) -> None:
        answer = self._store.answer
        for name, box in self.inputs.items():
            box.report((answer.readings or {}).get(name, Reading()))
        self._addresses.report(answer.problem if self._store.mode == "addresses" else None)
