"""Each page's state as far as one of its pictures shows it. `figures.evaluated` then takes the source out.

A page's texts may lean on each other, or on its other fields. Here each becomes complete in itself.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..figures.download import page_state
from ..states import ViewState
from .page import Page

Job = Callable[[], Mapping[str, Any]]  # It runs in the pool.


def _explore(page: Page, view: str) -> Job:
    """The layout has its operations done."""
    return partial(dict, page.store.snapshot(), source=page.store.answer.picture.layout, steps=())


def _compare(page: Page, view: str) -> Job:
    from ..pages.compare.jobs import drawn_state

    return partial(drawn_state, page.store.question, page.store.selected)


def _instructions(page: Page, view: str) -> Job:
    state = page.store.snapshot()
    if page.store.tab != "gemm":
        return partial(dict, state, gemm_entries=())
    return partial(dict, state, gemm_form="given", gemm_given=page.offers(), gemm_entries=())


def _shared_memory(page: Page, view: str) -> Job:
    store, answer = page.store, page.store.answer
    if store.mode == "addresses":
        return partial(dict, store.snapshot())
    state = store.snapshot() | {"memory": store.memory._replace(pick=answer.readings["memory"].pick)}
    state |= {**answer.queries, **{name: value for name, value in answer.tile.items() if value}}
    unseen = ("write", "read", "access", "instruction", "phase", "fix") if view == "The memory" else ()
    return partial(dict, {name: value for name, value in state.items() if name not in unseen})


def _confirm(page: Page, view: str) -> Job:
    """A report holds all that is drawn, but for a layout of the user's that passed."""
    from ..figures.confirm import report_state
    from ..pages.confirm.plans import READS

    (report, _, form), result = page.store.shown, page.store.result
    state = report_state(report, probe=result.name).stored()
    if form and "layout" in READS[form["tab"]] and not (result.mismatch or result.timings):
        unused = () if form["paired"] else ("partner",)
        state |= {
            name: form[name] for name in ("tab", *READS[form["tab"]]) if form[name] and name not in unused
        }
    return partial(dict, state)


_PAGES = {
    "confirm": _confirm,
    "explore": _explore,
    "compare": _compare,
    "instructions": _instructions,
    "shared_memory": _shared_memory,
}


def state_job(name: str, page: Page, view: str, embed: bool) -> Callable[[], ViewState]:
    """With `embed`, it gives the page's whole state."""
    whole = embed or name not in _PAGES
    return partial(
        page_state, name, partial(dict, page.store.exported()) if whole else _PAGES[name](page, view)
    )
