"""Where a matrix lives, and who receives it. The lists write the text, and follow it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ....layouts.hardware.tmem.placement import DATA_PATHS, Placement
from ....layouts.hardware.tmem.placing import A_TYPES, place
from ....layouts.hardware.tmem.reach import SPLITS, widest
from ....layouts.hardware.tmem.shapes import legal_ns
from ....layouts.hardware.tmem.transfer import SHAPES, Transfer, legal_nums
from ....layouts.syntax.source import numbers
from ...states import Pick
from ...widgets.components import filling, row
from ...widgets.controls import Numbers, labelled
from ...widgets.layout_input import LayoutInput
from .jobs import TmemAnswer
from .store import TensorMemoryStore
from .tab import Lists, Tab

_LABELS = {
    "role": "Matrix",
    "dtype": "Type",
    "path": "MMA",
    "n": "N",
    "width": "Width",
    "op": "Direction",
    "shape": "Moved by",
    "num": "Repeats",
    "packed": "Packing",
    "split": "Second warpgroup",
}
_ROLES = {
    "accumulator": "accumulator",
    "A operand": "a",
    "scales of A": "sfa",
    "scales of B": "sfb",
    "sparsity metadata": "metadata",
    "none": None,
}
_PADDED = "e2m1, padded"
_TYPES = {"accumulator": ("f32", "f16", "s32"), "a": (*A_TYPES, _PADDED), "metadata": A_TYPES}
_SCALES = ("ue8m0", "ue4m3")
_SPLITS = dict(zip(("none", "takes the upper lanes", "takes the later columns"), SPLITS, strict=True))
MmaPath = tuple[int, int, bool, int]  # cta_group, M, ws, lane


def _paths(role: str) -> dict[str, MmaPath]:
    if role not in _TYPES:
        return {
            "M = 128": (1, 128, False, 0),
            "M = 128, pair": (2, 128, False, 0),
            "M = 256, pair": (2, 256, False, 0),
        }
    paths: dict[str, MmaPath] = {}
    for (group, m, ws), path in DATA_PATHS.items():
        if role == "accumulator" or (not ws if role == "a" else ws or path.rows == 128):
            title = f"M = {m}{', pair' if group == 2 else ''}{', .ws' if ws else ''} (layout {path.letter})"
            paths[title] = group, m, ws, 0
    if role == "metadata":
        return paths
    return paths | {"M = 64 at lane 16 (layout F)": (1, 64, False, 16)}


def _widths(role: str, path: MmaPath, dtype: str) -> tuple[int, ...]:
    if role == "accumulator":
        return legal_ns("f16", path[0], path[2])
    if role == "a":
        return (64, 128, 256) if dtype == "e2m1" else (32, 64, 96, 128, 256)
    return (16, 32, 64) if role == "metadata" else (1, 2, 4, 8, 16)


def _type_of(placement: Placement) -> str:
    return _PADDED if placement.fp4_padded else placement.dtype


def _path_of(placement: Placement) -> MmaPath:
    m = placement.mma_shape[0] if placement.role == "sfb" else placement.shape[0]
    return placement.cta_group, m, placement.ws, placement.lane


def _changed(old: Placement | None, change: Mapping[str, Any]) -> Placement | None:
    """The placement with one choice changed, and each other choice as near to what it was as is legal."""
    now: dict[str, Any] = {}
    if old:
        now = {"role": old.role, "dtype": _type_of(old), "path": _path_of(old), "width": old.shape[1]}
        now |= {"n": old.shape[0]} if old.role == "sfb" else {}
    now |= change
    if (role := now.get("role")) is None:
        return None
    paths, types = list(_paths(role).values()), _TYPES.get(role, _SCALES)
    path = now["path"] if now.get("path") in paths else paths[0]
    dtype = now["dtype"] if now.get("dtype") in types else types[0]
    width = min(_widths(role, path, dtype), key=lambda option: abs(option - now.get("width", 64)))
    cta_group, m, ws, lane = path
    if role == "sfb":
        n = now.get("n", 128)
        return place(role, (n, width), dtype, cta_group, mma_shape=(m, n))
    if role == "a" and dtype in ("e2m1", _PADDED):
        return place(role, (m, width), "e2m1", cta_group, lane=lane, fp4_padded=dtype == _PADDED)
    return place(role, (m, width), dtype, cta_group, ws, lane=lane)


def _moved_by(shape: str, placement: Placement | None, old: Transfer | None) -> Transfer:
    """The repeat count stays, unless the shape lacks it or it would read past the matrix."""
    if old is None:
        return widest(placement, shape) if placement else Transfer("ld", shape, 2)
    most = widest(placement, shape, old.packed).num if placement else max(legal_nums(shape))
    return Transfer(old.op, shape, min(old.num, most), old.packed)


class AccessTab(Tab):
    title = "Loads and stores"

    def __init__(self, store: TensorMemoryStore) -> None:
        super().__init__(store)
        self._placement: Placement | None = None
        self._transfer: Transfer | None = None
        self._split = "none"
        self._lists = lists = Lists(_LABELS, self._choose)
        self._input = LayoutInput(
            store, "access", "As text", placeholder="Paste tcgen05.ld, st or mma.", always=()
        )
        rows = (("role", "dtype", "width"), ("path", "n"), ("shape", "num", "op"), ("packed", "split"))
        self.sidebar = filling(*(lists.row(*keys) for keys in rows), self._input)
        self._element = Numbers("Element", "17, 40", 110, numbers, "a row and a column", self._select)
        self.toolbar = row(self._element, padding_top="4px")
        store.watch(["selected"], self._show_element)
        self._show_lists()

    @staticmethod
    def example() -> Mapping[str, Any]:
        return {
            "access": Query.of("tmem(accumulator, 64x64, f32)\nvia tcgen05.ld.sync.aligned.16x256b.x8.b32")
        }

    def _select(self, at: tuple[int, ...] | None) -> None:
        shape = self.store.answer.form.matrix
        if at and not (len(at) == len(shape) == 2 and at[0] in range(shape[0]) and at[1] in range(shape[1])):
            self._element.change(invalid=f"Not in this {shape_text(shape)} matrix")
        else:
            self.store.select(Pick(self._matrix_panel, *at) if at else None)

    @property
    def _matrix_panel(self) -> str:
        return "matrix" if self._placement else "tile"

    def _show_element(self) -> None:
        pick = self.store.state.selected
        self._element.show_numbers(
            (pick.row, pick.column) if pick and pick.panel == self._matrix_panel else None, ""
        )

    def _choose(self, key: str, value: Any) -> None:
        placement, transfer = self._placement, self._transfer
        try:
            if key in ("role", "dtype", "path", "n", "width"):
                placement = _changed(placement, {key: value})
            shape = value if key == "shape" else transfer and transfer.shape
            if key in ("num", "op", "packed") and transfer:
                transfer = replace(transfer, **{key: value})
            elif key != "split" and (shape or not placement):
                transfer = _moved_by(shape or "32x32b", placement, transfer)
            elif key == "shape":
                transfer = None
        except LayoutError as error:
            self.store.host.complain(error)
        self._placement, self._transfer = placement, transfer
        self._split = value if key == "split" else self._split
        split = f" split={self._split}" if placement and transfer and self._split != "none" else ""
        text = "\nvia ".join(str(part) for part in (placement, transfer) if part) + split
        self.store.change(access=Query.of(text)._replace(arch=self.store.state.access.arch))
        self._show_lists()

    def _show_lists(self) -> None:
        placement, transfer, show = self._placement, self._transfer, self._lists.show
        show("role", _ROLES, placement and placement.role)
        show("shape", {"nothing": None} | labelled(list(SHAPES)), transfer and transfer.shape)
        for key in ("dtype", "path", "width", "op", "num", "packed"):
            if not (transfer if key in ("op", "num", "packed") else placement):
                show(key, (), None)
        scales_of_b = placement is not None and placement.role == "sfb"
        show("n", (128, 256) if scales_of_b else (), placement and placement.shape[0])
        if placement:
            role, path = placement.role, _path_of(placement)
            paths = _paths(role)
            show("dtype", _TYPES.get(role, _SCALES), _type_of(placement))
            show("path", paths if path in paths.values() else paths | {"as in the text": path}, path)
            show("width", _widths(role, path, _type_of(placement)), placement.shape[1])
        if transfer:
            show("op", {"load": "ld", "store": "st"}, transfer.op)
            show("num", {f"x{num}": num for num in legal_nums(transfer.shape)}, transfer.num)
            show("packed", {"none": False, "16 bits of two columns": True}, transfer.packed)
        show("split", _SPLITS if placement and transfer else (), self._split)

    def show(self, answer: TmemAnswer) -> None:
        form = answer.form
        if form.access:
            self._placement, self._transfer, self._split = form.access
            self._show_lists()
            self._show_element()
