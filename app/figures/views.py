"""Which pictures each kind of thing has. A module of builders lists its own in `VIEWS`."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import quoted
from ..states import ViewState
from .figure import Figure, Table

# Imported in this order, and only as far as needed. A thing's first view is its default.
_MODULES = (
    "ownership",
    "structure",
    "wiring",
    "product",
    "gemm",
    "banks",
    "tmem",
    "comparison",
    "algebra",
    "confirm",
    "kernel",
)


class View(NamedTuple):
    name: str
    takes: Callable[[Any], bool]  # Whether this is a view of some thing.
    build: Callable[..., Figure]  # Of the thing, and keyword options.
    # Of the thing, and the same options: the page state that reopens the view, or None if there is none.
    state: Callable[..., ViewState | None] | None = None
    keywords: tuple[str, ...] = ()  # The options' names, where `build` takes them as **options.
    # Of the thing and a writer of SVG: what Jupyter shows, where that is more than this one picture.
    notebook: Callable[[Any, Callable[[Figure], bytes]], dict[str, Any]] | None = None
    table: Callable[[Any], Table] | None = None  # The figure's own, where the picture costs far more.

    @property
    def options(self) -> list[str]:
        return list(self.keywords) or list(inspect.signature(self.build).parameters)[1:]


def instance_of(*kinds: type) -> Callable[[object], bool]:
    """For `View.takes`."""
    return lambda thing: isinstance(thing, kinds)


def views_of(thing: object) -> Iterator[View]:
    if isinstance(thing, Figure):
        yield View("figure", bool, lambda figure: figure)
        return
    for name in _MODULES:
        views = importlib.import_module(f"{__package__}.{name}").VIEWS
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
