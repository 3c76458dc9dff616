"""A thing's picture in Jupyter."""

from __future__ import annotations

from typing import Any

from ...layouts.core.errors import LayoutError
from .export import prepare, render


def display(thing: object) -> dict[str, Any]:
    """An image, not markup: the notebook then needs no trust, and no two pictures' ids can clash."""
    bundle = {"text/plain": repr(thing)}
    try:
        figure, options, *_ = prepare(thing, {})
        return bundle | {"image/svg+xml": render(figure, "svg", options).decode()}
    except LayoutError:
        return bundle
