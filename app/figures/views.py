"""Which pictures each kind of thing has. A module of builders lists its own in `VIEWS`."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ...layouts.core.errors import LayoutError, quoted
from .figure import Figure

# Imported in this order, and only as far as needed. A thing's first view is its default.
_MODULES = ("ownership", "product", "banks", "tmem", "compare", "confirm")


class View(NamedTuple):
    name: str
    takes: Callable[[Any], bool]  # Whether this is a view of some thing.
    build: Callable[..., Figure]  # Of the thing, and keyword options.
    # Of the thing, and the same options: the page state that reopens the view, or None if there is none.
    state: Callable[..., dict[str, Any] | None] | None = None

    @property
    def options(self) -> list[str]:
        return list(inspect.signature(self.build).parameters)[1:]


def views_of(thing: object) -> Iterator[View]:
    for name in _MODULES:
        if importlib.util.find_spec(f"{__package__}.{name}"):
            views = getattr(importlib.import_module(f"{__package__}.{name}"), "VIEWS", ())
            yield from (view for view in views if view.takes(thing))


def find_view(thing: object, name: str | None) -> View:
    """The view of that name, or the thing's first."""
    others = []
    for view in views_of(thing):
        if name is None or view.name == str(name).strip().lower():
            return view
        others.append(view.name)
    if others:
        raise LayoutError(f"there is no view {quoted(name)} of this; use {', '.join(others)}")
    raise LayoutError(
        f"cannot draw a {type(thing).__name__}; give a layout, a memory, or a result such as "
        "that of conflicts, compare or tmem_plan"
    )


def draw(thing: object, name: str | None, options: Mapping[str, Any]) -> tuple[Figure, dict[str, Any] | None]:
    """A view's figure, and the page state that reopens it."""
    view = find_view(thing, name)
    for option in options:
        if option not in view.options:
            takes = f"takes {', '.join(view.options)}" if view.options else "takes none of its own"
            raise LayoutError(f"there is no option {quoted(option)}; the {view.name} view {takes}")
    return view.build(thing, **options), view.state(thing, **options) if view.state else None
