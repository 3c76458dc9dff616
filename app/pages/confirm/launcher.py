"""Where the probes run, the button that starts them, and their progress."""

from __future__ import annotations

from typing import Any

import panel as pn

from ....layouts.core.wording import plural
from ....layouts.probes.report import Card
from ...widgets.components import column, report, row, show_if_any
from ...widgets.controls import Button, Picker
from ...widgets.markup import Html, join, problem, tag
from .running import Progress
from .store import NOT_ALLOWED, ConfirmStore

_TARGETS = (
    *("sm_80", "sm_89", "sm_90", "sm_100", "sm_107", "sm_110", "sm_120"),
    *("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250", "gfx1251"),
)
_COMMAND = "tilescope confirm --report FILE"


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
    def __init__(self, store: ConfirmStore) -> None:
        self._store = store
        self._where = Picker("Card", self._choose)
        self._start = Button("Run", store.start, "primary")
        self._cancel = Button("Cancel", store.cancel)
        self._notice = report()
        store.follow(["tab", "survey", "card", "arch", "answer", "progress", "trouble"], self._show)

    def __panel__(self) -> pn.Column:
        return column(self._notice, row(self._where, self._start, self._cancel))

    def _choose(self, choice: Card | str) -> None:
        with self._store.batch():
            self._store.publish(card=choice if isinstance(choice, Card) else None)
            if isinstance(choice, str):
                self._store.change(arch=choice)

    def _words(self) -> Html:
        store = self._store
        if store.progress:
            return _bar(store.progress)
        if error := store.trouble or store.answer.problem:
            return problem(error)
        if not store.allowed:
            return tag("p.remark", NOT_ALLOWED)
        if store.survey is None:
            return tag("p.faint", "Looking for cards…")
        if store.survey.usable:
            return join()
        unknown = (f"There are no probes for {card}." for card in store.survey.cards)
        reasons = (
            tag("p", reason, style="white-space: pre-wrap; overflow-wrap: anywhere")
            for reason in (*store.survey.missing, *unknown)
        )
        hint = tag("p", "Where there is one, run ", tag("code", _COMMAND), ", and open that file here.")
        title = tag("summary", tag("b", "This machine has no usable GPU"), style="cursor: pointer")
        return tag(
            "details.remark.warning",
            title,
            *reasons,
            hint,
            **{"open": ""} if store.state.tab == "suite" else {},
        )

    def _show(self) -> None:
        store = self._store
        cards = store.survey.usable if store.survey else ()
        options: dict[str, Any] = {f"{number}: {card}": card for number, card in enumerate(cards)}
        targets = dict.fromkeys((*_TARGETS, *filter(None, [store.state.arch])))
        options |= {f"None: only compile for {target}": target for target in targets}
        self._where.show(options, store.card or store.target)
        count = f" {plural(len(store.answer.names), 'probe')}" if store.answer.names else ""
        ready = store.allowed and store.survey is not None and bool(store.answer.names)
        self._start.change(label=("Run" if store.card else "Compile") + count, disabled=not ready)
        self._start.set_visible(store.progress is None)
        self._cancel.set_visible(store.progress is not None)
        show_if_any(self._notice, self._words())
