"""What a page's state chooses to look at, such as a step or a cell, may not exist in its input."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import all_of, quoted
from ..figures.figure import Figure, Pick

if TYPE_CHECKING:
    from .page import PageStore

T = TypeVar("T")


class Choices:
    """For a job. It gives the default for each choice that does not exist, and notes it in `lacking`."""

    def __init__(self) -> None:
        self.lacking: dict[str, str] = {}  # By field: what it names, in words.

    def among(self, field: str, wanted: Any, options: Container[Any], default: T) -> T:
        if wanted is None:
            return default
        if wanted not in options:
            self.lacking[field] = f"{field.rpartition('_')[2]} {quoted(wanted)}"
            return default
        chosen: T = wanted
        return chosen

    def cell(self, field: str, wanted: Pick | None, figure: Figure) -> Figure:
        """The figure, with that cell selected."""
        picked = figure.picked(wanted)
        if wanted and picked is figure:
            self.lacking[field] = f"cell ({wanted.row}, {wanted.column}) of {quoted(wanted.panel)}"
        return picked


class Arrival:
    """For a store. It tells a state that was loaded whole, as from a link, from one that is being edited."""

    def __init__(self, store: PageStore) -> None:
        self._store = store
        self.unanswered = True  # So any picture that is up is of something else.
        store.param.watch(lambda _: setattr(self, "unanswered", True), "revision")

    def answered(self, lacking: Mapping[str, str]) -> None:
        """After each good answer. What a link lacks is said; what an edit has done away with is forgotten."""
        arrived, self.unanswered = self.unanswered, False
        if lacking and arrived:
            names = all_of(lacking.values())
            self._store.complain(
                LayoutError(
                    f"this link names {names}, which its input does not have, so the default is shown"
                )
            )
        elif lacking:
            self._store.param.update({field: self._store.FIELDS[field].default for field in lacking})
