"""The sidebar: what to check, on which card, and the button that starts it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from ....layouts.analysis.bank_rules import LANE_BYTES, OPS
from ....layouts.core.errors import plural
from ....layouts.notations.reading import Reading
from ....layouts.probes.report import Card
from ..components import column, report, row
from ..controls import Button, Links, Picker, TextBox, Toggle
from ..layout_input import LayoutInput, TextInput
from ..markup import Html, join, problem, tag
from .examples import examples
from .plans import ACCESSES, CHECKS, ROLES
from .running import Progress
from .store import NOT_ALLOWED, Store

TARGETS = ("sm_80", "sm_89", "sm_90", "sm_100", "sm_120", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200")
_WORDS = {"All": "", "Fragments": "fragments", "Swizzles": "swizzles", "Banks": "banks", "TMEM": "tmem"}
_COMMAND = "tilescope confirm --report FILE"
_ABOUT = {
    "suite": "Runs every instruction, swizzle and bank rule of the card, and compares what it does with "
    "what tilescope draws. Each probe must also reject a deliberately wrong map.",
    "layout": "Compiles a kernel from the layout's digits, and loads a tagged tile through the memory.",
    "operand": "Fills the real instruction's registers as your layout says, and checks the product.",
    "banks": "Times your accesses by the GPU's clock, before and after the fix.",
}


class Form:
    """Each check's fields are built when it is first chosen."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._built: dict[str, pn.Column] = {}
        self._fields = column(flex="1 1 0")
        self._fields.styles = self._fields.styles | {"overflow-y": "auto", "min-height": "0"}
        self._gallery = Picker("Example", lambda name: store.open_example(name) if name else None)
        self._checks = Links("What to check", store.choose_check, "tabs")
        store.follow(["example", "recording"], self._show_gallery)
        store.follow(["check"], self._show_check)

    def __panel__(self) -> pn.Column:
        parts = self._gallery, self._checks, self._fields, Launcher(self._store)
        return pn.Column(
            *parts, sizing_mode="stretch_both", margin=0, styles={"gap": "8px", "min-height": "0"}
        )

    def _show_gallery(self) -> None:
        chosen = self._store.recording if self._store.example else ""
        prompt = {} if chosen else {"Choose an example…": ""}
        self._gallery.show(prompt | {example.title: name for name, example in examples().items()}, chosen)

    def _show_check(self) -> None:
        check = self._store.check
        self._checks.show({title: name for name, title in CHECKS.items()}, check)
        for name, fields in self._built.items():
            fields.visible = name == check
        if check not in self._built:
            builders: dict[str, Callable[[], list[Any]]] = {
                "suite": self._suite,
                "layout": lambda: [self._layout("layout", "Layout", 190), *self._memory()],
                "operand": self._operand,
                "banks": self._banks,
            }
            about = report(object=tag("p.faint", _ABOUT[check]))
            self._built[check] = column(about, *builders[check]())
            self._fields.append(self._built[check])

    def _text(self, field: str, label: str, hint: str = "", width: int | None = None) -> TextBox:
        box = TextBox(label, partial(setattr, self._store, field), width=width, hint=hint)
        self._store.follow([field], lambda: box.show(getattr(self._store, field)))
        return box

    def _picker(self, field: str, label: str, options: dict[str, Any], width: int | None = None) -> Picker:
        picker, store = Picker(label, partial(setattr, self._store, field), width), self._store

        def show() -> None:
            value = getattr(store, field)
            picker.show(options if value in options.values() else options | {str(value): value}, value)

        store.follow([field], show)
        return picker

    def _toggle(self, field: str, label: str) -> Toggle:
        toggle = Toggle(label, partial(setattr, self._store, field))
        self._store.follow([field], lambda: toggle.show(getattr(self._store, field)))
        return toggle

    def _layout(self, field: str, title: str, height: int) -> LayoutInput:
        box, store = LayoutInput(self._store, field, title, height), self._store
        store.follow(["plan"], lambda: box.report(store.plan.readings.get(field, Reading())))
        return box

    def _memory_text(self, field: str, title: str, placeholder: str) -> TextInput:
        box, store = TextInput(self._store, field, title, height=74, placeholder=placeholder), self._store
        store.follow(["plan"], lambda: box.report(store.plan.mistakes.get(field)))
        return box

    def _memory(self) -> list[Any]:
        text = self._memory_text("memory", "Memory", "row_major, pad(8), Swizzle<3,3,3>, a formula…")
        return [text, row(self._text("shape", "Tile", "128x64"), self._text("dtype", "Element", "f16"))]

    def _suite(self) -> list[Any]:
        groups = Links("Only", partial(setattr, self._store, "words"))
        groups.show(_WORDS)
        return [self._text("words", "Probes", "all, or words such as: wgmma bf16"), groups]

    def _operand(self) -> list[Any]:
        store, paired = self._store, self._toggle("paired", "With my own B")
        partner = column(self._layout("partner", "Your B", 120))

        def show() -> None:
            paired.set_visible(store.role != "B")
            partner.visible = store.paired and store.role != "B"

        store.follow(["role", "paired"], show)
        role = self._picker("role", "As", {role: role for role in ROLES}, 64)
        return [
            self._text("instruction", "Instruction", "PTX, a mnemonic, a builtin or a CuTe atom"),
            row(role, self._toggle("transposed", "Swap its axes"), paired),
            self._layout("layout", "Operand", 170),
            partner,
        ]

    def _banks(self) -> list[Any]:
        parts = self._memory()
        widths: dict[str, Any] = {"widest": None} | {f"{count} bytes": count for count in LANE_BYTES}
        for field, verb in zip(ACCESSES, ("st", "ld"), strict=True):
            ops = {op: op for op in OPS if op.startswith(verb)}
            how = row(
                self._picker(f"{field}_op", f"{field.title()} with", ops),
                self._picker(f"{field}_bytes", f"{field.title()} vector", widths),
                self._toggle(f"{field}_transposed", "Swap axes"),
            )
            parts += [self._layout(field, field.title(), 90), how]
        return [*parts, self._memory_text("fix", "Fix", "Empty: the solver's best.")]


def _bar(progress: Progress) -> Html:
    bad = f", {progress.bad} not passed" if progress.bad else ""
    count = f"{progress.done} of {progress.total}{bad} · " if progress.total else ""
    amounts = {"value": str(progress.done), "max": str(progress.total)} if progress.done else {}
    clipped = "overflow: hidden; white-space: nowrap; text-overflow: ellipsis"
    return join(
        tag("progress", style="width: 100%; accent-color: #0072b2", **amounts),
        tag("p.faint", count, progress.doing, role="status", style=clipped),
    )


class Launcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._where = Picker("Card", self._choose)
        self._start = Button("Run", store.start, "primary")
        self._cancel = Button("Cancel", store.cancel)
        self._notice = report()
        store.follow(["check", "survey", "card", "arch", "plan", "progress", "trouble"], self._show)

    def __panel__(self) -> pn.Column:
        return column(self._notice, row(self._where, self._start, self._cancel))

    def _choose(self, choice: Card | str) -> None:
        self._store.param.update(
            {"card": choice} if isinstance(choice, Card) else {"card": None, "arch": choice}
        )

    def _words(self) -> Html:
        store = self._store
        if store.progress:
            return _bar(store.progress)
        if error := store.trouble or store.plan.problem:
            return problem(error)
        if not store.allowed:
            return tag("p.remark", NOT_ALLOWED)
        if store.survey is None:
            return tag("p.faint", "Looking for cards…")
        if store.survey.usable:
            return join()
        unknown = (f"There are no probes for {card}" for card in store.survey.cards)
        reasons = (tag("p", f"{reason}.") for reason in (*store.survey.missing, *unknown))
        hint = tag("p", "Where there is one, run ", tag("code", _COMMAND), ", and open that file here.")
        title = tag("summary", tag("b", "This machine has no usable GPU"), style="cursor: pointer")
        return tag(
            "details.remark.warning", title, *reasons, hint, **{"open": ""} if store.check == "suite" else {}
        )

    def _show(self) -> None:
        store = self._store
        cards = store.survey.usable if store.survey else ()
        options: dict[str, Any] = {f"{number}: {card}": card for number, card in enumerate(cards)}
        targets = dict.fromkeys((*TARGETS, *filter(None, [store.arch])))
        options |= {f"None: only compile for {target}": target for target in targets}
        self._where.show(options, store.card or store.target)
        count = f" {plural(len(store.plan.names), 'probe')}" if store.plan.names else ""
        ready = store.allowed and store.survey is not None and bool(store.plan.names)
        self._start.change(label=("Run" if store.card else "Compile") + count, disabled=not ready)
        self._start.set_visible(store.progress is None)
        self._cancel.set_visible(store.progress is not None)
        self._notice.object = self._words()
        self._notice.visible = bool(self._notice.object)
