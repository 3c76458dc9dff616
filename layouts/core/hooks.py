"""What the core's types do by way of the layers above them. The root package fills these in."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

# (a Layout, or a Memory; a notation's name) -> text that parses back.
translate: Callable[[Any, str], str]
write_memory: Callable[[Any, str], str]

# (anything that has a picture) -> Jupyter's bundle, from MIME types to content.
display: Callable[[Any], dict[str, Any]]


class Displayed:
    """Shows as its picture in Jupyter."""

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        return display(self)  # noqa: F821 (it is set on import of the package)
