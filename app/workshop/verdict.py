"""The result of marking an answer, for every kind of exercise."""

from __future__ import annotations

from typing import NamedTuple

from ...layouts.core.evidence import digest
from ...layouts.core.layout import Layout
from ..figures.figure import Figure


class Verdict(NamedTuple):
    right: bool
    meaning: str  # The same for answers that differ only in spelling.
    why: str  # What is wrong, in words that go with the figure.
    figure: Figure | None


def meaning_of(layout: Layout) -> str:
    return f"{layout.shape} {digest(layout.coords)}"
