"""Results that show as their pictures in Jupyter."""

from __future__ import annotations

from typing import Any


class Displayed:
    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        from ...app.figures.export import display

        return display(self)
