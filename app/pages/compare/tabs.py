"""The Compare page's tabs and its gallery."""

from __future__ import annotations

from typing import Any, NamedTuple

from ....layouts.core.query import Query
from ...states import CompareState
from ...widgets.gallery import read_gallery


class Tab(NamedTuple):
    title: str
    editors: dict[str, str]  # The title of each field's editor.
    room_around: int  # Pixels of the first screen that are not the picture's, so that it ends in the tables.


TABS = {
    "compare": Tab("Compare", {"a": "From", "b": "To"}, 264),
    "chain": Tab("Next GEMM", {"accumulator": "Accumulator", "next_a": "Next A"}, 284),
    "translate": Tab("Translate", {"a": "Layout"}, 454),
    "conversions": Tab("TTGIR", {"ttgir": "TTGIR"}, 309),
    "algebra": Tab("Algebra", {"expression": "CuTe expression"}, 234),
}


class TabInputs(NamedTuple):
    """What a tab works on."""

    tab: str
    queries: tuple[Query, ...]  # One for each of its editors.
    transposed: bool = False


def inputs_of(state: CompareState) -> TabInputs:
    return TabInputs(
        state.tab, tuple(getattr(state, field) for field in TABS[state.tab].editors), state.transposed
    )


def examples() -> dict[str, dict[str, Any]]:
    return read_gallery("compare")
