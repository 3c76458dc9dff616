"""Embed, reduce and slice applied by hand to an evaluated layout, with operands as people type them."""

from __future__ import annotations

import re

from ...core.errors import LayoutError
from ...core.wording import quoted
from ...syntax.source import numbers, plain
from . import operations
from .document import CkDocument, Evaluated
from .objects import Tile


def other_tile(document: CkDocument, text: str) -> Tile:
    """A second layout: the name or line of one in the same text, or an expression."""
    if document.has(text):
        return document.evaluate(text).tile
    if text.strip().isidentifier() and text not in document.defines:
        raise LayoutError(f"nothing in the source is called {quoted(text)}")
    return document.expression(text)


def _window(text: str, rank: int) -> tuple[list[int], list[int]]:
    parts = [
        re.fullmatch(r"\s*([0-9]{0,9})\s*:\s*(-1|[0-9]{0,9})\s*", part)
        for part in plain(text).strip("[]() ").split(",")
    ]
    ranges = [part for part in parts if part]
    if len(ranges) != len(parts):
        example = ", ".join([":"] * (rank - 1) + ["0:32"])
        raise LayoutError(
            f"{quoted(text)} is not a window; write begin:end for each dimension, such as {example}"
        )
    return [int(part[1] or 0) for part in ranges], [int(part[2] or -1) for part in ranges]


def apply(document: CkDocument, evaluated: Evaluated, step: str, operand: str) -> Evaluated:
    """`step` is "reduce", "slice", "embed_inner" or "embed_outer"."""
    encoding = evaluated.tile.encoding
    if step == "reduce":
        encoding = operations.reduce(encoding, numbers(operand, "a list of dimensions, such as 1"))
    elif step == "slice":
        cut = operations.slice(encoding, *_window(operand, len(encoding.hs)))
        warnings = (*evaluated.warnings, *filter(None, [cut.warning]))
        evaluated = evaluated._replace(warnings=warnings, notes=(*evaluated.notes, cut.note))
        encoding = cut.encoding
    else:
        other = other_tile(document, operand).encoding
        encoding = operations.embed(*((encoding, other) if step == "embed_inner" else (other, encoding)))
    dims = () if step == "reduce" else evaluated.tile.dims  # A slice of B is still a B.
    return evaluated._replace(tile=Tile(encoding, evaluated.tile.dtype, dims), choice=None)
