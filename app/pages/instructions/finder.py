"""The sidebar: the search, its filters, and what fits them."""

from __future__ import annotations

from functools import cache, partial

import panel as pn

from ....layouts.core.arch import ARCHS, Arch
from ....layouts.core.errors import plural
from ....layouts.instructions.catalogue import VENDORS, input_types
from ....layouts.instructions.sheet import Entry
from ....layouts.notations.instruction import atlas
from ..components import Viewer, report
from ..controls import Picker, Table, TextBox
from ..markup import tag
from .store import Store

_ANY = {"any": ""}
_UNSAID = (".sync.aligned", ".mma_async", "::ordered_metadata", ".shared")


def arch_title(arch: Arch) -> str:
    family = arch.family.upper() if arch.vendor == "AMD" else arch.family.capitalize()
    return arch.name if arch.family.startswith(("sm_", "gfx")) else f"{family} ({arch.name})"


def generations() -> list[Arch]:
    """The first target of each family."""
    return list({arch.family: arch for arch in reversed(ARCHS.values())}.values())[::-1]


@cache
def _types() -> list[str]:
    return sorted({dtype for one in atlas() if one.is_product for dtype in input_types(one)})


def short_name(name: str) -> str:
    """Without the qualifiers that all of a family have. It is still a name that `parse` takes."""
    for words in (*_UNSAID, *(".row.col",) * ("m8n8k4" not in name)):
        name = name.replace(words, "") if words != "::ordered_metadata" or "kind" not in name else name
    return name


def _row(entry: Entry) -> tuple[str, str]:
    name = short_name(entry.name).replace(".", "\u200b.")  # A long name may break at its dots.
    first, *others = entry.targets.replace(" and later", "+").split(", ")
    if first.startswith("sm_"):
        return name, first + "…" * bool(others)
    return name, first + "".join(f"–{last[-1]}" for last in others[-1:])  # Such as cdna3–4.


class Finder(Viewer):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        hint = "a mnemonic, builtin, PTX or CuTe atom; or words"
        self._words = TextBox("Search", partial(store.narrow, "words"), hint=hint)
        self._shape = TextBox("Shape", partial(store.narrow, "shape"), hint="16x16x16")
        labels = {"vendor": "Vendor", "arch": "Architecture", "dtype": "Input type"}
        self._pickers = {name: Picker(label, partial(self._narrow, name)) for name, label in labels.items()}
        self._count = report(min_height=18)
        self._table = Table(("Instruction", "Runs on"), self._clicked, "calc(100vh - 290px)", "Instructions")
        store.follow(["words", "shape", *labels], self._show_filters)
        store.follow(["found", "answer"], self._show_entries)

    def __panel__(self) -> pn.Column:
        def row(*parts: object) -> pn.Row:
            return pn.Row(*parts, sizing_mode="stretch_width", margin=0, styles={"gap": "8px"})

        vendor, arch, dtype = self._pickers.values()
        listing = pn.Column(self._count, self._table, sizing_mode="stretch_width", margin=0)
        parts = (self._words, row(vendor, arch), row(dtype, self._shape), listing)
        return pn.Column(
            *parts, sizing_mode="stretch_both", margin=0, styles={"gap": "12px", "min-height": "0"}
        )

    def _narrow(self, name: str, value: str) -> None:
        store = self._store
        if name == "vendor" and value and store.arch in ARCHS and ARCHS[store.arch].vendor != value:
            store.arch = ""
        store.narrow(name, value)

    def _clicked(self, row: int) -> None:
        self._store.choose_entry(self._store.found.entries[row])

    def _show_filters(self) -> None:
        store = self._store
        self._words.show(store.words)
        self._shape.show(store.shape)
        targets = {arch_title(arch): arch.name for arch in generations() if store.vendor in ("", arch.vendor)}
        choices = {
            "vendor": {name: name for name in VENDORS},
            "arch": targets,
            "dtype": {t: t for t in _types()},
        }
        for name, options in choices.items():
            value = getattr(store, name)
            unlisted = {value: value} if value and value not in options.values() else {}
            self._pickers[name].show(_ANY | options | unlisted, value)

    def _show_entries(self) -> None:
        found, now = self._store.found, self._store.instruction
        rows = (
            row
            for row, entry in enumerate(found.entries)
            if now and any(m.name == now.name for m in entry.members)
        )
        self._table.show([_row(entry) for entry in found.entries], next(rows, None))
        self._table.set_visible(bool(found.entries) or not found.remark)
        count = tag("p.faint", plural(len(found.entries), "instruction"), role="status")
        self._count.object = tag("p.remark.warning", found.remark, role="status") if found.remark else count
