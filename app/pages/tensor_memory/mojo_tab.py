"""Mojo's accumulator, from a form or from pasted source."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ....layouts.core.query import Query
from ....layouts.notations.mojo.document import PARAMETER
from ....layouts.notations.mojo.parameters import MOJO_SWIZZLES, NAMES, Parameters
from ...widgets import bound
from ...widgets.components import column, filling, report, row, show_if_any
from ...widgets.controls import Links
from ...widgets.layout_input import LayoutInput
from .jobs import TmemAnswer
from .store import TensorMemoryStore
from .tab import Lists, Stepper, Tab

_EXAMPLE = Parameters("bfloat16", "float32", 128, 128, 128, 128, 64, 256, transpose_b=False)
_WIDTHS = (8, 16, 32, 48, 64, 96, 128, 192, 256)
_OPTIONS = {
    "operand_type": ("bfloat16", "float16"),
    "accum_type": ("float32", "float16"),
    "MMA_M": (64, 128, 256),
    "MMA_N": _WIDTHS,
    "BM": (64, 128, 192, 256),
    "BN": (*_WIDTHS, 512),
    "BK": _WIDTHS[1:],
    "num_consumer_threads": (64, 128, 256, 384),
    "swizzle_b": MOJO_SWIZZLES,
    "transpose_b": (False, True),
    "cta_group": (1, 2),
}
_ROWS = (
    ("operand_type", "accum_type", "num_consumer_threads"),
    ("MMA_M", "MMA_N", "cta_group"),
    ("BM", "BN", "BK"),
    ("swizzle_b", "transpose_b"),
)
_VIEWS = {"Blocks and steps": "blocks", "Who holds C": "C", "Who holds A": "A"}


class MojoTab(Tab):
    title = "Mojo"
    room_below = 220

    def __init__(self, store: TensorMemoryStore) -> None:
        super().__init__(store)
        self._parameters: Parameters | None = None
        self._lists = Lists({name: name for name in NAMES}, self._choose)
        self._input = LayoutInput(
            store,
            "mojo",
            "Instantiation",
            replaced=self._forget_values,
            placeholder="Paste SM100TensorAccumulatorTS[…].",
            always=(),
        )
        self._memory = Links("", store.host.open)
        self.sidebar = filling(*(self._lists.row(*keys) for keys in _ROWS), self._input, self._memory)
        self._views = bound.segments(store, "mojo_view", "View", _VIEWS)
        self._stepper = Stepper(store, "mojo_step")
        self._step = report(min_height=48, visible=False)
        choices = row(self._views, self._stepper.row, gap=12, flex_wrap="wrap")
        self.toolbar = column(choices, self._step, gap=2)
        self._show_form()

    @staticmethod
    def example() -> Mapping[str, Any]:
        return {"mojo": Query.of(str(_EXAMPLE))}

    def _choose(self, name: str, value: Any) -> None:
        """The form rewrites its own text. Pasted source is kept, and the choice becomes a defined name."""
        query, now = self.store.state.mojo, self._parameters
        if not query.text.strip() or (query.text == str(now) and not query.define):
            self._parameters = replace(now or _EXAMPLE, **{name: value})
            self.store.change(mojo=Query.of(str(self._parameters)))
        else:
            define = dict(query.define) | {PARAMETER + name: str(value)}
            self.store.change(mojo=query._replace(define=tuple(define.items())))

    def _forget_values(self) -> None:
        """All instantiations have the same names, so a value given for the last would replace this one's."""
        self.store.change(mojo=self.store.state.mojo._replace(define=()))

    def _show_form(self) -> None:
        for name, options in _OPTIONS.items():
            self._lists.show(name, options, getattr(self._parameters, name, ""))

    def show(self, answer: TmemAnswer) -> None:
        form = answer.form
        self._parameters = form.parameters
        self._show_form()
        self._memory.show({"Open B's tile in Shared memory": form.memory} if form.memory else {})
        self._stepper.show(form.steps or (), answer.lacking)
        show_if_any(self._step, form.step)
        self._stepper.row.visible = self.store.state.mojo_view == "blocks"
