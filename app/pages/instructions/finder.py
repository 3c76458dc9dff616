"""The sidebar: the search, its filters, and what fits them."""

from __future__ import annotations

from functools import cache, partial

import panel as pn

from ....layouts.core.wording import plural
from ....layouts.hardware.arch import ARCHS
from ....layouts.hardware.instructions.catalogue import VENDORS, input_types
from ....layouts.notations.instruction.document import atlas
from ...widgets.bound import listed
from ...widgets.components import column, filling, report, row
from ...widgets.controls import Picker, Table, TextBox, labelled
from ...widgets.markup import tag
from ...widgets.targets import generations, target_title
from .store import InstructionsStore

_ANY = {"any": ""}


@cache
def _types() -> list[str]:
    return sorted({dtype for one in atlas() if one.is_product for dtype in input_types(one)})


class Finder:
    def __init__(self, store: InstructionsStore) -> None:
        self._store = store
        hint = "a mnemonic, builtin, PTX or CuTe atom; or words"
        self._words = TextBox("Search", partial(store.narrow, "words"), hint=hint)
        self._shape = TextBox("Shape", partial(store.narrow, "shape"), hint="16x16x16")
        labels = {"vendor": "Vendor", "arch": "Runs on", "dtype": "Input type"}
        self._pickers = {name: Picker(label, partial(self._narrow, name)) for name, label in labels.items()}
        self._count = report(min_height=18)
        self._table = Table(("Instruction", "Runs on"), self._clicked, "calc(100vh - 290px)", "Instructions")
        store.follow(["words", "shape", *labels], self._show_filters)
        store.follow(["found", "answer"], self._show_entries)

    def __panel__(self) -> pn.Column:
        vendor, arch, dtype = self._pickers.values()
        listing = column(self._count, self._table, gap=0)
        return filling(self._words, row(vendor, arch), row(dtype, self._shape), listing)

    def _narrow(self, name: str, value: str) -> None:
        store, arch = self._store, ARCHS.get(self._store.state.arch)
        if name == "vendor" and value and arch and arch.vendor != value:
            store.change(arch="")
        store.narrow(name, value)

    def _clicked(self, row: int) -> None:
        self._store.choose_entry(self._store.found.entries[row])

    def _show_filters(self) -> None:
        store = self._store
        self._words.show(store.state.words)
        self._shape.show(store.state.shape)
        ours = (arch.name for arch in generations() if store.state.vendor in ("", arch.vendor))
        choices = {"vendor": VENDORS, "arch": {target_title(name): name for name in ours}, "dtype": _types()}
        for name, options in choices.items():
            value = getattr(store.state, name)
            self._pickers[name].show(listed(_ANY | labelled(options), value), value)

    def _show_entries(self) -> None:
        found, now = self._store.found, self._store.instruction
        places = (
            place
            for place, entry in enumerate(found.entries)
            if now and any(one.name == now.name for one in entry.members)
        )
        self._table.show(found.rows, next(places, None))
        self._table.set_visible(bool(found.entries) or not found.remark)
        count = tag("p.faint", plural(len(found.entries), "instruction"), role="status")
        self._count.object = tag("p.remark.warning", found.remark, role="status") if found.remark else count
