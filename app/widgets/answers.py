"""What a page's job gives back. Jobs run in the worker pool, so nothing here imports Panel."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import quoted
from ...layouts.notations.reading import Reading
from ..figures.figure import Figure
from ..states import Pick

T = TypeVar("T")
Codes = Sequence[tuple[str, str, bool]]  # Each is a label, a text, and whether that is code or a remark.


@dataclass(frozen=True, kw_only=True)
class Answer(Generic[T]):
    """All that follows from one state. A page adds what its controls need even when there is a problem."""

    picture: T | None = None  # All that is shown of a good input.
    problem: LayoutError | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)  # For the editors, by their fields.
    lacking: Mapping[str, str] = field(default_factory=dict)  # As `Choices` noted it.


class Choices:
    """A state may choose a step or a cell that its input does not have. A job then draws the default."""

    def __init__(self) -> None:
        self.lacking: dict[str, str] = {}  # For each such field, what it names, in words.

    def among(self, name: str, wanted: Any, options: Container[Any], default: T) -> T:
        if wanted is None:
            return default
        if wanted not in options:
            self.lacking[name] = f"{name.rpartition('_')[2]} {quoted(wanted)}"
            return default
        chosen: T = wanted
        return chosen

    def cell(self, name: str, wanted: Pick | None, figure: Figure) -> Figure:
        """The figure, with that cell selected."""
        picked = figure.picked(wanted)
        if wanted and picked is figure:
            self.lacking[name] = f"cell ({wanted.row}, {wanted.column}) of {quoted(wanted.panel)}"
        return picked
