"""The Instructions page, put together."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.query import Query
from ....layouts.notations.mojo.parameters import STRUCT
from ...figures.figure import Figure
from ...states import InstructionsState
from ...widgets import bound
from ...widgets.components import column, main_column, row
from ...widgets.host import Files, Host
from ...widgets.markup import tag
from ...widgets.page import Page
from ...widgets.routing import Claim, Fit
from ...widgets.typed import whole_number
from . import jobs
from .finder import Finder
from .gemm import jobs as gemm_jobs
from .gemm.view import BlockGemmView
from .maps import Maps, styled_report
from .store import InstructionsStore

_GEMM_TITLE = "A whole GEMM: built from an instruction, or as CK names it"
_INSTRUCTION = re.compile(
    r"(?:v_(?:s?mfma|s?wmma)|(?:wg)?mma\.|(?:ld|st|mov)matrix|__builtin_amdgcn_s?(?:mfma|wmma)|SM[789]\d_\d)"
    r"[^\n]{0,600}"
)
_SELECTION_PIXELS = 56  # The three lines about the pinned element, which end the first screen.


class Instructions(Page):
    title = "Instructions"
    sidebar_width = 350
    store: InstructionsStore

    def __init__(self, host: Host) -> None:
        self.store = store = InstructionsStore(host)
        self.sidebar = Finder(store)
        self._title = styled_report(align="center", styles={"flex": "1 1 260px"})
        self._tabs = bound.segments(store, "tab", "View", {"Maps": "maps", "Block GEMM": "gemm"})
        self._maps = Maps(store)
        self._gemm: BlockGemmView | None = None  # It is built when first opened.
        self._builder = pn.Column(sizing_mode="stretch_both", margin=0)
        parts = row(self._title, self._tabs, gap=4, flex_wrap="wrap"), self._maps.picture, self._builder
        self._screen = column(*parts, gap=2, min_height="min-content")
        self.main = main_column(self._screen, self._maps.details, gap=0, padding="3px 16px 16px")
        store.follow(["answer", "tab"], self._show_tab)

    def _show_tab(self) -> None:
        store = self.store
        building = store.state.tab == "gemm"
        self._title.object = tag("h1", _GEMM_TITLE) if building else store.maps.title
        self._maps.picture.visible = self._maps.details.visible = not building
        if building and self._gemm is None:
            self._gemm = BlockGemmView(store)
            self._builder.append(self._gemm)
        self._builder.visible = building
        below = 0 if building else _SELECTION_PIXELS
        self._screen.styles = self._screen.styles | {"height": f"calc(100vh - {60 + below}px)"}

    def example(self) -> Mapping[str, Any]:
        return {"selected": ("D", 5, 3)}

    def from_address(self, query: Mapping[str, Sequence[str]]) -> Mapping[str, Any]:
        """For /?page=instructions&name=NAME&arch=...&wave=...&operand=..."""
        last = {name: values[-1] for name, values in query.items()}
        if "name" not in last:
            return self.example()
        wave = whole_number(last["wave"], "a wave size") if "wave" in last else None
        return {
            "chosen": Query.of(last["name"], arch=last.get("arch"), wave=wave),
            "operand": last.get("operand"),
        }

    def offers(self) -> Query | None:
        store = self.store
        if store.answer.problem:
            return None
        if store.gemm:
            return store.gemm.query._replace(operand=store.state.gemm_operand)
        return store.maps.sides[0].query(store.maps.operand) if store.maps.drawn else None

    @classmethod
    def suits(cls, query: Query) -> bool:
        """A matrix in tensor memory is no instruction's operand in registers."""
        return not any(word in query.text for word in ("tmem(", STRUCT))

    def take(self, query: Query) -> None:
        self.store.take(query)

    @classmethod
    def claim(cls, files: Files) -> Claim | None:
        return Claim(Fit.HOME if _INSTRUCTION.fullmatch("".join(files.values()).strip()) else Fit.READS)

    def drop(self, files: Files) -> None:
        self.store.take(Query(tuple(files.items())))

    def layout_on_screen(self) -> Query | None:
        return self.offers()

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        store = self.store
        if store.answer.problem:
            return {}
        if store.gemm:
            return {"Block GEMM": partial(gemm_jobs.figure, store.gemm.query, store.state)}
        return {"Instruction": partial(jobs.figure, store.state)} if store.maps.drawn else {}

    def drawn_state(self, view: str) -> Callable[[], InstructionsState]:
        state = replace(self.store.state, gemm_entries=())
        if self.store.gemm and (product := self.offers()):
            state = replace(state, gemm_form="given", gemm_given=product)
        return partial(replace, state)
