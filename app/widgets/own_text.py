"""Which of a page's texts are the visitor's own, and not an example's or a control's."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable

from ...layouts.core.query import Query
from ...layouts.core.wording import all_of
from ..states import ViewState


def is_unedited(query: Query, example: Query) -> bool:
    """Choosing among its layouts, operands or targets is no edit."""
    return (query.files, set(query.define), query.shape) == (
        example.files,
        set(example.define),
        example.shape,
    )


def _pieces(value: object) -> set[Hashable]:
    """What was typed: a query's files and names, a list's entries, or a text."""
    if isinstance(value, Query):
        return {*(text for _, text in value.files if text.strip()), *value.define}
    if isinstance(value, tuple):
        return set(value)
    return {value} if isinstance(value, str) and value.strip() else set()


class OwnText:
    """A text that only moves to another field is not lost. `titles` names the fields that have an editor."""

    def __init__(self, blank: ViewState, fields: Collection[str]) -> None:
        queries = [name for name, value in vars(blank).items() if isinstance(value, Query)]
        self.titles = dict.fromkeys((*queries, *fields), "")
        self._defaults = self._all(blank)
        self._own: set[Hashable] = set()

    def _all(self, state: ViewState, fields: Iterable[str] | None = None) -> set[Hashable]:
        names = self.titles if fields is None else self.titles.keys() & fields
        return {piece for name in names for piece in _pieces(getattr(state, name))}

    def add(self, state: ViewState, fields: Iterable[str] | None = None) -> None:
        """What these fields hold is the visitor's; by default, what all of them hold."""
        self._own |= self._all(state, fields) - self._defaults

    def lose(self, before: ViewState, after: ViewState) -> str:
        """Follow a change. Gives a sentence if it takes away any of the visitor's text."""
        lost = self._own - self._all(after)
        if not lost:
            return ""
        self._own -= lost
        titles = [title for name, title in self.titles.items() if title and lost & self._all(before, [name])]
        return f"Your text in {all_of(titles)} was replaced." if titles else "Your text was replaced."
