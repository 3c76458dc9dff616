"""The descriptors' tab. A pasted value fills the form, and the form writes the value."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ....layouts.core.errors import LayoutError
from ....layouts.hardware.tmem.instruction_descriptor import InstructionDescriptor
from ....layouts.hardware.tmem.shapes import FP4_KINDS, KINDS, legal_ks
from ....layouts.hardware.tmem.shared_descriptor import MAJORS, SWIZZLES, SharedDescriptor, SharedTile
from ....layouts.syntax.shapes import read_shape
from ...widgets import bound, markup
from ...widgets.components import column, report, row, show_if_any
from ...widgets.controls import Links, Picker, TextBox, labelled
from ...widgets.typed import whole_number
from .jobs import TmemAnswer
from .store import TensorMemoryStore
from .tab import Lists, Tab

_EXAMPLES = {
    "Shared memory": str(SharedTile(64, 64, "f16", start_bytes=1024).descriptor("sm_100", 1)),
    "Instruction": str(InstructionDescriptor("f16", 128, 128, "bf16", "bf16")),
}
_INSTRUCTION = {
    "m": "M",
    "n": "N",
    "sparse": "Sparse A",
    "a_dtype": "A",
    "b_dtype": "B",
    "d_dtype": "D",
    "a_major": "A's major",
    "b_major": "B's major",
    "negate_a": "Negate A",
    "negate_b": "Negate B",
    "scale_dtype": "Scales",
    "sfa_id": "SFA id",
    "sfb_id": "SFB id",
    "saturate": "Saturate",
    "sparse_selector": "Sparsity selector",
    "max_shift": "Maximum shift (.ws)",
    "k_size": "K",
    "sparsity_version": "Sparsity version",
    "sfa_layout": "SFA lanes",
}
_BYTES = {"start_bytes": "Start address", "lbo_bytes": "LBO, bytes", "sbo_bytes": "SBO, bytes"}
_TILE_TYPES = ("f16", "bf16", "tf32", "e4m3", "e5m2", "s8", "u8")
_SWITCH = {"no": False, "yes": True}


def _options(descriptor: InstructionDescriptor) -> dict[str, Any]:
    kind = KINDS[descriptor.kind]
    scaled, plain = bool(kind.scales), not kind.scales
    ks = legal_ks(descriptor.kind, descriptor.sparse)
    return {
        "k_size": {str(k): size for size, k in enumerate(ks)} if ks[1:] else (),
        "sparsity_version": (0, 1) if descriptor.kind in FP4_KINDS else (),
        "sfa_layout": {"32": 0, "128": 1} if scaled else (),
        "m": (128, 256) if scaled else (32, 64, 128, 256),
        "n": range(8, 257, 8),
        "d_dtype": kind.outputs,
        **dict.fromkeys(("a_dtype", "b_dtype"), kind.inputs),
        **dict.fromkeys(("a_major", "b_major"), MAJORS),
        **dict.fromkeys(("sparse", "negate_a", "negate_b"), _SWITCH),
        "scale_dtype": kind.scales,
        "sfa_id": range(4) if scaled else (),
        "sfb_id": range(4) if scaled else (),
        "saturate": _SWITCH if descriptor.kind == "i8" else (),
        "sparse_selector": range(4) if plain and descriptor.sparse else (),
        "max_shift": (0, 8, 16, 32) if plain else (),
    }


def _number_in(box: TextBox) -> int | None:
    with suppress(LayoutError):
        return whole_number(box.text, "")
    return None


class DescriptorTab(Tab):
    title = "Descriptors"
    room_below = 330

    def __init__(self, store: TensorMemoryStore) -> None:
        super().__init__(store)
        self._decoded: InstructionDescriptor | SharedDescriptor | None = None
        self._sort = Links("Descriptor", self._start_with, "segments")
        self._value = bound.text_box(store, "descriptor", "Value", "0x08200490")
        self._problem = report(visible=False)
        self._fields = fields = Lists(_INSTRUCTION | {"arch": "Target", "swizzle": "Swizzle"}, self._change)
        self._opcodes = Picker("Opcode", store.setter("opcode"))
        self._bytes = {key: TextBox(label, partial(self._typed, key)) for key, label in _BYTES.items()}
        tile = TextBox("Fill in LBO and SBO for a packed tile", entered=self._pack, hint="128x64, then Enter")
        self._memory = Links("", store.host.open)
        self._afresh = Links("", self._new_instruction)
        keys = list(_INSTRUCTION)
        self._form = column(
            *(fields.row(*keys[a:b]) for a, b in ((0, 3), (3, 6), (6, 10), (10, 16), (16, 19))),
            self._opcodes,
        )
        self._instruction = column(
            row(bound.picker(store, "kind", "Kind", tuple(KINDS)), self._afresh), self._form
        )
        self._shared = column(
            fields.row("arch", "swizzle"),
            row(*self._bytes.values()),
            report(object=markup.tag("p.faint", "The instruction, not the descriptor, says these:")),
            row(
                bound.picker(store, "rows", "Rows (M or N)", range(8, 257, 8)),
                bound.picker(store, "dtype", "Type", _TILE_TYPES),
                bound.picker(store, "major", "Major", MAJORS),
            ),
            tile,
            self._memory,
        )
        self.sidebar = column(row(self._sort), self._value, self._problem, self._instruction, self._shared)

    @staticmethod
    def example() -> Mapping[str, Any]:
        return {"descriptor": _EXAMPLES["Shared memory"]}

    def _start_with(self, sort: str) -> None:
        self.store.change(descriptor=_EXAMPLES[sort], kind="f16", opcode=None)

    def _new_instruction(self, name: str) -> None:
        kind = KINDS[name]
        fresh = InstructionDescriptor(name, 128, 128, kind.inputs[0], kind.inputs[0], kind.outputs[0])
        self.store.change(descriptor=str(fresh))

    def _write(self, **changes: Any) -> None:
        if self._decoded is not None and set(changes) <= set(vars(self._decoded)):
            self._decoded = replace(self._decoded, **changes)
            self.store.type_in(descriptor=str(self._decoded))

    def _say(self, error: LayoutError | None) -> None:
        show_if_any(self._problem, markup.problem(error))

    def _change(self, key: str, value: Any) -> None:
        try:
            self._write(**{key: value})
        except LayoutError as error:
            self._say(error)

    def _typed(self, key: str, text: str) -> None:
        try:
            self._write(**{key: whole_number(text, "a number of bytes, such as 1024 or 0x400")})
        except LayoutError as error:
            self._bytes[key].change(invalid="Not a number of bytes that fits")
            self._say(LayoutError(f"{error.problem}; the picture is of the Value above"))
        else:
            self._bytes[key].change(invalid="")
            self._say(self.store.answer.problem)

    def _pack(self, text: str) -> None:
        if not isinstance(now := self._decoded, SharedDescriptor):
            return
        try:
            mn, k = read_shape(text, ranks=(2,))
            state = self.store.state
            packed = SharedTile(mn, k, state.dtype, state.major, now.swizzle).descriptor(now.arch)
            self._write(lbo_bytes=packed.lbo_bytes, sbo_bytes=packed.sbo_bytes)
            self.store.change(rows=min(mn, 256))
        except LayoutError as error:
            self._say(error)

    def show(self, answer: TmemAnswer) -> None:
        form, store = answer.form, self.store
        self._decoded = decoded = form.descriptor
        self._say(answer.problem)
        shared = self._shared.visible if form.is_shared is None else form.is_shared
        self._sort.show(labelled(list(_EXAMPLES)), "Shared memory" if shared else "Instruction")
        self._shared.visible, self._instruction.visible = shared, not shared
        self._form.visible = decoded is not None
        self._afresh.show(
            {f"Start a new one of kind {store.state.kind}": store.state.kind} if decoded is None else {}
        )
        self._memory.show({"Open this tile in Shared memory": form.memory} if form.memory else {})
        opcodes = {name: number for number, name in enumerate(form.opcodes)}
        self._opcodes.set_visible(bool(opcodes))
        self._opcodes.show(opcodes, store.state.opcode if store.state.opcode in opcodes.values() else 0)
        if isinstance(decoded, InstructionDescriptor):
            for key, options in _options(decoded).items():
                self._fields.show(key, options, getattr(decoded, key))
        elif decoded is not None:
            self._fields.show("arch", ("sm_90", "sm_100"), decoded.arch)
            swizzles = tuple(SWIZZLES)[:4] if decoded.arch == "sm_90" else tuple(SWIZZLES)
            self._fields.show("swizzle", swizzles, decoded.swizzle)
            for key, box in self._bytes.items():
                box.change(invalid="")
                if _number_in(box) != getattr(decoded, key):
                    box.show(str(getattr(decoded, key)))
